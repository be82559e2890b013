//! The real program on a real file system, watched and disturbed by strace.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use fastrand::Rng;

use super::change::{Change, Letter, PLAIN};
use super::contents::Contents;
use super::run::{HUB, Plan};
use super::{Case, chosen_seeds, is_soak};
use crate::hub::{Hub, HubConfig, Location, QueueConfig};
use crate::journal::simulated_disk::{Operation, Platter, SimulatedDisk};
use crate::{Result, journal};

const FOLDER_VARIABLE: &str = "IQR_TRACED_FOLDER";

fn location_in(folder: &Path) -> Location {
    Location {
        containers: folder.join("hubs"),
        regions: folder.join("regions"),
    }
}

fn traced_location() -> Option<Location> {
    std::env::var_os(FOLDER_VARIABLE).map(|folder| location_in(folder.as_ref()))
}

/// Runs a test of this file again under strace. Gives the trace, and what the test printed.
fn trace(test: &str, folder: &Path, seed: u64, options: &[&str]) -> (String, String) {
    let (log, module) = (
        folder.join("trace"),
        module_path!().split_once("::").unwrap().1,
    );
    let output = Command::new("strace")
        .args(["-f", "--seccomp-bpf", "-qq", "-y", "-s0", "-o"])
        .arg(&log)
        .args(options)
        .arg(std::env::current_exe().unwrap())
        .args([
            "--exact",
            &format!("{module}::{test}"),
            "--nocapture",
            "--test-threads=1",
        ])
        .env_remove("LD_LIBRARY_PATH")
        .env(FOLDER_VARIABLE, folder)
        .env("IQR_TEST_SEEDS", format!("{seed}..{}", seed + 1))
        .output()
        .expect("this test needs strace");
    assert!(output.status.success(), "{output:?}");
    (
        std::fs::read_to_string(log).unwrap(),
        String::from_utf8(output.stdout).unwrap(),
    )
}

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
        let test = "the_real_program_does_what_the_simulated_one_does";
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

const DOOMED: &str = "DOOMED";
const NEW: &str = "NEW";
/// Has a region, and a message that is nowhere else.
const INSTALLED: &str = "INSTALLED";

fn changes() -> [Change; 3] {
    let write = |bytes| Change::Write(Letter::plain(vec![1; bytes]));
    [write(100), Change::Take(PLAIN.into(), 1), write(20_000)]
}

fn report<T>(step: impl std::fmt::Display, result: Result<T>) -> Option<T> {
    let outcome = result
        .as_ref()
        .map_or_else(|error| format!("{error:?}"), |_| "Done:".into());
    println!("\nstep {step} {outcome}");
    result.ok()
}

fn use_hubs(location: &Location) {
    // strace counts each thread's calls apart. This gets past the numbers of the program's start.
    (0..20).for_each(|_| drop(Hub::config(location, HUB)));
    let _ = std::fs::File::open(location.containers.join("start-of-the-steps"));
    report(NEW, Hub::create(location, NEW, &Plan::of(0).config));
    // The first attach builds the region, and the others join it.
    for (step, change) in changes().iter().enumerate() {
        if let Some(hub) = report("attach", Hub::attach(location, HUB)) {
            report(step, change.make(&hub));
        }
    }
    report(INSTALLED, Hub::attach(location, INSTALLED));
    report(DOOMED, Hub::destroy(location, DOOMED));
    std::process::exit(0);
}

/// Gives the trace.
fn run_and_check(options: &[&str]) -> String {
    let _case = Case(format!("strace {}", options.join(" ")));
    let folder = tempfile::tempdir_in("/dev/shm").unwrap();
    let (location, mut contents) = (location_in(folder.path()), Contents::default());
    for name in [HUB, DOOMED, INSTALLED] {
        Hub::create(&location, name, &Plan::of(1).config).unwrap();
    }
    for change in [
        Change::Add(PLAIN.into()),
        Change::Write(Letter::plain(vec![0])),
    ] {
        change.make(&Hub::attach(&location, HUB).unwrap()).unwrap();
        contents = change.applied_to(&contents);
    }
    Hub::remove_region(&location, HUB).unwrap();
    let installed = || Hub::attach(&location, INSTALLED).unwrap();
    installed()
        .add_queue(PLAIN, &QueueConfig::default())
        .unwrap();
    Change::Write(Letter::plain(vec![2]))
        .make(&installed())
        .unwrap();
    let (trace, printed) = trace(
        "a_failed_system_call_is_told_truly",
        folder.path(),
        0,
        options,
    );
    for line in printed
        .lines()
        .filter_map(|line| line.strip_prefix("step "))
    {
        let (step, outcome) = line.split_once(':').unwrap().0.split_once(' ').unwrap();
        let was_made = ["Done", "OutcomeUnknown"].contains(&outcome);
        assert!(
            was_made || ["Io", "DiskFull", "RegionFull"].contains(&outcome),
            "{line}"
        );
        match (step, step.parse::<usize>()) {
            (NEW, _) => assert_eq!(Hub::attach(&location, NEW).is_ok(), was_made, "{line}"),
            (DOOMED, _) => assert_eq!(Hub::attach(&location, DOOMED).is_err(), was_made, "{line}"),
            (_, Ok(step)) if was_made => contents = changes()[step].applied_to(&contents),
            _ => {}
        }
    }
    assert_eq!(installed().queue_info(PLAIN).unwrap().depth, 1);
    for _ in 0..2 {
        assert_eq!(
            Contents::of(&Hub::attach(&location, HUB).unwrap()).unwrap(),
            contents,
            "{printed}"
        );
        Hub::remove_region(&location, HUB).unwrap();
    }
    trace
}

/// Reaches what the simulated disk lacks: `slots`, the region, `index`, and the folders above.
#[test]
fn a_failed_system_call_is_told_truly() {
    if let Some(location) = traced_location() {
        return use_hubs(&location);
    }
    let calls = "openat,pread64,pwrite64,fdatasync,fsync,fallocate,ftruncate,fchown,fchmod,statx,fcntl,getdents64,flock,/^rename,/^unlink,/^mkdir";
    let undisturbed = run_and_check(&["-e", &format!("trace={calls}")]);

    let is_start = |line: &&str| line.contains("start-of-the-steps");
    let thread = undisturbed
        .lines()
        .find(is_start)
        .unwrap()
        .split(' ')
        .next();
    let lines: Vec<_> = undisturbed
        .lines()
        .filter(|line| line.split(' ').next() == thread)
        .collect();
    let start = lines.iter().position(is_start).unwrap();
    let name = |line: &str| {
        Some(
            line.split_once(' ')?
                .1
                .trim_start()
                .split_once('(')?
                .0
                .to_owned(),
        )
    };
    let (mut disturbed, mut runs) = (0, 0);
    for index in start + 1..lines.len() {
        // A debug build checks each descriptor before closing it.
        let Some(call) = name(lines[index]).filter(|_| !lines[index].contains("F_GETFD")) else {
            continue;
        };
        let nth = lines[..=index]
            .iter()
            .filter(|line| name(line).as_ref() == Some(&call))
            .count();
        let ways = [("EIO", ""), ("ENOSPC", ""), ("EIO", "+"), ("ENOSPC", "+")];
        let is_rare = ["sync", "rename", "fallocate"]
            .iter()
            .any(|rare| call.contains(rare));
        let ways = match is_soak() {
            true if is_rare || call == "pwrite64" => &ways[..],
            // The others are many, and what matters is mostly that they fail.
            true => &ways[index % 4..][..1],
            false if is_rare || index % 13 == 0 => &ways[index % 4..][..1],
            false => continue,
        };
        for (error, lasting) in ways {
            let injection = format!("inject={call}:error={error}:when={nth}{lasting}");
            let trace = run_and_check(&["-e", &format!("trace={call}"), "-e", &injection]);
            assert!(trace.contains("INJECTED"), "{injection} did nothing");
            runs += 1;
        }
        disturbed += 1;
    }
    if is_soak() {
        println!(
            "\nsoak: failing system calls: {runs} runs of the real program, with EIO or ENOSPC at each of {disturbed} calls; both, once and from then on, at each write, sync, rename and allocation"
        );
    }
}
