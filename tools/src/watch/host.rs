//! What the kernel says of file systems and processes.

use std::path::Path;

use nix::sys::statvfs::statvfs;

#[derive(Debug, Clone, Copy)]
pub struct Space {
    /// For a user without privileges.
    pub free: u64,
    pub size: u64,
}

impl Space {
    /// `None` also for a file system that has no size.
    pub fn of(path: &Path) -> Option<Self> {
        let system = statvfs(path).ok()?;
        let space = Self {
            free: system
                .blocks_available()
                .saturating_mul(system.fragment_size()),
            size: system.blocks().saturating_mul(system.fragment_size()),
        };
        Some(space).filter(|space| space.size > 0)
    }

    /// A twentieth of a large disk is still a great deal.
    pub fn is_short(self) -> bool {
        self.free < (self.size / 10).min(1 << 30)
    }
}

/// By a signal or a debugger. The id of a process in another container may be another's here.
pub fn is_stopped(process_id: u32) -> bool {
    let line = std::fs::read(format!("/proc/{process_id}/stat")).unwrap_or_default();
    let after_name = line.rsplit(|&byte| byte == b')').next().unwrap_or_default();
    matches!(after_name, [b' ', b'T' | b't', ..])
}
