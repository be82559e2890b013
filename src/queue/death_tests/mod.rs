//! Ends a process at each point where shared or durable state changes, one run for each, and then
//! its successor at each point of the repair. Random kills seldom land between two neighbouring
//! stores; these land between them all.

mod census;
mod deep;
mod scenarios;
mod trial;

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use fastrand::Rng;
use scenarios::{SCENARIOS, Scenario};
use trial::Outcomes;

use crate::region::death::{self, Death, Point};
use crate::trials::is_soak;

/// Most of a trial is waiting to probe the dead holder of a lock.
const THREADS: usize = 6;

/// How many deaths there have been at each point.
#[derive(Default)]
struct Toll {
    in_calls: BTreeMap<String, u64>,
    in_repairs: BTreeMap<String, u64>,
}

/// Each passing of a point, as the death that would come there.
fn deaths_along(points: &[Point]) -> Vec<Death> {
    let mut passed = HashMap::<Point, u64>::new();
    let count = |&point| {
        Death::At(
            point,
            *passed
                .entry(point)
                .and_modify(|count| *count += 1)
                .or_default(),
        )
    };
    points.iter().map(count).collect()
}

/// The first passing of a point that is short of deaths, and a share of the others.
fn is_chosen(death: Death, toll: &BTreeMap<String, u64>, odds: u64, rng: &mut Rng) -> bool {
    let Death::At(point, passed) = death else {
        unreachable!()
    };
    let wanted = if is_soak() { 8 } else { 1 };
    // Clearing a page of queues passes one point 8,000 times.
    passed == 0
        && toll
            .get(&death::name_of(point))
            .is_none_or(|&deaths| deaths < wanted)
        || rng.u64(..odds * (1 + passed / 64).pow(2)) == 0
}

fn sweep(scenario: &Scenario, toll: &Mutex<Toll>, rng: &mut Rng) {
    let (outcomes, points) = Outcomes::of(scenario);
    let (odds, repair_odds, call_step) = if is_soak() {
        (1, 1000, 1)
    } else {
        (40, 8000, 5)
    };
    let die = |death: Death, rng: &mut Rng| {
        let Some((name, repair)) = outcomes.after(&[death], rng) else {
            return false;
        };
        *toll.lock().unwrap().in_calls.entry(name).or_default() += 1;
        for second in deaths_along(&repair) {
            if is_chosen(second, &toll.lock().unwrap().in_repairs, repair_odds, rng)
                && let Some((name, _)) = outcomes.after(&[death, second], rng)
            {
                *toll.lock().unwrap().in_repairs.entry(name).or_default() += 1;
            }
        }
        true
    };
    for death in deaths_along(&points) {
        let is_own = matches!(death, Death::At(point, _) if scenario.every_death_in.iter().any(|file| point.file().ends_with(file)));
        if is_own || is_chosen(death, &toll.lock().unwrap().in_calls, odds, rng) {
            die(death, rng);
        }
    }
    let mut calls = rng.u64(..call_step);
    while die(Death::AfterCalls(calls), rng) {
        calls += call_step;
    }
}

#[test]
fn a_death_at_any_point_leaves_all_or_nothing() {
    let (toll, waiting) = (Mutex::default(), Mutex::new(SCENARIOS.iter().zip(0..)));
    let next = || waiting.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                while let Some((scenario, seed)) = next() {
                    sweep(scenario, &toll, &mut Rng::with_seed(seed));
                }
            });
        }
    });
    let Toll {
        in_calls,
        in_repairs,
    } = toll.into_inner().unwrap();
    let mut spared = census::points_in_the_source();
    let points = spared.len();
    spared.retain(|name, _| !in_calls.contains_key(name) && !in_repairs.contains_key(name));
    assert!(spared.is_empty(), "no scenario dies at {spared:#?}");
    let [first, second] = [&in_calls, &in_repairs].map(|toll| toll.values().sum::<u64>());
    println!(
        "soak: {first} deaths in {} scenarios and {second} more in their repairs, at all of {points} points in the source and after system calls",
        SCENARIOS.len()
    );
}
