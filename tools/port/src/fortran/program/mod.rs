//! A file and what it includes, as statements, program units and names.

pub mod constant;
mod declare;
pub mod directive;
mod include;
pub mod layout;
mod loader;
pub mod names;
mod outline;
mod records;

use std::collections::HashSet;

use super::source::statement::Statement;
use super::syntax::Syntax;
use crate::finding::Place;
use directive::Alignment;
use layout::{Layout, Position};
pub use loader::read;
use names::{Names, ScopeId, SymbolId};

pub struct Node {
    pub statement: Statement,
    pub syntax: Syntax,
    pub scope: ScopeId,
    /// The symbol of each thing that a type declaration declares.
    pub declared: Vec<SymbolId>,
    pub alignment: Alignment,
}

/// A subroutine, function or entry that other files can call.
pub struct Definition {
    pub name: String,
    pub result: Option<SymbolId>,
    pub dummies: Vec<SymbolId>,
}

#[derive(Default)]
pub struct Program {
    pub nodes: Vec<Node>,
    pub names: Names,
    pub layout: Layout,
    pub definitions: Vec<Definition>,
    /// What was declared twice, which VMS allowed.
    pub repeats: HashSet<Position>,
    /// Where the file first uses a Fortran 90 type, which packing would change.
    pub derived_type: Option<Place>,
    /// Where it first has a record that only packing makes right.
    pub tight_record: Option<Place>,
    /// Its name says that it is from VMS, or it has what only VMS's Fortran had.
    pub is_vms_dialect: bool,
    /// Not if it shares one with C in the standard's way.
    pub packs_commons: bool,
}
