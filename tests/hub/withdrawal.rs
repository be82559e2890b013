//! Purging, moving, and the limit on deliveries.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use iqr::ErrorKind;
use iqr::hub::{Hub, Move, Outgoing, Properties, QueueConfig, Select, Timestamp, Withdrawn};

use crate::common::{Site, drain_text, failure, journaled, write_all};

fn move_all(hub: &Hub, from: &str, to: &str) -> iqr::Result<Withdrawn> {
    hub.move_messages(from, to, &Move::ALL, |_| ())
}

fn limited_to(deliveries: u16, config: QueueConfig) -> QueueConfig {
    QueueConfig {
        max_deliveries: deliveries,
        dead_letters: "DEAD".into(),
        ..config
    }
}

/// What a reader gets before it dies.
fn first_body(hub: &Hub) -> Option<String> {
    let message = hub.reader("Q").unwrap().read(&Select::FIRST).unwrap()?;
    String::from_utf8(message.body).ok()
}

#[test]
fn a_purge_leaves_what_is_held_and_is_durable() {
    let site = Site::new();
    let hub = site.attach_with("Q", &journaled());
    write_all(&hub, "Q", &["held", "a", "b"]);
    let mut reader = hub.reader("Q").unwrap();
    reader.read(&Select::FIRST).unwrap();
    let purged = hub.purge("Q", 0..=u64::MAX, |_| ()).unwrap();
    assert_eq!((purged.messages, purged.held), (2, 1));
    assert_eq!(hub.queue_info("Q").unwrap().lost, 0);
    hub.check().unwrap();
    drop((reader, hub));
    site.lose_region();
    assert_eq!(drain_text(&site.attach(), "Q"), ["held"]);
}

#[test]
fn a_move_stops_rather_than_lose_anything() {
    let two = QueueConfig {
        max_messages: 2,
        ..QueueConfig::default()
    };
    let short = QueueConfig {
        max_message_bytes: 1,
        ..QueueConfig::default()
    };
    let volatile = QueueConfig {
        volatile: true,
        ..two.clone()
    };
    let unread = QueueConfig {
        reader_only: true,
        ..QueueConfig::default()
    };
    for (config, moved, kind) in [
        (two, 2, ErrorKind::QueueFull),
        (volatile, 2, ErrorKind::QueueFull),
        (short, 3, ErrorKind::MessageTooLarge),
        (unread, 0, ErrorKind::QueueFull),
    ] {
        let (site, bodies) = (Site::new(), ["a", "b", "c", "long", "e"]);
        let hub = site.attach_with("Q", &journaled());
        hub.add_queue("TO", &config).unwrap();
        write_all(&hub, "Q", &bodies);
        let mut reported = 0;
        let stopped = hub.move_messages("Q", "TO", &Move::ALL, |count| reported = count);
        assert_eq!((failure(stopped), reported as usize), (kind, moved));
        drop(hub);
        site.lose_region();
        let hub = site.attach();
        assert_eq!(drain_text(&hub, "TO"), bodies[..moved]);
        assert_eq!(drain_text(&hub, "Q"), bodies[moved..]);
    }
}

#[test]
fn a_move_and_a_reader_never_both_get_a_message() {
    const MESSAGES: u32 = 30_000;
    let site = Site::new();
    let hub = site.attach_with("Q", &QueueConfig::default());
    hub.add_queue("TO", &QueueConfig::default()).unwrap();
    let is_written = AtomicBool::new(false);
    let mut seen = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_written.load(Ordering::Acquire) {
                move_all(&hub, "Q", "TO").unwrap();
            }
        });
        let (writer, mut reader) = (hub.writer("Q").unwrap(), hub.reader("Q").unwrap());
        let mut read = Vec::new();
        for number in 0..MESSAGES {
            let body = format!("{number:05}");
            writer.write(&Outgoing::new(body.as_bytes())).unwrap();
            if number % 2 == 0
                && let Some(message) = reader.read(&Select::FIRST).unwrap()
            {
                reader.acknowledge(message.header.sequence).unwrap();
                read.push(String::from_utf8(message.body).unwrap());
            }
        }
        is_written.store(true, Ordering::Release);
        read
    });
    move_all(&hub, "Q", "TO").unwrap();
    let moved = drain_text(&hub, "TO");
    assert!(moved.is_sorted());
    seen.extend(moved);
    seen.sort();
    assert!(
        seen.into_iter()
            .eq((0..MESSAGES).map(|n| format!("{n:05}")))
    );
    hub.check().unwrap();
}

#[test]
fn a_message_is_set_aside_after_its_last_delivery() {
    for config in [QueueConfig::default(), journaled()] {
        let site = Site::new();
        let full = QueueConfig {
            max_messages: 1,
            volatile: true,
            ..QueueConfig::default()
        };
        let hub = site.attach_with("DEAD", &full);
        hub.add_queue("Q", &limited_to(2, config.clone())).unwrap();
        drop(hub);
        site.lose_region();
        let hub = site.attach();
        write_all(&hub, "DEAD", &["earlier"]);
        let properties = Properties {
            correlation_id: b"17",
            expires: Some(Timestamp(u64::MAX)),
            ..Properties::default()
        };
        let poison = Outgoing {
            properties,
            ..Outgoing::new(b"poison")
        };
        hub.writer("Q").unwrap().write(&poison).unwrap();
        write_all(&hub, "Q", &["good"]);

        let got = [(); 3].map(|()| first_body(&hub).unwrap());
        assert_eq!(got, ["poison", "poison", "good"]);
        let mut dead = hub.browser("DEAD").unwrap();
        dead.seek(2);
        let letter = dead.next_message().unwrap().unwrap();
        let kept = letter.properties();
        assert_eq!(kept.reason, b"read 2 times and not acknowledged, on Q");
        assert_eq!((kept.correlation_id, kept.expires), (&b"17"[..], None));
        assert_eq!(letter.header.durable, config.journaled);
        assert_eq!(drain_text(&hub, "DEAD"), ["earlier", "poison"]);
        hub.check().unwrap();
    }
}

#[test]
fn a_spent_message_that_cannot_be_moved_is_delivered() {
    let site = Site::new();
    let hub = site.attach_with("DEAD", &QueueConfig::default());
    hub.add_queue("Q", &limited_to(1, QueueConfig::default()))
        .unwrap();
    write_all(&hub, "Q", &["poison"]);
    first_body(&hub);

    let mut exempt = hub.reader("Q").unwrap().ignoring_delivery_limit();
    assert!(exempt.read(&Select::FIRST).unwrap().is_some());
    drop(exempt);
    hub.modify_queue("DEAD", |config| config.reader_only = true)
        .unwrap();
    assert_eq!(first_body(&hub).unwrap(), "poison");
    hub.delete_queue("DEAD").unwrap();
    assert_eq!(first_body(&hub).unwrap(), "poison");
    hub.add_queue("DEAD", &QueueConfig::default()).unwrap();
    assert_eq!(first_body(&hub), None);
    assert_eq!(drain_text(&hub, "DEAD"), ["poison"]);
}

#[test]
fn a_limit_needs_another_queue_that_exists() {
    let site = Site::new();
    let hub = site.attach_with("Q", &QueueConfig::default());
    let set = |deliveries, dead_letters: &str| {
        failure(hub.modify_queue("Q", |config| {
            (config.max_deliveries, config.dead_letters) = (deliveries, dead_letters.into());
        }))
    };
    assert_eq!(set(3, "MISSING"), ErrorKind::QueueNotFound);
    for (deliveries, dead_letters) in [(3, ""), (0, "Q"), (3, "Q")] {
        assert_eq!(set(deliveries, dead_letters), ErrorKind::InvalidArgument);
    }
}

#[test]
fn the_fast_lane_obeys_the_limit_too() {
    let site = Site::new();
    let hub = site.attach_with("DEAD", &QueueConfig::default());
    hub.add_queue("Q", &limited_to(1, QueueConfig::default()))
        .unwrap();
    write_all(&hub, "Q", &["plain", "next"]);
    let got = [(); 2].map(|()| first_body(&hub).unwrap());
    assert_eq!(got, ["plain", "next"]);
}

#[test]
fn what_a_reader_held_when_it_died_is_set_aside_in_few_commits() {
    let site = Site::new();
    let short = QueueConfig {
        max_message_bytes: 4,
        ..journaled()
    };
    let hub = site.attach_with("DEAD", &short);
    hub.add_queue("Q", &limited_to(1, QueueConfig::default()))
        .unwrap();
    let numbers = Vec::from_iter((0..3000).map(|number| number.to_string()));
    write_all(
        &hub,
        "Q",
        &Vec::from_iter(numbers.iter().map(String::as_str)),
    );
    write_all(&hub, "Q", &["too long", "last"]);
    let mut reader = hub.reader("Q").unwrap();
    while reader.read(&Select::FIRST).unwrap().is_some() {}
    drop(reader);

    assert_eq!(first_body(&hub).unwrap(), "too long");
    let (mut dead, mut times) = (hub.browser("DEAD").unwrap(), BTreeSet::new());
    while let Some(letter) = dead.next_message().unwrap() {
        times.insert(letter.header.written);
    }
    // Those of one commit have one time.
    assert!(times.len() < 30, "{}", times.len());
    assert_eq!(hub.queue_info("DEAD").unwrap().depth, 3000);
}
