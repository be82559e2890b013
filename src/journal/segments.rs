//! Making and freeing the journal's files.
//!
//! Segments are made ahead of use. For short syncs they are written with zeros, so that those touch no metadata.

use std::cell::Cell;
use std::io;

use super::disk::Disk;
use super::manifest::{
    Limits, MAX_SEGMENT_BYTES, Manifest, PAGE_BYTES, Segment, segment_name, segment_number,
    segment_start,
};
use super::room::{Need, usable_bytes};
use super::{Journal, damaged, io_error};
use crate::region::Guard;

use crate::sys::process;
use crate::{Error, ErrorKind, Result};

pub(super) const FIRST_SEGMENT_BYTES: u64 = 32 << 10;
const FIRST_SEGMENTS: usize = 4;
const STANDARD_SEGMENT_BYTES: u64 = 4 << 20;
/// Syncs of this much lose less to the file system's bookkeeping than writing zeros first would cost.
const BULK_SYNC_BYTES: u64 = if cfg!(test) { 1 << 10 } else { 32 << 10 };

/// How far a new segment is made ready. Either way it has its space, and reads as zeros.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Preparation {
    Allocated,
    Written,
}

/// Segments double until they reach this, so a quiet hub stays small.
pub fn standard_segment_bytes(limits: &Limits) -> u64 {
    match limits.container_bytes {
        0 => STANDARD_SEGMENT_BYTES,
        limit => {
            (limit / 16 / PAGE_BYTES * PAGE_BYTES).clamp(2 * PAGE_BYTES, STANDARD_SEGMENT_BYTES)
        }
    }
}

fn check_limit(limits: &Limits, total_bytes: u64) -> Result<()> {
    let limit = limits.container_bytes;
    if limit != 0 && total_bytes > limit {
        return Err(Error::new(
            ErrorKind::ContainerFull,
            format!("the container is at its limit of {limit} bytes"),
        ));
    }
    Ok(())
}

fn write_segment(disk: &dyn Disk, segment: &Segment, preparation: Preparation) -> Result<()> {
    let name = segment_name(segment.number);
    let write = || -> io::Result<()> {
        let file = disk.create(&name)?;
        file.extend(segment.bytes)?;
        if preparation == Preparation::Written {
            file.write_zeros(0..segment.bytes)?;
        }
        file.write(0, &segment.header())?;
        file.sync()?;
        disk.sync()
    };
    write().map_err(|cause| {
        let _ = disk.remove(&name);
        io_error(disk, "create", &name, &cause)
    })
}

/// Makes the file, and lists it in `manifest` for the caller to store.
fn add_segment(
    disk: &dyn Disk,
    manifest: &mut Manifest,
    headroom: u64,
    preparation: Preparation,
) -> Result<()> {
    let (number, bytes) = manifest
        .segments
        .last()
        .map_or((1, FIRST_SEGMENT_BYTES), |last| {
            (last.number + 1, last.bytes * 2)
        });
    let mut segment = Segment {
        number,
        bytes: bytes.min(standard_segment_bytes(&manifest.limits)),
        salt: process::random()?,
    };
    check_limit(
        &manifest.limits,
        manifest.total_bytes() + segment.bytes + headroom,
    )?;
    while let Err(error) = write_segment(disk, &segment, preparation) {
        // A small disk may never have room for a standard segment, however much is freed.
        segment.bytes = (segment.bytes / 4).next_multiple_of(PAGE_BYTES);
        if error.kind() != ErrorKind::DiskFull || segment.bytes < FIRST_SEGMENT_BYTES {
            return Err(error);
        }
    }
    manifest.segments.push(segment);
    Ok(())
}

/// Writes an empty journal.
pub fn create(disk: &dyn Disk, limits: Limits) -> Result<()> {
    let mut manifest = Manifest {
        limits,
        proven: segment_start(1),
        segments: Vec::new(),
    };
    for _ in 0..FIRST_SEGMENTS {
        add_segment(disk, &mut manifest, 0, Preparation::Written)?;
    }
    manifest.store(disk)
}

/// The right to change the manifest.
pub struct Segments<'a> {
    journal: &'a Journal,
    guard: Guard<'a>,
    /// A file that the manifest does not list could not be removed, so the next holder tries.
    is_untidy: Cell<bool>,
}

impl Drop for Segments<'_> {
    fn drop(&mut self) {
        if self.is_untidy.get() {
            self.guard.spoil();
        }
    }
}

impl Journal {
    pub fn lock_segments(&self) -> Result<Segments<'_>> {
        let segments = Segments {
            journal: self,
            guard: self.state().segments.lock.acquire(&self.region)?,
            is_untidy: Cell::new(false),
        };
        segments.guard.repair_with(|| {
            // The last holder may have died while starting a segment.
            self.lock()?;
            segments.store(&self.manifest()?)
        })?;
        Ok(segments)
    }
}

impl Segments<'_> {
    /// Readers come here too, by a repair or a recovery, and a full disk must not stop them. If the
    /// segments are listed already, only the manifest's name may still need a sync.
    fn make_durable(&self, manifest: &Manifest) -> Result<()> {
        let disk = self.journal.disk();
        match manifest.store(disk) {
            Err(error)
                if error.kind() == ErrorKind::DiskFull
                    && self.journal.manifest()?.segments == manifest.segments =>
            {
                disk.sync()
                    .map_err(|cause| io_error(disk, "sync", ".", &cause))
            }
            stored => stored,
        }
    }

    /// Makes `manifest` durable, then brings the region and the folder in line with it.
    pub(super) fn store(&self, manifest: &Manifest) -> Result<()> {
        let journal = self.journal;
        self.guard.spoil_on_error(self.make_durable(manifest))?;
        let current = journal.end().segment();
        let spares = manifest
            .segments
            .iter()
            .filter(|segment| segment.number > current);
        journal
            .state()
            .segments
            .spare_bytes
            .set(spares.map(usable_bytes).sum());
        self.remove_unlisted(manifest);
        Ok(())
    }

    fn remove_unlisted(&self, manifest: &Manifest) {
        let disk = self.journal.disk();
        let names = disk.names();
        self.is_untidy.set(names.is_err());
        for name in names.unwrap_or_default() {
            if segment_number(&name).is_some_and(|number| manifest.segment(number).is_none()) {
                // An idle process may have it open, which would keep its space taken.
                let file = disk.open(&name);
                match disk.remove(&name) {
                    Ok(()) => drop(file.and_then(|file| file.truncate(0))),
                    Err(_) => self.is_untidy.set(true),
                }
            }
        }
    }

    /// What must stay free under the container's limit: the cleaner's reserve covers a standard
    /// segment, and copying a longer one needs its length again.
    fn headroom(&self, manifest: &Manifest, need: Need) -> u64 {
        let (current, standard) = (
            self.journal.end().segment(),
            standard_segment_bytes(&manifest.limits),
        );
        let used = manifest
            .segments
            .iter()
            .filter(|segment| segment.number <= current);
        let longest = used
            .map(|segment| segment.bytes)
            .filter(|&bytes| bytes > standard)
            .max();
        longest
            .filter(|_| matches!(need, Need::Growth { .. }))
            .unwrap_or(0)
    }

    pub(super) fn add(&self, manifest: &mut Manifest, need: Need) -> Result<()> {
        let headroom = self.headroom(manifest, need);
        let preparation = match self.journal.state().sync.usual_bytes.get() {
            BULK_SYNC_BYTES.. => Preparation::Allocated,
            _ => Preparation::Written,
        };
        add_segment(self.journal.disk(), manifest, headroom, preparation).inspect_err(|error| {
            if error.kind() != ErrorKind::ContainerFull {
                self.remove_unlisted(manifest);
            }
        })?;
        self.store(manifest)
    }

    /// For a record that is longer than a spare segment.
    pub(super) fn enlarge(
        &self,
        manifest: &mut Manifest,
        number: u32,
        bytes: u64,
        need: Need,
    ) -> Result<()> {
        let bytes = bytes.next_multiple_of(PAGE_BYTES);
        let unlisted = || {
            damaged(
                self.journal.disk(),
                &segment_name(number),
                "the manifest does not list it",
            )
        };
        let before = std::mem::replace(
            &mut manifest.segment_mut(number).ok_or_else(unlisted)?.bytes,
            bytes,
        );
        if bytes > MAX_SEGMENT_BYTES {
            return Err(Error::new(
                ErrorKind::MessageTooLarge,
                "the transaction is too large for one record",
            ));
        }
        check_limit(
            &manifest.limits,
            manifest.total_bytes() + self.headroom(manifest, need),
        )?;
        self.journal.with_segment(number, "extend", |file| {
            file.extend(bytes)
                .and_then(|()| file.sync())
                .inspect_err(|_| drop(file.truncate(before)))
        })?;
        self.store(manifest)
    }

    /// Frees the segments before `number`, and records how far the journal is on disk.
    pub fn keep_from(&self, number: u32) -> Result<()> {
        let mut manifest = self.journal.manifest()?;
        manifest.proven = self.journal.sound_durable()?;
        let number = number.min(manifest.proven.segment());
        manifest.segments.retain(|segment| segment.number >= number);
        self.store(&manifest)
    }
}
