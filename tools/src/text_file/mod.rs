//! Configuration files as people save them.

mod remarks;

use std::path::Path;

pub use remarks::{Remark, Remarks, judge, report, report_remarks};

use crate::failure::{Failure, Outcome, Status};
use crate::input_file::read_within;

const MAX_FILE_BYTES: u64 = 4 << 20;
/// `-` is standard input.
pub fn read(path: &Path) -> Outcome<String> {
    read_up_to(path, MAX_FILE_BYTES)
}

pub fn read_up_to(path: &Path, limit: u64) -> Outcome<String> {
    let bytes = read_within(path, limit);
    let path = path.display();
    let bytes = bytes.map_err(|cause| Failure::io(format_args!("read {path}"), &cause))?;
    if bytes.len() as u64 > limit {
        let cause = format!("{path} is longer than {} MiB", limit >> 20);
        return Err(Failure::new(Status::Failed, cause));
    }
    // A byte order mark overrides the encoding. Only comments can be anything but ASCII.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Each line with its number, whether lines end in LF, CRLF or CR.
pub fn lines(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let lines = text.lines();
    let lines = lines.flat_map(|line| line.trim_end_matches('\r').split('\r'));
    lines.zip(1..)
}

/// DOS ends a file with Ctrl-Z, a copy of whole blocks with zeros, and joined files keep their marks.
pub fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\0' | '\x1a' | '\u{feff}')
}

pub fn unquoted(text: &str) -> &str {
    let text = text.trim_matches(is_blank);
    let inner = text.strip_prefix('"').and_then(|t| t.strip_suffix('"'));
    inner.unwrap_or(text)
}

/// As much of a field as a remark should quote.
pub fn shown(field: &str) -> String {
    match field.char_indices().nth(40) {
        Some((end, _)) => format!("{}...", &field[..end]),
        None => field.into(),
    }
}
