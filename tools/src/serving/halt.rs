//! Lets one thread ask another to stop, and gives that one something to sleep on.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use iqr::hub::{Waiter, Watch};

#[derive(Default)]
pub struct Halt {
    pub waiter: Arc<Waiter>,
    cause: OnceLock<String>,
    is_hurried: AtomicBool,
}

impl Halt {
    pub fn ask(&self, cause: &str) {
        self.cause.get_or_init(|| cause.into());
        self.waiter.wake();
    }

    pub fn cause(&self) -> Option<&str> {
        self.cause.get().map(String::as_str)
    }

    pub fn is_asked(&self) -> bool {
        self.cause.get().is_some()
    }

    /// Cuts a wait for a retry short.
    pub fn hurry(&self) {
        self.is_hurried.store(true, Ordering::Relaxed);
        self.waiter.wake();
    }

    pub fn take_hurry(&self) -> bool {
        self.is_hurried.swap(false, Ordering::Relaxed)
    }

    /// Sleeps until `is_over` says so, or until `deadline`. It is asked after each wake, and every second.
    pub fn sleep(&self, deadline: Option<Instant>, mut is_over: impl FnMut() -> bool) {
        // Only a watched queue could make it fail.
        let _ = self.watch(None, deadline, &mut is_over);
    }

    /// The same, but a message on the watched queue ends it too.
    pub fn watch(
        &self,
        watch: Option<&Watch>,
        deadline: Option<Instant>,
        mut is_over: impl FnMut() -> bool,
    ) -> iqr::Result<()> {
        let attempt = || Ok((is_over() || watch.map_or(Ok(false), Watch::is_ready)?).then_some(()));
        let waited = self.waiter.wait_for(watch.as_slice(), deadline, attempt);
        waited.map(drop)
    }
}
