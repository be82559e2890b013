//! Building a new region's queues from the journal.
//!
//! The first pass learns what is dead and what was copied forward; the second appends the rest
//! in sequence order. Memory grows with those two sets and not with the backlog.

use std::collections::BTreeMap;

use super::definition::{Definition, QueueConfig};
use super::entry::MOVED;
use super::parcel::Parcel;
use super::records::{self, Space};
use super::{Core, Queue};
use crate::Result;
use crate::codec::Decoder;
use crate::journal::manifest::Manifest;
use crate::journal::record::{Operation, Position, Put};
use crate::journal::recovery::Replayed;
use crate::runs::Runs;

/// What the journal says of one queue.
#[derive(Default)]
struct History {
    last_sequence: u64,
    removed: Runs,
    /// Live messages that lie out of sequence, by sequence number.
    out_of_order: BTreeMap<u64, Position>,
    last_restored: u64,
    restored: u64,
}

impl History {
    fn remove(&mut self, first: u64, end: u64) {
        while let Some((&sequence, _)) = self.out_of_order.range(first..end).next() {
            self.out_of_order.remove(&sequence);
        }
        self.removed.insert(first..end);
    }

    fn restore(&mut self, queue: Queue<'_>, put: &Put<'_>, log: u64) -> Result<()> {
        let malformed = || {
            queue
                .core
                .journal
                .damaged_at(Position(log & !MOVED), "a message makes no sense")
        };
        let parcel = Parcel::restored(put)
            .filter(|_| put.header.sequence > self.last_restored)
            .ok_or_else(malformed)?;
        let side = queue.lock_writing()?;
        let mut batch = side.begin()?;
        let entry = side.place(&mut batch, &put.header, 0, &parcel)?;
        entry.set_checksums(queue.id(), put.properties, crc32fast::hash(put.body));
        entry.stored.log.set(log);
        side.publishing_stores(&batch)
            .iter()
            .for_each(|(word, value)| word.set(*value));
        queue
            .core
            .journal
            .tally_of(Position(log & !MOVED).segment())
            .add(1);
        (self.last_restored, self.restored) = (put.header.sequence, self.restored + 1);
        Ok(())
    }

    fn restore_out_of_order(
        &mut self,
        queue: Queue<'_>,
        up_to: u64,
        progress: &dyn Fn(),
    ) -> Result<()> {
        while let Some(first) = self
            .out_of_order
            .first_entry()
            .filter(|first| *first.key() <= up_to)
        {
            let position = first.remove();
            queue
                .core
                .journal
                .with_put_at(position, |put| self.restore(queue, put, position.0 | MOVED))?;
            if self.restored.is_multiple_of(10_000) {
                progress();
            }
        }
        Ok(())
    }

    fn finish(&mut self, queue: Queue<'_>, progress: &dyn Fn()) -> Result<()> {
        self.restore_out_of_order(queue, u64::MAX, progress)?;
        queue
            .core
            .journal
            .count_restored(self.restored, queue.journal_bytes());
        let writing = &queue.record.writing;
        writing.last_sequence.set(self.last_sequence);
        writing.staged_sequence.set(!self.last_sequence);
        writing.sequence_at_reset.set(self.last_sequence);
        writing
            .counter_segment
            .set(u64::from(self.last_sequence != 0));
        queue
            .record
            .reading
            .removed
            .set(self.last_sequence - self.restored);
        Ok(())
    }
}

impl Core {
    /// Nobody else can see the region yet. `progress` is called now and then.
    pub fn rebuild(&self, manifest: &Manifest, progress: &dyn Fn()) -> Result<()> {
        let (mut histories, replayed) = self.survey(manifest, progress)?;
        let own = self.revive(
            "",
            &Definition {
                number: records::QUEUE_NUMBER,
                id: records::QUEUE_ID,
                config: QueueConfig::default(),
            },
        )?;
        histories
            .remove(&records::QUEUE_ID)
            .unwrap_or_default()
            .finish(own, progress)?;
        let time_offset = self.record(Space::Hub, records::TIME_OFFSET_KEY)?;
        self.region.header().time_offset.set(
            time_offset
                .and_then(|value| Decoder(&value).u64())
                .unwrap_or(0),
        );

        let mut queues = BTreeMap::new();
        for key in self.record_keys(Space::Queues, &[])? {
            let definition = self
                .record(Space::Queues, &key)?
                .and_then(|stored| Definition::decode(&stored));
            let definition = definition.ok_or_else(|| {
                self.journal
                    .damaged_at(self.journal.end(), "a queue's definition makes no sense")
            })?;
            let queue = self.revive(&String::from_utf8_lossy(&key), &definition)?;
            queues.insert(
                definition.id,
                (queue, histories.remove(&definition.id).unwrap_or_default()),
            );
        }
        self.journal
            .replay_again(manifest, &replayed, progress, |position, operation| {
                if let Operation::Put(put) = operation
                    && !put.moved
                    && let Some((queue, history)) = queues.get_mut(&put.queue)
                    && !history.removed.contains(put.header.sequence)
                {
                    history.restore_out_of_order(*queue, put.header.sequence, progress)?;
                    if history.last_restored != put.header.sequence {
                        history.restore(*queue, &put, position.0)?;
                    }
                }
                Ok(())
            })?;
        queues
            .values_mut()
            .try_for_each(|(queue, history)| history.finish(*queue, progress))?;
        self.journal.open_for_appending();
        Ok(())
    }

    fn survey(
        &self,
        manifest: &Manifest,
        progress: &dyn Fn(),
    ) -> Result<(BTreeMap<u64, History>, Replayed)> {
        let mut histories = BTreeMap::<u64, History>::new();
        let replayed = self
            .journal
            .replay(manifest, progress, |position, operation| {
                let Some((queue, sequence)) = operation.reach() else {
                    return Ok(());
                };
                let history = histories.entry(queue).or_default();
                history.last_sequence = history.last_sequence.max(sequence);
                match operation {
                    // The definitions are needed before the second pass.
                    Operation::Put(put) if put.moved || queue == records::QUEUE_ID => {
                        history.out_of_order.insert(sequence, position);
                    }
                    Operation::Remove { first, count, .. } => {
                        history.remove(first, first + u64::from(count))
                    }
                    _ => {}
                }
                Ok(())
            })?;
        self.journal.resume(manifest, &replayed)?;
        Ok((histories, replayed))
    }

    fn revive(&self, name: &str, definition: &Definition) -> Result<Queue<'_>> {
        if self
            .queue(definition.number)
            .is_ok_and(|queue| queue.id() != 0)
        {
            let what = "two definitions have one name or number";
            return Err(self.journal.damaged_at(self.journal.end(), what));
        }
        let queue = self.prepare_record(definition.number, name)?;
        definition
            .stores(queue.settings())
            .for_each(|(word, value)| word.set(value));
        Ok(queue)
    }
}
