//! A line on the terminal that shows how long work is getting on. Scripts and logs never see it.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::human;

const PERIOD: Duration = Duration::from_millis(250);
const WIPE_LINE: &str = "\r\x1b[K";

static IS_SHOWN: AtomicBool = AtomicBool::new(false);

/// What must come before any other text on standard error.
pub fn wipe() -> &'static str {
    match IS_SHOWN.swap(false, Ordering::Relaxed) {
        true => WIPE_LINE,
        false => "",
    }
}

/// The line goes when this is dropped.
#[derive(Default)]
pub struct Progress {
    done: Arc<AtomicU64>,
    drawing: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    /// `verb` is such as "Moved".
    pub fn of_messages(verb: &'static str, total: Option<u64>) -> Self {
        Self::counting(verb, total, "messages")
    }

    pub fn counting(verb: &'static str, total: Option<u64>, things: &'static str) -> Self {
        Self::start(
            move |done| match total.filter(|&total| total >= done.max(1)) {
                Some(total) => {
                    format!("{verb} {done} of {total} {things}, {}%", done * 100 / total)
                }
                None => format!("{verb} {done} {things}"),
            },
        )
    }

    /// For work that tells nothing of itself: the kernel knows how much it has read.
    pub fn of_reading(activity: &'static str) -> Self {
        Self::start(move |_| match bytes_read() {
            Some(bytes) => format!("{activity}, {} read", human::bytes(bytes)),
            None => activity.into(),
        })
    }

    fn start(describe: impl Fn(u64) -> String + Send + 'static) -> Self {
        let mut progress = Self::default();
        if !io::stderr().is_terminal() {
            return progress;
        }
        let (done, (stop, stopped)) = (progress.done.clone(), mpsc::channel());
        let draw = move || {
            let start = Instant::now();
            while stopped.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
                let (text, time) = (describe(done.load(Ordering::Relaxed)), start.elapsed());
                let line = format!("{WIPE_LINE}{text} ({})", human::duration(time));
                IS_SHOWN.store(true, Ordering::Relaxed);
                let _ = io::stderr().write_all(line.as_bytes());
            }
            let _ = io::stderr().write_all(wipe().as_bytes());
        };
        progress.drawing = Some(stop).zip(thread::Builder::new().spawn(draw).ok());
        progress
    }

    pub fn set(&self, done: u64) {
        self.done.store(done, Ordering::Relaxed);
    }

    pub fn done(&self) -> u64 {
        self.done.load(Ordering::Relaxed)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.drawing.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn bytes_read() -> Option<u64> {
    let counts = std::fs::read_to_string("/proc/self/io").ok()?;
    let mut lines = counts.lines();
    lines.find_map(|line| line.strip_prefix("rchar: ")?.parse().ok())
}
