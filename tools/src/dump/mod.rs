//! Dump files: a message on each line, as a JSON object. `docs/commands.md` has the format.

mod reading;
mod writing;

use std::fmt::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use iqr::hub::{MAX_PRIORITY, Message, Outgoing, Properties, Timestamp};
pub use reading::DumpReader;
use serde_json::{Map, Value};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;
pub use writing::DumpWriter;

use crate::human::exact_time;
use crate::report;
use crate::text_file::shown;

/// They describe the message's stay on its old queue.
const NOT_RESTORED: [&str; 3] = ["sequence", "deliveries", "held"];

/// A message to write, which owns its bytes.
#[derive(Default)]
pub struct Letter {
    /// Where it came from, if that is known.
    pub queue: Option<String>,
    pub body: Vec<u8>,
    pub priority: u8,
    /// If not, it follows its new queue.
    pub durable: bool,
    pub pinned: bool,
    /// In their stored form.
    pub properties: Vec<u8>,
}

impl Letter {
    pub fn of(message: &Outgoing<'_>) -> iqr::Result<Self> {
        let mut properties = Vec::new();
        message.properties.encode(&mut properties)?;
        Ok(Self {
            queue: None,
            body: message.body.into(),
            priority: message.priority,
            durable: message.durable == Some(true),
            pinned: message.pinned,
            properties,
        })
    }

    pub fn to_outgoing(&self) -> Outgoing<'_> {
        Outgoing {
            priority: self.priority,
            durable: self.durable.then_some(true),
            pinned: self.pinned,
            properties: Properties::decode(&self.properties).unwrap_or_default(),
            ..Outgoing::new(&self.body)
        }
    }
}

fn quoted(text: &str) -> String {
    report::line(&text.into())
}

/// Text stays readable; anything else goes under a name of its own.
fn bytes_field(name: &str, bytes: &[u8]) -> String {
    let is_binary = |it: char| it.is_control() && !matches!(it, '\n' | '\r' | '\t');
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains(is_binary) => format!(",\"{name}\":{}", quoted(text)),
        _ => format!(",\"{name}_base64\":\"{}\"", BASE64_STANDARD.encode(bytes)),
    }
}

/// With its line end. `is_held` is for those that only look.
pub fn line(queue: &str, message: &Message, is_held: Option<bool>) -> String {
    let (header, properties) = (&message.header, message.properties());
    let mut line = format!(
        "{{\"queue\":{},\"sequence\":{},\"written\":\"{}\",\"deliveries\":{},\"priority\":{},\"type\":{},\"durable\":{},\"pinned\":{}",
        quoted(queue),
        header.sequence,
        exact_time(properties.first_written.unwrap_or(header.written)),
        header.deliveries,
        header.priority,
        properties.message_type,
        header.durable,
        header.pinned,
    );
    let others = [
        ("held", is_held.map(Value::from)),
        (
            "expires",
            properties.expires.map(exact_time).map(Value::from),
        ),
        ("tag", (properties.tag != 0).then(|| properties.tag.into())),
    ];
    for (name, value) in others {
        if let Some(value) = value {
            write!(line, ",\"{name}\":{value}").expect("a String takes any text");
        }
    }
    let mut properties = properties;
    for (name, bytes) in byte_fields(&mut properties) {
        if !bytes.is_empty() {
            line += &bytes_field(name, bytes);
        }
    }
    line + &bytes_field("body", &message.body) + "}\n"
}

fn byte_fields<'p, 'b>(
    properties: &'p mut Properties<'b>,
) -> [(&'static str, &'p mut &'b [u8]); 8] {
    [
        ("source_node", &mut properties.source_node),
        ("destination_node", &mut properties.destination_node),
        ("message_id", &mut properties.message_id),
        ("correlation_id", &mut properties.correlation_id),
        ("reply_to", &mut properties.reply_to),
        ("tagged", &mut properties.tagged),
        ("reason", &mut properties.reason),
        ("origin", &mut properties.origin),
    ]
}

/// What is left of a line's object.
struct Fields(Map<String, Value>);

impl Fields {
    fn take<T>(
        &mut self,
        name: &str,
        expected: &str,
        convert: impl FnOnce(Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let given = self.0.remove(name).filter(|value| !value.is_null());
        let refusal = || format!("\"{name}\" must be {expected}");
        given.map(|it| convert(it).ok_or_else(refusal)).transpose()
    }

    fn text(&mut self, name: &str) -> Result<Option<String>, String> {
        self.take(name, "a string", |value| match value {
            Value::String(text) => Some(text),
            _ => None,
        })
    }

    fn bytes(&mut self, name: &str) -> Result<Option<Vec<u8>>, String> {
        let coded = self.take(&format!("{name}_base64"), "in base64", |value| {
            BASE64_STANDARD.decode(value.as_str()?).ok()
        })?;
        match (self.text(name)?, coded) {
            (Some(_), Some(_)) => Err(format!("it has both \"{name}\" and \"{name}_base64\"")),
            (text, coded) => Ok(text.map(String::into_bytes).or(coded)),
        }
    }

    fn number(&mut self, name: &str, highest: u16) -> Result<u16, String> {
        let number = self.take(name, &format!("a number from 0 to {highest}"), |value| {
            u16::try_from(value.as_u64()?)
                .ok()
                .filter(|&it| it <= highest)
        });
        Ok(number?.unwrap_or(0))
    }

    fn flag(&mut self, name: &str) -> Result<bool, String> {
        Ok(self.take(name, "true or false", |value| value.as_bool())? == Some(true))
    }

    fn time(&mut self, name: &str) -> Result<Option<Timestamp>, String> {
        self.take(name, "a time such as 2026-01-31T13:00:00Z", |value| {
            let time = OffsetDateTime::parse(value.as_str()?, &Rfc3339).ok()?;
            time.unix_timestamp_nanos().try_into().ok().map(Timestamp)
        })
    }
}

fn parse(line: &[u8]) -> Result<Letter, String> {
    let mut fields = Fields(serde_json::from_slice(line).map_err(
        |cause| match cause.is_eof() {
            true => "it is cut short".into(),
            false => {
                let cause = cause.to_string().replace(" at line 1 ", " at ");
                format!(
                    "it is not a JSON object on a line of its own: {}",
                    shown(&cause)
                )
            }
        },
    )?);
    let mut properties = Properties {
        message_type: fields.number("type", u16::MAX)?,
        tag: fields.number("tag", u16::MAX)?,
        first_written: fields.time("written")?,
        expires: fields.time("expires")?,
        ..Properties::default()
    };
    let mut values = Vec::new();
    for (name, _) in byte_fields(&mut Properties::default()) {
        values.push(fields.bytes(name)?.unwrap_or_default());
    }
    for ((_, field), value) in byte_fields(&mut properties).into_iter().zip(&values) {
        *field = value;
    }
    let mut letter = Letter {
        queue: fields.text("queue")?,
        body: fields.bytes("body")?.ok_or("it has no \"body\"")?,
        priority: fields.number("priority", MAX_PRIORITY.into())? as u8,
        durable: fields.flag("durable")?,
        pinned: fields.flag("pinned")?,
        properties: Vec::new(),
    };
    properties
        .encode(&mut letter.properties)
        .map_err(|error| error.to_string())?;
    // A mistyped name must not drop a field without a word.
    match fields
        .0
        .keys()
        .find(|it| !NOT_RESTORED.contains(&it.as_str()))
    {
        Some(unknown) => Err(format!(
            "\"{}\" is not a field of a message",
            shown(unknown)
        )),
        None => Ok(letter),
    }
}
