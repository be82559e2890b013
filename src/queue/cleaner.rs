//! Reclaiming the journal, oldest segment first.
//!
//! What is still live there is copied forward and synced before the segment goes. A segment in
//! the middle is never freed: its acknowledgements may be all that keeps older messages dead.

use std::sync::atomic::Ordering;

use super::Core;
use super::delivery::{BodyCache, Delivery};
use super::entry::{DURABLE, Entry, MOVED};
use super::reading::ReadSide;
use crate::Result;
use crate::journal::manifest::{Segment, segment_start};
use crate::journal::record::{Operation, Position, Put, Record};
use crate::journal::{Need, Tally, standard_segment_bytes};
use crate::region::layout::{NOTE_STORES, SegmentState};

/// So little is worth copying forward at once. More is probably being read, and will soon go by itself.
const STRAGGLER_BYTES: u64 = 128 << 10;
/// Each needs a store in the commit's note.
const MOVES_IN_A_RECORD: usize = NOTE_STORES / 2;

impl Core {
    fn cleaning(&self) -> &SegmentState {
        &self.journal.state().segments
    }

    fn segment_bytes(&self) -> u64 {
        standard_segment_bytes(&self.journal.limits)
    }

    pub(super) fn note_released(&self, journal_bytes: u64) {
        if journal_bytes != 0 {
            self.is_consumer.store(true, Ordering::Relaxed);
            self.cleaning()
                .released
                .0
                .fetch_add(journal_bytes, Ordering::Relaxed);
        }
    }

    pub fn live_journal_bytes(&self) -> Result<u64> {
        let mut total: u64 = 0;
        for queue in self.queue_records() {
            let queue = queue?;
            total = total.saturating_add(if queue.id() == 0 {
                0
            } else {
                queue.journal_bytes()
            });
        }
        Ok(total)
    }

    /// A producer gives consumers half a segment's time to notice first, so that it can go on writing.
    fn notices_filled_segment(&self, end: Position) -> bool {
        let cleaned_at = self.cleaning().segment_when_cleaned.get();
        match u64::from(end.segment()).wrapping_sub(cleaned_at) {
            0 => false,
            1 if cleaned_at != 0 && !self.is_consumer.load(Ordering::Relaxed) => {
                end.offset() > self.journal.state().append.segment_bytes.get() / 2
            }
            _ => true,
        }
    }

    /// Housekeeping, done by whoever first notices that a segment was filled or a segment's
    /// worth set free. Call it with no lock held.
    pub fn maintain(&self) -> Result<()> {
        let (state, end) = (self.cleaning(), self.journal.end());
        let released = state.released.get();
        if !self.notices_filled_segment(end)
            && released.wrapping_sub(state.released_when_cleaned.get()) < self.segment_bytes()
        {
            return Ok(());
        }
        let Some(_cleaner) = state.cleaner.try_acquire(&self.region)? else {
            return Ok(());
        };
        state.segment_when_cleaned.set(end.segment().into());
        state.released_when_cleaned.set(released);
        let cleaned = self.drop_expired_everywhere().and(self.clean_routinely());
        cleaned.and(self.journal.prepare_segments())
    }

    /// If `first` failed for want of disk, frees what it can and tries again after each segment.
    pub fn retry_after_cleaning<T>(
        &self,
        first: Result<T>,
        mut retry: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        let lacks_disk =
            |result: &Result<T>| result.as_ref().is_err_and(crate::Error::is_lack_of_disk);
        if !lacks_disk(&first) {
            return first;
        }
        let _cleaner = self.cleaning().cleaner.acquire(&self.region)?;
        // Another cleaner may have made room while we waited.
        let mut result = retry();
        if lacks_disk(&result) {
            let cleaned = self.clean_until(|| {
                result = retry();
                !lacks_disk(&result)
            });
            if lacks_disk(&result) {
                cleaned?;
            }
        }
        result
    }

    fn clean_routinely(&self) -> Result<()> {
        let current = self.journal.end().segment();
        let mut filled = self.journal.manifest()?.segments;
        filled.retain(|segment| segment.number < current);
        let mut filled_bytes: u64 = filled.iter().map(|segment| segment.bytes).sum();
        let tolerated = self
            .live_journal_bytes()?
            .saturating_add(self.segment_bytes())
            .saturating_mul(2);
        // Bounds the delay for the caller who happens to do the work.
        let mut copying_left = 2 * self.segment_bytes();
        for segment in &filled {
            let live = self.live_bytes_in(segment)?;
            if live > STRAGGLER_BYTES.min(segment.bytes / 4) && filled_bytes <= tolerated
                || copying_left == 0
            {
                break;
            }
            self.reclaim(segment)?;
            filled_bytes -= segment.bytes;
            copying_left = copying_left.saturating_sub(live);
        }
        Ok(())
    }

    /// Space is short: reclaims until `enough` says so, or until more would not pay.
    pub(super) fn clean_until(&self, mut enough: impl FnMut() -> bool) -> Result<()> {
        let (state, current) = (self.cleaning(), self.journal.end().segment());
        let released = state.released.get();
        if released == state.released_when_stuck.get() {
            return Ok(());
        }
        let mut used = self.journal.manifest()?.segments;
        used.retain(|segment| segment.number <= current);
        let dead_bytes = used
            .iter()
            .map(|segment| segment.bytes)
            .sum::<u64>()
            .saturating_sub(self.live_journal_bytes()?);
        // Copying a mostly live segment frees nothing itself; it only leads to the dead bytes behind it.
        let worth_compacting = dead_bytes >= 2 * self.segment_bytes()
            && released.wrapping_sub(state.released_when_compacted.get()) >= self.segment_bytes();
        for segment in &used {
            if !worth_compacting && self.live_bytes_in(segment)? > segment.bytes / 4 {
                break;
            }
            match self.reclaim(segment) {
                Err(error) if error.is_lack_of_disk() => break,
                reclaimed => reclaimed?,
            }
            if enough() {
                return Ok(());
            }
        }
        state.released_when_stuck.set(released);
        if worth_compacting {
            state.released_when_compacted.set(released);
        }
        Ok(())
    }

    /// Shows each queue's live messages in `segment`, under that queue's lock.
    fn each_queue_in(
        &self,
        segment: &Segment,
        mut visit: impl FnMut(&ReadSide<'_>, &[Entry<'_>]) -> Result<()>,
    ) -> Result<()> {
        // A dead committer's messages must be on their queues before we look.
        self.journal.lock()?;
        for queue in self.queue_records() {
            let queue = queue?;
            // Skipping on the count of live bytes would trust a reader that died while counting.
            if queue.id() != 0 && queue.record.writing.counter_segment.get() != 0 {
                let side = queue.lock_reading()?;
                if queue.id() != 0 && queue.journal_bytes() != 0 {
                    visit(&side, &side.live_entries_in(segment.number)?)?;
                }
            }
        }
        Ok(())
    }

    fn live_bytes_in(&self, segment: &Segment) -> Result<u64> {
        let mut total = 0;
        self.each_queue_in(segment, |_, entries| {
            total += entries.iter().map(Entry::journal_bytes).sum::<u64>();
            Ok(())
        })?;
        Ok(total)
    }

    fn reclaim(&self, segment: &Segment) -> Result<()> {
        if segment.number == self.journal.end().segment() {
            self.journal.start_next_segment()?;
        }
        // A moved message counts as being on disk already.
        self.journal.sync_to(segment_start(segment.number + 1))?;
        self.each_queue_in(segment, |side, entries| {
            side.copy_forward(entries, self.segment_bytes() / 8)
        })?;
        self.copy_counters_forward(segment)?;
        self.prove_dead(segment.number)?;
        self.journal.sync_to(self.journal.end())?;
        self.journal.lock_segments()?.keep_from(segment.number + 1)
    }

    /// Keeps an emptied queue from using its sequence numbers again.
    fn copy_counters_forward(&self, segment: &Segment) -> Result<()> {
        let (mut record, mut counted) = (Record::new(), Vec::new());
        for queue in self.queue_records() {
            let queue = queue?;
            let (id, writing) = (queue.id(), &queue.record.writing);
            if id != 0 && (1..=segment.number.into()).contains(&writing.counter_segment.get()) {
                let side = queue.lock_writing()?;
                if queue.id() != id {
                    continue;
                }
                record.push(&Operation::Counter {
                    queue: id,
                    sequence: side.last_sequence()?,
                });
                counted.push(&writing.counter_segment);
            }
        }
        if !counted.is_empty() {
            let position = self.append(record, &[])?;
            counted
                .iter()
                .for_each(|counter_segment| counter_segment.set(position.segment().into()));
        }
        Ok(())
    }

    /// `moved` has the entries of the record's messages, each with its offset in the record.
    fn append(&self, record: Record, moved: &[(&Entry<'_>, usize)]) -> Result<Position> {
        let mut record = record.close();
        let appender = self
            .journal
            .lock_with_room(record.stored_bytes(), Need::Cleaning)?;
        let (position, mut tally) = (appender.position(), Tally::default());
        tally.add(position.segment(), moved.len() as i64);
        let stores = moved.iter().map(|(entry, offset)| {
            tally.add(entry.position().segment(), -1);
            (&entry.stored.log, position.plus(*offset).0 | MOVED)
        });
        appender.commit(Some(&mut record), stores.collect(), &tally)?;
        Ok(position)
    }
}

impl<'a> ReadSide<'a> {
    fn live_entries_in(&self, segment: u32) -> Result<Vec<Entry<'a>>> {
        let mut found = Vec::new();
        let last_chunk = self.refresh_tail().chunk();
        for offset in self.chunks() {
            let offset = offset?;
            let (chunk, mut oldest) = (self.chunk(offset)?, u64::MAX);
            if chunk.oldest_segment.get() <= segment.into() {
                for entry in self.entries_of(offset) {
                    let entry = entry?;
                    if !entry.has(DURABLE) || entry.state().is_gone() {
                        continue;
                    }
                    oldest = oldest.min(entry.position().segment().into());
                    if entry.position().segment() <= segment {
                        found.push(entry);
                    } else if !entry.was_moved() {
                        // Messages enter the journal in queue order, so the rest are newer still.
                        return Ok(found);
                    }
                }
                if offset != last_chunk {
                    chunk.oldest_segment.set(oldest);
                }
            }
            if offset == last_chunk {
                break;
            }
        }
        Ok(found)
    }

    fn copy_forward(&self, entries: &[Entry<'_>], batch_bytes: u64) -> Result<()> {
        let (id, cache) = (self.queue.id(), BodyCache::default());
        let mut entries = entries.iter().peekable();
        while entries.peek().is_some() {
            let (mut record, mut copied) = (Record::new(), Vec::new());
            while let Some(entry) = entries.next_if(|entry| {
                record.is_empty()
                    || copied.len() < MOVES_IN_A_RECORD
                        && record.stored_bytes() + entry.journal_bytes() <= batch_bytes
            }) {
                let message = Delivery::unchecked(self.queue, *entry, &cache, 0)?.sound_copy()?;
                let put = Put {
                    queue: id,
                    header: message.header,
                    properties: &message.properties,
                    body: &message.body,
                    moved: true,
                };
                copied.push((entry, record.push(&Operation::Put(put))));
            }
            self.queue.core.append(record, &copied)?;
        }
        Ok(())
    }
}
