//! Looking at a queue's messages.

use std::sync::Arc;

use super::connection::Connection;
use super::{Delivery, Message, Select, Watch};
use crate::Result;
use crate::queue::browsing::Bookmark;
use crate::queue::delivery::BodyCache;

/// A connection that looks and never takes. It does not count as a reader.
pub struct Browser {
    pub(super) connection: Arc<Connection>,
    bookmark: Bookmark,
    cache: BodyCache,
}

impl Browser {
    pub(super) fn new(connection: Arc<Connection>) -> Self {
        Self {
            connection,
            bookmark: Bookmark::default(),
            cache: BodyCache::default(),
        }
    }

    /// Shows the next message by arrival after the last one that this gave, held ones included.
    pub fn next_with<T>(
        &mut self,
        visit: impl FnOnce(&Delivery<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.connection
            .queue()?
            .browse(&mut self.bookmark, &self.cache, visit)
    }

    /// Like `next_with`, giving a copy.
    pub fn next_message(&mut self) -> Result<Option<Message>> {
        self.next_with(|delivery| delivery.to_message())
    }

    /// Makes the next message the one with this sequence number, or else the first after it.
    pub fn seek(&mut self, sequence: u64) {
        self.bookmark = Bookmark::before(sequence);
    }

    /// Shows the message that a read would take. `Select::after` makes that a cursor.
    pub fn peek_with<T>(
        &self,
        select: &Select<'_>,
        visit: impl FnOnce(&Delivery<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let found = self.connection.queue()?.find(select)?;
        found.map(|found| found.show(visit)).transpose()
    }

    pub fn watch(&self) -> Watch {
        Watch::of(&self.connection)
    }
}
