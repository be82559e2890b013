//! The readers' side of a queue: its lock, and walking its entries and chunks.

use super::Queue;
use super::entry::{Entry, Spot, State};
use super::layout::{Chunk, ConnectionRecord, Cursor, QueueRecord, Reading};
use crate::region::{Guard, Word, damaged};
use crate::{Error, ErrorKind, Result};

/// A message that a connection holds. Nobody else can remove it, so its spot stays valid.
#[derive(Debug, Clone, Copy)]
pub struct Held {
    pub sequence: u64,
    pub(super) spot: Spot,
    pub(super) connection: u64,
}

pub(super) struct ReadSide<'a> {
    pub queue: Queue<'a>,
    pub state: &'a Reading,
    pub guard: Guard<'a>,
}

impl Held {
    #[inline(always)]
    pub(super) fn is(&self, entry: &Entry<'_>) -> bool {
        entry.sequence() == self.sequence && entry.state().holder() == self.connection
    }
}

impl QueueRecord {
    /// Under the readers' lock.
    #[inline(always)]
    pub(super) fn refresh_tail(&self) -> Spot {
        let tail = self.published.tail.get();
        self.reading.known_tail.set(tail);
        Spot(tail)
    }
}

impl Cursor {
    #[inline]
    pub fn spot(&self) -> Spot {
        Spot(self.spot.get())
    }

    #[inline]
    #[cfg_attr(test, track_caller)]
    pub fn reset(&self, spot: Spot, passed: u64) {
        self.passed.set(passed);
        self.spot.set(spot.0);
    }

    /// Sequence numbers only rise, which ends any walk through a ring.
    #[inline]
    pub fn pass(&self, entry: &Entry<'_>) -> Result<()> {
        if entry.sequence() <= self.passed.get() {
            return Err(damaged("messages are out of sequence"));
        }
        self.reset(entry.next(), entry.sequence());
        Ok(())
    }
}

impl<'a> Queue<'a> {
    #[inline(always)]
    pub(super) fn lock_reading(self) -> Result<ReadSide<'a>> {
        let state = &self.record.reading;
        let side = ReadSide {
            queue: self,
            state,
            guard: state.lock.acquire(self.region)?,
        };
        side.guard.repair_with(|| side.repair())?;
        Ok(side)
    }

    /// `None` if that would take a wait or a repair.
    pub(super) fn lock_reading_at_once(self) -> Option<ReadSide<'a>> {
        let state = &self.record.reading;
        Some(ReadSide {
            queue: self,
            state,
            guard: state.lock.acquire_at_once(self.region.own_attachment()?)?,
        })
    }

    fn free_first_chunk(&self, list: &Word) -> Result<()> {
        self.region
            .free_blocks(&self.region.get::<Chunk>(list.get())?.body)?;
        self.region.pop_block(list)
    }

    pub(super) fn free_chunks(&self, list: &Word) -> Result<()> {
        while list.get() != 0 {
            self.free_first_chunk(list)?;
        }
        Ok(())
    }
}

impl<'a> ReadSide<'a> {
    #[inline]
    pub fn chunk(&self, offset: u64) -> Result<&'a Chunk> {
        self.queue.region.get(offset)
    }

    pub fn start(&self) -> Spot {
        Spot::start_of(self.state.chunks.get())
    }

    #[inline]
    pub fn refresh_tail(&self) -> Spot {
        self.queue.record.refresh_tail()
    }

    /// The first entry at or after `spot`, gone or not.
    #[inline(always)]
    pub fn entry_at(&self, mut spot: Spot) -> Result<Option<Entry<'a>>> {
        // Only a queue's very first chunk can be empty, so an entry is never more than two links away.
        for _ in 0..3 {
            let mut tail = Spot(self.state.known_tail.get());
            if spot == tail {
                tail = self.refresh_tail();
                if spot == tail {
                    return Ok(None);
                }
            }
            if spot.chunk() != tail.chunk() {
                let chunk = self.chunk(spot.chunk())?;
                if spot.within() >= chunk.used.get() {
                    spot = Spot::start_of(chunk.block.next.get());
                    continue;
                }
            }
            return Entry::load(self.queue.region, spot).map(Some);
        }
        Err(damaged("a queue's chunks"))
    }

    /// The entries from `spot` on. Removing one may free the chunk under the walk.
    pub fn walk(&self, mut spot: Spot) -> impl Iterator<Item = Result<Entry<'a>>> {
        let mut last_sequence = 0;
        std::iter::from_fn(move || {
            let entry = self.entry_at(spot).transpose()?;
            Some(entry.and_then(|entry| {
                if entry.sequence() <= last_sequence {
                    return Err(damaged("messages are out of sequence"));
                }
                (spot, last_sequence) = (entry.next(), entry.sequence());
                Ok(entry)
            }))
        })
    }

    /// The messages that nobody holds, oldest first.
    pub fn ready(&self) -> impl Iterator<Item = Result<Entry<'a>>> {
        self.walk(self.state.cursor.spot()).filter_map(|entry| {
            let ready = entry.and_then(|entry| Ok(self.is_ready(&entry)?.then_some(entry)));
            ready.transpose()
        })
    }

    /// A message is never passed over for a state that makes no sense.
    #[inline(always)]
    pub fn is_ready(&self, entry: &Entry<'_>) -> Result<bool> {
        let state = entry.state();
        if !state.is_ready() && state != State::GONE {
            self.check_held(state)?;
        }
        Ok(state.is_ready())
    }

    #[inline(never)]
    fn check_held(&self, state: State) -> Result<()> {
        if state.is_gone() || state.is_doomed() || self.connection(state.holder())?.held.get() == 0
        {
            return Err(damaged("a message's state"));
        }
        Ok(())
    }

    #[inline(always)]
    pub fn first_ready(&self) -> Result<Option<Entry<'a>>> {
        while let Some(entry) = self.entry_at(self.state.cursor.spot())? {
            if self.is_ready(&entry)? {
                return Ok(Some(entry));
            }
            self.state.cursor.pass(&entry)?;
        }
        Ok(None)
    }

    #[inline]
    pub fn connection(&self, offset: u64) -> Result<&'a ConnectionRecord> {
        self.queue.region.get(offset)
    }

    #[inline(always)]
    pub fn held_entry(&self, held: &Held) -> Result<Entry<'a>> {
        let entry = Entry::load(self.queue.region, held.spot)?;
        if !held.is(&entry) {
            return Err(Error::new(
                ErrorKind::NotHeld,
                "the reader no longer holds that message",
            ));
        }
        Ok(entry)
    }

    /// Frees the chunk if nothing is left in it, and then likewise the one before.
    #[cold]
    pub fn free_if_spent(&self, mut offset: u64) -> Result<()> {
        while offset != 0 && self.refresh_tail().chunk() != offset {
            let chunk = self.chunk(offset)?;
            if chunk.gone.get() != chunk.used.get() {
                break;
            }
            let (previous, next) = (chunk.previous.get(), chunk.block.next.get());
            let list = if previous == 0 {
                &self.state.chunks
            } else {
                &self.chunk(previous)?.block.next
            };
            if list.get() != offset {
                return Err(damaged("a queue's chunks"));
            }
            for cursor in [&self.state.cursor, &self.state.index.cursor] {
                if cursor.spot().chunk() == offset {
                    cursor.spot.set(Spot::start_of(next).0);
                }
            }
            self.state.chunks_freed.add(1);
            self.chunk(next)?.previous.set(previous);
            self.queue.free_first_chunk(list)?;
            offset = previous;
        }
        Ok(())
    }

    /// The offsets of the chunks that have published entries, and of the tail's.
    pub fn chunks(&self) -> impl Iterator<Item = Result<u64>> {
        let last = self.refresh_tail().chunk();
        let (mut next, mut steps) = (Some(self.state.chunks.get()), 0);
        std::iter::from_fn(move || {
            let offset = next.take()?;
            steps += 1;
            Some(self.chunk(offset).and_then(|chunk| {
                next = (offset != last).then(|| chunk.block.next.get());
                if steps > self.queue.region.walk_limit() {
                    Err(damaged("a queue's chunks"))
                } else {
                    Ok(offset)
                }
            }))
        })
    }

    pub fn entries_of(&self, chunk: u64) -> impl Iterator<Item = Result<Entry<'a>>> {
        self.walk(Spot::start_of(chunk)).take_while(move |entry| {
            entry
                .as_ref()
                .map_or(true, |entry| entry.spot.chunk() == chunk)
        })
    }
}
