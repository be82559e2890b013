//! A hub in folders of its own.
#![allow(dead_code, reason = "each test program uses a different part")]

#[path = "../../src/trials.rs"]
pub mod trials;

use std::path::PathBuf;

use iqr::hub::{Hub, HubConfig, Location, Outgoing, QueueConfig, Select};
use iqr::{ErrorKind, Result};
use tempfile::TempDir;

pub const HUB: &str = "PLANT";

pub struct Site {
    pub location: Location,
    _folders: [TempDir; 2],
}

impl Site {
    pub fn new() -> Self {
        Self::with(&HubConfig::default())
    }

    pub fn with(config: &HubConfig) -> Self {
        Self::in_folder(tempfile::tempdir().unwrap(), config)
    }

    /// For tests that sync a great deal and never ask what the disk kept.
    pub fn in_memory(config: &HubConfig) -> Self {
        Self::in_folder(tempfile::tempdir_in("/dev/shm").unwrap(), config)
    }

    fn in_folder(containers: TempDir, config: &HubConfig) -> Self {
        let regions = tempfile::tempdir_in("/dev/shm").unwrap();
        let location = Location {
            containers: containers.path().into(),
            regions: regions.path().into(),
        };
        Hub::create(&location, HUB, config).unwrap();
        Self {
            location,
            _folders: [containers, regions],
        }
    }

    pub fn attach(&self) -> Hub {
        Hub::attach(&self.location, HUB).unwrap()
    }

    pub fn attach_with(&self, queue: &str, config: &QueueConfig) -> Hub {
        let hub = self.attach();
        hub.add_queue(queue, config).unwrap();
        hub
    }

    /// What a reboot does, with no chance to close anything.
    pub fn lose_region(&self) {
        for region in std::fs::read_dir(&self.location.regions).unwrap() {
            std::fs::remove_file(region.unwrap().path()).unwrap();
        }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.location.containers.join(HUB).join(name)
    }
}

pub fn journaled() -> QueueConfig {
    QueueConfig {
        journaled: true,
        ..QueueConfig::default()
    }
}

pub fn write_all(hub: &Hub, queue: &str, bodies: &[&str]) {
    let writer = hub.writer(queue).unwrap();
    for body in bodies {
        writer.write(&Outgoing::new(body.as_bytes())).unwrap();
    }
}

pub fn drain(hub: &Hub, queue: &str) -> Vec<Vec<u8>> {
    let (mut reader, mut bodies) = (hub.reader(queue).unwrap(), Vec::new());
    while let Some(message) = reader
        .hold_with(&Select::FIRST, |delivery| delivery.to_message())
        .unwrap()
    {
        reader.acknowledge(message.header.sequence).unwrap();
        bodies.push(message.body);
    }
    bodies
}

pub fn drain_text(hub: &Hub, queue: &str) -> Vec<String> {
    drain(hub, queue)
        .into_iter()
        .map(|body| String::from_utf8(body).unwrap())
        .collect()
}

#[track_caller]
pub fn failure<T>(result: Result<T>) -> ErrorKind {
    result.err().expect("the call should have failed").kind()
}

/// Bytes that follow from `seed` alone.
pub fn body_of(seed: u64, bytes: usize) -> Vec<u8> {
    let mut body = vec![0; bytes];
    fastrand::Rng::with_seed(seed).fill(&mut body);
    body
}

pub fn seeds(default: std::ops::Range<u64>) -> std::ops::Range<u64> {
    trials::chosen_seeds().unwrap_or(default)
}
