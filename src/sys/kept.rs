//! Descriptors held open inside someone else's program.

use std::cell::Cell;
use std::fs::File;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI32, Ordering};
use std::{io, thread};

use super::file::{Identity, away_from_standard, identify, identify_path, open};
use super::process::without_signals;

/// The program may close it and use its number again, at any time between our calls.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Descriptor {
    pub fd: RawFd,
    identity: Identity,
}

impl Descriptor {
    pub fn keep(owned: OwnedFd) -> io::Result<Self> {
        let owned = away_from_standard(owned)?;
        let identity = identify(owned.as_raw_fd())?;
        let fd = owned.into_raw_fd();
        Ok(Self { fd, identity })
    }

    pub fn is_ours(self) -> bool {
        identify(self.fd).is_ok_and(|found| found == self.identity)
    }

    pub fn close(self) {
        if self.is_ours() {
            // SAFETY: the descriptor is still ours.
            unsafe { libc::close(self.fd) };
        }
    }
}

thread_local! {
    static HAS_OWN_DESCRIPTORS: Cell<bool> = const { Cell::new(false) };
}

/// For a thread of ours, which runs while the program closes and reuses descriptors: gives it an
/// empty table of its own. Without `close_range` it goes on sharing the program's.
pub fn use_own_descriptors() {
    // SAFETY: takes no pointers, and closes only this thread's copies.
    let result = unsafe {
        libc::syscall(
            libc::SYS_close_range,
            0,
            u32::MAX,
            libc::CLOSE_RANGE_UNSHARE,
        )
    };
    HAS_OWN_DESCRIPTORS.set(result == 0);
}

/// Runs `work` on such a thread, or here if there can be none.
pub fn with_own_descriptors<T: Send>(work: impl Fn() -> T + Sync) -> T {
    thread::scope(|scope| {
        let apart = || {
            use_own_descriptors();
            work()
        };
        match without_signals(|| thread::Builder::new().spawn_scoped(scope, apart)) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
            Err(_) => work(),
        }
    })
}

/// Such a thread opens a kept file for each use, and must not drop one that the program opened.
pub fn has_own_descriptors() -> bool {
    HAS_OWN_DESCRIPTORS.get()
}

/// An open file whose descriptor the program may close and reuse at any time between our calls.
pub struct KeptFile {
    path: PathBuf,
    identity: Identity,
    descriptor: AtomicI32,
}

impl KeptFile {
    pub fn keep(path: PathBuf, file: File) -> io::Result<Self> {
        let identity = identify(file.as_raw_fd())?;
        Ok(Self {
            path,
            identity,
            descriptor: AtomicI32::new(if has_own_descriptors() {
                -1
            } else {
                file.into_raw_fd()
            }),
        })
    }

    pub fn open(path: PathBuf) -> io::Result<Self> {
        let file = open(&path)?;
        Self::keep(path, file)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn identity(&self) -> Identity {
        self.identity
    }

    fn require_same(&self, found: Identity) -> io::Result<()> {
        if found != self.identity {
            return Err(io::Error::other(format!(
                "{} was replaced",
                self.path.display()
            )));
        }
        Ok(())
    }

    /// Fails if its path now leads elsewhere. It opens nothing, since a close walks all the file's locks.
    pub fn check_path(&self) -> io::Result<()> {
        self.require_same(identify_path(&self.path)?)
    }

    /// Opens the same file afresh; fails if its path now leads elsewhere.
    pub fn reopen(&self) -> io::Result<File> {
        let file = open(&self.path)?;
        self.require_same(identify(file.as_raw_fd())?)?;
        Ok(file)
    }

    fn descriptor(&self, fd: RawFd) -> Descriptor {
        let identity = self.identity;
        Descriptor { fd, identity }
    }

    pub fn with<T>(&self, action: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        if has_own_descriptors() {
            return action(&self.reopen()?);
        }
        let mut descriptor = self.descriptor.load(Ordering::Relaxed);
        if !self.descriptor(descriptor).is_ours() {
            descriptor = self.reopen()?.into_raw_fd();
            self.descriptor.store(descriptor, Ordering::Relaxed);
        }
        // SAFETY: the descriptor was just seen to be open on our file, and is not closed here.
        action(&ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) }))
    }

    /// Fails if another thread had made the descriptor some other file's by the end.
    pub fn with_throughout(&self, action: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
        self.with(|file| {
            action(file)?;
            match self.descriptor(file.as_raw_fd()).is_ours() {
                true => Ok(()),
                false => Err(io::Error::from_raw_os_error(libc::EBADF)),
            }
        })
    }
}

impl Drop for KeptFile {
    fn drop(&mut self) {
        self.descriptor(self.descriptor.load(Ordering::Relaxed))
            .close();
    }
}
