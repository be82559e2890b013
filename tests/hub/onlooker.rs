//! Watching a hub from outside.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use iqr::ErrorKind;
use iqr::hub::{Hub, Onlooker, Outgoing, QueueConfig, Select};

use crate::common::{HUB, Site, failure, journaled, write_all};

fn onlooker(site: &Site) -> Onlooker {
    Onlooker::new(&site.location, HUB).unwrap()
}

#[test]
fn a_quiet_hub_looks_as_it_does_from_inside() {
    let site = Site::new();
    let described = QueueConfig {
        description: "coils".into(),
        max_messages: 9,
        ..journaled()
    };
    let hub = site.attach_with("Q", &described);
    let mut onlooker = onlooker(&site);
    onlooker.look().unwrap();
    for number in 0..130 {
        hub.add_queue(&format!("R{number}"), &QueueConfig::default())
            .unwrap();
    }
    hub.delete_queue("R7").unwrap();
    hub.modify_queue("Q", |config| config.description += " and slabs")
        .unwrap();
    write_all(&hub, "Q", &["gone", "held", "ready"]);
    let (mut reader, _writer) = (hub.reader("Q").unwrap(), hub.writer("R129").unwrap());
    reader.read(&Select::FIRST).unwrap();
    reader.read(&Select::FIRST).unwrap();
    reader.acknowledge(1).unwrap();

    let view = onlooker.look().unwrap().unwrap();
    let seen = Vec::from_iter(view.queues.iter().map(|queue| &queue.info));
    assert_eq!(format!("{seen:?}"), format!("{:?}", hub.queues().unwrap()));
    assert_eq!(
        format!("{:?}", view.hub),
        format!("{:?}", hub.info().unwrap())
    );
    let oldest = view.queues[0].oldest.as_ref().unwrap();
    assert_eq!((oldest.message.header.sequence, oldest.is_held), (2, true));
    assert!(view.queues[1].oldest.is_none() && view.locks.is_empty());
}

#[test]
fn it_sees_bodies_wherever_they_lie() {
    for config in [QueueConfig::default(), journaled()] {
        let site = Site::new();
        let hub = site.attach_with("Q", &config);
        let bodies = [3, 70_000, 0, 900].map(|bytes| Vec::from_iter((0..bytes).map(|n| n as u8)));
        for body in &bodies {
            hub.writer("Q")
                .unwrap()
                .write(&Outgoing::new(body))
                .unwrap();
        }
        let mut onlooker = onlooker(&site);
        let view = onlooker.look().unwrap().unwrap();
        let seen = onlooker.first_messages(&view.queues[0], 9, 300).unwrap();
        assert_eq!(seen.len(), bodies.len());
        for (glimpse, body) in seen.iter().zip(&bodies) {
            assert_eq!(glimpse.message.header.body_bytes, body.len());
            assert_eq!(glimpse.message.body, body[..body.len().min(300)]);
        }
    }
}

#[test]
fn it_neither_builds_a_region_nor_keeps_one_in_use() {
    let site = Site::new();
    drop(site.attach_with("Q", &journaled()));
    let mut onlooker = onlooker(&site);
    assert!(onlooker.look().unwrap().is_some());
    assert!(Hub::remove_region(&site.location, HUB).unwrap());
    assert!(onlooker.look().unwrap().is_none());
    assert!(!Hub::remove_region(&site.location, HUB).unwrap());
    Hub::destroy(&site.location, HUB).unwrap();
    assert_eq!(failure(onlooker.look()), ErrorKind::HubNotFound);
}

#[test]
fn it_sees_who_holds_a_lock_and_does_not_wait_for_it() {
    let site = Site::new();
    let hub = site.attach_with("Q", &QueueConfig::default());
    write_all(&hub, "Q", &["one"]);
    let mut reader = hub.reader("Q").unwrap();
    let view = reader.peek_with(&Select::FIRST, |_| onlooker(&site).look());
    let view = view.unwrap().unwrap().unwrap();
    let [lock] = &view.locks[..] else {
        panic!("{:?}", view.locks);
    };
    assert_eq!((lock.guards, lock.queue.as_deref()), ("readers", Some("Q")));
    assert_eq!(lock.process_id, std::process::id());
    assert_eq!(view.queues[0].info.depth, 1);
}

#[test]
fn it_never_shows_another_queues_message_however_busy_they_are() {
    let site = Site::new();
    let hub = site.attach_with("A", &QueueConfig::default());
    hub.add_queue("B", &QueueConfig::default()).unwrap();
    let is_done = AtomicBool::new(false);
    let check = || {
        let (mut onlooker, mut glimpses) = (onlooker(&site), 0);
        while glimpses < 20_000 {
            let view = onlooker.look().unwrap().unwrap();
            for queue in &view.queues {
                assert!(queue.info.depth <= 1 << 20, "{queue:?}");
                for glimpse in onlooker.first_messages(queue, 20, 64).unwrap() {
                    assert_eq!(glimpse.message.body, [queue.info.name.as_bytes()[0]; 64]);
                    glimpses += 1;
                }
            }
        }
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            let long = [[b'A'; 20_000], [b'B'; 20_000]];
            while !is_done.load(Ordering::Relaxed) {
                for (name, body) in ["A", "B"].into_iter().zip(&long) {
                    let writer = hub.writer(name).unwrap();
                    hub.purge(name, 0..=u64::MAX, |_| ()).unwrap();
                    for bytes in [64, 900, 20_000, 64, 900, 5000] {
                        writer.write(&Outgoing::new(&body[..bytes])).unwrap();
                    }
                }
            }
        });
        let checked = scope.spawn(check).join();
        is_done.store(true, Ordering::Relaxed);
        checked.unwrap();
    });
}
