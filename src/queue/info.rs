//! What operators can see of a queue.

use std::time::Duration;

use super::definition::{Definition, QueueConfig};
use super::directory::not_found;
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
                let role = match connection.seat.get().checked_sub(1) {
                    Some(seat) => Role::Reader { seat: seat as u32 },
                    None if writers => Role::Writer,
                    None => continue,
                };
                let (process_id, process_name) =
                    self.region.process_of(Owner::load(&connection.owner));
                connections.push(ConnectionInfo {
                    role,
                    process_id,
                    process_name,
                    held: connection.held.get(),
                });
            }
        }
        connections.sort_by_key(|connection| (connection.role, connection.process_id));
        let time = |word: &Word| Some(Timestamp(word.get())).filter(|time| time.0 != 0);
        let (last_sequence, discarded) = (writing.last_sequence.get(), writing.discarded.get());
        let kept = last_sequence.wrapping_sub(writing.sequence_at_reset.get());
        Ok(QueueInfo {
            name: name.into(),
            id: definition.id,
            config: definition.config,
            deleting: self.is_deleting(),
            depth: last_sequence.wrapping_sub(reading.removed.get()),
            bytes: writing
                .bytes
                .get()
                .wrapping_sub(reading.removed_bytes.get()),
            last_sequence,
            written: kept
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
        })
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
