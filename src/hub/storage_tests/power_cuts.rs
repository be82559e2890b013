//! A power cut at every operation of many workloads.

use super::change::{Change, Letter};
use super::judge::Judge;
use super::run::{Plan, Run};
use super::{Case, chosen_seeds, is_soak};
use crate::journal::simulated_disk::{Fault, Trouble};

const SOAK_STATES: u64 = 1_000_000;
const QUICK_SEEDS: u64 = 8;
const STEPS: u32 = 150;
const STEPS_WITHOUT_A_LIMIT: u32 = 30;

/// Deaths and failures in a row, so that some strike the repair of the one before.
fn go_through_a_bad_spell(run: &mut Run<'_>) {
    let faults = [
        Fault::Death,
        Fault::DeathInFailure,
        Fault::Refusal(libc::ENOSPC),
        Fault::ShortWrite(libc::EIO),
    ];
    for _ in 0..run.rng.u8(1..6) {
        let (fault, operations) = (
            faults[run.rng.usize(..faults.len())],
            if run.rng.bool() { 3 } else { 30 },
        );
        let after = run.disk.state().operations + run.rng.u64(..operations);
        run.disk.state().trouble = Some(Trouble::once(after, fault));
        match fault {
            Fault::Death | Fault::DeathInFailure => run.change(),
            _ => run.step(),
        }
    }
    run.disk.state().trouble = None;
    assert!(run.sync());
    run.disk.state().strikes = 0;
}

/// Gives how many segments the cleaner freed.
fn run_workload(seed: u64, judge: &mut Judge) -> u32 {
    let _case = Case(format!("IQR_TEST_SEEDS={seed}..{}", seed + 1));
    let mut run = Run::start(seed, Plan::of(seed), judge);
    run.states_for_each_cut = 4;
    run.disk.state().cuts = Some(Vec::new());
    let has_limit = run.plan.config.max_container_bytes != 0;
    for _ in 0..if has_limit {
        STEPS
    } else {
        STEPS_WITHOUT_A_LIMIT
    } {
        if run.rng.u8(..12) == 0 {
            go_through_a_bad_spell(&mut run);
        } else {
            run.step();
        }
    }
    assert!(run.look());
    run.hub().core().journal.manifest().unwrap().segments[0].number - 1
}

#[test]
fn a_power_cut_keeps_everything_confirmed() {
    let (mut judge, mut workloads, mut freed) = (Judge::new(), 0, 0);
    for seed in chosen_seeds().unwrap_or(0..if is_soak() { u64::MAX } else { QUICK_SEEDS }) {
        freed += run_workload(seed, &mut judge);
        workloads += 1;
        if chosen_seeds().is_none() && judge.distinct >= SOAK_STATES {
            break;
        }
    }
    assert!(
        chosen_seeds().is_some() || freed > 4 * workloads,
        "the workloads no longer reach the cleaner"
    );
    if is_soak() {
        println!(
            "\nsoak: power cuts: {} distinct crash states recovered and judged ({} drawn), {} of them cut during a recovery; {workloads} workloads, {freed} segments freed",
            judge.distinct, judge.states, judge.distinct_in_recovery
        );
    }
}

#[test]
fn leaving_closes_the_loss_window() {
    let mut judge = Judge::new();
    let mut run = Run::start(2, Plan::of(2), &mut judge);
    assert!(!run.plan.config.loss_window.is_zero());
    for round in 0..20 {
        assert!(run.make(&Change::Write(Letter::plain(vec![round; 700]))));
        let written = run.contents().clone();
        run.detach_and_attach();
        run.cut_power();
        assert_eq!(*run.contents(), written);
    }
}
