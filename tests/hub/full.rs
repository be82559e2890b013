//! Hubs that run out of room: writes are refused, and nothing else is.

use std::thread;
use std::time::Duration;

use iqr::ErrorKind;
use iqr::hub::{Hub, HubConfig, Outgoing, QueueConfig, Writer};

use crate::common::{Site, body_of, drain, failure, journaled};

fn small(max_container_bytes: u64) -> Site {
    Site::in_memory(&HubConfig {
        max_container_bytes,
        max_region_bytes: 1 << 20,
        ..HubConfig::default()
    })
}

fn with_two_queues(site: &Site) -> (Hub, Writer, Writer) {
    let hub = site.attach_with("STUCK", &journaled());
    hub.add_queue("Q", &journaled()).unwrap();
    let (stuck, other) = (hub.writer("STUCK").unwrap(), hub.writer("Q").unwrap());
    (hub, stuck, other)
}

/// Gives the count that fitted.
fn write_up_to(writer: &Writer, body_bytes: usize, count: usize) -> usize {
    let fits = |seed: &usize| match writer.write(&Outgoing::new(&body_of(*seed as u64, body_bytes)))
    {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::ContainerFull | ErrorKind::RegionFull
            ) =>
        {
            false
        }
        written => written.map(|_| true).unwrap(),
    };
    (0..count).take_while(fits).count()
}

#[test]
fn a_full_region_can_still_be_drained_and_managed() {
    let site = small(0);
    let hub = site.attach_with("Q", &QueueConfig::default());
    hub.add_queue("OTHER", &QueueConfig::default()).unwrap();
    let writer = hub.writer("Q").unwrap();
    assert_eq!(
        failure(writer.write(&Outgoing::new(&body_of(0, 1 << 20)))),
        ErrorKind::RegionFull
    );
    let written = write_up_to(&writer, 100, usize::MAX) as u64;
    assert_eq!(
        failure(writer.write(&Outgoing::new(&[0; 100]))),
        ErrorKind::RegionFull
    );
    assert!(written > 3000, "the refused long message kept its room");
    let others: Vec<_> = (0..20).map(|_| hub.writer("OTHER").unwrap()).collect();
    hub.delete_queue("OTHER").unwrap();
    drop(others);
    assert!(
        drain(&hub, "Q")
            == (0..written)
                .map(|seed| body_of(seed, 100))
                .collect::<Vec<_>>()
    );
    writer.write(&Outgoing::new(&body_of(0, 500_000))).unwrap();
}

#[test]
fn draining_one_queue_makes_room_behind_another_that_nobody_reads() {
    for (stuck_bytes, stuck_count) in [(10, 700), (3000, 30), (17_000, 4), (70_000, 1)] {
        for body_bytes in [1, 300, 8192, 50_000] {
            let site = small(512 << 10);
            let (hub, stuck, writer) = with_two_queues(&site);
            assert_eq!(write_up_to(&stuck, stuck_bytes, stuck_count), stuck_count);
            for round in 0..4 {
                let written = write_up_to(&writer, body_bytes, usize::MAX);
                assert_eq!(
                    failure(writer.write(&Outgoing::new(&body_of(0, body_bytes)))),
                    ErrorKind::ContainerFull
                );
                assert!(
                    written * (body_bytes + 120) >= 90_000,
                    "round {round}: {written} of {body_bytes} bytes fitted behind {stuck_bytes}"
                );
                assert!(hub.info().unwrap().container_bytes <= 512 << 10);
                assert_eq!(drain(&hub, "Q").len(), written);
            }
            assert_eq!(drain(&hub, "STUCK").len(), stuck_count);
        }
    }
}

#[test]
fn several_readers_drain_a_full_container_whatever_the_cleaner_cannot_copy() {
    for (container_kib, stuck_bytes, stuck_count) in [
        (512, 500, 270),
        (512, 3000, 80),
        (1024, 400_000, 1),
        (128, 8192, 3),
    ] {
        let site = &small(container_kib << 10);
        let (hub, stuck, writer) = with_two_queues(site);
        let (stuck_count, written) = (
            write_up_to(&stuck, stuck_bytes, stuck_count),
            write_up_to(&writer, 8, usize::MAX),
        );
        assert!(stuck_count > 0 && written > 0);
        let drained: usize = thread::scope(|scope| {
            let readers = [(); 3].map(|()| scope.spawn(|| drain(&site.attach(), "Q").len()));
            readers
                .into_iter()
                .map(|reader| reader.join().unwrap())
                .sum()
        });
        assert_eq!(
            (drained, drain(&hub, "STUCK").len()),
            (written, stuck_count)
        );
        assert!(
            write_up_to(&writer, 8, usize::MAX) >= written,
            "the room did not come back"
        );
    }
}

#[test]
fn deleting_a_queue_gives_all_its_room_back() {
    let site = small(256 << 10);
    let fill_and_delete = |_| {
        let hub = site.attach_with("Q", &journaled());
        let written = write_up_to(&hub.writer("Q").unwrap(), 0, usize::MAX);
        hub.delete_queue("Q").unwrap();
        written
    };
    assert!((0..5).map(fill_and_delete).all(|written| written > 1500));
}

#[test]
fn expired_messages_and_abandoned_queues_make_way() {
    let timed = |journaled| QueueConfig {
        journaled,
        timed: true,
        stale_after: Duration::from_secs(1),
        ..QueueConfig::default()
    };
    for hog in [
        timed(false),
        timed(true),
        QueueConfig {
            temporary: true,
            ..QueueConfig::default()
        },
    ] {
        let site = small(512 << 10);
        let hub = site.attach_with(
            "Q",
            &QueueConfig {
                journaled: hog.journaled,
                ..QueueConfig::default()
            },
        );
        let owner = site.attach_with("HOG", &hog);
        assert!(write_up_to(&owner.writer("HOG").unwrap(), 1000, 100_000) > 200);
        drop(owner);
        thread::sleep(Duration::from_millis(1100));
        assert_eq!(
            write_up_to(&hub.writer("Q").unwrap(), 1000, 200),
            200,
            "{hog:?}"
        );
    }
}

#[test]
fn a_timed_queue_with_no_reader_and_no_limit_stays_small() {
    for journaled in [false, true] {
        let site = Site::in_memory(&HubConfig::default());
        let hub = site.attach_with(
            "Q",
            &QueueConfig {
                journaled,
                timed: true,
                stale_after: Duration::from_millis(1),
                ..QueueConfig::default()
            },
        );
        let writer = hub.writer("Q").unwrap();
        for _ in 0..60 {
            write_up_to(&writer, 10_000, 100);
            thread::sleep(Duration::from_millis(12));
        }
        let info = hub.info().unwrap();
        assert!(
            info.region_used_bytes < 12 << 20 && info.container_bytes < 40 << 20,
            "{info:?}"
        );
    }
}
