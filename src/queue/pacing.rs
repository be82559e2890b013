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

thread_local! {
    /// Owed by a thread whose last look found messages, and that has written none since.
    static OWED_PAUSES: Cell<u64> = const { Cell::new(0) };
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
    OWED_PAUSES.take();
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
        pause(OWED_PAUSES.take());
        let tail = self.refresh_tail();
        // Other readers would have to wait for the lock.
        if tail != known && self.settings.readers.get() <= 1 {
            OWED_PAUSES.replace(pauses_for(self.usual_room(), MOST_PAUSES_FOR_WRITERS));
        }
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
    use crate::hub::{Hub, HubConfig, Location, Outgoing, QueueConfig, Reader, Select, Writer};

    /// Leaves the reader just after a look that found a message.
    fn after_a_look(config: QueueConfig, test: impl FnOnce(&Writer, &mut Reader)) {
        let (_folder, location) = Location::scratch();
        Hub::create(&location, "HUB", &HubConfig::default()).unwrap();
        let hub = Hub::attach(&location, "HUB").unwrap();
        hub.add_queue("Q", &config).unwrap();
        let (writer, mut reader) = (hub.writer("Q").unwrap(), hub.reader("Q").unwrap());
        for _ in 0..3 {
            writer.write(&Outgoing::new(&[0; 100])).unwrap();
            let message = reader.read(&Select::FIRST).unwrap().unwrap();
            reader.acknowledge(message.header.sequence).unwrap();
        }
        test(&writer, &mut reader);
    }

    #[test]
    fn a_reader_that_writes_or_finds_nothing_owes_no_pause() {
        for durable in [None, Some(false), Some(true)] {
            after_a_look(QueueConfig::default(), |writer, reader| {
                assert_eq!(OWED_PAUSES.get(), MOST_PAUSES_FOR_WRITERS);
                if durable.is_some() {
                    let mut message = Outgoing::new(b"answer");
                    message.durable = durable;
                    writer.write(&message).unwrap();
                } else {
                    assert!(reader.read(&Select::FIRST).unwrap().is_none());
                }
                assert_eq!(OWED_PAUSES.get(), 0);
            });
        }
    }

    #[test]
    fn a_small_queue_gets_a_short_pause() {
        for (max_messages, max_bytes, pauses) in [(10, 1 << 20, 5), (1000, 400, 2), (1, 400, 0)] {
            let config = QueueConfig {
                max_messages,
                max_bytes,
                ..QueueConfig::default()
            };
            after_a_look(config, |_, _| assert_eq!(OWED_PAUSES.get(), pauses));
        }
    }
}
