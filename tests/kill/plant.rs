//! The workers' processes: starting, stopping and killing them, and waiting for them.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use iqr::hub::{Hub, QueueConfig};

use crate::common::Site;
use crate::ledger::{self, Ledger};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Plant<'a> {
    site: &'a Site,
    pub ledger: &'static Ledger,
    jobs: &'a [&'a str],
    workers: Vec<Child>,
    started: usize,
    pub kills: u64,
}

impl<'a> Plant<'a> {
    pub fn open(site: &'a Site, jobs: &'a [&'a str]) -> Self {
        let ledger = Ledger::open(&site.location.containers.join("ledger"));
        let mut plant = Self {
            site,
            ledger,
            jobs,
            workers: Vec::new(),
            started: 0,
            kills: 0,
        };
        plant.start_all();
        plant
    }

    pub fn signal(&self, index: usize, signal: i32) {
        // SAFETY: takes no pointers. The child has not been waited for, so the id is still its own.
        let result = unsafe { libc::kill(self.workers[index].id() as i32, signal) };
        assert_eq!(result, 0);
    }

    pub fn replace(&mut self, index: usize) {
        self.kill(index);
        self.workers[index] = self.start(index);
    }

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

    pub fn start_all(&mut self) {
        self.workers = (0..self.jobs.len())
            .map(|index| self.start(index))
            .collect();
    }

    fn kill(&mut self, index: usize) {
        self.workers[index].kill().unwrap();
        let status = self.workers[index].wait().unwrap();
        self.kills += u64::from(!status.success());
        assert!(
            status.signal() == Some(9) || status.success(),
            "`{}` failed by itself: {status}",
            self.jobs[index]
        );
    }

    pub fn kill_all(&mut self) {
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
            std::thread::sleep(Duration::from_micros(500));
        }
    }

    pub fn wait_for_everyone_to_advance(&mut self) {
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

    pub fn drain(&mut self, hub: &Hub, queues: &[(&str, QueueConfig)]) {
        self.ledger.writers_stop.set(1);
        self.ledger.full_speed.set(1);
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
