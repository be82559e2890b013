//! One definition: a queue's, a process's, a channel's or the queue manager's.

use std::collections::BTreeMap;

use super::{Effect, Kind, Refusal};
use crate::codec::{Decoder, Encoder};
use crate::compat::mqi::text::{self, date_and_time};
use crate::hub::{MAX_BODY_BYTES, QueueConfig, QueueInfo, Timestamp};
use crate::{Error, ErrorKind};

const LARGEST_NUMBER: u64 = text::LARGEST_NUMBER as u64;
/// No keyword is in lower case.
const QUEUE_ID: &str = "id";

#[derive(Debug, Clone)]
pub struct Object {
    pub kind: Kind,
    pub name: String,
    /// By keyword. An attribute that is not here has its default.
    values: BTreeMap<String, String>,
    /// A local queue's state when it was looked up.
    pub queue: Option<QueueInfo>,
}

impl Object {
    /// With the table's defaults.
    pub fn new(kind: Kind, name: &str) -> Self {
        Self {
            kind,
            name: name.into(),
            values: BTreeMap::new(),
            queue: None,
        }
    }

    /// With those of `other`'s attributes that can be set on this kind.
    pub fn like(kind: Kind, name: &str, other: &Self) -> Self {
        let is_settable = |keyword: &str| {
            kind.attribute(keyword)
                .is_some_and(|it| it.effect != Effect::ReadOnly)
        };
        let mut values = other.values.clone();
        values.retain(|keyword, _| is_settable(keyword));
        Self {
            values,
            ..Self::new(kind, name)
        }
    }

    /// Empty for an attribute that this kind lacks. A flag's text is the word that stands for it.
    pub fn text(&self, keyword: &str) -> &str {
        match self.values.get(keyword) {
            Some(value) => value,
            None => self.kind.attribute(keyword).map_or("", |it| it.default),
        }
    }

    /// A word gives its number in the MQI.
    pub fn number(&self, keyword: &str) -> i32 {
        let text = self.text(keyword);
        text.parse().unwrap_or_else(|_| {
            let words = self
                .kind
                .attribute(keyword)
                .map_or(&[][..], |it| it.words());
            words
                .iter()
                .find(|(word, _)| *word == text)
                .map_or(0, |(_, number)| *number)
        })
    }

    pub fn is(&self, keyword: &str, word: &str) -> bool {
        self.text(keyword) == word
    }

    pub fn set(&mut self, keyword: &str, value: &str) -> Result<(), Refusal> {
        let attribute = self.kind.attribute(keyword);
        let value = attribute
            .ok_or_else(|| Refusal::UnknownAttribute(keyword.into()))?
            .check(value)?;
        self.show(keyword, value);
        Ok(())
    }

    /// Sets even what is read-only.
    pub(crate) fn show(&mut self, keyword: &str, value: impl ToString) {
        self.values.insert(keyword.into(), value.to_string());
    }

    pub fn is_transmission_queue(&self) -> bool {
        self.kind == Kind::Local && self.is("USAGE", "XMITQ")
    }

    pub(crate) fn is_temporary(&self) -> bool {
        self.kind == Kind::Local && self.is("DEFTYPE", "TEMPDYN")
    }

    /// `prefix` is `CR` or `ALT`.
    pub(super) fn stamp(&mut self, prefix: &str) {
        let (date, time) = date_and_time(Timestamp::now());
        let [date, time] = [date, time].map(|it| String::from_utf8_lossy(&it).into_owned());
        self.show(
            &format!("{prefix}DATE"),
            format!("{}-{}-{}", &date[..4], &date[4..6], &date[6..]),
        );
        self.show(
            &format!("{prefix}TIME"),
            format!("{}.{}.{}", &time[..2], &time[2..4], &time[4..6]),
        );
    }

    pub(super) fn bind(&mut self, queue: &QueueInfo) {
        self.show(QUEUE_ID, queue.id);
    }

    /// Whether this is the definition of that queue, and not of an earlier one of the name that another
    /// interface has deleted. One that is still being made has no id yet.
    pub(super) fn belongs_to(&self, queue: &QueueInfo) -> bool {
        self.values
            .get(QUEUE_ID)
            .is_none_or(|id| *id == queue.id.to_string())
    }

    /// Takes from the hub's queue what is kept there.
    pub(super) fn join(&mut self, queue: QueueInfo) {
        let config = &queue.config;
        let depth_limit = if config.max_messages == 0 {
            LARGEST_NUMBER
        } else {
            config.max_messages
        };
        for (keyword, limit) in [("MAXDEPTH", depth_limit), ("MAXMSGL", config.body_limit())] {
            if !(self.is(keyword, "0") && limit == 1) {
                self.show(keyword, limit.min(LARGEST_NUMBER));
            }
        }
        self.show("DESCR", &config.description);
        let depth = queue
            .depth
            .saturating_add(queue.reserved)
            .saturating_sub(queue.held());
        self.show("CURDEPTH", depth.min(LARGEST_NUMBER));
        self.show("IPPROCS", queue.readers().count());
        self.show("OPPROCS", queue.writers().count());
        self.bind(&queue);
        if config.temporary {
            self.show("DEFTYPE", "TEMPDYN");
        }
        self.queue = Some(queue);
    }

    /// Gives the hub's queue what is kept there, unless it is as `before` had it. To the hub a
    /// limit of 0 is none, so it gets 1, and puts check the attribute.
    pub(super) fn configure(&self, config: &mut QueueConfig, before: Option<&Self>) {
        let is_new =
            |keyword| before.is_none_or(|before| before.text(keyword) != self.text(keyword));
        if is_new("DESCR") {
            config.description = self.text("DESCR").into();
        }
        if is_new("MAXDEPTH") {
            config.max_messages = self.number("MAXDEPTH").max(1) as u64;
        }
        if is_new("MAXMSGL") {
            config.max_message_bytes =
                (self.number("MAXMSGL") as u64).clamp(1, MAX_BODY_BYTES as u64);
        }
        if is_new("USAGE") {
            // A channel sends in order only if nobody else reads.
            config.max_readers = self.is_transmission_queue().into();
        }
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let mut out = vec![self.kind as u8];
        let is_measured = |keyword: &str| matches!(keyword, "CURDEPTH" | "IPPROCS" | "OPPROCS");
        for (keyword, value) in self
            .values
            .iter()
            .filter(|(keyword, _)| !is_measured(keyword))
        {
            out.counted(keyword.as_bytes()).counted(value.as_bytes());
        }
        out
    }

    pub(super) fn decode(name: &str, stored: &[u8]) -> crate::Result<Self> {
        let read = || {
            let mut fields = Decoder(stored);
            let mut object = Self::new(Kind::of_letter(fields.u8()?)?, name);
            while !fields.0.is_empty() {
                let mut text = || str::from_utf8(fields.counted()?).ok();
                object.show(text()?, text()?);
            }
            Some(object)
        };
        read().ok_or_else(|| {
            Error::new(
                ErrorKind::NewerFormat,
                format!("this release cannot read the definition of {name}"),
            )
        })
    }
}
