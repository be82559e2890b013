//! Purging, moving and setting aside. None of them needs a reader's seat, and each message is on
//! exactly one queue whoever dies when.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::connection::{Connection, Purpose};
use super::{Browser, Header, Hub, Message, Outgoing, Writer};
use crate::queue::commit::Commit;
use crate::queue::parcel::Parcel;
use crate::{Error, ErrorKind, Result};

/// The usual name of a hub's dead-letter queue.
pub const DEAD_LETTERS: &str = "DEAD_LETTERS";
/// Both queues wait for no more than this.
const BATCH_MESSAGES: usize = 1024;
const BATCH_BYTES: usize = 1 << 20;

/// Which messages [`Hub::move_messages`] moves. Those written meanwhile stay.
#[derive(Debug, Clone)]
pub struct Move<'a> {
    pub sequences: RangeInclusive<u64>,
    pub max_messages: u64,
    /// Makes dead letters of them: they carry this reason, cut to 255 bytes, lose their own expiry, and
    /// are admitted beyond the other queue's limits on messages and bytes.
    pub reason: Option<&'a str>,
}

impl Move<'_> {
    pub const ALL: Move<'static> = Move {
        sequences: 0..=u64::MAX,
        max_messages: u64::MAX,
        reason: None,
    };
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Withdrawn {
    pub messages: u64,
    /// Those that stayed because a reader holds them.
    pub held: u64,
}

impl Hub {
    /// Removes the messages with these sequence numbers that are on the queue now, unless a
    /// reader holds them. They do not count as lost. `progress` is told how many have gone so far.
    pub fn purge(
        &self,
        queue: &str,
        sequences: RangeInclusive<u64>,
        mut progress: impl FnMut(u64),
    ) -> Result<Withdrawn> {
        let connection = Connection::open(&self.0, queue, Purpose::Browse)?;
        let (queue, mut messages) = (connection.queue()?, 0);
        let sequences = *sequences.start()..=queue.end().1.min(*sequences.end());
        loop {
            let purge = || queue.purge_some(&sequences);
            let (count, logged) = self.core().retry_after_cleaning(purge(), purge)?;
            if count == 0 {
                break;
            }
            messages += count;
            progress(messages);
            self.0.confirm(logged)?;
        }
        let held = connection.info()?.held();
        Ok(Withdrawn { messages, held })
    }

    /// Keeps their order and every field but the sequence number and the count of deliveries. It
    /// stops with `QueueFull` rather than have `to` discard anything. `progress` is told how many
    /// have moved so far.
    pub fn move_messages(
        &self,
        from: &str,
        to: &str,
        which: &Move<'_>,
        mut progress: impl FnMut(u64),
    ) -> Result<Withdrawn> {
        if from == to {
            let detail = format!("the messages are on queue {from} already");
            return Err(Error::new(ErrorKind::InvalidArgument, detail));
        }
        let (mut source, target) = (self.browser(from)?, self.writer(to)?);
        let last = *which
            .sequences
            .end()
            .min(&source.connection.queue()?.end().1);
        source.seek(*which.sequences.start());
        let (mut done, mut waiting) = (Withdrawn::default(), VecDeque::new());
        let mut batch = BATCH_MESSAGES;
        loop {
            if waiting.is_empty() {
                let wanted = (which.max_messages - done.messages).min(BATCH_MESSAGES as u64);
                done.held += gather(
                    &mut source,
                    |it| it.sequence <= last,
                    wanted as usize,
                    &mut waiting,
                )?;
            }
            let count = batch.min(waiting.len());
            if count == 0 {
                return Ok(done);
            }
            let messages = &waiting.make_contiguous()[..count];
            match transfer(&source.connection, &target, messages, which.reason) {
                Ok(()) => {
                    done.messages += count as u64;
                    progress(done.messages);
                    batch = (2 * batch).min(BATCH_MESSAGES);
                }
                // Whatever stands in the way, those before it can go.
                Err(error) if count > 1 && concerns_one_message(&error) => {
                    batch = count / 2;
                    continue;
                }
                Err(error) if error.kind() == ErrorKind::NotHeld => {}
                Err(error) => return Err(error),
            }
            waiting.drain(..count);
        }
    }
}

fn concerns_one_message(error: &Error) -> bool {
    use ErrorKind::{MessageTooLarge, NotHeld, QueueFull};
    matches!(error.kind(), NotHeld | QueueFull | MessageTooLarge) || error.is_lack_of_room()
}

/// Copies the next messages that nobody holds, while `is_within` says so. Gives the number of held ones that it passed.
fn gather(
    source: &mut Browser,
    is_within: impl Fn(&Header) -> bool,
    wanted: usize,
    copies: &mut VecDeque<Message>,
) -> Result<u64> {
    let (mut held, mut bytes) = (0, 0);
    while copies.len() < wanted && bytes < BATCH_BYTES {
        let goes_on = source.next_with(|delivery| {
            if !is_within(delivery.header()) {
                return Ok(false);
            }
            if delivery.is_held() {
                held += 1;
            } else {
                bytes += delivery.header().body_bytes;
                copies.push_back(delivery.to_message()?);
            }
            Ok(true)
        })?;
        if goes_on != Some(true) {
            break;
        }
    }
    Ok(held)
}

fn transfer(
    source: &Connection,
    target: &Writer,
    messages: &[Message],
    reason: Option<&str>,
) -> Result<()> {
    let (attachment, route) = (&source.attachment, target.route()?);
    let parcel = |message| {
        let mut parcel = Parcel::new(&moved(message, reason))?;
        route.settle_durability(&mut parcel).map(|()| parcel)
    };
    let parcels = messages.iter().map(parcel).collect::<Result<Vec<_>>>()?;
    let mut commit = Commit::new(&attachment.core);
    route.add_to(&mut commit, &parcels)?;
    commit.lose_nothing();
    let sequences = messages.iter().map(|message| message.header.sequence);
    commit.withdraw(source.queue()?, sequences);
    attachment.confirm(attachment.making_room(|| commit.run())?.logged)
}

/// It is durable if it was so, or if its new queue is journaled.
fn moved<'m>(message: &'m Message, reason: Option<&'m str>) -> Outgoing<'m> {
    let mut outgoing = message.to_outgoing();
    outgoing.durable = message.header.durable.then_some(true);
    if let Some(reason) = reason {
        outgoing.properties.set_reason(reason);
        outgoing.properties.expires = None;
        outgoing.beyond_limits = true;
    }
    outgoing
}

/// Moves a message that has had all its deliveries to its queue's dead-letter queue. Its like
/// that follow it go too, since a reader may have died holding thousands.
pub(super) fn set_spent_aside(source: &Arc<Connection>, first: Message) -> Result<()> {
    let (attachment, queue) = (&source.attachment, source.queue()?.name());
    let config = attachment.core.directory()?.require(&queue)?.1.config;
    let target = Writer::new(Connection::open(
        attachment,
        &config.dead_letters,
        Purpose::Write,
    )?);
    let deliveries = first.header.deliveries;
    let reason = match deliveries {
        1 => format!("read once and not acknowledged, on {queue}"),
        count => format!("read {count} times and not acknowledged, on {queue}"),
    };
    let mut browser = Browser::new(source.clone());
    browser.seek(first.header.sequence.saturating_add(1));
    let (mut run, is_alike) = (VecDeque::from([first]), |it: &Header| {
        it.deliveries == deliveries
    });
    // Damage to a later one is for its own turn.
    let _ = gather(&mut browser, is_alike, BATCH_MESSAGES, &mut run);
    let mut run = &*run.make_contiguous();
    loop {
        match transfer(source, &target, run, Some(&reason)) {
            Err(error) if run.len() > 1 && concerns_one_message(&error) => {
                run = &run[..run.len() / 2]
            }
            moved => return moved,
        }
    }
}
