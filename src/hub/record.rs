//! The hub's key-value record.

use super::Hub;
use crate::Result;
use crate::queue::records::Space;

impl Hub {
    /// A value, as a transaction set it. It is on disk on return.
    pub fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        let value = self.peek(key)?;
        self.core().journal.sync()?;
        Ok(value)
    }

    /// The record's keys that start with `prefix`, sorted.
    pub fn keys(&self, prefix: &[u8]) -> Result<Vec<Vec<u8>>> {
        self.core().record_keys(Space::User, prefix)
    }

    /// As [`Self::get`], but the value may not be on disk yet.
    pub fn peek(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        self.core().record(Space::User, key)
    }

    /// The keys that start with `prefix` and their values, sorted, as of one moment.
    pub fn entries(&self, prefix: &[u8]) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        self.core().record_entries(Space::User, prefix)
    }

    /// Changes whenever a value or a queue's definition does. Read it before what is to be cached.
    #[inline]
    pub fn record_version(&self) -> Result<u64> {
        self.core().records_version()
    }

    /// Changes a value that is never stored, and so ends with the region. `None` stands for no
    /// value. No other such change comes in between, so `change` must not use the hub.
    pub fn update_transient<T>(
        &self,
        key: &[u8],
        change: impl FnOnce(&mut Option<Vec<u8>>) -> T,
    ) -> Result<T> {
        self.change_value(key, false, change)
    }

    /// The same for a stored value. It is on disk on return.
    pub fn update<T>(
        &self,
        key: &[u8],
        change: impl FnOnce(&mut Option<Vec<u8>>) -> T,
    ) -> Result<T> {
        let result = self.change_value(key, true, change)?;
        self.0.confirm_all().map(|()| result)
    }

    fn change_value<T>(
        &self,
        key: &[u8],
        durable: bool,
        change: impl FnOnce(&mut Option<Vec<u8>>) -> T,
    ) -> Result<T> {
        let directory = self.core().directory()?;
        let before = self.peek(key)?;
        let mut value = before.clone();
        let result = change(&mut value);
        if value != before {
            directory.set_value(key, value.as_deref(), durable)?;
        }
        Ok(result)
    }
}
