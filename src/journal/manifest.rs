//! The container's table of contents: its settings and its live segments.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::disk::{Disk, DiskFile};
use super::record::Position;
use super::{damaged, io_error};
use crate::codec::{Decoder, Encoder};
use crate::{Error, ErrorKind, Result};

pub const FORMAT_VERSION: u32 = 1;
pub const SEGMENT_HEADER_BYTES: u64 = 32;
/// A segment's size is a multiple of this.
pub const PAGE_BYTES: u64 = 4096;
pub const MAX_SEGMENT_BYTES: u64 = 2 << 30;
const MAGIC: &[u8; 8] = b"IQRHUB\0\0";
pub const NAME: &str = "manifest";
pub const NEXT_NAME: &str = "manifest.next";
const MAX_BYTES: u64 = 64 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// Zero for none.
    pub container_bytes: u64,
    pub region_bytes: u64,
    pub queues: u32,
    pub loss_window: Duration,
}

impl Limits {
    pub fn encode(&self, out: &mut Vec<u8>) {
        out.u32(self.queues)
            .u64(self.container_bytes)
            .u64(self.region_bytes);
        out.u64(self.loss_window.as_nanos() as u64);
    }

    pub fn decode(fields: &mut Decoder<'_>) -> Option<Self> {
        Some(Self {
            queues: fields.u32()?,
            container_bytes: fields.u64()?,
            region_bytes: fields.u64()?,
            loss_window: Duration::from_nanos(fields.u64()?),
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Segment {
    pub number: u32,
    pub bytes: u64,
    pub salt: u64,
}

pub fn segment_name(number: u32) -> String {
    format!("log-{number:08x}")
}

pub fn segment_number(name: &str) -> Option<u32> {
    let number = u32::from_str_radix(name.strip_prefix("log-")?, 16).ok()?;
    (number != 0 && name == segment_name(number)).then_some(number)
}

pub fn segment_start(number: u32) -> Position {
    Position::new(number, SEGMENT_HEADER_BYTES)
}

impl Segment {
    pub fn header(&self) -> Vec<u8> {
        let mut header = b"IQRLOG\0\0".to_vec();
        header
            .u32(FORMAT_VERSION)
            .u32(self.number)
            .u64(self.salt)
            .u64(0);
        header
    }
}

#[derive(Debug, Clone)]
pub struct Manifest {
    pub limits: Limits,
    /// The journal is known to have been on disk up to here.
    pub proven: Position,
    /// Consecutive numbers, oldest first.
    pub segments: Vec<Segment>,
}

impl Manifest {
    pub fn total_bytes(&self) -> u64 {
        self.segments.iter().map(|segment| segment.bytes).sum()
    }

    fn index_of(&self, number: u32) -> Option<usize> {
        let index = number.checked_sub(self.segments.first()?.number)? as usize;
        (index < self.segments.len()).then_some(index)
    }

    pub fn segment(&self, number: u32) -> Option<Segment> {
        self.index_of(number).map(|index| self.segments[index])
    }

    pub fn segment_mut(&mut self, number: u32) -> Option<&mut Segment> {
        self.index_of(number).map(|index| &mut self.segments[index])
    }

    fn encode(&self) -> Vec<u8> {
        let mut out = MAGIC.to_vec();
        self.limits.encode(out.u32(FORMAT_VERSION));
        out.u64(self.proven.0);
        out.u32(self.segments.first().map_or(1, |segment| segment.number))
            .u32(self.segments.len() as u32);
        for segment in &self.segments {
            out.u64(segment.bytes).u64(segment.salt);
        }
        let checksum = crc32fast::hash(&out);
        out.u32(checksum);
        out
    }

    /// The version and what follows it. Every format ends with the same checksum, so that a
    /// damaged version is not taken for a newer one.
    fn checked(bytes: &[u8]) -> Option<(u32, Decoder<'_>)> {
        let (covered, checksum) = bytes.split_last_chunk::<4>()?;
        let mut fields = Decoder(covered.strip_prefix(MAGIC)?);
        (crc32fast::hash(covered) == u32::from_le_bytes(*checksum))
            .then_some((fields.u32()?, fields))
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let (FORMAT_VERSION, mut fields) = Self::checked(bytes)? else {
            return None;
        };
        let limits = Limits::decode(&mut fields)?;
        let (proven, first, count) = (Position(fields.u64()?), fields.u32()?, fields.u32()?);
        let segments = (first..first.checked_add(count)?).map(|number| {
            let bytes = fields
                .u64()
                .filter(|bytes| (SEGMENT_HEADER_BYTES..=MAX_SEGMENT_BYTES).contains(bytes))?;
            Some(Segment {
                number,
                bytes,
                salt: fields.u64()?,
            })
        });
        let segments: Vec<Segment> = segments.collect::<Option<_>>()?;
        (first != 0 && !segments.is_empty()).then_some(Self {
            limits,
            proven,
            segments,
        })
    }

    pub fn load(disk: &dyn Disk) -> Result<Self> {
        let bytes = disk
            .open(NAME)
            .and_then(|file| file.read_vec(0, file.size()?.min(MAX_BYTES) as usize))
            .map_err(|cause| io_error(disk, "read", NAME, &cause))?;
        let version = Self::checked(&bytes).map(|(version, _)| version);
        if let Some(version) = version.filter(|&version| version > FORMAT_VERSION) {
            let folder = disk.folder().display();
            let detail = format!(
                "{folder} has format {version}, from a newer release; this one reads format {FORMAT_VERSION}"
            );
            return Err(Error::new(ErrorKind::NewerFormat, detail));
        }
        Self::decode(&bytes)
            .ok_or_else(|| damaged(disk, NAME, "its checksum or contents are wrong"))
    }

    /// Replaces the manifest in one step, durably.
    pub fn store(&self, disk: &dyn Disk) -> Result<()> {
        let bytes = self.encode();
        let replace = || -> io::Result<()> {
            // A power cut in a rename may have left both names on the manifest itself.
            let is_blank = |file: &Arc<dyn DiskFile>| {
                file.read_vec(0, MAGIC.len())
                    .is_ok_and(|start| start != MAGIC)
            };
            let spare = disk.open(NEXT_NAME).ok().filter(is_blank);
            let next = spare.map_or_else(|| disk.create(NEXT_NAME), Ok)?;
            next.write(0, &bytes)?;
            next.truncate(bytes.len() as u64)?;
            next.sync()?;
            disk.rename(NEXT_NAME, NAME)?;
            disk.sync()
        };
        replace().map_err(|cause| io_error(disk, "write", NAME, &cause))?;
        // Freeing a segment needs a new manifest, so keep room for one even if the disk fills.
        let _ = disk
            .create(NEXT_NAME)
            .and_then(|next| next.extend(bytes.len() as u64));
        Ok(())
    }
}
