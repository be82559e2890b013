//! A queue's settings.

use std::time::Duration;

/// A queue's settings. A limit of zero means none.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct QueueConfig {
    /// Up to 255 bytes, for operators.
    pub description: String,
    pub max_messages: u64,
    /// The limit on the sum of the bodies.
    pub max_bytes: u64,
    pub max_message_bytes: u64,
    pub max_readers: u32,
    /// Messages are durable unless they say otherwise. Fixed when the queue is added.
    pub journaled: bool,
    /// When full, the oldest message that is neither held nor pinned makes room.
    pub volatile: bool,
    /// Messages older than `stale_after` are dropped, unless that is zero.
    pub timed: bool,
    pub stale_after: Duration,
    /// A write while no reader is connected succeeds, is discarded and counts as lost.
    pub reader_only: bool,
    /// A read acknowledges by itself.
    pub auto_acknowledge: bool,
    /// Goes, with its messages, when the attachment that added it ends. Fixed when added.
    pub temporary: bool,
    /// Holds nothing and cannot be read: a write goes to all of `targets` or to none.
    /// Fixed when the queue is added. With no targets, writes are refused.
    pub replicating: bool,
    /// Up to 16 names of queues that do not replicate themselves.
    pub targets: Vec<String>,
}
