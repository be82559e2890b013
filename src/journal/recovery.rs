//! Reading the journal when there is no region to say where it ends.
//!
//! | After the last whole record | Meaning | Action |
//! |---|---|---|
//! | zeros | a clean end | go on from there |
//! | other bytes, not proven synced | a torn tail | keep a copy, wipe it, go on |
//! | anything that a later record, the manifest or `synced` proves was synced | damage | refuse, touch nothing |

use std::path::PathBuf;

use super::manifest::{Manifest, SEGMENT_HEADER_BYTES, Segment, segment_name, segment_start};
use super::record::{
    HEADER_BYTES, Operation, PUT_BYTES, Position, Put, Stamp, StoredOperation, StoredRecord,
    is_sound_header, known_records, sound_headers, whole_records,
};
use super::{Journal, io_error, witness};
use crate::codec::Decoder;
use crate::{ErrorKind, Result};

pub const TORN_PREFIX: &str = "torn-";

/// Where the whole records end.
pub struct Replayed {
    segment: Segment,
    end: Position,
    proven: Position,
    /// The start of the last one.
    last: Position,
    /// For each segment, where its records end and the checksum of them all.
    seen: Vec<(Position, u32)>,
}

fn records_before(end: Position, segment: &[u8]) -> &[u8] {
    &segment[SEGMENT_HEADER_BYTES as usize..segment.len().min(end.offset() as usize)]
}

impl Journal {
    /// Into `bytes`, so that a caller who reads many needs fresh memory only once.
    pub fn read_segment(&self, segment: &Segment, bytes: &mut Vec<u8>) -> Result<()> {
        let start = Position::new(segment.number, 0);
        // The size is looked at first, so that a manifest cannot ask for memory that no file backs.
        if self.with_segment(segment.number, "read", |file| file.size())? < segment.bytes {
            return Err(super::damaged(
                self.disk(),
                &segment_name(segment.number),
                "it is cut short",
            ));
        }
        bytes.resize(segment.bytes as usize, 0);
        self.with_segment(segment.number, "read", |file| file.read(0, bytes))?;
        if !bytes.starts_with(&segment.header()) {
            return Err(self.damaged_at(start, "the header is wrong"));
        }
        Ok(())
    }

    /// Like `read_segment`, for a caller who will go on to the next.
    fn read_segment_in_turn(
        &self,
        manifest: &Manifest,
        segment: &Segment,
        bytes: &mut Vec<u8>,
    ) -> Result<()> {
        self.read_segment(segment, bytes)?;
        if let Some(next) = manifest.segment(segment.number.wrapping_add(1))
            && let Ok(file) = self.open_segment(next.number)
        {
            file.will_read();
        }
        Ok(())
    }

    /// Shows every operation of every whole record, in order. `progress` is called for each segment.
    pub fn replay(
        &self,
        manifest: &Manifest,
        progress: &dyn Fn(),
        mut visit: impl FnMut(Position, Operation<'_>) -> Result<()>,
    ) -> Result<Replayed> {
        let (mut proven, mut last) = (manifest.proven, Position::default());
        let (mut bytes, mut seen) = (Vec::new(), Vec::new());
        for segment in &manifest.segments {
            progress();
            self.read_segment_in_turn(manifest, segment, &mut bytes)?;
            let (mut end, mut sealed) = (segment_start(segment.number), false);
            for record in whole_records(&bytes[SEGMENT_HEADER_BYTES as usize..], segment.salt, end)
            {
                self.show_operations(&record, &mut visit)?;
                last = end;
                (proven, end, sealed) = (
                    proven.max(record.synced),
                    end.plus(record.stored_bytes()),
                    record.is_seal(),
                );
            }
            seen.push((end, crc32fast::hash(records_before(end, &bytes))));
            if !sealed {
                return Ok(Replayed {
                    segment: *segment,
                    end,
                    proven,
                    last,
                    seen,
                });
            }
        }
        Err(super::damaged(
            self.disk(),
            "manifest",
            "it ends before the journal does",
        ))
    }

    /// Shows them all once more. One checksum for each segment vouches for what was checked before.
    pub fn replay_again(
        &self,
        manifest: &Manifest,
        replayed: &Replayed,
        progress: &dyn Fn(),
        mut visit: impl FnMut(Position, Operation<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut bytes = Vec::new();
        for (segment, &(end, checksum)) in manifest.segments.iter().zip(&replayed.seen) {
            progress();
            self.read_segment_in_turn(manifest, segment, &mut bytes)?;
            let (records, start) = (records_before(end, &bytes), segment_start(segment.number));
            if crc32fast::hash(records) != checksum {
                return Err(self.damaged_at(start, "its records changed while they were read"));
            }
            known_records(records, start)
                .try_for_each(|record| self.show_operations(&record, &mut visit))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn show_operations(
        &self,
        record: &StoredRecord<'_>,
        visit: &mut impl FnMut(Position, Operation<'_>) -> Result<()>,
    ) -> Result<()> {
        record.operations().try_for_each(|operation| {
            let (position, operation) = operation
                .ok_or_else(|| self.damaged_at(record.position, "a record makes no sense"))?;
            visit(position, operation)
        })
    }

    /// The put at a position that `replay` has shown.
    pub fn with_put_at<T>(
        &self,
        position: Position,
        visit: impl FnOnce(&Put<'_>) -> Result<T>,
    ) -> Result<T> {
        let changed = || self.damaged_at(position, "a message changed while it was read");
        let length = Operation::put_length(&self.read(position, PUT_BYTES)?).ok_or_else(changed)?;
        let bytes = self.read(position, length)?;
        let stored = StoredOperation::decode(&mut Decoder(&bytes))
            .filter(StoredOperation::has_sound_payload);
        match stored.map(|stored| stored.operation) {
            Some(Operation::Put(put)) => visit(&put),
            _ => Err(changed()),
        }
    }

    /// What lies after the last whole record: for each segment, the bytes up to the last that is not zero.
    fn tail(&self, manifest: &Manifest, replayed: &Replayed) -> Result<Vec<(Position, Vec<u8>)>> {
        let (end, mut tail, mut whole) = (replayed.end, Vec::new(), Vec::new());
        let mut proven = replayed
            .proven
            .max(witness::load(self.disk()).unwrap_or_default());
        for segment in manifest
            .segments
            .iter()
            .filter(|segment| segment.number >= end.segment())
        {
            let start = end.max(segment_start(segment.number));
            self.read_segment_in_turn(manifest, segment, &mut whole)?;
            let bytes = whole.get(start.offset() as usize..).unwrap_or_default();
            let Some(last) = super::disk::last_nonzero(bytes) else {
                continue;
            };
            for (at, header) in sound_headers(bytes, Stamp::of_salt(segment.salt), start) {
                // No crash leaves this: a segment is extended, and listed so, before it is used.
                if at + header.stored_bytes() > bytes.len() {
                    return Err(
                        self.damaged_at(start.plus(at), "a record passes the segment's end")
                    );
                }
                proven = proven.max(header.synced);
            }
            tail.push((start, bytes[..=last].to_vec()));
        }
        if proven > end {
            return Err(self.damaged_at(end, "a record that was on disk is unreadable"));
        }
        Ok(tail)
    }

    fn keep_torn(&self, start: Position, bytes: &[u8]) -> Result<()> {
        let name = format!(
            "{TORN_PREFIX}{:08x}-{:08x}-{:08x}",
            start.segment(),
            start.offset(),
            crc32fast::hash(bytes)
        );
        let kept = self
            .disk
            .create(&name)
            .and_then(|file| file.write(0, bytes).and_then(|()| file.sync()));
        match kept.map_err(|cause| io_error(self.disk(), "write", &name, &cause)) {
            // Nobody was promised these bytes, and a full disk must not keep readers out.
            Err(error) if error.kind() == ErrorKind::DiskFull => Ok(()),
            result => result,
        }
    }

    /// Cuts a torn tail, makes the rest durable, and readies the region for appending.
    pub fn resume(&self, manifest: &Manifest, replayed: &Replayed) -> Result<()> {
        for (start, bytes) in self.tail(manifest, replayed)? {
            self.keep_torn(start, &bytes)?;
            let range = start.offset()..start.offset() + bytes.len() as u64;
            self.with_segment(start.segment(), "write", |file| {
                file.write_zeros(range).and_then(|()| file.sync())
            })?;
        }
        let Replayed {
            segment,
            end,
            proven,
            last,
            ..
        } = *replayed;
        self.rewrite(manifest, proven, end)?;
        self.sync_segments(proven, end)?;
        self.begin_witness(end);
        let state = self.state();
        state.append.end.set(end.0);
        state.append.last_change.set(last.0);
        state.append.segment_bytes.set(segment.bytes);
        state.append.segment_salt.set(segment.salt);
        self.advance_durable(end, end);
        // How much of the journal is dead is not known, so the first cleaning must look.
        state.segments.released.set(manifest.total_bytes());
        state.append.admitted.set(manifest.total_bytes());
        self.lock_segments()?.store(&Manifest {
            proven: end,
            ..manifest.clone()
        })
    }

    /// Whether the files hold the last change that the region knows of. They do not if a backup
    /// was copied over them.
    pub fn matches_region(&self, manifest: &Manifest) -> Result<bool> {
        let last = Position(self.state().append.last_change.get());
        let is_there = |segment: Segment| match self.read(last, HEADER_BYTES) {
            Err(error) if error.kind() == ErrorKind::ContainerDamaged => Ok(false),
            header => Ok(is_sound_header(&header?, segment.salt, last)),
        };
        Ok(manifest.proven >= self.end()
            || manifest
                .segment(last.segment())
                .map_or(Ok(false), is_there)?)
    }

    pub fn torn_tails(&self) -> Vec<PathBuf> {
        torn_tails(&*self.disk)
    }
}

pub fn torn_tails(disk: &dyn super::Disk) -> Vec<PathBuf> {
    let mut names = disk.names().unwrap_or_default();
    names.retain(|name| name.starts_with(TORN_PREFIX));
    names.sort();
    names.iter().map(|name| disk.folder().join(name)).collect()
}
