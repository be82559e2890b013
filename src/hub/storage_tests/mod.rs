//! Hubs on a disk that loses its power or fails.
//!
//! A model follows each call. What recovery makes of a crash state must be a state that the model
//! passed through, and no older than the last one that the hub confirmed.

mod change;
mod contents;
mod failures;
mod judge;
mod power_cuts;
mod real_disk;
mod run;
mod strace;
mod system_calls;

use std::ops::Range;

fn is_soak() -> bool {
    std::env::var_os("IQR_SOAK").is_some()
}

/// `IQR_TEST_SEEDS=first..end` replays or widens a test.
fn chosen_seeds() -> Option<Range<u64>> {
    let range = std::env::var("IQR_TEST_SEEDS").ok()?;
    let (first, end) = range
        .split_once("..")
        .expect("IQR_TEST_SEEDS is first..end");
    Some(first.parse().unwrap()..end.parse().unwrap())
}

/// Says which case a failure belongs to, wherever it was noticed.
struct Case(String);

impl Drop for Case {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("failed with {}", self.0);
        }
    }
}
