//! A queue's index of its ready messages: their keys, and searching by them.

use std::ops::RangeInclusive;

use super::entry::{Entry, Spot};
use super::layout::Settings;
use super::reading::ReadSide;
use super::select::Lookup;
use super::tree::Tree;
use crate::Result;
use crate::message::Properties;
use crate::region::{damaged, require};

pub const MAX_SEQUENCE: u64 = (1 << 56) - 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    None,
    MessageId,
    CorrelationId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Ordered {
        field: Field,
        by_priority: bool,
    },
    Expiry,
    /// By priority, but only from the first message whose priority differed. Those before it are in order already.
    MixedPriorities,
}

const KINDS: [Kind; 8] = [
    Kind::Ordered {
        field: Field::None,
        by_priority: false,
    },
    Kind::Ordered {
        field: Field::None,
        by_priority: true,
    },
    Kind::Ordered {
        field: Field::MessageId,
        by_priority: false,
    },
    Kind::Ordered {
        field: Field::MessageId,
        by_priority: true,
    },
    Kind::Ordered {
        field: Field::CorrelationId,
        by_priority: false,
    },
    Kind::Ordered {
        field: Field::CorrelationId,
        by_priority: true,
    },
    Kind::Expiry,
    Kind::MixedPriorities,
];

/// Sorts the highest priority first.
pub fn rank(priority: u8) -> u8 {
    u8::MAX - priority
}

/// Messages with the same id sort together; a collision costs only a comparison.
pub fn group(id: &[u8], rank: u8) -> u64 {
    let hash = if id.is_empty() {
        0
    } else {
        crc32fast::hash(id)
    };
    u64::from(hash) << 8 | u64::from(rank)
}

impl Kind {
    const fn number(self) -> u8 {
        match self {
            Self::Ordered { field, by_priority } => field as u8 * 2 + by_priority as u8,
            Self::Expiry => 6,
            Self::MixedPriorities => 7,
        }
    }

    pub const fn bit(self) -> u64 {
        1 << self.number()
    }

    pub fn among(bits: u64) -> impl Iterator<Item = Self> {
        KINDS.into_iter().filter(move |kind| bits & kind.bit() != 0)
    }

    pub fn key(self, group: u64, sequence: u64) -> u128 {
        u128::from(self.number()) << 120
            | u128::from(group) << 56
            | u128::from(sequence.min(MAX_SEQUENCE))
    }

    fn key_of(
        self,
        settings: &Settings,
        entry: &Entry<'_>,
        properties: &Properties<'_>,
    ) -> Option<u128> {
        let group = match self {
            Self::Expiry => properties.expires?.0,
            Self::MixedPriorities if entry.sequence() < settings.mixed_from()? => return None,
            Self::MixedPriorities => group(&[], rank(entry.priority())),
            Self::Ordered { field, by_priority } => {
                let id = match field {
                    Field::None => &[],
                    Field::MessageId => Some(properties.message_id).filter(|id| !id.is_empty())?,
                    Field::CorrelationId => {
                        Some(properties.correlation_id).filter(|id| !id.is_empty())?
                    }
                };
                group(
                    id,
                    if by_priority {
                        rank(entry.priority())
                    } else {
                        0
                    },
                )
            }
        };
        Some(self.key(group, entry.sequence()))
    }
}

impl<'a> ReadSide<'a> {
    pub fn tree(&self) -> Tree<'a> {
        Tree {
            region: self.queue.region,
            state: &self.state.index,
        }
    }

    pub fn drop_index(&self) -> Result<()> {
        self.state.index.kinds.set(0);
        self.state.index.cursor.reset(Spot(0), 0);
        self.guard.spoil_on_error(self.tree().clear())
    }

    pub fn with_properties<T>(
        &self,
        entry: &Entry<'_>,
        inspect: impl FnOnce(&Properties<'_>) -> T,
    ) -> Result<T> {
        let stored = entry.properties(self.queue.region)?;
        Ok(inspect(
            &Properties::decode(&stored).ok_or_else(|| damaged("a message's properties"))?,
        ))
    }

    pub fn each_key(
        &self,
        entry: &Entry<'_>,
        action: impl FnMut(u128) -> Result<()>,
    ) -> Result<()> {
        let kinds = self.state.index.kinds.get();
        self.with_properties(entry, |properties| {
            Kind::among(kinds)
                .filter_map(|kind| kind.key_of(self.queue.settings(), entry, properties))
                .try_for_each(action)
        })?
    }

    /// An index that cannot be kept right is dropped, and built again when next needed.
    fn update_index(&self, entry: &Entry<'_>, action: impl Fn(u128) -> Result<()>) {
        if entry.sequence() <= self.state.index.cursor.passed.get()
            && self.each_key(entry, action).is_err()
        {
            let _ = self.drop_index();
        }
    }

    #[inline(never)]
    pub fn unindex(&self, entry: &Entry<'_>) {
        self.update_index(entry, |key| {
            require(self.tree().remove(key)?, "a queue's index lacks a message")
        });
    }

    pub fn reindex(&self, entry: &Entry<'_>) {
        self.update_index(entry, |key| self.tree().insert(key, entry.spot.0));
    }

    /// Only two entries can have a part of their keys in the tree: the one whose state was
    /// changing, and the next to be added.
    pub fn repair_index(&self, changed: Option<Entry<'a>>) -> Result<()> {
        let cursor = &self.state.index.cursor;
        let purge = |entry| self.each_key(&entry, |key| self.tree().remove(key).map(drop));
        let repair = || {
            self.tree().repair()?;
            match self.entry_at(cursor.spot())? {
                Some(next) if next.sequence() <= cursor.passed.get() => {
                    cursor.spot.set(next.next().0)
                }
                Some(next) => purge(next)?,
                None => {}
            }
            if let Some(entry) = changed {
                purge(entry)?;
                if entry.state().doomed(false).is_ready() {
                    self.reindex(&entry);
                }
            }
            Result::Ok(())
        };
        if self.state.index.kinds.get() == 0 || repair().is_err() {
            self.drop_index()?;
        }
        Ok(())
    }

    /// The ready message with the lowest key in `keys` that `accept` takes.
    pub fn search(
        &self,
        kind: Kind,
        keys: RangeInclusive<u128>,
        accept: &dyn Fn(&Entry<'a>) -> Result<bool>,
    ) -> Result<Lookup<'a>> {
        let pending = match self.catch_up(kind.bit(), u64::MAX) {
            Ok(pending) => pending,
            Err(error) => {
                self.drop_index()?;
                return if error.is_lack_of_room() {
                    self.search_without_index(kind, keys, accept)
                } else {
                    Err(error)
                };
            }
        };
        let mut from = *keys.start();
        while let Some((key, spot)) = self.tree().seek(from)?.filter(|(key, _)| key <= keys.end()) {
            let entry = Entry::load(self.queue.region, Spot(spot))?;
            if !entry.state().is_ready() || entry.sequence() != key as u64 & MAX_SEQUENCE {
                self.drop_index()?;
                return Err(damaged("a queue's index"));
            }
            if accept(&entry)? {
                return Ok(Lookup::Found(entry));
            }
            from = key + 1;
        }
        Ok(pending.map_or(Lookup::Nothing, Lookup::Pending))
    }

    /// Slow, but it lets readers drain a hub that has no room left for an index.
    fn search_without_index(
        &self,
        kind: Kind,
        keys: RangeInclusive<u128>,
        accept: &dyn Fn(&Entry<'a>) -> Result<bool>,
    ) -> Result<Lookup<'a>> {
        let (mut best, mut otherwise) = (None, Lookup::Nothing);
        for entry in self.ready() {
            let entry = entry?;
            if let Some(pending) = self.gate(&entry)? {
                otherwise = Lookup::Pending(pending);
                break;
            }
            let key = self.with_properties(&entry, |properties| {
                kind.key_of(self.queue.settings(), &entry, properties)
            })?;
            let better =
                key.filter(|key| keys.contains(key) && best.is_none_or(|(best, _)| *key < best));
            if let Some(key) = better
                && accept(&entry)?
            {
                best = Some((key, entry));
            }
        }
        Ok(best.map_or(otherwise, |(_, entry)| Lookup::Found(entry)))
    }
}
