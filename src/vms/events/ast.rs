//! ASTs: routines of the program that run one at a time, in the order they fell due.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::sync::atomic::Ordering;
use std::sync::{MutexGuard, PoisonError};
use std::time::Instant;

use super::{EVENTS, Events, State, courier};
use crate::hub::Watch;
use crate::sys::reentry;
use crate::vms::failure::Outcome;

#[derive(Clone, Copy)]
pub struct Routine(unsafe extern "C" fn(usize));

impl Routine {
    /// # Safety
    /// `address` must be a function that takes one integer or address, or nothing.
    pub unsafe fn new(address: *mut c_void) -> Self {
        // SAFETY: promised by the caller.
        Self(unsafe { std::mem::transmute::<*mut c_void, unsafe extern "C" fn(usize)>(address) })
    }

    /// A routine of the library's, which must not panic.
    pub const fn own(routine: extern "C" fn(usize)) -> Self {
        Self(routine)
    }
}

#[derive(Clone, Copy)]
pub struct Ast {
    pub routine: Routine,
    pub parameter: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Source(u64),
    Timer(u32),
    Declared,
}

struct Pending {
    ast: Ast,
    origin: Origin,
    since: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Runner {
    Program,
    Courier,
}

impl Runner {
    /// A fault counts as a message, so that the program reads and is told of it.
    pub(super) fn finds_ready(self, watch: &Watch) -> bool {
        let ready = match self {
            Self::Program => watch.is_ready(),
            Self::Courier => watch.is_ready_beside_program(),
        };
        ready.unwrap_or(true)
    }
}

#[derive(Default)]
pub(super) struct Queue {
    pending: VecDeque<Pending>,
    running: Option<Runner>,
    disabled: bool,
    /// Threads in [`allow`] that wait for the running AST to end.
    disabling: u32,
    /// How many of the pending ones must run before the program goes on.
    urgent: usize,
}

thread_local! {
    static IN_AST: Cell<bool> = const { Cell::new(false) };
}

impl Queue {
    /// When the first pending AST fell due.
    pub(super) fn oldest(&self) -> Option<Instant> {
        self.pending.front().map(|pending| pending.since)
    }

    pub(super) fn may_start(&self) -> bool {
        self.running.is_none() && !self.disabled && self.disabling == 0
    }

    /// On VMS this thread would be standing still.
    pub(super) fn overlaps_this_thread(&self) -> bool {
        self.running == Some(Runner::Courier) && !IN_AST.get()
    }

    pub(super) fn push(&mut self, ast: Ast, origin: Origin) {
        self.pending.push_back(Pending {
            ast,
            origin,
            since: Instant::now(),
        });
    }

    pub(super) fn cancel(&mut self, is_cancelled: impl Fn(Origin) -> bool) {
        self.pending.retain(|pending| !is_cancelled(pending.origin));
    }
}

impl Events {
    /// Makes pending each armed AST whose queue has a message.
    pub(super) fn collect_asts(&self, state: &mut State, runner: Runner) {
        let before = state.asts.pending.len();
        for (&id, source) in &mut state.sources {
            if let Some(ast) = source.ast.take_if(|_| runner.finds_ready(&source.watch)) {
                state.asts.push(ast, Origin::Source(id));
            }
        }
        if state.asts.pending.len() != before {
            self.announce(state);
        }
    }

    /// Runs the ASTs that are due now. Later ones wait, so that a busy queue cannot keep the caller.
    pub(super) fn run_asts<'a>(
        &'a self,
        mut state: MutexGuard<'a, State>,
        runner: Runner,
    ) -> MutexGuard<'a, State> {
        self.collect_asts(&mut state, runner);
        if !state.asts.may_start() {
            return state;
        }
        state.asts.urgent = state.asts.pending.len();
        while state.asts.urgent > 0 {
            let may_start = state.asts.may_start()
                && (runner == Runner::Program || !self.is_exiting.load(Ordering::SeqCst));
            let Some(Pending { ast, .. }) = state.asts.pending.pop_front_if(|_| may_start) else {
                break;
            };
            state.asts.urgent -= 1;
            state.asts.running = Some(runner);
            drop(state);
            IN_AST.set(true);
            // SAFETY: promised to `Routine::new`. No lock is held, so it may call the library.
            reentry::allowing(|| unsafe { (ast.routine.0)(ast.parameter) });
            IN_AST.set(false);
            state = self.lock();
            state.asts.running = None;
            self.ast_ended.notify_all();
            self.announce(&mut state);
        }
        state
    }
}

/// Runs what is due, on this thread.
#[inline(always)]
pub fn run_due() {
    #[inline(never)]
    fn run(events: &'static Events) {
        drop(events.run_asts(events.lock(), Runner::Program));
    }
    let events = EVENTS.get();
    if events.has_asts.load(Ordering::SeqCst) {
        run(events);
    }
}

/// Tells whether ASTs were allowed before. Once they are not, none is running on another thread.
pub fn allow(allowed: bool) -> bool {
    let events = EVENTS.get();
    let mut state = events.lock();
    if !allowed && !IN_AST.get() {
        state.asts.disabling += 1;
        let idle = events
            .ast_ended
            .wait_while(state, |state| state.asts.running.is_some());
        state = idle.unwrap_or_else(PoisonError::into_inner);
        state.asts.disabling -= 1;
    }
    let was_allowed = !std::mem::replace(&mut state.asts.disabled, !allowed);
    events.announce(&mut state);
    drop(events.run_asts(state, Runner::Program));
    was_allowed
}

/// Runs `ast` now if it may, and otherwise as soon as it may.
pub fn declare(ast: Ast) -> Outcome<()> {
    let events = EVENTS.get();
    let mut state = events.lock();
    if !state.asts.may_start() && courier::may_run_asts() {
        courier::start(events, &mut state)?;
    }
    state.asts.push(ast, Origin::Declared);
    // Within an AST, it joins the round that is under way.
    state.asts.urgent = state.asts.pending.len();
    events.announce(&mut state);
    drop(events.run_asts(state, Runner::Program));
    Ok(())
}

pub fn is_running_here() -> bool {
    IN_AST.get()
}
