//! The hub's shared memory, and this process's place in it.

pub mod bell;
#[cfg(test)]
pub mod death;
pub mod layout;
mod lock;
mod memory;
mod outside;
mod pool;
mod rounds;
mod seal;
mod word;

use std::io;
use std::path::Path;
use std::sync::Arc;
// The lock, the bells and `Word` take their atomics from here, so that a model can give them others.
use std::sync::atomic::{self, AtomicU32, Ordering};
// On x86 a swap is a full fence already.
#[cfg(target_arch = "x86_64")]
use std::sync::atomic::compiler_fence as fence_after_swap;
#[cfg(not(target_arch = "x86_64"))]
use std::sync::atomic::fence as fence_after_swap;

use layout::{SLOTS, Slot};
pub use lock::{Guard, Lock, STALL_LIMIT};
pub(crate) use memory::shared;
pub use memory::{
    Arena, MAX_INDEX_BYTES, Memory, Shared, Window, copy_of, damaged, rarely, require,
};
pub use outside::Outside;
pub use pool::{Block, MAX_BLOCK_BYTES};
pub use seal::seal_of;
pub use word::{Text, Word};

use crate::sys::kept::KeptFile;
use crate::sys::presence::Presence;
use crate::sys::process::{self, Incarnation};
use crate::{Error, ErrorKind, Result};

/// Generations are never zero, so neither is an `Owner`, and its top bit stays free for locks.
const GENERATIONS: u64 = (1 << 31) / SLOTS as u64 - 1;

/// Comes before each change of shared state. The unit tests end a process there; it is nothing
/// in any other build.
#[inline(always)]
#[cfg_attr(test, track_caller)]
fn mortal_point() {
    #[cfg(test)]
    death::point();
}

/// One attachment: its slot, and which of that slot's tenants it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Owner(u32);

impl Owner {
    pub fn load(word: &Word) -> Self {
        Self(word.get() as u32)
    }

    #[cfg_attr(test, track_caller)]
    pub fn store(self, word: &Word) {
        word.set(self.0.into());
    }

    pub fn slot(self) -> usize {
        self.0 as usize % SLOTS
    }
}

pub struct Region {
    memory: Memory,
    owner: Owner,
    incarnation: Incarnation,
    slots_file: Arc<KeptFile>,
    /// The last attachment found dead. It may have left hundreds of locks, each worth a wait.
    last_dead: AtomicU32,
    _presence: Presence,
}

impl std::ops::Deref for Region {
    type Target = Memory;

    #[inline]
    fn deref(&self) -> &Memory {
        &self.memory
    }
}

pub fn growth_error(arena: Arena, file: &Path, cause: &io::Error) -> Error {
    let error = Error::io(format_args!("make room in {}", file.display()), cause);
    let exhausted =
        error.kind() == ErrorKind::DiskFull || cause.kind() == io::ErrorKind::OutOfMemory;
    if arena == Arena::Memory && exhausted {
        Error::new(ErrorKind::RegionFull, error.to_string())
    } else {
        error
    }
}

impl Region {
    /// Takes a free slot.
    pub fn join(memory: Memory, slots_file: Arc<KeptFile>) -> Result<Self> {
        let header = memory.header();
        let first = header.next_slot.get() % SLOTS as u64;
        let (number, presence) =
            Presence::claim(&slots_file, (first..SLOTS as u64).chain(0..first))
                .map_err(|cause| {
                    Error::io(format_args!("lock {}", slots_file.path().display()), &cause)
                })?
                .ok_or_else(|| {
                    Error::new(
                        ErrorKind::TooManyProcesses,
                        format!("the hub has {SLOTS} attachments already"),
                    )
                })?;
        header.next_slot.set(number + 1);
        let slot = &header.slots[number as usize];
        let generation = slot.generation.get() % GENERATIONS + 1;
        slot.generation.set(generation);
        slot.process_id.set(std::process::id().into());
        slot.process_name.set(&process::name());
        let owner = Owner((generation * SLOTS as u64 + number) as u32);
        Ok(Self {
            memory,
            owner,
            incarnation: Incarnation::current(),
            slots_file,
            last_dead: AtomicU32::new(0),
            _presence: presence,
        })
    }

    pub fn anyone_attached(slots_file: &KeptFile) -> io::Result<bool> {
        Presence::any_within(slots_file, 0, SLOTS as u64)
    }

    /// Every lock asks this, so a forked child can change nothing.
    #[inline]
    pub fn owner(&self) -> Result<Owner> {
        self.own_attachment().ok_or_else(|| {
            Error::new(
                ErrorKind::Forked,
                "the hub was attached before a fork; the child must attach it itself",
            )
        })
    }

    #[inline(always)]
    pub fn own_attachment(&self) -> Option<Owner> {
        self.incarnation.is_current().then_some(self.owner)
    }

    /// For what is only kept to be quick.
    pub fn has_memory_to_spare(&self) -> bool {
        self.header().pool.memory_in_use() < self.header().cache_limit.get()
    }

    fn slot(&self, owner: Owner) -> &Slot {
        &self.header().slots[owner.slot()]
    }

    /// When the kernel cannot be asked the answer is yes: stealing from the living does harm.
    pub fn is_alive(&self, owner: Owner) -> bool {
        let alive = owner == self.owner
            || self.has_slot(owner)
                && Presence::any_within(&self.slots_file, owner.slot() as u64, 1).unwrap_or(true);
        if !alive {
            self.last_dead.store(owner.0, Ordering::Relaxed);
        }
        alive
    }

    fn has_slot(&self, owner: Owner) -> bool {
        self.slot(owner).belongs_to(owner)
    }

    /// Whether asking after it is worth a system call right away.
    fn is_likely_dead(&self, owner: Owner) -> bool {
        self.last_dead.load(Ordering::Relaxed) == owner.0 || !self.has_slot(owner)
    }

    /// With our slot overwritten, others would take us for dead and our locks for free.
    pub fn check_own_slot(&self) -> Result<()> {
        require(self.has_slot(self.owner), "this process's slot")
    }

    pub fn process_of(&self, owner: Owner) -> (u32, String) {
        self.slot(owner).process()
    }
}

impl Slot {
    fn belongs_to(&self, owner: Owner) -> bool {
        self.generation.get() == u64::from(owner.0) / SLOTS as u64
    }

    fn process(&self) -> (u32, String) {
        (self.process_id.get() as u32, self.process_name.get())
    }
}
