//! Splits a statement into keywords, each with the values in its parentheses.

use super::command::Parameter;
use super::fault::{Answer, Fault};
use super::script::Statement;
use crate::text_file::{is_blank, shown};

fn is_separator(character: char) -> bool {
    character == ',' || is_blank(character)
}

pub struct Words<'s> {
    statement: &'s Statement,
    at: usize,
}

impl<'s> Words<'s> {
    pub fn of(statement: &'s Statement) -> Self {
        Self { statement, at: 0 }
    }

    fn rest(&self) -> &'s str {
        &self.statement.text[self.at..]
    }

    fn take_while(&mut self, mut belongs: impl FnMut(char) -> bool) -> &'s str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|it| !belongs(it)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn take(&mut self, wanted: char) -> bool {
        let is_next = self.rest().starts_with(wanted);
        self.at += usize::from(is_next);
        is_next
    }

    /// About the character at `offset`.
    fn error(&self, offset: usize, cause: impl Into<String>) -> Fault {
        Fault::Syntax {
            line: self.statement.line_at(offset),
            end: Some(self.statement.text.ceil_char_boundary(offset + 1)),
            cause: cause.into(),
        }
    }

    pub fn next(&mut self) -> Answer<Option<Parameter>> {
        self.take_while(is_separator);
        let start = self.at;
        let keyword = self.take_while(|it| it.is_ascii_alphanumeric());
        if keyword.is_empty() {
            return match self.rest().chars().next() {
                None => Ok(None),
                Some('+' | '-') => Err(self.error(start, "a continuation mark must end its line")),
                Some('*') => Err(self.error(start, "a comment's * must be in the first column")),
                Some(other) => Err(self.error(start, format!("{other} is no start of a keyword"))),
            };
        }
        let (keyword, mut end) = (keyword.to_ascii_uppercase(), self.at);
        self.take_while(is_separator);
        let mut values = Vec::new();
        if self.take('(') {
            values = self.values(&shown(&keyword))?;
            end = self.at;
        }
        Ok(Some(Parameter {
            keyword,
            values,
            line: self.statement.line_at(start),
            end,
        }))
    }

    fn values(&mut self, keyword: &str) -> Answer<Vec<String>> {
        let (opening, mut values) = (self.at - 1, Vec::new());
        loop {
            self.take_while(is_separator);
            if self.rest().is_empty() {
                return Err(self.error(opening, format!("{keyword} has no closing parenthesis")));
            } else if self.take('\'') {
                values.push(self.quoted()?);
            } else if !self.take(')') {
                values.push(self.unquoted()?);
            } else if values.is_empty() {
                let cause = format!("{keyword} has no value; a blank one is written ' '");
                return Err(self.error(self.at - 1, cause));
            } else {
                return Ok(values);
            }
        }
    }

    fn quoted(&mut self) -> Answer<String> {
        let (opening, mut text) = (self.at - 1, String::new());
        loop {
            text += self.take_while(|it| it != '\'');
            if !self.take('\'') {
                return Err(self.error(opening, "this quote is never closed"));
            } else if !self.take('\'') {
                return Ok(text);
            }
            text.push('\'');
        }
    }

    /// It may have parentheses of its own, as an address has.
    fn unquoted(&mut self) -> Answer<String> {
        const OTHER_QUOTES: [char; 5] = ['"', '‘', '’', '“', '”'];
        let mut depth = 0;
        let text = self.take_while(|character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            let is_quote = character == '\'' || OTHER_QUOTES.contains(&character);
            depth >= 0 && !is_quote && !is_separator(character)
        });
        if self.rest().starts_with(OTHER_QUOTES) {
            return Err(self.error(self.at, "text is quoted with ', and no other mark"));
        } else if self.rest().starts_with('\'') {
            return Err(self.error(self.at, "this quote is in the middle of a value"));
        }
        Ok(text.to_ascii_uppercase())
    }
}
