//! Connections that others open: routers and clients that write, clients that poll, the queue server's, and operators.

mod access;
mod channel;
mod door;
mod inlet;
mod polling;
mod receiving;
mod service;
mod session;
mod sessions;
pub mod streams;

pub use door::Door;
pub use sessions::{Sessions, Visitor};
