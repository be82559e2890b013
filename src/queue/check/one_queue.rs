//! The invariants of one queue.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Unclaimed;
use crate::Result;
use crate::queue::audit::Whereabouts;
use crate::queue::delivery::{BodyCache, Delivery};
use crate::queue::entry::{BODY_IN_BLOCKS, DURABLE, Entry, Spot, State};
use crate::queue::layout::{CHUNK_HEADER_BYTES, Chunk, Cursor, PIECE_BYTES};
use crate::queue::reading::ReadSide;
use crate::queue::records::{self, Space};
use crate::region::{damaged, require};

/// What the checks of the whole hub need from each queue.
#[derive(Default)]
pub struct Findings {
    pub ids: HashSet<u64>,
    pub durable: HashMap<u64, Whereabouts>,
    /// Each queue's name and stored definition.
    pub definitions: Vec<(Vec<u8>, Vec<u8>)>,
}

/// What a walk over the entries adds up to.
#[derive(Default)]
struct Sums {
    last_sequence: u64,
    messages: u64,
    bytes: u64,
    journal_bytes: u64,
    held: HashMap<u64, u64>,
    keys: BTreeMap<u128, u64>,
    /// Whether the walk has reached the readers' cursor, and the index's.
    past_cursors: [bool; 2],
}

pub fn check(
    side: &ReadSide<'_>,
    unclaimed: &mut Unclaimed<'_>,
    findings: &mut Findings,
) -> Result<()> {
    let (queue, reading, writing) = (side.queue, side.state, &side.queue.record.writing);
    if queue.id() == 0 {
        // Whatever a free record still holds counts as leaked.
        return Ok(());
    }
    require(findings.ids.insert(queue.id()), "two queues have one id")?;
    queue.settings().check_seal()?;
    let mut sums = Sums::default();
    check_chunks(side, unclaimed, &mut sums, findings)?;
    let counted = [
        (&writing.last_sequence, &reading.removed, sums.messages),
        (&writing.bytes, &reading.removed_bytes, sums.bytes),
        (
            &writing.journal_bytes,
            &reading.removed_journal_bytes,
            sums.journal_bytes,
        ),
    ];
    for (written, removed, left) in counted {
        require(
            written.get().wrapping_sub(removed.get()) == left,
            "a queue's counts",
        )?;
    }
    let last = writing.last_sequence.get();
    require(
        sums.last_sequence <= last && last == !writing.staged_sequence.get(),
        "a queue's sequence number",
    )?;
    require(reading.doom_committed.get() == 0, "a commit is unfinished")?;
    let indexed = reading.index.kinds.get() != 0;
    require(
        sums.past_cursors[0] && (sums.past_cursors[1] || !indexed),
        "a queue's cursor",
    )?;
    unclaimed.claim_list(&reading.index.nodes)?;
    check_index(side, &sums.keys)?;
    check_connections(side, unclaimed, sums.held)
}

fn check_chunks(
    side: &ReadSide<'_>,
    unclaimed: &mut Unclaimed<'_>,
    sums: &mut Sums,
    findings: &mut Findings,
) -> Result<()> {
    let (region, tail) = (
        side.queue.region,
        Spot(side.queue.record.published.tail.get()),
    );
    let chunks = unclaimed.claim_list(&side.state.chunks)?;
    require(chunks.last() == Some(&tail.chunk()), "a queue's last chunk")?;
    let (mut previous, mut previous_is_spent) = (0, false);
    for offset in chunks {
        let chunk = region.get::<Chunk>(offset)?;
        let end = if offset == tail.chunk() {
            tail.within()
        } else {
            chunk.used.get()
        };
        require(
            chunk.previous.get() == previous && end <= chunk.block.bytes(),
            "a chunk's header",
        )?;
        let (mut spot, mut gone, mut claimed, mut long_body_bytes) =
            (Spot::start_of(offset), CHUNK_HEADER_BYTES, 0, 0);
        while sums.arrive_at(side, spot).within() < end {
            let entry = Entry::load(region, spot)?;
            check_entry(side, entry, sums, findings)?;
            if entry.state() == State::GONE {
                gone += entry.stride();
                // A spent chunk waits at most for the first message of the next to go.
                require(
                    !previous_is_spent || spot.within() != CHUNK_HEADER_BYTES,
                    "an empty chunk was kept",
                )?;
            } else {
                claimed += u64::from(!entry.state().is_ready());
                long_body_bytes += u64::from(entry.has(BODY_IN_BLOCKS)) * entry.body_bytes() as u64;
            }
            spot = entry.next();
        }
        require(
            [spot.within(), chunk.gone.get(), chunk.claimed.get()] == [end, gone, claimed],
            "a chunk's counts",
        )?;
        let blocks = long_body_bytes.div_ceil(PIECE_BYTES as u64);
        require(
            unclaimed.claim_list(&chunk.body)?.len() as u64 == blocks,
            "a long body's blocks",
        )?;
        (previous, previous_is_spent) = (offset, gone == end);
    }
    Ok(())
}

fn cursors<'a>(side: &ReadSide<'a>) -> [&'a Cursor; 2] {
    [&side.state.cursor, &side.state.index.cursor]
}

impl Sums {
    fn arrive_at(&mut self, side: &ReadSide<'_>, spot: Spot) -> Spot {
        for (past, cursor) in self.past_cursors.iter_mut().zip(cursors(side)) {
            *past |= cursor.spot() == spot;
        }
        spot
    }
}

fn check_entry(
    side: &ReadSide<'_>,
    entry: Entry<'_>,
    sums: &mut Sums,
    findings: &mut Findings,
) -> Result<()> {
    let (queue, state, sequence) = (side.queue, entry.state(), entry.sequence());
    require(
        sequence > sums.last_sequence,
        "messages are out of sequence",
    )?;
    sums.last_sequence = sequence;
    require(
        state.is_ready() || sequence <= side.state.turn.reach.get(),
        "a message lies beyond a repair's reach",
    )?;
    let indexed = side.state.index.kinds.get() != 0;
    for (past, cursor) in sums
        .past_cursors
        .into_iter()
        .zip(cursors(side))
        .take(1 + usize::from(indexed))
    {
        require(!past || sequence > cursor.passed.get(), "a queue's cursor")?;
    }
    if state == State::GONE {
        return Ok(());
    }
    require(!state.is_gone() && !state.is_doomed(), "a message's state")?;
    if !state.is_ready() {
        *sums.held.entry(state.holder()).or_default() += 1;
    } else if !sums.past_cursors[0] {
        return Err(damaged("readers would pass over a message"));
    } else if indexed && !sums.past_cursors[1] {
        side.each_key(&entry, |key| {
            sums.keys.insert(key, entry.spot.0);
            Ok(())
        })?;
    }
    sums.messages += 1;
    sums.bytes += entry.body_bytes() as u64;
    sums.journal_bytes += entry.journal_bytes();
    let cache = BodyCache::default();
    let delivery = Delivery::new(queue, entry, &cache, 0)?;
    if entry.has(DURABLE) {
        findings
            .durable
            .entry(queue.id())
            .or_default()
            .insert(sequence, entry.position().segment());
    }
    let properties = delivery.properties();
    if queue.number == records::QUEUE_NUMBER && properties.message_type == Space::Queues as u16 {
        findings
            .definitions
            .push((properties.message_id.to_vec(), delivery.to_message()?.body));
    }
    Ok(())
}

fn check_index(side: &ReadSide<'_>, keys: &BTreeMap<u128, u64>) -> Result<()> {
    let mut from = 0;
    for (&key, &spot) in keys {
        require(
            side.tree().seek(from)? == Some((key, spot)),
            "a queue's index",
        )?;
        require(
            side.tree().seek(key)? == Some((key, spot)),
            "a queue's index",
        )?;
        from = key + 1;
    }
    require(side.tree().seek(from)?.is_none(), "a queue's index")
}

fn check_connections(
    side: &ReadSide<'_>,
    unclaimed: &mut Unclaimed<'_>,
    mut held: HashMap<u64, u64>,
) -> Result<()> {
    let (writing, mut seats) = (&side.queue.record.writing, HashSet::new());
    for offset in unclaimed.claim_list(&side.state.connections)? {
        let reader = side.connection(offset)?;
        require(
            reader.held.get() == held.remove(&offset).unwrap_or(0),
            "a reader's count of messages",
        )?;
        require(
            reader.seat.get() == 0 || seats.insert(reader.seat.get()),
            "two readers have one seat",
        )?;
    }
    require(held.is_empty(), "a message is held by nobody")?;
    require(
        side.queue.settings().readers.get() == seats.len() as u64,
        "a queue's count of readers",
    )?;
    let mut reserved = [writing.reserved.get(), writing.reserved_bytes.get()];
    for offset in unclaimed.claim_list(&writing.connections)? {
        let writer = side.connection(offset)?;
        reserved = [
            reserved[0].wrapping_sub(writer.reserved.get()),
            reserved[1].wrapping_sub(writer.reserved_bytes.get()),
        ];
    }
    require(reserved == [0, 0], "a queue's reserved room")
}
