//! The writers' side of a queue: limits, and appending entries.

use std::borrow::Cow;

use super::Queue;
use super::definition::{JOURNALED, READER_ONLY, TEMPORARY, VOLATILE};
use super::entry::{self, BODY_IN_BLOCKS, BODY_IN_JOURNAL, Entry, Spot};
use super::layout::{BODY_BLOCK_HEADER_BYTES, CHUNK_HEADER_BYTES, Chunk, Writing};
use crate::message::{Header, MAX_PRIORITY, Outgoing, Timestamp};
use crate::region::{Arena, Block, Guard, MAX_BLOCK_BYTES, Word};
use crate::sys::clock;
use crate::{Error, ErrorKind, Result};

pub(super) const MIXED_PRIORITIES: u64 = u64::MAX;
const MIN_CHUNK_BYTES: u64 = 1024;
const MAX_INLINE_BODY_BYTES: usize = 16 << 10;
/// Past this much on one queue, durable bodies stay in the journal alone.
const MAX_CACHED_BACKLOG_BYTES: u64 = 8 << 20;
/// A queue that fills a chunk within this time gets a larger one next.
const BUSY_NANOSECONDS: u64 = 100_000_000;

/// A message that has been checked, with its properties in their stored form.
pub struct Parcel<'a> {
    pub(super) body: Cow<'a, [u8]>,
    pub(super) properties: Vec<u8>,
    pub(super) priority: u8,
    pub(super) durable: Option<bool>,
    pub(super) flags: u8,
}

impl<'a> Parcel<'a> {
    #[inline]
    pub fn new(message: &Outgoing<'a>) -> Result<Self> {
        if message.priority > MAX_PRIORITY {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                "a priority runs from 0 to 99",
            ));
        }
        let mut properties = Vec::new();
        if !message.properties.is_empty() {
            properties.reserve(128);
            message.properties.encode(&mut properties)?;
        }
        let flags = entry_flags(message.pinned, message.properties.expires.is_some());
        Ok(Self {
            body: message.body.into(),
            properties,
            priority: message.priority,
            durable: message.durable,
            flags,
        })
    }

    pub fn into_owned(self) -> Parcel<'static> {
        Parcel {
            body: self.body.into_owned().into(),
            ..self
        }
    }

    pub fn stored_bytes(&self) -> usize {
        self.body.len() + self.properties.len()
    }
}

#[inline]
pub(super) fn entry_flags(pinned: bool, expiring: bool) -> u8 {
    (if pinned { entry::PINNED } else { 0 }) | if expiring { entry::EXPIRING } else { 0 }
}

/// A number of messages, and the sum of their bodies.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Load {
    pub messages: u64,
    pub bytes: u64,
}

impl Load {
    pub const NONE: Self = Self {
        messages: 0,
        bytes: 0,
    };

    #[inline]
    pub fn one(body_bytes: usize) -> Self {
        Self {
            messages: 1,
            bytes: body_bytes as u64,
        }
    }

    #[inline]
    pub fn plus(self, other: Self) -> Self {
        Self {
            messages: self.messages.saturating_add(other.messages),
            bytes: self.bytes.saturating_add(other.bytes),
        }
    }

    #[inline]
    pub fn less(self, other: Self) -> Self {
        Self {
            messages: self.messages.saturating_sub(other.messages),
            bytes: self.bytes.saturating_sub(other.bytes),
        }
    }
}

/// The writers' counters as they will be once the entries placed so far are published.
pub(super) struct Batch {
    tail: Spot,
    pub sequence: u64,
    bytes: u64,
    pub journal_bytes: u64,
}

pub(super) struct WriteSide<'a> {
    pub queue: Queue<'a>,
    pub state: &'a Writing,
    pub guard: Guard<'a>,
}

impl<'a> Queue<'a> {
    #[inline]
    pub(super) fn lock_writing(self) -> Result<WriteSide<'a>> {
        let state = &self.record.writing;
        let side = WriteSide {
            queue: self,
            state,
            guard: state.lock.acquire(self.region)?,
        };
        side.guard.repair_with(|| side.repair())?;
        Ok(side)
    }

    #[inline]
    pub fn check_length(&self, body_bytes: usize) -> Result<()> {
        let limit = self
            .settings()
            .max_message_bytes
            .get()
            .min(self.settings().max_bytes.get());
        if body_bytes as u64 > limit {
            let detail = format!(
                "the message has {body_bytes} bytes; queue {} takes at most {limit}",
                self.name()
            );
            return Err(Error::new(ErrorKind::MessageTooLarge, detail));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn keeps_durably(&self, parcel: &Parcel<'_>) -> bool {
        parcel.durable.unwrap_or_else(|| self.has(JOURNALED)) && !self.has(TEMPORARY)
    }

    pub(super) fn full(&self) -> Error {
        Error::new(
            ErrorKind::QueueFull,
            "the queue is at its limit of messages or bytes",
        )
    }

    /// The fast path: a message for memory alone, on a queue that has room. `None` leaves the
    /// write to a commit.
    #[inline]
    pub fn write_plainly(self, parcel: &Parcel<'_>) -> Result<Option<u64>> {
        let now = clock::coarse();
        if self.keeps_durably(parcel) || self.has(READER_ONLY) && !self.has_live_reader(now)? {
            return Ok(None);
        }
        self.check_length(parcel.body.len())?;
        let side = self.lock_writing()?;
        if side.excess(Load::one(parcel.body.len())) != Load::NONE {
            return if self.has(VOLATILE) || self.tidying_may_make_room() {
                Ok(None)
            } else {
                Err(self.full())
            };
        }
        let mut batch = side.begin();
        let header = side.header_for(&batch, parcel, now);
        if let Err(error) = side.place(
            &mut batch,
            &header,
            parcel.flags,
            &parcel.properties,
            &parcel.body,
        ) {
            side.abandon();
            return Err(error);
        }
        side.publish(&batch);
        side.state.last_write.set(now);
        drop(side);
        self.wake_readers();
        Ok(Some(header.sequence))
    }
}

impl<'a> WriteSide<'a> {
    /// By how much `added` would take the queue past its limits.
    #[inline]
    pub fn excess(&self, added: Load) -> Load {
        let (state, settings) = (self.state, self.queue.settings());
        let limit = Load {
            messages: settings.max_messages.get(),
            bytes: settings.max_bytes.get(),
        };
        let written = Load {
            messages: state.last_sequence.get(),
            bytes: state.bytes.get(),
        };
        let wanted = added.plus(Load {
            messages: state.reserved.get(),
            bytes: state.reserved_bytes.get(),
        });
        let excess = || {
            let removed = Load {
                messages: state.known_removed.get(),
                bytes: state.known_removed_bytes.get(),
            };
            written.less(removed).plus(wanted).less(limit)
        };
        if excess() == Load::NONE {
            return Load::NONE;
        }
        state
            .known_removed
            .set(self.queue.record.reading.removed.get());
        state
            .known_removed_bytes
            .set(self.queue.record.reading.removed_bytes.get());
        excess()
    }

    #[inline]
    pub fn tail(&self) -> Spot {
        Spot(self.queue.record.published.tail.get())
    }

    #[inline]
    pub fn begin(&self) -> Batch {
        let state = self.state;
        Batch {
            tail: self.tail(),
            sequence: state.last_sequence.get(),
            bytes: state.bytes.get(),
            journal_bytes: state.journal_bytes.get(),
        }
    }

    #[inline]
    pub fn header_for(&self, batch: &Batch, parcel: &Parcel<'_>, now: u64) -> Header {
        Header {
            sequence: batch.sequence.wrapping_add(1),
            epoch: self.queue.region.header().epoch.get(),
            written: Timestamp(now),
            body_bytes: parcel.body.len(),
            priority: parcel.priority,
            durable: self.queue.keeps_durably(parcel),
            pinned: parcel.flags & entry::PINNED != 0,
            deliveries: 0,
            recovered: false,
        }
    }

    /// Writes an entry past the tail, where no reader looks.
    #[inline]
    pub fn place(
        &self,
        batch: &mut Batch,
        header: &Header,
        flags: u8,
        properties: &[u8],
        body: &[u8],
    ) -> Result<Entry<'a>> {
        let entry = if header.durable {
            self.place_durable(batch, header, flags | entry::DURABLE, properties, body)?
        } else if body.len() > MAX_INLINE_BODY_BYTES {
            self.place_long(batch.tail, header, flags, properties, body)?
        } else {
            self.place_in(Arena::Memory, batch.tail, header, flags, properties, body)?
        };
        batch.tail = entry.next();
        batch.sequence = header.sequence;
        batch.bytes = batch.bytes.wrapping_add(body.len() as u64);
        batch.journal_bytes = batch.journal_bytes.wrapping_add(entry.journal_bytes());
        let settings = self.queue.settings();
        let (seen, this) = (settings.priorities.get(), u64::from(header.priority) + 1);
        if seen != this && seen != MIXED_PRIORITIES {
            settings
                .priorities
                .set(if seen == 0 { this } else { MIXED_PRIORITIES });
        }
        if flags & entry::EXPIRING != 0 && settings.has_expiring.get() == 0 {
            settings.has_expiring.set(1);
        }
        Ok(entry)
    }

    #[inline]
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
        let memory_to_spare = backlog < MAX_CACHED_BACKLOG_BYTES
            && region.header().pool.memory_in_use() < region.span(Arena::Memory).end / 2;
        let in_journal_alone = |arena| {
            let entry = self.place_in(
                arena,
                batch.tail,
                header,
                flags | BODY_IN_JOURNAL,
                properties,
                &[],
            )?;
            entry.stored.checksum.set(crc32fast::hash(body).into());
            Ok(entry)
        };
        if !memory_to_spare {
            return in_journal_alone(Arena::IndexFile)
                .or_else(|error: Error| in_journal_alone(Arena::Memory).map_err(|_| error));
        }
        let placed = match body.len() {
            ..=MAX_INLINE_BODY_BYTES => {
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
        for piece in body.chunks((MAX_BLOCK_BYTES - BODY_BLOCK_HEADER_BYTES) as usize) {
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

    /// Makes the batch visible by one store. If we die after it, `repair` sets the counters.
    #[inline]
    pub fn publish(&self, batch: &Batch) {
        let state = self.state;
        state.staged_tail.set(batch.tail.0);
        state.staged_sequence.set(batch.sequence);
        state.staged_bytes.set(batch.bytes);
        self.queue.record.published.tail.set(batch.tail.0);
        state.last_sequence.set(batch.sequence);
        state.bytes.set(batch.bytes);
    }

    /// The same for a commit to make.
    pub fn publishing_stores(&self, batch: &Batch) -> [(&'a Word, u64); 5] {
        [
            (&self.state.staged_tail, 0),
            (&self.state.last_sequence, batch.sequence),
            (&self.state.bytes, batch.bytes),
            (&self.state.journal_bytes, batch.journal_bytes),
            (&self.queue.record.published.tail, batch.tail.0),
        ]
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
