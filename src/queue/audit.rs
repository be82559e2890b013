//! What the journal alone says is live, for when the region's word is not enough.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::definition::Definition;
use super::entry::DURABLE;
use super::layout::DELETED_MARK;
use super::reading::ReadSide;
use super::records::{self, Space};
use super::{Core, Queue};
use crate::Result;
use crate::journal::Tally;
use crate::journal::manifest::segment_start;
use crate::journal::record::{Operation, Position, whole_records};
use crate::message::Properties;
use crate::region::damaged;
use crate::region::layout::TALLIED_SEGMENTS;

/// One queue's messages. A run's first sequence number gives one past its last, and its segment.
#[derive(Default)]
pub(super) struct Whereabouts(BTreeMap<u64, (u64, u32)>);

/// Neighbouring runs may or may not have been joined.
impl PartialEq for Whereabouts {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Whereabouts {
    pub fn insert(&mut self, sequence: u64, segment: u32) {
        self.remove(sequence, sequence + 1);
        match self.0.range_mut(..sequence).next_back() {
            Some((_, run)) if *run == (sequence, segment) => run.0 += 1,
            _ => drop(self.0.insert(sequence, (sequence + 1, segment))),
        }
    }

    fn remove(&mut self, first: u64, end: u64) {
        while let Some((&start, &(stop, segment))) = self
            .0
            .range(..end)
            .next_back()
            .filter(|(_, run)| run.0 > first && first < end)
        {
            self.0.remove(&start);
            self.0
                .extend((start < first).then_some((start, (first, segment))));
            self.0
                .extend((end < stop).then_some((end, (stop, segment))));
        }
    }

    /// Each sequence number, with its segment.
    pub fn iter(&self) -> impl Iterator<Item = (u64, u32)> {
        let runs = self.0.iter();
        runs.flat_map(|(&first, &(end, segment))| {
            (first..end).map(move |sequence| (sequence, segment))
        })
    }
}

impl Queue<'_> {
    fn is_deleted_but_counted(&self) -> bool {
        self.id() == 0
            && self.settings().seal.get() == DELETED_MARK
            && self.record.reading.chunks.get() != 0
            && self.journal_bytes() != 0
    }
}

impl ReadSide<'_> {
    /// Takes a deleted queue's messages out of the journal's counts, unless that has been done.
    pub(super) fn release_if_deleted(&self) -> Result<()> {
        let (queue, mut tally) = (self.queue, Tally::default());
        if !queue.is_deleted_but_counted() {
            return Ok(());
        }
        for entry in self.ready() {
            let entry = entry?;
            if entry.has(DURABLE) {
                tally.add(entry.position().segment(), -1);
            }
        }
        let (bytes, written) = (
            queue.journal_bytes(),
            queue.record.writing.journal_bytes.get(),
        );
        queue
            .core
            .journal
            .lock()?
            .forget(&tally, (&self.state.removed_journal_bytes, written))?;
        queue.core.note_released(bytes);
        Ok(())
    }
}

impl Core {
    /// The live messages as of `end`, by queue id: of the queues that the journal defines, and
    /// of `known` ones. The caller holds the cleaner's lock.
    pub(super) fn audit(
        &self,
        end: Position,
        mut known: HashSet<u64>,
    ) -> Result<HashMap<u64, Whereabouts>> {
        let (mut live, mut definitions) = (HashMap::<u64, Whereabouts>::new(), HashMap::new());
        self.each_operation_before(end, |segment, operation| match operation {
            Operation::Put(put) => {
                live.entry(put.queue)
                    .or_default()
                    .insert(put.header.sequence, segment);
                let is_definition =
                    |properties: Properties<'_>| properties.message_type == Space::Queues as u16;
                if put.queue == records::QUEUE_ID
                    && Properties::decode(put.properties).is_some_and(is_definition)
                {
                    definitions.extend(
                        Definition::decode(put.body).map(|found| (put.header.sequence, found.id)),
                    );
                }
            }
            Operation::Remove {
                queue,
                first,
                count,
            } => {
                live.entry(queue)
                    .or_default()
                    .remove(first, first + u64::from(count));
            }
            _ => {}
        })?;
        known.insert(records::QUEUE_ID);
        let values = live
            .get(&records::QUEUE_ID)
            .into_iter()
            .flat_map(Whereabouts::iter);
        known.extend(values.filter_map(|(sequence, _)| definitions.get(&sequence)));
        live.retain(|id, runs| known.contains(id) && !runs.0.is_empty());
        Ok(live)
    }

    fn each_operation_before(
        &self,
        end: Position,
        mut visit: impl FnMut(u32, Operation<'_>),
    ) -> Result<()> {
        let (manifest, mut bytes) = (self.journal.manifest()?, Vec::new());
        for segment in manifest
            .segments
            .iter()
            .filter(|segment| segment.number <= end.segment())
        {
            self.journal.read_segment(segment, &mut bytes)?;
            let mut reached = segment_start(segment.number);
            let records = whole_records(&bytes[reached.offset() as usize..], segment.salt, reached);
            let mut sealed = false;
            for record in records.take_while(|record| record.position < end) {
                for (_, operation) in record.operations().map_while(|operation| operation) {
                    visit(segment.number, operation);
                }
                (reached, sealed) = (
                    record.position.plus(record.stored_bytes()),
                    record.is_seal(),
                );
            }
            if !sealed && reached != end {
                return Err(self.journal.damaged_at(reached, "a record is unreadable"));
            }
        }
        Ok(())
    }

    /// A queue that has been overwritten may hide its messages from the cleaner. So a segment
    /// goes only if its tally agrees that it is dead, or else the journal itself.
    pub(super) fn prove_dead(&self, segment: u32) -> Result<()> {
        // Whoever deleted a queue may still be counting its messages, or be dead.
        for queue in self.queue_records() {
            let queue = queue?;
            if queue.is_deleted_but_counted() {
                queue.lock_reading()?.release_if_deleted()?;
            }
        }
        let journal = &self.journal;
        let appender = journal.lock()?;
        let end = appender.position();
        let shares_tally = end.segment().wrapping_sub(segment) as usize >= TALLIED_SEGMENTS;
        if journal.tally_of(segment).get() == 0 || shares_tally {
            return Ok(());
        }
        let mut correction = Tally::default();
        for number in 0..TALLIED_SEGMENTS as u32 {
            correction.add(number, journal.tally_of(number).get().wrapping_neg() as i64);
        }
        let known = self
            .queue_records()
            .map(|queue| Ok(queue?.id()))
            .collect::<Result<_>>()?;
        drop(appender);
        for (_, number) in self.audit(end, known)?.values().flat_map(Whereabouts::iter) {
            if number <= segment {
                return Err(damaged("a queue lacks a message that the journal has"));
            }
            correction.add(number, 1);
        }
        journal.lock()?.commit(None, Vec::new(), &correction)
    }
}
