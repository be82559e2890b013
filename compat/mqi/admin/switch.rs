//! What the operator has last told a channel.

use super::Manager;
use super::catalog::key;
use crate::Result;

const PREFIX: &str = "mq/switch/";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Switch {
    /// A receiver accepts, and a sender runs only if it is triggered.
    Untouched,
    Started,
    Stopped,
}

impl Manager {
    pub fn switch(&self, channel: &str) -> Result<Switch> {
        Ok(match self.hub.peek(&key(PREFIX, channel))?.as_deref() {
            None => Switch::Untouched,
            Some([1]) => Switch::Started,
            Some(_) => Switch::Stopped,
        })
    }

    pub fn set_switch(&self, channel: &str, switch: Switch) -> Result<()> {
        let value = (switch != Switch::Untouched).then(|| vec![switch as u8]);
        self.hub
            .update(&key(PREFIX, channel), |stored| *stored = value)
    }
}
