//! The MQI's fields. Those of text end at a NUL or with blanks.

use std::borrow::Cow;

use crate::hub::Timestamp;
use crate::vms::name::trim;
use crate::vms::time;

/// In any field or attribute, which have nine digits.
pub const LARGEST_NUMBER: i32 = 999_999_999;
pub const NAME_BYTES: usize = 48;
pub type NameField = [u8; NAME_BYTES];

pub fn text_of(field: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(trim(field))
}

/// What does not fit is cut off.
pub fn filled<const N: usize>(filler: u8, bytes: &[u8]) -> [u8; N] {
    let (mut field, count) = ([filler; N], bytes.len().min(N));
    field[..count].copy_from_slice(&bytes[..count]);
    field
}

pub fn padded<const N: usize>(text: impl AsRef<[u8]>) -> [u8; N] {
    filled(b' ', text.as_ref())
}

/// Blanks take the place of a NUL and all that follows it.
pub fn tidy<const N: usize>(field: &mut [u8; N]) {
    *field = padded(trim(field));
}

/// By IBM's rule, with the `$` and `-` that hubs and IQR's queues may have.
pub fn is_object_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._/%$-".contains(&byte);
    (1..=NAME_BYTES).contains(&name.len()) && name.bytes().all(is_allowed)
}

/// `YYYYMMDD` and `HHMMSSTH`, in UTC.
pub fn date_and_time(moment: Timestamp) -> ([u8; 8], [u8; 8]) {
    let digits = |pairs: [i64; 4]| {
        std::array::from_fn(|at| b'0' + (pairs[at / 2] / [10, 1][at % 2] % 10) as u8)
    };
    let at = time::in_utc(moment);
    (
        digits([at.year / 100, at.year, at.month, at.day]),
        digits([at.hour, at.minute, at.second, at.hundredth]),
    )
}
