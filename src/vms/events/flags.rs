//! The 64 local event flags, in two clusters.

use super::{EVENTS, State, is_ready, wait};
use crate::vms::failure::{Outcome, fail};

/// Flags 1 to 23 start allocated but may be freed; 32 to 63 start free; the rest are VMS's.
const ALLOCATABLE: u64 = 0xFFFF_FFFF_00FF_FFFE;
const FIRST_FREE: u64 = 0xFFFF_FFFF_0000_0000;

pub(super) struct Flags {
    set: u64,
    free: u64,
}

impl Default for Flags {
    fn default() -> Self {
        Self {
            set: 0,
            free: FIRST_FREE,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Flag(u8);

impl Flag {
    /// VMS looks at the low byte only.
    pub fn new(number: i32) -> Outcome<Self> {
        match number as u8 {
            number @ 0..64 => Ok(Self(number)),
            number @ 64..128 => fail!(UNASEFC, "event flag {number} is in a common cluster"),
            number => fail!(ILLEFC, "there is no event flag {number}"),
        }
    }

    pub(super) fn bit(self) -> u64 {
        1 << self.0
    }

    /// The flags that `mask` picks from this flag's cluster.
    fn in_cluster(self, mask: u32) -> u64 {
        u64::from(mask) << (self.0 & 32)
    }

    /// Tells whether it was set before.
    pub fn store(self, set: bool) -> bool {
        EVENTS.get().change(|state| state.store_flag(self, set))
    }

    /// Whether it is set, and its whole cluster.
    pub fn read(self) -> (bool, u32) {
        let set = EVENTS.get().lock().set_among(self.in_cluster(u32::MAX));
        (set & self.bit() != 0, (set >> (self.0 & 32)) as u32)
    }

    pub fn wait(self) -> Outcome<()> {
        self.wait_for_all(1 << (self.0 & 31))
    }

    pub fn wait_for_any(self, mask: u32) -> Outcome<()> {
        let wanted = self.in_cluster(mask);
        wait::until(wanted, |state| state.set_among(wanted) != 0)
    }

    pub fn wait_for_all(self, mask: u32) -> Outcome<()> {
        let wanted = self.in_cluster(mask);
        wait::until(wanted, |state| state.set_among(wanted) == wanted)
    }
}

impl State {
    fn set_among(&self, wanted: u64) -> u64 {
        let tied = self
            .sources
            .values()
            .filter(|source| source.flags & wanted != 0);
        let ready = tied.filter(|source| is_ready(&source.watch));
        ready.fold(self.flags.set, |set, source| set | source.flags) & wanted
    }

    pub(super) fn store_flag(&mut self, flag: Flag, set: bool) -> bool {
        let was_set = self.set_among(flag.bit()) != 0;
        self.flags.set = self.flags.set & !flag.bit() | if set { flag.bit() } else { 0 };
        was_set
    }
}

/// The highest free flag.
pub fn allocate() -> Outcome<u32> {
    let flags = &mut EVENTS.get().lock().flags;
    let Some(number) = flags.free.checked_ilog2() else {
        fail!(INSEF, "every event flag is allocated");
    };
    flags.free &= !(1 << number);
    Ok(number)
}

pub fn free(number: u32) -> Outcome<()> {
    let flags = &mut EVENTS.get().lock().flags;
    let bit = 1u64.checked_shl(number).unwrap_or(0) & ALLOCATABLE;
    if bit == 0 {
        fail!(EF_RESSYS, "event flag {number} is never allocated");
    }
    if flags.free & bit != 0 {
        fail!(EF_ALRFRE, "event flag {number} is free already");
    }
    flags.free |= bit;
    Ok(())
}
