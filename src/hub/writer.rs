//! Writing to a queue.

use std::sync::{Arc, Mutex};

use super::connection::{Connection, Purpose};
use super::{Outgoing, QueueInfo};
use crate::codec::ShortBytes;
use crate::queue::Queue;
use crate::queue::commit::Commit;
use crate::queue::definition::{JOURNALED, REPLICATING, TEMPORARY};
use crate::queue::lane::Lane;
use crate::queue::parcel::{Load, Parcel};
use crate::sys::clock;
use crate::sys::process::lock;
use crate::{Error, ErrorKind, Result};

/// A connection for writing, which threads may share. Dropping it disconnects.
pub struct Writer {
    pub(super) connection: Arc<Connection>,
    /// A replicating queue's targets, as of a version of the hub's definitions.
    targets: Mutex<Option<(u64, Targets)>>,
}

type Targets = Arc<[Arc<Connection>]>;

/// Where a write goes.
#[derive(Clone)]
pub(super) struct Route {
    source: Arc<Connection>,
    targets: Option<Targets>,
}

/// Room within a queue's limits. Dropping it, or dying, gives the room back.
#[derive(Default)]
pub struct Reservation(Vec<(Arc<Connection>, Load)>);

impl Route {
    fn destinations(&self) -> &[Arc<Connection>] {
        self.targets
            .as_deref()
            .unwrap_or(std::slice::from_ref(&self.source))
    }

    /// Of the queue itself, and of each of its targets.
    pub fn check(&self, check: impl Fn(Queue<'_>) -> Result<()>) -> Result<()> {
        check(self.source.queue()?)?;
        let targets = self.targets.as_deref().unwrap_or_default();
        targets.iter().try_for_each(|target| check(target.queue()?))
    }

    /// Whether `writer` writes straight to its own queue, and this is that route.
    pub fn is_direct_for(&self, writer: &Writer) -> bool {
        Arc::ptr_eq(&self.source, &writer.connection)
            && self.targets.is_none()
            && self
                .source
                .queue()
                .is_ok_and(|queue| !queue.has(REPLICATING))
    }

    /// What a journaled replicating queue passes on is durable on every target.
    pub fn settle_durability(&self, parcel: &mut Parcel<'_>) -> Result<()> {
        if self.source.queue()?.has(JOURNALED) {
            parcel.default_to_durable();
        }
        Ok(())
    }

    pub fn fan_out(&self) -> usize {
        self.destinations().len()
    }

    pub fn add_to<'a>(&'a self, commit: &mut Commit<'a>, parcels: &'a [Parcel<'a>]) -> Result<()> {
        if self.targets.is_some() {
            commit.pass_on(self.source.queue()?, parcels)?;
        }
        self.destinations()
            .iter()
            .try_for_each(|destination| commit.write(destination.queue()?, parcels))
    }
}

impl Reservation {
    pub(super) fn add_to<'a>(&'a self, commit: &mut Commit<'a>) -> Result<()> {
        for (connection, load) in &self.0 {
            commit.spend(connection.queue()?, connection.offset, *load);
        }
        Ok(())
    }

    pub(super) fn mark_spent(&mut self) {
        self.0.clear();
    }

    pub(super) fn check_made_by(&self, writer: &Writer) -> Result<()> {
        if self.0.iter().all(|(connection, _)| {
            Arc::ptr_eq(&connection.attachment, &writer.connection.attachment)
        }) {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::InvalidArgument,
            "the reservation belongs to another attachment",
        ))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        for (connection, load) in &self.0 {
            // If this fails, the room comes back with the disconnection.
            let _ = connection
                .queue()
                .and_then(|queue| queue.unreserve(connection.offset, *load));
        }
    }
}

impl Writer {
    pub(super) fn new(connection: Arc<Connection>) -> Self {
        Self {
            connection,
            targets: Mutex::default(),
        }
    }

    /// A durable message is on disk on return. Gives its sequence number, or `None` if this queue
    /// did not keep it itself (it replicates, or is reader-only and has no reader).
    pub fn write(&self, message: &Outgoing<'_>) -> Result<Option<u64>> {
        self.write_parcel(message, Parcel::new(message)?)
    }

    /// The same, but `QueueDeleting` once the queue has been deleted.
    pub fn write_unless_deleted(&self, message: &Outgoing<'_>) -> Result<Option<u64>> {
        let mut parcel = Parcel::new(message)?;
        parcel.needs_lasting_queue = true;
        self.write_parcel(message, parcel)
    }

    #[inline(always)]
    fn write_parcel(&self, message: &Outgoing<'_>, parcel: Parcel<'_>) -> Result<Option<u64>> {
        let quickly = |lane: Lane<'_>| lane.write(message, parcel.properties(), false);
        if let Some(sequence) = self.connection.lane().and_then(quickly) {
            return Ok(Some(sequence));
        }
        let queue = self.connection.queue()?;
        if !queue.has(REPLICATING)
            && let Some(sequence) = self
                .connection
                .attachment
                .making_room(|| queue.write_plainly(&parcel))?
        {
            return Ok(Some(sequence));
        }
        self.commit(parcel, &mut Reservation::default())
    }

    /// By the fast lane. After `None` nothing has happened, and the caller takes the long way.
    #[inline(always)]
    pub(crate) fn write_quickly(&self, message: &Outgoing<'_>, needs_reader: bool) -> Option<u64> {
        let mut stored;
        let properties: &[u8] = if message.properties.is_empty() {
            &[]
        } else {
            stored = ShortBytes::new();
            message.properties.encode(&mut stored).ok()?;
            &stored
        };
        self.write_stored_quickly(message, properties, needs_reader)
    }

    /// The same, for a caller that has the stored form of the message's properties already.
    #[inline(always)]
    pub(crate) fn write_stored_quickly(
        &self,
        message: &Outgoing<'_>,
        properties: &[u8],
        needs_reader: bool,
    ) -> Option<u64> {
        self.connection
            .lane()?
            .write(message, properties, needs_reader)
    }

    /// Sets aside room for one message. A volatile queue sets none aside, since it makes its own.
    pub fn reserve(&self, body_bytes: usize) -> Result<Reservation> {
        let (route, mut reservation) = (self.route()?, Reservation::default());
        route.check(|queue| queue.check_length(body_bytes))?;
        for destination in route.destinations() {
            reservation.0.push((
                destination.clone(),
                destination
                    .queue()?
                    .reserve(destination.offset, body_bytes)?,
            ));
        }
        Ok(reservation)
    }

    /// The reservation is spent if the message is queued, and otherwise stays.
    pub fn write_reserved(
        &self,
        reservation: &mut Reservation,
        message: &Outgoing<'_>,
    ) -> Result<Option<u64>> {
        reservation.check_made_by(self)?;
        self.commit(Parcel::new(message)?, reservation)
    }

    /// Whether a reader is connected. A busy caller learns of a reader's death within 50 ms.
    #[inline]
    pub fn has_reader(&self) -> Result<bool> {
        self.connection.queue()?.has_live_reader(clock::coarse())
    }

    pub fn queue_id(&self) -> u64 {
        self.connection.queue_id
    }

    pub fn is_temporary(&self) -> bool {
        self.connection
            .queue()
            .is_ok_and(|queue| queue.has(TEMPORARY))
    }

    /// Whether the queue has been deleted, and waits for this and other connections to end.
    #[inline]
    pub fn is_deleting(&self) -> bool {
        self.connection
            .queue()
            .is_ok_and(|queue| queue.is_deleting())
    }

    pub fn info(&self) -> Result<QueueInfo> {
        self.connection.info()
    }

    #[inline(never)]
    fn commit(&self, mut parcel: Parcel<'_>, reservation: &mut Reservation) -> Result<Option<u64>> {
        let (attachment, route) = (&self.connection.attachment, self.route()?);
        route.settle_durability(&mut parcel)?;
        let mut commit = Commit::new(&attachment.core);
        route.add_to(&mut commit, std::slice::from_ref(&parcel))?;
        reservation.add_to(&mut commit)?;
        let committed = attachment.making_room(|| commit.run())?;
        reservation.mark_spent();
        attachment.confirm(committed.logged)?;
        Ok(committed.sequence.filter(|_| route.targets.is_none()))
    }

    pub(super) fn route(&self) -> Result<Route> {
        let targets = self
            .connection
            .queue()?
            .has(REPLICATING)
            .then(|| self.targets())
            .transpose()?;
        Ok(Route {
            source: self.connection.clone(),
            targets,
        })
    }

    fn targets(&self) -> Result<Targets> {
        let attachment = &self.connection.attachment;
        let mut known = lock(&self.targets);
        let version = attachment.core.definitions_version();
        if let Some((_, targets)) = known.as_ref().filter(|(known, _)| *known == version) {
            return Ok(targets.clone());
        }
        *known = None;
        // Declared first so that it is dropped after the directory, which a disconnection may need.
        let mut targets = Vec::new();
        let directory = attachment.core.directory()?;
        let name = self.connection.queue()?.name();
        for target in directory.require(&name)?.1.config.targets {
            targets.push(Connection::to(
                attachment,
                directory.require_target(&target)?,
                Purpose::Write,
            )?);
        }
        if targets.is_empty() {
            return Err(Error::new(
                ErrorKind::QueueNotFound,
                format!("queue {name} replicates, but has no targets"),
            ));
        }
        Ok(known.insert((version, targets.into())).1.clone())
    }
}
