//! The operations of a disk, and how one of them goes wrong.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Open,
    List,
    Size,
    Read,
    Create,
    Rename,
    Remove,
    SyncFolder,
    Write { offset: u64, bytes: usize },
    Extend(u64),
    Truncate(u64),
    Sync,
}

impl Operation {
    pub fn only_looks(self) -> bool {
        matches!(self, Self::Open | Self::List | Self::Size | Self::Read)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// The operation gives this error number. A sync forgets what it had to write.
    Refusal(i32),
    /// The same, but a write first gets part of the way.
    ShortWrite(i32),
    /// No file can be made or grow, whatever is removed: another program takes the space.
    Full,
    /// The operation works, and its caller dies.
    Death,
    /// As a short write or failed sync, whose caller dies before it can tell anyone.
    DeathInFailure,
}

#[derive(Clone, Copy)]
pub struct Trouble {
    /// How many operations go well first.
    pub after: u64,
    pub fault: Fault,
    /// It strikes every operation from then on.
    pub lasts: bool,
    /// What a failed sync forgot also leaves the cache, a few operations later.
    pub evicts: bool,
}

impl Trouble {
    pub fn once(after: u64, fault: Fault) -> Self {
        Self {
            after,
            fault,
            lasts: false,
            evicts: false,
        }
    }
}

impl fmt::Debug for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lasts = if self.lasts {
            " and all later ones"
        } else {
            ""
        };
        let evicts = if self.evicts { ", with eviction" } else { "" };
        write!(
            f,
            "{:?} at operation {}{lasts}{evicts}",
            self.fault, self.after
        )
    }
}

/// What a simulated death unwinds with. Unwinding leaves each lock marked for repair, as a death does.
pub struct Died;
