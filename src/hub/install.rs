//! Finding a container's region, building it, and throwing it away.
//!
//! Two processes must never use different regions of one hub. The container's `slots` file names
//! the current one, and another is built only while no slot is alive.

use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use super::config::REGION_BYTES;
use super::container::Container;
use super::leftovers;
use super::region_note::RegionNote;
use crate::journal::Journal;
use crate::journal::manifest::{Limits, Manifest};
use crate::queue::Core;
use crate::region::layout::{HEAP_START, MAGIC, VERSION};
use crate::region::{Arena, Memory, Region, growth_error};
use crate::sys::file;
use crate::sys::kept::KeptFile;
use crate::sys::{clock, process};
use crate::{Error, ErrorKind, Result};

pub const INDEX_NAME: &str = "index";

pub fn unreachable(hub: &str) -> Error {
    let detail = format!(
        "programs are using a region of hub {hub} that this process cannot reach: it was deleted or damaged, or lies in another container's /dev/shm; share that folder, or stop them"
    );
    Error::new(ErrorKind::RegionUnreachable, detail)
}

pub fn of_another_release(hub: &str) -> Error {
    let detail = format!(
        "the region of hub {hub} was built by another release; use that one, or remove the region"
    );
    Error::new(ErrorKind::NewerFormat, detail)
}

/// Makes a region of zeros into that of the journal.
pub fn fill_region(
    core: &Core,
    epoch: u64,
    manifest: &Manifest,
    progress: &dyn Fn(),
) -> Result<()> {
    let header = core.region.header();
    header.version.set(VERSION);
    header.epoch.set(epoch);
    header.built.set(clock::precise());
    // A container's /dev/shm is often far smaller than the region's limit, and shared.
    let available = core
        .region
        .file(Arena::Memory)
        .with(file::available_bytes)
        .unwrap_or(u64::MAX);
    header
        .cache_limit
        .set((manifest.limits.region_bytes / 2).min(available / 4));
    core.journal.drop_cache(manifest)?;
    core.rebuild(manifest, progress)?;
    let index_bytes = header.pool.backed_bytes(Arena::IndexFile);
    let _ = core
        .region
        .file(Arena::IndexFile)
        .with(|file| file.set_len(index_bytes));
    header.magic.set(MAGIC);
    Ok(())
}

impl Container {
    fn open_region(&self) -> Result<Option<KeptFile>> {
        let note = self.region_note()?.filter(RegionNote::is_from_this_boot);
        note.map_or(Ok(None), |note| note.open())
    }

    fn map(&self, region: KeptFile, index: KeptFile, limits: Limits) -> Result<Memory> {
        if !REGION_BYTES.contains(&limits.region_bytes) {
            return Err(Error::new(
                ErrorKind::ContainerDamaged,
                format!("{} asks for an impossible region", self.path.display()),
            ));
        }
        Memory::map(region, limits.region_bytes, index).map_err(|cause| {
            let error = self.failed("map the region of", &cause);
            match cause.kind() {
                io::ErrorKind::OutOfMemory => {
                    Error::new(error.kind(), format!("{error}; is `ulimit -v` too low?"))
                }
                _ => error,
            }
        })
    }

    fn join(&self, memory: Memory, limits: Limits) -> Result<Core> {
        let region = Arc::new(Region::join(memory, self.slots.clone())?);
        Ok(Core::new(
            region.clone(),
            Journal::new(region, self.disk.clone(), limits),
        ))
    }

    /// Joins the current region, if there is a finished one within reach.
    pub fn join_region(&self, manifest: &Manifest) -> Result<Option<Core>> {
        let Some(region) = self.open_region()? else {
            return Ok(None);
        };
        if region
            .with(fs::File::metadata)
            .map_err(|cause| self.failed("examine the region of", &cause))?
            .len()
            < HEAP_START
        {
            return Ok(None);
        }
        let index = match KeptFile::open(self.path.join(INDEX_NAME)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                let mut magic = [0; 8];
                region
                    .with(|file| file.read_exact_at(&mut magic, 0))
                    .map_err(|cause| self.failed("read the region of", &cause))?;
                return match u64::from_le_bytes(magic) {
                    MAGIC => Err(self.lost_track_of_region("its file `index` is missing")),
                    _ => Ok(None),
                };
            }
            index => index.map_err(|cause| self.failed("open the index of", &cause))?,
        };
        let memory = self.map(region, index, manifest.limits)?;
        if memory.header().magic.get() != MAGIC {
            return Ok(None);
        }
        if memory.header().version.get() != VERSION {
            return Err(of_another_release(&self.name));
        }
        let alone = !self.anyone_attached()?;
        let core = self.join(memory, manifest.limits)?;
        // The manifest is read again: the last to leave may have changed it since.
        if alone && !core.journal.matches_region(&self.manifest()?)? {
            let detail = format!(
                "the journal of hub {} lacks what its region has written; if you copied files over it, remove the region; otherwise keep that, and run `iqr verify` and `iqr salvage`",
                self.name
            );
            return Err(Error::new(ErrorKind::ContainerDamaged, detail));
        }
        Ok(Some(core))
    }

    pub fn attach(&self, regions: &Path) -> Result<Core> {
        let manifest = self.manifest()?;
        if let Some(core) = self.join_region(&manifest)? {
            return Ok(core);
        }
        if self.anyone_stays_attached()? {
            return Err(unreachable(&self.name));
        }
        self.sync_own_name()?;
        self.discard_region()?;
        self.build_region(regions, &manifest)
            .inspect_err(|_| drop(self.discard_region()))
    }

    fn create_region_file(&self, regions: &Path, epoch: u64) -> Result<KeptFile> {
        let mark = leftovers::region_mark(self.slots.identity());
        let path =
            std::path::absolute(regions.join(format!("iqr-{}{mark}{epoch:016x}", self.name)))
                .map_err(|cause| self.failed("find", &cause))?;
        let (access, failed) = (self.access()?, |cause| {
            growth_error(Arena::Memory, &path, &cause)
        });
        let created = file::make_memory_folder(regions, self.group()?.is_some())
            .and_then(|()| KeptFile::keep(path.clone(), file::create(&path, access)?));
        let region = created.map_err(|cause| match (cause.raw_os_error(), access.group) {
            (Some(libc::EPERM), Some(group)) if access.mode & 0o060 != 0 => {
                let action = format!(
                    "share {} with group {group}, whose member this user must be",
                    path.display()
                );
                Error::io(action, &cause)
            }
            _ => failed(cause),
        })?;
        self.note_region(Some(&region))?;
        region
            .with(|file| file::allocate(file, 0, HEAP_START))
            .map_err(failed)?;
        Ok(region)
    }

    fn build_region(&self, regions: &Path, manifest: &Manifest) -> Result<Core> {
        let epoch = process::random()?;
        let region = self.create_region_file(regions, epoch)?;
        let index_path = self.path.join(INDEX_NAME);
        // The old file's contents mean nothing, but on a full disk the backlog needs its space again.
        let access = self.access()?;
        let index = file::open(&index_path).or_else(|_| {
            let _ = fs::remove_file(&index_path);
            file::create(&index_path, access)
        });
        let index = index.and_then(|file| KeptFile::keep(index_path, file));
        let memory = self.map(
            region,
            index.map_err(|cause| self.failed("create the index of", &cause))?,
            manifest.limits,
        )?;
        let core = self.join(memory, manifest.limits)?;
        fill_region(&core, epoch, manifest, &|| self.show_progress())?;
        Ok(core)
    }

    pub fn has_region(&self) -> Result<bool> {
        match self.open_region() {
            Err(error) if error.kind() == ErrorKind::ContainerDamaged => Ok(true),
            region => Ok(region?.is_some()),
        }
    }

    /// The caller has seen that nobody is attached.
    pub fn discard_region(&self) -> Result<()> {
        let note = match self.region_note() {
            Err(error) if error.kind() == ErrorKind::ContainerDamaged => {
                self.note_region(None).map(|()| None)
            }
            note => note,
        };
        if let Some(note) = note? {
            // First, so that a refusal has changed nothing.
            self.note_region(None)?;
            if let Ok(Some(region)) = note.open() {
                // In a sticky folder only its owner may unlink it, but any user of the hub may empty it.
                let _ = region.with(|file| file.set_len(0));
                let _ = fs::remove_file(&note.path);
            }
        }
        leftovers::sweep_regions(&self.regions, self.slots.identity());
        Ok(())
    }
}
