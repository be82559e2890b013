//! As much of JetStream as the bridge needs, in blocking calls.
//!
//! The lanes decide for themselves when to pull, send again and acknowledge, so they use the plain
//! client and JetStream's request subjects.

mod consumer;
mod link;
mod risks;
mod stored;
mod stream;

pub use consumer::{Consumer, Delivery};
pub use link::{Answer, Inbox, Link};
pub use stored::Stored;
pub use stream::Stream;

/// JetStream writes "none" as 0 or -1.
fn limit(config: &serde_json::Value, key: &str) -> Option<u64> {
    config[key].as_u64().filter(|&limit| limit != 0)
}
