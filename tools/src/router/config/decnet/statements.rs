//! Splits a DECnet router's database into statements, by the rules of DCL.

use crate::router::config::Remarks;
use crate::text_file::unquoted;
use crate::text_file::{self, is_blank, shown};

pub const ROUTER: &str = "ROUTER";
pub const NODE: &str = "NODE";
pub const ROUTE: &str = "ROUTE_QUEUE_OUT";
pub const RECEIVE: &str = "RECEIVE_QUEUE";

fn qualifiers_of(verb: &str) -> &'static [&'static str] {
    match verb {
        // The manual misspells DECNET.
        ROUTER => &[
            "OUTBUF_SIZE",
            "OUTBUF_COUNT",
            "PROCESS_NAME",
            "DECNET_OBJECT_NAME",
            "DENCET_OBJECT_NAME",
            "QUEUE_NOACK_TIMER",
        ],
        NODE => &[
            "NAME",
            "MEMBERS",
            "OBJECT",
            "MAX_RECV_MSG_SIZE",
            "FLAGS",
            "RETRY_TIMER",
            "QUEUE_FULL_TIME",
        ],
        ROUTE => &[
            "QUEUE_NAME",
            "FROM_HUB",
            "TO_NODE",
            "FULL_TIMER",
            "AS_QUEUE",
        ],
        _ => &["QUEUE_NAME", "TO_HUB"],
    }
}

pub struct Qualifier {
    pub line: usize,
    pub name: &'static str,
    pub value: String,
}

pub struct Statement {
    pub line: usize,
    pub verb: &'static str,
    pub qualifiers: Vec<Qualifier>,
}

/// A word may be shortened while it is unique.
fn complete(word: &str, names: &[&'static str], what: &str) -> Result<&'static str, String> {
    let word = word.trim_matches(is_blank).to_ascii_uppercase();
    let starts = |name: &&&str| !word.is_empty() && name.starts_with(&word);
    let exact = names.iter().find(|name| **name == word);
    match (exact, &Vec::from_iter(names.iter().filter(starts))[..]) {
        (Some(name), _) | (None, &[name]) => Ok(name),
        _ => Err(format!(
            "'{}' is not one {what}: {}",
            shown(&word),
            names.join(", ")
        )),
    }
}

pub fn verb(word: &str) -> Result<&'static str, String> {
    complete(word, &[ROUTER, NODE, ROUTE, RECEIVE], "statement")
}

/// Outside quotes: the pieces between slashes, up to any comment.
pub fn pieces(line: &str) -> Vec<&str> {
    // As in a command procedure.
    let line = line.trim_start_matches(is_blank);
    let line = line.strip_prefix('$').unwrap_or(line);
    let (mut pieces, mut start, mut is_quoted) = (Vec::new(), 0, false);
    let mut end = line.len();
    for (at, character) in line.char_indices() {
        match character {
            '"' => is_quoted = !is_quoted,
            '/' if !is_quoted => {
                pieces.push(&line[start..at]);
                start = at + 1;
            }
            '!' if !is_quoted => {
                end = at;
                break;
            }
            _ => {}
        }
    }
    pieces.push(&line[start..end]);
    pieces
}

pub fn split(text: &str, remarks: &mut Remarks) -> Vec<Statement> {
    let mut statements = Vec::new();
    // The verb and the qualifiers so far, each with the line that it starts on.
    let mut words = Vec::<(usize, String)>::new();
    for (line, number) in text_file::lines(text) {
        let mut pieces = pieces(line)
            .into_iter()
            .map(|piece| piece.trim_matches(is_blank));
        let first = pieces.next().unwrap_or_default();
        if first.is_empty() && pieces.len() == 0 {
            continue;
        }
        match words.last_mut() {
            Some((_, word)) => word.push_str(first),
            None => words.push((number, first.into())),
        }
        words.extend(pieces.map(|piece| (number, piece.into())));
        if !words
            .last_mut()
            .is_some_and(|(_, word)| word.ends_with('-') && word.pop().is_some())
        {
            statements.extend(statement(std::mem::take(&mut words), remarks));
        }
    }
    if let Some(&(line, _)) = words.last() {
        remarks.refuse(
            line,
            "the statement is continued, but the file ends; it may be cut short",
        );
    }
    statements
}

fn statement(words: Vec<(usize, String)>, remarks: &mut Remarks) -> Option<Statement> {
    let ((line, first), rest) = words.split_first()?;
    let verb = match first.is_empty() {
        true => Err("a qualifier without a statement; end the line above with -".into()),
        false => verb(first),
    };
    let verb = remarks.check(*line, verb)?;
    let qualifier = |(line, word): &(usize, String)| {
        let (name, value) = word.split_once(['=', ':']).unwrap_or((word, ""));
        let name = complete(name, qualifiers_of(verb), &format!("qualifier of {verb}"));
        Some(Qualifier {
            line: *line,
            name: remarks.check(*line, name)?,
            value: unquoted(value).into(),
        })
    };
    Some(Statement {
        line: *line,
        verb,
        qualifiers: rest.iter().filter_map(qualifier).collect(),
    })
}
