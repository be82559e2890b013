//! The legacy interfaces other than IQR's own. Each only translates.

pub mod maq;
pub mod mqi;
pub mod pams;
pub mod recio;
pub mod sas;
pub mod vms;
