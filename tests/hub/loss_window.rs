//! A hub with a loss window, watched with strace.

use std::process::Command;
use std::time::Duration;

use iqr::hub::{Hub, HubConfig, Location, Outgoing};

use crate::common::{HUB, Site, journaled};

const WRITES: usize = 20;

/// Writes, lingers, and ends without detaching: by `exit`, or with no exit handlers.
fn write_if_asked() {
    let Ok(ending) = std::env::var("LOSS_WINDOW_ENDING") else {
        return;
    };
    let writer = Hub::attach(&Location::from_env().unwrap(), HUB)
        .unwrap()
        .writer("Q")
        .unwrap();
    (0..WRITES).for_each(|_| assert!(writer.write(&Outgoing::new(b"coil")).is_ok()));
    if ending == "exit" {
        std::process::exit(0);
    }
    std::thread::sleep(Duration::from_secs(2));
    // SAFETY: takes no pointers.
    unsafe { libc::_exit(0) };
}

/// The journal's writes and syncs, as `w` and `s`.
fn trace(loss_window: Duration, ending: &str) -> String {
    let site = Site::with(&HubConfig {
        loss_window,
        ..HubConfig::default()
    });
    let _installed = site.attach_with("Q", &journaled());
    let output = Command::new("strace")
        .args(["-f", "-qq", "-e", "trace=pwrite64,fdatasync", "-P"])
        .args([site.file("log-00000001"), std::env::current_exe().unwrap()])
        .arg("loss_window::syncs_come")
        .env("LOSS_WINDOW_ENDING", ending)
        .env("IQR_QQQQ", &site.location.containers)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let letter = |line: &str| {
        [("pwrite64(", 'w'), ("fdatasync(", 's')]
            .into_iter()
            .find(|(call, _)| line.contains(call))
            .map(|(_, letter)| letter)
    };
    String::from_utf8_lossy(&output.stderr)
        .lines()
        .filter_map(letter)
        .collect()
}

#[test]
fn syncs_come_with_each_write_or_with_the_window_or_at_exit() {
    write_if_asked();
    assert_eq!(trace(Duration::ZERO, "exit"), "ws".repeat(WRITES));
    assert_eq!(
        trace(Duration::from_secs(3600), "exit"),
        "w".repeat(WRITES) + "s"
    );
    assert!(trace(Duration::from_millis(20), "linger").ends_with('s'));
}
