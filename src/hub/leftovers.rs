//! Clearing away what a process left when it died while making or removing a hub or a region.

use std::fs::{self, File, TryLockError};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Location;
use super::container::SLOTS_NAME;
use crate::Result;
use crate::sys::file::{self, Identity};
use crate::sys::process;

/// Anyone who can read a folder can lock it, and must not hold up a hub's maker for long.
const PATIENCE: Duration = Duration::from_secs(2);

/// A lock on a folder of containers: shared by those at work in it, or one sweeper's alone.
struct FolderLock(File);

impl Drop for FolderLock {
    fn drop(&mut self) {
        // Closing is not enough if a child was forked meanwhile.
        let _ = self.0.unlock();
    }
}

/// A name for a container that is not a hub yet, or no longer. Nobody sweeps it while this lives.
pub struct Hidden {
    pub path: PathBuf,
    _lock: Option<FolderLock>,
}

impl Hidden {
    /// `purpose` is `new` or `old`. Hub names do not start with a dot.
    pub fn beside(container: &Path, purpose: &str) -> Result<Self> {
        let path = container.with_file_name(format!(".{purpose}-{:016x}", process::random()?));
        let (folder, start) = (
            path.parent().and_then(|folder| File::open(folder).ok()),
            Instant::now(),
        );
        let is_being_swept =
            |folder: &File| matches!(folder.try_lock_shared(), Err(TryLockError::WouldBlock));
        while folder.as_ref().is_some_and(is_being_swept) && start.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(Self {
            path,
            _lock: folder.map(FolderLock),
        })
    }
}

fn is_hidden_container(entry: &fs::DirEntry) -> bool {
    let name = entry.file_name();
    let digits = [b".new-", b".old-"]
        .iter()
        .find_map(|prefix| name.as_bytes().strip_prefix(*prefix));
    digits.is_some_and(|digits| digits.len() == 16 && digits.iter().all(u8::is_ascii_hexdigit))
        && entry.file_type().is_ok_and(|kind| kind.is_dir())
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map_while(|entry| entry.ok())
}

pub fn sweep_containers(location: &Location) {
    let found: Vec<_> = entries(&location.containers)
        .filter(is_hidden_container)
        .collect();
    if found.is_empty() {
        return;
    }
    let lock = File::open(&location.containers)
        .ok()
        .filter(|folder| folder.try_lock().is_ok());
    // Until its rename is on disk, a power cut could make one a hub again.
    if let Some(_lock) = lock
        .map(FolderLock)
        .filter(|lock| lock.0.sync_all().is_ok())
    {
        for entry in found {
            // A maker that tired of waiting for the lock must not publish what is being emptied.
            let path = entry
                .path()
                .with_file_name(format!(".old-{:016x}", process::random().unwrap_or(0)));
            if fs::rename(entry.path(), &path).is_err() {
                continue;
            }
            if let Ok(slots) = file::identify_path(&path.join(SLOTS_NAME)) {
                sweep_regions(&location.regions, slots);
            }
            let _ = fs::remove_dir_all(path);
        }
    }
}

/// The part of a region's name that says whose it is, since hubs in different folders may have one name.
pub fn region_mark(Identity([device, inode, born]): Identity) -> String {
    format!(
        "-{:016x}-",
        device.rotate_left(20) ^ inode.rotate_left(40) ^ born
    )
}

pub fn is_region_of(slots: Identity, name: &str) -> bool {
    name.starts_with("iqr-") && name.contains(&region_mark(slots))
}

/// Removes the regions of a container that nobody is attached to: those that a builder died over,
/// that another user could only empty, or that were out of reach when the next was built.
pub fn sweep_regions(regions: &Path, slots: Identity) {
    for entry in entries(regions) {
        if entry
            .file_name()
            .to_str()
            .is_some_and(|name| is_region_of(slots, name))
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
