//! Changes to several queues that happen together or not at all: gathering them, taking their
//! locks and checking their limits.

use super::apply::{Committed, Part, apply};
use super::definition::{READER_ONLY, VOLATILE};
use super::layout::DELETED_MARK;
use super::parcel::{Load, Parcel};
use super::reading::{Held, ReadSide};
use super::records::{self, RecordChange};
use super::states::Fate;
use super::writing::WriteSide;
use super::{Core, Queue};
use crate::journal::NOTED_TALLIES;
use crate::region::Word;
use crate::region::layout::NOTE_STORES;
use crate::sys::clock;
use crate::{Error, ErrorKind, Result};

pub const MAX_QUEUES_IN_COMMIT: usize = 256;
const _: () = assert!(MAX_QUEUES_IN_COMMIT * 7 + NOTED_TALLIES + 32 <= NOTE_STORES);

/// What a commit does to one queue.
struct Change<'a> {
    queue: Queue<'a>,
    parcels: Vec<&'a Parcel<'a>>,
    /// Reservations to spend, by connection.
    reserved: Vec<(u64, Load)>,
    acknowledged: Vec<Held>,
    /// Messages that nobody holds, by rising sequence number.
    withdrawn: Vec<u64>,
    /// Its writes fail rather than be discarded or evict another message.
    loses_nothing: bool,
    passed_on: u64,
    ends: bool,
    must_be_empty: bool,
}

pub struct Commit<'a> {
    core: &'a Core,
    /// By queue number, which is the order of locking.
    changes: Vec<Change<'a>>,
    records: Vec<&'a RecordChange>,
    stores: Vec<(&'a Word, u64)>,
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
                        withdrawn: Vec::new(),
                        loses_nothing: false,
                        passed_on: 0,
                        ends: false,
                        must_be_empty: false,
                    },
                );
                index
            });
        &mut self.changes[index]
    }

    pub fn write(&mut self, queue: Queue<'a>, parcels: &'a [Parcel<'a>]) -> Result<()> {
        queue.check_fit_of_all(parcels)?;
        self.change(queue).parcels.extend(parcels);
        Ok(())
    }

    /// Counts writes to a replicating queue.
    pub fn pass_on(&mut self, queue: Queue<'a>, parcels: &[Parcel<'_>]) -> Result<()> {
        queue.check_fit_of_all(parcels)?;
        self.change(queue).passed_on += parcels.len() as u64;
        Ok(())
    }

    pub fn spend(&mut self, queue: Queue<'a>, connection: u64, load: Load) {
        self.change(queue).reserved.push((connection, load));
    }

    pub fn acknowledge(&mut self, queue: Queue<'a>, held: Held) {
        self.change(queue).acknowledged.push(held);
    }

    /// The commit gives `NotHeld` if a reader has one of them, or it has gone.
    pub fn withdraw(&mut self, queue: Queue<'a>, sequences: impl Iterator<Item = u64>) {
        self.change(queue).withdrawn.extend(sequences);
    }

    /// Makes `QueueFull` of any write so far that a volatile or reader-only queue would pay for with a loss.
    pub fn lose_nothing(&mut self) {
        for change in &mut self.changes {
            change.loses_nothing = true;
        }
    }

    /// Frees the queue's record, under the lock of those who tidy and clean it.
    pub(super) fn end(&mut self, queue: Queue<'a>) {
        self.change(queue).ends = true;
        let settings = queue.settings();
        self.stores
            .extend([(&settings.seal, DELETED_MARK), (&settings.id, 0)]);
    }

    /// The commit gives `QueueFull` if the queue has a message, or room reserved for one.
    pub(super) fn require_empty(&mut self, queue: Queue<'a>) {
        self.change(queue).must_be_empty = true;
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
            change.queue.index_ahead(change.parcels.len() as u64);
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
        if unread && self.loses_nothing {
            let name = self.queue.name();
            let detail = format!("queue {name} discards messages while it has no reader");
            return Err(Error::new(ErrorKind::QueueFull, detail));
        }
        Ok(if unread { &[] } else { &self.parcels })
    }

    fn may_evict(&self) -> bool {
        self.queue.has(VOLATILE) && !self.parcels.is_empty() && !self.loses_nothing
    }

    fn lock_reading(&self) -> Result<Option<ReadSide<'a>>> {
        let needed = self.may_evict()
            || self.ends
            || self.must_be_empty
            || !self.withdrawn.is_empty()
            || !self.acknowledged.is_empty()
            || self.queue.number == records::QUEUE_NUMBER;
        needed.then(|| self.queue.lock_reading()).transpose()
    }

    fn lock_writing(&self) -> Result<Option<WriteSide<'a>>> {
        (!self.parcels.is_empty()
            || !self.reserved.is_empty()
            || self.passed_on != 0
            || self.must_be_empty)
            .then(|| self.queue.lock_writing())
            .transpose()
    }
}

impl<'a> Part<'_, 'a> {
    /// Lists the messages that are acknowledged, withdrawn, replaced or evicted, and checks the limits.
    fn choose_leaving(&mut self, change: &Change<'a>, records: &[&RecordChange]) -> Result<()> {
        if let Some(reading) = self.reading {
            for held in &change.acknowledged {
                self.leaving
                    .push((reading.held_entry(held)?, Fate::Acknowledged));
            }
            reading.find_to_withdraw(&change.withdrawn, &mut self.leaving)?;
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
        if change.must_be_empty {
            let (written, reserved) = (writing.last_sequence()?, writing.state.reserved.get());
            if written != self.queue.record.reading.removed.get() || reserved != 0 {
                return Err(self.queue.full());
            }
        }
        self.parcels
            .iter()
            .try_for_each(|parcel| writing.check_not_ended(parcel))?;
        let limited = self.parcels.iter().filter(|parcel| !parcel.beyond_limits);
        let added = limited.fold(Load::NONE, |sum, parcel| {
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
            .filter(|_| excess != Load::NONE && change.may_evict())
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
}
