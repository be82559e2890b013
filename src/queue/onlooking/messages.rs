//! Reading a queue's messages without its lock.

use super::Sight;
use crate::Result;
use crate::journal::manifest::segment_name;
use crate::journal::record::PUT_BYTES;
use crate::message::Message;
use crate::queue::entry::{BODY_IN_BLOCKS, BODY_IN_JOURNAL, DURABLE, Entry, Spot};
use crate::queue::layout::{
    BODY_BLOCK_HEADER_BYTES, CHUNK_HEADER_BYTES, Chunk, ConnectionRecord, ENTRY_HEADER_BYTES,
    EntryHeader, PIECE_BYTES, QueueRecord,
};
use crate::region::{MAX_BLOCK_BYTES, Owner, copy_of, damaged, require};

/// Spent chunks are freed at once, so a longer run of them is a ring.
const MAX_SPENT_CHUNKS: u32 = 8;

/// A message as an onlooker saw it.
#[derive(Debug, Clone)]
pub struct Glimpse {
    /// Its body may be only the start of what the header says.
    pub message: Message,
    /// A live reader has it.
    pub is_held: bool,
}

impl Sight<'_> {
    /// By arrival, while `visit` asks for more. An error most likely means that the queue has moved on.
    pub(super) fn each_message(
        &self,
        record: &QueueRecord,
        body_bytes: usize,
        mut visit: impl FnMut(Glimpse) -> bool,
    ) -> Result<()> {
        let tail = Spot(record.published.tail.get());
        let (mut offset, mut last_sequence, mut spent) = (record.reading.chunks.get(), 0, 0);
        loop {
            let chunk: Chunk = self.outside.copy(offset)?;
            let is_last = offset == tail.chunk();
            let end = if is_last {
                tail.within()
            } else {
                chunk.used.get()
            };
            spent += 1;
            require(
                end <= MAX_BLOCK_BYTES && spent <= MAX_SPENT_CHUNKS,
                "a queue's chunks",
            )?;
            let bytes = self.outside.bytes(offset, end as usize)?;
            let mut spot = Spot::start_of(offset);
            while let Some(rest) = bytes
                .get(spot.within() as usize..)
                .filter(|it| !it.is_empty())
            {
                let stored: EntryHeader = copy_of(rest).ok_or_else(|| damaged("a message"))?;
                let entry = Entry::at(&stored, spot);
                let is_whole = entry.has_sound_length() && entry.stride() <= rest.len() as u64;
                require(is_whole && entry.sequence() > last_sequence, "a message")?;
                // What was there when the record was copied, and is still there, cannot have moved.
                if entry.sequence() > record.writing.last_sequence.get() {
                    return require(is_last, "a chunk has been reused");
                }
                (spot, last_sequence) = (entry.next(), entry.sequence());
                if entry.state().is_gone() {
                    continue;
                }
                spent = 0;
                let payload = &rest[ENTRY_HEADER_BYTES as usize..];
                let id = record.settings.id.get();
                if !visit(self.glimpse(id, &chunk, &entry, payload, body_bytes)?) {
                    return Ok(());
                }
            }
            if is_last {
                return Ok(());
            }
            offset = chunk.block.next.get();
        }
    }

    fn glimpse(
        &self,
        queue_id: u64,
        chunk: &Chunk,
        entry: &Entry<'_>,
        payload: &[u8],
        body_bytes: usize,
    ) -> Result<Glimpse> {
        let (properties, inline_body) = payload.split_at(entry.properties_bytes());
        // The chunk may belong to another queue by now.
        if entry.has(DURABLE) {
            entry.check_header(queue_id, properties)?;
        } else {
            require(entry.is_in_memory_on(queue_id), "a message's queue")?;
        }
        let count = entry.body_bytes().min(body_bytes).min(PIECE_BYTES);
        let body = match count {
            0 => Vec::new(),
            _ if entry.has(BODY_IN_JOURNAL) => self.body_from_journal(entry, count)?,
            _ if entry.has(BODY_IN_BLOCKS) => {
                require(entry.spot.within() == CHUNK_HEADER_BYTES, "a long message")?;
                let start = chunk.body.get().saturating_add(BODY_BLOCK_HEADER_BYTES);
                self.outside.bytes(start, count)?
            }
            _ => inline_body[..count].to_vec(),
        };
        if count > 0 {
            // Then nothing else can have taken the body's place while it was copied.
            let stored = self.outside.copy(entry.spot.offset())?;
            let again = Entry::at(&stored, entry.spot);
            let is_there = again.sequence() == entry.sequence() && !again.state().is_gone();
            require(is_there, "a message has gone")?;
        }
        Ok(Glimpse {
            message: Message {
                header: entry.header(),
                body,
                properties: properties.to_vec(),
            },
            is_held: self.has_live_holder(entry),
        })
    }

    fn body_from_journal(&self, entry: &Entry<'_>, count: usize) -> Result<Vec<u8>> {
        let start = entry.position().plus(PUT_BYTES + entry.properties_bytes());
        let segment = self.disk.open(&segment_name(start.segment()));
        segment
            .and_then(|segment| segment.read_vec(start.offset(), count))
            .map_err(|_| damaged("a message's place in the journal"))
    }

    fn has_live_holder(&self, entry: &Entry<'_>) -> bool {
        let is_alive = |holder: ConnectionRecord| {
            let process = self.outside.live_process(Owner::load(&holder.owner));
            process.is_some() && holder.abandoned.get() == 0
        };
        let holder = entry.state().holder();
        holder != 0 && self.outside.copy(holder).is_ok_and(is_alive)
    }
}
