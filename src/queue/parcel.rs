//! A message on its way to a queue, and what it weighs against the queue's limits.

use std::borrow::Cow;

use super::entry;
use crate::codec::{Encoder, ShortBytes};
use crate::journal::record::Put;
use crate::message::{MAX_PRIORITY, Outgoing, Properties};
use crate::{Error, ErrorKind, Result};

/// A message that has been checked, with its properties in their stored form.
pub struct Parcel<'a> {
    pub(super) body: Cow<'a, [u8]>,
    pub(super) properties: ShortBytes,
    pub(super) priority: u8,
    pub(super) durable: Option<bool>,
    pub(super) flags: u8,
    pub(super) beyond_limits: bool,
    pub(super) is_correlated: bool,
    /// A queue that has been deleted refuses it, though it is still in use.
    pub needs_lasting_queue: bool,
}

impl<'a> Parcel<'a> {
    #[inline(always)]
    pub fn new(message: &Outgoing<'a>) -> Result<Self> {
        if message.priority > MAX_PRIORITY {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                "a priority runs from 0 to 99",
            ));
        }
        let mut properties = ShortBytes::new();
        if !message.properties.is_empty() {
            message.properties.encode(&mut properties)?;
        }
        let flags = entry_flags(message.pinned, message.properties.expires.is_some());
        Ok(Self {
            body: message.body.into(),
            properties,
            priority: message.priority,
            durable: message.durable,
            flags,
            beyond_limits: message.beyond_limits,
            is_correlated: !message.properties.correlation_id.is_empty(),
            needs_lasting_queue: false,
        })
    }

    /// `None` if its properties make no sense.
    #[inline(always)]
    pub(super) fn restored(put: &Put<'a>) -> Option<Self> {
        let (given, mut properties) = (Properties::decode(put.properties)?, ShortBytes::new());
        properties.bytes(put.properties);
        Some(Self {
            body: put.body.into(),
            properties,
            priority: put.header.priority,
            durable: Some(true),
            flags: entry::RECOVERED | entry_flags(put.header.pinned, given.expires.is_some()),
            beyond_limits: true,
            is_correlated: !given.correlation_id.is_empty(),
            needs_lasting_queue: false,
        })
    }

    /// Unless the message itself says otherwise.
    pub fn default_to_durable(&mut self) {
        self.durable.get_or_insert(true);
    }

    pub fn into_owned(self) -> Parcel<'static> {
        Parcel {
            body: self.body.into_owned().into(),
            ..self
        }
    }

    #[inline(always)]
    pub fn properties(&self) -> &[u8] {
        &self.properties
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
