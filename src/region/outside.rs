//! A region as seen by a process that is not attached.
//!
//! It is read with system calls and never mapped, since its file may be emptied at any moment.

use std::cell::RefCell;
use std::collections::HashMap;
use std::mem::offset_of;
use std::os::unix::fs::FileExt;

use super::layout::{DirectoryState, Header, Slot};
use super::pool::Pool;
use super::{Lock, Owner, Shared, Word, copy_of, damaged};
use crate::Result;
use crate::sys::kept::KeptFile;
use crate::sys::presence::Presence;

pub struct Outside {
    region: KeptFile,
    /// Where the offsets of the index file start.
    capacity: u64,
    index: KeptFile,
    slots: KeptFile,
    processes: RefCell<HashMap<Owner, Option<(u32, String)>>>,
}

impl Outside {
    pub fn new(region: KeptFile, capacity: u64, index: KeptFile, slots: KeptFile) -> Self {
        Self {
            region,
            capacity,
            index,
            slots,
            processes: RefCell::default(),
        }
    }

    pub fn bytes(&self, offset: u64, count: usize) -> Result<Vec<u8>> {
        let (file, offset) = match offset.checked_sub(self.capacity) {
            Some(within) => (&self.index, within),
            None => (&self.region, offset),
        };
        let mut bytes = vec![0; count];
        file.with(|file| file.read_exact_at(&mut bytes, offset))
            .map_err(|_| damaged("an offset is out of range"))?;
        Ok(bytes)
    }

    pub fn copy<T: Shared>(&self, offset: u64) -> Result<T> {
        copy_of(&self.bytes(offset, size_of::<T>())?).ok_or_else(|| damaged("a structure's size"))
    }

    /// The header's field at this offset.
    pub fn word(&self, offset: usize) -> Result<u64> {
        Ok(self.copy::<Word>(offset as u64)?.get())
    }

    pub fn directory(&self) -> Result<DirectoryState> {
        self.copy(offset_of!(Header, directory) as u64)
    }

    pub fn memory_in_use(&self) -> Result<u64> {
        let pool: Pool = self.copy(offset_of!(Header, pool) as u64)?;
        Ok(pool.memory_in_use())
    }

    /// The locks that the whole hub may wait for, by name.
    pub fn hub_locks(&self) -> Result<Vec<(&'static str, Lock)>> {
        let places = [
            ("directory", offset_of!(Header, directory.lock)),
            ("allocator", offset_of!(Header, pool.lock)),
            ("journal", offset_of!(Header, journal.append.lock)),
            ("sync", offset_of!(Header, journal.sync.rounds.lock)),
            ("segments", offset_of!(Header, journal.segments.lock)),
            ("cleaner", offset_of!(Header, journal.segments.cleaner)),
        ];
        let lock = |(name, offset): (_, usize)| Ok((name, self.copy(offset as u64)?));
        places.into_iter().map(lock).collect()
    }

    /// Its id and name, if it was alive when this first asked.
    pub fn live_process(&self, owner: Owner) -> Option<(u32, String)> {
        let ask = || {
            let offset = offset_of!(Header, slots) + owner.slot() * size_of::<Slot>();
            let slot: Slot = self.copy(offset as u64).ok()?;
            let is_alive = slot.belongs_to(owner)
                && Presence::any_within(&self.slots, owner.slot() as u64, 1).unwrap_or(true);
            is_alive.then(|| slot.process())
        };
        let mut processes = self.processes.borrow_mut();
        processes.entry(owner).or_insert_with(ask).clone()
    }
}
