//! The fast lane: writing, reading and acknowledging a short message in memory when nothing is unusual.
//!
//! It makes the general path's stores, with the general path's functions. It decides nothing else:
//! at any doubt it gives `None` with nothing changed, and the general path does the work or names the fault.

use std::mem::MaybeUninit;

use super::Core;
use super::definition::{AUTO_ACKNOWLEDGE, JOURNALED, READER_ONLY, REPLICATING};
use super::entry::{self, Entry, Spot};
use super::layout::{CHUNK_HEADER_BYTES, Chunk, ConnectionRecord, ENTRY_HEADER_BYTES, QueueRecord};
use super::pacing;
use super::parcel::{Load, entry_flags};
use super::placing::MAX_INLINE_BODY_BYTES;
use super::prefetch::{self, Call};
use super::reading::Held;
use super::select::Order;
use crate::message::{Header, MAX_PRIORITY, Message, Outgoing, Properties, Timestamp};
use crate::region::{Owner, Window, rarely};
use crate::sys::clock;

/// The most that [`Plain::properties`] takes.
pub const PLAIN_PROPERTIES_BYTES: usize = 384;

#[derive(Clone, Copy)]
pub struct Lane<'a> {
    core: &'a Core,
    window: Window<'a>,
    record: &'a QueueRecord,
    owner: Owner,
    number: u32,
}

/// A message that is whole in memory, while it is on the queue.
pub struct Plain<'a> {
    window: Window<'a>,
    entry: Entry<'a>,
    header: Header,
    now: Timestamp,
}

/// `None` unless `holds`.
#[inline(always)]
fn expect(holds: bool) -> Option<()> {
    if holds { Some(()) } else { rarely(None) }
}

impl Core {
    /// For the queue whose record is at `offset`.
    #[inline(always)]
    pub fn lane(&self, number: u32, offset: u64) -> Option<Lane<'_>> {
        let (owner, window) = (self.region.own_attachment()?, self.region.window());
        Some(Lane {
            core: self,
            window,
            record: window.get(offset)?,
            owner,
            number,
        })
    }
}

impl<'a> Lane<'a> {
    /// Whether a reader is connected, and it is not yet time to ask if it lives.
    #[inline(always)]
    fn has_reader(&self, now: u64) -> bool {
        let settings = &self.record.settings;
        settings.readers.get() != 0 && !self.core.is_probe_due(&settings.readers_probed, now)
    }

    /// Gives the sequence number. `properties` is the stored form of the message's.
    #[inline(always)]
    pub fn write(
        self,
        message: &Outgoing<'_>,
        properties: &[u8],
        needs_reader: bool,
    ) -> Option<u64> {
        let (settings, state, body) = (&self.record.settings, &self.record.writing, message.body);
        let flags = settings.flags.get();
        let is_durable = message.durable.unwrap_or(flags & JOURNALED != 0);
        expect(!is_durable && flags & REPLICATING == 0 && settings.has_sound_flags())?;
        expect(message.properties.expires.is_none() && body.len() <= MAX_INLINE_BODY_BYTES)?;
        expect(
            body.len() as u64 <= settings.max_message_bytes.get()
                && message.priority <= MAX_PRIORITY,
        )?;
        let now = clock::coarse();
        expect(!needs_reader && flags & READER_ONLY == 0 || self.has_reader(now))?;

        let guard = state.lock.acquire_at_once(self.owner)?;
        expect(settings.knows_priority(message.priority))?;
        expect(message.properties.correlation_id.is_empty() || state.correlated_from.get() != 0)?;
        expect(settings.deleting.get() == 0)?;
        let (last, bytes) = (state.sound_sequence()?, state.bytes.get());
        let (sequence, bytes) = (last.wrapping_add(1), bytes.wrapping_add(body.len() as u64));
        let is_cramped = self.expect_room(Load::one(body.len()))?;
        let tail = Spot(self.record.published.tail.get());
        let stride = entry::stride_for(properties.len() + body.len());
        let chunk_bytes = self.window.get::<Chunk>(tail.chunk())?.block.bytes();
        expect(tail.within() + stride <= chunk_bytes)?;
        prefetch::before_write(self.window, tail, stride, chunk_bytes);

        let header = Header {
            sequence,
            epoch: self.window.header().epoch.get(),
            written: Timestamp(now),
            body_bytes: body.len(),
            priority: message.priority,
            durable: false,
            pinned: message.pinned,
            deliveries: 0,
            recovered: false,
        };
        let flags = entry_flags(message.pinned, false);
        let stored = self.window.get(tail.offset())?;
        let entry = Entry::begin(stored, tail, &header, flags, properties.len(), stride);
        entry.mark_as_in_memory_on(settings.id.get());
        if !properties.is_empty() {
            self.window
                .write(tail.offset() + ENTRY_HEADER_BYTES, properties)?;
        }
        self.window.write(entry.inline_body_offset(), body)?;
        self.record.publish(entry.next(), sequence, bytes, now);
        let sleepers = &self.record.published.sleepers;
        sleepers.release_and_wake(guard, &self.core.region, self.number);
        prefetch::after_write(self.window, &entry, chunk_bytes);
        pacing::note_write();
        if is_cramped {
            self.record.give_readers_time();
        }
        Some(sequence)
    }

    /// Tells whether the readers have only just made the room.
    #[inline(always)]
    fn expect_room(&self, added: Load) -> Option<bool> {
        const FEW_MESSAGES: u64 = 64;
        if self.record.known_excess(added) == Load::NONE {
            return Some(false);
        }
        let gone = self.record.learn_of_removals();
        expect(self.record.known_excess(added) == Load::NONE)?;
        Some(gone < FEW_MESSAGES)
    }

    #[inline(always)]
    pub fn auto_acknowledges(&self) -> bool {
        self.record.settings.flags.get() & AUTO_ACKNOWLEDGE != 0
    }

    /// Takes the first message, unless `visit` declines it. `holder` is the connection that is to
    /// hold it; with none it is removed.
    #[inline(always)]
    pub fn receive<T>(
        self,
        order: Order,
        holder: Option<u64>,
        visit: impl FnOnce(&Plain<'_>) -> Option<T>,
    ) -> Option<(T, Option<Held>)> {
        let (settings, state) = (&self.record.settings, &self.record.reading);
        let now = clock::coarse();
        expect(
            settings.readers.get() <= 1 || !self.core.is_probe_due(&settings.holders_probed, now),
        )?;

        let guard = state.lock.acquire_at_once(self.owner)?;
        let (spot, mut tail) = (state.cursor.spot(), Spot(state.known_tail.get()));
        if spot == tail {
            tail = self.record.refresh_tail_in_time(tail);
            expect(spot != tail)?;
        }
        expect(order == Order::Arrival || settings.mixed_from().is_none())?;
        let chunk = self.window.get::<Chunk>(spot.chunk())?;
        expect(spot.chunk() == tail.chunk() || spot.within() < chunk.used.get())?;
        let entry = self.plain_entry(spot)?;
        expect(entry.state().is_unread() && entry.is_in_memory_on(settings.id.get()))?;
        expect(!settings.is_stale(&entry, now))?;
        expect(entry.sequence() > state.index.cursor.passed.get())?;
        let holder = match holder {
            Some(offset) => Some((offset, self.window.get::<ConnectionRecord>(offset)?)),
            None => expect(frees_nothing(&entry, chunk)).map(|()| None)?,
        };

        let mut header = entry.header();
        header.deliveries += 1;
        let value = visit(&Plain {
            window: self.window,
            entry,
            header,
            now: Timestamp(now),
        })?;
        let held = holder.map(|(offset, holder)| state.hold(&entry, chunk, holder, offset));
        if held.is_none() {
            state.count_acknowledgement(&entry, now);
            state.mark_gone(&entry, 0);
            chunk.count_gone(&entry, false);
        }
        state.pass_first(&entry, self.window);
        state.count_read(now);
        guard.release();
        prefetch::after(Call::Read, self.window, &entry, || tail);
        Some((value, held))
    }

    #[inline(always)]
    pub fn acknowledge(self, held: &Held) -> Option<()> {
        let (state, now) = (&self.record.reading, clock::coarse());
        let chunk = self.window.get::<Chunk>(held.spot.chunk())?;
        let holder = self.window.get::<ConnectionRecord>(held.connection)?;
        // A held message's shape does not change, so a journaled one is declined without the lock.
        let entry = self.plain_entry(held.spot)?;

        let guard = state.lock.acquire_at_once(self.owner)?;
        expect(held.is(&entry) && frees_nothing(&entry, chunk))?;
        state.count_acknowledgement(&entry, now);
        state.mark_gone(&entry, 0);
        holder.count_release();
        chunk.count_gone(&entry, true);
        guard.release();
        let tail = || Spot(state.known_tail.get());
        prefetch::after(Call::Acknowledge, self.window, &entry, tail);
        Some(())
    }

    #[inline(always)]
    fn plain_entry(&self, spot: Spot) -> Option<Entry<'a>> {
        let entry = Entry::at(self.window.get(spot.offset())?, spot);
        expect(!entry.has(!entry::PINNED) && entry.has_sound_length())?;
        Some(entry)
    }
}

/// A chunk is freed by the removal of its last message, or of the first in the next.
#[inline(always)]
fn frees_nothing(entry: &Entry<'_>, chunk: &Chunk) -> bool {
    entry.spot.within() != CHUNK_HEADER_BYTES
        && chunk.gone.get().wrapping_add(entry.stride()) != chunk.used.get()
}

impl Plain<'_> {
    #[inline(always)]
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// As [`crate::hub::Hub::time_offset`].
    #[inline(always)]
    pub fn hub_time_offset(&self) -> i64 {
        self.window.header().time_offset.get() as i64
    }

    /// The time of this read.
    #[inline(always)]
    pub fn now(&self) -> Timestamp {
        self.now
    }

    #[inline(always)]
    pub fn has_properties(&self) -> bool {
        self.entry.properties_bytes() != 0
    }

    /// Copied to `room`, so that nobody can change them while they are read.
    #[inline(always)]
    pub fn properties<'r>(
        &self,
        room: &'r mut [MaybeUninit<u8>; PLAIN_PROPERTIES_BYTES],
    ) -> Option<Properties<'r>> {
        let room = room.get_mut(..self.entry.properties_bytes())?;
        let start = self.entry.spot.offset() + ENTRY_HEADER_BYTES;
        Properties::decode(self.window.read(start, room)?)
    }

    /// `out` must have room for the whole body.
    #[inline(always)]
    pub fn copy_body<'r>(&self, out: &'r mut [MaybeUninit<u8>]) -> Option<&'r [u8]> {
        let out = out.get_mut(..self.header.body_bytes)?;
        self.window.read(self.entry.inline_body_offset(), out)
    }

    pub fn to_message(&self) -> Option<Message> {
        let copy = |offset, bytes| self.window.to_vec(offset, bytes);
        let properties = self.entry.spot.offset() + ENTRY_HEADER_BYTES;
        Some(Message {
            header: self.header,
            body: copy(self.entry.inline_body_offset(), self.header.body_bytes)?,
            properties: copy(properties, self.entry.properties_bytes())?,
        })
    }
}
