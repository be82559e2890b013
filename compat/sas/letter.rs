//! A message's contents, and their stored form, which `docs/format.md` describes.

use crate::codec::{Decoder, Encoder};
use crate::hub::{MAX_BODY_BYTES, Message};
use crate::service::{Fault, Rc, Result};

pub const TAG: u16 = 3;
/// Of header fields, of attachments and of values.
pub const MAX_ITEMS: usize = 4096;
const NUMERIC: u8 = 1;
const CHARACTER: u8 = 2;

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Numeric(f64),
    Character(Vec<u8>),
}

/// Its name is only ever shown.
#[derive(Debug, Clone, PartialEq)]
pub struct Attachment {
    pub name: Vec<u8>,
    pub description: Vec<u8>,
    pub contents: Vec<u8>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Letter {
    pub message_type: i32,
    pub header: Vec<(Vec<u8>, Value)>,
    pub attachments: Vec<Attachment>,
    pub values: Vec<Value>,
}

fn put_string(out: &mut Vec<u8>, bytes: &[u8]) {
    out.u32(bytes.len() as u32).bytes(bytes);
}

fn string(fields: &mut Decoder<'_>) -> Option<Vec<u8>> {
    let length = fields.u32()?;
    fields.bytes(length as usize).map(Vec::from)
}

fn list<T>(
    fields: &mut Decoder<'_>,
    item: impl Fn(&mut Decoder<'_>) -> Option<T>,
) -> Option<Vec<T>> {
    let count = fields.u16().filter(|&it| usize::from(it) <= MAX_ITEMS)?;
    (0..count).map(|_| item(fields)).collect()
}

impl Value {
    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Numeric(number) => drop(out.u8(NUMERIC).u64(number.to_bits())),
            Self::Character(text) => put_string(out.u8(CHARACTER), text),
        }
    }

    fn decode(fields: &mut Decoder<'_>) -> Option<Self> {
        match fields.u8()? {
            NUMERIC => Some(Self::Numeric(f64::from_bits(fields.u64()?))),
            CHARACTER => string(fields).map(Self::Character),
            _ => None,
        }
    }
}

impl Letter {
    pub fn check_bytes(bytes: usize) -> Result<()> {
        if bytes > MAX_BODY_BYTES {
            let text =
                format!("a message has at most {MAX_BODY_BYTES} bytes, with its attachments");
            return Err(Fault::new(Rc::TooLong, text));
        }
        Ok(())
    }

    /// No list may be longer than [`MAX_ITEMS`].
    pub fn encode(&self) -> Result<Vec<u8>> {
        let mut body = Vec::new();
        let out = body.u32(self.message_type as u32);
        out.u16(self.header.len() as u16);
        for (name, value) in &self.header {
            put_string(out, name);
            value.encode(out);
        }
        out.u16(self.values.len() as u16);
        self.values.iter().for_each(|value| value.encode(out));
        out.u16(self.attachments.len() as u16);
        for attachment in &self.attachments {
            put_string(out, &attachment.name);
            put_string(out, &attachment.description);
            put_string(out, &attachment.contents);
        }
        Self::check_bytes(body.len()).map(|()| body)
    }

    fn decode(body: &[u8]) -> Option<Self> {
        let fields = &mut Decoder(body);
        Some(Self {
            message_type: fields.u32()? as i32,
            header: list(fields, |it| Some((string(it)?, Value::decode(it)?)))?,
            values: list(fields, Value::decode)?,
            attachments: list(fields, |it| {
                Some(Attachment {
                    name: string(it)?,
                    description: string(it)?,
                    contents: string(it)?,
                })
            })?,
        })
    }

    /// What another API has written is one character value, so that nothing can block a queue.
    pub fn of(message: &Message) -> Self {
        let properties = message.properties();
        let own = (properties.tag == TAG).then(|| Self::decode(&message.body));
        own.flatten().unwrap_or_else(|| Self {
            message_type: properties.message_type.into(),
            values: vec![Value::Character(message.body.clone())],
            ..Self::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_letter_comes_back_whole_and_a_cut_one_not_at_all() {
        let letter = Letter {
            message_type: -42,
            header: vec![(b"DESCRIPTOR".into(), Value::Character(b"a\0b".into()))],
            attachments: vec![Attachment {
                name: b"../x".into(),
                description: Vec::new(),
                contents: vec![0xff; 70],
            }],
            values: vec![Value::Numeric(-0.5), Value::Character(Vec::new())],
        };
        let body = letter.encode().unwrap();
        assert!((0..body.len()).all(|end| Letter::decode(&body[..end]).is_none()));
        assert_eq!(
            Letter::decode(&[&body[..], b"later"].concat()),
            Some(letter)
        );
    }
}
