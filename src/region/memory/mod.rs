//! The only code that turns an offset into an address.
//!
//! One range of offsets covers two files: the region, then the container's index file, which
//! takes what memory cannot. A wild program may have written anything there, so every offset
//! is checked and every shared value is an atomic integer.

mod window;

use std::io;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

pub use window::Window;

use super::layout::{HEAP_START, Header};
use super::pool::MAX_BLOCK_BYTES;
use super::word::{Text, Word};
use crate::sys::file;
use crate::sys::kept::KeptFile;
use crate::sys::mapping::Mapping;
use crate::{Error, ErrorKind, Result};

/// The limit on the index file. Each attachment reserves this many addresses besides its region.
pub const MAX_INDEX_BYTES: u64 = 16 << 30;

/// A type that may live in shared memory.
///
/// # Safety
/// Every bit pattern must be valid, and every field atomic.
pub unsafe trait Shared: Sync {}

/// Declares structures for shared memory, checking that each field may live there.
macro_rules! shared {
    ($($(#[$meta:meta])* pub struct $name:ident {
        $($(#[$field_meta:meta])* $visibility:vis $field:ident: $type:ty,)*
    })*) => {$(
        $(#[$meta])*
        #[repr(C)]
        pub struct $name { $($(#[$field_meta])* $visibility $field: $type,)* }
        // SAFETY: the bounds hold each field to the same promise.
        unsafe impl $crate::region::Shared for $name where $($type: $crate::region::Shared,)* {}
    )*};
}
pub(crate) use shared;

// SAFETY: an atomic integer.
unsafe impl Shared for Word {}
// SAFETY: an atomic integer.
unsafe impl Shared for AtomicU32 {}
// SAFETY: an array of words.
unsafe impl<const N: usize> Shared for Text<N> {}
// SAFETY: an array has nothing but its elements.
unsafe impl<T: Shared, const N: usize> Shared for [T; N] {}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arena {
    Memory,
    IndexFile,
}

struct Backing {
    start: u64,
    capacity: u64,
    /// The end of what the file is known to hold; touching more would raise SIGBUS.
    known_end: AtomicU64,
    file: KeptFile,
}

pub struct Memory {
    mapping: Mapping,
    backings: [Backing; 2],
}

#[cold]
pub fn damaged(what: &str) -> Error {
    let advice = "stop the hub's programs and remove the region; journaled messages come back";
    Error::new(
        ErrorKind::RegionDamaged,
        format!("the hub's shared memory is damaged ({what}): {advice}"),
    )
}

/// The structure at the start of bytes that were copied out of a region.
pub fn copy_of<T: Shared>(bytes: &[u8]) -> Option<T> {
    // SAFETY: the bytes are enough, and `Shared` types accept any.
    (bytes.len() >= size_of::<T>()).then(|| unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
}

/// Moves the branch that calls it out of the way.
#[cold]
#[inline]
pub fn rarely<T>(value: T) -> T {
    value
}

#[inline]
pub fn require(holds: bool, what_is_damaged: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(damaged(what_is_damaged))
    }
}

/// # Safety
/// `address` must lead to as many bytes of the mapping as `out` has.
#[inline(always)]
unsafe fn copy_out(address: *const u8, out: &mut [MaybeUninit<u8>]) -> &[u8] {
    let start = out.as_mut_ptr().cast();
    // SAFETY: no slice of the mapping exists that `out` could overlap, and the copy fills it.
    unsafe {
        address.copy_to_nonoverlapping(start, out.len());
        std::slice::from_raw_parts(start, out.len())
    }
}

/// # Safety
/// `address` must lead to so many bytes of the mapping.
unsafe fn append(address: *const u8, bytes: usize, out: &mut Vec<u8>) {
    out.reserve(bytes);
    // SAFETY: the same promise, and the copy fills that much.
    unsafe {
        copy_out(address, &mut out.spare_capacity_mut()[..bytes]);
        out.set_len(out.len() + bytes);
    }
}

impl Memory {
    /// `region` must already hold the header.
    pub fn map(region: KeptFile, capacity: u64, index: KeptFile) -> io::Result<Self> {
        Self::map_with(Mapping::share, region, capacity, index)
    }

    /// For a region that nobody is using. What is stored in it stays in this process.
    pub fn map_privately(region: KeptFile, capacity: u64, index: KeptFile) -> io::Result<Self> {
        Self::map_with(Mapping::copy, region, capacity, index)
    }

    fn map_with(
        place: fn(&mut Mapping, usize, usize, &std::fs::File) -> io::Result<()>,
        region: KeptFile,
        capacity: u64,
        index: KeptFile,
    ) -> io::Result<Self> {
        if capacity < HEAP_START || region.with(|file| file.metadata())?.len() < HEAP_START {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let backings = [(0, capacity, region), (capacity, MAX_INDEX_BYTES, index)].map(
            |(start, capacity, file)| Backing {
                start,
                capacity,
                known_end: start.into(),
                file,
            },
        );
        let mut mapping = Mapping::reserve((capacity + MAX_INDEX_BYTES) as usize)?;
        for backing in &backings {
            backing.file.with(|file| {
                place(
                    &mut mapping,
                    backing.start as usize,
                    backing.capacity as usize,
                    file,
                )
            })?;
        }
        let memory = Self { mapping, backings };
        memory.learn_end(&memory.backings[0], HEAP_START)?;
        Ok(memory)
    }

    /// The file is now known to reach `end`.
    fn learn_end(&self, backing: &Backing, end: u64) -> io::Result<()> {
        let known = backing.known_end.load(Ordering::Acquire);
        if end > known {
            let from = known - known % MAX_BLOCK_BYTES;
            self.mapping.open_up(from as usize, (end - from) as usize)?;
            backing.known_end.fetch_max(end, Ordering::Release);
        }
        Ok(())
    }

    #[inline]
    pub fn header(&self) -> &Header {
        // SAFETY: `map` saw that the file holds a header, at the start of a page.
        unsafe { &*self.mapping.base().cast::<Header>() }
    }

    pub fn file(&self, arena: Arena) -> &KeptFile {
        &self.backings[arena as usize].file
    }

    pub fn span(&self, arena: Arena) -> std::ops::Range<u64> {
        let backing = &self.backings[arena as usize];
        backing.start..backing.start + backing.capacity
    }

    #[inline]
    pub fn arena_of(&self, offset: u64) -> Arena {
        if offset < self.backings[1].start {
            Arena::Memory
        } else {
            Arena::IndexFile
        }
    }

    /// Bounds a walk through structures that damage may have tied into a ring.
    #[inline]
    pub fn walk_limit(&self) -> u64 {
        let known = |backing: &Backing| backing.known_end.load(Ordering::Acquire) - backing.start;
        (known(&self.backings[0]) + known(&self.backings[1])) / 32
    }

    /// Takes real pages for a part of an arena.
    pub fn back(&self, offset: u64, bytes: u64) -> io::Result<()> {
        let backing = &self.backings[self.arena_of(offset) as usize];
        backing
            .file
            .with(|file| file::allocate(file, offset - backing.start, bytes))?;
        self.learn_end(backing, offset + bytes)?;
        if self.arena_of(offset) == Arena::Memory {
            self.mapping.populate(offset as usize, bytes as usize);
        }
        Ok(())
    }

    #[inline]
    fn address(&self, offset: u64, bytes: usize) -> Result<*mut u8> {
        let end = offset.saturating_add(bytes as u64);
        if end > self.backings[0].known_end.load(Ordering::Acquire) {
            self.check_beyond_known_memory(offset, end)?;
        }
        Ok(self.mapping.base().wrapping_add(offset as usize))
    }

    #[inline(never)]
    fn check_beyond_known_memory(&self, offset: u64, end: u64) -> Result<()> {
        let arena = self.arena_of(offset);
        let backing = &self.backings[arena as usize];
        if end <= backing.known_end.load(Ordering::Acquire) {
            return Ok(());
        }
        // The pool's own figure serves if the file was deleted and our descriptor closed.
        let bytes = backing.file.with(|file| file.metadata()).map_or_else(
            |_| self.header().pool.backed_bytes(arena),
            |metadata| metadata.len(),
        );
        let file_end = backing.start + bytes.min(backing.capacity);
        self.learn_end(backing, file_end)
            .map_err(|cause| Error::io("map more of the region", &cause))?;
        if end <= file_end {
            Ok(())
        } else {
            Err(damaged("an offset is out of range"))
        }
    }

    /// A structure in the heap.
    #[inline]
    pub fn get<T: Shared>(&self, offset: u64) -> Result<&T> {
        if offset < HEAP_START {
            return Err(damaged("an offset is below the heap"));
        }
        self.anywhere(offset)
    }

    #[inline]
    pub fn anywhere<T: Shared>(&self, offset: u64) -> Result<&T> {
        #[cfg(test)]
        super::death::LOOKS.set(super::death::LOOKS.get() + 1);
        if !offset.is_multiple_of(align_of::<T>() as u64) {
            return Err(damaged("an offset is misaligned"));
        }
        let address = self.address(offset, size_of::<T>())?;
        // SAFETY: in range and aligned, and `Shared` types accept any bytes from any writer.
        Ok(unsafe { &*address.cast::<T>() })
    }

    pub fn offset_of<T: Shared>(&self, shared: &T) -> u64 {
        (std::ptr::from_ref(shared).addr() - self.mapping.base().addr()) as u64
    }

    #[inline(always)]
    pub fn window(&self) -> Window<'_> {
        Window::of(self)
    }

    /// Zeroes a structure of this mapping, all but its first field, of type `First`.
    pub fn clear_after<First, T: Shared>(&self, shared: &T) {
        let start = self.offset_of(shared);
        for offset in (size_of::<First>()..size_of::<T>()).step_by(size_of::<Word>()) {
            if let Ok(word) = self.anywhere::<Word>(start + offset as u64) {
                word.set(0);
            }
        }
    }

    #[inline]
    #[cfg_attr(test, track_caller)]
    pub fn write(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        super::mortal_point();
        let address = self.address(offset, bytes.len())?;
        // SAFETY: in range, and no slice of the mapping exists that `bytes` could overlap.
        unsafe { address.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    #[inline]
    pub fn read<'r>(&self, offset: u64, out: &'r mut [MaybeUninit<u8>]) -> Result<&'r [u8]> {
        let address = self.address(offset, out.len())?;
        // SAFETY: in range.
        Ok(unsafe { copy_out(address, out) })
    }

    #[inline]
    pub fn read_over(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        let address = self.address(offset, out.len())?;
        // SAFETY: as in `write`.
        unsafe { address.copy_to_nonoverlapping(out.as_mut_ptr(), out.len()) };
        Ok(())
    }

    pub fn append_to(&self, offset: u64, bytes: usize, out: &mut Vec<u8>) -> Result<()> {
        let address = self.address(offset, bytes)?;
        // SAFETY: in range.
        unsafe { append(address, bytes, out) };
        Ok(())
    }
}
