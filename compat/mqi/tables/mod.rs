//! The MQI's constants and structures, under IBM's names. The build makes them from the tables here.

#![allow(dead_code, non_snake_case, clippy::upper_case_acronyms)]

pub use crate::ffi::arguments::structure::{Structure, Unpadded};

include!(concat!(env!("OUT_DIR"), "/mqi_tables.rs"));
