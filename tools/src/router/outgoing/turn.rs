//! Decides which of a destination's nodes gets its messages: the first that can be reached.

use std::sync::{Arc, Mutex};

use iqr::hub::Waiter;

use crate::serving::lock;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Not known to be down, so its backups wait.
    Untried,
    Down,
    /// Connected, and has or wants the turn.
    Ready,
}

struct State {
    phases: Vec<Phase>,
    holder: Option<usize>,
    is_flowing: bool,
}

pub struct Turn {
    state: Mutex<State>,
    /// Everyone whom a change concerns.
    waiters: Vec<Arc<Waiter>>,
}

/// The right to read the destination's messages.
pub struct Held<'a>(&'a Turn);

impl Turn {
    pub fn new(nodes: usize, waiters: Vec<Arc<Waiter>>) -> Self {
        let state = Mutex::new(State {
            phases: vec![Phase::Untried; nodes],
            holder: None,
            is_flowing: false,
        });
        Self { state, waiters }
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut lock(&self.state));
        self.waiters.iter().for_each(|waiter| waiter.wake());
    }

    pub fn set(&self, rank: usize, phase: Phase) {
        self.change(|state| state.phases[rank] = phase);
    }

    pub fn is_needed(&self, rank: usize) -> bool {
        lock(&self.state).phases[..rank]
            .iter()
            .all(|phase| *phase == Phase::Down)
    }

    pub fn try_take(&self, rank: usize) -> Option<Held<'_>> {
        let is_needed = self.is_needed(rank);
        let holder = &mut lock(&self.state).holder;
        (is_needed && *holder.get_or_insert(rank) == rank).then(|| Held(self))
    }

    /// Whether the destination counts as connected.
    pub fn is_flowing(&self) -> bool {
        lock(&self.state).is_flowing
    }
}

impl Held<'_> {
    pub fn begin_flow(&self) {
        self.0.change(|state| state.is_flowing = true);
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.0
            .change(|state| (state.holder, state.is_flowing) = (None, false));
    }
}
