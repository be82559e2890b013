//! A hub block's transaction, which its writes and acknowledgements join while it is open.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::{Status, handles};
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
    begun: AtomicU64,
    transaction: LocalLock<Option<Transaction>>,
}

impl Staging {
    #[inline]
    pub fn is_open(&self) -> bool {
        self.is_open.load(Ordering::Relaxed)
    }

    /// How many transactions there have been.
    pub fn begun(&self) -> u64 {
        self.begun.load(Ordering::Relaxed)
    }

    /// For a block that is being detached. It stays open, so that other threads' last writes come to nothing.
    pub fn abandon(&self) {
        // If this fails, the messages go back with the disconnection.
        let _ = self.stage(Transaction::roll_back);
    }

    /// `None` if no transaction is open.
    #[inline(never)]
    fn stage(&self, step: impl FnOnce(&mut Transaction) -> Result<()>) -> Option<Result<()>> {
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
    staging.begun.fetch_add(1, Ordering::Relaxed);
    staging.is_open.store(true, Ordering::Relaxed);
    Ok(Condition::SUCCESS)
}

/// After a failure that has changed nothing, the transaction stays open.
fn end(staging: &Staging, how: impl FnOnce(&mut Transaction) -> Result<()>) -> Status {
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
    let (_, staging) = handles::hub_with_staging(block)?;
    end(&staging, Transaction::commit)
}

pub fn roll_back(block: HBKDEF) -> Status {
    let (_, staging) = handles::hub_with_staging(block)?;
    handles::with_readers(block, |readers| {
        end(&staging, |open| {
            // One that stayed held would be read again before those that came before it.
            readers
                .into_iter()
                .try_for_each(|reading| reading.give_held_to_rollback(open))?;
            open.roll_back()
        })
    })
}
