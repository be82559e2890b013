//! Taking messages off a queue without reading them, which works beside the queue's own readers.

use std::ops::RangeInclusive;

use super::Queue;
use super::entry::Entry;
use super::reading::ReadSide;
use super::states::Fate;
use crate::journal::record::Position;
use crate::sys::clock;
use crate::{Error, ErrorKind, Result};

/// Readers wait for no more than this many.
const PURGE_BATCH: usize = 4096;

impl Queue<'_> {
    /// Removes some of these messages that nobody holds. Gives their number, and the end of the
    /// journal's record if there is one.
    pub fn purge_some(self, sequences: &RangeInclusive<u64>) -> Result<(u64, Option<Position>)> {
        let side = self.lock_reading()?;
        side.first_ready()?;
        let start = match *sequences.start() {
            first if first > side.state.cursor.passed.get() => side.start_of_chunk_with(first)?,
            _ => side.state.cursor.spot(),
        };
        let mut leaving = Vec::new();
        for entry in side.walk(start) {
            let entry = entry?;
            if entry.sequence() > *sequences.end() || leaving.len() == PURGE_BATCH {
                break;
            }
            if sequences.contains(&entry.sequence()) && side.is_ready(&entry)? {
                leaving.push((entry, Fate::Withdrawn));
            }
        }
        let count = leaving.len() as u64;
        Ok((count, side.commit_removal(leaving, clock::coarse())?))
    }
}

impl<'a> ReadSide<'a> {
    /// `sequences` rise.
    pub(super) fn find_to_withdraw(
        &self,
        sequences: &[u64],
        leaving: &mut Vec<(Entry<'a>, Fate)>,
    ) -> Result<()> {
        let Some(&first) = sequences.first() else {
            return Ok(());
        };
        let mut entries = self.walk(self.start_of_chunk_with(first)?);
        for &sequence in sequences {
            let is_earlier = |entry: &Entry<'_>| entry.sequence() < sequence;
            let next = entries.find(|entry| !entry.as_ref().is_ok_and(is_earlier));
            match next.transpose()? {
                Some(entry) if entry.sequence() == sequence && self.is_ready(&entry)? => {
                    leaving.push((entry, Fate::Withdrawn));
                }
                _ => {
                    let detail = format!("a reader has taken message {sequence}");
                    return Err(Error::new(ErrorKind::NotHeld, detail));
                }
            }
        }
        Ok(())
    }
}
