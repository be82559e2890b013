//! Item lists. An entry is a length, a code, a buffer's address and a returned length's address,
//! and a zero longword ends the list.
//!
//! Nothing says how wide the program's addresses are, or how it pads them. Each layout is tried,
//! and the one that makes sense of the most entries wins.

use super::{Place, Raw};
use crate::vms::descriptor::{Span, is_plausible};
use crate::vms::failure::{Outcome, fail};
use crate::vms::memory::{is_mapped, peek};

const MOST_ITEMS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    /// C with pointers or `long`.
    Padded,
    /// The same in a packed structure.
    Packed,
    /// Fortran, and C with `int`.
    Longwords,
    /// `ILEB_64`.
    Quadwords,
}

pub struct Item {
    pub code: u32,
    buffer: Span,
    /// Two bytes, or eight, or none.
    returned_length: Span,
}

impl Item {
    /// Tells whether it all fitted.
    pub fn fill(&mut self, value: &[u8]) -> bool {
        let count = self.buffer.receive(value);
        self.returned_length.receive(&count.to_le_bytes());
        count == value.len()
    }

    /// For an item that the routine reads.
    pub fn longword(&self) -> Option<u32> {
        self.buffer
            .bytes()
            .first_chunk()
            .copied()
            .map(u32::from_ne_bytes)
    }
}

/// # Safety
/// `raw` must be null or an item list.
pub unsafe fn read(raw: Raw) -> Outcome<Vec<Item>> {
    // SAFETY: promised by the caller.
    let start = unsafe { Place::<u32>::new(raw, "itmlst") }?.address();
    // Of equals the last wins: padding seldom holds an address.
    let layouts = [
        Layout::Padded,
        Layout::Packed,
        Layout::Longwords,
        Layout::Quadwords,
    ];
    // SAFETY: promised by the caller.
    let readings = layouts
        .into_iter()
        .filter_map(|layout| unsafe { layout.read(start) });
    match readings.max_by_key(Vec::len) {
        Some(items) => Ok(items),
        None => fail!(
            ss::ACCVIO,
            "the item list has no end, or an address that leads nowhere or was cut to 32 bits"
        ),
    }
}

impl Layout {
    unsafe fn read(self, mut at: usize) -> Option<Vec<Item>> {
        let mut items = Vec::new();
        // SAFETY: only integers are read, and only where there is memory.
        unsafe {
            while let [length, code] = peek::<[u16; 2]>(at)?
                && (length, code) != (0, 0)
            {
                let (mut length, mut count_bytes) = (usize::from(length), 2);
                let (entry_bytes, [buffer, count]) = match self {
                    Self::Padded => (24, peek(at + 8)?),
                    Self::Packed => (20, peek(at + 4)?),
                    Self::Longwords => (
                        12,
                        peek::<[u32; 2]>(at + 4)?.map(|address| address as usize),
                    ),
                    Self::Quadwords if length == 1 && peek::<i32>(at + 4)? == -1 => {
                        (length, count_bytes) =
                            (peek::<usize>(at + 8).filter(|&bytes| bytes < 1 << 22)?, 8);
                        (32, peek(at + 16)?)
                    }
                    Self::Quadwords => return None,
                };
                if items.len() == MOST_ITEMS {
                    return None;
                }
                items.push(Item {
                    code: code.into(),
                    buffer: existing(buffer, length)?,
                    returned_length: existing(count, if count == 0 { 0 } else { count_bytes })?,
                });
                at += entry_bytes;
            }
        }
        Some(items)
    }
}

unsafe fn existing(address: usize, length: usize) -> Option<Span> {
    let is_there = length == 0
        || is_plausible(address) && is_mapped(address) && is_mapped(address + length - 1);
    // SAFETY: the program put the address in its list.
    is_there.then(|| unsafe { Span::new(address, length) }.ok())?
}
