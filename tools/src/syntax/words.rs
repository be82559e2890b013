//! Rewrites the words of a command line in clap's spelling.
//!
//! The shell has removed the quotes that told DCL where a value ends, so a slash is judged by
//! what follows it. In doubt it starts a qualifier: a typing error is then refused, not stored.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use clap::{Command, ValueHint};

use super::names::{Meaning, meanings, opposite};
use crate::failure::{Failure, Outcome};

pub fn translate(table: &Command, words: &[OsString]) -> Outcome<Vec<OsString>> {
    let mut line = Line {
        table,
        options: Vec::new(),
        parameters: Vec::new(),
    };
    let mut words = words.iter().map(|word| word.as_bytes());
    while let Some(word) = words.next() {
        match word {
            b"--" => line.parameters.extend(words.by_ref()),
            [b'-', b'-', option @ ..] => line.unix_option(option, &mut words)?,
            [b'-', letter, ..] if letter.is_ascii_alphabetic() => line.options.push(word.to_vec()),
            _ => line.dcl_word(word)?,
        }
    }
    let mut words = line.options;
    words.push(b"--".to_vec());
    words.extend(line.parameters.into_iter().map(<[u8]>::to_vec));
    Ok(words.into_iter().map(OsString::from_vec).collect())
}

struct Line<'a> {
    table: &'a Command,
    options: Vec<Vec<u8>>,
    parameters: Vec<&'a [u8]>,
}

impl<'a> Line<'a> {
    fn unix_option(&mut self, option: &[u8], rest: &mut impl Iterator<Item = &'a [u8]>) -> Outcome {
        let mut parts = option.splitn(2, |&byte| byte == b'=');
        let name = String::from_utf8_lossy(parts.next().unwrap_or_default());
        let meaning = self.resolve("--", &name)?;
        let value = parts
            .next()
            .or_else(|| meaning.takes_next_word().then(|| rest.next())?);
        self.add(meaning, value);
        Ok(())
    }

    fn dcl_word(&mut self, word: &'a [u8]) -> Outcome {
        let parameter_bytes = if !self.takes_free_text() {
            word.iter()
                .position(|&byte| byte == b'/')
                .unwrap_or(word.len())
        } else if self.is_qualifiers(word) {
            0
        } else {
            word.len()
        };
        let (parameter, mut rest) = word.split_at(parameter_bytes);
        if !parameter.is_empty() || word.is_empty() {
            self.parameters.push(parameter);
        }
        while !rest.is_empty() {
            rest = self.dcl_qualifier(rest)?;
        }
        Ok(())
    }

    /// Takes `/name` or `/name=value` from the front of `text`, and gives what is left.
    fn dcl_qualifier(&mut self, text: &'a [u8]) -> Outcome<&'a [u8]> {
        let (name, rest) = qualifier_at(text).ok_or_else(|| {
            Failure::usage(format!(
                "'{}' is not a qualifier",
                String::from_utf8_lossy(text)
            ))
        })?;
        let meaning = self.resolve("/", name)?;
        let (value, rest) = match rest {
            [b'=' | b':', b'"', quoted @ ..] => {
                let (value, rest) = unquote(quoted).ok_or_else(|| {
                    Failure::usage(format!("the value of /{name} has no closing quote"))
                })?;
                (Some(value), rest)
            }
            [b'=' | b':', bare @ ..] => {
                let (value, rest) = bare.split_at(self.value_bytes(meaning, bare));
                (Some(value.to_vec()), rest)
            }
            _ => (None, rest),
        };
        self.add(meaning, value.as_deref());
        Ok(rest)
    }

    /// A value ends where a qualifier may start. A path ends only at a known qualifier that has a
    /// value, or that is spelled out and follows something other than a folder.
    fn value_bytes(&self, owner: Meaning<'_>, text: &[u8]) -> usize {
        let is_path = matches!(
            owner.qualifier.get_value_hint(),
            ValueHint::AnyPath | ValueHint::DirPath | ValueHint::FilePath
        );
        let ends_at = |at: usize| {
            let Some((name, rest)) = qualifier_at(&text[at..]) else {
                return false;
            };
            let found = meanings(self.table, name);
            let follows_file = || {
                let is_folder = Path::new(OsStr::from_bytes(&text[..at])).is_dir();
                owner.qualifier.get_value_hint() == ValueHint::FilePath && at > 0 && !is_folder
            };
            let is_spelled_out = found.iter().any(|it| it.name().eq_ignore_ascii_case(name));
            !is_path
                || rest.starts_with(b"=") && !found.is_empty()
                || is_spelled_out && follows_file()
        };
        (0..text.len())
            .find(|&at| ends_at(at))
            .unwrap_or(text.len())
    }

    /// Whether the parameter is a message or a path, which may hold slashes, rather than a name.
    fn takes_free_text(&self) -> bool {
        self.table
            .get_positionals()
            .any(|parameter| parameter.get_value_hint() == ValueHint::Other)
    }

    /// Tells `/ti/id=q` and the mistyped `/tiem` from `/data/in.txt` and `/hello there`.
    fn is_qualifiers(&self, word: &[u8]) -> bool {
        let Some((first, mut rest)) = qualifier_at(word) else {
            return false;
        };
        let found = meanings(self.table, first);
        if !rest.starts_with(b"/") || found.iter().any(|m| m.name().eq_ignore_ascii_case(first)) {
            return true;
        }
        let mut all_known = !found.is_empty();
        while rest.starts_with(b"/") {
            let Some((name, after)) = qualifier_at(rest) else {
                return false;
            };
            all_known &= !meanings(self.table, name).is_empty();
            rest = after;
        }
        all_known
    }

    fn resolve(&self, prefix: &str, name: &str) -> Outcome<Meaning<'a>> {
        let spell = |name: &str| match prefix {
            "/" => format!("/{}", name.to_ascii_uppercase()),
            _ => format!("{prefix}{name}"),
        };
        let problem = match meanings(self.table, name)[..] {
            [one] => return Ok(one),
            [] => format!(
                "unknown qualifier {}; see --help\n\
                 If it is data, put -- before a parameter, or give a value as --name=value.",
                spell(name)
            ),
            ref many => {
                let names: Vec<_> = many.iter().map(|one| spell(one.name())).collect();
                format!("{} is ambiguous: {}", spell(name), names.join(", "))
            }
        };
        Err(Failure::usage(problem))
    }

    fn add(&mut self, meaning: Meaning<'_>, value: Option<&[u8]>) {
        let mut option = format!("--{}", meaning.name()).into_bytes();
        if !meaning.takes_value() {
            // Of a switch and its opposite, the last one counts.
            let opposite = format!("--{}", opposite(meaning.name())).into_bytes();
            self.options
                .retain(|earlier| *earlier != option && *earlier != opposite);
        }
        match value {
            Some(value) => option.extend([b"=", value].concat()),
            None if meaning.cancels => return,
            None => {}
        }
        self.options.push(option);
    }
}

/// If `text` starts with something shaped like a qualifier: its name, and what follows that.
fn qualifier_at(text: &[u8]) -> Option<(&str, &[u8])> {
    let text = text.strip_prefix(b"/")?;
    let in_name = |byte: &&u8| byte.is_ascii_alphabetic() || **byte == b'_';
    let (name, rest) = text.split_at(text.iter().take_while(in_name).count());
    let shaped = !name.is_empty() && matches!(rest.first(), None | Some(b'/' | b'=' | b':'));
    shaped.then_some((str::from_utf8(name).ok()?, rest))
}

/// Reads up to the closing quote, where `""` stands for one quote; gives what follows too.
fn unquote(mut text: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let mut value = Vec::new();
    loop {
        text = match text {
            [b'"', b'"', rest @ ..] => {
                value.push(b'"');
                rest
            }
            [b'"', rest @ ..] => return Some((value, rest)),
            [byte, rest @ ..] => {
                value.push(*byte);
                rest
            }
            [] => return None,
        }
    }
}
