//! What verifying, salvaging, backing up and restoring have to tell.

use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use crate::hub::Timestamp;
use crate::journal::scan::Fault;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Worth knowing, though no journaled message is lost by it.
    Note,
    /// Bytes at the journal's end that no sync is known to cover. Attaching cuts them off.
    Torn,
    Damage,
}

/// One thing that is wrong with a hub.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub severity: Severity,
    pub file: PathBuf,
    pub bytes: Option<Range<u64>>,
    pub cause: String,
    pub effects: Vec<Effect>,
}

impl Finding {
    pub(super) fn new(severity: Severity, file: PathBuf, cause: impl Into<String>) -> Self {
        Self {
            severity,
            file,
            bytes: None,
            cause: cause.into(),
            effects: Vec::new(),
        }
    }

    pub(super) fn of(fault: Fault, folder: &Path) -> Self {
        let severity = if fault.torn {
            Severity::Torn
        } else {
            Severity::Damage
        };
        Self {
            bytes: fault.bytes,
            ..Self::new(severity, folder.join(fault.file), fault.cause)
        }
    }
}

/// What a finding means for part of the hub's contents.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Effect {
    pub subject: Subject,
    pub fate: Fate,
    /// Of a queue's messages. `u64::MAX` ends a range whose end is unknown.
    pub sequences: Vec<RangeInclusive<u64>>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// The messages of a queue, whose name is made up if its definition is lost.
    Messages(String),
    /// A queue's settings, and if they are gone, its name.
    Definition(String),
    Value(Vec<u8>),
    /// Definitions and values whose names are unknown, and so any queue that only they defined.
    Unnamed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Gone,
    /// Gone if there were any. Messages that are not journaled use up sequence numbers too.
    PerhapsGone,
    /// Older than any whose writing the journal still shows: gone if unread and copied to this place.
    GoneIfUnread,
    /// Kept, though the acknowledgement, deletion or change that ended it may be what was lost.
    MayRepeat,
    /// Written by a transaction of which another message is gone.
    WrittenAlongside,
    /// Acknowledged by a transaction of which a message is gone.
    AcknowledgedAlongside,
}

#[derive(Debug, Clone, Default)]
pub struct Verified {
    pub findings: Vec<Finding>,
    /// The records that were read and found whole, and their size.
    pub records: u64,
    pub bytes: u64,
    pub in_use: bool,
    pub has_region: bool,
    pub region_checked: bool,
    /// The damage is of a kind that removing the region does not cure.
    pub needs_salvage: bool,
}

impl Verified {
    pub fn worst(&self) -> Option<Severity> {
        self.findings.iter().map(|finding| finding.severity).max()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Salvaged {
    pub findings: Vec<Finding>,
    /// The new hub's queues, sorted, each with its count of messages.
    pub queues: Vec<(String, u64)>,
    pub values: u64,
    /// The region filled in what the journal had lost, so the findings' effects are exact.
    pub used_region: bool,
    /// There is a region that could not be used. A finding says why.
    pub missed_region: bool,
    /// Messages that are not journaled, and stay in the old hub's region.
    pub left_in_region: u64,
    /// The manifest was lost, so the new hub has the default settings.
    pub default_settings: bool,
    /// The new container's limit, if the old one left readers no room to drain it.
    pub raised_limit: Option<u64>,
}

/// What a backup holds.
#[derive(Debug, Clone)]
pub struct BackupInfo {
    pub hub: String,
    pub taken: Timestamp,
    /// The group that shared the hub, on the machine that it was on.
    pub group: Option<u32>,
    pub records: u64,
    /// The size of the backup.
    pub bytes: u64,
    /// When taking one: the hub's journal has a torn tail, which was left out.
    pub torn_tail: bool,
    /// When restoring one: as in [`Salvaged`].
    pub raised_limit: Option<u64>,
}
