//! Finishes, in the router's process, a put that began on another host.

use std::collections::BTreeSet;
use std::mem;
use std::sync::{Arc, Mutex};

use super::failure::Outcome;
use super::group::Group;
use super::letter::{Envelope, Form, Keeping, Letter, Verdict};
use super::mode::Notice;
use super::post::Post;
use super::sending::is_served_here;
use super::staging::{Arrival, Staging};
use super::tables::Status;
use super::tables::symbols::PAMS_NULL;
use super::temporary::REPORT_NUMBERS;
use crate::hub::{Location, Outgoing, Transaction};
use crate::sys::process::lock;
use crate::vms::failure;
use crate::{Error, ErrorKind};

/// A group's door for messages from other hosts.
pub struct Gateway {
    post: Post,
    arrival: Arc<Mutex<Arrival>>,
}

impl Gateway {
    pub fn new(location: Location, group: Group) -> Self {
        let arrival = Arc::new(Mutex::new(Arrival {
            transaction: group.hub.transaction(),
            source_node: Vec::new(),
            destination_node: Vec::new(),
            first_written: None,
            stored_for: BTreeSet::new(),
        }));
        let mut post = Post::new(location, group);
        // An earlier router may have died between a commit and its tidying.
        let _ = post.forward_all();
        post.staging = Staging(Some(arrival.clone()));
        Self { post, arrival }
    }

    /// Adds all that the message's arrival causes: its delivery or its undeliverable-message
    /// action, and the report to its sender. After an error the transaction must be rolled back.
    pub fn stage(
        &mut self,
        transaction: &mut Transaction,
        message: &Outgoing<'_>,
    ) -> crate::Result<()> {
        {
            let (arrival, properties) = (&mut *lock(&self.arrival), &message.properties);
            mem::swap(transaction, &mut arrival.transaction);
            properties.source_node.clone_into(&mut arrival.source_node);
            properties
                .destination_node
                .clone_into(&mut arrival.destination_node);
            arrival.first_written = properties.first_written;
        }
        let letter = Letter::carried(message, self.post.home.address(PAMS_NULL as u16));
        let arrived = self.arrive(&letter);
        mem::swap(transaction, &mut lock(&self.arrival).transaction);
        arrived.map_err(|_| Error::new(ErrorKind::QueueFull, failure::detail()))
    }

    /// Between transactions, and now and then while there are none.
    pub fn tidy(&mut self) {
        self.post.disconnect_ended();
        // Such a queue may have come into being before the commit, and found nothing stored.
        let targets = mem::take(&mut lock(&self.arrival).stored_for);
        for target in targets {
            self.post.disconnect(target);
            self.post.catch_up(target);
        }
    }

    fn arrive(&mut self, letter: &Letter<'_>) -> Outcome<()> {
        let (post, envelope) = (&mut self.post, letter.envelope);
        let is_for_us = letter.addressee().group == post.home.id.group;
        let is_kept = match envelope.form {
            // A sender that has gone needs no report.
            Form::Report if is_for_us => {
                let _ = post.deliver(envelope.target, letter, Keeping::BeyondQuota);
                return Ok(());
            }
            Form::Returned if is_for_us => post.divert(envelope.source, letter).is_ok(),
            Form::Sent if is_for_us && !is_served_here(envelope.target.queue) => {
                let verdict = post.dispatch(letter)?;
                if is_reported_on_arrival(&envelope, verdict) {
                    let _ = post.report(&envelope, verdict);
                }
                if verdict.is_kept() || !envelope.mode.is_recoverable() {
                    return Ok(());
                }
                return post.make_dead_letter(letter, verdict.delivery);
            }
            _ => return post.make_dead_letter(letter, Status::NOTACTIVE),
        };
        if is_kept || !envelope.mode.is_recoverable() {
            return Ok(());
        }
        post.make_dead_letter(letter, envelope.verdict.delivery)
    }
}

fn is_reported_on_arrival(envelope: &Envelope, verdict: Verdict) -> bool {
    let mode = envelope.mode;
    let is_awaited = match mode.notice {
        Notice::None => false,
        Notice::Report => true,
        // One that was stored before the link existed has no put waiting for it.
        Notice::Wait => REPORT_NUMBERS.contains(&envelope.report_queue),
    };
    let is_receivers_to_report = mode.ends_at_receiver() && verdict.delivery.is_success();
    is_awaited && !mode.stores_first() && !is_receivers_to_report
}
