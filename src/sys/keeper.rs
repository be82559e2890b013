//! Keeps an open file's locks where a mapping cannot. On overlayfs, a container's usual file system,
//! a mapping holds the file underneath, and the locks go with the last descriptor.
//!
//! So there are two descriptors. One is in a thread's private table, beyond a program that closes all
//! of its own. The other is in the program's table, so that a killed process holds on until its last
//! system call has ended.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::path::Path;
use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use super::file::KeptFile;
use super::process::{self, lock};

const STACK_BYTES: usize = 128 << 10;

/// By their keepers. Used only while forks are held, so a child finds it unlocked.
static IN_PROGRAMS_TABLE: Mutex<Vec<(thread::ThreadId, KeptFile)>> = Mutex::new(Vec::new());

pub struct Keeper {
    /// Dropping the sender ends the thread.
    running: Option<(Sender<()>, JoinHandle<()>)>,
}

pub fn is_on_overlay(file: &File) -> bool {
    // SAFETY: zero is valid for every field, and the call fills them.
    unsafe {
        let mut status: libc::statfs = std::mem::zeroed();
        libc::fstatfs(file.as_raw_fd(), &mut status) == 0
            && status.f_type == libc::OVERLAYFS_SUPER_MAGIC
    }
}

/// In a forked child, which must not keep a dead parent's locks.
pub(super) fn disown_all() {
    lock(&IN_PROGRAMS_TABLE).clear();
}

/// Gives this thread a table that has only `descriptor`. Linux before 5.9 cannot.
fn keep_alone(descriptor: RawFd) -> bool {
    let close = |first: RawFd, last: u32| {
        // SAFETY: takes no pointers, and closes only this thread's copies.
        unsafe {
            libc::syscall(
                libc::SYS_close_range,
                first,
                last,
                libc::CLOSE_RANGE_UNSHARE,
            ) == 0
        }
    };
    close(descriptor + 1, u32::MAX) && close(0, descriptor as u32 - 1)
}

impl Keeper {
    /// `file` is not a standard descriptor, and forks are held. `release` runs on the private copy at the end.
    pub fn start(path: &Path, file: File, release: fn(RawFd)) -> io::Result<Self> {
        let descriptor = file.as_raw_fd();
        let ((stop, stopped), (ready, is_ready)) = (mpsc::channel(), mpsc::channel::<()>());
        let keep = move || {
            let has_copy = keep_alone(descriptor);
            drop(ready);
            let _ = stopped.recv();
            // The thread's table closes only after a join has returned.
            if has_copy {
                release(descriptor);
            }
        };
        let builder = thread::Builder::new().name("iqr-keeper".into());
        let thread = process::spawn_without_signals(builder.stack_size(STACK_BYTES), keep)?;
        let _ = is_ready.recv();
        let id = thread.thread().id();
        let keeper = Self {
            running: Some((stop, thread)),
        };
        let kept = KeptFile::keep(path.into(), file)?;
        lock(&IN_PROGRAMS_TABLE).push((id, kept));
        Ok(keeper)
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let Some((stop, thread)) = self.running.take() else {
            return;
        };
        let id = thread.thread().id();
        drop(stop);
        let _ = thread.join();
        let _no_fork = process::hold_forks();
        lock(&IN_PROGRAMS_TABLE).retain(|(keeper, _)| *keeper != id);
    }
}
