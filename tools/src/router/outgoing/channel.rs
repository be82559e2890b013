//! What the route of an MQ channel does otherwise than others.

use std::time::Duration;

use iqr::hub::{Hub, Select};
use iqr::mq::{Gateway, Manager, SetAside};
use iqr::{Error, ErrorKind};

use super::caller::{ANSWER_TIME, Caller};
use super::feed::Feed;
use super::hop::{Trouble, Work};
use super::ledger::Ledger;
use crate::router::channels::{NOT_USING_DEAD_LETTERS, no_dead_letters};
use crate::router::config::{Channel, Destination, Node};
use crate::router::net::Link;
use crate::router::server::Router;
use crate::router::wire::{Opened, Purpose};
use crate::serving::halt::Halt;

/// Stands for the partner of a channel that has never been answered.
pub const NO_PARTNER: &str = "?";
const PING_TIME: Duration = Duration::from_secs(10);

pub fn partner(hub: &Hub, queue: &str, channel: &str) -> iqr::Result<String> {
    let known = Ledger { hub, queue }.partner(channel)?;
    Ok(known.unwrap_or_else(|| NO_PARTNER.into()))
}

/// The first of the addresses that lets us in. `None` if the caller is asked to halt.
fn call_any(
    caller: &Caller<'_>,
    patience: Duration,
) -> Result<Option<(Node, Link, Opened)>, String> {
    let mut causes = Vec::new();
    for node in &caller.destination.nodes {
        match caller.call(node, patience) {
            Ok(Some((_, answer))) if answer.manager.is_empty() => {
                causes.push(format!("{node}: the peer names no queue manager"));
            }
            Ok(called) => return Ok(called.map(|(link, answer)| (node.clone(), link, answer))),
            Err(trouble) => causes.push(format!("{node}: {}", trouble.cause())),
        }
    }
    Err(causes.join("; "))
}

/// Gives the address and the queue manager whose receiver would take messages now.
pub fn ping(router: &Router, destination: &Destination) -> Result<(Node, String), String> {
    let caller = Caller {
        router,
        destination,
        purpose: Purpose::Ping,
        stream: String::new(),
        halt: &Halt::default(),
    };
    let (node, _, answer) = call_any(&caller, PING_TIME)?.ok_or("it was cut short")?;
    Ok((node, answer.manager))
}

impl Work<'_> {
    /// `None` if the route is stopping.
    pub(super) fn connect_channel(
        &self,
        channel: &Channel,
    ) -> Result<Option<(Link, Opened)>, Trouble> {
        let halt = &self.hop.halt;
        // The two names together could be too long for the partner's key.
        let queue = crc32fast::hash(self.route.queue.as_bytes());
        let caller = Caller {
            router: self.router,
            destination: self.destination,
            purpose: Purpose::Channel,
            stream: format!("{}/{queue:08X}", self.route.hub),
            halt,
        };
        let called = call_any(&caller, ANSWER_TIME).map_err(Trouble::Lost)?;
        let Some((node, link, mut answer)) = called else {
            return Ok(None);
        };
        if answer.manager != channel.partner {
            // A route for the new partner replaces this one, and first sets aside what the old one may have.
            drop(link);
            self.ledger().set_partner(&channel.name, &answer.manager)?;
            self.router.initiator().inspect(|it| it.hurry());
            halt.sleep(None, || halt.is_asked());
            return Ok(None);
        }
        answer.max_body_bytes = answer.max_body_bytes.min(channel.max_body_bytes as u32);
        let gauge = &self.hop.gauge;
        gauge.change(|figures| figures.address = Some(node));
        Ok(Some((link, answer)))
    }

    /// Moves the feed's first message to the dead-letter queue if it is over the limit. Nothing is on its way.
    pub(super) fn reject_too_long(
        &self,
        channel: &Channel,
        feed: &mut Feed,
        limit: usize,
    ) -> iqr::Result<()> {
        // A message that has been read would count as one that may have been sent.
        let first = feed
            .reader
            .peek_with(&Select::FIRST, |it| it.to_message())?;
        let Some(message) = first.filter(|message| message.body.len() > limit) else {
            return Ok(());
        };
        let sequence = message.header.sequence;
        let cause = format!("message {sequence} is longer than the MAXMSGL of one of the two ends");
        let stuck = |why: &dyn std::fmt::Display| {
            Error::new(ErrorKind::MessageTooLarge, format!("{cause}, and {why}"))
        };
        if !channel.uses_dead_letters {
            return Err(stuck(&NOT_USING_DEAD_LETTERS));
        }
        let mut gateway = Gateway::new(Manager::of(self.hub.clone()))?;
        let mut transaction = self.hub.transaction();
        let reason = Gateway::TOO_BIG_FOR_CHANNEL;
        let fate = gateway.set_aside(&mut transaction, &message.to_outgoing(), reason)?;
        if let SetAside::Stuck(obstacle) = fate {
            return Err(stuck(&no_dead_letters(obstacle)));
        }
        let held = feed
            .reader
            .hold_with(&Select::FIRST, |it| Ok(it.header().sequence))?;
        if held != Some(sequence) {
            // It has just expired.
            return held.map_or(Ok(()), |next| feed.reader.put_back(next));
        }
        transaction.acknowledge(&mut feed.reader, sequence)?;
        transaction.commit().map_err(|error| stuck(&error))?;
        gateway.committed();
        self.hop.log(None, format_args!("1 dead letter: {cause}"));
        Ok(())
    }
}
