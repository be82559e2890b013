//! Running a test again, in a process that strace watches.

use std::path::Path;
use std::process::Command;

use crate::hub::Location;

const FOLDER_VARIABLE: &str = "IQR_TRACED_FOLDER";

pub fn location_in(folder: &Path) -> Location {
    Location {
        containers: folder.join("hubs"),
        regions: folder.join("regions"),
    }
}

pub fn traced_location() -> Option<Location> {
    std::env::var_os(FOLDER_VARIABLE).map(|folder| location_in(folder.as_ref()))
}

/// Runs one of these tests again under strace. Gives the trace, and what the test printed.
pub fn trace(test: &str, folder: &Path, seed: u64, options: &[&str]) -> (String, String) {
    let log = folder.join("trace");
    let output = Command::new("strace")
        .args(["-f", "--seccomp-bpf", "-qq", "-y", "-s0", "-o"])
        .arg(&log)
        .args(options)
        .arg(std::env::current_exe().unwrap())
        .args([
            "--exact",
            &format!("hub::storage_tests::{test}"),
            "--nocapture",
            "--test-threads=1",
        ])
        .env_remove("LD_LIBRARY_PATH")
        .env(FOLDER_VARIABLE, folder)
        .env("IQR_TEST_SEEDS", format!("{seed}..{}", seed + 1))
        .output()
        .expect("this test needs strace");
    assert!(output.status.success(), "{output:?}");
    (
        std::fs::read_to_string(log).unwrap(),
        String::from_utf8(output.stdout).unwrap(),
    )
}
