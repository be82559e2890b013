//! The running router: starting, reloading and stopping.

use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};
use std::thread;

use iqr::hub::{Location, Timestamp};
use tokio::runtime::Handle;

use super::channels::Initiator;
use super::config::{Config, SERVICE_HUB};
use super::hubs::Hubs;
use super::incoming::{Door, Sessions};
use super::net;
use super::net::tls::Credentials;
use super::outgoing::{self, RunningRoute};
pub use super::wire::{host_name, node_name, short_name};
use crate::failure::{Failure, Outcome, Status};
use crate::human::counted;
use crate::serving::{Signals, allow_many_descriptors};
use crate::serving::{lock, log};

/// A file, and what it refers to.
pub struct Settings {
    pub config: Config,
    pub tls: Option<Arc<Credentials>>,
    pub node: String,
}

pub struct Router {
    pub name: String,
    pub started: Timestamp,
    pub runtime: Handle,
    pub hubs: Hubs,
    pub sessions: Sessions,
    /// Connections that were turned away.
    pub refused: AtomicU64,
    settings: Mutex<Arc<Settings>>,
    routes: Mutex<Vec<Arc<RunningRoute>>>,
    initiator: Mutex<Option<Arc<Initiator>>>,
}

impl Settings {
    pub fn new(config: Config) -> Outcome<Self> {
        let tls = config.tls.as_ref().map(Credentials::load).transpose();
        let tls = tls.map_err(|cause| Failure::new(Status::Failed, cause))?;
        let certified = tls.as_ref().and_then(|tls| tls.name.as_deref());
        let node = config.node.clone().or(certified.map(node_name));
        Ok(Self {
            node: node.unwrap_or_else(host_name),
            tls: tls.map(Arc::new),
            config,
        })
    }

    fn trusts_as(&self, other: &Self) -> bool {
        let authorities =
            |settings: &Self| settings.tls.as_ref().map(|tls| tls.authorities.clone());
        authorities(self) == authorities(other)
    }
}

impl Router {
    pub fn settings(&self) -> Arc<Settings> {
        lock(&self.settings).clone()
    }

    /// Those of the file.
    pub fn routes(&self) -> Vec<Arc<RunningRoute>> {
        lock(&self.routes).clone()
    }

    pub fn initiator(&self) -> Option<Arc<Initiator>> {
        lock(&self.initiator).clone()
    }

    /// Routes that stay as they are keep their connections.
    fn apply(self: &Arc<Self>, settings: Arc<Settings>, verb: &str) {
        let before = std::mem::replace(&mut *lock(&self.settings), settings.clone());
        let trusts_alike = settings.trusts_as(&before);
        self.sessions.review(&settings, trusts_alike);

        let wanted = &settings.config.routes;
        let stays = |running: &Arc<RunningRoute>| trusts_alike && wanted.contains(&running.route);
        let (staying, leaving): (Vec<_>, Vec<_>) = self.routes().into_iter().partition(stays);
        stop_routes(&leaving, "the file has changed");
        // A new route may need the queue that a poller has had.
        self.sessions.await_halted();
        let manager = settings.config.queue_manager.as_ref();
        match self.initiator() {
            Some(own) if trusts_alike && manager == Some(&own.name) => own.follow_file(self),
            former => {
                former.inspect(|former| former.stop("the file has changed"));
                *lock(&self.initiator) = manager.map(|name| Initiator::start(self, name));
            }
        }
        staying.iter().for_each(|running| running.hurry());
        let routes = wanted.iter().map(|route| {
            let running = staying.iter().find(|running| running.route == *route);
            running
                .cloned()
                .unwrap_or_else(|| RunningRoute::start(self, route))
        });
        *lock(&self.routes) = routes.collect();

        let config = &settings.config;
        let work = match &config.service {
            Some(service) => format!(
                "the hub {SERVICE_HUB} in {}",
                service.location.containers.display()
            ),
            None => format!(
                "{}, {} incoming and {} polled",
                counted(config.routes.len(), "route"),
                config.incoming.len(),
                config.polled.len(),
            ),
        };
        log::general(format_args!(
            "{verb} as node {} on port {}, with {work}",
            settings.node, config.port
        ));
        if let Some(warning) = settings.tls.as_ref().and_then(|tls| tls.warning()) {
            log::general(warning);
        }
        // Attaching may take as long as a recovery.
        let router = self.clone();
        let _ = thread::Builder::new().spawn(move || router.look_over_queues(&settings.config));
    }

    /// Logs what nobody would otherwise know until a peer came.
    fn look_over_queues(&self, config: &Config) {
        const MOST_LINES: usize = 20;
        let entrances = config
            .incoming
            .iter()
            .chain(&config.polled)
            .filter(|it| it.group.is_none());
        let problems = entrances.filter_map(|entrance| {
            let mut queues = entrance.dead_letters.iter().chain([&entrance.queue]);
            let found = self
                .hubs
                .get(&entrance.hub)
                .and_then(|hub| queues.try_for_each(|queue| hub.queue_info(queue).map(drop)));
            Some((&entrance.queue, found.err()?))
        });
        for polled in &config.polled {
            let hub = self.hubs.get(&polled.hub);
            let _ = hub.and_then(|hub| outgoing::point_out_leftovers(&hub, &polled.queue));
        }
        for (queue, error) in problems.take(MOST_LINES) {
            log::line(
                queue,
                log::NONE,
                None,
                format_args!("peers will be refused: {error}"),
            );
        }
    }
}

pub(super) fn stop_routes(routes: &[Arc<RunningRoute>], cause: &str) {
    routes.iter().for_each(|running| running.stop(cause));
    routes.iter().for_each(|running| running.join());
}

/// Returns after SIGTERM or SIGINT. `load` is called again at each SIGHUP.
pub fn run(name: &str, load: impl Fn() -> Outcome<Settings>) -> Outcome {
    let cannot_start = |cause: io::Error| Failure::io("start the router", &cause);
    let runtime = net::start().map_err(cannot_start)?;
    let mut signals = Signals::catch(&runtime).map_err(cannot_start)?;
    allow_many_descriptors();
    let settings = Arc::new(load()?);
    let location = match &settings.config.service {
        Some(service) => service.location.clone(),
        None => Location::from_env()?,
    };
    let router = Arc::new(Router {
        name: name.into(),
        started: Timestamp::now(),
        runtime,
        hubs: Hubs::new(location),
        sessions: Sessions::default(),
        refused: AtomicU64::new(0),
        settings: Mutex::new(settings.clone()),
        routes: Mutex::default(),
        initiator: Mutex::default(),
    });
    let mut door = Door::bind(&settings.config)?;
    router.apply(settings, "started");
    door.open(&router)?;

    while router.runtime.block_on(signals.asks_for_reload()) {
        let reloaded = load().and_then(|settings| {
            door.follow(&settings.config, &router)?;
            router.apply(Arc::new(settings), "reloaded");
            Ok(())
        });
        if let Err(Failure { cause, .. }) = reloaded {
            log::general(format_args!(
                "not reloaded, so the old settings hold: {cause}"
            ));
        }
    }
    drop(door);
    let cause = &format!("{} is stopping", router.settings().config.title());
    router.sessions.stop_all(cause);
    stop_routes(&router.routes(), cause);
    router.sessions.await_none();
    // Last, since another router may then take the channels over.
    router.initiator().inspect(|it| it.stop(cause));
    router.runtime.block_on(net::all_closed());
    log::general("stopped");
    log::flush();
    Ok(())
}
