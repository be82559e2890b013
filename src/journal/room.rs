//! Who may use how much of the journal.
//!
//! A message is admitted only together with room for the record that will remove it. So however
//! full the disk or the container gets, readers can drain it without any cleaning.

use super::Journal;
use super::append::Appender;
use super::manifest::{Manifest, SEGMENT_HEADER_BYTES, Segment};
use super::record::{REMOVAL_RECORD_BYTES, SEAL_RECORD_BYTES};
use super::segments::{FIRST_SEGMENT_BYTES, Segments, standard_segment_bytes};
use crate::Result;

/// Segments' worth that new messages must leave for the cleaner.
const CLEANING_SEGMENTS: u64 = 2;
/// Segments' worth made ahead of need, so that writers do not wait for them.
const SEGMENTS_AHEAD: u64 = 2;
/// A segment's header and seal, and the end that is too short for another removal.
const OVERHEAD_BYTES: u64 = SEGMENT_HEADER_BYTES + SEAL_RECORD_BYTES + REMOVAL_RECORD_BYTES;

/// Why a record needs room.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// It only removes messages, and its room was set aside with them.
    Removal,
    /// It leads to a segment being freed.
    Cleaning,
    Growth {
        messages: u64,
    },
}

pub(super) fn usable_bytes(segment: &Segment) -> u64 {
    segment.bytes.saturating_sub(OVERHEAD_BYTES)
}

impl Journal {
    fn left_in_current(&self) -> u64 {
        let used = self.end().offset() + SEAL_RECORD_BYTES;
        self.state().append.segment_bytes.get().saturating_sub(used)
    }

    fn typical_segment_bytes(&self) -> u64 {
        standard_segment_bytes(&self.limits).min(self.state().append.segment_bytes.get())
    }

    /// The cleaner copies a segment at a time, and never more than is live.
    fn cleaning_bytes(&self) -> u64 {
        let live = self
            .state()
            .append
            .admitted
            .get()
            .saturating_sub(self.state().segments.released.get());
        CLEANING_SEGMENTS
            * self
                .typical_segment_bytes()
                .min(live.saturating_add(FIRST_SEGMENT_BYTES))
    }

    /// What must stay free after a record of this kind.
    fn reserve(&self, need: Need) -> u64 {
        let removals = |added: u64| {
            self.state()
                .append
                .live_messages
                .get()
                .saturating_add(added)
                .saturating_mul(REMOVAL_RECORD_BYTES)
        };
        match need {
            Need::Removal => 0,
            Need::Cleaning => removals(0),
            Need::Growth { messages } => removals(messages).saturating_add(self.cleaning_bytes()),
        }
    }

    fn spare_bytes(&self) -> u64 {
        self.state().segments.spare_bytes.get()
    }

    /// Whether the record can go in the current segment. The caller holds the journal's lock.
    pub(super) fn has_room(&self, bytes: u64, need: Need) -> bool {
        let left = self.left_in_current().checked_sub(bytes);
        left.is_some_and(|left| {
            left.saturating_sub(REMOVAL_RECORD_BYTES)
                .saturating_add(self.spare_bytes())
                >= self.reserve(need)
        })
    }

    /// Locks at a position where `bytes` fit.
    pub fn lock_with_room(&self, bytes: u64, need: Need) -> Result<Appender<'_>> {
        let appender = self.lock()?;
        if self.has_room(bytes, need) {
            return Ok(appender);
        }
        drop(appender);
        let segments = self.lock_segments()?;
        let mut manifest = self.manifest()?;
        loop {
            let appender = self.lock()?;
            if self.has_room(bytes, need) {
                return Ok(appender);
            }
            if self.left_in_current() >= bytes {
                drop(appender);
                segments.add(&mut manifest, need)?;
            } else if let Some(appender) =
                self.advance(appender, &segments, &mut manifest, bytes, need)?
            {
                return Ok(appender);
            }
        }
    }

    /// Starts the next segment if it can take the record, and otherwise makes more room. The
    /// seal comes last, so that a refusal wastes nothing.
    fn advance<'a>(
        &self,
        appender: Appender<'a>,
        segments: &Segments<'_>,
        manifest: &mut Manifest,
        bytes: u64,
        need: Need,
    ) -> Result<Option<Appender<'a>>> {
        match manifest.segment(self.end().segment().wrapping_add(1)) {
            Some(next) if usable_bytes(&next) < bytes => {
                drop(appender);
                segments.enlarge(manifest, next.number, bytes + OVERHEAD_BYTES, need)?;
            }
            Some(next) if self.spare_bytes().saturating_sub(bytes) >= self.reserve(need) => {
                appender.seal(&next)?;
                return Ok(Some(appender));
            }
            _ => {
                drop(appender);
                segments.add(manifest, need)?;
            }
        }
        Ok(None)
    }

    /// Ends the current segment early, so that it can be reclaimed.
    pub fn start_next_segment(&self) -> Result<()> {
        let segments = self.lock_segments()?;
        let mut manifest = self.manifest()?;
        while self
            .advance(self.lock()?, &segments, &mut manifest, 0, Need::Cleaning)?
            .is_none()
        {}
        Ok(())
    }

    pub fn prepare_segments(&self) -> Result<()> {
        let need = Need::Growth { messages: 0 };
        let wanted = self
            .reserve(need)
            .saturating_add(SEGMENTS_AHEAD * self.typical_segment_bytes());
        // One at a time, so that a writer who needs the lock waits for no more than that.
        for _ in 0..=SEGMENTS_AHEAD {
            if self.spare_bytes().saturating_add(self.left_in_current()) < wanted {
                self.lock_segments()?.add(&mut self.manifest()?, need)?;
            }
        }
        Ok(())
    }

    /// For messages that a rebuild found.
    pub fn count_restored(&self, messages: u64, bytes: u64) {
        self.state().append.live_messages.add(messages);
        self.state().append.admitted.add(bytes);
    }
}
