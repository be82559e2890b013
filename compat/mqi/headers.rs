//! The headers that go before a message's data: `MQMDE`, `MQXQH` and `MQDLH`.

use std::borrow::Cow;
use std::mem::offset_of;

use super::envelope::{Envelope, Letter};
use super::host::Host;
use super::reason::{Outcome, Reason, require};
use super::tables::*;
use super::text::{NameField, date_and_time, padded};
use crate::hub::Timestamp;

const VERSION_2_FIELDS: usize = offset_of!(MQMD, GroupId);

/// A queue at a queue manager.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address {
    pub queue: NameField,
    pub manager: NameField,
}

impl Address {
    pub fn local(queue: &str) -> Self {
        Self {
            queue: padded(queue),
            manager: padded(""),
        }
    }
}

pub fn split<T: Unpadded>(body: &[u8]) -> Option<(T, &[u8])> {
    let (header, rest) = body.split_at_checked(size_of::<T>())?;
    Some((T::from_prefix(header), rest))
}

/// Whether version 1 cannot say all of it.
#[inline]
pub fn needs_extension(md: &MQMD) -> bool {
    md.bytes()[VERSION_2_FIELDS..] != MQMD::DEFAULT.bytes()[VERSION_2_FIELDS..]
}

/// Moves what version 1 cannot say to an `MQMDE` before the body.
pub fn extend<'a>(md: &mut MQMD, body: &'a [u8]) -> Cow<'a, [u8]> {
    if !needs_extension(md) {
        return body.into();
    }
    let mut extension = MQMDE {
        Encoding: md.Encoding,
        CodedCharSetId: md.CodedCharSetId,
        Format: md.Format,
        ..MQMDE::DEFAULT
    };
    extension.bytes_mut()[offset_of!(MQMDE, GroupId)..]
        .copy_from_slice(&md.bytes()[VERSION_2_FIELDS..]);
    (md.Format, md.Encoding) = (MQFMT_MD_EXTENSION, MQENC_NATIVE);
    [extension.bytes(), body].concat().into()
}

/// The reverse, for an `md` of version 1. Gives the rest of the body.
pub fn absorb_extension<'a>(md: &mut MQMD, body: &'a [u8]) -> Outcome<&'a [u8]> {
    if md.Format != MQFMT_MD_EXTENSION {
        return Ok(body);
    }
    let (extension, rest) = split::<MQMDE>(body).ok_or(Reason(MQRC_MDE_ERROR))?;
    let start = ..offset_of!(MQMDE, Encoding);
    require(
        extension.bytes()[start] == MQMDE::DEFAULT.bytes()[start],
        MQRC_MDE_ERROR,
    )?;
    md.bytes_mut()[VERSION_2_FIELDS..]
        .copy_from_slice(&extension.bytes()[offset_of!(MQMDE, GroupId)..]);
    (md.Format, md.Encoding) = (extension.Format, extension.Encoding);
    if extension.CodedCharSetId > 0 {
        md.CodedCharSetId = extension.CodedCharSetId;
    }
    Ok(rest)
}

/// The message as it lies on a transmission queue.
pub fn wrap(host: &mut Host, to: &Address, envelope: &Envelope, body: &[u8]) -> Letter {
    let mut inner = MQMD {
        Version: MQMD_VERSION_1,
        ..envelope.md
    };
    let body = extend(&mut inner, body);
    let header = MQXQH {
        RemoteQName: to.queue,
        RemoteQMgrName: to.manager,
        MsgDesc: MQMD1::from_prefix(inner.bytes()),
        ..MQXQH::DEFAULT
    };
    let mut outer = MQMD {
        // Arrival and delivery are reported where the message ends up.
        Report: inner.Report & !MQRO_ACCEPT_UNSUP_IF_XMIT_MASK,
        Encoding: MQENC_NATIVE,
        CodedCharSetId: host.settings.character_set,
        Format: MQFMT_XMIT_Q_HEADER,
        MsgId: host.new_id(),
        CorrelId: inner.MsgId,
        ..MQMD::from_prefix(header.MsgDesc.bytes())
    };
    host.sign(&mut outer);
    Letter {
        envelope: Envelope {
            md: outer,
            ..*envelope
        },
        body: [header.bytes(), &body].concat(),
    }
}

/// The reverse; `None` if the message is not of that form.
pub fn unwrap<'a>(outer: &Envelope, body: &'a [u8]) -> Option<(Address, Envelope, &'a [u8])> {
    let (header, body) = split::<MQXQH>(body)?;
    if header.StrucId != MQXQH_STRUC_ID || header.MsgDesc.StrucId != MQMD_STRUC_ID {
        return None;
    }
    let mut md = MQMD {
        Persistence: outer.md.Persistence,
        ..MQMD::from_prefix(header.MsgDesc.bytes())
    };
    if md.Priority < 0 {
        md.Priority = outer.md.Priority;
    }
    let body = absorb_extension(&mut md, body).ok()?;
    let to = Address {
        queue: header.RemoteQName,
        manager: header.RemoteQMgrName,
    };
    Some((to, Envelope { md, ..*outer }, body))
}

/// The message as it lies on a dead-letter queue.
pub fn dead_letter(
    host: &Host,
    to: &Address,
    reason: Reason,
    envelope: &Envelope,
    body: &[u8],
) -> Letter {
    let (md, (date, time)) = (&envelope.md, date_and_time(Timestamp::now()));
    let header = MQDLH {
        Reason: reason.0,
        DestQName: to.queue,
        DestQMgrName: to.manager,
        Encoding: md.Encoding,
        CodedCharSetId: md.CodedCharSetId,
        Format: md.Format,
        PutApplType: MQAT_QMGR,
        PutApplName: padded(host.name),
        PutDate: date,
        PutTime: time,
        ..MQDLH::DEFAULT
    };
    let md = MQMD {
        Format: MQFMT_DEAD_LETTER_HEADER,
        Encoding: MQENC_NATIVE,
        CodedCharSetId: host.settings.character_set,
        ..*md
    };
    Letter {
        envelope: Envelope { md, ..*envelope },
        body: [header.bytes(), body].concat(),
    }
}
