//! Ties a reader's queue to a flag, an AST and a poll descriptor.

use std::os::fd::RawFd;

use super::ast::{Ast, Origin};
use super::flags::Flag;
use super::{EVENTS, Source, State, courier};
use crate::hub::Watch;
use crate::sys::pollable::Signal;
use crate::vms::condition::Condition;
use crate::vms::failure::{Failure, Outcome};

/// Dropping it cancels its AST, closes its descriptor and makes waiting threads look again.
pub struct Subscription {
    id: u64,
    polled: bool,
}

impl Subscription {
    /// Clears `flag`, which from now on reads as set while a message is there.
    pub fn new(watch: Watch, flag: Option<Flag>) -> Self {
        EVENTS.get().change(|state| {
            if let Some(flag) = flag {
                state.store_flag(flag, false);
            }
            state.next_source += 1;
            let source = Source {
                watch,
                flags: flag.map_or(0, Flag::bit),
                ast: None,
                signal: None,
            };
            state.sources.insert(state.next_source, source);
            Self {
                id: state.next_source,
                polled: false,
            }
        })
    }

    fn source<'a>(&self, state: &'a mut State) -> &'a mut Source {
        state
            .sources
            .get_mut(&self.id)
            .expect("a source lives as long as its subscription")
    }

    fn cancel_ast(&self, state: &mut State) {
        state
            .asts
            .cancel(|origin| origin == Origin::Source(self.id));
    }

    /// Runs `ast` once, when a message is there, instead of any earlier one that has not run.
    pub fn notify(&self, ast: Ast) -> Outcome<()> {
        let events = EVENTS.get();
        events.change(|state| {
            if courier::may_run_asts() {
                courier::start(events, state)?;
            }
            self.cancel_ast(state);
            self.source(state).ast = Some(ast);
            Ok(())
        })
    }

    /// Becomes readable when a message is there, and stays so until [`Self::found_empty`].
    pub fn poll_descriptor(&mut self) -> Outcome<RawFd> {
        let events = EVENTS.get();
        self.polled = true;
        events.change(|state| {
            courier::start(events, state)?;
            let signal = &mut self.source(state).signal;
            loop {
                if let Some(fd) = signal.as_ref().and_then(Signal::fd) {
                    return Ok(fd);
                }
                *signal = Some(Signal::new().map_err(|cause| {
                    Failure::new(
                        Condition::IOERROR,
                        format_args!("cannot make a socket to poll: {cause}"),
                    )
                })?);
            }
        })
    }

    #[inline]
    pub fn found_empty(&self) {
        if self.polled {
            self.lower_signal();
        }
    }

    fn lower_signal(&self) {
        let events = EVENTS.get();
        let mut state = events.lock();
        if let Some(signal) = self
            .source(&mut state)
            .signal
            .as_mut()
            .filter(|s| s.is_raised())
        {
            signal.lower();
            events.announce(&mut state);
        }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let events = EVENTS.get();
        let mut state = events.lock();
        self.cancel_ast(&mut state);
        let _source = state.sources.remove(&self.id);
        events.announce(&mut state);
        courier::await_review(events, state);
    }
}
