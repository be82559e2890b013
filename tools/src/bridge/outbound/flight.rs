//! The messages that have been sent and not answered.

use std::collections::VecDeque;

use async_nats::Message;

const MOST_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Flight {
    first_number: u64,
    /// A sequence number and a size; `None` once it has been answered.
    messages: VecDeque<Option<(u64, usize)>>,
    bytes: usize,
}

impl Flight {
    /// Gives the last word of the subject for its answer.
    pub fn add(&mut self, sequence: u64, bytes: usize) -> u64 {
        self.messages.push_back(Some((sequence, bytes)));
        self.bytes += bytes;
        self.first_number + self.messages.len() as u64 - 1
    }

    /// Gives the sequence number of the message that it is for.
    pub fn answer(&mut self, answer: &Message) -> Option<u64> {
        let number: u64 = answer.subject.rsplit('.').next()?.parse().ok()?;
        let at = number.checked_sub(self.first_number)?;
        let (sequence, bytes) = self.messages.get_mut(at as usize)?.take()?;
        self.bytes -= bytes;
        while self.messages.pop_front_if(|it| it.is_none()).is_some() {
            self.first_number += 1;
        }
        Some(sequence)
    }

    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    pub fn has_room(&self, most_messages: usize) -> bool {
        self.messages.len() < most_messages && self.bytes < MOST_BYTES
    }
}
