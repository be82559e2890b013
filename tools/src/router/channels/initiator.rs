//! The thread that runs a queue manager's senders as its definitions say, and answers commands.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use iqr::hub::{Message, Reader, Select};
use iqr::mq::{Family, Manager};
use iqr::{Error, ErrorKind};
use serde_json::json;

use super::control::{self, Request};
use super::definition;
use crate::router::config::{Route, channel_title};
use crate::router::hubs::check_not_ended;
use crate::router::outgoing::{self, RunningRoute};
use crate::router::server::{Router, stop_routes};
use crate::router::status;
use crate::serving::halt::Halt;
use crate::serving::lock;
use crate::serving::log::{self, Throttle};

/// Nothing tells of a new definition, so it polls.
const LOOK_AGAIN: Duration = Duration::from_millis(200);

type ByChannel<T> = BTreeMap<String, T>;

pub struct Initiator {
    /// Of the queue manager.
    pub name: String,
    halt: Halt,
    /// Or why this router is not in charge of it.
    manager: Mutex<Result<Manager, String>>,
    has_tried: OnceLock<()>,
    /// Held while routes are being stopped and started.
    changing: Mutex<()>,
    routes: Mutex<ByChannel<Arc<RunningRoute>>>,
    /// The senders that should run and cannot, with the cause.
    held_back: Mutex<ByChannel<String>>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Initiator {
    pub fn start(router: &Arc<Router>, name: &str) -> Arc<Self> {
        let initiator = Arc::new(Self {
            name: name.into(),
            halt: Halt::default(),
            manager: Mutex::new(Err(String::new())),
            has_tried: OnceLock::new(),
            changing: Mutex::default(),
            routes: Mutex::default(),
            held_back: Mutex::default(),
            thread: Mutex::default(),
        });
        let (router, own) = (router.clone(), initiator.clone());
        let thread = thread::Builder::new().name("channels".into());
        match thread.spawn(move || own.run(&router)) {
            Ok(thread) => *lock(&initiator.thread) = Some(thread),
            Err(error) => initiator.note(Err(format!("cannot start a thread: {error}"))),
        }
        initiator
    }

    pub fn stop(&self, cause: &str) {
        self.halt.ask(cause);
        if let Some(thread) = lock(&self.thread).take() {
            let _ = thread.join();
        }
    }

    pub fn manager(&self) -> Option<Manager> {
        lock(&self.manager).clone().ok()
    }

    /// A peer may come while the hub is still being recovered.
    pub fn await_manager(&self) -> Result<Manager, String> {
        self.has_tried.wait();
        lock(&self.manager).clone()
    }

    pub fn routes(&self) -> Vec<Arc<RunningRoute>> {
        lock(&self.routes).values().cloned().collect()
    }

    pub fn held_back(&self) -> ByChannel<String> {
        lock(&self.held_back).clone()
    }

    /// Makes it look at the hub now.
    pub fn hurry(&self) {
        self.halt.hurry();
    }

    /// On return no sender has a queue that the router's file routes.
    pub fn follow_file(&self, router: &Arc<Router>) {
        if let Err(error) = self.catch_up(router) {
            log::general(error);
        }
        self.routes().iter().for_each(|running| running.hurry());
    }

    fn note(&self, news: Result<Manager, String>) {
        let (name, mut known) = (&self.name, lock(&self.manager));
        match &news {
            Ok(_) => log::general(format_args!("serving the channels of {name}")),
            Err(cause) if known.as_ref().err() == Some(cause) => {}
            Err(cause) => log::general(format_args!("not serving the channels of {name}: {cause}")),
        }
        *known = news;
        self.has_tried.get_or_init(|| ());
    }

    fn run(&self, router: &Arc<Router>) {
        let halt = &self.halt;
        loop {
            let (ended, commands) = match self.take_charge(router) {
                Ok((manager, mut commands)) => {
                    self.note(Ok(manager.clone()));
                    (self.serve(router, &manager, &mut commands), Some(commands))
                }
                Err(error) => (error.to_string(), None),
            };
            self.note(Err(ended.clone()));
            let changing = lock(&self.changing);
            let routes = std::mem::take(&mut *lock(&self.routes));
            stop_routes(&Vec::from_iter(routes.into_values()), &ended);
            // Only now may another router begin.
            drop((changing, commands));
            halt.sleep(Some(Instant::now() + LOOK_AGAIN), || halt.is_asked());
            if halt.is_asked() {
                return;
            }
        }
    }

    fn take_charge(&self, router: &Router) -> iqr::Result<(Manager, Reader)> {
        let manager = Manager::of(router.hubs.get(&self.name)?);
        match control::take_charge(manager.hub()) {
            Err(error) if error.kind() == ErrorKind::TooManyReaders => {
                Err(Error::new(error.kind(), "another router does"))
            }
            commands => Ok((manager, commands?)),
        }
    }

    /// Gives the cause of its end.
    fn serve(&self, router: &Arc<Router>, manager: &Manager, commands: &mut Reader) -> String {
        let (halt, watch) = (&self.halt, commands.watch());
        let (mut seen, mut lines) = (None, Throttle::default());
        let mut step = || {
            check_not_ended(commands)?;
            // In this order, so that an answer shows all that its asker has done.
            let request = commands.read(&Select::FIRST)?;
            let version = Some(manager.hub().record_version()?);
            if version != seen {
                match self.catch_up(router) {
                    Ok(()) => seen = version,
                    Err(error) if lines.allows() => log::general(error),
                    Err(_) => {}
                }
            }
            if let Some(request) = request {
                self.answer(router, manager, request);
            }
            let deadline = Instant::now() + LOOK_AGAIN;
            halt.watch(Some(&watch), Some(deadline), || {
                halt.is_asked() || halt.take_hurry()
            })
        };
        loop {
            if let Some(cause) = halt.cause() {
                return cause.into();
            }
            if let Err(error) = step() {
                return error.to_string();
            }
        }
    }

    fn answer(&self, router: &Arc<Router>, manager: &Manager, message: Message) {
        match Request::decode(&message) {
            Some(Request::Ping(channel)) => {
                let (router, manager, channel) = (router.clone(), manager.clone(), channel.into());
                // It may wait for the network.
                let ping = move || answer_ping(&router, &manager, channel, &message);
                let _ = thread::Builder::new().name("ping".into()).spawn(ping);
            }
            Some(Request::Hurry(channel)) => {
                lock(&self.routes).get(channel).inspect(|it| it.hurry());
                let answer = json!({"error": lock(&self.held_back).get(channel)});
                control::reply(manager.hub(), &message, &answer);
            }
            Some(Request::Status) => control::reply(manager.hub(), &message, &status::of(router)),
            None => {}
        }
    }

    /// Senders that stay as they are keep their connections.
    fn catch_up(&self, router: &Arc<Router>) -> iqr::Result<()> {
        let _changing = lock(&self.changing);
        let Some(manager) = self.manager() else {
            return Ok(());
        };
        let mut routes = lock(&self.routes).clone();
        let (wanted, held_back) = plan(router, &manager, |name| routes.contains_key(name))?;
        let leaving =
            routes.extract_if(.., |name, running| wanted.get(name) != Some(&running.route));
        let leaving = Vec::from_iter(leaving.map(|(_, running)| running));
        stop_routes(&leaving, "the channel has been stopped or changed");
        for (name, route) in wanted {
            routes
                .entry(name)
                .or_insert_with(|| RunningRoute::start(router, &route));
        }
        *lock(&self.routes) = routes;

        let mut known = lock(&self.held_back);
        for (channel, cause) in &held_back {
            if known.get(channel) != Some(cause) {
                let cause = format_args!("does not run: {cause}");
                log::line(&channel_title(channel), log::NONE, None, cause);
            }
        }
        *known = held_back;
        Ok(())
    }
}

/// The routes to run, and why the other senders that are due cannot. A transmission queue has one
/// sender: the one that has it already, if that is still wanted.
fn plan(
    router: &Router,
    manager: &Manager,
    is_running: impl Fn(&str) -> bool,
) -> iqr::Result<(ByChannel<Route>, ByChannel<String>)> {
    let settings = router.settings();
    let config = &settings.config;
    let routed = config.routes.iter().map(|it| (&it.hub, &it.queue));
    let of_file = routed.chain(config.polled.iter().map(|it| (&it.hub, &it.queue)));
    let of_file = of_file.filter(|(hub, _)| *hub == manager.name());
    let mut readers = BTreeMap::from_iter(
        of_file.map(|(_, queue)| (queue.clone(), "the router's file".to_owned())),
    );
    let mut channels = manager.list(Family::Channel)?;
    channels.sort_by_cached_key(|channel| !is_running(&channel.name));
    let (mut wanted, mut held_back) = (BTreeMap::new(), BTreeMap::new());
    for channel in channels {
        if !definition::is_due(manager, &channel)? {
            continue;
        }
        let route = definition::route(manager, &channel, settings.tls.is_some());
        let route = route.and_then(|route| match readers.get(&route.queue) {
            Some(reader) => Err(format!("{} is in use by {reader}", route.queue)),
            None => Ok(route),
        });
        match route {
            Ok(route) => {
                readers.insert(route.queue.clone(), format!("channel {}", channel.name));
                wanted.insert(channel.name, route);
            }
            Err(cause) => drop(held_back.insert(channel.name, cause)),
        }
    }
    Ok((wanted, held_back))
}

fn answer_ping(router: &Router, manager: &Manager, channel: String, request: &Message) {
    let has_tls = router.settings().tls.is_some();
    let reached = definition::find(manager, &channel)
        .and_then(|sender| definition::destination(&sender, has_tls))
        .and_then(|destination| outgoing::ping(router, &destination));
    let answer = match reached {
        Ok((address, partner)) => json!({"address": address.to_string(), "manager": partner}),
        Err(cause) => json!({"error": cause}),
    };
    control::reply(manager.hub(), request, &answer);
}
