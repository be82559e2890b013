//! The journal that a salvage writes.

use std::collections::{BTreeMap, HashMap};

use super::report::Salvaged;
use crate::Result;
use crate::hub::{Header, Properties, Timestamp};
use crate::journal::compose::Composer;
use crate::journal::disk::Disk;
use crate::journal::manifest::Limits;
use crate::journal::record::{Operation, Put, Record};
use crate::queue::definition::Definition;
use crate::queue::records::{QUEUE_ID, Space};

/// Under a limit, short messages share a record, as they may have done in the old journal.
const SHARED_RECORD_BYTES: u64 = 1024;

/// The new journal, and how many messages each queue id has in it.
pub struct Haul<'d> {
    composer: Composer<'d>,
    record: Record,
    is_limited: bool,
    pub counts: HashMap<u64, u64>,
}

impl<'d> Haul<'d> {
    pub fn new(disk: &'d dyn Disk, limits: Limits) -> Result<Self> {
        Ok(Self {
            composer: Composer::new(disk, limits)?,
            record: Record::new(),
            is_limited: limits.container_bytes != 0,
            counts: HashMap::new(),
        })
    }

    pub fn keep(&mut self, operation: &Operation<'_>) -> Result<()> {
        if let Operation::Put(put) = operation {
            *self.counts.entry(put.queue).or_default() += 1;
        }
        self.record.push(operation);
        if self.is_limited && self.record.stored_bytes() < SHARED_RECORD_BYTES {
            return Ok(());
        }
        self.composer
            .push(std::mem::replace(&mut self.record, Record::new()))
    }

    pub fn define(&mut self, name: &str, definition: &Definition, sequence: u64) -> Result<()> {
        let (mut properties, body) = (Vec::new(), definition.encode());
        Properties {
            message_type: Space::Queues as u16,
            message_id: name.as_bytes(),
            ..Properties::default()
        }
        .encode(&mut properties)?;
        let header = Header {
            sequence,
            epoch: 0,
            written: Timestamp::now(),
            body_bytes: body.len(),
            priority: 0,
            durable: true,
            pinned: false,
            deliveries: 0,
            recovered: false,
        };
        self.keep(&Operation::Put(Put {
            queue: QUEUE_ID,
            header,
            properties: &properties,
            body: &body,
            moved: false,
        }))
    }

    /// `names` are by queue id.
    pub fn finish(
        mut self,
        limits: Limits,
        names: &BTreeMap<u64, String>,
        salvaged: &mut Salvaged,
    ) -> Result<()> {
        let count = |id: u64| self.counts.get(&id).copied().unwrap_or(0);
        salvaged.queues = names
            .iter()
            .map(|(&id, name)| (name.clone(), count(id)))
            .collect();
        salvaged.queues.sort();
        salvaged.values = count(QUEUE_ID).saturating_sub(names.len() as u64);
        if !self.record.is_empty() {
            self.composer.push(self.record)?;
        }
        self.composer.finish(limits)
    }
}
