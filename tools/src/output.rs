//! Standard output that reports every failure.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;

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

    pub fn print(&mut self, text: &str) -> Outcome {
        self.file()?.write_all(text.as_bytes()).map_err(failure)
    }

    /// If the output is a file, waits until it is on disk.
    pub fn sync(&self) -> Outcome {
        if self.0.metadata().map_err(failure)?.is_file() {
            self.0.sync_data().map_err(failure)?;
        }
        Ok(())
    }
}

fn failure(cause: io::Error) -> Failure {
    Failure::io("write to standard output", &cause)
}
