//! A service's log, on standard error or in a file. A reader that falls behind costs lines, never traffic.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::net::IpAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::sync::{LazyLock, Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use iqr::hub::Timestamp;

use super::lock;
use crate::escape;
use crate::human::hub_time;

/// Stands for a route or a peer that a line does not have.
pub const NONE: &str = "-";
const WAITING_LINES: usize = 4096;
const PERIOD: Duration = Duration::from_secs(60);
/// Lines in a period: for one stranger, for all of them, and for one guest at one queue.
const STRANGERS_SHARE: usize = 5;
const ALL_STRANGERS: usize = 100;
const GUESTS_SHARE: usize = 30;

static FILE: OnceLock<File> = OnceLock::new();
static DROPPED: AtomicU64 = AtomicU64::new(0);
static UNWRITTEN: AtomicU64 = AtomicU64::new(0);
static LINES: LazyLock<SyncSender<String>> = LazyLock::new(|| {
    let (sender, lines) = mpsc::sync_channel::<String>(WAITING_LINES);
    thread::spawn(move || {
        for mut line in lines {
            if let dropped @ 1.. = DROPPED.swap(0, Ordering::Relaxed) {
                let cause = format!("{dropped} lines were left out, since nobody read the log");
                line += &format(NONE, NONE, None, cause);
            }
            let _ = match FILE.get() {
                Some(mut file) => file.write_all(line.as_bytes()),
                None => io::stderr().write_all(line.as_bytes()),
            };
            UNWRITTEN.fetch_sub(1, Ordering::Relaxed);
        }
    });
    sender
});

/// Before the first line.
pub fn divert(file: File) {
    FILE.get_or_init(|| file);
}

/// Peers choose some of the text, so it stays on its line and inside its quotes.
fn format(route: &str, peer: &str, retry: Option<Duration>, cause: impl Display) -> String {
    let now = hub_time(0, Timestamp::now());
    let [route, peer, cause] =
        [route, peer, &cause.to_string()].map(|text| escape::field(text).replace('"', "'"));
    let retry = retry.map_or(NONE.into(), |wait| format!("{}s", wait.as_secs_f32()));
    format!("{now} route={route} peer={peer} retry={retry} cause=\"{cause}\"\n")
}

pub fn line(route: &str, peer: &str, retry: Option<Duration>, cause: impl Display) {
    UNWRITTEN.fetch_add(1, Ordering::Relaxed);
    if LINES.try_send(format(route, peer, retry, cause)).is_err() {
        UNWRITTEN.fetch_sub(1, Ordering::Relaxed);
        DROPPED.fetch_add(1, Ordering::Relaxed);
    }
}

/// About the service as a whole.
pub fn general(cause: impl Display) {
    line(NONE, NONE, None, cause);
}

/// For what anyone on the network can cause: once a minute each, and not many.
pub fn sparingly(route: &str, peer: &str, cause: impl Display) {
    static SAID: Mutex<Vec<(Instant, String, String)>> = Mutex::new(Vec::new());
    let (mut said, news) = (lock(&SAID), format!("{route} {cause}"));
    said.retain(|(when, ..)| when.elapsed() < PERIOD);
    let theirs = Vec::from_iter(
        said.iter()
            .filter(|(_, known, _)| known == peer)
            .map(|(.., line)| line),
    );
    if said.len() == ALL_STRANGERS || theirs.len() == STRANGERS_SHARE || theirs.contains(&&news) {
        return;
    }
    said.push((Instant::now(), peer.into(), news));
    line(route, peer, None, cause);
    if said.len() == ALL_STRANGERS {
        general("many connections are refused; for now they are only counted");
    }
}

/// For a peer that was let in, which may come and go a thousand times a second.
pub fn of_guest(queue: &str, (node, address): (&str, IpAddr), cause: impl Display) {
    type Counts = BTreeMap<(String, IpAddr), usize>;
    static SAID: Mutex<(Throttle, Counts)> = Mutex::new((Throttle(None), BTreeMap::new()));
    let (period, counts) = &mut *lock(&SAID);
    if period.allows() {
        counts.clear();
    }
    let count = counts.entry((queue.into(), address)).or_default();
    *count += 1;
    if *count <= GUESTS_SHARE {
        let rest = if *count == GUESTS_SHARE {
            "; no more of this peer for up to a minute"
        } else {
            ""
        };
        line(
            queue,
            &format!("{node}@{address}"),
            None,
            format_args!("{cause}{rest}"),
        );
    }
}

pub fn flush() {
    let start = Instant::now();
    while UNWRITTEN.load(Ordering::Relaxed) != 0 && start.elapsed() < Duration::from_secs(1) {
        thread::sleep(Duration::from_millis(1));
    }
}

/// Lets a line that may repeat through once a minute.
#[derive(Default)]
pub struct Throttle(Option<Instant>);

impl Throttle {
    pub fn allows(&mut self) -> bool {
        let is_due = self.0.is_none_or(|last| last.elapsed() >= PERIOD);
        if is_due {
            self.0 = Some(Instant::now());
        }
        is_due
    }
}
