//! Reads and writes on several queues of a hub that take effect together.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::attachment::Attachment;
use super::connection::Connection;
use super::writer::Route;
use super::{Outgoing, Reader, Reservation, Writer};
use crate::queue::commit::Commit;
use crate::queue::parcel::Parcel;
use crate::queue::reading::Held;
use crate::queue::records::{RecordChange, Space};
use crate::{Error, ErrorKind, Result};

pub(crate) const MAX_BYTES: usize = 1 << 30;
/// What each step adds to the journal's record besides its own bytes, at most.
const STEP_BYTES: usize = 64;

/// Nobody sees any of it before `commit`. Dropping it, or dying, rolls it back.
pub struct Transaction {
    attachment: Arc<Attachment>,
    /// In runs that share a route.
    writes: Vec<(Route, Vec<Parcel<'static>>)>,
    reservations: Vec<Reservation>,
    reads: Vec<(Arc<Connection>, Held)>,
    /// Messages that go back whatever comes next, so that no commit removes them after a failed rollback.
    returning: Vec<(Arc<Connection>, Held)>,
    records: BTreeMap<Vec<u8>, RecordChange>,
    size: Size,
}

/// What the transaction's record takes, at most.
#[derive(Default)]
struct Size(usize);

impl Size {
    fn count(&mut self, bytes: usize) -> Result<()> {
        if self.0 + bytes > MAX_BYTES {
            return Err(Error::new(
                ErrorKind::MessageTooLarge,
                "a transaction holds at most 1 GiB",
            ));
        }
        self.0 += bytes;
        Ok(())
    }
}

impl Transaction {
    pub(super) fn new(attachment: Arc<Attachment>) -> Self {
        Self {
            attachment,
            writes: Vec::new(),
            reservations: Vec::new(),
            reads: Vec::new(),
            returning: Vec::new(),
            records: BTreeMap::new(),
            size: Size::default(),
        }
    }

    fn check_own(&self, connection: &Connection) -> Result<()> {
        if Arc::ptr_eq(&self.attachment, &connection.attachment) {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::InvalidArgument,
            "a transaction covers the connections of one attachment",
        ))
    }

    /// Whether the queue has room is found out at the commit.
    pub fn write(&mut self, writer: &Writer, message: &Outgoing<'_>) -> Result<()> {
        self.check_own(&writer.connection)?;
        let mut stage = |route: &Route| {
            let mut parcel = Parcel::new(message)?;
            route.settle_durability(&mut parcel)?;
            route.check(|queue| queue.check_fit(&parcel))?;
            self.size
                .count((STEP_BYTES + parcel.stored_bytes()) * route.fan_out())?;
            Result::Ok(parcel.into_owned())
        };
        match self.writes.last_mut() {
            Some((route, run)) if route.is_direct_for(writer) => run.push(stage(route)?),
            _ => {
                let route = writer.route()?;
                let run = vec![stage(&route)?];
                self.writes.push((route, run));
            }
        }
        Ok(())
    }

    /// Takes the room now, so that the commit will not find the queue full.
    pub fn write_reserving(&mut self, writer: &Writer, message: &Outgoing<'_>) -> Result<()> {
        self.write_reserved(writer, &mut writer.reserve(message.body.len())?, message)
    }

    /// Takes the reservation over, unless it fails.
    pub fn write_reserved(
        &mut self,
        writer: &Writer,
        reservation: &mut Reservation,
        message: &Outgoing<'_>,
    ) -> Result<()> {
        reservation.check_made_by(writer)?;
        self.write(writer, message)?;
        self.reservations.push(std::mem::take(reservation));
        Ok(())
    }

    /// Takes a held message over from the reader, to remove it at the commit.
    pub fn acknowledge(&mut self, reader: &mut Reader, sequence: u64) -> Result<()> {
        self.check_own(&reader.connection)?;
        self.size.count(STEP_BYTES)?;
        self.reads
            .push((reader.connection.clone(), reader.hand_over(sequence)?));
        Ok(())
    }

    /// Takes a held message over from the reader, to return it together with those of a rollback.
    pub fn take_back(&mut self, reader: &mut Reader, sequence: u64) -> Result<()> {
        self.check_own(&reader.connection)?;
        self.returning
            .push((reader.connection.clone(), reader.hand_over(sequence)?));
        Ok(())
    }

    /// Sets a key of 1 to 255 bytes in the hub's durable record, to a value of up to 16 KiB.
    pub fn set(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        self.change(
            key,
            RecordChange::set(Space::User, key, value, true)?,
            value.len(),
        )
    }

    /// The same for a value that is never stored, and so ends with the region.
    pub fn set_transient(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        let change = RecordChange::set(Space::User, key, value, false)?;
        self.change(key, change, value.len())
    }

    pub fn remove(&mut self, key: &[u8]) -> Result<()> {
        self.change(key, RecordChange::remove(Space::User, key)?, 0)
    }

    /// Leaves the changes to values out after all, for a hub that has room only to remove messages.
    pub fn forget_values(&mut self) {
        self.records.clear();
    }

    fn change(&mut self, key: &[u8], change: RecordChange, value_bytes: usize) -> Result<()> {
        self.size.count(2 * STEP_BYTES + key.len() + value_bytes)?;
        self.records.insert(key.to_vec(), change);
        Ok(())
    }

    /// Leaves the transaction empty and ready for more. On any error but `OutcomeUnknown`,
    /// nothing has happened and everything stays staged.
    pub fn commit(&mut self) -> Result<()> {
        self.return_messages()?;
        let mut commit = Commit::new(&self.attachment.core);
        self.writes
            .iter()
            .try_for_each(|(route, run)| route.add_to(&mut commit, run))?;
        self.reservations
            .iter()
            .try_for_each(|reservation| reservation.add_to(&mut commit))?;
        self.records
            .values()
            .try_for_each(|change| commit.change_record(change))?;
        for (connection, held) in &self.reads {
            commit.acknowledge(connection.queue()?, *held);
        }
        let logged = self.attachment.making_room(|| commit.run())?.logged;
        self.reservations
            .iter_mut()
            .for_each(Reservation::mark_spent);
        self.reads.clear();
        self.roll_back()?;
        self.attachment.confirm(logged)
    }

    /// Forgets the writes and returns the messages to their places. It can be repeated after an error.
    pub fn roll_back(&mut self) -> Result<()> {
        self.writes.clear();
        self.reservations.clear();
        self.records.clear();
        self.size = Size::default();
        self.returning.append(&mut self.reads);
        self.return_messages()
    }

    /// Each queue's messages go back at once, so that no reader gets them out of order.
    fn return_messages(&mut self) -> Result<()> {
        let returning = &mut self.returning;
        returning.sort_by_key(|(connection, _)| connection.number);
        while let Some((last, _)) = returning.last() {
            let start =
                returning.partition_point(|(connection, _)| connection.number < last.number);
            let messages: Vec<Held> = returning[start..].iter().map(|(_, held)| *held).collect();
            let mut left = &messages[..];
            let returned = last.queue()?.put_back(&mut left);
            returning.drain(start..returning.len() - left.len());
            returned?;
        }
        Ok(())
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        // If this fails, the messages go back with the disconnection.
        let _ = self.roll_back();
    }
}
