//! Finding a journal's segments, and getting what can be got from each, whatever else is lost.

use std::collections::HashMap;
use std::io;
use std::ops::Range;

use super::disk::{Disk, DiskFile, last_nonzero};
use super::io_error;
use super::manifest::{
    self, MAX_SEGMENT_BYTES, Manifest, SEGMENT_HEADER_BYTES, Segment, segment_name, segment_number,
    segment_start,
};
use super::record::{
    HEADER_BYTES, Position, RecordHeader, Stamp, StoredRecord, is_sound_header, sound_headers,
};
use super::scan::Fault;
use crate::codec::Decoder;
use crate::{ErrorKind, Result};

const PAGE_BYTES: usize = manifest::PAGE_BYTES as usize;
const FIRST_RECORD: usize = SEGMENT_HEADER_BYTES as usize;

#[derive(Clone)]
pub struct Listed {
    pub number: u32,
    name: String,
    /// It follows the manifest's last. A death can leave such a file, and nothing leads to it.
    pub is_stray: bool,
}

pub struct Files<'d> {
    disk: &'d dyn Disk,
    /// The latest that was seen.
    pub manifest: Option<Manifest>,
    pub manifest_fault: Option<Fault>,
    /// As they were at the start, oldest first.
    pub segments: Vec<Listed>,
    /// Each file's name by its header. Made when a file first turns out not to be itself.
    names: Option<HashMap<Vec<u8>, String>>,
}

/// A segment's bytes. Those that the disk would not give are zeros.
pub struct Contents {
    pub number: u32,
    pub stamp: Stamp,
    pub listed_bytes: usize,
    pub faults: Vec<Fault>,
    name: String,
    bytes: Vec<u8>,
    has_its_header: bool,
    unreadable: Vec<Range<usize>>,
}

impl Contents {
    pub fn position(&self, at: usize) -> Position {
        Position::new(self.number, at as u64)
    }

    pub fn from(&self, at: usize) -> &[u8] {
        self.bytes.get(at..).unwrap_or_default()
    }

    pub fn fault(&self, bytes: Range<usize>, cause: &str) -> Fault {
        Fault {
            bytes: Some(bytes.start as u64..bytes.end as u64),
            ..Fault::of_file(&self.name, cause)
        }
    }

    /// Whether the file's own faults leave it credible that nothing whole was ever written at `at`.
    pub fn could_end_at(&self, at: usize) -> bool {
        let is_blank = self.from(at).first_chunk() == Some(&[0; HEADER_BYTES]);
        (self.has_its_header || at > FIRST_RECORD)
            && (self.bytes.len() == self.listed_bytes || is_blank)
            && self
                .unreadable
                .iter()
                .all(|range| range.end <= at || is_blank && range.start > at)
    }

    fn read_from(&mut self, file: &dyn DiskFile, size: usize) -> io::Result<()> {
        self.bytes = vec![0; size];
        if file.read(0, &mut self.bytes).is_ok() {
            return Ok(());
        }
        for (index, page) in self.bytes.chunks_mut(PAGE_BYTES).enumerate() {
            let range = index * PAGE_BYTES..index * PAGE_BYTES + page.len();
            match file.read(range.start as u64, page) {
                Ok(()) => continue,
                Err(cause) if is_damage(&cause) => page.fill(0),
                Err(cause) => return Err(cause),
            }
            match self.unreadable.last_mut() {
                Some(last) if last.end == range.start => last.end = range.end,
                _ => self.unreadable.push(range),
            }
        }
        let faults = self
            .unreadable
            .iter()
            .map(|range| self.fault(range.clone(), "the disk cannot read it"));
        self.faults = faults.collect();
        Ok(())
    }

    fn whole_record_at(&self, at: usize) -> Option<(Stamp, StoredRecord<'_>)> {
        let header = RecordHeader::parse(self.from(at), self.position(at))?;
        Some((
            header.stamp,
            header
                .record(self.from(at))
                .filter(StoredRecord::is_whole)?,
        ))
    }

    /// For want of a manifest. Only places where no message can lie are believed, since a body
    /// may look like records: the header, the first record, and the seal if there must be one.
    fn guess_stamp(&self, is_sealed: bool) -> Stamp {
        let vouched = |stamp: &Stamp| {
            sound_headers(&self.bytes, *stamp, self.position(0))
                .take(2)
                .count()
        };
        let stated = Stamp::of_salt(Decoder(self.from(16)).u64().unwrap_or(0));
        let first = self.whole_record_at(FIRST_RECORD).map(|(stamp, _)| stamp);
        let seal = || {
            let at = last_nonzero(&self.bytes)?.checked_sub(HEADER_BYTES)?;
            let (stamp, record) = self.whole_record_at(at)?;
            (is_sealed && record.is_seal()).then_some(stamp)
        };
        Some(stated)
            .filter(|stamp| vouched(stamp) != 0)
            .or(first.filter(|stamp| vouched(stamp) == 2))
            .or_else(seal)
            .or(first)
            .unwrap_or(stated)
    }
}

/// As against what is wrong with this process, such as a lack of rights or of descriptors.
fn is_damage(cause: &io::Error) -> bool {
    use libc::{EBADMSG, EILSEQ, EIO, EISDIR, ELOOP, ENODATA, ENOENT, ENXIO, ESPIPE, EUCLEAN};
    cause.raw_os_error().is_none_or(|code| {
        [
            EBADMSG, EILSEQ, EIO, EISDIR, ELOOP, ENODATA, ENOENT, ENXIO, ESPIPE, EUCLEAN,
        ]
        .contains(&code)
    })
}

impl<'d> Files<'d> {
    pub fn list(disk: &'d dyn Disk) -> Result<Self> {
        let (manifest, manifest_fault) = match Manifest::load(disk) {
            Ok(manifest) => (Some(manifest), None),
            Err(error) if matches!(error.kind(), ErrorKind::ContainerDamaged | ErrorKind::Io) => {
                let cause = match disk
                    .open(manifest::NAME)
                    .and_then(|file| file.read_vec(0, 1))
                {
                    Err(cause) if !is_damage(&cause) => return Err(error),
                    Err(cause) if cause.kind() == io::ErrorKind::NotFound => "it is missing",
                    Err(_) => "it cannot be read",
                    Ok(_) => "its checksum or contents are wrong",
                };
                (
                    None,
                    Some(Fault::of_file(
                        manifest::NAME,
                        format!("{cause}, so the hub's settings are lost"),
                    )),
                )
            }
            Err(error) => return Err(error),
        };
        let listed = manifest.iter().flat_map(|manifest| &manifest.segments);
        let mut segments: Vec<_> = listed
            .map(|segment| Listed {
                number: segment.number,
                name: segment_name(segment.number),
                is_stray: false,
            })
            .collect();
        let last = segments.last().map_or(0, |last| last.number);
        let names = disk
            .names()
            .map_err(|cause| io_error(disk, "list", "", &cause))?;
        let others = names
            .iter()
            .filter_map(|name| segment_number(name))
            .filter(|&number| number > last);
        segments.extend(others.map(|number| Listed {
            number,
            name: segment_name(number),
            is_stray: manifest.is_some(),
        }));
        segments.sort_by_key(|segment| segment.number);
        let mut files = Self {
            disk,
            manifest,
            manifest_fault,
            segments,
            names: None,
        };
        if files.manifest.is_none() {
            files.put_in_order();
        }
        Ok(files)
    }

    /// The number in a file's header, if its first record bears that out.
    fn proven_number(&self, name: &str) -> Option<u32> {
        let start = self.start_of(name, FIRST_RECORD + HEADER_BYTES)?;
        let mut fields = Decoder(&start[12..]);
        let (number, salt) = (fields.u32()?, fields.u64()?);
        is_sound_header(&start[FIRST_RECORD..], salt, segment_start(number)).then_some(number)
    }

    /// For want of a manifest, which would show that two files have changed places.
    fn put_in_order(&mut self) {
        for index in 0..self.segments.len() {
            let Some(number) = self.proven_number(&self.segments[index].name) else {
                continue;
            };
            if let Ok(place) = self
                .segments
                .binary_search_by_key(&number, |segment| segment.number)
                && self.proven_number(&self.segments[place].name) != Some(number)
            {
                let name = self.segments[index].name.clone();
                self.segments[index].name = std::mem::replace(&mut self.segments[place].name, name);
            }
        }
    }

    pub fn proven(&self) -> Position {
        self.manifest
            .as_ref()
            .map_or(Position(0), |manifest| manifest.proven)
    }

    fn entry(&self, number: u32) -> Option<Segment> {
        self.manifest.as_ref()?.segment(number)
    }

    pub fn is_inside_record(&self, position: Position) -> bool {
        let Some(entry) = self
            .entry(position.segment())
            .filter(|_| position.offset() > SEGMENT_HEADER_BYTES)
        else {
            return false;
        };
        let header = self
            .disk
            .open(&segment_name(entry.number))
            .and_then(|file| file.read_vec(position.offset(), HEADER_BYTES));
        match header {
            Ok(header) => !is_sound_header(&header, entry.salt, position),
            // A read that fails says nothing of where records end.
            Err(cause) => cause.kind() == io::ErrorKind::UnexpectedEof,
        }
    }

    fn start_of(&self, name: &str, bytes: usize) -> Option<Vec<u8>> {
        self.disk.open(name).ok()?.read_vec(0, bytes).ok()
    }

    /// `None` if the cleaner has freed it.
    pub fn read(&mut self, segment: &Listed) -> Result<Option<Contents>> {
        let number = segment.number;
        let (contents, has_grown) = self.read_as(number, segment.name.clone())?;
        if contents.faults.is_empty() && !has_grown {
            return Ok(Some(contents));
        }
        // The manifest changes before a file goes, and before an enlarged one is used.
        if let Ok(manifest) = Manifest::load(self.disk) {
            if manifest
                .segments
                .first()
                .is_some_and(|first| first.number > number)
            {
                self.manifest = Some(manifest);
                return Ok(None);
            }
            self.manifest = Some(manifest);
        }
        let elsewhere = self
            .entry(number)
            .filter(|_| !contents.has_its_header)
            .and_then(|entry| self.find(&entry));
        let Some(name) = elsewhere else {
            return Ok(Some(if has_grown {
                self.read_as(number, contents.name)?.0
            } else {
                contents
            }));
        };
        let mut contents = self.read_as(number, name)?.0;
        let cause = format!("its contents are in {} instead", contents.name);
        contents
            .faults
            .push(Fault::of_file(&segment_name(number), cause));
        Ok(Some(contents))
    }

    fn find(&mut self, entry: &Segment) -> Option<String> {
        if self.names.is_none() {
            let names = self.disk.names().ok()?.into_iter();
            self.names = Some(
                names
                    .filter_map(|name| Some((self.start_of(&name, FIRST_RECORD)?, name)))
                    .collect(),
            );
        }
        self.names.as_ref()?.get(&entry.header()).cloned()
    }

    /// Also tells whether the file is longer than the manifest says.
    fn read_as(&self, number: u32, name: String) -> Result<(Contents, bool)> {
        let entry = self.entry(number);
        let mut contents = Contents {
            number,
            stamp: Stamp::of_salt(entry.map_or(0, |entry| entry.salt)),
            listed_bytes: entry.map_or(MAX_SEGMENT_BYTES, |entry| entry.bytes) as usize,
            faults: Vec::new(),
            name,
            bytes: Vec::new(),
            has_its_header: false,
            unreadable: Vec::new(),
        };
        let size = self.disk.open(&contents.name).and_then(|file| {
            let size = file.size()? as usize;
            contents
                .read_from(&*file, size.min(contents.listed_bytes))
                .map(|()| size)
        });
        let size = match size {
            Ok(size) => size,
            Err(cause) if is_damage(&cause) => {
                let cause = match cause.kind() {
                    io::ErrorKind::NotFound => "it is missing".into(),
                    _ => format!("it cannot be read: {cause}"),
                };
                contents.faults.push(Fault::of_file(&contents.name, cause));
                return Ok((contents, false));
            }
            Err(cause) => return Err(io_error(self.disk, "read", &contents.name, &cause)),
        };
        let entry = entry.unwrap_or_else(|| {
            let later = self
                .segments
                .partition_point(|segment| segment.number <= number);
            let next = self
                .segments
                .get(later)
                .and_then(|next| self.start_of(&next.name, FIRST_RECORD + HEADER_BYTES));
            let is_sealed = next.is_some_and(|next| {
                RecordHeader::parse(&next[FIRST_RECORD..], Position(0)).is_some()
            });
            contents.stamp = contents.guess_stamp(is_sealed);
            // Sizes are whole pages, so any other shows a loss.
            contents.listed_bytes = contents
                .bytes
                .len()
                .next_multiple_of(PAGE_BYTES)
                .max(PAGE_BYTES);
            Segment {
                number,
                bytes: 0,
                salt: Decoder(contents.from(16)).u64().unwrap_or(0),
            }
        });
        contents.has_its_header = contents.bytes.starts_with(&entry.header());
        if !contents.has_its_header && size >= FIRST_RECORD {
            contents
                .faults
                .push(contents.fault(0..FIRST_RECORD, "the segment's header is wrong"));
        }
        if size < contents.listed_bytes {
            contents
                .faults
                .push(contents.fault(size..contents.listed_bytes, "it is cut short"));
        }
        let has_grown = size > contents.listed_bytes;
        Ok((contents, has_grown))
    }
}
