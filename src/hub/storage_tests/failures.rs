//! Each kind of failure, at each single operation of a workload.

use std::sync::mpsc;
use std::time::Duration;

use super::change::{Change, Letter, PLAIN};
use super::judge::Judge;
use super::run::{Plan, Run};
use super::{Case, chosen_seeds, is_soak};
use crate::journal::disk::Disk;
use crate::journal::manifest::segment_name;
use crate::journal::simulated_disk::{Fault, Operation, Trouble};

/// The second starts with a loss window, and keeps its bodies in the log alone.
const SOAK_SEEDS: [u64; 2] = [0, 14];
const STEPS: u32 = 50;
const STEPS_IN_TROUBLE: u32 = 8;

/// Every way in which an operation can go wrong.
fn troubles(after: u64, operation: Operation) -> Vec<Trouble> {
    let (once, mut troubles) = (|fault| Trouble::once(after, fault), Vec::new());
    let mut errors = vec![Fault::Refusal(libc::EIO), Fault::Refusal(libc::ENOSPC)];
    match operation {
        Operation::Write { .. } => errors.extend([libc::EIO, libc::ENOSPC].map(Fault::ShortWrite)),
        Operation::Sync => troubles.extend([false, true].map(|lasts| Trouble {
            evicts: true,
            lasts,
            ..once(errors[0])
        })),
        _ => {}
    }
    for fault in errors {
        troubles.extend([
            once(fault),
            Trouble {
                lasts: true,
                ..once(fault)
            },
        ]);
    }
    if !operation.only_looks() {
        troubles.push(Trouble {
            lasts: true,
            ..once(Fault::Full)
        });
    }
    troubles
}

/// A life with each of its events in it, since a short random one would lack the rare ones.
fn step(run: &mut Run<'_>, number: u32) {
    match number {
        20 => {
            (0..4).for_each(|_| run.write_without_waiting());
            run.cut_power();
        }
        30 => drop(run.make(&Change::Write(Letter::plain(vec![
            7;
            run.plan.longest_body
        ])))),
        40 => run.configure(),
        _ => run.step(),
    }
}

fn drain(run: &mut Run<'_>) {
    for (name, queue) in run.contents().queues.clone() {
        for (sequence, _) in queue.messages {
            assert!(
                run.make(&Change::Take(name.clone(), sequence)),
                "a reader is stuck on a full disk"
            );
        }
    }
}

fn run_in_trouble(seed: u64, trouble: Trouble, judge: &mut Judge) {
    let _case = Case(format!("IQR_TEST_SEEDS={seed}..{}: {trouble:?}", seed + 1));
    let mut run = Run::start(seed, Plan::of(seed), judge);
    run.disk.state().operations = 0;
    run.disk.state().trouble = Some(trouble);
    let (mut number, mut left) = (0, STEPS_IN_TROUBLE);
    while left > 0 {
        let has_begun = run.disk.state().operations > trouble.after;
        run.states_for_each_cut = if has_begun { 2 } else { 0 };
        step(&mut run, number);
        (number, left) = (number + 1, left - u32::from(has_begun));
        if run.disk.state().operations > trouble.after && !has_begun {
            run.states_for_each_cut = 4;
            run.judge_cuts();
        }
    }
    if trouble.fault == Fault::Full {
        if trouble.after.is_multiple_of(2) {
            assert!(
                run.cut_power(),
                "a full disk keeps readers out after a reboot"
            );
            run.detach_and_attach();
        }
        drain(&mut run);
    }
    run.undisturbed(|run| {
        // Only what the disk has really lost calls for a new region.
        if !(run.sync() && run.look()) {
            assert!(
                trouble.evicts,
                "the hub stays out of order on a disk that works again"
            );
            run.lose_region();
        }
        drain(run);
        assert!(run.make(&Change::Write(Letter::plain(vec![1; 100]))) && run.sync());
        run.cut_power();
    });
}

#[test]
fn a_failure_at_any_operation_is_told_truly() {
    let (mut judge, mut operations, mut runs) = (Judge::new(), 0, 0);
    let is_thorough = is_soak() || chosen_seeds().is_some();
    let usual = if is_soak() {
        &SOAK_SEEDS[..]
    } else {
        &SOAK_SEEDS[..1]
    };
    let seeds = chosen_seeds().map_or_else(|| usual.to_vec(), Vec::from_iter);
    for &seed in &seeds {
        let mut run = Run::start(seed, Plan::of(seed), &mut judge);
        run.disk.state().log = Some(Vec::new());
        (0..STEPS).for_each(|number| step(&mut run, number));
        let log = run.disk.state().log.take().unwrap();
        drop(run);
        operations += log.len();
        for (after, (operation, _)) in (0..).zip(log) {
            let (mut troubles, mut rng) =
                (troubles(after, operation), fastrand::Rng::with_seed(after));
            if !is_thorough {
                rng.shuffle(&mut troubles);
                troubles.truncate(usize::from(!operation.only_looks() || rng.u8(..4) == 0));
            }
            runs += troubles.len();
            troubles
                .into_iter()
                .for_each(|trouble| run_in_trouble(seed, trouble, &mut judge));
        }
    }
    if is_soak() {
        println!(
            "\nsoak: failing storage: {runs} runs, with every kind of failure at each of {operations} operations of {} workloads; {} distinct crash states after them",
            seeds.len(),
            judge.distinct
        );
    }
}

fn set_trouble(run: &Run<'_>, operations_first: u64, fault: Fault, lasts: bool) {
    let mut state = run.disk.state();
    state.trouble = Some(Trouble {
        lasts,
        ..Trouble::once(state.operations + operations_first, fault)
    });
}

#[test]
fn readers_drain_many_segments_of_a_disk_that_stays_full() {
    let mut judge = Judge::new();
    for reboots in [false, true] {
        let mut run = Run::start(0, Plan::of(3), &mut judge);
        run.states_for_each_cut = 0;
        let write = Change::Write(Letter::plain(Vec::new()));
        (0..1500).for_each(|_| assert!(run.make(&write)));
        set_trouble(&run, 0, Fault::Full, true);
        while run.make(&write) {}
        if reboots {
            assert!(run.cut_power() && run.cut_power());
            run.detach_and_attach();
        }
        drain(&mut run);
        assert!(run.cut_power() && run.contents().queues[PLAIN].messages.is_empty());
        run.disk.state().trouble = None;
        assert!(run.make(&write));
    }
}

#[test]
fn a_refused_message_that_ends_in_zeros_does_not_come_back() {
    let mut judge = Judge::new();
    for seed in 0..8 {
        let mut run = Run::start(seed, Plan::of(0), &mut judge);
        run.states_for_each_cut = 20;
        set_trouble(&run, seed % 2, Fault::ShortWrite(libc::EIO), true);
        run.make(&Change::Write(Letter::plain(vec![0; 3000])));
        run.lose_region();
    }
}

#[test]
fn a_torn_tail_whose_wiping_failed_does_not_come_back() {
    let mut judge = Judge::new();
    for after in 0..120 {
        let _case = Case(format!("operation {after}"));
        let mut run = Run::start(after, Plan::of(2), &mut judge);
        let (first, write) = (run.hub().core().journal.end(), |byte| {
            Change::Write(Letter::plain(vec![byte; 100]))
        });
        (1..4).for_each(|byte| assert!(run.make(&write(byte))));
        // The power goes when all but the first of those records are on the disk.
        let segment = run.disk.open(&segment_name(first.segment())).unwrap();
        segment
            .write(first.offset(), &[0; 8])
            .and_then(|()| segment.sync())
            .unwrap();
        set_trouble(&run, after / 4, Fault::Refusal(libc::EIO), false);
        run.cut_power();
        run.make(&write(4));
        run.sync();
    }
}

/// A sync fails, and is made good, between the write of a record and the end of its commit.
#[test]
fn a_failed_sync_does_not_forget_a_commit_under_way() {
    let mut judge = Judge::new();
    for seed in 0..4 {
        let mut run = Run::start(seed, Plan::of(0), &mut judge);
        run.write_without_waiting();
        let (hub, disk, (started, syncer)) = (run.hub(), run.disk.clone(), mpsc::channel());
        run.disk.state().after_write = Some(Box::new(move || {
            let after = disk.state().operations;
            disk.state().trouble = Some(Trouble::once(after, Fault::Refusal(libc::EIO)));
            hub.core().journal.sync().unwrap_err();
            let (finished, has_finished) = mpsc::channel::<()>();
            let sync_again = move || {
                hub.core().journal.sync().unwrap();
                drop(finished);
            };
            started.send(std::thread::spawn(sync_again)).unwrap();
            // A syncer that rightly waits for this commit never finishes first.
            let _ = has_finished.recv_timeout(Duration::from_millis(100));
        }));
        assert!(run.make(&Change::Write(Letter::plain(vec![1; 100]))));
        syncer.recv().unwrap().join().unwrap();
    }
}
