//! The calls that write.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, Mutex};

use super::Status;
use super::arguments::{Place, count};
use super::handles::{self, End, Named, Role};
use super::transactions::Staging;
use crate::ErrorKind;
use crate::hub::{Hub, Outgoing, Reservation, Writer};
use crate::sys::process::lock;
use crate::vms::condition::Condition;
use crate::vms::descriptor::Span;
use crate::vms::failure::{Outcome, fail};
use crate::vms::queue_type::{self, HEADER_BYTES};
use crate::vms::records::{HBKDEF, HDRDEF};

pub struct Writing {
    pub writer: Writer,
    staging: Arc<Staging>,
    drafts: Mutex<BTreeMap<i32, Draft>>,
}

/// A message being built in pieces. Nobody else sees it until it is whole.
struct Draft {
    reservation: Reservation,
    body: Vec<u8>,
}

impl Writing {
    #[inline(always)]
    fn write(&self, message: &Outgoing<'_>) -> crate::Result<()> {
        self.staging.write(&self.writer, message)
    }
}

#[inline]
fn with_writer(named: Named<'_>, work: impl FnOnce(&Writing, &Hub) -> Outcome<()>) -> Status {
    named.shared(|connection| match &connection.end {
        End::Writer(writing) => work(writing, &connection.hub),
        End::Reader(_) => fail!(
            NOTCONWRITE,
            "this index is for reading {}",
            connection.queue
        ),
    })?;
    Ok(Condition::SUCCESS)
}

pub fn connect(block: HBKDEF, queue: Span, index: Place<u32>) -> Status {
    index.set(open(block, &queue)?);
    Ok(Condition::SUCCESS)
}

pub fn open(block: HBKDEF, queue: &Span) -> Outcome<u32> {
    handles::connect(block, queue, Role::Writer, |hub, queue, staging| {
        Ok(End::Writer(Writing {
            writer: hub.writer(queue)?,
            staging,
            drafts: Mutex::default(),
        }))
    })
}

pub fn write_message(named: Named<'_>, message: &Outgoing<'_>) -> Status {
    with_writer(named, |writing, _| {
        writing.write(message)?;
        Ok(())
    })
}

#[inline(always)]
pub fn write(block: HBKDEF, queue: Span, body: Span, index: u32) -> Status {
    let written = Named::new(block, &queue, index).if_shared(
        #[inline(always)]
        |connection| match &connection.end {
            End::Writer(writing) if !writing.staging.is_open() => writing
                .writer
                .write_quickly(&Outgoing::new(body.bytes()), false),
            _ => None,
        },
    );
    match written {
        Some(_) => Ok(Condition::SUCCESS),
        None => write_the_long_way(block, queue, body, index),
    }
}

#[inline(never)]
fn write_the_long_way(block: HBKDEF, queue: Span, body: Span, index: u32) -> Status {
    with_writer(Named::new(block, &queue, index), |writing, _| {
        writing.write(&Outgoing::new(body.bytes()))?;
        Ok(())
    })
}

pub fn write_routed(block: HBKDEF, queue: Span, message: Span, index: u32) -> Status {
    with_writer(Named::new(block, &queue, index), |writing, hub| {
        let Some((header, body)) = message.bytes().split_first_chunk() else {
            fail!(
                INVUSERBUF,
                "the buffer is shorter than the {HEADER_BYTES} bytes of a header"
            );
        };
        let header = HDRDEF::from_bytes(*header);
        writing.write(&queue_type::outgoing(
            body,
            header.properties(hub.time_offset()),
        ))?;
        Ok(())
    })
}

pub fn allocate(block: HBKDEF, queue: Span, bytes: i32, handle: Place<u32>, index: u32) -> Status {
    // Shared by all connections, so that one refuses another's handle.
    static NEXT_HANDLE: AtomicI32 = AtomicI32::new(1);
    with_writer(Named::new(block, &queue, index), |writing, _| {
        let bytes = count(bytes, "msg_size")? as usize;
        let reservation = writing.writer.reserve(bytes)?;
        let mut body = Vec::new();
        if body.try_reserve_exact(bytes).is_err() {
            fail!(NOMEMORY, "cannot allocate {bytes} bytes for the message");
        }
        body.resize(bytes, 0);
        let number = NEXT_HANDLE.fetch_add(1, Ordering::Relaxed);
        lock(&writing.drafts).insert(number, Draft { reservation, body });
        handle.set(number as u32);
        Ok(())
    })
}

fn found<T>(draft: Option<T>, handle: i32) -> Outcome<T> {
    match draft {
        Some(draft) => Ok(draft),
        None => fail!(
            INVHMB,
            "{handle} is not a message that this connection has allocated"
        ),
    }
}

pub fn fill(
    block: HBKDEF,
    queue: Span,
    size: i32,
    offset: i32,
    piece: Span,
    handle: i32,
    index: u32,
) -> Status {
    with_writer(Named::new(block, &queue, index), |writing, _| {
        let (size, offset) = (
            count(size, "size")? as usize,
            count(offset, "offset")? as usize,
        );
        let mut drafts = lock(&writing.drafts);
        let body = &mut found(drafts.get_mut(&handle), handle)?.body;
        let length = body.len();
        let Some(place) = body.get_mut(offset..offset + size) else {
            fail!(
                INVARG,
                "{size} bytes at offset {offset} pass the end of a message of {length}"
            );
        };
        let Some(piece) = piece.first(size) else {
            fail!(INVUSERBUF, "the buffer holds fewer than {size} bytes");
        };
        place.copy_from_slice(piece.bytes());
        Ok(())
    })
}

pub fn thread(block: HBKDEF, queue: Span, handle: i32, index: u32) -> Status {
    with_writer(Named::new(block, &queue, index), |writing, _| {
        let mut draft = found(lock(&writing.drafts).remove(&handle), handle)?;
        let written = writing.staging.write_reserved(
            &writing.writer,
            &mut draft.reservation,
            &Outgoing::new(&draft.body),
        );
        // An unconfirmed message is on the queue all the same.
        if written
            .as_ref()
            .is_err_and(|error| error.kind() != ErrorKind::OutcomeUnknown)
        {
            lock(&writing.drafts).insert(handle, draft);
        }
        written?;
        Ok(())
    })
}

pub fn deallocate(block: HBKDEF, queue: Span, handle: i32, index: u32) -> Status {
    with_writer(Named::new(block, &queue, index), |writing, _| {
        found(lock(&writing.drafts).remove(&handle), handle).map(drop)
    })
}
