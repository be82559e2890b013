//! The hub's key-value record.
//!
//! Each value is a message on a queue of the hub's own, with its key as the message id. It gets
//! transactions, cleaning and recovery the way every message does.

use super::Core;
use super::delivery::{BodyCache, Delivery};
use super::entry::Entry;
use super::parcel::Parcel;
use super::reading::ReadSide;
use super::select::{Lookup, Select};
use crate::message::{Message, Outgoing, Properties};
use crate::{Error, ErrorKind, Result};

pub(super) const QUEUE_NUMBER: u32 = 0;
pub const QUEUE_ID: u64 = 1;
pub const TIME_OFFSET_KEY: &[u8] = b"time-offset";
pub const MAX_VALUE_BYTES: usize = 16 << 10;

/// Keeps users' keys apart from ours. It is stored as the message type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Space {
    User = 0,
    Queues = 1,
    Hub = 2,
}

pub struct RecordChange {
    pub(super) space: Space,
    pub(super) key: Vec<u8>,
    pub(super) value: Option<Parcel<'static>>,
}

fn check_key(key: &[u8]) -> Result<()> {
    match key.len() {
        1..=255 => Ok(()),
        _ => Err(Error::new(
            ErrorKind::InvalidArgument,
            "a key has 1 to 255 bytes",
        )),
    }
}

impl RecordChange {
    pub fn remove(space: Space, key: &[u8]) -> Result<Self> {
        check_key(key)?;
        Ok(Self {
            space,
            key: key.to_vec(),
            value: None,
        })
    }

    pub fn set(space: Space, key: &[u8], value: &[u8], durable: bool) -> Result<Self> {
        let change = Self::remove(space, key)?;
        if value.len() > MAX_VALUE_BYTES {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                "a value has at most 16 KiB",
            ));
        }
        let properties = Properties {
            message_type: space as u16,
            message_id: key,
            ..Properties::default()
        };
        let message = Outgoing {
            durable: Some(durable),
            properties,
            ..Outgoing::new(value)
        };
        Ok(Self {
            value: Some(Parcel::new(&message)?.into_owned()),
            ..change
        })
    }
}

impl<'a> ReadSide<'a> {
    pub(super) fn find_record(&self, space: Space, key: &[u8]) -> Result<Option<Entry<'a>>> {
        let in_space = |delivery: &Delivery<'_>| delivery.properties().message_type == space as u16;
        match self.find(
            &Select {
                message_id: key,
                filter: Some(&in_space),
                ..Select::FIRST
            },
            0,
        )? {
            Lookup::Found(entry) => Ok(Some(entry)),
            _ => Ok(None),
        }
    }
}

impl Core {
    /// The value may not be on disk yet.
    pub fn record(&self, space: Space, key: &[u8]) -> Result<Option<Vec<u8>>> {
        Ok(self.record_message(space, key)?.map(|message| message.body))
    }

    pub(super) fn record_message(&self, space: Space, key: &[u8]) -> Result<Option<Message>> {
        check_key(key)?;
        let side = self.queue(QUEUE_NUMBER)?.lock_reading()?;
        let Some(entry) = side.find_record(space, key)? else {
            return Ok(None);
        };
        Delivery::new(side.queue, entry, &BodyCache::default(), 0)?
            .to_message()
            .map(Some)
    }

    /// The keys of a space that start with `prefix`, sorted.
    pub fn record_keys(&self, space: Space, prefix: &[u8]) -> Result<Vec<Vec<u8>>> {
        self.collect_records(space, prefix, |key, _| Ok(key.to_vec()))
    }

    /// The same, with their values.
    pub fn record_entries(&self, space: Space, prefix: &[u8]) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        self.collect_records(space, prefix, |key, delivery| {
            Ok((key.to_vec(), delivery.to_message()?.body))
        })
    }

    fn collect_records<T: Ord>(
        &self,
        space: Space,
        prefix: &[u8],
        collect: impl Fn(&[u8], &Delivery<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let side = self.queue(QUEUE_NUMBER)?.lock_reading()?;
        let (mut found, cache) = (Vec::new(), BodyCache::default());
        for entry in side.ready() {
            let delivery = Delivery::new(side.queue, entry?, &cache, 0)?;
            let Properties {
                message_type,
                message_id: key,
                ..
            } = delivery.properties();
            if message_type == space as u16 && key.starts_with(prefix) {
                found.push(collect(key, &delivery)?);
            }
        }
        found.sort();
        Ok(found)
    }

    /// Changes whenever a record does, a queue's definition included.
    #[inline]
    pub fn records_version(&self) -> Result<u64> {
        let record = self.queue(QUEUE_NUMBER)?.record;
        let written = record.writing.last_sequence.get();
        Ok(written.wrapping_add(record.reading.removed.get()))
    }
}
