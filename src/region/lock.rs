//! A lock between processes that outlives its holder.

use std::time::{Duration, Instant};

use super::atomic::{AtomicU32, Ordering};
use super::{Region, mortal_point, shared};
use crate::sys::futex;
use crate::{Error, ErrorKind, Result};

const WAITERS: u32 = 1 << 31;
/// Each spin multiplies the orders that a model must try.
const SPINS: u32 = if cfg!(test) { 1 } else { 100 };
const PROBE_PERIOD: Duration = Duration::from_millis(10);
pub const STALL_LIMIT: Duration = Duration::from_secs(10);

shared! {
    pub struct Lock {
        /// The holder's `Owner`, or zero.
        holder: AtomicU32,
        /// What the lock guards was left half changed. Cleared only by a repair that succeeds.
        spoiled: AtomicU32,
    }
}

pub struct Guard<'a> {
    lock: &'a Lock,
}

impl Lock {
    #[inline]
    fn take(&self, from: u32, holder: u32) -> bool {
        self.holder
            .compare_exchange(from, holder, Ordering::Acquire, Ordering::Relaxed)
            .is_ok()
    }

    fn inherit(&self, from: u32, holder: u32) -> bool {
        let taken = self.take(from, holder | WAITERS);
        if taken {
            mortal_point();
            self.spoiled.store(1, Ordering::Release);
        }
        taken
    }

    #[inline]
    pub fn is_spoiled(&self) -> bool {
        self.spoiled.load(Ordering::Acquire) != 0
    }

    pub fn holder(&self) -> Option<super::Owner> {
        let holder = self.holder.load(Ordering::Acquire) & !WAITERS;
        (holder != 0).then_some(super::Owner(holder))
    }

    /// Nobody is changing what the lock guards, and nobody has left it half changed.
    pub fn is_at_rest(&self) -> bool {
        self.holder.load(Ordering::Acquire) == 0 && !self.is_spoiled()
    }

    #[inline]
    #[cfg_attr(test, track_caller)]
    pub fn acquire(&self, region: &Region) -> Result<Guard<'_>> {
        let me = region.owner()?.0;
        if !self.take(0, me) {
            self.spin_then_sleep(region, me)?;
        }
        Ok(self.guard())
    }

    /// `None` if that would take a wait or a repair.
    #[inline(always)]
    #[cfg_attr(test, track_caller)]
    pub fn acquire_at_once(&self, me: super::Owner) -> Option<Guard<'_>> {
        if !self.take(0, me.0) {
            return None;
        }
        let guard = self.guard();
        (!self.is_spoiled()).then_some(guard)
    }

    #[inline]
    #[cfg_attr(test, track_caller)]
    fn guard(&self) -> Guard<'_> {
        mortal_point();
        Guard { lock: self }
    }

    /// Gives up, with `None`, if `done` holds after a wake of `topic`.
    #[cfg_attr(test, track_caller)]
    pub(super) fn acquire_unless(
        &self,
        region: &Region,
        topic: u32,
        done: &dyn Fn() -> bool,
    ) -> Result<Option<Guard<'_>>> {
        let me = region.owner()?.0;
        let taken = self.take(0, me) || self.sleep(region, me, topic, done)?;
        Ok(if taken { Some(self.guard()) } else { None })
    }

    #[cfg_attr(test, track_caller)]
    pub fn try_acquire(&self, region: &Region) -> Result<Option<Guard<'_>>> {
        let me = region.owner()?.0;
        let taken = self.take(0, me) || {
            let seen = self.holder.load(Ordering::Relaxed);
            seen != 0 && !region.is_alive(super::Owner(seen & !WAITERS)) && self.inherit(seen, me)
        };
        Ok(if taken { Some(self.guard()) } else { None })
    }

    /// Tells whether a waiter had flagged the lock.
    #[inline(always)]
    pub(super) fn unlock(&self) -> bool {
        mortal_point();
        self.holder.swap(0, Ordering::Release) & WAITERS != 0
    }

    #[inline(always)]
    fn release(&self) {
        if self.unlock() {
            self.wake(1, futex::ANY_TOPIC);
        }
    }

    #[cold]
    pub(super) fn wake(&self, waiters: i32, topics: u32) {
        futex::wake(&self.holder, waiters, topics);
    }

    #[cold]
    fn spin_then_sleep(&self, region: &Region, me: u32) -> Result<()> {
        for _ in 0..SPINS {
            std::hint::spin_loop();
            if self.holder.load(Ordering::Relaxed) == 0 && self.take(0, me) {
                return Ok(());
            }
        }
        self.sleep(region, me, futex::ANY_TOPIC, &|| false)
            .map(drop)
    }

    fn sleep(&self, region: &Region, me: u32, topic: u32, done: &dyn Fn() -> bool) -> Result<bool> {
        let mut last_progress = Instant::now();
        let mut last_probe = last_progress;
        while !done() {
            let seen = self.holder.load(Ordering::Relaxed);
            if seen == 0 {
                if self.take(0, me | WAITERS) {
                    return Ok(true);
                }
                continue;
            }
            if seen & WAITERS == 0 {
                // Someone has taken the lock afresh since we flagged it, or this is our first look.
                last_progress = Instant::now();
                if !self.take(seen, seen | WAITERS) {
                    continue;
                }
            }
            let seen = seen | WAITERS;
            let holder = super::Owner(seen & !WAITERS);
            if region.is_likely_dead(holder) && !region.is_alive(holder) {
                if self.inherit(seen, me) {
                    return Ok(true);
                }
            } else if futex::wait(&self.holder, seen, topic, PROBE_PERIOD) {
                last_progress = Instant::now();
            } else if last_probe.elapsed() >= PROBE_PERIOD {
                last_probe = Instant::now();
                if region.is_alive(holder) && last_progress.elapsed() >= STALL_LIMIT {
                    let (id, name) = region.process_of(holder);
                    let detail = format!(
                        "process {id} ({name:?}) has held a lock of the hub for ten seconds; is it stopped?"
                    );
                    return Err(Error::new(ErrorKind::Stalled, detail));
                }
            }
        }
        Ok(false)
    }
}

impl Guard<'_> {
    /// Runs `repair` if the last holder died or gave up halfway.
    #[inline]
    pub fn repair_with(&self, repair: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.lock.spoiled.load(Ordering::Acquire) != 0 {
            repair()?;
            mortal_point();
            self.lock.spoiled.store(0, Ordering::Release);
        }
        Ok(())
    }

    /// Leaves the repair of a change that failed halfway to the next holder.
    #[inline]
    pub fn spoil_on_error<T>(&self, result: Result<T>) -> Result<T> {
        if result.is_err() {
            self.spoil();
        }
        result
    }

    /// Cheaper than dropping, which must ask whether the thread is panicking.
    #[inline(always)]
    pub fn release(self) {
        std::mem::ManuallyDrop::new(self).lock.release();
    }

    pub fn spoil(&self) {
        self.lock.spoiled.store(1, Ordering::Release);
    }
}

impl Drop for Guard<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.spoil();
        }
        self.lock.release();
    }
}
