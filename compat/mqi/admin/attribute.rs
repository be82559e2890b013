//! The kinds of object, and the attributes that each has.

use super::Refusal;
use crate::compat::mqi::tables::*;
use crate::compat::mqi::text::{NAME_BYTES, is_object_name};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    QueueManager = b'G',
    Local = b'L',
    Alias = b'A',
    Model = b'M',
    Remote = b'R',
    Process = b'P',
    Listener = b'T',
    Sender = b's',
    Server = b'v',
    Receiver = b'r',
    Requester = b'q',
    ServerConnection = b'n',
    ClientConnection = b'c',
    ClusterSender = b'x',
    ClusterReceiver = b'y',
}

/// The kinds of one family share their names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    QueueManager,
    Queue,
    Process,
    Listener,
    Channel,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Works,
    /// It is stored and shown, and means nothing here.
    Kept,
    /// It promises protection that is not given, so only harmless values are taken.
    Refused,
    ReadOnly,
}

/// A word, and its number in the MQI.
type Word = (&'static str, i32);

#[derive(Debug, Clone, Copy)]
pub enum Shape {
    /// Of at most so many bytes.
    Text(usize),
    /// Of an object, or blank.
    Name,
    /// The value is a word that stands alone in a command.
    Flag([Word; 2]),
    Choice {
        range: Option<(i32, i32)>,
        words: &'static [Word],
    },
}

#[derive(Debug)]
pub struct Attribute {
    pub keyword: &'static str,
    kinds: &'static str,
    pub effect: Effect,
    /// What a refused attribute may be, besides blank and its default.
    pub harmless: &'static [&'static str],
    pub selector: Option<i32>,
    pub shape: Shape,
    pub default: &'static str,
}

include!(concat!(env!("OUT_DIR"), "/mqi_attributes.rs"));

impl Kind {
    pub const ALL: [Self; 15] = [
        Self::QueueManager,
        Self::Local,
        Self::Alias,
        Self::Model,
        Self::Remote,
        Self::Process,
        Self::Listener,
        Self::Sender,
        Self::Server,
        Self::Receiver,
        Self::Requester,
        Self::ServerConnection,
        Self::ClientConnection,
        Self::ClusterSender,
        Self::ClusterReceiver,
    ];

    pub(super) fn of_letter(letter: u8) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| *kind as u8 == letter)
    }

    pub fn family(self) -> Family {
        match self {
            Self::QueueManager => Family::QueueManager,
            Self::Local | Self::Alias | Self::Model | Self::Remote => Family::Queue,
            Self::Process => Family::Process,
            Self::Listener => Family::Listener,
            _ => Family::Channel,
        }
    }

    pub fn attributes(self) -> impl Iterator<Item = &'static Attribute> {
        ATTRIBUTES.iter().filter(move |it| it.applies_to(self))
    }

    pub fn attribute(self, keyword: &str) -> Option<&'static Attribute> {
        ATTRIBUTES
            .iter()
            .find(|it| it.keyword == keyword && it.applies_to(self))
    }

    /// The object that new ones of this kind are like.
    pub fn default_object(self) -> Option<&'static str> {
        Some(match self {
            Self::QueueManager => return None,
            Self::Local => "SYSTEM.DEFAULT.LOCAL.QUEUE",
            Self::Alias => "SYSTEM.DEFAULT.ALIAS.QUEUE",
            Self::Model => "SYSTEM.DEFAULT.MODEL.QUEUE",
            Self::Remote => "SYSTEM.DEFAULT.REMOTE.QUEUE",
            Self::Process => "SYSTEM.DEFAULT.PROCESS",
            Self::Listener => "SYSTEM.DEFAULT.LISTENER.TCP",
            Self::Sender => "SYSTEM.DEF.SENDER",
            Self::Server => "SYSTEM.DEF.SERVER",
            Self::Receiver => "SYSTEM.DEF.RECEIVER",
            Self::Requester => "SYSTEM.DEF.REQUESTER",
            Self::ServerConnection => "SYSTEM.DEF.SVRCONN",
            Self::ClientConnection => "SYSTEM.DEF.CLNTCONN",
            Self::ClusterSender => "SYSTEM.DEF.CLUSSDR",
            Self::ClusterReceiver => "SYSTEM.DEF.CLUSRCVR",
        })
    }
}

impl Attribute {
    pub fn applies_to(&self, kind: Kind) -> bool {
        self.kinds.as_bytes().contains(&(kind as u8))
    }

    pub fn words(&self) -> &[Word] {
        match &self.shape {
            Shape::Flag(words) => words,
            Shape::Choice { words, .. } => words,
            Shape::Text(_) | Shape::Name => &[],
        }
    }

    /// The length of its field in the MQI; `None` for a number.
    pub fn text_bytes(&self) -> Option<usize> {
        match self.shape {
            Shape::Text(bytes) => Some(bytes),
            Shape::Name => Some(NAME_BYTES),
            Shape::Flag(_) | Shape::Choice { .. } => None,
        }
    }

    /// The value as it is stored, if the attribute may have it.
    pub(super) fn check(&self, value: &str) -> Result<String, Refusal> {
        let value = value.trim_end_matches(' ');
        let bad = |wanted: String| Refusal::BadValue {
            keyword: self.keyword,
            wanted,
        };
        let stored = match self.shape {
            Shape::Text(bytes) if value.len() > bytes || value.contains(char::is_control) => {
                return Err(bad(format!(
                    "text of at most {bytes} bytes, without control characters"
                )));
            }
            Shape::Name if !value.is_empty() && !is_object_name(value) => {
                return Err(bad(format!(
                    "a name of at most {NAME_BYTES} letters, digits or ._/%"
                )));
            }
            Shape::Text(_) | Shape::Name => value.to_owned(),
            Shape::Flag(_) => self.choose(value, None).map_err(bad)?,
            Shape::Choice { range, .. } => self.choose(value.trim_start(), range).map_err(bad)?,
        };
        let is_harmless = ["", self.default]
            .iter()
            .chain(self.harmless)
            .any(|it| *it == stored);
        match self.effect {
            Effect::ReadOnly => Err(Refusal::ReadOnly(self.keyword)),
            Effect::Refused if !is_harmless => Err(Refusal::Protection(self.keyword)),
            _ => Ok(stored),
        }
    }

    /// The error lists the choices.
    fn choose(&self, value: &str, range: Option<(i32, i32)>) -> Result<String, String> {
        let words = self.words().iter().map(|(word, _)| (*word).to_owned());
        let number = value.parse::<i32>().ok();
        let number = number.filter(|it| range.is_some_and(|(low, high)| (low..=high).contains(it)));
        let chosen = number.map(|it| it.to_string());
        chosen
            .or_else(|| words.clone().find(|word| word.eq_ignore_ascii_case(value)))
            .ok_or_else(|| {
                let numbers = range.map(|(low, high)| format!("a number from {low} to {high}"));
                Vec::from_iter(numbers.into_iter().chain(words)).join(" or ")
            })
    }
}
