//! The frame that carries messages.

use crate::codec::{Decoder, Encoder};
use crate::hub::{
    Delivery, Header, MAX_PRIORITY, Message, Outgoing, Properties, Reader, Select, Timestamp,
};
use crate::{Error, ErrorKind};

use super::mark::Position;
use super::{BATCH, HEADER_BYTES, seal};

/// The limit on the payload of a batch that has more than one message.
pub const BATCH_BYTES: usize = 256 << 10;
const BATCH_HEAD_BYTES: usize = 16;
const MESSAGE_HEAD_BYTES: usize = 24;
const MAX_PROPERTIES_BYTES: usize = 8192;

const DURABLE: u8 = 1;
const PINNED: u8 = 2;
const SEEN: u8 = 4;

/// The longest payload that a queue with this limit on a body can need.
pub fn frame_bytes_for(max_body_bytes: usize) -> usize {
    BATCH_BYTES.max(BATCH_HEAD_BYTES + MESSAGE_HEAD_BYTES + MAX_PROPERTIES_BYTES + max_body_bytes)
}

/// A payload, which has not been checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Batch<'a>(pub &'a [u8]);

/// A message on its way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Carried<'a> {
    pub position: Position,
    /// When it came on its sender's queue.
    pub written: Option<Timestamp>,
    pub priority: u8,
    pub is_durable: bool,
    pub is_pinned: bool,
    /// Someone may have read it before.
    pub was_seen: bool,
    /// In their stored form.
    pub properties: &'a [u8],
    pub body: &'a [u8],
}

impl<'a> Batch<'a> {
    /// Adds all of its messages, or some and then fails.
    pub fn unpack(self, messages: &mut Vec<Carried<'a>>) -> Result<(), String> {
        let mut unpack = || {
            let mut fields = Decoder(self.0);
            let (queue, epoch) = (fields.u64()?, fields.u64()?);
            while !fields.0.is_empty() {
                messages.push(Carried::decode(queue, epoch, &mut fields)?);
            }
            Some(())
        };
        unpack().ok_or_else(|| "a batch is malformed".into())
    }
}

impl<'a> Carried<'a> {
    /// All but the properties and the body.
    #[inline]
    pub fn of(position: Position, header: &Header) -> Self {
        Self {
            position,
            written: Some(header.written),
            priority: header.priority,
            is_durable: header.durable,
            is_pinned: header.pinned,
            was_seen: header.deliveries > 1 || header.recovered,
            properties: &[],
            body: &[],
        }
    }

    /// For a client, whose positions mean nothing.
    pub fn of_client(body: &'a [u8]) -> Self {
        let position = Position {
            sequence: 1,
            ..Position::default()
        };
        Self {
            position,
            body,
            ..Self::default()
        }
    }

    /// A frame with just this message.
    pub fn to_frame(&self) -> Vec<u8> {
        let mut batch = BatchWriter::default();
        batch.push(self);
        batch.finish()
    }

    pub fn to_message(&self) -> Message {
        let header = Header {
            sequence: self.position.sequence,
            epoch: self.position.epoch,
            written: self.written.unwrap_or_else(Timestamp::now),
            body_bytes: self.body.len(),
            priority: self.priority,
            durable: self.is_durable,
            pinned: self.is_pinned,
            deliveries: 1,
            recovered: self.was_seen,
        };
        Message {
            header,
            properties: self.properties.into(),
            body: self.body.into(),
        }
    }

    #[inline]
    fn decode(queue: u64, epoch: u64, fields: &mut Decoder<'a>) -> Option<Self> {
        let (sequence, written) = (fields.u64()?, fields.u64()?);
        let (flags, priority) = (fields.u8()?, fields.u8()?);
        let (properties_bytes, body_bytes) = (fields.u16()?, fields.u32()?);
        (sequence != 0 && priority <= MAX_PRIORITY).then_some(Self {
            position: Position {
                queue,
                epoch,
                sequence,
            },
            written: (written != 0).then_some(Timestamp(written)),
            priority,
            is_durable: flags & DURABLE != 0,
            is_pinned: flags & PINNED != 0,
            was_seen: flags & SEEN != 0,
            properties: fields.bytes(properties_bytes.into())?,
            body: fields.bytes(body_bytes as usize)?,
        })
    }

    /// `None` if its properties are malformed.
    #[inline]
    pub fn to_outgoing(self) -> Option<Outgoing<'a>> {
        let mut properties = Properties::decode(self.properties)?;
        properties.first_written = properties.first_written.or(self.written);
        properties.origin = &[];
        Some(Outgoing {
            priority: self.priority,
            durable: self.is_durable.then_some(true),
            pinned: self.is_pinned,
            properties,
            ..Outgoing::new(self.body)
        })
    }
}

pub struct BatchWriter {
    frame: Vec<u8>,
    first: Option<Position>,
}

impl Default for BatchWriter {
    fn default() -> Self {
        Self {
            frame: vec![0; HEADER_BYTES + BATCH_HEAD_BYTES],
            first: None,
        }
    }
}

impl BatchWriter {
    pub fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    /// Writes all but the body. False if the message belongs in another batch.
    #[inline]
    fn begin(&mut self, message: &Carried<'_>, body_bytes: usize) -> bool {
        let bytes = MESSAGE_HEAD_BYTES + message.properties.len() + body_bytes;
        let fits = self.frame.len() + bytes <= HEADER_BYTES + BATCH_BYTES;
        if self
            .first
            .is_some_and(|first| !fits || !first.shares_run_with(message.position))
        {
            return false;
        }
        let flags = u8::from(message.is_durable) * DURABLE
            + u8::from(message.is_pinned) * PINNED
            + u8::from(message.was_seen) * SEEN;
        let out = self.frame.u64(message.position.sequence);
        out.u64(message.written.map_or(0, |time| time.0));
        out.u8(flags).u8(message.priority);
        out.u16(message.properties.len() as u16)
            .u32(body_bytes as u32);
        out.bytes(message.properties);
        true
    }

    /// False if the message belongs in another batch.
    pub fn push(&mut self, message: &Carried<'_>) -> bool {
        let fits = self.begin(message, message.body.len());
        if fits {
            self.frame.bytes(message.body);
            self.first.get_or_insert(message.position);
        }
        fits
    }

    /// Holds the queue's next message and adds it, unless there is none or it belongs in another
    /// batch. `admit` gives its position and what to return, or an error that leaves it untouched.
    #[inline]
    pub fn take<T>(
        &mut self,
        reader: &mut Reader,
        admit: impl FnOnce(&Delivery<'_>) -> crate::Result<(Position, T)>,
    ) -> crate::Result<Option<T>> {
        let length = self.frame.len();
        let taken = reader.hold_with(&Select::FIRST, |found| {
            let (header, (position, value)) = (found.header(), admit(found)?);
            let message = Carried {
                properties: found.stored_properties(),
                ..Carried::of(position, header)
            };
            if !self.begin(&message, header.body_bytes) {
                return Err(Error::new(ErrorKind::BufferTooSmall, "the batch is full"));
            }
            found.append_body(&mut self.frame)?;
            Ok((position, value))
        });
        match taken {
            Ok(taken) => Ok(taken.map(|(position, value)| {
                self.first.get_or_insert(position);
                value
            })),
            Err(error) => {
                self.frame.truncate(length);
                // What is in the batch goes first. The next batch meets the error again.
                if self.is_empty() {
                    Err(error)
                } else {
                    Ok(None)
                }
            }
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        let Position { queue, epoch, .. } = self.first.unwrap_or_default();
        self.frame[HEADER_BYTES..][..8].copy_from_slice(&queue.to_le_bytes());
        self.frame[HEADER_BYTES + 8..][..8].copy_from_slice(&epoch.to_le_bytes());
        seal(self.frame, BATCH)
    }
}
