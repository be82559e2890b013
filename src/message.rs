//! What a message carries besides its body.

/// The longest body.
pub const MAX_BODY_BYTES: usize = 100 << 20;
/// The highest priority; 0 is the lowest.
pub const MAX_PRIORITY: u8 = 99;

/// A moment in system time: nanoseconds since 1970 UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub u64);

impl Timestamp {
    pub fn now() -> Self {
        todo!()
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
}

impl<'a> Properties<'a> {
    /// Appends the stored form, which `docs/format.md` describes.
    pub fn encode(&self, _out: &mut Vec<u8>) -> crate::Result<()> {
        todo!()
    }

    /// Reads the stored form; `None` if it is malformed.
    pub fn decode(_bytes: &'a [u8]) -> Option<Self> {
        todo!()
    }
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
