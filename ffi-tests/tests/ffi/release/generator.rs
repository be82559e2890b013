//! Makes the hub, backup and listing of a new format. The manual says when to run it.

use std::fs;
use std::path::Path;
use std::time::Duration;

use iqr::hub::{Hub, HubConfig, Outgoing, Properties, QueueConfig, Select, Timestamp};

use super::stored::{HUB, SERVER_HUB, copy_folder, listing};
use crate::installation::{Linking, quietly, source};
use crate::sandbox::Sandbox;
use crate::{mqi, pams, services};

/// No test will live to see a message expire.
const CENTURIES: Duration = Duration::from_secs(400 * 365 * 86_400);

fn add_queues(hub: &Hub) {
    let journaled = QueueConfig {
        journaled: true,
        ..QueueConfig::default()
    };
    let limited = QueueConfig {
        description: "Every limit, é".into(),
        max_messages: 1000,
        max_bytes: 200_000,
        max_message_bytes: 30_000,
        max_readers: 3,
        ..journaled.clone()
    };
    for (name, config) in [
        ("LIMITED", limited),
        (
            "VOLATILE",
            QueueConfig {
                volatile: true,
                max_messages: 2,
                ..journaled.clone()
            },
        ),
        (
            "TIMED",
            QueueConfig {
                timed: true,
                stale_after: CENTURIES,
                ..journaled.clone()
            },
        ),
        (
            "READER",
            QueueConfig {
                reader_only: true,
                ..journaled.clone()
            },
        ),
        (
            "ACKREAD",
            QueueConfig {
                auto_acknowledge: true,
                ..journaled.clone()
            },
        ),
        ("memory, ü", QueueConfig::default()),
        (
            "TEMPORARY",
            QueueConfig {
                temporary: true,
                ..QueueConfig::default()
            },
        ),
        (
            "COPIES",
            QueueConfig {
                replicating: true,
                targets: vec!["TIMED".into(), "memory, ü".into()],
                ..journaled.clone()
            },
        ),
        ("BUSY", journaled.clone()),
        ("EMPTIED", journaled.clone()),
        ("DELETED", journaled),
    ] {
        hub.add_queue(name, &config).unwrap();
    }
}

fn write(hub: &Hub, queue: &str, message: Outgoing<'_>) {
    hub.writer(queue).unwrap().write(&message).unwrap();
}

fn take(hub: &Hub, queue: &str, count: usize) {
    let (mut reader, mut transaction) = (hub.reader(queue).unwrap(), hub.transaction());
    for _ in 0..count {
        let sequence = reader
            .read(&Select::FIRST)
            .unwrap()
            .unwrap()
            .header
            .sequence;
        transaction.acknowledge(&mut reader, sequence).unwrap();
    }
    transaction.commit().unwrap();
}

/// Once before the cleaner runs and once after, so that each is both moved and put.
fn write_one_of_each(hub: &Hub, round: &[u8]) {
    let properties = Properties {
        source_node: b"SOURCE",
        destination_node: b"DEST",
        message_type: 0xBEEF,
        first_written: Some(Timestamp(800_000_000_123_456_789)),
        expires: Some(Timestamp(CENTURIES.as_nanos() as u64)),
        message_id: round,
        correlation_id: &[0, 255, 1],
        reply_to: b"REPLIES",
        tag: 77,
        tagged: b"an API's own",
        reason: b"too long",
        origin: &[7; 24],
    };
    write(
        hub,
        "LIMITED",
        Outgoing {
            priority: 99,
            pinned: true,
            properties,
            ..Outgoing::new(round)
        },
    );
    write(
        hub,
        "LIMITED",
        Outgoing {
            durable: Some(false),
            ..Outgoing::new(b"leaves a gap")
        },
    );
    write(
        hub,
        "LIMITED",
        Outgoing {
            priority: 1,
            ..Outgoing::default()
        },
    );
    write(
        hub,
        "memory, ü",
        Outgoing {
            durable: Some(true),
            ..Outgoing::new(round)
        },
    );
    for queue in [
        "VOLATILE", "VOLATILE", "VOLATILE", "ACKREAD", "COPIES", "DELETED",
    ] {
        write(hub, queue, Outgoing::new(round));
    }
    let mut transaction = hub.transaction();
    transaction
        .write(
            &hub.writer("TIMED").unwrap(),
            &Outgoing::new(b"with values"),
        )
        .unwrap();
    transaction.set(round, &[0, 1, 254, 255]).unwrap();
    transaction.set(b"replaced", round).unwrap();
    transaction.commit().unwrap();
}

#[test]
#[ignore = "writes into the checkout"]
fn generate() {
    let sandbox = Sandbox::new();
    sandbox.create_hub(HUB, |config| {
        *config = HubConfig {
            max_container_bytes: 256 << 10,
            max_region_bytes: 64 << 20,
            max_queues: 500,
            loss_window: Duration::from_millis(7),
            group: None,
        }
    });
    quietly(pams::command(&sandbox, pams::build(&sandbox, "release", Linking::Shared)).arg("make"));
    let (location, hub) = (
        sandbox.location(),
        Hub::attach(sandbox.location(), HUB).unwrap(),
    );
    let container = hub.info().unwrap().container;
    add_queues(&hub);
    hub.set_time_offset(-3_600_000_000_001).unwrap();
    write_one_of_each(&hub, b"early");
    write(&hub, "EMPTIED", Outgoing::new(b"known only by its counter"));
    take(&hub, "EMPTIED", 1);
    while container.join("log-00000001").exists() {
        write(&hub, "BUSY", Outgoing::new(&[b'.'; 500]));
        take(&hub, "BUSY", 1);
    }
    let long: Vec<u8> = (0..20_000u32).map(|at| (at % 251) as u8).collect();
    write(&hub, "LIMITED", Outgoing::new(&long));
    write_one_of_each(&hub, b"late");
    (0..4).for_each(|number| write(&hub, "BUSY", Outgoing::new(&[number])));
    take(&hub, "BUSY", 3);
    hub.modify_queue("READER", |config| config.description = "Changed".into())
        .unwrap();
    hub.delete_queue("DELETED").unwrap();
    drop(hub);
    Hub::remove_region(location, HUB).unwrap();

    let version = fs::read(container.join("manifest")).unwrap()[8];
    let folder = source(&format!("release/format-{version}"));
    fs::create_dir(&folder).expect("a format's files are made once");
    copy_folder(&container, &folder.join("container"));
    Hub::backup_to_file(location, HUB, &folder.join("backup")).unwrap();
    fs::write(
        folder.join("contents.txt"),
        listing(&Hub::attach(location, HUB).unwrap()),
    )
    .unwrap();
}

/// Keeps a backup of the hub that the program makes.
fn store(sandbox: &Sandbox, program: &Path, hub: &str, name: &str) {
    quietly(sandbox.command_with_tools(program).arg("make"));
    let version = fs::read(sandbox.location().containers.join(hub).join("manifest")).unwrap()[8];
    let backup = source(&format!("release/format-{version}/{name}"));
    assert!(!backup.exists(), "a format's files are made once");
    Hub::backup_to_file(sandbox.location(), hub, &backup).unwrap();
}

#[test]
#[ignore = "writes into the checkout"]
fn store_a_queue_manager() {
    let sandbox = Sandbox::new();
    let program = mqi::build(&sandbox, "release", Linking::Shared);
    store(&sandbox, &program, "STORED", "mq-backup");
}

#[test]
#[ignore = "writes into the checkout"]
fn store_a_queue_server() {
    let sandbox = Sandbox::new();
    let program = services::build(&sandbox, "release", Linking::Shared);
    store(&sandbox, &program, SERVER_HUB, "server-backup");
}
