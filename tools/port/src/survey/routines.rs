//! Sorts the routines that a tree calls by who supplies them.

use iqr::catalog::{self, Family};

use crate::facility::{self, Facility};
use crate::finding::Place;
use crate::word_list::is_among;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Group {
    /// With the name of the interface.
    Queue(&'static str),
    Vms,
    Outside(&'static Facility),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Supplier {
    Iqr,
    Tree,
    Nobody,
}

#[derive(Debug)]
pub struct Routine {
    /// In lower case.
    pub name: String,
    pub group: Group,
    pub supplier: Supplier,
    pub uses: usize,
    pub first: Place,
}

/// None for what is no concern of a port: the C library, and the tree's ordinary routines.
pub fn classify(name: &str, is_defined: bool) -> Option<(Group, Supplier)> {
    let supported = catalog::routine(name).filter(|routine| routine.is_supported);
    let (group, supplier) = match supported.map(|routine| routine.family) {
        Some(Family::Iqr) => (Group::Queue("IQR"), Supplier::Iqr),
        Some(Family::Maq) => (Group::Queue("MAQ"), Supplier::Iqr),
        Some(Family::Mqd) => (Group::Queue("MQD"), Supplier::Iqr),
        Some(Family::Pams) => (Group::Queue("MessageQ"), Supplier::Iqr),
        Some(Family::Vms) => (Group::Vms, Supplier::Iqr),
        None if catalog::SERVICE_CALLS.contains(&name) => (Group::Queue("IQR"), Supplier::Iqr),
        None if let Some(is_supported) = of_mqi(name) => (
            Group::Queue("IBM MQ"),
            if is_supported {
                Supplier::Iqr
            } else {
                Supplier::Nobody
            },
        ),
        None => (unprovided(name, is_defined)?, Supplier::Nobody),
    };
    Some((group, if is_defined { Supplier::Tree } else { supplier }))
}

/// Whether the call is supported, if it is one of the MQI's.
fn of_mqi(name: &str) -> Option<bool> {
    let call = catalog::MQI_CALLS
        .iter()
        .find(|(call, _)| call.eq_ignore_ascii_case(name));
    call.map(|(_, is_supported)| *is_supported)
}

fn unprovided(name: &str, is_defined: bool) -> Option<Group> {
    let interfaces = [
        ("IQR", "iqr_* iqr$*"),
        ("MQD", "mqd$* mqd_*"),
        ("MessageQ", "pams_* putil_*"),
    ];
    match interfaces.iter().find(|(_, names)| is_among(names, name)) {
        Some((interface, _)) => Some(Group::Queue(interface)),
        // Many sites gave their own routines a prefix with a dollar.
        None if is_defined && !is_among("sys$* lib$* str$* ots$* mth$* smg$*", name) => None,
        None => facility::of_routine(name).map(Group::Outside),
    }
}
