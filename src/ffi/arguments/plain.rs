//! Arguments from C, and from Fortran that has no interface.
//!
//! # Safety
//! An argument must be null, or what `docs/calls.md` says it is.

use super::Raw;
use crate::vms::descriptor::{Descriptor, LOWEST_ADDRESS, Span, is_plausible};
use crate::vms::events::ast::Routine;
use crate::vms::failure::{Outcome, fail};

#[inline]
pub(super) fn present(raw: Raw) -> Outcome<Raw> {
    if (raw as usize) < LOWEST_ADDRESS {
        fail!(
            NULLARG,
            "a name or buffer is a null pointer, or a number given by value"
        );
    }
    Ok(raw)
}

#[inline(always)]
pub unsafe fn bytes(raw: Raw) -> Outcome<Span> {
    // SAFETY: see the module.
    unsafe { Descriptor::new(present(raw)?.cast()) }.span()
}

/// The address of the bytes themselves.
pub unsafe fn bare(raw: Raw) -> Outcome<Span> {
    // SAFETY: see the module.
    unsafe { Span::open_ended(present(raw)? as usize) }
}

/// A `CHARACTER` variable, and the length that the compiler added to the arguments.
#[inline]
pub unsafe fn character(raw: Raw, length: Raw) -> Outcome<Span> {
    // SAFETY: see the module.
    unsafe { Span::new(present(raw)? as usize, length as usize) }
}

/// The top half is junk when the program's `long` was filled as a longword.
#[inline]
pub fn number(raw: Raw) -> Outcome<i32> {
    Ok(raw as usize as i32)
}

/// An index is odd, and the address of one is even. What can be neither is passed on as an
/// index, to be refused.
#[inline]
pub unsafe fn queue_index(raw: Raw) -> Outcome<u32> {
    let word = raw as usize;
    if word & 1 == 1 || !is_plausible(word) {
        return Ok(word as u32);
    }
    // SAFETY: see the module.
    Ok(unsafe { raw.cast::<u32>().read_unaligned() })
}

/// A number by reference. What cannot be an address is the number itself.
pub unsafe fn number_at<T>(raw: Raw, widen: impl FnOnce(T) -> i32) -> i32 {
    match is_plausible(raw as usize) {
        // SAFETY: see the module.
        true => widen(unsafe { raw.cast::<T>().read_unaligned() }),
        false => raw as usize as i32,
    }
}

pub unsafe fn routine(raw: Raw) -> Outcome<Routine> {
    if (raw as usize) < LOWEST_ADDRESS {
        fail!(NULLARG, "the AST routine is a null pointer, or a number");
    }
    // SAFETY: see the module.
    Ok(unsafe { Routine::new(raw) })
}
