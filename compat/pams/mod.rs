//! BEA MessageQ. `docs/pams.md` describes it.
//!
//! [`entry`] checks a call's arguments. A [`session`] holds the process's queues, and a [`post`]
//! its connections to the rest of the bus. What MessageQ's servers did, the caller does.

mod area;
mod asynchronous;
mod attaching;
mod availability;
mod broadcast;
mod confirming;
#[cfg(test)]
mod death_tests;
mod dispatch;
pub mod entry;
mod failure;
mod forwarding;
mod gateway;
pub mod group;
mod inbox;
mod journals;
mod letter;
mod links;
mod mode;
mod names;
pub mod numbering;
mod post;
mod receipt;
mod receiving;
mod rule;
mod selection;
mod sending;
mod session;
mod staging;
pub mod tables;
mod temporary;
mod timers;
mod waiting;
