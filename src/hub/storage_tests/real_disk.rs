//! The real program on a real file system, held to what the simulation assumes.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use super::change::Change;
use super::contents::Contents;
use super::run::{HUB, Plan};
use super::strace::{location_in, trace, traced_location};
use super::{Case, chosen_seeds, is_soak};
use crate::hub::{Hub, HubConfig, Location};
use crate::journal;
use crate::journal::simulated_disk::{Operation, Platter, SimulatedDisk};

fn live_a_life(location: &Location, seed: u64) {
    let (mut rng, mut contents, plan) = (Rng::with_seed(seed), Contents::default(), Plan::of(seed));
    for _ in 0..2 {
        let hub = Hub::attach(location, HUB).unwrap();
        for _ in 0..150 {
            let change = Change::draw(&mut rng, &contents, plan.longest_body);
            change.make(&hub).unwrap();
            contents = change.applied_to(&contents);
        }
        drop(hub);
        Hub::remove_region(location, HUB).unwrap();
    }
    Hub::configure(
        location,
        HUB,
        &HubConfig {
            max_queues: 9,
            ..plan.config
        },
    )
    .unwrap();
}

/// A line of a trace, with the path that it acts on.
fn parse(line: &str) -> Option<(Operation, PathBuf)> {
    let (call, rest) = line.split_once(' ')?.1.trim_start().split_once('(')?;
    let arguments = rest
        .rsplit_once(" = ")
        .filter(|(_, result)| !result.starts_with('-'))?
        .0;
    let arguments = arguments.trim_end().strip_suffix(')')?;
    let number = |from_end| arguments.rsplit(", ").nth(from_end)?.parse::<u64>().ok();
    let (opened, named) = (
        arguments.split(['<', '>']).nth(1),
        arguments.split('"').nth(1),
    );
    let (operation, path) = match call {
        "pwrite64" => (
            Operation::Write {
                offset: number(0)?,
                bytes: number(1)? as usize,
            },
            opened,
        ),
        "fallocate" => (Operation::Extend(number(0)?), opened),
        "ftruncate" => (Operation::Truncate(number(0)?), opened),
        "fdatasync" => (Operation::Sync, opened),
        "fsync" => (Operation::SyncFolder, opened),
        "openat" if arguments.contains("O_CREAT") => (Operation::Create, named),
        "rename" | "renameat" | "renameat2" => (Operation::Rename, named),
        "unlink" | "unlinkat" => (Operation::Remove, named),
        _ => return None,
    };
    Some((operation, path?.into()))
}

/// In the words of the simulated disk's log.
fn journal_operations(
    trace: &[(Operation, PathBuf)],
    containers: &Path,
) -> Vec<(Operation, String)> {
    let mut log = Vec::new();
    for (operation, path) in trace {
        let Ok(inside) = path.strip_prefix(containers) else {
            continue;
        };
        let parts: Vec<_> = inside.iter().map(|part| part.to_str().unwrap()).collect();
        match (operation, &parts[..]) {
            (_, [_, "slots" | "index"]) => {}
            (Operation::SyncFolder, [_]) => log.push((*operation, String::new())),
            (_, [_, name]) => {
                // Creating a file removes any other of its name first.
                log.pop_if(|last| {
                    *operation == Operation::Create
                        && *last == (Operation::Remove, name.to_string())
                });
                log.push((*operation, name.to_string()));
            }
            _ => {}
        }
    }
    log
}

/// Making and removing the container's own folder does not go through the simulated disk.
fn check_the_folders_above(trace: &[(Operation, PathBuf)], location: &Location) {
    let (containers, mut story) = (&location.containers, String::new());
    for (operation, path) in trace {
        let is_container = path.parent() == Some(containers);
        let word = match operation {
            Operation::SyncFolder if path.ends_with("slots") => "slots-synced",
            Operation::SyncFolder if is_container => "container-synced",
            Operation::SyncFolder if path == containers => "name-synced",
            Operation::SyncFolder if Some(&**path) == containers.parent() => "way-synced",
            Operation::Rename if is_container => "renamed",
            Operation::Remove if path.ends_with("manifest") => "emptied",
            _ => continue,
        };
        if !story.ends_with(word) {
            write!(story, " {word}").unwrap();
        }
    }
    let created = "slots-synced container-synced renamed name-synced way-synced";
    let built = "name-synced way-synced container-synced";
    assert_eq!(
        story,
        format!(" {created} {built} {built} renamed name-synced emptied")
    );
}

#[test]
fn the_real_program_does_what_the_simulated_one_does() {
    if let Some(location) = traced_location() {
        let seed = chosen_seeds().unwrap().start;
        Hub::create(&location, HUB, &Plan::of(seed).config).unwrap();
        live_a_life(&location, seed);
        return Hub::destroy(&location, HUB).unwrap();
    }
    let (mut operations, mut syncs) = (0, 0);
    // Roomy containers: what a full one does depends on the time since it was last tidied.
    let rounds = if is_soak() { 0..10 } else { 0..2 };
    for seed in chosen_seeds().map_or_else(
        || rounds.map(|round| 3 + 16 * round).collect(),
        Vec::from_iter,
    ) {
        let _case = Case(format!("IQR_TEST_SEEDS={seed}..{}", seed + 1));
        let (scratch, config) = (tempfile::tempdir().unwrap(), Plan::of(seed).config);
        let folder = scratch.path().canonicalize().unwrap();
        let calls = "trace=pwrite64,fallocate,ftruncate,fdatasync,fsync,openat,/^rename,/^unlink";
        let test = "real_disk::the_real_program_does_what_the_simulated_one_does";
        let traced: Vec<_> = trace(test, &folder, seed, &["-e", calls])
            .0
            .lines()
            .filter_map(parse)
            .collect();
        let location = location_in(&folder);
        check_the_folders_above(&traced, &location);

        let disk = SimulatedDisk::new(Platter::default(), seed);
        disk.state().log = Some(Vec::new());
        Hub::create(&location, HUB, &config).unwrap();
        journal::create(&disk, config.limits().unwrap()).unwrap();
        disk.mount_at(location.containers.join(HUB));
        live_a_life(&location, seed);
        let mut simulated = disk.state().log.take().unwrap();
        simulated.retain(|(operation, _)| !operation.only_looks());
        let real = journal_operations(&traced, &location.containers);
        for (index, (real, simulated)) in real.iter().zip(&simulated).enumerate() {
            assert_eq!(real, simulated, "operation {index}");
        }
        assert_eq!(real.len(), simulated.len());
        operations += real.len();
        syncs += real
            .iter()
            .filter(|(operation, _)| matches!(operation, Operation::Sync | Operation::SyncFolder))
            .count();
    }
    if is_soak() {
        println!(
            "\nsoak: strace: {operations} operations of the real program, {syncs} of them syncs, equal the simulation's"
        );
    }
}
