//! What stray pointers and overruns leave behind.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use fastrand::Rng;

fn stray_bytes(old: &[u8], at: usize, rng: &mut Rng) -> Vec<u8> {
    let word = u64::from_le_bytes(old[at..at + 8].try_into().unwrap());
    let scale = rng.u32(3..15);
    let length = rng.usize(1..1 << scale);
    let replaced = match rng.u8(..10) {
        0 => rng.u64(..),
        1 => rng.u64(..64),
        2 => word ^ 1 << rng.u32(..64),
        3 => word.wrapping_add_signed([-64, -1, 1, 64][rng.usize(..4)]),
        4 => rng.u64(..old.len() as u64).next_multiple_of(256),
        5 => 0,
        6 => return vec![0; length],
        7 => return vec![[0xFF, b' '][rng.usize(..2)]; length],
        _ => return std::iter::repeat_with(|| rng.u8(..)).take(length).collect(),
    };
    replaced.to_le_bytes().into()
}

/// Aims near words that hold small numbers and offsets, since most of a region is bodies and
/// unused room. Gives the bytes that it wrote over.
pub fn scribble(path: &Path, rng: &mut Rng) -> Vec<Range<usize>> {
    let (old, file) = (
        std::fs::read(path).unwrap(),
        File::options().write(true).open(path).unwrap(),
    );
    let is_small = |at: &usize| {
        (1..1 << 44).contains(&u64::from_le_bytes(old[*at..at + 8].try_into().unwrap()))
    };
    let targets: Vec<usize> = (0..old.len()).step_by(8).filter(is_small).collect();
    // The hub's header and the queues' records are few words, and the most dangerous.
    let reach = if rng.bool() {
        targets.len()
    } else {
        targets.partition_point(|&at| at < 204 << 10).max(1)
    };
    let count = [1, 1, 2, 4, 30][rng.usize(..5)];
    let write = |_| {
        let at = (targets[rng.usize(..reach)] + 8 * rng.usize(..5))
            .saturating_sub(16)
            .min(old.len() - 8);
        let mut bytes = stray_bytes(&old, at, rng);
        bytes.truncate(old.len() - at);
        file.write_all_at(&bytes, at as u64).unwrap();
        at..at + bytes.len()
    };
    (0..count).map(write).collect()
}
