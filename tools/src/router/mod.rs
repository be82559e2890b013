//! The TCP router. `docs/router.md` describes it, and `docs/protocol.md` what it says.
//!
//! One thread runs every socket. Calls on a hub may wait for the disk, so each stream of messages
//! has a thread of its own, which a [`net::Link`] joins to its socket.

mod board;
pub mod channels;
pub mod client;
pub mod config;
pub mod hubs;
pub mod incoming;
pub mod net;
pub mod outgoing;
pub mod server;
pub mod status;

pub use iqr::wire::{self, mark};
