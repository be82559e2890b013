//! The MQI's exports, which check the addresses and lengths that programs pass.
//!
//! Each `unsafe fn` here needs its arguments to be null, or what the MQI says of them.

use std::slice;

use super::arguments::Raw;
use super::arguments::structure::{Passed, Structure};
use super::guard;
use crate::compat::mqi::inquiry::MAX_SELECTORS;
use crate::compat::mqi::putting::Put;
use crate::compat::mqi::receipt::Get;
use crate::compat::mqi::tables::*;
use crate::compat::mqi::text::NAME_BYTES;
use crate::compat::mqi::{Completion, DONE, Outcome, Reason, connections, require};

#[allow(
    non_snake_case,
    unused_variables,
    clippy::too_many_arguments,
    clippy::redundant_closure,
    clippy::unused_unit
)]
mod exports {
    use super::super::trace;
    use super::*;

    include!(concat!(env!("OUT_DIR"), "/mqi_exports.rs"));
}

#[inline(always)]
unsafe fn store(place: Raw, value: i32) {
    if !place.is_null() {
        // SAFETY: the program passed a longword's address.
        unsafe { place.cast::<i32>().write_unaligned(value) };
    }
}

unsafe fn load(place: Raw, otherwise: i32) -> Outcome<i32> {
    require(!place.is_null(), otherwise)?;
    // SAFETY: the program passed a longword's address.
    Ok(unsafe { place.cast::<i32>().read_unaligned() })
}

/// With nowhere to tell how it went, the call is not made.
#[inline(always)]
unsafe fn complete(code: Raw, reason: Raw, call: impl FnOnce() -> Completion) {
    if code.is_null() || reason.is_null() {
        return;
    }
    let (completion, Reason(why)) = match guard::mqi(call) {
        Ok(DONE) => (MQCC_OK, DONE),
        Ok(warning) => (MQCC_WARNING, warning),
        Err(failure) => (MQCC_FAILED, failure),
    };
    // SAFETY: the same promise.
    unsafe {
        store(code, completion);
        store(reason, why);
    }
}

/// Programs pass short strings for a name, so nothing after a NUL is read.
pub(super) unsafe fn name_at(raw: Raw) -> Vec<u8> {
    // SAFETY: the name has its full length unless a NUL comes first.
    let name =
        unsafe { slice::from_raw_parts(raw.cast::<u8>(), libc::strnlen(raw.cast(), NAME_BYTES)) };
    name.trim_ascii_end().to_vec()
}

#[inline(always)]
unsafe fn passed<'a, T: Structure>(
    raw: Raw,
    letters: [u8; 4],
    otherwise: i32,
) -> Outcome<Passed<'a, T>> {
    // SAFETY: the same promise.
    unsafe { Passed::new(raw, letters) }.ok_or(Reason(otherwise))
}

/// The reasons are for a negative count, and for a null address.
#[inline(always)]
fn span<T>(raw: Raw, count: i32, [negative, null]: [i32; 2]) -> Outcome<*mut [T]> {
    require(count >= 0, negative)?;
    require(count == 0 || !raw.is_null(), null)?;
    let start = if count == 0 {
        std::ptr::dangling_mut()
    } else {
        raw.cast()
    };
    Ok(std::ptr::slice_from_raw_parts_mut(start, count as usize))
}

const BUFFER: [i32; 2] = [MQRC_BUFFER_LENGTH_ERROR, MQRC_BUFFER_ERROR];
const NUMBERS: [i32; 2] = [MQRC_INT_ATTR_COUNT_ERROR, MQRC_INT_ATTRS_ARRAY_ERROR];
const TEXT: [i32; 2] = [MQRC_CHAR_ATTR_LENGTH_ERROR, MQRC_CHAR_ATTRS_ERROR];

unsafe fn connect_as(name: Raw, cno: &MQCNO, connection: Raw) -> Completion {
    require(!connection.is_null(), MQRC_HCONN_ERROR)?;
    // SAFETY: the same promise.
    unsafe {
        store(connection, MQHC_UNUSABLE_HCONN);
        let name = if name.is_null() {
            Vec::new()
        } else {
            name_at(name)
        };
        let (number, warning) = connections::connect(&name, cno)?;
        store(connection, number);
        Ok(warning)
    }
}

unsafe fn connect(name: Raw, connection: Raw) -> Completion {
    // SAFETY: the same promise.
    unsafe { connect_as(name, &MQCNO::DEFAULT, connection) }
}

unsafe fn connect_with(name: Raw, cno: Raw, connection: Raw) -> Completion {
    // SAFETY: the same promise.
    unsafe {
        connect_as(
            name,
            &passed(cno, MQCNO_STRUC_ID, MQRC_CNO_ERROR)?.load(),
            connection,
        )
    }
}

unsafe fn disconnect(connection: Raw) -> Completion {
    // SAFETY: the same promise.
    unsafe {
        let completion = connections::disconnect(load(connection, MQRC_HCONN_ERROR)?)?;
        store(connection, MQHC_UNUSABLE_HCONN);
        completion
    }
}

unsafe fn open(connection: i32, od: Raw, options: i32, object: Raw) -> Completion {
    // SAFETY: the same promise.
    unsafe {
        store(object, MQHO_UNUSABLE_HOBJ);
        connections::serve(connection, |session| {
            require(!object.is_null(), MQRC_HOBJ_ERROR)?;
            store(
                object,
                session.open(&mut passed(od, MQOD_STRUC_ID, MQRC_OD_ERROR)?, options)?,
            );
            Ok(DONE)
        })
    }
}

unsafe fn close(connection: i32, object: Raw, options: i32) -> Completion {
    // SAFETY: the same promise.
    connections::serve(connection, |session| unsafe {
        let warning = session.close(load(object, MQRC_HOBJ_ERROR)?, options)?;
        store(object, MQHO_UNUSABLE_HOBJ);
        Ok(warning)
    })
}

#[inline(always)]
unsafe fn put_of<'a>(md: Raw, pmo: Raw, length: i32, buffer: Raw) -> Outcome<Put<'a>> {
    // SAFETY: the same promise.
    unsafe {
        Ok(Put {
            md: passed(md, MQMD_STRUC_ID, MQRC_MD_ERROR)?,
            pmo: passed(pmo, MQPMO_STRUC_ID, MQRC_PMO_ERROR)?,
            body: &*span(buffer, length, BUFFER)?,
        })
    }
}

#[inline(always)]
unsafe fn put(
    connection: i32,
    object: i32,
    md: Raw,
    pmo: Raw,
    length: i32,
    buffer: Raw,
) -> Completion {
    connections::serve(connection, |session| {
        // SAFETY: the same promise.
        session.put(object, &mut unsafe { put_of(md, pmo, length, buffer) }?)
    })
}

unsafe fn put_one(
    connection: i32,
    od: Raw,
    md: Raw,
    pmo: Raw,
    length: i32,
    buffer: Raw,
) -> Completion {
    // SAFETY: the same promise.
    connections::serve(connection, |session| unsafe {
        session.put_one(
            &mut passed(od, MQOD_STRUC_ID, MQRC_OD_ERROR)?,
            &mut put_of(md, pmo, length, buffer)?,
        )
    })
}

#[inline(always)]
unsafe fn get(
    connection: i32,
    object: i32,
    md: Raw,
    gmo: Raw,
    length: i32,
    buffer: Raw,
    data_length: Raw,
) -> Completion {
    // SAFETY: the same promise.
    connections::serve(connection, |session| unsafe {
        require(!data_length.is_null(), MQRC_DATA_LENGTH_ERROR)?;
        let mut get = Get {
            md: passed(md, MQMD_STRUC_ID, MQRC_MD_ERROR)?,
            gmo: passed(gmo, MQGMO_STRUC_ID, MQRC_GMO_ERROR)?,
            buffer: &mut *span(buffer, length, BUFFER)?,
            data_length: None,
        };
        let completion = session.get(object, &mut get);
        if let Some(length) = get.data_length {
            store(data_length, length as i32);
        }
        completion
    })
}

unsafe fn numbers_in(numbers: *mut [[u8; 4]]) -> Vec<i32> {
    // SAFETY: the same promise. As bytes, they need no alignment.
    unsafe { &*numbers }
        .iter()
        .take(MAX_SELECTORS)
        .copied()
        .map(i32::from_ne_bytes)
        .collect()
}

unsafe fn selectors_in(raw: Raw, count: i32) -> Outcome<Vec<i32>> {
    let selectors = span(raw, count, [MQRC_SELECTOR_COUNT_ERROR, MQRC_SELECTOR_ERROR])?;
    require(
        selectors.len() <= MAX_SELECTORS,
        MQRC_SELECTOR_LIMIT_EXCEEDED,
    )?;
    // SAFETY: the same promise.
    Ok(unsafe { numbers_in(selectors) })
}

#[allow(clippy::too_many_arguments)]
unsafe fn inquire(
    connection: i32,
    object: i32,
    selector_count: i32,
    selectors: Raw,
    number_count: i32,
    numbers: Raw,
    text_length: i32,
    text: Raw,
) -> Completion {
    // SAFETY: the same promise.
    connections::serve(connection, |session| unsafe {
        let (numbers, text) = (
            span::<[u8; 4]>(numbers, number_count, NUMBERS)?,
            span::<u8>(text, text_length, TEXT)?,
        );
        let answers = session.inquire(object, &selectors_in(selectors, selector_count)?)?;
        (*numbers)
            .iter_mut()
            .zip(&answers.numbers)
            .for_each(|(to, from)| *to = from.to_ne_bytes());
        (*text)
            .iter_mut()
            .zip(&answers.text)
            .for_each(|(to, from)| *to = *from);
        Ok(Reason(match answers {
            _ if answers.has_gaps => MQRC_SELECTOR_NOT_FOR_TYPE,
            _ if answers.numbers.len() > numbers.len() => MQRC_INT_ATTR_COUNT_TOO_SMALL,
            _ if answers.text.len() > text.len() => MQRC_CHAR_ATTRS_TOO_SHORT,
            _ => MQRC_NONE,
        }))
    })
}

#[allow(clippy::too_many_arguments)]
unsafe fn set(
    connection: i32,
    object: i32,
    selector_count: i32,
    selectors: Raw,
    number_count: i32,
    numbers: Raw,
    text_length: i32,
    text: Raw,
) -> Completion {
    // SAFETY: the same promise.
    connections::serve(connection, |session| unsafe {
        let (numbers, text) = (
            numbers_in(span(numbers, number_count, NUMBERS)?),
            &*span(text, text_length, TEXT)?,
        );
        session.set(
            object,
            &selectors_in(selectors, selector_count)?,
            &numbers,
            text,
        )
    })
}

unsafe fn begin(connection: i32, bo: Raw) -> Completion {
    connections::serve(connection, |session| {
        if !bo.is_null() {
            // SAFETY: the same promise.
            let options = unsafe { passed::<MQBO>(bo, MQBO_STRUC_ID, MQRC_BO_ERROR) }?
                .load()
                .Options;
            require(options == MQBO_NONE, MQRC_OPTIONS_ERROR)?;
        }
        session.begin()
    })
}

fn commit(connection: i32) -> Completion {
    connections::serve(connection, |session| session.commit())
}

fn back_out(connection: i32) -> Completion {
    connections::serve(connection, |session| session.back_out())
}
