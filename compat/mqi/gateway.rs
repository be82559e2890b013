//! A receiving channel's end: from the messages of a transmission queue to this queue manager's queues.

use super::admin::Manager;
use super::envelope::Envelope;
use super::headers::{self, Address};
use super::host::Host;
use super::outbox::Outbox;
use super::reason::{Outcome, Reason, require};
use super::tables::*;
use super::text::{padded, text_of};
use crate::Result;
use crate::hub::{Outgoing, Timestamp, Transaction};

pub struct Gateway {
    host: Host,
    outbox: Outbox,
}

/// What became of a message that could not be delivered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetAside {
    DeadLetter,
    /// It asked for that, by `MQRO_DISCARD_MSG`.
    Discarded,
    /// The dead-letter queue cannot take it, or the report that stands for it, for this reason. Nothing has been staged.
    Stuck(Reason),
}

impl Gateway {
    /// What a transmission queue adds to a message.
    pub const HEADER_BYTES: usize = size_of::<MQXQH>();
    pub const TOO_BIG_FOR_CHANNEL: Reason = Reason(MQRC_MSG_TOO_BIG_FOR_CHANNEL);
    pub const NOT_FOR_TRANSMISSION: Reason = Reason(MQFB_XMIT_Q_MSG_ERROR);

    /// The queue and the queue manager that a message of a transmission queue is for.
    pub fn address(body: &[u8]) -> Option<[String; 2]> {
        let (header, _) = headers::split::<MQXQH>(body)?;
        let names = [&header.RemoteQName, &header.RemoteQMgrName];
        (header.StrucId == MQXQH_STRUC_ID).then(|| names.map(|name| text_of(name).into()))
    }

    /// `QUEUE at MANAGER`, for people.
    pub fn target(message: &Outgoing<'_>) -> String {
        match Self::address(message.body) {
            Some([queue, manager]) if manager.is_empty() => queue,
            Some([queue, manager]) => format!("{queue} at {manager}"),
            None => "an unknown queue".into(),
        }
    }

    pub fn new(manager: Manager) -> Result<Self> {
        Ok(Self {
            host: Host::new(manager)?,
            outbox: Outbox::default(),
        })
    }

    fn outer(&self, message: &Outgoing<'_>) -> Envelope {
        let (properties, is_durable) = (&message.properties, message.durable.unwrap_or(true));
        Envelope::of_any(
            &self.host,
            properties,
            message.priority,
            is_durable,
            Timestamp::now(),
        )
    }

    /// Adds the message to the transaction, with its room on the queue and any report, or tells why
    /// it cannot go there and adds nothing. After an error, roll back and call [`Self::rolled_back`].
    pub fn stage(
        &mut self,
        transaction: &mut Transaction,
        message: &Outgoing<'_>,
    ) -> Result<Outcome<()>> {
        self.host.refresh()?;
        let Some((to, mut envelope, body)) = headers::unwrap(&self.outer(message), message.body)
        else {
            return Ok(Err(Self::NOT_FOR_TRANSMISSION));
        };
        let (host, now) = (&mut self.host, Timestamp::now());
        envelope.count_down(now);
        let staged = if envelope.expires.is_some_and(|expires| expires <= now) {
            self.outbox.report(host, MQFB_EXPIRATION, &envelope, body);
            Ok(())
        } else {
            require(
                body.len() <= host.settings.max_body_bytes,
                MQRC_MSG_TOO_BIG_FOR_Q_MGR,
            )
            .and_then(|()| self.outbox.send(host, &to, &envelope, body))
        };
        self.outbox.hand_over(transaction).map(|()| staged)
    }

    /// For a message that is given up: stages its dead letter, and the exception report if it asks for one.
    pub fn set_aside(
        &mut self,
        transaction: &mut Transaction,
        message: &Outgoing<'_>,
        reason: Reason,
    ) -> Result<SetAside> {
        self.host.refresh()?;
        let outer = self.outer(message);
        let unknown = Address {
            queue: padded(""),
            manager: self.host.name,
        };
        let (to, envelope, body) =
            headers::unwrap(&outer, message.body).unwrap_or((unknown, outer, message.body));
        let (host, outbox) = (&mut self.host, &mut self.outbox);
        let fate = if envelope.md.Report & MQRO_DISCARD_MSG != 0 {
            // The report may be how the message returns to its sender.
            outbox
                .try_report(host, reason.0, &envelope, body)
                .map(|()| SetAside::Discarded)
        } else {
            let kept = outbox.set_aside(host, &to, reason, &envelope, body);
            kept.map(|()| outbox.report(host, reason.0, &envelope, body))
                .map(|()| SetAside::DeadLetter)
        };
        outbox.hand_over(transaction)?;
        Ok(fate.unwrap_or_else(SetAside::Stuck))
    }

    /// Sends the triggers that are due, and closes the queues.
    pub fn committed(&mut self) {
        self.outbox.after_commit(&mut self.host);
    }

    pub fn rolled_back(&mut self) {
        self.outbox.clear();
    }
}
