//! Asks routers for their status, apart from the hubs: one that does not answer must delay nothing.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use clap::{Args, ValueHint};
use iqr::vms::logical;
use serde_json::{Value, json};

use crate::commands::remote::{self, Certificate};
use crate::commands::router::local_router;
use crate::escape;
use crate::failure::{Failure, Outcome};
use crate::router::client::Client;
use crate::router::config::Node;
use crate::router::net::tls::Credentials;
use crate::router::status::reading::{legs, number, peers, text};
use crate::router::wire::Purpose;
use crate::serving::lock;

/// A router looks at each of its queues to answer.
const LEAST_PERIOD: Duration = Duration::from_secs(1);

#[derive(Args)]
pub struct Which {
    /// A router: its file if it runs on this host, or else HOST:PORT; may be repeated [default: $RTRDEF]
    #[arg(long = "router", value_name = "ROUTER", value_hint = ValueHint::FilePath)]
    routers: Vec<String>,
    #[command(flatten)]
    certificate: Certificate,
}

#[derive(Clone)]
pub struct Router {
    pub node: Node,
    tls: Option<Arc<Credentials>>,
    /// Its status, or why there is none. `None` until it has been asked.
    pub answer: Option<Result<Value, String>>,
    /// From its file, if it runs on this host: each hub and queue that it sends from.
    pub routes: Vec<(String, String)>,
}

/// One way in which messages leave or reach a host. The texts are safe for a terminal.
pub struct Link {
    pub is_outgoing: bool,
    /// The route's name, or the incoming queue's.
    pub name: String,
    pub hub: String,
    pub peer: String,
    /// As `docs/router-status.md` lists them.
    pub state: String,
    pub cause: String,
    pub messages: u64,
    pub waiting: u64,
    pub in_doubt: u64,
}

impl Which {
    pub fn find(&self) -> Outcome<Vec<Router>> {
        let router = |(node, routes), tls| Router {
            node,
            tls,
            answer: None,
            routes,
        };
        if self.routers.is_empty() && logical::translate(b"RTRDEF").is_some() {
            return Ok(vec![router(local_router(None)?, None)]);
        }
        let mut routers = Vec::<Router>::new();
        for given in &self.routers {
            let found = match given.contains(':') && !given.contains('/') {
                true => router(
                    (remote::node(given).map_err(Failure::usage)?, Vec::new()),
                    self.certificate.load()?,
                ),
                false => router(local_router(Some(PathBuf::from(given)))?, None),
            };
            if routers.iter().all(|it| it.node != found.node) {
                routers.push(found);
            }
        }
        Ok(routers)
    }
}

impl Router {
    pub fn ask(&mut self) {
        let client = Client::connect(&self.node, self.tls.clone(), Purpose::Status, String::new());
        let status = client.and_then(|mut client| client.status());
        self.answer = Some(status.map_err(|failure| escape::field(failure.cause)));
    }

    pub fn status(&self) -> Option<&Value> {
        self.answer.as_ref()?.as_ref().ok()
    }

    pub fn links(&self) -> Vec<Link> {
        let Some(status) = self.status() else {
            return Vec::new();
        };
        let link = |is_outgoing, owner: &Value, name: &str, peer, stream: &Value| Link {
            is_outgoing,
            name: text(&owner[name]),
            hub: text(&owner["hub"]),
            peer,
            state: text(&stream["state"]),
            cause: text(&stream["cause"]),
            messages: number(&stream["messages"]),
            waiting: 0,
            in_doubt: number(&stream["in_doubt"]),
        };
        let outgoing = legs(status).map(|leg| {
            let (host, port) = (text(&leg.node["host"]), number(&leg.node["port"]));
            let peer = format!("{host}:{port}/{}", text(&leg.destination["queue"]));
            Link {
                waiting: leg.waiting(),
                ..link(true, leg.route, "name", peer, leg.node)
            }
        });
        let visitors = |kind, is_outgoing| {
            let present = peers(status, kind).filter(|(_, peer)| !peer.is_null());
            present.map(move |(queue, peer)| {
                link(is_outgoing, queue, "queue", text(&peer["node"]), peer)
            })
        };
        outgoing
            .chain(visitors("polled", true))
            .chain(visitors("incoming", false))
            .collect()
    }

    pub fn to_json(&self) -> Value {
        let error = self
            .answer
            .as_ref()
            .and_then(|answer| answer.as_ref().err());
        json!({"address": self.node.to_string(), "status": self.status(), "error": error})
    }
}

/// The latest answers, which a thread for each router keeps coming until the process ends.
pub struct Polled(Arc<Mutex<Vec<Router>>>);

impl Polled {
    pub fn start(routers: Vec<Router>, period: Duration) -> Outcome<Self> {
        let shared = Arc::new(Mutex::new(routers.clone()));
        for (at, mut router) in routers.into_iter().enumerate() {
            let shared = shared.clone();
            let poll = move || loop {
                router.ask();
                lock(&shared)[at] = router.clone();
                thread::sleep(period.max(LEAST_PERIOD));
            };
            let started = thread::Builder::new().spawn(poll);
            started.map_err(|cause| Failure::io("start a thread", &cause))?;
        }
        Ok(Self(shared))
    }

    pub fn latest(&self) -> Vec<Router> {
        lock(&self.0).clone()
    }
}
