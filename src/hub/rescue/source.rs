//! A hub seen from outside: nothing is written, no lock is taken, and nobody waits for us.

use std::fs::{self, File, Metadata};
use std::io;
use std::mem::offset_of;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::read_only::{ReadOnlyFolder, open_to_read};
use crate::codec::Decoder;
use crate::hub::Location;
use crate::hub::container::SLOTS_NAME;
use crate::hub::leftovers::is_region_of;
use crate::hub::region_note::RegionNote;
use crate::journal::disk::{Disk, DiskFile};
use crate::journal::manifest::{self, Limits, Manifest, segment_number};
use crate::journal::record::Position;
use crate::journal::scan::{Circumstances, Outcome, Piece, Scan};
use crate::journal::witness;
use crate::region::layout::{HEAP_START, Header, MAGIC, VERSION};
use crate::region::{Region, seal_of};
use crate::sys::kept::KeptFile;
use crate::{Error, ErrorKind, Result};

const MAX_ATTEMPTS: usize = 16;

pub struct Source {
    pub name: String,
    pub disk: Arc<ReadOnlyFolder>,
    pub slots: Option<Arc<KeptFile>>,
    /// Programs are still attached through a `slots` that has been deleted.
    has_stranded_programs: bool,
    regions: PathBuf,
}

/// What a scan is shown to.
pub trait Observer {
    /// Called again, with nothing to be remembered, whenever the scan has to start afresh.
    fn begin(&mut self, manifest: Option<&Manifest>) -> Result<()>;
    fn observe(&mut self, piece: Piece<'_>) -> Result<()>;
}

/// Two reads that agree, since `read` need not copy a word in one piece.
fn steady_word(region: &KeptFile, offset: usize) -> Option<u64> {
    let read = || {
        let mut word = [0; 8];
        region
            .with(|file| file.read_exact_at(&mut word, offset as u64))
            .ok()?;
        Some(u64::from_le_bytes(word))
    };
    (0..1000).find_map(|_| read().filter(|&word| read() == Some(word)))
}

/// Where the records end, unless the seal on that stays wrong for longer than a commit takes.
pub fn sealed_end(region: &KeptFile) -> Option<Position> {
    const FIRST: usize = offset_of!(Header, journal.append.end);
    const SEAL: usize = offset_of!(Header, journal.append.seal);
    const SEALED: [usize; 4] = [
        FIRST,
        offset_of!(Header, journal.append.segment_bytes),
        offset_of!(Header, journal.append.segment_salt),
        offset_of!(Header, journal.append.live_messages),
    ];
    (0..1000).find_map(|_| {
        let mut bytes = [0; SEAL + 8 - FIRST];
        region
            .with(|file| file.read_exact_at(&mut bytes, FIRST as u64))
            .ok()?;
        let word = |offset: usize| Decoder(&bytes[offset - FIRST..]).u64().unwrap_or(0);
        (seal_of(SEALED.map(word)) == word(SEAL)).then(|| Position(word(FIRST)))
    })
}

fn is_mid_commit(region: &KeptFile) -> bool {
    [
        offset_of!(Header, journal.append.note_stores),
        offset_of!(Header, journal.append.note_bytes),
    ]
    .iter()
    .all(|&offset| steady_word(region, offset).is_some_and(|word| word != 0))
}

/// Why a region's file cannot be joined.
pub fn flaw_of(region: &KeptFile) -> Option<&'static str> {
    if !region.size().is_ok_and(|bytes| bytes >= HEAP_START)
        || steady_word(region, offset_of!(Header, magic)) != Some(MAGIC)
    {
        Some("it is unfinished, cut short or overwritten")
    } else if steady_word(region, offset_of!(Header, version)) != Some(VERSION) {
        Some("it is of another release, or overwritten")
    } else {
        None
    }
}

/// Each attachment maps `slots`. Only processes that this user may look into are seen.
fn is_mapped_though_deleted(folder: &Path) -> bool {
    let folder = fs::canonicalize(folder).unwrap_or_else(|_| folder.into());
    let ending = [
        b" ",
        folder.join(SLOTS_NAME).as_os_str().as_bytes(),
        b" (deleted)",
    ]
    .concat();
    fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|process| fs::read(process.path().join("maps")).ok())
        .any(|maps| {
            maps.split(|&byte| byte == b'\n')
                .any(|line| line.ends_with(&ending))
        })
}

impl Source {
    pub fn open(location: &Location, name: &str) -> Result<Self> {
        let disk = ReadOnlyFolder(location.folder_of(name)?);
        let failed =
            |cause: &io::Error| Error::io(format_args!("open {}", disk.folder().display()), cause);
        let names = match disk.names() {
            Err(cause)
                if matches!(
                    cause.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                Vec::new()
            }
            names => names.map_err(|cause| failed(&cause))?,
        };
        if !names.iter().any(|file| {
            [SLOTS_NAME, manifest::NAME].contains(&file.as_str()) || segment_number(file).is_some()
        }) {
            let detail = format!(
                "there is no hub {name} in {}",
                location.containers.display()
            );
            return Err(Error::new(ErrorKind::HubNotFound, detail));
        }
        let slots = match open_to_read(disk.folder().join(SLOTS_NAME)) {
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
                return Err(failed(&cause));
            }
            slots => slots.ok().map(Arc::new),
        };
        Ok(Self {
            name: name.into(),
            has_stranded_programs: slots.is_none() && is_mapped_though_deleted(disk.folder()),
            regions: location.regions.clone(),
            disk: Arc::new(disk),
            slots,
        })
    }

    pub fn folder(&self) -> &Path {
        self.disk.folder()
    }

    /// What shows the hub's owner and group.
    pub fn metadata(&self) -> Result<Metadata> {
        let metadata = match &self.slots {
            Some(slots) => slots.with(File::metadata),
            None => fs::metadata(self.folder()),
        };
        metadata
            .map_err(|cause| Error::io(format_args!("examine {}", self.folder().display()), &cause))
    }

    pub fn in_use(&self) -> bool {
        self.has_stranded_programs
            || self
                .slots
                .as_ref()
                .is_some_and(|slots| Region::anyone_attached(slots).unwrap_or(false))
    }

    /// What `slots` says of a region of this boot.
    pub fn region_note(&self) -> Option<RegionNote> {
        RegionNote::current(self.slots.as_ref()?).ok()?
    }

    /// The file of a finished region of this release.
    pub fn region(&self) -> Option<KeptFile> {
        self.region_note()?
            .open()
            .ok()?
            .filter(|region| flaw_of(region).is_none())
    }

    /// Regions that may be this hub's, although `slots` does not say so. Without `slots`, the name
    /// is all that there is to go by, and a hub in another folder may have it too.
    pub fn stray_regions(&self) -> Vec<PathBuf> {
        if self.region_note().is_some() {
            return Vec::new();
        }
        let prefix = format!("iqr-{}-", self.name);
        let is_ours = |name: &str| match &self.slots {
            Some(slots) => is_region_of(slots.identity(), name),
            None => name
                .strip_prefix(&prefix)
                .is_some_and(|rest| rest.split('-').map(str::len).eq([16, 16])),
        };
        fs::read_dir(&self.regions)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| {
                entry.file_name().to_str().is_some_and(is_ours)
                    && entry.metadata().is_ok_and(|file| file.len() != 0)
            })
            .map(|entry| entry.path())
            .collect()
    }

    pub fn circumstances(&self) -> Circumstances {
        let region = self.region();
        Circumstances {
            end: region.as_ref().and_then(sealed_end),
            is_mid_commit: region.as_ref().is_some_and(is_mid_commit),
            in_use: self.in_use(),
        }
    }

    /// Differs after any program has changed the journal.
    fn fingerprint(&self) -> (Circumstances, Option<Position>, Option<(Position, u64)>) {
        let manifest = Manifest::load(&*self.disk).ok();
        (
            self.circumstances(),
            witness::load(&*self.disk),
            manifest.map(|manifest| (manifest.proven, manifest.total_bytes())),
        )
    }

    /// Shows the journal as of one moment, which is no earlier than this call. Gives the settings.
    pub fn scan(&self, observer: &mut dyn Observer) -> Result<Option<Limits>> {
        for _ in 0..MAX_ATTEMPTS {
            let before = self.fingerprint();
            let (mut scan, mut has_faults) = (Scan::new(&*self.disk, before.0)?, false);
            observer.begin(scan.files.manifest.as_ref())?;
            let outcome = scan.run(&mut |piece| {
                has_faults |= !matches!(piece, Piece::Whole(_));
                observer.observe(piece)
            })?;
            // What looks wrong in a hub at rest is only traffic, if a program has come meanwhile.
            let was_disturbed = has_faults && !before.0.in_use && self.fingerprint() != before;
            if outcome == Outcome::Finished && !was_disturbed {
                return Ok(scan.files.manifest.map(|manifest| manifest.limits));
            }
        }
        let detail = format!(
            "hub {} frees its journal faster than this can read it; try again when it is less busy, or with a faster destination",
            self.name
        );
        Err(Error::new(ErrorKind::HubInUse, detail))
    }
}
