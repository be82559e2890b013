//! Changing a message's state: holding, returning, dooming and removing it.
//!
//! One store decides each change. The queue's `Turn` says where, for a repair to do the rest.

use super::entry::{BODY_IN_BLOCKS, Entry, Spot, State};
use super::layout::{CHUNK_HEADER_BYTES, Chunk, ConnectionRecord, Reading};
use super::prefetch;
use super::reading::{Held, ReadSide};
use crate::Result;
use crate::region::{Window, Word};

/// Why a message leaves its queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Acknowledged,
    Lost,
    /// Purged, moved or set aside.
    Withdrawn,
}

/// The stores of each change, under the readers' lock.
impl Reading {
    #[inline(always)]
    fn extend_reach(&self, entry: &Entry<'_>) {
        let reach = &self.turn.reach;
        reach.set(reach.get().max(entry.sequence()));
    }

    #[inline(always)]
    fn begin_turn(&self, entry: &Entry<'_>) {
        self.extend_reach(entry);
        self.turn.changing.set(entry.sequence());
    }

    /// For the entry at the cursor, once it is no longer ready.
    #[inline(always)]
    pub(super) fn pass_first(&self, entry: &Entry<'_>, window: Window<'_>) {
        self.cursor.reset(entry.next(), entry.sequence());
        prefetch::on_passing(window, entry, Spot(self.known_tail.get()));
    }

    /// `offset` is the holder's.
    #[inline(always)]
    pub(super) fn hold(
        &self,
        entry: &Entry<'_>,
        chunk: &Chunk,
        holder: &ConnectionRecord,
        offset: u64,
    ) -> Held {
        self.begin_turn(entry);
        chunk.claimed.add(1);
        holder.held.add(1);
        entry.set_state(entry.state().held_by(offset));
        Held {
            sequence: entry.sequence(),
            spot: entry.spot,
            connection: offset,
        }
    }

    #[inline(always)]
    pub(super) fn mark_gone(&self, entry: &Entry<'_>, journal_bytes: u64) {
        let (turn, bytes) = (&self.turn, entry.body_bytes() as u64);
        let sum = |total: &Word, amount| total.get().wrapping_add(amount);
        self.begin_turn(entry);
        turn.removed.set(sum(&self.removed, 1));
        turn.removed_bytes.set(sum(&self.removed_bytes, bytes));
        turn.removed_journal_bytes
            .set(sum(&self.removed_journal_bytes, journal_bytes));
        entry.set_state(State::GONE);
        self.count_removal();
    }

    #[inline(always)]
    pub(super) fn count_removal(&self) {
        let turn = &self.turn;
        self.removed.set(turn.removed.get());
        self.removed_bytes.set(turn.removed_bytes.get());
        self.removed_journal_bytes
            .set(turn.removed_journal_bytes.get());
    }

    #[inline(always)]
    pub(super) fn count_read(&self, now: u64) {
        self.read.add(1);
        self.last_read.set(now);
    }

    #[inline(always)]
    pub(super) fn count_acknowledgement(&self, entry: &Entry<'_>, now: u64) {
        let transit = now.saturating_sub(entry.stored.written.get());
        self.last_acknowledge.set(now);
        self.last_transit.set(transit);
        self.total_transit.add(transit / 1000);
    }
}

impl Chunk {
    #[inline(always)]
    pub(super) fn count_gone(&self, entry: &Entry<'_>, was_claimed: bool) {
        self.gone.add(entry.stride());
        if was_claimed {
            self.claimed.subtract(1);
        }
    }
}

impl ConnectionRecord {
    #[inline(always)]
    pub(super) fn count_release(&self) {
        self.held.subtract(1);
    }
}

impl<'a> ReadSide<'a> {
    #[inline]
    fn leave_ready(&self, entry: &Entry<'a>) {
        if self.state.cursor.spot() == entry.spot {
            self.state.pass_first(entry, self.queue.region.window());
        }
        if self.state.index.kinds.get() != 0 {
            self.unindex(entry);
        }
    }

    #[inline(always)]
    pub fn hold(&self, entry: &Entry<'a>, connection: u64) -> Result<Held> {
        let holder = self.connection(connection)?;
        let chunk = self.chunk(entry.spot.chunk())?;
        let held = self.state.hold(entry, chunk, holder, connection);
        self.leave_ready(entry);
        Ok(held)
    }

    /// The caller wakes the queue's readers.
    pub fn put_back(&self, entry: &Entry<'a>) -> Result<()> {
        let holder = self.connection(entry.state().holder())?;
        let chunk = self.chunk(entry.spot.chunk())?;
        self.state.begin_turn(entry);
        entry.set_state(entry.state().released());
        holder.count_release();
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
            self.state.extend_reach(entry);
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
        match fate {
            Fate::Withdrawn => {}
            Fate::Lost => self.state.lost.add(1),
            Fate::Acknowledged => self.state.count_acknowledgement(entry, now),
        }
        let _ = self.guard.spoil_on_error(self.take_off(entry));
    }

    #[inline(always)]
    pub fn take_off(&self, entry: &Entry<'a>) -> Result<()> {
        let (before, journal_bytes) = (entry.state(), entry.journal_bytes());
        self.state.mark_gone(entry, journal_bytes);
        if journal_bytes != 0 {
            // If damage made it look ready again, its second removal would be counted for another.
            entry.stored.checksum.set(0);
        }
        match before.holder() {
            0 => self.leave_ready(entry),
            holder => self.connection(holder)?.count_release(),
        }
        let chunk = self.chunk(entry.spot.chunk())?;
        chunk.count_gone(entry, !before.is_ready());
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
}
