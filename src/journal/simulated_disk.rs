//! A disk in memory that keeps, at every operation, what a power cut could leave.
//!
//! Any sector written since its file's last sync may or may not have reached the disk, and the
//! folder may be as it was at any moment since its own last sync. A sync that fails forgets
//! which sectors were dirty, as Linux does.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use super::disk::{Disk, DiskFile};

const SECTOR_BYTES: usize = 512;

pub type Image = BTreeMap<String, Vec<u8>>;

#[derive(Default)]
struct Contents {
    cached: Vec<u8>,
    durable: Vec<u8>,
    dirty_sectors: BTreeSet<usize>,
}

impl Contents {
    fn with_sectors(&self, size: usize, mut reached: impl FnMut() -> bool) -> Vec<u8> {
        let mut bytes = self.durable.clone();
        bytes.resize(size, 0);
        for sector in self.dirty_sectors.iter().filter(|_| reached()) {
            let end = ((sector + 1) * SECTOR_BYTES)
                .min(size)
                .min(self.cached.len());
            let range = (sector * SECTOR_BYTES).min(end)..end;
            bytes[range.clone()].copy_from_slice(&self.cached[range]);
        }
        bytes
    }
}

pub struct State {
    rng: fastrand::Rng,
    files: Vec<Contents>,
    /// The folder at its last sync, then after each change since.
    folders: Vec<BTreeMap<String, usize>>,
    pub power_cuts: Vec<Image>,
    /// One in this many writes and syncs fails; zero for none.
    pub failure_odds: u32,
    /// No file can grow, whatever is removed: some other program takes the space.
    pub is_full: bool,
}

impl State {
    fn note_power_cut(&mut self) {
        let Self {
            rng,
            files,
            folders,
            ..
        } = self;
        let folder = &folders[rng.usize(..folders.len())];
        let image = folder.iter().map(|(name, &index)| {
            let file = &files[index];
            let size = if rng.bool() {
                file.cached.len()
            } else {
                file.durable.len()
            };
            (name.clone(), file.with_sectors(size, || rng.bool()))
        });
        let image = image.collect();
        self.power_cuts.push(image);
    }

    fn maybe_fail(&mut self) -> io::Result<()> {
        if self.failure_odds != 0 && self.rng.u32(..self.failure_odds) == 0 {
            return Err(io::Error::from_raw_os_error(libc::EIO));
        }
        Ok(())
    }

    fn change_folder(
        &mut self,
        change: impl FnOnce(&mut BTreeMap<String, usize>) -> Option<()>,
    ) -> io::Result<()> {
        let mut folder = self.folders.last().unwrap().clone();
        change(&mut folder).ok_or(io::ErrorKind::NotFound)?;
        self.folders.push(folder);
        self.note_power_cut();
        Ok(())
    }
}

#[derive(Clone)]
pub struct SimulatedDisk(Arc<Mutex<State>>);

struct SimulatedFile(SimulatedDisk, usize);

impl SimulatedDisk {
    pub fn new(image: Image, seed: u64) -> Self {
        let folder = image.keys().cloned().zip(0..).collect();
        let files = image.into_values().map(|bytes| Contents {
            cached: bytes.clone(),
            durable: bytes,
            ..Contents::default()
        });
        let (rng, files) = (fastrand::Rng::with_seed(seed), files.collect());
        Self(Arc::new(Mutex::new(State {
            rng,
            files,
            folders: vec![folder],
            power_cuts: Vec::new(),
            failure_odds: 0,
            is_full: false,
        })))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }
}

impl Disk for SimulatedDisk {
    fn folder(&self) -> &Path {
        Path::new("simulated")
    }

    fn open(&self, name: &str) -> io::Result<Arc<dyn DiskFile>> {
        let index = *self
            .state()
            .folders
            .last()
            .unwrap()
            .get(name)
            .ok_or(io::ErrorKind::NotFound)?;
        Ok(Arc::new(SimulatedFile(self.clone(), index)))
    }

    fn create(&self, name: &str) -> io::Result<Arc<dyn DiskFile>> {
        let mut state = self.state();
        let index = state.files.len();
        state.files.push(Contents::default());
        state.change_folder(|folder| {
            folder.insert(name.into(), index);
            Some(())
        })?;
        Ok(Arc::new(SimulatedFile(self.clone(), index)))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.state().change_folder(|folder| {
            let index = folder.remove(from)?;
            folder.insert(to.into(), index);
            Some(())
        })
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.state()
            .change_folder(|folder| folder.remove(name).map(drop))
    }

    fn names(&self) -> io::Result<Vec<String>> {
        Ok(self
            .state()
            .folders
            .last()
            .unwrap()
            .keys()
            .cloned()
            .collect())
    }

    fn sync(&self) -> io::Result<()> {
        let mut state = self.state();
        state.maybe_fail()?;
        let last = state.folders.len() - 1;
        state.folders.drain(..last);
        Ok(())
    }
}

impl DiskFile for SimulatedFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.state().files[self.1].cached.len() as u64)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        let (state, start) = (self.0.state(), offset as usize);
        out.copy_from_slice(
            state.files[self.1]
                .cached
                .get(start..start + out.len())
                .ok_or(io::ErrorKind::UnexpectedEof)?,
        );
        Ok(())
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut state = self.0.state();
        let result = state.maybe_fail();
        let bytes = if result.is_ok() {
            bytes
        } else {
            &bytes[..bytes.len() / 2]
        };
        let (file, range) = (
            &mut state.files[self.1],
            offset as usize..offset as usize + bytes.len(),
        );
        file.cached.resize(file.cached.len().max(range.end), 0);
        file.dirty_sectors
            .extend(range.start / SECTOR_BYTES..range.end.div_ceil(SECTOR_BYTES));
        file.cached[range].copy_from_slice(bytes);
        state.note_power_cut();
        result
    }

    fn extend(&self, size: u64) -> io::Result<()> {
        if self.0.state().is_full {
            return Err(io::Error::from_raw_os_error(libc::ENOSPC));
        }
        self.truncate(size.max(self.size()?))
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        let mut state = self.0.state();
        state.files[self.1].cached.resize(size as usize, 0);
        state.note_power_cut();
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let mut state = self.0.state();
        let (result, file) = (state.maybe_fail(), &mut state.files[self.1]);
        if result.is_ok() {
            file.durable = file.with_sectors(file.cached.len(), || true);
        }
        file.dirty_sectors.clear();
        state.note_power_cut();
        result
    }
}
