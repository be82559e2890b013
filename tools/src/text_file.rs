//! Configuration files as people save them, and remarks on their lines.

use std::path::Path;

use crate::failure::{Failure, Outcome, Status, notice};
use crate::human::counted;
use crate::input_file::read_within;

const MAX_FILE_BYTES: u64 = 4 << 20;
/// Any file of the wrong kind has a remark for every line.
const MAX_REMARKS_OF_A_KIND: usize = 100;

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

/// What was ignored or refused.
#[derive(Debug)]
pub struct Remark {
    pub line: usize,
    pub refuses: bool,
    pub text: String,
}

#[derive(Default)]
pub struct Remarks(Vec<Remark>);

impl Remarks {
    pub fn add(&mut self, line: usize, refuses: bool, text: impl Into<String>) {
        let text = text.into();
        self.0.push(Remark {
            line,
            refuses,
            text,
        });
    }

    pub fn ignore(&mut self, line: usize, text: impl Into<String>) {
        self.add(line, false, text);
    }

    pub fn refuse(&mut self, line: usize, text: impl Into<String>) {
        self.add(line, true, text);
    }

    /// Refuses the line if reading it failed.
    pub fn check<T>(&mut self, line: usize, read: Result<T, String>) -> Option<T> {
        read.map_err(|cause| self.refuse(line, cause)).ok()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn by_line(mut self) -> Vec<Remark> {
        self.0.sort_by_key(|remark| remark.line);
        self.0
    }
}

/// Shows each remark: its line, whether it refuses that line, and its text. The others are headed
/// `mild`. Gives the number of refused lines.
pub fn report<'a>(
    path: &Path,
    mild: &str,
    remarks: impl Iterator<Item = (usize, bool, &'a str)>,
) -> usize {
    let (mut refused, mut others) = (0, 0);
    let path = path.display();
    for (line, refuses, text) in remarks {
        let (count, verdict) = match refuses {
            true => (&mut refused, "refused"),
            false => (&mut others, mild),
        };
        *count += 1;
        if *count <= MAX_REMARKS_OF_A_KIND {
            notice(format_args!("{path}:{line}: {verdict}: {text}"));
        } else if *count == MAX_REMARKS_OF_A_KIND + 1 {
            notice(format_args!(
                "{path}:{line}: more is {verdict} from here on"
            ));
        }
    }
    refused
}

/// Shows the remarks, and fails if any refuses its line.
pub fn judge(path: &Path, remarks: &[Remark]) -> Outcome {
    let remarks = remarks.iter().map(|it| (it.line, it.refuses, &*it.text));
    match report(path, "ignored", remarks) {
        0 => Ok(()),
        refused => {
            let cause = format!("{} of {} refused", counted(refused, "line"), path.display());
            Err(Failure::new(Status::Failed, cause))
        }
    }
}
