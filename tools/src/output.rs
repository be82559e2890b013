//! Standard output that reports every failure.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::path::Path;

use crate::failure::{Failure, Outcome};

/// Unbuffered, unlike `io::Stdout`, which also takes a bad descriptor for success.
pub struct Output(File);

impl Output {
    pub fn standard() -> Outcome<Self> {
        let descriptor = io::stdout().as_fd().try_clone_to_owned().map_err(failure)?;
        Ok(Self(descriptor.into()))
    }

    pub fn file(&mut self) -> Outcome<&mut File> {
        if crate::start::output_was_closed() {
            return Err(failure(nix::errno::Errno::EBADF.into()));
        }
        Ok(&mut self.0)
    }

    pub fn is_terminal(&self) -> bool {
        self.0.is_terminal()
    }

    pub fn print(&mut self, text: &str) -> Outcome {
        self.write(text.as_bytes())
    }

    pub fn write(&mut self, bytes: &[u8]) -> Outcome {
        self.file()?.write_all(bytes).map_err(failure)
    }

    /// If the output is a file, waits until it is on disk.
    pub fn sync(&self) -> Outcome {
        sync_if_file(&self.0).map_err(failure)
    }
}

pub fn sync_if_file(file: &File) -> io::Result<()> {
    match file.metadata()?.is_file() {
        true => file.sync_data(),
        false => Ok(()),
    }
}

/// Makes a new file's name outlast a power cut.
pub fn sync_name(file: &Path) -> io::Result<()> {
    let file = file.canonicalize()?;
    match File::open(file.parent().unwrap_or(&file)) {
        // A folder that may be written and not listed cannot be synced.
        Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => Ok(()),
        folder => folder?.sync_all(),
    }
}

fn failure(cause: io::Error) -> Failure {
    Failure::io("write to standard output", &cause)
}
