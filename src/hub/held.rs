//! The messages that a reader holds, by sequence number.

use std::collections::VecDeque;

use crate::queue::reading::Held;
use crate::{Error, ErrorKind, Result};

#[derive(Default)]
pub struct HeldMessages {
    /// Apart, since most readers hold one at a time.
    oldest: Option<Held>,
    later: VecDeque<Held>,
}

impl HeldMessages {
    #[inline(always)]
    pub fn oldest(&self) -> Option<Held> {
        self.oldest
    }

    #[inline(always)]
    pub fn insert(&mut self, held: Held) {
        if let Some(oldest) = self.oldest.replace(held) {
            self.insert_displaced(oldest);
        }
    }

    #[inline(never)]
    fn insert_displaced(&mut self, mut held: Held) {
        if let Some(newer) = self.oldest.filter(|other| other.sequence > held.sequence) {
            (self.oldest, held) = (Some(held), newer);
        }
        let is_earlier = |other: &Held| other.sequence < held.sequence;
        match self.later.back().is_none_or(is_earlier) {
            true => self.later.push_back(held),
            false => self
                .later
                .insert(self.later.partition_point(is_earlier), held),
        }
    }

    fn place_among_later(&self, sequence: u64) -> Option<usize> {
        let found = self
            .later
            .binary_search_by_key(&sequence, |held| held.sequence);
        found.ok()
    }

    pub fn get(&self, sequence: u64) -> Result<Held> {
        let oldest = self.oldest.filter(|held| held.sequence == sequence);
        let found = oldest.or_else(|| Some(self.later[self.place_among_later(sequence)?]));
        found.ok_or_else(|| {
            Error::new(
                ErrorKind::NotHeld,
                format!("the reader does not hold message {sequence}"),
            )
        })
    }

    #[inline(always)]
    pub fn remove_oldest(&mut self) {
        self.oldest = self.later.pop_front();
    }

    pub fn remove(&mut self, sequence: u64) {
        if self.oldest.is_some_and(|held| held.sequence == sequence) {
            self.remove_oldest();
        } else if let Some(place) = self.place_among_later(sequence) {
            self.later.remove(place);
        }
    }

    pub fn to_vec(&self) -> Vec<Held> {
        self.oldest.iter().chain(&self.later).copied().collect()
    }
}
