//! A program's structures, to and from a letter.
//!
//! Each `unsafe fn` here needs what its arguments point to to be as `iqr_sas.h` says.

use std::ffi::{OsStr, c_char};
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null;

use super::*;
use crate::Error;
use crate::compat::sas::{Arrival, Attachment, Letter, MAX_ITEMS, Value};
use crate::ffi::service::items;
use crate::hub::{MAX_BODY_BYTES, Timestamp};
use crate::service::{Rc, Result};

/// Counts what it copies, so that a message which is too long is refused before it fills memory.
struct Gatherer(usize);

unsafe fn list<'a, T>(start: *const T, count: usize, what: &str) -> Result<&'a [T]> {
    if count > MAX_ITEMS {
        return Err(Fault::invalid(format!(
            "a message has at most {MAX_ITEMS} {what}"
        )));
    }
    // SAFETY: the same promise.
    unsafe { items(start, count, &format!("the list of {what}")) }
}

impl Gatherer {
    fn count(&mut self, bytes: usize) -> Result<()> {
        self.0 = self.0.saturating_add(bytes);
        Letter::check_bytes(self.0)
    }

    fn copy(&mut self, bytes: &[u8]) -> Result<Vec<u8>> {
        self.count(bytes.len()).map(|()| bytes.into())
    }

    fn read(&mut self, path: &Path) -> Result<Vec<u8>> {
        let (mut contents, room) = (Vec::new(), (MAX_BODY_BYTES - self.0) as u64);
        let read = File::open(path).and_then(|it| it.take(room + 1).read_to_end(&mut contents));
        let read = read.map_err(|it| Error::io(format_args!("read {}", path.display()), &it))?;
        self.count(read).map(|()| contents)
    }

    unsafe fn value(&mut self, value: &iqr_sas_value) -> Result<Value> {
        // SAFETY: the same promise.
        let text = unsafe {
            match (value.kind, value.length) {
                (IQR_SAS_NUMERIC, _) => return Ok(Value::Numeric(value.number)),
                (IQR_SAS_CHARACTER, 0) => bytes(value.text, "a value's text"),
                (IQR_SAS_CHARACTER, length) => items(value.text.cast(), length, "a value's text"),
                (kind, _) => Err(Fault::invalid(format!("{kind} is no kind of value"))),
            }
        };
        self.copy(text?).map(Value::Character)
    }

    unsafe fn field(&mut self, field: &iqr_sas_field) -> Result<(Vec<u8>, Value)> {
        // SAFETY: the same promise.
        unsafe {
            match bytes(field.name, "a field's name")? {
                [] => Err(Fault::invalid("a field of the header has no name")),
                name => Ok((self.copy(name)?, self.value(&field.value)?)),
            }
        }
    }

    unsafe fn attachment(&mut self, given: &iqr_sas_attachment) -> Result<Attachment> {
        // SAFETY: the same promise.
        unsafe {
            let path = Path::new(OsStr::from_bytes(bytes(
                given.path,
                "an attachment's path",
            )?));
            let name = match bytes(given.name, "an attachment's name")? {
                [] => path.file_name().unwrap_or_default().as_bytes(),
                name => name,
            };
            Ok(Attachment {
                name: self.copy(name)?,
                description: self.copy(bytes(given.description, "a description")?)?,
                contents: match given.path.is_null() {
                    true => self.copy(items(
                        given.data.cast(),
                        given.length,
                        "an attachment's data",
                    )?)?,
                    false => self.read(path)?,
                },
            })
        }
    }
}

pub(super) unsafe fn gather(message: &iqr_sas_message) -> Result<Letter> {
    let mut gatherer = Gatherer(0);
    // SAFETY: the same promise.
    unsafe {
        let header = list(message.header, message.header_count, "header fields")?.iter();
        let values = list(message.values, message.value_count, "values")?.iter();
        let attachments =
            list(message.attachments, message.attachment_count, "attachments")?.iter();
        Ok(Letter {
            message_type: message.msgtype,
            header: header.map(|it| gatherer.field(it)).collect::<Result<_>>()?,
            values: values.map(|it| gatherer.value(it)).collect::<Result<_>>()?,
            attachments: attachments
                .map(|it| gatherer.attachment(it))
                .collect::<Result<_>>()?,
        })
    }
}

fn check_fit(number: usize, value: &Value, variable: &iqr_sas_variable) -> Result<()> {
    let refuse = |rc, what: String| Err(Fault::new(rc, format!("value {number} {what}")));
    match (value, variable.number.is_null(), variable.text.is_null()) {
        (_, no_number, no_text) if no_number == no_text => refuse(
            Rc::Invalid,
            "needs a variable with either a number or a text".into(),
        ),
        (Value::Numeric(_), true, _) => {
            refuse(Rc::Mismatch, "is numeric, and not character".into())
        }
        (Value::Numeric(_), ..) => require(variable.number, "a variable's number"),
        (Value::Character(_), false, _) => {
            refuse(Rc::Mismatch, "is character, and not numeric".into())
        }
        (Value::Character(text), ..) if text.len() >= variable.size => {
            let (needed, size) = (text.len() + 1, variable.size);
            refuse(
                Rc::TooLong,
                format!("needs {needed} bytes, and its variable has {size}"),
            )
        }
        (Value::Character(_), ..) => require(variable.text, "a variable's text"),
    }
}

/// All or nothing.
pub(super) unsafe fn scatter(
    values: &[Value],
    variables: *const iqr_sas_variable,
    count: usize,
) -> Result<()> {
    if count != values.len() {
        let text = format!("the message has {} values, and not {count}", values.len());
        return Err(Fault::new(Rc::Mismatch, text));
    }
    // SAFETY: the same promise.
    let pairs = values
        .iter()
        .zip(unsafe { items(variables, count, "the list of variables") }?);
    for (number, (value, variable)) in (1..).zip(pairs.clone()) {
        check_fit(number, value, variable)?;
    }
    for (value, variable) in pairs {
        // SAFETY: the same promise, and each was seen to fit.
        unsafe {
            match value {
                Value::Numeric(number) => variable.number.write(*number),
                Value::Character(text) => {
                    text.as_ptr().copy_to(variable.text.cast(), text.len());
                    variable.text.add(text.len()).write(0);
                }
            }
        }
    }
    Ok(())
}

/// What an event points to.
#[derive(Default)]
pub(super) struct Shown {
    strings: Vec<Vec<u8>>,
    header: Vec<iqr_sas_field>,
    attachments: Vec<iqr_sas_attachment>,
    values: Vec<iqr_sas_value>,
}

// SAFETY: its pointers lead only into its own strings.
unsafe impl Send for Shown {}

impl Shown {
    fn string(&mut self, bytes: &[u8]) -> *const c_char {
        self.strings.push([bytes, &[0]].concat());
        self.strings[self.strings.len() - 1].as_ptr().cast()
    }

    fn outline(value: &Value) -> iqr_sas_value {
        let (kind, length) = match value {
            Value::Numeric(_) => (IQR_SAS_NUMERIC, 0),
            Value::Character(text) => (IQR_SAS_CHARACTER, text.len()),
        };
        iqr_sas_value {
            kind,
            number: f64::NAN,
            text: null(),
            length,
        }
    }

    pub(super) fn show(&mut self, arrival: &Arrival) -> iqr_sas_event {
        let letter = &arrival.letter;
        *self = Self::default();
        self.values = letter.values.iter().map(Self::outline).collect();
        for (name, given) in &letter.header {
            let (name, mut value) = (self.string(name), Self::outline(given));
            match given {
                Value::Numeric(number) => value.number = *number,
                Value::Character(text) => value.text = self.string(text),
            }
            self.header.push(iqr_sas_field { name, value });
        }
        for attachment in &letter.attachments {
            let shown = iqr_sas_attachment {
                name: self.string(&attachment.name),
                description: self.string(&attachment.description),
                path: null(),
                data: null(),
                length: attachment.contents.len(),
            };
            self.attachments.push(shown);
        }
        let seconds = |time: Timestamp| time.0 as f64 / 1e9;
        iqr_sas_event {
            etype: IQR_SAS_DELIVERY,
            may_be_repeat: arrival.may_be_repeat.into(),
            origin: self.string(&arrival.origin),
            queued_time: seconds(arrival.queued),
            dequeued_time: seconds(arrival.dequeued),
            message: iqr_sas_message {
                msgtype: letter.message_type,
                header: self.header.as_ptr(),
                header_count: self.header.len(),
                attachments: self.attachments.as_ptr(),
                attachment_count: self.attachments.len(),
                values: self.values.as_ptr(),
                value_count: self.values.len(),
            },
        }
    }
}
