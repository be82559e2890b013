//! The receiving end of an MQ channel.

use std::time::Instant;

use iqr::hub::{Outgoing, Transaction};
use iqr::mq::{Gateway, Manager, SetAside};
use iqr::{Error, ErrorKind};

use super::inlet::Inlet;
use super::receiving;
use super::session::{End, Never, Visit};
use crate::router::channels::definition::{self, Terms};
use crate::router::channels::{NOT_USING_DEAD_LETTERS, no_dead_letters};
use crate::router::mark::Mark;
use crate::router::wire::{Code, Purpose, Refusal};

pub struct ChannelEnd {
    pub manager: Manager,
    pub name: String,
    pub terms: Terms,
    has_tls: bool,
    gateway: Gateway,
    /// The first failure since the last commit.
    blocked_since: Option<Instant>,
}

pub fn serve(visit: &mut Visit<'_>, manager: &str) -> Result<Never, End> {
    let initiator = visit.router.initiator().filter(|it| it.name == manager);
    let found = initiator.map_or(Err("its file is changing".into()), |it| it.await_manager());
    let manager = found.map_err(|cause| {
        let cause = format!("this router is not serving the channels of {manager}: {cause}");
        End::TurningAway(Refusal::new(Code::Busy, cause))
    })?;
    let (open, has_tls) = (&visit.session.open, visit.session.peer.names.is_some());
    let terms = admit(&manager, &open.queue, has_tls);
    let terms = terms.map_err(|error| End::TurningAway(Refusal::from(&error)))?;
    if open.purpose == Purpose::Ping {
        visit.accept(false, terms.max_body_bytes, Mark::default());
        return Err(End::Closed);
    }
    let end = ChannelEnd {
        gateway: Gateway::new(manager.clone())?,
        manager,
        name: open.queue.clone(),
        terms,
        has_tls,
        blocked_since: None,
    };
    receiving::receive(visit, Inlet::of_channel(end)?, None)
}

fn refusal(cause: String) -> Error {
    Error::new(ErrorKind::QueueNotFound, cause)
}

fn admit(manager: &Manager, name: &str, has_tls: bool) -> iqr::Result<Terms> {
    match definition::terms(manager, name).map_err(refusal)? {
        terms if terms.needs_tls && !has_tls => Err(refusal(format!(
            "channel {name} has an SSLCIPH at {}, and its sender does not use TLS",
            manager.name()
        ))),
        terms => Ok(terms),
    }
}

impl ChannelEnd {
    /// Follows the definition, and fails once the sender would not be let in as it is.
    pub fn check(&mut self) -> iqr::Result<()> {
        let terms = admit(&self.manager, &self.name, self.has_tls)?;
        if terms.max_body_bytes != self.terms.max_body_bytes {
            return Err(refusal("the receiver's MAXMSGL has changed".into()));
        }
        self.terms = terms;
        Ok(())
    }

    /// Gives the reason if it has been set aside. `QueueFull` stands for all that the channel waits out.
    pub fn stage(
        &mut self,
        transaction: &mut Transaction,
        message: &Outgoing<'_>,
    ) -> iqr::Result<Option<String>> {
        // Persistence is the message's own, and never the queue's.
        let message = &Outgoing {
            durable: message.durable.or(Some(false)),
            ..*message
        };
        let staged = match message.body.len() <= self.terms.max_body_bytes {
            true => self.gateway.stage(transaction, message)?,
            false => Err(Gateway::TOO_BIG_FOR_CHANNEL),
        };
        let Err(reason) = staged else {
            return Ok(None);
        };
        let cause = format!("not delivered to {}: {reason}", Gateway::target(message));
        let wait = |why: &str| Err(Error::new(ErrorKind::QueueFull, format!("{cause}; {why}")));
        let since = self.blocked_since.get_or_insert_with(Instant::now);
        if reason.may_pass() && since.elapsed() < self.terms.patience {
            return wait("trying again");
        }
        if !self.terms.uses_dead_letters {
            return wait(NOT_USING_DEAD_LETTERS);
        }
        match self.gateway.set_aside(transaction, message, reason)? {
            SetAside::Stuck(obstacle) => wait(&no_dead_letters(obstacle)),
            SetAside::DeadLetter => Ok(Some(cause)),
            SetAside::Discarded => Ok(Some(cause + "; discarded, as it asked")),
        }
    }

    pub fn conclude(&mut self, is_committed: bool) {
        if is_committed {
            self.blocked_since = None;
            self.gateway.committed();
        } else {
            self.gateway.rolled_back();
        }
    }
}
