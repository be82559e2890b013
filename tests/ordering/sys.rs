//! The kernel, as the model has it. No sleep times out, so a lost wake-up is a deadlock.

pub mod process {
    pub fn processor() -> u64 {
        1
    }
}

pub mod futex {
    use std::time::Duration;

    use loom::sync::atomic::{AtomicU32, Ordering};
    use loom::sync::{Condvar, Mutex};

    pub const ANY_TOPIC: u32 = u32::MAX;
    pub const EVERYONE: i32 = i32::MAX;

    #[derive(Default)]
    struct Sleepers {
        /// Each one's word, topics and thread.
        asleep: Vec<(usize, u32, loom::thread::ThreadId)>,
        timed_out: bool,
    }

    loom::lazy_static! {
        static ref KERNEL: (Mutex<Sleepers>, Condvar) = Default::default();
    }

    /// Before any thread starts, so that making it orders nothing between them.
    pub fn boot() {
        drop(KERNEL.0.lock());
    }

    pub fn wait(word: &AtomicU32, expected: u32, topics: u32, _: Duration) -> bool {
        let me = (
            std::ptr::from_ref(word).addr(),
            topics,
            loom::thread::current().id(),
        );
        let mut sleepers = KERNEL.0.lock().unwrap();
        if word.load(Ordering::Relaxed) == expected && !std::mem::take(&mut sleepers.timed_out) {
            sleepers.asleep.push(me);
            while sleepers.asleep.contains(&me) {
                sleepers = KERNEL.1.wait(sleepers).unwrap();
            }
        }
        true
    }

    pub fn wake(word: &AtomicU32, mut count: i32, topics: u32) {
        KERNEL
            .0
            .lock()
            .unwrap()
            .asleep
            .retain(|&(address, wanted, _)| {
                let woken =
                    count > 0 && address == std::ptr::from_ref(word).addr() && wanted & topics != 0;
                count -= i32::from(woken);
                !woken
            });
        KERNEL.1.notify_all();
    }

    /// Ends every sleep, and the next to begin.
    pub fn time_out() {
        *KERNEL.0.lock().unwrap() = Sleepers {
            asleep: Vec::new(),
            timed_out: true,
        };
        KERNEL.1.notify_all();
    }
}
