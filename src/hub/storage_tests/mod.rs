//! Hubs on a disk that loses its power or fails.
//!
//! A model follows each call. What recovery makes of a crash state must be a state that the model
//! passed through, and no older than the last one that the hub confirmed.

mod change;
mod contents;
mod economy;
mod failures;
mod judge;
mod power_cuts;
mod real_disk;
mod run;
mod strace;
mod system_calls;

use crate::trials::{chosen_seeds, is_soak};

/// Says which case a failure belongs to, wherever it was noticed.
struct Case(String);

impl Drop for Case {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("failed with {}", self.0);
        }
    }
}
