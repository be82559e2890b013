//! What the journal asks of a disk, and the real one.
//!
//! Nothing written is assumed durable until `DiskFile::sync`, nor any name until `Disk::sync`.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::sys::file::{self, Access};
use crate::sys::kept::KeptFile;

/// A write that fails stops at a multiple of this.
pub const SECTOR_BYTES: u64 = 512;

pub trait Disk: Send + Sync {
    /// For messages.
    fn folder(&self) -> &Path;
    fn open(&self, name: &str) -> io::Result<Arc<dyn DiskFile>>;
    /// An empty file, in place of any other of that name.
    fn create(&self, name: &str) -> io::Result<Arc<dyn DiskFile>>;
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    fn remove(&self, name: &str) -> io::Result<()>;
    fn names(&self) -> io::Result<Vec<String>>;
    fn sync(&self) -> io::Result<()>;
}

pub trait DiskFile: Send + Sync {
    fn size(&self) -> io::Result<u64>;
    fn read(&self, offset: u64, out: &mut [u8]) -> io::Result<()>;
    fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()>;
    /// Writes `page` over and over, with a write for each.
    fn fill(&self, range: Range<u64>, page: &[u8]) -> io::Result<()> {
        copies_in(range, page).try_for_each(|(at, copy)| self.write(at, copy))
    }
    /// Takes space up to `size`. New bytes read as zero.
    fn extend(&self, size: u64) -> io::Result<()>;
    fn truncate(&self, size: u64) -> io::Result<()>;
    fn sync(&self) -> io::Result<()>;
    /// Asks that what is not waiting to be written be read from the disk again.
    fn drop_cache(&self) {}
    /// Asks that the disk start on the whole file, which is about to be read.
    fn will_read(&self) {}
}

fn copies_in(range: Range<u64>, page: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    let offsets = range.clone().step_by(page.len());
    offsets.map(move |at| (at, &page[..page.len().min((range.end - at) as usize)]))
}

/// Most of a segment may be zeros, so this passes over them many at a time.
pub fn last_nonzero(bytes: &[u8]) -> Option<usize> {
    const BLANK: [u8; 64] = [0; 64];
    let blanks = bytes
        .rchunks_exact(BLANK.len())
        .take_while(|part| **part == BLANK)
        .count();
    bytes[..bytes.len() - blanks * BLANK.len()]
        .iter()
        .rposition(|&byte| byte != 0)
}

impl dyn DiskFile {
    pub fn read_vec(&self, offset: u64, bytes: usize) -> io::Result<Vec<u8>> {
        let mut out = vec![0; bytes];
        self.read(offset, &mut out).map(|()| out)
    }

    /// If this fails, the file lacks some of `bytes`. A plain write that stopped short of nothing
    /// but zeros would leave all of them there, so those go first.
    pub fn write_over_zeros(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let filled = last_nonzero(bytes).map_or(0, |last| last + 1);
        let split = (offset + filled as u64).next_multiple_of(SECTOR_BYTES);
        let (front, zeros) = bytes.split_at(bytes.len().min((split - offset) as usize));
        if !zeros.is_empty() {
            self.write(split, zeros)?;
        }
        self.write(offset, front)
    }

    pub fn write_zeros(&self, range: Range<u64>) -> io::Result<()> {
        // Larger writes would make the kernel cache the file in larger pieces, and each
        // small record would then cost the handling of a whole piece.
        static ZEROS: [u8; 4096] = [0; 4096];
        // The descriptor and the size limit are checked once for each stretch.
        const STRETCH_BYTES: u64 = 128 << 10;
        let mut starts = range.clone().step_by(STRETCH_BYTES as usize);
        starts.try_for_each(|at| self.fill(at..range.end.min(at + STRETCH_BYTES), &ZEROS))
    }
}

/// A container's folder.
pub struct Folder {
    path: PathBuf,
    /// A file that is never replaced: it shows that the path still leads to the same container.
    anchor: Arc<KeptFile>,
}

impl Folder {
    pub fn new(path: PathBuf, anchor: Arc<KeptFile>) -> Self {
        Self { path, anchor }
    }

    fn checked(&self) -> io::Result<&Path> {
        self.anchor.check_path().map(|()| self.path.as_path())
    }
}

impl Disk for Folder {
    fn folder(&self) -> &Path {
        &self.path
    }

    fn open(&self, name: &str) -> io::Result<Arc<dyn DiskFile>> {
        Ok(Arc::new(KeptFile::open(self.checked()?.join(name))?))
    }

    fn create(&self, name: &str) -> io::Result<Arc<dyn DiskFile>> {
        let path = self.checked()?.join(name);
        let _ = fs::remove_file(&path);
        let file = file::create(&path, Access::like(&self.anchor.with(File::metadata)?))?;
        Ok(Arc::new(KeptFile::keep(path, file)?))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        fs::rename(self.checked()?.join(from), self.path.join(to))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        fs::remove_file(self.checked()?.join(name))
    }

    fn names(&self) -> io::Result<Vec<String>> {
        fs::read_dir(self.checked()?)?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
            .collect()
    }

    fn sync(&self) -> io::Result<()> {
        File::open(self.checked()?)?.sync_all()
    }
}

impl DiskFile for KeptFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.with(File::metadata)?.len())
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.with(|file| file.read_exact_at(out, offset))
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        file::check_size_limit(offset + bytes.len() as u64)?;
        self.with(|file| file.write_all_at(bytes, offset))
    }

    fn fill(&self, range: Range<u64>, page: &[u8]) -> io::Result<()> {
        file::check_size_limit(range.end)?;
        self.with(|file| {
            copies_in(range, page).try_for_each(|(at, copy)| file.write_all_at(copy, at))
        })
    }

    fn extend(&self, size: u64) -> io::Result<()> {
        self.with(|file| file::allocate(file, 0, size))
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.with(|file| file.set_len(size))
    }

    fn sync(&self) -> io::Result<()> {
        self.with_throughout(File::sync_data)
    }

    fn drop_cache(&self) {
        let _ = self.with(|file| file::advise(file, libc::POSIX_FADV_DONTNEED));
    }

    fn will_read(&self) {
        let _ = self.with(|file| file::advise(file, libc::POSIX_FADV_WILLNEED));
    }
}
