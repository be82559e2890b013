//! A message's fields as NATS headers.

use std::borrow::Cow;
use std::time::Duration;

use async_nats::{HeaderMap, HeaderName, header};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use iqr::hub::{MAX_PRIORITY, Message, Outgoing, Properties, Timestamp};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::human::exact_time;
use crate::text_file::shown;

const WRITTEN: &str = "Iqr-Written";
const EXPIRES: &str = "Iqr-Expires";
const TYPE: &str = "Iqr-Type";
const PRIORITY: &str = "Iqr-Priority";
const JOURNALED: &str = "Iqr-Journaled";
const PINNED: &str = "Iqr-Pinned";
const TAG: &str = "Iqr-Tag";
const TAGGED: &str = "Iqr-Tagged";
/// In the order of [`texts_of`].
const TEXTS: [&str; 5] = [
    "Iqr-Source",
    "Iqr-Message-Id",
    "Iqr-Correlation-Id",
    "Iqr-Reply-To",
    "Iqr-Reason",
];
/// Clients trim blanks from a value.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%').add(b' ');
const FRAME_BYTES: usize = "NATS/1.0\r\n\r\n".len();

fn texts_of<'p, 'm>(properties: &'p mut Properties<'m>) -> [&'p mut &'m [u8]; 5] {
    [
        &mut properties.source_node,
        &mut properties.message_id,
        &mut properties.correlation_id,
        &mut properties.reply_to,
        &mut properties.reason,
    ]
}

/// Gives the bytes that they add to the message too. The id never changes while the message is on its queue.
pub fn of(
    message: &Message,
    queue_id: u64,
    node: &str,
    stale_after: Option<Duration>,
) -> (HeaderMap, usize) {
    let (header, mut properties) = (&message.header, message.properties());
    let (mut headers, mut bytes) = (HeaderMap::new(), FRAME_BYTES);
    let mut add = |name: HeaderName, value: String| {
        bytes += AsRef::<str>::as_ref(&name).len() + value.len() + ": \r\n".len();
        headers.insert(name, value);
    };
    // Both are random. The servers pay for each byte of an id that they must remember.
    let run = BASE64_URL_SAFE_NO_PAD.encode((queue_id ^ header.epoch).to_le_bytes());
    add(
        header::NATS_MESSAGE_ID,
        format!("{run}.{}", header.sequence),
    );
    let mut add = |name, value| add(HeaderName::from_static(name), value);
    let written = properties.first_written.unwrap_or(header.written);
    add(WRITTEN, exact_time(written));
    if properties.source_node.is_empty() {
        properties.source_node = node.as_bytes();
    }
    for (name, text) in TEXTS.into_iter().zip(texts_of(&mut properties)) {
        if !text.is_empty() {
            add(name, percent_encode(text, ESCAPED).collect());
        }
    }
    let numbers = [
        (TYPE, properties.message_type),
        (PRIORITY, header.priority.into()),
        (JOURNALED, header.durable.into()),
        (PINNED, header.pinned.into()),
        (TAG, properties.tag),
    ];
    for (name, number) in numbers.into_iter().filter(|(_, number)| *number != 0) {
        add(name, number.to_string());
    }
    let stale = stale_after.map(|age| Timestamp(written.0.saturating_add(age.as_nanos() as u64)));
    if let Some(expires) = properties.expires.into_iter().chain(stale).min() {
        add(EXPIRES, exact_time(expires));
    }
    if !properties.tagged.is_empty() {
        add(TAGGED, BASE64_STANDARD.encode(properties.tagged));
    }
    (headers, bytes)
}

/// What a message's headers say.
#[derive(Default)]
pub struct Fields<'h> {
    texts: [Cow<'h, [u8]>; 5],
    tagged: Vec<u8>,
    /// All but the texts and the tagged area.
    rest: Outgoing<'static>,
    /// Names a header that cannot be read.
    pub fault: Option<String>,
}

pub fn moment(text: &str) -> Option<Timestamp> {
    let moment = OffsetDateTime::parse(text, &Rfc3339).ok()?;
    moment.unix_timestamp_nanos().try_into().ok().map(Timestamp)
}

impl<'h> Fields<'h> {
    /// Headers that are not ours are passed over.
    pub fn of(headers: Option<&'h HeaderMap>) -> Self {
        let mut fields = Self::default();
        for (name, values) in headers.iter().flat_map(|headers| headers.iter()) {
            let (name, value): (&str, _) = (name.as_ref(), values[0].as_str().trim());
            if fields.set(name, value).is_none() {
                fields.fault = Some(format!("its header {name} cannot be '{}'", shown(value)));
            }
        }
        fields
    }

    fn set(&mut self, name: &str, value: &'h str) -> Option<()> {
        let is = |known: &str| name.eq_ignore_ascii_case(known);
        let flag = || {
            value
                .parse::<u8>()
                .ok()
                .filter(|&it| it <= 1)
                .map(|it| it == 1)
        };
        let (message, text) = (&mut self.rest, TEXTS.iter().position(|known| is(known)));
        match text {
            Some(at) => self.texts[at] = percent_decode_str(value).into(),
            _ if is(WRITTEN) => message.properties.first_written = Some(moment(value)?),
            _ if is(JOURNALED) => message.durable = flag()?.then_some(true),
            _ if is(EXPIRES) => message.properties.expires = Some(moment(value)?),
            _ if is(TYPE) => message.properties.message_type = value.parse().ok()?,
            _ if is(PRIORITY) => {
                message.priority = value.parse().ok().filter(|&it| it <= MAX_PRIORITY)?
            }
            _ if is(PINNED) => message.pinned = flag()?,
            _ if is(TAG) => message.properties.tag = value.parse().ok()?,
            _ if is(TAGGED) => self.tagged = BASE64_STANDARD.decode(value).ok()?,
            _ => {}
        }
        Some(())
    }

    pub fn with<'m>(&'m self, body: &'m [u8]) -> Outgoing<'m> {
        let mut message = Outgoing { body, ..self.rest };
        message.properties.tagged = &self.tagged;
        for (field, text) in texts_of(&mut message.properties)
            .into_iter()
            .zip(&self.texts)
        {
            *field = text;
        }
        message
    }
}
