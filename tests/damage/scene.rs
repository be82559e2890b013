//! A hub with a seeded history, what it should hold, and the means to put its files back.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use iqr::Result;
use iqr::hub::{Hub, HubConfig, Message, Outgoing, Properties, QueueConfig, Select};

use crate::common::{HUB, Site, body_of, journaled};

pub type Files = BTreeMap<String, Vec<u8>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Closed,
    /// The programs died, and the region is gone.
    Crash,
    /// The same, and the disk never got the file `synced`.
    PowerCut,
    RegionStays,
}

pub const ENDINGS: [Ending; 4] = [
    Ending::Closed,
    Ending::Crash,
    Ending::PowerCut,
    Ending::RegionStays,
];

#[derive(Debug, Clone, PartialEq)]
pub struct Queue {
    pub id: u64,
    pub config: QueueConfig,
    /// Journaled ones, in the order of reading.
    pub messages: Vec<Message>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Contents {
    pub queues: BTreeMap<String, Queue>,
    pub values: BTreeMap<Vec<u8>, Vec<u8>>,
}

impl Contents {
    pub fn of(hub: &Hub) -> Result<Self> {
        let mut contents = Self {
            values: hub.entries(b"")?.into_iter().collect(),
            ..Self::default()
        };
        for info in hub.queues()? {
            let mut messages = Vec::new();
            if !info.config.replicating {
                let mut browser = hub.browser(&info.name)?;
                while let Some(mut message) = browser.next_message()? {
                    (message.header.recovered, message.header.deliveries) = (false, 0);
                    messages.extend(message.header.durable.then_some(message));
                }
            }
            contents.queues.insert(
                info.name,
                Queue {
                    id: info.id,
                    config: info.config,
                    messages,
                },
            );
        }
        Ok(contents)
    }
}

pub struct Scene {
    pub site: Site,
    pub ending: Ending,
    pub confirmed: Contents,
    /// All that was ever confirmed: messages by queue id and sequence number, and values.
    pub every_message: HashMap<(u64, u64), Message>,
    pub every_value: Vec<(Vec<u8>, Vec<u8>)>,
    pub files: Files,
    region: Option<(PathBuf, Vec<u8>)>,
}

pub fn read_files(folder: &Path) -> Files {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap());
    entries
        .map(|entry| {
            (
                entry.file_name().into_string().unwrap(),
                fs::read(entry.path()).unwrap(),
            )
        })
        .collect()
}

fn overwrite(path: &Path, bytes: &[u8]) {
    let file = File::options().write(true).open(path).unwrap();
    file.write_all_at(bytes, 0).unwrap();
    file.set_len(bytes.len() as u64).unwrap();
}

const QUEUES: [&str; 3] = ["A", "B", "SLOW"];

impl Scene {
    /// A few KiB of records, with one of each kind of change.
    pub fn small(ending: Ending) -> Self {
        Self::new(1, ending, 128 << 10, 30, 40)
    }

    /// Some have been cleaned many times over, and some have bodies that only the journal holds.
    pub fn varied(seed: u64, ending: Ending) -> Self {
        let (limit, steps, longest) = [
            (128 << 10, 150, 1200),
            (0, 60, 600),
            (256 << 10, 100, 3000),
            (1 << 20, 30, 30_000),
        ][seed as usize / 4 % 4];
        Self::new(seed, ending, limit, steps, longest)
    }

    fn new(seed: u64, ending: Ending, limit: u64, steps: usize, longest: usize) -> Self {
        Self::with(
            &HubConfig {
                max_container_bytes: limit,
                ..HubConfig::default()
            },
            ending,
            |scene, hub| {
                let mut rng = Rng::with_seed(seed);
                for name in QUEUES.into_iter().chain(["DOOMED"]) {
                    hub.add_queue(name, &journaled()).unwrap();
                }
                let targets = vec!["A".into(), "B".into()];
                hub.add_queue(
                    "BOTH",
                    &QueueConfig {
                        replicating: true,
                        targets,
                        ..journaled()
                    },
                )
                .unwrap();
                hub.writer("DOOMED")
                    .unwrap()
                    .write(&Outgoing::new(b"deleted with its queue"))
                    .unwrap();
                for step in 0..steps {
                    scene.remember(hub);
                    if step == steps / 3 {
                        hub.delete_queue("DOOMED").unwrap();
                        hub.add_queue("LATE", &journaled()).unwrap();
                    }
                    take_step(hub, &mut rng, longest);
                }
            },
        )
    }

    pub fn with(config: &HubConfig, ending: Ending, history: impl FnOnce(&mut Self, &Hub)) -> Self {
        let site = Site::in_memory(config);
        let hub = site.attach();
        let (confirmed, every_message, every_value, files) = Default::default();
        let mut scene = Self {
            site,
            ending,
            confirmed,
            every_message,
            every_value,
            files,
            region: None,
        };
        history(&mut scene, &hub);
        scene.remember(&hub);
        let (region, mut files) = (hub.info().unwrap().region, read_files(&scene.folder()));
        drop(hub);
        match ending {
            Ending::Closed => assert!(Hub::remove_region(&scene.site.location, HUB).unwrap()),
            Ending::Crash => {}
            Ending::PowerCut => files.get_mut("synced").unwrap().clear(),
            Ending::RegionStays => {
                scene.region = Some((region.clone(), fs::read(&region).unwrap()))
            }
        }
        scene.files = if matches!(ending, Ending::Crash | Ending::PowerCut) {
            files
        } else {
            read_files(&scene.folder())
        };
        // A region is tied to the very files, so links must keep those alive.
        fs::create_dir(scene.kept("")).unwrap();
        fs::hard_link(scene.site.file("slots"), scene.kept("slots")).unwrap();
        if scene.region.is_some() {
            fs::hard_link(region, scene.kept("region")).unwrap();
        }
        scene.reset();
        scene
    }

    pub fn remember(&mut self, hub: &Hub) {
        self.confirmed = Contents::of(hub).unwrap();
        for queue in self.confirmed.queues.values() {
            for message in &queue.messages {
                self.every_message
                    .entry((queue.id, message.header.sequence))
                    .or_insert_with(|| message.clone());
            }
        }
        self.every_value.extend(self.confirmed.values.clone());
        self.every_value.sort();
        self.every_value.dedup();
    }

    pub fn folder(&self) -> PathBuf {
        self.site.location.containers.join(HUB)
    }

    fn kept(&self, name: &str) -> PathBuf {
        self.site.location.containers.join(".kept").join(name)
    }

    pub fn reset(&self) {
        self.lay_out(&self.files);
    }

    /// Makes these the container's files, and removes every other hub.
    pub fn lay_out(&self, files: &Files) {
        self.site.lose_region();
        for hub in fs::read_dir(&self.site.location.containers)
            .unwrap()
            .flatten()
        {
            if hub.file_name() != ".kept" {
                fs::remove_dir_all(hub.path()).unwrap();
            }
        }
        fs::create_dir(self.folder()).unwrap();
        for (name, bytes) in files {
            if name == "slots" {
                overwrite(&self.kept(name), bytes);
                fs::hard_link(self.kept(name), self.site.file(name)).unwrap();
            } else {
                fs::write(self.site.file(name), bytes).unwrap();
            }
        }
        if let Some((path, bytes)) = &self.region {
            overwrite(&self.kept("region"), bytes);
            fs::hard_link(self.kept("region"), path).unwrap();
        }
    }
}

fn take_step(hub: &Hub, rng: &mut Rng, longest: usize) {
    let (body, id) = (
        body_of(rng.u64(..), rng.usize(..longest)),
        rng.u32(..).to_le_bytes(),
    );
    let properties = Properties {
        message_id: &id[..rng.usize(..3) * 2],
        message_type: rng.u16(..3),
        ..Properties::default()
    };
    let message = Outgoing {
        priority: rng.u8(..3),
        pinned: rng.bool(),
        properties,
        ..Outgoing::new(&body)
    };
    let (name, writer) = (QUEUES[rng.usize(..2)], |name| hub.writer(name).unwrap());
    let mut reader = hub.reader(name).unwrap();
    let choice = if hub.queue_info(name).unwrap().depth > 5 {
        0
    } else {
        rng.u8(..12)
    };
    match choice {
        0..=2 => {
            let order = [iqr::hub::Order::Priority, Select::FIRST.order][rng.usize(..2)];
            if let Some(taken) = reader
                .read(&Select {
                    order,
                    ..Select::FIRST
                })
                .unwrap()
            {
                reader.acknowledge(taken.header.sequence).unwrap();
            }
        }
        3 | 4 => {
            let mut transaction = hub.transaction();
            if let Some(taken) = reader.read(&Select::FIRST).unwrap() {
                transaction
                    .acknowledge(&mut reader, taken.header.sequence)
                    .unwrap();
            }
            transaction.write(&writer("A"), &message).unwrap();
            transaction
                .write(&writer("B"), &Outgoing::new(&id))
                .unwrap();
            transaction.set(&[b'k', rng.u8(b'0'..b'3')], &id).unwrap();
            transaction.commit().unwrap();
        }
        5 => hub
            .modify_queue(name, |config| config.description = format!("{id:?}"))
            .unwrap(),
        6 => drop(
            writer(name)
                .write(&Outgoing {
                    durable: Some(false),
                    ..message
                })
                .unwrap(),
        ),
        7 => drop(writer("BOTH").write(&message).unwrap()),
        8 => drop(
            writer("SLOW")
                .write(&Outgoing {
                    body: &body[..body.len() / 8],
                    ..message
                })
                .unwrap(),
        ),
        _ => drop(writer(name).write(&message).unwrap()),
    }
}
