//! A put, from its arguments to its status block.

use std::time::Duration;

use super::failure::{Outcome, refuse};
use super::group::{Address, STREAMS};
use super::letter::{Envelope, Form, Letter, Verdict};
use super::mode::{Mode, Notice};
use super::receipt::write_status_block;
use super::session::{self, Session};
use super::tables::Status;
use super::tables::layouts::psb;
use super::tables::symbols::*;
use super::temporary::REPORT_NUMBERS;
use super::{availability, broadcast, timers, waiting};
use crate::ffi::arguments::Place;
use crate::hub::MAX_PRIORITY;

const USUAL_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Put<'a> {
    pub body: &'a [u8],
    pub correlation_id: &'a [u8],
    pub priority: u8,
    pub target: Address,
    pub class: i16,
    pub kind: i16,
    pub mode: Mode,
    pub timeout: Option<i32>,
    pub response_queue: Option<i32>,
    pub psb: Option<Place<psb>>,
}

#[inline]
pub fn check_priority(priority: u8) -> Outcome<u8> {
    if priority > MAX_PRIORITY {
        refuse!(
            BADPRIORITY,
            "the priority is {}, and not from 0 to {MAX_PRIORITY}",
            priority as i8
        );
    }
    Ok(priority)
}

/// The numbers that MessageQ's own servers had, and those that are the library's.
#[inline]
pub fn is_served_here(queue: u16) -> bool {
    STREAMS.contains(&queue)
        || REPORT_NUMBERS.contains(&queue)
        || matches!(
            queue.into(),
            PAMS_TIMER_QUEUE | PAMS_NULL | PAMS_MRS_SERVER | PAMS_SBS_SERVER | PAMS_COM_SERVER
        )
}

impl Session {
    /// One of our queues; the primary one if none is given.
    #[inline]
    pub fn response_queue(&self, given: Option<i32>) -> Outcome<Address> {
        let at = match given.map(Address::from_all) {
            None | Some(Address { queue: 0, .. }) => Some(0),
            Some(queue) => self.place_of(queue),
        };
        match at {
            Some(at) => Ok(self.inboxes[at].address),
            None => refuse!(
                BADRESPQ,
                "the response queue is not one that this process has attached"
            ),
        }
    }

    #[inline(always)]
    fn envelope(&mut self, put: &Put<'_>) -> Outcome<Envelope> {
        let target = put.target.seen_from(self.post.home.id.group);
        if !target.is_valid() {
            refuse!(BADPROCNUM, "{target} is not the address of a queue");
        }
        let (bytes, limit) = (put.body.len(), self.profile.max_message_bytes);
        if bytes > limit as usize {
            refuse!(
                MSGTOBIG,
                "the message has {bytes} bytes; the group's limit is {limit}"
            );
        }
        let source = self.response_queue(put.response_queue)?;
        Ok(Envelope {
            id: self.next_id(),
            priority: check_priority(put.priority)?,
            class: put.class,
            kind: put.kind,
            source,
            target,
            mode: put.mode,
            form: Form::Sent,
            report_queue: source.queue,
            verdict: Verdict::NOTHING_TO_SAY,
            confirmation: 0,
        })
    }

    /// Does in the sender's process what a server did.
    #[inline(never)]
    fn serve(&mut self, letter: &Letter<'_>) -> Outcome<Verdict> {
        let Envelope {
            target, kind, mode, ..
        } = letter.envelope;
        let group = match self.post.group(target.group) {
            Ok(group) => group,
            Err(Status::NOLINK) if mode.is_recoverable() => {
                return Ok(self.post.give_up(letter, Status::LINK_DOWN));
            }
            Err(reason) => return Ok(self.post.give_up(letter, reason)),
        };
        match target.queue.into() {
            _ if STREAMS.contains(&target.queue) => self.broadcast(&group, letter)?,
            _ if REPORT_NUMBERS.contains(&target.queue) => {
                let reason = if mode.is_recoverable() {
                    Status::NO_DQF
                } else {
                    Status::NOTACTIVE
                };
                return Ok(self.post.give_up(letter, reason));
            }
            PAMS_NULL => {}
            PAMS_SBS_SERVER if broadcast::serve(&mut self.post, &group, letter)? => {}
            PAMS_AVAIL_SERVER if availability::serve(self, letter)? => {}
            _ => refuse!(
                NOTSUPPORTED,
                "there is no service for messages of type {kind} to queue {target}"
            ),
        }
        Ok(Verdict::reached(Status::SUCCESS))
    }

    /// Also tells whether the outcome is still to come from the receiver.
    #[inline(always)]
    fn send(&mut self, letter: &mut Letter<'_>) -> Outcome<(Verdict, bool)> {
        let mode = letter.envelope.mode;
        if is_served_here(letter.envelope.target.queue) {
            return Ok((self.serve(letter)?, false));
        }
        let group = letter.envelope.target.group;
        // On another host even the queue's answer comes as a report.
        let is_reported = mode.ends_at_receiver()
            || mode.notice != Notice::None
                && !self.post.is_known_here(group)
                && !mode.stores_first()
                && self.post.link(group).is_some();
        if mode.notice == Notice::Wait && is_reported {
            letter.envelope.report_queue = self.expect_report(letter.envelope.id)?;
        }
        let verdict = self.post.dispatch(letter)?;
        // A message that had to be stored has its outcome, unless that is the receiver's to give.
        let is_settled = verdict.delivery == Status::SAF_FORCED && !mode.ends_at_receiver();
        Ok((
            verdict,
            is_reported && verdict.delivery.is_success() && !is_settled,
        ))
    }
}

#[inline(always)]
pub fn put(put: &Put<'_>) -> Outcome<Status> {
    let mode = put.mode;
    // Programs leave the timeout unset where it has no meaning.
    let waits = mode.notice == Notice::Wait;
    if waits && mode.ends_at_receiver() {
        timers::timeout(put.timeout)?;
    }
    let (letter, mut verdict, is_pending) = session::with(|session| {
        let envelope = session.envelope(put)?;
        let mut letter = Letter {
            envelope,
            correlation_id: put.correlation_id,
            body: put.body,
        };
        let sent = session.send(&mut letter);
        if waits && !matches!(sent, Ok((_, true))) {
            session.expect_no_report(envelope.id);
        }
        let (mut verdict, is_pending) = sent?;
        if mode.notice == Notice::Report
            && (is_pending || session.post.report(&envelope, verdict).is_ok())
        {
            verdict = Verdict::NOTHING_TO_SAY;
        }
        Ok((letter, verdict, is_pending))
    })?;
    if waits && is_pending {
        let timeout = timers::timeout(put.timeout).ok().flatten();
        verdict = waiting::for_report(&letter, timeout.unwrap_or(USUAL_TIMEOUT))?;
    }
    if let Some(psb) = &put.psb {
        let shown = match (mode.notice, verdict.delivery) {
            (Notice::None, Status::UNATTACHEDQ) => Verdict {
                action: Status::UMA_NA,
                ..verdict
            },
            (Notice::None, reached) if reached.is_success() => Verdict::NOTHING_TO_SAY,
            _ => verdict,
        };
        write_status_block(psb, letter.envelope.id, shown, None);
    }
    // The fate of a recoverable message is in the status block, unless nobody would see a loss there.
    let is_told = verdict.is_kept() || mode.notice == Notice::Wait && put.psb.is_some();
    Ok(match verdict.delivery {
        Status::TIMEOUT => Status::TIMEOUT,
        _ if mode.is_recoverable() && is_told => Status::SUCCESS,
        status => status,
    })
}
