//! The program's memory for a message's body.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::failure::{Outcome, refuse};
use super::tables::symbols::{PSYM_MSG_BUFFER_PTR, PSYM_MSG_FML, PSYM_MSG_HANDLE, PSYM_MSG_LARGE};
use crate::ffi::arguments::Place;
use crate::sys::process::lock;
use crate::vms::descriptor::{Span, is_plausible};
use crate::vms::memory::peek;
use crate::vms::process::PerProcess;

/// The buffers of `pams_alloc_msg` and `pams_rcv_msg`, by address, with their messages' lengths.
static LENT: PerProcess<Mutex<BTreeMap<usize, Vec<u8>>>> = PerProcess::new(|_| Mutex::default());

pub enum Area {
    Fixed(Span),
    /// A pointer that is null or from `malloc`, and the size of what it leads to.
    Growing(Place<usize>, Place<i32>),
    /// A pointer to set to a buffer of ours.
    Lent(Place<usize>),
}

#[inline]
fn first(area: Option<Span>, length: i32) -> Outcome<Span> {
    match (area, usize::try_from(length)) {
        (_, Err(_)) => refuse!(MSGTOSMALL, "a length of {length} is negative"),
        (_, Ok(0)) => Ok(Span::EMPTY),
        (Some(area), Ok(length)) => Ok(area.part(0, length)),
        (None, _) => refuse!(BADPARAM, "the message area is a null pointer"),
    }
}

fn pointer_in(area: Option<Span>) -> Outcome<Place<usize>> {
    // SAFETY: with PSYM_MSG_BUFFER_PTR, the program passes the address of a pointer.
    match area.map(|area| unsafe { Place::new(area.address() as _, "area") }) {
        Some(Ok(pointer)) => Ok(pointer),
        _ => refuse!(BADPARAM, "the message area is a null pointer"),
    }
}

#[cold]
fn large_length(symbol: i16, large: Option<Place<i32>>) -> Outcome<Place<i32>> {
    match (symbol.into(), large) {
        (PSYM_MSG_LARGE | PSYM_MSG_BUFFER_PTR, Some(large)) => Ok(large),
        (PSYM_MSG_LARGE | PSYM_MSG_BUFFER_PTR, None) => {
            refuse!(BADPARAM, "the large length is missing")
        }
        (PSYM_MSG_HANDLE | PSYM_MSG_FML, _) => {
            refuse!(NOTSUPPORTED, "there are no self-describing or FML messages")
        }
        _ => refuse!(MSGTOSMALL, "a length of {symbol} is negative"),
    }
}

/// The bytes that a put sends.
#[inline]
pub fn outgoing(area: Option<Span>, size: i16, large_size: Option<Place<i32>>) -> Outcome<Span> {
    if size >= 0 {
        return first(area, size.into());
    }
    let length = large_length(size, large_size)?.get();
    if i32::from(size) == PSYM_MSG_LARGE {
        return first(area, length);
    }
    // SAFETY: the program's pointer leads to as many bytes as it says.
    first(
        unsafe { Span::open_ended(pointer_in(area)?.get()) }.ok(),
        length,
    )
}

impl Area {
    #[inline]
    pub fn new(area: Option<Span>, length: i16, large: Option<Place<i32>>) -> Outcome<Self> {
        if length >= 0 {
            return first(area, length.into()).map(Self::Fixed);
        }
        let large = large_length(length, large)?;
        match length.into() {
            PSYM_MSG_LARGE => first(area, large.get()).map(Self::Fixed),
            _ => Ok(Self::Growing(pointer_in(area)?, large)),
        }
    }

    #[inline]
    pub fn capacity(&self) -> usize {
        match self {
            Self::Fixed(area) => area.len(),
            Self::Growing(..) => i32::MAX as usize,
            Self::Lent(_) => i16::MAX as usize,
        }
    }

    /// Exactly `bytes` of room.
    #[inline(always)]
    pub fn room(&mut self, bytes: usize) -> Outcome<Span> {
        let capacity = self.capacity();
        match self {
            _ if bytes > capacity => refuse!(
                AREATOSMALL,
                "the area has {capacity} bytes, and the message {bytes}"
            ),
            Self::Fixed(area) => Ok(area.part(0, bytes)),
            Self::Growing(pointer, size) => grow(pointer, size, bytes),
            Self::Lent(pointer) => lend(pointer, bytes),
        }
    }
}

#[inline(never)]
fn grow(pointer: &Place<usize>, size: &Place<i32>, bytes: usize) -> Outcome<Span> {
    if pointer.get() == 0 || size.get() < bytes as i32 {
        // SAFETY: the program's pointer is null or from `malloc`.
        let grown = unsafe { libc::realloc(pointer.get() as _, bytes.max(1)) };
        if grown.is_null() {
            refuse!(NOMEMORY, "cannot allocate {bytes} bytes for the message");
        }
        pointer.set(grown as usize);
        size.set(bytes as i32);
    }
    // SAFETY: it leads to at least `bytes`, as the program said or as just allocated.
    match unsafe { Span::new(pointer.get(), bytes) } {
        Ok(room) => Ok(room),
        Err(_) => refuse!(BADPARAM, "the buffer pointer is not an address"),
    }
}

/// Sets `pointer` to a new buffer.
#[inline(never)]
pub fn lend(pointer: &Place<usize>, bytes: usize) -> Outcome<Span> {
    // The spare byte gives an empty message an address, and a text its end.
    let mut buffer = vec![0; bytes + 1];
    buffer.truncate(bytes);
    let address = buffer.as_mut_ptr() as usize;
    lock(LENT.get()).insert(address, buffer);
    pointer.set(address);
    // SAFETY: the buffer lives until the program sends or frees it.
    Ok(unsafe { Span::new(address, bytes) }?)
}

pub fn take_back(address: usize) -> Option<Vec<u8>> {
    lock(LENT.get()).remove(&address)
}

pub fn lend_again(buffer: Vec<u8>) {
    lock(LENT.get()).insert(buffer.as_ptr() as usize, buffer);
}

/// What an argument leads to, for one that programs pass both by value and by reference.
pub fn behind<T: From<u8>>(argument: usize) -> Option<T> {
    // SAFETY: `T` is an integer, and only a mapped address is followed.
    is_plausible(argument).then(|| unsafe { peek(argument) })?
}

/// So that a get that completes later may fill the program's variables from any thread.
// SAFETY: they are the program's, which leaves them alone until it is told.
unsafe impl Send for super::receipt::Receipt {}
