//! Builds C and Fortran sources as they left VMS, and surveys a tree of them.

#![forbid(unsafe_code)]

pub mod c;
pub mod driver;
pub mod facility;
pub mod file_name;
pub mod finding;
pub mod fortran;
pub mod link;
pub mod marker;
pub mod pams;
pub mod survey;
#[cfg(test)]
#[allow(dead_code, reason = "these tests have no soak")]
#[path = "../../../src/trials.rs"]
mod trials;
mod word_list;

/// Where the sources were compiled before.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Machine {
    Vax,
    Alpha,
    Itanium,
}
