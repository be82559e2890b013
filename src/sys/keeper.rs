//! Keeps an open file's locks where a mapping cannot. On overlayfs, a container's usual file system,
//! a mapping holds the file underneath, and the locks go with the last descriptor.
//!
//! So there are two descriptors. One is in a thread's private table, beyond a program that closes all
//! of its own. The other is in the program's table, so that a killed process holds on until its last
//! system call has ended.

use std::ffi::c_void;
use std::fs::File;
use std::os::fd::{AsRawFd, RawFd};
use std::path::Path;
use std::sync::{Arc, Barrier, Mutex};
use std::{io, ptr};

use super::kept::KeptFile;
use super::process::{self, lock};

/// By their keepers. Used only while forks are held, so a child finds it unlocked.
static IN_PROGRAMS_TABLE: Mutex<Vec<(libc::pthread_t, KeptFile)>> = Mutex::new(Vec::new());

struct Charge {
    descriptor: RawFd,
    release: fn(RawFd),
    /// Passed once the thread has its copy, and again when it is to end.
    meeting: Barrier,
}

pub struct Keeper {
    thread: libc::pthread_t,
    charge: Arc<Charge>,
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

/// Not one of Rust's threads, which allocate, and so make malloc reserve 64 MiB for each.
extern "C" fn keep(charge: *mut c_void) -> *mut c_void {
    // SAFETY: its keeper holds it until this thread has been joined.
    let charge = unsafe { &*charge.cast::<Charge>() };
    let has_copy = keep_alone(charge.descriptor);
    charge.meeting.wait();
    charge.meeting.wait();
    // The thread's table closes only after a join has returned.
    if has_copy {
        (charge.release)(charge.descriptor);
    }
    ptr::null_mut()
}

impl Keeper {
    /// `file` is not a standard descriptor, and forks are held. `release` runs on the private copy at the end.
    pub fn start(path: &Path, file: File, release: fn(RawFd)) -> io::Result<Self> {
        let charge = Arc::new(Charge {
            descriptor: file.as_raw_fd(),
            release,
            meeting: Barrier::new(2),
        });
        let (mut thread, given) = (0, Arc::as_ptr(&charge).cast_mut().cast());
        // SAFETY: `keep` takes a `Charge`, which outlives the thread.
        let start = || unsafe { libc::pthread_create(&mut thread, ptr::null(), keep, given) };
        if let error @ 1.. = process::without_signals(start) {
            return Err(io::Error::from_raw_os_error(error));
        }
        charge.meeting.wait();
        let keeper = Self { thread, charge };
        let kept = KeptFile::keep(path.into(), file)?;
        lock(&IN_PROGRAMS_TABLE).push((thread, kept));
        Ok(keeper)
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        // First, since a thread that has been joined passes its id on.
        let no_fork = process::hold_forks();
        lock(&IN_PROGRAMS_TABLE).retain(|(keeper, _)| *keeper != self.thread);
        drop(no_fork);
        self.charge.meeting.wait();
        // SAFETY: the thread is this process's, and is joined once.
        unsafe { libc::pthread_join(self.thread, ptr::null_mut()) };
    }
}
