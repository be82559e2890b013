//! What VMS programs take for granted, and the IQR conventions that calls and utilities share.

pub mod condition;
pub mod logical;
pub mod name;
pub mod queue_type;
pub mod records;
pub mod time;

pub(crate) mod descriptor;
pub(crate) mod events;
pub(crate) mod failure;
pub(crate) mod memory;
pub(crate) mod process;
