//! The plain commands that look at, bring and take messages.

mod dead_letters;
mod peek;
mod receive;
mod send;
mod withdraw;

pub use dead_letters::dead_letter_queue;
pub use peek::{Peek, peek};
pub use receive::{Receive, receive};
pub use send::{Send, send};
pub use withdraw::{MoveMessages, Purge, SetAside, move_messages, purge, set_aside};
