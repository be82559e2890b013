//! Group commit: whoever needs the disk syncs for everyone who is waiting.

use super::Journal;
use super::manifest::{Manifest, segment_start};
use super::record::{Position, whole_records};
use crate::Result;
use crate::region::{require, seal_of};

fn half_seal(position: Position) -> u32 {
    (seal_of([position.0]) >> 32) as u32
}

impl Journal {
    /// How far the journal is on disk, for a caller who will confirm or store that.
    pub(super) fn sound_durable(&self) -> Result<Position> {
        loop {
            let (durable, seals) = (self.durable(), self.state().sync.seals.get());
            if [seals as u32, (seals >> 32) as u32].contains(&half_seal(durable)) {
                return Ok(durable);
            }
            // Two syncs may have ended between the two loads.
            require(self.durable() != durable, "how far the journal is on disk")?;
        }
    }

    pub(super) fn advance_durable(&self, from: Position, to: Position) {
        let state = &self.state().sync;
        state
            .seals
            .set(u64::from(half_seal(from)) << 32 | u64::from(half_seal(to)));
        state.durable.set(to.0);
    }

    /// Returns when everything before `end` is on disk.
    pub fn sync_to(&self, end: Position) -> Result<()> {
        if self.end() < end {
            // A reader can see a commit before its last store, and its committer may be dead.
            self.lock()?;
        }
        if self.end() < end {
            return Err(crate::region::damaged(
                "a message lies beyond the journal's end",
            ));
        }
        let rounds = &self.state().sync.rounds;
        let is_done = || self.sound_durable().is_ok_and(|durable| durable >= end);
        let Some(mut leader) = rounds.lead_unless(&self.region, &is_done)? else {
            return Ok(());
        };
        let from = self.sound_durable()?;
        if from >= end {
            return Ok(());
        }
        leader.begin_round();
        let (mut to, guard) = (self.sound_end()?, &leader.guard);
        // After a failed sync Linux may keep unwritten pages as clean, and a dead syncer may
        // have been told of a failure. Only writing the bytes again makes a sync mean something.
        guard.repair_with(|| {
            // A commit that was under way then has lost its pages too.
            to = self.lock()?.position();
            self.rewrite(&self.manifest()?, from, to)
        })?;
        guard.spoil_on_error(self.sync_segments(from, to))?;
        self.advance_durable(from, to);
        self.witness(to);
        self.note_sync_size(from, to);
        Ok(())
    }

    fn note_sync_size(&self, from: Position, to: Position) {
        let bytes = to.0.saturating_sub(from.max(segment_start(to.segment())).0);
        let usual = &self.state().sync.usual_bytes;
        usual.set((usual.get() / 8 * 7).saturating_add(bytes / 8));
    }

    /// Syncs every change made so far.
    pub fn sync(&self) -> Result<()> {
        self.sync_to(Position(self.state().append.changes_end.get()))
    }

    pub fn last_sync_failed(&self) -> bool {
        self.state().sync.rounds.lock.is_spoiled()
    }

    /// For recovery, which must not take what a failed sync left in the cache for what the disk has.
    pub fn drop_cache(&self, manifest: &Manifest) -> Result<()> {
        let numbers = manifest.segments.iter().map(|segment| segment.number);
        numbers
            .filter(|&number| number >= manifest.proven.segment())
            .try_for_each(|number| {
                self.with_segment(number, "open", |file| {
                    file.drop_cache();
                    Ok(())
                })
            })
    }

    pub(super) fn sync_segments(&self, from: Position, to: Position) -> Result<()> {
        (from.segment()..=to.segment())
            .try_for_each(|number| self.with_segment(number, "sync", |file| file.sync()))
    }

    pub(super) fn rewrite(&self, manifest: &Manifest, from: Position, to: Position) -> Result<()> {
        let span = from.segment()..=to.segment();
        for segment in manifest
            .segments
            .iter()
            .filter(|segment| span.contains(&segment.number))
        {
            let start = from.max(segment_start(segment.number));
            let end = to.min(Position::new(segment.number, segment.bytes));
            let bytes = self.read(start, end.0.saturating_sub(start.0) as usize)?;
            let last = whole_records(&bytes, segment.salt, start).last();
            let reached = last
                .as_ref()
                .map_or(start, |record| record.position.plus(record.stored_bytes()));
            if reached != to && !last.is_some_and(|record| record.is_seal()) {
                let what = "once the hub's programs are stopped and its region is removed, it can go on without the unconfirmed record that the disk lost";
                return Err(self.damaged_at(reached, what));
            }
            let records = &bytes[..(reached.0 - start.0) as usize];
            self.with_segment(segment.number, "write", |file| {
                file.write(start.offset(), records)
            })?;
        }
        Ok(())
    }
}
