//! The bytes of a journal record. `docs/format.md` has the tables.

use super::operation::{COUNTER, MOVE, PINNED, PUT, REMOVE, SEAL};
pub use super::operation::{Operation, Put, StoredOperation};
use crate::codec::{Decoder, Encoder};

pub const HEADER_BYTES: usize = 24;
pub const PUT_BYTES: usize = 44;
pub const REMOVAL_RECORD_BYTES: u64 = 48;
pub const SEAL_RECORD_BYTES: u64 = 32;
pub const ALIGNMENT: usize = 8;
const MARKER: &[u8; 4] = b"IQRr";

/// A place in the journal: the segment's number above the offset in it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(pub u64);

impl Position {
    pub fn new(segment: u32, offset: u64) -> Self {
        Self(u64::from(segment) << 32 | offset)
    }

    pub fn segment(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub fn offset(self) -> u64 {
        self.0 & u64::from(u32::MAX)
    }

    pub fn plus(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes as u64))
    }
}

/// What a message takes in the journal, at most.
#[inline]
pub fn put_record_bytes(payload_bytes: usize) -> u64 {
    (HEADER_BYTES + PUT_BYTES + payload_bytes) as u64
}

/// What a record does to the journal's live contents.
#[derive(Clone, Copy, Default)]
pub struct Gain {
    /// Those added less those removed.
    pub messages: i64,
    /// Of those added.
    pub bytes: u64,
}

/// A record being put together. It is applied whole or not at all.
pub struct Record {
    bytes: Vec<u8>,
    outline: crc32fast::Hasher,
    gain: Gain,
}

impl Record {
    pub fn new() -> Self {
        let mut bytes = Vec::with_capacity(512);
        bytes.resize(HEADER_BYTES, 0);
        Self {
            bytes,
            outline: crc32fast::Hasher::new(),
            gain: Gain::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.len() == HEADER_BYTES
    }

    pub fn stored_bytes(&self) -> u64 {
        self.bytes.len().next_multiple_of(ALIGNMENT) as u64
    }

    /// For puts with so many bytes of properties and body each.
    pub fn reserve_for_puts(&mut self, payloads: impl Iterator<Item = usize>) {
        let bytes: usize = payloads.map(|bytes| PUT_BYTES + bytes).sum();
        self.bytes.reserve(bytes + ALIGNMENT);
    }

    /// Gives the operation's offset in the record.
    pub fn push(&mut self, operation: &Operation<'_>) -> usize {
        let out = &mut self.bytes;
        let offset = out.len();
        match *operation {
            Operation::Put(ref put) => return self.push_put(put, None),
            Operation::Remove {
                queue,
                first,
                count,
            } => {
                self.gain.messages -= i64::from(count);
                out.u32(REMOVE.into()).u32(count).u64(queue).u64(first)
            }
            Operation::Counter { queue, sequence } => {
                out.u64(COUNTER.into()).u64(queue).u64(sequence)
            }
            Operation::Seal => out.u64(SEAL.into()),
        };
        self.outline.update(&out[offset..]);
        offset
    }

    /// A caller who has the body's checksum may spare this a pass over it.
    pub fn push_put(&mut self, put: &Put<'_>, body_checksum: Option<u32>) -> usize {
        let (header, properties, body) = (&put.header, put.properties, put.body);
        if !put.moved {
            self.gain.messages += 1;
            self.gain.bytes += put_record_bytes(properties.len() + body.len());
        }
        let out = &mut self.bytes;
        let offset = out.len();
        out.u8(if put.moved { MOVE } else { PUT })
            .u8(header.priority | if header.pinned { PINNED } else { 0 });
        out.u16(properties.len() as u16).u32(body.len() as u32);
        out.u64(put.queue)
            .u64(header.sequence)
            .u64(header.written.0)
            .u64(header.epoch);
        out.u32(0).bytes(properties).bytes(body);
        let (outline, payload) = out[offset..].split_at_mut(PUT_BYTES);
        let checksum = body_checksum
            .filter(|_| properties.is_empty())
            .unwrap_or_else(|| crc32fast::hash(payload));
        outline[PUT_BYTES - 4..].copy_from_slice(&checksum.to_le_bytes());
        self.outline.update(outline);
        offset
    }

    pub fn close(mut self) -> ClosedRecord {
        let contents_bytes = (self.bytes.len() - HEADER_BYTES) as u32;
        self.bytes.resize(self.stored_bytes() as usize, 0);
        let checksum = self.outline.finalize();
        self.bytes[..4].copy_from_slice(MARKER);
        self.bytes[4..8].copy_from_slice(&contents_bytes.to_le_bytes());
        self.bytes[16..20].copy_from_slice(&checksum.to_le_bytes());
        ClosedRecord {
            bytes: self.bytes,
            gain: self.gain,
        }
    }
}

pub struct ClosedRecord {
    bytes: Vec<u8>,
    pub gain: Gain,
}

/// Covers the salt and the position, so that neither an old record nor a message that looks
/// like one can pass for a record here.
fn header_checksum(salt: u64, position: Position, header: &[u8]) -> u32 {
    // In one piece, since the checksum of a short piece is slow.
    let mut covered = [0; 36];
    covered[..8].copy_from_slice(&salt.to_le_bytes());
    covered[8..16].copy_from_slice(&position.0.to_le_bytes());
    covered[16..].copy_from_slice(&header[..20]);
    crc32fast::hash(&covered)
}

/// Whether `header` is that of a record written at `position`.
pub fn is_sound_header(header: &[u8], salt: u64, position: Position) -> bool {
    header
        .get(20..HEADER_BYTES)
        .is_some_and(|stored| stored == header_checksum(salt, position, header).to_le_bytes())
}

impl ClosedRecord {
    pub fn stored_bytes(&self) -> u64 {
        self.bytes.len() as u64
    }

    pub fn bytes_for(&mut self, salt: u64, position: Position, synced: Position) -> &[u8] {
        self.bytes[8..16].copy_from_slice(&synced.0.to_le_bytes());
        let checksum = header_checksum(salt, position, &self.bytes);
        self.bytes[20..24].copy_from_slice(&checksum.to_le_bytes());
        &self.bytes
    }
}

/// What a segment's salt adds to the checksum of each of its records' headers. One sound header
/// gives it away, so a segment can be read even if every copy of its salt is lost.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp(u32);

impl Stamp {
    pub fn of_salt(salt: u64) -> Self {
        let checksum = |salt| header_checksum(salt, Position(0), &[0; HEADER_BYTES]);
        Self(checksum(salt) ^ checksum(0))
    }
}

/// What looks like a record's header. It is sound if its stamp is its segment's.
pub struct RecordHeader {
    pub stamp: Stamp,
    /// How far the journal was on disk when this was written.
    pub synced: Position,
    position: Position,
    contents_bytes: usize,
    checksum: u32,
}

impl RecordHeader {
    /// `bytes` start at `position`.
    pub fn parse(bytes: &[u8], position: Position) -> Option<Self> {
        let mut header = Self::unstamped(bytes, position)?;
        header.stamp.0 ^= header_checksum(0, position, bytes);
        Some(header)
    }

    /// With the stored checksum in place of the stamp.
    #[inline(always)]
    fn unstamped(bytes: &[u8], position: Position) -> Option<Self> {
        let mut fields = Decoder(bytes.strip_prefix(MARKER)?);
        Some(Self {
            position,
            contents_bytes: fields.u32()? as usize,
            synced: Position(fields.u64()?),
            checksum: fields.u32()?,
            stamp: Stamp(fields.u32()?),
        })
    }

    pub fn stored_bytes(&self) -> usize {
        (HEADER_BYTES + self.contents_bytes).next_multiple_of(ALIGNMENT)
    }

    /// `bytes` are those that it was parsed from. `None` if they end before the record does.
    pub fn record<'a>(&self, bytes: &'a [u8]) -> Option<StoredRecord<'a>> {
        Some(StoredRecord {
            position: self.position,
            synced: self.synced,
            contents: bytes.get(HEADER_BYTES..HEADER_BYTES + self.contents_bytes)?,
            checksum: self.checksum,
        })
    }
}

/// The sound headers anywhere in `bytes`, which start at `position`.
pub fn sound_headers(
    bytes: &[u8],
    stamp: Stamp,
    position: Position,
) -> impl Iterator<Item = (usize, RecordHeader)> {
    (0..bytes.len()).step_by(ALIGNMENT).filter_map(move |at| {
        let header = RecordHeader::parse(&bytes[at..], position.plus(at))?;
        (header.stamp == stamp).then_some((at, header))
    })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Soundness {
    Whole,
    /// Every operation is known, but the properties or body of some message are damaged.
    Outline,
    Unreadable,
}

/// A record whose header is sound.
pub struct StoredRecord<'a> {
    pub position: Position,
    /// How far the journal was on disk when this was written.
    pub synced: Position,
    pub contents: &'a [u8],
    checksum: u32,
}

impl<'a> StoredRecord<'a> {
    /// `bytes` start at `position`.
    fn parse(bytes: &'a [u8], stamp: Stamp, position: Position) -> Option<Self> {
        RecordHeader::parse(bytes, position)
            .filter(|header| header.stamp == stamp)?
            .record(bytes)
    }

    pub fn soundness(&self) -> Soundness {
        let (mut fields, mut outline) = (Decoder(self.contents), crc32fast::Hasher::new());
        let mut soundness = Soundness::Whole;
        while !fields.0.is_empty() {
            let Some(stored) = StoredOperation::decode(&mut fields) else {
                return Soundness::Unreadable;
            };
            outline.update(stored.outline());
            if !stored.has_sound_payload() {
                soundness = Soundness::Outline;
            }
        }
        match outline.finalize() == self.checksum {
            true => soundness,
            false => Soundness::Unreadable,
        }
    }

    pub fn is_whole(&self) -> bool {
        self.soundness() == Soundness::Whole
    }

    pub fn is_seal(&self) -> bool {
        self.contents.first() == Some(&SEAL)
    }

    pub fn stored_bytes(&self) -> usize {
        (HEADER_BYTES + self.contents.len()).next_multiple_of(ALIGNMENT)
    }

    /// For a record that is not unreadable.
    pub fn stored_operations(&self) -> impl Iterator<Item = StoredOperation<'a>> + use<'a> {
        let mut fields = Decoder(self.contents);
        std::iter::from_fn(move || StoredOperation::decode(&mut fields))
    }

    /// Each operation with its position; `None` for one that cannot be read.
    pub fn operations(&self) -> impl Iterator<Item = Option<(Position, Operation<'a>)>> + use<'a> {
        let end = self.position.plus(HEADER_BYTES + self.contents.len());
        let mut fields = Decoder(self.contents);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let position = Position(end.0 - fields.0.len() as u64);
                (position < end).then(|| Some((position, Operation::decode(&mut fields)?)))
            },
        )
    }
}

/// The whole records at the start of `bytes`, which start at `position`, up to a seal.
pub fn whole_records(
    mut bytes: &[u8],
    salt: u64,
    mut position: Position,
) -> impl Iterator<Item = StoredRecord<'_>> {
    let stamp = Stamp::of_salt(salt);
    std::iter::from_fn(move || {
        let record = StoredRecord::parse(bytes, stamp, position).filter(StoredRecord::is_whole)?;
        bytes = if record.is_seal() {
            &[]
        } else {
            bytes.get(record.stored_bytes()..)?
        };
        position = position.plus(record.stored_bytes());
        Some(record)
    })
}

/// The same for `bytes` that are known to be whole records and nothing else.
pub fn known_records(
    mut bytes: &[u8],
    mut position: Position,
) -> impl Iterator<Item = StoredRecord<'_>> {
    std::iter::from_fn(move || {
        let record = RecordHeader::unstamped(bytes, position)?.record(bytes)?;
        bytes = bytes.get(record.stored_bytes()..).unwrap_or_default();
        position = position.plus(record.stored_bytes());
        Some(record)
    })
}
