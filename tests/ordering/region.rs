//! The library's own lock, bells and words, compiled over loom's atomics.
#![allow(dead_code, reason = "the models use a part of each file")]

#[path = "../../src/region/bell.rs"]
pub mod bell;
#[path = "../../src/region/lock.rs"]
pub mod lock;
#[path = "../../src/region/rounds.rs"]
pub mod rounds;
#[path = "../../src/region/word.rs"]
mod word;

use loom::sync::Arc;
use loom::sync::atomic::{self, AtomicBool, AtomicU32, Ordering, fence as fence_after_swap};
pub use word::Word;

mod layout {
    pub const BELLS: usize = 2;
}

macro_rules! shared {
    ($(#[$meta:meta])* pub struct $name:ident $fields:tt) => {
        #[derive(Default)]
        pub struct $name $fields
    };
}
use shared;

fn mortal_point() {}

impl Default for Word {
    fn default() -> Self {
        Self(0.into())
    }
}

#[derive(Default)]
pub struct Bell {
    rings: AtomicU32,
}

#[derive(Default)]
pub struct Header {
    bells: [Bell; layout::BELLS],
    mortal_is_dead: AtomicBool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Owner(u32);

/// The one process that may die.
pub const MORTAL: u32 = 9;

pub struct Region {
    header: Arc<Header>,
    owner: Owner,
}

impl Region {
    pub fn join(header: &Arc<Header>, owner: u32) -> Self {
        Self {
            header: header.clone(),
            owner: Owner(owner),
        }
    }

    /// The kernel frees a slot only after the process's last store can be seen.
    pub fn die(&self) {
        self.header.mortal_is_dead.store(true, Ordering::Release);
        crate::sys::futex::time_out();
    }

    fn header(&self) -> &Header {
        &self.header
    }

    fn owner(&self) -> crate::Result<Owner> {
        Ok(self.owner)
    }

    fn is_alive(&self, owner: Owner) -> bool {
        owner.0 != MORTAL || !self.header.mortal_is_dead.load(Ordering::Acquire)
    }

    fn is_likely_dead(&self, owner: Owner) -> bool {
        owner.0 == MORTAL
    }

    fn process_of(&self, owner: Owner) -> (u32, String) {
        (owner.0, String::new())
    }
}
