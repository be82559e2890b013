//! A disk in memory, with a cache above it, that can fail or lose its power at any operation.

mod platter;
mod trouble;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use fastrand::Rng;
pub use platter::Platter;
pub use trouble::{Died, Fault, Operation, Trouble};

use super::disk::{Disk, DiskFile, SECTOR_BYTES};
use crate::sys::process::lock;

thread_local! {
    static MOUNTED: RefCell<Option<(PathBuf, SimulatedDisk)>> = const { RefCell::new(None) };
}

/// The disk that stands in for this folder, in this thread.
pub fn mounted_at(folder: &Path) -> Option<Arc<dyn Disk>> {
    let (path, disk) = MOUNTED.with_borrow(Clone::clone)?;
    (path == folder).then(|| Arc::new(disk) as _)
}

pub struct State {
    rng: Rng,
    pub platter: Platter,
    cache: BTreeMap<u64, Arc<Vec<u8>>>,
    pub operations: u64,
    pub trouble: Option<Trouble>,
    /// How often trouble has struck.
    pub strikes: u64,
    evict_at: Option<u64>,
    /// Every operation fails and does nothing, so that handles can go without tidying up.
    pub is_unplugged: bool,
    /// If present, it gets the disk as it is after each change.
    pub cuts: Option<Vec<Platter>>,
    /// If present, it gets each operation with the name of its file.
    pub log: Option<Vec<(Operation, String)>>,
    /// Runs in the middle of the next sync of a file, which need not cover what this writes.
    pub during_sync: Option<Box<dyn FnOnce() + Send>>,
    /// Runs before the next write returns.
    pub after_write: Option<Box<dyn FnOnce() + Send>>,
}

impl State {
    /// Leaves only what `platter` has, as a reboot does.
    pub fn restart_from(&mut self, platter: Platter) {
        self.platter = platter;
        self.cache.clear();
    }

    fn cached(&mut self, file: u64) -> &mut Arc<Vec<u8>> {
        self.cache
            .entry(file)
            .or_insert_with(|| self.platter.files[&file].uncached())
    }

    fn resize(&mut self, file: u64, size: usize) {
        Arc::make_mut(self.cached(file)).resize(size, 0);
        self.stored(file).resize(size);
    }

    fn stored(&mut self, file: u64) -> &mut platter::Stored {
        self.platter.files.get_mut(&file).unwrap()
    }

    fn write(&mut self, file: u64, offset: usize, bytes: &[u8]) {
        let end = offset + bytes.len();
        if end > self.cached(file).len() {
            self.resize(file, end);
        }
        Arc::make_mut(self.cached(file))[offset..end].copy_from_slice(bytes);
        self.stored(file).write(offset, bytes);
    }

    fn find(&self, name: &str) -> io::Result<u64> {
        Ok(self.platter.find(name).ok_or(io::ErrorKind::NotFound)?)
    }

    /// Counts an operation, and tells what strikes it.
    fn next_fault(&mut self, takes_space: bool) -> Option<Fault> {
        let number = self.operations;
        self.operations += 1;
        if self.evict_at.take_if(|at| *at <= number).is_some() {
            self.cache.clear();
        }
        let trouble = self.trouble?;
        let is_due = number == trouble.after || trouble.lasts && number > trouble.after;
        let strikes = is_due && (trouble.fault != Fault::Full || takes_space);
        self.strikes += u64::from(strikes);
        if strikes && trouble.evicts {
            self.evict_at.get_or_insert(number + self.rng.u64(1..8));
        }
        strikes.then_some(trouble.fault)
    }
}

#[derive(Clone)]
pub struct SimulatedDisk(Arc<Mutex<State>>);

struct SimulatedFile {
    disk: SimulatedDisk,
    name: String,
    number: u64,
}

impl SimulatedDisk {
    pub fn new(platter: Platter, seed: u64) -> Self {
        Self(Arc::new(Mutex::new(State {
            rng: Rng::with_seed(seed),
            platter,
            cache: BTreeMap::new(),
            operations: 0,
            trouble: None,
            strikes: 0,
            evict_at: None,
            is_unplugged: false,
            cuts: None,
            log: None,
            during_sync: None,
            after_write: None,
        })))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0)
    }

    /// The container in `folder` keeps its `slots` and `index`, and gets the rest from here.
    pub fn mount_at(&self, folder: PathBuf) {
        MOUNTED.set(Some((folder, self.clone())));
    }

    /// Does `work`, or `fail` if trouble keeps it from that.
    fn perform<T>(
        &self,
        (operation, name): (Operation, &str),
        takes_space: bool,
        work: impl FnOnce(&mut State) -> io::Result<T>,
        fail: impl FnOnce(&mut State, Fault),
    ) -> io::Result<T> {
        let mut state = self.state();
        if state.is_unplugged {
            return Err(io::Error::from_raw_os_error(libc::ENODEV));
        }
        let fault = state.next_fault(takes_space);
        let error = match fault {
            None | Some(Fault::Death) => None,
            Some(Fault::Refusal(error) | Fault::ShortWrite(error)) => Some(error),
            Some(Fault::Full) => Some(libc::ENOSPC),
            Some(Fault::DeathInFailure) => Some(libc::EIO),
        };
        let result = match fault.zip(error) {
            None => work(&mut state),
            Some((fault, error)) => {
                fail(&mut state, fault);
                Err(io::Error::from_raw_os_error(error))
            }
        };
        let State {
            cuts, log, platter, ..
        } = &mut *state;
        if let Some(cuts) = cuts.as_mut().filter(|_| !operation.only_looks()) {
            cuts.push(platter.snapshot());
        }
        if let Some(log) = log {
            log.push((operation, name.into()));
        }
        drop(state);
        if matches!(fault, Some(Fault::Death | Fault::DeathInFailure)) && !std::thread::panicking()
        {
            std::panic::resume_unwind(Box::new(Died));
        }
        result
    }

    fn simply<T>(
        &self,
        operation: Operation,
        name: &str,
        work: impl FnOnce(&mut State) -> io::Result<T>,
    ) -> io::Result<T> {
        self.perform(
            (operation, name),
            operation == Operation::Create,
            work,
            |_, _| {},
        )
    }

    fn file(&self, name: &str, number: u64) -> Arc<dyn DiskFile> {
        Arc::new(SimulatedFile {
            disk: self.clone(),
            name: name.into(),
            number,
        })
    }
}

impl Disk for SimulatedDisk {
    fn folder(&self) -> &Path {
        Path::new("simulated")
    }

    fn open(&self, name: &str) -> io::Result<Arc<dyn DiskFile>> {
        self.simply(Operation::Open, name, |state| {
            Ok(self.file(name, state.find(name)?))
        })
    }

    fn create(&self, name: &str) -> io::Result<Arc<dyn DiskFile>> {
        self.simply(Operation::Create, name, |state| {
            let platter = &mut state.platter;
            let number = platter.files.keys().next_back().map_or(0, |last| last + 1);
            platter.files.insert(number, Default::default());
            platter.point(name, None);
            platter.point(name, Some(number));
            Ok(self.file(name, number))
        })
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.simply(Operation::Rename, from, |state| {
            state.platter.point(to, Some(state.find(from)?));
            state.platter.point(from, None);
            Ok(())
        })
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.simply(Operation::Remove, name, |state| {
            state.find(name).map(|_| state.platter.point(name, None))
        })
    }

    fn names(&self) -> io::Result<Vec<String>> {
        self.simply(Operation::List, "", |state| {
            Ok(state.platter.names().map(String::from).collect())
        })
    }

    fn sync(&self) -> io::Result<()> {
        self.simply(Operation::SyncFolder, "", |state| {
            state.platter.sync_folder();
            Ok(())
        })
    }
}

impl SimulatedFile {
    fn length(&self) -> u64 {
        self.disk
            .state()
            .platter
            .files
            .get(&self.number)
            .map_or(0, |file| file.size() as u64)
    }
}

impl DiskFile for SimulatedFile {
    fn size(&self) -> io::Result<u64> {
        self.disk.simply(Operation::Size, &self.name, |state| {
            Ok(state.cached(self.number).len() as u64)
        })
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.disk.simply(Operation::Read, &self.name, |state| {
            let bytes = state
                .cached(self.number)
                .get(offset as usize..offset as usize + out.len());
            out.copy_from_slice(bytes.ok_or(io::ErrorKind::UnexpectedEof)?);
            Ok(())
        })
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let end = offset + bytes.len() as u64;
        let whole = |state: &mut State| {
            state.write(self.number, offset as usize, bytes);
            Ok(())
        };
        let short = |state: &mut State, fault| {
            let reached = state.rng.u64(offset..end) / SECTOR_BYTES * SECTOR_BYTES;
            if matches!(fault, Fault::ShortWrite(_) | Fault::DeathInFailure) && reached > offset {
                state.write(
                    self.number,
                    offset as usize,
                    &bytes[..(reached - offset) as usize],
                );
            }
        };
        let operation = Operation::Write {
            offset,
            bytes: bytes.len(),
        };
        self.disk
            .perform((operation, &self.name), end > self.length(), whole, short)?;
        let meanwhile = self.disk.state().after_write.take();
        meanwhile.into_iter().for_each(|work| work());
        Ok(())
    }

    fn extend(&self, size: u64) -> io::Result<()> {
        let length = self.length();
        let grow = |state: &mut State| {
            state.resize(self.number, size.max(length) as usize);
            Ok(())
        };
        self.disk.perform(
            (Operation::Extend(size), &self.name),
            size > length,
            grow,
            |_, _| {},
        )
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.disk
            .simply(Operation::Truncate(size), &self.name, |state| {
                state.resize(self.number, size as usize);
                Ok(())
            })
    }

    fn sync(&self) -> io::Result<()> {
        let mut state = self.disk.state();
        let covered = state
            .platter
            .files
            .get(&self.number)
            .map_or(0, |file| file.unsynced_writes());
        let meanwhile = state.during_sync.take();
        drop(state);
        meanwhile.into_iter().for_each(|work| work());
        let succeed = |state: &mut State| {
            state.stored(self.number).sync(covered);
            Ok(())
        };
        let forget = |state: &mut State, _| {
            state.cached(self.number);
            let mut rng = state.rng.fork();
            state.stored(self.number).fail_sync(&mut rng);
        };
        self.disk
            .perform((Operation::Sync, &self.name), false, succeed, forget)
    }

    fn drop_cache(&self) {
        self.disk.state().cache.remove(&self.number);
    }
}
