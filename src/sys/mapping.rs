//! A range of addresses that files are mapped into.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::{io, ptr};

pub struct Mapping {
    base: *mut u8,
    bytes: usize,
}

// SAFETY: a mapping is only an address range; its users decide how the bytes are shared.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// Takes addresses and no memory.
    pub fn reserve(bytes: usize) -> io::Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: the kernel picks unused addresses.
        let base = unsafe { libc::mmap(ptr::null_mut(), bytes, libc::PROT_NONE, flags, -1, 0) };
        if base == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self {
            base: base.cast(),
            bytes,
        })
    }

    /// Maps the start of `file` at `offset`, closed to access until `open_up`. Debuggers and
    /// `mlockall` would otherwise walk gigabytes past the file's end.
    pub fn share(&mut self, offset: usize, bytes: usize, file: &File) -> io::Result<()> {
        self.place(offset, bytes, file, libc::MAP_SHARED)
    }

    /// Like `share`, but stores never reach the file, which need not be writable.
    pub fn copy(&mut self, offset: usize, bytes: usize, file: &File) -> io::Result<()> {
        self.place(offset, bytes, file, libc::MAP_PRIVATE | libc::MAP_NORESERVE)
    }

    fn place(&mut self, offset: usize, bytes: usize, file: &File, flags: i32) -> io::Result<()> {
        assert!(offset + bytes <= self.bytes);
        let flags = flags | libc::MAP_FIXED;
        // SAFETY: the range lies inside our own reservation, and nothing borrows from it.
        let at = unsafe {
            libc::mmap(
                self.base.add(offset).cast(),
                bytes,
                libc::PROT_NONE,
                flags,
                file.as_raw_fd(),
                0,
            )
        };
        if at == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        // A program's core dump should not hold other programs' messages.
        // SAFETY: advice on our own range.
        unsafe { libc::madvise(at, bytes, libc::MADV_DONTDUMP) };
        Ok(())
    }

    /// `offset` is the start of a page.
    pub fn open_up(&self, offset: usize, bytes: usize) -> io::Result<()> {
        assert!(offset + bytes <= self.bytes);
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the range is ours, and only gains rights.
        super::retry(|| unsafe { libc::mprotect(self.base.add(offset).cast(), bytes, access) })
            .map(drop)
    }

    /// Saves a fault for each page, here and in other processes, which then map many pages to a
    /// fault. Before Linux 5.14 it does nothing.
    pub fn populate(&self, offset: usize, bytes: usize) {
        assert!(offset + bytes <= self.bytes);
        // SAFETY: advice on our own range, which changes no byte.
        unsafe {
            libc::madvise(
                self.base.add(offset).cast(),
                bytes,
                libc::MADV_POPULATE_WRITE,
            )
        };
    }

    pub fn hide_from_children(&self) -> io::Result<()> {
        // SAFETY: advice on our own range.
        super::retry(|| unsafe { libc::madvise(self.base.cast(), self.bytes, libc::MADV_DONTFORK) })
            .map(drop)
    }

    #[inline]
    pub fn base(&self) -> *mut u8 {
        self.base
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is ours, and every borrow of it has ended.
        unsafe { libc::munmap(self.base.cast(), self.bytes) };
    }
}
