//! An attached queue: taking its messages, and flushing them.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::mem::MaybeUninit;

use super::confirming::Unconfirmed;
use super::failure::Outcome;
use super::group::{Address, Confirmation, Group, QueueDefinition, QueueKind, numbered_name};
use super::letter::{Body, Envelope, Letter, Verdict};
use super::post::Post;
use super::receipt::Receipt;
use super::tables::Status;
use super::tables::symbols::PAMS_DEAD_LETTER_QUEUE;
use crate::hub::{Delivery, Order, PLAIN_PROPERTIES_BYTES, Place, Reader, Select};
use crate::vms::descriptor::Span;
use crate::{Error, ErrorKind};

/// A program that offers too small an area this often for one message takes that message for gone.
const REFUSALS_BEFORE_SETTING_ASIDE: u32 = 5;

pub struct Inbox {
    pub address: Address,
    pub reader: Reader,
    is_shared: bool,
    is_temporary: bool,
    pub unconfirmed: Unconfirmed,
    refused: Refusals,
    /// Messages that this program does not see until it offers enough room.
    pub passed_over: BTreeSet<u64>,
}

/// The last message that did not fit.
#[derive(Default)]
struct Refusals {
    sequence: u64,
    /// The largest area that it was offered, and how often since that one.
    capacity: usize,
    count: u32,
}

impl Inbox {
    fn new(group: &Group, number: u16, hub_queue: &str, style: Confirmation) -> Outcome<Self> {
        let reader = group
            .hub
            .reader(hub_queue)
            .map_err(|error| match error.into() {
                Status::NOTACTIVE => Status::BADPROCNUM,
                other => other,
            })?;
        Ok(Self {
            address: group.address(number),
            reader,
            is_shared: false,
            is_temporary: false,
            unconfirmed: Unconfirmed::new(style),
            refused: Refusals::default(),
            passed_over: BTreeSet::new(),
        })
    }

    pub fn permanent(group: &Group, queue: &QueueDefinition) -> Outcome<Self> {
        let inbox = Self::new(group, queue.number, &queue.hub_queue, queue.confirmation)?;
        Ok(Self {
            is_shared: queue.kind == QueueKind::Multireader,
            ..inbox
        })
    }

    pub fn temporary(group: &Group, number: u16) -> Outcome<Self> {
        let inbox = Self::new(
            group,
            number,
            &numbered_name(number),
            Confirmation::Implicit,
        )?;
        Ok(Self {
            is_temporary: true,
            ..inbox
        })
    }

    pub fn is_only_reader(&self) -> bool {
        !self.is_shared || self.reader.info().is_ok_and(|it| it.readers().count() == 1)
    }

    /// By the fast lane: the first message, if it fits and nobody is to hear of it afterwards.
    #[inline(always)]
    pub fn take_quickly(&mut self, receipt: &mut Receipt) -> Option<Status> {
        self.reader.remove_quickly(
            Order::Priority,
            #[inline(always)]
            |plain| {
                let mut room = [MaybeUninit::uninit(); PLAIN_PROPERTIES_BYTES];
                let (header, properties) = (plain.header(), plain.properties(&mut room)?);
                let envelope = Envelope::of(header, &properties, self.address);
                if envelope.needs_confirmation() || envelope.is_owed_a_report() {
                    return None;
                }
                let copy =
                    |to: &mut Span| plain.copy_body(to.room()).map(drop).ok_or(Status::FATAL);
                let (id, body) = (properties.correlation_id, (header.body_bytes, copy));
                receipt
                    .fill_with(&envelope, self.address, id, body, false)
                    .ok()
            },
        )
    }

    /// Hands the program the message that `select` finds, and gives the get's status.
    #[inline(never)]
    pub fn take(
        &mut self,
        select: &Select<'_>,
        receipt: &mut Receipt,
        post: &mut Post,
    ) -> Outcome<Option<Status>> {
        let (address, mut refusal) = (self.address, None);
        let hand_over = |delivery: &Delivery<'_>| {
            let (header, properties) = (delivery.header(), delivery.properties());
            let envelope = Envelope::of(header, &properties, address);
            let was_seen = header.deliveries > 1 || header.recovered;
            match receipt.fill(
                &envelope,
                address,
                properties.correlation_id,
                Body::Queued(delivery),
                was_seen,
            ) {
                Ok(status) => Ok((status, envelope, header.sequence)),
                Err(status) => {
                    refusal = Some((status, header.sequence));
                    Err(Error::new(ErrorKind::BufferTooSmall, ""))
                }
            }
        };
        let taken = self
            .reader
            .take_with(select, hand_over, |(_, envelope, _)| {
                !envelope.needs_confirmation()
            });
        if let Some((status, sequence)) = refusal {
            if status == Status::AREATOSMALL {
                self.count_refusal(sequence, receipt.area.capacity(), post);
            }
            return Err(status);
        }
        let Some((status, envelope, sequence)) = taken? else {
            return Ok(None);
        };
        if envelope.needs_confirmation() {
            self.unconfirmed.add(envelope, sequence);
        } else if envelope.is_owed_a_report() {
            // The program has the message, whether or not its sender can be told.
            let _ = post.report(&envelope, Verdict::reached(Status::SUCCESS));
        }
        Ok(Some(status))
    }

    #[cold]
    fn count_refusal(&mut self, sequence: u64, capacity: usize, post: &mut Post) {
        if sequence != self.refused.sequence || capacity > self.refused.capacity {
            self.refused = Refusals {
                sequence,
                capacity,
                count: 0,
            };
        }
        self.refused.count += 1;
        if self.refused.count >= REFUSALS_BEFORE_SETTING_ASIDE
            && self.move_to_dead_letters(sequence, post) != Ok(true)
        {
            self.passed_over.insert(sequence);
        }
    }

    /// False for a message that must stay: a journaled one, or one that another reader may have room for.
    fn move_to_dead_letters(&mut self, sequence: u64, post: &mut Post) -> Outcome<bool> {
        if self.is_shared || i32::from(self.address.queue) == PAMS_DEAD_LETTER_QUEUE {
            return Ok(false);
        }
        let in_memory = |found: &Delivery<'_>| !found.header().durable;
        let select = Select {
            sequence: Some(sequence),
            filter: Some(&in_memory),
            ..Select::FIRST
        };
        let Some(message) = self.reader.hold_with(&select, |found| found.to_message())? else {
            return Ok(false);
        };
        let letter = Letter::of(&message, self.address);
        if post.make_dead_letter(&letter, Status::AREATOSMALL).is_err() {
            self.reader.put_back(sequence)?;
            return Ok(false);
        }
        self.reader.acknowledge(sequence)?;
        if letter.envelope.is_owed_a_report() {
            let verdict = Verdict {
                delivery: Status::AREATOSMALL,
                action: Status::DLQ_SUCCESS,
            };
            let _ = post.report(&letter.envelope, verdict);
        }
        Ok(true)
    }

    /// Tells how many messages were flushed.
    pub fn close(mut self, post: &mut Post, flushes: bool) -> u64 {
        let mut flushed = 0;
        if self.is_temporary {
            // First, so that nothing arrives behind the flush. Failing that, it goes with the process.
            let _ = post
                .home
                .hub
                .delete_queue(&numbered_name(self.address.queue));
            // What the program has read cannot come again, and is not undelivered.
            let _ = self.confirm_implicitly(post);
        }
        if self.is_temporary || flushes && !self.is_shared {
            // What cannot be flushed stays for the next reader.
            let _ = self.flush(post, &mut flushed);
        }
        flushed
    }

    /// Removes what is in memory alone. A sender that was promised more gets its action.
    fn flush(&mut self, post: &mut Post, flushed: &mut u64) -> Outcome<()> {
        while let Some(sequence) = self.reader.oldest_held() {
            self.reader.put_back(sequence)?;
        }
        let (last, mut after) = (self.reader.info()?.last_sequence, None::<Place>);
        let has_passed_any = Cell::new(false);
        let in_memory = |found: &Delivery<'_>| {
            has_passed_any.set(has_passed_any.get() || found.header().durable);
            !found.header().durable && found.header().sequence <= last
        };
        loop {
            let select = Select {
                after,
                filter: Some(&in_memory),
                ..Select::FIRST
            };
            let Some(message) = self.reader.hold_with(&select, |found| found.to_message())? else {
                return Ok(());
            };
            let letter = Letter::of(&message, self.address);
            if letter.envelope.is_owed_a_report() || letter.envelope.needs_confirmation() {
                let verdict = post.give_up(&letter, Status::NOTACTIVE);
                if letter.envelope.is_owed_a_report() {
                    let _ = post.report(&letter.envelope, verdict);
                }
            }
            self.reader.acknowledge(message.header.sequence)?;
            *flushed += 1;
            // A cursor keeps this linear when journaled messages lie in between.
            after = has_passed_any.get().then(|| message.header.place());
        }
    }
}
