//! The API's signatures, ahead of their implementation.
#![allow(unused_variables, clippy::new_without_default)]

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::time::Instant;

use super::*;
use crate::Result;

/// An attachment. Clone + Send + Sync; it ends when the last clone, reader, writer and watch go.
/// In a forked child every call gives `Forked`, and dropping touches nothing shared.
/// Hub names: 1-48 of `A-Za-z0-9_$.-`, not starting with `.` or `-`. Queue names: 1-255 bytes,
/// no control characters. The core keeps letter case; each API folds and limits its own names.
#[derive(Clone)]
pub struct Hub(());

impl Hub {
    /// Makes the container.
    pub fn create(location: &Location, name: &str, config: &HubConfig) -> Result<()> {
        todo!()
    }
    /// Attaches, building the region if there is none.
    pub fn attach(location: &Location, name: &str) -> Result<Self> {
        todo!()
    }
    /// The stored settings, without attaching.
    pub fn config(location: &Location, name: &str) -> Result<HubConfig> {
        todo!()
    }
    /// Stores other settings. `HubInUse` while the hub has a region, unless nothing changes.
    pub fn configure(location: &Location, name: &str, config: &HubConfig) -> Result<()> {
        todo!()
    }
    /// Throws the region away, and with it every message that is not journaled. Tells whether
    /// there was one. `HubInUse` while anyone is attached.
    pub fn remove_region(location: &Location, name: &str) -> Result<bool> {
        todo!()
    }
    /// Removes region and container. `HubInUse` while anyone is attached.
    pub fn destroy(location: &Location, name: &str) -> Result<()> {
        todo!()
    }

    pub fn name(&self) -> &str {
        todo!()
    }
    pub fn info(&self) -> Result<HubInfo> {
        todo!()
    }
    /// Tells whether the queue is new; an existing one is left as it is.
    pub fn add_queue(&self, name: &str, config: &QueueConfig) -> Result<bool> {
        todo!()
    }
    /// Never drops messages. Changing a fixed setting is `InvalidArgument`.
    pub fn modify_queue(&self, name: &str, change: impl FnOnce(&mut QueueConfig)) -> Result<()> {
        todo!()
    }
    /// Those connected carry on until the last leaves; new connections get `QueueDeleting`.
    pub fn delete_queue(&self, name: &str) -> Result<()> {
        todo!()
    }
    pub fn queue_info(&self, name: &str) -> Result<QueueInfo> {
        todo!()
    }
    /// Sorted by name.
    pub fn queues(&self) -> Result<Vec<QueueInfo>> {
        todo!()
    }
    pub fn reset_queue_counters(&self, name: &str) -> Result<()> {
        todo!()
    }
    pub fn reset_counters(&self) -> Result<()> {
        todo!()
    }
    /// Nanoseconds that hub time is ahead of system time. Durable. One load: cheap per message.
    /// Every `Timestamp` of the core is system time; add this to show hub time.
    pub fn time_offset(&self) -> i64 {
        todo!()
    }
    pub fn set_time_offset(&self, nanoseconds: i64) -> Result<()> {
        todo!()
    }

    pub fn writer(&self, queue: &str) -> Result<Writer> {
        todo!()
    }
    pub fn reader(&self, queue: &str) -> Result<Reader> {
        todo!()
    }
    /// Looks without taking, and needs no reader's seat.
    pub fn browser(&self, queue: &str) -> Result<Browser> {
        todo!()
    }
    pub fn transaction(&self) -> Transaction {
        todo!()
    }
    pub fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        todo!()
    }
}

/// Send + Sync. Dropping disconnects.
pub struct Writer(());

impl Writer {
    /// A durable message is on disk on return. Gives its sequence number, or `None` if this queue
    /// did not keep it itself (it replicates, or is reader-only and has no reader).
    pub fn write(&self, message: &Outgoing<'_>) -> Result<Option<u64>> {
        todo!()
    }
    /// Sets room aside within the queue's limits. Dropping it, or dying, gives the room back.
    pub fn reserve(&self, body_bytes: usize) -> Result<Reservation> {
        todo!()
    }
    /// On success the reservation is spent; on failure it stays.
    pub fn write_reserved(
        &self,
        reservation: &mut Reservation,
        message: &Outgoing<'_>,
    ) -> Result<Option<u64>> {
        todo!()
    }
    pub fn info(&self) -> Result<QueueInfo> {
        todo!()
    }
}

pub struct Reservation(());

/// Which message to read. `Select::FIRST` is the oldest.
#[derive(Clone, Copy, Default)]
pub struct Select<'a>(PhantomData<&'a ()>);

impl Select<'_> {
    pub const FIRST: Select<'static> = Select(PhantomData);
}

/// Send. No read blocks: see `Waiter`. Dropping disconnects and puts held messages back.
/// `visit` runs under the queue's lock: copy and return. If it fails, the message is untouched.
pub struct Reader(());

impl Reader {
    /// Takes a message and holds it, or on an auto-acknowledge queue removes it.
    pub fn read_with<T>(
        &mut self,
        select: &Select<'_>,
        visit: impl FnOnce(&Delivery<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        todo!()
    }
    /// Takes a message and holds it, whatever the queue says.
    pub fn hold_with<T>(
        &mut self,
        select: &Select<'_>,
        visit: impl FnOnce(&Delivery<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        todo!()
    }
    /// Shows the message that a read would take.
    pub fn peek_with<T>(
        &mut self,
        select: &Select<'_>,
        visit: impl FnOnce(&Delivery<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        todo!()
    }
    /// Shows a held message again.
    pub fn held_with<T>(
        &mut self,
        sequence: u64,
        visit: impl FnOnce(&Delivery<'_>) -> Result<T>,
    ) -> Result<T> {
        todo!()
    }
    pub fn read(&mut self, select: &Select<'_>) -> Result<Option<Message>> {
        todo!()
    }
    /// The lowest sequence number held.
    pub fn oldest_held(&self) -> Option<u64> {
        todo!()
    }
    /// Removes a held message; for a durable one, on disk on return.
    pub fn acknowledge(&mut self, sequence: u64) -> Result<()> {
        todo!()
    }
    pub fn put_back(&mut self, sequence: u64) -> Result<()> {
        todo!()
    }
    pub fn auto_acknowledges(&self) -> bool {
        todo!()
    }
    pub fn watch(&self) -> Watch {
        todo!()
    }
    pub fn info(&self) -> Result<QueueInfo> {
        todo!()
    }
}

pub struct Browser(());

impl Browser {
    /// The next message after the last one shown, held ones included.
    pub fn next_message(&mut self) -> Result<Option<Message>> {
        todo!()
    }
    pub fn watch(&self) -> Watch {
        todo!()
    }
}

/// A message's fixed fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Header {
    pub sequence: u64,
    pub epoch: u64,
    pub written: Timestamp,
    pub body_bytes: usize,
    pub priority: u8,
    pub durable: bool,
    pub pinned: bool,
    /// How often it has been read, this read included.
    pub deliveries: u32,
    /// It was restored from the journal, so it may have been read before.
    pub recovered: bool,
}

/// A message while it is on the queue.
pub struct Delivery<'a>(PhantomData<&'a ()>);

impl Delivery<'_> {
    pub fn header(&self) -> &Header {
        todo!()
    }
    pub fn properties(&self) -> Properties<'_> {
        todo!()
    }
    /// The time of this read, already taken from the clock.
    pub fn now(&self) -> Timestamp {
        todo!()
    }
    /// Copies from `offset` until the body or `out` ends; gives the count.
    pub fn copy_body(&self, offset: usize, out: &mut [MaybeUninit<u8>]) -> Result<usize> {
        todo!()
    }
    pub fn to_message(&self) -> Result<Message> {
        todo!()
    }
}

/// A copy of a message.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    pub header: Header,
    pub body: Vec<u8>,
}

impl Message {
    pub fn properties(&self) -> Properties<'_> {
        todo!()
    }
}

/// A queue to wait on. Clone + Send + Sync; harmless after its reader has gone.
#[derive(Clone)]
pub struct Watch(());

impl Watch {
    /// Whether a message that nobody holds can be read now.
    pub fn is_ready(&self) -> Result<bool> {
        todo!()
    }
}

/// Puts one thread at a time to sleep on queues of any hubs, or on none. Send + Sync.
pub struct Waiter(());

impl Waiter {
    pub const fn new() -> Self {
        Self(())
    }
    /// Calls `attempt` until it gives something or `deadline` passes: at once, whenever a watched
    /// queue may have a new message, after `wake`, and at least every second. Spins briefly first.
    pub fn wait_for<T>(
        &self,
        watches: &[&Watch],
        deadline: Option<Instant>,
        attempt: impl FnMut() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        todo!()
    }
    /// From another thread: makes the waiting one attempt again.
    pub fn wake(&self) {
        todo!()
    }
}

/// All or nothing over one hub. Dropping it rolls back.
pub struct Transaction(());

impl Transaction {
    pub fn write(&mut self, writer: &Writer, message: &Outgoing<'_>) -> Result<()> {
        todo!()
    }
    pub fn acknowledge(&mut self, reader: &mut Reader, sequence: u64) -> Result<()> {
        todo!()
    }
    pub fn set(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        todo!()
    }
    /// On failure everything stays staged.
    pub fn commit(&mut self) -> Result<()> {
        todo!()
    }
}
