//! The thread of one node of a destination: connects when it is needed, and tries again.

use std::fmt::Display;
use std::time::{Duration, Instant};

use iqr::hub::Hub;

use super::attempt::Attempt;
use super::caller::{ANSWER_TIME, Caller};
use super::ledger::{self, Ledger};
use super::operator::resume_command;
use super::progress::Progress;
use super::turn::{Phase, Turn};
use crate::router::board::{Gauge, State};
use crate::router::config::{Destination, Entrance, Node, Route};
use crate::router::net::{Fault, Link};
use crate::router::server::{Router, Settings};
use crate::router::wire::{Opened, Purpose, Refusal};
use crate::serving::halt::Halt;
use crate::serving::log;

/// Two routers must not keep each other busy with connections that come to nothing.
const LEAST_TIME_BETWEEN_TRIES: Duration = Duration::from_secs(1);

pub struct Hop {
    pub node: Node,
    pub label: String,
    pub doubt_queue: String,
    pub halt: Halt,
    pub gauge: Gauge,
    pub(super) route_name: String,
}

pub enum Trouble {
    Lost(String),
    Refused(Refusal),
    /// Something on this side, which another try at once would meet again.
    Local(iqr::Error),
    Stopped(String),
}

impl Trouble {
    pub fn cause(self) -> String {
        match self {
            Self::Lost(cause) | Self::Stopped(cause) => cause,
            Self::Refused(refusal) => format!("refused: {}", refusal.text),
            Self::Local(error) => error.to_string(),
        }
    }
}

impl From<iqr::Error> for Trouble {
    fn from(error: iqr::Error) -> Self {
        Self::Local(error)
    }
}

impl From<Fault> for Trouble {
    fn from(fault: Fault) -> Self {
        Self::Lost(fault.text().into())
    }
}

impl Hop {
    pub fn new(route: &Route, destination: &Destination, node: &Node) -> Self {
        let label = match &route.channel {
            Some(channel) => format!("{}/{}", channel.partner, channel.name),
            None => ledger::label(node, &destination.queue),
        };
        Self {
            node: node.clone(),
            doubt_queue: ledger::doubt_queue(&route.queue, &label),
            label,
            halt: Halt::default(),
            gauge: Gauge::default(),
            route_name: route.name(),
        }
    }

    pub fn log(&self, retry: Option<Duration>, cause: impl Display) {
        log::line(&self.route_name, &self.label, retry, cause);
    }
}

/// A hop, and its place in a running route.
pub struct Work<'a> {
    pub router: &'a Router,
    pub hub: &'a Hub,
    pub route: &'a Route,
    pub destination: &'a Destination,
    /// The queue that has the destination's messages.
    pub feed: &'a str,
    /// Of all of the destination's nodes.
    pub labels: &'a [String],
    pub turn: &'a Turn,
    pub rank: usize,
    pub hop: &'a Hop,
}

impl Work<'_> {
    pub fn ledger(&self) -> Ledger<'_> {
        let (hub, queue) = (self.hub, &*self.route.queue);
        Ledger { hub, queue }
    }

    pub fn has_messages_in_doubt(&self) -> iqr::Result<bool> {
        Ok(ledger::depth(self.hub, &self.hop.doubt_queue)? > 0)
    }

    /// Whether messages that are still on the feed may be at this node.
    fn is_doubtful(&self) -> iqr::Result<bool> {
        Ok(self.ledger().doubtful_node(self.feed, self.labels)? == Some(&self.hop.label))
    }

    /// Another node of the destination that has found this hub restored.
    pub fn barring_node(&self) -> iqr::Result<Option<&String>> {
        for label in self.labels.iter().filter(|label| **label != self.hop.label) {
            if self.ledger().bars_others(label)? {
                return Ok(Some(label));
            }
        }
        Ok(None)
    }

    fn is_stopped(&self) -> iqr::Result<bool> {
        Ok(self.ledger().is_stopped(&self.hop.label)? || self.barring_node()?.is_some())
    }

    /// The route is stopping, or an earlier node is to have the feed.
    pub fn is_to_leave(&self) -> bool {
        self.hop.halt.is_asked() || !self.turn.is_needed(self.rank)
    }

    pub fn has_own_errand(&self) -> iqr::Result<bool> {
        Ok(self.has_messages_in_doubt()? && !self.is_doubtful()?)
    }

    pub fn run(&self) {
        let (hop, mut progress) = (self.hop, None);
        while self.await_need() {
            let (start, before) = (Instant::now(), hop.gauge.read().messages);
            hop.halt.take_hurry();
            let Err(trouble) = self.attempt(&mut progress) else {
                continue;
            };
            let figures = hop.gauge.read();
            let has_worked = figures.messages > before
                || figures.up_since.is_some() && start.elapsed() >= LEAST_TIME_BETWEEN_TRIES;
            self.recover_from(trouble, has_worked, start);
        }
    }

    /// False if the route is stopping.
    fn await_need(&self) -> bool {
        let (hop, turn) = (self.hop, self.turn);
        let is_needed = || turn.is_needed(self.rank) || self.has_own_errand().unwrap_or(false);
        if !hop.halt.is_asked() && !is_needed() {
            turn.set(self.rank, Phase::Untried);
            hop.gauge.set(State::Standby, "", None);
            hop.halt.sleep(None, || hop.halt.is_asked() || is_needed());
            hop.gauge.set(State::Connecting, "", None);
        }
        !hop.halt.is_asked()
    }

    fn recover_from(&self, trouble: Trouble, has_worked: bool, start: Instant) {
        let (hop, retry) = (self.hop, self.destination.retry);
        let is_links_fault = matches!(trouble, Trouble::Lost(_) | Trouble::Refused(_));
        let (state, cause) = match trouble {
            Trouble::Stopped(cause) => {
                let command = resume_command(&hop.route_name);
                let cause = format!("stopped: {cause}; {command} goes on from there");
                (State::Stopped, cause)
            }
            trouble => (State::Down, trouble.cause()),
        };
        if hop.halt.is_asked() {
            return hop.log(None, cause);
        }
        // A mere reset is no reason to go to the backup.
        if has_worked && is_links_fault {
            self.turn.set(self.rank, Phase::Untried);
            hop.gauge.set(State::Connecting, &cause, None);
            return hop.log(Some(Duration::ZERO), cause);
        }
        hop.gauge.set(state, &cause, Some(retry));
        hop.log(Some(retry), cause);
        self.turn.set(self.rank, Phase::Down);
        let deadline = Instant::now() + retry;
        let is_resumed = || state == State::Stopped && !self.is_stopped().unwrap_or(true);
        hop.halt.sleep(Some(deadline), || {
            hop.halt.is_asked() || hop.halt.take_hurry() || is_resumed()
        });
        hop.halt
            .sleep(Some(deadline.min(start + LEAST_TIME_BETWEEN_TRIES)), || {
                hop.halt.is_asked()
            });
    }

    fn attempt(&self, progress: &mut Option<Progress>) -> Result<(), Trouble> {
        let connected = match &self.route.channel {
            Some(channel) => self.connect_channel(channel),
            None => self.connect(),
        };
        let Some((link, answer)) = connected? else {
            return Ok(());
        };
        self.hop
            .gauge
            .change(|figures| figures.far_node = answer.node.clone());
        let key = self.ledger().mark_key(&self.hop.label);
        let loaded = Progress::load(self.hub, key, progress.take())?;
        Attempt {
            work: self,
            link,
            answer,
            progress: progress.insert(loaded),
        }
        .run()
    }

    fn leads_back(&self, settings: &Settings, answer: &Opened) -> bool {
        let (config, route) = (&settings.config, self.route);
        let is_own =
            |entrance: &Entrance| (&entrance.hub, &entrance.queue) == (&route.hub, &route.queue);
        (&answer.node, self.hop.node.port) == (&settings.node, config.port)
            && self.destination.queue == route.queue
            && config.incoming.iter().any(is_own)
    }

    /// `None` if the route is stopping.
    fn connect(&self) -> Result<Option<(Link, Opened)>, Trouble> {
        let (route, node) = (self.route, &self.hop.node);
        let caller = Caller {
            router: self.router,
            destination: self.destination,
            purpose: Purpose::Write,
            stream: format!("{}/{}>{node}", route.hub, route.queue),
            halt: &self.hop.halt,
        };
        match caller.call(node, ANSWER_TIME)? {
            Some((_, answer)) if self.leads_back(&self.router.settings(), &answer) => {
                let cause = "the route leads back to its own queue, or to a host of the same name";
                Err(iqr::Error::new(iqr::ErrorKind::InvalidArgument, cause).into())
            }
            connected => Ok(connected),
        }
    }
}
