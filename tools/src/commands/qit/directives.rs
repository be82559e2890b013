//! `QIT /PARSE`: binary data from directives in the style of `$FAO`.

use std::num::IntErrorKind;

use crate::text_file::shown;

const MAX_WIDTH: usize = 65_535;

/// A value runs to the delimiter, which is dropped, or to the next directive or the line's end.
pub fn parse(text: &[u8], delimiter: &[u8], limit: usize) -> Result<Vec<u8>, String> {
    let mut data = Vec::new();
    for mut rest in text.split(|byte| matches!(byte, b'\n' | b'\r')) {
        while let [first, after @ ..] = rest {
            rest = match (first, after) {
                (b'!', [b'!', after @ ..]) => {
                    data.push(b'!');
                    after
                }
                (b'!', _) => directive(after, delimiter, &mut data).map_err(|cause| {
                    let (whole, _) = split_value(after, delimiter);
                    format!("!{}: {cause}", shown(&String::from_utf8_lossy(&whole)))
                })?,
                _ => {
                    data.push(*first);
                    after
                }
            };
            if data.len() > limit {
                return Ok(data);
            }
        }
    }
    Ok(data)
}

fn split_value<'t>(mut text: &'t [u8], delimiter: &[u8]) -> (Vec<u8>, &'t [u8]) {
    let mut value = Vec::new();
    loop {
        if let Some(rest) = text.strip_prefix(delimiter) {
            return (value, rest);
        }
        text = match text {
            [b'!', b'!', rest @ ..] => {
                value.push(b'!');
                rest
            }
            [] | [b'!', ..] => return (value, text),
            [byte, rest @ ..] => {
                value.push(*byte);
                rest
            }
        }
    }
}

/// `text` follows a `!`. Gives what follows the value.
fn directive<'t>(text: &'t [u8], delimiter: &[u8], data: &mut Vec<u8>) -> Result<&'t [u8], String> {
    let (digits, text) = text.split_at(text.iter().take_while(|it| it.is_ascii_digit()).count());
    let width = String::from_utf8_lossy(digits).parse().ok();
    let letter = |at: usize| text.get(at).map_or(0, u8::to_ascii_uppercase);
    let is_float = matches!(letter(0), b'F' | b'D');
    let letters = text.len().min(if is_float { 1 } else { 2 });
    let (value, rest) = split_value(&text[letters..], delimiter);
    let number = String::from_utf8_lossy(&value);
    match (letter(0), letter(1)) {
        (b'A', _) if !digits.is_empty() && width.is_none_or(|width| width > MAX_WIDTH) => {
            return Err(format!("a field has at most {MAX_WIDTH} bytes"));
        }
        (b'A', kind @ (b'F' | b'S' | b'D' | b'C' | b'Z')) => {
            data.extend(string(kind, value.clone(), width)?);
        }
        _ if !digits.is_empty() => return Err("only text has a width".into()),
        (b'F', _) => data.extend(float(&number, |it: &f32| it.is_finite())?.to_le_bytes()),
        (b'D', _) => data.extend(float(&number, |it: &f64| it.is_finite())?.to_le_bytes()),
        (base @ (b'O' | b'X' | b'Z' | b'U' | b'S'), size @ (b'B' | b'W' | b'L' | b'Q')) => {
            data.extend(integer(base, size, number.trim())?);
        }
        _ => return Err("unknown directive; write !! for an exclamation mark".into()),
    }
    Ok(rest)
}

fn string(kind: u8, mut text: Vec<u8>, width: Option<usize>) -> Result<Vec<u8>, String> {
    match kind {
        b'C' => {
            let count = u8::try_from(text.len());
            text.insert(0, count.map_err(|_| "counted text has at most 255 bytes")?);
        }
        b'Z' => text.push(0),
        _ => {}
    }
    let width = width.unwrap_or(text.len());
    if text.len() > width {
        return Err(format!(
            "it takes {} bytes, and the field has {width}",
            text.len()
        ));
    }
    text.resize(width, if kind == b'Z' { 0 } else { b' ' });
    Ok(text)
}

fn float<T: std::str::FromStr>(text: &str, is_finite: fn(&T) -> bool) -> Result<T, String> {
    // Fortran writes the exponent of a double with a D.
    let number = text.trim().replace(['d', 'D'], "e").parse().ok();
    number
        .filter(is_finite)
        .ok_or("expected a number in range, such as 1.5 or -2E3".into())
}

/// Least significant byte first.
fn integer(base: u8, size: u8, digits: &str) -> Result<Vec<u8>, String> {
    let (radix, kind) = match base {
        b'O' => (8, "an octal"),
        b'X' => (16, "a hexadecimal"),
        _ => (10, "a decimal"),
    };
    let bytes: usize = match size {
        b'B' => 1,
        b'W' => 2,
        b'L' => 4,
        _ => 8,
    };
    let half = 1_i128 << (8 * bytes - 1);
    let range = match base {
        b'S' => -half..half,
        b'U' => 0..2 * half,
        _ => -half..2 * half,
    };
    let number = match i128::from_str_radix(digits, radix) {
        Err(cause)
            if matches!(
                cause.kind(),
                IntErrorKind::Empty | IntErrorKind::InvalidDigit
            ) =>
        {
            return Err(format!("expected {kind} number, then the delimiter"));
        }
        number => number.ok().filter(|number| range.contains(number)),
    };
    let number = number.ok_or_else(|| format!("it does not fit {} bits", 8 * bytes))?;
    Ok(number.to_le_bytes()[..bytes].to_vec())
}
