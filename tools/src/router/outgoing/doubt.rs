//! Messages that a node may or may not have. Before another node gets anything, they move to a
//! queue of their own, and wait there for that node or for the operator.

use iqr::codec::Decoder;
use iqr::hub::{
    Header, Hub, Message, Outgoing, Properties, QueueConfig, Reader, Select, Transaction,
};
use iqr::{Error, ErrorKind};

use super::ledger::{self, Ledger};
use super::sending::Window;
use crate::commands::counted;
use crate::router::log;
use crate::router::mark::Position;

const MESSAGES_IN_STEP: usize = 1024;
const BYTES_IN_STEP: usize = 1 << 20;

/// A copy on a node's queue keeps the position that it was sent under.
pub fn origin(properties: &Properties<'_>) -> Option<Position> {
    Position::decode(&mut Decoder(properties.origin))
}

/// Holds the next few messages, for as long as `is_wanted` says so.
pub fn next_step(
    reader: &mut Reader,
    most: usize,
    mut is_wanted: impl FnMut(&Header) -> bool,
) -> iqr::Result<Vec<Message>> {
    let (mut step, mut bytes) = (Vec::new(), 0);
    while step.len() < most && bytes < BYTES_IN_STEP {
        let taken = reader.hold_with(&Select::FIRST, |found| match is_wanted(found.header()) {
            true => found.to_message(),
            false => Err(Error::new(ErrorKind::NotHeld, "it is not wanted")),
        });
        match taken {
            Ok(Some(message)) => {
                bytes += message.body.len();
                step.push(message);
            }
            Err(error) if error.kind() != ErrorKind::NotHeld => return Err(error),
            _ => break,
        }
    }
    Ok(step)
}

/// Gives the count. A message that has never been read cannot have been sent, nor one past the window.
fn move_all(ledger: Ledger<'_>, reader: &mut Reader, label: &str) -> iqr::Result<usize> {
    let (hub, feed, mut window) = (ledger.hub, reader.info()?, Window::default());
    let name = ledger::doubt_queue(ledger.queue, label);
    let config = QueueConfig {
        description: format!("From {}, in doubt at {label}", ledger.queue),
        journaled: feed.config.journaled,
        max_readers: 1,
        ..QueueConfig::default()
    };
    loop {
        let step = next_step(reader, MESSAGES_IN_STEP, |header| {
            let may_be_there = window.has_room() && (header.deliveries > 1 || header.recovered);
            if may_be_there {
                window.add(header.body_bytes);
            }
            may_be_there
        })?;
        if step.is_empty() {
            return Ok(window.messages);
        }
        hub.add_queue(&name, &config)?;
        let (writer, mut transaction) = (hub.writer(&name)?, hub.transaction());
        for message in &step {
            let (mut copy, mut origin) = (message.to_outgoing(), Vec::new());
            Position::of(feed.id, &message.header).encode(&mut origin);
            copy.properties.origin = &origin;
            transaction.write(&writer, &copy)?;
        }
        acknowledge_all(&mut transaction, reader, &step)?;
        ledger.stage_doubt(&mut transaction, label, &feed.name)?;
        transaction.commit()?;
    }
}

/// `reader` is the one reader of `feed`.
pub fn set_aside(
    ledger: Ledger<'_>,
    route: &str,
    (feed, reader): (&str, &mut Reader),
    label: &str,
) -> iqr::Result<()> {
    let count = move_all(ledger, reader, label)?;
    ledger.calm(feed)?;
    if count > 0 {
        let (messages, name) = (
            counted(count, "message"),
            ledger::doubt_queue(ledger.queue, label),
        );
        let advice = format!("tcpiqr /RELEASE={route} sends them on without it");
        log::line(
            route,
            label,
            None,
            format_args!("in doubt: {messages}, kept on {name} until this node answers; {advice}"),
        );
    }
    Ok(())
}

/// Does that for nodes that the file no longer has, or no longer feeds from the same queue.
/// `is_current` gets a feed and a node.
pub fn set_aside_for_former_nodes(
    hub: &Hub,
    queue: &str,
    route: &str,
    is_current: impl Fn(&str, &str) -> bool,
) -> iqr::Result<()> {
    let ledger = Ledger { hub, queue };
    for (feed, label) in ledger.users()? {
        if is_current(&feed, &label) || ledger.doubtful_node(&feed, &label)?.is_none() {
            continue;
        }
        match hub.reader(&feed) {
            Err(error) if error.kind() == ErrorKind::QueueNotFound => ledger.calm(&feed)?,
            reader => set_aside(ledger, route, (&feed, &mut reader?), &label)?,
        }
    }
    Ok(())
}

/// Puts a route's messages in doubt behind those that wait, each with its reason. Gives each node
/// that had some, and how many.
pub fn release(hub: &Hub, queue: &str) -> iqr::Result<Vec<(String, usize)>> {
    let mut released = Vec::new();
    for (label, feed) in (Ledger { hub, queue }).doubts()? {
        let name = ledger::doubt_queue(queue, &label);
        if ledger::depth(hub, &name)? == 0 {
            continue;
        }
        let (mut reader, writer, mut count) = (hub.reader(&name)?, hub.writer(&feed)?, 0);
        let reason = format!("released by the operator; it may be at {label} too");
        while let step @ [_, ..] = &next_step(&mut reader, MESSAGES_IN_STEP, |_| true)?[..] {
            let mut transaction = hub.transaction();
            for message in step {
                transaction.write(&writer, &released_copy(message, &reason))?;
            }
            acknowledge_all(&mut transaction, &mut reader, step)?;
            transaction.commit()?;
            count += step.len();
        }
        released.push((label, count));
    }
    hub.sync()?;
    Ok(released)
}

fn released_copy<'a>(message: &'a Message, reason: &'a str) -> Outgoing<'a> {
    let mut copy = message.to_outgoing();
    (copy.beyond_limits, copy.properties.origin) = (true, &[]);
    if copy.properties.reason.is_empty() {
        copy.properties.reason = reason.as_bytes();
    }
    copy
}

pub fn acknowledge_all(
    transaction: &mut Transaction,
    reader: &mut Reader,
    messages: &[Message],
) -> iqr::Result<()> {
    let mut sequences = messages.iter().map(|message| message.header.sequence);
    sequences.try_for_each(|sequence| transaction.acknowledge(reader, sequence))
}
