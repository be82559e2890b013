//! Exit handlers, and the end of the process.

use std::ffi::{c_int, c_void};
use std::sync::Mutex;

use super::symbols::STS_M_INHIB_MSG;
use super::{NORMAL, messages};
use crate::ffi::Status;
use crate::ffi::arguments::{ExitBlock, Handler};
use crate::sys::process::{FirstUse, lock};
use crate::sys::streams;
use crate::vms::condition::{Condition, ss};
use crate::vms::events;
use crate::vms::failure::fail;
use crate::vms::process::PerProcess;

/// Each with its block's address, in the order of declaration. A forked child has none.
static HANDLERS: PerProcess<Mutex<Vec<(usize, Handler)>>> = PerProcess::new(|_| Mutex::default());

/// The latest first. Each is taken off before it runs, so it may declare others, or exit.
fn run_handlers(status: Condition, main_is_running: bool) {
    events::dismiss_courier();
    let next = || lock(HANDLERS.get()).pop();
    while let Some((_, handler)) = next() {
        handler.run(status.0, main_is_running);
    }
}

extern "C" fn at_plain_exit(code: c_int, _: *mut c_void) {
    run_handlers(if code == 0 { ss::NORMAL } else { ss::ABORT }, false);
}

pub fn finish(status: Condition) -> ! {
    run_handlers(status, true);
    // As DCL did when a program failed.
    if !status.is_success() && status.0 != 0 && status.0 & STS_M_INHIB_MSG == 0 {
        messages::print(status, std::iter::empty());
    }
    streams::flush();
    streams::exit(if status.is_success() { 0 } else { 1 })
}

pub fn exit(status: i32) -> Status {
    finish(Condition(status as u32))
}

pub fn declare(block: ExitBlock) -> Status {
    static WATCHING: FirstUse = FirstUse::new();
    if block.address == 0 {
        fail!(ss::NOHANDLER, "there is no exit control block");
    }
    let Some(handler) = block.handler else {
        fail!(
            ss::ACCVIO,
            "the exit control block lacks a routine or a status variable, or has cut their addresses to 32 bits"
        );
    };
    WATCHING.get_or_init(|| streams::at_exit_with_code(at_plain_exit));
    lock(HANDLERS.get()).push((block.address, handler));
    NORMAL
}

pub fn cancel(block: Option<ExitBlock>) -> Status {
    let mut handlers = lock(HANDLERS.get());
    let before = handlers.len();
    handlers.retain(|&(address, _)| block.as_ref().is_some_and(|block| block.address != address));
    if block.is_some() && handlers.len() == before {
        fail!(ss::NOHANDLER, "that exit control block is not declared");
    }
    NORMAL
}
