//! What the system tells of any process.

use std::ffi::CStr;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::{fs, mem, ptr};

pub struct Facts {
    pub id: u32,
    pub name: Vec<u8>,
    pub user: u32,
    pub group: u32,
    /// Clock ticks after the boot. With the id, it tells a process from a later one.
    pub started: u64,
    /// Linux counts it in hundredths of a second.
    pub processor_time: u64,
    pub has_terminal: bool,
}

impl Facts {
    /// `None` if the process has ended, or the id is a thread's.
    pub fn of(id: u32) -> Option<Self> {
        let status = fs::read(format!("/proc/{id}/status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let number = |key: &str, at: usize| -> Option<u32> {
            let line = status.lines().find_map(|line| line.strip_prefix(key))?;
            line.split_whitespace().nth(at)?.parse().ok()
        };
        let line = fs::read(format!("/proc/{id}/stat")).ok()?;
        let start = line.iter().position(|&byte| byte == b'(')?;
        let end = line.iter().rposition(|&byte| byte == b')')?;
        let fields = Vec::from_iter(str::from_utf8(&line[end + 1..]).ok()?.split_whitespace());
        // As proc(5) numbers them.
        let field = |number: usize| {
            fields
                .get(number - 3)?
                .parse::<i64>()
                .ok()
                .map(|value| value as u64)
        };
        if number("Tgid:", 0)? != id || matches!(*fields.first()?, "Z" | "X") {
            return None;
        }
        Some(Self {
            id,
            name: line[start + 1..end].to_vec(),
            user: number("Uid:", 1)?,
            group: number("Gid:", 1)?,
            started: field(22)?,
            processor_time: field(14)? + field(15)?,
            has_terminal: field(7)? != 0,
        })
    }

    /// Where a link such as `exe` leads; empty if that is not ours to know.
    pub fn link(&self, name: &str) -> Vec<u8> {
        let target = fs::read_link(format!("/proc/{}/{name}", self.id));
        target.unwrap_or_default().into_os_string().into_vec()
    }

    /// The user's number if it has no name.
    pub fn user_name(&self) -> Vec<u8> {
        let mut room = [0; 4096];
        // SAFETY: zero is valid for every field; the buffer is as long as stated, and holds the
        // name when an entry is found.
        unsafe {
            let (mut entry, mut found) = (mem::zeroed(), ptr::null_mut());
            libc::getpwuid_r(
                self.user,
                &mut entry,
                room.as_mut_ptr(),
                room.len(),
                &mut found,
            );
            match found.is_null() {
                true => self.user.to_string().into_bytes(),
                false => CStr::from_ptr(entry.pw_name).to_bytes().to_vec(),
            }
        }
    }
}

/// This process's effective user and group.
pub fn credentials() -> (u32, u32) {
    // SAFETY: neither takes an argument.
    unsafe { (libc::geteuid(), libc::getegid()) }
}

/// Process ids mean the same to processes that share this number.
pub fn namespace() -> u32 {
    fs::metadata("/proc/self/ns/pid").map_or(0, |link| link.ino() as u32)
}

pub fn host_name() -> Vec<u8> {
    let mut name = [0u8; 256];
    // SAFETY: the buffer is longer than stated, so it ends with a zero.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
    name.to_bytes().to_vec()
}

/// The name that `ps` shows, if the system lets us change it.
pub fn rename(name: &[u8]) {
    let _ = fs::write("/proc/self/comm", name);
}

/// This program's arguments, without its own name.
pub fn arguments() -> Vec<Vec<u8>> {
    std::env::args_os()
        .skip(1)
        .map(OsStringExt::into_vec)
        .collect()
}
