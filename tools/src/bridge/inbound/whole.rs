//! A lane that gets all of a subject's messages, once each and in order.
//!
//! A consumer sends what went astray again only later, behind newer messages. So whenever its
//! deliveries do not follow on, the lane reads what is missing from the stream itself.

use std::time::Duration;

use iqr::codec::{Decoder, Encoder};
use iqr::hub::{Timestamp, Transaction};

use super::{HALT_TIME, Sink, commit_some, position_key, unreadable};
use crate::bridge::lane::{Lane, Lull, Work};
use crate::bridge::nats::{Consumer, Delivery, Link, Stored, Stream};
use crate::bridge::plan::{ConsumerPlan, StreamPlan};
use crate::bridge::trouble::{Attempt, Trouble};

const PULLED_AT_ONCE: usize = 8192;
/// With so many at once the lane is behind, and the next are best parsed while these are committed.
const WORTH_A_THREAD: usize = 256;
const READ_AT_ONCE: (usize, usize) = (256, 8 << 20);
const FULL_TIME: Duration = Duration::from_secs(1);

pub struct WholeInbound<S> {
    pub sink: S,
    /// For the position's key.
    pub queue: String,
    pub stream: StreamPlan,
    pub consumer: ConsumerPlan,
}

/// The queue has had every message up to `sequence`, and none that is newer than `time`.
#[derive(Clone, Copy, Default)]
struct Position {
    sequence: u64,
    time: u64,
}

impl Position {
    /// A stream that is made anew, or loses its end in a power cut, uses its numbers again.
    fn covers(self, message: &Stored) -> bool {
        message.sequence <= self.sequence && message.time <= Timestamp(self.time)
    }

    /// Leaders' clocks differ, so times may go back.
    fn after(self, messages: &[&Stored]) -> Self {
        messages.iter().fold(self, |before, message| Self {
            sequence: message.sequence,
            time: before.time.max(message.time.0),
        })
    }
}

struct Receiver<'a, S> {
    lane: &'a Lane,
    link: &'a Link,
    sink: &'a mut S,
    stream: Stream,
    filter: &'a str,
    key: Vec<u8>,
    position: Position,
    /// The number that the consumer's next delivery bears if none goes astray.
    next_number: Option<u64>,
    /// All that the consumer has delivered so far is on the queue, or about to be.
    is_in_step: bool,
}

impl<S: Sink> Work for WholeInbound<S> {
    fn attempt(&mut self, lane: &Lane, link: &Link) -> Attempt {
        let received = self.sink.open(lane).and_then(|()| self.receive(lane, link));
        self.sink.close();
        received
    }
}

impl<S: Sink> WholeInbound<S> {
    fn receive(&mut self, lane: &Lane, link: &Link) -> Attempt {
        let stream = lane.stream(link, &self.stream)?;
        let consumer = Consumer::find_or_make(link, &stream, &self.consumer, false)?;
        let key = position_key("in", &self.queue, &stream.name, &self.consumer);
        let decode = |stored: Vec<u8>| {
            let mut fields = Decoder(&stored);
            Some(Position {
                sequence: fields.u64()?,
                time: fields.u64()?,
            })
        };
        let position = match lane.hub().get(&key)? {
            Some(stored) => decode(stored).ok_or_else(|| unreadable(&key))?,
            None => Position {
                sequence: consumer.progress().map_or(0, |(_, floor)| floor),
                time: 0,
            },
        };
        Receiver {
            lane,
            link,
            sink: &mut self.sink,
            stream,
            filter: &self.consumer.filter,
            key,
            position,
            next_number: None,
            is_in_step: false,
        }
        .run(consumer)
    }
}

impl<S: Sink> Receiver<'_, S> {
    fn run(mut self, mut consumer: Consumer<'_>) -> Attempt {
        if let Some((delivered, _)) = consumer.progress() {
            self.check_position()?;
            self.read_before(delivered + 1)?;
            let mut had = consumer.unacknowledged(&self.stream, self.filter)?;
            had.retain(|it| self.position.covers(&it.stored));
            self.acknowledge(&consumer, &had)?;
        }
        self.lane.is_working();
        let mut ahead = Vec::new();
        while !self.lane.halt.is_asked() {
            consumer.pull(PULLED_AT_ONCE)?;
            let deliveries = match std::mem::take(&mut ahead) {
                none if none.is_empty() => consumer.receive(HALT_TIME)?,
                some => some,
            };
            self.sink.check()?;
            if deliveries.is_empty() {
                continue;
            }
            // The servers work on the next while the hub's disk works on these.
            consumer.pull(PULLED_AT_ONCE)?;
            self.link.drive()?;
            let has_taken_all;
            (has_taken_all, ahead) = match deliveries.len() {
                ..WORTH_A_THREAD => (self.take(&deliveries)?, Vec::new()),
                _ => consumer.receive_during(PULLED_AT_ONCE, || self.take(&deliveries))?,
            };
            if has_taken_all {
                self.acknowledge(&consumer, &deliveries)?;
            }
        }
        Ok(())
    }

    /// False if a halt has cut it short.
    fn take(&mut self, deliveries: &[Delivery]) -> Attempt<bool> {
        let (mut run, mut end) = (Vec::new(), self.position);
        let is_dense = self.stream.has_only(self.filter);
        for delivery in deliveries {
            let message = &delivery.stored;
            let follows_on = self.next_number.replace(delivery.number + 1) == Some(delivery.number);
            self.is_in_step &= follows_on;
            let is_next = message.sequence == end.sequence + 1
                || message.sequence > end.sequence && self.is_in_step && !is_dense;
            if !follows_on || !is_next && !end.covers(message) {
                self.deliver(&std::mem::take(&mut run))?;
                self.come_up_to(delivery)?;
                end = self.position;
            }
            if self.lane.halt.is_asked() {
                // What `deliver` has left must not be passed over.
                return Ok(false);
            }
            if message.sequence > end.sequence {
                run.push(message);
                end = end.after(&[message]);
            }
            self.is_in_step |= delivery.is_first;
        }
        self.deliver(&run).map(|()| true)
    }

    fn acknowledge(&self, consumer: &Consumer<'_>, deliveries: &[Delivery]) -> Attempt {
        let mut done = deliveries
            .iter()
            .filter(|it| it.stored.sequence <= self.position.sequence);
        let acknowledge = |it: &Delivery| consumer.acknowledge(&it.receipt, None);
        match consumer.takes_one_for_all() {
            true => done
                .max_by_key(|it| it.stored.sequence)
                .map_or(Ok(()), acknowledge),
            false => done.try_for_each(acknowledge),
        }
    }

    /// Makes sure of the position, and gets all that lies between it and this delivery.
    fn come_up_to(&mut self, delivery: &Delivery) -> Attempt {
        let message = &delivery.stored;
        // Where a consumer starts is its maker's choice.
        if self.position.time == 0 && delivery.number == 1 {
            self.position.sequence = message.sequence - 1;
        }
        self.check_position()?;
        let is_had = self.position.covers(message) || self.position.time == 0;
        if message.sequence <= self.position.sequence && !is_had
            || !self.read_before(message.sequence)?
        {
            let (stream, sequence) = (&self.stream.name, message.sequence);
            return Err(Trouble(format!(
                "stream {stream} does not show message {sequence}, which it has delivered"
            )));
        }
        Ok(())
    }

    /// Goes back to the stream's first message that is newer than any that the queue has had.
    fn check_position(&mut self) -> Attempt {
        let Position { sequence, time } = self.position;
        let first_from = |from| self.stream.next(self.link, self.filter, from);
        let is_had = |found: &Stored| self.position.covers(found);
        if time == 0 || first_from(sequence)?.is_some_and(|found| is_had(&found)) {
            return Ok(());
        }
        let (mut low, mut high) = (1, sequence);
        while low < high {
            let middle = low + (high - low) / 2;
            match first_from(middle)?.filter(is_had) {
                Some(had) => low = had.sequence + 1,
                None => high = middle,
            }
        }
        if let Some(newer) = first_from(low)?.filter(|it| it.sequence <= sequence && !is_had(it)) {
            self.position.sequence = newer.sequence - 1;
            self.lane.log(format_args!(
                "stream {} is new or has lost messages, since it had reached {sequence}; going on with its message {}",
                self.stream.name, newer.sequence
            ));
        }
        Ok(())
    }

    /// Delivers the stream's messages after the position and before `end`. False if it shows none from `end` on.
    fn read_before(&mut self, end: u64) -> Attempt<bool> {
        let (mut run, mut bytes, mut next) = (Vec::new(), 0, self.position.sequence + 1);
        let mut has_reached = true;
        while next < end && !self.lane.halt.is_asked() {
            match self.stream.next(self.link, self.filter, next)? {
                Some(message) if message.sequence < end => {
                    (next, bytes) = (message.sequence + 1, bytes + message.body.len());
                    run.push(Stored {
                        is_garbled: false,
                        ..message
                    });
                }
                found => (next, has_reached) = (end, found.is_some()),
            }
            if next >= end || run.len() >= READ_AT_ONCE.0 || bytes >= READ_AT_ONCE.1 {
                self.deliver(&Vec::from_iter(&run))?;
                (run, bytes) = (Vec::new(), 0);
            }
        }
        Ok(has_reached)
    }

    /// Waits for room. It leaves some undelivered only if the lane is halting.
    fn deliver(&mut self, mut messages: &[&Stored]) -> Attempt {
        let (mut lull, mut stride) = (Lull::new(), messages.len());
        while !messages.is_empty() {
            let (position, key) = (self.position, &self.key);
            let note = |transaction: &mut Transaction, count: usize| {
                let (Position { sequence, time }, mut value) =
                    (position.after(&messages[..count]), Vec::new());
                value.u64(sequence).u64(time);
                transaction.set(key, &value)
            };
            match commit_some(
                self.lane,
                self.sink,
                &messages[..stride.min(messages.len())],
                note,
            )? {
                Ok(count) => {
                    self.position = position.after(&messages[..count]);
                    (messages, lull, stride) = (&messages[count..], Lull::new(), 2 * count);
                    self.lane.is_working();
                }
                Err(_) if self.lane.halt.is_asked() => break,
                Err(obstacle) => {
                    if lull.has_lasted(FULL_TIME) {
                        self.lane.is_waiting(&obstacle);
                    }
                    lull.pause(self.link)?;
                    stride = 1;
                }
            }
        }
        Ok(())
    }
}
