//! Message queues in shared memory, with a crash-safe journal and no daemon.
//!
//! [`hub`] is the one safe API. The C calls and the utilities only translate to it.

mod error;
mod ffi;
pub mod hub;
mod message;
pub mod vms;

pub use error::{Error, ErrorKind, Result};
