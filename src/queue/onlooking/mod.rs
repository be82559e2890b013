//! What an onlooker sees of the queues. It takes no lock, so anything may change under it: it works
//! on copies, checks them, and tries again.

mod messages;

use std::collections::HashMap;

pub use messages::Glimpse;

use super::definition::{Definition, QueueConfig};
use super::info::{ConnectionInfo, QueueInfo};
use super::layout::{ConnectionRecord, QUEUES_PER_PAGE, QueuePage, QueueRecord, RECORD_MARK};
use super::records::{self, Space};
use crate::Result;
use crate::journal::disk::Disk;
use crate::region::layout::DirectoryState;
use crate::region::{Lock, Outside, Owner, copy_of, damaged, require};

const TRIES: usize = 4;
const MAX_CONNECTIONS: usize = 1 << 16;

#[derive(Debug, Clone)]
pub struct QueueView {
    /// Expired messages count until a program or a utility drops them.
    pub info: QueueInfo,
    /// The first by arrival, without its body.
    pub oldest: Option<Glimpse>,
    offset: u64,
}

/// A lock that a live process had at the moment of looking.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HeldLock {
    /// `readers` or `writers` for a queue's; otherwise a part of the hub.
    pub guards: &'static str,
    pub queue: Option<String>,
    pub process_id: u32,
    pub process_name: String,
}

/// The settings by queue id, which are read again only when some definition has changed.
#[derive(Default)]
pub struct KnownDefinitions {
    configs: HashMap<u64, QueueConfig>,
    /// The region's epoch and the directory's version.
    as_of: Option<(u64, u64)>,
}

pub struct Sight<'a> {
    pub outside: &'a Outside,
    pub disk: &'a dyn Disk,
}

#[derive(Default)]
pub struct Seen {
    /// Sorted by name.
    pub queues: Vec<QueueView>,
    pub locks: Vec<HeldLock>,
    pub live_journal_bytes: u64,
}

fn persistently<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    (1..TRIES).fold(attempt(), |result, _| result.or_else(|_| attempt()))
}

impl Sight<'_> {
    pub fn queues(&self, epoch: u64, known: &mut KnownDefinitions) -> Result<Seen> {
        let (directory, mut seen) = (self.outside.directory()?, Seen::default());
        for (guards, lock) in self.outside.hub_locks()? {
            seen.locks.extend(self.holder(&lock, guards, None));
        }
        self.each_record(&directory, |number, offset, record| {
            let is_own = number == records::QUEUE_NUMBER as usize;
            let name = (!is_own).then(|| record.name.get());
            let locks = [
                (&record.reading.lock, "readers"),
                (&record.writing.lock, "writers"),
            ];
            for (lock, side) in locks {
                let guards = if is_own { "definitions" } else { side };
                seen.locks.extend(self.holder(lock, guards, name.as_ref()));
            }
            seen.live_journal_bytes = seen
                .live_journal_bytes
                .saturating_add(record.journal_bytes());
            match name {
                Some(name) => seen.queues.extend(self.view(name, offset, record, known)),
                None => self.learn(offset, (epoch, directory.version.get()), known),
            }
        })?;
        seen.queues.sort_by(|a, b| a.info.name.cmp(&b.info.name));
        Ok(seen)
    }

    /// Those in use, starting with the hub's own.
    fn each_record(
        &self,
        directory: &DirectoryState,
        mut visit: impl FnMut(usize, u64, &QueueRecord),
    ) -> Result<()> {
        let numbers = directory.numbers.get() as usize;
        let firsts = (0..numbers).step_by(QUEUES_PER_PAGE);
        for (first, page) in firsts.zip(&directory.pages) {
            let start = page
                .get()
                .saturating_add(std::mem::offset_of!(QueuePage, queues) as u64);
            let count = QUEUES_PER_PAGE.min(numbers - first);
            let bytes = self
                .outside
                .bytes(start, count * size_of::<QueueRecord>())?;
            for (place, within) in (0..bytes.len())
                .step_by(size_of::<QueueRecord>())
                .enumerate()
            {
                let record = copy_of::<QueueRecord>(&bytes[within..])
                    .filter(|record| record.settings.mark.get() == RECORD_MARK)
                    .ok_or_else(|| damaged("a queue's record"))?;
                if record.settings.id.get() != 0 {
                    visit(first + place, start + within as u64, &record);
                }
            }
        }
        Ok(())
    }

    fn holder(
        &self,
        lock: &Lock,
        guards: &'static str,
        queue: Option<&String>,
    ) -> Option<HeldLock> {
        let (process_id, process_name) = self.outside.live_process(lock.holder()?)?;
        Some(HeldLock {
            guards,
            queue: queue.cloned(),
            process_id,
            process_name,
        })
    }

    /// If the definitions cannot be read now, the queues do without their texts until the next look.
    fn learn(&self, own_record: u64, now: (u64, u64), known: &mut KnownDefinitions) {
        if known.as_of == Some(now) {
            return;
        }
        let read = persistently(|| {
            let mut configs = HashMap::new();
            let record = self.outside.copy(own_record)?;
            self.each_message(&record, records::MAX_VALUE_BYTES, |value| {
                if value.message.properties().message_type == Space::Queues as u16 {
                    let definition = Definition::decode(&value.message.body);
                    configs.extend(definition.map(|it| (it.id, it.config)));
                }
                true
            })?;
            Ok(configs)
        });
        if let Ok(configs) = read {
            // A change that is under way may show in the version before it shows in the values.
            let is_at_rest = self.outside.directory().is_ok_and(|directory| {
                directory.lock.is_at_rest() && directory.version.get() == now.1
            });
            (known.configs, known.as_of) = (configs, is_at_rest.then_some(now));
        }
    }

    /// `None` for a queue that has ended, and only waits to be cleared away.
    fn view(
        &self,
        name: String,
        offset: u64,
        record: &QueueRecord,
        known: &KnownDefinitions,
    ) -> Option<QueueView> {
        let settings = &record.settings;
        let config = known.configs.get(&settings.id.get()).cloned();
        let config = config.unwrap_or_else(|| settings.to_config());
        let mut info = record.info(name, config, self.connections(offset, record));
        let owner = Some(Owner::load(&settings.owner)).filter(|_| settings.owner.get() != 0);
        info.deleting |= owner.is_some_and(|owner| self.outside.live_process(owner).is_none());
        if info.deleting && info.connections.is_empty() {
            return None;
        }
        let mut view = QueueView {
            info,
            oldest: None,
            offset,
        };
        if view.info.depth > 0 {
            view.oldest = self.first_messages(&view, 1, 0).unwrap_or_default().pop();
        }
        Some(view)
    }

    /// Up to `count`, each with up to `body_bytes` of its body.
    pub fn first_messages(
        &self,
        queue: &QueueView,
        count: usize,
        body_bytes: usize,
    ) -> Result<Vec<Glimpse>> {
        persistently(|| {
            let (record, mut found) = (self.outside.copy::<QueueRecord>(queue.offset)?, Vec::new());
            if record.settings.id.get() == queue.info.id && count > 0 {
                self.each_message(&record, body_bytes, |glimpse| {
                    found.push(glimpse);
                    found.len() < count
                })?;
            }
            Ok(found)
        })
    }

    /// A walk counts once the next one has gone the same way. If none does, the last is near enough.
    fn connections(&self, offset: u64, record: &QueueRecord) -> Vec<ConnectionInfo> {
        let mut last = (Vec::new(), Vec::new());
        if record.reading.connections.get() | record.writing.connections.get() == 0 {
            return last.1;
        }
        for _ in 0..TRIES {
            let Ok(walk) = self.walk_connections(offset) else {
                continue;
            };
            let is_settled = walk.0 == last.0;
            last = walk;
            if is_settled {
                break;
            }
        }
        last.1
    }

    /// The offsets that it passed, and the live readers and writers.
    fn walk_connections(&self, offset: u64) -> Result<(Vec<u64>, Vec<ConnectionInfo>)> {
        let record: QueueRecord = self.outside.copy(offset)?;
        let (mut way, mut live) = (Vec::new(), Vec::new());
        let lists = [
            (&record.reading.connections, false),
            (&record.writing.connections, true),
        ];
        for (list, are_writers) in lists {
            let mut next = list.get();
            while next != 0 {
                require(way.len() < MAX_CONNECTIONS, "a queue's connections")?;
                way.push(next);
                let connection: ConnectionRecord = self.outside.copy(next)?;
                let process = self.outside.live_process(Owner::load(&connection.owner));
                let process = process.filter(|_| connection.abandoned.get() == 0);
                live.extend(process.and_then(|process| connection.info(are_writers, process)));
                next = connection.block.next.get();
            }
        }
        Ok((way, live))
    }
}
