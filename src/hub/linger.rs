//! What a waiting thread tries before it sleeps. All times are in nanoseconds.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Result;
use crate::sys::clock;

/// About what going to sleep and being woken would cost.
const SPIN: u64 = 30_000;
/// Longer than an idle processor takes to wake. Two partners that have both gone to sleep would
/// otherwise stay out of step: each gives up before the other is awake.
const LONG_SPIN: u64 = 200_000;
/// After a longer wait than this, the next message is not expected soon.
const BRIEF_WAIT: u64 = 2 * LONG_SPIN;
const YIELDS: usize = 3;
/// What a yield saves over a sleep and a wake.
const SAVED_BY_YIELD: u64 = 5_000;

/// Keeps the time that is wasted on something to a small share.
#[derive(Default)]
struct Allowance {
    /// When the waste so far will be within that share.
    settled_at: AtomicU64,
}

impl Allowance {
    const ONE_PART_IN: u64 = 25;
    const AT_ONCE: u64 = 4_000_000;

    const fn new() -> Self {
        Self {
            settled_at: AtomicU64::new(0),
        }
    }

    fn lasts(&self, now: u64) -> bool {
        self.settled_at.load(Relaxed) <= now + Self::ONE_PART_IN * Self::AT_ONCE
    }

    fn charge(&self, now: u64, wasted: u64) {
        let from = self.settled_at.load(Relaxed).max(now);
        let wasted = wasted.min(10 * Self::AT_ONCE);
        self.settled_at
            .store(from + Self::ONE_PART_IN * wasted, Relaxed);
    }

    fn credit(&self, saved: u64) {
        let before = self.settled_at.load(Relaxed);
        self.settled_at
            .store(before.saturating_sub(Self::ONE_PART_IN * saved), Relaxed);
    }
}

#[derive(Default)]
pub struct Linger {
    last_wait: AtomicU64,
    long_spins: Allowance,
    yields: Allowance,
}

impl Linger {
    pub const fn new() -> Self {
        Self {
            last_wait: AtomicU64::new(0),
            long_spins: Allowance::new(),
            yields: Allowance::new(),
        }
    }

    pub fn note_wait(&self, length: u64) {
        self.last_wait.store(length, Relaxed);
    }

    fn expects_one_soon(&self) -> bool {
        self.last_wait.load(Relaxed) < BRIEF_WAIT
    }

    /// For a writer on another processor. Tells whether `found` came true.
    pub fn spin(&self, start: u64, mut found: impl FnMut() -> Result<bool>) -> Result<bool> {
        let is_long = self.expects_one_soon() && self.long_spins.lasts(start);
        let (limit, mut spent) = (if is_long { LONG_SPIN } else { SPIN }, 0);
        let mut is_found = false;
        while !is_found && spent < limit {
            std::hint::spin_loop();
            spent = clock::monotonic() - start;
            is_found = found()?;
        }
        if is_long && spent > SPIN {
            self.long_spins.charge(start, spent.min(LONG_SPIN) - SPIN);
        }
        Ok(is_found)
    }

    /// For a writer on this processor. Beside a busy stranger a yield gives away a whole turn, where
    /// a wake would have cut in.
    pub fn give_way(&self, start: u64, mut found: impl FnMut() -> Result<bool>) -> Result<bool> {
        if !self.expects_one_soon() || !self.yields.lasts(start) {
            return Ok(false);
        }
        for _ in 0..YIELDS {
            std::thread::yield_now();
            let (spent, is_found) = (clock::monotonic() - start, found()?);
            if spent > LONG_SPIN {
                self.yields.charge(start, spent);
                return Ok(is_found);
            }
            if is_found {
                self.yields.credit(SAVED_BY_YIELD);
                return Ok(true);
            }
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waste_stays_within_its_share_and_is_allowed_again_later() {
        const SECOND: u64 = 1_000_000_000;
        let (allowance, mut wasted) = (Allowance::new(), 0);
        for now in (SECOND..11 * SECOND).step_by(100_000) {
            if allowance.lasts(now) {
                allowance.charge(now, 70_000);
                wasted += 70_000;
            }
        }
        assert!((390_000_000..410_000_000).contains(&wasted), "{wasted}");
    }
}
