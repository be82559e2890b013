//! The work that the hub spares the disk and its writers, and what must still hold without it.

use std::time::Duration;

use super::change::PLAIN;
use super::judge::Judge;
use super::run::{HUB, Plan, Run};
use crate::ErrorKind;
use crate::hub::{Hub, HubConfig, Outgoing, Select};
use crate::journal::disk::Disk;
use crate::journal::manifest::segment_name;
use crate::journal::simulated_disk::Operation;
use crate::region::STALL_LIMIT;

/// Its segments have 32 KiB.
fn start(judge: &mut Judge) -> Run<'_> {
    let config = HubConfig {
        max_container_bytes: 512 << 10,
        ..HubConfig::default()
    };
    let plan = Plan {
        config,
        ..Plan::of(0)
    };
    Run::start(0, plan, judge)
}

fn write(hub: &Hub, bytes: usize) {
    let writer = hub.writer(PLAIN).unwrap();
    writer.write(&Outgoing::new(&vec![1; bytes])).unwrap();
}

fn take(hub: &Hub) {
    let mut reader = hub.reader(PLAIN).unwrap();
    let message = reader.read(&Select::FIRST).unwrap().unwrap();
    reader.acknowledge(message.header.sequence).unwrap();
}

fn operations_of(run: &Run<'_>, work: impl FnOnce()) -> Vec<(Operation, String)> {
    run.disk.state().log = Some(Vec::new());
    work();
    run.disk.state().log.take().unwrap()
}

fn segments_made(log: &[(Operation, String)]) -> usize {
    let is_made = |(operation, name): &&(Operation, String)| {
        *operation == Operation::Create && name.starts_with("log-")
    };
    log.iter().filter(is_made).count()
}

#[test]
fn segments_are_written_ahead_for_short_syncs_alone() {
    let mut judge = Judge::new();
    let mut run = start(&mut judge);
    let hub = run.hub();
    let pass = |count, bytes| {
        for _ in 0..count {
            write(&hub, bytes);
            take(&hub);
        }
    };
    for (bytes, is_written_ahead) in [(200, true), (5000, false), (200, true)] {
        pass(30, bytes);
        let log = operations_of(&run, || pass(100_000 / bytes, bytes));
        let first_page = Operation::Write {
            offset: 0,
            bytes: 4096,
        };
        let written = log.iter().filter(|(operation, _)| *operation == first_page);
        let made = segments_made(&log);
        assert!(made >= 2);
        assert_eq!(written.count(), if is_written_ahead { made } else { 0 });
    }
}

#[test]
fn a_producer_makes_segments_only_while_no_consumer_does() {
    let mut judge = Judge::new();
    let mut run = start(&mut judge);
    let consumer = run.hub();
    let producer = Hub::attach(&run.location, HUB).unwrap();
    let (mut by_producer, mut by_consumer) = (0, 0);
    for round in 0..300 {
        let made = segments_made(&operations_of(&run, || write(&producer, 1000)));
        by_producer += if round == 0 { 0 } else { made };
        by_consumer += segments_made(&operations_of(&run, || take(&consumer)));
    }
    assert!(by_producer == 0 && by_consumer >= 5);

    // Alone, it makes them after its sync, and so with no queue locked.
    for _ in 0..200 {
        let log = operations_of(&run, || write(&producer, 1000));
        let first_sync = log.iter().position(|(done, _)| *done == Operation::Sync);
        assert_eq!(segments_made(&log[..first_sync.unwrap()]), 0);
        by_producer += segments_made(&log);
    }
    assert!(by_producer >= 5);
}

#[test]
fn the_second_pass_of_a_recovery_notices_a_change_since_the_first() {
    let mut judge = Judge::new();
    let mut run = start(&mut judge);
    let hub = run.hub();
    write(&hub, 100);
    let journal = &hub.core().journal;
    let (manifest, end) = (journal.manifest().unwrap(), journal.end());
    let replayed = journal.replay(&manifest, &|| (), |_, _| Ok(())).unwrap();
    let again = || journal.replay_again(&manifest, &replayed, &|| (), |_, _| Ok(()));
    again().unwrap();
    let segment = run.disk.open(&segment_name(end.segment())).unwrap();
    segment.write(end.offset() - 50, &[2]).unwrap();
    assert_eq!(again().unwrap_err().kind(), ErrorKind::ContainerDamaged);
}

/// Of two who come too late for a sync, one is woken to lead the next and the other sleeps on.
#[test]
fn two_slow_syncs_do_not_pass_for_a_stopped_process() {
    let slow = || std::thread::sleep(STALL_LIMIT / 2 + Duration::from_millis(500));
    let mut judge = Judge::new();
    let mut run = start(&mut judge);
    let (hub, disk) = (run.hub(), run.disk.clone());
    let (started, latecomers) = std::sync::mpsc::channel();
    run.disk.state().during_sync = Some(Box::new(move || {
        for hub in [hub.clone(), hub] {
            let latecomer = std::thread::spawn(move || write(&hub, 100));
            started.send(latecomer).unwrap();
        }
        slow();
        disk.state().during_sync = Some(Box::new(slow));
    }));
    write(&run.hub(), 100);
    let joined = latecomers.iter().map(|thread| thread.join().unwrap());
    assert_eq!(joined.count(), 2);
}
