//! A queue's settings, and their stored form.

use std::time::Duration;

use super::layout::Settings;
use crate::codec::{Decoder, Encoder};
use crate::message::MAX_BODY_BYTES;
use crate::region::{Word, require, seal_of};
use crate::{Error, ErrorKind, Result};

/// A queue's settings. A limit of zero means none.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct QueueConfig {
    /// Up to 255 bytes, for operators.
    pub description: String,
    pub max_messages: u64,
    /// The limit on the sum of the bodies.
    pub max_bytes: u64,
    pub max_message_bytes: u64,
    pub max_readers: u32,
    /// Messages are durable unless they say otherwise. Fixed when the queue is added.
    pub journaled: bool,
    /// When full, the oldest message that is neither held nor pinned makes room.
    pub volatile: bool,
    /// Messages older than `stale_after` are dropped, unless that is zero.
    pub timed: bool,
    pub stale_after: Duration,
    /// A write while no reader is connected succeeds, is discarded and counts as lost.
    pub reader_only: bool,
    /// A read acknowledges by itself.
    pub auto_acknowledge: bool,
    /// Goes, with its messages, when the attachment that added it ends. Fixed when added.
    pub temporary: bool,
    /// Holds nothing and cannot be read: a write goes to all of `targets` or to none.
    /// Fixed when the queue is added. With no targets, writes are refused.
    pub replicating: bool,
    /// Up to 16 names of queues that do not replicate themselves.
    pub targets: Vec<String>,
    /// A message that has been read so often and never acknowledged is moved to `dead_letters` by the
    /// next read. If it cannot be moved, it is delivered. Set both or neither.
    pub max_deliveries: u16,
    pub dead_letters: String,
}

pub const JOURNALED: u64 = 1;
pub const VOLATILE: u64 = 2;
pub const TIMED: u64 = 4;
pub const READER_ONLY: u64 = 8;
pub const AUTO_ACKNOWLEDGE: u64 = 16;
pub const TEMPORARY: u64 = 32;
pub const REPLICATING: u64 = 64;
const FIXED_FLAGS: u64 = JOURNALED | TEMPORARY | REPLICATING;
/// The limit on deliveries lies above the flags, in their word.
const DELIVERIES_SHIFT: u32 = 16;
const MAX_TARGETS: usize = 16;

pub fn check_queue_name(name: &str) -> Result<()> {
    if name.is_empty() || name.len() > 255 || name.contains(char::is_control) {
        return Err(Error::new(
            ErrorKind::BadQueueName,
            "a queue's name has 1 to 255 bytes and no control characters",
        ));
    }
    Ok(())
}

fn invalid(detail: &'static str) -> Result<()> {
    Err(Error::new(ErrorKind::InvalidArgument, detail))
}

impl QueueConfig {
    /// The longest body that the queue takes.
    pub fn body_limit(&self) -> u64 {
        match self.max_message_bytes {
            0 => MAX_BODY_BYTES as u64,
            limit => limit.min(MAX_BODY_BYTES as u64),
        }
    }

    fn flags(&self) -> u64 {
        let flags = [
            (JOURNALED, self.journaled),
            (VOLATILE, self.volatile),
            (TIMED, self.timed),
            (READER_ONLY, self.reader_only),
            (AUTO_ACKNOWLEDGE, self.auto_acknowledge),
            (TEMPORARY, self.temporary),
            (REPLICATING, self.replicating),
        ];
        let set = flags.into_iter().filter(|&(_, set)| set);
        set.map(|(flag, _)| flag).sum::<u64>() | u64::from(self.max_deliveries) << DELIVERIES_SHIFT
    }

    fn of_flags(flags: u64) -> Self {
        Self {
            journaled: flags & JOURNALED != 0,
            volatile: flags & VOLATILE != 0,
            timed: flags & TIMED != 0,
            reader_only: flags & READER_ONLY != 0,
            auto_acknowledge: flags & AUTO_ACKNOWLEDGE != 0,
            temporary: flags & TEMPORARY != 0,
            replicating: flags & REPLICATING != 0,
            max_deliveries: (flags >> DELIVERIES_SHIFT) as u16,
            ..Self::default()
        }
    }

    fn stale_nanoseconds(&self) -> u64 {
        self.stale_after.as_nanos().try_into().unwrap_or(u64::MAX)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.description.len() > 255 {
            return invalid("a queue's description has at most 255 bytes");
        }
        if self.max_message_bytes > MAX_BODY_BYTES as u64 {
            return invalid("a message has at most 100 MiB");
        }
        if self.temporary && self.journaled {
            return invalid("a temporary queue cannot be journaled");
        }
        if (self.max_deliveries == 0) != self.dead_letters.is_empty() {
            return invalid("a limit on deliveries and a dead-letter queue go together");
        }
        if self.replicating && self.max_deliveries != 0 {
            return invalid("a replicating queue is never read; limit its targets' deliveries");
        }
        if self.targets.len() > MAX_TARGETS || !self.replicating && !self.targets.is_empty() {
            return invalid("only a replicating queue has targets, and at most 16");
        }
        if self
            .targets
            .iter()
            .enumerate()
            .any(|(index, target)| self.targets[..index].contains(target))
        {
            return invalid("a replicating queue names each target once");
        }
        self.targets
            .iter()
            .try_for_each(|target| check_queue_name(target))
    }

    pub(super) fn check_change_from(&self, before: &Self) -> Result<()> {
        if (self.flags() ^ before.flags()) & FIXED_FLAGS != 0 {
            return invalid(
                "whether a queue is journaled, temporary or replicating is fixed when it is added",
            );
        }
        self.check()
    }
}

/// A queue as the hub's key-value record has it, under its name.
#[derive(Clone)]
pub struct Definition {
    pub number: u32,
    pub id: u64,
    pub config: QueueConfig,
}

impl Definition {
    pub fn encode(&self) -> Vec<u8> {
        let (mut out, config) = (Vec::new(), &self.config);
        out.u64(self.id).u32(self.number).u32(config.flags() as u32);
        out.u64(config.max_messages)
            .u64(config.max_bytes)
            .u64(config.max_message_bytes)
            .u64(config.stale_nanoseconds());
        out.u32(config.max_readers)
            .counted(config.description.as_bytes())
            .u8(config.targets.len() as u8);
        for target in &config.targets {
            out.counted(target.as_bytes());
        }
        if config.max_deliveries != 0 {
            out.counted(config.dead_letters.as_bytes());
        }
        out
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let text = |fields: &mut Decoder<'_>| String::from_utf8(fields.counted()?.to_vec()).ok();
        let mut fields = Decoder(bytes);
        let (id, number, flags) = (fields.u64()?, fields.u32()?, u64::from(fields.u32()?));
        let config = QueueConfig {
            max_messages: fields.u64()?,
            max_bytes: fields.u64()?,
            max_message_bytes: fields.u64()?,
            stale_after: Duration::from_nanos(fields.u64()?),
            max_readers: fields.u32()?,
            description: text(&mut fields)?,
            targets: (0..fields.u8()?)
                .map(|_| text(&mut fields))
                .collect::<Option<_>>()?,
            dead_letters: match flags >> DELIVERIES_SHIFT {
                0 => String::new(),
                _ => text(&mut fields)?,
            },
            ..QueueConfig::of_flags(flags)
        };
        (1..=super::MAX_QUEUES)
            .contains(&number)
            .then_some(Self { number, id, config })
    }

    /// The stores that make a queue's record obey this definition.
    pub(super) fn stores<'a>(
        &self,
        settings: &'a Settings,
    ) -> impl Iterator<Item = (&'a Word, u64)> + use<'a> {
        let config = &self.config;
        let or_none = |limit: u64| if limit == 0 { u64::MAX } else { limit };
        let values = [
            or_none(config.max_messages),
            or_none(config.max_bytes),
            config.body_limit(),
            or_none(config.max_readers.into()),
            or_none(if config.timed {
                config.stale_nanoseconds()
            } else {
                0
            }),
            !config.flags() << 32 | config.flags(),
            self.id,
        ];
        let seal = (&settings.seal, seal_of(values));
        [seal]
            .into_iter()
            .chain(settings.defined().into_iter().zip(values))
    }
}

impl Settings {
    fn defined(&self) -> [&Word; 7] {
        [
            &self.max_messages,
            &self.max_bytes,
            &self.max_message_bytes,
            &self.max_readers,
            &self.stale_after,
            &self.flags,
            &self.id,
        ]
    }

    /// Zero for none.
    #[inline]
    pub fn max_deliveries(&self) -> u16 {
        (self.flags.get() >> DELIVERIES_SHIFT) as u16
    }

    /// All but the texts, which only the definition has.
    pub fn to_config(&self) -> QueueConfig {
        let limit = |word: &Word| Some(word.get()).filter(|&n| n != u64::MAX).unwrap_or(0);
        QueueConfig {
            max_messages: limit(&self.max_messages),
            max_bytes: limit(&self.max_bytes),
            max_message_bytes: self.max_message_bytes.get(),
            max_readers: limit(&self.max_readers) as u32,
            stale_after: Duration::from_nanos(limit(&self.stale_after)),
            ..QueueConfig::of_flags(self.flags.get())
        }
    }

    /// Under the journal's lock, which every change of a definition holds.
    pub fn check_seal(&self) -> Result<()> {
        require(
            self.seal.get() == seal_of(self.defined().map(Word::get)),
            "a queue's settings",
        )
    }

    /// All of the check that a write to memory can afford.
    #[inline]
    pub fn has_sound_flags(&self) -> bool {
        let flags = self.flags.get();
        (flags ^ flags >> 32) as u32 == u32::MAX
    }
}
