//! A lane's thread: it connects, works, and after any trouble says why and starts over.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use iqr::hub::{Hub, Timestamp};
use serde_json::{Value, json};

use super::nats::{Link, Stream};
use super::plan::{Plan, StreamPlan};
use super::trouble::{Attempt, Trouble};
use crate::serving::halt::Halt;
use crate::serving::log::{self, Throttle};

const RETRIES: [Duration; 2] = [Duration::from_millis(50), Duration::from_secs(2)];
/// Waits for a reader to make room, which it does not announce.
const PAUSES: [Duration; 2] = [Duration::from_micros(200), Duration::from_millis(50)];
const LINES_A_MINUTE: usize = 30;
const STATE_PREFIX: &str = "nats/lane ";

/// What all lanes share.
pub struct Bridge {
    pub plan: Plan,
    pub hub: Hub,
}

pub trait Work: Send + 'static {
    /// Returns without trouble only once the lane is asked to halt.
    fn attempt(&mut self, lane: &Lane, link: &Link) -> Attempt;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Connecting,
    Up,
    /// For room on the queue, or for its reader.
    Waiting,
    Down,
}

pub struct Lane {
    pub bridge: Arc<Bridge>,
    pub halt: Arc<Halt>,
    title: String,
    told: RefCell<Told>,
}

/// What the operator knows already.
#[derive(Default)]
struct Told {
    state: Option<(State, String)>,
    server: String,
    remarks: HashSet<String>,
    waits: Throttle,
    dead_letters: Throttle,
    lines: (Throttle, usize),
    has_worked: bool,
}

/// Dropping it stops the lane, and waits for that.
pub struct RunningLane {
    halt: Arc<Halt>,
    thread: Option<JoinHandle<()>>,
}

impl RunningLane {
    pub fn start(bridge: &Arc<Bridge>, title: String, mut work: impl Work) -> Self {
        let (halt, name) = (Arc::<Halt>::default(), title.clone());
        let lane = Lane {
            bridge: bridge.clone(),
            halt: halt.clone(),
            title,
            told: RefCell::default(),
        };
        lane.show(State::Connecting, "");
        let thread = thread::Builder::new().name(name.clone());
        let thread = thread.spawn(move || lane.run(&mut work));
        let tell = |cause: &_| {
            log::line(
                &name,
                log::NONE,
                None,
                format_args!("cannot start a thread: {cause}"),
            )
        };
        Self {
            halt,
            thread: thread.inspect_err(tell).ok(),
        }
    }

    /// So that several can stop at once.
    pub fn ask_to_stop(&self) {
        self.halt.ask("the bridge is stopping");
    }
}

impl Drop for RunningLane {
    fn drop(&mut self) {
        self.ask_to_stop();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Lane {
    fn run(&self, work: &mut impl Work) {
        let (plan, mut retry) = (&self.bridge.plan, RETRIES[0]);
        let name = format!("iqr bridge {} {} {}", plan.node, plan.hub, self.title);
        while !self.halt.is_asked() {
            let attempt = AssertUnwindSafe(|| {
                let link = Link::connect(&plan.access, &name)?;
                self.told.borrow_mut().server = link.server();
                work.attempt(self, &link)
            });
            let fault_of_ours = |_| Err(Trouble("the bridge met an internal fault".into()));
            let Err(Trouble(cause)) = panic::catch_unwind(attempt).unwrap_or_else(fault_of_ours)
            else {
                break;
            };
            retry = match std::mem::take(&mut self.told.borrow_mut().has_worked) {
                true => RETRIES[0],
                false => RETRIES[1].min(2 * retry),
            };
            if self.show(State::Down, &cause) {
                self.log_retry(Some(retry), cause);
            }
            self.told.borrow_mut().server.clear();
            self.halt
                .sleep(Some(Instant::now() + retry), || self.halt.is_asked());
        }
        let _ = self
            .hub()
            .update_transient(self.state_key().as_bytes(), Option::take);
    }

    pub fn hub(&self) -> &Hub {
        &self.bridge.hub
    }

    fn state_key(&self) -> String {
        format!("{STATE_PREFIX}{}", self.title)
    }

    /// Tells whether that is news.
    fn show(&self, state: State, cause: &str) -> bool {
        let told = &mut self.told.borrow_mut().state;
        if told
            .as_ref()
            .is_some_and(|told| (told.0, &*told.1) == (state, cause))
        {
            return false;
        }
        *told = Some((state, cause.into()));
        let word = ["connecting", "up", "waiting", "down"][state as usize];
        let cause = &cause[..cause.floor_char_boundary(2000)];
        let shown = json!({"state": word, "since": Timestamp::now().0, "cause": cause});
        let set = |value: &mut Option<_>| *value = Some(shown.to_string().into_bytes());
        // A full hub must still drain.
        let _ = self
            .hub()
            .update_transient(self.state_key().as_bytes(), set);
        true
    }

    fn state(&self) -> Option<State> {
        Some(self.told.borrow().state.as_ref()?.0)
    }

    /// The stream has taken or given messages, or has none to.
    pub fn is_working(&self) {
        self.told.borrow_mut().has_worked = true;
        let before = self.state();
        if self.show(State::Up, "") && before != Some(State::Waiting) {
            self.log("up");
        }
    }

    pub fn is_waiting(&self, cause: &str) {
        if self.show(State::Waiting, cause) && self.told.borrow_mut().waits.allows() {
            self.log(format_args!("waiting: {cause}"));
        }
    }

    pub fn log(&self, cause: impl Display) {
        self.log_retry(None, cause);
    }

    fn log_retry(&self, retry: Option<Duration>, cause: impl Display) {
        let told = &mut *self.told.borrow_mut();
        if told.lines.0.allows() {
            told.lines.1 = 0;
        }
        told.lines.1 += 1;
        let server = if told.server.is_empty() {
            log::NONE
        } else {
            &told.server
        };
        match told.lines.1 {
            ..LINES_A_MINUTE => log::line(&self.title, server, retry, cause),
            LINES_A_MINUTE => log::line(
                &self.title,
                server,
                retry,
                format_args!("{cause}; no more of this lane for up to a minute"),
            ),
            _ => {}
        }
    }

    pub fn log_once(&self, remark: String) {
        if self.told.borrow_mut().remarks.insert(remark.clone()) {
            self.log(remark);
        }
    }

    pub fn log_dead_letter(&self, reason: &str) {
        if self.told.borrow_mut().dead_letters.allows() {
            self.log(format_args!(
                "dead letter, and no word of more for a minute: {reason}"
            ));
        }
    }

    /// Finds or makes it, and logs what its settings risk.
    pub fn stream(&self, link: &Link, plan: &StreamPlan) -> Attempt<Stream> {
        let stream = Stream::find_or_make(link, plan)?;
        stream
            .remarks(link)
            .into_iter()
            .for_each(|remark| self.log_once(remark));
        Ok(stream)
    }
}

/// Each lane's title and state, as the hub's bridge has left them.
pub fn states(hub: &Hub) -> iqr::Result<Vec<(String, Value)>> {
    let read = |(key, value): (Vec<u8>, Vec<u8>)| {
        let title = String::from_utf8_lossy(&key[STATE_PREFIX.len()..]).into();
        (title, serde_json::from_slice(&value).unwrap_or_default())
    };
    Ok(hub
        .entries(STATE_PREFIX.as_bytes())?
        .into_iter()
        .map(read)
        .collect())
}

/// Those that a killed bridge has left.
pub fn forget_states(hub: &Hub) -> iqr::Result<()> {
    let keys = hub.keys(STATE_PREFIX.as_bytes())?;
    keys.iter()
        .try_for_each(|key| hub.update_transient(key, Option::take).map(drop))
}

/// A wait that is polled, ever more slowly.
pub struct Lull {
    start: Instant,
    pause: Duration,
}

impl Lull {
    pub fn new() -> Self {
        Self {
            start: Instant::now(),
            pause: PAUSES[0],
        }
    }

    pub fn has_lasted(&self, length: Duration) -> bool {
        self.start.elapsed() >= length
    }

    pub fn pause(&mut self, link: &Link) -> Attempt {
        thread::sleep(self.pause);
        self.pause = PAUSES[1].min(2 * self.pause);
        link.drive()
    }
}
