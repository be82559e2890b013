//! A lane that shares a consumer with other hosts, and takes only what its own readers want.
//!
//! Its position is the receipts of its last commit. Until the server has confirmed those it takes
//! no more, and after a crash it sends them again before another host is given their messages.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use async_nats::Subject;
use iqr::codec::{Decoder, Encoder};
use iqr::hub::Transaction;

use super::{HALT_TIME, Sink, commit_some, position_key, unreadable};
use crate::bridge::lane::{Lane, Lull, Work};
use crate::bridge::nats::{Consumer, Delivery, Inbox, Link, Stream};
use crate::bridge::plan::{ConsumerPlan, StreamPlan};
use crate::bridge::trouble::{Attempt, Trouble};

const PULLED_AT_ONCE: usize = 128;
/// A value of the hub's record holds 16 KiB.
const RECEIPTS_BYTES: usize = 16_000;
const RECEIPT_EXTRA_BYTES: usize = 18;
const REMEMBERED: usize = 16_384;
const IDLE_TIME: Duration = Duration::from_secs(1);

pub struct SharedInbound<S> {
    sink: S,
    /// For the position's key.
    queue: String,
    stream: StreamPlan,
    consumer: ConsumerPlan,
    had: Recent,
}

/// A message's sequence number and time.
type Identity = (u64, u64);

/// A consumer's new leader may not know of the last acknowledgements, though they were confirmed.
#[derive(Default)]
struct Recent {
    order: VecDeque<Identity>,
    all: HashSet<Identity>,
}

impl Recent {
    fn add(&mut self, identity: Identity) {
        if self.all.insert(identity) {
            self.order.push_back(identity);
        }
        if self.order.len() > REMEMBERED {
            self.order
                .pop_front()
                .map(|oldest| self.all.remove(&oldest));
        }
    }
}

fn identity(delivery: &Delivery) -> Identity {
    (delivery.stored.sequence, delivery.stored.time.0)
}

struct Receiver<'a, S> {
    lane: &'a Lane,
    link: &'a Link,
    sink: &'a mut S,
    had: &'a mut Recent,
    consumer: Consumer<'a>,
    confirmations: Inbox,
    key: Vec<u8>,
    /// One, while the last were given back.
    most_wanted: usize,
}

impl<S: Sink> SharedInbound<S> {
    pub fn new(sink: S, queue: String, stream: StreamPlan, consumer: ConsumerPlan) -> Self {
        Self {
            sink,
            queue,
            stream,
            consumer,
            had: Recent::default(),
        }
    }

    fn receive(&mut self, lane: &Lane, link: &Link) -> Attempt {
        let stream = lane.stream(link, &self.stream)?;
        let mut receiver = Receiver {
            lane,
            link,
            sink: &mut self.sink,
            had: &mut self.had,
            consumer: Consumer::find_or_make(link, &stream, &self.consumer, true)?,
            confirmations: link.inbox()?,
            key: position_key("share", &self.queue, &stream.name, &self.consumer),
            most_wanted: PULLED_AT_ONCE,
        };
        receiver.acknowledge_last_commit(&stream, &self.consumer.filter)?;
        let mut garbled = (receiver.consumer).unacknowledged(&stream, &self.consumer.filter)?;
        garbled.retain(|it| it.stored.is_garbled);
        receiver.take(&garbled)?;
        receiver.run()
    }
}

impl<S: Sink> Work for SharedInbound<S> {
    fn attempt(&mut self, lane: &Lane, link: &Link) -> Attempt {
        let received = self.sink.open(lane).and_then(|()| self.receive(lane, link));
        self.sink.close();
        received
    }
}

impl<S: Sink> Receiver<'_, S> {
    fn acknowledge_last_commit(&mut self, stream: &Stream, filter: &str) -> Attempt {
        let stored = self.lane.hub().get(&self.key)?.unwrap_or_default();
        let (mut fields, mut receipts) = (Decoder(&stored), Vec::new());
        while !fields.0.is_empty() {
            let mut read = || {
                Some((
                    (fields.u64()?, fields.u64()?),
                    str::from_utf8(fields.counted()?).ok()?,
                ))
            };
            let (identity, receipt) = read().ok_or_else(|| unreadable(&self.key))?;
            self.had.add(identity);
            // A new consumer has not delivered it yet, and from 2.10 on would not confirm the receipt.
            if identity.0 > self.consumer.progress().map_or(0, |(last, _)| last) {
                continue;
            }
            // In a new stream the same receipt would remove another message.
            let found = stream.next(self.link, filter, identity.0)?;
            if found.is_some_and(|found| (found.sequence, found.time.0) == identity) {
                receipts.push(Subject::from(receipt));
            }
        }
        self.acknowledge(receipts.iter())
    }

    fn acknowledge<'r>(&mut self, receipts: impl ExactSizeIterator<Item = &'r Subject>) -> Attempt {
        let (count, reply) = (
            receipts.len(),
            format!("{}.ack", self.confirmations.subject),
        );
        for receipt in receipts {
            self.consumer.acknowledge(receipt, Some(reply.clone()))?;
        }
        for _ in 0..count {
            match self
                .link
                .receive(&mut self.confirmations, self.link.timeout)?
            {
                Some(confirmation) if confirmation.status.is_none() => {}
                Some(_) => return Err(Trouble("the consumer has no leader, or has gone".into())),
                None => return Err(self.link.silence("an acknowledgement")),
            }
        }
        Ok(())
    }

    fn run(mut self) -> Attempt {
        let mut lull = Lull::new();
        self.lane.is_working();
        while !self.lane.halt.is_asked() {
            self.sink.check()?;
            let obstacle = match self.consumer.is_pulling() {
                true => self.take_what_comes(HALT_TIME)?,
                false => match self.sink.appetite(self.lane)? {
                    Ok(wanted) => self
                        .consumer
                        .pull(wanted.min(self.most_wanted))
                        .map(|()| None)?,
                    Err(cause) => Some(cause),
                },
            };
            match obstacle {
                None => {
                    lull = Lull::new();
                    if self.most_wanted > 1 {
                        self.lane.is_working();
                    }
                }
                Some(obstacle) => {
                    if lull.has_lasted(IDLE_TIME) {
                        self.lane.is_waiting(&obstacle);
                    }
                    lull.pause(self.link)?;
                }
            }
        }
        self.link.drive()?;
        self.take_what_comes(Duration::ZERO).map(drop)
    }

    /// Gives what is in the way of some, which go back to the consumer.
    fn take_what_comes(&mut self, patience: Duration) -> Attempt<Option<String>> {
        let deliveries = self.consumer.receive(patience)?;
        self.take(&deliveries)
    }

    fn take(&mut self, deliveries: &[Delivery]) -> Attempt<Option<String>> {
        let mut seen = HashSet::new();
        let (had, new): (Vec<_>, Vec<_>) = deliveries
            .iter()
            .filter(|it| seen.insert(identity(it)))
            .partition(|it| self.had.all.contains(&identity(it)));
        self.acknowledge(had.iter().map(|it| &it.receipt))?;
        let mut left = &new[..];
        while !left.is_empty() {
            let longest = left.iter().map(|it| it.receipt.len()).max().unwrap_or(0);
            let fitting = &left[..left
                .len()
                .min(RECEIPTS_BYTES / (longest + RECEIPT_EXTRA_BYTES))];
            let note = |transaction: &mut Transaction, count: usize| {
                let mut value = Vec::new();
                for delivery in &fitting[..count] {
                    let (sequence, time) = identity(delivery);
                    value
                        .u64(sequence)
                        .u64(time)
                        .counted(delivery.receipt.as_bytes());
                }
                transaction.set(&self.key, &value)
            };
            let messages = Vec::from_iter(fitting.iter().map(|it| &it.stored));
            let committed = match commit_some(self.lane, self.sink, &messages, note)? {
                Ok(count) => left.split_off(..count).unwrap_or_default(),
                Err(obstacle) => return self.give_back(left, obstacle),
            };
            self.most_wanted = PULLED_AT_ONCE.min(2 * self.most_wanted);
            self.lane.is_working();
            committed.iter().for_each(|it| self.had.add(identity(it)));
            self.acknowledge(committed.iter().map(|it| &it.receipt))?;
        }
        Ok(None)
    }

    /// Then leaves them to other hosts for a while.
    fn give_back(&mut self, deliveries: &[&Delivery], obstacle: String) -> Attempt<Option<String>> {
        deliveries
            .iter()
            .try_for_each(|it| self.consumer.give_back(&it.receipt))?;
        self.most_wanted = 1;
        self.link.pause(HALT_TIME)?;
        self.lane.is_waiting(&obstacle);
        Ok(Some(obstacle))
    }
}
