//! Making a finished file or folder appear in one step.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use super::file::c_path;
use super::{process, retry};

/// Each takes the other's name.
pub fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    rename_with(libc::RENAME_EXCHANGE, one, other)
}

/// Fails if `to` exists.
pub fn rename_to_new(from: &Path, to: &Path) -> io::Result<()> {
    rename_with(libc::RENAME_NOREPLACE, from, to)
}

fn rename_with(flags: libc::c_uint, from: &Path, to: &Path) -> io::Result<()> {
    let (from, to, here) = (c_path(from)?, c_path(to)?, libc::AT_FDCWD);
    // SAFETY: both paths are terminated.
    retry(|| unsafe { libc::renameat2(here, from.as_ptr(), here, to.as_ptr(), flags) }).map(drop)
}

/// A private file. Where the file system allows, it has no name yet, so a death leaves nothing.
pub struct Unpublished {
    pub file: File,
    target: PathBuf,
    temporary: PathBuf,
    is_named: bool,
}

impl Unpublished {
    pub fn create(target: &Path) -> io::Result<Self> {
        let target = fs::canonicalize(target).or_else(|_| std::path::absolute(target))?;
        let random = process::random().map_err(io::Error::other)?;
        let temporary = target.with_file_name(format!(".iqr-partial-{random:016x}"));
        let mut options = OpenOptions::new();
        options.write(true).mode(0o600);
        let nameless = options
            .clone()
            .custom_flags(libc::O_TMPFILE)
            .open(target.parent().unwrap_or(&target));
        let nameless = nameless
            .ok()
            .filter(|file| Self::by_descriptor(file).exists());
        let is_named = nameless.is_none();
        let file = nameless.map_or_else(|| options.create_new(true).open(&temporary), Ok)?;
        Ok(Self {
            file,
            target,
            temporary,
            is_named,
        })
    }

    fn by_descriptor(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }

    /// Durably, in place of any file of that name.
    pub fn publish(mut self) -> io::Result<()> {
        self.file.sync_all()?;
        if !self.is_named {
            let (from, to, here) = (
                c_path(&Self::by_descriptor(&self.file))?,
                c_path(&self.temporary)?,
                libc::AT_FDCWD,
            );
            // SAFETY: both paths are terminated.
            retry(|| unsafe {
                libc::linkat(
                    here,
                    from.as_ptr(),
                    here,
                    to.as_ptr(),
                    libc::AT_SYMLINK_FOLLOW,
                )
            })?;
            self.is_named = true;
        }
        fs::rename(&self.temporary, &self.target)?;
        self.is_named = false;
        File::open(self.target.parent().unwrap_or(&self.target))?.sync_all()
    }
}

impl Drop for Unpublished {
    fn drop(&mut self) {
        if self.is_named {
            let _ = fs::remove_file(&self.temporary);
        }
    }
}
