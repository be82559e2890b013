//! Formatted ASCII output: `!UL`, `!AS` and their kin.

use super::times;
use crate::ffi::Status;
use crate::ffi::arguments::strings::Resultant;
use crate::ffi::arguments::{List, Place};
use crate::vms::descriptor::Span;
use crate::vms::failure::{Outcome, fail};

/// More than a descriptor holds, so the rest would be cut off anyway.
const LONGEST_OUTPUT: usize = 1 << 16;

struct Formatter<'a> {
    control: &'a [u8],
    parameters: &'a List,
    next_parameter: usize,
    output: Vec<u8>,
    /// Where the field that `!n<` opened ends.
    field_end: Option<usize>,
    last_number: u64,
}

impl Formatter<'_> {
    fn take(&mut self) -> Outcome<u8> {
        match self.control.split_off_first() {
            Some(&byte) => Ok(byte),
            None => fail!(ss::BADPARAM, "the control string ends within a directive"),
        }
    }

    fn skip(&mut self, wanted: u8) -> bool {
        self.control.first() == Some(&wanted) && self.take().is_ok()
    }

    fn parameter(&mut self) -> usize {
        self.next_parameter += 1;
        self.next_parameter - 1
    }

    /// A width or a repeat count: digits, or `#` for a parameter.
    fn count(&mut self) -> Outcome<Option<usize>> {
        if self.skip(b'#') {
            return Ok(Some(usize::from(
                self.parameters.value(self.parameter())? as u16
            )));
        }
        let mut count = None;
        while self.control.first().is_some_and(u8::is_ascii_digit) {
            count = Some(
                (count.unwrap_or(0) * 10 + usize::from(self.take()? - b'0')).min(LONGEST_OUTPUT),
            );
        }
        Ok(count)
    }

    fn run(mut self) -> Outcome<Vec<u8>> {
        while self.output.len() < LONGEST_OUTPUT
            && let Some(&byte) = self.control.split_off_first()
        {
            if byte != b'!' {
                self.output.push(byte);
                continue;
            }
            let count = self.count()?;
            if !self.skip(b'(') {
                self.directive(count)?;
                continue;
            }
            let (width, directive) = (self.count()?, self.control);
            for _ in 0..count.unwrap_or(1).max(1) {
                self.control = directive;
                self.directive(width)?;
                if self.output.len() >= LONGEST_OUTPUT {
                    break;
                }
            }
            if !self.skip(b')') {
                fail!(
                    ss::BADPARAM,
                    "a repeated directive lacks its closing bracket"
                );
            }
        }
        Ok(self.output)
    }

    fn directive(&mut self, width: Option<usize>) -> Outcome<()> {
        let is_indirect = self.skip(b'@');
        let mut text = match self.take()? {
            b'A' => self.string()?,
            b'%' => self.special()?,
            radix @ (b'O' | b'X' | b'Z' | b'U' | b'S') => self.number(radix, is_indirect, width)?,
            b'*' => vec![self.take()?; width.unwrap_or(1)],
            b'/' => b"\r\n".into(),
            b'_' => b"\t".into(),
            b'^' => b"\x0C".into(),
            b'!' => b"!".into(),
            other => return self.command(other, width),
        };
        text.resize(width.unwrap_or(text.len()), b' ');
        self.output.append(&mut text);
        Ok(())
    }

    /// The directives that insert nothing.
    fn command(&mut self, letter: u8, width: Option<usize>) -> Outcome<()> {
        match (letter, width) {
            (b'+', _) => self.next_parameter += 1,
            (b'-', _) if self.next_parameter > 0 => self.next_parameter -= 1,
            (b'<', Some(width)) => self.field_end = Some(self.output.len() + width),
            (b'>', _) => match self.field_end.take() {
                Some(end) => self.output.resize(end, b' '),
                None => return unknown(&[letter]),
            },
            _ => return unknown(&[letter]),
        }
        Ok(())
    }

    fn string(&mut self) -> Outcome<Vec<u8>> {
        let (list, at) = (self.parameters, self.parameter());
        match self.take()? {
            b'S' => list.described(at),
            b'Z' => list.c_string(at),
            b'C' => {
                let length = usize::from(list.bytes(at, 1)?.bytes()[0]);
                Ok(list.bytes(at, 1 + length)?.bytes()[1..].to_vec())
            }
            letter @ (b'D' | b'F') => {
                let span = list.bytes(self.parameter(), usize::from(list.value(at)? as u16))?;
                let shown = |&byte: &u8| {
                    if letter == b'F' && !(b' '..=b'~').contains(&byte) {
                        b'.'
                    } else {
                        byte
                    }
                };
                Ok(span.bytes().iter().map(shown).collect())
            }
            other => unknown(&[b'A', other]),
        }
    }

    fn special(&mut self) -> Outcome<Vec<u8>> {
        match self.take()? {
            letter @ (b'D' | b'T') => {
                times::text(self.parameters.target(self.parameter())?, letter == b'T')
            }
            b'S' if self.last_number == 1 => Ok(Vec::new()),
            b'S' if self.output.last().is_some_and(u8::is_ascii_uppercase) => Ok(b"S".into()),
            b'S' => Ok(b"s".into()),
            other => unknown(&[b'%', other]),
        }
    }

    fn number(&mut self, radix: u8, is_indirect: bool, width: Option<usize>) -> Outcome<Vec<u8>> {
        let bits: usize = match self.take()? {
            b'B' => 8,
            b'W' => 16,
            b'L' | b'A' | b'I' => 32,
            b'Q' | b'H' | b'J' => 64,
            other => return unknown(&[radix, other]),
        };
        let (list, at) = (self.parameters, self.parameter());
        let whole = match is_indirect {
            true => list
                .bytes(at, bits / 8)?
                .bytes()
                .iter()
                .rfold(0, |value, &byte| value << 8 | u64::from(byte)),
            false => list.value(at)?,
        } << (64 - bits);
        let value = whole >> (64 - bits);
        self.last_number = value;
        let digits = match radix {
            b'O' => format!("{value:0size$o}", size = bits.div_ceil(3)),
            b'X' => format!("{value:0size$X}", size = bits / 4),
            b'S' => (whole as i64 >> (64 - bits)).to_string(),
            _ => value.to_string(),
        };
        let width = width.unwrap_or(digits.len());
        Ok(match (width.checked_sub(digits.len()), radix) {
            (None, b'O' | b'X') => digits[digits.len() - width..].into(),
            (None, _) => vec![b'*'; width],
            (Some(room), _) => [
                vec![if radix == b'Z' { b'0' } else { b' ' }; room],
                digits.into(),
            ]
            .concat(),
        })
    }
}

fn unknown<T>(directive: &[u8]) -> Outcome<T> {
    fail!(
        ss::BADPARAM,
        "directive !{} is not provided, or is out of place",
        directive.escape_ascii()
    )
}

fn format(control: &[u8], parameters: &List) -> Outcome<Vec<u8>> {
    Formatter {
        control,
        parameters,
        next_parameter: 0,
        output: Vec::new(),
        field_end: None,
        last_number: 0,
    }
    .run()
}

pub fn to_buffer(
    control: Vec<u8>,
    length: Option<Place<u16>>,
    buffer: Span,
    parameters: List,
) -> Status {
    super::to_buffer(&format(&control, &parameters)?, buffer, length)
}

pub fn to_string(
    control: Vec<u8>,
    length: Option<Place<u16>>,
    string: Resultant,
    parameters: List,
) -> Status {
    super::to_string(&format(&control, &parameters)?, string, length)
}
