//! Reading a journal that may be damaged, or in use, without changing it.
//!
//! [`super::recovery`] stops at the first thing that is wrong. This tells damage from a torn tail
//! by the same proofs, and then finds the next sound record and goes on.

use std::ops::Range;

use super::disk::{Disk, last_nonzero};
use super::files::{Contents, Files, Listed};
use super::manifest::{self, SEGMENT_HEADER_BYTES, segment_name, segment_start};
use super::record::{
    HEADER_BYTES, Position, RecordHeader, Soundness, Stamp, StoredRecord, sound_headers,
};
use super::witness;
use crate::Result;

/// Something wrong with a file.
#[derive(Debug, Clone)]
pub struct Fault {
    pub file: String,
    pub bytes: Option<Range<u64>>,
    pub cause: String,
    /// It lies past all that is known to have been synced, so a crash explains it.
    pub torn: bool,
}

impl Fault {
    pub fn of_file(file: &str, cause: impl Into<String>) -> Self {
        Self {
            file: file.into(),
            bytes: None,
            cause: cause.into(),
            torn: false,
        }
    }
}

/// What a scan shows, in the journal's order.
pub enum Piece<'a> {
    Whole(&'a StoredRecord<'a>),
    /// A record that counts, though some of its messages are damaged.
    Flawed(&'a StoredRecord<'a>, Fault),
    /// Whatever records lay here are unknown.
    Gap(Range<Position>, Fault),
    /// No record is lost by it.
    Blemish(Fault),
    /// A torn tail starts. Nothing from here on counts.
    Tear(Position, Fault),
    /// A record in the torn tail, whose operations are known.
    Cut(&'a StoredRecord<'a>),
}

pub type Visit<'v> = dyn FnMut(Piece<'_>) -> Result<()> + 'v;

/// What is known from outside the files. It must have been learned before they are opened.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Circumstances {
    /// Programs are attached, so the tail may be half written.
    pub in_use: bool,
    /// Where the region says that the records end.
    pub end: Option<Position>,
    /// The region says that a record was being written there, so half of one is no fault.
    pub is_mid_commit: bool,
}

#[derive(PartialEq, Eq)]
pub enum Outcome {
    Finished,
    /// The cleaner freed a segment before it was read.
    Overtaken,
}

enum Reading {
    Sealed,
    Unsealed,
    /// More is proven than when the segment was read, so its bytes may be out of date.
    Again(usize),
}

pub struct Scan<'d> {
    pub files: Files<'d>,
    in_use: bool,
    /// Where a dead process was writing a record.
    unfinished: Option<Position>,
    /// Every record before this must be whole.
    proven: Position,
    /// Where to stop in a journal that is growing.
    goal: Option<Position>,
    /// The records that count have all been shown.
    ended: bool,
    /// No later header has been found to prove more.
    searched: bool,
    torn: bool,
}

/// The header at the start of `bytes`, if it is sound but for one bit. Its record has yet to match it.
fn mended_header(bytes: &[u8], stamp: Stamp, position: Position) -> Option<RecordHeader> {
    let header: [u8; HEADER_BYTES] = *bytes.first_chunk()?;
    (0..HEADER_BYTES * 8).find_map(|bit| {
        let mut mended = header;
        mended[bit / 8] ^= 1 << (bit % 8);
        RecordHeader::parse(&mended, position).filter(|header| header.stamp == stamp)
    })
}

fn used_bytes(bytes: &[u8]) -> usize {
    last_nonzero(bytes).map_or(0, |last| last + 1)
}

impl<'d> Scan<'d> {
    pub fn new(disk: &'d dyn Disk, circumstances: Circumstances) -> Result<Self> {
        let witnessed = witness::load(disk).unwrap_or_default();
        let files = Files::list(disk)?;
        let proven = witnessed
            .max(files.proven())
            .max(circumstances.end.unwrap_or_default());
        Ok(Self {
            files,
            in_use: circumstances.in_use,
            unfinished: circumstances.end.filter(|_| circumstances.is_mid_commit),

            proven,
            goal: circumstances
                .end
                .filter(|_| circumstances.in_use)
                .map(|_| proven),
            ended: false,
            searched: false,
            torn: false,
        })
    }

    pub fn run(&mut self, visit: &mut Visit<'_>) -> Result<Outcome> {
        // Recovery goes on from the furthest place that is claimed, so a record must start there.
        let (mut claimed, mut end, mut is_sound) = (self.files.proven(), Position(0), !self.in_use);
        let outcome = self.read_segments(&mut |piece| {
            match &piece {
                Piece::Whole(record) => {
                    (claimed, end) = (
                        claimed.max(record.synced),
                        record.position.plus(record.stored_bytes()),
                    )
                }
                Piece::Tear(..) | Piece::Cut(_) => {}
                _ => is_sound = false,
            }
            visit(piece)
        })?;
        if is_sound
            && outcome == Outcome::Finished
            && claimed < end
            && self.files.is_inside_record(claimed)
        {
            let cause = format!(
                "the journal is said to be synced up to byte {}, where no record ends",
                claimed.offset()
            );
            visit(Piece::Blemish(Fault::of_file(
                &segment_name(claimed.segment()),
                cause,
            )))?;
        }
        Ok(outcome)
    }

    fn read_segments(&mut self, visit: &mut Visit<'_>) -> Result<Outcome> {
        let segments = self.files.segments.clone();
        let (mut expected, mut sealed) = (segments.first().map_or(1, |first| first.number), false);
        if let Some(fault) = self.files.manifest_fault.clone() {
            // Nothing else says that the oldest file here is the oldest that counts.
            visit(match expected {
                1 if !segments.is_empty() => Piece::Blemish(fault),
                _ => Piece::Gap(Position(0)..segment_start(expected), fault),
            })?;
        }
        let mut outdated = false;
        for segment in &segments {
            if segment.is_stray {
                if self.ended || self.in_use {
                    break;
                }
                if !std::mem::replace(&mut outdated, true) {
                    visit(Piece::Blemish(Fault::of_file(
                        manifest::NAME,
                        "it ends before the journal does",
                    )))?;
                }
            }
            if segment.number != expected && !self.ended {
                visit(self.missing(expected..segment.number))?;
            }
            match self.read_segment(segment, visit)? {
                Some(is_sealed) => sealed = is_sealed,
                None if self.ended => {}
                None => return Ok(Outcome::Overtaken),
            }
            expected = segment.number.saturating_add(1);
        }
        if !self.ended && !self.in_use && (sealed || self.proven.segment() >= expected) {
            visit(self.missing(expected..self.proven.segment().max(expected).saturating_add(1)))?;
        }
        Ok(Outcome::Finished)
    }

    fn missing(&self, numbers: Range<u32>) -> Piece<'static> {
        let cause = match numbers.len() {
            0 | 1 => "it is missing".into(),
            count => format!(
                "it is missing, and so are the {} segments after it",
                count - 1
            ),
        };
        let span = Position::new(numbers.start, 0)..Position::new(numbers.end, 0);
        Piece::Gap(span, Fault::of_file(&segment_name(numbers.start), cause))
    }

    /// Tells whether it is sealed; `None` if it has been freed.
    fn read_segment(&mut self, segment: &Listed, visit: &mut Visit<'_>) -> Result<Option<bool>> {
        let (mut at, mut first) = (SEGMENT_HEADER_BYTES as usize, true);
        loop {
            let Some(contents) = self.files.read(segment)? else {
                return Ok(None);
            };
            if std::mem::take(&mut first) {
                for fault in &contents.faults {
                    visit(Piece::Blemish(fault.clone()))?;
                }
            }
            if self.ended {
                return self.read_tail(&contents, at, visit).map(|()| Some(false));
            }
            match self.read_records(&contents, at, visit)? {
                Reading::Again(from) => at = from,
                reading => return Ok(Some(matches!(reading, Reading::Sealed))),
            }
        }
    }

    fn read_records(
        &mut self,
        contents: &Contents,
        mut at: usize,
        visit: &mut Visit<'_>,
    ) -> Result<Reading> {
        loop {
            let (position, bytes) = (contents.position(at), contents.from(at));
            if self.goal.is_some_and(|goal| position >= goal) {
                self.ended = true;
                return Ok(Reading::Unsealed);
            }
            let sound = RecordHeader::parse(bytes, position)
                .filter(|header| header.stamp == contents.stamp);
            if let Some(record) = sound
                .as_ref()
                .and_then(|header| header.record(bytes))
                .filter(StoredRecord::is_whole)
            {
                self.proven = self.proven.max(record.synced);
                visit(Piece::Whole(&record))?;
                if record.is_seal() {
                    return Ok(Reading::Sealed);
                }
                at += record.stored_bytes();
                continue;
            }
            if position >= self.proven && (!self.searched || contents.could_end_at(at)) {
                let (proven, torn_bytes) = self.search_from(contents, at)?;
                if proven > position {
                    self.proven = proven;
                    return Ok(Reading::Again(at));
                }
                self.searched = true;
                if contents.could_end_at(at) {
                    self.ended = true;
                    if torn_bytes != 0 && !self.in_use && self.unfinished != Some(position) {
                        self.torn = true;
                        let fault =
                            contents.fault(at..at + used_bytes(bytes), "the journal's end is torn");
                        visit(Piece::Tear(
                            position,
                            Fault {
                                torn: true,
                                ..fault
                            },
                        ))?;
                        self.read_tail(contents, at, visit)?;
                    }
                    return Ok(Reading::Unsealed);
                }
            }
            match self.pass_damage(contents, at, sound, visit)? {
                Ok(next) => at = next,
                Err(reading) => return Ok(reading),
            }
        }
    }

    /// Shows the damage at `at`. Gives where to go on, or how the segment ends.
    fn pass_damage(
        &self,
        contents: &Contents,
        at: usize,
        sound: Option<RecordHeader>,
        visit: &mut Visit<'_>,
    ) -> Result<std::result::Result<usize, Reading>> {
        let (position, bytes) = (contents.position(at), contents.from(at));
        let is_mended = sound.is_none();
        let header = sound.or_else(|| mended_header(bytes, contents.stamp, position));
        let gap = |end: usize, cause: &str| {
            Piece::Gap(
                position..contents.position(end),
                contents.fault(at..end, cause),
            )
        };
        if let Some(record) = header.as_ref().and_then(|header| header.record(bytes)) {
            let end = at + record.stored_bytes();
            match record.soundness() {
                Soundness::Whole => {
                    let fault = contents
                        .fault(at..at + HEADER_BYTES, "a bit of a record's header is wrong");
                    visit(Piece::Blemish(fault))?;
                    visit(Piece::Whole(&record))?;
                }
                Soundness::Outline => visit(Piece::Flawed(
                    &record,
                    contents.fault(at..end, "a message's checksum is wrong"),
                ))?,
                Soundness::Unreadable => visit(gap(end, "a record's checksum is wrong"))?,
            }
            let is_seal = record.stored_bytes() as u64 == super::record::SEAL_RECORD_BYTES;
            return Ok(if is_seal {
                Err(Reading::Sealed)
            } else {
                Ok(end)
            });
        }
        let later = sound_headers(bytes, contents.stamp, position).find(|(offset, _)| *offset != 0);
        let end = match &later {
            Some((offset, _)) => at + offset,
            None if self.proven.segment() == contents.number
                && position < self.proven
                && contents.faults.is_empty() =>
            {
                (at + used_bytes(bytes)).max(self.proven.offset() as usize)
            }
            None => contents.listed_bytes.max(at + HEADER_BYTES),
        };
        let cause = if header.is_some() && !is_mended {
            "a record passes the segment's end"
        } else if bytes.is_empty() {
            "its records are lost"
        } else if used_bytes(&bytes[..bytes.len().min(end - at)]) == 0 {
            "records that were on disk read as zeros"
        } else {
            "no record can be read"
        };
        visit(gap(end, cause))?;
        Ok(later.map(|_| end).ok_or(Reading::Unsealed))
    }

    /// The most that any later header proves, and how many bytes were searched for it.
    fn search_from(&mut self, contents: &Contents, at: usize) -> Result<(Position, usize)> {
        let position = contents.position(at);
        let (mut proven, mut searched) = (self.proven, 0);
        let mut search = |contents: &Contents, at: usize| {
            let bytes = contents.from(at);
            searched += used_bytes(bytes);
            let headers = sound_headers(bytes, contents.stamp, contents.position(at));
            proven = headers.fold(proven, |proven, (_, header)| proven.max(header.synced));
            proven > position
        };
        let mut found = search(contents, at);
        let later = self
            .files
            .segments
            .partition_point(|segment| segment.number <= contents.number);
        for index in later..self.files.segments.len() {
            let segment = self.files.segments[index].clone();
            if found || segment.is_stray {
                break;
            }
            found = match self.files.read(&segment)? {
                Some(contents) => search(&contents, SEGMENT_HEADER_BYTES as usize),
                None => return Ok((self.files.proven(), 0)),
            };
        }
        Ok((proven, searched))
    }

    fn read_tail(&self, contents: &Contents, at: usize, visit: &mut Visit<'_>) -> Result<()> {
        if !self.torn {
            return Ok(());
        }
        let (bytes, mut passed) = (contents.from(at), 0);
        for (offset, header) in sound_headers(bytes, contents.stamp, contents.position(at)) {
            match header.record(&bytes[offset..]) {
                _ if offset < passed => {}
                None => {
                    let range = at + offset..at + bytes.len();
                    visit(Piece::Blemish(
                        contents.fault(range, "a record passes the segment's end"),
                    ))?
                }
                Some(record) => {
                    passed = offset + record.stored_bytes();
                    if record.soundness() != Soundness::Unreadable {
                        visit(Piece::Cut(&record))?;
                    }
                }
            }
        }
        Ok(())
    }
}
