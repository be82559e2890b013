//! The operator's decisions. They go through the hub, so they take its rights, and work whether the router runs or not.

use iqr::hub::{Delivery, Hub, Message, Outgoing};
use iqr::{Error, ErrorKind};

use super::backlog;
use super::doubt::{MESSAGES_IN_STEP, acknowledge_all, move_from_idle_feeds, next_step};
use super::ledger::{self, Ledger};
use crate::router::config::{Destination, channel_of};

/// What an operator types for [`resume`].
pub fn resume_command(route: &str) -> String {
    command(route, "RESUME", "RESET")
}

/// What an operator types for [`release`].
pub fn release_command(route: &str) -> String {
    command(route, "RELEASE", "RESOLVE")
}

/// How to do without a node that has messages in doubt.
pub fn release_advice(route: &str) -> String {
    let effect = channel_of(route).map_or("sends them on", |_| "decides");
    format!("{} {effect} without it", release_command(route))
}

fn command(route: &str, qualifier: &str, mqsc_verb: &str) -> String {
    match channel_of(route) {
        Some(channel) => format!("{mqsc_verb} CHANNEL('{channel}')"),
        None => format!("tcpiqr FILE /{qualifier}={route}"),
    }
}

/// Lets a stopped route go on from where its nodes are. Gives those nodes.
pub fn resume(hub: &Hub, queue: &str) -> iqr::Result<Vec<String>> {
    Ledger { hub, queue }.accept_stops()
}

/// The nodes that have messages in doubt.
pub fn doubted_nodes(hub: &Hub, queue: &str) -> iqr::Result<Vec<String>> {
    let mut nodes = Vec::new();
    for (_, label) in (Ledger { hub, queue }).users()? {
        if !nodes.contains(&label) && ledger::depth(hub, &ledger::doubt_queue(queue, &label))? > 0 {
            nodes.push(label);
        }
    }
    Ok(nodes)
}

/// Whether messages that are still on the queue have been sent, and not confirmed.
pub fn has_unconfirmed(hub: &Hub, queue: &str) -> iqr::Result<bool> {
    let ledger = Ledger { hub, queue };
    for (feed, label) in ledger.users()? {
        if !ledger.is_calm(&feed, &label)? && ledger::depth(hub, &feed)? > 0 {
            let may_be_there =
                |it: &Delivery<'_>| Ok(it.header().deliveries > 0 || it.header().recovered);
            if hub.browser(&feed)?.next_with(may_be_there)? == Some(true) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Moves those to their nodes' queues, for a route that is not running.
pub fn set_unconfirmed_aside(hub: &Hub, queue: &str) -> iqr::Result<()> {
    let ledger = Ledger { hub, queue };
    move_from_idle_feeds(ledger, &ledger.users()?, |_, _| {})
}

/// The queue from which the file now feeds the node's destination. A polled queue has no destinations.
fn present_feed(
    ledger: Ledger<'_>,
    destinations: &[Destination],
    label: &str,
) -> iqr::Result<String> {
    let labels = Vec::from_iter(destinations.iter().map(ledger::labels));
    let backlogs = backlog::names(ledger, &labels)?;
    let former = ledger
        .doubt(label)?
        .map(|doubt| doubt.feed)
        .unwrap_or_default();
    let own = labels
        .iter()
        .position(|labels| labels.iter().any(|known| known == label));
    let own = own.or(backlogs.iter().position(|backlog| *backlog == former));
    match own {
        Some(at) if destinations.len() > 1 => Ok(backlogs[at].clone()),
        _ if destinations.len() <= 1 && (own.is_some() || former == ledger.queue) => {
            Ok(ledger.queue.into())
        }
        _ => {
            let name = ledger::doubt_queue(ledger.queue, label);
            let cause = format!(
                "the file has no destination in place of {label}; take its messages off {name} with dqit, or route that queue"
            );
            Err(Error::new(ErrorKind::QueueNotFound, cause))
        }
    }
}

/// Puts a node's messages in doubt behind those that wait, each with its reason. Gives the count.
pub fn release(
    hub: &Hub,
    queue: &str,
    destinations: &[Destination],
    label: &str,
) -> iqr::Result<usize> {
    let writer = hub.writer(&present_feed(Ledger { hub, queue }, destinations, label)?)?;
    if writer.info()?.config.reader_only {
        let cause = format!(
            "{queue} drops what is written while it has no reader; give it /NOREADER for the release"
        );
        return Err(Error::new(ErrorKind::InvalidArgument, cause));
    }
    let (mut reader, mut count) = (hub.reader(&ledger::doubt_queue(queue, label))?, 0);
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
    hub.sync().map(|()| count)
}

/// Takes a node's messages in doubt for delivered, and removes them. Gives the count.
pub fn discard(hub: &Hub, queue: &str, label: &str) -> iqr::Result<usize> {
    let removed = hub.purge(&ledger::doubt_queue(queue, label), 0..=u64::MAX, |_| {})?;
    hub.sync().map(|()| removed.messages as usize)
}

fn released_copy<'a>(message: &'a Message, reason: &'a str) -> Outgoing<'a> {
    let mut copy = message.to_outgoing();
    (copy.beyond_limits, copy.properties.origin) = (true, &[]);
    if copy.properties.reason.is_empty() {
        copy.properties.set_reason(reason);
    }
    copy
}
