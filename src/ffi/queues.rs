//! The calls that define and inspect queues.

use super::Status;
use super::arguments::{Place, count};
use super::handles::{self, End, Named};
use crate::hub::{MAX_BODY_BYTES, QueueConfig};
use crate::sys::process::lock;
use crate::vms::condition::Condition;
use crate::vms::descriptor::Span;
use crate::vms::failure::{Outcome, fail};
use crate::vms::records::*;
use crate::vms::{name, queue_type};

const QUEUE_FLAGS: u32 = MQD_M_NOCHANGE - 1;
const FIXED_FLAGS: u32 = MQD_M_JOURNALED | MQD_M_REPLICATING;

/// The numbers that adding and modifying share. A zero leaves its setting alone.
struct Limits {
    messages: u32,
    stale_minutes: u32,
    message_bytes: u32,
}

impl Limits {
    fn new(messages: i32, stale_minutes: i32, message_bytes: i32) -> Outcome<Self> {
        if message_bytes > MAX_BODY_BYTES as i32 {
            fail!(
                INVARG,
                "no message can be longer than {MAX_BODY_BYTES} bytes"
            );
        }
        Ok(Self {
            messages: count(messages, "max_messages")?,
            stale_minutes: count(stale_minutes, "stale_time")?,
            message_bytes: count(message_bytes, "max_mesg_size")?,
        })
    }

    fn apply(&self, config: &mut QueueConfig) {
        if self.messages != 0 {
            config.max_messages = self.messages.into();
        }
        if self.stale_minutes != 0 {
            config.stale_after = queue_type::stale_after(self.stale_minutes);
        }
        if self.message_bytes != 0 {
            config.max_message_bytes = self.message_bytes.into();
        }
    }
}

fn checked_flags(flags: i32, allowed: u32) -> Outcome<u32> {
    match flags as u32 & !allowed {
        0 => Ok(flags as u32),
        unknown => fail!(
            INVARG,
            "bits {unknown:#x} of the queue's type mean nothing to this call"
        ),
    }
}

pub fn add(
    block: HBKDEF,
    queue: Span,
    messages: i32,
    stale: i32,
    flags: i32,
    bytes: i32,
) -> Status {
    let (hub, queue) = (handles::hub(block)?, name::queue(queue.bytes())?);
    let mut config = queue_type::default_config();
    Limits::new(messages, stale, bytes)?.apply(&mut config);
    queue_type::set_flags(&mut config, checked_flags(flags, QUEUE_FLAGS)?);
    let added = hub.add_queue(&queue, &config)?;
    Ok(if added {
        Condition::ADDED
    } else {
        Condition::SUCCESS
    })
}

pub fn modify(
    block: HBKDEF,
    queue: Span,
    messages: i32,
    stale: i32,
    flags: i32,
    bytes: i32,
) -> Status {
    let (hub, queue) = (handles::hub(block)?, name::queue(queue.bytes())?);
    let limits = Limits::new(messages, stale, bytes)?;
    let flags = checked_flags(flags, QUEUE_FLAGS | MQD_M_NOCHANGE)?;
    hub.modify_queue(&queue, |config| {
        limits.apply(config);
        if flags & MQD_M_NOCHANGE == 0 {
            // Programs leave the fixed flags out. The core refuses an attempt to add one.
            queue_type::set_flags(config, flags | queue_type::flags(config) & FIXED_FLAGS);
        }
    })?;
    Ok(Condition::SUCCESS)
}

pub fn delete(block: HBKDEF, queue: Span) -> Status {
    handles::hub(block)?.delete_queue(&name::queue(queue.bytes())?)?;
    Ok(Condition::SUCCESS)
}

pub fn reset_counters(block: HBKDEF, queue: Span) -> Status {
    handles::hub(block)?.reset_queue_counters(&name::queue(queue.bytes())?)?;
    Ok(Condition::SUCCESS)
}

pub fn info(block: HBKDEF, queue: Span, record: Place<MQDDEF>, index: u32) -> Status {
    let info = Named::new(block, &queue, index).shared(|connection| match &connection.end {
        End::Reader(reading) => Ok(lock(reading).reader.info()?),
        End::Writer(writing) => Ok(writing.writer.info()?),
    })?;
    record.set(MQDDEF::from(&info));
    Ok(Condition::SUCCESS)
}

pub fn disconnect(block: HBKDEF, queue: Span, index: u32) -> Status {
    Named::new(block, &queue, index).disconnect()?;
    Ok(Condition::SUCCESS)
}
