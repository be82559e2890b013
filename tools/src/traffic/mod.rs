//! Bringing many messages into queues, and out of them.

mod bodies;
mod feed;
mod input;
mod source;

pub use bodies::Bodies;
pub use feed::{Feed, account_for};
pub use input::Input;
pub use source::{Source, Wait, check_count, terminator};

/// One sync serves this many.
const BATCH_MESSAGES: usize = 256;
const BATCH_BYTES: usize = 1 << 20;
