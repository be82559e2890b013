//! The lexical rules of DCL: comments, continuations, quotes and qualifiers.

use std::ffi::OsString;

use crate::text_file::{self, is_blank};

pub struct Line {
    /// Of its first part.
    pub number: usize,
    /// Without its `$`.
    pub text: String,
    /// It has no `$` in a file whose commands have one.
    pub is_data: bool,
}

/// Without comments, and with continuations joined.
pub fn lines(text: &str) -> Vec<Line> {
    let (mut lines, mut goes_on) = (Vec::<Line>::new(), false);
    let mut starts = text_file::lines(text).map(|(line, _)| line.trim_start_matches(is_blank));
    let has_dollars = starts
        .find(|it| !it.is_empty() && !it.starts_with('!'))
        .is_some_and(|it| it.starts_with('$'));
    for (line, number) in text_file::lines(text) {
        let end = outside_quotes(line).find(|&(_, it)| it == '!');
        let line = line[..end.map_or(line.len(), |(at, _)| at)].trim_end_matches(is_blank);
        let (line, is_continued) = line
            .strip_suffix('-')
            .map_or((line, false), |it| (it, true));
        let start = line.trim_start_matches(is_blank);
        let is_data = !goes_on && has_dollars && !start.starts_with('$');
        match lines.last_mut() {
            // Editors and people put a dollar on a continuation too.
            Some(last) if goes_on => last.text += start.strip_prefix('$').unwrap_or(line),
            _ => lines.push(Line {
                number,
                text: start.strip_prefix('$').unwrap_or(start).into(),
                is_data,
            }),
        }
        // A blank line or a comment between the parts does not end the command.
        goes_on = is_continued && !is_data || goes_on && start.trim_matches('$').is_empty();
    }
    lines.retain(|line| !line.text.chars().all(is_blank));
    lines
}

/// The characters that are not quoted, with their places.
pub fn outside_quotes(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut is_quoted = false;
    text.char_indices().filter(move |&(_, character)| {
        is_quoted ^= character == '"';
        !is_quoted && character != '"'
    })
}

pub fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_$".contains(character)
}

/// The name at the start, in upper case, and what follows it.
pub fn first_name(text: &str) -> (String, &str) {
    let text = text.trim_start_matches(is_blank);
    let (name, rest) = text.split_at(text.find(|it| !is_in_name(it)).unwrap_or(text.len()));
    (name.to_ascii_uppercase(), rest.trim_start_matches(is_blank))
}

/// Takes text up to an unquoted character that `ends` it, and drops the quotes.
pub fn take_until(text: &str, ends: impl Fn(char) -> bool) -> Result<(String, &str), String> {
    let end = outside_quotes(text).find(|&(_, it)| ends(it));
    let (taken, rest) = text.split_at(end.map_or(text.len(), |(at, _)| at));
    let pieces = Vec::from_iter(taken.split('"'));
    if pieces.len().is_multiple_of(2) {
        return Err("a quote is not closed".into());
    }
    // Nothing between a closing quote and an opening one means that the quote was doubled.
    let is_doubled = |at: usize| at.is_multiple_of(2) && at > 0 && at < pieces.len() - 1;
    let unquoted = pieces.iter().enumerate().map(|(at, &piece)| match piece {
        "" if is_doubled(at) => "\"",
        piece => piece,
    });
    Ok((unquoted.collect(), rest))
}

/// What follows a verb, as words that need no guessing at where a value ends.
pub fn words(mut text: &str) -> Result<Vec<OsString>, String> {
    let mut words = Vec::new();
    loop {
        text = text.trim_start_matches(is_blank);
        let word;
        (word, text) = match text.strip_prefix('/') {
            _ if text.is_empty() => return Ok(words),
            Some(rest) => qualifier(rest)?,
            None if text.starts_with("--") => take_until(text, is_blank)?,
            None => take_until(text, |it| it == '/' || is_blank(it))?,
        };
        words.push(word.into());
    }
}

fn qualifier(text: &str) -> Result<(String, &str), String> {
    let (name, rest) = first_name(text);
    let Some(rest) = rest.strip_prefix(['=', ':']) else {
        return Ok((format!("/{name}"), rest));
    };
    let rest = rest.trim_start_matches(is_blank);
    let is_quoted = rest.starts_with('"');
    let is_path = ["LOC", "OLDH", "DUMP"].contains(&&*name) && rest.starts_with(['/', '.']);
    let (value, rest) = match rest.strip_prefix('(') {
        Some(list) => {
            let (items, rest) = take_until(list, |it| it == ')')?;
            let rest = rest
                .strip_prefix(')')
                .ok_or("a parenthesis is not closed")?;
            (format!("({items})"), rest)
        }
        None => take_until(rest, |it| is_blank(it) || it == '/' && !is_path)?,
    };
    let number = super::symbols::number(&value).filter(|_| value.starts_with('%') && !is_quoted);
    let value = number.map_or(value.replace('"', "\"\""), |number| number.to_string());
    Ok((format!("/{name}=\"{value}\""), rest))
}
