//! The calls that read. A connection holds at most one message, and reads it until it lets go.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::Status;
use super::arguments::{Place, count};
use super::handles::{self, End, Named, Role};
use super::transactions::Staging;
use crate::hub::{Delivery, Order, Properties, Reader, Select, Transaction};
use crate::vms::condition::Condition;
use crate::vms::descriptor::Span;
use crate::vms::events::ast::{self, Ast, Routine};
use crate::vms::events::flags::Flag;
use crate::vms::events::{self, Subscription};
use crate::vms::failure::{Outcome, fail};
use crate::vms::queue_type::HEADER_BYTES;
use crate::vms::records::{HBKDEF, HDRDEF};
use crate::vms::time::LastQuadword;
use crate::{Error, ErrorKind};

const SEGMENT_UNIT: usize = 512;

pub struct Reading {
    pub reader: Reader,
    staging: Arc<Staging>,
    subscription: Subscription,
    /// Where the held message's next segment starts.
    segment_offset: usize,
    /// How many transactions had begun when its last segment was read.
    begun_at_segment: u64,
    /// A sequence number and the bytes of that message's body.
    last_seen: Option<(u64, usize)>,
    read_at: LastQuadword,
    written_at: LastQuadword,
}

/// What to do with the first message, if none is held.
#[derive(Clone, Copy)]
enum Access {
    Read,
    /// Hold it even on a queue that acknowledges by itself.
    Hold,
    Peek,
}

impl Reading {
    /// Shows the held message, or else the first.
    #[inline(always)]
    fn visit<T>(
        &mut self,
        access: Access,
        visit: impl FnOnce(&Delivery<'_>) -> crate::Result<T>,
    ) -> Outcome<Option<T>> {
        let visit = |delivery: &Delivery<'_>| {
            let header = delivery.header();
            self.last_seen = Some((header.sequence, header.body_bytes));
            visit(delivery)
        };
        let shown = match (self.reader.oldest_held(), access) {
            (Some(sequence), _) => Some(self.reader.held_with(sequence, visit)?),
            (None, Access::Read) => self.reader.read_with(&Select::FIRST, visit)?,
            (None, Access::Hold) => self.reader.hold_with(&Select::FIRST, visit)?,
            (None, Access::Peek) => self.reader.peek_with(&Select::FIRST, visit)?,
        };
        if shown.is_none() {
            self.subscription.found_empty();
        }
        Ok(shown)
    }

    /// The program has had the last byte of the message.
    #[inline]
    fn finish(&mut self) -> Outcome<()> {
        if let Some(sequence) = self.reader.oldest_held()
            && self.reader.auto_acknowledges()
            && let Err(error) = self.staging.acknowledge(&mut self.reader, sequence)
            // An unconfirmed acknowledgement has removed the message: failing would lose it.
            && error.kind() != ErrorKind::OutcomeUnknown
        {
            return Err(error.into());
        }
        self.segment_offset = 0;
        Ok(())
    }

    pub fn give_held_to_rollback(&mut self, open: &mut Transaction) -> crate::Result<()> {
        // Whoever began on it before the transaction would get its first segments twice.
        let is_apart = self.segment_offset != 0 && self.begun_at_segment != self.staging.begun();
        let Some(sequence) = self.reader.oldest_held().filter(|_| !is_apart) else {
            return Ok(());
        };
        self.segment_offset = 0;
        open.take_back(&mut self.reader, sequence)
    }

    #[inline(always)]
    fn read_quickly(&mut self, buffer: &mut Span) -> Option<()> {
        if self.reader.oldest_held().is_some() || self.staging.is_open() {
            return None;
        }
        let (header_room, body_room) = buffer.room().split_at_mut_checked(HEADER_BYTES)?;
        self.reader.read_quickly(
            Order::Arrival,
            #[inline(always)]
            |plain| {
                let header = Some(plain.header()).filter(|_| !plain.has_properties())?;
                plain.copy_body(body_room)?;
                let hub_offset = plain.hub_time_offset();
                let read_at = self.read_at.of(plain.now(), hub_offset);
                let written_at = self.written_at.of(header.written, hub_offset);
                let shown = HDRDEF::with_times(header, &Properties::default(), read_at, written_at);
                header_room.write_copy_of_slice(&shown.to_bytes());
                self.last_seen = Some((header.sequence, header.body_bytes));
                Some(())
            },
        )
    }

    fn read(&mut self, buffer: &mut Span, hub_offset: i64) -> Outcome<Option<()>> {
        let holds = self.reader.oldest_held().is_some() || self.staging.is_open();
        let access = if holds { Access::Hold } else { Access::Read };
        let read = self.visit(access, |delivery| {
            let (needed, offered) = (HEADER_BYTES + delivery.header().body_bytes, buffer.len());
            let Some(room) = buffer.room().get_mut(..needed) else {
                return Err(too_small(needed, offered));
            };
            let (header, body) = room.split_at_mut(HEADER_BYTES);
            delivery.copy_body(0, body)?;
            header.write_copy_of_slice(&header_of(delivery, hub_offset).to_bytes());
            Ok(())
        })?;
        if holds {
            self.finish()?;
        }
        Ok(read)
    }
}

#[cold]
fn too_small(needed: usize, offered: usize) -> Error {
    Error::new(
        ErrorKind::BufferTooSmall,
        format!("the buffer has {offered} bytes, and needs {needed}"),
    )
}

#[inline(always)]
fn header_of(delivery: &Delivery<'_>, hub_offset: i64) -> HDRDEF {
    HDRDEF::new(
        delivery.header(),
        &delivery.properties(),
        delivery.now(),
        hub_offset,
    )
}

/// `work` also receives the hub's time offset.
#[inline]
fn with_reader<T>(
    named: Named<'_>,
    work: impl FnOnce(&mut Reading, i64) -> Outcome<T>,
) -> Outcome<T> {
    named.exclusive(|connection| match connection.end.reading() {
        Some(reading) => work(reading, connection.hub.time_offset()),
        None => fail!(NOTCONREAD, "this index is for writing {}", connection.queue),
    })
}

/// Whether `work` was done. If not, the long way does it or finds what is wrong.
#[inline(always)]
fn quickly(named: Named<'_>, work: impl FnOnce(&mut Reading) -> Option<()>) -> bool {
    let done = named.if_exclusive(
        #[inline(always)]
        |connection| work(connection.end.reading()?),
    );
    done.is_some()
}

#[inline(always)]
fn read_quickly(named: Named<'_>, buffer: &mut Span) -> bool {
    quickly(
        named,
        #[inline(always)]
        |reading| reading.read_quickly(buffer),
    )
}

#[inline]
fn message<T>(found: Option<T>) -> Outcome<T> {
    match found {
        Some(found) => Ok(found),
        None => fail!(NOMESS, "the queue has no message to read"),
    }
}

pub fn connect(block: HBKDEF, queue: Span, flag: i32, index: Place<u32>) -> Status {
    index.set(connect_as(Role::Reader, block, &queue, flag)?);
    Ok(Condition::SUCCESS)
}

pub fn connect_as(role: Role, block: HBKDEF, queue: &Span, flag: i32) -> Outcome<u32> {
    handles::connect(block, queue, role, |hub, queue, staging| {
        let flag = Flag::or_none(flag)?;
        let reader = hub.reader(queue)?;
        let subscription = Subscription::new(reader.watch(), flag);
        Ok(End::Reader(Mutex::new(Reading {
            reader,
            staging,
            subscription,
            segment_offset: 0,
            begun_at_segment: 0,
            last_seen: None,
            read_at: LastQuadword::default(),
            written_at: LastQuadword::default(),
        })))
    })
}

#[inline(always)]
pub fn read(block: HBKDEF, queue: Span, mut buffer: Span, index: u32) -> Status {
    if read_quickly(Named::new(block, &queue, index), &mut buffer) {
        return Ok(Condition::SUCCESS);
    }
    read_or_notify(block, queue, buffer, index, None, 0)
}

#[inline(never)]
pub fn read_or_notify(
    block: HBKDEF,
    queue: Span,
    mut buffer: Span,
    index: u32,
    routine: Option<Routine>,
    parameter: usize,
) -> Status {
    with_reader(Named::new(block, &queue, index), |reading, hub_offset| {
        let read = reading.read(&mut buffer, hub_offset)?;
        if let (None, Some(routine)) = (read, routine) {
            reading.subscription.notify(Ast { routine, parameter })?;
        }
        message(read).map(|()| Condition::SUCCESS)
    })
}

/// Arms the AST without reading.
pub fn notify(named: Named<'_>, ast: Ast) -> Status {
    with_reader(named, |reading, _| reading.subscription.notify(ast))?;
    Ok(Condition::SUCCESS)
}

#[inline(always)]
pub fn read_waiting(block: HBKDEF, queue: Span, buffer: Span, index: u32) -> Status {
    read_within(block, queue, buffer, index, -1)
}

/// A negative time is no limit.
#[inline(always)]
pub fn read_within(
    block: HBKDEF,
    queue: Span,
    mut buffer: Span,
    index: u32,
    milliseconds: i32,
) -> Status {
    ast::run_due();
    if read_quickly(Named::new(block, &queue, index), &mut buffer) {
        return Ok(Condition::SUCCESS);
    }
    read_or_wait(block, queue, buffer, index, milliseconds)
}

#[inline(never)]
fn read_or_wait(
    block: HBKDEF,
    queue: Span,
    mut buffer: Span,
    index: u32,
    milliseconds: i32,
) -> Status {
    let named = Named::new(block, &queue, index);
    let empty = with_reader(named, |reading, hub_offset| {
        Ok(reading
            .read(&mut buffer, hub_offset)?
            .is_none()
            .then(|| reading.reader.watch()))
    })?;
    if let Some(watch) = empty {
        let limit = u64::try_from(milliseconds).ok().map(Duration::from_millis);
        // The connection is not locked between attempts, and an AST may reuse the name's variable.
        let named = Named {
            queue: None,
            ..named
        };
        let attempt = || {
            with_reader(named, |reading, hub_offset| {
                match reading.read_quickly(&mut buffer) {
                    None => reading.read(&mut buffer, hub_offset),
                    read => Ok(read),
                }
            })
        };
        if events::wait_for_message(
            &[&watch],
            limit.map(|limit| Instant::now() + limit),
            attempt,
        )?
        .is_none()
        {
            fail!(TIMEOUT, "no message arrived within {milliseconds} ms");
        }
    }
    Ok(Condition::SUCCESS)
}

pub fn peek_header(block: HBKDEF, queue: Span, header: Place<HDRDEF>, index: u32) -> Status {
    with_reader(Named::new(block, &queue, index), |reading, hub_offset| {
        header.set(message(reading.visit(Access::Peek, |delivery| {
            Ok(header_of(delivery, hub_offset))
        })?)?);
        Ok(Condition::SUCCESS)
    })
}

pub fn read_segment(
    block: HBKDEF,
    header: Place<HDRDEF>,
    size: i32,
    mut buffer: Span,
    index: u32,
) -> Status {
    with_reader(
        Named {
            block,
            queue: None,
            index,
        },
        |reading, hub_offset| {
            let offered = buffer.len().min(count(size, "buffer_size")? as usize);
            if offered < SEGMENT_UNIT {
                return Err(too_small(SEGMENT_UNIT, offered).into());
            }
            let start = reading.segment_offset;
            let next = message(reading.visit(Access::Hold, |delivery| {
                let room = &mut buffer.room()[..offered - offered % SEGMENT_UNIT];
                let end = start + delivery.copy_body(start, room)?;
                header.set(header_of(delivery, hub_offset));
                Ok((end < delivery.header().body_bytes).then_some(end))
            })?)?;
            let Some(next) = next else {
                return reading.finish().map(|()| Condition::LASTSEG);
            };
            reading.segment_offset = next;
            reading.begun_at_segment = reading.staging.begun();
            Ok(Condition::SUCCESS)
        },
    )
}

/// What becomes of the message that was read.
#[derive(Clone, Copy)]
pub enum Release {
    Acknowledge,
    PutBack,
}

#[inline(always)]
pub fn let_go(named: Named<'_>, how: Release) -> Status {
    let is_done = matches!(how, Release::Acknowledge)
        && quickly(
            named,
            #[inline(always)]
            |reading| {
                reading.segment_offset = 0;
                (!reading.staging.is_open()).then_some(())?;
                reading.reader.acknowledge_quickly()
            },
        );
    if is_done {
        return Ok(Condition::SUCCESS);
    }
    let_go_the_long_way(named, how)
}

#[inline(never)]
fn let_go_the_long_way(named: Named<'_>, how: Release) -> Status {
    with_reader(named, |reading, _| {
        let Some(sequence) = reading.reader.oldest_held() else {
            fail!(NOMESS, "no message is read and not acknowledged");
        };
        reading.segment_offset = 0;
        match how {
            Release::Acknowledge => reading.staging.acknowledge(&mut reading.reader, sequence)?,
            Release::PutBack => reading.reader.put_back(sequence)?,
        }
        Ok(Condition::SUCCESS)
    })
}

#[inline(always)]
pub fn acknowledge(block: HBKDEF, queue: Span, index: u32) -> Status {
    let_go(Named::new(block, &queue, index), Release::Acknowledge)
}

pub fn put_back(block: HBKDEF, queue: Span, index: u32) -> Status {
    let_go(Named::new(block, &queue, index), Release::PutBack)
}

pub fn last_seen(
    block: HBKDEF,
    queue: Span,
    sequence: Place<i64>,
    length: Place<u32>,
    index: u32,
) -> Status {
    with_reader(Named::new(block, &queue, index), |reading, _| {
        let Some((seen, body_bytes)) = reading.last_seen else {
            fail!(NOMESS, "this connection has not seen a message yet");
        };
        sequence.set(seen as i64);
        length.set(body_bytes as u32);
        Ok(Condition::SUCCESS)
    })
}

pub fn poll_descriptor(block: HBKDEF, queue: Span, fd: Place<u32>, index: u32) -> Status {
    with_reader(Named::new(block, &queue, index), |reading, _| {
        fd.set(reading.subscription.poll_descriptor()? as u32);
        Ok(Condition::SUCCESS)
    })
}
