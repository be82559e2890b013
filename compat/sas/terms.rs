//! Names, modes and attributes.

use std::fmt::Write;

use crate::service::{Disposal, Fault, Result, shown, words};

const MAX_NAME_BYTES: usize = 32;
const PREFIX: &str = "SAS/";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Fetch,
    FetchAlone,
    Browse,
    Delivery,
}

const MODES: [(&str, Mode); 4] = [
    ("FETCH", Mode::Fetch),
    ("FETCHX", Mode::FetchAlone),
    ("BROWSE", Mode::Browse),
    ("DELIVERY", Mode::Delivery),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    Temporary,
    Permanent,
}

#[derive(Debug, Clone, Copy)]
pub struct Terms {
    pub mode: Mode,
    pub polls: bool,
    /// A message stays on its queue after the receive, until it is completed.
    pub holds: bool,
    /// What to make, if there is no such queue.
    pub makes: Option<Lifetime>,
    pub max_messages: u64,
    pub max_message_bytes: u64,
}

impl Terms {
    pub fn parse(mode: &str, attributes: &str) -> Result<Self> {
        let given = words(mode)?;
        let Some(&(_, mode)) = MODES.iter().find(|(name, _)| given == [*name]) else {
            let (mode, known) = (shown(mode), MODES.map(|(name, _)| name).join(", "));
            return Err(Fault::invalid(format!("mode {mode} is not one of {known}")));
        };
        let mut terms = Self {
            mode,
            polls: false,
            holds: false,
            makes: None,
            max_messages: 0,
            max_message_bytes: 0,
        };
        let attributes = words(attributes)?;
        attributes.iter().try_for_each(|word| terms.add(word))?;
        let has = |wanted| attributes.iter().any(|word| word == wanted);
        match has("DYNTEMP") && (has("DYNPERM") || has("MSGPSIST")) {
            true => Err(Fault::invalid(
                "DYNTEMP goes with neither DYNPERM nor MSGPSIST",
            )),
            false => Ok(terms),
        }
    }

    fn add(&mut self, word: &str) -> Result<()> {
        let setting = word.split_once('=');
        match (word, setting.map(|(name, value)| (name, value.parse()))) {
            ("POLL", _) => self.polls = true,
            ("HOLD", _) => self.holds = true,
            ("DYNTEMP", _) => self.makes = Some(Lifetime::Temporary),
            ("DYNPERM", _) => self.makes = Some(Lifetime::Permanent),
            // A permanent queue's messages always persist.
            ("MSGPSIST", _) => {}
            (_, Some(("MAXDEPTH", Ok(count)))) => self.max_messages = count,
            (_, Some(("MAXMSGL", Ok(bytes)))) => self.max_message_bytes = bytes,
            _ => {
                return Err(Fault::invalid(format!(
                    "attribute {} is not one of POLL, HOLD, DYNTEMP, DYNPERM, MSGPSIST, MAXDEPTH=n, MAXMSGL=n",
                    shown(word)
                )));
            }
        }
        Ok(())
    }

    /// What a server needs of them.
    pub fn for_server(&self) -> String {
        let mode = MODES[self.mode as usize].0;
        let lifetime = match self.makes {
            None => return mode.into(),
            Some(Lifetime::Temporary) => "DYNTEMP",
            Some(Lifetime::Permanent) => "DYNPERM",
        };
        let (depth, length) = (self.max_messages, self.max_message_bytes);
        format!("{mode},{lifetime},MAXDEPTH={depth},MAXMSGL={length}")
    }

    pub fn from_client(text: &str) -> Result<Self> {
        let (mode, attributes) = text.split_once(',').unwrap_or((text, ""));
        Self::parse(mode, attributes)
    }
}

pub fn disposal(attributes: &str) -> Result<Disposal> {
    match &*words(attributes)?.join(" ") {
        "" => Ok(Disposal::Usual),
        "SURVIVE" => Ok(Disposal::Survive),
        "DELETE" => Ok(Disposal::Delete),
        "DELETE_PURGE" => Ok(Disposal::DeletePurge),
        other => Err(Fault::invalid(format!(
            "attribute {} is not one of SURVIVE, DELETE, DELETE_PURGE",
            shown(other)
        ))),
    }
}

/// Any bytes, as a part of a hub's name for a queue. SAS pads its names with blanks.
pub fn spelled(what: &str, name: &[u8]) -> Result<String> {
    let name = name.trim_ascii_end();
    if !(1..=MAX_NAME_BYTES).contains(&name.len()) {
        let bytes = name.len();
        let text = format!("a {what}'s name has 1 to {MAX_NAME_BYTES} bytes, and not {bytes}");
        return Err(Fault::invalid(text));
    }
    let mut text = String::new();
    for &byte in name {
        match byte.is_ascii_graphic() && !b"/%".contains(&byte) {
            true => text.push(byte.into()),
            false => drop(write!(text, "%{byte:02X}")),
        }
    }
    Ok(text)
}

pub fn hub_queue(collection: &str, queue: &str) -> String {
    format!("{PREFIX}{collection}/{queue}")
}

/// A client must not reach the hub's other queues.
pub fn check_hub_queue(name: &str) -> Result<()> {
    let is_part = |part: &str| {
        let bytes = part.len().saturating_sub(2 * part.matches('%').count());
        (1..=MAX_NAME_BYTES).contains(&bytes) && !part.contains('/')
    };
    let parts = name.strip_prefix(PREFIX).and_then(|it| it.split_once('/'));
    match parts {
        Some((collection, queue)) if is_part(collection) && is_part(queue) => Ok(()),
        _ => Err(Fault::invalid(format!(
            "{} is not a queue of a collection",
            shown(name)
        ))),
    }
}
