//! Message queues in shared memory, with a crash-safe journal and no daemon.
//!
//! [`hub`] is the one safe API. The C calls and the utilities only translate to it.

pub mod catalog;
pub mod codec;
#[path = "../compat/mod.rs"]
mod compat;
mod error;
mod ffi;
pub mod hub;
mod journal;
mod message;
mod queue;
mod region;
mod runs;
pub mod service;
mod sys;
#[cfg(test)]
mod trials;
pub mod vms;
pub mod wire;

pub use compat::mqi::admin as mq;
pub use compat::pams::group as dmq;
pub use compat::{recio, sas};
pub use error::{Error, ErrorKind, Result};
