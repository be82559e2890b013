//! Damaged containers and backups: attaching to them, verifying, salvaging and restoring them.

#[path = "../common/mod.rs"]
mod common;

mod backups;
mod cases;
mod fuzz;
mod harm;
mod memory;
mod oracle;
mod scene;
mod stored;
mod sweeps;

use common::trials::is_soak;

/// The seeds for CI, or for the soak.
fn seeds(quick: u64, soak: u64) -> std::ops::Range<u64> {
    common::seeds(0..if is_soak() { soak } else { quick })
}

/// Names the trial if it fails.
struct Trial(String);

impl Drop for Trial {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("failed in {}", self.0);
        }
    }
}
