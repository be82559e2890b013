//! One run of a scenario on a hub of its own, and the judging of what it leaves.

use std::panic::{self, AssertUnwindSafe};

use fastrand::Rng;
use tempfile::TempDir;

use super::scenarios::{self, HUB, Scenario};
use crate::ErrorKind;
use crate::hub::{Hub, HubConfig, Location, Order, Outgoing, QueueConfig, Reader, Select};
use crate::region::death::{self, Death, Point};

/// All that a user can see of a hub.
#[derive(Debug, Clone, PartialEq)]
struct Contents {
    config: HubConfig,
    time_offset: i64,
    value: Option<Vec<u8>>,
    queues: Vec<(String, QueueConfig, Vec<Stored>)>,
}

/// A sequence number, whether the message is durable, and its body's checksum.
type Stored = (u64, bool, u32);

impl Contents {
    fn of(hub: &Hub) -> Self {
        let queues = hub.queues().unwrap().into_iter().map(|info| {
            let mut browser = hub.browser(&info.name).ok();
            let messages: Vec<_> = std::iter::from_fn(|| browser.as_mut()?.next_message().unwrap())
                .map(|message| {
                    (
                        message.header.sequence,
                        message.header.durable,
                        crc32fast::hash(&message.body),
                    )
                })
                .collect();
            assert_eq!(
                (info.depth, info.connections.len()),
                (messages.len() as u64, 0)
            );
            (info.name, info.config, messages)
        });
        Self {
            queues: queues.collect(),
            config: hub.info().unwrap().config,
            time_offset: hub.time_offset(),
            value: hub.get(b"key").unwrap(),
        }
    }

    fn durable(mut self) -> Self {
        for (_, _, messages) in &mut self.queues {
            messages.retain(|&(_, durable, _)| durable);
        }
        self
    }
}

pub struct Site {
    pub location: Location,
    _folder: TempDir,
}

impl Site {
    pub fn new() -> Self {
        let folder = tempfile::tempdir_in("/dev/shm").unwrap();
        let location = Location {
            containers: folder.path().join("hubs"),
            regions: folder.path().join("regions"),
        };
        Self {
            location,
            _folder: folder,
        }
    }

    fn attach(&self) -> Option<Hub> {
        match Hub::attach(&self.location, HUB) {
            Err(error) if error.kind() == ErrorKind::HubNotFound => None,
            hub => Some(hub.unwrap()),
        }
    }

    /// Making or destroying a hub clears away what a dead maker or destroyer has left.
    fn check_no_file_is_left(&self) {
        if self.attach().is_none() {
            Hub::create(&self.location, HUB, &HubConfig::default()).unwrap();
        }
        Hub::destroy(&self.location, HUB).unwrap();
        for folder in [&self.location.containers, &self.location.regions] {
            let left: Vec<_> = std::fs::read_dir(folder).into_iter().flatten().collect();
            assert!(left.is_empty(), "{left:?} leaked");
        }
    }
}

fn repair(hub: &Hub) {
    death::may_come();
    hub.queues().unwrap();
    hub.sync().unwrap();
    hub.check().unwrap();
}

/// Every message can be read by priority, and then the whole of each limit is free.
fn check_still_works(hub: &Hub) {
    let by_priority = Select {
        order: Order::Priority,
        ..Select::FIRST
    };
    for info in hub.queues().unwrap() {
        let Ok(mut reader) = hub.reader(&info.name).map(Reader::ignoring_delivery_limit) else {
            continue;
        };
        for _ in 0..info.depth {
            let message = reader.hold_with(&by_priority, |delivery| delivery.to_message());
            reader
                .acknowledge(message.unwrap().unwrap().header.sequence)
                .unwrap();
        }
        let writer = hub.writer(&info.name).unwrap();
        for sequence in (info.last_sequence + 1..).take(info.config.max_messages as usize) {
            assert_eq!(
                writer.write(&Outgoing::new(&[0; 300])).unwrap(),
                Some(sequence)
            );
            assert_eq!(
                reader
                    .read(&Select::FIRST)
                    .unwrap()
                    .unwrap()
                    .header
                    .sequence,
                sequence
            );
        }
    }
    hub.check().unwrap();
}

/// What a scenario may leave: the hub as it was, or as the whole operation leaves it.
pub struct Outcomes<'a> {
    scenario: &'a Scenario,
    before: Option<Contents>,
    after: Option<Contents>,
}

impl<'a> Outcomes<'a> {
    /// With the points that the operation passes.
    pub fn of(scenario: &'a Scenario) -> (Self, Vec<Point>) {
        let outcome = |operation: &mut dyn FnMut(&Location)| {
            let site = Site::new();
            let _survivor = scenarios::prepare(scenario, &site.location);
            operation(&site.location);
            site.attach().as_ref().map(Contents::of)
        };
        let mut points = Vec::new();
        let before = outcome(&mut |_| ());
        let after =
            outcome(&mut |location| points = death::points_passed_by(|| scenario.run(location)));
        (
            Self {
                scenario,
                before,
                after,
            },
            points,
        )
    }

    /// The first death strikes the operation and a second its repair. Gives the name of the last
    /// one's point, and the points of the repair after it; `None` if that death never came.
    pub fn after(&self, deaths: &[Death], rng: &mut Rng) -> Option<(String, Vec<Point>)> {
        let judged = panic::catch_unwind(AssertUnwindSafe(|| self.judge(deaths, rng)));
        judged.unwrap_or_else(|_| panic!("`{}` after {deaths:?}", self.scenario.name))
    }

    fn judge(&self, deaths: &[Death], rng: &mut Rng) -> Option<(String, Vec<Point>)> {
        let site = Site::new();
        let (location, scenario) = (&site.location, self.scenario);
        let survivor = scenarios::prepare(scenario, location);
        let mut name = death::strike(deaths[0], || scenario.run(location));
        let died = name.is_some();
        if let Some(&second) = deaths.get(1) {
            name = death::strike(
                second,
                AssertUnwindSafe(|| site.attach().iter().for_each(repair)),
            );
        }
        let mut hub = survivor.or_else(|| site.attach());
        let points = death::points_passed_by(|| hub.iter().for_each(repair));
        let found = hub.as_ref().map(Contents::of);
        assert!(
            found == self.after || died && found == self.before,
            "a state in between: {found:?}"
        );
        if let Some(found) = found.filter(|_| rng.u8(..4) == 0) {
            drop(hub);
            Hub::remove_region(location, HUB).unwrap();
            hub = site.attach();
            assert_eq!(hub.as_ref().map(Contents::of), Some(found.durable()));
        }
        hub.into_iter().for_each(|hub| check_still_works(&hub));
        site.check_no_file_is_left();
        Some((name?, points))
    }
}
