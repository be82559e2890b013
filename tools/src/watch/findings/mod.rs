//! What needs an operator's attention, and what to do about it.

mod queues;

use std::fmt;
use std::time::Duration;

use iqr::hub::{HeldLock, View};
pub use queues::dead_letter_queues;
use serde_json::{Value, json};

use super::host::is_stopped;
use super::routers::Router;
use super::{State, WatchedHub, Watcher};
use crate::escape::{self, field};
use crate::failure;
use crate::human::{bytes, counted};
use crate::router::outgoing::operator::{release_command, resume_command};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Messages are not getting through, or soon will not.
    Problem,
    Warning,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Problem => "problem",
            Self::Warning => "warning",
        }
    }
}

/// Its texts are safe for a terminal.
#[derive(Debug, Clone)]
pub struct Finding {
    pub level: Level,
    /// Scripts rely on these names.
    pub check: &'static str,
    pub hub: Option<String>,
    pub queue: Option<String>,
    pub text: String,
    pub advice: String,
}

impl Finding {
    pub fn new(level: Level, check: &'static str, text: String, advice: impl Into<String>) -> Self {
        Self {
            level,
            check,
            hub: None,
            queue: None,
            text,
            advice: advice.into(),
        }
    }

    pub fn of_hub(self, hub: &str) -> Self {
        Self {
            hub: Some(hub.into()),
            ..self
        }
    }

    /// `PLANT/ORDERS: the text`
    pub fn headline(&self) -> String {
        match (&self.hub, &self.queue) {
            (Some(hub), Some(queue)) => format!("{hub}/{}: {}", field(queue), self.text),
            (Some(hub), None) => format!("{hub}: {}", self.text),
            _ => self.text.clone(),
        }
    }

    pub fn to_json(&self) -> Value {
        json!({
            "level": self.level.name(),
            "check": self.check,
            "hub": self.hub,
            "queue": self.queue,
            "text": self.text,
            "advice": self.advice,
        })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {}\n    {}",
            self.level.name(),
            self.headline(),
            self.advice
        )
    }
}

/// Problems first.
pub fn all(watcher: &Watcher, routers: &[Router], overdue: Duration) -> Vec<Finding> {
    let mut findings = Vec::new();
    for hub in &watcher.hubs {
        findings.extend(of_hub(hub).into_iter().map(|it| it.of_hub(&hub.name)));
        if let Some(view) = hub.view() {
            let routes = routers.iter().flat_map(|router| &router.routes);
            let theirs = routes.filter(|(name, _)| *name == hub.name);
            let routed = theirs.map(|(_, queue)| queue.as_str()).collect();
            findings.extend(stalls(view).chain(queues::of(view, &routed, overdue)));
        }
    }
    findings.extend(routers.iter().flat_map(of_router));
    findings.sort_by_key(|finding| finding.level);
    findings
}

/// `the readers' lock of queue ORDERS`
pub fn lock_name(lock: &HeldLock) -> String {
    match &lock.queue {
        Some(queue) => format!("the {}' lock of queue {}", lock.guards, field(queue)),
        None => format!("the hub's {} lock", lock.guards),
    }
}

/// One for each stopped process that holds a lock.
pub fn stalls(view: &View) -> impl Iterator<Item = Finding> {
    let mut locks = Vec::from_iter(view.locks.iter().filter(|lock| is_stopped(lock.process_id)));
    locks.sort_by_key(|lock| lock.process_id);
    locks.dedup_by_key(|lock| lock.process_id);
    locks.into_iter().map(|lock| {
        let (id, name) = (lock.process_id, field(&lock.process_name));
        let text = format!("{name} ({id}) is stopped, and holds {}", lock_name(lock));
        let advice = format!("Let it go on with `kill -CONT {id}`, or end it with `kill -KILL {id}`: no message is lost.");
        Finding::new(Level::Problem, "stalled", text, advice).of_hub(&view.hub.name)
    })
}

fn of_hub(watched: &WatchedHub) -> Vec<Finding> {
    let hub = match &watched.state {
        State::Installed(view) => &view.hub,
        State::NotInstalled => return Vec::new(),
        State::Unreadable(error) => {
            let advice = match error.kind() {
                iqr::ErrorKind::PermissionDenied => {
                    "Run this as the hub's owner, or as a member of its group.".into()
                }
                iqr::ErrorKind::RegionUnreachable => "Before you stop them, let them drain what is not journaled: only they still have it.".into(),
                kind => failure::hint(kind).map_or(
                    format!("`iqr verify {}` looks for damage.", watched.name),
                    String::from,
                ),
            };
            return vec![Finding::new(
                Level::Problem,
                "unreadable",
                field(error.to_string()),
                advice,
            )];
        }
    };
    let (name, mut findings) = (&hub.name, Vec::new());
    let limits = [
        (
            "container-limit",
            "journal",
            hub.container_live_bytes,
            hub.config.max_container_bytes,
            "FSIZE",
        ),
        (
            "region-limit",
            "shared memory",
            hub.region_used_bytes,
            hub.config.max_region_bytes,
            "MSIZE",
        ),
    ];
    for (check, part, used, limit, qualifier) in limits {
        // The journal keeps some of its room for cleaning.
        let share = if qualifier == "FSIZE" { 0.6 } else { 0.8 };
        if limit != 0 && used as f64 >= share * limit as f64 {
            let text = format!(
                "its {part} holds {}, and has a limit of {}",
                bytes(used),
                bytes(limit)
            );
            let advice = format!(
                "Drain the deepest queues of `iqr list --hub {name}`. To raise the limit, stop the programs, `iqu /remove {name}` (only journaled messages stay) and `iqu /install /{qualifier}=blocks {name}`."
            );
            findings.push(Finding::new(Level::Problem, check, text, advice));
        }
    }
    let systems = [
        (
            "disk-space",
            watched.disk,
            &hub.container,
            "Journaled writes fail when it is full; readers can still drain.",
        ),
        (
            "memory-space",
            watched.memory,
            &hub.region,
            "A region keeps its greatest size until `iqu /remove`, and reuses it; writes fail when it must grow and cannot. In Docker, see --shm-size.",
        ),
    ];
    for (check, space, path, effect) in systems {
        if let Some(space) = space.filter(|space| space.is_short()) {
            let folder = escape::path(path.parent().unwrap_or(path));
            let text = format!(
                "{folder} has {} free of {}",
                bytes(space.free),
                bytes(space.size)
            );
            findings.push(Finding::new(
                Level::Problem,
                check,
                text,
                format!("Make room there. {effect}"),
            ));
        }
    }
    for file in &hub.torn_tails {
        let text = "after a crash, unconfirmed bytes were cut from its journal".into();
        let advice = format!(
            "No confirmed message is among them. Delete {} once you have seen this.",
            escape::path(file)
        );
        findings.push(Finding::new(Level::Warning, "torn-tail", text, advice));
    }
    findings
}

fn of_router(router: &Router) -> Vec<Finding> {
    if let Some(Err(cause)) = &router.answer {
        let text = format!("a router gives no status: {cause}");
        return vec![Finding::new(
            Level::Problem,
            "router-down",
            text,
            "Start it, or read its log. Messages wait on their queues meanwhile.",
        )];
    }
    let mut findings = Vec::new();
    for link in router.links().iter().filter(|link| link.is_outgoing) {
        let (route, waiting) = (
            format!("route {} to {}", link.name, link.peer),
            counted(link.waiting, "message"),
        );
        let (resume, release) = (resume_command(&link.name), release_command(&link.name));
        let trouble: Option<(_, String)> = match link.state.as_str() {
            "down" => Some((
                "route-down",
                "It tries again by itself. Check the far router and the network.".into(),
            )),
            "full" => Some(("route-full", "Look at the reader of the far queue.".into())),
            "stopped" => Some((
                "route-stopped",
                format!(
                    "A hub was restored or made anew. Once you know what that lost or repeats: `{resume}`."
                ),
            )),
            _ => None,
        };
        if let Some((check, advice)) = trouble {
            let text = format!(
                "{route} is {}, with {waiting} waiting: {}",
                link.state, link.cause
            );
            findings.push(Finding::new(Level::Problem, check, text, advice));
        }
        if link.in_doubt > 0 {
            let text = format!("{route} has {} in doubt", counted(link.in_doubt, "message"));
            let advice = format!("They wait for that node. If it is gone for good: `{release}`.");
            findings.push(Finding::new(Level::Warning, "in-doubt", text, advice));
        }
    }
    findings
}
