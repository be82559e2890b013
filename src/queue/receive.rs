//! Reading and acknowledging, each as one turn of the readers' lock.

use super::Queue;
use super::delivery::{BodyCache, Delivery};
use super::entry::{DURABLE, Entry};
use super::reading::{Held, ReadSide};
use super::select::{Lookup, Select};
use super::states::Fate;
use crate::Result;
use crate::journal::record::Position;
use crate::sys::clock;

/// What a read does with its message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Taking {
    Leave,
    Hold { connection: u64 },
    Remove,
}

pub enum Taken {
    Left,
    Held(Held),
    /// With the end of the journal's record, if there is one.
    Removed(Option<Position>),
}

/// The message that a read would take. The readers' lock is held.
pub struct Found<'a> {
    side: ReadSide<'a>,
    entry: Entry<'a>,
    now: u64,
}

impl Found<'_> {
    /// It has had all the deliveries that its queue allows.
    #[inline(always)]
    pub fn is_spent(&self) -> bool {
        let limit = self.side.queue.settings().max_deliveries();
        limit != 0 && self.entry.state().deliveries() >= limit.into()
    }

    /// A message that would be held is removed instead if `is_finished` says so of the visit's value.
    #[inline(always)]
    pub fn take<T>(
        self,
        taking: Taking,
        cache: &BodyCache,
        visit: impl FnOnce(&Delivery<'_>) -> Result<T>,
        is_finished: impl FnOnce(&T) -> bool,
    ) -> Result<(T, Taken)> {
        let Self { side, entry, now } = self;
        let mut delivery = Delivery::new(side.queue, entry, cache, now)?;
        delivery.header.deliveries += u32::from(taking != Taking::Leave);
        let value = visit(&delivery)?;
        let taken = match taking {
            Taking::Leave => return Ok((value, Taken::Left)),
            Taking::Hold { connection } if !is_finished(&value) => {
                Taken::Held(side.hold(&entry, connection)?)
            }
            Taking::Hold { .. } | Taking::Remove => Taken::Removed(side.acknowledge(&entry, now)?),
        };
        side.state.count_read(now);
        Ok((value, taken))
    }

    pub fn show<T>(self, visit: impl FnOnce(&Delivery<'_>) -> Result<T>) -> Result<T> {
        let shown = self.take(Taking::Leave, &BodyCache::default(), visit, |_| false);
        shown.map(|(value, _)| value)
    }
}

impl<'a> Queue<'a> {
    /// Repeats `lookup` under the lock, syncing the journal in between, until it has an answer.
    #[inline(always)]
    pub(super) fn settled_lookup(
        self,
        now: u64,
        lookup: impl Fn(&ReadSide<'a>) -> Result<Lookup<'a>>,
    ) -> Result<Option<(ReadSide<'a>, Entry<'a>)>> {
        loop {
            let side = self.lock_reading()?;
            if self.settings().readers.get() > 1 {
                side.reap_dead_holders(now)?;
            }
            match lookup(&side)? {
                Lookup::Found(entry) => return Ok(Some((side, entry))),
                Lookup::Nothing => return side.forget_past_traffic().map(|()| None),
                Lookup::Pending(position) => {
                    drop(side);
                    // Its writer is syncing too, unless it has died.
                    self.core.journal.sync_to(position)?;
                }
            }
        }
    }

    #[inline(always)]
    pub fn find(self, select: &Select<'_>) -> Result<Option<Found<'a>>> {
        let now = clock::coarse();
        let found = self.settled_lookup(now, |side| side.find(select, now))?;
        Ok(found.map(|(side, entry)| Found { side, entry, now }))
    }

    /// Whether a read would find a message, if this record still belongs to the queue `id`.
    pub fn is_ready(self, id: u64) -> Result<bool> {
        let now = clock::coarse();
        let lookup = |side: &ReadSide<'a>| {
            if self.id() == id {
                side.find(&Select::FIRST, now)
            } else {
                Ok(Lookup::Nothing)
            }
        };
        Ok(self.settled_lookup(now, lookup)?.is_some())
    }

    pub fn show_held<T>(
        self,
        held: &Held,
        cache: &BodyCache,
        visit: impl FnOnce(&Delivery<'_>) -> Result<T>,
    ) -> Result<T> {
        let side = self.lock_reading()?;
        visit(&Delivery::new(
            self,
            side.held_entry(held)?,
            cache,
            clock::coarse(),
        )?)
    }

    #[inline(always)]
    pub fn acknowledge(self, held: &Held) -> Result<Option<Position>> {
        let now = clock::coarse();
        let side = self.lock_reading()?;
        side.acknowledge(&side.held_entry(held)?, now)
    }

    /// After an error, `messages` has those that are still held.
    pub fn put_back(self, messages: &mut &[Held]) -> Result<()> {
        let side = self.lock_reading()?;
        let result = messages.iter().try_for_each(|held| {
            side.put_back(&side.held_entry(held)?)?;
            messages.split_off_first();
            Ok(())
        });
        drop(side);
        self.wake_readers();
        result
    }
}

impl<'a> ReadSide<'a> {
    #[inline(always)]
    fn acknowledge(&self, entry: &Entry<'a>, now: u64) -> Result<Option<Position>> {
        if entry.has(DURABLE) {
            return self.commit_removal(vec![(*entry, Fate::Acknowledged)], now);
        }
        self.remove(entry, Fate::Acknowledged, now);
        Ok(None)
    }
}
