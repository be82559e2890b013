//! `iqr verify` and `iqr backup` on a hub whose programs and cleaner go on.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::{env, thread};

use iqr::hub::{Hub, HubConfig, Outgoing, QueueConfig, Select};

use crate::site::{Site, wait_until};

const TOKENS: u64 = 12;
const WORKERS: usize = 2;

/// Each worker has two queues, between which its transactions pass tokens and count the passes.
#[derive(Default)]
struct Mill {
    passes: [AtomicU64; WORKERS],
    stopping: AtomicBool,
}

fn queues(worker: usize) -> [String; 2] {
    ["LEFT", "RIGHT"].map(|side| format!("{side}{worker}"))
}

/// Now and then too long for a segment, which must then be enlarged.
fn token(number: u64) -> Vec<u8> {
    number.to_le_bytes().repeat(if number % 97 == 50 {
        9000
    } else {
        1 + number as usize % 400
    })
}

impl Mill {
    fn prepare(site: &Site) {
        Hub::create(
            &site.location(),
            "PLANT",
            &HubConfig {
                max_container_bytes: 1 << 20,
                ..HubConfig::default()
            },
        )
        .unwrap();
        let (hub, journaled) = (
            site.hub(),
            QueueConfig {
                journaled: true,
                ..QueueConfig::default()
            },
        );
        for name in (0..WORKERS).flat_map(queues).chain(["IDLE".into()]) {
            hub.add_queue(&name, &journaled).unwrap();
            for number in 0..TOKENS / 2 {
                let number = 2 * number + u64::from(name.starts_with("RIGHT"));
                hub.writer(&name)
                    .unwrap()
                    .write(&Outgoing::new(&token(number)))
                    .unwrap();
            }
        }
    }

    /// Pass `n` takes token `n` and puts token `n + TOKENS`. It detaches and rests now and then,
    /// so that the hub is also seen waking up.
    fn work(&self, site: &Site, worker: usize) {
        let (names, passes) = (queues(worker), &self.passes[worker]);
        while !self.stopping.load(SeqCst) {
            let hub = site.hub();
            for pass in (passes.load(SeqCst)..).take(20) {
                let side = pass as usize % 2;
                let name = |turn: u64| &names[(side + turn as usize) % 2];
                let (from, to) = (name(pass / TOKENS), name(pass / TOKENS + 1));
                let (mut reader, mut transaction) = (hub.reader(from).unwrap(), hub.transaction());
                let taken = reader.read(&Select::FIRST).unwrap().unwrap();
                assert!(taken.body == token(pass));
                transaction
                    .acknowledge(&mut reader, taken.header.sequence)
                    .unwrap();
                transaction
                    .write(
                        &hub.writer(to).unwrap(),
                        &Outgoing::new(&token(pass + TOKENS)),
                    )
                    .unwrap();
                transaction
                    .set(&[worker as u8], &(pass + 1).to_le_bytes())
                    .unwrap();
                transaction.commit().unwrap();
                passes.store(pass + 1, SeqCst);
            }
            drop(hub);
            thread::sleep(std::time::Duration::from_millis(
                passes.load(SeqCst) / 20 % 8,
            ));
        }
    }

    fn confirmed(&self) -> [u64; WORKERS] {
        std::array::from_fn(|worker| self.passes[worker].load(SeqCst))
    }

    fn advance(&self, passes: u64) {
        let start = self.confirmed();
        wait_until(|| {
            self.confirmed()
                .iter()
                .zip(start)
                .all(|(now, start)| *now >= start + passes)
        });
    }

    fn run(site: &Site, meanwhile: impl FnOnce(&Self)) {
        struct Stop<'a>(&'a Mill);
        impl Drop for Stop<'_> {
            fn drop(&mut self) {
                self.0.stopping.store(true, SeqCst);
            }
        }
        Self::prepare(site);
        let mill = &Self::default();
        thread::scope(|scope| {
            (0..WORKERS).for_each(|worker| drop(scope.spawn(move || mill.work(site, worker))));
            let _stop = Stop(mill);
            meanwhile(mill);
        });
    }
}

fn assert_one_moment_since(site: &Site, confirmed: [u64; WORKERS]) {
    let copy = Hub::attach(&site.location(), "COPY").unwrap();
    let bodies = |name: &str| {
        let mut browser = copy.browser(name).unwrap();
        std::iter::from_fn(move || Some(browser.next_message().unwrap()?.body))
    };
    assert!(bodies("IDLE").eq((0..TOKENS).step_by(2).map(token)));
    for (worker, confirmed) in confirmed.into_iter().enumerate() {
        let passes = copy
            .get(&[worker as u8])
            .unwrap()
            .map_or(0, |value| u64::from_le_bytes(value.try_into().unwrap()));
        assert!(
            passes >= confirmed,
            "the backup has {passes} passes of {confirmed}"
        );
        for (side, name) in queues(worker).iter().enumerate() {
            let here = (passes..passes + TOKENS)
                .filter(|number| (number + number / TOKENS) % 2 == side as u64);
            assert!(
                bodies(name).eq(here.map(token)),
                "{name} is not as after {passes} passes"
            );
        }
    }
    drop(copy);
    Hub::destroy(&site.location(), "COPY").unwrap();
}

#[test]
fn backups_under_load_are_of_one_moment_and_verify_raises_no_alarm() {
    let (site, is_soak) = (Site::in_memory(), env::var_os("IQR_SOAK").is_some());
    let rounds = if is_soak { 400 } else { 25 };
    Mill::run(&site, |mill| {
        for round in 0..rounds {
            mill.advance(3);
            let confirmed = mill.confirmed();
            site.ok([
                "iqr backup plant file; iqr restore file copy",
                "iqr backup plant - | iqr restore - copy",
            ][round % 2]);
            assert_one_moment_since(&site, confirmed);
            site.ok("iqr verify; iqr verify; iqr verify --region");
        }
        assert!(
            !site.path("hubs/PLANT/log-00000002").exists(),
            "the cleaner never ran"
        );
        if is_soak {
            let transactions: u64 = mill.confirmed().iter().sum();
            println!(
                "soak: {rounds} backups restored and {} verifications, during {transactions} transactions",
                3 * rounds
            );
        }
    });
}

/// As on a hub whose region lies in another container's memory.
#[test]
fn the_files_alone_are_enough_under_load() {
    let site = Site::in_memory();
    Mill::run(&site, |mill| {
        for _ in 0..15 {
            mill.advance(3);
            let confirmed = mill.confirmed();
            let hidden = "unshare --map-root-user --mount sh -ec 'mount -t tmpfs none regions; iqr verify; iqr backup plant file'";
            site.ok(&format!("{hidden}; iqr restore file copy"));
            assert_one_moment_since(&site, confirmed);
        }
    });
}

#[test]
fn a_backup_that_is_stuck_or_killed_holds_nobody_up() {
    let site = Site::in_memory();
    Mill::run(&site, |mill| {
        // Without these, the cleaner can leave a journal that fits in a pipe.
        {
            let hub = site.hub();
            let mut ballast = hub.transaction();
            for key in 0..5 {
                ballast.set(&[b'B', key], &[0; 16 << 10]).unwrap();
            }
            ballast.commit().unwrap();
        }
        mill.advance(50);
        let confirmed = mill.confirmed();
        let [mut stuck, killed] = [(); 2].map(|()| site.start("iqr backup plant -"));
        // Several times what the container may hold.
        mill.advance(1000);
        assert!(
            stuck.0.try_wait().unwrap().is_none(),
            "the backup fits in the pipe"
        );
        drop(killed);
        mill.advance(10);
        assert!(
            site.shell("iqr restore - copy")
                .stdin(stuck.0.stdout.take().unwrap())
                .status()
                .unwrap()
                .success()
        );
        assert_one_moment_since(&site, confirmed);
    });
}
