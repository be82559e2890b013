//! Fetching a stream's memory ahead of its use, since the other side's cache has it.

use std::ops::Range;

use super::entry::{Entry, Spot};
use crate::region::Window;

/// How far ahead each side fetches a stream of short entries.
const AHEAD_BYTES: u64 = 512;
const PAIR_OF_LINES: u64 = 128;
/// What `start_of_entry` covers.
const START_BYTES: u64 = 2 * PAIR_OF_LINES;
/// A long entry is fetched so much at a time. More would only wait for the processor's buffers.
const PART_BYTES: u64 = 2048;

/// For a stream of entries of `stride` bytes, of which `next` is the next to be used.
#[inline(always)]
fn start_of_entry(window: Window<'_>, next: Spot, stride: u64) {
    let ahead = next.offset() + if is_long(stride) { 0 } else { AHEAD_BYTES };
    window.prefetch(ahead);
    if stride > PAIR_OF_LINES {
        window.prefetch(ahead + PAIR_OF_LINES);
    }
}

#[inline(always)]
fn is_long(stride: u64) -> bool {
    stride > AHEAD_BYTES
}

/// The next entry is probably as long as the last.
#[inline(always)]
fn part_of_next(next: Spot, stride: u64, part: u64) -> Range<u64> {
    let edge = |part| next.offset() + stride.min(START_BYTES + part * PART_BYTES);
    edge(part)..edge(part + 1)
}

/// For the writer of the entry at `tail`: what follows it, while that lies in the same chunk.
#[inline(always)]
pub fn before_write(window: Window<'_>, tail: Spot, stride: u64, chunk_bytes: u64) {
    if tail.within() + stride + 2 * AHEAD_BYTES <= chunk_bytes {
        start_of_entry(window, tail.plus(stride), stride);
    }
}

/// With no lock held, so that the lines come while the program makes its next message.
#[inline(always)]
pub fn after_write(window: Window<'_>, entry: &Entry<'_>, chunk_bytes: u64) {
    #[inline(never)]
    fn fetch(window: Window<'_>, next: Spot, stride: u64) {
        let pairs = part_of_next(next, stride, 0).step_by(PAIR_OF_LINES as usize);
        pairs.for_each(|offset| window.prefetch(offset));
    }
    if is_long(entry.stride()) && entry.next().within() + entry.stride() <= chunk_bytes {
        fetch(window, entry.next(), entry.stride());
    }
}

/// For the reader who has just passed `entry`.
#[inline(always)]
pub fn on_passing(window: Window<'_>, entry: &Entry<'_>, tail: Spot) {
    // Near the tail, fetching ahead would take lines from under the writer.
    if tail.0.wrapping_sub(entry.next().0) > 2 * AHEAD_BYTES {
        start_of_entry(window, entry.next(), entry.stride());
    }
}

/// The calls after which a reader fetches a part of the next long body.
#[derive(Clone, Copy)]
pub enum Call {
    Read,
    Acknowledge,
}

#[inline(always)]
pub fn after(call: Call, window: Window<'_>, entry: &Entry<'_>, tail: impl FnOnce() -> Spot) {
    #[inline(never)]
    fn fetch(window: Window<'_>, next: Spot, stride: u64, call: Call) {
        window.prefetch_for_reading(part_of_next(next, stride, call as u64));
    }
    if is_long(entry.stride()) && entry.next() != tail() {
        fetch(window, entry.next(), entry.stride(), call);
    }
}
