//! Takes messages off a queue, and acknowledges each only once it is safe elsewhere.

use std::time::{Duration, Instant};

use iqr::hub::{Browser, Hub, Message, Reader, Select, Waiter, Watch};
use iqr::{Error, ErrorKind};

use super::{BATCH_BYTES, BATCH_MESSAGES};
use crate::failure::{Failure, Outcome, Status};
use crate::progress::Progress;
use crate::router::client::Client;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    No,
    /// For each next message.
    UpTo(Duration),
    Forever,
}

enum Way {
    Reader(Hub, Reader),
    Browser(Hub, Browser),
    Router(Client),
}

pub struct Source {
    way: Way,
    queue: String,
    /// How many it may hold before it hands them over.
    batch: usize,
    acknowledges: bool,
    /// A byte that the output cannot carry, and what to say of a message that has it.
    forbidden: Option<(u8, String)>,
    /// What was on the queue at the start, if that is known.
    pub depth: Option<u64>,
}

fn next_on(
    watch: Watch,
    wait: Wait,
    mut attempt: impl FnMut() -> iqr::Result<Option<Message>>,
) -> Outcome<Option<Message>> {
    let deadline = match wait {
        Wait::No => return Ok(attempt()?),
        Wait::UpTo(time) => Instant::now().checked_add(time),
        Wait::Forever => None,
    };
    Ok(Waiter::new().wait_for(&[&watch], deadline, attempt)?)
}

impl Source {
    fn new(way: Way, queue: &str, batch: usize, depth: Option<u64>) -> Self {
        Self {
            way,
            queue: queue.into(),
            batch,
            acknowledges: true,
            forbidden: None,
            depth,
        }
    }

    pub fn reading(hub: Hub, queue: &str) -> Outcome<Self> {
        let reader = hub.reader(queue)?;
        let info = reader.info()?;
        // If the output fails, every message in the batch has used up a delivery.
        let batch = match info.config.max_deliveries {
            0 => BATCH_MESSAGES,
            _ => 1,
        };
        Ok(Self::new(
            Way::Reader(hub, reader),
            queue,
            batch,
            Some(info.depth),
        ))
    }

    pub fn browsing(hub: Hub, queue: &str) -> Outcome<Self> {
        let (browser, depth) = (hub.browser(queue)?, hub.queue_info(queue)?.depth);
        Ok(Self::new(
            Way::Browser(hub, browser),
            queue,
            BATCH_MESSAGES,
            Some(depth),
        ))
    }

    pub fn through(client: Client, queue: &str) -> Self {
        Self::new(Way::Router(client), queue, 1, None)
    }

    pub fn one_at_a_time(&mut self) {
        self.batch = 1;
    }

    /// It stops before such a message, which is not even counted as read.
    pub fn stop_at(&mut self, byte: u8, cause: impl Into<String>) {
        self.forbidden = Some((byte, cause.into()));
    }

    /// The messages go back on the queue when this is dropped.
    pub fn never_acknowledge(&mut self) {
        self.acknowledges = false;
    }

    /// A remote hub's times are shown on this host's clock.
    pub fn hub_offset(&self) -> i64 {
        match &self.way {
            Way::Reader(hub, _) | Way::Browser(hub, _) => hub.time_offset(),
            Way::Router(_) => 0,
        }
    }

    /// Hands up to `wanted` messages to `save`, and gives their number.
    pub fn drain(
        &mut self,
        wanted: Option<u64>,
        wait: Wait,
        progress: &Progress,
        mut save: impl FnMut(&[Message]) -> Outcome,
    ) -> Outcome<u64> {
        let mut done = 0;
        while Some(done) != wanted {
            let room = wanted.map_or(u64::MAX, |wanted| wanted - done);
            let (batch, reading) = self.gather(room.min(self.batch as u64) as usize, wait);
            let Some(first) = batch.first() else {
                return reading.map(|()| done);
            };
            save(&batch).map_err(|failure| {
                let (sequence, queue) = (first.header.sequence, &self.queue);
                failure.advise(format_args!("message {sequence} stays on {queue}"))
            })?;
            self.acknowledge(&batch)?;
            done += batch.len() as u64;
            progress.set(done);
            reading?;
        }
        Ok(done)
    }

    /// It waits only for the first. Those before a failure are good.
    fn gather(&mut self, count: usize, wait: Wait) -> (Vec<Message>, Outcome) {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < count && bytes < BATCH_BYTES {
            match self.next(if batch.is_empty() { wait } else { Wait::No }) {
                Ok(Some(message)) => {
                    bytes += message.body.len();
                    batch.push(message);
                }
                Ok(None) => break,
                Err(failure) => return (batch, Err(failure)),
            }
        }
        (batch, Ok(()))
    }

    fn next(&mut self, wait: Wait) -> Outcome<Option<Message>> {
        let mut refusal = None;
        let mut check = |message: Message| match &self.forbidden {
            Some((byte, cause)) if message.body.contains(byte) => {
                let (sequence, queue) = (message.header.sequence, &self.queue);
                let cause = format!("{cause}; message {sequence} stays on {queue}");
                refusal = Some(Failure::new(Status::Failed, &cause));
                Err(Error::new(ErrorKind::InvalidArgument, cause))
            }
            _ => Ok(message),
        };
        let next = match &mut self.way {
            // Held even on an auto-acknowledge queue, since saving may fail.
            Way::Reader(_, reader) => next_on(reader.watch(), wait, || {
                reader.hold_with(&Select::FIRST, |found| check(found.to_message()?))
            }),
            Way::Browser(_, browser) => next_on(browser.watch(), wait, || {
                browser.next_with(|found| check(found.to_message()?))
            }),
            Way::Router(client) => client
                .fetch(wait != Wait::No)
                .and_then(|fetched| Ok(fetched.map(&mut check).transpose()?)),
        };
        refusal.map_or(next, Err)
    }

    fn acknowledge(&mut self, messages: &[Message]) -> Outcome {
        let mut sequences = messages.iter().map(|message| message.header.sequence);
        match &mut self.way {
            _ if !self.acknowledges => Ok(()),
            Way::Browser(..) => Ok(()),
            Way::Router(client) => sequences.try_for_each(|_| client.acknowledge()),
            Way::Reader(_, reader) if messages.len() == 1 => {
                Ok(sequences.try_for_each(|sequence| reader.acknowledge(sequence))?)
            }
            Way::Reader(hub, reader) => {
                let mut transaction = hub.transaction();
                sequences.try_for_each(|sequence| transaction.acknowledge(reader, sequence))?;
                transaction.commit().map_err(|error| match error.kind() {
                    ErrorKind::OutcomeUnknown => error.into(),
                    _ => Failure::from(error)
                        .advise("the last messages were saved, and stay on the queue too"),
                })
            }
        }
    }
}

/// The byte that follows each body on the output, and what to call it.
pub fn terminator(is_zero: bool) -> (u8, &'static str) {
    match is_zero {
        true => (0, "a zero byte"),
        false => (b'\n', "a line end"),
    }
}

/// Fails if the queue gave none, or fewer than were wanted. `thing` is what the command calls one.
pub fn check_count(queue: &str, thing: &str, count: u64, wanted: Option<u64>) -> Outcome {
    let cause = match (count, wanted) {
        (0, _) => format!("{queue} has no {thing} to read"),
        (_, Some(wanted)) if count < wanted => {
            format!("{queue} had only {count} of {wanted} {thing}s")
        }
        _ => return Ok(()),
    };
    Err(Failure::new(Status::NoMessage, cause))
}
