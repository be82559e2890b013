//! The plain commands that look at, bring and take messages.

mod peek;
mod receive;
mod send;
mod withdraw;

pub use peek::{Peek, peek};
pub use receive::{Receive, receive};
pub use send::{Send, send};
pub use withdraw::{
    MoveMessages, Purge, SetAside, dead_letter_queue, move_messages, purge, set_aside,
};
