//! IBM MQ's calls and objects. `docs/mqi.md` describes them.

pub mod admin;
pub mod connections;
mod conversion;
mod envelope;
mod gateway;
mod getting;
mod handle;
mod headers;
mod host;
mod inlet;
pub mod inquiry;
mod monitor;
pub mod opening;
mod outbox;
mod outlet;
mod preparing;
pub mod putting;
mod reason;
pub mod receipt;
mod reports;
mod resolution;
mod selection;
mod session;
pub mod tables;
pub mod text;
mod triggers;
mod unit;

pub use reason::{Completion, DONE, Outcome, Reason, require};
