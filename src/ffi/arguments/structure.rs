//! The MQI's structures, which start with four letters and a version that tells their length.

use std::marker::PhantomData;
use std::{ptr, slice};

use super::Raw;

/// # Safety
/// Any bytes must make a valid value, and no length may be above the type's size.
pub unsafe trait Structure: Copy {
    const DEFAULT: Self;
    /// From version 1 up.
    const LENGTHS: &[usize];

    /// What `bytes` does not reach keeps its default.
    #[inline(always)]
    fn from_prefix(bytes: &[u8]) -> Self {
        let mut value = Self::DEFAULT;
        let count = bytes.len().min(size_of::<Self>());
        // SAFETY: both have `count` bytes, and any bytes are valid.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), (&raw mut value).cast(), count) };
        value
    }
}

/// # Safety
/// The type must have no padding.
pub unsafe trait Unpadded: Structure {
    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        // SAFETY: every byte belongs to a field.
        unsafe { slice::from_raw_parts(ptr::from_ref(self).cast(), size_of::<Self>()) }
    }

    #[inline(always)]
    fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the same, and any bytes are valid.
        unsafe { slice::from_raw_parts_mut(ptr::from_mut(self).cast(), size_of::<Self>()) }
    }
}

/// A program's structure, as far as its version goes.
pub struct Passed<'a, T> {
    pub bytes: &'a mut [u8],
    layout: PhantomData<T>,
}

impl<T: Structure> Passed<'_, T> {
    /// `None` for a null address, other letters, or an unknown version.
    ///
    /// # Safety
    /// `raw` must be null or lead to a structure that is as long as its version says.
    #[inline(always)]
    pub unsafe fn new(raw: Raw, letters: [u8; 4]) -> Option<Self> {
        if raw.is_null() {
            return None;
        }
        // SAFETY: every version has these two fields.
        let (id, version) = unsafe {
            (
                raw.cast::<[u8; 4]>().read(),
                raw.byte_add(4).cast::<u32>().read_unaligned(),
            )
        };
        let length = T::LENGTHS
            .get((version as usize).wrapping_sub(1))
            .filter(|_| id == letters)?;
        Some(Self {
            // SAFETY: the caller's promise.
            bytes: unsafe { slice::from_raw_parts_mut(raw.cast(), *length) },
            layout: PhantomData,
        })
    }

    /// The fields of later versions have their defaults.
    #[inline(always)]
    pub fn load(&self) -> T {
        T::from_prefix(self.bytes)
    }

    /// `None` if this version lacks the field.
    #[inline(always)]
    pub fn field<const N: usize>(&self, offset: usize) -> Option<&[u8; N]> {
        self.bytes.get(offset..)?.first_chunk()
    }

    #[inline(always)]
    pub fn long(&self, offset: usize) -> Option<i32> {
        self.field(offset).copied().map(i32::from_ne_bytes)
    }

    /// Does nothing if this version lacks the field.
    #[inline(always)]
    pub fn set(&mut self, offset: usize, value: &[u8]) {
        if let Some(field) = self.bytes.get_mut(offset..offset + value.len()) {
            field.copy_from_slice(value);
        }
    }
}
