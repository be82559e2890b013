//! What a message carries besides its body.

use crate::codec::{Decoder, Encoder};
use crate::sys::clock;
use crate::{Error, ErrorKind, Result};

/// The longest body.
pub const MAX_BODY_BYTES: usize = 100 << 20;
/// The highest priority; 0 is the lowest.
pub const MAX_PRIORITY: u8 = 99;
/// The longest [`Properties::reason`].
pub const MAX_REASON_BYTES: usize = 255;

/// A moment in system time: nanoseconds since 1970 UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub u64);

impl Timestamp {
    pub fn now() -> Self {
        Self(clock::precise())
    }
}

/// A message's optional fields. An empty or zero field takes no room.
/// Each byte string holds up to 255 bytes, except `tagged`, which holds up to 4,096.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Properties<'a> {
    pub source_node: &'a [u8],
    pub destination_node: &'a [u8],
    pub message_type: u16,
    /// When the message was first written, if that was on another queue.
    pub first_written: Option<Timestamp>,
    /// From this moment the message is dropped and counted as lost, unless a reader holds it.
    pub expires: Option<Timestamp>,
    pub message_id: &'a [u8],
    pub correlation_id: &'a [u8],
    pub reply_to: &'a [u8],
    /// Says which API's data is in `tagged`.
    pub tag: u16,
    pub tagged: &'a [u8],
    /// For operators: why the message is on a dead-letter queue, or is otherwise out of its way.
    pub reason: &'a [u8],
    /// For the router: which message of another queue this one stands for.
    pub origin: &'a [u8],
}

const SOURCE_NODE: u8 = 1;
const DESTINATION_NODE: u8 = 2;
const MESSAGE_TYPE: u8 = 3;
const FIRST_WRITTEN: u8 = 4;
const EXPIRES: u8 = 5;
const MESSAGE_ID: u8 = 6;
const CORRELATION_ID: u8 = 7;
const REPLY_TO: u8 = 8;
const TAG: u8 = 9;
const TAGGED: u8 = 10;
const REASON: u8 = 11;
const ORIGIN: u8 = 12;

impl<'a> Properties<'a> {
    /// Takes as much of `text` as fits.
    pub fn set_reason(&mut self, text: &'a str) {
        self.reason = &text.as_bytes()[..text.floor_char_boundary(MAX_REASON_BYTES)];
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        let bytes = self.source_node.len()
            | self.destination_node.len()
            | self.message_id.len()
            | self.correlation_id.len()
            | self.reply_to.len()
            | self.tagged.len()
            | self.reason.len()
            | self.origin.len();
        bytes == 0
            && self.message_type | self.tag == 0
            && self.first_written.is_none()
            && self.expires.is_none()
    }

    /// Appends the stored form, which `docs/format.md` describes.
    #[inline(always)]
    pub fn encode(&self, out: &mut impl Encoder) -> Result<()> {
        // Not a loop, which the compiler would not unroll to drop the fields that a layer never sets.
        put(out, SOURCE_NODE, "source node", self.source_node, 255)?;
        put(
            out,
            DESTINATION_NODE,
            "destination node",
            self.destination_node,
            255,
        )?;
        put(out, MESSAGE_ID, "message id", self.message_id, 255)?;
        put(
            out,
            CORRELATION_ID,
            "correlation id",
            self.correlation_id,
            255,
        )?;
        put(out, REPLY_TO, "reply address", self.reply_to, 255)?;
        put(out, TAGGED, "tagged area", self.tagged, 4096)?;
        put(out, REASON, "reason", self.reason, MAX_REASON_BYTES)?;
        put(out, ORIGIN, "origin", self.origin, 255)?;
        for (field, number) in [(MESSAGE_TYPE, self.message_type), (TAG, self.tag)] {
            if number != 0 {
                out.u8(field).counted(&number.to_le_bytes());
            }
        }
        for (field, time) in [(FIRST_WRITTEN, self.first_written), (EXPIRES, self.expires)] {
            if let Some(time) = time {
                out.u8(field).counted(&time.0.to_le_bytes());
            }
        }
        Ok(())
    }

    /// Reads the stored form; `None` if it is malformed.
    #[inline(always)]
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let mut properties = Self::default();
        let mut fields = Decoder(bytes);
        while let Some(field) = fields.u8() {
            properties.set(field, fields.counted()?)?;
        }
        Some(properties)
    }

    #[inline(always)]
    fn set(&mut self, field: u8, value: &'a [u8]) -> Option<()> {
        match field {
            SOURCE_NODE => self.source_node = value,
            DESTINATION_NODE => self.destination_node = value,
            MESSAGE_TYPE => self.message_type = Decoder(value).u16()?,
            FIRST_WRITTEN => self.first_written = Some(Timestamp(Decoder(value).u64()?)),
            EXPIRES => self.expires = Some(Timestamp(Decoder(value).u64()?)),
            MESSAGE_ID => self.message_id = value,
            CORRELATION_ID => self.correlation_id = value,
            REPLY_TO => self.reply_to = value,
            TAG => self.tag = Decoder(value).u16()?,
            TAGGED => self.tagged = value,
            REASON => self.reason = value,
            ORIGIN => self.origin = value,
            _ => {}
        }
        Some(())
    }
}

#[inline(always)]
fn put(out: &mut impl Encoder, field: u8, name: &str, value: &[u8], limit: usize) -> Result<()> {
    if value.len() > limit {
        return Err(too_long(name, value.len(), limit));
    }
    if !value.is_empty() {
        out.u8(field).counted(value);
    }
    Ok(())
}

#[cold]
fn too_long(field: &str, bytes: usize, limit: usize) -> Error {
    let detail = format!("the {field} has {bytes} bytes; the limit is {limit}");
    Error::new(ErrorKind::InvalidArgument, detail)
}

/// A message to write.
#[derive(Debug, Clone, Copy, Default)]
pub struct Outgoing<'a> {
    pub body: &'a [u8],
    pub priority: u8,
    /// Whether it goes to the journal; `None` follows the queue.
    pub durable: Option<bool>,
    /// Never dropped to make room on a volatile queue.
    pub pinned: bool,
    /// Neither the queue's limits on messages and bytes refuse it, nor the end of a temporary queue.
    /// Once there, it counts as any other.
    pub beyond_limits: bool,
    pub properties: Properties<'a>,
}

impl<'a> Outgoing<'a> {
    pub fn new(body: &'a [u8]) -> Self {
        Self {
            body,
            ..Self::default()
        }
    }
}

/// A message's fixed fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Header {
    /// Counts from 1 on each queue.
    pub sequence: u64,
    /// Random for each building of the region, which may reuse sequence numbers.
    pub epoch: u64,
    pub written: Timestamp,
    pub body_bytes: usize,
    pub priority: u8,
    pub durable: bool,
    pub pinned: bool,
    /// How often it has been read since the region was built, this read included.
    pub deliveries: u32,
    /// It was restored from the journal, so it may have been read before.
    pub recovered: bool,
}

/// A copy of a message.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    pub header: Header,
    pub body: Vec<u8>,
    /// In their stored form.
    pub properties: Vec<u8>,
}

impl Message {
    pub fn properties(&self) -> Properties<'_> {
        Properties::decode(&self.properties).unwrap_or_default()
    }

    /// What writes a copy of it, on another queue.
    pub fn to_outgoing(&self) -> Outgoing<'_> {
        let mut properties = self.properties();
        properties.first_written.get_or_insert(self.header.written);
        Outgoing {
            priority: self.header.priority,
            durable: Some(self.header.durable),
            pinned: self.header.pinned,
            properties,
            ..Outgoing::new(&self.body)
        }
    }
}
