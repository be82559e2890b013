//! `MQGMO_CONVERT`: text from the message's character set to the one that the program asks for.

use std::ffi::CString;

use super::headers;
use super::reason::{Outcome, Reason};
use super::tables::*;
use crate::sys::charset;

/// A character set and an encoding of numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Form {
    pub character_set: i32,
    pub encoding: i32,
}

impl Form {
    #[inline(always)]
    pub fn of(md: &MQMD) -> Self {
        Self {
            character_set: md.CodedCharSetId,
            encoding: md.Encoding,
        }
    }

    /// The C library's name for it.
    fn name(self) -> Option<CString> {
        let is_reversed = self.encoding & MQENC_INTEGER_MASK == MQENC_INTEGER_REVERSED;
        let name = match self.character_set {
            1208 => "UTF-8",
            1200 | 13488 | 17584 if is_reversed => "UTF-16LE",
            1200 | 13488 | 17584 => "UTF-16BE",
            367 => "ASCII",
            819 => "ISO-8859-1",
            923 => "ISO-8859-15",
            1051 => "HP-ROMAN8",
            1100 => "DEC-MCS",
            number @ 1250..=1258 => return CString::new(format!("CP{number}")).ok(),
            number @ 5346..=5354 => return CString::new(format!("CP{}", number - 4096)).ok(),
            number => return CString::new(format!("IBM{number:03}")).ok(),
        };
        CString::new(name).ok()
    }
}

fn text(body: &[u8], from: Form, to: Form) -> Outcome<Vec<u8>> {
    let converted = match (from.name(), to.name()) {
        (from, to) if from == to => Some(body.to_vec()),
        (Some(from), Some(to)) => charset::convert(body, &from, &to),
        _ => None,
    };
    converted.ok_or(Reason(MQRC_NOT_CONVERTED))
}

/// The queue manager's own structures are converted only where that leaves them as they are.
fn check_unchanged(fields: &[&[u8]], from: Form, to: Form) -> Outcome<()> {
    let letters = fields.concat();
    let is_same = (from.encoding ^ to.encoding) & MQENC_INTEGER_MASK == 0
        && text(&letters, from, to)? == letters;
    if is_same {
        Ok(())
    } else {
        Err(Reason(MQRC_NOT_CONVERTED))
    }
}

/// The error is a warning, with which the message is delivered as it is.
pub fn convert(format: [u8; 8], body: &[u8], from: Form, to: Form) -> Outcome<Vec<u8>> {
    let malformed = Reason(MQRC_FORMAT_ERROR);
    match format {
        _ if body.is_empty() => Ok(Vec::new()),
        MQFMT_STRING => text(body, from, to),
        MQFMT_TRIGGER => {
            let (tm, _) = headers::split::<MQTM>(body).ok_or(malformed)?;
            check_unchanged(
                &[
                    &tm.StrucId,
                    &tm.TriggerData,
                    &tm.ApplId,
                    &tm.EnvData,
                    &tm.UserData,
                ],
                from,
                to,
            )?;
            Ok(body.to_vec())
        }
        MQFMT_DEAD_LETTER_HEADER => {
            let (mut header, rest) = headers::split::<MQDLH>(body).ok_or(malformed)?;
            check_unchanged(&[&header.StrucId], from, to)?;
            let inner = Form {
                character_set: header.CodedCharSetId,
                encoding: header.Encoding,
            };
            if header.Format != MQFMT_STRING || inner == to {
                return Ok(body.to_vec());
            }
            (header.CodedCharSetId, header.Encoding) = (to.character_set, to.encoding);
            Ok([header.bytes(), &text(rest, inner, to)?].concat())
        }
        _ => Err(malformed),
    }
}
