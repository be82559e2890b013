//! Messages that have their room on a queue, and wait for a commit.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use super::envelope::{Envelope, Letter};
use super::headers::{self, Address};
use super::host::Host;
use super::outlet::Outlet;
use super::reason::{Outcome, Reason, require};
use super::tables::*;
use super::{reports, triggers};
use crate::hub::{Outgoing, Properties, Reservation, Transaction};

pub struct Staged {
    pub outlet: Arc<Outlet>,
    pub letter: Letter,
    reservation: Reservation,
    /// For operators, of a dead letter.
    reason: String,
}

#[derive(Default)]
pub struct Outbox {
    pub staged: VecDeque<Staged>,
    /// Queues that are open until the commit, as of a version of the definitions.
    outlets: (u64, HashMap<Address, Arc<Outlet>>),
    /// The triggered queues that the commit will put to, and at which priority.
    arrivals: Vec<(Arc<Outlet>, u8)>,
}

impl Outbox {
    pub fn outlet(&mut self, host: &Host, address: &Address) -> Outcome<Arc<Outlet>> {
        let (version, outlets) = &mut self.outlets;
        if std::mem::replace(version, host.version) != host.version {
            outlets.clear();
        }
        if let Some(outlet) = outlets.get(address) {
            return Ok(outlet.clone());
        }
        let outlet = Arc::new(Outlet::at(host, address)?);
        outlets.insert(*address, outlet.clone());
        Ok(outlet)
    }

    /// With the report of its arrival, if it asks for one.
    pub fn stage(
        &mut self,
        host: &mut Host,
        outlet: &Arc<Outlet>,
        envelope: &Envelope,
        body: &[u8],
    ) -> Outcome<()> {
        if outlet.is_remote {
            return self.stage_as_it_is(
                outlet,
                headers::wrap(host, &outlet.ends.destination, envelope, body),
                String::new(),
            );
        }
        outlet.check(envelope, body.len())?;
        self.stage_as_it_is(
            outlet,
            Letter {
                envelope: *envelope,
                body: body.to_vec(),
            },
            String::new(),
        )?;
        self.report(host, MQFB_COA, envelope, body);
        Ok(())
    }

    fn stage_as_it_is(
        &mut self,
        outlet: &Arc<Outlet>,
        letter: Letter,
        reason: String,
    ) -> Outcome<()> {
        outlet.check(&letter.envelope, letter.body.len())?;
        let reservation = outlet.writer.reserve(letter.body.len())?;
        // From here on the reservation keeps an operator from deleting the queue as empty.
        require(!outlet.writer.is_deleting(), MQRC_Q_DELETED)?;
        self.staged.push_back(Staged {
            outlet: outlet.clone(),
            letter,
            reservation,
            reason,
        });
        Ok(())
    }

    pub fn send(
        &mut self,
        host: &mut Host,
        to: &Address,
        envelope: &Envelope,
        body: &[u8],
    ) -> Outcome<()> {
        let outlet = self.outlet(host, to)?;
        self.stage(host, &outlet, envelope, body)
    }

    /// Puts a message that could not go `to` its queue on the dead-letter queue.
    pub fn set_aside(
        &mut self,
        host: &Host,
        to: &Address,
        reason: Reason,
        envelope: &Envelope,
        body: &[u8],
    ) -> Outcome<()> {
        let outlet = self.outlet(host, &Address::local(&host.settings.dead_letters))?;
        require(!outlet.is_remote, MQRC_Q_TYPE_ERROR)?;
        let letter = headers::dead_letter(host, to, reason, envelope, body);
        let queue = super::text::text_of(&to.queue);
        self.stage_as_it_is(
            &outlet,
            letter,
            format!("not delivered to {queue}: {reason}"),
        )
    }

    /// Sends the report if the message asks for it. One that finds no queue at all is dropped.
    pub fn report(&mut self, host: &mut Host, feedback: i32, envelope: &Envelope, body: &[u8]) {
        let _ = self.try_report(host, feedback, envelope, body);
    }

    /// The same, but tells why the report has found no queue, unless it may be discarded and never could.
    pub fn try_report(
        &mut self,
        host: &mut Host,
        feedback: i32,
        envelope: &Envelope,
        body: &[u8],
    ) -> Outcome<()> {
        let Some((to, Letter { envelope, body })) =
            reports::compose(host, feedback, &envelope.md, body)
        else {
            return Ok(());
        };
        match self.send(host, &to, &envelope, &body) {
            Err(reason) if envelope.md.Report & MQRO_DISCARD_MSG == 0 => {
                self.set_aside(host, &to, reason, &envelope, &body)
            }
            Err(reason) if reason.may_pass() => Err(reason),
            _ => Ok(()),
        }
    }

    /// After an error the transaction must be rolled back.
    pub fn hand_over(&mut self, transaction: &mut Transaction) -> crate::Result<()> {
        for Staged {
            outlet,
            letter,
            mut reservation,
            reason,
        } in self.staged.drain(..)
        {
            letter.envelope.with_outgoing(&letter.body, |message| {
                let properties = Properties {
                    reason: reason.as_bytes(),
                    ..message.properties
                };
                // The put has been told that it succeeded, though the queue may have shrunk or ended since.
                let message = Outgoing {
                    beyond_limits: !outlet.is_volatile,
                    properties,
                    ..message
                };
                transaction.write_reserved(&outlet.writer, &mut reservation, &message)
            })?;
            if outlet.is_triggered {
                self.arrivals.push((outlet, letter.envelope.priority()));
            }
        }
        Ok(())
    }

    pub fn after_commit(&mut self, host: &mut Host) {
        for (outlet, priority) in self.arrivals.drain(..) {
            triggers::after_put(host, &outlet, priority);
        }
        self.clear();
    }

    pub fn clear(&mut self) {
        self.staged.clear();
        self.arrivals.clear();
        self.outlets.1.clear();
    }
}
