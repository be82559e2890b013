//! Going through a queue in order of arrival, held messages included.

use super::Queue;
use super::delivery::{BodyCache, Delivery};
use super::entry::Spot;
use super::reading::ReadSide;
use super::select::Lookup;
use crate::Result;
use crate::sys::clock;

/// Where a browser has got to.
#[derive(Default)]
pub struct Bookmark {
    sequence: u64,
    /// Valid while the queue's count of freed chunks is the one beside it.
    resume: Option<(Spot, u64)>,
}

impl Bookmark {
    pub fn before(sequence: u64) -> Self {
        Self {
            sequence: sequence.saturating_sub(1),
            resume: None,
        }
    }
}

impl Queue<'_> {
    pub fn browse<T>(
        self,
        bookmark: &mut Bookmark,
        cache: &BodyCache,
        visit: impl FnOnce(&Delivery<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let now = clock::coarse();
        let Some((side, entry)) =
            self.settled_lookup(now, |side| side.first_after(bookmark, now))?
        else {
            return Ok(None);
        };
        let value = visit(&Delivery::new(self, entry, cache, now)?)?;
        *bookmark = Bookmark {
            sequence: entry.sequence(),
            resume: Some((entry.next(), side.state.chunks_freed.get())),
        };
        Ok(Some(value))
    }
}

impl<'a> ReadSide<'a> {
    fn first_after(&self, bookmark: &Bookmark, now: u64) -> Result<Lookup<'a>> {
        let start = match bookmark.resume {
            Some((spot, chunks_freed)) if chunks_freed == self.state.chunks_freed.get() => spot,
            _ => self.start_of_chunk_with(bookmark.sequence)?,
        };
        for entry in self.walk(start) {
            let entry = entry?;
            if entry.sequence() <= bookmark.sequence || entry.state().is_gone() {
                continue;
            }
            if !entry.state().is_ready() || !self.has_expired(&entry, now)? {
                return Ok(self
                    .gate(&entry)?
                    .map_or(Lookup::Found(entry), Lookup::Pending));
            }
        }
        Ok(Lookup::Nothing)
    }

    pub(super) fn start_of_chunk_with(&self, sequence: u64) -> Result<Spot> {
        let mut start = self.start();
        for chunk in self.chunks() {
            match self.entry_at(Spot::start_of(chunk?))? {
                Some(first) if first.sequence() <= sequence => start = first.spot,
                _ => break,
            }
        }
        Ok(start)
    }
}
