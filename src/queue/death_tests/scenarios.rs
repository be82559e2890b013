//! The operations that are cut short. Each changes what users see at most once.

use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::time::Duration;

use crate::hub::{
    Hub, HubConfig, Location, Move, Order, Outgoing, Properties, QueueConfig, Reader, Select,
    Timestamp,
};
use crate::journal::disk::Folder;
use crate::journal::manifest::segment_name;
use crate::journal::{Journal, NOTED_TALLIES, Tally};
use crate::queue::Core;
use crate::queue::commit::Commit;
use crate::queue::indexing::SHALLOW_MESSAGES;
use crate::queue::records::{RecordChange, Space};
use crate::region::death::{self, may_come};
use crate::sys::kept::KeptFile;

pub const HUB: &str = "HUB";
pub const BY_PRIORITY: Select<'_> = Select {
    order: Order::Priority,
    ..Select::FIRST
};

enum Operation {
    /// Beside an attachment that survives. It connects, and then calls `may_come`.
    Attached(fn(&Hub)),
    /// With nobody attached.
    Alone(fn(&Location)),
}

pub struct Scenario {
    pub name: &'static str,
    setup: fn(&Hub),
    /// For when nobody is attached any more.
    last_setup: fn(&Location),
    operation: Operation,
    /// Files in which even the quick run spares no passing of a point.
    pub every_death_in: &'static [&'static str],
}

impl Scenario {
    const fn attached(name: &'static str, operation: fn(&Hub)) -> Self {
        Self {
            name,
            setup: |_| (),
            last_setup: |_| (),
            operation: Operation::Attached(operation),
            every_death_in: &[],
        }
    }

    const fn alone(
        name: &'static str,
        last_setup: fn(&Location),
        operation: fn(&Location),
    ) -> Self {
        Self {
            last_setup,
            operation: Operation::Alone(operation),
            ..Self::attached(name, |_| ())
        }
    }

    const fn after(self, setup: fn(&Hub)) -> Self {
        Self { setup, ..self }
    }

    const fn thorough_in(self, every_death_in: &'static [&'static str]) -> Self {
        Self {
            every_death_in,
            ..self
        }
    }

    pub fn run(&self, location: &Location) {
        match self.operation {
            Operation::Attached(operation) => operation(&Hub::attach(location, HUB).unwrap()),
            Operation::Alone(operation) => {
                may_come();
                operation(location);
            }
        }
    }
}

fn small() -> HubConfig {
    HubConfig {
        max_container_bytes: 256 << 10,
        max_region_bytes: 1 << 20,
        ..HubConfig::default()
    }
}

fn limited(journaled: bool, max_messages: u64) -> QueueConfig {
    QueueConfig {
        journaled,
        max_messages,
        ..QueueConfig::default()
    }
}

/// Gives the attachment that survives, if the scenario has one.
pub fn prepare(scenario: &Scenario, location: &Location) -> Option<Hub> {
    Hub::create(location, HUB, &small()).unwrap();
    let hub = Hub::attach(location, HUB).unwrap();
    let volatile = QueueConfig {
        volatile: true,
        ..limited(true, 3)
    };
    for (name, config) in [
        ("DISK", limited(true, 5)),
        ("MEMORY", limited(false, 5)),
        ("VOLATILE", volatile),
    ] {
        hub.add_queue(name, &config).unwrap();
        let writer = hub.writer(name).unwrap();
        // The first message has a chunk to itself, and the last leaves room for one short one.
        for (priority, bytes) in [
            (0, if config.journaled { 700 } else { 20_000 }),
            (9, 800),
            (5, 10),
        ] {
            writer
                .write(&Outgoing {
                    priority,
                    ..Outgoing::new(&vec![priority; bytes])
                })
                .unwrap();
        }
    }
    (scenario.setup)(&hub);
    let survivor = Some(hub).filter(|_| matches!(scenario.operation, Operation::Attached(_)));
    (scenario.last_setup)(location);
    survivor
}

fn write(hub: &Hub, queue: &str, message: &Outgoing<'_>) {
    let writer = hub.writer(queue).unwrap();
    may_come();
    writer.write(message).unwrap();
}

fn take(reader: &mut Reader, select: &Select<'_>) -> u64 {
    reader.read(select).unwrap().unwrap().header.sequence
}

fn consume(hub: &Hub, queue: &str, select: &Select<'_>) {
    let mut reader = hub.reader(queue).unwrap();
    may_come();
    let sequence = take(&mut reader, select);
    reader.acknowledge(sequence).unwrap();
}

fn hold_and_leave(hub: &Hub, queue: &str, count: usize) {
    let mut reader = hub.reader(queue).unwrap();
    may_come();
    for _ in 0..count {
        take(&mut reader, &BY_PRIORITY);
    }
}

fn with_id(id: &[u8]) -> Outgoing<'_> {
    Outgoing {
        priority: id[0] % 2,
        properties: Properties {
            correlation_id: id,
            ..Properties::default()
        },
        ..Outgoing::new(id)
    }
}

/// A queue whose index has two keys for each of `indexed` messages, and lacks `more`.
fn indexed_queue(hub: &Hub, indexed: u16, more: u16) {
    hub.add_queue("LONG", &QueueConfig::default()).unwrap();
    let (writer, browser) = (hub.writer("LONG").unwrap(), hub.browser("LONG").unwrap());
    for number in 0..indexed + more {
        writer.write(&with_id(&number.to_le_bytes())).unwrap();
        for select in [
            BY_PRIORITY,
            Select {
                correlation_id: b"?",
                ..Select::FIRST
            },
        ] {
            (number + 1 == indexed).then(|| browser.peek_with(&select, |_| Ok(())).unwrap());
        }
    }
}

/// The first message in its chunk has gone, and `depth` follow it.
fn plain_queue(hub: &Hub, name: &str, depth: u64) {
    hub.add_queue(name, &QueueConfig::default()).unwrap();
    let (writer, mut reader) = (hub.writer(name).unwrap(), hub.reader(name).unwrap());
    for _ in 0..=depth {
        writer.write(&Outgoing::new(b"plain")).unwrap();
    }
    let first = take(&mut reader, &Select::FIRST);
    reader.acknowledge(first).unwrap();
}

fn transact(hub: &Hub) {
    let (mut reader, mut transaction) = (hub.reader("DISK").unwrap(), hub.transaction());
    for name in ["MEMORY", "VOLATILE"] {
        let sequence = take(&mut reader, &Select::FIRST);
        transaction.acknowledge(&mut reader, sequence).unwrap();
        transaction
            .write_reserving(&hub.writer(name).unwrap(), &Outgoing::new(b"moved"))
            .unwrap();
    }
    transaction.set(b"key", b"value").unwrap();
    may_come();
    transaction.commit().unwrap();
}

fn add_expired(hub: &Hub) {
    let properties = Properties {
        expires: Some(Timestamp(1)),
        ..Properties::default()
    };
    write(
        hub,
        "DISK",
        &Outgoing {
            properties,
            ..Outgoing::new(b"late")
        },
    );
}

fn clean(hub: &Hub) {
    let core = hub.core();
    core.journal.start_next_segment().unwrap();
    may_come();
    core.journal.start_next_segment().unwrap();
    core.clean_until(|| false).unwrap();
    assert!(core.journal.manifest().unwrap().segments[0].number > 3);
}

fn fail_to_commit(hub: &Hub) {
    let Core {
        region, journal, ..
    } = hub.core();
    let anchor = KeptFile::open(journal.disk().folder().join("slots")).unwrap();
    let nowhere = Arc::new(Folder::new(
        journal.disk().folder().join("nowhere"),
        Arc::new(anchor),
    ));
    let core = Core::new(
        region.clone(),
        Journal::new(region.clone(), nowhere, journal.limits),
    );
    may_come();
    core.set_time_offset(1).unwrap_err();
}

fn lose_region(location: &Location) {
    std::fs::remove_dir_all(&location.regions).unwrap();
}

fn tear_tail(location: &Location) {
    let end = Hub::attach(location, HUB).unwrap().core().journal.end();
    let path = location
        .containers
        .join(HUB)
        .join(segment_name(end.segment()));
    let file = std::fs::File::options().write(true).open(path).unwrap();
    file.write_all_at(b"IQRr torn", end.offset() + 64).unwrap();
    lose_region(location);
}

/// Leaves a reader that holds a message, a reservation and a temporary queue.
fn leave_a_corpse(hub: &Hub) {
    let info = hub.info().unwrap();
    let location = Location {
        containers: info.container.parent().unwrap().into(),
        regions: info.region.parent().unwrap().into(),
    };
    assert!(death::strikes_in_child(|| {
        let hub = Hub::attach(&location, HUB).unwrap();
        hub.add_queue(
            "GONE",
            &QueueConfig {
                temporary: true,
                ..QueueConfig::default()
            },
        )
        .unwrap();
        let (mut reader, writer) = (hub.reader("MEMORY").unwrap(), hub.writer("MEMORY").unwrap());
        let _reserved = (take(&mut reader, &BY_PRIORITY), writer.reserve(1).unwrap());
        death::after(0);
    }));
}

pub const SCENARIOS: &[Scenario] = &[
    Scenario::alone("recovery", tear_tail, |location| {
        drop(Hub::attach(location, HUB).unwrap())
    })
    .after(|hub| {
        transact(hub);
        clean(hub);
        write(hub, "DISK", &Outgoing::new(b"after the move"));
    }),
    Scenario::attached("an index that grows a level", |hub| {
        hold_and_leave(hub, "LONG", 1)
    })
    .after(|hub| indexed_queue(hub, 440, 60)),
    Scenario::attached("an index that empties", |hub| {
        hold_and_leave(hub, "LONG", 110)
    })
    .after(|hub| indexed_queue(hub, 110, 0)),
    Scenario::attached("an indexed read", |hub| consume(hub, "LONG", &BY_PRIORITY))
        .after(|hub| indexed_queue(hub, 3, 1))
        .thorough_in(&["tree.rs", "index.rs"]),
    Scenario::attached("a write that indexes a deep queue", |hub| {
        let body = [1; 20_000];
        write(
            hub,
            "DEEP",
            &Outgoing {
                body: &body,
                ..with_id(b"id")
            },
        )
    })
    .after(|hub| plain_queue(hub, "DEEP", SHALLOW_MESSAGES)),
    Scenario::attached("a write in the fast lane", |hub| {
        write(hub, "FAST", &Outgoing::new(b"fast"))
    })
    .after(|hub| plain_queue(hub, "FAST", 1))
    .thorough_in(&["lane.rs", "writing.rs"]),
    Scenario::attached("a read in the fast lane", |hub| {
        consume(hub, "FAST", &Select::FIRST)
    })
    .after(|hub| plain_queue(hub, "FAST", 2))
    .thorough_in(&["lane.rs", "states.rs"]),
    Scenario::attached("a read in the fast lane that acknowledges", |hub| {
        let mut reader = hub.reader("FAST").unwrap();
        may_come();
        take(&mut reader, &Select::FIRST);
    })
    .after(|hub| {
        plain_queue(hub, "FAST", 2);
        hub.modify_queue("FAST", |config| config.auto_acknowledge = true)
            .unwrap();
    })
    .thorough_in(&["lane.rs", "states.rs"]),
    Scenario::attached("a read that finds a mixed queue empty", |hub| {
        let mut reader = hub.reader("LONG").unwrap();
        may_come();
        assert!(reader.read(&BY_PRIORITY).unwrap().is_none());
    })
    .after(|hub| {
        indexed_queue(hub, 2, 0);
        (0..2).for_each(|_| consume(hub, "LONG", &BY_PRIORITY));
    })
    .thorough_in(&["indexing.rs", "index.rs"]),
    Scenario::attached("a short write", |hub| write(hub, "MEMORY", &with_id(b"id")))
        .thorough_in(&["writing.rs"]),
    Scenario::attached("a long write", |hub| {
        write(hub, "MEMORY", &Outgoing::new(&[1; 70_000]))
    }),
    Scenario::attached("a write that evicts", |hub| {
        write(hub, "VOLATILE", &Outgoing::new(&[1; 9000]))
    })
    .thorough_in(&["append.rs", "states.rs"]),
    Scenario::attached("a purge", |hub| {
        may_come();
        hub.purge("DISK", 0..=u64::MAX, |_| ()).unwrap();
    }),
    Scenario::attached("a move", |hub| {
        let two = Move {
            max_messages: 2,
            ..Move::ALL
        };
        may_come();
        hub.move_messages("DISK", "MEMORY", &two, |_| ()).unwrap();
    }),
    Scenario::attached("a read that sets a message aside", |hub| {
        let mut reader = hub.reader("DISK").unwrap();
        may_come();
        reader.peek_with(&Select::FIRST, |_| Ok(())).unwrap();
    })
    .after(|hub| {
        let limit = |config: &mut QueueConfig| {
            (config.max_deliveries, config.dead_letters) = (1, "VOLATILE".into());
        };
        hub.modify_queue("DISK", limit).unwrap();
        take(&mut hub.reader("DISK").unwrap(), &Select::FIRST);
    }),
    Scenario::attached("a write longer than a segment", |hub| {
        write(hub, "DISK", &Outgoing::new(&[1; 20_000]))
    }),
    Scenario::attached("a write that finds no room", |hub| {
        let writer = hub.writer("MEMORY").unwrap();
        may_come();
        writer.write(&Outgoing::new(&vec![1; 1 << 20])).unwrap_err();
    }),
    Scenario::attached("a write that wakes a reader", |hub| {
        hub.core()
            .queue(2)
            .unwrap()
            .published()
            .sleepers
            .join(&hub.core().region, 0);
        write(hub, "MEMORY", &Outgoing::new(b"awake"));
    }),
    Scenario::attached("a replicated write", |hub| {
        write(hub, "BOTH", &Outgoing::new(b"twice"))
    })
    .after(|hub| {
        let targets = vec!["DISK".into(), "MEMORY".into()];
        hub.add_queue(
            "BOTH",
            &QueueConfig {
                replicating: true,
                targets,
                ..QueueConfig::default()
            },
        )
        .unwrap();
    }),
    Scenario::attached("a read", |hub| consume(hub, "MEMORY", &Select::FIRST))
        .thorough_in(&["states.rs", "reading.rs"]),
    Scenario::attached("a journaled read", |hub| consume(hub, "DISK", &BY_PRIORITY))
        .thorough_in(&["states.rs", "append.rs"]),
    Scenario::attached("a read beside another", |hub| {
        let _other = hub.reader("DISK").unwrap();
        consume(hub, "DISK", &Select::FIRST);
    }),
    Scenario::attached("holding and leaving", |hub| hold_and_leave(hub, "DISK", 3))
        .thorough_in(&["states.rs"]),
    Scenario::attached("expiry", |hub| {
        may_come();
        hub.queue_info("DISK").unwrap();
    })
    .after(add_expired),
    Scenario::attached("the first message that expires", add_expired),
    Scenario::attached("a transaction", transact).thorough_in(&["append.rs", "apply.rs"]),
    Scenario::attached("connecting", |hub| {
        may_come();
        let _connections = (
            hub.writer("NEW").unwrap(),
            hub.reader("DISK").unwrap(),
            hub.browser("DISK").unwrap(),
        );
        hub.exclusive_reader("NEW").unwrap().retire().unwrap();
        let queue = hub.core().queue(1).unwrap();
        queue.abandon(queue.connect_reader(false).unwrap()).unwrap();
    })
    .after(|hub| assert!(hub.add_queue("NEW", &limited(false, 1)).unwrap())),
    Scenario::attached("a write that fills the container", |hub| {
        let writer = hub.writer("DISK").unwrap();
        may_come();
        writer.write(&Outgoing::new(&[1; 250_000])).unwrap_err();
    }),
    Scenario::attached("a commit that the disk refuses", fail_to_commit),
    Scenario::attached("a commit over many segments", |hub| {
        let mut tally = Tally::default();
        (0..=NOTED_TALLIES as u32).for_each(|segment| tally.add(segment, 0));
        may_come();
        hub.core()
            .journal
            .lock()
            .unwrap()
            .commit(None, Vec::new(), &tally)
            .unwrap();
    }),
    Scenario::attached("a reservation", |hub| {
        may_come();
        drop(hub.writer("MEMORY").unwrap().reserve(1).unwrap());
    }),
    Scenario::attached("clearing up after the dead", |hub| {
        may_come();
        hub.core().tidy().unwrap();
        hub.queues().unwrap();
    })
    .after(leave_a_corpse),
    Scenario::attached("adding a queue", |hub| {
        may_come();
        hub.add_queue("NEW", &limited(true, 2)).unwrap();
    }),
    Scenario::attached("adding a temporary queue", |hub| {
        may_come();
        hub.add_queue(
            "NEW",
            &QueueConfig {
                temporary: true,
                ..QueueConfig::default()
            },
        )
        .unwrap();
    }),
    Scenario::attached("modifying a queue", |hub| {
        may_come();
        hub.modify_queue("DISK", |config| {
            (config.max_messages, config.max_bytes) = (4, 9000)
        })
        .unwrap();
    }),
    Scenario::attached("deleting a queue", |hub| {
        may_come();
        hub.delete_queue("DISK").unwrap();
    })
    .thorough_in(&["append.rs", "directory.rs"]),
    Scenario::attached("cleaning after a death in a deletion", clean).after(|hub| {
        hub.add_queue("GONE", &limited(true, 1)).unwrap();
        write(hub, "GONE", &Outgoing::new(b"never read"));
        let core = hub.core();
        let mut commit = Commit::new(core);
        let removal = RecordChange::remove(Space::Queues, b"GONE").unwrap();
        commit.change_record(&removal).unwrap();
        commit.end(core.queue(4).unwrap());
        commit.run().unwrap();
        core.region
            .header()
            .directory
            .lock
            .acquire(&core.region)
            .unwrap()
            .spoil();
    }),
    Scenario::attached("deleting a queue in use", |hub| {
        let _writer = hub.writer("MEMORY").unwrap();
        may_come();
        hub.delete_queue("MEMORY").unwrap();
    }),
    Scenario::attached("setting the time", |hub| {
        may_come();
        hub.set_time_offset(-5).unwrap();
        hub.reset_counters().unwrap();
    }),
    Scenario::attached("cleaning", clean).thorough_in(&["cleaner.rs"]),
    Scenario::alone("a segment in a new region", lose_region, |location| {
        Hub::attach(location, HUB)
            .unwrap()
            .core()
            .journal
            .start_next_segment()
            .unwrap();
    }),
    Scenario::alone(
        "removing the region",
        |_| (),
        |location| assert!(Hub::remove_region(location, HUB).unwrap()),
    ),
    Scenario::alone("configuring", lose_region, |location| {
        Hub::configure(
            location,
            HUB,
            &HubConfig {
                loss_window: Duration::from_secs(9),
                ..small()
            },
        )
        .unwrap();
    }),
    Scenario::alone(
        "destroying",
        |_| (),
        |location| Hub::destroy(location, HUB).unwrap(),
    ),
    Scenario::alone(
        "creating",
        |location| Hub::destroy(location, HUB).unwrap(),
        |location| Hub::create(location, HUB, &small()).unwrap(),
    ),
];
