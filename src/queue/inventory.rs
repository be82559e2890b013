//! What a region has of a damaged journal's contents. Nobody else is attached.

use super::definition::TEMPORARY;
use super::delivery::{BodyCache, Delivery};
use super::entry::{DURABLE, Entry};
use super::{Core, Queue, records};
use crate::Result;
use crate::journal::record::{Position, Put};
use crate::region::damaged;

pub enum Item<'a> {
    /// It comes after its messages.
    Queue {
        id: u64,
        name: String,
        last_sequence: u64,
    },
    Message(Put<'a>),
    /// Neither memory nor the journal has it whole.
    Lost {
        queue: u64,
        sequence: u64,
        position: Position,
    },
}

impl Queue<'_> {
    /// Fails in the end unless the entries add up, so that damage cannot hide one.
    fn each_live_entry(self, mut visit: impl FnMut(Entry<'_>) -> Result<()>) -> Result<()> {
        let (side, _writing) = (self.lock_reading()?, self.lock_writing()?);
        let (mut count, mut journal_bytes) = (0u64, 0u64);
        for entry in side.walk(side.start()) {
            let entry = entry?;
            if !entry.state().is_gone() {
                (count, journal_bytes) = (count + 1, journal_bytes + entry.journal_bytes());
                visit(entry)?;
            }
        }
        let depth = self
            .record
            .writing
            .last_sequence
            .get()
            .wrapping_sub(side.state.removed.get());
        if (count, journal_bytes) != (depth, self.journal_bytes()) {
            return Err(damaged("a queue's counts"));
        }
        Ok(())
    }
}

impl Core {
    /// Shows all that is durable, in order. `is_sound` tells where the journal may be believed.
    pub fn inventory(
        &self,
        is_sound: &dyn Fn(Position) -> bool,
        visit: &mut dyn FnMut(Item<'_>) -> Result<()>,
    ) -> Result<()> {
        // By their definitions, which have checksums, and not by the queues' own records.
        let mut queues = vec![(
            self.queue(records::QUEUE_NUMBER)?,
            records::QUEUE_ID,
            String::new(),
        )];
        for (key, stored) in self.record_entries(records::Space::Queues, &[])? {
            let definition = super::definition::Definition::decode(&stored)
                .ok_or_else(|| damaged("a queue's definition"))?;
            queues.push((
                self.queue(definition.number)?,
                definition.id,
                String::from_utf8_lossy(&key).into_owned(),
            ));
        }
        for (queue, id, name) in queues {
            if queue.id() != id {
                return Err(damaged("a queue's record"));
            }
            if queue.is_deleting() || queue.has(TEMPORARY) {
                continue;
            }
            queue.each_live_entry(|entry| match entry.has(DURABLE) {
                true => self.show(queue, entry, is_sound, visit),
                false => Ok(()),
            })?;
            visit(Item::Queue {
                id,
                name,
                last_sequence: queue.record.writing.last_sequence.get(),
            })?;
        }
        Ok(())
    }

    fn show(
        &self,
        queue: Queue<'_>,
        entry: Entry<'_>,
        is_sound: &dyn Fn(Position) -> bool,
        visit: &mut dyn FnMut(Item<'_>) -> Result<()>,
    ) -> Result<()> {
        let (id, sequence, position) = (queue.id(), entry.sequence(), entry.position());
        let cache = BodyCache::default();
        if let Ok(message) =
            Delivery::new(queue, entry, &cache, 0).and_then(|delivery| delivery.to_message())
        {
            let (header, properties, body) = (message.header, &message.properties, &message.body);
            return visit(Item::Message(Put {
                queue: id,
                header,
                properties,
                body,
                moved: false,
            }));
        }
        // Without this, even its number would be in doubt.
        entry.check_header(id, &entry.properties(&self.region)?)?;
        let from_journal = is_sound(position).then(|| {
            self.journal.with_put_at(position, |put| {
                let is_it = (put.queue, put.header.sequence) == (id, sequence);
                Ok(is_it.then(|| {
                    visit(Item::Message(Put {
                        moved: false,
                        ..*put
                    }))
                }))
            })
        });
        match from_journal {
            Some(Ok(Some(visited))) => visited,
            _ => visit(Item::Lost {
                queue: id,
                sequence,
                position,
            }),
        }
    }

    pub fn count_unjournaled(&self) -> Result<u64> {
        let mut count = 0;
        for queue in self.queue_records().skip(1) {
            let queue = queue?;
            if queue.id() != 0 && !queue.is_deleting() && !queue.has(TEMPORARY) {
                queue.each_live_entry(|entry| {
                    count += u64::from(!entry.has(DURABLE));
                    Ok(())
                })?;
            }
        }
        Ok(count)
    }
}
