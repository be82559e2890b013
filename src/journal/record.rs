//! The bytes of a journal record. `docs/format.md` has the tables.

use crate::codec::{Decoder, Encoder};
use crate::message::{Header, Timestamp};

pub const HEADER_BYTES: usize = 24;
pub const PUT_BYTES: usize = 40;
pub const REMOVAL_RECORD_BYTES: u64 = 48;
pub const SEAL_RECORD_BYTES: u64 = 32;
pub const ALIGNMENT: usize = 8;
const MARKER: &[u8; 4] = b"IQRr";

const PUT: u8 = 1;
const MOVE: u8 = 2;
const REMOVE: u8 = 3;
const COUNTER: u8 = 4;
const SEAL: u8 = 5;
const PINNED: u8 = 0x80;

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

#[derive(Debug, Clone, Copy)]
pub struct Put<'a> {
    pub queue: u64,
    pub header: Header,
    pub properties: &'a [u8],
    pub body: &'a [u8],
    /// A copy of a message that an older segment held.
    pub moved: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum Operation<'a> {
    Put(Put<'a>),
    Remove {
        queue: u64,
        first: u64,
        count: u32,
    },
    /// The queue's sequence numbers have reached this.
    Counter {
        queue: u64,
        sequence: u64,
    },
    /// The journal goes on in the next segment.
    Seal,
}

impl<'a> Operation<'a> {
    /// The whole length of the put that starts with these `PUT_BYTES`.
    pub fn put_length(start: &[u8]) -> Option<usize> {
        let mut fields = Decoder(start.get(2..)?);
        Some(PUT_BYTES + usize::from(fields.u16()?) + fields.u32()? as usize)
    }

    pub fn decode(fields: &mut Decoder<'a>) -> Option<Self> {
        let (kind, priority, properties_bytes, count) =
            (fields.u8()?, fields.u8()?, fields.u16()?, fields.u32()?);
        if kind == SEAL {
            return Some(Self::Seal);
        }
        let (queue, sequence) = (
            fields.u64()?,
            fields.u64().filter(|&sequence| sequence < 1 << 56)?,
        );
        match kind {
            REMOVE => Some(Self::Remove {
                queue,
                first: sequence,
                count,
            }),
            COUNTER => Some(Self::Counter { queue, sequence }),
            PUT | MOVE => {
                let (written, epoch) = (Timestamp(fields.u64()?), fields.u64()?);
                let header = Header {
                    sequence,
                    epoch,
                    written,
                    body_bytes: count as usize,
                    priority: priority & !PINNED,
                    durable: true,
                    pinned: priority & PINNED != 0,
                    deliveries: 0,
                    recovered: true,
                };
                let (properties, body) = (
                    fields.bytes(properties_bytes.into())?,
                    fields.bytes(count as usize)?,
                );
                Some(Self::Put(Put {
                    queue,
                    header,
                    properties,
                    body,
                    moved: kind == MOVE,
                }))
            }
            _ => None,
        }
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
    gain: Gain,
}

impl Record {
    pub fn new() -> Self {
        let mut bytes = Vec::with_capacity(512);
        bytes.resize(HEADER_BYTES, 0);
        Self {
            bytes,
            gain: Gain::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.len() == HEADER_BYTES
    }

    pub fn stored_bytes(&self) -> u64 {
        self.bytes.len().next_multiple_of(ALIGNMENT) as u64
    }

    /// Gives the operation's offset in the record.
    pub fn push(&mut self, operation: &Operation<'_>) -> usize {
        match *operation {
            Operation::Put(put) if !put.moved => {
                self.gain.messages += 1;
                self.gain.bytes += put_record_bytes(put.properties.len() + put.body.len());
            }
            Operation::Remove { count, .. } => self.gain.messages -= i64::from(count),
            _ => {}
        }
        let out = &mut self.bytes;
        let offset = out.len();
        match *operation {
            Operation::Put(Put {
                queue,
                header,
                properties,
                body,
                moved,
            }) => {
                out.u8(if moved { MOVE } else { PUT })
                    .u8(header.priority | if header.pinned { PINNED } else { 0 });
                out.u16(properties.len() as u16).u32(body.len() as u32);
                out.u64(queue)
                    .u64(header.sequence)
                    .u64(header.written.0)
                    .u64(header.epoch);
                out.bytes(properties).bytes(body)
            }
            Operation::Remove {
                queue,
                first,
                count,
            } => out.u32(REMOVE.into()).u32(count).u64(queue).u64(first),
            Operation::Counter { queue, sequence } => {
                out.u64(COUNTER.into()).u64(queue).u64(sequence)
            }
            Operation::Seal => out.u64(SEAL.into()),
        };
        offset
    }

    /// Checksums the contents, which is best done before taking the journal's lock.
    pub fn close(mut self) -> ClosedRecord {
        let contents = &self.bytes[HEADER_BYTES..];
        let (contents_bytes, checksum) = (contents.len() as u32, crc32fast::hash(contents));
        self.bytes.resize(self.stored_bytes() as usize, 0);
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
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(&salt.to_le_bytes());
    checksum.update(&position.0.to_le_bytes());
    checksum.update(&header[..20]);
    checksum.finalize()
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

/// A record whose header is sound.
pub struct StoredRecord<'a> {
    pub position: Position,
    /// How far the journal was on disk when this was written.
    pub synced: Position,
    contents: &'a [u8],
    checksum: u32,
}

impl<'a> StoredRecord<'a> {
    /// `bytes` start at `position`.
    pub fn parse(bytes: &'a [u8], salt: u64, position: Position) -> Option<Self> {
        let mut fields = Decoder(bytes.strip_prefix(MARKER)?);
        let (contents_bytes, synced, checksum) =
            (fields.u32()?, Position(fields.u64()?), fields.u32()?);
        fields
            .u32()
            .filter(|_| is_sound_header(bytes, salt, position))?;
        Some(Self {
            position,
            synced,
            contents: fields.bytes(contents_bytes as usize)?,
            checksum,
        })
    }

    pub fn is_whole(&self) -> bool {
        crc32fast::hash(self.contents) == self.checksum
    }

    pub fn is_seal(&self) -> bool {
        self.contents.first() == Some(&SEAL)
    }

    pub fn stored_bytes(&self) -> usize {
        (HEADER_BYTES + self.contents.len()).next_multiple_of(ALIGNMENT)
    }

    /// Each operation with its position; `None` for one that cannot be read.
    pub fn operations(&self) -> impl Iterator<Item = Option<(Position, Operation<'a>)>> + use<'a> {
        let end = self.position.plus(HEADER_BYTES + self.contents.len());
        let mut fields = Decoder(self.contents);
        std::iter::from_fn(move || {
            let position = Position(end.0 - fields.0.len() as u64);
            (position < end).then(|| Some((position, Operation::decode(&mut fields)?)))
        })
    }
}

/// The whole records at the start of `bytes`, which start at `position`, up to a seal.
pub fn whole_records(
    mut bytes: &[u8],
    salt: u64,
    mut position: Position,
) -> impl Iterator<Item = StoredRecord<'_>> {
    std::iter::from_fn(move || {
        let record = StoredRecord::parse(bytes, salt, position).filter(StoredRecord::is_whole)?;
        bytes = if record.is_seal() {
            &[]
        } else {
            bytes.get(record.stored_bytes()..)?
        };
        position = position.plus(record.stored_bytes());
        Some(record)
    })
}
