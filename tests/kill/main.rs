//! Kills, stops and interrupts writers and readers at random moments. The survivors must go on, and
//! each confirmed write must arrive whole and in order, again only if it was not acknowledged.

#[path = "../common/mod.rs"]
mod common;
mod ledger;
mod plant;
mod workers;

use std::time::Duration;

use common::{HUB, Site};
use fastrand::Rng;
use iqr::hub::{Hub, HubConfig, Location, QueueConfig};
use ledger::Ledger;
use plant::Plant;
use workers::Worker;

/// For each seed. Some kill everyone, so the soak's seeds give the five plants over 100,000 in all.
const KILLS: usize = 250;
const SOAK_SEEDS: u64 = 75;

/// Each worker is this program, started again with its job in the environment.
fn work_if_asked() {
    let Ok(job) = std::env::var("KILL_TEST_JOB") else {
        return;
    };
    // If the test itself is killed, its end of the pipe closes.
    std::thread::spawn(|| std::process::exit(std::io::stdin().lines().count() as i32 + 1));
    let location = Location::from_env().unwrap();
    let ledger = Ledger::open(&location.containers.join("ledger"));
    let words: Vec<&str> = job.split(' ').collect();
    let progress = &ledger.progress[words[0].parse::<usize>().unwrap()];
    let life: u64 = words[1].parse().unwrap();
    if life.is_multiple_of(4) {
        workers::start_signal_storm();
    }
    let worker = Worker {
        hub: Hub::attach(&location, HUB).unwrap(),
        ledger,
        progress,
    };
    match words[2..] {
        ["write", queue] => worker.write(queue, life, words[0]),
        ["read", queue, account] => worker.read(queue, account.parse().unwrap()),
        ["relay", from, to] => worker.relay(from, to, ""),
        ["relay", from, to, lane] => worker.relay(from, to, lane),
        ["administer"] => worker.administer(),
        _ => panic!("unknown job {job}"),
    }
    std::process::exit(0);
}

fn check_accounts(ledger: &Ledger, readers: usize) {
    for received in &ledger.received[..readers] {
        for (writer, (confirmed, arrived)) in
            ledger.confirmed.iter().zip(&received.from).enumerate()
        {
            // A writer may die between a write and noting it.
            assert!(
                (confirmed.get()..=confirmed.get() + 1).contains(&arrived.get()),
                "writer {writer}: {} confirmed, {} arrived",
                confirmed.get(),
                arrived.get()
            );
            assert_eq!(
                arrived.get(),
                ledger.received[0].from[writer].get(),
                "writer {writer} reached only some targets"
            );
        }
        assert!(received.seen.get() > KILLS as u64 / 2);
    }
}

fn pause(rng: &mut Rng, microseconds: std::ops::Range<u64>) {
    std::thread::sleep(Duration::from_micros(rng.u64(microseconds)));
}

/// Gives the numbers of kills, stops and messages.
fn torment_once(
    seed: u64,
    config: &HubConfig,
    queues: &[(&str, QueueConfig)],
    jobs: &[&str],
) -> [u64; 3] {
    let (site, rng, mut stops) = (&Site::in_memory(config), &mut Rng::with_seed(seed), 0);
    queues
        .iter()
        .rev()
        .for_each(|(name, config)| drop(site.attach_with(name, config)));
    let durable = queues.iter().all(|(_, config)| config.journaled);
    let mut plant = Plant::open(site, jobs);
    for _ in 0..KILLS {
        // Now and then the victim is still attaching, or cleaning up after the last one.
        if rng.u8(..4) != 0 {
            plant.wait_for_everyone_to_advance();
        }
        plant.ledger.full_speed.set(1);
        pause(rng, 1000..2500);
        // Others probe a stopped holder of a lock every 10 ms, and must not take it for dead.
        let stopped = (rng.u8(..8) == 0).then(|| rng.usize(..jobs.len()));
        if let Some(index) = stopped {
            plant.signal(index, libc::SIGSTOP);
            plant.ledger.full_speed.set(0);
            pause(rng, 0..30_000);
            stops += 1;
        }
        if durable && rng.u8(..20) == 0 {
            plant.kill_all();
            site.lose_region();
            plant.start_all();
        } else {
            plant.replace(rng.usize(..jobs.len()));
        }
        plant.ledger.full_speed.set(0);
        stopped.inspect(|&index| plant.signal(index, libc::SIGCONT));
        if rng.u8(..16) == 0 {
            site.attach().check().unwrap();
        }
    }
    let hub = site.attach();
    plant.drain(&hub, queues);
    check_accounts(
        plant.ledger,
        jobs.iter().filter(|job| job.starts_with("read")).count(),
    );
    let messages = plant.ledger.received[0].seen.get();
    if jobs.iter().any(|job| job.starts_with("relay")) {
        let moved = hub
            .entries(b"moved")
            .unwrap()
            .into_iter()
            .map(|(_, count)| u64::from_le_bytes(count.try_into().unwrap()));
        assert_eq!(moved.sum::<u64>(), messages);
    }
    hub.check().unwrap();
    [plant.kills, stops, messages]
}

fn torment(config: &HubConfig, queues: &[(&str, QueueConfig)], jobs: &[&str]) {
    work_if_asked();
    let mut totals = [0; 3];
    for seed in common::seeds(
        0..if common::trials::is_soak() {
            SOAK_SEEDS
        } else {
            1
        },
    ) {
        let counts = std::panic::catch_unwind(|| torment_once(seed, config, queues, jobs));
        let counts =
            counts.unwrap_or_else(|_| panic!("replay with IQR_TEST_SEEDS={seed}..{}", seed + 1));
        totals = std::array::from_fn(|index| totals[index] + counts[index]);
    }
    let [kills, stops, messages] = totals;
    println!("soak: {kills} kills, {stops} stops and {messages} messages among {jobs:?}");
}

fn bounded(journaled: bool) -> QueueConfig {
    QueueConfig {
        journaled,
        max_messages: 2000,
        max_readers: 1,
        ..QueueConfig::default()
    }
}

#[test]
fn memory_queue() {
    torment(
        &HubConfig::default(),
        &[("Q", bounded(false))],
        &["write Q", "write Q", "read Q 0"],
    );
}

#[test]
fn journaled_queue_in_a_small_container_through_lost_regions() {
    let config = HubConfig {
        max_container_bytes: 2 << 20,
        max_region_bytes: 1 << 20,
        ..HubConfig::default()
    };
    torment(
        &config,
        &[("Q", bounded(true))],
        &["write Q", "write Q", "write Q", "read Q 0"],
    );
}

#[test]
fn transactions_move_each_message_exactly_once() {
    for journaled in [true, false] {
        torment(
            &HubConfig::default(),
            &[("IN", bounded(journaled)), ("OUT", bounded(journaled))],
            &["write IN", "write IN", "relay IN OUT", "read OUT 0"],
        );
    }
}

#[test]
fn replication_selection_and_transactions_beside_an_administrator() {
    let both = QueueConfig {
        replicating: true,
        targets: vec!["IN".into(), "COPY".into()],
        ..QueueConfig::default()
    };
    let shared = QueueConfig {
        max_readers: 2,
        ..bounded(true)
    };
    torment(
        &HubConfig {
            max_container_bytes: 16 << 20,
            ..HubConfig::default()
        },
        &[
            ("BOTH", both),
            ("IN", shared),
            ("COPY", bounded(false)),
            ("OUT", bounded(true)),
        ],
        &[
            "write BOTH",
            "write BOTH",
            "relay IN OUT 0",
            "relay IN OUT 1",
            "read OUT 0",
            "read COPY 1",
            "administer",
        ],
    );
}
