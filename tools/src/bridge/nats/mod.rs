//! As much of JetStream as the bridge needs, in blocking calls.
//!
//! The lanes decide for themselves when to pull, send again and acknowledge, so they use the plain
//! client and JetStream's request subjects.

mod consumer;
mod link;
mod stream;

pub use consumer::{Consumer, Delivery};
pub use link::{Answer, Inbox, Link};
pub use stream::{Stored, Stream};
