//! The commit: one record and a list of stores, which happen together or not at all.
//!
//! The committer writes the stores into a note before it writes the record. If it dies, the next
//! holder of the lock makes them if the record is whole, and otherwise wipes the record.

use std::collections::BTreeMap;

use super::Journal;
use super::manifest::{Segment, segment_start};
use super::record::{ClosedRecord, Operation, Position, Record, whole_records};
use super::room::{Need, usable_bytes};
use crate::Result;
use crate::region::layout::TALLIED_SEGMENTS;
use crate::region::{Guard, Word, damaged, require, seal_of};

/// The segments whose tallies change in one step with a commit. A death may leave others wrong,
/// which costs the cleaner a reading of the journal.
pub const NOTED_TALLIES: usize = 64;

/// How many live messages each segment gains or loses.
#[derive(Default)]
pub struct Tally(BTreeMap<u32, i64>);

impl Tally {
    pub fn add(&mut self, segment: u32, messages: i64) {
        let change = self.0.entry(segment % TALLIED_SEGMENTS as u32).or_default();
        *change = change.wrapping_add(messages);
    }
}

/// Past its count, a note has the stores of older commits, which would take the journal back.
fn sealed_count(count: u64) -> u64 {
    let count = count & u64::from(u32::MAX);
    seal_of([count]) << 32 | count
}

/// The right to commit.
pub struct Appender<'a> {
    journal: &'a Journal,
    guard: Guard<'a>,
}

impl Journal {
    /// Also finishes or undoes the commit of a process that died.
    pub fn lock(&self) -> Result<Appender<'_>> {
        let appender = Appender {
            journal: self,
            guard: self.state().append.lock.acquire(&self.region)?,
        };
        appender.guard.repair_with(|| appender.settle())?;
        self.check_positions()?;
        self.region.check_own_slot()?;
        Ok(appender)
    }

    /// A record written at a wrong place would destroy those that are there.
    fn check_positions(&self) -> Result<()> {
        let sealed = self.state().append.seal.get() == self.seal_after(&[]);
        require(
            sealed && self.durable() <= self.end(),
            "the journal's positions",
        )
    }

    fn seal_after(&self, stores: &[(&Word, u64)]) -> u64 {
        let state = &self.state().append;
        let sealed = [
            &state.end,
            &state.segment_bytes,
            &state.segment_salt,
            &state.live_messages,
        ];
        seal_of(sealed.map(|word| {
            let stored = stores
                .iter()
                .rfind(|(target, _)| std::ptr::eq(*target, word));
            stored.map_or_else(|| word.get(), |&(_, value)| value)
        }))
    }

    /// The end, for a caller who will vouch for it on disk and need not wait for a commit.
    pub fn sound_end(&self) -> Result<Position> {
        let (state, end) = (&self.state().append, self.end());
        if state.seal.get() == self.seal_after(&[(&state.end, end.0)]) {
            return Ok(end);
        }
        Ok(self.lock()?.position())
    }

    /// The last step in building a region.
    pub fn open_for_appending(&self) {
        self.state().append.seal.set(self.seal_after(&[]));
    }

    pub fn tally_of(&self, segment: u32) -> &Word {
        &self.state().tally[segment as usize % TALLIED_SEGMENTS]
    }

    /// Returns once no commit that has begun to show is still under way.
    pub fn await_commit(&self) -> Result<()> {
        if self.state().append.note_stores.get() != 0 {
            self.lock()?;
        }
        Ok(())
    }

    /// Appends an empty record, whose header proves that everything before it was on disk.
    /// Without one, damage to the last record could not be told from a torn write.
    pub fn mark_clean(&self) -> Result<()> {
        let state = &self.state().append;
        let changes_end = state.changes_end.get();
        if changes_end != state.end.get() || self.durable().0 < changes_end {
            return Ok(());
        }
        let (appender, mut mark) = (self.lock()?, Record::new().close());
        if self.has_room(mark.stored_bytes(), Need::Cleaning) {
            let end = self.end().plus(mark.stored_bytes() as usize);
            appender.write_and_store(
                Some(&mut mark),
                &[(&state.last_change, self.end().0), (&state.end, end.0)],
            )?;
        }
        Ok(())
    }
}

impl<'a> Appender<'a> {
    pub fn position(&self) -> Position {
        self.journal.end()
    }

    /// On an error nothing has changed.
    pub fn commit(
        &self,
        record: Option<&mut ClosedRecord>,
        mut stores: Vec<(&'a Word, u64)>,
        tally: &Tally,
    ) -> Result<()> {
        let mut tallies = tally.0.iter().map(|(&segment, &change)| {
            let word = self.journal.tally_of(segment);
            (word, word.get().wrapping_add_signed(change))
        });
        stores.extend(tallies.by_ref().take(NOTED_TALLIES));
        if let Some(record) = &record {
            let (state, start) = (&self.journal.state().append, self.position());
            let end = start.plus(record.stored_bytes() as usize);
            let live_messages = state
                .live_messages
                .get()
                .saturating_add_signed(record.gain.messages);
            stores.extend([
                (&state.live_messages, live_messages),
                (
                    &state.admitted,
                    state.admitted.get().wrapping_add(record.gain.bytes),
                ),
                (&state.last_change, start.0),
                (&state.end, end.0),
                (&state.changes_end, end.0),
            ]);
        }
        self.write_and_store(record, &stores)?;
        tallies.for_each(|(word, value)| word.set(value));
        Ok(())
    }

    /// For messages that went with their queue. The store `done` is made in the same step.
    pub fn forget(&self, tally: &Tally, done: (&'a Word, u64)) -> Result<()> {
        let live = &self.journal.state().append.live_messages;
        let left = live.get().saturating_add_signed(tally.0.values().sum());
        self.commit(None, vec![(live, left), done], tally)
    }

    /// The caller holds the segments' lock too.
    pub(super) fn seal(&self, next: &Segment) -> Result<()> {
        let (state, mut record) = (self.journal.state(), Record::new());
        record.push(&Operation::Seal);
        let stores = [
            (
                &state.segments.spare_bytes,
                state
                    .segments
                    .spare_bytes
                    .get()
                    .saturating_sub(usable_bytes(next)),
            ),
            (&state.append.last_change, self.position().0),
            (&state.append.segment_bytes, next.bytes),
            (&state.append.segment_salt, next.salt),
            (&state.append.end, segment_start(next.number).0),
        ];
        self.write_and_store(Some(&mut record.close()), &stores)
    }

    fn write_and_store(
        &self,
        record: Option<&mut ClosedRecord>,
        stores: &[(&Word, u64)],
    ) -> Result<()> {
        let (journal, position) = (self.journal, self.position());
        let durable = journal.sound_durable()?;
        let (state, note) = (
            &journal.state().append,
            &journal.state().note[..=stores.len()],
        );
        let seal = (&state.seal, journal.seal_after(stores));
        let stores = || stores.iter().chain([&seal]);
        for (noted, (word, value)) in note.iter().zip(stores()) {
            noted.offset.set(journal.region.offset_of(*word));
            noted.value.set(*value);
        }
        state.note_position.set(position.0);
        state
            .note_bytes
            .set(record.as_ref().map_or(0, |record| record.stored_bytes()));
        state.note_stores.set(sealed_count(note.len() as u64));
        if let Some(record) = record {
            let bytes = record.bytes_for(state.segment_salt.get(), position, durable);
            #[cfg(test)]
            crate::region::death::point_with(|| {
                let half = &bytes[..bytes.len() / 2];
                let _ = journal.with_segment(position.segment(), "write", |file| {
                    file.write(position.offset(), half)
                });
            });
            if let Err(error) = journal.with_segment(position.segment(), "write", |file| {
                file.write_over_zeros(position.offset(), bytes)
            }) {
                let _ = self.wipe(position, bytes.len() as u64);
                state.note_stores.set(0);
                return Err(error);
            }
        }
        // From here the commit stands, even if its segment is reclaimed before it is settled.
        state.note_bytes.set(0);
        stores().for_each(|(word, value)| word.set(*value));
        state.note_stores.set(0);
        Ok(())
    }

    fn wipe(&self, position: Position, bytes: u64) -> Result<()> {
        let range = position.offset()..position.offset() + bytes;
        self.journal
            .with_segment(position.segment(), "write", |file| file.write_zeros(range))
    }

    #[cold]
    fn settle(&self) -> Result<()> {
        let (journal, state) = (self.journal, &self.journal.state().append);
        let (position, bytes) = (Position(state.note_position.get()), state.note_bytes.get());
        let stores = state.note_stores.get();
        require(
            stores == 0 || stores == sealed_count(stores),
            "the journal's note",
        )?;
        if stores != 0 && bytes != 0 {
            journal.check_positions()?;
            if position != self.position()
                || position.offset().saturating_add(bytes) > state.segment_bytes.get()
            {
                return Err(damaged("the journal's note"));
            }
            if whole_records(
                &journal.read(position, bytes as usize)?,
                state.segment_salt.get(),
                position,
            )
            .next()
            .is_none()
            {
                self.wipe(position, bytes)?;
                state.note_stores.set(0);
            }
            state.note_bytes.set(0);
        }
        for noted in journal
            .state()
            .note
            .iter()
            .take(state.note_stores.get() as u32 as usize)
        {
            journal
                .region
                .anywhere::<Word>(noted.offset.get())?
                .set(noted.value.get());
        }
        state.note_stores.set(0);
        Ok(())
    }
}
