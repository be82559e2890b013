//! The writers' side of a queue: its limits, and publishing entries.

use super::Queue;
use super::definition::{JOURNALED, READER_ONLY, TEMPORARY};
use super::entry::{self, Spot};
use super::layout::{QueueRecord, Writing};
use super::pacing;
use super::parcel::{Load, Parcel};
use crate::message::{Header, Timestamp};
use crate::region::{Guard, Word, damaged};
use crate::sys::clock;
use crate::{Error, ErrorKind, Result};

/// The writers' counters as they will be once the entries placed so far are published.
pub(super) struct Batch {
    pub tail: Spot,
    pub sequence: u64,
    pub bytes: u64,
    pub journal_bytes: u64,
}

pub(super) struct WriteSide<'a> {
    pub queue: Queue<'a>,
    pub state: &'a Writing,
    pub guard: Guard<'a>,
}

impl<'a> Queue<'a> {
    #[inline(always)]
    pub(super) fn lock_writing(self) -> Result<WriteSide<'a>> {
        let state = &self.record.writing;
        let side = WriteSide {
            queue: self,
            state,
            guard: state.lock.acquire(self.region)?,
        };
        side.guard.repair_with(|| side.repair())?;
        Ok(side)
    }

    #[inline]
    pub fn check_length(&self, body_bytes: usize) -> Result<()> {
        self.check_length_within(body_bytes, self.settings().max_bytes.get())
    }

    #[inline]
    pub fn check_fit(&self, parcel: &Parcel<'_>) -> Result<()> {
        match parcel.beyond_limits {
            true => self.check_length_within(parcel.body.len(), u64::MAX),
            false => self.check_length(parcel.body.len()),
        }
    }

    pub(super) fn check_fit_of_all(&self, parcels: &[Parcel<'_>]) -> Result<()> {
        parcels.iter().try_for_each(|parcel| self.check_fit(parcel))
    }

    #[inline]
    fn check_length_within(&self, body_bytes: usize, max_bytes: u64) -> Result<()> {
        let limit = self.settings().max_message_bytes.get().min(max_bytes);
        if body_bytes as u64 > limit {
            let detail = format!(
                "the message has {body_bytes} bytes; queue {} takes at most {limit}",
                self.name()
            );
            return Err(Error::new(ErrorKind::MessageTooLarge, detail));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn keeps_durably(&self, parcel: &Parcel<'_>) -> bool {
        parcel.durable.unwrap_or_else(|| self.has(JOURNALED)) && !self.has(TEMPORARY)
    }

    pub(super) fn full(&self) -> Error {
        Error::new(
            ErrorKind::QueueFull,
            "the queue is at its limit of messages or bytes",
        )
    }

    /// A message for memory alone, on a queue that has room. `None` leaves the write to a commit.
    pub fn write_plainly(self, parcel: &Parcel<'_>) -> Result<Option<u64>> {
        let now = clock::coarse();
        if self.keeps_durably(parcel)
            || !self.settings().has_sound_flags()
            || self.has(READER_ONLY) && !self.has_live_reader(now)?
        {
            return Ok(None);
        }
        self.check_fit(parcel)?;
        let side = self.lock_writing()?;
        side.check_not_ended(parcel)?;
        if !parcel.beyond_limits && side.excess(Load::one(parcel.body.len())) != Load::NONE {
            if self.tidying_may_make_room() {
                return Ok(None);
            }
            drop(side);
            self.record.give_readers_time();
            return Err(self.full());
        }
        let mut batch = side.begin()?;
        let (header, chunk) = (side.header_for(&batch, parcel, now), batch.tail.chunk());
        if let Err(error) = side.place(&mut batch, &header, 0, parcel) {
            side.abandon();
            return Err(error);
        }
        self.record
            .publish(batch.tail, batch.sequence, batch.bytes, now);
        let sleepers = &self.record.published.sleepers;
        sleepers.release_and_wake(side.guard, self.region, self.number);
        if batch.tail.chunk() != chunk {
            if self.may_expire() {
                // With no reader and no limit, nothing else would ever drop them.
                let _ = self.tidy();
            }
            self.index_ahead(1);
        }
        Ok(Some(header.sequence))
    }
}

impl Writing {
    #[inline(always)]
    pub fn sound_sequence(&self) -> Option<u64> {
        Some(self.last_sequence.get()).filter(|&last| last == !self.staged_sequence.get())
    }
}

impl QueueRecord {
    /// Under the writers' lock. By how much `added` would pass the limits, but for recent removals.
    #[inline(always)]
    pub(super) fn known_excess(&self, added: Load) -> Load {
        let (state, settings) = (&self.writing, &self.settings);
        let load = |messages: &Word, bytes: &Word| Load {
            messages: messages.get(),
            bytes: bytes.get(),
        };
        load(&state.last_sequence, &state.bytes)
            .less(load(&state.known_removed, &state.known_removed_bytes))
            .plus(load(&state.reserved, &state.reserved_bytes))
            .plus(added)
            .less(load(&settings.max_messages, &settings.max_bytes))
    }

    /// Under the writers' lock. Tells how many have gone since the last time.
    #[inline(always)]
    pub(super) fn learn_of_removals(&self) -> u64 {
        let (state, reading) = (&self.writing, &self.reading);
        let before = state.known_removed.get();
        state.known_removed.set(reading.removed.get());
        state.known_removed_bytes.set(reading.removed_bytes.get());
        state.known_removed.get().wrapping_sub(before)
    }

    /// Under the writers' lock. One store makes the entry visible; if we die after it, `repair` sets the counters.
    #[inline(always)]
    pub(super) fn publish(&self, tail: Spot, sequence: u64, bytes: u64, now: u64) {
        let state = &self.writing;
        state.staged_tail.set(tail.0);
        state.staged_sequence.set(!sequence);
        state.staged_bytes.set(bytes);
        self.published.tail.set(tail.0);
        state.last_sequence.set(sequence);
        state.bytes.set(bytes);
        state.last_write.set(now);
    }
}

impl<'a> WriteSide<'a> {
    /// A deleted temporary queue takes no more, so that its last reader can empty it.
    #[inline(always)]
    pub fn check_not_ended(&self, parcel: &Parcel<'_>) -> Result<()> {
        if !self.queue.is_deleting() {
            return Ok(());
        }
        if self.queue.has(TEMPORARY) && !parcel.beyond_limits {
            return Err(Error::new(
                ErrorKind::QueueDeleting,
                "the temporary queue has ended",
            ));
        }
        if parcel.needs_lasting_queue {
            return Err(Error::new(
                ErrorKind::QueueDeleting,
                "the queue has been deleted",
            ));
        }
        Ok(())
    }

    /// By how much `added` would take the queue past its limits.
    #[inline(always)]
    pub fn excess(&self, added: Load) -> Load {
        let record = self.queue.record;
        if record.known_excess(added) == Load::NONE {
            return Load::NONE;
        }
        record.learn_of_removals();
        record.known_excess(added)
    }

    #[inline]
    pub fn tail(&self) -> Spot {
        Spot(self.queue.record.published.tail.get())
    }

    #[inline]
    pub fn last_sequence(&self) -> Result<u64> {
        let sequence = self.state.sound_sequence();
        sequence.ok_or_else(|| damaged("a queue's sequence number"))
    }

    #[inline]
    pub fn begin(&self) -> Result<Batch> {
        pacing::note_write();
        Ok(Batch {
            tail: self.tail(),
            sequence: self.last_sequence()?,
            bytes: self.state.bytes.get(),
            journal_bytes: self.state.journal_bytes.get(),
        })
    }

    #[inline]
    pub fn header_for(&self, batch: &Batch, parcel: &Parcel<'_>, now: u64) -> Header {
        Header {
            sequence: batch.sequence.wrapping_add(1),
            epoch: self.queue.region.header().epoch.get(),
            written: Timestamp(now),
            body_bytes: parcel.body.len(),
            priority: parcel.priority,
            durable: self.queue.keeps_durably(parcel),
            pinned: parcel.flags & entry::PINNED != 0,
            deliveries: 0,
            recovered: false,
        }
    }

    /// What [`QueueRecord::publish`] does, for a commit to do.
    pub fn publishing_stores(&self, batch: &Batch) -> [(&'a Word, u64); 5] {
        self.state.staged_tail.set(0);
        [
            (&self.state.staged_sequence, !batch.sequence),
            (&self.state.last_sequence, batch.sequence),
            (&self.state.bytes, batch.bytes),
            (&self.state.journal_bytes, batch.journal_bytes),
            (&self.queue.record.published.tail, batch.tail.0),
        ]
    }
}
