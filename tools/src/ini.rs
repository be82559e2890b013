//! Splits an INI file into its settings, block by block.

use crate::text_file::{self, Remarks, is_blank, shown, unquoted};

pub struct Section {
    pub name: &'static str,
    /// Each of these starts a block. With none, the section is one block.
    pub heads: &'static [&'static str],
    pub keys: &'static [&'static str],
}

pub struct Setting<'a> {
    pub line: usize,
    /// As its [`Section`] spells it.
    pub key: &'static str,
    pub value: &'a str,
}

#[derive(Default)]
pub struct Block<'a>(pub Vec<Setting<'a>>);

impl<'a> Block<'a> {
    pub fn head(&self) -> &Setting<'a> {
        &self.0[0]
    }

    pub fn all(&self, key: &'static str) -> impl Iterator<Item = &Setting<'a>> {
        self.0.iter().filter(move |setting| setting.key == key)
    }

    pub fn has(&self, key: &'static str) -> bool {
        self.all(key).next().is_some()
    }

    /// A setting that a block may have once.
    pub fn get<T>(
        &self,
        key: &'static str,
        remarks: &mut Remarks,
        read: impl FnOnce(&str) -> Result<T, String>,
    ) -> Option<T> {
        self.get_or_advise(key, "", remarks, read)
    }

    /// The same, with `advice` for one who has given it twice.
    pub fn get_or_advise<T>(
        &self,
        key: &'static str,
        advice: &str,
        remarks: &mut Remarks,
        read: impl FnOnce(&str) -> Result<T, String>,
    ) -> Option<T> {
        let mut settings = self.all(key);
        let first = settings.next()?;
        for again in settings.filter(|again| !again.value.eq_ignore_ascii_case(first.value)) {
            let cause = format!("{key} has another value on line {}{advice}", first.line);
            remarks.refuse(again.line, cause);
        }
        let value = read(first.value).map_err(|cause| format!("{key}: {cause}"));
        remarks.check(first.line, value)
    }

    pub fn refuse_any(&self, key: &'static str, remarks: &mut Remarks, cause: &str) {
        for setting in self.all(key) {
            remarks.refuse(setting.line, format!("{key} {cause}"));
        }
    }
}

/// Without its comment.
fn content(line: &str) -> &str {
    let starts_comment = |&(at, character): &(usize, char)| {
        let starts_word = line[..at].chars().next_back().is_none_or(is_blank);
        character == '!' || matches!(character, ';' | '#') && starts_word
    };
    let end = line.char_indices().find(starts_comment);
    line[..end.map_or(line.len(), |(at, _)| at)].trim_matches(is_blank)
}

/// Gives each section's blocks.
pub fn split<'a, const N: usize>(
    text: &'a str,
    sections: &[Section; N],
    remarks: &mut Remarks,
) -> [Vec<Block<'a>>; N] {
    let mut blocks = sections
        .each_ref()
        .map(|section| Vec::from_iter(section.heads.is_empty().then(Block::default)));
    // `Some(None)` in a section that was refused, whose lines need no more remarks.
    let (mut section, mut has_head) = (None, false);
    for (line, number) in text_file::lines(text) {
        let line = content(line);
        if let Some(heading) = line.strip_prefix('[') {
            let name = heading.strip_suffix(']').unwrap_or("").trim();
            let is_named = |section: &Section| section.name.eq_ignore_ascii_case(name);
            let found = sections.iter().position(is_named);
            if found.is_none() {
                let known = sections.each_ref().map(|it| format!("[{}]", it.name));
                let (line, others, last) = (shown(line), known[..N - 1].join(", "), &known[N - 1]);
                remarks.refuse(number, format!("{line} is not {others} or {last}"));
            }
            (section, has_head) = (Some(found), false);
        } else if !line.is_empty() {
            let added = match section {
                None => Err(format!("'{}' comes before any section", shown(line))),
                Some(None) => Ok(()),
                Some(Some(at)) => sections[at].add(&mut blocks[at], (line, number), &mut has_head),
            };
            remarks.check(number, added);
        }
    }
    blocks
}

impl Section {
    fn add<'a>(
        &self,
        blocks: &mut Vec<Block<'a>>,
        (line, number): (&'a str, usize),
        has_head: &mut bool,
    ) -> Result<(), String> {
        let (given, value) = line
            .split_once('=')
            .ok_or_else(|| format!("'{}' is not PARAMETER=VALUE", shown(line)))?;
        let (given, keys) = (
            given.trim_matches(is_blank),
            [self.heads, self.keys].concat(),
        );
        let key = keys.iter().find(|key| key.eq_ignore_ascii_case(given));
        let key = *key.ok_or_else(|| {
            let (name, given, keys) = (self.name, shown(given), keys.join(", "));
            format!("[{name}] has no parameter '{given}'; it has {keys}")
        })?;
        if unquoted(value).contains('"') {
            return Err(format!(
                "{key} has a stray quote; a comment starts with ! even inside quotes"
            ));
        }
        if self.heads.contains(&key) {
            *has_head = true;
            blocks.push(Block::default());
        }
        let block = blocks
            .last_mut()
            .filter(|_| *has_head || self.heads.is_empty());
        let block = block.ok_or_else(|| format!("{key} belongs after a {} line", self.heads[0]))?;
        block.0.push(Setting {
            line: number,
            key,
            value: unquoted(value),
        });
        Ok(())
    }
}
