//! Reads by priority and by correlation id on deep queues: the right message, for little work.

use fastrand::Rng;

use super::indexing::SHALLOW_MESSAGES;
use crate::hub::{Hub, Location, Order, Outgoing, Properties, QueueConfig};
use crate::hub::{Reader, Select, Writer};
use crate::region::death::LOOKS;

const BY_PRIORITY: Select<'_> = Select {
    order: Order::Priority,
    ..Select::FIRST
};

fn with_queue(test: impl FnOnce(&Hub, &Writer, &mut Reader)) {
    let (_folder, location) = Location::scratch();
    let hub = location.new_hub("HUB");
    hub.add_queue("Q", &QueueConfig::default()).unwrap();
    test(
        &hub,
        &hub.writer("Q").unwrap(),
        &mut hub.reader("Q").unwrap(),
    );
    hub.check().unwrap();
}

fn message(priority: u8, correlation_id: &[u8]) -> Outgoing<'_> {
    let properties = Properties {
        correlation_id,
        ..Properties::default()
    };
    Outgoing {
        priority,
        properties,
        ..Outgoing::new(&[0; 200])
    }
}

#[test]
fn the_first_selective_read_of_a_deep_queue_looks_at_little_of_it() {
    const DEPTH: u64 = 60_000;
    /// A priority and an id for each sequence number; the priority and id asked for; the answer.
    type Case = (fn(u64) -> (u8, bool), Option<u8>, bool, Option<u64>);
    let cases: [Case; 6] = [
        (|at| ((at % 50) as u8, false), None, false, Some(49)),
        (
            |at| (u8::from(at == DEPTH), false),
            None,
            false,
            Some(DEPTH),
        ),
        (|_| (3, false), Some(4), false, None),
        (|_| (0, true), None, true, Some(DEPTH)),
        (|at| (0, at == DEPTH), None, true, Some(DEPTH)),
        (|_| (0, false), None, true, None),
    ];
    for (case, (traffic, priority, by_id, answer)) in cases.into_iter().enumerate() {
        for in_transactions in [false, true] {
            with_queue(|hub, writer, reader| {
                let mut transaction = hub.transaction();
                for sequence in 1..=DEPTH {
                    let ((priority, has_id), id) = (traffic(sequence), sequence.to_le_bytes());
                    let message = message(priority, if has_id { &id } else { &[] });
                    match in_transactions {
                        true => transaction.write(writer, &message).unwrap(),
                        false => drop(writer.write(&message).unwrap()),
                    }
                    if sequence % 3000 == 0 {
                        transaction.commit().unwrap();
                    }
                }
                let select = Select {
                    priority,
                    correlation_id: if by_id { &DEPTH.to_le_bytes() } else { &[] },
                    ..BY_PRIORITY
                };
                LOOKS.set(0);
                let found = reader.read(&select).unwrap();
                assert!(
                    LOOKS.get() < DEPTH / 10,
                    "case {case}: {} looks",
                    LOOKS.get()
                );
                assert_eq!(
                    found.map(|found| found.header.sequence),
                    answer,
                    "case {case}"
                );
            });
        }
    }
}

#[test]
fn selection_agrees_with_a_list_as_the_traffic_and_depth_change() {
    for seed in 0..12 {
        with_queue(|hub, writer, reader| {
            let (mut rng, mut ready) = (Rng::with_seed(seed), Vec::<(u64, u8, u8)>::new());
            for _ in 0..6 {
                let [odd_priorities, ids] = [(); 2].map(|()| [0, 0, 1, 300][rng.usize(..4)]);
                for _ in 0..rng.u64(..2 * SHALLOW_MESSAGES) {
                    let priority = if rng.u32(..400) < odd_priorities {
                        rng.u8(..5)
                    } else {
                        2
                    };
                    let id = [if rng.u32(..400) < ids {
                        rng.u8(1..20)
                    } else {
                        0
                    }];
                    let written = writer.write(&message(priority, &id[..usize::from(id != [0])]));
                    ready.push((written.unwrap().unwrap(), priority, id[0]));
                }
                for _ in 0..rng.u64(..2 * SHALLOW_MESSAGES) {
                    let id = [rng.u8(..80).saturating_sub(60)];
                    let select = Select {
                        order: [Order::Priority, Order::Arrival]
                            [usize::from(id == [0] && rng.bool())],
                        priority: Some(rng.u8(..30)).filter(|&priority| priority < 5),
                        correlation_id: &id[..usize::from(id != [0])],
                        ..Select::FIRST
                    };
                    let fitting = ready.iter().filter(|&&(_, priority, other)| {
                        select.priority.is_none_or(|wanted| wanted == priority)
                            && [0, other].contains(&id[0])
                    });
                    let expected = fitting.min_by_key(|&&(_, priority, _)| {
                        (select.order == Order::Priority).then_some(u8::MAX - priority)
                    });
                    let found = reader
                        .read(&select)
                        .unwrap()
                        .map(|found| found.header.sequence);
                    assert_eq!(found, expected.map(|first| first.0), "seed {seed}");
                    match found {
                        Some(sequence) if rng.u8(..10) == 0 => reader.put_back(sequence).unwrap(),
                        Some(sequence) => {
                            reader.acknowledge(sequence).unwrap();
                            ready.retain(|other| other.0 != sequence);
                        }
                        None => {}
                    }
                }
                hub.check().unwrap();
            }
        });
    }
}

#[test]
fn a_drained_queue_gives_its_index_back_and_forgets_that_it_was_mixed() {
    with_queue(|hub, writer, reader| {
        let memory = || hub.core().region.header().pool.memory_in_use();
        let before = memory();
        for number in 0..20_000_u32 {
            writer
                .write(&message(number as u8 % 9, &number.to_le_bytes()))
                .unwrap();
        }
        while let Some(found) = reader.read(&BY_PRIORITY).unwrap() {
            reader.acknowledge(found.header.sequence).unwrap();
        }
        assert!(
            memory() - before <= 64 << 10,
            "{} bytes are kept",
            memory() - before
        );
        writer.write(&message(4, &[])).unwrap();
        assert_eq!(hub.core().queue(1).unwrap().settings().mixed_from(), None);
    });
}
