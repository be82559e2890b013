//! What operators can see of a hub and its queues.

use std::path::PathBuf;
use std::time::Duration;

use super::{HubConfig, QueueConfig, Timestamp};

/// Counters and times run from the building of the region, or from the last reset.
#[derive(Debug, Clone)]
pub struct HubInfo {
    pub name: String,
    pub config: HubConfig,
    pub container: PathBuf,
    pub region: PathBuf,
    pub installed: Timestamp,
    /// The size of the journal's files, and how much of that live messages need.
    pub container_bytes: u64,
    pub container_live_bytes: u64,
    pub region_used_bytes: u64,
    /// Files in the container that hold unconfirmed bytes cut from the journal after a crash.
    pub torn_tails: Vec<PathBuf>,
}

/// Counters and times run from the building of the region, or from the last reset.
#[derive(Debug, Clone)]
pub struct QueueInfo {
    pub name: String,
    /// Random, and never given to another queue.
    pub id: u64,
    pub config: QueueConfig,
    /// Deleted, and waiting for its last user to leave.
    pub deleting: bool,
    /// Messages on the queue, held ones included.
    pub depth: u64,
    pub bytes: u64,
    pub last_sequence: u64,
    pub written: u64,
    pub read: u64,
    /// Messages that expired, made room for others, or found no reader.
    pub lost: u64,
    pub last_write: Option<Timestamp>,
    pub last_read: Option<Timestamp>,
    pub last_acknowledge: Option<Timestamp>,
    /// From write to acknowledgement: of the last message, and summed over all.
    pub last_transit: Duration,
    pub total_transit: Duration,
    pub connections: Vec<ConnectionInfo>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A reader takes the lowest free seat: 0 is the primary, 1 the secondary.
    Reader {
        seat: u32,
    },
    Writer,
}

#[derive(Debug, Clone)]
pub struct ConnectionInfo {
    pub role: Role,
    /// As the process itself sees it.
    pub process_id: u32,
    pub process_name: String,
    /// Messages read and not yet acknowledged.
    pub held: u64,
}
