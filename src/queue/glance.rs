//! Whether a queue has a message, for a thread that may use no descriptor and so takes no lock.

use super::Queue;

impl Queue<'_> {
    /// What `is_ready` would say, where the queue's counts tell. A message counts before its record
    /// is on disk, since a read waits for that.
    pub fn glance(self, id: u64) -> Option<bool> {
        let (settings, reading) = (self.settings(), &self.record.reading);
        if self.id() != id {
            return Some(false);
        }
        let (passed, spot) = (reading.cursor.passed.get(), reading.cursor.spot.get());
        let is_empty = reading.removed.get() == self.record.writing.last_sequence.get();
        if spot == self.record.published.tail.get() {
            // Another reader may have died holding a message, or anyone while putting one back.
            let may_come_back = settings.readers.get() > 1 && !is_empty;
            return (!may_come_back && reading.lock.is_at_rest()).then_some(false);
        }
        (!is_empty && !self.may_expire() && reading.turn.reach.get() <= passed).then_some(true)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use crate::hub::{Location, Order, Outgoing, QueueConfig, Select};

    #[test]
    fn a_glance_agrees_with_a_look_under_the_lock() {
        let (_folder, location) = Location::scratch();
        let (hub, mut answers) = (location.new_hub("HUB"), [0; 2]);
        for seed in 1..=40 {
            let (mut rng, name) = (fastrand::Rng::with_seed(seed), format!("Q{seed}"));
            let config = QueueConfig {
                journaled: rng.bool(),
                timed: seed % 8 == 0,
                stale_after: Duration::from_millis((seed % 8 == 0).into()),
                ..QueueConfig::default()
            };
            hub.add_queue(&name, &config).unwrap();
            let (writer, mut reader) = (hub.writer(&name).unwrap(), hub.reader(&name).unwrap());
            let queue = hub.core().queue(seed as u32).unwrap();
            for _ in 0..500 {
                let select = Select {
                    order: [Order::Arrival, Order::Priority][(seed % 2) as usize],
                    ..Select::FIRST
                };
                match (rng.u8(..10), reader.oldest_held()) {
                    (..2, _) => {
                        let message = Outgoing {
                            priority: rng.u8(..3),
                            ..Outgoing::new(&[0; 700])
                        };
                        writer.write(&message).unwrap();
                    }
                    (2, Some(held)) => reader.put_back(held).unwrap(),
                    (3..6, Some(held)) => reader.acknowledge(held).unwrap(),
                    _ => drop(reader.read(&select).unwrap()),
                }
                if let Some(answer) = queue.glance(queue.id()) {
                    assert_eq!(answer, queue.is_ready(queue.id()).unwrap(), "seed {seed}");
                    answers[usize::from(answer)] += 1;
                }
            }
        }
        assert!(answers.iter().all(|&count| count > 2000), "{answers:?}");
    }
}
