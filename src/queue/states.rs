//! Changing a message's state: holding, returning, dooming and removing it.
//!
//! One store decides each change. The queue's `Turn` says where, for a repair to do the rest.

use super::entry::{BODY_IN_BLOCKS, Entry, Spot, State};
use super::layout::{CHUNK_HEADER_BYTES, PREFETCH_BYTES};
use super::reading::{Held, ReadSide};
use crate::Result;

/// Why a message leaves its queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Acknowledged,
    Lost,
}

impl<'a> ReadSide<'a> {
    #[inline(always)]
    fn extend_reach(&self, entry: &Entry<'a>) {
        let reach = &self.state.turn.reach;
        reach.set(reach.get().max(entry.sequence()));
    }

    #[inline(always)]
    fn begin_turn(&self, entry: &Entry<'a>) {
        self.extend_reach(entry);
        self.state.turn.changing.set(entry.sequence());
    }

    #[inline]
    fn leave_ready(&self, entry: &Entry<'a>) {
        let cursor = &self.state.cursor;
        if cursor.spot() == entry.spot {
            cursor.reset(entry.next(), entry.sequence());
            // Near the tail, fetching ahead would take lines from under the writer.
            let (ahead, tail) = (
                entry.next().plus(PREFETCH_BYTES),
                Spot(self.state.known_tail.get()),
            );
            if ahead.chunk() != tail.chunk() || ahead.within() + PREFETCH_BYTES < tail.within() {
                self.queue.region.prefetch(ahead.offset());
            }
        }
        if self.state.index.kinds.get() != 0 {
            self.unindex(entry);
        }
    }

    #[inline(always)]
    pub fn hold(&self, entry: &Entry<'a>, connection: u64) -> Result<Held> {
        let (holder, chunk) = (
            self.connection(connection)?,
            self.chunk(entry.spot.chunk())?,
        );
        self.begin_turn(entry);
        chunk.claimed.add(1);
        holder.held.add(1);
        entry.set_state(entry.state().held_by(connection));
        self.leave_ready(entry);
        Ok(Held {
            sequence: entry.sequence(),
            spot: entry.spot,
            connection,
        })
    }

    /// The caller wakes the queue's readers.
    pub fn put_back(&self, entry: &Entry<'a>) -> Result<()> {
        let holder = self.connection(entry.state().holder())?;
        let chunk = self.chunk(entry.spot.chunk())?;
        self.begin_turn(entry);
        entry.set_state(entry.state().released());
        holder.held.subtract(1);
        chunk.claimed.subtract(1);
        if entry.sequence() <= self.state.cursor.passed.get() {
            self.state
                .cursor
                .reset(entry.spot, entry.sequence().saturating_sub(1));
        }
        self.reindex(entry);
        Ok(())
    }

    /// Marks a message as one that goes if the commit under way succeeds.
    pub fn doom(&self, entry: &Entry<'a>) -> Result<()> {
        if entry.state().is_ready() {
            self.extend_reach(entry);
            self.chunk(entry.spot.chunk())?.claimed.add(1);
        }
        entry.set_state(entry.state().doomed(true));
        Ok(())
    }

    pub fn reprieve(&self, entry: &Entry<'a>) -> Result<()> {
        let before = entry.state();
        entry.set_state(before.doomed(false));
        if before.is_doomed() && before.holder() == 0 {
            self.chunk(entry.spot.chunk())?.claimed.subtract(1);
        }
        Ok(())
    }

    /// For a durable message, only after its removal is in the journal. It cannot fail: what
    /// cannot be tidied now is left for a repair.
    #[inline(always)]
    pub fn remove(&self, entry: &Entry<'a>, fate: Fate, now: u64) {
        let state = self.state;
        match fate {
            Fate::Lost => state.lost.add(1),
            Fate::Acknowledged => {
                let transit = now.saturating_sub(entry.stored.written.get());
                state.last_acknowledge.set(now);
                state.last_transit.set(transit);
                state.total_transit.add(transit / 1000);
            }
        }
        let _ = self.guard.spoil_on_error(self.take_off(entry));
    }

    #[inline(always)]
    pub fn take_off(&self, entry: &Entry<'a>) -> Result<()> {
        let (state, turn, before) = (self.state, &self.state.turn, entry.state());
        let (bytes, journal_bytes) = (entry.body_bytes() as u64, entry.journal_bytes());
        self.begin_turn(entry);
        turn.removed.set(state.removed.get().wrapping_add(1));
        turn.removed_bytes
            .set(state.removed_bytes.get().wrapping_add(bytes));
        turn.removed_journal_bytes.set(
            state
                .removed_journal_bytes
                .get()
                .wrapping_add(journal_bytes),
        );
        entry.set_state(State::GONE);
        self.count_removal();
        if journal_bytes != 0 {
            // If damage made it look ready again, its second removal would be counted for another.
            entry.stored.checksum.set(0);
        }
        match before.holder() {
            0 => self.leave_ready(entry),
            holder => self.connection(holder)?.held.subtract(1),
        }
        let chunk = self.chunk(entry.spot.chunk())?;
        chunk.gone.add(entry.stride());
        chunk.claimed.subtract((!before.is_ready()).into());
        if entry.spot.within() == CHUNK_HEADER_BYTES {
            if entry.has(BODY_IN_BLOCKS) {
                self.queue.region.free_blocks(&chunk.body)?;
            }
            // A reader that keeps up empties a chunk before the writer has left it.
            self.free_if_spent(chunk.previous.get())?;
        }
        if chunk.gone.get() == chunk.used.get() {
            self.free_if_spent(entry.spot.chunk())?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn count_removal(&self) {
        let (state, turn) = (self.state, &self.state.turn);
        state.removed.set(turn.removed.get());
        state.removed_bytes.set(turn.removed_bytes.get());
        state
            .removed_journal_bytes
            .set(turn.removed_journal_bytes.get());
    }
}
