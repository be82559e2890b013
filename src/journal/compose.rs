//! Writing a whole new journal, in a container that nobody can see yet.

use super::disk::Disk;
use super::manifest::{
    Limits, MAX_SEGMENT_BYTES, Manifest, PAGE_BYTES, Segment, segment_name, segment_number,
};
use super::record::{Operation, Position, Record, SEAL_RECORD_BYTES};
use super::{io_error, standard_segment_bytes};
use crate::sys::process;
use crate::{Error, ErrorKind, Result};

const LEAST_LAST_SEGMENT_BYTES: u64 = 32 << 10;

pub struct Composer<'d> {
    disk: &'d dyn Disk,
    manifest: Manifest,
    current: Segment,
    bytes: Vec<u8>,
    has_records: bool,
}

impl<'d> Composer<'d> {
    /// Any journal that was there goes.
    pub fn new(disk: &'d dyn Disk, limits: Limits) -> Result<Self> {
        let names = disk
            .names()
            .map_err(|cause| io_error(disk, "list", "", &cause))?;
        for name in names.iter().filter(|name| segment_number(name).is_some()) {
            disk.remove(name)
                .map_err(|cause| io_error(disk, "remove", name, &cause))?;
        }
        let current = Segment {
            number: 1,
            bytes: 0,
            salt: process::random()?,
        };
        Ok(Self {
            disk,
            manifest: Manifest {
                limits,
                proven: Position(0),
                segments: Vec::new(),
            },
            current,
            bytes: current.header(),
            has_records: false,
        })
    }

    fn end(&self) -> Position {
        Position::new(self.current.number, self.bytes.len() as u64)
    }

    fn append(&mut self, record: Record) {
        // All of it is on disk before any of it counts, so each record vouches for those before.
        let end = self.end();
        self.bytes
            .extend_from_slice(record.close().bytes_for(self.current.salt, end, end));
    }

    pub fn push(&mut self, record: Record) -> Result<()> {
        let needed = record.stored_bytes() + SEAL_RECORD_BYTES;
        if needed + PAGE_BYTES > MAX_SEGMENT_BYTES {
            return Err(Error::new(
                ErrorKind::MessageTooLarge,
                "a record is too large for a segment",
            ));
        }
        if self.has_records
            && self.end().offset() + needed > standard_segment_bytes(&self.manifest.limits)
        {
            let mut seal = Record::new();
            seal.push(&Operation::Seal);
            self.append(seal);
            self.write_segment(0)?;
            self.current = Segment {
                number: self.current.number + 1,
                bytes: 0,
                salt: process::random()?,
            };
            self.bytes = self.current.header();
        }
        self.append(record);
        self.has_records = true;
        Ok(())
    }

    fn write_segment(&mut self, least_bytes: u64) -> Result<()> {
        self.current.bytes = self
            .end()
            .offset()
            .max(least_bytes)
            .next_multiple_of(PAGE_BYTES);
        let name = segment_name(self.current.number);
        let written = self.disk.create(&name).and_then(|file| {
            file.write(0, &self.bytes)?;
            file.write_zeros(self.end().offset()..self.current.bytes)?;
            file.sync()
        });
        self.manifest.segments.push(self.current);
        written.map_err(|cause| io_error(self.disk, "write", &name, &cause))
    }

    /// The journal has no spare segments yet.
    pub fn finish(mut self, limits: Limits) -> Result<()> {
        // The cleaner's reserve follows the size of the current segment.
        let standard = standard_segment_bytes(&limits);
        let usual = if self.current.number == 1 {
            standard.min(LEAST_LAST_SEGMENT_BYTES)
        } else {
            standard
        };
        self.write_segment(usual.max(self.end().offset() + SEAL_RECORD_BYTES))?;
        Manifest {
            limits,
            proven: self.end(),
            ..self.manifest
        }
        .store(self.disk)
    }
}
