//! VMS descriptors. Like VMS's own services, we use only the length and the address.
//!
//! | Form   | 0      | 2    | 3     | 4              | 8       | 16      |
//! |--------|--------|------|-------|----------------|---------|---------|
//! | usual  | length | type | class | padding        | address |         |
//! | short  | length | type | class | 32-bit address |         |         |
//! | long   | 1      | type | class | -1             | length  | address |
//!
//! C leaves junk in padding, so bytes 4 to 7 alone never decide which form this is.

use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::slice;

use super::failure::{Outcome, fail};
use super::memory::{LowMemory, is_mapped, vouch_for};

const TYPE_TEXT: u8 = 14;
const CLASS_STATIC: u8 = 1;
const SMALLEST_PAGE: usize = 4096;
/// Linux maps nothing below this.
pub const LOWEST_ADDRESS: usize = 65_536;
/// What the headers and drivers give as the length of bare bytes.
const NO_LENGTH: usize = 1 << 35;
/// More than any buffer's length, and less than any address outside [`LowMemory`].
const LENGTH_LIMIT: usize = 1 << 36;

/// Bytes of the caller's, good until its call returns.
pub struct Span {
    start: NonNull<u8>,
    length: usize,
}

/// Whether a program could own this address.
pub fn is_plausible(address: usize) -> bool {
    (LOWEST_ADDRESS..1 << 48).contains(&address)
}

impl Span {
    pub const EMPTY: Self = Self {
        start: NonNull::dangling(),
        length: 0,
    };

    /// # Safety
    /// A plausible `address` must lead to as many of the `length` bytes as are used, and they
    /// must be writable if [`Self::room`] is.
    #[inline]
    pub unsafe fn new(address: usize, length: usize) -> Outcome<Self> {
        match NonNull::new(address as *mut u8) {
            _ if length == 0 => Ok(Self::EMPTY),
            Some(start) if is_plausible(address) && length <= LENGTH_LIMIT => {
                Ok(Self { start, length })
            }
            _ => Self::refuse(address, length),
        }
    }

    /// Bytes whose length another argument gives.
    ///
    /// # Safety
    /// As for [`Self::new`].
    pub unsafe fn open_ended(address: usize) -> Outcome<Self> {
        // SAFETY: the same promise.
        unsafe { Self::new(address, LENGTH_LIMIT) }
    }

    #[cold]
    fn refuse(address: usize, length: usize) -> Outcome<Self> {
        fail!(
            INVDESC,
            "there cannot be {length} bytes at address {address:#x}"
        )
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.length
    }

    /// It came as a bare address.
    pub fn is_open_ended(&self) -> bool {
        self.length >= NO_LENGTH
    }

    pub fn address(&self) -> usize {
        self.start.as_ptr() as usize
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: promised to `new`.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.length) }
    }

    #[inline]
    pub fn room(&mut self) -> &mut [MaybeUninit<u8>] {
        // SAFETY: promised to `new`.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr().cast(), self.length) }
    }

    /// Copies as much of `bytes` as fits, and tells how much that is.
    pub fn receive(&mut self, bytes: &[u8]) -> usize {
        let count = bytes.len().min(self.length);
        self.room()[..count].write_copy_of_slice(&bytes[..count]);
        count
    }

    /// As many of `length` bytes from `offset` as there are.
    #[inline]
    pub fn part(&self, offset: usize, length: usize) -> Self {
        let offset = offset.min(self.length);
        Self {
            start: self.start.map_addr(|start| start.saturating_add(offset)),
            length: length.min(self.length - offset),
        }
    }

    /// The first `length` bytes, if there are so many.
    pub fn first(self, length: usize) -> Option<Self> {
        (length <= self.length).then_some(Self { length, ..self })
    }
}

/// The long form, to hand to Fortran, which may put it at any address.
#[repr(C, packed)]
pub struct LongDescriptor {
    must_be_one: u16,
    data_type: u8,
    class: u8,
    must_be_minus_one: i32,
    length: usize,
    address: usize,
}

impl LongDescriptor {
    /// One that every call refuses.
    pub const INVALID: Self = Self {
        must_be_one: 1,
        data_type: TYPE_TEXT,
        class: CLASS_STATIC,
        must_be_minus_one: -1,
        length: 1,
        address: 0,
    };

    pub fn new(span: &Span) -> Self {
        Self {
            length: span.length,
            address: span.start.as_ptr() as usize,
            ..Self::INVALID
        }
    }
}

/// A descriptor in the caller's memory, in any form.
#[derive(Clone, Copy)]
pub struct Descriptor(*const u8);

impl Descriptor {
    /// # Safety
    /// `address` must lead to a descriptor of bytes that suit [`Span::new`].
    #[inline]
    pub unsafe fn new(address: *const u8) -> Self {
        Self(address)
    }

    #[inline]
    fn field<T>(self, offset: usize) -> T {
        // SAFETY: callers read integers, within the form that they have established. The one
        // look beyond a form, at offset 8, first makes sure that the page is there.
        unsafe { self.0.add(offset).cast::<T>().read_unaligned() }
    }

    /// Padding, or the neighbour of a short descriptor: the program may never have set it.
    fn doubtful_field<T>(self, offset: usize) -> T {
        vouch_for(self.field(offset))
    }

    #[inline]
    fn span_at(self, address: usize, length: usize) -> Outcome<Span> {
        // SAFETY: promised to `new`.
        unsafe { Span::new(address, length) }
    }

    #[inline(always)]
    pub fn span(self) -> Outcome<Span> {
        let length = usize::from(self.field::<u16>(0));
        if length > 1 && LowMemory::get().is_none() {
            return self.span_at(self.field(8), length);
        }
        self.span_of_any_form()
    }

    fn span_of_any_form(self) -> Outcome<Span> {
        let length = usize::from(self.field::<u16>(0));
        if length == 0 {
            return Ok(Span::EMPTY);
        }
        if LowMemory::get().is_some_and(|low| self.is_short(low)) {
            return self.short_span();
        }
        if self.is_long_form() {
            return self.span_at(self.field(16), self.field(8));
        }
        self.span_at(self.field(8), length)
    }

    pub fn class(self) -> u8 {
        self.field(3)
    }

    fn is_long_form(self) -> bool {
        self.field::<u16>(0) == 1 && self.field::<usize>(8) <= LENGTH_LIMIT && self.is_long()
    }

    /// The address and length as they stand, and the greatest length, if this is not the short form.
    pub fn extent(self) -> (usize, usize, usize) {
        match self.is_long_form() {
            true => (self.field(16), self.field(8), NO_LENGTH),
            false => (
                self.doubtful_field(8),
                self.field::<u16>(0).into(),
                u16::MAX.into(),
            ),
        }
    }

    /// # Safety
    /// The descriptor must be writable, and not of the short form.
    pub unsafe fn point_at(self, address: usize, length: usize) {
        let words = self.0.cast::<usize>().cast_mut();
        // SAFETY: promised by the caller. Zero padding cannot be taken for another form.
        unsafe {
            if self.is_long_form() {
                words
                    .add(1)
                    .cast::<[usize; 2]>()
                    .write_unaligned([length, address]);
            } else {
                let head = (self.field::<u32>(0) & 0xFFFF_0000) as usize | length;
                words.cast::<[usize; 2]>().write_unaligned([head, address]);
            }
        }
    }

    /// For a descriptor that is known to be eight bytes long.
    pub fn short_span(self) -> Outcome<Span> {
        let (length, address) = (self.field::<u16>(0), self.field::<u32>(4) as usize);
        if length != 0 && !LowMemory::get().is_some_and(|low| low.contains(address)) {
            fail!(
                INVDESC,
                "{address:#x} is part of an address: an 8-byte descriptor needs the drivers, or static data and -no-pie"
            );
        }
        self.span_at(address, length.into())
    }

    /// If both readings give an address, the usual form wins.
    #[inline(never)]
    fn is_short(self, low: LowMemory) -> bool {
        low.contains(self.doubtful_field::<u32>(4) as usize)
            && !(self.has_16_bytes() && is_in_use(self.doubtful_field(8)))
    }

    /// A one-byte string in low memory whose padding happens to be -1 has no second address.
    #[inline(never)]
    fn is_long(self) -> bool {
        self.doubtful_field::<i32>(4) == -1
            && (!LowMemory::get().is_some_and(|low| low.contains(self.field(8)))
                || is_in_use(self.doubtful_field(16)))
    }

    fn has_16_bytes(self) -> bool {
        let start = self.0 as usize;
        start % SMALLEST_PAGE <= SMALLEST_PAGE - 16 || is_mapped(start + 15)
    }
}

fn is_in_use(address: usize) -> bool {
    is_plausible(address) && is_mapped(address)
}
