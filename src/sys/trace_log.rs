//! Where `IQR_TRACE` sends its lines.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::{mem, ptr};

use super::file::{Identity, identify};
use super::process::without_signals;

pub enum TraceLog {
    /// While it leads to this file: the program may close it, and open its own data in its place.
    StandardError(Identity),
    File(PathBuf),
}

impl TraceLog {
    pub fn from_env() -> Option<Self> {
        // Whoever starts a set-user-id program must not make it write to a file.
        // SAFETY: takes no address.
        let is_privileged = unsafe { libc::getauxval(libc::AT_SECURE) } != 0;
        let setting = std::env::var_os("IQR_TRACE").or_else(|| std::env::var_os("IQR$TRACE"));
        let setting = setting.filter(|_| !is_privileged)?;
        match setting.to_string_lossy().to_ascii_lowercase().as_str() {
            "" | "0" | "no" | "off" | "false" => None,
            "1" | "yes" | "on" | "true" | "-" => {
                identify(libc::STDERR_FILENO).ok().map(Self::StandardError)
            }
            // The program may change its working folder.
            _ => std::path::absolute(setting).ok().map(Self::File),
        }
    }

    /// Within [`unnoticed`]. One write for each line, so that processes can share a file. It is opened each time, since
    /// the program may close any descriptor.
    pub fn append(&self, line: &str) {
        match self {
            Self::StandardError(first) if identify(libc::STDERR_FILENO).ok() != Some(*first) => {}
            // Not through Rust's or C's stream, whose lock a fork may have left taken.
            // SAFETY: the bytes are as many as stated.
            Self::StandardError(_) => unsafe {
                libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len());
            },
            Self::File(path) => {
                let mut options = OpenOptions::new();
                options.append(true).create(true).mode(0o600);
                if let Ok(mut file) = options.custom_flags(libc::O_NONBLOCK).open(path) {
                    let _ = file.write(line.as_bytes());
                }
            }
        }
    }
}

/// Leaves `errno` as it was. No handler can interrupt `work` and call the library, and the signals of
/// a broken pipe or a file at its limit are taken back.
pub fn unnoticed<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the address is this thread's own.
    let errno = unsafe { *libc::__errno_location() };
    let value = without_signals(|| {
        let of_writing = [libc::SIGPIPE, libc::SIGXFSZ];
        let (before, value, after) = (pending(), work(), pending());
        // SAFETY: the sets are initialised, and a zero timeout never waits.
        unsafe {
            let is_ours = |&it: &_| libc::sigismember(&after, it) > libc::sigismember(&before, it);
            for signal in of_writing.into_iter().filter(is_ours) {
                let mut one = mem::zeroed();
                libc::sigaddset(&mut one, signal);
                libc::sigtimedwait(&one, ptr::null_mut(), &mem::zeroed());
            }
        }
        value
    });
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = errno };
    value
}

fn pending() -> libc::sigset_t {
    // SAFETY: zeros are an empty set, which the call fills.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigpending(&mut set);
        set
    }
}
