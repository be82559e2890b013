//! A lock on one byte of a file, held exactly as long as this process lives.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, RawFd};

use super::keeper::{self, Keeper};
use super::kept::KeptFile;
use super::mapping::Mapping;
use super::process::{self, Incarnation};
use super::retry;

/// An open-file-description lock whose description is kept by a mapping alone, or else by a keeper.
/// Closing every descriptor does not release it, a forked child does not inherit it, and exec or death ends it.
pub struct Presence {
    /// The mapping also shows in `/proc` who uses a file that has been deleted.
    pin: Option<(Mapping, Option<Keeper>)>,
    incarnation: Incarnation,
}

fn byte_range(start: u64, bytes: u64) -> libc::flock {
    libc::flock {
        l_type: libc::F_WRLCK as _,
        l_whence: libc::SEEK_SET as _,
        l_start: start as _,
        l_len: bytes as _,
        l_pid: 0,
    }
}

fn try_lock(file: &File, byte: u64) -> io::Result<bool> {
    let range = byte_range(byte, 1);
    // SAFETY: `range` outlives the call.
    match retry(|| unsafe { libc::fcntl(file.as_raw_fd(), libc::F_OFD_SETLK, &range) }) {
        Ok(_) => Ok(true),
        Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => {
            Ok(false)
        }
        Err(error) => Err(error),
    }
}

fn unlock_all(descriptor: RawFd) {
    let range = libc::flock {
        l_type: libc::F_UNLCK as _,
        ..byte_range(0, 0)
    };
    // SAFETY: `range` outlives the call.
    unsafe { libc::fcntl(descriptor, libc::F_OFD_SETLK, &range) };
}

impl Presence {
    /// Claims the first of `bytes` that nobody holds.
    pub fn claim(
        file: &KeptFile,
        bytes: impl IntoIterator<Item = u64>,
    ) -> io::Result<Option<(u64, Self)>> {
        let _no_fork = process::hold_forks();
        let mut own = file.reopen()?;
        let mut trusts_mapping = !keeper::is_on_overlay(&own);
        let held_by = |pin| Self {
            pin: Some(pin),
            incarnation: Incarnation::current(),
        };
        for byte in bytes {
            while try_lock(&own, byte)? {
                let mut pin = Mapping::reserve(1)?;
                pin.share(0, 1, &own)?;
                pin.hide_from_children()?;
                if !trusts_mapping {
                    let keeper = Keeper::start(file.path(), own, unlock_all)?;
                    return Ok(Some((byte, held_by((pin, Some(keeper))))));
                }
                drop(own);
                // Another stacked file system may do as overlayfs does.
                if Self::any_within(file, byte, 1)? {
                    return Ok(Some((byte, held_by((pin, None)))));
                }
                (own, trusts_mapping) = (file.reopen()?, false);
            }
        }
        Ok(None)
    }

    /// Asked as a process and not as a description, which would not see its own lock.
    pub fn any_within(file: &KeptFile, start: u64, bytes: u64) -> io::Result<bool> {
        let mut range = byte_range(start, bytes);
        file.with(|file| {
            // SAFETY: `range` is writable.
            retry(|| unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GETLK, &mut range) })
        })?;
        Ok(range.l_type != libc::F_UNLCK as libc::c_short)
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        // A child never had the page or the thread, and something else may be mapped there by now.
        if !self.incarnation.is_current() {
            std::mem::forget(self.pin.take());
        }
    }
}
