//! System calls, behind safe functions.

pub mod charset;
pub mod clock;
pub mod file;
pub mod futex;
mod gfortran;
mod keeper;
pub mod kept;
pub mod local_lock;
pub mod low_thread;
pub mod mapping;
pub mod pollable;
pub mod presence;
pub mod process;
pub mod processes;
pub mod publish;
pub mod reentry;
pub mod socket;
pub mod streams;
pub mod trace_log;

use std::io;

/// Runs a call that gives -1 on failure, again if a signal interrupted it.
fn retry(mut call: impl FnMut() -> libc::c_int) -> io::Result<libc::c_int> {
    loop {
        let result = call();
        if result != -1 {
            return Ok(result);
        }
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
}
