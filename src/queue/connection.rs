//! Who is connected to a queue, and cleaning up after those who died.
//!
//! Readers and browsers are listed under the readers' lock, writers under the writers'.

use super::Queue;
use super::definition::VOLATILE;
use super::layout::{ALONE, ConnectionRecord, RETIRED};
use super::parcel::Load;
use super::reading::ReadSide;
use super::writing::WriteSide;
use crate::region::{Block, Owner, Word, damaged};

use crate::{Error, ErrorKind, Result};

impl<'a> Queue<'a> {
    /// Each connection in `list`, after the word that leads to it.
    pub(super) fn connections(
        self,
        list: &'a Word,
    ) -> impl Iterator<Item = Result<(&'a Word, &'a ConnectionRecord)>> {
        let (mut next, mut steps) = (Some(list), 0);
        std::iter::from_fn(move || {
            let link = next.take().filter(|link| link.get() != 0)?;
            steps += 1;
            Some(
                self.region
                    .get::<ConnectionRecord>(link.get())
                    .and_then(|connection| {
                        next = Some(&connection.block.next);
                        if steps > self.region.walk_limit() {
                            Err(damaged("a queue's connections"))
                        } else {
                            Ok((link, connection))
                        }
                    }),
            )
        })
    }

    fn enlist(self, list: &Word, seat: u64) -> Result<u64> {
        let owner = self.region.owner()?;
        self.region
            .push_block_anywhere(list, |connection: &ConnectionRecord| {
                self.region.clear_after::<Block, _>(connection);
                owner.store(&connection.owner);
                connection.seat.set(seat);
            })
    }

    /// Removes those that `leaving` picks, each after `close`. Tells whether there were any.
    fn delist(
        self,
        list: &'a Word,
        leaving: impl Fn(u64, &ConnectionRecord) -> bool,
        close: impl Fn(u64, &ConnectionRecord) -> Result<()>,
    ) -> Result<bool> {
        let mut picked = Vec::new();
        for connection in self.connections(list) {
            let (link, connection) = connection?;
            if leaving(link.get(), connection) {
                picked.push((link, connection));
            }
        }
        // From the far end, since each link lies in the connection before it.
        for (link, connection) in picked.iter().rev() {
            close(link.get(), connection)?;
            self.region.pop_block(link)?;
        }
        Ok(!picked.is_empty())
    }

    fn is_dead(&self, connection: &ConnectionRecord) -> bool {
        connection.abandoned.get() != 0 || !self.region.is_alive(Owner::load(&connection.owner))
    }

    pub fn connect_reader(self, is_alone: bool) -> Result<u64> {
        let side = self.lock_reading()?;
        side.reap()?;
        let mut seats = side.seats()?;
        let limit = self.settings().max_readers.get();
        if seats.len() as u64 >= limit {
            let detail = format!(
                "queue {} allows {limit} reader(s), and has as many",
                self.name()
            );
            return Err(Error::new(ErrorKind::TooManyReaders, detail));
        }
        let is_rival = |seat: &u64| seat & RETIRED == 0 && (is_alone || seat & ALONE != 0);
        if seats.iter().any(is_rival) {
            let whose = if is_alone { "another" } else { "an exclusive" };
            let detail = format!("queue {} has {whose} reader", self.name());
            return Err(Error::new(ErrorKind::TooManyReaders, detail));
        }
        seats
            .iter_mut()
            .for_each(|seat| *seat &= !(ALONE | RETIRED));
        seats.sort_unstable();
        let taken = seats
            .iter()
            .zip(1..)
            .take_while(|&(&seat, lowest)| seat == lowest)
            .count();
        let seat = (taken as u64 + 1) | if is_alone { ALONE } else { 0 };
        let connection = self.enlist(&side.state.connections, seat)?;
        self.settings().readers.set(seats.len() as u64 + 1);
        Ok(connection)
    }

    pub fn retire_reader(self, connection: u64) -> Result<()> {
        let side = self.lock_reading()?;
        let seat = &side.connection(connection)?.seat;
        seat.set(seat.get() | RETIRED);
        Ok(())
    }

    pub fn connect_browser(self) -> Result<u64> {
        let side = self.lock_reading()?;
        side.reap()?;
        self.enlist(&side.state.connections, 0)
    }

    pub fn connect_writer(self) -> Result<u64> {
        let side = self.lock_writing()?;
        // Dead writers harm nobody, so they are looked for only when the list has doubled.
        let count = || self.connections(&side.state.connections).count() as u64;
        if count() >= side.state.reap_at_count.get() {
            side.reap()?;
            side.state.reap_at_count.set(2 * count() + 8);
        }
        self.enlist(&side.state.connections, 0)
    }

    /// For a reader or a browser. Whatever it holds is put back.
    pub fn disconnect_reader(self, connection: u64) -> Result<()> {
        self.lock_reading()?
            .disconnect(|offset, _| offset == connection)
    }

    pub fn disconnect_writer(self, connection: u64) -> Result<()> {
        self.lock_writing()?
            .disconnect(|offset, _| offset == connection)
    }

    #[inline]
    pub fn has_live_reader(self, now: u64) -> Result<bool> {
        if self.settings().readers.get() != 0
            && self.core.may_probe(&self.settings().readers_probed, now)
        {
            self.lock_reading()?.reap()?;
        }
        Ok(self.settings().readers.get() != 0)
    }

    pub(super) fn has_live_connections(self) -> Result<bool> {
        let (reading, writing) = (self.lock_reading()?, self.lock_writing()?);
        reading.reap()?;
        writing.reap()?;
        Ok(reading.state.connections.get() | writing.state.connections.get() != 0)
    }

    /// For a connection that could not get the lock to leave: others treat it as dead.
    pub fn abandon(self, connection: u64) -> Result<()> {
        self.region
            .get::<ConnectionRecord>(connection)?
            .abandoned
            .set(1);
        Ok(())
    }

    /// Tells how much was set aside. A volatile queue makes room when it needs it.
    pub fn reserve(self, connection: u64, body_bytes: usize) -> Result<Load> {
        self.check_length(body_bytes)?;
        if self.has(VOLATILE) {
            return Ok(Load::NONE);
        }
        let load = Load::one(body_bytes);
        let mut side = self.lock_writing()?;
        if side.excess(load) != Load::NONE && self.tidying_may_make_room() {
            drop(side);
            self.tidy()?;
            side = self.lock_writing()?;
        }
        if side.excess(load) != Load::NONE {
            return Err(self.full());
        }
        side.change_reserved(connection, load, Word::add)?;
        Ok(load)
    }

    pub fn unreserve(self, connection: u64, load: Load) -> Result<()> {
        self.lock_writing()?
            .change_reserved(connection, load, Word::subtract)
    }
}

impl ReadSide<'_> {
    fn seats(&self) -> Result<Vec<u64>> {
        let seats = self
            .queue
            .connections(&self.state.connections)
            .map(|connection| Ok(connection?.1.seat.get()));
        seats.filter(|seat| !matches!(seat, Ok(0))).collect()
    }

    pub(super) fn recount_readers(&self) -> Result<()> {
        self.queue
            .settings()
            .readers
            .set(self.seats()?.len() as u64);
        Ok(())
    }

    fn put_back_all(&self, offset: u64, connection: &ConnectionRecord) -> Result<()> {
        let mut chunks = self.chunks();
        while connection.held.get() != 0 {
            let chunk = chunks
                .next()
                .ok_or_else(|| damaged("a reader's count of messages"))??;
            if self.chunk(chunk)?.claimed.get() == 0 {
                continue;
            }
            for entry in self.entries_of(chunk) {
                let entry = entry?;
                if entry.state().holder() == offset {
                    self.put_back(&entry)?;
                }
                if connection.held.get() == 0 {
                    break;
                }
            }
        }
        Ok(())
    }

    fn disconnect(&self, leaving: impl Fn(u64, &ConnectionRecord) -> bool) -> Result<()> {
        let left = self
            .queue
            .delist(&self.state.connections, leaving, |offset, connection| {
                self.put_back_all(offset, connection)
            });
        if self.guard.spoil_on_error(left)? {
            self.recount_readers()?;
            self.queue.wake_readers();
        }
        Ok(())
    }

    pub(super) fn reap(&self) -> Result<()> {
        self.disconnect(|_, connection| self.queue.is_dead(connection))
    }

    /// Lets a reader take over the messages of another that has died.
    #[inline(never)]
    pub(super) fn reap_dead_holders(&self, now: u64) -> Result<()> {
        if !self
            .queue
            .core
            .may_probe(&self.queue.settings().holders_probed, now)
        {
            return Ok(());
        }
        self.disconnect(|_, connection| {
            connection.held.get() != 0 && self.queue.is_dead(connection)
        })
    }
}

impl WriteSide<'_> {
    pub(super) fn change_reserved(
        &self,
        connection: u64,
        load: Load,
        change: fn(&Word, u64),
    ) -> Result<()> {
        let connection = self.queue.region.get::<ConnectionRecord>(connection)?;
        change(&connection.reserved, load.messages);
        change(&connection.reserved_bytes, load.bytes);
        change(&self.state.reserved, load.messages);
        change(&self.state.reserved_bytes, load.bytes);
        Ok(())
    }

    pub(super) fn recount_reservations(&self) -> Result<()> {
        let mut total = Load::NONE;
        for connection in self.queue.connections(&self.state.connections) {
            let (_, connection) = connection?;
            total = total.plus(Load {
                messages: connection.reserved.get(),
                bytes: connection.reserved_bytes.get(),
            });
        }
        self.state.reserved.set(total.messages);
        self.state.reserved_bytes.set(total.bytes);
        Ok(())
    }

    fn disconnect(&self, leaving: impl Fn(u64, &ConnectionRecord) -> bool) -> Result<()> {
        if self.guard.spoil_on_error(self.queue.delist(
            &self.state.connections,
            leaving,
            |_, _| Ok(()),
        ))? {
            self.recount_reservations()?;
        }
        Ok(())
    }

    pub(super) fn reap(&self) -> Result<()> {
        self.disconnect(|_, connection| self.queue.is_dead(connection))
    }

    pub(super) fn reap_dead_reservers(&self) -> Result<()> {
        self.disconnect(|_, connection| {
            connection.reserved.get() != 0 && self.queue.is_dead(connection)
        })
    }
}
