//! The hub's allocator: buddy blocks of 256 bytes to 64 KiB.
//!
//! Every block in use hangs in exactly one list. Taking a block and linking it are one step, as
//! are unlinking and freeing, so a death cannot leak one: the next holder of the pool's lock
//! takes a half-made step back.

mod census;

use super::layout::{HEAP_START, Store};
use super::lock::Lock;
use super::memory::{Arena, damaged, shared};
use super::{Region, Shared, Word};
use crate::{Error, ErrorKind, Result};

const MIN_BLOCK_BYTES: u64 = 256;
const SIZES: usize = 9;
pub const MAX_BLOCK_BYTES: u64 = MIN_BLOCK_BYTES << (SIZES - 1);
/// Connections take the smallest blocks, and a reader must be able to connect to a full hub.
const KEPT_FOR_SMALLEST_BYTES: u64 = 64 * MIN_BLOCK_BYTES;
const FREE: u64 = 0xF4EE << 32;
const USED: u64 = 0x05ED << 32;

shared! {
    #[repr(align(128))]
    pub struct Pool {
        pub(super) lock: Lock,
        undo_count: Word,
        arenas: [ArenaState; 2],
        undo: [Store; 64],
    }

    pub struct ArenaState {
        /// Bytes past the start of the arena's heap that have been handed to the lists.
        heap_bytes: Word,
        used_bytes: Word,
        free: [Word; SIZES],
    }

    /// The start of every block.
    pub struct Block {
        /// `FREE` or `USED`, plus the size.
        tag: Word,
        next_free: Word,
        previous_free: Word,
        /// The next block in the owner's list.
        pub next: Word,
    }
}

impl Block {
    #[inline]
    pub fn bytes(&self) -> u64 {
        (self.tag.get() & u64::from(u32::MAX)).min(MAX_BLOCK_BYTES)
    }
}

impl Pool {
    pub fn backed_bytes(&self, arena: Arena) -> u64 {
        let header = if arena == Arena::Memory {
            HEAP_START
        } else {
            0
        };
        self.arenas[arena as usize]
            .heap_bytes
            .get()
            .saturating_add(header)
    }

    pub fn memory_in_use(&self) -> u64 {
        self.arenas[Arena::Memory as usize]
            .used_bytes
            .get()
            .saturating_add(HEAP_START)
    }
}

fn at_limit(arena: Arena) -> Error {
    match arena {
        Arena::Memory => Error::new(
            ErrorKind::RegionFull,
            "the hub's region is at its size limit",
        ),
        Arena::IndexFile => Error::new(
            ErrorKind::ContainerFull,
            "the hub's index file is at its size limit",
        ),
    }
}

/// One change to the pool, with its undo log.
struct Step<'a> {
    region: &'a Region,
    pool: &'a Pool,
}

impl<'a> Step<'a> {
    #[cfg_attr(test, track_caller)]
    fn set(&self, word: &Word, value: u64) -> Result<()> {
        let count = self.pool.undo_count.get();
        let undo = self
            .pool
            .undo
            .get(count as usize)
            .ok_or_else(|| damaged("the pool's undo log"))?;
        undo.offset.set(self.region.offset_of(word));
        undo.value.set(word.get());
        self.pool.undo_count.set(count + 1);
        word.set(value);
        Ok(())
    }

    fn undo(&self) -> Result<()> {
        for undo in self
            .pool
            .undo
            .iter()
            .take(self.pool.undo_count.get() as usize)
            .rev()
        {
            self.region
                .anywhere::<Word>(undo.offset.get())?
                .set(undo.value.get());
        }
        self.pool.undo_count.set(0);
        Ok(())
    }

    fn arena(&self, offset: u64) -> &'a ArenaState {
        &self.pool.arenas[self.region.arena_of(offset) as usize]
    }

    fn free_list(&self, arena: Arena, bytes: u64) -> &'a Word {
        &self.pool.arenas[arena as usize].free[(bytes / MIN_BLOCK_BYTES).ilog2() as usize]
    }

    fn enlist(&self, offset: u64, bytes: u64) -> Result<()> {
        let (block, list) = (
            self.region.get::<Block>(offset)?,
            self.free_list(self.region.arena_of(offset), bytes),
        );
        self.set(&block.tag, FREE | bytes)?;
        self.set(&block.next_free, list.get())?;
        self.set(&block.previous_free, 0)?;
        if list.get() != 0 {
            self.set(&self.region.get::<Block>(list.get())?.previous_free, offset)?;
        }
        self.set(list, offset)
    }

    fn delist(&self, offset: u64, bytes: u64) -> Result<()> {
        let block = self.region.get::<Block>(offset)?;
        if block.tag.get() != FREE | bytes {
            return Err(damaged("a free list"));
        }
        let (next, previous) = (block.next_free.get(), block.previous_free.get());
        if next != 0 {
            self.set(&self.region.get::<Block>(next)?.previous_free, previous)?;
        }
        match previous {
            0 => self.set(self.free_list(self.region.arena_of(offset), bytes), next),
            _ => self.set(&self.region.get::<Block>(previous)?.next_free, next),
        }
    }

    fn grow(&self, arena: Arena) -> Result<u64> {
        let span = self.region.span(arena);
        let offset = span.start.saturating_add(self.pool.backed_bytes(arena));
        if offset.saturating_add(MAX_BLOCK_BYTES) > span.end {
            return Err(at_limit(arena));
        }
        self.region
            .back(offset, MAX_BLOCK_BYTES)
            .map_err(|cause| super::growth_error(arena, self.region.file(arena).path(), &cause))?;
        let heap_bytes = &self.arena(offset).heap_bytes;
        self.set(heap_bytes, heap_bytes.get() + MAX_BLOCK_BYTES)?;
        Ok(offset)
    }

    fn take(&self, arena: Arena, bytes: u64) -> Result<u64> {
        let mut found = bytes;
        while found < MAX_BLOCK_BYTES && self.free_list(arena, found).get() == 0 {
            found *= 2;
        }
        let offset = match self.free_list(arena, found).get() {
            0 => self.grow(arena)?,
            offset => self.delist(offset, found).map(|()| offset)?,
        };
        while found > bytes {
            found /= 2;
            self.enlist(offset + found, found)?;
        }
        self.set(&self.region.get::<Block>(offset)?.tag, USED | bytes)?;
        let used = &self.arena(offset).used_bytes;
        self.set(used, used.get().wrapping_add(bytes))?;
        Ok(offset)
    }

    fn give_back(&self, mut offset: u64) -> Result<()> {
        let block = self.region.get::<Block>(offset)?;
        let mut bytes = block.bytes();
        if block.tag.get() != USED | bytes || !bytes.is_power_of_two() || bytes < MIN_BLOCK_BYTES {
            return Err(damaged("a block that is not in use was freed"));
        }
        self.set(&block.tag, 0)?;
        let used = &self.arena(offset).used_bytes;
        self.set(used, used.get().wrapping_sub(bytes))?;
        while bytes < MAX_BLOCK_BYTES
            && self.region.get::<Block>(offset ^ bytes)?.tag.get() == FREE | bytes
        {
            self.delist(offset ^ bytes, bytes)?;
            offset &= !bytes;
            bytes *= 2;
        }
        self.enlist(offset, bytes)
    }
}

impl Region {
    fn pool_step<T>(&self, change: impl FnOnce(&Step<'_>) -> Result<T>) -> Result<T> {
        let step = Step {
            region: self,
            pool: &self.header().pool,
        };
        let guard = step.pool.lock.acquire(self)?;
        guard.repair_with(|| step.undo())?;
        let result = change(&step);
        match result {
            Ok(_) => step.pool.undo_count.set(0),
            Err(_) => guard.spoil_on_error(step.undo())?,
        }
        result
    }

    /// Takes back a dead process's unfinished step, which may have touched a list of the caller's.
    pub fn settle_pool(&self) -> Result<()> {
        self.pool_step(|_| Ok(()))
    }

    /// Puts a new block of at least `bytes` at the front of `list`, whose lock the caller holds.
    /// `T` starts with a `Block`; `fill` sets the rest before anyone can see it.
    pub fn push_block<T: Shared>(
        &self,
        list: &Word,
        arena: Arena,
        bytes: u64,
        fill: impl Fn(&T),
    ) -> Result<u64> {
        let bytes = bytes
            .next_power_of_two()
            .clamp(MIN_BLOCK_BYTES, MAX_BLOCK_BYTES);
        self.pool_step(|step| {
            let left = self
                .span(Arena::Memory)
                .end
                .saturating_sub(step.pool.memory_in_use());
            if arena == Arena::Memory
                && bytes > MIN_BLOCK_BYTES
                && left < bytes + KEPT_FOR_SMALLEST_BYTES
            {
                return Err(at_limit(arena));
            }
            let offset = step.take(arena, bytes)?;
            self.get::<Block>(offset)?.next.set(list.get());
            fill(self.get(offset)?);
            step.set(list, offset)?;
            Ok(offset)
        })
    }

    /// For bookkeeping, which must go on when messages have filled the region.
    pub fn push_block_anywhere<T: Shared>(&self, list: &Word, fill: impl Fn(&T)) -> Result<u64> {
        let bytes = size_of::<T>() as u64;
        match self.push_block(list, Arena::Memory, bytes, &fill) {
            Err(error) if error.kind() == ErrorKind::RegionFull => {
                self.push_block(list, Arena::IndexFile, bytes, &fill)
            }
            result => result,
        }
    }

    /// Frees the first block of `list`.
    pub fn pop_block(&self, list: &Word) -> Result<()> {
        self.pool_step(|step| {
            let offset = list.get();
            step.set(list, self.get::<Block>(offset)?.next.get())?;
            step.give_back(offset)
        })
    }

    /// A ring ends too, since freeing a block twice is an error.
    pub fn free_blocks(&self, list: &Word) -> Result<()> {
        while list.get() != 0 {
            self.pop_block(list)?;
        }
        Ok(())
    }
}
