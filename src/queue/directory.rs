//! Adding, finding, changing and deleting queues. The caller syncs the journal afterwards.

use super::commit::Commit;
use super::definition::{Definition, QueueConfig, check_queue_name};

use super::layout::{QUEUES_PER_PAGE, QueuePage, RECORD_MARK};
use super::records::{self, RecordChange, Space};
use super::{Core, Queue};
use crate::region::layout::DirectoryState;
use crate::region::{Block, Guard, Lock, Owner, Word, damaged, require};
use crate::sys::process;
use crate::{Error, ErrorKind, Result};

/// How many other queues each new temporary one checks for a dead owner.
const SWEPT_FOR_EACH_ADDED: u32 = 4;

/// While this is held nobody connects, and no definition changes.
pub struct Directory<'a> {
    core: &'a Core,
    state: &'a DirectoryState,
    guard: Guard<'a>,
}

/// What must hold of a queue for it to be deleted.
#[derive(Debug, Clone, Copy)]
pub struct Idleness {
    pub no_connections: bool,
    /// Nor room that is reserved for any.
    pub no_messages: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    Connections,
    Messages,
}

/// Never zero.
fn name_checksum(name: &str) -> u64 {
    1 << 32 | u64::from(crc32fast::hash(name.as_bytes()))
}

pub(super) fn not_found(name: &str) -> Error {
    Error::new(
        ErrorKind::QueueNotFound,
        format!("the hub has no queue named {name}"),
    )
}

impl Core {
    pub fn directory(&self) -> Result<Directory<'_>> {
        let state = &self.region.header().directory;
        let directory = Directory {
            core: self,
            state,
            guard: state.lock.acquire(&self.region)?,
        };
        directory.guard.repair_with(|| directory.repair())?;
        Ok(directory)
    }

    /// Changes whenever a definition does.
    pub fn definitions_version(&self) -> u64 {
        self.region.header().directory.version.get()
    }

    /// Readies a free record for a queue. Storing its id is what brings the queue to life.
    pub(super) fn prepare_record(&self, number: u32, name: &str) -> Result<Queue<'_>> {
        let state = &self.region.header().directory;
        for page in state
            .pages
            .iter()
            .take(number as usize / QUEUES_PER_PAGE + 1)
            .filter(|page| page.get() == 0)
        {
            self.region.push_block_anywhere(page, |page: &QueuePage| {
                self.region.clear_after::<Block, _>(page);
                for record in &page.queues {
                    record.settings.mark.set(RECORD_MARK);
                }
            })?;
        }
        state
            .numbers
            .set(state.numbers.get().max(u64::from(number) + 1));
        let queue = self.queue(number)?;
        let (reading, writing) = (queue.lock_reading()?, queue.lock_writing()?);
        let has_storage = reading.state.chunks.get() != 0;
        if queue.id() != 0 || has_storage || queue.settings().mark.get() != RECORD_MARK {
            return Err(damaged("a queue's record is in use and counts as free"));
        }
        self.region.clear_after::<[Word; 2], _>(queue.settings());
        self.region.clear_after::<Lock, _>(reading.state);
        self.region.clear_after::<Lock, _>(writing.state);
        writing.state.staged_sequence.set(!0);

        let page = self
            .region
            .get::<QueuePage>(state.pages[number as usize / QUEUES_PER_PAGE].get())?;
        let checksum = &page.names[number as usize % QUEUES_PER_PAGE];
        checksum.set(0);
        queue.record.name.set(name.as_bytes());
        checksum.set(name_checksum(name));
        let start = writing.open_first_chunk()?;
        queue.record.published.tail.set(start.0);
        reading.refresh_tail();
        reading.state.cursor.reset(start, 0);
        Ok(queue)
    }

    /// Durable once the journal is synced.
    pub fn set_time_offset(&self, nanoseconds: i64) -> Result<()> {
        let change = RecordChange::set(
            Space::Hub,
            records::TIME_OFFSET_KEY,
            &nanoseconds.to_le_bytes(),
            true,
        )?;
        self.directory()?.commit(
            &change,
            [(&self.region.header().time_offset, nanoseconds as u64)],
        )
    }
}

impl<'a> Directory<'a> {
    #[cold]
    fn repair(&self) -> Result<()> {
        self.core.settle()?;
        self.state.first_free.set(0);
        for queue in self.core.queue_records() {
            let queue = queue?;
            if queue.id() == 0 {
                self.free_storage(queue)?;
            }
        }
        Ok(())
    }

    fn free_storage(&self, queue: Queue<'_>) -> Result<()> {
        let free = || {
            let (reading, _writing) = (queue.lock_reading()?, queue.lock_writing()?);
            reading.release_if_deleted()?;
            reading.drop_index()?;
            queue.free_chunks(&reading.state.chunks)
        };
        self.guard.spoil_on_error(free())
    }

    fn commit<'c>(
        &'c self,
        change: &'c RecordChange,
        stores: impl IntoIterator<Item = (&'c Word, u64)>,
    ) -> Result<()> {
        self.run(change, |commit| commit.store(stores))
    }

    fn run<'c>(
        &'c self,
        change: &'c RecordChange,
        more: impl FnOnce(&mut Commit<'c>),
    ) -> Result<()> {
        let mut commit = Commit::new(self.core);
        commit.change_record(change)?;
        more(&mut commit);
        commit.store([(
            &self.state.version,
            self.state.version.get().wrapping_add(1),
        )]);
        commit.run().map(drop)
    }

    fn define(&self, name: &str, queue: Queue<'a>, definition: &Definition) -> Result<()> {
        let change = RecordChange::set(
            Space::Queues,
            name.as_bytes(),
            &definition.encode(),
            !definition.config.temporary,
        )?;
        self.commit(&change, definition.stores(queue.settings()))
    }

    /// Replaces or removes a user's record.
    pub fn set_value(&self, key: &[u8], value: Option<&[u8]>, durable: bool) -> Result<()> {
        let change = match value {
            Some(value) => RecordChange::set(Space::User, key, value, durable)?,
            None => RecordChange::remove(Space::User, key)?,
        };
        let mut commit = Commit::new(self.core);
        commit.change_record(&change)?;
        commit.run().map(drop)
    }

    /// A queue that is being deleted is found too.
    pub fn find(&self, name: &str) -> Result<Option<(Queue<'a>, Definition)>> {
        check_queue_name(name)?;
        let Some(stored) = self.core.record(Space::Queues, name.as_bytes())? else {
            return Ok(None);
        };
        let definition =
            Definition::decode(&stored).ok_or_else(|| damaged("a queue's definition"))?;
        let queue = self.core.queue(definition.number)?;
        if queue.id() != definition.id {
            return Err(damaged("a queue's record"));
        }
        Ok((!self.sweep(queue)?).then_some((queue, definition)))
    }

    pub fn require(&self, name: &str) -> Result<(Queue<'a>, Definition)> {
        self.find(name)?.ok_or_else(|| not_found(name))
    }

    pub fn require_active(&self, name: &str) -> Result<(Queue<'a>, Definition)> {
        let (queue, definition) = self.require(name)?;
        if queue.is_deleting() {
            let detail =
                format!("queue {name} has been deleted, and goes when its last user leaves");
            return Err(Error::new(ErrorKind::QueueDeleting, detail));
        }
        Ok((queue, definition))
    }

    pub fn names(&self) -> Result<Vec<String>> {
        let keys = self.core.record_keys(Space::Queues, &[])?;
        Ok(keys
            .iter()
            .map(|key| String::from_utf8_lossy(key).into_owned())
            .collect())
    }

    /// Removes a deleted queue, or a temporary one whose owner is gone, if nobody uses it.
    pub fn sweep(&self, queue: Queue<'a>) -> Result<bool> {
        let settings = queue.settings();
        if settings.owner.get() != 0 && !self.core.region.is_alive(Owner::load(&settings.owner)) {
            settings.deleting.set(1);
        }
        let unused = queue.id() != 0 && queue.is_deleting() && !queue.has_live_connections()?;
        if unused {
            let name = queue.name();
            self.check_deleted(&name, queue)?;
            self.remove(&name, queue)?;
        }
        Ok(unused)
    }

    /// One word marks a queue as deleted. That is too little to drop a journaled one on.
    fn check_deleted(&self, name: &str, queue: Queue<'a>) -> Result<()> {
        let stored = self.core.record_message(Space::Queues, name.as_bytes())?;
        let transient = stored.filter(|message| !message.header.durable);
        match transient.and_then(|message| Definition::decode(&message.body)) {
            Some(definition) if definition.id == queue.id() => Ok(()),
            _ => Err(damaged("a queue's record")),
        }
    }

    fn remove(&self, name: &str, queue: Queue<'a>) -> Result<()> {
        self.state
            .first_free
            .set(self.state.first_free.get().min(queue.number.into()));
        self.run(
            &RecordChange::remove(Space::Queues, name.as_bytes())?,
            |commit| commit.end(queue),
        )?;

        // The queue is gone either way; what fails here is made good by a repair or a rebuild.

        let _ = self.free_storage(queue);
        Ok(())
    }

    fn sweep_some(&self, count: u32) -> Result<()> {
        for _ in 0..count {
            let number = self.state.next_swept.get() % self.state.numbers.get().max(1);
            self.state.next_swept.set(number + 1);
            self.sweep(self.core.queue(number as u32)?)?;
        }
        Ok(())
    }

    pub(super) fn sweep_all(&self) -> Result<()> {
        self.core
            .queue_records()
            .try_for_each(|queue| self.sweep(queue?).map(drop))
    }

    fn free_number(&self) -> Result<Option<u32>> {
        for number in self.state.first_free.get().max(1)
            ..=self
                .core
                .journal
                .limits
                .queues
                .min(super::MAX_QUEUES)
                .into()
        {
            self.state.first_free.set(number);
            if number >= self.state.numbers.get() || self.core.queue(number as u32)?.id() == 0 {
                return Ok(Some(number as u32));
            }
        }
        Ok(None)
    }

    pub fn require_target(&self, name: &str) -> Result<Queue<'a>> {
        let (queue, definition) = self.require_active(name)?;
        if definition.config.replicating {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                format!("queue {name} replicates, so it cannot be a target"),
            ));
        }
        Ok(queue)
    }

    fn check_dead_letters(&self, name: &str, config: &QueueConfig) -> Result<()> {
        match config.dead_letters.as_str() {
            "" => Ok(()),
            own if own == name => Err(Error::new(
                ErrorKind::InvalidArgument,
                "a queue cannot be its own dead-letter queue",
            )),
            other => self.require_target(other).map(drop),
        }
    }

    /// A damaged index may miss a definition, and a second one would spoil the journal.
    fn check_name_is_free(&self, name: &str) -> Result<()> {
        let wanted = name_checksum(name);
        for page in self.state.pages.iter().take_while(|page| page.get() != 0) {
            let page = self.core.region.get::<QueuePage>(page.get())?;
            for (_, record) in page
                .names
                .iter()
                .zip(&page.queues)
                .filter(|(name, _)| name.get() == wanted)
            {
                let (found, settings) = (record.name.get(), &record.settings);
                let is_free = settings.id.get() == 0 && settings.mark.get() == RECORD_MARK;
                require(
                    name_checksum(&found) == wanted && (is_free || found != name),
                    "the index of queues",
                )?;
            }
        }
        Ok(())
    }

    /// Tells whether the queue is new.
    pub fn add(&self, name: &str, config: &QueueConfig) -> Result<bool> {
        config.check()?;
        if self.find(name)?.is_some() {
            return self.require_active(name).map(|_| false);
        }
        config
            .targets
            .iter()
            .try_for_each(|target| self.require_target(target).map(drop))?;
        self.check_dead_letters(name, config)?;
        if self.free_number()?.is_none() {
            self.sweep_all()?;
        } else if config.temporary {
            self.sweep_some(SWEPT_FOR_EACH_ADDED)?;
        }
        // A sweep that stalled may have left storage on the record that comes next.
        self.guard.repair_with(|| self.repair())?;
        let limit = self.core.journal.limits.queues;
        let number = self.free_number()?.ok_or_else(|| {
            Error::new(
                ErrorKind::TooManyQueues,
                format!("the hub is at its limit of {limit} queues"),
            )
        })?;
        let definition = Definition {
            number,
            id: process::random()?.max(records::QUEUE_ID + 1),
            config: config.clone(),
        };
        if !config.temporary {
            self.check_name_is_free(name)?;
        }
        let queue = self.core.prepare_record(number, name)?;
        if config.temporary {
            self.core.region.owner()?.store(&queue.settings().owner);
        }
        self.define(name, queue, &definition)
            .inspect_err(|_| drop(self.free_storage(queue)))?;
        Ok(true)
    }

    pub fn modify(&self, name: &str, change: impl FnOnce(&mut QueueConfig)) -> Result<()> {
        let (queue, mut definition) = self.require_active(name)?;
        let before = definition.config.clone();
        change(&mut definition.config);
        definition.config.check_change_from(&before)?;
        let mut new_targets = definition
            .config
            .targets
            .iter()
            .filter(|target| !before.targets.contains(target));
        new_targets.try_for_each(|target| self.require_target(target).map(drop))?;
        if definition.config.dead_letters != before.dead_letters {
            self.check_dead_letters(name, &definition.config)?;
        }
        self.define(name, queue, &definition)
    }

    pub fn delete(&self, name: &str) -> Result<()> {
        let (queue, definition) = self.require(name)?;
        if !queue.has_live_connections()? {
            return self.remove(name, queue);
        }
        self.mark_deleted(name, queue, &definition, false)
    }

    pub fn delete_if(&self, name: &str, needs: Idleness) -> Result<Option<Obstacle>> {
        let (queue, definition) = self.require_active(name)?;
        if queue.has_live_connections()? && needs.no_connections {
            return Ok(Some(Obstacle::Connections));
        }
        match self.mark_deleted(name, queue, &definition, needs.no_messages) {
            Err(error) if error.kind() == ErrorKind::QueueFull => Ok(Some(Obstacle::Messages)),
            deleted => deleted.map(|()| None),
        }
    }

    fn mark_deleted(
        &self,
        name: &str,
        queue: Queue<'a>,
        definition: &Definition,
        only_if_empty: bool,
    ) -> Result<()> {
        // The definition stays in memory for those connected, and leaves the journal now.
        let change =
            RecordChange::set(Space::Queues, name.as_bytes(), &definition.encode(), false)?;
        self.run(&change, |commit| {
            commit.store([(&queue.settings().deleting, 1)]);
            if only_if_empty {
                commit.require_empty(queue);
            }
        })?;
        // Its last user may have left just before the mark was there to see.
        self.sweep(queue).map(drop)
    }
}
