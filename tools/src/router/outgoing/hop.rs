//! The thread of one node of a destination: connects, catches up, sends, and tries again.

use std::fmt::Display;
use std::time::{Duration, Instant};

use iqr::hub::{Hub, Select};

use super::doubt::set_aside;
use super::ledger::{self, Ledger, if_there_is_room};
use super::reconcile::{Comparison, Verdict};
use super::sending::{Feed, Progress, Sender};
use super::turn::{Held, Phase, Turn};
use crate::commands::counted;
use crate::router::board::{Gauge, State};
use crate::router::config::{Destination, Node, Route};
use crate::router::halt::Halt;
use crate::router::log;
use crate::router::net::{self, Call, Fault, Link};
use crate::router::server::Router;
use crate::router::wire::{Frame, OUT_OF_TURN, Open, Opened, Purpose, Refusal, VERSION};

/// Two routers must not keep each other busy with connections that come to nothing.
const LEAST_TIME_BETWEEN_TRIES: Duration = Duration::from_secs(1);
/// The peer may have a hub to recover first.
const ANSWER_TIME: Duration = Duration::from_secs(120);
const ACKNOWLEDGED_IN_STEP: usize = 1 << 16;

pub struct Hop {
    pub node: Node,
    pub label: String,
    pub doubt_queue: String,
    pub halt: Halt,
    pub gauge: Gauge,
    route_name: String,
}

pub enum Trouble {
    Lost(String),
    Refused(Refusal),
    /// Something on this side, which another try at once would meet again.
    Local(iqr::Error),
    Stopped(Verdict, String),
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
        let label = ledger::label(node, &destination.queue);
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
    pub primary: &'a str,
    pub turn: &'a Turn,
    pub rank: usize,
    pub hop: &'a Hop,
}

/// One connection.
struct Attempt<'a> {
    work: &'a Work<'a>,
    link: Link,
    /// Its mark follows ours once they have been reconciled.
    answer: Opened,
    progress: &'a mut Progress,
}

impl Work<'_> {
    fn ledger(&self) -> Ledger<'_> {
        let (hub, queue) = (self.hub, &*self.route.queue);
        Ledger { hub, queue }
    }

    fn has_messages_in_doubt(&self) -> iqr::Result<bool> {
        Ok(ledger::depth(self.hub, &self.hop.doubt_queue)? > 0)
    }

    /// Whether messages that are still on the feed may be at this node.
    fn is_doubtful(&self) -> iqr::Result<bool> {
        let node = self.ledger().doubtful_node(self.feed, self.primary)?;
        Ok(node.as_ref() == Some(&self.hop.label))
    }

    fn has_own_errand(&self) -> iqr::Result<bool> {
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
        }
        !hop.halt.is_asked()
    }

    fn recover_from(&self, trouble: Trouble, has_worked: bool, start: Instant) {
        let (hop, retry) = (self.hop, self.destination.retry);
        let is_links_fault = matches!(trouble, Trouble::Lost(_) | Trouble::Refused(_));
        let (state, phase, cause) = match trouble {
            Trouble::Lost(cause) => (State::Down, Phase::Down, cause),
            Trouble::Refused(refusal) => (
                State::Down,
                Phase::Down,
                format!("refused: {}", refusal.text),
            ),
            Trouble::Local(error) => (State::Down, Phase::Down, error.to_string()),
            Trouble::Stopped(Verdict::TheyAreBehind, cause) => (State::Stopped, Phase::Down, cause),
            Trouble::Stopped(_, cause) => (State::Stopped, Phase::Barring, cause),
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
        self.turn.set(self.rank, phase);
        let deadline = Instant::now() + retry;
        let is_resumed = || state == State::Stopped && self.ledger().is_resumed(&hop.label);
        hop.halt.sleep(Some(deadline), || {
            hop.halt.is_asked() || hop.halt.take_hurry() || is_resumed()
        });
        hop.halt
            .sleep(Some(deadline.min(start + LEAST_TIME_BETWEEN_TRIES)), || {
                hop.halt.is_asked()
            });
    }

    fn attempt(&self, progress: &mut Option<Progress>) -> Result<(), Trouble> {
        let Some((link, answer)) = self.connect()? else {
            return Ok(());
        };
        let key = self.ledger().mark_key(&self.hop.label);
        let loaded = Progress::load(self.hub, key, progress.take())?;
        let mut attempt = Attempt {
            work: self,
            link,
            answer,
            progress: progress.insert(loaded),
        };
        // A backup may go on with the feed meanwhile.
        if self.has_own_errand()? {
            attempt.send_those_in_doubt()?;
        }
        match attempt.await_turn()? {
            Some(turn) => attempt.send_feed(&turn),
            None => Ok(()),
        }
    }

    /// `None` if the route is stopping.
    fn connect(&self) -> Result<Option<(Link, Opened)>, Trouble> {
        let (settings, hop) = (self.router.settings(), self.hop);
        let call = Call {
            node: hop.node.clone(),
            tls: settings.tls.clone().filter(|_| self.destination.tls),
            open: Open {
                version: VERSION,
                purpose: Purpose::Write,
                is_impatient: false,
                heartbeat: settings.config.heartbeat,
                node: settings.node.clone(),
                queue: self.destination.queue.clone(),
                stream: format!("{}/{}>{}", self.route.hub, self.route.queue, hop.node),
            },
        };
        // The file has lost its certificate, and this route is about to be replaced.
        if self.destination.tls && call.tls.is_none() {
            return Err(Trouble::Lost("there is no certificate".into()));
        }
        let mut link = net::dial(&self.router.runtime, call, hop.halt.waiter.clone());
        let deadline = Instant::now() + ANSWER_TIME;
        hop.halt
            .sleep(Some(deadline), || hop.halt.is_asked() || link.has_news());
        if hop.halt.is_asked() {
            return Ok(None);
        }
        let received = link
            .receive()?
            .ok_or_else(|| Trouble::Lost("the peer does not answer".into()))?;
        match received.frame()? {
            Frame::Opened(answer) if answer.version == VERSION => {
                hop.gauge
                    .change(|figures| figures.far_node = answer.node.clone());
                Ok(Some((link, answer)))
            }
            Frame::Refused(refusal) => Err(Trouble::Refused(refusal)),
            _ => Err(Trouble::Lost(OUT_OF_TURN.into())),
        }
    }
}

impl<'a> Attempt<'a> {
    /// `None` if another node is to have it, or the route is stopping.
    fn await_turn(&self) -> Result<Option<Held<'a>>, Trouble> {
        let Work {
            turn, rank, hop, ..
        } = *self.work;
        let is_to_leave = || hop.halt.is_asked() || !turn.is_needed(rank);
        let mut held = None;
        if !is_to_leave() {
            turn.set(rank, Phase::Ready);
            hop.halt.sleep(None, || {
                held = held.take().or_else(|| turn.try_take(rank));
                held.is_some() || is_to_leave() || self.link.fault().is_some()
            });
        }
        match self.link.fault() {
            Some(fault) if held.is_none() => Err(fault.clone().into()),
            _ => Ok(held),
        }
    }

    fn send_feed(&mut self, turn: &Held<'_>) -> Result<(), Trouble> {
        let (work, hop) = (self.work, self.work.hop);
        let (ledger, mut feed) = (work.ledger(), Feed::open(work.hub, work.feed, false)?);
        // A node's messages in doubt are either all on the feed or all on its own queue.
        if let Some(node) = ledger.doubtful_node(work.feed, work.primary)?
            && (node != hop.label || work.has_messages_in_doubt()?)
        {
            set_aside(
                ledger,
                &hop.route_name,
                (work.feed, &mut feed.reader),
                &node,
            )?;
        }
        if work.has_messages_in_doubt()? {
            self.send_those_in_doubt()?;
            if hop.halt.is_asked() {
                return Ok(());
            }
        }
        self.reconcile(&mut feed)?;
        ledger.begin_sending(work.feed, &hop.label, work.primary)?;
        hop.gauge.set(State::Up, "", None);
        hop.log(
            None,
            if work.rank == 0 {
                "connected"
            } else {
                "connected, as a backup"
            },
        );
        turn.begin_flow();

        let is_to_leave = || hop.halt.is_asked() || !work.turn.is_needed(work.rank);
        let (result, is_in_doubt) = self.sender(&mut feed).run(is_to_leave);
        if !is_in_doubt {
            if_there_is_room(ledger.calm(work.feed))?;
        }
        if result.is_ok() {
            let cause = hop
                .halt
                .cause()
                .unwrap_or("an earlier node of the destination is back");
            hop.log(None, format_args!("closed: {cause}"));
        }
        result
    }

    fn sender<'s>(&'s mut self, feed: &'s mut Feed) -> Sender<'s> {
        let link = (&mut self.link, self.answer.max_body_bytes as usize);
        Sender::new((self.work.hop, self.work.hub), link, feed, self.progress)
    }

    fn send_those_in_doubt(&mut self) -> Result<(), Trouble> {
        let hop = self.work.hop;
        let mut feed = Feed::open(self.work.hub, &hop.doubt_queue, true)?;
        let (count, arrived) = (feed.info.depth, self.reconcile(&mut feed)?);
        hop.gauge.set(State::Up, "", None);
        let messages = counted(count, "message");
        hop.log(
            None,
            format_args!("no longer in doubt: {messages}, of which the peer had {arrived}"),
        );
        self.sender(&mut feed).run(|| hop.halt.is_asked()).0?;
        self.answer.mark = self.progress.mark;
        Ok(())
    }

    /// Acknowledges what the node has already, and gives the count. Its mark becomes ours.
    fn reconcile(&mut self, feed: &mut Feed) -> Result<usize, Trouble> {
        let (work, hop, theirs) = (self.work, self.work.hop, self.answer.mark);
        let mut comparison = Comparison {
            ours: self.progress.mark,
            theirs,
            they_journal: self.answer.is_journaled,
            epoch: work.hub.epoch()?,
            queue: work.hub.queue_info(work.feed)?.id,
            holds_their_durable: false,
        };
        let through = comparison.survey(work.hub, &feed.info.name, feed.is_doubt)?;
        let verdict = comparison.verdict();
        let cause = comparison.describe(verdict);
        match verdict {
            Verdict::Agreed => {}
            Verdict::TheyStartAfresh | Verdict::WeStartAfresh => hop.log(None, cause),
            _ if work.ledger().is_accepted(&hop.label, theirs)? => {
                hop.log(
                    None,
                    format_args!("resumed by the operator, though {cause}"),
                );
            }
            _ => {
                work.ledger().stop(&hop.label, theirs)?;
                let advice = format!("tcpiqr /RESUME={} goes on from there", hop.route_name);
                return Err(Trouble::Stopped(
                    verdict,
                    format!("stopped: {cause}; {advice}"),
                ));
            }
        }
        let count = self.acknowledge_through(feed, through)?;
        work.ledger().forget_stop(&hop.label)?;
        hop.gauge.change(|figures| figures.messages += count as u64);
        Ok(count)
    }

    /// The message that their mark names goes last, together with the mark.
    fn acknowledge_through(&mut self, feed: &mut Feed, through: u64) -> iqr::Result<usize> {
        let (hub, theirs, mut count) = (self.work.hub, self.answer.mark, 0);
        let mut transaction = hub.transaction();
        let sequence = |found: &iqr::hub::Delivery<'_>| Ok(found.header().sequence);
        while feed
            .reader
            .peek_with(&Select::FIRST, sequence)?
            .is_some_and(|next| next <= through)
            && let Some(next) = feed.reader.hold_with(&Select::FIRST, sequence)?
        {
            // The one that we looked at has just expired.
            if next > through {
                feed.reader.put_back(next)?;
                break;
            }
            if count % ACKNOWLEDGED_IN_STEP == 0 && count > 0 {
                transaction.commit()?;
            }
            transaction.acknowledge(&mut feed.reader, next)?;
            count += 1;
        }
        if count > 0 || self.progress.mark != theirs {
            self.progress.commit(hub, transaction, theirs, true)?;
        }
        Ok(count)
    }
}
