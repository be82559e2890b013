//! The queue model, on top of the region and the journal.
//!
//! Locks are taken in this order: directory, cleaner, readers' locks and then writers' locks
//! (each by queue number), segments, journal, pool.

mod apply;
mod audit;
pub mod browsing;
mod check;
mod cleaner;
pub mod commit;
mod connection;
#[cfg(test)]
mod death_tests;
pub mod definition;
pub mod delivery;
pub mod directory;
mod entry;
mod expiry;
mod glance;
mod index;
mod indexing;
#[cfg(test)]
mod indexing_tests;
pub mod info;
pub mod inventory;
pub mod lane;
mod layout;
pub mod onlooking;
mod pacing;
pub mod parcel;
mod placing;
mod prefetch;
pub mod reading;
pub mod rebuild;
pub mod receive;
pub mod records;
mod repair;
#[cfg(test)]
mod scribble_tests;
pub mod select;
mod states;
mod tidy;
mod tree;
mod withdrawal;
mod writing;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use layout::{QUEUES_PER_PAGE, QueuePage, QueueRecord, Settings};

use crate::Result;
use crate::journal::Journal;
use crate::region::{Region, Word, damaged};

pub const MAX_QUEUES: u32 = 65_535;

const PROBES_PER_TICK: u64 = 16;

#[inline(always)]
fn is_overdue(asked: &Word, now: u64) -> bool {
    const LONGEST_NANOSECONDS: u64 = 50_000_000;
    now.abs_diff(asked.get()) >= LONGEST_NANOSECONDS
}

/// One attachment's view of a hub.
pub struct Core {
    pub region: Arc<Region>,
    pub journal: Journal,
    /// The clock tick of the last liveness probes, above their count.
    probes: AtomicU64,
    /// It has removed a journaled message.
    is_consumer: AtomicBool,
}

impl Core {
    pub fn new(region: Arc<Region>, journal: Journal) -> Self {
        Self {
            region,
            journal,
            probes: AtomicU64::new(0),
            is_consumer: AtomicBool::new(false),
        }
    }

    /// Asking whether a process lives is a system call. A program that is not busy always
    /// asks, and sees a death at once. A busy one asks a few times in each clock tick, and puts each
    /// question at least every 50 ms: `asked` has the last time.
    #[inline(always)]
    fn is_probe_due(&self, asked: &Word, now: u64) -> bool {
        is_overdue(asked, now) || self.probes_in_tick(now) < PROBES_PER_TICK
    }

    #[inline(always)]
    fn probes_in_tick(&self, now: u64) -> u64 {
        let probes = self.probes.load(Ordering::Relaxed);
        if probes >> 8 == now >> 8 {
            probes & 0xFF
        } else {
            0
        }
    }

    /// If a probe is due, counts it as made.
    #[inline]
    fn may_probe(&self, asked: &Word, now: u64) -> bool {
        if is_overdue(asked, now) {
            asked.set(now);
            return true;
        }
        let count = self.probes_in_tick(now);
        if count < PROBES_PER_TICK {
            self.probes
                .store(now & !0xFF | (count + 1), Ordering::Relaxed);
        }
        count < PROBES_PER_TICK
    }

    #[inline]
    pub fn queue(&self, number: u32) -> Result<Queue<'_>> {
        // Once its parent has left, a forked child may find the region emptied under it.
        self.region.owner()?;
        let pages = &self.region.header().directory.pages;
        let page = pages
            .get(number as usize / QUEUES_PER_PAGE)
            .ok_or_else(|| damaged("a queue number"))?;
        let record =
            &self.region.get::<QueuePage>(page.get())?.queues[number as usize % QUEUES_PER_PAGE];
        Ok(Queue {
            core: self,
            region: &self.region,
            record,
            number,
        })
    }

    /// Every record, free or not, the hub's own included.
    fn queue_records(&self) -> impl Iterator<Item = Result<Queue<'_>>> {
        let numbers = self
            .region
            .header()
            .directory
            .numbers
            .get()
            .min(u64::from(MAX_QUEUES) + 1);
        (0..numbers as u32).map(|number| self.queue(number))
    }
}

#[derive(Clone, Copy)]
pub struct Queue<'a> {
    core: &'a Core,
    region: &'a Region,
    record: &'a QueueRecord,
    pub number: u32,
}

impl<'a> Queue<'a> {
    #[inline]
    fn settings(&self) -> &'a Settings {
        &self.record.settings
    }

    /// Zero if the record is free.
    pub fn id(&self) -> u64 {
        self.settings().id.get()
    }

    /// For [`Core::lane`].
    pub fn offset(&self) -> u64 {
        self.region.offset_of(self.record)
    }

    pub fn name(&self) -> String {
        self.record.name.get()
    }

    #[inline]
    pub fn has(&self, flag: u64) -> bool {
        self.settings().flags.get() & flag != 0
    }

    #[inline]
    pub fn is_deleting(&self) -> bool {
        self.settings().deleting.get() != 0
    }

    pub fn published(&self) -> &'a layout::Published {
        &self.record.published
    }

    /// Whether the tail has moved since a reader last looked. A hint, and needs no lock.
    #[inline]
    pub fn has_unseen_messages(&self) -> bool {
        self.record.published.tail.get() != self.record.reading.known_tail.get()
    }

    /// Changes with each write. The tail alone may come back to a place that it has left.
    pub fn end(&self) -> (u64, u64) {
        (
            self.record.published.tail.get(),
            self.record.writing.last_sequence.get(),
        )
    }

    #[inline]
    fn wake_readers(&self) {
        self.record
            .published
            .sleepers
            .wake(self.region, self.number);
    }

    fn journal_bytes(&self) -> u64 {
        self.record.journal_bytes()
    }
}

impl QueueRecord {
    /// What the queue's messages take in the journal. Exact only under both locks.
    fn journal_bytes(&self) -> u64 {
        let removed = self.reading.removed_journal_bytes.get();
        self.writing.journal_bytes.get().saturating_sub(removed)
    }
}
