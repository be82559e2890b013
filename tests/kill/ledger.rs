//! What the workers have done, in a mapped file that their deaths do not touch.

use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use memmap2::MmapRaw;

pub const WRITERS: usize = 2048;
pub const WORKERS: usize = 8;

#[repr(transparent)]
pub struct Count(AtomicU64);

impl Count {
    pub fn get(&self) -> u64 {
        self.0.load(Ordering::SeqCst)
    }

    pub fn set(&self, value: u64) {
        self.0.store(value, Ordering::Release);
    }
}

/// One queue, as its successive readers have seen it.
#[repr(C)]
pub struct Received {
    pub seen: Count,
    pub acknowledged: Count,
    pub repeats: Count,
    /// How many of each writer's messages have arrived.
    pub from: [Count; WRITERS],
}

#[repr(C)]
pub struct Ledger {
    pub writers_stop: Count,
    /// Between blows the workers only trickle, which leaves the processors to those that are starting.
    pub full_speed: Count,
    pub progress: [Count; WORKERS],
    /// How many of each writer's messages were confirmed to it. Each life is a new writer.
    pub confirmed: [Count; WRITERS],
    pub received: [Received; 2],
}

impl Ledger {
    pub fn open(path: &Path) -> &'static Self {
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)
            .unwrap();
        file.set_len(size_of::<Self>() as u64).unwrap();
        let map = Box::leak(Box::new(MmapRaw::map_raw(&file).unwrap()));
        // SAFETY: the mapping is never dropped, is as long as a ledger, and holds only atomics.
        unsafe { &*map.as_ptr().cast() }
    }
}
