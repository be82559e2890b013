//! What the next holder of a queue's lock does after a death. Each repair can itself be cut
//! short and run again.

use super::Core;
use super::entry::{Entry, Spot};
use super::index::MAX_SEQUENCE;
use super::layout::CHUNK_HEADER_BYTES;
use super::reading::ReadSide;
use super::writing::WriteSide;
use crate::Result;
use crate::region::damaged;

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
        let (last, staged) = (state.last_sequence.get(), !state.staged_sequence.get());
        if staged.wrapping_sub(last) > 1 || last > MAX_SEQUENCE {
            return Err(damaged("a queue's sequence number"));
        }
        if state.staged_tail.get() == self.tail().0 {
            state.last_sequence.set(staged);
            state.bytes.set(state.staged_bytes.get());
        } else {
            state.staged_sequence.set(!last);
        }
        state.staged_tail.set(0);
        self.free_past_tail()?;
        self.recount_reservations()?;
        self.queue.wake_readers();
        Ok(())
    }
}

impl<'a> ReadSide<'a> {
    /// Looks at the chunks up to the turn's reach, and inside only those where something is
    /// held, doomed or half changed.
    #[cold]
    pub(super) fn repair(&self) -> Result<()> {
        self.queue.core.settle()?;
        if self.queue.id() == 0 {
            return Ok(());
        }
        let (state, changing) = (self.state, self.state.turn.changing.get());
        state.cursor.reset(self.start(), 0);
        state.chunks_freed.add(1);
        for connection in self.queue.connections(&state.connections) {
            connection?.1.held.set(0);
        }
        let chunks = self.relink_within_reach()?;
        let with_change = chunks.partition_point(|&(_, first)| first <= changing);
        let (mut doomed, mut changed) = (Vec::new(), None);
        for (count, &(offset, _)) in (1..).zip(&chunks) {
            if count == with_change || self.chunk(offset)?.claimed.get() != 0 {
                self.recount_chunk(offset, |entry| {
                    changed = changed.or((entry.sequence() == changing).then_some(entry));
                    doomed.extend(entry.state().is_doomed().then_some(entry));
                })?;
            }
        }
        if changing != 0 && changed.is_none_or(|entry| entry.state().is_gone()) {
            state.count_removal();
        }
        self.repair_index(changed)?;
        for (offset, _) in chunks {
            self.free_what_is_spent(offset)?;
        }
        let committed = state.doom_committed.get() != 0;
        for entry in &doomed {
            if committed {
                self.take_off(entry)?
            } else {
                self.reprieve(entry)?
            }
        }
        state.doom_committed.set(0);
        self.recount_readers()?;
        self.queue.wake_readers();
        Ok(())
    }

    /// The chunks that readers have touched and the one after, each with its first sequence number.
    fn relink_within_reach(&self) -> Result<Vec<(u64, u64)>> {
        let (mut chunks, mut previous) = (Vec::new(), 0);
        for offset in self.chunks() {
            let offset = offset?;
            let link = &self.chunk(offset)?.previous;
            if link.get() != previous {
                link.set(previous);
            }
            previous = offset;
            let first = self
                .entry_at(Spot::start_of(offset))?
                .map_or(u64::MAX, |entry| entry.sequence());
            chunks.push((offset, first));
            if first > self.state.turn.reach.get() {
                break;
            }
        }
        Ok(chunks)
    }

    fn recount_chunk(&self, offset: u64, mut visit: impl FnMut(Entry<'a>)) -> Result<()> {
        let (chunk, mut gone, mut claimed) = (self.chunk(offset)?, CHUNK_HEADER_BYTES, 0);
        for entry in self.entries_of(offset) {
            let entry = entry?;
            let state = entry.state();
            if state.is_gone() {
                gone += entry.stride();
            } else if !state.is_ready() {
                claimed += 1;
            }
            if state.holder() != 0 {
                self.connection(state.holder())?.held.add(1);
            }
            visit(entry);
        }
        chunk.gone.set(gone);
        chunk.claimed.set(claimed);
        Ok(())
    }

    fn free_what_is_spent(&self, offset: u64) -> Result<()> {
        let chunk = self.chunk(offset)?;
        let body = &chunk.body;
        if body.get() != 0
            && Entry::load(self.queue.region, Spot::start_of(offset))?
                .state()
                .is_gone()
        {
            self.queue.region.free_blocks(body)?;
        }
        if chunk.gone.get() == chunk.used.get() {
            self.free_if_spent(offset)?;
        }
        Ok(())
    }
}
