//! Work that one process does for all who wait, in rounds: the journal's syncs.
//!
//! Whoever arrives during a round needs the next. Waking them with those whom the round has served
//! would only send them to sleep again, so each sleeps under the topic of the round that it needs.

use std::mem::ManuallyDrop;

use super::atomic::{AtomicU32, Ordering};
use super::bell::topic;
use super::lock::{Guard, Lock};
use super::{Region, shared};
use crate::sys::futex;
use crate::{ErrorKind, Result};

shared! {
    pub struct Rounds {
        pub lock: Lock,
        begun: AtomicU32,
        /// Those who lead or wait. If a death or damage leaves it wrong, that costs needless wakes or a wait for the next probe.
        present: AtomicU32,
    }
}

/// The lock, for a process that may lead a round.
pub struct Leader<'a> {
    rounds: &'a Rounds,
    pub guard: ManuallyDrop<Guard<'a>>,
    /// The topic of those who are left for the next round, or none.
    unserved: u32,
}

impl Rounds {
    fn next(&self) -> u32 {
        self.begun.load(Ordering::Relaxed).wrapping_add(1)
    }

    /// Tells whether others remain. Whoever comes later sees all that we did before.
    fn leave(&self) -> bool {
        self.present.fetch_sub(1, Ordering::AcqRel) != 1
    }

    /// Gives `None` as soon as `is_served` holds.
    #[cfg_attr(test, track_caller)]
    pub fn lead_unless(
        &self,
        region: &Region,
        is_served: &dyn Fn() -> bool,
    ) -> Result<Option<Leader<'_>>> {
        if is_served() {
            return Ok(None);
        }
        self.present.fetch_add(1, Ordering::AcqRel);
        let needed = self.next();
        let guard = loop {
            let before = self.next();
            match self.lock.acquire_unless(region, topic(needed), is_served) {
                // We sleep through a change of leader, so two slow rounds look like one that is stuck.
                Err(error) if error.kind() == ErrorKind::Stalled && self.next() != before => {}
                guard => break guard,
            }
        };
        if !matches!(guard, Ok(Some(_))) && self.leave() && self.next() == needed {
            // The round before served us after all, and we may have been woken to lead this one.
            self.lock.wake(1, topic(needed));
        }
        Ok(guard?.map(|guard| Leader {
            rounds: self,
            guard: ManuallyDrop::new(guard),
            unserved: 0,
        }))
    }
}

impl Leader<'_> {
    /// Before looking at what there is to do.
    pub fn begin_round(&mut self) {
        let round = self.rounds.next();
        self.rounds.begun.store(round, Ordering::Relaxed);
        self.unserved = topic(round.wrapping_add(1));
    }
}

impl Drop for Leader<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.guard.spoil();
        }
        // Those who slept through the last round have not flagged this holder, so the flag tells nothing.
        let lock = &self.rounds.lock;
        lock.unlock();
        if !self.rounds.leave() {
            return;
        }
        if self.unserved != 0 {
            // First, so that the disk stays busy while the others wake.
            lock.wake(1, self.unserved);
        }
        lock.wake(futex::EVERYONE, !self.unserved);
    }
}
