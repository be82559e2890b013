//! Finding room for a new entry: in the tail's chunk, a new chunk, or the index file.

use super::entry::{self, BODY_IN_BLOCKS, BODY_IN_JOURNAL, Entry, Spot};
use super::layout::{BODY_BLOCK_HEADER_BYTES, CHUNK_HEADER_BYTES, Chunk, PIECE_BYTES, Settings};
use super::parcel::Parcel;
use super::prefetch;
use super::writing::{Batch, WriteSide};
use crate::message::Header;
use crate::region::{Arena, Block, Word};
use crate::sys::clock;
use crate::{Error, ErrorKind, Result};

const MIXED_PRIORITIES: u64 = 1 << 63;
const MIN_CHUNK_BYTES: u64 = 1024;
pub(super) const MAX_INLINE_BODY_BYTES: usize = 16 << 10;
/// Past this much on one queue, durable bodies stay in the journal alone.
const MAX_CACHED_BACKLOG_BYTES: u64 = 8 << 20;
/// Past this depth their entries go to the index file, whose pages cost each writer more to touch.
const MAX_DEPTH_IN_MEMORY: u64 = 1 << 18;
/// A queue that fills a chunk within this time gets a larger one next.
const BUSY_NANOSECONDS: u64 = 100_000_000;

impl Settings {
    #[inline(always)]
    pub(super) fn mixed_from(&self) -> Option<u64> {
        self.priorities.get().checked_sub(MIXED_PRIORITIES)
    }

    /// Whether a message of this priority leaves `priorities` as it is.
    #[inline(always)]
    pub(super) fn knows_priority(&self, priority: u8) -> bool {
        let seen = self.priorities.get();
        seen == u64::from(priority) + 1 || seen >= MIXED_PRIORITIES
    }
}

impl<'a> WriteSide<'a> {
    /// Writes an entry past the tail, where no reader looks. The caller sets a durable one's checksums.
    #[inline(always)]
    pub fn place(
        &self,
        batch: &mut Batch,
        header: &Header,
        flags: u8,
        parcel: &Parcel<'_>,
    ) -> Result<Entry<'a>> {
        let (flags, properties, body) = (flags | parcel.flags, &*parcel.properties, &*parcel.body);
        let entry = if header.durable {
            self.place_durable(batch, header, flags | entry::DURABLE, properties, body)?
        } else if body.len() > MAX_INLINE_BODY_BYTES {
            self.place_long(batch.tail, header, flags, properties, body)?
        } else {
            self.place_in(Arena::Memory, batch.tail, header, flags, properties, body)?
        };
        if !header.durable {
            entry.mark_as_in_memory_on(self.queue.id());
        }
        batch.tail = entry.next();
        batch.sequence = header.sequence;
        batch.bytes = batch.bytes.wrapping_add(body.len() as u64);
        batch.journal_bytes = batch.journal_bytes.wrapping_add(entry.journal_bytes());
        let settings = self.queue.settings();
        // Not this message's own number, since its batch may be abandoned.
        let next = self.state.last_sequence.get().wrapping_add(1);
        if !settings.knows_priority(header.priority) {
            settings.priorities.set(match settings.priorities.get() {
                0 => u64::from(header.priority) + 1,
                _ => MIXED_PRIORITIES | next,
            });
        }
        if parcel.is_correlated && self.state.correlated_from.get() == 0 {
            self.state.correlated_from.set(next);
        }
        if flags & entry::EXPIRING != 0 && settings.has_expiring.get() == 0 {
            settings.has_expiring.set(1);
        }
        Ok(entry)
    }

    #[inline(always)]
    fn place_in(
        &self,
        arena: Arena,
        tail: Spot,
        header: &Header,
        flags: u8,
        properties: &[u8],
        body: &[u8],
    ) -> Result<Entry<'a>> {
        let (region, stride) = (
            self.queue.region,
            entry::stride_for(properties.len() + body.len()),
        );
        let chunk = region.get::<Chunk>(tail.chunk())?;
        let fits = tail.within() + stride <= chunk.block.bytes();
        prefetch::before_write(region.window(), tail, stride, chunk.block.bytes());
        let spot = if fits {
            tail
        } else {
            self.open_chunk(arena, tail, stride, self.next_chunk_bytes(chunk, stride))?
        };
        Entry::create(region, spot, header, flags, properties, body)
    }

    fn place_durable(
        &self,
        batch: &Batch,
        header: &Header,
        flags: u8,
        properties: &[u8],
        body: &[u8],
    ) -> Result<Entry<'a>> {
        let region = self.queue.region;
        let backlog = batch
            .journal_bytes
            .saturating_sub(self.queue.record.reading.removed_journal_bytes.get());
        let depth = batch
            .sequence
            .saturating_sub(self.queue.record.reading.removed.get());
        let memory_to_spare = depth < MAX_DEPTH_IN_MEMORY && region.has_memory_to_spare();
        let in_journal_alone = |arena| {
            self.place_in(
                arena,
                batch.tail,
                header,
                flags | BODY_IN_JOURNAL,
                properties,
                &[],
            )
        };
        if !memory_to_spare {
            return in_journal_alone(Arena::IndexFile)
                .or_else(|error: Error| in_journal_alone(Arena::Memory).map_err(|_| error));
        }
        let placed = match body.len() {
            ..=MAX_INLINE_BODY_BYTES if backlog < MAX_CACHED_BACKLOG_BYTES => {
                self.place_in(Arena::Memory, batch.tail, header, flags, properties, body)
            }
            _ => in_journal_alone(Arena::Memory),
        };
        placed.or_else(|_| in_journal_alone(Arena::IndexFile))
    }

    /// The body goes in blocks of its own, so that no long run of free memory is ever needed.
    fn place_long(
        &self,
        tail: Spot,
        header: &Header,
        flags: u8,
        properties: &[u8],
        body: &[u8],
    ) -> Result<Entry<'a>> {
        let region = self.queue.region;
        let spot = self.open_chunk(
            Arena::Memory,
            tail,
            entry::stride_for(properties.len()),
            MIN_CHUNK_BYTES,
        )?;
        let mut list = &region.get::<Chunk>(spot.chunk())?.body;
        for piece in body.chunks(PIECE_BYTES) {
            let block = region.push_block(
                list,
                Arena::Memory,
                BODY_BLOCK_HEADER_BYTES + piece.len() as u64,
                |_: &Block| (),
            )?;
            region.write(block + BODY_BLOCK_HEADER_BYTES, piece)?;
            list = &region.get::<Block>(block)?.next;
        }
        Entry::create(
            region,
            spot,
            header,
            flags | BODY_IN_BLOCKS,
            properties,
            &[],
        )
    }

    /// Busy or deep queues get long runs of memory; quiet ones give it back.
    #[cold]
    fn next_chunk_bytes(&self, full: &Chunk, stride: u64) -> u64 {
        let depth = self
            .state
            .last_sequence
            .get()
            .saturating_sub(self.queue.record.reading.removed.get());
        let busy = clock::coarse().wrapping_sub(full.opened.get()) < BUSY_NANOSECONDS;
        if busy || depth.saturating_mul(stride) >= full.block.bytes() {
            full.block.bytes() * 2
        } else {
            full.block.bytes() / 2
        }
    }

    #[cold]
    fn open_chunk(&self, arena: Arena, tail: Spot, stride: u64, wanted_bytes: u64) -> Result<Spot> {
        let full = self.queue.region.get::<Chunk>(tail.chunk())?;
        let needed = MIN_CHUNK_BYTES.max(CHUNK_HEADER_BYTES + stride);
        let push = |arena, bytes| self.push_chunk(&full.block.next, tail.chunk(), arena, bytes);
        let mut spot = push(arena, wanted_bytes.max(needed)).or_else(|error| match error.kind() {
            ErrorKind::Stalled => Err(error),
            _ => push(arena, needed),
        });
        if spot.is_err() && self.queue.number == super::records::QUEUE_NUMBER {
            // An operator must be able to delete a queue from a hub that is full.
            spot = push(Arena::IndexFile, needed);
        }
        spot.inspect(|_| full.used.set(tail.within()))
    }

    fn push_chunk(&self, list: &Word, previous: u64, arena: Arena, bytes: u64) -> Result<Spot> {
        let region = self.queue.region;
        let offset = region.push_block(list, arena, bytes, |chunk: &Chunk| {
            region.clear_after::<Block, _>(chunk);
            chunk.opened.set(clock::coarse());
            chunk.previous.set(previous);
            chunk.gone.set(CHUNK_HEADER_BYTES);
        })?;
        Ok(Spot::start_of(offset))
    }

    /// For a new queue; the caller holds both locks.
    pub fn open_first_chunk(&self) -> Result<Spot> {
        let push =
            |arena| self.push_chunk(&self.queue.record.reading.chunks, 0, arena, MIN_CHUNK_BYTES);
        push(Arena::Memory).or_else(|_| push(Arena::IndexFile))
    }

    /// Gives back whatever was placed and not published.
    #[cold]
    pub fn abandon(&self) {
        let _ = self.guard.spoil_on_error(self.free_past_tail());
    }

    pub fn free_past_tail(&self) -> Result<()> {
        let last = self.queue.region.get::<Chunk>(self.tail().chunk())?;
        last.used.set(0);
        self.queue.free_chunks(&last.block.next)
    }
}
