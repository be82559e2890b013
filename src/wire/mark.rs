//! How far a stream of messages has got. Each end keeps that in its hub.

use std::fmt;

use crate::codec::{Decoder, Encoder};
use crate::hub::{Header, Hub, Transaction};
use crate::{Error, ErrorKind};

/// Names a message for good: a restore or a reboot uses sequence numbers again, but in a new epoch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    pub queue: u64,
    pub epoch: u64,
    /// Never 0.
    pub sequence: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Mark {
    pub last: Option<Position>,
    /// The last message that was journaled at its sender.
    pub durable: Option<Position>,
}

impl Position {
    #[inline]
    pub fn of(queue: u64, header: &Header) -> Self {
        Self {
            queue,
            epoch: header.epoch,
            sequence: header.sequence,
        }
    }

    pub fn encode(self, out: &mut Vec<u8>) {
        out.u64(self.queue).u64(self.epoch).u64(self.sequence);
    }

    pub fn decode(fields: &mut Decoder<'_>) -> Option<Self> {
        Some(Self {
            queue: fields.u64()?,
            epoch: fields.u64()?,
            sequence: fields.u64()?,
        })
    }

    /// Whether their sequence numbers can be compared.
    pub fn shares_run_with(self, other: Self) -> bool {
        (self.queue, self.epoch) == (other.queue, other.epoch)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "message {} of queue {:04x} in epoch {:04x}",
            self.sequence, self.queue as u16, self.epoch as u16
        )
    }
}

/// A mark that changed with messages in memory alone is kept there too, and hides the stored one.
fn transient_key(key: &str) -> Vec<u8> {
    format!("{key} ~").into_bytes()
}

impl Mark {
    #[inline]
    pub fn advance(&mut self, position: Position, is_durable: bool) {
        self.last = Some(position);
        if is_durable {
            self.durable = self.last;
        }
    }

    pub fn encode(self, out: &mut Vec<u8>) {
        for position in [self.last, self.durable] {
            position.unwrap_or_default().encode(out);
        }
    }

    pub fn to_bytes(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.encode(&mut bytes);
        bytes
    }

    pub fn decode(fields: &mut Decoder<'_>) -> Option<Self> {
        let mut next = || Some(Some(Position::decode(fields)?).filter(|it| it.sequence != 0));
        Some(Self {
            last: next()?,
            durable: next()?,
        })
    }

    /// All that it stands for is as safe on return as it will ever be.
    pub fn load(hub: &Hub, key: &str) -> crate::Result<Self> {
        let stored = hub.get(key.as_bytes())?;
        let Some(bytes) = hub.peek(&transient_key(key))?.or(stored) else {
            return Ok(Self::default());
        };
        Self::decode(&mut Decoder(&bytes)).ok_or_else(|| {
            let cause = format!("the hub's value for {key} is not a router's position");
            Error::new(ErrorKind::InvalidArgument, cause)
        })
    }

    pub fn stage(
        self,
        transaction: &mut Transaction,
        key: &str,
        durably: bool,
    ) -> crate::Result<()> {
        if !durably {
            return transaction.set_transient(&transient_key(key), &self.to_bytes());
        }
        transaction.set(key.as_bytes(), &self.to_bytes())?;
        transaction.remove(&transient_key(key))
    }
}
