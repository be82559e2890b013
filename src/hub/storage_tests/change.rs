//! The changes of a workload: drawing one, making it on a hub, and making it on the model.

use std::time::Duration;

use fastrand::Rng;

use super::contents::{Contents, Queue, digest};
use crate::Result;
use crate::hub::{Hub, Outgoing, Properties, QueueConfig, Reader, Select, Timestamp};
use crate::journal::record::Position;
use crate::queue::commit::Commit;
use crate::queue::parcel::Parcel;

/// These two are never deleted, and `FAN` replicates to them.
pub const PLAIN: &str = "PLAIN";
const RING: &str = "RING";
const OTHERS: [&str; 4] = ["AUTO", "FAN", "TIMED", "SPARE"];
const LONG_AGO: Timestamp = Timestamp(1);

fn config_of(name: &str) -> QueueConfig {
    let targets = if name == "FAN" {
        vec![PLAIN.into(), RING.into()]
    } else {
        Vec::new()
    };
    QueueConfig {
        journaled: true,
        volatile: name == RING,
        max_messages: if name == RING { 3 } else { 0 },
        auto_acknowledge: name == "AUTO",
        timed: name == "TIMED",
        stale_after: Duration::from_secs(if name == "TIMED" { 86_400 } else { 0 }),
        replicating: !targets.is_empty(),
        targets,
        ..QueueConfig::default()
    }
}

#[derive(Clone, Default)]
pub struct Letter {
    pub queue: String,
    pub body: Vec<u8>,
    priority: u8,
    pinned: bool,
    id: Vec<u8>,
    expires: Option<Timestamp>,
}

fn draw_bytes(rng: &mut Rng, count: usize) -> Vec<u8> {
    // Programs send records that are mostly padding, and zeros are what a segment starts as.
    let (mut bytes, filled) = (
        vec![0; count],
        if rng.bool() {
            count
        } else {
            rng.usize(..=count / 2)
        },
    );
    rng.fill(&mut bytes[..filled]);
    bytes
}

impl Letter {
    pub fn plain(body: Vec<u8>) -> Self {
        Self {
            queue: PLAIN.into(),
            body,
            ..Self::default()
        }
    }

    pub fn draw(rng: &mut Rng, contents: &Contents, longest: usize) -> Self {
        let queue = rng.choice(contents.queues.keys()).unwrap().clone();
        let bytes = match rng.u8(..30) {
            0 => rng.usize(longest / 2..=longest),
            1..10 => rng.usize(..40),
            _ => rng.usize(..1500),
        };
        // When an expired message goes is the hub's choice, and that would decide what is evicted.
        let may_evict = queue == RING || queue == "FAN";
        let expires = [LONG_AGO, Timestamp(u64::MAX / 2)]
            .get(rng.usize(..8))
            .copied();
        let id_bytes = rng.usize(..60).saturating_sub(30);
        Self {
            queue,
            body: draw_bytes(rng, bytes),
            priority: rng.u8(..100) * rng.u8(..2),
            pinned: !may_evict && rng.u8(..8) == 0,
            id: draw_bytes(rng, id_bytes),
            expires: expires.filter(|_| !may_evict),
        }
    }

    fn outgoing(&self) -> Outgoing<'_> {
        let properties = Properties {
            message_id: &self.id,
            reply_to: &self.id[self.id.len() / 2..],
            message_type: self.priority.into(),
            expires: self.expires,
            ..Properties::default()
        };
        Outgoing {
            priority: self.priority,
            pinned: self.pinned,
            properties,
            ..Outgoing::new(&self.body)
        }
    }

    /// The first half of a write, up to where the writer would wait for the disk.
    pub fn commit(&self, hub: &Hub) -> Result<Option<Position>> {
        let (route, message) = (hub.writer(&self.queue)?.route()?, self.outgoing());
        let (parcel, mut commit) = (Parcel::new(&message)?, Commit::new(hub.core()));
        route.add_to(&mut commit, std::slice::from_ref(&parcel))?;
        Ok(commit.run()?.logged)
    }

    fn arrive(&self, contents: &mut Contents, name: &str) {
        let queue = contents.queues.get_mut(name).unwrap();
        if queue.config.replicating {
            let targets = queue.config.targets.clone();
            return targets
                .iter()
                .for_each(|target| self.arrive(contents, target));
        }
        queue.last_sequence += 1;
        if self.expires != Some(LONG_AGO) {
            queue
                .messages
                .push((queue.last_sequence, digest(&self.outgoing())));
        }
        if queue.config.volatile && queue.messages.len() as u64 > queue.config.max_messages {
            queue.messages.remove(0);
        }
    }
}

pub enum Change {
    Write(Letter),
    Take(String, u64),
    Transaction {
        taken: Option<(String, u64)>,
        letters: Vec<Letter>,
        values: Vec<(Vec<u8>, Option<Vec<u8>>)>,
    },
    Add(String),
    Describe(String, String),
    Delete {
        queue: String,
        while_connected: bool,
    },
    SetTimeOffset(i64),
}

/// The oldest message mostly stays, so that the cleaner has something to copy forward.
fn draw_taken(rng: &mut Rng, contents: &Contents) -> Option<(String, u64)> {
    let (name, queue) = rng.choice(&contents.queues)?;
    let kept = usize::from(rng.u8(..8) != 0);
    Some((name.clone(), rng.choice(queue.messages.get(kept..)?)?.0))
}

fn hold(hub: &Hub, queue: &str, sequence: u64) -> Result<Reader> {
    let (mut reader, select) = (
        hub.reader(queue)?,
        Select {
            sequence: Some(sequence),
            ..Select::FIRST
        },
    );
    reader
        .hold_with(&select, |delivery| delivery.to_message())?
        .expect("a message is missing");
    Ok(reader)
}

impl Change {
    pub fn draw(rng: &mut Rng, contents: &Contents, longest: usize) -> Self {
        let has = |name: &str| contents.queues.contains_key(name);
        let other = OTHERS[rng.usize(..OTHERS.len())];
        if let Some(name) = [PLAIN, RING, other].into_iter().find(|name| !has(name)) {
            return Self::Add(name.into());
        }
        let backlog: usize = contents
            .queues
            .values()
            .map(|queue| queue.messages.len())
            .sum();
        let taken = (0..4).find_map(|_| draw_taken(rng, contents));
        match (rng.u8(..40), taken) {
            (0, _) => Self::Delete {
                queue: other.into(),
                while_connected: rng.bool(),
            },
            (1, _) => Self::Describe(other.into(), rng.u64(..).to_string()),
            (2, _) => Self::SetTimeOffset(rng.i64(..)),
            (3..10, taken) => Self::Transaction {
                taken,
                letters: (0..rng.u8(..3))
                    .map(|_| Letter::draw(rng, contents, longest))
                    .collect(),
                values: (0..rng.u8(1..3))
                    .map(|_| (vec![rng.u8(..3)], rng.bool().then(|| draw_bytes(rng, 200))))
                    .collect(),
            },
            (_, Some((queue, sequence))) if backlog > rng.usize(..24) => {
                Self::Take(queue, sequence)
            }
            _ => Self::Write(Letter::draw(rng, contents, longest)),
        }
    }

    pub fn make(&self, hub: &Hub) -> Result<()> {
        match self {
            Self::Write(letter) => hub
                .writer(&letter.queue)?
                .write(&letter.outgoing())
                .map(drop),
            Self::Take(queue, sequence) if self.hides_a_failed_sync() => {
                let select = Select {
                    sequence: Some(*sequence),
                    ..Select::FIRST
                };
                hub.reader(queue)?
                    .read(&select)?
                    .expect("a message is missing");
                Ok(())
            }
            Self::Take(queue, sequence) => hold(hub, queue, *sequence)?.acknowledge(*sequence),
            Self::Transaction {
                taken,
                letters,
                values,
            } => {
                let mut transaction = hub.transaction();
                if let Some((queue, sequence)) = taken {
                    transaction.acknowledge(&mut hold(hub, queue, *sequence)?, *sequence)?;
                }
                for letter in letters {
                    transaction.write(&hub.writer(&letter.queue)?, &letter.outgoing())?;
                }
                for (key, value) in values {
                    match value {
                        Some(value) => transaction.set(key, value)?,
                        None => transaction.remove(key)?,
                    }
                }
                transaction.commit()
            }
            Self::Add(queue) => hub
                .add_queue(queue, &config_of(queue))
                .map(|is_new| assert!(is_new)),
            Self::Describe(queue, text) => {
                hub.modify_queue(queue, |config| config.description = text.clone())
            }
            Self::Delete {
                queue,
                while_connected,
            } => {
                let _writer = while_connected.then(|| hub.writer(queue)).transpose()?;
                hub.delete_queue(queue)
            }
            Self::SetTimeOffset(offset) => hub.set_time_offset(*offset),
        }
    }

    /// A read that acknowledges by itself gives its message even if the sync fails.
    pub fn hides_a_failed_sync(&self) -> bool {
        matches!(self, Self::Take(queue, _) if config_of(queue).auto_acknowledge)
    }

    pub fn ignores_the_loss_window(&self) -> bool {
        !matches!(
            self,
            Self::Write(_) | Self::Take(..) | Self::Transaction { .. }
        )
    }

    pub fn applied_to(&self, before: &Contents) -> Contents {
        let mut contents = before.clone();
        let mut take = |queue: &str, sequence: u64| {
            let messages = &mut contents.queues.get_mut(queue).unwrap().messages;
            messages.retain(|message| message.0 != sequence);
        };
        match self {
            Self::Write(letter) => letter.arrive(&mut contents, &letter.queue),
            Self::Take(queue, sequence) => take(queue, *sequence),
            Self::Transaction {
                taken,
                letters,
                values,
            } => {
                taken
                    .iter()
                    .for_each(|(queue, sequence)| take(queue, *sequence));
                letters
                    .iter()
                    .for_each(|letter| letter.arrive(&mut contents, &letter.queue));
                for (key, value) in values {
                    match value {
                        Some(value) => contents.record.insert(key.clone(), crc32fast::hash(value)),
                        None => contents.record.remove(key),
                    };
                }
            }
            Self::Add(name) => {
                contents.queues.insert(
                    name.clone(),
                    Queue {
                        config: config_of(name),
                        ..Queue::default()
                    },
                );
            }
            Self::Describe(queue, text) => {
                contents.queues.get_mut(queue).unwrap().config.description = text.clone()
            }
            Self::Delete { queue, .. } => drop(contents.queues.remove(queue)),
            Self::SetTimeOffset(offset) => contents.time_offset = *offset,
        }
        contents
    }
}
