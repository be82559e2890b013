//! Watching a hub without attaching to it.

use std::fs::File;
use std::io;
use std::mem::offset_of;

use super::container::{SLOTS_NAME, failed_to_open, group_of};
use super::install::{self, INDEX_NAME};
use super::read_only::{ReadOnlyFolder, open_to_read};
use super::region_note::RegionNote;
use super::{Glimpse, HeldLock, HubConfig, HubInfo, Location, QueueView, Timestamp};
use crate::journal::manifest::{Manifest, segment_name};
use crate::journal::recovery::torn_tails;
use crate::queue::onlooking::{KnownDefinitions, Sight};
use crate::region::layout::{HEAP_START, Header, MAGIC, VERSION};
use crate::region::{Outside, Region};
use crate::sys::kept::KeptFile;
use crate::{Error, Result, journal};

/// It takes no lock and writes nothing, and between looks it has nothing open. So it delays no
/// program even if it is stopped, sees a hub that is stalled, and needs only the right to read.
/// The price is that the figures of a busy hub are not all from one instant.
pub struct Onlooker {
    name: String,
    folder: ReadOnlyFolder,
    definitions: KnownDefinitions,
}

#[derive(Debug, Clone)]
pub struct View {
    pub hub: HubInfo,
    /// As [`super::Hub::time_offset`].
    pub time_offset: i64,
    /// Sorted by name.
    pub queues: Vec<QueueView>,
    pub locks: Vec<HeldLock>,
}

struct Opened {
    outside: Outside,
    manifest: Manifest,
    note: RegionNote,
    group: Option<u32>,
}

impl Onlooker {
    pub fn new(location: &Location, hub: &str) -> Result<Self> {
        Ok(Self {
            name: hub.into(),
            folder: ReadOnlyFolder(location.folder_of(hub)?),
            definitions: KnownDefinitions::default(),
        })
    }

    /// `None` while the hub has no region, as after a reboot until the first program attaches.
    pub fn look(&mut self) -> Result<Option<View>> {
        // The region may be removed or replaced meanwhile.
        self.look_once().or_else(|_| self.look_once())
    }

    fn look_once(&mut self) -> Result<Option<View>> {
        let Some(opened) = self.open()? else {
            return Ok(None);
        };
        let (outside, disk) = (&opened.outside, &self.folder);
        let epoch = outside.word(offset_of!(Header, epoch))?;
        let seen = Sight { outside, disk }.queues(epoch, &mut self.definitions)?;
        Ok(Some(View {
            hub: HubInfo {
                name: self.name.clone(),
                config: HubConfig::new(opened.manifest.limits, opened.group),
                container: disk.0.clone(),
                region: opened.note.path.clone(),
                installed: Timestamp(outside.word(offset_of!(Header, built))?),
                container_bytes: opened.manifest.total_bytes(),
                container_live_bytes: seen.live_journal_bytes,
                region_used_bytes: outside.memory_in_use()?,
                torn_tails: torn_tails(disk),
            },
            time_offset: outside.word(offset_of!(Header, time_offset))? as i64,
            queues: seen.queues,
            locks: seen.locks,
        }))
    }

    /// Up to `count` by arrival, each with up to `body_bytes` of its body, and less than 64 KiB.
    /// It may find none on a queue whose messages leave faster than they can be copied.
    pub fn first_messages(
        &self,
        queue: &QueueView,
        count: usize,
        body_bytes: usize,
    ) -> Result<Vec<Glimpse>> {
        let found = self.open()?.and_then(|opened| {
            let (outside, disk) = (&opened.outside, &self.folder);
            let sight = Sight { outside, disk };
            sight.first_messages(queue, count, body_bytes).ok()
        });
        Ok(found.unwrap_or_default())
    }

    /// A segment leaves the manifest before its file goes, so a second look tells damage from cleaning.
    fn manifest(&self) -> Result<Manifest> {
        let manifest = Manifest::load(&self.folder)?;
        for segment in &manifest.segments {
            let name = segment_name(segment.number);
            if self
                .folder
                .0
                .join(&name)
                .try_exists()
                .is_ok_and(|exists| !exists)
                && Manifest::load(&self.folder)?
                    .segment(segment.number)
                    .is_some()
            {
                return Err(journal::damaged(&self.folder, &name, "the file is missing"));
            }
        }
        Ok(manifest)
    }

    fn open(&self) -> Result<Option<Opened>> {
        let path = &self.folder.0;
        let failed = |cause| failed_to_open(path, &cause);
        let slots = open_to_read(path.join(SLOTS_NAME)).map_err(failed)?;
        let manifest = self.manifest()?;
        let Some(note) = RegionNote::current(&slots).map_err(failed)? else {
            return Ok(None);
        };
        let Some(region) = open_region(&note)? else {
            return match Region::anyone_attached(&slots).map_err(failed)? {
                true => Err(install::unreachable(&self.name)),
                false => Ok(None),
            };
        };
        let (index, size) = (path.join(INDEX_NAME), region.with(File::metadata));
        // One that is being built has neither its header nor its index yet.
        if size.map_err(failed)?.len() < HEAP_START || !index.exists() {
            return Ok(None);
        }
        let group = group_of(&slots.with(File::metadata).map_err(failed)?);
        let index = open_to_read(index).map_err(failed)?;
        let outside = Outside::new(region, manifest.limits.region_bytes, index, slots);
        if outside.word(offset_of!(Header, magic))? != MAGIC {
            return Ok(None);
        }
        if outside.word(offset_of!(Header, version))? != VERSION {
            return Err(install::of_another_release(&self.name));
        }
        Ok(Some(Opened {
            outside,
            manifest,
            note,
            group,
        }))
    }
}

fn open_region(note: &RegionNote) -> Result<Option<KeptFile>> {
    match open_to_read(note.path.clone()) {
        Ok(file) => Ok(Some(file).filter(|file| file.identity() == note.region)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::io(
            format_args!("open {}", note.path.display()),
            &cause,
        )),
    }
}
