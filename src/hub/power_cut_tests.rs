//! Cuts the power at every disk operation of a workload. What comes back must be a state that
//! the hub really passed through, no older than the last one that it confirmed.

use std::sync::Arc;

use fastrand::Rng;

use super::*;
use crate::journal::simulated_disk::{Image, SimulatedDisk};

const QUEUES: [&str; 2] = ["A", "B"];
const KEY: &[u8] = b"key";

type Contents = ([Vec<Vec<u8>>; 2], Option<Vec<u8>>);

/// Only the journal is simulated; the slots and the region are real.
fn attach(location: &Location, name: &str, disk: &SimulatedDisk) -> Hub {
    let mut container = Container::open(location, name).unwrap();
    container.discard_region().unwrap();
    container.disk = Arc::new(disk.clone());
    Hub(Arc::new(Attachment::new(
        container.attach(&location.regions).unwrap(),
        name,
        None,
    )))
}

fn recover(location: &Location, image: Image) -> (Contents, Vec<Image>) {
    let disk = SimulatedDisk::new(image, 0);
    let hub = attach(location, "RECOVERED", &disk);
    let bodies = QUEUES.map(|name| {
        let mut browser = hub.browser(name).unwrap();
        std::iter::from_fn(|| browser.next_message().unwrap())
            .map(|message| message.body)
            .collect()
    });
    let contents = (bodies, hub.get(KEY).unwrap());
    (contents, std::mem::take(&mut disk.state().power_cuts))
}

/// Makes one random change. Gives what the hub holds if that was made, and how the call ended.
fn step(hub: &Hub, rng: &mut Rng, mut contents: Contents) -> (Contents, Result<()>) {
    let (from, to) = (rng.usize(..2), rng.usize(..2));
    let bytes = if rng.u8(..30) == 0 {
        12_000
    } else {
        rng.usize(..1200)
    };
    let body: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(bytes).collect();
    let (mut reader, writer) = (
        hub.reader(QUEUES[from]).unwrap(),
        hub.writer(QUEUES[to]).unwrap(),
    );
    // The oldest message of each queue stays, so the cleaner has something to copy forward.
    let is_second = |delivery: &Delivery<'_>| delivery.header().sequence > 1;
    let taken = (contents.0[from].len() > rng.usize(1..8)).then(|| {
        reader.read(&Select {
            filter: Some(&is_second),
            ..Select::FIRST
        })
    });
    let sequence = match taken.transpose() {
        Ok(message) => message.map(|message| message.unwrap().header.sequence),
        Err(error) => return (contents, Err(error)),
    };
    let Some(sequence) = sequence else {
        contents.0[to].push(body.clone());
        return (contents, writer.write(&Outgoing::new(&body)).map(drop));
    };
    contents.0[from].remove(1);
    if rng.u8(..3) != 0 {
        return (contents, reader.acknowledge(sequence));
    }
    let mut transaction = hub.transaction();
    transaction.acknowledge(&mut reader, sequence).unwrap();
    transaction.write(&writer, &Outgoing::new(&body)).unwrap();
    transaction.set(KEY, &sequence.to_le_bytes()).unwrap();
    contents.0[to].push(body);
    contents.1 = Some(sequence.to_le_bytes().into());
    (contents, transaction.commit())
}

fn start(seed: u64, max_container_bytes: u64) -> (tempfile::TempDir, Location, SimulatedDisk, Hub) {
    let folder = tempfile::tempdir_in("/dev/shm").unwrap();
    let location = Location {
        containers: folder.path().into(),
        regions: folder.path().into(),
    };
    let config = HubConfig {
        max_container_bytes,
        ..HubConfig::default()
    };
    let disk = SimulatedDisk::new(Image::new(), seed);
    Hub::create(&location, "LIVE", &config).unwrap();
    Hub::create(&location, "RECOVERED", &config).unwrap();
    crate::journal::create(&disk, config.limits().unwrap()).unwrap();
    let hub = attach(&location, "LIVE", &disk);
    for name in QUEUES {
        hub.add_queue(
            name,
            &QueueConfig {
                journaled: true,
                ..QueueConfig::default()
            },
        )
        .unwrap();
    }
    disk.state().power_cuts.clear();
    (folder, location, disk, hub)
}

fn run(seed: u64, failure_odds: u32) {
    let ((_folder, location, disk, hub), mut rng) = (start(seed, 160 << 10), Rng::with_seed(seed));
    disk.state().failure_odds = failure_odds;

    // The last confirmed state, then those whose outcome is unknown.
    let (mut possible, mut cuts) = (vec![Contents::default()], 0);
    for _ in 0..400 {
        let (after, result) = step(&hub, &mut rng, possible.last().unwrap().clone());
        let kind = result.err().map(|error| error.kind());
        assert!(
            matches!(
                kind,
                None | Some(ErrorKind::OutcomeUnknown | ErrorKind::Io | ErrorKind::ContainerFull)
            ),
            "seed {seed}: {kind:?}"
        );
        if matches!(kind, None | Some(ErrorKind::OutcomeUnknown)) {
            possible.push(after);
        }
        let images = std::mem::take(&mut disk.state().power_cuts);
        let last = images.len().saturating_sub(1);
        for (index, image) in images.into_iter().enumerate() {
            if index == last && kind.is_none() {
                possible.drain(..possible.len() - 1);
            }
            let (recovered, during_recovery) = recover(&location, image);
            assert!(
                possible.contains(&recovered),
                "seed {seed}: a confirmed change was lost"
            );
            let again = recover(&location, rng.choice(during_recovery).unwrap()).0;
            assert!(
                possible.contains(&again),
                "seed {seed}: a cut during recovery lost a change"
            );
            cuts += 1;
        }
    }
    let oldest_segment = hub.core().journal.manifest().unwrap().segments[0].number;
    assert!(
        cuts > 800 && oldest_segment > 5,
        "the workload no longer reaches the cleaner"
    );
}

#[test]
fn a_power_cut_keeps_everything_confirmed() {
    (0..2).for_each(|seed| run(seed, 0));
}

#[test]
fn a_failed_write_or_sync_is_never_followed_by_a_false_confirmation() {
    (2..4).for_each(|seed| run(seed, 15));
}

#[test]
fn readers_drain_a_disk_that_stays_full() {
    let (_folder, location, disk, hub) = start(0, 1 << 20);
    let (writer, mut reader) = (hub.writer("A").unwrap(), hub.reader("A").unwrap());
    let forget_cuts = || disk.state().power_cuts.clear();
    let mut written = 0;
    while writer.write(&Outgoing::default()).is_ok() {
        written += 1;
        disk.state().is_full = written > 4000;
        forget_cuts();
    }
    assert_eq!(
        writer.write(&Outgoing::default()).unwrap_err().kind(),
        ErrorKind::DiskFull
    );
    for sequence in 1..=written {
        reader.read(&Select::FIRST).unwrap().unwrap();
        reader.acknowledge(sequence).unwrap();
        if sequence != written {
            forget_cuts();
        }
    }
    let image = disk.state().power_cuts.pop().unwrap();
    assert!(recover(&location, image).0 == Contents::default());
    disk.state().is_full = false;
    writer.write(&Outgoing::default()).unwrap();
}
