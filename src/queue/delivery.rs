//! Copying a message out, wherever its body lies.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;
use std::ops::Range;

use super::Queue;
use super::entry::{BODY_IN_BLOCKS, BODY_IN_JOURNAL, DURABLE, Entry};
use super::layout::{BODY_BLOCK_HEADER_BYTES, Chunk, PIECE_BYTES};
use crate::Result;
use crate::codec::ShortBytes;
use crate::journal::ReadAhead;
use crate::journal::record::PUT_BYTES;
use crate::message::{Header, Message, Properties, Timestamp};
use crate::region::{Block, require};

/// Lets one reader take a long body in pieces, or a backlog's bodies, without starting over for each.
#[derive(Default)]
pub struct BodyCache {
    /// A sequence number, and that message's body.
    from_journal: RefCell<Option<(u64, Vec<u8>)>>,
    backlog: RefCell<ReadAhead>,
    /// A sequence number, an index into that message's blocks, and that block.
    block: Cell<Option<(u64, usize, u64)>>,
}

/// A message while it is on the queue.
pub struct Delivery<'a> {
    queue: Queue<'a>,
    entry: Entry<'a>,
    cache: &'a BodyCache,
    pub(super) header: Header,
    properties: ShortBytes,
    now: Timestamp,
}

impl<'a> Delivery<'a> {
    /// A durable message is held to its checksums.
    #[inline(always)]
    pub(super) fn new(
        queue: Queue<'a>,
        entry: Entry<'a>,
        cache: &'a BodyCache,
        now: u64,
    ) -> Result<Self> {
        let delivery = Self::unchecked(queue, entry, cache, now)?;
        if entry.has(DURABLE) {
            delivery.check()?;
        } else {
            require(
                entry.is_in_memory_on(queue.id()),
                "a message is on another's queue",
            )?;
        }
        Ok(delivery)
    }

    #[inline(never)]
    fn check(&self) -> Result<()> {
        self.entry.check_header(self.queue.id(), &self.properties)?;
        if self.entry.has(BODY_IN_JOURNAL) {
            return Ok(());
        }
        let (mut checksum, mut buffer) = (crc32fast::Hasher::new(), [MaybeUninit::uninit(); 4096]);
        for offset in (0..self.header.body_bytes).step_by(buffer.len()) {
            let count = buffer.len().min(self.header.body_bytes - offset);
            let at = self.entry.inline_body_offset() + offset as u64;
            checksum.update(self.queue.region.read(at, &mut buffer[..count])?);
        }
        require(
            checksum.finalize() == self.entry.body_checksum(),
            "a journaled message's body",
        )
    }

    /// For choosing among messages.
    #[inline(always)]
    pub(super) fn unchecked(
        queue: Queue<'a>,
        entry: Entry<'a>,
        cache: &'a BodyCache,
        now: u64,
    ) -> Result<Self> {
        Ok(Self {
            queue,
            entry,
            cache,
            header: entry.header(),
            properties: entry.properties(queue.region)?,
            now: Timestamp(now),
        })
    }

    #[inline]
    pub fn header(&self) -> &Header {
        &self.header
    }

    #[inline]
    pub fn properties(&self) -> Properties<'_> {
        Properties::decode(&self.properties).unwrap_or_default()
    }

    /// As [`Properties::encode`] gives them.
    #[inline]
    pub fn stored_properties(&self) -> &[u8] {
        &self.properties
    }

    /// Whether a reader has it. Only a browser meets such a message.
    pub fn is_held(&self) -> bool {
        self.entry.state().holder() != 0
    }

    /// The time of this read, already taken from the clock.
    #[inline]
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// Copies from `offset` until the body or `out` ends; gives the count.
    #[inline(always)]
    pub fn copy_body(&self, offset: usize, out: &mut [MaybeUninit<u8>]) -> Result<usize> {
        let offset = offset.min(self.header.body_bytes);
        let count = out.len().min(self.header.body_bytes - offset);
        let out = &mut out[..count];
        if self.entry.has(BODY_IN_JOURNAL) {
            self.copy_from_journal(offset, out)?;
        } else if self.entry.has(BODY_IN_BLOCKS) {
            self.each_piece(offset..offset + count, |at, piece| {
                self.queue
                    .region
                    .read(at, &mut out[piece.start - offset..piece.end - offset])
                    .map(drop)
            })?;
        } else {
            self.queue
                .region
                .read(self.entry.inline_body_offset() + offset as u64, out)?;
        }
        Ok(count)
    }

    /// Fills `out` from `offset`. False if the body does not reach that far.
    pub fn read_field(&self, offset: usize, out: &mut [u8]) -> Result<bool> {
        let (region, wanted) = (self.queue.region, offset..offset.saturating_add(out.len()));
        if wanted.end > self.header.body_bytes {
            return Ok(false);
        }
        if self.entry.has(BODY_IN_JOURNAL) {
            self.with_body_from_journal(|body| out.copy_from_slice(&body[wanted]))?;
        } else if self.entry.has(BODY_IN_BLOCKS) {
            self.each_piece(wanted, |at, piece| {
                region.read_over(at, &mut out[piece.start - offset..piece.end - offset])
            })?;
        } else {
            region.read_over(self.entry.inline_body_offset() + offset as u64, out)?;
        }
        Ok(true)
    }

    pub fn to_message(&self) -> Result<Message> {
        let mut body = Vec::new();
        if self.entry.has(BODY_IN_JOURNAL) {
            body = self.with_body_from_journal(|body| body.into_owned())?;
        } else {
            self.append_body(&mut body)?;
        }
        Ok(Message {
            header: self.header,
            body,
            properties: self.properties.to_vec(),
        })
    }

    /// After an error `out` may have a part of the body.
    #[inline]
    pub fn append_body(&self, out: &mut Vec<u8>) -> Result<()> {
        let (region, bytes) = (self.queue.region, self.header.body_bytes);
        if self.entry.has(BODY_IN_JOURNAL) {
            self.with_body_from_journal(|body| out.extend_from_slice(&body))
        } else if self.entry.has(BODY_IN_BLOCKS) {
            out.reserve(bytes);
            self.each_piece(0..bytes, |at, piece| region.append_to(at, piece.len(), out))
        } else {
            region.append_to(self.entry.inline_body_offset(), bytes, out)
        }
    }

    /// Of a durable message, with the body from whichever place has it undamaged.
    pub(super) fn sound_copy(&self) -> Result<Message> {
        // A wrong entry could bring back a message that has gone.
        self.entry.check_header(self.queue.id(), &self.properties)?;
        let copy = self.to_message().and_then(|message| {
            let is_sound = self.entry.has(BODY_IN_JOURNAL)
                || crc32fast::hash(&message.body) == self.entry.body_checksum();
            require(is_sound, "a journaled message's body").map(|()| message)
        });
        copy.or_else(|error| self.stored_copy().map_err(|_| error))
    }

    /// Held to the journal's own checksum, since the entry's may be what is damaged.
    #[cold]
    fn stored_copy(&self) -> Result<Message> {
        let (journal, header) = (&self.queue.core.journal, self.header);
        journal.with_put_at(self.entry.position(), |put| {
            let is_this = (put.queue, put.header.sequence, put.body.len())
                == (self.queue.id(), header.sequence, header.body_bytes);
            require(is_this, "a message's place in the journal")?;
            Ok(Message {
                header,
                body: put.body.to_vec(),
                properties: self.properties.to_vec(),
            })
        })
    }

    #[inline(never)]
    fn copy_from_journal(&self, offset: usize, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        let (sequence, wanted) = (self.header.sequence, offset..offset + out.len());
        let mut copy = |body: Cow<'_, [u8]>| {
            out.write_copy_of_slice(&body[wanted.clone()]);
            if wanted.end < body.len() {
                let rest_to_come = Some((sequence, body.into_owned()));
                self.cache.from_journal.replace(rest_to_come);
            }
        };
        match self.cache.from_journal.take() {
            Some((cached, body)) if (cached, body.len()) == (sequence, self.header.body_bytes) => {
                copy(body.into())
            }
            _ => self.with_body_from_journal(copy)?,
        }
        Ok(())
    }

    fn with_body_from_journal<T>(&self, visit: impl FnOnce(Cow<'_, [u8]>) -> T) -> Result<T> {
        let (journal, position) = (&self.queue.core.journal, self.entry.position());
        let (start, bytes) = (
            position.plus(PUT_BYTES + self.properties.len()),
            self.header.body_bytes,
        );
        let is_sound = |body: &[u8]| crc32fast::hash(body) == self.entry.body_checksum();
        if let Some(body) = self.cache.backlog.borrow_mut().get(journal, start, bytes)
            && is_sound(body)
        {
            return Ok(visit(body.into()));
        }
        let body = journal.read(start, bytes)?;
        if !is_sound(&body) {
            return Err(journal.damaged_at(position, "a message's checksum is wrong"));
        }
        Ok(visit(body.into()))
    }

    /// Shows where in the region each stretch of `wanted` lies.
    #[inline(never)]
    fn each_piece(
        &self,
        mut wanted: Range<usize>,
        mut visit: impl FnMut(u64, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let (region, sequence) = (self.queue.region, self.header.sequence);
        let (mut index, mut block) = match self.cache.block.get() {
            Some((cached, index, block))
                if cached == sequence && index * PIECE_BYTES <= wanted.start =>
            {
                (index, block)
            }
            _ => (0, region.get::<Chunk>(self.entry.spot.chunk())?.body.get()),
        };
        while !wanted.is_empty() {
            while index < wanted.start / PIECE_BYTES {
                (index, block) = (index + 1, region.get::<Block>(block)?.next.get());
            }
            let end = wanted.end.min((index + 1) * PIECE_BYTES);
            visit(
                block.saturating_add(BODY_BLOCK_HEADER_BYTES + (wanted.start % PIECE_BYTES) as u64),
                wanted.start..end,
            )?;
            wanted.start = end;
        }
        self.cache.block.set(Some((sequence, index, block)));
        Ok(())
    }
}
