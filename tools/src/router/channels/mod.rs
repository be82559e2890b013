//! The MQ channels of one queue manager. `docs/channels.md` describes them.
//!
//! A started sender is a route, which the [`Initiator`] keeps in step with the hub's definitions.
//! A receiver needs no starting: each connection looks its definition up.

pub mod control;
pub mod definition;
mod initiator;

pub use initiator::Initiator;

pub const NOT_USING_DEAD_LETTERS: &str = "the channel has USEDLQ(NO)";

pub fn no_dead_letters(obstacle: iqr::mq::Reason) -> String {
    format!("the queue manager has no DEADQ that takes it: {obstacle}")
}
