//! The operations that a record holds, and reading them.

use super::record::PUT_BYTES;
use crate::codec::Decoder;
use crate::message::{Header, MAX_BODY_BYTES, MAX_PRIORITY, Timestamp};

const MAX_PROPERTIES_BYTES: u16 = 8192;
const SEQUENCE_LIMIT: u64 = 1 << 56;

pub const PUT: u8 = 1;
pub const MOVE: u8 = 2;
pub const REMOVE: u8 = 3;
pub const COUNTER: u8 = 4;
pub const SEAL: u8 = 5;
pub const PINNED: u8 = 0x80;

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
    /// Its queue, and the highest sequence number that it names.
    pub fn reach(&self) -> Option<(u64, u64)> {
        match *self {
            Self::Put(put) => Some((put.queue, put.header.sequence)),
            Self::Remove {
                queue,
                first,
                count,
            } => Some((queue, (first + u64::from(count)).saturating_sub(1))),
            Self::Counter { queue, sequence } => Some((queue, sequence)),
            Self::Seal => None,
        }
    }

    /// The whole length of the put that starts with these `PUT_BYTES`.
    pub fn put_length(start: &[u8]) -> Option<usize> {
        let mut fields = Decoder(start.get(2..)?);
        let (properties_bytes, body_bytes) = (usize::from(fields.u16()?), fields.u32()? as usize);
        (body_bytes <= MAX_BODY_BYTES).then_some(PUT_BYTES + properties_bytes + body_bytes)
    }

    #[inline(always)]
    pub fn decode(fields: &mut Decoder<'a>) -> Option<Self> {
        let (kind, priority, properties_bytes, count) =
            (fields.u8()?, fields.u8()?, fields.u16()?, fields.u32()?);
        if kind == SEAL {
            return Some(Self::Seal);
        }
        let (queue, sequence) = (
            fields.u64()?,
            fields.u64().filter(|&sequence| sequence < SEQUENCE_LIMIT)?,
        );
        match kind {
            REMOVE if sequence + u64::from(count) <= SEQUENCE_LIMIT => Some(Self::Remove {
                queue,
                first: sequence,
                count,
            }),
            COUNTER => Some(Self::Counter { queue, sequence }),
            PUT | MOVE
                if sequence != 0
                    && priority & !PINNED <= MAX_PRIORITY
                    && properties_bytes <= MAX_PROPERTIES_BYTES
                    && count as usize <= MAX_BODY_BYTES =>
            {
                let (written, epoch, _checksum) =
                    (Timestamp(fields.u64()?), fields.u64()?, fields.u32()?);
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

/// An operation with the bytes that it was read from.
pub struct StoredOperation<'a> {
    pub operation: Operation<'a>,
    bytes: &'a [u8],
}

impl<'a> StoredOperation<'a> {
    #[inline(always)]
    pub fn decode(fields: &mut Decoder<'a>) -> Option<Self> {
        let start = fields.0;
        let operation = Operation::decode(fields)?;
        let bytes = &start[..start.len() - fields.0.len()];
        Some(Self { operation, bytes })
    }

    /// All but a message's properties and body, which have a checksum of their own. So damage to
    /// one message spares the rest of its record, and still tells which message it was.
    pub(super) fn outline(&self) -> &'a [u8] {
        &self.bytes[..self.bytes.len().min(PUT_BYTES)]
    }

    pub fn has_sound_payload(&self) -> bool {
        self.bytes
            .split_at_checked(PUT_BYTES)
            .is_none_or(|(outline, payload)| {
                outline.ends_with(&crc32fast::hash(payload).to_le_bytes())
            })
    }
}
