//! The list of those who are connected, and of those who have been.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use super::access::{self, Denial, Grant};
use super::session::{Session, VisitorKey};
use crate::router::board::Gauge;
use crate::router::config::Config;
use crate::router::server::Settings;
use crate::router::wire::{Code, Purpose, Refusal};
use crate::serving::lock;

/// Clients choose their own names.
const MAX_VISITORS: usize = 4096;

const MAX_ONLOOKERS: usize = 32;

/// A peer's dealings with one queue, over all of its connections.
#[derive(Clone)]
pub struct Visitor {
    pub purpose: Purpose,
    pub queue: String,
    pub node: String,
    /// The queue manager that a channel comes from.
    pub manager: String,
    pub address: IpAddr,
    pub is_certified: bool,
    pub gauge: Arc<Gauge>,
}

#[derive(Default)]
struct List {
    /// Oldest first.
    open: Vec<Arc<Session>>,
    is_closed: bool,
    visitors: BTreeMap<VisitorKey, Visitor>,
}

#[derive(Default)]
pub struct Sessions {
    list: Mutex<List>,
    ended: Condvar,
}

impl Sessions {
    pub(super) fn add(&self, session: &Arc<Session>, config: &Config) -> Result<(), Denial> {
        let mut list = lock(&self.list);
        // One that will be replaced makes room for its successor, but only once.
        let mut stale = list.open.iter().filter(|other| session.replaces(other));
        let leeway = usize::from(stale.any(|other| !other.halt.is_asked()));
        let (address, title) = (session.peer.address, config.title());
        // The operator must be able to look at a router that is crowded, and so has room of their own.
        let kind = |it: &Session| (it.grant == Grant::Status).then_some(it.peer.is_this_host);
        let limit = if kind(session).is_some() {
            MAX_ONLOOKERS
        } else {
            config.max_connections
        };
        let rivals = Vec::from_iter(
            list.open
                .iter()
                .filter(|other| kind(other) == kind(session)),
        );
        let theirs = rivals.iter().filter(|other| other.peer.address == address);
        let (code, text) = if list.is_closed {
            (Code::Closing, format!("{title} is stopping"))
        } else if rivals.len() >= limit + leeway {
            (Code::Busy, format!("{title} has {limit} connections"))
        } else if theirs.count() >= limit / 2 + leeway {
            (
                Code::Busy,
                format!("{address} has half of {title}'s {limit} connections"),
            )
        } else {
            let stale = list.open.iter().filter(|other| session.replaces(other));
            stale.for_each(|other| {
                other
                    .halt
                    .ask(&format!("a new connection takes over, from {address}"))
            });
            list.open.push(session.clone());
            return Ok(());
        };
        Err(Denial {
            refusal: Refusal::new(code, text),
            advice: match config.has_file {
                true => "MaxConnections under [GLOBAL] sets the limit".into(),
                false => "--max-connections sets the limit".into(),
            },
        })
    }

    /// Waits until no earlier connection of the stream can do anything more.
    pub(super) fn take_over(&self, session: &Arc<Session>) {
        let has_stale = |list: &mut List| {
            let mut earlier = list
                .open
                .iter()
                .take_while(|other| !Arc::ptr_eq(other, session));
            earlier.any(|other| session.replaces(other))
        };
        drop(self.ended.wait_while(lock(&self.list), has_stale));
    }

    /// Tells whether the peer has another connection to the same queue.
    pub(super) fn remove(&self, session: &Arc<Session>) -> bool {
        let mut list = lock(&self.list);
        list.open.retain(|other| !Arc::ptr_eq(other, session));
        self.ended.notify_all();
        list.open
            .iter()
            .any(|other| other.visitor_key() == session.visitor_key())
    }

    pub(super) fn gauge_for(&self, session: &Session) -> Arc<Gauge> {
        let visitors = &mut lock(&self.list).visitors;
        if visitors.len() >= MAX_VISITORS {
            visitors.retain(|_, visitor| Arc::strong_count(&visitor.gauge) > 1);
        }
        let known = visitors.remove(&session.visitor_key());
        let visitor = Visitor {
            purpose: session.open.purpose,
            queue: session.open.queue.clone(),
            node: session.node.clone(),
            manager: session.far_manager().into(),
            address: session.peer.address,
            is_certified: session.peer.names.is_some(),
            gauge: known.map(|known| known.gauge).unwrap_or_default(),
        };
        let place = visitors.entry(session.visitor_key());
        place.or_insert(visitor).gauge.clone()
    }

    pub fn visitors(&self) -> Vec<Visitor> {
        lock(&self.list).visitors.values().cloned().collect()
    }

    /// Without those that only ask for the status.
    pub fn count(&self) -> usize {
        let list = lock(&self.list);
        list.open
            .iter()
            .filter(|session| session.grant != Grant::Status)
            .count()
    }

    /// Ends those that the new settings would not let in just as they are.
    pub fn review(&self, settings: &Settings, trusts_alike: bool) {
        let cause = match settings.config.service {
            Some(_) => "the server's certificate has changed",
            None => "the router's file has changed",
        };
        for session in &lock(&self.list).open {
            let grant = access::grant(&settings.config, &session.peer, &session.open);
            let is_trusted = trusts_alike || session.peer.names.is_none();
            if !is_trusted || grant.ok().as_ref() != Some(&session.grant) {
                session.halt.ask(cause);
            }
        }
    }

    pub fn stop_all(&self, cause: &str) {
        let mut list = lock(&self.list);
        list.is_closed = true;
        list.open.iter().for_each(|session| session.halt.ask(cause));
    }

    /// Not for long, since one may be waiting for the disk.
    pub fn await_halted(&self) {
        let any_left = |list: &mut List| list.open.iter().any(|session| session.halt.is_asked());
        drop(
            self.ended
                .wait_timeout_while(lock(&self.list), Duration::from_secs(2), any_left),
        );
    }

    pub fn await_none(&self) {
        let any_left = |list: &mut List| !list.open.is_empty();
        drop(self.ended.wait_while(lock(&self.list), any_left));
    }
}
