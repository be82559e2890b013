//! An `MQMD` as the core stores it. `docs/format.md` gives the form.

use std::mem::offset_of;
use std::ops::Range;

use super::host::{Host, Id};
use super::tables::*;
use super::text::{LARGEST_NUMBER, date_and_time, filled};
use crate::codec::{Decoder, Encoder};
use crate::hub::{Header, Outgoing, Properties, Timestamp};
use crate::sys::clock;
use crate::vms::name::trim;

pub const TAG: u16 = 2;
pub const HIGHEST_PRIORITY: i32 = 9;
const NANOSECONDS_PER_TENTH: u64 = 100_000_000;
/// How the id starts that stands for a message which has none.
const SUBSTITUTE_ID: &[u8; 8] = b"IQR \0\0\0\0";

/// Every field of text is blank. Only what differs from this is stored.
pub const BLANK: MQMD = MQMD {
    CodedCharSetId: 1208,
    Priority: 0,
    Persistence: MQPER_NOT_PERSISTENT,
    ReplyToQ: [b' '; 48],
    ReplyToQMgr: [b' '; 48],
    UserIdentifier: [b' '; 12],
    ApplIdentityData: [b' '; 32],
    PutApplType: MQAT_UNIX,
    PutApplName: [b' '; 28],
    PutDate: [b' '; 8],
    PutTime: [b' '; 8],
    ApplOriginData: [b' '; 4],
    ..MQMD::DEFAULT
};

/// Offset, length and the filler that is not stored. The order is that of the mask's bits, and fixed.
#[rustfmt::skip]
const FIELDS: [(usize, usize, u8); 22] = [
    (offset_of!(MQMD, Report), 4, 0), (offset_of!(MQMD, MsgType), 4, 0), (offset_of!(MQMD, Feedback), 4, 0),
    (offset_of!(MQMD, Encoding), 4, 0), (offset_of!(MQMD, CodedCharSetId), 4, 0), (offset_of!(MQMD, Format), 8, b' '),
    (offset_of!(MQMD, Priority), 4, 0), (offset_of!(MQMD, ReplyToQMgr), 48, b' '), (offset_of!(MQMD, UserIdentifier), 12, b' '),
    // The token's last byte tells its type, and stands apart so that the zeros before it take no room.
    (offset_of!(MQMD, AccountingToken), 31, 0), (offset_of!(MQMD, AccountingToken) + 31, 1, 0),
    (offset_of!(MQMD, ApplIdentityData), 32, b' '), (offset_of!(MQMD, PutApplType), 4, 0), (offset_of!(MQMD, PutApplName), 28, b' '),
    (offset_of!(MQMD, PutDate), 8, b' '), (offset_of!(MQMD, PutTime), 8, b' '), (offset_of!(MQMD, ApplOriginData), 4, b' '),
    (offset_of!(MQMD, GroupId), 24, 0), (offset_of!(MQMD, MsgSeqNumber), 4, 0), (offset_of!(MQMD, Offset), 4, 0),
    (offset_of!(MQMD, MsgFlags), 4, 0), (offset_of!(MQMD, OriginalLength), 4, 0),
];
/// In the mask: the time of expiry comes first. The core must not drop such a message, which is to be reported.
const HAS_DEADLINE: u32 = 1 << 31;

pub const IDENTITY: Range<usize> = offset_of!(MQMD, UserIdentifier)..offset_of!(MQMD, PutApplType);
/// The identity and then the origin.
pub const CONTEXT: Range<usize> = IDENTITY.start..offset_of!(MQMD, GroupId);

/// What is known of a message besides its body. Its priority and persistence are settled.
#[derive(Clone, Copy)]
pub struct Envelope {
    pub md: MQMD,
    pub expires: Option<Timestamp>,
}

pub struct Letter {
    pub envelope: Envelope,
    pub body: Vec<u8>,
}

/// Zeros are stored as nothing, and so match anything.
#[inline(always)]
pub fn stored_id(id: &Id) -> &[u8] {
    if *id == [0; 24] { &[] } else { id }
}

pub fn token(header: &Header) -> [u8; 16] {
    (u128::from(header.epoch) << 64 | u128::from(header.sequence)).to_be_bytes()
}

pub fn sequence_in(token: &[u8; 16]) -> u64 {
    u128::from_be_bytes(*token) as u64
}

/// The token in the id that was shown for a message which has none.
pub fn token_in(id: &Id) -> Option<[u8; 16]> {
    id.strip_prefix(SUBSTITUTE_ID)?.try_into().ok()
}

fn without_trailing(filler: u8, field: &[u8]) -> &[u8] {
    &field[..field
        .iter()
        .rposition(|&byte| byte != filler)
        .map_or(0, |last| last + 1)]
}

fn deadline(properties: &Properties<'_>) -> Option<Timestamp> {
    let mut fields = Decoder(properties.tagged);
    (properties.tag == TAG && fields.u32()? & HAS_DEADLINE != 0)
        .then(|| fields.u64().map(Timestamp))?
}

/// Whether it has expired, and waits for a get to report that.
pub fn is_overdue(properties: &Properties<'_>, now: Timestamp) -> bool {
    deadline(properties).is_some_and(|deadline| deadline <= now)
}

impl Envelope {
    /// For a message that is put now. The clock is the one that gets read, so none shows more time than was given.
    pub fn new(md: MQMD) -> Self {
        let tenths = u64::try_from(md.Expiry).ok();
        let expires =
            tenths.map(|tenths| Timestamp(clock::coarse() + tenths * NANOSECONDS_PER_TENTH));
        Self { md, expires }
    }

    pub fn priority(&self) -> u8 {
        self.md.Priority.clamp(0, HIGHEST_PRIORITY) as u8
    }

    pub fn is_persistent(&self) -> bool {
        self.md.Persistence == MQPER_PERSISTENT
    }

    /// Sets `Expiry` to what is left, which is never 0.
    pub fn count_down(&mut self, now: Timestamp) {
        let tenths = |expires: Timestamp| {
            expires
                .0
                .saturating_sub(now.0)
                .div_ceil(NANOSECONDS_PER_TENTH)
        };
        self.md.Expiry = self.expires.map_or(MQEI_UNLIMITED, |it| {
            tenths(it).clamp(1, LARGEST_NUMBER as u64) as i32
        });
    }

    /// Shows what the core is to be given.
    pub fn with_outgoing<T>(&self, body: &[u8], write: impl FnOnce(Outgoing<'_>) -> T) -> T {
        let deadline = self
            .expires
            .filter(|_| self.md.Report & MQRO_EXPIRATION != 0);
        let tagged = self.tagged(deadline);
        write(Outgoing {
            priority: self.priority(),
            durable: Some(self.is_persistent()),
            properties: Properties {
                expires: self.expires.filter(|_| deadline.is_none()),
                message_id: stored_id(&self.md.MsgId),
                correlation_id: stored_id(&self.md.CorrelId),
                reply_to: trim(&self.md.ReplyToQ),
                tag: TAG,
                tagged: &tagged,
                ..Properties::default()
            },
            ..Outgoing::new(body)
        })
    }

    fn tagged(&self, deadline: Option<Timestamp>) -> Vec<u8> {
        let mut md = self.md;
        if md.Priority <= HIGHEST_PRIORITY {
            md.Priority = BLANK.Priority;
        }
        let (mut out, mut mask) = (Vec::with_capacity(128), 0);
        out.u32(mask);
        if let Some(deadline) = deadline {
            mask |= HAS_DEADLINE;
            out.u64(deadline.0);
        }
        for (bit, (offset, length, filler)) in FIELDS.into_iter().enumerate() {
            let value = &md.bytes()[offset..offset + length];
            if *value != BLANK.bytes()[offset..offset + length] {
                let value = without_trailing(filler, value);
                mask |= 1 << bit;
                out.u8(value.len() as u8).bytes(value);
            }
        }
        out[..4].copy_from_slice(&mask.to_le_bytes());
        out
    }

    /// `None` for another API's message.
    pub fn of_stored(properties: &Properties<'_>, priority: u8, is_durable: bool) -> Option<Self> {
        let mut md = BLANK;
        let mut fields = Decoder(properties.tagged);
        let mask = fields.u32().filter(|_| properties.tag == TAG)?;
        if mask & HAS_DEADLINE != 0 {
            fields.u64()?;
        }
        for (bit, (offset, length, filler)) in FIELDS.into_iter().enumerate() {
            if mask & 1 << bit != 0 {
                let count = fields.u8()?.into();
                let (value, rest) =
                    md.bytes_mut()[offset..offset + length].split_at_mut_checked(count)?;
                value.copy_from_slice(fields.bytes(count)?);
                rest.fill(filler);
            }
        }
        md.ReplyToQ = filled(b' ', properties.reply_to);
        Some(Self::completed(md, properties, priority, is_durable))
    }

    /// For a message that came by any API.
    pub fn of_any(
        host: &Host,
        properties: &Properties<'_>,
        priority: u8,
        is_durable: bool,
        written: Timestamp,
    ) -> Self {
        if let Some(own) = Self::of_stored(properties, priority, is_durable) {
            return own;
        }
        let mut md = MQMD {
            CodedCharSetId: host.settings.character_set,
            PutApplType: MQAT_UNKNOWN,
            ..BLANK
        };
        (md.PutDate, md.PutTime) = date_and_time(properties.first_written.unwrap_or(written));
        Self::completed(md, properties, priority, is_durable)
    }

    fn completed(
        mut md: MQMD,
        properties: &Properties<'_>,
        priority: u8,
        is_durable: bool,
    ) -> Self {
        md.Priority = md.Priority.max(i32::from(priority).min(HIGHEST_PRIORITY));
        md.Persistence = is_durable.into();
        md.MsgId = filled(0, properties.message_id);
        md.CorrelId = filled(0, properties.correlation_id);
        Self {
            md,
            expires: properties.expires.or_else(|| deadline(properties)),
        }
    }

    /// For a message on a queue. The backout count is that of a get; a browser's is one too low.
    pub fn of_queued(
        host: &Host,
        header: &Header,
        properties: &Properties<'_>,
        now: Timestamp,
    ) -> Self {
        let Header {
            priority,
            durable,
            written,
            ..
        } = *header;
        let mut envelope = Self::of_any(host, properties, priority, durable, written);
        if properties.message_id.is_empty() {
            envelope.md.MsgId = filled(0, &[&SUBSTITUTE_ID[..], &token(header)].concat());
        }
        envelope.md.BackoutCount = header.deliveries.saturating_sub(1).min(i32::MAX as u32) as i32;
        envelope.count_down(now);
        envelope
    }
}
