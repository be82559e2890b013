//! Keeps a hub's loss window: a thread that syncs twice in each, and a last sync at exit.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, Weak};
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

use crate::queue::Core;
use crate::sys::kept;
use crate::sys::process::{self, FirstUse};

static FLUSHED_HUBS: Mutex<Vec<Weak<Core>>> = Mutex::new(Vec::new());
static EXITING: AtomicBool = AtomicBool::new(false);

pub struct Flusher {
    stop: Sender<()>,
    thread: JoinHandle<()>,
}

extern "C" fn flush_at_exit() {
    EXITING.store(true, Ordering::SeqCst);
    // A fork or a signal may have caught the list locked.
    let Ok(hubs) = FLUSHED_HUBS.try_lock() else {
        return;
    };
    for core in hubs
        .iter()
        .filter_map(Weak::upgrade)
        .filter(|core| core.region.owner().is_ok())
    {
        let _ = core.journal.sync();
    }
}

impl Flusher {
    /// Without one, each change must be synced by its caller.
    pub fn start(core: &Arc<Core>) -> Option<Self> {
        static HOOKED: FirstUse = FirstUse::new();
        HOOKED.get_or_init(|| process::at_exit(flush_at_exit));
        let mut hubs = FLUSHED_HUBS.try_lock().ok()?;
        hubs.retain(|hub| hub.strong_count() != 0);
        hubs.push(Arc::downgrade(core));
        drop(hubs);
        let (core, (stop, stopped)) = (core.clone(), mpsc::channel());
        let period = (core.journal.limits.loss_window / 2).max(Duration::from_millis(1));
        let flush = move || {
            kept::use_own_descriptors();
            while stopped.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
                // After a failure every change is synced by its own caller, who is told.
                let _ = core.journal.sync();
            }
            let _ = core.journal.sync();
        };
        let thread =
            process::spawn_without_signals(Builder::new().name("iqr-flush".into()), flush).ok()?;
        Some(Self { stop, thread })
    }

    /// Not so for a program's own exit handler that runs after ours.
    pub fn will_run_again(&self) -> bool {
        !EXITING.load(Ordering::SeqCst)
    }

    /// Returns after a last sync.
    pub fn stop(self) {
        drop(self.stop);
        let _ = self.thread.join();
    }
}
