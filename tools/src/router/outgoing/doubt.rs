//! Messages that a node may or may not have. Before another node gets anything, they move to a
//! queue of their own, and wait there for that node or for the operator.

use iqr::codec::Decoder;
use iqr::hub::{Header, Hub, Message, Properties, QueueConfig, Reader, Select, Transaction};
use iqr::{Error, ErrorKind};

use super::ledger::{self, Doubt, Ledger};
use super::operator::release_advice;
use super::sending::Window;
use crate::human::counted;
use crate::router::mark::Position;
use crate::serving::log;

pub const MESSAGES_IN_STEP: usize = 1024;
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
    let (hub, feed, mut window) = (ledger.hub, reader.info()?, Window::WIDEST);
    let name = ledger::doubt_queue(ledger.queue, label);
    let config = QueueConfig {
        description: format!("From {}, in doubt at {label}", ledger.queue),
        journaled: feed.config.journaled,
        max_readers: 1,
        ..QueueConfig::default()
    };
    let last = ledger.doubt(label)?.and_then(|doubt| doubt.last);
    let mut doubt = Doubt {
        last,
        feed: feed.name,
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
            let position = Position::of(feed.id, &message.header);
            position.encode(&mut origin);
            doubt.last = message.header.durable.then_some(position).or(doubt.last);
            copy.properties.origin = &origin;
            transaction.write(&writer, &copy)?;
        }
        acknowledge_all(&mut transaction, reader, &step)?;
        ledger.stage_doubt(&mut transaction, label, &doubt)?;
        transaction.commit()?;
    }
}

fn log_doubt(ledger: Ledger<'_>, route: &str, label: &str, count: usize) {
    if count > 0 {
        let messages = counted(count, "message");
        let name = ledger::doubt_queue(ledger.queue, label);
        let advice = release_advice(route);
        let cause =
            format!("in doubt: {messages}, kept on {name} until this node answers; {advice}");
        log::line(route, label, None, cause);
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
    ledger.calm(feed, label)?;
    log_doubt(ledger, route, label, count);
    Ok(())
}

/// Does that for nodes that the file no longer has, or no longer feeds from the same queue. Each
/// comes with its former feed.
pub fn set_aside_for_former_nodes<'a>(
    ledger: Ledger<'_>,
    route: &str,
    former: impl IntoIterator<Item = &'a (String, String)>,
) -> iqr::Result<()> {
    move_from_idle_feeds(ledger, former, |label, count| {
        log_doubt(ledger, route, label, count)
    })
}

/// For feeds that nobody reads, each with its node. `tell` gets the node and the count.
pub fn move_from_idle_feeds<'a>(
    ledger: Ledger<'_>,
    users: impl IntoIterator<Item = &'a (String, String)>,
    tell: impl Fn(&str, usize),
) -> iqr::Result<()> {
    for (feed, label) in users {
        if !ledger.is_calm(feed, label)? {
            let count = match ledger.hub.reader(feed) {
                Err(error) if error.kind() == ErrorKind::QueueNotFound => 0,
                reader => move_all(ledger, &mut reader?, label)?,
            };
            ledger.calm(feed, label)?;
            tell(label, count);
        }
    }
    Ok(())
}

/// A queue that was routed may be polled now.
pub fn prepare_for_polling(hub: &Hub, queue: &str) -> iqr::Result<()> {
    let ledger = Ledger { hub, queue };
    set_aside_for_former_nodes(ledger, queue, &ledger.users()?)
}

pub fn acknowledge_all(
    transaction: &mut Transaction,
    reader: &mut Reader,
    messages: &[Message],
) -> iqr::Result<()> {
    let mut sequences = messages.iter().map(|message| message.header.sequence);
    sequences.try_for_each(|sequence| transaction.acknowledge(reader, sequence))
}
