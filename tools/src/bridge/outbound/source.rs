//! What an outgoing lane sends from.

use std::time::Duration;

use iqr::hub::{Message, Transaction, Watch};

use crate::bridge::dead_letters::DeadLetters;
use crate::bridge::lane::Lane;
use crate::bridge::trouble::Attempt;
use crate::commands::names::existing_queue;

/// What differs between the kinds of queue that are sent from.
pub trait Source: Send + 'static {
    /// Gives the queue's name.
    fn open(&mut self, lane: &Lane) -> Attempt<String>;

    /// `None` for the stream's own subject. An error is the reason to set the message aside.
    fn subject(&self, _: &Message) -> Result<Option<String>, String> {
        Ok(None)
    }

    fn set_aside(
        &mut self,
        lane: &Lane,
        transaction: &mut Transaction,
        message: &Message,
        reason: &str,
    ) -> Attempt {
        DeadLetters::of(lane).stage(transaction, &message.to_outgoing(), reason)
    }

    /// After the commit of a dead letter.
    fn has_set_aside(&mut self) {}

    /// Called when the queue is empty and so many could be sent at once. Gives what to watch besides it.
    fn refill(&mut self, _: &Lane, _wanted: usize) -> Attempt<Option<Watch>> {
        Ok(None)
    }

    /// Once what is on its way has been answered.
    fn wants_reopening(&self) -> bool {
        false
    }

    /// The age at which its messages are to expire wherever they are.
    fn stale_after(&self) -> Option<Duration> {
        None
    }
}

/// A queue by its name in the file.
impl Source for String {
    fn open(&mut self, lane: &Lane) -> Attempt<String> {
        Ok(existing_queue(lane.hub(), self)?)
    }
}
