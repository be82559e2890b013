//! Choosing the message that a read gets.

use super::delivery::{BodyCache, Delivery};
use super::entry::{Entry, GATED, TOGETHER};
use super::index::{self, Field, Kind, MAX_SEQUENCE};
use super::reading::ReadSide;
use crate::Result;
use crate::journal::record::Position;
use crate::message::Header;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Arrival,
    /// Highest priority first, and by arrival within one.
    Priority,
}

/// A place in a queue's order. It stays meaningful after its message has gone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub priority: u8,
    pub sequence: u64,
}

impl Header {
    pub fn place(&self) -> Place {
        Place {
            priority: self.priority,
            sequence: self.sequence,
        }
    }
}

/// The first message, in `order`, that nobody holds and that meets every condition given.
/// All conditions but `filter` go through an index.
#[derive(Clone, Copy, Default)]
pub struct Select<'a> {
    pub order: Order,
    /// For browsing: only messages that come after this one.
    pub after: Option<Place>,
    pub priority: Option<u8>,
    pub sequence: Option<u64>,
    /// Empty matches any.
    pub message_id: &'a [u8],
    /// Empty matches any.
    pub correlation_id: &'a [u8],
    /// Runs under the queue's lock, on each message that meets the other conditions.
    pub filter: Option<&'a dyn Fn(&Delivery<'_>) -> bool>,
}

impl Select<'_> {
    /// The oldest message.
    pub const FIRST: Select<'static> = Select {
        order: Order::Arrival,
        after: None,
        priority: None,
        sequence: None,
        message_id: &[],
        correlation_id: &[],
        filter: None,
    };

    /// It takes whatever comes first in its order.
    pub(crate) fn is_first(&self) -> bool {
        !self.needs_index() && self.filter.is_none()
    }

    #[inline]
    fn needs_index(&self) -> bool {
        self.after.is_some() || self.priority.is_some() || self.sequence.is_some() || self.has_ids()
    }

    #[inline]
    fn has_ids(&self) -> bool {
        !self.message_id.is_empty() || !self.correlation_id.is_empty()
    }

    fn admits(&self, place: Place) -> bool {
        let sort_key = |place: Place| {
            (
                if self.order == Order::Priority {
                    index::rank(place.priority)
                } else {
                    0
                },
                place.sequence,
            )
        };
        self.priority
            .is_none_or(|priority| priority == place.priority)
            && self
                .sequence
                .is_none_or(|sequence| sequence == place.sequence)
            && self
                .after
                .is_none_or(|after| sort_key(place) > sort_key(after))
    }

    /// A kind of key, and a range of it that holds every match in the wanted order.
    fn keys(&self) -> (Kind, std::ops::RangeInclusive<u128>) {
        if let Some(sequence) = self.sequence {
            let kind = Kind::Ordered {
                field: Field::None,
                by_priority: false,
            };
            return (kind, kind.key(0, sequence)..=kind.key(0, sequence));
        }
        let (field, id) = match (self.message_id, self.correlation_id) {
            ([], []) => (Field::None, &[][..]),
            ([], id) => (Field::CorrelationId, id),
            (id, _) => (Field::MessageId, id),
        };
        let kind = Kind::Ordered {
            field,
            by_priority: self.order == Order::Priority || self.priority.is_some(),
        };
        let (first_rank, last_rank) = ranks_of(self.priority);
        let start = match (self.after, self.order) {
            (None, _) => (first_rank, 0),
            (Some(after), Order::Arrival) => (first_rank, after.sequence),
            (Some(after), Order::Priority) => {
                (first_rank, 0).max((index::rank(after.priority), after.sequence))
            }
        };
        (
            kind,
            kind.key(index::group(id, start.0), start.1)
                ..=kind.key(index::group(id, last_rank), MAX_SEQUENCE),
        )
    }
}

/// The first and last that a priority, or none, allows.
fn ranks_of(priority: Option<u8>) -> (u8, u8) {
    priority
        .map(index::rank)
        .map_or((0, u8::MAX), |rank| (rank, rank))
}

#[derive(Clone, Copy)]
pub(super) enum Lookup<'a> {
    Found(Entry<'a>),
    /// There may be one when the journal is on disk up to here.
    Pending(Position),
    Nothing,
}

impl<'a> ReadSide<'a> {
    /// How far the journal must be synced before the entry may be read, if that is not yet so.
    #[inline(always)]
    pub fn gate(&self, entry: &Entry<'_>) -> Result<Option<Position>> {
        let journal = &self.queue.core.journal;
        if entry.has(TOGETHER) {
            journal.await_commit()?;
        }
        let waits = entry.has(GATED) && !entry.was_moved() && journal.durable() <= entry.position();
        Ok(waits.then(|| entry.position().plus(1)))
    }

    #[inline(always)]
    pub fn find(&self, select: &Select<'_>, now: u64) -> Result<Lookup<'a>> {
        loop {
            match self.find_expired_or_not(select, now)? {
                Lookup::Found(entry) if self.has_expired(&entry, now)? => {
                    self.drop_expired_from(&entry, now)?
                }
                lookup => return Ok(lookup),
            }
        }
    }

    #[inline(always)]
    fn find_expired_or_not(&self, select: &Select<'_>, now: u64) -> Result<Lookup<'a>> {
        if select.needs_index() {
            return self.find_by_index(select, now);
        }
        let Some(first) = self.first_ready()? else {
            return Ok(Lookup::Nothing);
        };
        // While every message has had one priority, the two orders are the same.
        if select.order == Order::Priority && self.queue.settings().mixed_from().is_some() {
            return self.find_by_index(select, now);
        }
        if select.filter.is_some() {
            return self.find_by_filter(select, now);
        }
        Ok(self
            .gate(&first)?
            .map_or(Lookup::Found(first), Lookup::Pending))
    }

    #[inline(never)]
    fn find_by_index(&self, select: &Select<'_>, now: u64) -> Result<Lookup<'a>> {
        let by_priority_alone = Select {
            priority: None,
            ..*select
        };
        if by_priority_alone.is_first() {
            return self.find_by_priority(select.priority);
        }
        let (kind, keys) = select.keys();
        self.search(kind, keys, &|entry| self.matches(select, entry, now))
    }

    /// The first message of `wanted`, or of the highest priority. Of those that came before the
    /// priorities were mixed, only the oldest can be it.
    fn find_by_priority(&self, wanted: Option<u8>) -> Result<Lookup<'a>> {
        let Some(oldest) = self.first_ready()? else {
            return Ok(Lookup::Nothing);
        };
        let mut found = Lookup::Nothing;
        if self.queue.settings().mixed_from().is_some() {
            let key = |rank, sequence| Kind::MixedPriorities.key(index::group(&[], rank), sequence);
            let (first, last) = ranks_of(wanted);
            let keys = key(first, 0)..=key(last, MAX_SEQUENCE);
            found = self.search(Kind::MixedPriorities, keys, &|_| Ok(true))?;
        }
        let is_beaten =
            matches!(found, Lookup::Found(other) if other.priority() > oldest.priority());
        if is_beaten || wanted.is_some_and(|wanted| wanted != oldest.priority()) {
            return Ok(found);
        }
        Ok(self
            .gate(&oldest)?
            .map_or(Lookup::Found(oldest), Lookup::Pending))
    }

    #[inline(never)]
    fn find_by_filter(&self, select: &Select<'_>, now: u64) -> Result<Lookup<'a>> {
        for entry in self.ready() {
            let entry = entry?;
            if let Some(pending) = self.gate(&entry)? {
                return Ok(Lookup::Pending(pending));
            }
            if self.matches(select, &entry, now)? {
                return Ok(Lookup::Found(entry));
            }
        }
        Ok(Lookup::Nothing)
    }

    fn matches(&self, select: &Select<'_>, entry: &Entry<'a>, now: u64) -> Result<bool> {
        let admitted = select.admits(Place {
            priority: entry.priority(),
            sequence: entry.sequence(),
        });
        if !admitted || !select.has_ids() && select.filter.is_none() {
            return Ok(admitted);
        }
        let cache = BodyCache::default();
        let delivery = Delivery::unchecked(self.queue, *entry, &cache, now)?;
        let properties = delivery.properties();
        Ok(
            (select.message_id.is_empty() || select.message_id == properties.message_id)
                && (select.correlation_id.is_empty()
                    || select.correlation_id == properties.correlation_id)
                && select.filter.is_none_or(|filter| filter(&delivery)),
        )
    }
}
