//! What a daemon would do: drop what has expired, and give back what the dead had.
//! Whoever needs the room, or the figures, does it.

use super::definition::VOLATILE;
use super::{Core, Queue};
use crate::Result;
use crate::sys::clock;

/// A writer that retries on a full hub must not walk every queue each time.
const HUB_PERIOD_NANOSECONDS: u64 = 50_000_000;

impl Queue<'_> {
    #[inline]
    pub(super) fn may_expire(&self) -> bool {
        self.settings().stale_after.get() != u64::MAX || self.settings().has_expiring.get() != 0
    }

    #[inline]
    pub(super) fn tidying_may_make_room(&self) -> bool {
        self.has(VOLATILE)
            || self.may_expire()
            || self.record.writing.reserved.get() != 0
            || self.record.reading.lock.is_spoiled()
    }

    pub(super) fn tidy(self) -> Result<()> {
        let reading = self.lock_reading()?;
        if self.id() == 0 {
            return Ok(());
        }
        reading.reap()?;
        reading.drop_all_expired(clock::coarse())?;
        reading.forget_past_traffic()?;
        self.lock_writing()?.reap_dead_reservers()
    }
}

impl Core {
    pub(super) fn drop_expired_everywhere(&self) -> Result<()> {
        for queue in self.queue_records() {
            let queue = queue?;
            if queue.id() != 0 && queue.may_expire() {
                queue.tidy()?;
            }
        }
        Ok(())
    }

    /// For a hub that is out of room. Tells whether it was done. Call it with no lock held.
    #[cold]
    pub fn tidy(&self) -> Result<bool> {
        let (last, now) = (&self.region.header().directory.last_tidied, clock::coarse());
        if now.abs_diff(last.get()) < HUB_PERIOD_NANOSECONDS {
            return Ok(false);
        }
        last.set(now);
        self.directory()?.sweep_all()?;
        self.drop_expired_everywhere().map(|()| true)
    }
}
