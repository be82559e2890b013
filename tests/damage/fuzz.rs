//! Nonsense with right checksums, which gets past them to every parser.

use std::ops::Range;

use fastrand::Rng;
use iqr::ErrorKind;
use iqr::hub::{Hub, Order, Outgoing, RegionCheck, RestoreOptions, Select, Severity};

use crate::common::HUB;
use crate::memory::within;
use crate::oracle::{NEW, verify};
use crate::scene::{Contents, Ending, Files, Scene};
use crate::{Trial, is_soak, seeds, stored};

/// The inputs have at most 256 KiB.
const MEMORY_LIMIT: usize = 4 << 20;
const ONCE_FAILED: [u64; 4] = [1289, 3845, 4068, 24648];
const EDGES: [u64; 16] = [
    0,
    1,
    2,
    5,
    99,
    100,
    255,
    0x2000,
    0xFFFF,
    100 << 20,
    1 << 31,
    u32::MAX as u64,
    1 << 32,
    (1 << 56) - 1,
    1 << 56,
    u64::MAX,
];

/// Changes one of `parts`, most often where its fields are.
fn mutate(bytes: &mut [u8], parts: &[Range<usize>], rng: &mut Rng) {
    let (Some(part), Some(other)) = (rng.choice(parts), rng.choice(parts)) else {
        return;
    };
    let size = 1 << rng.u8(..4);
    let offset =
        rng.usize(..part.len().min([48, 80, 160][rng.clone().usize(..3)]).max(1)) / size * size;
    let at = part.start + offset;
    let new = match rng.u8(..6) {
        0 => vec![rng.u8(..)],
        1 => stored::number(bytes, at, size)
            .wrapping_add_signed(rng.isize(-9..9))
            .to_le_bytes()[..size]
            .to_vec(),
        2 => bytes
            .iter()
            .skip(other.start + offset)
            .take(rng.usize(1..100))
            .copied()
            .collect(),
        3 => stored::number(bytes, other.start + offset, size).to_le_bytes()[..size].to_vec(),
        _ => rng.choice(EDGES).unwrap().to_le_bytes()[..size].to_vec(),
    };
    bytes[..part.end]
        .iter_mut()
        .skip(at)
        .zip(new)
        .for_each(|(old, new)| *old = new);
}

/// Whatever a hub that attaches may hold, it must work.
fn use_hub(hub: &Hub) -> iqr::Result<()> {
    hub.check()?;
    for (name, queue) in Contents::of(hub)?.queues {
        let _ = hub
            .writer(&name)
            .and_then(|writer| writer.write(&Outgoing::new(b"more")));
        if !queue.config.replicating {
            let mut reader = hub.reader(&name)?;
            while let Some(sequence) = reader.hold_with(
                &Select {
                    order: Order::Priority,
                    ..Select::FIRST
                },
                |read| Ok(read.to_message()?.header.sequence),
            )? {
                reader.acknowledge(sequence)?;
            }
        }
    }
    Ok(())
}

fn assert_works(scene: &Scene, hub: &str) {
    use_hub(&Hub::attach(&scene.site.location, hub).unwrap()).unwrap();
    assert_eq!(verify(scene, hub).findings, []);
}

/// Tells whether it attached.
pub fn try_container(scene: &Scene, mut files: Files) -> bool {
    for (name, bytes) in &mut files {
        match name.as_str() {
            "manifest" | "synced" => stored::reseal_file(bytes),
            _ => stored::reseal_segment(bytes),
        }
    }
    scene.lay_out(&files);
    let location = &scene.site.location;
    let verified = match within(MEMORY_LIMIT, || {
        Hub::verify(location, HUB, RegionCheck::IfIdle)
    }) {
        Err(error) if error.kind() == ErrorKind::NewerFormat => return false,
        verified => verified.unwrap(),
    };
    within(MEMORY_LIMIT, || Hub::salvage(location, HUB, NEW)).unwrap();
    assert_works(scene, NEW);
    let mut backup = Vec::new();
    if within(MEMORY_LIMIT, || Hub::backup(location, HUB, &mut backup)).is_ok() {
        Hub::restore(
            location,
            "RESTORED",
            &mut &backup[..],
            &RestoreOptions::default(),
        )
        .expect("a backup that succeeded must restore");
    }
    let used = within(MEMORY_LIMIT, || Hub::attach(location, HUB)).and_then(|hub| use_hub(&hub));
    assert!(
        used.is_ok() || verified.worst() == Some(Severity::Damage),
        "{used:?}, but {verified:#?}"
    );
    used.is_ok()
}

/// Tells whether it was restored.
pub fn try_backup(scene: &Scene, mut backup: Vec<u8>) -> bool {
    stored::reseal_backup(&mut backup);
    scene.reset();
    let location = &scene.site.location;
    let restored = within(MEMORY_LIMIT, || {
        Hub::restore(location, NEW, &mut &backup[..], &RestoreOptions::default())
    });
    match &restored {
        Ok(_) => assert_works(scene, NEW),
        Err(error) => {
            assert!(
                matches!(
                    error.kind(),
                    ErrorKind::ContainerDamaged | ErrorKind::NewerFormat
                ),
                "{error:?}"
            );
            assert_eq!(
                std::fs::read_dir(&location.containers).unwrap().count(),
                2,
                "something was left behind"
            );
        }
    }
    restored.is_ok()
}

fn fuzz(what: &str, try_one: impl Fn(&Scene, &mut Rng) -> bool) {
    let scenes = [
        Scene::small(Ending::Closed),
        Scene::varied(0, Ending::PowerCut),
    ];
    let (mut inputs, mut accepted) = (0, 0);
    for seed in seeds(250, 6000).chain(ONCE_FAILED) {
        let _trial = Trial(format!("seed {seed}"));
        accepted += u64::from(try_one(
            &scenes[usize::from(seed % 4 == 0)],
            &mut Rng::with_seed(seed),
        ));
        inputs += 1;
    }
    assert!(
        inputs < 100 || (inputs / 10..inputs * 9 / 10).contains(&accepted),
        "{accepted} of {inputs} got past the checks"
    );
    if is_soak() {
        println!("soak: fuzzing {what}: {inputs} inputs with right checksums, {accepted} accepted");
    }
}

#[test]
fn no_journal_upsets_attach_verify_salvage_or_backup() {
    fuzz("the journal's readers", |scene, rng| {
        let mut files = scene.files.clone();
        let has_records = |name: &&String| !stored::records(&scene.files[*name]).is_empty();
        let segments: Vec<_> = scene
            .files
            .keys()
            .filter(has_records)
            .map(String::as_str)
            .collect();
        for _ in 0..rng.usize(1..4) {
            let name = match rng.u8(..16) {
                0 => "synced",
                1 | 2 => "manifest",
                _ => rng.choice(&segments).unwrap(),
            };
            let bytes = files.get_mut(name).unwrap();
            let mut parts = stored::records(bytes);
            parts
                .iter_mut()
                .filter(|_| rng.u8(..8) != 0)
                .for_each(|record| record.start += 24);
            parts.push(0..bytes.len().min(160));
            mutate(bytes, &parts, rng);
        }
        try_container(scene, files)
    });
}

#[test]
fn no_backup_upsets_restore() {
    fuzz("the backup's reader", |scene, rng| {
        scene.reset();
        let mut backup = Vec::new();
        Hub::backup(&scene.site.location, HUB, &mut backup).unwrap();
        for _ in 0..rng.usize(1..4) {
            let mut frames = stored::frames(&backup);
            match (
                rng.u8(..10),
                rng.choice(frames.clone()),
                rng.choice(frames.clone()),
            ) {
                (0, Some(frame), _) => drop(backup.drain(frame)),
                (1, Some(frame), Some(place)) => {
                    drop(backup.splice(place.start..place.start, backup[frame].to_vec()))
                }
                _ => {
                    frames
                        .iter_mut()
                        .filter(|_| rng.u8(..8) != 0)
                        .for_each(|frame| frame.start += 8);
                    frames.push(0..16);
                    mutate(&mut backup, &frames, rng);
                }
            }
        }
        try_backup(scene, backup)
    });
}
