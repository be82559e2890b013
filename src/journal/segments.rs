//! Making and freeing the journal's files.
//!
//! Segments are written with zeros ahead of use, so that syncing a record touches no metadata.

use std::io;

use super::append::RESERVED_SEGMENTS;
use super::disk::Disk;
use super::manifest::{Limits, MAX_SEGMENT_BYTES, Manifest, Segment, segment_name, segment_start};
use super::{Journal, damaged, io_error};
use crate::region::Guard;
use crate::region::layout::SegmentSlot;
use crate::sys::process;
use crate::{Error, ErrorKind, Result};

const PAGE_BYTES: u64 = 4096;
const FIRST_SEGMENT_BYTES: u64 = 32 << 10;
const STANDARD_SEGMENT_BYTES: u64 = 4 << 20;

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

/// Makes the file, and lists it in `manifest` for the caller to store.
fn add_segment(disk: &dyn Disk, manifest: &mut Manifest) -> Result<()> {
    let (number, bytes) = manifest
        .segments
        .last()
        .map_or((1, FIRST_SEGMENT_BYTES), |last| {
            (last.number + 1, last.bytes * 2)
        });
    let segment = Segment {
        number,
        bytes: bytes.min(standard_segment_bytes(&manifest.limits)),
        salt: process::random()?,
    };
    check_limit(&manifest.limits, manifest.total_bytes() + segment.bytes)?;
    let name = segment_name(number);
    let write = || -> io::Result<()> {
        let file = disk.create(&name)?;
        file.extend(segment.bytes)?;
        file.write_zeros(0..segment.bytes)?;
        file.write(0, &segment.header())?;
        file.sync()?;
        disk.sync()
    };
    write().map_err(|cause| {
        let _ = disk.remove(&name);
        io_error(disk, "create", &name, &cause)
    })?;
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
    for _ in 0..=RESERVED_SEGMENTS + 1 {
        add_segment(disk, &mut manifest)?;
    }
    manifest.store(disk)
}

/// The right to change the manifest.
pub struct Segments<'a> {
    journal: &'a Journal,
    guard: Guard<'a>,
}

impl Journal {
    pub(super) fn ring_slot(&self, number: u32) -> &SegmentSlot {
        let ring = &self.state().segments.ring;
        &ring[number as usize % ring.len()]
    }

    pub(super) fn spares(&self) -> u64 {
        self.state()
            .segments
            .newest
            .get()
            .saturating_sub(self.end().segment().into())
    }

    pub fn lock_segments(&self) -> Result<Segments<'_>> {
        let segments = Segments {
            journal: self,
            guard: self.state().segments.lock.acquire(&self.region)?,
        };
        segments
            .guard
            .repair_with(|| segments.store(&self.manifest()?))?;
        Ok(segments)
    }

    /// Tops up the reserve, and makes one segment more so that writers need not wait for it.
    pub fn prepare_segments(&self) -> Result<()> {
        self.lock_segments()?.provide_spares(RESERVED_SEGMENTS + 1)
    }

    pub fn reserve_is_whole(&self) -> bool {
        self.spares() >= RESERVED_SEGMENTS
    }
}

impl Segments<'_> {
    /// Makes `manifest` durable, then brings the region and the folder in line with it.
    pub(super) fn store(&self, manifest: &Manifest) -> Result<()> {
        let (journal, disk) = (self.journal, self.journal.disk());
        self.guard.spoil_on_error(manifest.store(disk))?;
        let current = journal.end().segment();
        let usable = manifest
            .segments
            .iter()
            .filter(|segment| segment.number >= current);
        for segment in usable.take(journal.state().segments.ring.len()) {
            let slot = journal.ring_slot(segment.number);
            slot.salt.set(segment.salt);
            slot.bytes.set(segment.bytes);
            journal
                .state()
                .segments
                .newest
                .0
                .fetch_max(segment.number.into(), std::sync::atomic::Ordering::Release);
        }
        for name in disk.names().unwrap_or_default() {
            let number = name
                .strip_prefix("log-")
                .and_then(|digits| u32::from_str_radix(digits, 16).ok());
            if number.is_some_and(|number| {
                name == segment_name(number) && manifest.segment(number).is_none()
            }) {
                // An idle process may have it open, which would keep its space taken.
                let file = disk.open(&name);
                let _ = disk.remove(&name).and_then(|()| file?.truncate(0));
            }
        }
        Ok(())
    }

    pub(super) fn provide_spares(&self, count: u64) -> Result<()> {
        for _ in self.journal.spares()..count {
            let mut manifest = self.journal.manifest()?;
            add_segment(self.journal.disk(), &mut manifest)?;
            self.store(&manifest)?;
        }
        Ok(())
    }

    /// Refuses a record that no cleaning could make room for, before a segment is wasted on it.
    pub(super) fn check_limit_allows(&self, record_bytes: u64) -> Result<()> {
        let limits = &self.journal.limits;
        check_limit(
            limits,
            record_bytes + RESERVED_SEGMENTS * standard_segment_bytes(limits),
        )
    }

    /// For a record that is longer than a segment.
    pub(super) fn enlarge(&self, number: u32, bytes: u64) -> Result<()> {
        let (mut manifest, bytes) = (self.journal.manifest()?, bytes.next_multiple_of(PAGE_BYTES));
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
        check_limit(&manifest.limits, manifest.total_bytes())?;
        self.journal.with_segment(number, "extend", |file| {
            file.extend(bytes)
                .and_then(|()| file.sync())
                .inspect_err(|_| drop(file.truncate(before)))
        })?;
        self.store(&manifest)
    }

    /// Frees the segments before `number`, and records how far the journal is on disk.
    pub fn keep_from(&self, number: u32) -> Result<()> {
        let mut manifest = self.journal.manifest()?;
        manifest.proven = self.journal.durable();
        let number = number.min(manifest.proven.segment());
        manifest.segments.retain(|segment| segment.number >= number);
        self.store(&manifest)
    }
}
