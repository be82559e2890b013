//! Everything that a hub keeps durably, in a form that can be compared.

use std::collections::BTreeMap;

use crate::Result;
use crate::hub::{Hub, Outgoing, QueueConfig};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Contents {
    pub queues: BTreeMap<String, Queue>,
    /// The checksum of each key's value.
    pub record: BTreeMap<Vec<u8>, u32>,
    pub time_offset: i64,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Queue {
    pub config: QueueConfig,
    pub last_sequence: u64,
    /// Sequence numbers and digests.
    pub messages: Vec<(u64, u32)>,
}

pub fn digest(message: &Outgoing<'_>) -> u32 {
    let mut fields = vec![message.priority, message.pinned.into()];
    message.properties.encode(&mut fields).unwrap();
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(&fields);
    checksum.update(message.body);
    checksum.finalize()
}

impl Contents {
    pub fn of(hub: &Hub) -> Result<Self> {
        let mut contents = Self::default();
        for (key, value) in hub.entries(b"")? {
            contents.record.insert(key, crc32fast::hash(&value));
        }
        for info in hub.queues()? {
            let messages = match info.config.replicating {
                true => Vec::new(),
                false => browse(hub, &info.name)?,
            };
            let queue = Queue {
                config: info.config,
                last_sequence: info.last_sequence,
                messages,
            };
            contents.queues.insert(info.name, queue);
        }
        // Last, since this takes no lock and so finishes no dead process's commit.
        contents.time_offset = hub.time_offset();
        Ok(contents)
    }

    /// Whether a reader can see a message here that `earlier` lacks.
    pub fn shows_more_than(&self, earlier: &Self) -> bool {
        self.queues.iter().any(|(name, queue)| {
            let known = earlier
                .queues
                .get(name)
                .map_or(0, |queue| queue.last_sequence);
            queue
                .messages
                .last()
                .is_some_and(|&(sequence, _)| sequence > known)
        })
    }
}

fn browse(hub: &Hub, queue: &str) -> Result<Vec<(u64, u32)>> {
    let (mut browser, mut messages) = (hub.browser(queue)?, Vec::new());
    while let Some(message) = browser.next_message()? {
        let as_written = Outgoing {
            priority: message.header.priority,
            pinned: message.header.pinned,
            properties: message.properties(),
            ..Outgoing::new(&message.body)
        };
        messages.push((message.header.sequence, digest(&as_written)));
    }
    Ok(messages)
}
