//! Backups, where a test must choose the moment or count the memory.

use std::io::{self, Write};

use iqr::ErrorKind;
use iqr::hub::{Hub, HubConfig, Outgoing, RegionCheck, RestoreOptions};

use crate::common::{HUB, Site, body_of, drain, failure, journaled, write_all};
use crate::memory::within;
use crate::oracle::NEW;
use crate::scene::{Contents, ENDINGS, Ending, Scene};
use crate::{Trial, is_soak, seeds, stored};

fn backup(site: &Site) -> Vec<u8> {
    let mut bytes = Vec::new();
    assert_eq!(
        Hub::backup(&site.location, HUB, &mut bytes).unwrap().bytes,
        bytes.len() as u64
    );
    bytes
}

fn restore(site: &Site, mut backup: &[u8]) -> iqr::Result<Hub> {
    Hub::restore(&site.location, NEW, &mut backup, &RestoreOptions::default())?;
    Hub::attach(&site.location, NEW)
}

#[test]
fn a_restored_hub_is_the_same_in_every_field() {
    for seed in seeds(16, 64) {
        let (_trial, scene) = (
            Trial(format!("seed {seed}")),
            Scene::varied(seed, ENDINGS[seed as usize % 4]),
        );
        let restored = restore(&scene.site, &backup(&scene.site)).unwrap();
        assert_eq!(Contents::of(&restored).unwrap(), scene.confirmed);
        assert_eq!(
            restored.info().unwrap().config,
            Hub::config(&scene.site.location, HUB).unwrap()
        );
        restored.check().unwrap();
    }
}

#[test]
fn a_backup_with_any_flip_cut_or_addition_is_refused() {
    let scene = Scene::small(Ending::Closed);
    let (sound, mut refused) = (backup(&scene.site), 0);
    let mut assert_refused = |what: String, bytes: &[u8]| {
        let _trial = Trial(what);
        assert_eq!(
            failure(within(1 << 20, || restore(&scene.site, bytes))),
            ErrorKind::ContainerDamaged
        );
        assert_eq!(scene.site.location.hubs().unwrap(), [HUB]);
        refused += 1;
    };
    for at in (0..sound.len()).filter(|at| is_soak() || *at < 24 || at % 61 == 0) {
        let mut flipped = sound.clone();
        flipped[at] ^= 1 << (at % 8);
        assert_refused(format!("a flip at {at}"), &flipped);
        assert_refused(format!("a cut at {at}"), &sound[..at]);
    }
    for frame in stored::frames(&sound) {
        assert_refused(
            format!("the loss of {frame:?}"),
            &[&sound[..frame.start], &sound[frame.end..]].concat(),
        );
    }
    assert_refused("an addition".into(), &[&sound[..], &[0]].concat());
    if is_soak() {
        println!("soak: damaged backups: {refused} flips, cuts and dropped frames, all refused");
    }
}

/// Calls `pause` each time that it is written to.
struct Slow<F>(Vec<u8>, F);

impl<F: FnMut()> Write for Slow<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1();
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn the_cleaner_may_overtake_a_slow_backup() {
    let site = Site::in_memory(&HubConfig::default());
    let hub = site.attach_with("BULK", &journaled());
    hub.add_queue("OLD", &journaled()).unwrap();
    write_all(&hub, "OLD", &["moved by the cleaner"]);
    let (writer, body) = (hub.writer("BULK").unwrap(), body_of(1, 1 << 20));
    (0..48).for_each(|_| assert!(writer.write(&Outgoing::new(&body)).is_ok()));
    let mut slow = Slow(Vec::new(), || drop(drain(&hub, "BULK")));
    Hub::backup(&site.location, HUB, &mut slow).unwrap();
    let starts = stored::frames(&slow.0)
        .into_iter()
        .filter(|frame| slow.0[frame.start] == 1);
    assert_eq!(starts.count(), 2);
    assert!(
        Contents::of(&restore(&site, &slow.0).unwrap()).unwrap() == Contents::of(&hub).unwrap()
    );
}

#[test]
fn a_hub_at_its_limit_can_be_drained_and_filled_again_after_a_restore_or_salvage() {
    for (limit, bytes, batch) in [
        (128 << 10, 0, 1),
        (256 << 10, 0, 50),
        (128 << 10, 3000, 1),
        (1 << 20, 40_000, 1),
        (2 << 20, 200, 1),
    ] {
        let site = Site::in_memory(&HubConfig {
            max_container_bytes: limit,
            ..HubConfig::default()
        });
        let fill = |hub: &Hub| {
            let (writer, body) = (hub.writer("Q").unwrap(), body_of(1, bytes));
            let commit = |_: &usize| {
                let mut transaction = hub.transaction();
                (0..batch).for_each(|_| transaction.write(&writer, &Outgoing::new(&body)).unwrap());
                transaction.commit().is_ok()
            };
            (0..usize::MAX).take_while(commit).count() * batch
        };
        let count = fill(&site.attach_with("Q", &journaled()));
        Hub::salvage(&site.location, HUB, "SAVED").unwrap();
        for hub in [
            restore(&site, &backup(&site)).unwrap(),
            Hub::attach(&site.location, "SAVED").unwrap(),
        ] {
            assert!(hub.info().unwrap().container_bytes <= limit);
            assert_eq!(drain(&hub, "Q").len(), count);
            assert!(fill(&hub) > count / 2, "{limit}, {bytes}");
        }
    }
}

#[test]
fn a_limit_that_would_keep_readers_from_draining_is_raised() {
    let site = Site::in_memory(&HubConfig::default());
    write_all(&site.attach_with("Q", &journaled()), "Q", &["short"; 3000]);
    let mut bytes = backup(&site);
    bytes[28..36].copy_from_slice(&(128u64 << 10).to_le_bytes());
    stored::reseal_backup(&mut bytes);
    let info = Hub::restore(
        &site.location,
        NEW,
        &mut &bytes[..],
        &RestoreOptions::default(),
    )
    .unwrap();
    let hub = Hub::attach(&site.location, NEW).unwrap();
    assert_eq!(
        info.raised_limit,
        Some(hub.info().unwrap().config.max_container_bytes)
    );
    assert_eq!(drain(&hub, "Q").len(), 3000);
}

/// With segments of 512 KiB, ten bytes for each message would show.
#[test]
fn memory_does_not_grow_with_the_backlog() {
    const MESSAGES: usize = 60_000;
    let site = Site::in_memory(&HubConfig {
        max_container_bytes: 8 << 20,
        ..HubConfig::default()
    });
    let hub = site.attach_with("Q", &journaled());
    let (writer, mut transaction) = (hub.writer("Q").unwrap(), hub.transaction());
    for _ in 0..MESSAGES / 100 {
        (0..100).for_each(|_| transaction.write(&writer, &Outgoing::default()).unwrap());
        transaction.commit().unwrap();
    }
    drop((writer, transaction, hub));
    site.lose_region();
    let (location, bytes) = (&site.location, backup(&site));
    within(1200 << 10, || {
        Hub::verify(location, HUB, RegionCheck::IfIdle)
    })
    .unwrap();
    within(2000 << 10, || {
        Hub::restore(location, NEW, &mut &bytes[..], &RestoreOptions::default())
    })
    .unwrap();
    let salvaged = within(2400 << 10, || Hub::salvage(location, HUB, "SAVED")).unwrap();
    assert_eq!(salvaged.queues, [("Q".into(), MESSAGES as u64)]);
}
