//! How long survivors wait: a repair must not read every message, and a sleeper must wake by itself.

use std::time::{Duration, Instant};

use super::scenarios::{BY_PRIORITY, HUB};
use super::trial::Site;
use super::{deaths_along, is_soak};
use crate::hub::{Hub, HubConfig, Outgoing, QueueConfig, Select, Waiter};
use crate::region::death::{self, Death};

fn start(site: &Site) -> Hub {
    let config = HubConfig {
        max_region_bytes: 4 << 30,
        ..HubConfig::default()
    };
    Hub::create(&site.location, HUB, &config).unwrap();
    let hub = Hub::attach(&site.location, HUB).unwrap();
    hub.add_queue("Q", &QueueConfig::default()).unwrap();
    hub
}

fn cycle(hub: &Hub, select: &Select<'_>) {
    death::may_come();
    let (writer, mut reader) = (hub.writer("Q").unwrap(), hub.reader("Q").unwrap());
    writer
        .write(&Outgoing {
            priority: 9,
            ..Outgoing::new(&[0; 64])
        })
        .unwrap();
    let sequence = reader.read(select).unwrap().unwrap().header.sequence;
    reader.acknowledge(sequence).unwrap();
}

/// The most looks at shared structures, and the longest time, that a survivor's next cycle takes. By priority, the
/// work is at the far end of the queue.
fn worst_cycle_after_a_death(depth: u64, select: &Select<'_>) -> (u64, Duration) {
    let site = Site::new();
    let hub = start(&site);
    let writer = hub.writer("Q").unwrap();
    (0..depth).for_each(|_| assert!(writer.write(&Outgoing::new(&[0; 64])).is_ok()));
    cycle(&hub, select);
    let mut deaths = deaths_along(&death::points_passed_by(|| cycle(&hub, select)));
    deaths.retain(|death| matches!(death, Death::At(point, 0) if is_soak() || point.file().ends_with("states.rs") || point.file().ends_with("tree.rs")));
    let (mut worst, mut struck) = ((0, Duration::ZERO), 0);
    for death in deaths {
        let victim = || cycle(&Hub::attach(&site.location, HUB).unwrap(), select);
        struck += death::strike(death, std::panic::AssertUnwindSafe(victim))
            .iter()
            .count();
        death::LOOKS.set(0);
        let start = Instant::now();
        cycle(&hub, select);
        worst = (
            worst.0.max(death::LOOKS.get()),
            worst.1.max(start.elapsed()),
        );
    }
    assert!(struck > 10);
    hub.check().unwrap();
    worst
}

#[test]
fn a_repair_looks_at_chunks_and_not_at_every_message() {
    let depths: &[u64] = if is_soak() {
        &[1000, 1_000_000, 10_000_000]
    } else {
        &[400_000]
    };
    for &depth in depths {
        // A chunk has about 500 of these messages.
        for (select, most_looks) in [(Select::FIRST, 8000), (BY_PRIORITY, 8000 + depth / 25)] {
            let (looks, time) = worst_cycle_after_a_death(depth, &select);
            println!(
                "soak: at depth {depth}, read by {:?}, a survivor's next cycle took at most {time:.1?} and {looks} looks",
                select.order
            );
            assert!(looks < most_looks);
        }
    }
}

#[test]
fn a_sleeper_finds_a_message_whose_writer_died_before_waking_it() {
    let site = Site::new();
    let hub = start(&site);
    let write = || {
        let writer = Hub::attach(&site.location, HUB)
            .unwrap()
            .writer("Q")
            .unwrap();
        death::may_come();
        writer.write(&Outgoing::default()).unwrap();
    };
    let points = death::points_passed_by(write);
    let before_waking = points
        .iter()
        .find(|point| point.file().ends_with("bell.rs"))
        .unwrap();
    let mut reader = hub.reader("Q").unwrap();
    reader.read(&Select::FIRST).unwrap().unwrap();
    let (start, mut attempts) = (Instant::now(), 0);
    let found = Waiter::new().wait_for(
        &[&reader.watch()],
        Some(start + Duration::from_secs(60)),
        || {
            let message = reader.read(&Select::FIRST);
            attempts += 1;
            // The second attempt is the last before sleeping.
            if attempts == 2 {
                death::strike(
                    Death::At(before_waking, 0),
                    std::panic::AssertUnwindSafe(write),
                )
                .unwrap();
            }
            message
        },
    );
    assert!(found.unwrap().is_some() && start.elapsed() < Duration::from_secs(59));
    println!(
        "soak: a sleeping reader had a dead writer's message after {:.2?}",
        start.elapsed()
    );
}
