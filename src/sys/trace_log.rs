//! Where `IQR_TRACE` sends its lines.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

pub enum TraceLog {
    StandardError,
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
            "1" | "yes" | "on" | "true" | "-" => Some(Self::StandardError),
            // The program may change its working folder.
            _ => std::path::absolute(setting).ok().map(Self::File),
        }
    }

    /// One write for each line, so that processes can share a file. It is opened each time, since
    /// the program may close any descriptor.
    pub fn append(&self, line: &str) {
        match self {
            // Not through Rust's or C's stream, whose lock a fork may have left taken.
            // SAFETY: the bytes are as many as stated.
            Self::StandardError => unsafe {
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

/// Puts the thread's `errno` back when it is dropped.
pub struct Errno(libc::c_int);

impl Errno {
    pub fn kept() -> Self {
        // SAFETY: the address is this thread's own.
        Self(unsafe { *libc::__errno_location() })
    }
}

impl Drop for Errno {
    fn drop(&mut self) {
        // SAFETY: as above.
        unsafe { *libc::__errno_location() = self.0 };
    }
}
