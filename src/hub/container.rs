//! A hub's folder, and the gate that lets one process at a time attach, build or remove its region.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::leftovers::{self, Hidden};
use super::{HubConfig, Location};
use crate::journal::disk::{Disk, Folder};
use crate::journal::manifest::{Limits, Manifest};
use crate::region::layout::SLOTS;
use crate::region::{Region, STALL_LIMIT};
use crate::sys::clock;
use crate::sys::file::{self, Access};
use crate::sys::kept::KeptFile;
use crate::sys::presence::Presence;
use crate::{Error, ErrorKind, Result, journal};

pub const SLOTS_NAME: &str = "slots";
pub const SLOTS_FILE_BYTES: usize = 8192;
/// The first eight bytes of `slots` change while a region is being built.
pub const PULSE_BYTES: usize = 8;
const GATE_BYTE: u64 = SLOTS as u64;
const TIME_TO_DIE: Duration = Duration::from_secs(1);

/// An open container, whose gate this process holds.
pub struct Container {
    pub name: String,
    pub path: PathBuf,
    /// Where this process would build a region.
    pub regions: PathBuf,
    pub slots: Arc<KeptFile>,
    pub disk: Arc<dyn Disk>,
    _gate: Presence,
}

pub fn looks_like_one(path: &Path) -> bool {
    // One that we may not look into is listed, so that its user learns why it does not open.
    [SLOTS_NAME, "manifest"].iter().any(|name| {
        path.join(name)
            .try_exists()
            .unwrap_or_else(|_| path.is_dir())
    })
}

fn unconfirmed(what: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::OutcomeUnknown,
        format!("{what}, but that may not survive a power cut: {cause}"),
    )
}

/// Makes durable the way to a folder, whose maker may have died or been refused before it could.
pub fn sync_way_to(path: &Path) -> io::Result<()> {
    let device = fs::metadata(path)?.dev();
    for folder in fs::canonicalize(path)?.ancestors().skip(1) {
        match File::open(folder) {
            Ok(folder) if folder.metadata()?.dev() == device => folder.sync_all()?,
            Ok(_) => break,
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(())
}

fn sync_folder(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

fn make_slots(folder: &Path, group: Option<u32>) -> io::Result<KeptFile> {
    DirBuilder::new().mode(0o700).create(folder)?;
    chown(folder, None, group)?;
    fs::set_permissions(
        folder,
        Permissions::from_mode(if group.is_some() { 0o2770 } else { 0o700 }),
    )?;
    let path = folder.join(SLOTS_NAME);
    let slots = file::create(
        &path,
        Access {
            mode: if group.is_some() { 0o660 } else { 0o600 },
            owner: None,
            group,
        },
    )?;
    file::check_size_limit(SLOTS_FILE_BYTES as u64)?;
    slots.write_all_at(&[0; SLOTS_FILE_BYTES], 0)?;
    slots.sync_all()?;
    KeptFile::keep(path, slots)
}

/// The container appears whole or not at all.
pub fn create(location: &Location, name: &str, config: &HubConfig) -> Result<()> {
    let (path, limits) = (location.folder_of(name)?, config.limits()?);
    let parent = path.parent().unwrap_or(&path);
    let exists = || {
        Error::new(
            ErrorKind::HubExists,
            format!("{} exists already", path.display()),
        )
    };
    let failed = |cause: io::Error| match cause.kind() {
        io::ErrorKind::DirectoryNotEmpty => exists(),
        _ => Error::io(format_args!("create {}", path.display()), &cause),
    };
    if looks_like_one(&path) {
        return Err(exists());
    }
    file::make_folders(parent, if config.group.is_some() { 0o755 } else { 0o700 })
        .map_err(failed)?;
    leftovers::sweep_containers(location);
    let hidden = Hidden::beside(&path, "new")?;
    let draft = &hidden.path;
    let build = || {
        let slots = make_slots(draft, config.group).map_err(failed)?;
        journal::create(&Folder::new(draft.clone(), Arc::new(slots)), limits)?;
        fs::rename(draft, &path).map_err(failed)
    };
    build().inspect_err(|_| drop(fs::remove_dir_all(draft)))?;
    sync_way_to(&path).map_err(|cause| unconfirmed("the hub was created", cause))
}

pub fn failed_to_open(container: &Path, cause: &io::Error) -> Error {
    let path = container.display();
    match cause.kind() {
        io::ErrorKind::NotFound if looks_like_one(container) => Error::new(
            ErrorKind::ContainerDamaged,
            format!(
                "{path} has lost its file `{SLOTS_NAME}`; `iqr salvage` saves its messages into a new hub"
            ),
        ),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => {
            let name = container.file_name().unwrap_or_default().display();
            let folder = container.parent().unwrap_or(container).display();
            let detail = format!("there is no hub {name} in {folder}");
            Error::new(ErrorKind::HubNotFound, detail)
        }
        _ => Error::io(format_args!("open {path}"), cause),
    }
}

/// The group that a hub is shared with, from its file `slots`.
pub fn group_of(slots: &fs::Metadata) -> Option<u32> {
    (slots.mode() & 0o060 != 0).then(|| slots.gid())
}

pub fn enter_gate(slots: &KeptFile) -> io::Result<Option<Presence>> {
    let (mut pause, mut last_progress, mut last_seen) =
        (Duration::from_micros(100), Instant::now(), [0; PULSE_BYTES]);
    while last_progress.elapsed() < STALL_LIMIT {
        if let Some((_, gate)) = Presence::claim(slots, [GATE_BYTE])? {
            return Ok(Some(gate));
        }
        let mut pulse = [0; PULSE_BYTES];
        slots.with(|file| file.read_at(&mut pulse, 0))?;
        if std::mem::replace(&mut last_seen, pulse) != pulse {
            last_progress = Instant::now();
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(10));
    }
    Ok(None)
}

impl Container {
    pub fn open(location: &Location, name: &str) -> Result<Self> {
        let opened = Self::open_quietly(location, name).inspect(Self::show_progress);
        if opened
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::HubNotFound)
        {
            leftovers::sweep_containers(location);
        }
        opened
    }

    /// Writes nothing.
    pub fn open_quietly(location: &Location, name: &str) -> Result<Self> {
        let path = location.folder_of(name)?;
        let failed = |cause| failed_to_open(&path, &cause);
        let slots = Arc::new(KeptFile::open(path.join(SLOTS_NAME)).map_err(failed)?);
        let stalled = || {
            Error::new(
                ErrorKind::Stalled,
                format!(
                    "another process has been attaching to hub {name} for ten seconds; is it stopped?"
                ),
            )
        };
        let gate = enter_gate(&slots).map_err(failed)?.ok_or_else(stalled)?;
        let disk: Arc<dyn Disk> = Arc::new(Folder::new(path.clone(), slots.clone()));
        #[cfg(test)]
        let disk = journal::simulated_disk::mounted_at(&path).unwrap_or(disk);
        Ok(Self {
            name: name.into(),
            disk,
            slots,
            path,
            regions: location.regions.clone(),
            _gate: gate,
        })
    }

    pub fn failed(&self, verb: &str, cause: &io::Error) -> Error {
        Error::io(format_args!("{verb} {}", self.path.display()), cause)
    }

    /// Tells those who wait at the gate that its holder is not stopped.
    pub fn show_progress(&self) {
        let _ = self.write_slots(0, &clock::monotonic().to_le_bytes());
    }

    pub fn write_slots(&self, offset: usize, bytes: &[u8]) -> io::Result<()> {
        file::check_size_limit((offset + bytes.len()) as u64)?;
        self.slots
            .with(|file| file.write_all_at(bytes, offset as u64))
    }

    pub fn manifest(&self) -> Result<Manifest> {
        Manifest::load(&*self.disk)
    }

    /// Makes the names in the folder durable.
    pub fn sync(&self) -> Result<()> {
        self.disk
            .sync()
            .map_err(|cause| self.failed("sync", &cause))
    }

    /// Before anything in the container is confirmed.
    pub fn sync_own_name(&self) -> Result<()> {
        sync_way_to(&self.path).map_err(|cause| self.failed("sync the folders above", &cause))
    }

    pub fn store_limits(&self, manifest: Manifest, limits: Limits) -> Result<()> {
        let before = manifest.limits;
        Manifest { limits, ..manifest }
            .store(&*self.disk)
            .map_err(|error| match self.manifest() {
                Ok(stored) if stored.limits == before => error,
                _ => unconfirmed("the settings may have been changed", error),
            })
    }

    fn metadata(&self) -> Result<fs::Metadata> {
        let metadata = self.slots.with(File::metadata);
        metadata.map_err(|cause| self.failed("examine", &cause))
    }

    pub fn access(&self) -> Result<Access> {
        Ok(Access::like(&self.metadata()?))
    }

    pub fn group(&self) -> Result<Option<u32>> {
        Ok(group_of(&self.metadata()?))
    }

    pub fn anyone_attached(&self) -> Result<bool> {
        Region::anyone_attached(&self.slots)
            .map_err(|cause| self.failed("examine the locks of", &cause))
    }

    /// A slot can outlast its process by a moment, and its attachment by the start of a child
    /// that another thread was spawning.
    pub fn anyone_stays_attached(&self) -> Result<bool> {
        let start = Instant::now();
        while self.anyone_attached()? {
            if start.elapsed() > TIME_TO_DIE {
                return Ok(true);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(false)
    }

    pub fn require_unused(&self) -> Result<()> {
        if self.anyone_stays_attached()? {
            return Err(Error::new(
                ErrorKind::HubInUse,
                format!(
                    "programs are attached to hub {}; stop them first",
                    self.name
                ),
            ));
        }
        Ok(())
    }

    /// The hub is gone at the rename, however far the rest gets. If that is refused, nothing is lost.
    pub fn delete(self) -> Result<()> {
        let failed = |cause| self.failed("remove", &cause);
        let path = fs::canonicalize(&self.path).map_err(failed)?;
        let hidden = Hidden::beside(&path, "old")?;
        let doomed = &hidden.path;
        fs::rename(&path, doomed).map_err(failed)?;
        let _ = self.discard_region();
        // Until the rename is on disk, a power cut could bring back a hub with files missing.
        let clear_away = || {
            sync_folder(path.parent().unwrap_or(&path))?;
            if self.path.is_symlink() {
                fs::remove_file(&self.path)?;
            }
            fs::remove_dir_all(doomed)
        };
        clear_away().map_err(|cause| {
            let detail = format!(
                "hub {} is gone, but {} is not cleared away: {cause}",
                self.name,
                doomed.display()
            );
            Error::new(ErrorKind::OutcomeUnknown, detail)
        })
    }
}
