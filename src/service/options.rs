//! Lists such as `people, host=beta, empty_queue='eof'`.

use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::time::Duration;

use super::{Fault, Result, Wrapper};

pub const USUAL_PORT: u16 = 60070;
const USUAL_PATIENCE_SECONDS: u64 = 10;
const MAX_LIST_BYTES: usize = 4096;
/// Short enough to be a part of a key in a hub.
const MAX_HOST_BYTES: usize = 100;
/// The last two are a word processor's.
const QUOTES: [(char, char); 4] = [('\'', '\''), ('"', '"'), ('‘', '’'), ('“', '”')];

/// Without blanks, line ends, a byte order mark or DOS's mark of a file's end.
pub fn trimmed(text: &str) -> &str {
    text.trim_matches(|it: char| it.is_whitespace() || matches!(it, '\u{feff}' | '\x1a'))
}

/// For an error's text.
pub fn shown(text: &str) -> String {
    format!("{:?}", &text[..text.floor_char_boundary(64)])
}

/// Those of a list that blanks or commas divide, in upper case.
pub fn words(list: &str) -> Result<Vec<String>> {
    check_size(list)?;
    let words = trimmed(list).split(|it: char| it.is_whitespace() || it == ',');
    let words = words.filter(|word| !word.is_empty());
    Ok(words.map(str::to_ascii_uppercase).collect())
}

fn check_size(list: &str) -> Result<()> {
    if list.len() > MAX_LIST_BYTES {
        let text = format!("the options have more than {MAX_LIST_BYTES} bytes");
        return Err(Fault::invalid(text));
    }
    Ok(())
}

pub fn is_host(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-$".contains(&byte);
    let is_name = (1..=MAX_HOST_BYTES).contains(&text.len()) && text.bytes().all(is_allowed);
    // The resolver would take 1.23 or 010.1.1.1 for some other address.
    let is_numeric = text.bytes().all(|it| it.is_ascii_digit() || it == b'.');
    is_name && !is_numeric || text.parse::<IpAddr>().is_ok()
}

/// A queue server, and how to reach it.
#[derive(Clone)]
pub struct Server {
    pub host: String,
    pub port: u16,
    /// How long a call keeps trying, once a link has failed.
    pub patience: Duration,
    pub wrapper: Option<Wrapper>,
}

/// Each value with its name in lower case, or with none.
pub struct Options<'a>(Vec<(Option<String>, &'a str)>);

/// Takes a word from the front, up to one of `ends` unless it is in quotes.
fn word<'a>(rest: &mut &'a str, ends: &[char]) -> Result<&'a str> {
    let text = rest.trim_start();
    let Some(&(open, close)) = QUOTES.iter().find(|(open, _)| text.starts_with(*open)) else {
        let (word, after) = text.split_at(text.find(ends).unwrap_or(text.len()));
        *rest = after;
        return Ok(word.trim_end());
    };
    let quoted = text[open.len_utf8()..].split_once(close);
    let unclosed = || Fault::invalid(format!("the quote in {} is not closed", shown(text)));
    let (word, after) = quoted.ok_or_else(unclosed)?;
    *rest = after.trim_start();
    Ok(word)
}

impl<'a> Options<'a> {
    pub fn parse(list: &'a str) -> Result<Self> {
        check_size(list)?;
        let (mut rest, mut items) = (trimmed(list), Vec::new());
        while !rest.is_empty() {
            let first = word(&mut rest, &[',', '='])?;
            items.push(match rest.strip_prefix('=') {
                Some(after) => {
                    rest = after;
                    (Some(first.to_ascii_lowercase()), word(&mut rest, &[','])?)
                }
                None => (None, first),
            });
            let missing = || Fault::invalid(format!("a comma is missing before {}", shown(rest)));
            let next = rest.strip_prefix(',').or(rest.is_empty().then_some(""));
            rest = next.ok_or_else(missing)?.trim_start();
        }
        Ok(Self(items))
    }

    /// The first item, if it has no name.
    pub fn take_object(&mut self) -> Option<&'a str> {
        let is_there = self.0.first()?.0.is_none();
        is_there.then(|| self.0.remove(0).1)
    }

    /// It may be given twice, or under another spelling, only with the same value.
    pub fn take(&mut self, spellings: &[&str]) -> Result<Option<&'a str>> {
        let is_it = |name: &Option<String>| spellings.contains(&name.as_deref().unwrap_or(""));
        let mut values = self.0.extract_if(.., |(name, _)| is_it(name));
        let Some((_, first)) = values.next() else {
            return Ok(None);
        };
        match values.find(|(_, other)| !other.eq_ignore_ascii_case(first)) {
            None => Ok(Some(first)),
            Some((_, other)) => Err(Fault::invalid(format!(
                "{} is given as both {} and {}",
                spellings[0],
                shown(first),
                shown(other)
            ))),
        }
    }

    fn take_number(&mut self, name: &str, range: RangeInclusive<u64>) -> Result<Option<u64>> {
        let check = |text: &str| {
            let number = text.parse().ok().filter(|number| range.contains(number));
            let (text, least, most) = (shown(text), range.start(), range.end());
            let text = format!("{name} {text} is not a number from {least} to {most}");
            number.ok_or(Fault::invalid(text))
        };
        self.take(&[name])?.map(check).transpose()
    }

    /// `None` if no host is named.
    pub fn take_server(&mut self) -> Result<Option<Server>> {
        let Some(host) = self.take(&["host"])? else {
            return Ok(None);
        };
        let bare = host.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
        let host = bare.unwrap_or(host);
        if !is_host(host) {
            let text = format!("host {} is not a host's name or address", shown(host));
            return Err(Fault::invalid(text));
        }
        let port = self.take_number("port", 1..=u16::MAX.into())?;
        let patience = self.take_number("patience", 0..=86_400)?;
        Ok(Some(Server {
            host: host.to_ascii_lowercase(),
            port: port.map_or(USUAL_PORT, |port| port as u16),
            patience: Duration::from_secs(patience.unwrap_or(USUAL_PATIENCE_SECONDS)),
            wrapper: None,
        }))
    }

    /// Refuses what has not been taken. `known` tells what could have been.
    pub fn finish(self, known: &str) -> Result<()> {
        let Some((name, value)) = self.0.first() else {
            return Ok(());
        };
        let item = shown(name.as_deref().unwrap_or(value));
        Err(Fault::invalid(format!("{item} is out of place; {known}")))
    }
}
