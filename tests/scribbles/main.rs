//! A wild program writes over a live region or its index file, and the others carry on. They may
//! get any status, but no crash, no hang and no wrong journaled message, and a rebuild brings
//! back every journaled message that was confirmed, before the damage or after it.

#[path = "../common/mod.rs"]
mod common;
mod wild;

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use common::{HUB, Site, body_of, drain, journaled};
use fastrand::Rng;
use iqr::hub::{
    Hub, HubConfig, Message, Order, Outgoing, Properties, QueueConfig, Reader, Select, Writer,
};
use iqr::{ErrorKind, Result};

/// All but the last are journaled. Nobody reads the first, so the cleaner must keep copying it.
const QUEUES: [&str; 4] = ["UNREAD", "TIMED", "BUSY", "MEMORY"];
const MEMORY: usize = 3;

/// A message's number gives its queue and its body.
fn body(number: u64) -> Vec<u8> {
    let bytes = if number.is_multiple_of(41) {
        17_000
    } else {
        number as usize * 37 % 900
    };
    [number.to_le_bytes().to_vec(), body_of(number, bytes)].concat()
}

fn queue_of(number: u64) -> usize {
    number as usize % QUEUES.len()
}

fn number_of(found: &[u8], queue: usize) -> u64 {
    let number = found
        .first_chunk()
        .map_or(0, |bytes| u64::from_le_bytes(*bytes));
    assert!(
        queue_of(number) == queue && found == body(number),
        "a wrong message came from {}",
        QUEUES[queue]
    );
    number
}

struct Program {
    hub: Hub,
    writers: Vec<Writer>,
    readers: Vec<Reader>,
    rng: Rng,
    written: u64,
    /// Journaled messages that were confirmed, and not acknowledged.
    owed: BTreeSet<u64>,
    acknowledged: BTreeSet<u64>,
}

impl Program {
    fn start(site: &Site, seed: u64) -> Self {
        // A lock that names a live process takes ten seconds to give its status. Few words name this one.
        (0..3).for_each(|_| drop(site.attach()));
        let hub = site.attach();
        let timed = QueueConfig {
            timed: true,
            stale_after: Duration::from_secs(3600),
            volatile: true,
            max_messages: 9999,
            ..journaled()
        };
        for (name, config) in
            QUEUES
                .into_iter()
                .zip([journaled(), timed, journaled(), QueueConfig::default()])
        {
            hub.add_queue(name, &config).unwrap();
        }
        Self {
            writers: QUEUES.map(|name| hub.writer(name).unwrap()).into(),
            readers: QUEUES.map(|name| hub.reader(name).unwrap()).into(),
            hub,
            rng: Rng::with_seed(seed),
            written: 0,
            owed: BTreeSet::new(),
            acknowledged: BTreeSet::new(),
        }
    }

    fn write_with(
        &mut self,
        queue: usize,
        write: impl FnOnce(&Writer, &Outgoing<'_>) -> Result<()>,
    ) -> Result<u64> {
        self.written += 1;
        let number = self.written * QUEUES.len() as u64 + queue as u64;
        let (body, id) = (body(number), [number as u8 % 3 + 1]);
        let properties = Properties {
            correlation_id: &id,
            ..Properties::default()
        };
        let message = Outgoing {
            priority: self.rng.u8(..3),
            properties,
            ..Outgoing::new(&body)
        };
        write(&self.writers[queue], &message).map(|()| number)
    }

    fn write(&mut self, queue: usize) -> Result<()> {
        let number = self.write_with(queue, |writer, message| writer.write(message).map(drop))?;
        self.owed.extend((queue != MEMORY).then_some(number));
        Ok(())
    }

    /// Once it has been read, a message may be acknowledged whatever the calls say.
    fn read(&mut self, queue: usize) -> Result<Option<Message>> {
        let order = [Order::Arrival, Order::Priority][self.rng.usize(..2)];
        let id: &[u8] = if self.rng.u8(..4) == 0 { &[1] } else { &[] };
        let message = self.readers[queue].read(&Select {
            order,
            correlation_id: id,
            ..Select::FIRST
        })?;
        if let Some(message) = message.as_ref().filter(|_| queue != MEMORY) {
            let number = number_of(&message.body, queue);
            assert!(!self.acknowledged.contains(&number), "{number} came again");
            self.owed.remove(&number);
        }
        Ok(message)
    }

    fn consume(&mut self, queue: usize) -> Result<()> {
        if let Some(message) = self.read(queue)? {
            self.readers[queue].acknowledge(message.header.sequence)?;
            self.acknowledged
                .extend((queue != MEMORY).then(|| number_of(&message.body, queue)));
        }
        Ok(())
    }

    fn pass_on(&mut self, from: usize, to: usize) -> Result<()> {
        let Some(message) = self.read(from)? else {
            return Ok(());
        };
        let mut transaction = self.hub.transaction();
        transaction.acknowledge(&mut self.readers[from], message.header.sequence)?;
        transaction.set(b"last", &message.header.sequence.to_le_bytes())?;
        let number = self.write_with(to, |writer, message| {
            transaction.write_reserving(writer, message)
        })?;
        transaction.commit()?;
        self.owed.extend((to != MEMORY).then_some(number));
        Ok(())
    }

    fn step(&mut self, site: &Site) -> Result<()> {
        let (queue, other) = (
            self.rng.usize(1..QUEUES.len()),
            self.rng.usize(1..QUEUES.len()),
        );
        match self.rng.u8(..100) {
            ..44 => self.write(queue),
            44..84 => self.consume(queue),
            84..92 => self.pass_on(queue, other),
            92 => self.write(0),
            93 => self.hub.queues().map(drop),
            94 => self.hub.browser(QUEUES[queue])?.next_message().map(drop),
            95 => self.hub.add_queue("SCRATCH", &journaled()).map(drop),
            96 => self.hub.delete_queue("SCRATCH").or_else(|error| {
                if error.kind() == ErrorKind::QueueNotFound {
                    Ok(())
                } else {
                    Err(error)
                }
            }),
            97 => self
                .hub
                .modify_queue(QUEUES[queue], |config| config.max_readers += 2),
            98 => Hub::attach(&site.location, HUB)?.check(),
            _ => self
                .hub
                .reader(QUEUES[queue])
                .map(|reader| self.readers[queue] = reader),
        }
    }
}

/// Tells whether any call reported the damage.
fn run(seed: u64) -> bool {
    let site = Site::in_memory(&HubConfig {
        max_container_bytes: 1 << 20,
        max_region_bytes: 1 << 20,
        ..HubConfig::default()
    });
    let mut program = Program::start(&site, seed);
    // With the region over half full, journaled messages go to the index file.
    let ballast = seed.is_multiple_of(3);
    if ballast {
        program
            .hub
            .add_queue("BALLAST", &QueueConfig::default())
            .unwrap();
        common::write_all(&program.hub, "BALLAST", &[&" ".repeat(300_000)]);
    }
    (0..4).for_each(|_| program.write(0).unwrap());
    for _ in 0..program.rng.usize(20..200) {
        program.step(&site).unwrap();
    }
    let in_index = site.file("index").metadata().unwrap().len() != 0 && program.rng.bool();
    let target = if in_index {
        site.file("index")
    } else {
        program.hub.info().unwrap().region
    };
    let scribbles = (seed, &target, wild::scribble(&target, &mut program.rng));
    let mut reported = false;
    for _ in 0..500 {
        match program.step(&site).map_err(|error| error.kind()) {
            // These take seconds to say.
            Err(ErrorKind::Stalled | ErrorKind::RegionUnreachable) => break,
            result => reported |= result.is_err(),
        }
    }
    let (mut owed, acknowledged) = (program.owed.clone(), program.acknowledged.clone());
    drop(program);
    Hub::remove_region(&site.location, HUB).unwrap();
    let hub = Hub::attach(&site.location, HUB).unwrap_or_else(|error| {
        // It takes two stray writes, which hide a queue from both of the ways to find it.
        let defined_twice = scribbles.2.len() > 1 && error.to_string().contains("two definitions");
        assert!(defined_twice, "{error} after {scribbles:?}");
        println!("soak: seed {seed} needed a salvage");
        Hub::salvage(&site.location, HUB, "SAVED").unwrap();
        Hub::attach(&site.location, "SAVED").unwrap()
    });
    hub.check().unwrap();
    for (queue, name) in QUEUES.iter().enumerate() {
        let found: Vec<u64> = drain(&hub, name)
            .iter()
            .map(|found| number_of(found, queue))
            .collect();
        assert!(
            found.is_sorted_by(|earlier, later| earlier < later),
            "{found:?} after {scribbles:?}"
        );
        for number in found {
            assert!(
                !acknowledged.contains(&number),
                "{number} came back after {scribbles:?}"
            );
            owed.remove(&number);
        }
    }
    assert!(owed.is_empty(), "{owed:?} were lost after {scribbles:?}");
    reported
}

#[test]
fn journaled_messages_outlast_a_scribbled_region() {
    let seeds = common::seeds(
        0..if common::trials::is_soak() {
            20_000
        } else {
            200
        },
    );
    // A few runs wait for seconds, so there are more threads than processors.
    let seeds = Mutex::new(seeds);
    let work = || {
        let next = std::iter::from_fn(|| seeds.lock().unwrap().next());
        next.map(|seed| (seed, std::panic::catch_unwind(|| run(seed)).ok()))
            .collect::<Vec<_>>()
    };
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let threads = [(); 3].map(|()| scope.spawn(work));
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap())
            .collect()
    });
    let failed: Vec<_> = outcomes
        .iter()
        .filter(|(_, outcome)| outcome.is_none())
        .map(|(seed, _)| seed)
        .collect();
    assert!(failed.is_empty(), "replay {failed:?} with IQR_TEST_SEEDS");
    let reported = outcomes
        .iter()
        .filter(|(_, outcome)| *outcome == Some(true))
        .count();
    assert!(
        outcomes.len() < 100 || reported > outcomes.len() / 4,
        "the scribbles miss what matters"
    );
    println!(
        "soak: {} scribbled hubs lost no journaled message; in {reported} a call gave a status",
        outcomes.len()
    );
}
