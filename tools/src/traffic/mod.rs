//! Bringing many messages into queues, and out of them.

mod feed;
mod input;
mod source;

pub use feed::{Feed, account_for};
pub use input::Input;
pub use source::{Source, Wait};

/// One sync serves this many.
const BATCH_MESSAGES: usize = 256;
const BATCH_BYTES: usize = 1 << 20;
