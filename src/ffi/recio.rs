//! The exports of `iqr_recio.h`, which is made from this file.
//!
//! Each needs its addresses to be null, or what its comment says of them.

use std::ffi::{c_char, c_int, c_void};

use super::service::{Handles, call, items, open_into, quoted, require, text};
use crate::compat::recio::{OpenString, RecordStream};
use crate::service::{Fault, Rc};

static STREAMS: Handles<RecordStream> = Handles::new("stream");

/// Opens "enqueue(name, host=h, port=n)" or "dequeue(name, host=h, port=n, empty_queue=action)".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn iqr_recio_open(open_string: *const c_char, stream: *mut c_int) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        let open = || {
            let parsed = OpenString::parse(text(open_string, "the open string")?)?;
            STREAMS.add(RecordStream::open(&parsed)?)
        };
        call(
            "iqr_recio_open",
            || quoted(open_string),
            || open_into(stream, open),
        )
    }
}

/// Returns when the record is on the server's disk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn iqr_recio_write(
    stream: c_int,
    record: *const c_void,
    length: usize,
) -> c_int {
    let shown = || format!("stream={stream}, record={length} bytes");
    call("iqr_recio_write", shown, || {
        // SAFETY: the caller's promise.
        let record = unsafe { items(record.cast(), length, "the record") }?;
        STREAMS.with(stream, |stream| stream.write(record))
    })
}

/// Takes the last record off the queue, and gives the next. If that is too long for the buffer,
/// it stays, and its length is given all the same.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn iqr_recio_read(
    stream: c_int,
    buffer: *mut c_void,
    size: usize,
    length: *mut usize,
) -> c_int {
    let deliver = |record: Option<&[u8]>| {
        let record = record.unwrap_or_default();
        // SAFETY: the caller's promise.
        unsafe { length.write(record.len()) };
        if record.len() > size {
            let text = format!(
                "the record has {} bytes, and the buffer {size}",
                record.len()
            );
            return Err(Fault::new(Rc::TooLong, text));
        }
        // SAFETY: the caller's promise, and it fits.
        unsafe { record.as_ptr().copy_to(buffer.cast(), record.len()) };
        Ok(())
    };
    let shown = || format!("stream={stream}, buffer={size} bytes");
    call("iqr_recio_read", shown, || {
        require(length, "the place for the length")?;
        // SAFETY: the caller's promise.
        unsafe { length.write(0) };
        if size > 0 {
            require(buffer.cast::<u8>(), "the buffer")?;
        }
        let read = STREAMS.with(stream, |stream| stream.read(deliver))?;
        read.ok_or_else(|| Fault::new(Rc::Eof, "the queue is empty"))
    })
}

/// Takes the last record that was read off the queue, and ends the stream.
#[unsafe(no_mangle)]
pub extern "C" fn iqr_recio_close(stream: c_int) -> c_int {
    let shown = || format!("stream={stream}");
    call("iqr_recio_close", shown, || STREAMS.remove(stream)?.close())
}

/// Ends the stream, and leaves the last record that was read for the next reader.
#[unsafe(no_mangle)]
pub extern "C" fn iqr_recio_abandon(stream: c_int) -> c_int {
    let shown = || format!("stream={stream}");
    call("iqr_recio_abandon", shown, || {
        STREAMS.remove(stream)?.abandon()
    })
}
