//! Adding messages to a queue's index, so that no read has many to add.
//!
//! The first reader that needs a kind of key turns it on, and each such reader adds the messages
//! that have arrived since. On a deep queue the writers do that as they go.

use super::Queue;
use super::entry::Spot;
use super::index::{Field, Kind};
use super::reading::ReadSide;
use super::records;
use crate::Result;
use crate::journal::record::Position;
use crate::region::require;

/// Up to this depth, indexing waits until a reader needs it.
pub const SHALLOW_MESSAGES: u64 = if cfg!(test) { 600 } else { 8192 };
/// Several chunks' worth, so that a writer who is behind catches up.
const MESSAGES_PER_TURN: u64 = 2048;
/// The keys by which a deep queue is ready to be read.
const FORESEEN: u64 = Kind::MixedPriorities.bit()
    | Kind::Ordered {
        field: Field::CorrelationId,
        by_priority: true,
    }
    .bit();

impl Queue<'_> {
    fn is_deep(&self) -> bool {
        let written = self.record.writing.last_sequence.get();
        written.saturating_sub(self.record.reading.removed.get()) > SHALLOW_MESSAGES
            && self.number != records::QUEUE_NUMBER
    }

    /// For a writer who has added `added` messages, and holds no queue's lock. It does not wait for the readers.
    pub(super) fn index_ahead(self, added: u64) {
        let has_keys = self.settings().mixed_from().is_some()
            || self.record.writing.correlated_from.get() != 0
            || self.record.reading.index.kinds.get() != 0;
        if has_keys
            && self.is_deep()
            && self.region.has_memory_to_spare()
            && let Some(side) = self.lock_reading_at_once()
            && side.catch_up(0, added + MESSAGES_PER_TURN).is_err()
        {
            let _ = side.drop_index();
        }
    }
}

impl ReadSide<'_> {
    /// An empty queue starts afresh, so that a past backlog keeps no memory and one urgent message
    /// does not close the fast lane for ever.
    pub(super) fn forget_past_traffic(&self) -> Result<()> {
        const NODES_WORTH_KEEPING: u64 = 8;
        let (queue, writing) = (self.queue, &self.queue.record.writing);
        let is_empty = || writing.last_sequence.get() == self.state.removed.get();
        let is_worth_it = queue.settings().mixed_from().is_some()
            || self.state.index.node_count.get() > NODES_WORTH_KEEPING;
        if is_worth_it
            && is_empty()
            && queue.id() != 0
            && let Some(writers) = writing.lock.acquire_at_once(queue.region.owner()?)
            && is_empty()
        {
            self.state.index.kinds.set(0);
            queue.settings().priorities.set(0);
            writing.correlated_from.set(0);
            drop(writers);
            self.drop_index()?;
        }
        Ok(())
    }

    /// No message before this sequence number has a key of any of `kinds`.
    fn first_with_keys(&self, kinds: u64) -> u64 {
        // Read first: a writer notes what is new about a message before it counts it.
        let (writing, settings) = (&self.queue.record.writing, self.queue.settings());
        let next = writing.last_sequence.get().saturating_add(1);
        let first_of = |kind| match kind {
            Kind::MixedPriorities => settings.mixed_from(),
            Kind::Ordered {
                field: Field::CorrelationId,
                ..
            } => Some(writing.correlated_from.get()).filter(|&first| first != 0),
            _ => Some(0),
        };
        Kind::among(kinds).filter_map(first_of).fold(next, u64::min)
    }

    /// Points the index's cursor at or before `sequence`, and not before the readers' own.
    fn start_index_at(&self, sequence: u64) -> Result<()> {
        let (mut spot, mut passed) = (self.state.cursor.spot(), self.state.cursor.passed.get());
        let (mut chunk, mut later) = (self.refresh_tail().chunk(), u64::MAX);
        while sequence > passed
            && chunk != 0
            && let Some(first) = self.entry_at(Spot::start_of(chunk))?
            // A queue's very first chunk may be empty.
            && first.spot.chunk() == chunk
        {
            require(first.sequence() < later, "a queue's chunks")?;
            later = first.sequence();
            if later <= sequence {
                if later > passed {
                    (spot, passed) = (first.spot, later - 1);
                }
                break;
            }
            chunk = self.chunk(chunk)?.previous.get();
        }
        self.state.index.cursor.reset(spot, passed);
        Ok(())
    }

    /// Turns `needed` on, and adds up to `most` of the messages that can be read by now. Tells what
    /// the first that cannot is waiting for.
    pub(super) fn catch_up(&self, needed: u64, most: u64) -> Result<Option<Position>> {
        let index = &self.state.index;
        let foreseen = if self.queue.is_deep() { FORESEEN } else { 0 };
        let kinds = index.kinds.get() | needed | foreseen;
        if kinds != index.kinds.get() {
            self.drop_index()?;
            self.start_index_at(self.first_with_keys(kinds))?;
            index.kinds.set(kinds);
        }
        // A fast writer must not keep us here for ever. Its count may trail its tail by one.
        let last = self.queue.record.writing.last_sequence.get();
        for _ in 0..most {
            let Some(entry) = self.entry_at(index.cursor.spot())? else {
                break;
            };
            if self.is_ready(&entry)? {
                if let Some(pending) = self.gate(&entry)? {
                    return Ok(Some(pending));
                }
                self.each_key(&entry, |key| self.tree().insert(key, entry.spot.0))?;
            }
            index.cursor.pass(&entry)?;
            if entry.sequence() > last {
                break;
            }
        }
        Ok(None)
    }
}
