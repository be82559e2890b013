//! Event flags, ASTs, timers, wakes and poll descriptors: all that a program can wait for.
//!
//! None costs a writer anything. A queue is looked at when someone tests or waits, by that
//! thread or by the library's own, the courier.

pub mod ast;
pub mod board;
mod courier;
pub mod flags;
mod subscription;
pub mod timers;
mod wait;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, TryLockError, Weak};
use std::time::{Duration, Instant};

pub use courier::dismiss as dismiss_courier;
pub use subscription::Subscription;
pub use wait::{hibernate, pause, stir, wait_for_message, wake};

use super::process::PerProcess;
use crate::hub::{Waiter, Watch};
use crate::sys::pollable::Signal;
use crate::sys::process::lock;

static EVENTS: PerProcess<Events> = PerProcess::new(|_| Events::default());

#[derive(Default)]
struct Events {
    state: Mutex<State>,
    /// Counts changes that a sleeping thread may care about.
    changes: AtomicU64,
    /// Whether an AST is armed or pending or a timer runs, so that a plain wait need not lock `state`.
    has_asts: AtomicBool,
    ast_ended: Condvar,
    courier_woke: Condvar,

    /// The courier starts no more ASTs.
    is_exiting: AtomicBool,
}

#[derive(Default)]
struct State {
    sources: BTreeMap<u64, Source>,
    next_source: u64,
    flags: flags::Flags,
    asts: ast::Queue,
    timers: timers::Timers,
    wake_pending: bool,
    courier: Option<Arc<Waiter>>,
    /// While the courier sleeps on queues, and so keeps their hubs open: `changes` when it began.
    courier_watching: Option<u64>,

    sleepers: Vec<Weak<wait::Sleeper>>,
}

/// A queue being read, and what its messages set off.
struct Source {
    watch: Watch,
    /// The flags that read as set while a message is there.
    flags: u128,
    ast: Option<ast::Ast>,
    signal: Option<Signal>,
}

/// For a thread of the program.
fn is_ready(watch: &Watch) -> bool {
    ast::Runner::Program.finds_ready(watch)
}

/// Whether the state stays locked, as it does for a signal handler whose own thread has it.
pub fn seems_stuck() -> bool {
    let is_free = || {
        let is_free = !matches!(EVENTS.get().state.try_lock(), Err(TryLockError::WouldBlock));
        if !is_free {
            std::thread::sleep(Duration::from_millis(1));
        }
        is_free
    };
    !(0..200).any(|_| is_free())
}

fn earlier(one: Option<Instant>, other: Option<Instant>) -> Option<Instant> {
    one.into_iter().chain(other).min()
}

impl Events {
    fn lock(&self) -> MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        if state.expire_timers() {
            self.announce(&mut state);
        }
        state
    }

    fn changes(&self) -> u64 {
        self.changes.load(Ordering::SeqCst)
    }

    /// Makes every sleeping thread look again.
    fn announce(&self, state: &mut State) {
        let armed = state.sources.values().any(|source| source.ast.is_some());
        self.has_asts.store(
            armed || state.asts.oldest().or(state.timers.next_due()).is_some(),
            Ordering::SeqCst,
        );
        self.changes.fetch_add(1, Ordering::SeqCst);
        state
            .waiting_threads()
            .for_each(|sleeper| sleeper.waiter.wake());
        if let Some(courier) = &state.courier {
            courier.wake();
        }
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.lock();
        let result = change(&mut state);
        self.announce(&mut state);
        result
    }
}

impl State {
    fn waiting_threads(&self) -> impl Iterator<Item = Arc<wait::Sleeper>> {
        let sleepers = self.sleepers.iter().filter_map(Weak::upgrade);
        sleepers.filter(|sleeper| sleeper.waiting.load(Ordering::SeqCst))
    }

    fn watches(&self, wanted: impl Fn(&Source) -> bool) -> Vec<Watch> {
        let sources = self.sources.values().filter(|source| wanted(source));
        sources.map(|source| source.watch.clone()).collect()
    }
}
