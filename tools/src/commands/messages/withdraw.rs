//! `iqr move`, `set-aside` and `purge`.

use std::thread;
use std::time::{Duration, Instant};

use clap::Parser;
use iqr::ErrorKind;
use iqr::hub::{Hub, Move, Withdrawn};
use serde_json::json;

use super::dead_letter_queue;
use crate::ask::Consent;
use crate::commands::names::{WhichHub, existing_queue};
use crate::escape::field;
use crate::failure::{Failure, Outcome, Status, notice};
use crate::human::counted;
use crate::progress::Progress;
use crate::report::Style;
use crate::watch::describe;

/// A reader that crashes and is restarted at once holds its message for part of each round.
const PATIENCE_WITH_READER: Duration = Duration::from_secs(2);

/// Moves messages to another queue of the hub, in order and with all their fields
#[derive(Parser)]
#[command(after_help = "\
Each message is on exactly one of the queues, whatever fails when. It stops rather than make TO
discard anything. Messages that a reader holds stay.

Exit status 4: no message was moved.")]
pub struct MoveMessages {
    /// The queue that has them
    from: String,
    /// The queue that gets them
    to: String,
    /// Only the N oldest
    #[arg(short = 'n', long, value_name = "N")]
    count: Option<u64>,
    /// Only the message with this sequence number
    #[arg(long, value_name = "N", conflicts_with = "count")]
    sequence: Option<u64>,
    #[command(flatten)]
    hub: WhichHub,
    #[command(flatten)]
    style: Style,
}

/// Moves a message that keeps killing its reader to a dead-letter queue
#[derive(Parser)]
#[command(after_help = "\
`iqr move` brings it back. To have this done by itself, see iqr modify --max-deliveries.

Exit status 4: there is no such message. 5: a reader holds it.")]
pub struct SetAside {
    /// The queue
    queue: String,
    /// The message [default: of the first 1,000, the one that was read most often; or else the oldest]
    #[arg(long, value_name = "N")]
    sequence: Option<u64>,
    /// Where it goes; made if it is missing [default: the queue's own dead-letter queue, or DEAD_LETTERS]
    #[arg(long, value_name = "QUEUE")]
    to: Option<String>,
    /// A note that goes with it
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    hub: WhichHub,
    #[command(flatten)]
    style: Style,
}

/// Throws a queue's messages away
#[derive(Parser)]
#[command(
    after_help = "Messages that a reader holds stay, and so do those that come after the question."
)]
pub struct Purge {
    /// The queue
    queue: String,
    /// Only the message with this sequence number
    #[arg(long, value_name = "N")]
    sequence: Option<u64>,
    #[command(flatten)]
    hub: WhichHub,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    style: Style,
}

fn held_note(done: Withdrawn) -> String {
    match done.held {
        0 => String::new(),
        held => format!("; {held} that a reader holds stayed"),
    }
}

/// Runs `work`, and if that fails says how far it got.
fn with_progress(
    verb: &'static str,
    total: u64,
    work: impl FnOnce(&dyn Fn(u64)) -> iqr::Result<Withdrawn>,
) -> Outcome<Withdrawn> {
    let progress = Progress::of_messages(verb, Some(total));
    work(&|done| progress.set(done)).map_err(|error| {
        let (done, verb) = (counted(progress.done(), "message"), verb.to_lowercase());
        match error.kind() {
            ErrorKind::InvalidArgument => error.into(),
            ErrorKind::OutcomeUnknown => {
                Failure::from(error).advise(format_args!("at least {done} {verb}"))
            }
            _ => Failure::from(error).advise(format_args!("{done} {verb}, and the rest stay")),
        }
    })
}

pub fn move_messages(order: &MoveMessages) -> Outcome {
    let hub = order.hub.attach()?;
    let (from, to) = (
        existing_queue(&hub, &order.from)?,
        existing_queue(&hub, &order.to)?,
    );
    let which = Move {
        sequences: order.sequence.map_or(Move::ALL.sequences, |it| it..=it),
        max_messages: order.count.filter(|&it| it > 0).unwrap_or(u64::MAX),
        reason: None,
    };
    let total = hub.queue_info(&from)?.depth.min(which.max_messages);
    let done = with_progress("Moved", total, |progress| {
        hub.move_messages(&from, &to, &which, progress)
    })?;
    let count = counted(done.messages, "message");
    order.style.print(
        || json!({"from": from, "to": to, "moved": done.messages, "held": done.held}),
        || {
            format!(
                "Moved {count} from {} to {}{}\n",
                field(&from),
                field(&to),
                held_note(done)
            )
        },
    )?;
    match done.messages {
        0 => Err(Failure::new(Status::NoMessage, "")),
        _ => Ok(()),
    }
}

pub fn purge(purge: &Purge) -> Outcome {
    let hub = purge.hub.attach()?;
    let queue = existing_queue(&hub, &purge.queue)?;
    let info = hub.queue_info(&queue)?;
    purge.consent.obtain(|| {
        let count = match purge.sequence {
            Some(sequence) => format!("message {sequence}"),
            None => counted(info.depth.saturating_sub(info.held()), "message"),
        };
        Ok(format!(
            "throw away {count} on queue {queue} of hub {}",
            hub.name()
        ))
    })?;
    let done = with_progress("Purged", info.depth, |progress| {
        let sequences = purge.sequence.map_or(0..=info.last_sequence, |it| it..=it);
        hub.purge(&queue, sequences, progress)
    })?;
    if let Some(sequence) = purge.sequence.filter(|_| done.messages == 0) {
        let cause = format!("{queue} has no message {sequence}, or a reader holds it");
        return Err(Failure::new(Status::NoMessage, cause));
    }
    let count = counted(done.messages, "message");
    purge.style.print(
        || json!({"queue": queue, "purged": done.messages, "held": done.held}),
        || format!("Purged {count} from {}{}\n", field(&queue), held_note(done)),
    )
}

/// A reader that goes by priority or by id may have choked on any message.
fn likely_culprit(hub: &Hub, queue: &str) -> Outcome<Option<u64>> {
    let (mut browser, mut culprit) = (hub.browser(queue)?, None);
    for _ in 0..1000 {
        let Some(header) = browser.next_with(|delivery| Ok(*delivery.header()))? else {
            break;
        };
        if culprit.is_none_or(|(deliveries, _)| header.deliveries > deliveries) {
            culprit = Some((header.deliveries, header.sequence));
        }
    }
    Ok(culprit.map(|(_, sequence)| sequence))
}

pub fn set_aside(order: &SetAside) -> Outcome {
    let hub = order.hub.attach()?;
    let queue = existing_queue(&hub, &order.queue)?;
    let sequence = match order.sequence {
        None => likely_culprit(&hub, &queue)?,
        given => given,
    };
    let sequence = sequence.ok_or(Failure::new(Status::NoMessage, format!("{queue} is empty")))?;
    let is_there = || {
        let mut browser = hub.browser(&queue)?;
        browser.seek(sequence);
        match browser.next_with(|delivery| Ok(delivery.header().sequence))? {
            Some(found) if found == sequence => Ok(()),
            _ => Err(Failure::new(
                Status::NoMessage,
                format!("{queue} has no message {sequence}"),
            )),
        }
    };
    is_there()?;
    let own = Some(hub.queue_info(&queue)?.config.dead_letters).filter(|it| !it.is_empty());
    let to = dead_letter_queue(&hub, &queue, order.to.as_deref().or(own.as_deref()), notice)?;
    let note = order
        .reason
        .as_ref()
        .map_or(String::new(), |it| format!(": {it}"));
    let which = Move {
        sequences: sequence..=sequence,
        max_messages: 1,
        reason: Some(&format!("set aside from {queue}{note}")),
    };
    let deadline = Instant::now() + PATIENCE_WITH_READER;
    while hub.move_messages(&queue, &to, &which, |_| ())?.messages == 0 {
        is_there()?;
        if Instant::now() > deadline {
            let readers = describe::readers(&hub.queue_info(&queue)?);
            let cause = format!("a reader holds message {sequence}: {readers}");
            return Err(Failure::new(Status::FullOrInUse, cause).advise("end that process first"));
        }
        thread::sleep(Duration::from_millis(2));
    }
    order.style.print(
        || json!({"from": queue, "to": to, "sequence": sequence}),
        || {
            format!(
                "Moved message {sequence} from {} to {}\n",
                field(&queue),
                field(&to)
            )
        },
    )
}
