//! Queue behaviour that the model leaves out: time, waiting, lifetimes and limits.

use std::mem::MaybeUninit;
use std::thread;
use std::time::{Duration, Instant};

use iqr::ErrorKind;
use iqr::hub::{
    HubConfig, MAX_BODY_BYTES, Order, Outgoing, Properties, QueueConfig, Role, Select, Timestamp,
    Waiter,
};

use crate::common::{Site, body_of, drain, drain_text, failure, journaled, write_all};

fn at_most(max_messages: u64) -> QueueConfig {
    QueueConfig {
        max_messages,
        ..QueueConfig::default()
    }
}

#[test]
fn stale_messages_are_dropped_and_stay_dropped() {
    let site = Site::new();
    let timed = QueueConfig {
        timed: true,
        stale_after: Duration::from_secs(3600),
        max_messages: 2,
        ..journaled()
    };
    let hub = site.attach_with("Q", &timed);
    write_all(&hub, "Q", &["held", "stale"]);
    let mut reader = hub.reader("Q").unwrap();
    reader.read(&Select::FIRST).unwrap().unwrap();
    hub.modify_queue("Q", |config| config.stale_after = Duration::from_millis(1))
        .unwrap();
    thread::sleep(Duration::from_millis(30));
    write_all(&hub, "Q", &["takes the stale one's room"]);
    hub.modify_queue("Q", |config| config.timed = false)
        .unwrap();
    assert_eq!(hub.queue_info("Q").unwrap().lost, 1);
    drop((reader, hub));
    site.lose_region();
    assert_eq!(
        drain_text(&site.attach(), "Q"),
        ["held", "takes the stale one's room"]
    );
}

#[test]
fn a_read_passes_over_an_expired_message() {
    let site = Site::new();
    let hub = site.attach_with("Q", &QueueConfig::default());
    let properties = Properties {
        expires: Some(Timestamp::now()),
        ..Properties::default()
    };
    hub.writer("Q")
        .unwrap()
        .write(&Outgoing {
            properties,
            ..Outgoing::new(b"late")
        })
        .unwrap();
    write_all(&hub, "Q", &["in time"]);
    thread::sleep(Duration::from_millis(30));
    assert_eq!(drain_text(&hub, "Q"), ["in time"]);
    assert_eq!(hub.queue_info("Q").unwrap().lost, 1);
}

#[test]
fn every_property_survives_a_rebuild() {
    let site = Site::new();
    let properties = Properties {
        source_node: b"MILL",
        destination_node: b"OFFICE",
        message_type: 65_535,
        first_written: Some(Timestamp(7)),
        expires: Some(Timestamp(u64::MAX)),
        message_id: &[1; 255],
        correlation_id: &[0; 32],
        reply_to: b"ANSWERS",
        reason: b"too long",
        origin: &[7; 24],
        tag: 3,
        tagged: &[9; 4096],
    };
    let hub = site.attach_with("Q", &journaled());
    let writer = hub.writer("Q").unwrap();
    writer
        .write(&Outgoing {
            properties,
            ..Outgoing::default()
        })
        .unwrap();
    let too_long = Properties {
        tagged: &[9; 4097],
        ..properties
    };
    assert_eq!(
        failure(writer.write(&Outgoing {
            properties: too_long,
            ..Outgoing::default()
        })),
        ErrorKind::InvalidArgument
    );
    assert_eq!(
        failure(writer.write(&Outgoing {
            priority: 100,
            ..Outgoing::default()
        })),
        ErrorKind::InvalidArgument
    );
    let before = hub
        .browser("Q")
        .unwrap()
        .next_message()
        .unwrap()
        .unwrap()
        .header;
    hub.set_time_offset(-5).unwrap();
    drop((writer, hub));
    site.lose_region();
    let hub = site.attach();
    write_all(&hub, "Q", &["newer"]);
    let mut browser = hub.browser("Q").unwrap();
    let message = browser.next_message().unwrap().unwrap();
    assert_eq!(message.properties(), properties);
    assert_eq!(
        (message.header.written, message.header.epoch),
        (before.written, before.epoch)
    );
    assert_ne!(
        browser.next_message().unwrap().unwrap().header.epoch,
        before.epoch
    );
    assert_eq!(hub.time_offset(), -5);
}

#[test]
fn the_longest_body_passes_and_can_be_read_in_pieces() {
    let (site, body) = (Site::new(), body_of(1, MAX_BODY_BYTES + 1));
    for (name, config) in [("MEMORY", QueueConfig::default()), ("DISK", journaled())] {
        let hub = site.attach_with(name, &config);
        let (writer, mut reader) = (hub.writer(name).unwrap(), hub.reader(name).unwrap());
        assert_eq!(
            failure(writer.write(&Outgoing::new(&body))),
            ErrorKind::MessageTooLarge
        );
        writer.write(&Outgoing::new(&body[1..])).unwrap();
        assert!(reader.read(&Select::FIRST).unwrap().unwrap().body == body[1..]);
        let mut piece = [MaybeUninit::uninit(); 5000];
        for (index, expected) in body[1..].chunks(piece.len()).enumerate() {
            let count = reader
                .held_with(1, |delivery| delivery.copy_body(index * 5000, &mut piece))
                .unwrap();
            // SAFETY: `copy_body` filled that much.
            assert!(unsafe { piece[..count].assume_init_ref() } == expected);
        }
        reader.acknowledge(1).unwrap();
        assert!(hub.info().unwrap().region_used_bytes < 1 << 20);
    }
}

#[test]
fn a_deep_queue_is_read_by_priority_and_by_id() {
    const DEPTH: u32 = 60_000;
    let site = Site::new();
    let hub = site.attach_with("Q", &QueueConfig::default());
    let (writer, mut reader, mut rng) = (
        hub.writer("Q").unwrap(),
        hub.reader("Q").unwrap(),
        fastrand::Rng::with_seed(1),
    );
    let mut left: Vec<(u8, u32)> = (0..DEPTH).map(|number| (rng.u8(..100), number)).collect();
    for &(priority, number) in &left {
        let id = number.to_le_bytes();
        writer
            .write(&Outgoing {
                priority,
                properties: Properties {
                    correlation_id: &id,
                    ..Properties::default()
                },
                ..Outgoing::new(&id)
            })
            .unwrap();
    }
    let mut take = |select: &Select<'_>| {
        let message = reader.read(select).unwrap().unwrap();
        reader.acknowledge(message.header.sequence).unwrap();
        u32::from_le_bytes(message.body.try_into().unwrap())
    };
    rng.shuffle(&mut left);
    for (_, number) in left.split_off(DEPTH as usize / 2) {
        assert_eq!(
            take(&Select {
                correlation_id: &number.to_le_bytes(),
                ..Select::FIRST
            }),
            number
        );
    }
    left.sort_by_key(|&(priority, number)| (std::cmp::Reverse(priority), number));
    for (_, number) in left {
        assert_eq!(
            take(&Select {
                order: Order::Priority,
                ..Select::FIRST
            }),
            number
        );
    }
    assert!(hub.info().unwrap().region_used_bytes < 1 << 20);
}

#[test]
fn one_old_message_pins_neither_memory_nor_disk() {
    let site = Site::in_memory(&HubConfig::default());
    let hub = site.attach_with("Q", &journaled());
    write_all(&hub, "Q", &["old"]);
    let (writer, mut reader, body) = (
        hub.writer("Q").unwrap(),
        hub.reader("Q").unwrap(),
        body_of(1, 4000),
    );
    reader.read(&Select::FIRST).unwrap().unwrap();
    for _ in 0..25_000 {
        let sequence = writer.write(&Outgoing::new(&body)).unwrap().unwrap();
        reader.read(&Select::FIRST).unwrap().unwrap();
        reader.acknowledge(sequence).unwrap();
    }
    let info = hub.info().unwrap();
    assert!(
        info.region_used_bytes < 1 << 20 && info.container_bytes <= 24 << 20,
        "{info:?}"
    );
    drop((writer, reader, hub));
    site.lose_region();
    assert_eq!(drain_text(&site.attach(), "Q"), ["old"]);
    assert_eq!(site.attach().queue_info("Q").unwrap().last_sequence, 25_001);
}

#[test]
fn a_journaled_backlog_outgrows_the_region() {
    let site = Site::in_memory(&HubConfig {
        max_region_bytes: 1 << 20,
        ..HubConfig::default()
    });
    let hub = site.attach_with("Q", &journaled());
    let (writer, bodies): (_, Vec<_>) = (
        hub.writer("Q").unwrap(),
        (0..40_000).map(|seed| body_of(seed, 500)).collect(),
    );
    bodies
        .iter()
        .for_each(|body| assert!(writer.write(&Outgoing::new(body)).is_ok()));
    drop((writer, hub));
    site.lose_region();
    assert!(drain(&site.attach(), "Q") == bodies);
}

#[test]
fn reservations_count_against_the_limits() {
    let site = Site::new();
    let hub = site.attach_with("Q", &at_most(2));
    let (writer, mut transaction) = (hub.writer("Q").unwrap(), hub.transaction());
    let mut reservation = writer.reserve(5).unwrap();
    transaction
        .write_reserving(&writer, &Outgoing::new(b"rolled back"))
        .unwrap();
    assert_eq!(
        failure(writer.write(&Outgoing::new(b"no room"))),
        ErrorKind::QueueFull
    );
    assert_eq!(failure(writer.reserve(1)), ErrorKind::QueueFull);
    transaction.roll_back().unwrap();
    transaction
        .write_reserving(&writer, &Outgoing::new(b"first"))
        .unwrap();
    transaction.commit().unwrap();
    writer
        .write_reserved(&mut reservation, &Outgoing::new(b"other"))
        .unwrap();
    assert_eq!(drain_text(&hub, "Q"), ["first", "other"]);
    write_all(&hub, "Q", &["all room", "is back"]);
}

#[test]
fn a_transaction_that_ends_within_lowered_limits_commits() {
    let site = Site::new();
    let hub = site.attach_with("Q", &at_most(3));
    write_all(&hub, "Q", &["a", "b", "c"]);
    hub.modify_queue("Q", |config| config.max_messages = 2)
        .unwrap();
    let (writer, mut reader, mut transaction) = (
        hub.writer("Q").unwrap(),
        hub.reader("Q").unwrap(),
        hub.transaction(),
    );
    for sequence in [1, 2] {
        reader.read(&Select::FIRST).unwrap();
        transaction.acknowledge(&mut reader, sequence).unwrap();
    }
    transaction
        .write(&writer, &Outgoing::new(b"longer than both"))
        .unwrap();
    drop(reader);
    transaction.commit().unwrap();
    assert_eq!(drain_text(&hub, "Q"), ["c", "longer than both"]);
}

#[test]
fn a_deleted_queue_goes_with_its_last_user() {
    let site = Site::new();
    let hub = site.attach_with("Q", &journaled());
    let (writer, mut reader) = (hub.writer("Q").unwrap(), hub.reader("Q").unwrap());
    let watch = reader.watch();
    hub.delete_queue("Q").unwrap();
    assert_eq!(failure(hub.writer("Q")), ErrorKind::QueueDeleting);
    assert_eq!(
        failure(hub.add_queue("Q", &journaled())),
        ErrorKind::QueueDeleting
    );
    writer.write(&Outgoing::new(b"still works")).unwrap();
    assert!(reader.read(&Select::FIRST).unwrap().is_some() && writer.info().unwrap().deleting);
    drop((writer, reader));
    assert_eq!(failure(hub.queue_info("Q")), ErrorKind::QueueNotFound);
    assert!(hub.add_queue("Q", &journaled()).unwrap());
    write_all(&hub, "Q", &["new"]);
    assert!(!watch.is_ready().unwrap(), "the watch is on the old queue");
    drop((watch, hub));
    site.lose_region();
    assert_eq!(drain_text(&site.attach(), "Q"), ["new"]);
}

#[test]
fn a_temporary_queue_goes_with_its_attachment() {
    let site = Site::with(&HubConfig {
        max_queues: 1,
        ..HubConfig::default()
    });
    let (owner, other) = (
        site.attach_with(
            "T",
            &QueueConfig {
                temporary: true,
                ..QueueConfig::default()
            },
        ),
        site.attach(),
    );
    write_all(&other, "T", &["reply"]);
    assert_eq!(owner.queue_info("T").unwrap().depth, 1);
    assert_eq!(
        failure(other.add_queue("Q", &journaled())),
        ErrorKind::TooManyQueues
    );
    drop(owner);
    assert!(other.add_queue("Q", &journaled()).unwrap());
    assert_eq!(failure(other.writer("T")), ErrorKind::QueueNotFound);
}

#[test]
fn replication_follows_its_targets_by_name() {
    let site = Site::new();
    let hub = site.attach_with("A", &QueueConfig::default());
    let to = |targets: &[&str]| QueueConfig {
        replicating: true,
        targets: targets.iter().map(|&name| name.into()).collect(),
        ..QueueConfig::default()
    };
    assert_eq!(
        failure(hub.add_queue("R", &to(&["A", "B"]))),
        ErrorKind::QueueNotFound
    );
    assert_eq!(
        failure(hub.add_queue("R", &to(&["A", "A"]))),
        ErrorKind::InvalidArgument
    );
    hub.add_queue("B", &journaled()).unwrap();
    hub.add_queue("R", &to(&["A", "B"])).unwrap();
    assert_eq!(
        failure(hub.add_queue("RR", &to(&["R"]))),
        ErrorKind::InvalidArgument
    );
    assert_eq!(failure(hub.reader("R")), ErrorKind::InvalidArgument);
    let writer = hub.writer("R").unwrap();
    writer.write(&Outgoing::new(b"both")).unwrap();
    hub.delete_queue("B").unwrap();
    assert_eq!(
        failure(writer.write(&Outgoing::new(b"neither"))),
        ErrorKind::QueueNotFound
    );
    hub.add_queue("B", &journaled()).unwrap();
    writer.write(&Outgoing::new(b"both again")).unwrap();
    assert_eq!(drain_text(&hub, "A"), ["both", "both again"]);
    assert_eq!(drain_text(&hub, "B"), ["both again"]);
}

#[test]
fn counters_tell_what_happened_and_can_be_reset() {
    let site = Site::new();
    let hub = site.attach_with("Q", &QueueConfig::default());
    write_all(&hub, "Q", &["a", "bc"]);
    let (primary, mut secondary) = (hub.reader("Q").unwrap(), hub.reader("Q").unwrap());
    secondary.read(&Select::FIRST).unwrap();
    drop(primary);
    let _others = (
        hub.reader("Q").unwrap(),
        hub.writer("Q").unwrap(),
        hub.browser("Q").unwrap(),
    );
    let info = hub.queue_info("Q").unwrap();
    let connections: Vec<_> = info
        .connections
        .iter()
        .map(|connection| (connection.role, connection.held))
        .collect();
    assert_eq!(
        connections,
        [
            (Role::Reader { seat: 0 }, 0),
            (Role::Reader { seat: 1 }, 1),
            (Role::Writer, 0)
        ]
    );
    assert_eq!(info.connections[0].process_id, std::process::id());
    assert_eq!(
        (info.depth, info.bytes, info.written, info.read),
        (2, 3, 2, 1)
    );
    assert!(
        info.last_write.is_some() && info.last_read.is_some() && info.last_acknowledge.is_none()
    );
    hub.reset_counters().unwrap();
    let info = hub.queue_info("Q").unwrap();
    assert_eq!(
        (info.depth, info.written, info.read, info.last_write),
        (2, 0, 0, None)
    );
}

/// A lost wake-up would cost a second each, so these thousands of rounds would never end.
#[test]
fn a_waiter_is_woken_by_any_queue_of_any_hub_and_by_other_threads() {
    const ROUNDS: usize = 3000;
    let sites = [Site::new(), Site::new()];
    let hubs = sites
        .each_ref()
        .map(|site| site.attach_with("A", &at_most(1)));
    hubs[0].add_queue("B", &at_most(1)).unwrap();
    let queues = [(&hubs[0], "A"), (&hubs[0], "B"), (&hubs[1], "A")];
    for count in 0..=queues.len() {
        let mut readers: Vec<_> = queues[..count]
            .iter()
            .map(|(hub, name)| hub.reader(name).unwrap())
            .collect();
        let writers: Vec<_> = queues[..count]
            .iter()
            .map(|(hub, name)| hub.writer(name).unwrap())
            .collect();
        let watches: Vec<_> = readers.iter().map(|reader| reader.watch()).collect();
        let (waiter, (answer, answers), (knock, knocks)) = (
            &Waiter::new(),
            std::sync::mpsc::channel(),
            std::sync::mpsc::channel(),
        );
        let deadline = Instant::now() + Duration::from_secs(120);
        thread::scope(|scope| {
            scope.spawn(move || {
                for round in 0..ROUNDS {
                    thread::sleep(Duration::from_micros(round as u64 % 7 * 20));
                    match writers.get(round % (count + 1)) {
                        Some(writer) => assert!(writer.write(&Outgoing::default()).is_ok()),
                        None => knock.send(count).map(|()| waiter.wake()).unwrap(),
                    }
                    assert_eq!(answers.recv(), Ok(round % (count + 1)));
                }
            });
            let answer = answer;
            for _ in 0..ROUNDS {
                let source =
                    waiter.wait_for(&watches.iter().collect::<Vec<_>>(), Some(deadline), || {
                        let mut take = |index: usize| {
                            readers[index].read(&Select::FIRST).unwrap().map(|message| {
                                readers[index].acknowledge(message.header.sequence).unwrap()
                            })
                        };
                        Ok((0..count)
                            .find(|&index| take(index).is_some())
                            .or(knocks.try_recv().ok()))
                    });
                answer
                    .send(source.unwrap().expect("wake-ups were lost"))
                    .unwrap();
            }
        });
        let soon = Instant::now() + Duration::from_millis(20);
        assert_eq!(
            waiter
                .wait_for(&watches.iter().collect::<Vec<_>>(), Some(soon), || Ok(
                    None::<()>
                ))
                .unwrap(),
            None
        );
        assert!(Instant::now() >= soon);
    }
}

#[test]
fn threads_share_a_writer_and_compete_as_readers() {
    const EACH: u32 = 5000;
    let site = Site::in_memory(&HubConfig::default());
    let hub = site.attach_with("Q", &QueueConfig::default());
    let (writer, hub) = (&hub.writer("Q").unwrap(), &hub);
    let mut received: Vec<u32> = thread::scope(|scope| {
        for first in (0..4).map(|thread| thread * EACH) {
            let write = move |number: u32| {
                writer.write(&Outgoing {
                    durable: Some(number.is_multiple_of(7)),
                    ..Outgoing::new(&number.to_le_bytes())
                })
            };
            scope.spawn(move || {
                (first..first + EACH)
                    .try_for_each(|number| write(number).map(drop))
                    .unwrap()
            });
        }
        let read = move || {
            let (mut reader, waiter) = (hub.reader("Q").unwrap(), Waiter::new());
            let next = |_| {
                let message = waiter
                    .wait_for(&[&reader.watch()], None, || reader.read(&Select::FIRST))
                    .unwrap()
                    .unwrap();
                reader.acknowledge(message.header.sequence).unwrap();
                u32::from_le_bytes(message.body.try_into().unwrap())
            };
            (0..EACH).map(next).collect::<Vec<_>>()
        };
        [(); 4]
            .map(|()| scope.spawn(read))
            .into_iter()
            .flat_map(|reader| reader.join().unwrap())
            .collect()
    });
    received.sort_unstable();
    assert!(received.into_iter().eq(0..4 * EACH));
}

#[test]
fn a_reader_that_could_not_get_the_lock_to_leave_still_gives_up_its_seat() {
    let site = Site::new();
    let hub = site.attach_with(
        "Q",
        &QueueConfig {
            max_readers: 1,
            ..QueueConfig::default()
        },
    );
    write_all(&hub, "Q", &["first"]);
    let (reader, browser) = (
        hub.reader("Q").unwrap(),
        site.attach().browser("Q").unwrap(),
    );
    // The visit holds the queue's lock for longer than the reader will wait.
    browser
        .peek_with(&Select::FIRST, |_| {
            drop(reader);
            Ok(())
        })
        .unwrap();
    assert_eq!(drain_text(&hub, "Q"), ["first"]);
}

#[test]
fn a_journaled_replicating_queue_journals_its_copies() {
    let site = Site::new();
    let hub = site.attach_with("MEMORY", &QueueConfig::default());
    hub.add_queue(
        "R",
        &QueueConfig {
            replicating: true,
            targets: vec!["MEMORY".into()],
            ..journaled()
        },
    )
    .unwrap();
    write_all(&hub, "R", &["copied"]);
    write_all(&hub, "MEMORY", &["direct"]);
    drop(hub);
    site.lose_region();
    assert_eq!(drain_text(&site.attach(), "MEMORY"), ["copied"]);
}
