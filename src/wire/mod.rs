//! The frames of the router's protocol, to and from bytes. `docs/protocol.md` describes them.

mod batch;
pub mod mark;

use std::time::Duration;

use crate::ErrorKind;
use crate::codec::{Decoder, Encoder};
use crate::service::{Disposal, Fault, Rc};

pub use batch::{BATCH_BYTES, Batch, BatchWriter, Carried, frame_bytes_for};
use mark::Mark;

pub const GREETING: [u8; 4] = *b"IQRP";
pub const VERSION: u16 = 1;
pub const HEADER_BYTES: usize = 9;
/// The limit on the payload of any frame but a batch or a status.
pub const SHORT_FRAME_BYTES: usize = 1024;
pub const MAX_NODE_BYTES: usize = 64;
const MAX_QUEUE_BYTES: usize = 16;
/// Of a channel or a queue manager.
const MAX_MQ_NAME_BYTES: usize = 48;
/// Of a queue of the queue server.
const MAX_SERVED_NAME_BYTES: usize = 255;
const MAX_STREAM_BYTES: usize = 160;
const MAX_TEXT_BYTES: usize = 900;
const CHANNEL_PREFIX: &str = "mq:";

pub const OPEN: u8 = 1;
const OPENED: u8 = 2;
const REFUSED: u8 = 3;
const BATCH: u8 = 4;
const CONFIRM: u8 = 5;
const FETCH: u8 = 6;
pub const HEARTBEAT: u8 = 7;
const WAITING: u8 = 8;
const STATUS: u8 = 9;
const DECLINED: u8 = 10;
const CLOSE: u8 = 11;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Write = 1,
    Read = 2,
    Status = 3,
    /// To write to an MQ channel's receiver.
    Channel = 4,
    /// To learn whether that would be allowed.
    Ping = 5,
    Enqueue = 6,
    Dequeue = 7,
    /// To open a queue of a SAS collection, or with no queue to learn whether that would be allowed.
    Station = 8,
}

impl Purpose {
    /// Whether it is the queue server's.
    pub fn is_service(self) -> bool {
        matches!(self, Self::Enqueue | Self::Dequeue | Self::Station)
    }
}

/// Stands for a channel where queues are named, whose names are in upper case.
pub fn channel_title(name: &str) -> String {
    format!("{CHANNEL_PREFIX}{name}")
}

pub fn channel_of(title: &str) -> Option<&str> {
    title.strip_prefix(CHANNEL_PREFIX)
}

/// As the protocol allows it.
pub fn node_name(name: &str) -> String {
    let characters = name.chars().filter(char::is_ascii_graphic);
    String::from_iter(characters.take(MAX_NODE_BYTES)).to_ascii_uppercase()
}

/// `ALPHA` for `alpha.plant.example`, as a message's header has it.
pub fn short_name(node: &str) -> &str {
    node.split('.').next().unwrap_or_default()
}

pub fn host_name() -> String {
    let name = crate::sys::processes::host_name();
    node_name(short_name(&String::from_utf8_lossy(&name)))
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Open {
    /// The highest that the opener speaks.
    pub version: u16,
    pub purpose: Purpose,
    /// A full queue is to be refused, and not waited for.
    pub is_impatient: bool,
    /// Zero for none.
    pub heartbeat: Duration,
    pub node: String,
    /// Or the channel.
    pub queue: String,
    /// Empty for a connection that nothing will resume.
    pub stream: String,
    /// How the queue server is to open the queue, in words of its layer.
    pub terms: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Opened {
    pub version: u16,
    /// The mark outlives a reboot, whatever the messages were at their sender.
    pub is_journaled: bool,
    pub max_body_bytes: u32,
    pub node: String,
    pub mark: Mark,
    /// The queue manager at a channel's end, and otherwise empty.
    pub manager: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Code {
    Failed = 1,
    Protocol,
    NotAllowed,
    NoQueue,
    Full,
    TooLong,
    Busy,
    Closing,
}

/// A router's last word. It has not taken, and will not take, what it has not confirmed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    pub code: Code,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Frame<'a> {
    Open(Open),
    Opened(Opened),
    Refused(Refusal),
    Batch(Batch<'a>),
    /// So many more messages, from the oldest.
    Confirm(u32),
    Fetch {
        count: u32,
        wait: Duration,
    },
    Heartbeat,
    Waiting(String),
    Status(&'a [u8]),
    /// The queue server has not done what was asked, and the connection goes on.
    Declined(Fault),
    Close(Disposal),
}

impl Refusal {
    pub fn new(code: Code, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { code, text }
    }
}

impl From<&crate::Error> for Refusal {
    fn from(error: &crate::Error) -> Self {
        use ErrorKind::*;
        let code = match error.kind() {
            HubNotFound | QueueNotFound | QueueDeleting => Code::NoQueue,
            QueueFull | RegionFull | ContainerFull | DiskFull => Code::Full,
            MessageTooLarge => Code::TooLong,
            TooManyReaders | TooManyProcesses | Stalled => Code::Busy,
            _ => Code::Failed,
        };
        Self::new(code, error.to_string())
    }
}

pub struct Header {
    pub payload_bytes: usize,
    pub kind: u8,
    checksum: u32,
}

fn checksum(kind: u8, payload: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&[kind]);
    hasher.update(payload);
    hasher.finalize()
}

impl Header {
    pub fn decode([a, b, c, d, kind, e, f, g, h]: [u8; HEADER_BYTES]) -> Result<Self, String> {
        if !(OPEN..=CLOSE).contains(&kind) {
            return Err("the peer does not speak IQR's protocol".into());
        }
        Ok(Self {
            payload_bytes: u32::from_le_bytes([a, b, c, d]) as usize,
            kind,
            checksum: u32::from_le_bytes([e, f, g, h]),
        })
    }

    /// Whether it may be longer than [`SHORT_FRAME_BYTES`].
    pub fn may_be_long(&self) -> bool {
        matches!(self.kind, BATCH | STATUS)
    }

    pub fn check(&self, payload: &[u8]) -> Result<(), String> {
        match checksum(self.kind, payload) == self.checksum {
            true => Ok(()),
            false => Err("a frame was damaged on its way".into()),
        }
    }
}

/// Fills in the header that `frame` has left room for.
pub fn seal(mut frame: Vec<u8>, kind: u8) -> Vec<u8> {
    let (header, payload) = frame.split_at_mut(HEADER_BYTES);
    header[..4].copy_from_slice(&(payload.len() as u32).to_le_bytes());
    header[4] = kind;
    header[5..].copy_from_slice(&checksum(kind, payload).to_le_bytes());
    frame
}

fn milliseconds(time: Duration) -> u32 {
    time.as_millis().try_into().unwrap_or(u32::MAX)
}

fn cut(text: &str) -> &[u8] {
    &text.as_bytes()[..text.floor_char_boundary(MAX_TEXT_BYTES)]
}

fn time(fields: &mut Decoder<'_>) -> Option<Duration> {
    Some(Duration::from_millis(fields.u32()?.into()))
}

fn name(fields: &mut Decoder<'_>, limit: usize) -> Option<String> {
    let bytes = fields.counted()?;
    let is_sound = bytes.len() <= limit && bytes.iter().all(u8::is_ascii_graphic);
    is_sound.then(|| String::from_utf8_lossy(bytes).into_owned())
}

fn text(fields: &mut Decoder<'_>) -> Option<String> {
    Some(String::from_utf8_lossy(fields.counted()?).into_owned())
}

impl Open {
    fn decode(fields: &mut Decoder<'_>) -> Option<Self> {
        use Purpose::*;
        let version = fields.u16().filter(|&version| version > 0)?;
        let number = usize::from(fields.u8()?);
        let purposes = [
            Write, Read, Status, Channel, Ping, Enqueue, Dequeue, Station,
        ];
        let purpose = *purposes.get(number.checked_sub(1)?)?;
        Some(Self {
            version,
            purpose,
            is_impatient: fields.u8()? & 1 != 0,
            heartbeat: time(fields)?,
            node: name(fields, MAX_NODE_BYTES)?.to_ascii_uppercase(),
            queue: match purpose {
                Channel | Ping => name(fields, MAX_MQ_NAME_BYTES)?,
                Enqueue | Dequeue | Station => name(fields, MAX_SERVED_NAME_BYTES)?,
                _ => name(fields, MAX_QUEUE_BYTES)?.to_ascii_uppercase(),
            },
            stream: name(fields, MAX_STREAM_BYTES)?,
            terms: match purpose.is_service() {
                true => name(fields, MAX_STREAM_BYTES)?,
                false => String::new(),
            },
        })
    }

    /// What it asks for, as the log and the hub's marks name it.
    pub fn title(&self) -> String {
        match self.purpose {
            Purpose::Channel | Purpose::Ping => channel_title(&self.queue),
            _ => self.queue.clone(),
        }
    }
}

impl<'a> Frame<'a> {
    pub fn encode(&self) -> Vec<u8> {
        let mut frame = vec![0; HEADER_BYTES];
        let out = &mut frame;
        let (kind, _) = match self {
            Self::Open(open) => {
                out.u16(open.version).u8(open.purpose as u8);
                out.u8(open.is_impatient.into())
                    .u32(milliseconds(open.heartbeat));
                out.counted(open.node.as_bytes())
                    .counted(open.queue.as_bytes());
                out.counted(open.stream.as_bytes());
                if open.purpose.is_service() {
                    out.counted(open.terms.as_bytes());
                }
                (OPEN, out)
            }
            Self::Opened(opened) => {
                out.u16(opened.version).u8(opened.is_journaled.into());
                opened.mark.encode(out.u32(opened.max_body_bytes));
                out.counted(opened.node.as_bytes());
                if !opened.manager.is_empty() {
                    out.counted(opened.manager.as_bytes());
                }
                (OPENED, out)
            }
            Self::Refused(Refusal { code, text }) => {
                (REFUSED, out.u8(*code as u8).counted(cut(text)))
            }
            Self::Batch(batch) => (BATCH, out.bytes(batch.0)),
            Self::Confirm(count) => (CONFIRM, out.u32(*count)),
            Self::Fetch { count, wait } => (FETCH, out.u32(*count).u32(milliseconds(*wait))),
            Self::Heartbeat => (HEARTBEAT, out),
            Self::Waiting(text) => (WAITING, out.counted(cut(text))),
            Self::Status(json) => (STATUS, out.bytes(json)),
            Self::Declined(Fault { rc, text }) => (DECLINED, out.u8(*rc as u8).counted(cut(text))),
            Self::Close(disposal) => (CLOSE, out.u8(*disposal as u8)),
        };
        seal(frame, kind)
    }

    pub fn decode(kind: u8, payload: &'a [u8]) -> Result<Self, String> {
        Self::decode_fields(kind, &mut Decoder(payload))
            .ok_or_else(|| format!("a frame of kind {kind} is malformed"))
    }

    /// Bytes after the known fields are left for later versions.
    fn decode_fields(kind: u8, fields: &mut Decoder<'a>) -> Option<Self> {
        use Code::*;
        Some(match kind {
            OPEN => Self::Open(Open::decode(fields)?),
            OPENED => Self::Opened(Opened {
                version: fields.u16()?,
                is_journaled: fields.u8()? & 1 != 0,
                max_body_bytes: fields.u32()?,
                mark: Mark::decode(fields)?,
                node: name(fields, MAX_NODE_BYTES)?,
                manager: name(fields, MAX_MQ_NAME_BYTES).unwrap_or_default(),
            }),
            REFUSED => {
                let code = fields.u8()?;
                let known = [Protocol, NotAllowed, NoQueue, Full, TooLong, Busy, Closing];
                let code = known.into_iter().find(|known| *known as u8 == code);
                Self::Refused(Refusal::new(code.unwrap_or(Failed), text(fields)?))
            }
            BATCH => Self::Batch(Batch(fields.0)),
            CONFIRM => Self::Confirm(fields.u32()?),
            FETCH => Self::Fetch {
                count: fields.u32()?,
                wait: time(fields)?,
            },
            HEARTBEAT => Self::Heartbeat,
            WAITING => Self::Waiting(text(fields)?),
            STATUS => Self::Status(fields.0),
            DECLINED => {
                let rc = Rc::of(fields.u8()?.into()).filter(|rc| *rc != Rc::Ok);
                Self::Declined(Fault::new(rc.unwrap_or(Rc::Failed), text(fields)?))
            }
            CLOSE => Self::Close(*Disposal::ALL.get(usize::from(fields.u8()?))?),
            _ => return None,
        })
    }
}

/// The cause to give for a frame that makes no sense where it came.
pub const OUT_OF_TURN: &str = "the peer sent a frame out of turn";
