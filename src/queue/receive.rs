//! Reading, browsing and acknowledging, each as one turn of the readers' lock.

use super::Queue;
use super::delivery::{BodyCache, Delivery};
use super::entry::{DURABLE, Entry, Spot};
use super::reading::{Held, ReadSide};
use super::select::{Lookup, Select};
use super::states::Fate;
use crate::Result;
use crate::journal::record::Position;
use crate::message::Message;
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

/// Where a browser has got to.
#[derive(Default)]
pub struct Bookmark {
    sequence: u64,
    /// Valid while the queue's count of freed chunks is the one beside it.
    resume: Option<(Spot, u64)>,
}

impl<'a> Queue<'a> {
    /// Repeats `lookup` under the lock, syncing the journal in between, until it has an answer.
    #[inline(always)]
    fn settled_lookup(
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

    /// A message that would be held is removed instead if `is_finished` says so of the visit's value.
    #[inline(always)]
    pub fn receive<T>(
        self,
        select: &Select<'_>,
        taking: Taking,
        cache: &BodyCache,
        visit: impl FnOnce(&Delivery<'_>) -> Result<T>,
        is_finished: impl FnOnce(&T) -> bool,
    ) -> Result<Option<(T, Taken)>> {
        let now = clock::coarse();
        let Some((side, entry)) = self.settled_lookup(now, |side| side.find(select, now))? else {
            return Ok(None);
        };
        let mut delivery = Delivery::new(self, entry, cache, now)?;
        delivery.header.deliveries += u32::from(taking != Taking::Leave);
        let value = visit(&delivery)?;
        let taken = match taking {
            Taking::Leave => return Ok(Some((value, Taken::Left))),
            Taking::Hold { connection } if !is_finished(&value) => {
                Taken::Held(side.hold(&entry, connection)?)
            }
            Taking::Hold { .. } | Taking::Remove => Taken::Removed(side.acknowledge(&entry, now)?),
        };
        side.state.count_read(now);
        Ok(Some((value, taken)))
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

    /// The next message by arrival, held or not.
    pub fn browse(self, bookmark: &mut Bookmark) -> Result<Option<Message>> {
        let now = clock::coarse();
        let Some((side, entry)) =
            self.settled_lookup(now, |side| side.first_after(bookmark, now))?
        else {
            return Ok(None);
        };
        let message = Delivery::new(self, entry, &BodyCache::default(), now)?.to_message()?;
        *bookmark = Bookmark {
            sequence: entry.sequence(),
            resume: Some((entry.next(), side.state.chunks_freed.get())),
        };
        Ok(Some(message))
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

    fn first_after(&self, bookmark: &Bookmark, now: u64) -> Result<Lookup<'a>> {
        let start = match bookmark.resume {
            Some((spot, chunks_freed)) if chunks_freed == self.state.chunks_freed.get() => spot,
            _ => self.start_of_chunk_with(bookmark.sequence)?,
        };
        for entry in self.walk(start) {
            let entry = entry?;
            if entry.sequence() <= bookmark.sequence || entry.state().is_gone() {
                continue;
            }
            if !entry.state().is_ready() || !self.has_expired(&entry, now)? {
                return Ok(self
                    .gate(&entry)?
                    .map_or(Lookup::Found(entry), Lookup::Pending));
            }
        }
        Ok(Lookup::Nothing)
    }

    fn start_of_chunk_with(&self, sequence: u64) -> Result<Spot> {
        let mut start = self.start();
        for chunk in self.chunks() {
            match self.entry_at(Spot::start_of(chunk?))? {
                Some(first) if first.sequence() <= sequence => start = first.spot,
                _ => break,
            }
        }
        Ok(start)
    }
}
