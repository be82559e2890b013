//! What a hub's handles share within one process.

use std::sync::{Arc, OnceLock};

use super::flusher::Flusher;
use crate::journal::record::Position;
use crate::queue::Core;

use crate::{Error, ErrorKind, Result};

pub struct Attachment {
    pub core: Arc<Core>,
    pub name: String,
    pub group: Option<u32>,
    /// Syncs a hub that has a loss window. `None` if the thread could not be started.
    flusher: OnceLock<Option<Flusher>>,
}

impl Attachment {
    pub fn new(core: Core, name: &str, group: Option<u32>) -> Self {
        Self {
            core: Arc::new(core),
            name: name.into(),
            group,
            flusher: OnceLock::new(),
        }
    }

    /// Tries once more if the hub was full and may have held expired or abandoned messages.
    #[inline(always)]
    pub fn making_room<T>(&self, mut change: impl FnMut() -> Result<T>) -> Result<T> {
        let mut tidied = false;
        loop {
            match change() {
                Err(error)
                    if !tidied && error.is_lack_of_room() && self.core.tidy().unwrap_or(false) =>
                {
                    tidied = true
                }
                result => return result,
            }
        }
    }

    /// Makes a commit as durable as the hub promises. Call it with no lock held.
    #[inline]
    pub fn confirm(&self, logged: Option<Position>) -> Result<()> {
        logged.map_or(Ok(()), |end| self.confirm_logged(end))
    }

    fn confirm_logged(&self, end: Position) -> Result<()> {
        let journal = &self.core.journal;
        let may_wait = !journal.limits.loss_window.is_zero() && !journal.last_sync_failed();
        let left_to_flusher = may_wait
            && self
                .flusher
                .get_or_init(|| Flusher::start(&self.core))
                .as_ref()
                .is_some_and(Flusher::will_run_again);
        self.conclude(if left_to_flusher {
            Ok(())
        } else {
            journal.sync_to(end)
        })
    }

    /// Makes every change so far durable, whatever the loss window.
    pub fn confirm_all(&self) -> Result<()> {
        self.conclude(self.core.journal.sync())
    }

    fn conclude(&self, synced: Result<()>) -> Result<()> {
        synced.map_err(|cause| {
            Error::new(
                ErrorKind::OutcomeUnknown,
                format!("the change was made but may not survive a power cut: {cause}"),
            )
        })?;
        // The change stands. If housekeeping fails, the call that runs out of room reports it.
        let _ = self.core.maintain();
        Ok(())
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        let flusher = self.flusher.take().flatten();
        if self.core.region.owner().is_err() {
            // A forked child has no such thread.
            return std::mem::forget(flusher);
        }
        if let Some(flusher) = flusher {
            flusher.stop();
        }
        let _ = self.core.journal.mark_clean();
    }
}
