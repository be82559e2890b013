//! A hub block's transaction, which its writes and acknowledgements join while it is open.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{Status, handles, reading};
use crate::hub::{Outgoing, Reader, Reservation, Transaction, Writer};
use crate::sys::local_lock::LocalLock;
use crate::vms::condition::Condition;
use crate::vms::failure::fail;
use crate::vms::records::HBKDEF;
use crate::{ErrorKind, Result};

#[derive(Default)]
pub struct Staging {
    /// Spares the calls outside a transaction the lock.
    is_open: AtomicBool,
    transaction: LocalLock<Option<Transaction>>,
}

impl Staging {
    #[inline]
    pub fn is_open(&self) -> bool {
        self.is_open.load(Ordering::Relaxed)
    }

    /// `None` if no transaction is open.
    #[inline(never)]
    pub fn stage(&self, step: impl FnOnce(&mut Transaction) -> Result<()>) -> Option<Result<()>> {
        self.transaction.exclusive().as_mut().map(step)
    }

    #[inline(always)]
    pub fn write(&self, writer: &Writer, message: &Outgoing<'_>) -> Result<()> {
        if self.is_open()
            && let Some(staged) = self.stage(|open| open.write(writer, message))
        {
            return staged;
        }
        writer.write(message).map(drop)
    }

    pub fn write_reserved(
        &self,
        writer: &Writer,
        reservation: &mut Reservation,
        message: &Outgoing<'_>,
    ) -> Result<()> {
        self.stage(|open| open.write_reserved(writer, reservation, message))
            .unwrap_or_else(|| writer.write_reserved(reservation, message).map(drop))
    }

    #[inline(always)]
    pub fn acknowledge(&self, reader: &mut Reader, sequence: u64) -> Result<()> {
        if self.is_open()
            && let Some(staged) = self.stage(|open| open.acknowledge(reader, sequence))
        {
            return staged;
        }
        reader.acknowledge(sequence)
    }
}

pub fn begin(block: HBKDEF) -> Status {
    let (hub, staging) = handles::hub_with_staging(block)?;
    let mut transaction = staging.transaction.exclusive();
    if transaction.is_some() {
        fail!(INTRANS, "the hub block's transaction is open already");
    }
    *transaction = Some(hub.transaction());
    staging.is_open.store(true, Ordering::Relaxed);
    Ok(Condition::SUCCESS)
}

/// After a failure that has changed nothing, the transaction stays open.
fn end(block: HBKDEF, how: fn(&mut Transaction) -> Result<()>) -> Status {
    let (_, staging) = handles::hub_with_staging(block)?;
    let mut transaction = staging.transaction.exclusive();
    let Some(ended) = transaction.as_mut().map(how) else {
        fail!(NOTRANS, "the hub block has no open transaction");
    };
    if !ended
        .as_ref()
        .is_err_and(|error| error.kind() != ErrorKind::OutcomeUnknown)
    {
        *transaction = None;
        staging.is_open.store(false, Ordering::Relaxed);
    }
    ended?;
    Ok(Condition::SUCCESS)
}

pub fn commit(block: HBKDEF) -> Status {
    end(block, Transaction::commit)
}

pub fn roll_back(block: HBKDEF) -> Status {
    // One that stayed held would be read again before those that came before it.
    reading::give_held_to_rollback(block)?;
    end(block, Transaction::roll_back)
}
