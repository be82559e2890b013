//! One message's entry in a chunk.

use super::layout::{CHUNK_HEADER_BYTES, ENTRY_HEADER_BYTES, EntryHeader};
use crate::Result;
use crate::codec::ShortBytes;
use crate::journal::record::{Position, put_record_bytes};
use crate::message::{Header, MAX_BODY_BYTES, Timestamp};
use crate::region::{MAX_BLOCK_BYTES, Region, require, seal_of};

pub const DURABLE: u8 = 1;
pub const PINNED: u8 = 2;
/// Not to be read until the journal is on disk past `log`.
pub const GATED: u8 = 4;
/// Not to be read until its commit has reached its other queues too.
pub const TOGETHER: u8 = 8;
pub const EXPIRING: u8 = 16;
pub const RECOVERED: u8 = 32;
pub const BODY_IN_BLOCKS: u8 = 64;
pub const BODY_IN_JOURNAL: u8 = 128;

/// In `log`: the cleaner copied the message forward, so its position is out of sequence.
pub const MOVED: u64 = 1 << 63;

/// A chunk's offset, above an offset within it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Spot(pub u64);

impl Spot {
    #[inline]
    pub fn start_of(chunk: u64) -> Self {
        Self(chunk << 20 | CHUNK_HEADER_BYTES)
    }

    #[inline]
    pub fn chunk(self) -> u64 {
        self.0 >> 20
    }

    #[inline]
    pub fn within(self) -> u64 {
        self.0 & ((1 << 20) - 1)
    }

    #[inline]
    pub fn offset(self) -> u64 {
        self.chunk() + self.within()
    }

    #[inline]
    pub fn plus(self, bytes: u64) -> Self {
        Self(self.0.wrapping_add(bytes))
    }
}

/// An entry's state word: the holding connection's offset, two marks and the delivery count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct State(u64);

impl State {
    const DELIVERIES: u64 = (1 << 22) - 1;
    const GONE_BIT: u64 = 1 << 22;
    const DOOMED_BIT: u64 = 1 << 23;
    /// Several bits away from any other state, so that damage is not taken for it.
    pub const GONE: Self = Self(Self::GONE_BIT | 0x2A_5A5A);

    #[inline]
    pub fn is_ready(self) -> bool {
        self.0 <= Self::DELIVERIES
    }

    /// Ready, and never delivered.
    #[inline]
    pub fn is_unread(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn is_gone(self) -> bool {
        self.0 & Self::GONE_BIT != 0
    }

    pub fn is_doomed(self) -> bool {
        self.0 & Self::DOOMED_BIT != 0
    }

    /// Zero if nobody holds it. Blocks are aligned to 256 bytes.
    #[inline]
    pub fn holder(self) -> u64 {
        self.0 >> 24 << 8
    }

    #[inline]
    pub fn deliveries(self) -> u64 {
        self.0 & Self::DELIVERIES
    }

    #[inline]
    pub fn held_by(self, connection: u64) -> Self {
        Self(connection << 16 | (self.deliveries() + 1).min(Self::DELIVERIES))
    }

    pub fn released(self) -> Self {
        Self(self.deliveries())
    }

    pub fn doomed(self, doomed: bool) -> Self {
        Self(self.0 & !Self::DOOMED_BIT | if doomed { Self::DOOMED_BIT } else { 0 })
    }
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub spot: Spot,
    pub stored: &'a EntryHeader,
    shape: u64,
}

#[inline]
pub fn stride_for(payload_bytes: usize) -> u64 {
    (2 * ENTRY_HEADER_BYTES - 1 + payload_bytes as u64) & !(ENTRY_HEADER_BYTES - 1)
}

impl<'a> Entry<'a> {
    /// Writes a new entry's header, and its properties and `inline_body` after it.
    #[inline(always)]
    pub fn create(
        region: &'a Region,
        spot: Spot,
        header: &Header,
        flags: u8,
        properties: &[u8],
        inline_body: &[u8],
    ) -> Result<Self> {
        let stride = stride_for(properties.len() + inline_body.len());
        let stored = region.get(spot.offset())?;
        let entry = Self::begin(stored, spot, header, flags, properties.len(), stride);
        if !properties.is_empty() {
            region.write(spot.offset() + ENTRY_HEADER_BYTES, properties)?;
        }
        region.write(entry.inline_body_offset(), inline_body)?;
        Ok(entry)
    }

    /// Writes the header alone.
    #[inline(always)]
    pub fn begin(
        stored: &'a EntryHeader,
        spot: Spot,
        header: &Header,
        flags: u8,
        properties_bytes: usize,
        stride: u64,
    ) -> Self {
        let shape = stride
            | (properties_bytes as u64) << 32
            | u64::from(header.priority) << 48
            | u64::from(flags) << 56;
        stored.shape.set(shape);
        stored.sequence.set(header.sequence);
        stored.written.set(header.written.0);
        stored.state.set(0);
        stored.body_bytes.set(header.body_bytes as u64);
        stored.epoch.set(header.epoch);
        Self {
            spot,
            stored,
            shape,
        }
    }

    #[inline(always)]
    pub fn load(region: &'a Region, spot: Spot) -> Result<Self> {
        let entry = Self::at(region.get(spot.offset())?, spot);
        require(entry.has_sound_length(), "a message's length")?;
        Ok(entry)
    }

    /// The caller asks `has_sound_length`.
    #[inline(always)]
    pub fn at(stored: &'a EntryHeader, spot: Spot) -> Self {
        Self {
            spot,
            stored,
            shape: stored.shape.get(),
        }
    }

    #[inline(always)]
    pub fn has_sound_length(&self) -> bool {
        let inline_bytes = if self.has(BODY_IN_BLOCKS | BODY_IN_JOURNAL) {
            0
        } else {
            self.body_bytes()
        };
        self.stride() == stride_for(self.properties_bytes() + inline_bytes)
            && self.spot.within() + self.stride() <= MAX_BLOCK_BYTES
    }

    #[inline]
    pub fn stride(&self) -> u64 {
        self.shape & u64::from(u32::MAX)
    }

    #[inline]
    pub fn next(&self) -> Spot {
        self.spot.plus(self.stride())
    }

    #[inline]
    pub fn properties_bytes(&self) -> usize {
        usize::from((self.shape >> 32) as u16)
    }

    #[inline]
    pub fn priority(&self) -> u8 {
        (self.shape >> 48) as u8
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub fn has(&self, flags: u8) -> bool {
        (self.shape >> 56) as u8 & flags != 0
    }

    #[inline]
    pub fn sequence(&self) -> u64 {
        self.stored.sequence.get()
    }

    #[inline]
    pub fn body_bytes(&self) -> usize {
        (self.stored.body_bytes.get() as usize).min(MAX_BODY_BYTES)
    }

    #[inline]
    pub fn inline_body_offset(&self) -> u64 {
        self.spot.offset() + ENTRY_HEADER_BYTES + self.properties_bytes() as u64
    }

    #[inline]
    pub fn state(&self) -> State {
        State(self.stored.state.get())
    }

    #[inline]
    #[cfg_attr(test, track_caller)]
    pub fn set_state(&self, state: State) {
        self.stored.state.set(state.0);
    }

    /// Where the journal has the message, or for one that is not durable, its commit.
    pub fn position(&self) -> Position {
        Position(self.stored.log.get() & !MOVED)
    }

    pub fn was_moved(&self) -> bool {
        self.stored.log.get() & MOVED != 0
    }

    /// What it takes in the journal, at most.
    #[inline]
    pub fn journal_bytes(&self) -> u64 {
        if self.has(DURABLE) {
            put_record_bytes(self.properties_bytes() + self.body_bytes())
        } else {
            0
        }
    }

    #[inline(always)]
    pub fn header(&self) -> Header {
        Header {
            sequence: self.sequence(),
            epoch: self.stored.epoch.get(),
            written: Timestamp(self.stored.written.get()),
            body_bytes: self.body_bytes(),
            priority: self.priority(),
            durable: self.has(DURABLE),
            pinned: self.has(PINNED),
            deliveries: self.state().deliveries() as u32,
            recovered: self.has(RECOVERED),
        }
    }

    fn header_checksum(&self, queue_id: u64, properties: &[u8]) -> u64 {
        let stored = self.stored;
        let seal = seal_of([
            queue_id,
            self.shape,
            stored.sequence.get(),
            stored.written.get(),
            stored.body_bytes.get(),
            stored.epoch.get(),
            if properties.is_empty() {
                0
            } else {
                crc32fast::hash(properties).into()
            },
        ]);
        (seal ^ seal >> 32) << 32
    }

    pub fn set_checksums(&self, queue_id: u64, properties: &[u8], body_checksum: u32) {
        let header = self.header_checksum(queue_id, properties);
        self.stored.checksum.set(header | u64::from(body_checksum));
    }

    /// In place of the checksums, for a message that is not durable.
    #[inline(always)]
    pub fn mark_as_in_memory_on(&self, queue_id: u64) {
        self.stored.checksum.set(queue_id);
    }

    #[inline(always)]
    pub fn is_in_memory_on(&self, queue_id: u64) -> bool {
        self.stored.checksum.get() == queue_id
    }

    pub fn body_checksum(&self) -> u32 {
        self.stored.checksum.get() as u32
    }

    /// Acting on a wrong durable entry would lose a message that the journal still has.
    pub fn check_header(&self, queue_id: u64, properties: &[u8]) -> Result<()> {
        let difference = self.header_checksum(queue_id, properties) ^ self.stored.checksum.get();
        require(difference >> 32 == 0, "a journaled message's header")
    }

    /// The stored form, copied out so that nobody can change it while it is read.
    #[inline(always)]
    pub fn properties(&self, region: &Region) -> Result<ShortBytes> {
        let mut bytes = ShortBytes::new();
        if self.properties_bytes() != 0 {
            region.read_over(
                self.spot.offset() + ENTRY_HEADER_BYTES,
                bytes.reset(self.properties_bytes()),
            )?;
        }
        Ok(bytes)
    }
}
