//! Kills writers and readers with SIGKILL at random moments. The survivors must go on, and each
//! confirmed write must arrive whole and in order, again only if it was not acknowledged.

#[path = "../common/mod.rs"]
mod common;
mod ledger;
mod workers;

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use common::{HUB, Site};
use fastrand::Rng;
use iqr::hub::{Hub, HubConfig, Location, QueueConfig};
use ledger::Ledger;
use workers::Worker;

const KILLS: usize = 300;
/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(30);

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
    let worker = Worker {
        hub: Hub::attach(&location, HUB).unwrap(),
        ledger,
        progress,
    };
    match words[2..] {
        ["write", queue] => worker.write(queue, words[1].parse().unwrap()),
        ["read", queue, account] => worker.read(queue, account.parse().unwrap()),
        ["relay", from, to] => worker.relay(from, to),
        ["administer"] => worker.administer(),
        _ => panic!("unknown job {job}"),
    }
    std::process::exit(0);
}

struct Plant<'a> {
    site: &'a Site,
    ledger: &'static Ledger,
    jobs: &'a [&'a str],
    workers: Vec<Child>,
    started: usize,
}

impl Plant<'_> {
    fn start(&mut self, index: usize) -> Child {
        self.started += 1;
        Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "memory_queue", "--nocapture"])
            .env(
                "KILL_TEST_JOB",
                format!("{index} {} {}", self.started, self.jobs[index]),
            )
            .env("IQR_QQQQ", &self.site.location.containers)
            .env("IQR_REGION_DIR", &self.site.location.regions)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    }

    fn start_all(&mut self) {
        self.workers = (0..self.jobs.len())
            .map(|index| self.start(index))
            .collect();
    }

    fn kill(&mut self, index: usize) {
        self.workers[index].kill().unwrap();
        let status = self.workers[index].wait().unwrap();
        assert!(
            status.signal() == Some(9) || status.success(),
            "`{}` failed by itself: {status}",
            self.jobs[index]
        );
    }

    fn kill_all(&mut self) {
        self.workers
            .iter_mut()
            .for_each(|worker| worker.kill().unwrap());
        (0..self.workers.len()).for_each(|index| self.kill(index));
    }

    fn wait_until(&mut self, what: &str, mut condition: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !condition(self) {
            for (worker, job) in self.workers.iter_mut().zip(self.jobs) {
                assert!(
                    worker
                        .try_wait()
                        .unwrap()
                        .is_none_or(|status| status.success()),
                    "`{job}` failed by itself"
                );
            }
            assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
            std::thread::sleep(Duration::from_micros(200));
        }
    }

    fn wait_for_everyone_to_advance(&mut self) {
        let before: Vec<u64> = self
            .ledger
            .progress
            .iter()
            .take(self.jobs.len())
            .map(ledger::Count::get)
            .collect();
        self.wait_until("everyone advances", |plant| {
            before
                .iter()
                .zip(&plant.ledger.progress)
                .all(|(before, now)| now.get() > *before)
        });
    }

    fn drain(&mut self, hub: &Hub, queues: &[(&str, QueueConfig)]) {
        self.ledger.writers_stop.set(1);
        self.wait_until("the writers stop", |plant| {
            let mut writers = plant
                .workers
                .iter_mut()
                .zip(plant.jobs)
                .filter(|(_, job)| job.starts_with("write"));
            writers.all(|(worker, _)| worker.try_wait().unwrap().is_some())
        });
        // Upstream queues come first, so no message can slip past the count.
        self.wait_until("the queues are empty", |_| {
            queues
                .iter()
                .all(|(name, _)| hub.queue_info(name).unwrap().depth == 0)
        });
        self.kill_all();
    }
}

impl Drop for Plant<'_> {
    fn drop(&mut self) {
        for worker in &mut self.workers {
            let _ = worker.kill().and_then(|()| worker.wait());
        }
    }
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
        assert!(received.seen.get() > KILLS as u64);
        println!(
            "{} messages, {} delivered again",
            received.seen.get(),
            received.repeats.get()
        );
    }
}

fn torment(config: &HubConfig, queues: &[(&str, QueueConfig)], jobs: &[&str]) {
    work_if_asked();
    for seed in common::seeds(0..1) {
        println!("seed {seed}");
        let (site, mut rng) = (&Site::in_memory(config), Rng::with_seed(seed));
        let empty_bytes = site.attach().info().unwrap().region_used_bytes;
        queues
            .iter()
            .rev()
            .for_each(|(name, config)| drop(site.attach_with(name, config)));
        let durable = queues.iter().all(|(_, config)| config.journaled);
        let mut plant = Plant {
            site,
            ledger: Ledger::open(&site.location.containers.join("ledger")),
            jobs,
            workers: Vec::new(),
            started: 0,
        };
        plant.start_all();
        for _ in 0..KILLS {
            // Now and then the victim is still attaching, or cleaning up after the last one.
            if rng.u8(..4) != 0 {
                plant.wait_for_everyone_to_advance();
            }
            std::thread::sleep(Duration::from_micros(rng.u64(..2000)));
            if durable && rng.u8(..20) == 0 {
                plant.kill_all();
                site.lose_region();
                plant.start_all();
            } else {
                let index = rng.usize(..jobs.len());
                plant.kill(index);
                plant.workers[index] = plant.start(index);
            }
        }
        let hub = site.attach();
        plant.drain(&hub, queues);
        check_accounts(
            plant.ledger,
            jobs.iter().filter(|job| job.starts_with("read")).count(),
        );
        if let Some(moved) = hub.get(workers::MOVED_KEY).unwrap() {
            assert_eq!(moved, plant.ledger.received[0].seen.get().to_le_bytes());
        }
        hub.queues()
            .unwrap()
            .iter()
            .for_each(|queue| hub.delete_queue(&queue.name).unwrap());
        // The hub's own records keep at most two chunks and an index node.
        assert!(
            hub.info().unwrap().region_used_bytes <= empty_bytes + (132 << 10),
            "memory leaked"
        );
    }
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
fn replication_beside_an_administrator() {
    let both = QueueConfig {
        replicating: true,
        targets: vec!["DISK".into(), "MEMORY".into()],
        ..QueueConfig::default()
    };
    let queues = [
        ("BOTH", both),
        ("DISK", bounded(true)),
        ("MEMORY", bounded(false)),
    ];
    torment(
        &HubConfig::default(),
        &queues,
        &[
            "write BOTH",
            "write BOTH",
            "read DISK 0",
            "read MEMORY 1",
            "administer",
        ],
    );
}

#[test]
fn transactions_move_each_message_exactly_once() {
    let jobs = ["write IN", "write IN", "relay IN OUT", "read OUT 0"];
    torment(
        &HubConfig::default(),
        &[("IN", bounded(true)), ("OUT", bounded(true))],
        &jobs,
    );
    torment(
        &HubConfig::default(),
        &[("IN", bounded(false)), ("OUT", bounded(false))],
        &jobs,
    );
}
