//! The real program, with each of its system calls made to fail by strace.

use super::change::{Change, Letter, PLAIN};
use super::contents::Contents;
use super::run::{HUB, Plan};
use super::strace::{location_in, trace, traced_location};
use super::{Case, is_soak};
use crate::Result;
use crate::hub::{Hub, Location, QueueConfig};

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
        "system_calls::a_failed_system_call_is_told_truly",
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
