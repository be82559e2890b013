//! The thread that raises poll descriptors, and sees to the timers and ASTs of a program that is
//! too busy to.

use std::ffi::CStr;
use std::sync::atomic::Ordering;
use std::sync::{Arc, MutexGuard};
use std::time::{Duration, Instant};
use std::{panic, thread};

use super::ast::{self, Runner};
use super::{EVENTS, Events, Source, State, earlier};
use crate::hub::{Waiter, Watch};
use crate::sys::low_thread::LowStack;
use crate::sys::process::{FirstUse, at_exit, lock, spawn_without_signals};
use crate::vms::failure::{Outcome, fail};
use crate::vms::logical;
use crate::vms::memory::LowMemory;

/// How long an AST waits for a thread of the program.
const PATIENCE: Duration = Duration::from_millis(10);
/// The same, when that thread is in a wait.
const LONGEST_PATIENCE: Duration = Duration::from_millis(500);
/// How long the end of the process waits for an AST, and a disconnect for the courier.
const LAST_PATIENCE: Duration = Duration::from_secs(2);
/// As much as a main thread has, since the program's own routines run on it.
const STACK_BYTES: usize = 8 << 20;
const NAME: &CStr = c"iqr-courier";

/// Whether ASTs may run beside the program, which `IQR_AST_OVERLAP=NO` forbids.
pub(super) fn may_run_asts() -> bool {
    static ALLOWED: FirstUse<bool> = FirstUse::new();
    *ALLOWED.get_or_init(|| logical::switch("IQR$AST_OVERLAP").unwrap_or(true))
}

pub(super) fn start(events: &'static Events, state: &mut State) -> Outcome<()> {
    if state.courier.is_some() {
        return Ok(());
    }
    let waiter = Arc::new(Waiter::new());
    let own = Arc::clone(&waiter);
    let work = move || {
        loop {
            // There is nobody to tell of a fault; the program's next call will meet it too.
            let round = panic::catch_unwind(panic::AssertUnwindSafe(|| serve(events, &own)));
            if lock(&events.state).courier_watching.take().is_some() {
                events.courier_woke.notify_all();
            }
            if !matches!(round, Ok(Ok(()))) {
                thread::sleep(PATIENCE);
            }
        }
    };
    // An AST may put its variables' addresses in 32 bits, as the main program does.
    let started = match LowMemory::get().and_then(|_| LowStack::find(STACK_BYTES)) {
        Some(stack) => stack.spawn(NAME, Box::new(work)),
        None => {
            let thread = thread::Builder::new().name(NAME.to_string_lossy().into());
            spawn_without_signals(thread.stack_size(STACK_BYTES), work).map(drop)
        }
    };
    if let Err(cause) = started {
        fail!(IOERROR, "cannot start the library's thread: {cause}");
    }
    state.courier = Some(waiter);
    static HOOKED: FirstUse = FirstUse::new();
    HOOKED.get_or_init(|| at_exit(dismiss));
    Ok(())
}

/// Lets the courier finish its AST and start no other, before exit closes the files that they use.
pub extern "C" fn dismiss() {
    let (events, start) = (EVENTS.get(), Instant::now());
    if ast::is_running_here() || events.is_exiting.swap(true, Ordering::SeqCst) {
        return;
    }
    // A signal handler that exits may have caught the state locked.
    let is_busy = || {
        events
            .state
            .try_lock()
            .ok()
            .is_none_or(|state| state.asts.overlaps_this_thread())
    };
    while is_busy() && start.elapsed() < LAST_PATIENCE {
        thread::sleep(Duration::from_millis(1));
    }
}

/// Returns when the courier holds no source that has been removed. If it held a hub's last, it
/// would close the hub's descriptors at a time when the program may be reusing their numbers.
pub(super) fn await_review(events: &Events, state: MutexGuard<'_, State>) {
    let began = state.courier_watching;
    let is_unaware = |state: &mut State| began.is_some() && state.courier_watching == began;
    drop(
        events
            .courier_woke
            .wait_timeout_while(state, LAST_PATIENCE, is_unaware),
    );
}

fn is_ready(watch: &Watch) -> bool {
    Runner::Courier.finds_ready(watch)
}

/// Does what is due, then sleeps until something more may be.
fn serve(events: &Events, waiter: &Waiter) -> crate::Result<()> {
    let seen = events.changes();
    let mut state = events.lock();
    for source in state.sources.values_mut() {
        if let Some(signal) = &mut source.signal
            && !signal.is_raised()
            && is_ready(&source.watch)
        {
            signal.raise();
        }
    }
    events.collect_asts(&mut state, Runner::Courier);
    let deadline = ast_deadline(&state).filter(|_| !events.is_exiting.load(Ordering::SeqCst));
    if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
        drop(events.run_asts(state, Runner::Courier));
        return Ok(());
    }
    let deadline = earlier(deadline, state.timers.next_due());
    let watches = state.watches(awaits_message);
    state.courier_watching = (!watches.is_empty()).then(|| events.changes());

    drop(state);
    let attempt = || Ok((events.changes() != seen || watches.iter().any(is_ready)).then_some(()));
    waiter
        .wait_for(&Vec::from_iter(&watches), deadline, attempt)
        .map(drop)
}

fn awaits_message(source: &Source) -> bool {
    source.ast.is_some()
        || source
            .signal
            .as_ref()
            .is_some_and(|signal| !signal.is_raised())
}

/// When to run the pending ASTs here, or to consider it again.
fn ast_deadline(state: &State) -> Option<Instant> {
    let due = state
        .asts
        .oldest()
        .filter(|_| state.asts.may_start() && may_run_asts())?;
    // A thread that a signal handler has jumped out of its wait seems to wait for good.
    let program_waits =
        state.waiting_threads().next().is_some() && due.elapsed() < LONGEST_PATIENCE;
    Some(if program_waits { Instant::now() } else { due } + PATIENCE)
}
