//! The types and exports of `iqr_sas.h`, which is made from this file.
//!
//! Each export needs its addresses to be null, or what its comment says of them.

#![allow(non_camel_case_types)]

mod messages;

use std::ffi::{OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;

use self::messages::Shown;
use super::service::{Handles, bytes, call, open_into, quoted, require, text};
use crate::compat::sas::{Queue, Station, disposal};
use crate::service::{Disposal, Fault};

/// The kinds of value.
pub const IQR_SAS_NUMERIC: c_int = 1;
pub const IQR_SAS_CHARACTER: c_int = 2;

/// The types of event.
pub const IQR_SAS_ERROR: c_int = 0;
pub const IQR_SAS_DELIVERY: c_int = 1;
pub const IQR_SAS_NO_MESSAGE: c_int = 2;

/// A number, or so many bytes of text. To send, a length of 0 means that the text ends with a zero.
#[repr(C)]
pub struct iqr_sas_value {
    pub kind: c_int,
    pub number: f64,
    pub text: *const c_char,
    pub length: usize,
}

/// An item of a header, such as DESCRIPTOR or RESPONSE_QUEUE_NAME.
#[repr(C)]
pub struct iqr_sas_field {
    pub name: *const c_char,
    pub value: iqr_sas_value,
}

/// To send one, give the path of a file, or else data and length. A query gives only the length.
/// The name and the description are for people, and may be null.
#[repr(C)]
pub struct iqr_sas_attachment {
    pub name: *const c_char,
    pub description: *const c_char,
    pub path: *const c_char,
    pub data: *const c_void,
    pub length: usize,
}

#[repr(C)]
pub struct iqr_sas_message {
    pub msgtype: c_int,
    pub header: *const iqr_sas_field,
    pub header_count: usize,
    pub attachments: *const iqr_sas_attachment,
    pub attachment_count: usize,
    pub values: *const iqr_sas_value,
    pub value_count: usize,
}

/// What a query finds. Of the values it has only kinds and lengths. Times are seconds since 1970 UTC.
/// What it points to lasts until the queue's next query or its close.
#[repr(C)]
pub struct iqr_sas_event {
    pub etype: c_int,
    pub may_be_repeat: c_int,
    pub message: iqr_sas_message,
    pub origin: *const c_char,
    pub queued_time: f64,
    pub dequeued_time: f64,
}

/// Where a value goes: set either number, or text and its size, which includes a final zero.
#[repr(C)]
pub struct iqr_sas_variable {
    pub number: *mut f64,
    pub text: *mut c_char,
    pub size: usize,
}

/// With the handles of the queues that were opened through it.
static STATIONS: Handles<(Station, Vec<c_int>)> = Handles::new("station");
static QUEUES: Handles<(Queue, Shown)> = Handles::new("queue");

/// The domain is "host=h, port=n" for a queue server, "hub=name", or null for the default hub.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn iqr_sas_open_station(
    collection: *const c_char,
    domain: *const c_char,
    station: *mut c_int,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        let open = || {
            let opened = Station::open(
                bytes(collection, "the collection")?,
                text(domain, "the domain")?,
            )?;
            STATIONS.add((opened, Vec::new()))
        };
        let shown = || {
            format!(
                "collection={}, domain={}",
                quoted(collection),
                quoted(domain)
            )
        };
        call("iqr_sas_open_station", shown, || open_into(station, open))
    }
}

/// Closes its queues too.
#[unsafe(no_mangle)]
pub extern "C" fn iqr_sas_close_station(station: c_int) -> c_int {
    let shown = || format!("station={station}");
    call("iqr_sas_close_station", shown, || {
        let queues = STATIONS.with(station, |(_, queues)| QUEUES.remove_all(queues))?;
        let mut closed = STATIONS.remove(station).map(drop);
        for (queue, _) in queues {
            closed = closed.and(queue.close(Disposal::Usual));
        }
        closed
    })
}

/// The mode is "FETCH", "FETCHX", "BROWSE" or "DELIVERY". The attributes are null, or such as "DYNPERM POLL".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn iqr_sas_open(
    station: c_int,
    name: *const c_char,
    mode: *const c_char,
    attributes: *const c_char,
    queue: *mut c_int,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        let open = || {
            let (name, mode) = (bytes(name, "the name")?, text(mode, "the mode")?);
            let attributes = text(attributes, "the attributes")?;
            STATIONS.with(station, |(station, queues)| {
                let handle = QUEUES.add((
                    station.open_queue(name, mode, attributes)?,
                    Shown::default(),
                ))?;
                queues.retain(|&queue| QUEUES.has(queue));
                queues.push(handle);
                Ok(handle)
            })
        };
        let shown = || {
            let [name, mode, attributes] = [name, mode, attributes].map(|it| quoted(it));
            format!("station={station}, name={name}, mode={mode}, attributes={attributes}")
        };
        call("iqr_sas_open", shown, || open_into(queue, open))
    }
}

/// The attribute is null, "SURVIVE", "DELETE" or "DELETE_PURGE".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn iqr_sas_close(queue: c_int, attribute: *const c_char) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        let shown = || format!("queue={queue}, attribute={}", quoted(attribute));
        call("iqr_sas_close", shown, || {
            let disposal = disposal(text(attribute, "the attribute")?)?;
            QUEUES.remove(queue)?.0.close(disposal)
        })
    }
}

/// On a permanent queue, the message and its attachments are on disk on return.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn iqr_sas_send(queue: c_int, message: *const iqr_sas_message) -> c_int {
    call(
        "iqr_sas_send",
        || format!("queue={queue}"),
        || {
            require(message, "the message")?;
            // SAFETY: the caller's promise.
            let letter = unsafe { messages::gather(&*message) }?;
            QUEUES.with(queue, |(queue, _)| queue.send(&letter))
        },
    )
}

/// Waits for a message, unless the queue was opened with POLL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn iqr_sas_query(queue: c_int, event: *mut iqr_sas_event) -> c_int {
    call(
        "iqr_sas_query",
        || format!("queue={queue}"),
        || {
            require(event, "the event")?;
            // SAFETY: the caller's promise. Zeros are valid for every field.
            let event = unsafe {
                event.write_bytes(0, 1);
                &mut *event
            };
            event.etype = IQR_SAS_ERROR;
            QUEUES.with(queue, |(queue, shown)| {
                match queue.query()? {
                    Some(arrival) => *event = shown.show(arrival),
                    None => event.etype = IQR_SAS_NO_MESSAGE,
                }
                Ok(())
            })
        },
    )
}

/// Gives the values of the message that the query found. Unless all fit, it changes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn iqr_sas_recv(
    queue: c_int,
    variables: *const iqr_sas_variable,
    count: usize,
) -> c_int {
    let shown = || format!("queue={queue}, count={count}");
    call("iqr_sas_recv", shown, || {
        // SAFETY: the caller's promise.
        let deliver = |values: &[_]| unsafe { messages::scatter(values, variables, count) };
        QUEUES.with(queue, |(queue, _)| queue.receive(deliver))
    })
}

/// Writes the attachment with that index, from 0, to the file at that path.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn iqr_sas_accept(queue: c_int, index: usize, path: *const c_char) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        let shown = || format!("queue={queue}, index={index}, path={}", quoted(path));
        call("iqr_sas_accept", shown, || match bytes(path, "the path")? {
            [] => Err(Fault::invalid("the receiver must name the file")),
            path => QUEUES.with(queue, |(queue, _)| {
                queue.accept(index, OsStr::from_bytes(path).as_ref())
            }),
        })
    }
}

/// Is done with the message that the query found, received or not. A fetched one leaves its queue.
#[unsafe(no_mangle)]
pub extern "C" fn iqr_sas_complete(queue: c_int) -> c_int {
    let shown = || format!("queue={queue}");
    call("iqr_sas_complete", shown, || {
        QUEUES.with(queue, |(queue, _)| queue.complete())
    })
}
