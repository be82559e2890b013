//! What the core offers a layer whose rules differ from message to message.

use iqr::ErrorKind;
use iqr::hub::{Idleness, Obstacle, Outgoing, QueueConfig, Select};

use crate::common::{Site, drain_text, failure, journaled, write_all};

#[test]
fn a_message_beyond_limits_is_admitted_and_then_counts() {
    for durable in [false, true] {
        let site = Site::new();
        let limits = QueueConfig {
            max_messages: 1,
            max_bytes: 4,
            max_message_bytes: 9,
            ..QueueConfig::default()
        };
        let hub = site.attach_with("Q", &limits);
        let writer = hub.writer("Q").unwrap();
        let exempt = |body: &'static str| Outgoing {
            beyond_limits: true,
            durable: Some(durable),
            ..Outgoing::new(body.as_bytes())
        };
        writer.write(&exempt("too long")).unwrap();
        let mut transaction = hub.transaction();
        transaction.write(&writer, &exempt("too many")).unwrap();
        transaction.commit().unwrap();
        assert_eq!(
            failure(writer.write(&Outgoing::new(b"x"))),
            ErrorKind::QueueFull
        );
        assert_eq!(
            failure(writer.write(&exempt("ten bytes!"))),
            ErrorKind::MessageTooLarge
        );
        assert_eq!(drain_text(&hub, "Q"), ["too long", "too many"]);
    }
}

#[test]
fn a_reader_decides_for_each_message_whether_to_hold_it() {
    let site = Site::new();
    let hub = site.attach_with("Q", &journaled());
    write_all(&hub, "Q", &["finished", "held"]);
    let mut reader = hub.reader("Q").unwrap();
    for _ in 0..2 {
        let taken = reader.take_with(
            &Select::FIRST,
            |delivery| delivery.to_message(),
            |message| message.body == b"finished",
        );
        taken.unwrap().unwrap();
    }
    assert_eq!(reader.oldest_held(), Some(2));
    drop((reader, hub));
    site.lose_region();
    assert_eq!(drain_text(&site.attach(), "Q"), ["held"]);
}

#[test]
fn a_writer_sees_readers_come_and_go_and_its_queue_deleted() {
    let site = Site::new();
    let hub = site.attach_with("Q", &QueueConfig::default());
    let (writer, _browser) = (hub.writer("Q").unwrap(), hub.browser("Q").unwrap());
    assert!(!writer.has_reader().unwrap());
    let reader = hub.reader("Q").unwrap();
    assert!(writer.has_reader().unwrap() && !writer.is_deleting());
    drop(reader);
    hub.delete_queue("Q").unwrap();
    assert!(!writer.has_reader().unwrap() && writer.is_deleting());
}

#[test]
fn a_watch_for_arrivals_ignores_what_is_there() {
    let site = Site::new();
    let hub = site.attach_with("Q", &QueueConfig::default());
    write_all(&hub, "Q", &["unwanted"]);
    let watch = hub.reader("Q").unwrap().watch().for_arrivals().unwrap();
    assert!(!watch.is_ready().unwrap());
    write_all(&hub, "Q", &["new"]);
    assert!(watch.is_ready().unwrap());
}

#[test]
fn transient_values_change_one_at_a_time_and_end_with_the_region() {
    let site = Site::new();
    let hub = site.attach();
    let mut transaction = hub.transaction();
    transaction.set(b"k/stored", b"yes").unwrap();
    transaction.commit().unwrap();
    let version = hub.record_version().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let own = site.attach();
                for _ in 0..50 {
                    own.update_transient(b"k/count", |value| value.get_or_insert(vec![0])[0] += 1)
                        .unwrap();
                }
            });
        }
    });
    assert_ne!(hub.record_version().unwrap(), version);
    let stored = (b"k/stored".to_vec(), b"yes".to_vec());
    assert_eq!(
        hub.entries(b"k/").unwrap(),
        [(b"k/count".to_vec(), vec![200]), stored.clone()]
    );

    hub.update_transient(b"k/gone", |value| *value = Some(vec![]))
        .unwrap();
    let version = hub.record_version().unwrap();
    hub.update_transient(b"k/gone", Option::take)
        .unwrap()
        .unwrap();
    assert_ne!(hub.record_version().unwrap(), version);
    drop((transaction, hub));
    site.lose_region();
    assert_eq!(site.attach().entries(b"k/").unwrap(), [stored]);
}

#[test]
fn a_temporary_queue_that_has_ended_refuses_writes_and_can_be_emptied() {
    let site = Site::new();
    let temporary = QueueConfig {
        temporary: true,
        ..QueueConfig::default()
    };
    let hub = site.attach_with("Q", &temporary);
    let (writer, mut reader) = (hub.writer("Q").unwrap(), hub.reader("Q").unwrap());
    writer.write(&Outgoing::new(b"in time")).unwrap();
    let mut transaction = hub.transaction();
    transaction.write(&writer, &Outgoing::new(b"late")).unwrap();
    hub.delete_queue("Q").unwrap();
    assert_eq!(
        failure(writer.write(&Outgoing::new(b"late"))),
        ErrorKind::QueueDeleting
    );
    assert_eq!(failure(transaction.commit()), ErrorKind::QueueDeleting);
    assert_eq!(
        reader.read(&Select::FIRST).unwrap().unwrap().body,
        b"in time"
    );
    assert_eq!(reader.read(&Select::FIRST).unwrap(), None);
}

#[test]
fn an_exclusive_reader_is_alone_until_it_retires() {
    let site = Site::new();
    let hub = site.attach_with("Q", &QueueConfig::default());
    write_all(&hub, "Q", &["held"]);
    let shared = hub.reader("Q").unwrap();
    assert_eq!(
        failure(hub.exclusive_reader("Q")),
        ErrorKind::TooManyReaders
    );
    drop(shared);
    let mut alone = hub.exclusive_reader("Q").unwrap();
    assert_eq!(failure(hub.reader("Q")), ErrorKind::TooManyReaders);
    hub.check().unwrap();

    let mut transaction = hub.transaction();
    let sequence = alone.read(&Select::FIRST).unwrap().unwrap().header.sequence;
    transaction.acknowledge(&mut alone, sequence).unwrap();
    alone.retire().unwrap();
    let mut next = hub.exclusive_reader("Q").unwrap();
    assert_eq!(next.read(&Select::FIRST).unwrap(), None);
    hub.check().unwrap();
    transaction.roll_back().unwrap();
    assert_eq!(next.read(&Select::FIRST).unwrap().unwrap().body, b"held");
}

#[test]
fn a_queue_is_deleted_only_if_it_is_idle() {
    let site = Site::new();
    let hub = site.attach_with("Q", &journaled());
    let delete = |no_connections| {
        hub.delete_queue_if(
            "Q",
            Idleness {
                no_connections,
                no_messages: true,
            },
        )
        .unwrap()
    };
    let writer = hub.writer("Q").unwrap();
    assert_eq!(delete(true), Some(Obstacle::Connections));
    let reservation = writer.reserve(1).unwrap();
    assert_eq!(delete(false), Some(Obstacle::Messages));
    drop(reservation);
    write_all(&hub, "Q", &["there"]);
    assert_eq!(delete(false), Some(Obstacle::Messages));
    assert_eq!(drain_text(&hub, "Q"), ["there"]);
    assert_eq!(delete(false), None);
    for durable in [false, true] {
        let late = Outgoing {
            durable: Some(durable),
            ..Outgoing::new(b"late")
        };
        assert_eq!(
            failure(writer.write_unless_deleted(&late)),
            ErrorKind::QueueDeleting
        );
    }
    drop(writer);
    assert_eq!(failure(hub.queue_info("Q")), ErrorKind::QueueNotFound);
    hub.check().unwrap();
}
