//! Runs random calls against the core and against a simple model, through restarts.

mod choices;
#[path = "../common/mod.rs"]
mod common;
mod queues;

use std::collections::BTreeMap;
use std::rc::Rc;

use common::{HUB, Site, failure};
use fastrand::Rng;
use iqr::hub::{Delivery, Hub, QueueConfig, Reader, Select, Writer};
use iqr::{ErrorKind, Result};
use queues::{Queue, Queues};

const STEPS: usize = 4000;
const PLAIN: [&str; 4] = ["A", "B", "C", "D"];
const COPIES: &str = "COPIES";

struct Run<'a> {
    site: &'a Site,
    rng: &'a mut Rng,
    model: &'a mut Queues,
    hub: Hub,
    writers: BTreeMap<String, Writer>,
    readers: BTreeMap<usize, (String, Reader)>,
}

/// The model does not know how much room things take, only that a refusal changes nothing.
fn lacks_room<T>(result: &Result<T>) -> bool {
    result.as_ref().is_err_and(|error| {
        matches!(
            error.kind(),
            ErrorKind::RegionFull | ErrorKind::ContainerFull
        )
    })
}

impl Run<'_> {
    fn any_plain(&mut self) -> String {
        PLAIN[self.rng.usize(..PLAIN.len())].into()
    }

    fn any_writable(&mut self) -> String {
        let name = if self.rng.u8(..6) == 0 {
            COPIES.into()
        } else {
            self.any_plain()
        };
        self.writers
            .entry(name.clone())
            .or_insert_with(|| self.hub.writer(&name).unwrap());
        name
    }

    fn any_reader(&mut self) -> Option<usize> {
        self.rng.choice(self.readers.keys().copied())
    }

    fn any_held(&mut self) -> Option<(usize, String, u64)> {
        let id = self.any_reader()?;
        let name = self.readers[&id].0.clone();
        let held: Vec<u64> = self
            .model
            .queue(&name)
            .items
            .iter()
            .filter(|item| item.holder == Some(id))
            .map(|item| item.sequence)
            .collect();
        assert_eq!(self.readers[&id].1.oldest_held(), held.first().copied());
        Some((id, name, self.rng.choice(held)?))
    }

    /// Tells whether the commit went through.
    fn settle<T>(
        &mut self,
        result: &Result<T>,
        expected: std::result::Result<Queues, ErrorKind>,
    ) -> bool {
        if !lacks_room(result) {
            assert_eq!(
                result.as_ref().err().map(iqr::Error::kind),
                expected.as_ref().err().copied()
            );
        }
        if result.is_ok() {
            *self.model = expected.unwrap();
        }
        result.is_ok()
    }

    fn write(&mut self) {
        let (name, draft) = (self.any_writable(), Rc::new(choices::draft(self.rng)));
        let result = self.writers[&name].write(&draft.outgoing());
        if !self.model.takes(&name, &draft) {
            return assert_eq!(failure(result), ErrorKind::MessageTooLarge);
        }
        let before = self.model.queue(&name).last_sequence;
        if self.settle(
            &result,
            self.model.after(&[(name.clone(), draft.clone())], &[]),
        ) {
            assert_eq!(
                result.unwrap(),
                Some(self.model.queue(&name).last_sequence).filter(|&now| now != before)
            );
        }
        if draft.expired == Some(true) {
            self.compare_counts();
        }
    }

    fn transact(&mut self) {
        let (mut transaction, mut writes, mut reads) =
            (self.hub.transaction(), Vec::new(), Vec::new());
        let mut records = self.model.records.clone();
        for _ in 0..self.rng.usize(..12) {
            let key = vec![self.rng.u8(..5)];
            match self.rng.u8(..8) {
                0 => {
                    transaction.remove(&key).unwrap();
                    records.remove(&key);
                }
                1 => {
                    let value = common::body_of(self.rng.u64(..), self.rng.usize(..200));
                    transaction.set(&key, &value).unwrap();
                    records.insert(key, value);
                }
                2..5 => {
                    let Some((id, name, sequence)) = self.any_held() else {
                        continue;
                    };
                    transaction
                        .acknowledge(&mut self.readers.get_mut(&id).unwrap().1, sequence)
                        .unwrap();
                    self.model
                        .queue(&name)
                        .items
                        .iter_mut()
                        .find(|item| item.sequence == sequence)
                        .unwrap()
                        .holder = Some(usize::MAX);
                    reads.push((name, sequence));
                }
                _ => {
                    let (name, draft) = (self.any_writable(), Rc::new(choices::draft(self.rng)));
                    let staged = transaction
                        .write(&self.writers[&name], &draft.outgoing())
                        .is_ok();
                    assert_eq!(staged, self.model.takes(&name, &draft));
                    writes.extend(staged.then_some((name, draft)));
                }
            }
        }
        if self.rng.u8(..5) != 0
            && self.settle(&transaction.commit(), self.model.after(&writes, &reads))
        {
            self.model.records = records;
        }
        drop(transaction);
        self.model
            .by_name
            .values_mut()
            .for_each(|queue| queue.release(|item| item.holder == Some(usize::MAX)));
        self.compare_counts();
    }

    fn read(&mut self) {
        let Some(id) = self.any_reader() else { return };
        let (name, reader) = self.readers.get_mut(&id).unwrap();
        let queue = self.model.queue(name);
        let wish = choices::wish(self.rng, queue.last_sequence);
        let of_type =
            |delivery: &Delivery<'_>| Some(delivery.properties().message_type) == wish.message_type;
        let select = Select {
            order: wish.order,
            after: wish.after,
            priority: wish.priority,
            sequence: wish.sequence,
            message_id: &wish.message_id,
            correlation_id: &wish.correlation_id,
            filter: wish.message_type.map(|_| &of_type as _),
        };
        let (peeks, removes) = (self.rng.u8(..8) == 0, queue.config.auto_acknowledge);
        let got = if peeks {
            reader.peek_with(&select, |delivery| delivery.to_message())
        } else {
            reader.read(&select)
        }
        .unwrap();
        let expected = queue.find(&wish);
        assert_eq!(
            got.as_ref().map(|message| message.header.sequence),
            expected.as_ref().map(|item| item.sequence),
            "{wish:?}"
        );
        let (Some(message), Some(item)) = (got, expected) else {
            return;
        };
        if !peeks {
            (item.deliveries, item.holder) = (item.deliveries + 1, Some(id));
        }
        item.assert_is(&message);
        if removes && !peeks {
            queue.remove(message.header.sequence);
        }
    }

    fn finish_a_read(&mut self) {
        let Some((id, name, sequence)) = self.any_held() else {
            return;
        };
        let (reader, queue) = (
            &mut self.readers.get_mut(&id).unwrap().1,
            self.model.queue(&name),
        );
        if self.rng.u8(..5) == 0 {
            reader.put_back(sequence).unwrap();
            queue.release(|item| item.sequence == sequence);
        } else {
            reader.acknowledge(sequence).unwrap();
            queue.remove(sequence);
        }
        assert_eq!(failure(reader.acknowledge(sequence)), ErrorKind::NotHeld);
    }

    fn connect(&mut self) {
        let name = self.any_plain();
        let (queue, result) = (self.model.queue(&name), self.hub.reader(&name));
        if (1..=queue.readers).contains(&(queue.config.max_readers as usize)) {
            return assert_eq!(failure(result), ErrorKind::TooManyReaders);
        }
        queue.readers += 1;
        self.readers
            .insert(self.rng.usize(..usize::MAX), (name, result.unwrap()));
    }

    fn disconnect(&mut self, id: usize) {
        let queue = self.model.queue(&self.readers.remove(&id).unwrap().0);
        queue.release(|item| item.holder == Some(id));
        queue.readers -= 1;
    }

    fn disconnect_all(&mut self) {
        self.writers.clear();
        while let Some(id) = self.any_reader() {
            self.disconnect(id);
        }
    }

    fn modify(&mut self) {
        let name = self.any_plain();
        let config = QueueConfig {
            journaled: self.model.queue(&name).config.journaled,
            ..choices::queue(self.rng)
        };
        let result = self
            .hub
            .modify_queue(&name, |stored| *stored = config.clone());
        if !lacks_room(&result) {
            result.unwrap();
            self.model.queue(&name).config = config;
        }
    }

    fn add(&mut self, name: &str, config: QueueConfig) {
        let mut result = self.hub.add_queue(name, &config);
        if lacks_room(&result) {
            for (name, queue) in self
                .model
                .by_name
                .iter_mut()
                .filter(|(_, queue)| !queue.config.replicating)
            {
                assert_eq!(
                    common::drain(&self.hub, name).len(),
                    std::mem::take(&mut queue.items).len()
                );
            }
            result = self.hub.add_queue(name, &config);
        }
        assert!(result.unwrap());
        self.model.by_name.insert(
            name.into(),
            Queue {
                config,
                ..Queue::default()
            },
        );
    }

    fn replace_a_queue(&mut self) {
        self.disconnect_all();
        let (name, config) = (self.any_plain(), choices::queue(self.rng));
        self.hub.delete_queue(&name).unwrap();
        self.model.by_name.remove(&name);
        self.add(&name, config);
    }

    fn compare_counts(&self) {
        let seen: Vec<_> = self
            .hub
            .queues()
            .unwrap()
            .into_iter()
            .map(|info| {
                (
                    info.name,
                    info.config,
                    info.depth,
                    info.bytes,
                    info.last_sequence,
                    info.lost,
                )
            })
            .collect();
        let of = |(name, queue): (&String, &Queue)| {
            (
                name.clone(),
                queue.config.clone(),
                queue.items.len() as u64,
                queue.bytes(),
                queue.last_sequence,
                queue.lost,
            )
        };
        assert_eq!(seen, self.model.by_name.iter().map(of).collect::<Vec<_>>());
    }

    fn compare_everything(&self) {
        self.hub.check().unwrap();
        self.compare_counts();
        for name in PLAIN {
            let mut browser = self.hub.browser(name).unwrap();
            self.model.by_name[name]
                .items
                .iter()
                .for_each(|item| item.assert_is(&browser.next_message().unwrap().unwrap()));
            assert_eq!(browser.next_message().unwrap(), None);
        }
        let records = self
            .hub
            .keys(b"")
            .unwrap()
            .into_iter()
            .map(|key| (key.clone(), self.hub.get(&key).unwrap().unwrap()));
        assert_eq!(records.collect::<BTreeMap<_, _>>(), self.model.records);
    }

    fn step(&mut self, eagerness: u32) {
        match self.rng.u32(..1000) {
            0 => self.replace_a_queue(),
            1..5 => self.modify(),
            5..10 => self.compare_everything(),
            10..20 => self
                .any_reader()
                .into_iter()
                .for_each(|id| self.disconnect(id)),
            20..50 => self.connect(),
            50..110 => self.transact(),
            roll if roll < eagerness => self.write(),
            roll if roll % 2 == 0 => self.read(),
            _ => self.finish_a_read(),
        }
    }

    /// One life of the attachment, and maybe the end of the region's.
    fn live(mut self, steps: usize) -> bool {
        if self.model.by_name.is_empty() {
            for name in PLAIN {
                let config = choices::queue(self.rng);
                self.add(name, config);
            }
            self.add(
                COPIES,
                QueueConfig {
                    replicating: true,
                    targets: vec!["C".into(), "A".into()],
                    ..QueueConfig::default()
                },
            );
        }
        self.compare_everything();
        let eagerness = self.rng.u32(150..700);
        (0..steps).for_each(|_| self.step(eagerness));
        self.compare_everything();
        self.disconnect_all();
        let Self { site, rng, hub, .. } = self;
        drop(hub);
        match rng.u8(..3) {
            0 => return false,
            1 => site.lose_region(),
            _ => assert!(Hub::remove_region(&site.location, HUB).unwrap()),
        }
        true
    }
}

fn run(seed: u64) {
    let (rng, model) = (&mut Rng::with_seed(seed), &mut Queues::default());
    let site = &Site::in_memory(&choices::hub(rng));
    for _ in 0..8 {
        let run = Run {
            site,
            rng,
            model,
            hub: site.attach(),
            writers: BTreeMap::new(),
            readers: BTreeMap::new(),
        };
        if run.live(STEPS / 8) {
            for (info, queue) in site
                .attach()
                .queues()
                .unwrap()
                .iter()
                .zip(model.by_name.values_mut())
            {
                // Numbers that only lost messages had may be used again; no others may.
                assert!(
                    (queue.last_durable_sequence..=queue.last_sequence)
                        .contains(&info.last_sequence)
                );
                queue.last_sequence = info.last_sequence;
                queue.lose_region();
            }
        }
    }
}

#[test]
fn the_core_behaves_like_the_model() {
    for seed in common::seeds(0..40) {
        let outcome = std::panic::catch_unwind(|| run(seed));
        assert!(
            outcome.is_ok(),
            "replay with IQR_TEST_SEEDS={seed}..{}",
            seed + 1
        );
    }
}
