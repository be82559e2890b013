//! Streams one queue's messages over a link, many batches ahead of the confirmations.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use iqr::hub::{Hub, QueueConfig};
use iqr::{Error, ErrorKind};

use super::doubt::origin;
use super::feed::Feed;
use super::hop::{Hop, Trouble};
use super::progress::Progress;
use crate::router::board::State;
use crate::router::hubs::check_not_ended;
use crate::router::mark::Position;
use crate::router::net::Link;
use crate::router::wire::{BatchWriter, Frame, OUT_OF_TURN};
use crate::serving::log::Throttle;

/// Enough for a million short messages a second on a link with a round trip of a quarter second.
/// After a crash they say what may have been sent, so a later release must not lower them.
const WINDOW_MESSAGES: usize = 1 << 18;
const WINDOW_BYTES: usize = 32 << 20;
/// How long a node that we are leaving has to confirm.
const PARTING_TIME: Duration = Duration::from_secs(5);
const LOOK_AGAIN: Duration = Duration::from_secs(1);

/// What has been sent and not confirmed.
pub struct Window {
    pub messages: usize,
    bytes: usize,
    limits: (usize, usize),
}

impl Window {
    pub const WIDEST: Self = Self {
        messages: 0,
        bytes: 0,
        limits: (WINDOW_MESSAGES, WINDOW_BYTES),
    };

    /// A volatile queue must always have something to drop, and a held message is never dropped.
    fn of(queue: &QueueConfig) -> Self {
        let narrow = |widest: usize, limit: u64| match limit {
            1.. if queue.volatile => widest.min((limit as usize / 2).max(1)),
            _ => widest,
        };
        let limits = (
            narrow(WINDOW_MESSAGES, queue.max_messages),
            narrow(WINDOW_BYTES, queue.max_bytes),
        );
        Self {
            limits,
            ..Self::WIDEST
        }
    }

    pub fn has_room(&self) -> bool {
        self.messages < self.limits.0 && self.bytes < self.limits.1
    }

    pub fn add(&mut self, body_bytes: usize) {
        (self.messages, self.bytes) = (self.messages + 1, self.bytes + body_bytes);
    }

    fn remove(&mut self, body_bytes: usize) {
        (self.messages, self.bytes) = (self.messages - 1, self.bytes - body_bytes);
    }
}

struct Sent {
    /// On the queue that it is read from.
    sequence: u64,
    position: Position,
    body_bytes: u32,
    is_durable: bool,
}

pub struct Sender<'a> {
    hop: &'a Hop,
    hub: &'a Hub,
    link: &'a mut Link,
    feed: &'a mut Feed,
    progress: &'a mut Progress,
    max_body_bytes: usize,
    flight: VecDeque<Sent>,
    window: Window,
    full_lines: Throttle,
}

impl<'a> Sender<'a> {
    pub fn new(
        (hop, hub): (&'a Hop, &'a Hub),
        (link, max_body_bytes): (&'a mut Link, usize),
        feed: &'a mut Feed,
        progress: &'a mut Progress,
    ) -> Self {
        Self {
            window: Window::of(&feed.info.config),
            hop,
            hub,
            link,
            feed,
            progress,
            max_body_bytes,
            flight: VecDeque::new(),
            full_lines: Throttle::default(),
        }
    }

    /// Until `is_to_leave` says so, or a queue of messages in doubt is empty. Also tells whether
    /// the node may have messages that are still on the feed.
    pub fn run(mut self, is_to_leave: impl Fn() -> bool) -> (Result<(), Trouble>, bool) {
        let result = self.stream(is_to_leave);
        self.hop.gauge.change(|figures| figures.in_flight = 0);
        let is_refused = matches!(result, Err(Trouble::Refused(_)));
        (result, !self.flight.is_empty() && !is_refused)
    }

    fn stream(&mut self, is_to_leave: impl Fn() -> bool) -> Result<(), Trouble> {
        let watch = self.feed.reader.watch();
        let (mut leaving_since, mut obstacle) = (None, None);
        loop {
            self.hear()?;
            if is_to_leave() {
                leaving_since.get_or_insert_with(Instant::now);
            }
            let may_send = |sender: &Self| sender.window.has_room() && !sender.link.is_congested();
            let is_ending = leaving_since.is_some() || obstacle.is_some();
            let is_sending = !is_ending && may_send(self);
            if is_sending {
                match self.send_batch() {
                    Ok(true) => continue,
                    Ok(false) => {}
                    // Those before it are confirmed first, so that nothing is left in doubt.
                    Err(error) => {
                        obstacle = Some(error);
                        continue;
                    }
                }
            }
            if self.flight.is_empty() && (is_ending || is_sending && self.feed.is_doubt) {
                return obstacle.map_or(Ok(()), |error| Err(error.into()));
            }
            if leaving_since.is_some_and(|since| since.elapsed() >= PARTING_TIME) {
                return Err(Trouble::Lost(
                    "left without waiting any longer for a confirmation".into(),
                ));
            }
            let deadline = Instant::now() + LOOK_AGAIN;
            self.hop
                .halt
                .watch(is_sending.then_some(&watch), Some(deadline), || {
                    self.link.has_news()
                        || leaving_since.is_none() && is_to_leave()
                        || !is_ending && !is_sending && may_send(self)
                })?;
            if Instant::now() >= deadline {
                check_not_ended(&self.feed.reader)?;
            }
        }
    }

    /// False if there was nothing to send.
    fn send_batch(&mut self) -> iqr::Result<bool> {
        let (queue, is_doubt, limit) = (self.feed.info.id, self.feed.is_doubt, self.max_body_bytes);
        let (mut batch, mut any_durable) = (BatchWriter::default(), false);
        while self.window.has_room()
            && let Some(sent) = batch.take(&mut self.feed.reader, |found| {
                let header = found.header();
                if header.body_bytes > limit {
                    return Err(too_long(header.sequence, header.body_bytes, limit));
                }
                let copied = is_doubt.then(|| origin(&found.properties())).flatten();
                let sent = Sent {
                    sequence: header.sequence,
                    position: copied.unwrap_or(Position::of(queue, header)),
                    body_bytes: header.body_bytes as u32,
                    is_durable: header.durable,
                };
                Ok((sent.position, sent))
            })?
        {
            any_durable |= sent.is_durable;
            self.window.add(sent.body_bytes as usize);
            self.flight.push_back(sent);
        }
        if batch.is_empty() {
            return Ok(false);
        }
        // Or a power cut here could take back a message that the node has.
        self.progress.sync_if(self.hub, any_durable)?;
        self.link.send_bytes(batch.finish());
        self.show_flight();
        Ok(true)
    }

    fn show_flight(&self) {
        let count = self.flight.len() as u64;
        self.hop.gauge.change(|figures| figures.in_flight = count);
    }

    /// Deals with all that the node has said.
    fn hear(&mut self) -> Result<(), Trouble> {
        let (mut confirmed, mut waiting) = (0, None);
        let mut listen = || {
            while let Some(received) = self.link.receive()? {
                match received.frame()? {
                    Frame::Confirm(count) if confirmed + count as usize <= self.flight.len() => {
                        (confirmed, waiting) = (confirmed + count as usize, None);
                    }
                    Frame::Waiting(cause) => waiting = Some(cause),
                    Frame::Refused(refusal) => return Err(Trouble::Refused(refusal)),
                    _ => return Err(Trouble::Lost(OUT_OF_TURN.into())),
                }
            }
            Ok(())
        };
        let heard = listen();
        if confirmed > 0 {
            self.settle(confirmed)?;
        }
        if let Some(cause) = waiting {
            self.hop.gauge.set(State::Full, &cause, None);
            if self.full_lines.allows() {
                self.hop
                    .log(None, format_args!("the peer waits for room: {cause}"));
            }
        }
        heard
    }

    /// After an error the messages count as unconfirmed, so the next connection sorts them out.
    fn settle(&mut self, count: usize) -> iqr::Result<()> {
        let (mut transaction, mut mark) = (self.hub.transaction(), self.progress.mark);
        for sent in self.flight.range(..count) {
            transaction.acknowledge(&mut self.feed.reader, sent.sequence)?;
            mark.advance(sent.position, sent.is_durable);
        }
        let any_durable = mark.durable != self.progress.mark.durable;
        self.progress
            .commit(self.hub, transaction, mark, any_durable)?;
        for sent in self.flight.drain(..count) {
            self.window.remove(sent.body_bytes as usize);
        }
        self.hop.gauge.count(count);
        self.show_flight();
        Ok(())
    }
}

#[cold]
fn too_long(sequence: u64, bytes: usize, limit: usize) -> Error {
    let cause = format!(
        "message {sequence} has {bytes} bytes, and the peer takes {limit}; raise /LNGMAX there, \
         give it a DeadLetterQueue line, or take the message off with dqit"
    );
    Error::new(ErrorKind::MessageTooLarge, cause)
}
