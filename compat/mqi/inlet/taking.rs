//! Taking a message off its queue, with its reports and its place in the unit of work.

use super::Inlet;
use crate::compat::mqi::envelope::{self, Envelope};
use crate::compat::mqi::host::Host;
use crate::compat::mqi::reason::{Outcome, Reason};
use crate::compat::mqi::receipt::{Copied, Get};
use crate::compat::mqi::reports;
use crate::compat::mqi::selection::{IN_UNIT, Selection};
use crate::compat::mqi::tables::*;
use crate::compat::mqi::unit::Unit;
use crate::hub::{Delivery, Reader, Timestamp};
use crate::{Error, ErrorKind};

/// What becomes of a message that a get has found.
enum Step {
    Gone(Copied),
    /// It is held, for a unit of work or for its report.
    Held(Copied, u64, Vec<u8>),
    Overdue(Envelope, u64, Vec<u8>),
}

/// Why it stays.
enum Left {
    TooLong(Box<Copied>),
    Refused(Reason),
    /// This put of the unit's own comes first.
    Overtaken(usize),
}

impl Inlet {
    pub(super) fn take(
        &mut self,
        host: &mut Host,
        unit: &mut Unit,
        selection: &Selection,
        under_cursor: Option<u64>,
        get: &mut Get<'_>,
    ) -> Outcome<Option<Copied>> {
        let reader = self
            .reader
            .as_mut()
            .ok_or(Reason(MQRC_NOT_OPEN_FOR_INPUT))?;
        let (queue_id, order) = (self.queue_id, self.order);
        let own_put = |unit: &Unit, rival: Option<u8>| {
            let is_wanted = |it: &Envelope| {
                selection.takes_into_unit(it)
                    && selection.matches(&it.md)
                    && it.expires.is_none_or(|at| at > Timestamp::now())
            };
            (under_cursor.is_none() && selection.has(IN_UNIT))
                .then(|| unit.own_put(queue_id, order, rival, is_wanted))?
        };
        loop {
            let mut left = None;
            let found = selection.search(host, order, None, under_cursor, |select| {
                let visit = |message: &Delivery<'_>| {
                    let overtaken =
                        own_put(unit, Some(message.header().priority)).map(Left::Overtaken);
                    let step = match overtaken {
                        Some(overtaken) => Err(overtaken),
                        None => weigh(host, unit, queue_id, selection, message, get)?,
                    };
                    step.map_err(|why| {
                        left = Some(why);
                        Error::new(ErrorKind::BufferTooSmall, "the message stays")
                    })
                };
                reader.take_with(select, visit, |step| matches!(step, Step::Gone(_)))
            });
            let own = match (left, found) {
                (Some(Left::TooLong(copied)), _) => return Ok(Some(*copied)),
                (Some(Left::Refused(reason)), _) => return Err(reason),
                (Some(Left::Overtaken(index)), _) => Some(index),
                (None, found) => match found? {
                    None => own_put(unit, None),
                    Some(Step::Gone(copied)) => return Ok(Some(copied)),
                    Some(Step::Held(copied, sequence, excerpt)) => {
                        let unit = selection.takes_into_unit(&copied.envelope).then_some(unit);
                        settle(
                            host,
                            unit,
                            reader,
                            (queue_id, sequence),
                            MQFB_COD,
                            &copied.envelope,
                            &excerpt,
                        )?;
                        return Ok(Some(copied));
                    }
                    Some(Step::Overdue(envelope, sequence, excerpt)) => {
                        settle(
                            host,
                            None,
                            reader,
                            (queue_id, sequence),
                            MQFB_EXPIRATION,
                            &envelope,
                            &excerpt,
                        )?;
                        continue;
                    }
                },
            };
            return own
                .map(|index| take_own(host, unit, selection, index, get))
                .transpose();
        }
    }
}

/// Under the queue's lock: copies the message for the program, and decides what becomes of it.
fn weigh(
    host: &Host,
    unit: &Unit,
    queue_id: u64,
    selection: &Selection,
    message: &Delivery<'_>,
    get: &mut Get<'_>,
) -> crate::Result<Result<Step, Left>> {
    let (header, properties) = (message.header(), message.properties());
    let envelope = Envelope::of_queued(host, header, &properties, message.now());
    let excerpt = |feedback: i32| {
        let bytes = reports::wanted_bytes(envelope.md.Report, feedback)
            .map(|bytes| bytes.min(header.body_bytes));
        let mut excerpt = vec![0; bytes.unwrap_or(0)];
        if !excerpt.is_empty() {
            message.read_field(0, &mut excerpt)?;
        }
        crate::Result::Ok(bytes.map(|_| excerpt))
    };
    if envelope::is_overdue(&properties, message.now()) {
        return Ok(Ok(Step::Overdue(
            envelope,
            header.sequence,
            excerpt(MQFB_EXPIRATION)?.unwrap_or_default(),
        )));
    }
    let (excerpt, is_in_unit) = (excerpt(MQFB_COD)?, selection.takes_into_unit(&envelope));
    let has_room = || {
        if is_in_unit {
            unit.check_room(host, queue_id, excerpt.as_ref().map_or(0, Vec::len))
        } else {
            Ok(())
        }
    };
    if let Err(reason) = selection
        .check_supported(&envelope.md)
        .and_then(|()| has_room())
    {
        return Ok(Err(Left::Refused(reason)));
    }
    let copied = get.copy(host, selection, envelope, message)?;
    Ok(match excerpt {
        _ if !copied.is_delivered() => Err(Left::TooLong(copied.into())),
        None if !is_in_unit => Ok(Step::Gone(copied)),
        excerpt => Ok(Step::Held(
            copied,
            header.sequence,
            excerpt.unwrap_or_default(),
        )),
    })
}

/// Gives a held message and its report to the unit of work, or commits them by themselves.
fn settle(
    host: &mut Host,
    unit: Option<&mut Unit>,
    reader: &mut Reader,
    (queue_id, sequence): (u64, u64),
    feedback: i32,
    envelope: &Envelope,
    excerpt: &[u8],
) -> Outcome<()> {
    let mut alone = None;
    let unit = unit.unwrap_or_else(|| alone.insert(Unit::new(host)));
    unit.outbox.report(host, feedback, envelope, excerpt);
    unit.get(reader, queue_id, sequence)?;
    alone.map_or(Ok(()), |mut alone| alone.commit(host))
}

fn take_own(
    host: &mut Host,
    unit: &mut Unit,
    selection: &Selection,
    index: usize,
    get: &mut Get<'_>,
) -> Outcome<Copied> {
    let letter = unit.own_letter(index);
    selection.check_supported(&letter.envelope.md)?;
    let copied = get.copy_letter(selection, letter);
    if copied.is_delivered() {
        unit.get_own(host, index);
    }
    Ok(copied)
}
