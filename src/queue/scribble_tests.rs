//! Scribbles that can spoil a journal, and that random ones find only once in a thousand tries.

use super::entry::{Entry, Spot};
use super::{Queue, records};
use crate::hub::{Hub, Location, Outgoing, QueueConfig, Select};
use crate::region::Word;
use crate::{ErrorKind, Result};

fn journaled() -> QueueConfig {
    QueueConfig {
        journaled: true,
        ..QueueConfig::default()
    }
}

/// Of three messages the first has been acknowledged. `harm` must be reported, and cost neither of the others.
fn is_refused(harm: impl FnOnce(&Hub, Queue<'_>) -> Result<()>) {
    let (_folder, location) = Location::scratch();
    let hub = location.new_hub("HUB");
    hub.add_queue("Q", &journaled()).unwrap();
    for body in [b"1", b"2", b"3"] {
        hub.writer("Q")
            .unwrap()
            .write(&Outgoing::new(body))
            .unwrap();
    }
    let mut reader = hub.reader("Q").unwrap();
    reader.read(&Select::FIRST).unwrap();
    reader.acknowledge(1).unwrap();
    drop(reader);
    let result = harm(&hub, hub.core().queue(1).unwrap());
    assert_eq!(result.unwrap_err().kind(), ErrorKind::RegionDamaged);
    drop(hub);
    Hub::remove_region(&location, "HUB").unwrap();
    let mut browser = Hub::attach(&location, "HUB").unwrap().browser("Q").unwrap();
    let bodies = std::iter::from_fn(|| browser.next_message().unwrap()).map(|message| message.body);
    assert!(bodies.eq([b"2", b"3"]));
}

fn clean(hub: &Hub) -> Result<()> {
    hub.core().clean_until(|| false)
}

fn revive_the_first(queue: Queue<'_>) {
    let start = Spot::start_of(queue.record.reading.chunks.get());
    Entry::load(queue.region, start)
        .unwrap()
        .stored
        .state
        .set(0);
    queue.record.reading.cursor.reset(start, 0);
}

#[test]
fn a_message_that_looks_unread_again_is_neither_read_nor_copied() {
    is_refused(|hub, queue| {
        revive_the_first(queue);
        hub.reader("Q")?.read(&Select::FIRST).map(drop)
    });
    is_refused(|hub, queue| {
        revive_the_first(queue);
        clean(hub)
    });
}

#[test]
fn a_segment_is_kept_for_a_queue_that_hides_its_messages() {
    is_refused(|hub, queue| {
        queue.record.writing.counter_segment.set(0);
        clean(hub)
    });
    is_refused(|hub, queue| {
        queue.settings().id.set(0);
        clean(hub)
    });
}

#[test]
fn a_wrong_checksum_in_an_entry_does_not_stop_the_cleaner() {
    is_refused(|hub, queue| {
        let first = queue.lock_reading()?.first_ready()?.unwrap();
        first.stored.checksum.set(first.stored.checksum.get() ^ 1);
        let before = first.position();
        clean(hub).unwrap();
        assert!(first.position().segment() > before.segment());
        hub.reader("Q")?.read(&Select::FIRST).map(drop)
    });
}

#[test]
fn a_commit_after_a_failed_rollback_removes_nothing() {
    is_refused(|hub, queue| {
        let first = queue.lock_reading()?.first_ready()?.unwrap();
        let (mut reader, mut transaction) = (hub.reader("Q")?, hub.transaction());
        reader.read(&Select::FIRST)?;
        transaction.acknowledge(&mut reader, 2)?;
        let shape = first.stored.shape.get();
        first.stored.shape.set(0);
        let rolled_back = transaction.roll_back();
        first.stored.shape.set(shape);
        transaction.commit().unwrap();
        rolled_back
    });
}

#[test]
fn a_rollback_that_failed_half_way_can_be_repeated() {
    is_refused(|hub, queue| {
        let (mut reader, mut transaction) = (hub.reader("Q")?, hub.transaction());
        let mut entries = Vec::new();
        for _ in 0..2 {
            entries.push(queue.lock_reading()?.first_ready()?.unwrap());
            let sequence = reader.read(&Select::FIRST)?.unwrap().header.sequence;
            transaction.acknowledge(&mut reader, sequence)?;
        }
        let shape = entries[1].stored.shape.get();
        entries[1].stored.shape.set(0);
        let rolled_back = transaction.roll_back();
        entries[1].stored.shape.set(shape);
        transaction.roll_back().unwrap();
        assert!(entries.iter().all(|entry| entry.state().is_ready()));
        rolled_back
    });
}

#[test]
fn a_sync_does_not_vouch_for_a_wrong_end() {
    is_refused(|hub, _| {
        let journal = &hub.core().journal;
        journal.state().append.end.add(64);
        journal.sync_to(journal.end())
    });
}

#[test]
fn an_old_commit_is_not_made_again() {
    is_refused(|hub, _| {
        let journal = &hub.core().journal;
        journal.state().append.note_stores.set(40);
        journal
            .state()
            .append
            .lock
            .acquire(&hub.core().region)?
            .spoil();
        journal.lock().map(drop)
    });
}

#[test]
fn a_name_or_a_number_is_not_defined_twice() {
    is_refused(|hub, _| {
        hub.core()
            .queue(records::QUEUE_NUMBER)?
            .record
            .reading
            .index
            .root
            .set(0);
        hub.add_queue("Q", &journaled()).map(drop)
    });
    is_refused(|hub, queue| {
        queue.region.clear_after::<[Word; 0], _>(queue.record);
        hub.add_queue("OTHER", &journaled()).map(drop)
    });
}

#[test]
fn one_word_does_not_delete_a_journaled_queue() {
    is_refused(|hub, queue| {
        queue.settings().deleting.set(1);
        hub.queue_info("Q").map(drop)
    });
}

#[test]
fn a_repair_does_not_accept_a_run_of_ones_as_a_sequence_number() {
    is_refused(|hub, queue| {
        let writing = &queue.record.writing;
        writing.last_sequence.set(u64::MAX);
        writing.staged_sequence.set(u64::MAX);
        writing.lock.acquire(queue.region)?.spoil();
        hub.writer("Q")?.write(&Outgoing::new(b"4")).map(drop)
    });
}

#[test]
fn a_message_of_another_queue_is_not_delivered() {
    is_refused(|hub, queue| {
        hub.add_queue("OTHER", &QueueConfig::default())?;
        hub.writer("OTHER")?.write(&Outgoing::new(b"stray"))?;
        let other = &hub.core().queue(2)?.record.reading;
        queue.record.reading.cursor.reset(other.cursor.spot(), 0);
        queue
            .record
            .reading
            .known_tail
            .set(other.cursor.spot().plus(128).0);
        hub.reader("Q")?.read(&Select::FIRST).map(drop)
    });
}

#[test]
fn a_wrong_durable_position_reaches_neither_a_record_nor_the_manifest() {
    let into_the_last_record = |hub: &Hub| {
        let durable = &hub.core().journal.state().sync.durable;
        durable.set(durable.get() - 9);
    };
    is_refused(|hub, _| {
        into_the_last_record(hub);
        hub.writer("Q")?.write(&Outgoing::new(b"4")).map(drop)
    });
    is_refused(|hub, _| {
        into_the_last_record(hub);
        hub.core().journal.lock_segments()?.keep_from(0)
    });
}

#[test]
fn a_wrong_durable_position_confirms_nothing() {
    is_refused(|hub, _| {
        let journal = &hub.core().journal;
        journal.mark_clean()?;
        journal.state().sync.durable.set(journal.end().0);
        journal.sync_to(journal.end())
    });
}
