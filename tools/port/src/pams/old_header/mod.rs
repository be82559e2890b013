//! Reads the numbers of the statuses from a site's old header, in C or Fortran.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use iqr::catalog::pams::STATUSES;

use super::first_name;

mod words;

use words::{Word, words};

const LARGEST_FILE: u64 = 4 << 20;
/// With `PAMS__`, the 31 characters of a name on VMS.
const LONGEST_NAME: usize = 25;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub line: usize,
    /// The numbering must not be used.
    pub is_error: bool,
    pub text: String,
}

#[derive(Default)]
pub struct Header {
    /// Each name without its `PAMS__`, and its number and line.
    found: BTreeMap<String, (i32, usize)>,
    /// In the order of their lines.
    pub remarks: Vec<Remark>,
}

/// The text of a file in UTF-8, UTF-16 or any 8-bit code: all that matters in it is ASCII.
pub fn contents(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(LARGEST_FILE + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(io::Error::other("it is larger than 4 MiB"));
    }
    let text = encoding_rs::WINDOWS_1252.decode(&bytes).0;
    let text = text.trim_end_matches(['\0', '\x1a']);
    if text.contains('\0') {
        return Err(io::Error::other(
            "it is not text; copy it from VMS as text, or extract it from its library",
        ));
    }
    Ok(text.to_owned())
}

pub fn read(text: &str) -> Header {
    let words = words(text);
    let mut header = Header::default();
    let mut declared = Vec::new();
    let mut at = 0;
    while let Some(word) = words.get(at) {
        at += 1;
        let Some(name) = word.text.strip_prefix("PAMS__") else {
            continue;
        };
        let is_macro = at >= 2 && words[at - 2].text == "#DEFINE";
        let is_equals = |at| words.get(at).is_some_and(|word: &Word| word.text == "=");
        let has_equals = is_equals(at) && !is_equals(at + 1);
        if !is_macro && !has_equals {
            declared.push((name, word.line));
            continue;
        }
        let rest = &words[at + usize::from(has_equals)..];
        let value = &rest[..value_length(rest)];
        at += usize::from(has_equals) + value.len();
        let is_guard = is_macro && value.is_empty() && !STATUSES.iter().any(|row| row.0 == name);
        match header.evaluate(value) {
            None if is_guard => {}
            Some(number) => header.define(name, number, word.line),
            None => header.error(
                word.line,
                format!("PAMS__{name} is not given as one 32-bit number or an earlier status"),
            ),
        }
    }
    for (name, line) in declared {
        if !header.found.contains_key(name) {
            let text = format!(
                "PAMS__{name} has no number here; use the header that defines it, such as PAMS_C_RETURN_STATUS_DEF"
            );
            header.error(line, text);
        }
    }
    header.compare_with_ours();
    header.remarks.sort();
    header
}

/// A value ends with its statement, its item of a list, or the bracket around that list.
fn value_length(words: &[Word]) -> usize {
    let mut depth = 0;
    let end = words.iter().position(|word| {
        depth += i32::from(word.text == "(") - i32::from(word.text == ")");
        depth < 0 || matches!(&*word.text, "\n" | "," | ";" | "}")
    });
    end.unwrap_or(words.len())
}

impl Header {
    pub fn numbers(&self) -> BTreeMap<String, i32> {
        let rows = self.found.iter();
        rows.map(|(name, &(number, _))| (name.clone(), number))
            .collect()
    }

    fn error(&mut self, line: usize, text: String) {
        self.remarks.push(Remark {
            line,
            is_error: true,
            text,
        });
    }

    fn note(&mut self, line: usize, text: String) {
        self.remarks.push(Remark {
            line,
            is_error: false,
            text,
        });
    }

    /// Brackets and casts mean nothing around one number.
    fn evaluate(&self, value: &[Word]) -> Option<i32> {
        let is_idle = |text: &str| {
            matches!(
                text,
                "(" | ")" | "INT" | "LONG" | "UNSIGNED" | "INT32" | "UINT32"
            )
        };
        let kept = Vec::from_iter(value.iter().filter(|word| !is_idle(&word.text)));
        let (sign, word) = match kept[..] {
            [word] => (1, word),
            [sign, word] if sign.text == "-" => (-1, word),
            [sign, word] if sign.text == "+" => (1, word),
            _ => return None,
        };
        let number = match word.text.strip_prefix("PAMS__") {
            Some(name) => self.found.get(name)?.0.into(),
            None if word.text == "SS$_NORMAL" => 1,
            None => i64::from(word.number?),
        };
        Some(sign * number)
            .filter(|number| *number >= i32::MIN.into())
            .map(|number| number as i32)
    }

    fn define(&mut self, name: &str, number: i32, line: usize) {
        if name.is_empty() || name.len() > LONGEST_NAME || name.contains(['\'', '"', '$']) {
            return self.error(line, format!("a status's name must be 1 to {LONGEST_NAME} letters, digits and underscores after PAMS__"));
        }
        let (first, first_line) = *self.found.entry(name.into()).or_insert((number, line));
        if first != number {
            let text = format!(
                "PAMS__{name} is {number} here, and {first} on line {first_line}; remove the one that your programs did not use"
            );
            self.error(line, text);
        }
    }

    fn compare_with_ours(&mut self) {
        let ours = HashMap::<_, _>::from_iter(STATUSES.iter().copied());
        let found = self.found.clone();
        let given = HashSet::<_>::from_iter(found.keys().map(|name| first_name(name)));
        let kept = STATUSES.iter().filter(|row| !given.contains(row.0));
        let mut owners = HashMap::<_, _>::from_iter(kept.map(|&(name, number)| (number, name)));
        for (name, &(number, line)) in &found {
            let first = first_name(name);
            let Some(our_number) = ours.get(first) else {
                self.note(
                    line,
                    format!(
                        "PAMS__{name} is not a status of IQR's; it is defined, and never returned"
                    ),
                );
                continue;
            };
            if found.get(first).is_some_and(|it| it.0 != number) {
                self.note(
                    line,
                    format!("PAMS__{name} is never returned: IQR returns PAMS__{first} for both"),
                );
                continue;
            }
            let owner = *owners.entry(number).or_insert(first);
            if owner != first {
                self.note(line, format!("PAMS__{name} shares {number} with PAMS__{owner}; a program cannot tell them apart"));
            }
            if number & 1 != our_number & 1 {
                let [theirs, ours] =
                    [number, *our_number].map(|it| if it & 1 == 1 { "success" } else { "failure" });
                self.note(
                    line,
                    format!(
                        "PAMS__{name} is a {theirs} in this header, and a {ours} in MessageQ 5.0"
                    ),
                );
            }
        }
    }
}
