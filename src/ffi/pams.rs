//! The exports of the PAMS calls. `compat/pams/tables/calls.rs` lists them.

use std::ffi::c_long;

use super::arguments::{Place, Raw, plain};
use super::{guard, trace};
use crate::compat::pams::entry;
use crate::compat::pams::tables::layouts::psb;
use crate::compat::pams::tables::{Status, arguments};
use crate::vms::descriptor::is_plausible;
use crate::vms::failure::Failure;

/// PAMS has one answer to any bad address.
fn refuse(_: Failure) -> Status {
    Status::BADPARAM
}

/// # Safety
/// As for [`Place::new`].
#[inline]
unsafe fn place<T: Copy>(raw: Raw) -> Result<Place<T>, Status> {
    // SAFETY: the same promise.
    unsafe { Place::new(raw, "of a PAMS call") }.map_err(refuse)
}

/// For an argument that programs fill with anything when it is not needed.
///
/// # Safety
/// As for [`Place::new`], if the place is used.
#[inline]
unsafe fn place_if_any<T: Copy>(raw: Raw) -> Option<Place<T>> {
    // SAFETY: the same promise.
    is_plausible(raw as usize).then(|| unsafe { place(raw) }.ok())?
}

#[inline(never)]
fn unsupported() -> c_long {
    guard::pams(|| Err(Status::NOTSUPPORTED))
}

// Every call's arguments are decoded in an `unsafe` block, though some need none.
#[allow(unused_unsafe)]
mod exports {
    use super::*;

    include!(concat!(env!("OUT_DIR"), "/pams_exports.rs"));
}
