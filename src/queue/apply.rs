//! Carrying a commit out, in the queues and in the journal.
//!
//! New entries are placed past their queue's tail and leaving ones are marked as doomed. Neither
//! means anything until the journal's commit stores the tails and each queue's `doom_committed`.

use super::entry::{DURABLE, Entry, GATED, TOGETHER};
use super::parcel::Parcel;
use super::reading::ReadSide;
use super::states::Fate;
use super::writing::WriteSide;
use super::{Core, Queue, records};
use crate::Result;
use crate::journal::record::{Operation, Position, Put, Record};
use crate::journal::{Need, Tally};
use crate::region::Word;

/// What a commit does to one queue, under that queue's locks.
pub(super) struct Part<'s, 'a> {
    pub queue: Queue<'a>,
    pub reading: Option<&'s ReadSide<'a>>,
    pub leaving: Vec<(Entry<'a>, Fate)>,
    pub writing: Option<&'s WriteSide<'a>>,
    pub parcels: &'s [&'a Parcel<'a>],
}

pub struct Committed {
    /// The end of the journal's record, if there is one.
    pub logged: Option<Position>,
    /// The last message kept.
    pub sequence: Option<u64>,
}

impl<'a> Part<'_, 'a> {
    fn log_removals(&self, record: &mut Record, tally: &mut Tally) -> Result<()> {
        let mut sequences = Vec::new();
        for (entry, _) in self.leaving.iter().filter(|(entry, _)| entry.has(DURABLE)) {
            entry.check_header(self.queue.id(), &entry.properties(self.queue.region)?)?;
            sequences.push(entry.sequence());
            tally.add(entry.position().segment(), -1);
        }
        sequences.sort_unstable();
        for run in sequences.chunk_by(|earlier, later| earlier.wrapping_add(1) == *later) {
            record.push(&Operation::Remove {
                queue: self.queue.id(),
                first: run[0],
                count: run.len() as u32,
            });
        }
        Ok(())
    }

    fn durable_parcels(&self) -> impl Iterator<Item = &Parcel<'a>> {
        let parcels = self.parcels.iter().copied();
        parcels.filter(|parcel| self.queue.keeps_durably(parcel))
    }

    fn has_durable_parcel(&self) -> bool {
        self.durable_parcels().next().is_some()
    }

    fn each_leaving(&self, action: impl Fn(&ReadSide<'a>, &Entry<'a>) -> Result<()>) -> Result<()> {
        let Some(side) = self.reading else {
            return Ok(());
        };
        let done = self
            .leaving
            .iter()
            .try_for_each(|(entry, _)| action(side, entry));
        side.guard.spoil_on_error(done)
    }
}

impl<'a> ReadSide<'a> {
    /// Removes messages of this queue alone, with its lock already held.
    pub(super) fn commit_removal(
        &self,
        leaving: Vec<(Entry<'a>, Fate)>,
        now: u64,
    ) -> Result<Option<Position>> {
        let part = Part {
            queue: self.queue,
            reading: Some(self),
            leaving,
            writing: None,
            parcels: &[],
        };
        Ok(apply(self.queue.core, &[part], Vec::new(), now)?.logged)
    }
}

pub(super) fn apply<'a>(
    core: &'a Core,
    parts: &[Part<'_, 'a>],
    stores: Vec<(&'a Word, u64)>,
    now: u64,
) -> Result<Committed> {
    let result = parts
        .iter()
        .try_for_each(|part| part.each_leaving(ReadSide::doom))
        .and_then(|()| place_and_commit(core, parts, stores, now));
    for part in parts {
        if result.is_err() {
            let _ = part.each_leaving(ReadSide::reprieve);
            part.writing.inspect(|side| side.abandon());
        } else if let Some(side) = part.reading.filter(|_| !part.leaving.is_empty()) {
            core.note_released(
                part.leaving
                    .iter()
                    .map(|(entry, _)| entry.journal_bytes())
                    .sum(),
            );
            part.leaving
                .iter()
                .for_each(|(entry, fate)| side.remove(entry, *fate, now));
            side.state.doom_committed.set(0);
        }
    }
    result
}

fn place_and_commit<'a>(
    core: &'a Core,
    parts: &[Part<'_, 'a>],
    mut stores: Vec<(&'a Word, u64)>,
    now: u64,
) -> Result<Committed> {
    let (mut record, mut tally) = (Record::new(), Tally::default());
    parts
        .iter()
        .try_for_each(|part| part.log_removals(&mut record, &mut tally))?;
    let grows = parts.iter().any(Part::has_durable_parcel);
    let gated = (grows || !record.is_empty()) && core.journal.limits.loss_window.is_zero();
    // Each entry, with its offset in the record.
    let mut placed = Vec::new();
    for part in parts {
        if let Some(side) = part.reading.filter(|_| !part.leaving.is_empty()) {
            stores.push((&side.state.doom_committed, 1));
        }
        let Some(side) = part.writing.filter(|_| !part.parcels.is_empty()) else {
            continue;
        };
        // Records are looked up under locks that must not wait for the disk.
        let gate = if gated && part.queue.number != records::QUEUE_NUMBER {
            GATED
        } else {
            0
        };
        let flags = gate | if parts.len() > 1 { TOGETHER } else { 0 };
        let mut batch = side.begin()?;
        placed.reserve(part.parcels.len());
        record.reserve_for_puts(part.durable_parcels().map(|parcel| parcel.stored_bytes()));
        for parcel in part.parcels {
            let header = side.header_for(&batch, parcel, now);
            let entry = side.place(&mut batch, &header, flags, parcel)?;
            let mut offset = 0;
            if header.durable {
                let put = Put {
                    queue: part.queue.id(),
                    header,
                    properties: &parcel.properties,
                    body: &parcel.body,
                    moved: false,
                };
                let body_checksum = crc32fast::hash(put.body);
                entry.set_checksums(put.queue, put.properties, body_checksum);
                offset = record.push_put(&put, Some(body_checksum));
            }
            placed.push((entry, offset));
        }
        stores.extend(side.publishing_stores(&batch));
    }
    let sequence = placed.last().map(|(entry, _)| entry.sequence());
    let mut record = (!record.is_empty()).then(|| record.close());
    let appender = match &record {
        Some(record) => core.journal.lock_with_room(
            record.stored_bytes(),
            if grows {
                Need::Growth {
                    messages: record.gain.messages.max(0) as u64,
                }
            } else {
                Need::Removal
            },
        )?,
        None => core.journal.lock()?,
    };
    parts
        .iter()
        .try_for_each(|part| part.queue.settings().check_seal())?;
    let position = appender.position();
    let durable = placed.iter().filter(|(entry, _)| entry.has(DURABLE));
    tally.add(position.segment(), durable.count() as i64);
    placed
        .iter()
        .for_each(|(entry, offset)| entry.stored.log.set(position.plus(*offset).0));
    let counted = parts.iter().filter(|part| part.has_durable_parcel());
    stores.extend(counted.map(|part| {
        (
            &part.queue.record.writing.counter_segment,
            position.segment().into(),
        )
    }));
    appender.commit(record.as_mut(), stores, &tally)?;
    Ok(Committed {
        logged: record.map(|record| position.plus(record.stored_bytes() as usize)),
        sequence,
    })
}
