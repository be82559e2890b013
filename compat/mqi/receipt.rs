//! Handing a message to the program: its buffer, `MQMD` and `MQGMO`.

use std::mem::{MaybeUninit, offset_of};

use super::admin::State;
use super::conversion::{self, Form};
use super::envelope::{self, BLANK, Envelope, HIGHEST_PRIORITY, Letter};
use super::headers;
use super::host::{Host, Id};
use super::reason::{DONE, Reason};
use super::selection::{BY_IDS, SIMPLE, Selection};
use super::tables::*;
use crate::ffi::arguments::structure::Passed;
use crate::hub::{Delivery, PLAIN_PROPERTIES_BYTES, Plain, Timestamp};

/// The program's `StrucId` and `Version` stay.
const FIRST_OUTPUT: usize = offset_of!(MQMD, Report);

pub struct Get<'a> {
    pub md: Passed<'a, MQMD>,
    pub gmo: Passed<'a, MQGMO>,
    pub buffer: &'a mut [MaybeUninit<u8>],
    /// The message's whole length, once there is one.
    pub data_length: Option<usize>,
}

/// A message on its way to the program.
pub struct Copied {
    pub envelope: Envelope,
    token: [u8; 16],
    /// As the program would get it unconverted.
    length: usize,
    is_too_long: bool,
    is_delivered: bool,
    /// If the body is not in the buffer yet, since it is to be changed first.
    body: Option<Vec<u8>>,
}

/// The last descriptor that the fast lane met. The next is mostly the same but for its ids.
pub struct Memo {
    tagged: Vec<u8>,
    reply_to: Vec<u8>,
    md: MQMD,
}

impl Default for Memo {
    fn default() -> Self {
        Self {
            tagged: Vec::new(),
            reply_to: Vec::new(),
            md: BLANK,
        }
    }
}

impl Copied {
    /// It is not if it is too long and the program does not accept a part.
    pub fn is_delivered(&self) -> bool {
        self.is_delivered
    }
}

fn wanted_form(host: &Host, character_set: i32, encoding: i32) -> Form {
    let is_own = matches!(character_set, MQCCSI_Q_MGR | MQCCSI_APPL);
    Form {
        character_set: if is_own {
            host.settings.character_set
        } else {
            character_set
        },
        encoding,
    }
}

impl Memo {
    /// Declines a message with anything unusual. `wanted` is the form to convert to.
    #[inline(always)]
    pub fn copy(
        &mut self,
        message: &Plain<'_>,
        wanted: Option<Form>,
        get: &mut Get<'_>,
    ) -> Option<()> {
        let mut room = [MaybeUninit::uninit(); PLAIN_PROPERTIES_BYTES];
        let (header, properties) = (message.header(), message.properties(&mut room)?);
        let id: &Id = properties.message_id.try_into().ok()?;
        let correlation: &Id = if properties.correlation_id.is_empty() {
            &MQCI_NONE
        } else {
            properties.correlation_id.try_into().ok()?
        };
        if properties.tag != envelope::TAG || properties.tagged.is_empty() {
            return None;
        }
        // `memcmp` is slow on an empty slice, whose address has no page.
        let has_reply_to = properties.reply_to.len() + self.reply_to.len() != 0;
        if properties.tagged != self.tagged || has_reply_to && properties.reply_to != self.reply_to
        {
            self.learn(&properties)?;
        }
        if wanted.is_some_and(|wanted| wanted != Form::of(&self.md)) {
            return None;
        }
        message.copy_body(get.buffer)?;
        get.set_descriptor(&self.md);
        let priority = self
            .md
            .Priority
            .max(i32::from(header.priority).min(HIGHEST_PRIORITY));
        get.md
            .set(offset_of!(MQMD, Priority), &priority.to_ne_bytes());
        get.md.set(offset_of!(MQMD, MsgId), id);
        get.md.set(offset_of!(MQMD, CorrelId), correlation);
        get.set_outcome(
            [b' '; 3],
            &envelope::token(header),
            header.body_bytes,
            header.body_bytes,
        );
        Some(())
    }

    #[inline(never)]
    fn learn(&mut self, properties: &crate::hub::Properties<'_>) -> Option<()> {
        let Envelope { md, expires } = Envelope::of_stored(properties, 0, false)?;
        if expires.is_some() || md.Report & MQRO_COD != 0 || headers::needs_extension(&md) {
            return None;
        }
        properties.tagged.clone_into(&mut self.tagged);
        properties.reply_to.clone_into(&mut self.reply_to);
        self.md = md;
        Some(())
    }
}

impl Get<'_> {
    /// `None` unless the get takes whatever comes first, at once and for good. Otherwise the form to convert to.
    #[inline(always)]
    pub(super) fn simple_wish(&self, host: &Host) -> Option<Option<Form>> {
        let options = self.gmo.long(offset_of!(MQGMO, Options))?;
        let matching = self
            .gmo
            .long(offset_of!(MQGMO, MatchOptions))
            .unwrap_or(BY_IDS);
        let is_void = |option: i32, offset: usize| {
            matching & option == 0 || self.md.field(offset) == Some(&MQMI_NONE)
        };
        let is_simple = options & !SIMPLE == 0
            && matching & !BY_IDS == 0
            && is_void(MQMO_MATCH_MSG_ID, offset_of!(MQMD, MsgId))
            && is_void(MQMO_MATCH_CORREL_ID, offset_of!(MQMD, CorrelId))
            && self.gmo.long(offset_of!(MQGMO, WaitInterval))? >= MQWI_UNLIMITED
            && self
                .gmo
                .field(offset_of!(MQGMO, MsgHandle))
                .is_none_or(|handle| *handle == [0; 8])
            && host.state == State::Running;
        let (character_set, encoding) = (
            self.md.long(offset_of!(MQMD, CodedCharSetId))?,
            self.md.long(offset_of!(MQMD, Encoding))?,
        );
        is_simple.then(|| {
            (options & MQGMO_CONVERT != 0).then(|| wanted_form(host, character_set, encoding))
        })
    }

    #[inline(always)]
    fn set_descriptor(&mut self, md: &MQMD) {
        self.md
            .set(FIRST_OUTPUT, &md.bytes()[FIRST_OUTPUT..size_of::<MQMD1>()]);
        self.md
            .set(size_of::<MQMD1>(), &md.bytes()[size_of::<MQMD1>()..]);
    }

    #[inline(always)]
    fn set_outcome(&mut self, statuses: [u8; 3], token: &[u8; 16], length: usize, returned: usize) {
        self.gmo.set(offset_of!(MQGMO, GroupStatus), &statuses);
        self.gmo.set(offset_of!(MQGMO, MsgToken), token);
        self.gmo.set(
            offset_of!(MQGMO, ReturnedLength),
            &(returned as i32).to_ne_bytes(),
        );
        self.data_length = Some(length);
    }

    fn begin(
        &self,
        selection: &Selection,
        envelope: Envelope,
        token: [u8; 16],
        body_bytes: usize,
    ) -> Copied {
        let is_extended =
            selection.md.Version == MQMD_VERSION_1 && headers::needs_extension(&envelope.md);
        let length = body_bytes + if is_extended { size_of::<MQMDE>() } else { 0 };
        let is_too_long = length > self.buffer.len();
        Copied {
            envelope,
            token,
            length,
            is_too_long,
            is_delivered: !is_too_long || selection.has(MQGMO_ACCEPT_TRUNCATED_MSG),
            body: None,
        }
    }

    /// Under the queue's lock, so it only copies.
    pub(super) fn copy(
        &mut self,
        host: &Host,
        selection: &Selection,
        envelope: Envelope,
        message: &Delivery<'_>,
    ) -> crate::Result<Copied> {
        let header = message.header();
        let mut copied = self.begin(
            selection,
            envelope,
            envelope::token(header),
            header.body_bytes,
        );
        let is_converted =
            copied.is_delivered && conversion_to(host, selection, &envelope.md).is_some();
        if is_converted || copied.length != header.body_bytes {
            message.append_body(copied.body.insert(Vec::new()))?;
        } else {
            message.copy_body(0, self.buffer)?;
        }
        Ok(copied)
    }

    pub(super) fn copy_letter(&self, selection: &Selection, letter: &Letter) -> Copied {
        let mut copied = self.begin(selection, letter.envelope, MQMTOK_NONE, letter.body.len());
        copied.envelope.count_down(Timestamp::now());
        Copied {
            body: Some(letter.body.clone()),
            ..copied
        }
    }

    /// Gives the warning, if there is one.
    pub(super) fn finish(&mut self, host: &Host, selection: &Selection, copied: Copied) -> Reason {
        let Copied {
            envelope: Envelope { mut md, .. },
            mut length,
            ..
        } = copied;
        let mut warning = match copied.is_too_long {
            false => DONE,
            true if copied.is_delivered => Reason(MQRC_TRUNCATED_MSG_ACCEPTED),
            true => Reason(MQRC_TRUNCATED_MSG_FAILED),
        };
        let statuses = statuses(md.MsgFlags);
        if let Some(mut body) = copied.body {
            if let Some(form) = conversion_to(host, selection, &md).filter(|_| copied.is_delivered)
            {
                let extension_bytes = length - body.len();
                match conversion::convert(md.Format, &body, Form::of(&md), form) {
                    Ok(converted)
                        if warning == DONE
                            && extension_bytes + converted.len() > self.buffer.len() =>
                    {
                        warning = Reason(MQRC_CONVERTED_MSG_TOO_BIG);
                    }
                    Ok(converted) => {
                        (md.CodedCharSetId, md.Encoding, body) =
                            (form.character_set, form.encoding, converted);
                        length = extension_bytes + body.len();
                    }
                    Err(unconverted) if warning == DONE => warning = unconverted,
                    Err(_) => {}
                }
            }
            let body = if selection.md.Version == MQMD_VERSION_1 {
                headers::extend(&mut md, &body)
            } else {
                body.into()
            };
            let count = body.len().min(self.buffer.len());
            self.buffer[..count].write_copy_of_slice(&body[..count]);
        }
        self.set_descriptor(&md);
        self.set_outcome(
            statuses,
            &copied.token,
            length,
            length.min(self.buffer.len()),
        );
        warning
    }
}

fn conversion_to(host: &Host, selection: &Selection, md: &MQMD) -> Option<Form> {
    let wanted = wanted_form(host, selection.md.CodedCharSetId, selection.md.Encoding);
    (selection.has(MQGMO_CONVERT) && wanted != Form::of(md)).then_some(wanted)
}

/// `GroupStatus`, `SegmentStatus` and `Segmentation`.
fn statuses(flags: i32) -> [u8; 3] {
    let first = |choices: &[(i32, u8)]| {
        choices
            .iter()
            .find(|(flag, _)| flags & flag != 0)
            .map_or(b' ', |(_, status)| *status)
    };
    [
        first(&[
            (MQMF_LAST_MSG_IN_GROUP, MQGS_LAST_MSG_IN_GROUP),
            (MQMF_MSG_IN_GROUP, MQGS_MSG_IN_GROUP),
        ]),
        first(&[
            (MQMF_LAST_SEGMENT, MQSS_LAST_SEGMENT),
            (MQMF_SEGMENT, MQSS_SEGMENT),
        ]),
        first(&[(MQMF_SEGMENTATION_ALLOWED, MQSEG_ALLOWED)]),
    ]
}
