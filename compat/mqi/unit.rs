//! A unit of work.

use std::collections::HashMap;
use std::sync::Arc;

use super::envelope::{Envelope, Letter};
use super::host::Host;
use super::outbox::Outbox;
use super::outlet::Outlet;
use super::reason::{Outcome, Reason, require};
use super::tables::*;
use crate::ErrorKind;
use crate::hub::{MAX_QUEUES_IN_COMMIT, MAX_TRANSACTION_BYTES, Order, Reader, Transaction};

/// More than a message's headers, properties and place in the journal take.
const OVERHEAD_BYTES: usize = 2048;
/// A step may bring a report, and a report may go to the dead-letter queue.
const SPARE_QUEUES: usize = 2;

pub struct Unit {
    pub outbox: Outbox,
    transaction: Transaction,
    pub is_open: bool,
    steps: usize,
    bytes: usize,
    /// Each queue's id, with the highest priority that has been put there.
    queues: HashMap<u64, Option<u8>>,
    /// How many of the outbox's messages `bytes` and `queues` know of.
    counted: usize,
}

impl Unit {
    pub fn new(host: &Host) -> Self {
        Self {
            outbox: Outbox::default(),
            transaction: host.hub().transaction(),
            is_open: false,
            steps: 0,
            bytes: 0,
            queues: HashMap::new(),
            counted: 0,
        }
    }

    /// Whether it can take another message of so many bytes.
    pub fn check_room(&self, host: &Host, queue_id: u64, bytes: usize) -> Outcome<()> {
        let has_place = self.queues.contains_key(&queue_id)
            || self.queues.len() + SPARE_QUEUES < MAX_QUEUES_IN_COMMIT;
        let has_bytes = self.bytes + 2 * (bytes + OVERHEAD_BYTES) <= MAX_TRANSACTION_BYTES;
        require(
            self.steps < host.settings.max_uncommitted && has_place && has_bytes,
            MQRC_SYNCPOINT_LIMIT_REACHED,
        )
    }

    fn count_step(&mut self) {
        for staged in self.outbox.staged.range(self.counted..) {
            self.bytes += staged.letter.body.len() + OVERHEAD_BYTES;
            let top = self
                .queues
                .entry(staged.outlet.writer.queue_id())
                .or_default();
            *top = Some(staged.letter.envelope.priority()).max(*top);
        }
        self.counted = self.outbox.staged.len();
        self.steps += 1;
        self.is_open = true;
    }

    pub fn put(
        &mut self,
        host: &mut Host,
        outlet: &Arc<Outlet>,
        envelope: &Envelope,
        body: &[u8],
    ) -> Outcome<()> {
        self.check_room(host, outlet.writer.queue_id(), body.len())?;
        self.outbox.stage(host, outlet, envelope, body)?;
        self.count_step();
        Ok(())
    }

    /// Takes a held message over, after any report of it has been staged.
    pub fn get(&mut self, reader: &mut Reader, queue_id: u64, sequence: u64) -> Outcome<()> {
        self.transaction.acknowledge(reader, sequence)?;
        self.queues.entry(queue_id).or_default();
        self.bytes += OVERHEAD_BYTES / 16;
        self.count_step();
        Ok(())
    }

    pub fn touches(&self, queue_id: u64) -> bool {
        self.queues.contains_key(&queue_id)
    }

    /// Which of its own puts comes first, if one comes before a queued message of priority `rival`.
    pub fn own_put(
        &self,
        queue_id: u64,
        order: Order,
        rival: Option<u8>,
        is_wanted: impl Fn(&Envelope) -> bool,
    ) -> Option<usize> {
        let top = (*self.queues.get(&queue_id)?)?;
        if rival.is_some_and(|rival| order == Order::Arrival || rival >= top) {
            return None;
        }
        let mut best = (rival, None);
        for (index, staged) in self.outbox.staged.iter().enumerate() {
            let envelope = &staged.letter.envelope;
            if staged.outlet.writer.queue_id() == queue_id
                && Some(envelope.priority()) > best.0
                && is_wanted(envelope)
            {
                best = (Some(envelope.priority()), Some(index));
                if order == Order::Arrival || envelope.priority() == top {
                    break;
                }
            }
        }
        best.1
    }

    pub fn own_letter(&self, index: usize) -> &Letter {
        &self.outbox.staged[index].letter
    }

    /// The put and the get undo each other, whether the unit commits or not.
    pub fn get_own(&mut self, host: &mut Host, index: usize) {
        let Some(Letter { envelope, body }) = self.outbox.staged.remove(index).map(|it| it.letter)
        else {
            return;
        };
        self.counted -= 1;
        self.outbox.report(host, MQFB_COD, &envelope, &body);
        self.count_step();
    }

    /// If it cannot commit it is backed out, and the reason says why.
    pub fn commit(&mut self, host: &mut Host) -> Outcome<()> {
        let committed = match self.steps + self.outbox.staged.len() {
            0 => Ok(()),
            _ => self
                .outbox
                .hand_over(&mut self.transaction)
                .and_then(|()| self.transaction.commit()),
        };
        if committed
            .as_ref()
            .err()
            .is_none_or(|error| error.kind() == ErrorKind::OutcomeUnknown)
        {
            self.outbox.after_commit(host);
        }
        let ended = self.back_out();
        committed.map_err(Reason::from).and(ended)
    }

    pub fn back_out(&mut self) -> Outcome<()> {
        self.outbox.clear();
        self.queues.clear();
        (self.is_open, self.steps, self.bytes, self.counted) = (false, 0, 0, 0);
        Ok(self.transaction.roll_back()?)
    }
}
