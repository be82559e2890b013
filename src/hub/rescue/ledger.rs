//! What a journal says of each queue, and what its holes may have said.
//!
//! Like a rebuild, it remembers runs of what is dead or was moved, and nothing for each message.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::PathBuf;

use super::report::{Fate, Finding};
use super::source::Observer;
use super::values::Values;
use crate::Result;
use crate::journal::manifest::{Manifest, segment_name};
use crate::journal::record::{
    Operation, Position, Put, REMOVAL_RECORD_BYTES, StoredOperation, StoredRecord, put_record_bytes,
};
use crate::journal::scan::{Fault, Piece};
use crate::message::Properties;
use crate::queue::records::QUEUE_ID;
use crate::runs::Runs;

#[derive(Default)]
pub struct Account {
    pub last_sequence: u64,
    pub removed: Runs,
    /// Those with a sound copy made by the cleaner.
    pub moved: Runs,
    /// The lowest of any put or move.
    pub oldest: Option<u64>,
    /// The first that was written here, and not moved here.
    pub first_written: Option<u64>,
    /// How many of the holes came before the queue's latest operation.
    holes_seen: usize,
    /// A hole that no put has followed yet: its finding, and the first number that it could hold.
    pub open_hole: Option<(usize, u64)>,
    /// The last hole's finding, and the last number that was used before it.
    pub last_hole: Option<(usize, u64)>,
    /// By finding. Later operations may yet make some of these moot.
    pub fates: BTreeMap<(usize, Fate), Runs>,
}

/// A stretch of unknown records.
pub struct Hole {
    pub finding: usize,
    /// One that is too short for a message can still have held a removal.
    pub fits_message: bool,
}

/// Sums up which records a scan has shown. A failing disk may give one pass what it denies the next.
#[derive(Default, PartialEq, Eq)]
pub struct Trail(u64);

impl Trail {
    pub fn follow(&mut self, piece: &Piece<'_>) {
        let mark = match piece {
            Piece::Whole(record) => record.position.0,
            Piece::Flawed(record, _) => crc32fast::hash(record.contents).into(),
            _ => return,
        };
        self.0 = crate::region::seal_of([self.0, mark]);
    }
}

#[derive(Default)]
pub struct Ledger {
    pub trail: Trail,
    pub folder: PathBuf,
    pub findings: Vec<Finding>,
    pub accounts: HashMap<u64, Account>,
    pub values: Values,
    pub holes: Vec<Hole>,
    /// Where the journal is not to be believed, in order, and the finding that says so.
    pub unsound: Vec<(Range<Position>, usize)>,
    /// Segments have been freed, so the cleaner may have moved messages.
    pub was_cleaned: bool,
    pub records: u64,
    pub bytes: u64,
    tear: usize,
}

/// No queue gets this far in a thousand years, and one that started here could run out of numbers.
pub fn is_out_of_reach(stored: &StoredOperation<'_>) -> bool {
    stored
        .operation
        .reach()
        .is_some_and(|(_, sequence)| sequence >= 1 << 55)
}

/// Whether a put that passed its checksums can be given to a rebuild.
pub fn makes_sense(put: &Put<'_>) -> bool {
    Properties::decode(put.properties).is_some() && (put.queue != QUEUE_ID || Values::can_hold(put))
}

impl Account {
    pub fn pass_holes(&mut self, holes: &[Hole]) {
        let new = &holes[self.holes_seen..];
        if let Some(last) = new.last() {
            self.last_hole = Some((last.finding, self.last_sequence));
        }
        if self.open_hole.is_none() {
            let first = new.iter().find(|hole| hole.fits_message);
            self.open_hole = first.map(|hole| (hole.finding, self.last_sequence + 1));
        }
        self.holes_seen = holes.len();
    }

    pub fn note(&mut self, finding: usize, fate: Fate, sequences: Range<u64>) {
        self.fates
            .entry((finding, fate))
            .or_default()
            .insert(sequences);
    }
}

impl Ledger {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            ..Self::default()
        }
    }

    pub fn add(&mut self, fault: Fault) -> usize {
        self.findings.push(Finding::of(fault, &self.folder));
        self.findings.len() - 1
    }

    pub fn finding_at(&self, position: Position) -> Option<usize> {
        let after = self
            .unsound
            .partition_point(|(span, _)| span.end <= position);
        self.unsound
            .get(after)
            .filter(|(span, _)| span.contains(&position))
            .map(|(_, finding)| *finding)
    }

    fn account(&mut self, queue: u64) -> &mut Account {
        let account = self.accounts.entry(queue).or_default();
        account.pass_holes(&self.holes);
        account
    }

    fn add_hole(&mut self, span: Range<Position>, fault: Fault) -> usize {
        let (finding, room) = (self.add(fault), span.end.0.saturating_sub(span.start.0));
        if room >= REMOVAL_RECORD_BYTES {
            self.holes.push(Hole {
                finding,
                fits_message: room >= put_record_bytes(0),
            });
        }
        self.unsound.push((span, finding));
        finding
    }

    fn add_unsound(&mut self, record: &StoredRecord<'_>, fault: Fault) -> usize {
        let finding = self.add(fault);
        self.unsound.push((
            record.position..record.position.plus(record.stored_bytes()),
            finding,
        ));
        finding
    }

    fn add_nonsense(&mut self, record: &StoredRecord<'_>) -> usize {
        let start = record.position.offset();
        let fault = Fault::of_file(
            &segment_name(record.position.segment()),
            "a record makes no sense",
        );
        self.add_unsound(
            record,
            Fault {
                bytes: Some(start..start + record.stored_bytes() as u64),
                ..fault
            },
        )
    }

    /// Tells whether it is in order.
    fn enter_put(&mut self, put: &Put<'_>) -> bool {
        let (account, sequence) = (self.account(put.queue), put.header.sequence);
        let is_new = sequence > account.last_sequence;
        account.last_sequence = account.last_sequence.max(sequence);
        account.oldest = Some(
            account
                .oldest
                .map_or(sequence, |oldest| oldest.min(sequence)),
        );
        if put.moved {
            return !account.removed.contains(sequence);
        }
        if !is_new {
            return false;
        }
        account.first_written.get_or_insert(sequence);
        if let Some((finding, first)) = account.open_hole.take() {
            account.note(finding, Fate::PerhapsGone, first..sequence);
        }
        true
    }

    fn enter(&mut self, record: &StoredRecord<'_>, mut finding: Option<usize>) {
        let (is_flawed, mut loses_message, mut loses_value) = (finding.is_some(), false, false);
        for stored in record.stored_operations() {
            match stored.operation {
                _ if is_out_of_reach(&stored) => {
                    finding = finding.or_else(|| Some(self.add_nonsense(record)))
                }
                Operation::Put(put) => {
                    let (in_order, sequence) = (self.enter_put(&put), put.header.sequence);
                    if in_order && (!is_flawed || stored.has_sound_payload()) && makes_sense(&put) {
                        if put.moved {
                            self.account(put.queue).moved.add(sequence);
                        }
                        if put.queue == QUEUE_ID {
                            self.values.put(&put);
                        }
                        continue;
                    }
                    let finding = *finding.get_or_insert_with(|| self.add_nonsense(record));
                    let account = self.account(put.queue);
                    // A damaged copy does not matter while the journal has the original.
                    if !put.moved || account.first_written.is_none_or(|first| sequence < first) {
                        account.note(finding, Fate::Gone, sequence..sequence + 1);
                    }
                    loses_message |= !put.moved;
                    loses_value |= !put.moved && put.queue == QUEUE_ID;
                }
                Operation::Remove {
                    queue,
                    first,
                    count,
                } => {
                    let (account, end) = (self.account(queue), first + u64::from(count));
                    account.last_sequence = account.last_sequence.max(end.saturating_sub(1));
                    account.removed.insert(first..end);
                }
                Operation::Counter { queue, sequence } => {
                    let account = self.account(queue);
                    account.last_sequence = account.last_sequence.max(sequence);
                }
                Operation::Seal => {}
            }
        }
        for stored in record.stored_operations() {
            match (stored.operation, finding.filter(|_| loses_message)) {
                (
                    Operation::Remove {
                        queue: QUEUE_ID,
                        first,
                        count,
                    },
                    finding,
                ) => self.values.remove(
                    first..first + u64::from(count),
                    finding.filter(|_| loses_value),
                ),
                (
                    Operation::Remove {
                        queue,
                        first,
                        count,
                    },
                    Some(finding),
                ) => self.account(queue).note(
                    finding,
                    Fate::AcknowledgedAlongside,
                    first..first + u64::from(count),
                ),
                (Operation::Put(put), Some(finding))
                    if put.queue != QUEUE_ID && stored.has_sound_payload() =>
                {
                    let sequence = put.header.sequence;
                    self.account(put.queue).note(
                        finding,
                        Fate::WrittenAlongside,
                        sequence..sequence + 1,
                    )
                }
                _ => {}
            }
        }
    }

    fn enter_cut(&mut self, record: &StoredRecord<'_>) {
        let tear = self.tear;
        for stored in record.stored_operations() {
            match stored.operation {
                Operation::Put(Put {
                    queue,
                    header,
                    moved: false,
                    ..
                }) => {
                    self.account(queue)
                        .note(tear, Fate::Gone, header.sequence..header.sequence + 1)
                }
                Operation::Remove {
                    queue,
                    first,
                    count,
                } => {
                    self.account(queue)
                        .note(tear, Fate::MayRepeat, first..first + u64::from(count))
                }
                _ => {}
            }
        }
    }
}

impl Observer for Ledger {
    fn begin(&mut self, manifest: Option<&Manifest>) -> Result<()> {
        *self = Self::new(std::mem::take(&mut self.folder));
        self.was_cleaned = manifest.is_some_and(|manifest| manifest.segment(1).is_none());
        Ok(())
    }

    fn observe(&mut self, piece: Piece<'_>) -> Result<()> {
        self.trail.follow(&piece);
        match piece {
            Piece::Whole(record) => {
                self.records += 1;
                self.bytes += record.stored_bytes() as u64;
                self.enter(record, None);
            }
            Piece::Flawed(record, fault) => {
                let finding = self.add_unsound(record, fault);
                self.enter(record, Some(finding));
            }
            Piece::Gap(span, fault) => {
                self.was_cleaned |= span.start == Position(0);
                self.add_hole(span, fault);
            }
            Piece::Blemish(fault) => drop(self.add(fault)),
            Piece::Tear(start, fault) => {
                self.tear = self.add_hole(start..Position(u64::MAX), fault)
            }
            Piece::Cut(record) => self.enter_cut(record),
        }
        Ok(())
    }
}
