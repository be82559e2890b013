//! A get: finding the message that it selects, and waiting for one.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::failure::{Outcome, refuse};
use super::inbox::Inbox;
use super::letter::{Body, Envelope};
use super::post::Post;
use super::receipt::Receipt;
use super::selection::{Probe, Selection};
use super::session::{self, Session};
use super::tables::Status;
use crate::hub::{Delivery, Order, Select, Watch};
use crate::vms::events::{self, ast};

const BY_PRIORITY: Select<'static> = Select {
    order: Order::Priority,
    ..Select::FIRST
};

pub struct Get {
    /// Zero takes any.
    pub priority: u8,
    pub filter: i32,
    pub receipt: Receipt,
}

impl Inbox {
    fn take_matching(
        &mut self,
        probe: &Probe,
        receipt: &mut Receipt,
        post: &mut Post,
    ) -> Outcome<Option<Status>> {
        let mut passed_over = std::mem::take(&mut self.passed_over);
        let taken = self.take_passing_over(&passed_over, probe, receipt, post);
        passed_over.extend(self.passed_over.pop_first());
        self.passed_over = passed_over;
        taken
    }

    fn take_passing_over(
        &mut self,
        passed_over: &BTreeSet<u64>,
        probe: &Probe,
        receipt: &mut Receipt,
        post: &mut Post,
    ) -> Outcome<Option<Status>> {
        let address = self.address;
        let open = |found: &Delivery<'_>| Envelope::found(found, address);
        let capacity = receipt.area.capacity();
        let passes = |found: &Delivery<'_>| {
            let header = found.header();
            (header.body_bytes <= capacity || !passed_over.contains(&header.sequence))
                && probe.passes_rules(&open(found), Body::Queued(found))
        };
        let id = probe.id.map(u64::to_le_bytes);
        let select = Select {
            priority: probe.priority,
            message_id: id.as_ref().map_or(&[], |id| id),
            correlation_id: probe.correlation_id.as_ref().map_or(&[], |id| id),
            filter: (probe.has_rules() || !passed_over.is_empty()).then_some(&passes),
            ..BY_PRIORITY
        };
        let Some((field, sign)) = probe.order else {
            return self.take(&select, receipt, post);
        };
        loop {
            let best = Cell::new(None::<(i64, u64)>);
            let rank = |found: &Delivery<'_>| {
                if passes(found)
                    && let Some(value) = field.value(&open(found), Body::Queued(found))
                    && best
                        .get()
                        .is_none_or(|(most, _)| sign * i64::from(value) > most)
                {
                    best.set(Some((sign * i64::from(value), found.header().sequence)));
                }
                false
            };
            self.reader.peek_with(
                &Select {
                    filter: Some(&rank),
                    ..select
                },
                |_| Ok(()),
            )?;
            let Some((_, sequence)) = best.get() else {
                return Ok(None);
            };
            // Another reader may be quicker.
            let chosen = Select {
                sequence: Some(sequence),
                ..Select::FIRST
            };
            if let Some(status) = self.take(&chosen, receipt, post)? {
                return Ok(Some(status));
            }
        }
    }
}

impl Session {
    /// The program's call shows that it is done with what it last got from these queues. A later
    /// attempt on behalf of that call shows nothing of the kind.
    #[inline(always)]
    pub fn begin_get(&mut self, get: &Get) -> Outcome<()> {
        if get.filter == 0 {
            return self.inboxes[0].confirm_implicitly(&mut self.post);
        }
        for probe in self.selection(get)?.probes() {
            let at = self.place_probed(probe).unwrap_or(0);
            self.inboxes[at].confirm_implicitly(&mut self.post)?;
        }
        Ok(())
    }

    /// `None` if there is no such message.
    #[inline(always)]
    pub fn receive(&mut self, get: &mut Get) -> Outcome<Option<Status>> {
        let is_plain =
            get.filter == 0 && get.priority == 0 && self.inboxes[0].passed_over.is_empty();
        if !is_plain || !self.timers.is_empty() || !self.watchlist.is_empty() {
            return self.receive_selectively(get);
        }
        match self.inboxes[0].take_quickly(&mut get.receipt) {
            None => self.inboxes[0].take(&BY_PRIORITY, &mut get.receipt, &mut self.post),
            taken => Ok(taken),
        }
    }

    #[inline(never)]
    fn receive_selectively(&mut self, get: &mut Get) -> Outcome<Option<Status>> {
        self.patrol();
        self.timers.expire();
        let selection = self.selection(get)?;
        for probe in selection.probes() {
            let at = self.place_probed(probe).unwrap_or(0);
            let inbox = &mut self.inboxes[at];
            let probe = match (get.priority, probe.priority) {
                (0, _) => *probe,
                (asked, Some(other)) if asked != other => continue,
                (asked, _) => Probe {
                    priority: Some(asked),
                    ..*probe
                },
            };
            if at == 0
                && let Some(status) = self.timers.take(&probe, inbox.address, &mut get.receipt)?
            {
                return Ok(Some(status));
            }
            if let Some(status) = inbox.take_matching(&probe, &mut get.receipt, &mut self.post)? {
                return Ok(Some(status));
            }
        }
        Ok(None)
    }

    fn place_probed(&self, probe: &Probe) -> Option<usize> {
        match probe.queue {
            0 => Some(0),
            queue => self.place_of(self.post.home.address(queue)),
        }
    }

    /// Every queue in it is attached.
    fn selection(&mut self, get: &Get) -> Outcome<Selection> {
        let selection = self.masks.selection(get.filter, self.post.home.id.group)?;
        let missing = selection
            .probes()
            .iter()
            .find(|probe| self.place_probed(probe).is_none());
        match (missing.map(|probe| probe.queue as i16), &selection) {
            (None, _) => Ok(selection),
            (Some(queue), Selection::Masks(_)) => {
                refuse!(STALE, "a mask names queue {queue}, which is not attached")
            }
            (Some(queue), _) => refuse!(
                BADPARAM,
                "the filter names queue {queue}, which is not attached"
            ),
        }
    }

    /// The first queue to wait on, and any others.
    fn watches(&mut self, get: &Get) -> Outcome<(Watch, Vec<Watch>)> {
        if get.filter == 0 {
            return Ok((self.inboxes[0].reader.watch(), Vec::new()));
        }
        let selection = self.selection(get)?;
        let is_probed = |at| {
            selection
                .probes()
                .iter()
                .any(|probe| self.place_probed(probe) == Some(at))
        };
        let probed = self
            .inboxes
            .iter()
            .enumerate()
            .filter(|&(at, _)| is_probed(at));
        let mut watches = probed.map(|(_, inbox)| inbox.reader.watch());
        Ok((
            watches.next().expect("a selection has a probe"),
            watches.collect(),
        ))
    }
}

#[inline(always)]
pub fn get(get: &mut Get) -> Outcome<Status> {
    session::with(|session| {
        session.begin_get(get)?;
        Ok(session.receive(get)?.unwrap_or(Status::NOMOREMSG))
    })
}

#[inline(always)]
pub fn get_waiting(get: &mut Get, timeout: Option<Duration>) -> Outcome<Status> {
    ast::run_due();
    match self::get(get)? {
        Status::NOMOREMSG => wait(get, timeout.map(|timeout| Instant::now() + timeout)),
        status => Ok(status),
    }
}

#[inline(never)]
fn wait(get: &mut Get, deadline: Option<Instant>) -> Outcome<Status> {
    loop {
        let ((first, others), version, due) = session::with(|session| {
            Ok((session.watches(get)?, session.version, session.next_due()))
        })?;
        let attempt = || {
            let step = session::with(|session| {
                let is_stale = session.version != version || session.next_due() != due;
                Ok(session.receive(get)?.map(Some).or(is_stale.then_some(None)))
            });
            Ok(step.transpose())
        };
        let watches = match others.is_empty() {
            true => &[&first][..],
            false => &Vec::from_iter([&first].into_iter().chain(&others)),
        };
        let until = deadline.into_iter().chain(due).min();
        if let Some(status) = events::wait_for_message(watches, until, attempt)?
            .transpose()?
            .flatten()
        {
            return Ok(status);
        }
        if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            refuse!(TIMEOUT, "no message arrived in time");
        }
    }
}
