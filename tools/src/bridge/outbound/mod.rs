//! From a queue to a stream. A message is held until the stream confirms it, and then removed.

mod flight;
mod source;
mod verdict;

pub use source::Source;

use std::time::{Duration, Instant};

use async_nats::Subject;
use iqr::hub::{Message, Reader, Select};

use super::headers;
use super::lane::{Lane, Lull, Work};
use super::nats::{Inbox, Link, Stream};
use super::plan::StreamPlan;
use super::trouble::{Attempt, Trouble};
use crate::human::counted;
use crate::router::hubs::check_not_ended;
use flight::Flight;
use verdict::Verdict;

/// Below the 10,000 at which a server starts to drop what a stream has not yet taken.
const MOST_ON_THEIR_WAY: usize = 4096;
const SINGLES_AFTER_REFUSAL: usize = MOST_ON_THEIR_WAY;
/// Shorter than any election. After a longer silence one message goes ahead alone, so that a new
/// leader gets none whose forerunners have been lost.
const FRESH: Duration = Duration::from_millis(250);
const FULL_TIME: Duration = Duration::from_secs(1);
const IDLE_TIME: Duration = Duration::from_millis(250);

pub struct Outbound<S> {
    pub source: S,
    pub stream: StreamPlan,
    /// One message at a time, so that none can ever overtake.
    pub is_in_order: bool,
}

struct Sender<'a, S> {
    lane: &'a Lane,
    link: &'a Link,
    source: &'a mut S,
    reader: Reader,
    queue: (String, u64),
    stream: String,
    subject: Subject,
    /// With the setting that says so.
    longest: (usize, String),
    window: usize,
    inbox: Inbox,
    flight: Flight,
    /// In the stream, and still on the queue.
    confirmed: Vec<u64>,
    last_confirmation: Option<Instant>,
    singles_left: usize,
    /// Since the last confirmation.
    lull: Lull,
}

impl<S: Source> Work for Outbound<S> {
    fn attempt(&mut self, lane: &Lane, link: &Link) -> Attempt {
        let mut queue = self.source.open(lane)?;
        let stream = lane.stream(link, &self.stream)?;
        stream.check_takes_messages(link)?;
        loop {
            let mut sender = self.sender(lane, link, &queue, &stream)?;
            // Whatever has been confirmed is not sent again.
            sender.run().and(sender.settle())?;
            drop(sender);
            if lane.halt.is_asked() {
                return Ok(());
            }
            queue = self.source.open(lane)?;
        }
    }
}

impl<S: Source> Outbound<S> {
    fn sender<'a>(
        &'a mut self,
        lane: &'a Lane,
        link: &'a Link,
        queue: &str,
        stream: &Stream,
    ) -> Attempt<Sender<'a, S>> {
        let reader = lane
            .hub()
            .exclusive_reader(queue)?
            .ignoring_delivery_limit();
        let info = reader.info()?;
        if info.config.reader_only {
            return Err(Trouble(format!(
                "queue {queue} is reader-only, and would drop what is written while the servers are away"
            )));
        }
        let window = match info.config.max_messages as usize {
            _ if self.is_in_order => 1,
            // A held message cannot make room, and the queue's writers count on that.
            limit @ 1.. if info.config.volatile => (limit / 2).clamp(1, MOST_ON_THEIR_WAY),
            _ => MOST_ON_THEIR_WAY,
        };
        Ok(Sender {
            lane,
            link,
            source: &mut self.source,
            reader,
            queue: (info.name, info.id),
            stream: stream.name.clone(),
            subject: self.stream.subject.as_str().into(),
            longest: stream.longest_message(link),
            window,
            inbox: link.inbox()?,
            flight: Flight::default(),
            confirmed: Vec::new(),
            last_confirmation: None,
            singles_left: 0,
            lull: Lull::new(),
        })
    }
}

impl<S: Source> Sender<'_, S> {
    fn run(&mut self) -> Attempt {
        loop {
            let is_halting = self.lane.halt.is_asked() || self.source.wants_reopening();
            if !is_halting {
                self.send_more()?;
            }
            // The servers work on those while the hub's disk works on the last.
            self.link.drive()?;
            self.settle()?;
            match self.flight.is_empty() {
                true if is_halting => return Ok(()),
                true => self.idle()?,
                false => self.collect()?,
            }
        }
    }

    fn present_window(&self) -> usize {
        let is_fresh = self
            .last_confirmation
            .is_some_and(|last| last.elapsed() < FRESH);
        if is_fresh && self.singles_left == 0 {
            self.window
        } else {
            1
        }
    }

    fn send_more(&mut self) -> Attempt {
        let window = self.present_window();
        while self.flight.has_room(window)
            && let Some(message) = self
                .reader
                .hold_with(&Select::FIRST, |it| it.to_message())?
        {
            self.singles_left = self.singles_left.saturating_sub(1);
            self.send(message)?;
        }
        Ok(())
    }

    fn send(&mut self, message: Message) -> Attempt {
        let (headers, header_bytes) = headers::of(
            &message,
            self.queue.1,
            &self.lane.bridge.plan.node,
            self.source.stale_after(),
        );
        let (bytes, (limit, setting)) = (header_bytes + message.body.len(), &self.longest);
        let subject = match self.source.subject(&message) {
            Ok(_) if bytes > *limit => Err(format!(
                "it has {bytes} bytes with its headers, and {setting} allows {limit}"
            )),
            subject => subject,
        };
        let subject = match subject {
            Ok(subject) => subject.map_or_else(|| self.subject.clone(), Subject::from),
            Err(cause) => return self.set_aside(&message, &cause),
        };
        let number = self.flight.add(message.header.sequence, bytes);
        let reply = format!("{}.{number}", self.inbox.subject);
        self.link
            .send(subject, Some(reply), headers, message.body.into())
    }

    fn set_aside(&mut self, message: &Message, cause: &str) -> Attempt {
        let reason = format!("not sent from {}: {cause}", self.queue.0);
        let mut transaction = self.lane.hub().transaction();
        self.source
            .set_aside(self.lane, &mut transaction, message, &reason)?;
        transaction.acknowledge(&mut self.reader, message.header.sequence)?;
        transaction.commit()?;
        self.source.has_set_aside();
        self.lane.log_dead_letter(&reason);
        Ok(())
    }

    /// Waits for an answer, and takes all that have come. After a refusal it waits for the rest too.
    fn collect(&mut self) -> Attempt {
        let (mut patience, mut refusal, mut first_refused) = (self.link.timeout, None, u64::MAX);
        while !self.flight.is_empty() {
            let Some(answer) = self.link.receive(&mut self.inbox, patience)? else {
                match patience.is_zero() {
                    true => break,
                    false => {
                        return Err(self
                            .link
                            .silence(&format!("a message for stream {}", self.stream)));
                    }
                }
            };
            let Some(sequence) = self.flight.answer(&answer) else {
                continue;
            };
            match verdict::of(&answer, &self.stream)? {
                Verdict::Stored => self.confirmed.push(sequence),
                Verdict::NotNow(cause) => {
                    self.reader.put_back(sequence)?;
                    refusal.get_or_insert(cause);
                    first_refused = first_refused.min(sequence);
                }
            }
            patience = if refusal.is_some() {
                self.link.timeout
            } else {
                Duration::ZERO
            };
        }
        let overtakers = self
            .confirmed
            .iter()
            .filter(|&&it| it > first_refused)
            .count();
        if overtakers != 0 {
            self.lane.log(format_args!(
                "{} overtook one that was refused",
                counted(overtakers, "message")
            ));
        }
        match refusal {
            None => {
                (self.last_confirmation, self.lull) = (Some(Instant::now()), Lull::new());
                self.lane.is_working();
                Ok(())
            }
            Some(cause) => self.hold_back(&cause),
        }
    }

    /// While readers make room in a full stream, any message could get in before those ahead of it.
    fn hold_back(&mut self, cause: &str) -> Attempt {
        self.singles_left = SINGLES_AFTER_REFUSAL;
        self.settle()?;
        if self.lull.has_lasted(FULL_TIME) {
            self.lane.is_waiting(cause);
        }
        self.lull.pause(self.link)
    }

    fn settle(&mut self) -> Attempt {
        if self.confirmed.is_empty() {
            return Ok(());
        }
        let mut transaction = self.lane.hub().transaction();
        for sequence in self.confirmed.drain(..) {
            transaction.acknowledge(&mut self.reader, sequence)?;
        }
        Ok(transaction.commit()?)
    }

    fn idle(&mut self) -> Attempt {
        let (halt, own) = (&self.lane.halt, self.reader.watch());
        if own.is_ready()? {
            return Ok(());
        }
        self.lane.is_working();
        let other = self.source.refill(self.lane, self.present_window())?;
        if self.source.wants_reopening() {
            return Ok(());
        }
        let watches = Vec::from_iter([&own].into_iter().chain(&other));
        let is_over = || {
            let is_ready = watches
                .iter()
                .try_fold(false, |any, it| iqr::Result::Ok(any || it.is_ready()?))?;
            Ok((is_ready || halt.is_asked()).then_some(()))
        };
        if halt
            .waiter
            .wait_for(&watches, Some(Instant::now() + IDLE_TIME), is_over)?
            .is_none()
        {
            check_not_ended(&self.reader)?;
        }
        Ok(())
    }
}
