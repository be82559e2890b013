//! The calls on queues and their names.

use super::{Returned, c_string, int32s};
use crate::compat::pams::attaching::{self, Detaching, Wanted};
use crate::compat::pams::failure::{Outcome, refuse};
use crate::compat::pams::group::{Address, MAX_NAME_BYTES};
use crate::compat::pams::names::{self, Reach};
use crate::compat::pams::session::{self, call};
use crate::compat::pams::tables::symbols::*;
use crate::compat::pams::tables::{Status, arguments};
use crate::vms::descriptor::Span;

/// A name may be padded well past the longest.
const MAX_PADDED_NAME_BYTES: usize = 16 * MAX_NAME_BYTES;
const MAX_PENDING_COUNTS: i32 = 32_767;

fn text_of(text: Option<&Span>, length: Option<i32>) -> Outcome<Vec<u8>> {
    let (Some(text), Some(length @ 0..)) = (text, length) else {
        refuse!(
            BADPARAM,
            "the name or its length is missing, or the length is negative"
        );
    };
    Ok(c_string(text, MAX_PADDED_NAME_BYTES.min(length as usize)))
}

pub(super) fn name(text: Option<&Span>, length: Option<i32>) -> Outcome<Vec<u8>> {
    names::checked(&text_of(text, length)?)
}

fn number(digits: &[u8]) -> Outcome<u16> {
    if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
        refuse!(
            BADNAME,
            "\"{}\" is not a queue's number",
            digits.escape_ascii()
        );
    }
    match String::from_utf8_lossy(digits).parse::<i16>() {
        Ok(number) => Ok(number as u16),
        Err(_) => refuse!(BADPROCNUM, "no queue has so high a number"),
    }
}

pub fn attach_q(given: arguments::AttachQ) -> Returned {
    call(|| {
        let name = || name(given.name.as_ref(), given.name_length);
        let wanted = match given.mode {
            PSYM_ATTACH_TEMPORARY => Wanted::Temporary,
            PSYM_ATTACH_BY_NAME => Wanted::Name(
                name()?,
                Reach::of_tables(int32s(given.tables, given.table_count))?,
            ),
            PSYM_ATTACH_BY_NUMBER => {
                match number(text_of(given.name.as_ref(), given.name_length)?.trim_ascii())? {
                    0 => Wanted::Temporary,
                    number => Wanted::Number(number),
                }
            }
            other => refuse!(BADPARAM, "{other} is not a way to attach"),
        };
        given
            .attached
            .set(attaching::attach(&wanted, attaching::kind_of(given.queue_type)?)?.all());
        Ok(Status::SUCCESS)
    })
}

pub fn detach_q(given: arguments::DetachQ) -> Returned {
    call(|| {
        let mut how = Detaching::default();
        if given.option_count.is_some_and(|count| count < 0) {
            refuse!(BADPARAM, "the number of options is negative");
        }
        for option in int32s(given.options, given.option_count) {
            match option {
                0 => {}
                PSYM_NOFLUSH_Q => how.keeps_messages = true,
                PSYM_DETACH_ALL => how.everything = true,
                PSYM_CANCEL_SEL_MASK => how.cancels_masks = true,
                _ => refuse!(BADPARAM, "{option} is not an option for detaching"),
            }
        }
        let (flushed, has_left) = attaching::detach(Address::from_all(given.queue), &how)?;
        if let Some(count) = given.flushed {
            count.set(flushed.try_into().unwrap_or(i32::MAX));
        }
        Ok(if has_left {
            Status::DETACHED
        } else {
            Status::SUCCESS
        })
    })
}

pub fn exit(_: arguments::Exit) -> Returned {
    session::exit()
}

pub fn locate_q(given: arguments::LocateQ) -> Returned {
    session::call_with(|session| {
        let name = name(Some(&given.name), Some(given.name_length))?;
        let reach = Reach::of_tables(int32s(given.tables, given.table_count))?;
        let reply_to = match (given.wait_mode, &given.address) {
            (Some(PSYM_AK_RESP), _) => Some(session.response_queue(given.response_queue)?),
            (None | Some(0 | PSYM_WF_RESP), Some(_)) => None,
            _ => refuse!(
                BADPARAM,
                "the wait mode is unknown, or there is no place for the address"
            ),
        };
        let found = session.post.locate(&name, reach);
        if let (Ok(found), Some(address)) = (found, given.address) {
            address.set(found.all());
        }
        match reply_to {
            Some(queue) => {
                session
                    .post
                    .send_location(queue, &name, given.request_id.unwrap_or(0), found)?
            }
            None => drop(found?),
        }
        Ok(Status::SUCCESS)
    })
}

pub fn bind_q(given: arguments::BindQ) -> Returned {
    session::call_with(|session| {
        let name = name(Some(&given.name), Some(given.name_length))?;
        let reach = Reach::of_tables(int32s(given.tables, given.table_count))?;
        session
            .post
            .bind(&name, Address::from_all(given.address), reach, None)?;
        Ok(Status::SUCCESS)
    })
}

pub fn show_pending(given: arguments::ShowPending) -> Returned {
    session::call_with(|session| {
        if !(0..=MAX_PENDING_COUNTS).contains(&given.count) {
            refuse!(
                BADPARAM,
                "cannot count the messages of {} queues",
                given.count
            );
        }
        let numbers = given.queues.part(0, 2 * given.count as usize);
        let mut counts = Vec::new();
        for number in numbers.bytes().as_chunks().0 {
            let queue = session.post.home.address(u16::from_le_bytes(*number));
            let info = match session.post.route(queue) {
                Err(Status::NOTACTIVE) => refuse!(BADPARAM, "there is no queue {queue}"),
                route => route?.writer.info()?,
            };
            counts.extend(
                i32::try_from(info.depth.saturating_sub(info.held()))
                    .unwrap_or(i32::MAX)
                    .to_le_bytes(),
            );
        }
        given.pending.part(0, counts.len()).receive(&counts);
        Ok(Status::SUCCESS)
    })
}
