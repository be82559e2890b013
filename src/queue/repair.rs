//! What the next holder of a queue's lock does after a death. Each repair can itself be cut
//! short and run again.

use super::Core;
use super::entry::{BODY_IN_BLOCKS, State};
use super::layout::CHUNK_HEADER_BYTES;
use super::parcel::Load;
use super::reading::ReadSide;
use super::writing::WriteSide;
use crate::Result;

impl Core {
    /// The dead process may have held the later locks too, with stores to our structures noted there.
    pub(super) fn settle(&self) -> Result<()> {
        self.journal.lock()?;
        self.region.settle_pool()
    }
}

impl WriteSide<'_> {
    #[cold]
    pub(super) fn repair(&self) -> Result<()> {
        self.queue.core.settle()?;
        if self.queue.id() == 0 {
            return Ok(());
        }
        let state = self.state;
        if state.staged_tail.get() == self.tail().0 {
            state.last_sequence.set(state.staged_sequence.get());
            state.bytes.set(state.staged_bytes.get());
        }
        state.staged_tail.set(0);
        self.free_past_tail()?;
        self.recount_reservations()?;
        self.queue.wake_readers();
        Ok(())
    }
}

impl ReadSide<'_> {
    /// Works everything out again from the entries' state words, in one pass over the queue.
    #[cold]
    pub(super) fn repair(&self) -> Result<()> {
        self.queue.core.settle()?;
        if self.queue.id() == 0 {
            return Ok(());
        }
        // Writers wait meanwhile, so that the depth is counted against a tail that stands still.
        let writing = self.queue.lock_writing()?;
        let state = self.state;
        self.drop_index()?;
        state.cursor.reset(self.start(), 0);
        state.chunks_freed.add(1);
        for connection in self.queue.connections(&state.connections) {
            connection?.1.held.set(0);
        }
        let (mut live, mut live_journal_bytes, mut previous) = (Load::NONE, 0, 0);
        let chunks: Vec<u64> = self.chunks().collect::<Result<_>>()?;
        for &offset in &chunks {
            let (chunk, mut gone) = (self.chunk(offset)?, CHUNK_HEADER_BYTES);
            for entry in self.entries_of(offset) {
                let entry = entry?;
                if entry.state().is_doomed() {
                    entry.set_state(if state.doom_committed.get() != 0 {
                        State::GONE
                    } else {
                        entry.state().doomed(false)
                    });
                }
                if entry.state().is_gone() {
                    gone += entry.stride();
                    if entry.has(BODY_IN_BLOCKS) {
                        self.queue.region.free_blocks(&chunk.body)?;
                    }
                    continue;
                }
                live = live.plus(Load::one(entry.body_bytes()));
                live_journal_bytes += entry.journal_bytes();
                if entry.state().holder() != 0 {
                    self.connection(entry.state().holder())?.held.add(1);
                }
            }
            chunk.gone.set(gone);
            chunk.previous.set(std::mem::replace(&mut previous, offset));
        }
        state.doom_committed.set(0);
        state.removed.set(
            writing
                .state
                .last_sequence
                .get()
                .wrapping_sub(live.messages),
        );
        state
            .removed_bytes
            .set(writing.state.bytes.get().wrapping_sub(live.bytes));
        state.removed_journal_bytes.set(
            writing
                .state
                .journal_bytes
                .get()
                .wrapping_sub(live_journal_bytes),
        );
        drop(writing);
        chunks
            .into_iter()
            .try_for_each(|offset| self.free_if_spent(offset))?;
        self.recount_readers()?;
        self.queue.wake_readers();
        Ok(())
    }
}
