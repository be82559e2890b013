//! Lines, and the values of their fields. An error is the reason to refuse the line.

use std::ops::RangeInclusive;

use iqr::dmq::MAX_NAME_BYTES;

use crate::text_file::{self, is_blank, shown};

/// A line that has at least one field.
pub struct Line<'a> {
    pub number: usize,
    pub fields: Vec<&'a str>,
}

/// Without comments and blank lines.
pub fn all(text: &str) -> impl Iterator<Item = Line<'_>> {
    text_file::lines(text).filter_map(|(line, number)| {
        let words = line.split('!').next()?.split(is_blank);
        let words = words.filter(|word| !word.is_empty());
        let fields = Vec::from_iter(words.take_while(|word| !word.starts_with(['#', ';', '*'])));
        (!fields.is_empty()).then_some(Line { number, fields })
    })
}

impl<'a> Line<'a> {
    /// Nothing for `.`, and past the end of the line.
    pub fn given(&self, column: usize) -> Option<&'a str> {
        self.fields.get(column).copied().filter(|&f| f != ".")
    }

    pub fn name(&self) -> Result<&'a str, String> {
        let name = self.fields[0];
        if name.len() <= MAX_NAME_BYTES && name.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Ok(name);
        }
        let name = shown(name);
        Err(format!(
            "name '{name}' is not 1 to {MAX_NAME_BYTES} printable ASCII characters"
        ))
    }

    pub fn number<T: TryFrom<u32>>(
        &self,
        column: usize,
        what: &str,
        range: RangeInclusive<u32>,
    ) -> Result<Option<T>, String> {
        let read = |field: &str| {
            let number = field.parse().ok().filter(|number| range.contains(number));
            number.and_then(|n| T::try_from(n).ok()).ok_or_else(|| {
                let (field, low, high) = (shown(field), range.start(), range.end());
                format!("{what} '{field}' is not a number from {low} to {high}")
            })
        };
        self.given(column).map(read).transpose()
    }

    /// A word may be shortened while it is unique.
    pub fn choice<T: Copy>(
        &self,
        column: usize,
        what: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, String> {
        let read = |field: &str| {
            let typed = field.to_ascii_uppercase();
            let mut matching = choices.iter().filter(|(word, _)| word.starts_with(&typed));
            match (matching.next(), matching.next()) {
                (Some((_, value)), None) => Ok(*value),
                _ => {
                    let words = Vec::from_iter(choices.iter().map(|(word, _)| *word));
                    let (field, words) = (shown(field), words.join(", "));
                    Err(format!("{what} '{field}' is not one of {words}"))
                }
            }
        };
        self.given(column).map(read).transpose()
    }

    pub fn yes(&self, column: usize, what: &str) -> Result<Option<bool>, String> {
        self.choice(column, what, &[("YES", true), ("NO", false)])
    }

    pub fn is_global(&self, column: usize) -> Result<bool, String> {
        let scope = self.choice(column, "scope", &[("LOCAL", false), ("GLOBAL", true)])?;
        Ok(scope == Some(true))
    }
}
