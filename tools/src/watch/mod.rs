//! What `iqr top`, `web` and `doctor` know of the hubs. None of it attaches to one, or takes a lock.

pub mod describe;
pub mod findings;
mod history;
mod host;
pub mod routers;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use clap::Args;
pub use history::{History, Point};
pub use host::Space;
use iqr::hub::{Location, Onlooker, QueueView, Timestamp, View};
use iqr::{Error, ErrorKind};
use serde_json::{Value, json};

use crate::commands::names::existing_hub;
use crate::failure::Outcome;
use crate::syntax::times;
use crate::{escape, report};

/// How many looks a history goes back, unless there are very many queues.
pub const LOOKS_KEPT: usize = 300;
const MAX_POINTS: usize = 2_000_000;

/// The options that the watching commands share.
#[derive(Args)]
pub struct Scope {
    /// Only this hub; may be repeated [default: every hub in $IQR_QQQQ]
    #[arg(long = "hub", value_name = "HUB")]
    hubs: Vec<String>,
    /// A message that has waited this long counts as overdue
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = times::length)]
    pub overdue: Duration,
    #[command(flatten)]
    pub routers: routers::Which,
}

impl Scope {
    pub fn names_hubs(&self) -> bool {
        !self.hubs.is_empty()
    }

    pub fn watcher(&self) -> Outcome<Watcher> {
        let names = self.hubs.iter().map(|it| existing_hub(Some(it)));
        Watcher::new(names.collect::<Outcome<_>>()?)
    }
}

pub enum State {
    Installed(Box<View>),
    NotInstalled,
    Unreadable(Error),
}

impl State {
    pub fn describe(&self) -> String {
        match self {
            Self::Installed(view) if findings::stalls(view).next().is_some() => "stalled".into(),
            Self::Installed(_) => "installed".into(),
            Self::NotInstalled => "not installed: the first program to attach does that".into(),
            Self::Unreadable(error) => escape::field(error.to_string()),
        }
    }
}

pub struct WatchedHub {
    pub name: String,
    pub state: State,
    pub onlooker: Onlooker,
    /// Of the file systems that have its container and its region.
    pub disk: Option<Space>,
    pub memory: Option<Space>,
    /// The sums over its queues.
    pub history: History,
    /// By queue id.
    histories: HashMap<u64, History>,
}

pub struct Watcher {
    pub location: Location,
    /// If empty, whichever there are at each look.
    chosen: Vec<String>,
    /// Sorted by name.
    pub hubs: Vec<WatchedHub>,
    last_look: Instant,
    pub looked_at: Timestamp,
}

impl Watcher {
    pub fn new(mut chosen: Vec<String>) -> Outcome<Self> {
        chosen.sort();
        chosen.dedup();
        Ok(Self {
            location: Location::from_env()?,
            chosen,
            hubs: Vec::new(),
            last_look: Instant::now(),
            looked_at: Timestamp::now(),
        })
    }

    /// Fails only if the folder of hubs cannot be listed.
    pub fn look(&mut self) -> iqr::Result<()> {
        let names = match self.chosen.is_empty() {
            true => self.location.hubs()?,
            false => self.chosen.clone(),
        };
        let queues: usize = self.hubs.iter().map(|hub| hub.queues().len()).sum();
        let kept = LOOKS_KEPT.min(MAX_POINTS / queues.max(1));
        let since = std::mem::replace(&mut self.last_look, Instant::now()).elapsed();
        let known = self.hubs.drain(..).map(|hub| (hub.name.clone(), hub));
        let mut known = HashMap::<_, _>::from_iter(known);
        for name in names {
            let mut hub = match known.remove(&name) {
                Some(hub) => hub,
                None => WatchedHub::new(&self.location, name)?,
            };
            hub.look(since, kept);
            let has_gone =
                matches!(&hub.state, State::Unreadable(it) if it.kind() == ErrorKind::HubNotFound);
            if !has_gone || !self.chosen.is_empty() {
                self.hubs.push(hub);
            }
        }
        self.looked_at = Timestamp::now();
        Ok(())
    }
}

impl WatchedHub {
    fn new(location: &Location, name: String) -> iqr::Result<Self> {
        Ok(Self {
            onlooker: Onlooker::new(location, &name)?,
            name,
            state: State::NotInstalled,
            disk: None,
            memory: None,
            history: History::default(),
            histories: HashMap::new(),
        })
    }

    fn look(&mut self, since: Duration, kept: usize) {
        self.state = match self.onlooker.look() {
            Ok(Some(view)) => State::Installed(view.into()),
            Ok(None) => State::NotInstalled,
            Err(error) => State::Unreadable(error),
        };
        let hub = self.view().map(|view| &view.hub);
        (self.disk, self.memory) = (
            hub.and_then(|hub| Space::of(&hub.container)),
            hub.and_then(|hub| Space::of(&hub.region)),
        );
        let (mut before, mut sum) = (std::mem::take(&mut self.histories), Point::default());
        let histories = self.queues().iter().map(|QueueView { info, .. }| {
            let mut history = before.remove(&info.id).unwrap_or_default();
            sum = sum.plus(history.observe(info, since, kept));
            (info.id, history)
        });
        self.histories = histories.collect();
        self.history.push(sum, LOOKS_KEPT);
    }

    pub fn view(&self) -> Option<&View> {
        match &self.state {
            State::Installed(view) => Some(view),
            _ => None,
        }
    }

    pub fn queues(&self) -> &[QueueView] {
        self.view().map_or(&[], |view| &view.queues)
    }

    pub fn depth(&self) -> u64 {
        let each = self.queues().iter().map(|queue| queue.info.depth);
        each.fold(0, u64::saturating_add)
    }

    pub fn history_of(&self, queue: &QueueView) -> &History {
        &self.histories[&queue.info.id]
    }

    pub fn to_json(&self) -> Value {
        match &self.state {
            State::Installed(view) => {
                let mut object = report::hub(&view.hub);
                object["queue_count"] = view.queues.len().into();
                object["messages"] = self.depth().into();
                object
            }
            State::NotInstalled => json!({"name": self.name, "state": "not installed"}),
            State::Unreadable(error) => {
                json!({"name": self.name, "state": "unreadable", "error": error.to_string()})
            }
        }
    }
}
