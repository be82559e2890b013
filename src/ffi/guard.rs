//! Keeps a panic inside the library, and silent.

use std::any::Any;
use std::ffi::{CStr, c_char, c_long};
use std::panic::{self, AssertUnwindSafe};

use super::Status;
use crate::compat::mqi;
use crate::compat::pams::{numbering, tables};
use crate::service::{self, Rc};
use crate::sys::process::FirstUse;
use crate::vms::condition::{Condition, ss};
use crate::vms::descriptor::LongDescriptor;
use crate::vms::failure::{Failure, Outcome, set_detail};

/// The hook belongs to the library's own copy of the Rust runtime, not to the program.
#[inline(always)]
pub fn silence_panics() {
    static SILENCE: FirstUse = FirstUse::new();
    SILENCE.get_or_init(|| panic::set_hook(Box::new(|_| {})));
}

#[inline(always)]
fn catch<T>(call: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    silence_panics();
    panic::catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|payload| Err(fault(&*payload)))
}

#[cold]
fn fault(payload: &(dyn Any + Send)) -> Failure {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let reason = formatted.or(payload.downcast_ref::<&str>().copied());
    Failure::new(
        Condition::INTERNALFAULT,
        reason.unwrap_or("no reason is known"),
    )
}

#[inline(always)]
pub fn condition(call: impl FnOnce() -> Status) -> Condition {
    catch(call).unwrap_or_else(|Failure(condition)| condition)
}

/// VMS's own routines have one answer to any bad address.
pub fn service(call: impl FnOnce() -> Status) -> Condition {
    match condition(call) {
        Condition::NULLARG | Condition::INVDESC => ss::ACCVIO,
        other => other,
    }
}

/// The status is widened, for programs that declare the call as returning `long`.
#[inline(always)]
pub fn pams(call: impl FnOnce() -> Result<tables::Status, tables::Status>) -> c_long {
    let (Ok(status) | Err(status)) = catch(|| Ok(call())).unwrap_or(Err(tables::Status::FATAL));
    numbering::outward(status).into()
}

#[inline(always)]
pub fn mqi(call: impl FnOnce() -> mqi::Completion) -> mqi::Completion {
    catch(|| Ok(call())).unwrap_or(Err(mqi::Reason(mqi::tables::MQRC_UNEXPECTED_ERROR)))
}

pub fn rc(call: impl FnOnce() -> service::Result<Rc>) -> Rc {
    let tell = |fault: service::Fault| {
        set_detail(&fault.text);
        fault.rc
    };
    catch(|| Ok(call().unwrap_or_else(tell))).unwrap_or(Rc::Failed)
}

pub fn text(call: impl FnOnce() -> Outcome<*const c_char>) -> *const c_char {
    const NOTHING: &CStr = c"";
    catch(call).unwrap_or(NOTHING.as_ptr())
}

pub fn descriptor(call: impl FnOnce() -> Outcome<LongDescriptor>) -> LongDescriptor {
    catch(call).unwrap_or(LongDescriptor::INVALID)
}
