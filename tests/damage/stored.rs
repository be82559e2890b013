//! Finding records and frames by the tables of `docs/format.md`, and making their checksums right.

use std::ops::Range;

use crc32fast::{Hasher, hash};

pub fn number(bytes: &[u8], at: usize, size: usize) -> usize {
    bytes
        .iter()
        .skip(at)
        .take(size)
        .rev()
        .fold(0, |sum, &byte| sum << 8 | usize::from(byte))
}

fn store(bytes: &mut [u8], at: usize, checksum: u32) {
    bytes[at..at + 4].copy_from_slice(&checksum.to_le_bytes());
}

/// Each record of a segment, without its padding. The last may be cut by the segment's end.
pub fn records(segment: &[u8]) -> Vec<Range<usize>> {
    let (mut at, mut records) = (32, Vec::new());
    while segment
        .get(at..at + 24)
        .is_some_and(|header| header.starts_with(b"IQRr"))
    {
        let end = at + 24 + number(segment, at + 4, 4);
        records.push(at..end.min(segment.len()));
        at = end.next_multiple_of(8);
    }
    records
}

/// Mends the checksums of the messages in a record's contents, and gives the record's own.
fn reseal_operations(mut contents: &mut [u8]) -> u32 {
    let mut outline = Hasher::new();
    while let Some(&kind) = contents.first() {
        let length = match kind {
            1 | 2 => 44 + number(contents, 2, 2) + number(contents, 4, 4),
            5 => 8,
            _ => 24,
        };
        let Some(operation) = contents.split_off_mut(..length) else {
            break;
        };
        if length >= 44 {
            store(operation, 40, hash(&operation[44..]));
        }
        outline.update(&operation[..length.min(44)]);
    }
    outline.finalize()
}

pub fn reseal_segment(segment: &mut [u8]) {
    let (segment_number, salt) = (number(segment, 12, 4), number(segment, 16, 8));
    for Range { start, end } in records(segment) {
        let outline = reseal_operations(&mut segment[start + 24..end]);
        store(segment, start + 16, outline);
        let position = segment_number << 32 | start;
        let covered = [
            &salt.to_le_bytes(),
            &position.to_le_bytes(),
            &segment[start..start + 20],
        ]
        .concat();
        store(segment, start + 20, hash(&covered));
    }
}

/// For the manifest and `synced`.
pub fn reseal_file(bytes: &mut [u8]) {
    if let Some(end) = bytes.len().checked_sub(4) {
        store(bytes, end, hash(&bytes[..end]));
    }
}

/// Each frame of a backup, with its checksum.
pub fn frames(backup: &[u8]) -> Vec<Range<usize>> {
    let (mut at, mut frames) = (16, Vec::new());
    while let Some(end) =
        Some(at + 12 + number(backup, at + 4, 4)).filter(|&end| end <= backup.len())
    {
        frames.push(at..end);
        at = end;
    }
    frames
}

pub fn reseal_backup(backup: &mut [u8]) {
    let mut checksum = Hasher::new();
    for Range { start, end } in (backup.len() >= 16)
        .then_some(0..16)
        .into_iter()
        .chain(frames(backup))
    {
        if number(backup, start, 4) == 2 {
            reseal_operations(&mut backup[start + 8..end - 4]);
        }
        checksum.update(&backup[start..end - 4]);
        store(backup, end - 4, checksum.clone().finalize());
    }
}
