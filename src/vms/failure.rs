//! A failed call: its condition, and a sentence that the thread can ask for afterwards.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::io::Write;

use super::condition::Condition;
use crate::Error;

pub type Outcome<T> = Result<T, Failure>;

/// Making one replaces the thread's last detail.
#[derive(Debug)]
pub struct Failure(pub Condition);

const DETAIL_BYTES: usize = 1024;

thread_local! {
    // Fixed in size: an empty queue is a failure too, and must not cost an allocation.
    static DETAIL: RefCell<[u8; DETAIL_BYTES]> = const { RefCell::new([0; DETAIL_BYTES]) };
    static COUNT: Cell<u32> = const { Cell::new(0) };
}

#[cold]
pub fn set_detail(detail: impl fmt::Display) {
    DETAIL.with_borrow_mut(|bytes| {
        let mut room = &mut bytes[..DETAIL_BYTES - 1];
        // A longer sentence is cut short.
        let _ = write!(room, "{detail}");
        let end = DETAIL_BYTES - 1 - room.len();
        bytes[end] = 0;
    });
    COUNT.set(COUNT.get().wrapping_add(1));
}

impl Failure {
    #[cold]
    pub fn new(condition: Condition, detail: impl fmt::Display) -> Self {
        set_detail(detail);
        Self(condition)
    }
}

impl From<Error> for Failure {
    #[cold]
    fn from(error: Error) -> Self {
        Self::new(Condition::from(&error), error)
    }
}

/// Changes whenever the thread's detail is replaced.
pub fn count() -> u32 {
    COUNT.get()
}

/// Shows the last detail, which a NUL follows. Its address is good while the thread lives.
pub fn with_detail<T>(show: impl FnOnce(&[u8]) -> T) -> T {
    DETAIL.with_borrow(|bytes| {
        let end = bytes.iter().position(|&byte| byte == 0);
        show(&bytes[..end.unwrap_or(0)])
    })
}

pub fn detail() -> String {
    with_detail(|detail| String::from_utf8_lossy(detail).into_owned())
}

/// Returns a [`Failure`] with a formatted detail.
macro_rules! fail {
    ($facility:ident::$condition:ident, $($detail:tt)*) => {
        return Err($crate::vms::failure::Failure::new(
            $crate::vms::condition::$facility::$condition,
            format_args!($($detail)*),
        ))
    };
    ($condition:ident, $($detail:tt)*) => {
        return Err($crate::vms::failure::Failure::new(
            $crate::vms::condition::Condition::$condition,
            format_args!($($detail)*),
        ))
    };
}
pub(crate) use fail;
