//! Finding a container's region, building it, and throwing it away.
//!
//! Two processes must never use different regions of one hub. The container's `slots` file names
//! the current one, and another is built only while no slot is alive.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::config::REGION_BYTES;
use super::container::{Container, PULSE_BYTES, SLOTS_FILE_BYTES};
use crate::codec::{Decoder, Encoder};
use crate::journal::Journal;
use crate::journal::manifest::{Limits, Manifest};
use crate::queue::Core;
use crate::region::layout::{HEAP_START, MAGIC, VERSION};
use crate::region::{Arena, Memory, Region, growth_error};
use crate::sys::file::{self, Identity, KeptFile};
use crate::sys::{clock, process};
use crate::{Error, ErrorKind, Result};

const INDEX_NAME: &str = "index";

/// What `slots` says of the current region.
struct RegionNote {
    /// Of `slots` itself, so that a copied container does not take its original's region.
    container: Identity,
    region: Identity,
    boot_id: Vec<u8>,
    path: PathBuf,
}

impl RegionNote {
    fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        for part in self.container.0.into_iter().chain(self.region.0) {
            out.u64(part);
        }
        out.counted(&self.boot_id)
            .counted(self.path.as_os_str().as_bytes());
        out
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let mut fields = Decoder(bytes);
        let mut identity = || Some(Identity([fields.u64()?, fields.u64()?, fields.u64()?]));
        let (container, region) = (identity()?, identity()?);
        Some(Self {
            container,
            region,
            boot_id: fields.counted()?.to_vec(),
            path: OsStr::from_bytes(fields.counted()?).into(),
        })
    }

    fn is_from_this_boot(&self) -> bool {
        let now = process::boot_id();
        now == self.boot_id || now.is_empty() || self.boot_id.is_empty()
    }

    /// `None` if the file is gone, or something else has taken its name.
    fn open(&self) -> Result<Option<KeptFile>> {
        match KeptFile::open(self.path.clone()) {
            Ok(file) => Ok(Some(file).filter(|file| file.identity() == self.region)),
            Err(cause)
                if matches!(
                    cause.raw_os_error(),
                    Some(libc::ENOENT | libc::ENOTDIR | libc::ELOOP | libc::EISDIR)
                ) =>
            {
                Ok(None)
            }
            Err(_)
                if file::identify_path(&self.path)
                    .is_ok_and(|identity| identity != self.region) =>
            {
                Ok(None)
            }
            Err(cause) => Err(Error::io(
                format_args!("open {}", self.path.display()),
                &cause,
            )),
        }
    }
}

impl Container {
    fn region_note(&self) -> Result<Option<RegionNote>> {
        let mut bytes = [0; SLOTS_FILE_BYTES - PULSE_BYTES];
        self.slots
            .with(|file| file.read_at(&mut bytes, PULSE_BYTES as u64))
            .map_err(|cause| self.failed("read", &cause))?;
        Ok(RegionNote::decode(&bytes).filter(|note| note.container == self.slots.identity()))
    }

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
        Memory::map(region, limits.region_bytes, index)
            .map_err(|cause| self.failed("map the region of", &cause))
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
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            index => index.map_err(|cause| self.failed("open the index of", &cause))?,
        };
        let memory = self.map(region, index, manifest.limits)?;
        if memory.header().magic.get() != MAGIC {
            return Ok(None);
        }
        if memory.header().version.get() != VERSION {
            let detail = format!(
                "the region of hub {} was built by another release; use that one, or remove the region",
                self.name
            );
            return Err(Error::new(ErrorKind::NewerFormat, detail));
        }
        let alone = !self.anyone_attached()?;
        let core = self.join(memory, manifest.limits)?;
        // The manifest is read again: the last to leave may have changed it since.
        if alone && !core.journal.matches_region(&self.manifest()?) {
            let detail = format!(
                "the journal of hub {} lacks what its region has written; if you restored a backup, remove the region",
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
            let detail = format!(
                "programs are using a region of hub {} that this process cannot reach: it was deleted or damaged, or lies in another container's /dev/shm; share that folder, or stop them",
                self.name
            );
            return Err(Error::new(ErrorKind::RegionUnreachable, detail));
        }
        self.discard_region()?;
        self.build_region(regions, &manifest)
            .inspect_err(|_| drop(self.discard_region()))
    }

    fn create_region_file(&self, regions: &Path, epoch: u64) -> Result<KeptFile> {
        let path = std::path::absolute(regions.join(format!("iqr-{}-{epoch:016x}", self.name)))
            .map_err(|cause| self.failed("find", &cause))?;
        let (access, failed) = (self.access()?, |cause| {
            growth_error(Arena::Memory, &path, &cause)
        });
        let created = fs::create_dir_all(regions)
            .and_then(|()| KeptFile::keep(path.clone(), file::create(&path, access)?));
        let region = created.map_err(failed)?;
        let note = RegionNote {
            container: self.slots.identity(),
            region: region.identity(),
            boot_id: process::boot_id(),
            path: path.clone(),
        };
        if let Err(cause) = self.write_slots(PULSE_BYTES, &note.encode()) {
            let _ = fs::remove_file(&path);
            return Err(self.failed("write to", &cause));
        }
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
        core.rebuild(manifest, &|| self.show_progress())?;
        let index_bytes = header.pool.backed_bytes(Arena::IndexFile);
        let _ = core
            .region
            .file(Arena::IndexFile)
            .with(|file| file.set_len(index_bytes));
        header.magic.set(MAGIC);
        Ok(core)
    }

    pub fn has_region(&self) -> Result<bool> {
        Ok(self.open_region()?.is_some())
    }

    /// The caller has seen that nobody is attached.
    pub fn discard_region(&self) -> Result<()> {
        let Some(note) = self.region_note()? else {
            return Ok(());
        };
        if let Ok(Some(region)) = note.open() {
            // In a sticky folder only its owner may unlink it, but any user of the hub may empty it.
            let _ = region.with(|file| file.set_len(0));
            let _ = fs::remove_file(&note.path);
        }

        self.write_slots(PULSE_BYTES, &[0; 64])
            .map_err(|cause| self.failed("write to", &cause))
    }
}
