//! What operators can see of a queue.

use std::time::Duration;

use super::definition::{Definition, QueueConfig};
use super::directory::not_found;
use super::layout::{ConnectionRecord, QueueRecord};
use super::{Core, Queue};
use crate::Result;
use crate::message::Timestamp;
use crate::region::{Owner, Word};

/// Counters and times run from the building of the region, or from the last reset.
#[derive(Debug, Clone)]
pub struct QueueInfo {
    pub name: String,
    /// Random, and never given to another queue.
    pub id: u64,
    pub config: QueueConfig,
    /// Deleted, and waiting for its last user to leave.
    pub deleting: bool,
    /// Messages on the queue, held ones included.
    pub depth: u64,
    pub bytes: u64,
    /// Messages for which writers have set room aside.
    pub reserved: u64,
    pub last_sequence: u64,
    pub written: u64,
    pub read: u64,
    /// Messages that expired, made room for others, or found no reader.
    pub lost: u64,
    pub last_write: Option<Timestamp>,
    pub last_read: Option<Timestamp>,
    pub last_acknowledge: Option<Timestamp>,
    /// From write to acknowledgement: of the last message, and summed over all.
    pub last_transit: Duration,
    pub total_transit: Duration,
    pub connections: Vec<ConnectionInfo>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A reader takes the lowest free seat: 0 is the primary, 1 the secondary.
    Reader {
        seat: u32,
    },
    Writer,
}

#[derive(Debug, Clone)]
pub struct ConnectionInfo {
    pub role: Role,
    /// As the process itself sees it.
    pub process_id: u32,
    pub process_name: String,
    /// Messages read and not yet acknowledged.
    pub held: u64,
}

impl QueueInfo {
    /// Messages that have been read and not yet acknowledged.
    pub fn held(&self) -> u64 {
        let each = self.connections.iter().map(|connection| connection.held);
        each.fold(0, u64::saturating_add)
    }

    /// Those, and the messages for which writers have set room aside.
    pub fn uncommitted(&self) -> u64 {
        self.held().saturating_add(self.reserved)
    }

    pub fn readers(&self) -> impl Iterator<Item = &ConnectionInfo> {
        self.connections.iter().filter(|it| it.role != Role::Writer)
    }

    pub fn reader_in(&self, seat: u32) -> Option<&ConnectionInfo> {
        self.readers().find(|it| it.role == Role::Reader { seat })
    }

    pub fn writers(&self) -> impl Iterator<Item = &ConnectionInfo> {
        self.connections.iter().filter(|it| it.role == Role::Writer)
    }
}

impl ConnectionRecord {
    /// `None` for a browser.
    pub(super) fn info(&self, is_writer: bool, process: (u32, String)) -> Option<ConnectionInfo> {
        let role = match self.seat.get().checked_sub(1) {
            Some(seat) => Role::Reader { seat: seat as u32 },
            None if is_writer => Role::Writer,
            None => return None,
        };
        Some(ConnectionInfo {
            role,
            process_id: process.0,
            process_name: process.1,
            held: self.held.get(),
        })
    }
}

impl QueueRecord {
    /// In a copy made without the locks, the readers' counts may be ahead of the writers'.
    pub(super) fn info(
        &self,
        name: String,
        config: QueueConfig,
        mut connections: Vec<ConnectionInfo>,
    ) -> QueueInfo {
        connections.sort_by_key(|connection| (connection.role, connection.process_id));
        let (reading, writing) = (&self.reading, &self.writing);
        let time = |word: &Word| Some(Timestamp(word.get())).filter(|time| time.0 != 0);
        let excess =
            |more: &Word, less: &Word| (more.get().wrapping_sub(less.get()) as i64).max(0) as u64;
        let discarded = writing.discarded.get();
        QueueInfo {
            name,
            id: self.settings.id.get(),
            config,
            deleting: self.settings.deleting.get() != 0,
            depth: excess(&writing.last_sequence, &reading.removed),
            bytes: excess(&writing.bytes, &reading.removed_bytes),
            reserved: writing.reserved.get(),
            last_sequence: writing.last_sequence.get(),
            written: excess(&writing.last_sequence, &writing.sequence_at_reset)
                .wrapping_add(writing.passed_on.get())
                .wrapping_add(discarded),
            read: reading.read.get(),
            lost: reading.lost.get().wrapping_add(discarded),
            last_write: time(&writing.last_write),
            last_read: time(&reading.last_read),
            last_acknowledge: time(&reading.last_acknowledge),
            last_transit: Duration::from_nanos(reading.last_transit.get()),
            total_transit: Duration::from_micros(reading.total_transit.get()),
            connections,
        }
    }
}

impl Core {
    pub fn queue_info(&self, name: &str) -> Result<QueueInfo> {
        // The directory is let go first, so that one stalled queue does not hold up every connection.
        let (queue, definition) = self.directory()?.require(name)?;
        queue.info(name, definition)
    }
}

impl Queue<'_> {
    fn info(self, name: &str, definition: Definition) -> Result<QueueInfo> {
        // A full disk may keep expired messages from being dropped, but not an operator from looking.
        self.tidy().or_else(|error| {
            if error.is_lack_of_disk() {
                Ok(())
            } else {
                Err(error)
            }
        })?;
        let sides = (self.lock_reading()?, self.lock_writing()?);
        if self.id() != definition.id {
            return Err(not_found(name));
        }
        sides.1.reap()?;
        let (reading, writing) = (sides.0.state, sides.1.state);
        let mut connections = Vec::new();
        for (list, writers) in [(&reading.connections, false), (&writing.connections, true)] {
            for connection in self.connections(list) {
                let (_, connection) = connection?;
                let process = self.region.process_of(Owner::load(&connection.owner));
                connections.extend(connection.info(writers, process));
            }
        }
        Ok(self
            .record
            .info(name.into(), definition.config, connections))
    }

    pub fn reset_counters(self) -> Result<()> {
        let sides = (self.lock_reading()?, self.lock_writing()?);
        let (reading, writing) = (sides.0.state, sides.1.state);
        writing.sequence_at_reset.set(writing.last_sequence.get());
        let counts = [
            &writing.passed_on,
            &writing.discarded,
            &reading.read,
            &reading.lost,
        ];
        let times = [
            &writing.last_write,
            &reading.last_read,
            &reading.last_acknowledge,
            &reading.last_transit,
            &reading.total_transit,
        ];
        counts.iter().chain(&times).for_each(|word| word.set(0));
        Ok(())
    }
}
