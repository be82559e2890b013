//! The fast lane's view of the region.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::Ordering;

use super::{Memory, Shared, append, copy_out, rarely};
use crate::region::layout::{HEAP_START, Header};

const LINE_BYTES: usize = 64;

/// The part of the region that is known to exist. Its checks need no loads, and name no fault.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    base: *mut u8,
    /// At least `HEAP_START`.
    end: u64,
    memory: PhantomData<&'a Memory>,
}

impl<'a> Window<'a> {
    #[inline(always)]
    pub(super) fn of(memory: &'a Memory) -> Self {
        Self {
            base: memory.mapping.base(),
            end: memory.backings[0].known_end.load(Ordering::Acquire),
            memory: PhantomData,
        }
    }

    #[inline(always)]
    pub fn header(self) -> &'a Header {
        // SAFETY: as in `Memory::header`.
        unsafe { &*self.base.cast::<Header>() }
    }

    #[inline(always)]
    fn address(self, offset: u64, bytes: usize) -> Option<*mut u8> {
        (offset.checked_add(bytes as u64)? <= self.end)
            .then(|| self.base.wrapping_add(offset as usize))
    }

    /// A structure in the heap.
    #[inline(always)]
    pub fn get<T: Shared>(self, offset: u64) -> Option<&'a T> {
        const { assert!(size_of::<T>() as u64 <= HEAP_START) };
        #[cfg(test)]
        crate::region::death::LOOKS.set(crate::region::death::LOOKS.get() + 1);
        if offset < HEAP_START
            || offset > self.end - size_of::<T>() as u64
            || !offset.is_multiple_of(align_of::<T>() as u64)
        {
            return rarely(None);
        }
        // SAFETY: in range and aligned, and `Shared` types accept any bytes from any writer.
        Some(unsafe { &*self.base.wrapping_add(offset as usize).cast::<T>() })
    }

    #[inline(always)]
    #[cfg_attr(test, track_caller)]
    pub fn write(self, offset: u64, bytes: &[u8]) -> Option<()> {
        crate::region::mortal_point();
        let address = self.address(offset, bytes.len())?;
        // SAFETY: as in `Memory::write`.
        unsafe { address.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Some(())
    }

    #[inline(always)]
    pub fn read(self, offset: u64, out: &mut [MaybeUninit<u8>]) -> Option<&[u8]> {
        let address = self.address(offset, out.len())?;
        // SAFETY: in range.
        Some(unsafe { copy_out(address, out) })
    }

    pub fn to_vec(self, offset: u64, bytes: usize) -> Option<Vec<u8>> {
        let (address, mut out) = (self.address(offset, bytes)?, Vec::new());
        // SAFETY: in range.
        unsafe { append(address, bytes, &mut out) };
        Some(out)
    }

    /// Starts fetching cache lines that are about to be read. Any offsets will do.
    #[inline(always)]
    pub fn prefetch_for_reading(self, offsets: Range<u64>) {
        for offset in offsets.step_by(LINE_BYTES) {
            let _address = self.base.wrapping_add(offset as usize);
            // SAFETY: a prefetch never faults and changes nothing.
            unsafe {
                #[cfg(target_arch = "x86_64")]
                std::arch::asm!(
                    "prefetcht0 [{0}]",
                    in(reg) _address, options(nostack, readonly, preserves_flags),
                );
                #[cfg(target_arch = "aarch64")]
                std::arch::asm!(
                    "prfm pldl1keep, [{0}]",
                    in(reg) _address, options(nostack, readonly, preserves_flags),
                );
            }
        }
    }

    /// Starts fetching two cache lines that are about to be written. Any offset will do.
    #[inline(always)]
    pub fn prefetch(self, offset: u64) {
        let _address = self.base.wrapping_add(offset as usize);
        // SAFETY: a prefetch never faults and changes nothing.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            std::arch::asm!(
                "prefetchw [{0}]", "prefetchw [{0} + 64]",
                in(reg) _address, options(nostack, readonly, preserves_flags),
            );
            #[cfg(target_arch = "aarch64")]
            std::arch::asm!(
                "prfm pstl1keep, [{0}]", "prfm pstl1keep, [{0}, #64]",
                in(reg) _address, options(nostack, readonly, preserves_flags),
            );
        }
    }
}
