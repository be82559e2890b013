//! What lies at an address that a program has passed.

use std::ffi::{c_int, c_void};

use crate::sys::process::FirstUse;

/// Whether a page holds `address`. A system call.
pub fn is_mapped(address: usize) -> bool {
    // SAFETY: `mincore` checks the address itself, and writes one byte for one page.
    unsafe {
        let page = address & !(libc::sysconf(libc::_SC_PAGESIZE) as usize - 1);
        libc::mincore(page as *mut c_void, 1, &mut 0) == 0
    }
}

/// What is at `address`, if anything is. For telling one layout from another.
///
/// # Safety
/// Any bytes must be a valid `T`, and a mapped page must be readable.
pub unsafe fn peek<T>(address: usize) -> Option<T> {
    let is_there = is_mapped(address) && is_mapped(address + size_of::<T>() - 1);
    // SAFETY: promised by the caller.
    is_there.then(|| vouch_for(unsafe { (address as *const T).read_unaligned() }))
}

pub fn is_constant(address: usize) -> bool {
    is_in_segment(address, libc::PF_R) && !is_in_segment(address, libc::PF_W)
}

/// Whether `address` is in a part of the program or its libraries that has a right, such as `PF_X`.
pub fn is_in_segment(address: usize, right: u32) -> bool {
    unsafe extern "C" fn inspect(
        object: *mut libc::dl_phdr_info,
        _: usize,
        wanted: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid object, and the caller passes its own pair.
        let ((address, right), base, headers) = unsafe {
            let headers =
                std::slice::from_raw_parts((*object).dlpi_phdr, (*object).dlpi_phnum.into());
            (*wanted.cast::<(u64, u32)>(), (*object).dlpi_addr, headers)
        };
        let mut loaded = headers
            .iter()
            .filter(|part| part.p_type == libc::PT_LOAD && part.p_flags & right != 0);
        loaded
            .any(|part| address.wrapping_sub(base + part.p_vaddr) < part.p_memsz)
            .into()
    }
    let mut wanted = (address as u64, right);
    // SAFETY: the callback takes its last argument for the type of `wanted`.
    unsafe { libc::dl_iterate_phdr(Some(inspect), (&raw mut wanted).cast()) != 0 }
}

/// Tells valgrind that `value` is defined, so that a sound program gets a clean report.
#[cfg(target_arch = "x86_64")]
pub fn vouch_for<T>(mut value: T) -> T {
    const MAKE_MEM_DEFINED: usize = 0x4D43_0002;
    let request = [
        MAKE_MEM_DEFINED,
        &raw mut value as usize,
        size_of::<T>(),
        0,
        0,
        0,
    ];
    // SAFETY: this is valgrind's client request. To a processor it rotates a register back to
    // where it was, and exchanges another with itself.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") &request, inout("rdx") 0usize => _, options(nostack),
        );
    }
    value
}

#[cfg(not(target_arch = "x86_64"))]
pub fn vouch_for<T>(value: T) -> T {
    value
}

/// What a 32-bit address can reach in a program linked with `-no-pie`: its static data, its
/// small-block heap, and whatever else is mapped below 2 GiB, such as the drivers' stack.
#[derive(Clone, Copy)]
pub struct LowMemory {
    start: usize,
}

impl LowMemory {
    #[inline]
    pub fn get() -> Option<Self> {
        static FOUND: FirstUse<Option<LowMemory>> = FirstUse::new();
        *FOUND.get_or_init(|| {
            let mut found: Option<Self> = None;
            // SAFETY: the callback takes its last argument for the type of `found`.
            unsafe { libc::dl_iterate_phdr(Some(Self::inspect), (&raw mut found).cast()) };
            found
        })
    }

    /// Stops at the first object, which is the program.
    unsafe extern "C" fn inspect(
        object: *mut libc::dl_phdr_info,
        _: usize,
        found: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid object, and `get` passes its own variable.
        unsafe {
            let start = (*object).dlpi_phdr as usize;
            *found.cast() = ((*object).dlpi_addr == 0).then_some(Self { start });
        }
        1
    }

    pub fn contains(self, address: usize) -> bool {
        // SAFETY: with zero, `sbrk` only reports the end of the heap, which libc remembers.
        let heap_end = unsafe { libc::sbrk(0) } as usize;
        address >= self.start && (address < heap_end || address < 1 << 31 && is_mapped(address))
    }
}
