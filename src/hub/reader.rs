//! Reading from a queue.

use std::sync::Arc;

use super::connection::Connection;
use super::held::HeldMessages;
use super::{Delivery, Message, Order, Plain, QueueInfo, Select, Watch, moving};
use crate::queue::Queue;
use crate::queue::definition::AUTO_ACKNOWLEDGE;
use crate::queue::delivery::BodyCache;
use crate::queue::reading::Held;
use crate::queue::receive::{Found, Taken, Taking};
use crate::{ErrorKind, Result};

/// A connection for reading. Dropping it disconnects and puts its held messages back.
///
/// No read waits for a message: see [`super::Waiter`]. Each `visit` runs under the queue's lock,
/// so it should copy and return. If it fails, the message is untouched.
pub struct Reader {
    pub(super) connection: Arc<Connection>,
    held: HeldMessages,
    cache: BodyCache,
    ignores_delivery_limit: bool,
}

impl Reader {
    pub(super) fn new(connection: Arc<Connection>) -> Self {
        Self {
            connection,
            held: HeldMessages::default(),
            cache: BodyCache::default(),
            ignores_delivery_limit: false,
        }
    }

    /// For one that passes messages on, and reads them again whenever its link has failed.
    pub fn ignoring_delivery_limit(mut self) -> Self {
        self.ignores_delivery_limit = true;
        self
    }

    /// Takes a message and holds it, or on an auto-acknowledge queue removes it.
    #[inline(always)]
    pub fn read_with<T>(
        &mut self,
        select: &Select<'_>,
        visit: impl FnOnce(&Delivery<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let taking = if self.auto_acknowledges() {
            Taking::Remove
        } else {
            Taking::Hold {
                connection: self.connection.offset,
            }
        };
        self.receive(select, taking, visit, |_| false)
    }

    /// Takes a message and holds it, whatever the queue says.
    #[inline]
    pub fn hold_with<T>(
        &mut self,
        select: &Select<'_>,
        visit: impl FnOnce(&Delivery<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.take_with(select, visit, |_| false)
    }

    /// Takes a message, and then removes it if `is_finished` says so, or else holds it.
    #[inline(always)]
    pub fn take_with<T>(
        &mut self,
        select: &Select<'_>,
        visit: impl FnOnce(&Delivery<'_>) -> Result<T>,
        is_finished: impl FnOnce(&T) -> bool,
    ) -> Result<Option<T>> {
        let connection = self.connection.offset;
        self.receive(select, Taking::Hold { connection }, visit, is_finished)
    }

    /// Shows the message that a read would take.
    pub fn peek_with<T>(
        &mut self,
        select: &Select<'_>,
        visit: impl FnOnce(&Delivery<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.receive(select, Taking::Leave, visit, |_| false)
    }

    /// Shows a held message again.
    pub fn held_with<T>(
        &mut self,
        sequence: u64,
        visit: impl FnOnce(&Delivery<'_>) -> Result<T>,
    ) -> Result<T> {
        self.connection
            .queue()?
            .show_held(&self.held.get(sequence)?, &self.cache, visit)
    }

    /// Like `read_with`, giving a copy.
    pub fn read(&mut self, select: &Select<'_>) -> Result<Option<Message>> {
        if select.is_first()
            && let Some(message) = self.read_quickly(select.order, |plain| plain.to_message())
        {
            return Ok(Some(message));
        }
        self.read_with(select, |delivery| delivery.to_message())
    }

    /// Reads the first message by the fast lane, unless `visit` declines it. After `None` nothing has
    /// happened, and the caller takes the long way.
    #[inline(always)]
    pub(crate) fn read_quickly<T>(
        &mut self,
        order: Order,
        visit: impl FnOnce(&Plain<'_>) -> Option<T>,
    ) -> Option<T> {
        let lane = self.connection.lane()?;
        let holder = (!lane.auto_acknowledges()).then_some(self.connection.offset);
        let (value, held) = lane.receive(order, holder, visit)?;
        if let Some(held) = held {
            self.held.insert(held);
        }
        Some(value)
    }

    /// The same, but the message is removed.
    #[inline(always)]
    pub(crate) fn remove_quickly<T>(
        &self,
        order: Order,
        visit: impl FnOnce(&Plain<'_>) -> Option<T>,
    ) -> Option<T> {
        Some(self.connection.lane()?.receive(order, None, visit)?.0)
    }

    /// Acknowledges the oldest held message by the fast lane.
    #[inline(always)]
    pub(crate) fn acknowledge_quickly(&mut self) -> Option<()> {
        self.connection.lane()?.acknowledge(&self.held.oldest()?)?;
        self.held.remove_oldest();
        Some(())
    }

    #[inline(always)]
    fn receive<T>(
        &mut self,
        select: &Select<'_>,
        taking: Taking,
        visit: impl FnOnce(&Delivery<'_>) -> Result<T>,
        is_finished: impl FnOnce(&T) -> bool,
    ) -> Result<Option<T>> {
        let queue = self.connection.queue()?;
        let mut found = queue.find(select)?;
        if found.as_ref().is_some_and(Found::is_spent) && !self.ignores_delivery_limit {
            found = self.first_unspent(queue, select, found)?;
        }
        let Some(found) = found else {
            return Ok(None);
        };
        let (value, taken) = found.take(taking, &self.cache, visit, is_finished)?;
        match taken {
            Taken::Left => {}
            Taken::Held(held) => self.held.insert(held),
            // The message is off the queue, so an error now would lose it. A failed sync only
            // means that it may come again after a power cut.
            Taken::Removed(logged) => drop(self.connection.attachment.confirm(logged)),
        }
        Ok(Some(value))
    }

    /// Sets spent messages aside. One that cannot be moved is delivered, since nothing may be lost.
    #[cold]
    fn first_unspent<'q>(
        &self,
        queue: Queue<'q>,
        select: &Select<'_>,
        mut found: Option<Found<'q>>,
    ) -> Result<Option<Found<'q>>> {
        while let Some(spent) = found.take_if(|found| found.is_spent()) {
            let message = spent.show(|delivery| delivery.to_message())?;
            let is_stuck = moving::set_spent_aside(&self.connection, message)
                .is_err_and(|error| error.kind() != ErrorKind::NotHeld);
            found = queue.find(select)?;
            if is_stuck {
                break;
            }
        }
        Ok(found)
    }

    /// The lowest sequence number held.
    #[inline]
    pub fn oldest_held(&self) -> Option<u64> {
        self.held.oldest().map(|held| held.sequence)
    }

    /// Removes a held message. For a durable one, that is on disk on return.
    pub fn acknowledge(&mut self, sequence: u64) -> Result<()> {
        if self.oldest_held() == Some(sequence) && self.acknowledge_quickly().is_some() {
            return Ok(());
        }
        let (held, queue) = (self.held.get(sequence)?, self.connection.queue()?);
        let mut logged = queue.acknowledge(&held);
        if logged.is_err() {
            logged = self
                .connection
                .attachment
                .core
                .retry_after_cleaning(logged, || queue.acknowledge(&held));
        }
        let logged = logged?;
        self.held.remove(sequence);
        self.connection.attachment.confirm(logged)
    }

    /// Returns a held message to its place in the queue.
    pub fn put_back(&mut self, sequence: u64) -> Result<()> {
        let held = self.held.get(sequence)?;
        self.connection.queue()?.put_back(&mut &[held][..])?;
        self.held.remove(sequence);
        Ok(())
    }

    /// Leaves, though a transaction has messages of its. Until that ends it counts toward the
    /// queue's limit on readers, but neither keeps an exclusive reader out nor is one.
    pub fn retire(self) -> Result<()> {
        self.connection
            .queue()?
            .retire_reader(self.connection.offset)
    }

    pub(super) fn hand_over(&mut self, sequence: u64) -> Result<Held> {
        let held = self.held.get(sequence)?;
        self.held.remove(sequence);
        Ok(held)
    }

    #[inline(always)]
    pub fn auto_acknowledges(&self) -> bool {
        self.connection
            .queue()
            .is_ok_and(|queue| queue.has(AUTO_ACKNOWLEDGE))
    }

    pub fn watch(&self) -> Watch {
        Watch::of(&self.connection)
    }

    pub fn info(&self) -> Result<QueueInfo> {
        self.connection.info()
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // A transaction may keep the connection open, but only for the messages that it was given.
        if self.held.oldest().is_some() {
            let _ = self
                .connection
                .queue()
                .and_then(|queue| queue.put_back(&mut &self.held.to_vec()[..]));
        }
    }
}
