//! A route's threads: one for each node, and one that prepares the hub and fills the backlogs.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use iqr::dmq::forward_stored;
use iqr::hub::Hub;

use super::backlog;
use super::doubt::set_aside_for_former_nodes;
use super::hop::{Hop, Work};
use super::ledger::{self, Ledger};
use super::turn::Turn;
use crate::human::counted;
use crate::router::board::State;
use crate::router::config::{Destination, Route, channel_of};
use crate::router::server::Router;
use crate::serving::halt::Halt;
use crate::serving::{lock, log};

pub struct RunningRoute {
    pub route: Route,
    /// One for each destination.
    pub branches: Vec<Branch>,
    pub(super) halt: Halt,
    thread: Mutex<Option<JoinHandle<()>>>,
}

pub struct Branch {
    pub hops: Vec<Hop>,
    pub(super) labels: Vec<String>,
    /// Known once the hub is.
    backlog_queue: OnceLock<String>,
    pub(super) turn: Turn,
}

impl Branch {
    pub fn backlog_queue(&self) -> &str {
        self.backlog_queue.get().map_or("", String::as_str)
    }

    fn new(route: &Route, destination: &Destination, routes_halt: &Halt) -> Self {
        // A channel's one hop tries all of its addresses.
        let count = route.channel.as_ref().map_or(usize::MAX, |_| 1);
        let nodes = destination.nodes.iter().take(count);
        let hops = Vec::from_iter(nodes.map(|node| Hop::new(route, destination, node)));
        let halts = hops.iter().map(|hop| &hop.halt).chain([routes_halt]);
        Self {
            labels: hops.iter().map(|hop| hop.label.clone()).collect(),
            backlog_queue: OnceLock::new(),
            turn: Turn::new(hops.len(), halts.map(|halt| halt.waiter.clone()).collect()),
            hops,
        }
    }
}

impl RunningRoute {
    pub fn start(router: &Arc<Router>, route: &Route) -> Arc<Self> {
        let halt = Halt::default();
        let branches = route
            .destinations
            .iter()
            .map(|it| Branch::new(route, it, &halt));
        let running = Arc::new(Self {
            route: route.clone(),
            branches: branches.collect(),
            halt,
            thread: Mutex::default(),
        });
        let (router, own) = (router.clone(), running.clone());
        let thread = thread::Builder::new().name(route.name());
        match thread.spawn(move || own.run(&router)) {
            Ok(thread) => *lock(&running.thread) = Some(thread),
            Err(error) => running.fail(&format!("cannot start a thread: {error}"), None),
        }
        running
    }

    fn hops(&self) -> impl Iterator<Item = &Hop> {
        self.branches.iter().flat_map(|branch| &branch.hops)
    }

    fn halts(&self) -> impl Iterator<Item = &Halt> {
        self.hops().map(|hop| &hop.halt).chain([&self.halt])
    }

    /// Whatever waits for its retry timer tries now.
    pub fn hurry(&self) {
        self.halts().for_each(Halt::hurry);
    }

    pub fn stop(&self, cause: &str) {
        self.halts().for_each(|halt| halt.ask(cause));
    }

    pub fn join(&self) {
        if let Some(thread) = lock(&self.thread).take() {
            let _ = thread.join();
        }
    }

    fn fail(&self, cause: &str, retry: Option<Duration>) {
        self.hops()
            .for_each(|hop| hop.gauge.set(State::Down, cause, retry));
        log::line(&self.route.name(), log::NONE, retry, cause);
    }

    fn feed_of<'a>(&'a self, branch: &'a Branch, has_backlogs: bool) -> &'a str {
        if has_backlogs {
            branch.backlog_queue()
        } else {
            &self.route.queue
        }
    }

    fn run(&self, router: &Router) {
        let (route, halt) = (&self.route, &self.halt);
        let retry = route
            .destinations
            .iter()
            .map(|it| it.retry)
            .min()
            .unwrap_or_default();
        let (hub, has_backlogs) = loop {
            match self.prepare(router) {
                Ok(prepared) => break prepared,
                Err(error) => self.fail(&error.to_string(), Some(retry)),
            }
            halt.sleep(Some(Instant::now() + retry), || {
                halt.is_asked() || halt.take_hurry()
            });
            if halt.is_asked() {
                return;
            }
        };
        thread::scope(|scope| {
            for (destination, branch) in route.destinations.iter().zip(&self.branches) {
                for (rank, hop) in branch.hops.iter().enumerate() {
                    let work = Work {
                        router,
                        hub: &hub,
                        route,
                        destination,
                        feed: self.feed_of(branch, has_backlogs),
                        labels: &branch.labels,
                        turn: &branch.turn,
                        rank,
                        hop,
                    };
                    hop.gauge.set(State::Connecting, "", None);
                    let thread = thread::Builder::new().name(format!("out {}", route.queue));
                    if let Err(error) = thread.spawn_scoped(scope, move || work.run()) {
                        self.fail(&format!("cannot start a thread: {error}"), None);
                    }
                }
            }
            if has_backlogs {
                self.fill_backlogs(&hub);
            }
        });
    }

    /// Also tells whether the destinations are fed from queues of their own.
    fn prepare(&self, router: &Router) -> iqr::Result<(Hub, bool)> {
        let route = &self.route;
        let hub = match route.groups {
            None => router.hubs.get(&route.hub)?,
            Some((home, far)) => {
                let group = router.hubs.group(home)?;
                group.add_link(far)?;
                forward_stored(&router.hubs.location, home.bus)?;
                group.hub
            }
        };
        hub.queue_info(&route.queue)?;
        let ledger = Ledger {
            hub: &hub,
            queue: &route.queue,
        };
        let users = ledger.users()?;
        let labels = Vec::from_iter(self.branches.iter().map(|branch| branch.labels.clone()));
        for (branch, name) in self.branches.iter().zip(backlog::names(ledger, &labels)?) {
            branch.backlog_queue.get_or_init(|| name);
        }
        // A destination that was one of several must first get what it has missed.
        let has_backlogs =
            self.branches.len() > 1 || ledger::depth(&hub, self.branches[0].backlog_queue())? > 0;
        let is_former = |(feed, label): &&(String, String)| {
            let mut branches = self.branches.iter();
            !branches.any(|it| self.feed_of(it, has_backlogs) == feed && it.labels.contains(label))
        };
        set_aside_for_former_nodes(ledger, &route.name(), users.iter().filter(is_former))?;
        let with_backlogs = if has_backlogs {
            &self.branches[..]
        } else {
            &[]
        };
        backlog::assign(ledger, with_backlogs, &self.branches)?;
        for branch in &self.branches {
            ledger.introduce(self.feed_of(branch, has_backlogs), &branch.labels)?;
        }
        let backlogs = self.branches.iter().map(Branch::backlog_queue);
        let in_use = Vec::from_iter(backlogs.chain(self.hops().map(|hop| &*hop.doubt_queue)));
        log_leftovers(ledger, &route.name(), &users, &in_use)?;
        Ok((hub, has_backlogs))
    }
}

/// For a queue that is polled now.
pub fn point_out_leftovers(hub: &Hub, queue: &str) -> iqr::Result<()> {
    let ledger = Ledger { hub, queue };
    log_leftovers(ledger, queue, &ledger.users()?, &[])
}

fn log_leftovers(
    ledger: Ledger<'_>,
    route: &str,
    users: &[(String, String)],
    in_use: &[&str],
) -> iqr::Result<()> {
    let theirs = users.iter().flat_map(|(feed, label)| {
        [feed.clone(), ledger::doubt_queue(ledger.queue, label)].map(|name| (name, label))
    });
    for (name, label) in BTreeMap::from_iter(theirs) {
        if name != ledger.queue
            && !in_use.contains(&&*name)
            && let count @ 1.. = ledger::depth(ledger.hub, &name)?
        {
            let messages = counted(count, "message");
            let change = match channel_of(route) {
                Some(_) => "the channel no longer leads here",
                None => "the file no longer has this destination or node",
            };
            let cause = format_args!("{change}; {name} keeps {messages} for it");
            log::line(route, label, None, cause);
        }
    }
    Ok(())
}
