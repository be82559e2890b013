//! Dropping the messages that have expired.

use super::entry::{EXPIRING, Entry};
use super::index::{Kind, MAX_SEQUENCE};
use super::layout::Settings;
use super::reading::ReadSide;
use super::select::{Lookup, Select};
use super::states::Fate;
use crate::Result;

/// Expired messages are dropped this many to a commit.
const DROP_BATCH: usize = 256;

impl Settings {
    #[inline(always)]
    pub(super) fn is_stale(&self, entry: &Entry<'_>, now: u64) -> bool {
        now.saturating_sub(entry.stored.written.get()) > self.stale_after.get()
    }
}

impl<'a> ReadSide<'a> {
    #[inline(always)]
    pub fn has_expired(&self, entry: &Entry<'_>, now: u64) -> Result<bool> {
        if self.queue.settings().is_stale(entry, now) {
            return Ok(true);
        }
        Ok(entry.has(EXPIRING)
            && self.with_properties(entry, |properties| {
                properties.expires.is_some_and(|at| at.0 <= now)
            })?)
    }

    /// Drops `first`, and with it a run of expired messages that follow.
    #[cold]
    pub(super) fn drop_expired_from(&self, first: &Entry<'a>, now: u64) -> Result<()> {
        let mut expired = vec![(*first, Fate::Lost)];
        for entry in self.walk(first.next()).take(DROP_BATCH) {
            let entry = entry?;
            if entry.state().is_ready() {
                if !self.has_expired(&entry, now)? {
                    break;
                }
                expired.push((entry, Fate::Lost));
            }
        }
        self.commit_removal(expired, now).map(drop)
    }

    pub fn drop_all_expired(&self, now: u64) -> Result<()> {
        self.find(&Select::FIRST, now)?;
        if self.queue.settings().has_expiring.get() != 0 {
            let keys = Kind::Expiry.key(0, 0)..=Kind::Expiry.key(now, MAX_SEQUENCE);
            while let Lookup::Found(entry) =
                self.search(Kind::Expiry, keys.clone(), &|_| Ok(true))?
            {
                self.drop_expired_from(&entry, now)?;
            }
        }
        Ok(())
    }
}
