//! Changes to several queues, and to the journal, that happen together or not at all.
//!
//! New entries are placed past their queue's tail and leaving ones are marked as doomed. Neither
//! means anything until the journal's commit stores the tails and each queue's `doom_committed`.

use super::definition::{READER_ONLY, VOLATILE};
use super::entry::{DURABLE, Entry, GATED, TOGETHER};
use super::reading::{Fate, Held, ReadSide};
use super::records::{self, RecordChange};
use super::writing::{Load, Parcel, WriteSide};
use super::{Core, Queue};
use crate::journal::Need;
use crate::journal::record::{Operation, Position, Put, Record};
use crate::region::Word;
use crate::region::layout::NOTE_STORES;
use crate::sys::clock;
use crate::{Error, ErrorKind, Result};

pub const MAX_QUEUES_IN_COMMIT: usize = 256;
const _: () = assert!(MAX_QUEUES_IN_COMMIT * 7 + 32 <= NOTE_STORES);

/// What a commit does to one queue.
struct Change<'a> {
    queue: Queue<'a>,
    parcels: Vec<&'a Parcel<'a>>,
    /// Reservations to spend, by connection.
    reserved: Vec<(u64, Load)>,
    acknowledged: Vec<Held>,
    passed_on: u64,
}

/// The same, under that queue's locks.
struct Part<'s, 'a> {
    queue: Queue<'a>,
    reading: Option<&'s ReadSide<'a>>,
    leaving: Vec<(Entry<'a>, Fate)>,
    writing: Option<&'s WriteSide<'a>>,
    parcels: &'s [&'a Parcel<'a>],
}

pub struct Commit<'a> {
    core: &'a Core,
    /// By queue number, which is the order of locking.
    changes: Vec<Change<'a>>,
    records: Vec<&'a RecordChange>,
    stores: Vec<(&'a Word, u64)>,
}

pub struct Committed {
    /// The end of the journal's record, if there is one.
    pub logged: Option<Position>,
    /// The last message kept.
    pub sequence: Option<u64>,
}

impl<'a> Commit<'a> {
    pub fn new(core: &'a Core) -> Self {
        Self {
            core,
            changes: Vec::new(),
            records: Vec::new(),
            stores: Vec::new(),
        }
    }

    fn change(&mut self, queue: Queue<'a>) -> &mut Change<'a> {
        let index = self
            .changes
            .binary_search_by_key(&queue.number, |change| change.queue.number)
            .unwrap_or_else(|index| {
                self.changes.insert(
                    index,
                    Change {
                        queue,
                        parcels: Vec::new(),
                        reserved: Vec::new(),
                        acknowledged: Vec::new(),
                        passed_on: 0,
                    },
                );
                index
            });
        &mut self.changes[index]
    }

    pub fn write(&mut self, queue: Queue<'a>, parcel: &'a Parcel<'a>) -> Result<()> {
        queue.check_length(parcel.body.len())?;
        self.change(queue).parcels.push(parcel);
        Ok(())
    }

    /// Counts a write to a replicating queue.
    pub fn pass_on(&mut self, queue: Queue<'a>, parcel: &Parcel<'_>) -> Result<()> {
        queue.check_length(parcel.body.len())?;
        self.change(queue).passed_on += 1;
        Ok(())
    }

    pub fn spend(&mut self, queue: Queue<'a>, connection: u64, load: Load) {
        self.change(queue).reserved.push((connection, load));
    }

    pub fn acknowledge(&mut self, queue: Queue<'a>, held: Held) {
        self.change(queue).acknowledged.push(held);
    }

    /// At most once for each key.
    pub fn change_record(&mut self, record: &'a RecordChange) -> Result<()> {
        let change = self.change(self.core.queue(records::QUEUE_NUMBER)?);
        change.parcels.extend(&record.value);
        self.records.push(record);
        Ok(())
    }

    /// A store under a lock that the caller holds, and whose repair settles the journal.
    pub(super) fn store(&mut self, stores: impl IntoIterator<Item = (&'a Word, u64)>) {
        self.stores.extend(stores);
    }

    /// On an error nothing has changed. The caller syncs.
    pub fn run(&self) -> Result<Committed> {
        if self.changes.len() > MAX_QUEUES_IN_COMMIT {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                format!("a transaction covers at most {MAX_QUEUES_IN_COMMIT} queues"),
            ));
        }
        let mut result = self.attempt();
        if result
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::QueueFull)
        {
            let mut untidy = self
                .changes
                .iter()
                .map(|change| change.queue)
                .filter(Queue::tidying_may_make_room)
                .peekable();
            if untidy.peek().is_some() {
                untidy.try_for_each(Queue::tidy)?;
                result = self.attempt();
            }
        }
        let committed = self.core.retry_after_cleaning(result, || self.attempt())?;
        for change in self
            .changes
            .iter()
            .filter(|change| !change.parcels.is_empty())
        {
            change.queue.wake_readers();
        }
        Ok(committed)
    }

    fn attempt(&self) -> Result<Committed> {
        let now = clock::coarse();
        let kept = self
            .changes
            .iter()
            .map(|change| change.kept(now))
            .collect::<Result<Vec<_>>>()?;
        let reading = self
            .changes
            .iter()
            .map(Change::lock_reading)
            .collect::<Result<Vec<_>>>()?;
        let writing = self
            .changes
            .iter()
            .map(Change::lock_writing)
            .collect::<Result<Vec<_>>>()?;
        let mut parts = Vec::with_capacity(self.changes.len());
        for (index, change) in self.changes.iter().enumerate() {
            let (reading, writing) = (reading[index].as_ref(), writing[index].as_ref());
            let mut part = Part {
                queue: change.queue,
                reading,
                leaving: Vec::new(),
                writing,
                parcels: kept[index],
            };
            part.choose_leaving(change, &self.records)?;
            parts.push(part);
        }
        let committed = apply(self.core, &parts, self.stores.clone(), now)?;
        for (change, part) in self.changes.iter().zip(&parts) {
            let Some(side) = part.writing else { continue };
            side.state.last_write.set(now);
            side.state.passed_on.add(change.passed_on);
            side.state
                .discarded
                .add((change.parcels.len() - part.parcels.len()) as u64);
            for &(connection, load) in &change.reserved {
                let _ = side.guard.spoil_on_error(side.change_reserved(
                    connection,
                    load,
                    Word::subtract,
                ));
            }
        }
        Ok(committed)
    }
}

impl<'a> Change<'a> {
    fn kept(&self, now: u64) -> Result<&[&'a Parcel<'a>]> {
        let unread = !self.parcels.is_empty()
            && self.queue.has(READER_ONLY)
            && !self.queue.has_live_reader(now)?;
        Ok(if unread { &[] } else { &self.parcels })
    }

    fn lock_reading(&self) -> Result<Option<ReadSide<'a>>> {
        let may_evict = self.queue.has(VOLATILE) && !self.parcels.is_empty();
        let needed = may_evict
            || !self.acknowledged.is_empty()
            || self.queue.number == records::QUEUE_NUMBER;
        needed.then(|| self.queue.lock_reading()).transpose()
    }

    fn lock_writing(&self) -> Result<Option<WriteSide<'a>>> {
        (!self.parcels.is_empty() || !self.reserved.is_empty() || self.passed_on != 0)
            .then(|| self.queue.lock_writing())
            .transpose()
    }
}

impl<'a> Part<'_, 'a> {
    /// Lists the messages that are acknowledged, replaced or evicted, and checks the limits.
    fn choose_leaving(&mut self, change: &Change<'a>, records: &[&RecordChange]) -> Result<()> {
        if let Some(reading) = self.reading {
            for held in &change.acknowledged {
                self.leaving
                    .push((reading.held_entry(held)?, Fate::Acknowledged));
            }
            for record in records
                .iter()
                .filter(|_| self.queue.number == records::QUEUE_NUMBER)
            {
                self.leaving.extend(
                    reading
                        .find_record(record.space, &record.key)?
                        .map(|entry| (entry, Fate::Acknowledged)),
                );
            }
        }
        let Some(writing) = self.writing else {
            return Ok(());
        };
        let added = self.parcels.iter().fold(Load::NONE, |sum, parcel| {
            sum.plus(Load::one(parcel.body.len()))
        });
        let freed = self.leaving.iter().fold(Load::NONE, |sum, (entry, _)| {
            sum.plus(Load::one(entry.body_bytes()))
        });
        let relief = change
            .reserved
            .iter()
            .fold(freed, |sum, &(_, load)| sum.plus(load));
        // A queue may be past limits that were lowered; that stops only what makes it grow.
        if added.less(relief) == Load::NONE {
            return Ok(());
        }
        let mut excess = writing.excess(added).less(relief);
        if let Some(reading) = self
            .reading
            .filter(|_| excess != Load::NONE && self.queue.has(VOLATILE))
        {
            reading.first_ready()?;
            let mut oldest = reading.ready();
            while excess != Load::NONE
                && let Some(entry) = oldest.next().transpose()?
            {
                if !entry.has(super::entry::PINNED) {
                    excess = excess.less(Load::one(entry.body_bytes()));
                    self.leaving.push((entry, Fate::Lost));
                }
            }
        }
        if excess == Load::NONE {
            Ok(())
        } else {
            Err(self.queue.full())
        }
    }

    fn log_removals(&self, record: &mut Record) {
        let mut sequences: Vec<u64> = self
            .leaving
            .iter()
            .filter(|(entry, _)| entry.has(DURABLE))
            .map(|(entry, _)| entry.sequence())
            .collect();
        sequences.sort_unstable();
        for run in sequences.chunk_by(|earlier, later| earlier.wrapping_add(1) == *later) {
            record.push(&Operation::Remove {
                queue: self.queue.id(),
                first: run[0],
                count: run.len() as u32,
            });
        }
    }

    fn has_durable_parcel(&self) -> bool {
        self.parcels
            .iter()
            .any(|parcel| self.queue.keeps_durably(parcel))
    }

    fn mark_doomed(&self, doomed: bool) {
        self.leaving
            .iter()
            .for_each(|(entry, _)| entry.set_state(entry.state().doomed(doomed)));
    }
}

impl<'a> ReadSide<'a> {
    /// Removes messages of this queue alone, with its lock already held.
    pub(super) fn commit_removal(
        &self,
        leaving: Vec<(Entry<'a>, Fate)>,
        now: u64,
    ) -> Result<Option<Position>> {
        let part = Part {
            queue: self.queue,
            reading: Some(self),
            leaving,
            writing: None,
            parcels: &[],
        };
        Ok(apply(self.queue.core, &[part], Vec::new(), now)?.logged)
    }
}

fn apply<'a>(
    core: &'a Core,
    parts: &[Part<'_, 'a>],
    stores: Vec<(&'a Word, u64)>,
    now: u64,
) -> Result<Committed> {
    parts.iter().for_each(|part| part.mark_doomed(true));
    let result = place_and_commit(core, parts, stores, now);
    for part in parts {
        if result.is_err() {
            part.mark_doomed(false);
            part.writing.inspect(|side| side.abandon());
        } else if let Some(side) = part.reading.filter(|_| !part.leaving.is_empty()) {
            core.note_released(
                part.leaving
                    .iter()
                    .map(|(entry, _)| entry.journal_bytes())
                    .sum(),
            );
            part.leaving
                .iter()
                .for_each(|(entry, fate)| side.remove(entry, *fate, now));
            side.state.doom_committed.set(0);
        }
    }
    result
}

fn place_and_commit<'a>(
    core: &'a Core,
    parts: &[Part<'_, 'a>],
    mut stores: Vec<(&'a Word, u64)>,
    now: u64,
) -> Result<Committed> {
    let mut record = Record::new();
    parts.iter().for_each(|part| part.log_removals(&mut record));
    let grows = parts.iter().any(Part::has_durable_parcel);
    let gated = (grows || !record.is_empty()) && core.journal.limits.loss_window.is_zero();
    // Each entry, with its offset in the record.
    let mut placed = Vec::new();
    for part in parts {
        if let Some(side) = part.reading.filter(|_| !part.leaving.is_empty()) {
            stores.push((&side.state.doom_committed, 1));
        }
        let Some(side) = part.writing.filter(|_| !part.parcels.is_empty()) else {
            continue;
        };
        // Records are looked up under locks that must not wait for the disk.
        let gate = if gated && part.queue.number != records::QUEUE_NUMBER {
            GATED
        } else {
            0
        };
        let flags = gate | if parts.len() > 1 { TOGETHER } else { 0 };
        let mut batch = side.begin();
        for parcel in part.parcels {
            let (header, properties, body) = (
                side.header_for(&batch, parcel, now),
                &parcel.properties,
                &parcel.body,
            );
            let entry = side.place(&mut batch, &header, flags | parcel.flags, properties, body)?;
            let put = Operation::Put(Put {
                queue: part.queue.id(),
                header,
                properties,
                body,
                moved: false,
            });
            placed.push((entry, if header.durable { record.push(&put) } else { 0 }));
        }
        stores.extend(side.publishing_stores(&batch));
    }
    let sequence = placed.last().map(|(entry, _)| entry.sequence());
    let mut record = (!record.is_empty()).then(|| record.close());
    let appender = match &record {
        Some(record) => core.journal.lock_with_room(
            record.stored_bytes(),
            if grows { Need::Growth } else { Need::Relief },
        )?,
        None => core.journal.lock()?,
    };
    let position = appender.position();
    placed
        .iter()
        .for_each(|(entry, offset)| entry.stored.log.set(position.plus(*offset).0));
    let counted = parts.iter().filter(|part| part.has_durable_parcel());
    stores.extend(counted.map(|part| {
        (
            &part.queue.record.writing.counter_segment,
            position.segment().into(),
        )
    }));
    appender.commit(record.as_mut(), stores)?;
    Ok(Committed {
        logged: record.map(|record| position.plus(record.stored_bytes() as usize)),
        sequence,
    })
}
