//! Keeping the faster side of a stream off the heels of the slower.
//!
//! Each look at the other side's position takes a cache line from it, so a side that looked again
//! at once would slow down the one it waits for.

use std::cell::Cell;

use super::entry::Spot;
use super::layout::QueueRecord;

/// Up to 15 microseconds.
const MOST_PAUSES_FOR_READERS: u64 = 256;
/// Up to 2 microseconds, since a message may be waiting meanwhile.
const MOST_PAUSES_FOR_WRITERS: u64 = 32;

/// Of a thread that has written nothing since it last found new messages.
/// Aligned, since every write stores it whole, and a store across two pages is many times slower.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Trail {
    /// The address of the record of the queue where it found them.
    queue: usize,
    /// Owed before the next look there.
    pauses: u64,
}

const NO_TRAIL: Trail = Trail {
    queue: 0,
    pauses: 0,
};

thread_local! {
    static TRAIL: Cell<Trail> = const { Cell::new(NO_TRAIL) };
}

/// Fewer for a small `room`, in messages, since the other side would soon have to stop.
fn pauses_for(room: u64, most: u64) -> u64 {
    (room / 2).min(most)
}

fn pause(count: u64) {
    (0..count).for_each(|_| std::hint::spin_loop());
}

/// A thread that writes may be waiting for the answer, or be its own writer.
#[inline(always)]
pub(super) fn note_write() {
    TRAIL.set(NO_TRAIL);
}

impl QueueRecord {
    /// For a writer at the queue's limit, with no lock held.
    #[inline(never)]
    pub(super) fn give_readers_time(&self) {
        let (written, removed) = (&self.writing.last_sequence, &self.writing.known_removed);
        let depth = written.get().saturating_sub(removed.get());
        pause(pauses_for(depth, MOST_PAUSES_FOR_READERS));
    }

    /// Under the readers' lock, for a reader who has come to the `known` tail.
    #[inline(never)]
    pub(super) fn refresh_tail_in_time(&self, known: Spot) -> Spot {
        let (queue, trail) = (std::ptr::from_ref(self).addr(), TRAIL.get());
        // Other readers would have to wait for the lock.
        let is_trailing = trail.queue == queue && self.settings.readers.get() <= 1;
        if is_trailing {
            pause(trail.pauses);
        }
        let tail = self.refresh_tail();
        let pauses = match (tail != known, is_trailing) {
            (true, true) => pauses_for(self.usual_room(), MOST_PAUSES_FOR_WRITERS),
            (false, false) => return tail,
            _ => 0,
        };
        TRAIL.set(Trail { queue, pauses });
        tail
    }

    fn usual_room(&self) -> u64 {
        let (settings, state) = (&self.settings, &self.reading);
        let usual_bytes = state.removed_bytes.get() / state.removed.get().max(1);
        let within_bytes = settings.max_bytes.get() / usual_bytes.max(1);
        settings.max_messages.get().min(within_bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hub::{Location, Outgoing, QueueConfig, Reader, Select, Writer};

    struct Stream(Writer, Reader);

    fn with_streams(config: QueueConfig, test: impl FnOnce([Stream; 2])) {
        let (_folder, location) = Location::scratch();
        let hub = location.new_hub("HUB");
        test(["A", "B"].map(|name| {
            hub.add_queue(name, &config).unwrap();
            let mut stream = Stream(hub.writer(name).unwrap(), hub.reader(name).unwrap());
            // A queue's first messages go the long way.
            for _ in 0..2 {
                stream.pauses_after_a_message();
            }
            note_write();
            stream
        }));
    }

    impl Stream {
        fn write(&self, durable: bool) {
            let mut message = Outgoing::new(&[0; 100]);
            message.durable = Some(durable);
            self.0.write(&message).unwrap();
        }

        fn pauses_after_a_read(&mut self) -> u64 {
            if let Some(message) = self.1.read(&Select::FIRST).unwrap() {
                self.1.acknowledge(message.header.sequence).unwrap();
            }
            TRAIL.get().pauses
        }

        /// That another thread has written.
        fn pauses_after_a_message(&mut self) -> u64 {
            let trail = TRAIL.get();
            self.write(false);
            TRAIL.set(trail);
            self.pauses_after_a_read()
        }
    }

    #[test]
    fn only_a_reader_that_trails_one_queue_pauses() {
        with_streams(QueueConfig::default(), |[mut one, mut other]| {
            assert_eq!(one.pauses_after_a_message(), 0);
            assert_eq!(one.pauses_after_a_message(), MOST_PAUSES_FOR_WRITERS);
            assert_eq!(one.pauses_after_a_read(), 0);
            assert_eq!(one.pauses_after_a_message(), MOST_PAUSES_FOR_WRITERS);
            assert_eq!(other.pauses_after_a_message(), 0);
            assert_eq!(one.pauses_after_a_message(), 0);
            for durable in [false, true] {
                other.write(durable);
                assert_eq!(one.pauses_after_a_message(), 0);
            }
        });
    }

    #[test]
    fn a_small_queue_gets_a_short_pause() {
        for (max_messages, max_bytes, pauses) in [(10, 1 << 20, 5), (1000, 400, 2), (1, 400, 0)] {
            let config = QueueConfig {
                max_messages,
                max_bytes,
                ..QueueConfig::default()
            };
            with_streams(config, |[mut stream, _]| {
                stream.pauses_after_a_message();
                assert_eq!(stream.pauses_after_a_message(), pauses);
            });
        }
    }
}
