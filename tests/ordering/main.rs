//! Tries the orders of threads, and the stale reads, that the C11 memory model allows. Arm
//! servers make many of them and x86 few. Loom fails on a data race and on a sleep with no end.

#[path = "../common/mod.rs"]
mod common;
mod region;
mod sys;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

pub use iqr::{Error, ErrorKind, Result};
use loom::cell::Cell;
use loom::sync::Arc;
use region::bell::{Sleepers, topic};
use region::lock::Lock;
use region::rounds::Rounds;
use region::{Header, MORTAL, Region, Word};
use sys::futex;

/// A queue, cut down to the words that its two sides share.
#[derive(Default)]
struct Queue {
    lock: Lock,
    syncs: Rounds,
    tail: Word,
    removed: Word,
    sleepers: Sleepers,
    /// Plain memory, as a message's body is.
    bodies: [Cell<u64>; 2],
}

type Process = (u32, fn(&Region, &Queue));

/// Runs the processes in every order with so many preemptions, and one more in the soak.
fn model(name: &str, preemptions: usize, processes: &'static [Process], at_the_end: fn(&Queue)) {
    let (mut builder, orders) = (
        loom::model::Builder::new(),
        std::sync::Arc::new(AtomicU64::new(0)),
    );
    let preemptions = preemptions + usize::from(common::trials::is_soak());
    builder.preemption_bound = Some(preemptions);
    let count = orders.clone();
    builder.check(move || {
        count.fetch_add(1, Ordering::Relaxed);
        futex::boot();
        #[allow(
            clippy::arc_with_non_send_sync,
            reason = "loom's threads take turns, and it watches each cell"
        )]
        let (header, queue) = (Arc::new(Header::default()), Arc::new(Queue::default()));
        let start = |&(owner, work): &Process| {
            let (region, queue) = (Region::join(&header, owner), queue.clone());
            loom::thread::spawn(move || work(&region, &queue))
        };
        let threads: Vec<_> = processes[1..].iter().map(start).collect();
        processes[0].1(&Region::join(&header, processes[0].0), &queue);
        threads
            .into_iter()
            .for_each(|thread| thread.join().unwrap());
        at_the_end(&queue);
    });
    println!("soak: {name}: {orders:?} executions with up to {preemptions} preemptions");
}

fn count_twice(region: &Region, queue: &Queue) {
    let [first, second] = &queue.bodies;
    let guard = queue.lock.acquire(region).unwrap();
    let repair = || {
        second.set(first.get());
        Ok(())
    };
    guard.repair_with(repair).unwrap();
    assert_eq!(first.get(), second.get());
    first.set(first.get() + 1);
    second.set(first.get());
}

#[test]
fn the_lock_excludes_and_loses_no_waiter() {
    let processes: &[Process] = &[(1, count_twice), (2, count_twice), (3, count_twice)];
    model("the lock", 3, processes, |queue| {
        assert_eq!(queue.bodies[1].get(), 3)
    });
}

#[test]
fn one_successor_of_a_dead_holder_repairs_what_it_left() {
    fn die_halfway(region: &Region, queue: &Queue) {
        std::mem::forget(queue.lock.acquire(region).unwrap());
        queue.bodies[0].set(queue.bodies[0].get() + 1);
        region.die();
    }
    let processes: &[Process] = &[(MORTAL, die_halfway), (1, count_twice), (2, count_twice)];
    model("a dead holder", 2, processes, |queue| {
        assert_eq!(queue.bodies[0].get(), 3)
    });
}

#[test]
fn everyone_who_waits_for_a_sync_is_woken_by_it() {
    fn sync(region: &Region, queue: &Queue) {
        let end = queue.tail.0.fetch_add(1, Ordering::Release) + 1;
        let is_durable = || queue.removed.get() >= end;
        if let Some(mut leader) = queue.syncs.lead_unless(region, &is_durable).unwrap()
            && !is_durable()
        {
            leader.begin_round();
            let synced = queue.tail.get();
            queue.bodies[0].set(synced);
            queue.removed.set(synced);
        }
        assert!(is_durable());
    }
    model(
        "group commit",
        2,
        &[(1, sync), (2, sync), (3, sync)],
        |_| (),
    );
}

/// As `write_plainly` does. A body's place is used again once its message has been removed.
fn write(region: &Region, queue: &Queue) {
    let guard = queue.lock.acquire(region).unwrap();
    let sequence = queue.tail.get() + 1;
    let reused = sequence == 2 && queue.removed.get() == 1;
    if reused {
        queue.bodies[0].set(0);
    }
    queue.bodies[sequence as usize - 1].set(sequence);
    queue.tail.set(sequence);
    queue.sleepers.release_and_wake(guard, region, 1);
}

/// As `Waiter::wait_until` does.
fn read(region: &Region, queue: &Queue, bell: usize, sequence: u64) {
    while queue.tail.get() < sequence {
        let rings = queue.sleepers.join(region, bell);
        if queue.tail.get() < sequence {
            futex::wait(region.bell(bell), rings, topic(1), Duration::ZERO);
        }
    }
    assert_eq!(queue.bodies[sequence as usize - 1].get(), sequence);
}

#[test]
fn a_published_message_is_whole_and_wakes_its_reader() {
    fn read_both(region: &Region, queue: &Queue) {
        for sequence in [1, 2] {
            read(region, queue, 0, sequence);
            queue.removed.set(sequence);
        }
    }
    model(
        "two writers and a reader",
        2,
        &[(1, read_both), (2, write), (3, write)],
        |_| (),
    );
}

#[test]
fn a_message_wakes_every_sleeper_on_one_bell_or_two() {
    const FIRST: Process = (1, |region, queue| read(region, queue, 0, 1));
    const SECOND: Process = (2, |region, queue| read(region, queue, 1, 1));
    model("one bell", 3, &[FIRST, FIRST, (3, write)], |_| ());
    model("two bells", 3, &[FIRST, SECOND, (3, write)], |_| ());
}
