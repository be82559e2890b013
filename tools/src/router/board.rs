//! What each stream of messages shows to operators.

use std::sync::Mutex;
use std::time::Duration;

use iqr::hub::Timestamp;

use super::config::Node;
use crate::serving::lock;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Connecting,
    Up,
    /// Up, but the far queue has no room.
    Full,
    Down,
    /// A backup that is not needed.
    Standby,
    /// The two ends disagree, and the operator must decide.
    Stopped,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Connecting => "connecting",
            Self::Up => "up",
            Self::Full => "full",
            Self::Down => "down",
            Self::Standby => "standby",
            Self::Stopped => "stopped",
        }
    }

    fn is_linked(self) -> bool {
        matches!(self, Self::Up | Self::Full)
    }
}

#[derive(Clone, Default)]
pub struct Figures {
    pub state: State,
    pub cause: String,
    pub up_since: Option<Timestamp>,
    pub retry_at: Option<Timestamp>,
    /// What the far router calls itself.
    pub far_node: String,
    /// Which of a channel's addresses has answered last.
    pub address: Option<Node>,
    pub messages: u64,
    /// The commits that they took.
    pub batches: u64,
    pub last_message: Option<Timestamp>,
    pub in_flight: u64,
    pub dead_letters: u64,
}

#[derive(Default)]
pub struct Gauge(Mutex<Figures>);

impl Gauge {
    pub fn read(&self) -> Figures {
        lock(&self.0).clone()
    }

    pub fn change(&self, change: impl FnOnce(&mut Figures)) {
        change(&mut lock(&self.0));
    }

    pub fn set(&self, state: State, cause: &str, retry: Option<Duration>) {
        let (mut figures, now) = (lock(&self.0), Timestamp::now());
        figures.up_since = figures.up_since.or(Some(now)).filter(|_| state.is_linked());
        figures.retry_at = retry.map(|wait| Timestamp(now.0 + wait.as_nanos() as u64));
        (figures.state, figures.cause) = (state, cause.into());
    }

    /// Messages have got through, so no queue is full.
    pub fn count(&self, messages: usize) {
        let mut figures = lock(&self.0);
        figures.messages += messages as u64;
        figures.batches += 1;
        figures.last_message = Some(Timestamp::now());
        if figures.state == State::Full {
            (figures.state, figures.cause) = (State::Up, String::new());
        }
    }
}
