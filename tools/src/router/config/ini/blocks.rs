//! Splits a TCP router's file into its settings, block by block.

use crate::router::config::Remarks;
use crate::router::config::values::unquoted;
use crate::text_file::{self, is_blank, shown};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Global,
    Incoming,
    Outgoing,
}

const SECTIONS: [(Section, &str, &[&str]); 3] = [
    (
        Section::Global,
        "GLOBAL",
        &[
            "Hub",
            "Port",
            "BufferSize",
            "Node",
            "Listen",
            "Heartbeat",
            "MaxConnections",
            "Allow",
            "Certificate",
            "Key",
            "Authority",
            "StatusPeers",
            "Bus",
            "QueueManager",
            "ChannelPeers",
        ],
    ),
    (
        Section::Incoming,
        "INCOMING",
        &["QueueName", "Group", "Hub", "DeadLetterQueue", "Peers"],
    ),
    (
        Section::Outgoing,
        "OUTGOING",
        &[
            "QueueName",
            "Group",
            "Hub",
            "RemoteNode",
            "RemotePort",
            "RemoteQName",
            "RetryTimer",
            "MinCon",
            "Tls",
            "Peers",
        ],
    ),
];

pub struct Setting<'a> {
    pub line: usize,
    /// As [`SECTIONS`] spells it.
    pub key: &'static str,
    pub value: &'a str,
}

/// `[GLOBAL]`, or a `QueueName` or `Group` line and those that follow it.
#[derive(Default)]
pub struct Block<'a>(pub Vec<Setting<'a>>);

#[derive(Default)]
pub struct Blocks<'a> {
    pub global: Block<'a>,
    pub incoming: Vec<Block<'a>>,
    pub outgoing: Vec<Block<'a>>,
}

impl<'a> Block<'a> {
    pub fn head(&self) -> &Setting<'a> {
        &self.0[0]
    }

    pub fn all(&self, key: &'static str) -> impl Iterator<Item = &Setting<'a>> {
        self.0.iter().filter(move |setting| setting.key == key)
    }

    /// A setting that a block may have once.
    pub fn get<T>(
        &self,
        key: &'static str,
        remarks: &mut Remarks,
        read: impl FnOnce(&str) -> Result<T, String>,
    ) -> Option<T> {
        let mut settings = self.all(key);
        let first = settings.next()?;
        for again in settings.filter(|again| !again.value.eq_ignore_ascii_case(first.value)) {
            let advice = match key.starts_with("Re") {
                true => "; to give a destination its own, repeat the QueueName line above it",
                false => "",
            };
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

pub fn split<'a>(text: &'a str, remarks: &mut Remarks) -> Blocks<'a> {
    let mut blocks = Blocks::default();
    // `Some(None)` in a section that was refused, whose lines need no more remarks.
    let (mut section, mut has_head) = (None, false);
    for (line, number) in text_file::lines(text) {
        let line = content(line);
        if let Some(heading) = line.strip_prefix('[') {
            let name = heading.strip_suffix(']').unwrap_or("").trim();
            let found = SECTIONS.iter().find(|it| it.1.eq_ignore_ascii_case(name));
            if found.is_none() {
                let line = shown(line);
                let cause = format!("{line} is not [GLOBAL], [INCOMING] or [OUTGOING]");
                remarks.refuse(number, cause);
            }
            (section, has_head) = (Some(found), false);
        } else if !line.is_empty() {
            let added = match section {
                None => Err(format!("'{}' comes before any section", shown(line))),
                Some(None) => Ok(()),
                Some(Some(section)) => blocks.add(section, (line, number), &mut has_head),
            };
            remarks.check(number, added);
        }
    }
    blocks
}

impl<'a> Blocks<'a> {
    fn add(
        &mut self,
        &(section, section_name, keys): &(Section, &str, &[&'static str]),
        (line, number): (&'a str, usize),
        has_head: &mut bool,
    ) -> Result<(), String> {
        let (given, value) = line
            .split_once('=')
            .ok_or_else(|| format!("'{}' is not PARAMETER=VALUE", shown(line)))?;
        let given = given.trim_matches(is_blank);
        let key = keys.iter().find(|key| key.eq_ignore_ascii_case(given));
        let key = *key.ok_or_else(|| {
            let (given, keys) = (shown(given), keys.join(", "));
            format!("[{section_name}] has no parameter '{given}'; it has {keys}")
        })?;
        if unquoted(value).contains('"') {
            return Err(format!(
                "{key} has a stray quote; a comment starts with ! even inside quotes"
            ));
        }
        let setting = Setting {
            line: number,
            key,
            value: unquoted(value),
        };
        let list = match section {
            Section::Global => {
                self.global.0.push(setting);
                return Ok(());
            }
            Section::Incoming => &mut self.incoming,
            Section::Outgoing => &mut self.outgoing,
        };
        if matches!(key, "QueueName" | "Group") {
            *has_head = true;
            list.push(Block::default());
        }
        let block = list.last_mut().filter(|_| *has_head);
        let block = block.ok_or_else(|| format!("{key} belongs after a QueueName line"))?;
        block.0.push(setting);
        Ok(())
    }
}
