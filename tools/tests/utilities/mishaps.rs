//! Programs that have gone wrong, for the tools to find.

use iqr::hub::{Hub, Location, Select};
use nix::sys::signal::{Signal, raise};

use crate::site::{Running, Site, wait_until};

/// What a terminal, a page or a metric would take for its own if it were not escaped.
pub const HOSTILE: &str = "<img src=x onerror=\"window.ran=1\">'\\{}\u{202e}";
pub const CONTROLS: &str = "\x1b]0;title\x07\u{9b}2J";

/// A process that is stopped inside a read of the queue `Q`, and so holds its readers' lock.
pub fn stall(site: &Site) -> Running {
    let tests = std::env::current_exe().unwrap();
    let command = "--ignored --exact mishaps::stop_inside_a_read";
    let running = site.start(&format!("'{}' {command}", tests.display()));
    let stat = format!("/proc/{}/stat", running.0.id());
    wait_until(|| std::fs::read_to_string(&stat).unwrap().contains(") T "));
    running
}

#[test]
#[ignore = "other tests run it as a process of its own"]
fn stop_inside_a_read() {
    let Ok(hub) = Hub::attach(&Location::from_env().unwrap(), "PLANT") else {
        return;
    };
    let stop = |_: &iqr::hub::Delivery<'_>| Ok(raise(Signal::SIGSTOP));
    let seen = hub.reader("Q").unwrap().peek_with(&Select::FIRST, stop);
    assert!(seen.unwrap().is_some());
}

/// A reader of `Q` that holds its first message, and waits for more.
pub fn holder(site: &Site) -> Running {
    let running = site.start("dqit /id=q /noack /wait /noprint");
    wait_until(|| site.hub().queue_info("Q").unwrap().held() > 0);
    running
}
