//! Checks the allocator by walking its heaps from end to end.

use std::collections::BTreeSet;

use super::{Block, FREE, MIN_BLOCK_BYTES, USED};
use crate::Result;
use crate::region::layout::HEAP_START;
use crate::region::{Arena, Region, require};

impl Region {
    /// The offsets of the blocks in use, if every other block is in the right free list.
    pub fn census(&self) -> Result<BTreeSet<u64>> {
        self.pool_step(|step| {
            let mut used = BTreeSet::new();
            for (arena, header_bytes) in [(Arena::Memory, HEAP_START), (Arena::IndexFile, 0)] {
                let (state, mut free, mut used_bytes) =
                    (&step.pool.arenas[arena as usize], BTreeSet::new(), 0);
                let mut offset = self.span(arena).start + header_bytes;
                let end = offset.saturating_add(state.heap_bytes.get());
                while offset < end {
                    let block = self.get::<Block>(offset)?;
                    let bytes = block.bytes();
                    let fits = bytes >= MIN_BLOCK_BYTES
                        && bytes.is_power_of_two()
                        && offset.is_multiple_of(bytes);
                    require(
                        fits && [FREE | bytes, USED | bytes].contains(&block.tag.get()),
                        "a block's tag",
                    )?;
                    if block.tag.get() == FREE | bytes {
                        free.insert((offset, bytes));
                    } else {
                        used.insert(offset);
                        used_bytes += bytes;
                    }
                    offset += bytes;
                }
                require(
                    used_bytes == state.used_bytes.get(),
                    "the count of bytes in use",
                )?;
                for (size, list) in state.free.iter().enumerate() {
                    let (mut previous, mut offset) = (0, list.get());
                    while offset != 0 {
                        let block = self.get::<Block>(offset)?;
                        let listed_once = free.remove(&(offset, MIN_BLOCK_BYTES << size));
                        require(
                            listed_once && block.previous_free.get() == previous,
                            "a free list",
                        )?;
                        (previous, offset) = (offset, block.next_free.get());
                    }
                }
                require(free.is_empty(), "a free block is in no list")?;
            }
            Ok(used)
        })
    }
}
