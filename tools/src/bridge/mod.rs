//! The bridge between a hub's queues and NATS JetStream. `docs/bridge.md` describes it.
//!
//! Each direction of each queue is a lane, with a thread and a connection of its own. After any
//! failure a lane starts over on a new connection, from what the hub and the stream have.

mod dead_letters;
pub mod file;
mod headers;
mod inbound;
pub mod lane;
pub mod mq;
mod names;
pub mod nats;
mod outbound;
pub mod plan;
pub mod service;
mod sharing;
mod trouble;
