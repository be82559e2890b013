//! Turns raw arguments into safe values. They are good until the call returns.

pub mod described;
mod exit_block;
pub mod item_list;
mod list;
pub mod plain;
pub mod strings;
pub mod structure;

use std::ffi::c_void;
use std::ptr::NonNull;

pub use exit_block::{ExitBlock, Handler};
pub use list::List;

use crate::vms::descriptor::{LOWEST_ADDRESS, LongDescriptor, Span};
use crate::vms::failure::{Outcome, fail};
use crate::vms::memory::is_constant;

/// An argument as it arrives: a whole register or stack slot, whatever it holds.
pub type Raw = *mut c_void;

/// A variable of the caller's. It may sit at any address in a packed record.
pub struct Place<T>(NonNull<T>);

impl<T: Copy> Place<T> {
    /// # Safety
    /// `raw` must be null or lead to a `T`, for which any bytes must be valid.
    #[inline]
    pub unsafe fn new(raw: Raw, name: &str) -> Outcome<Self> {
        match NonNull::new(raw.cast()) {
            Some(address) if raw as usize >= LOWEST_ADDRESS => Ok(Self(address)),
            _ => fail!(
                NULLARG,
                "argument {name} is a null pointer, or a number given by value"
            ),
        }
    }

    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }

    #[inline]
    pub fn get(&self) -> T {
        // SAFETY: promised to `new`.
        unsafe { self.0.read_unaligned() }
    }

    #[inline]
    pub fn set(&self, value: T) {
        // SAFETY: promised to `new`.
        unsafe { self.0.write_unaligned(value) }
    }

    /// For an argument that is read as well as written, and so may be given as a constant.
    pub fn update(&self, value: T) {
        if !is_constant(self.address()) {
            self.set(value);
        }
    }
}

/// A number that must not be negative.
pub fn count(number: i32, name: &str) -> Outcome<u32> {
    match number.try_into() {
        Ok(count) => Ok(count),
        Err(_) => fail!(
            INVARG,
            "argument {name} is {number}, and must not be negative"
        ),
    }
}

pub fn describe(variable: Span) -> Outcome<LongDescriptor> {
    Ok(LongDescriptor::new(&variable))
}
