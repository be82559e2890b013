//! The safe API: hubs, queues, readers, writers and transactions.
//!
//! ```
//! use iqr::hub::{Hub, HubConfig, Location, Outgoing, QueueConfig, Select};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let location = Location { containers: folder.path().into(), regions: folder.path().into() };
//! Hub::create(&location, "MILL", &HubConfig::default())?;
//! let hub = Hub::attach(&location, "MILL")?;
//! hub.add_queue("COILS", &QueueConfig { journaled: true, ..QueueConfig::default() })?;
//!
//! hub.writer("COILS")?.write(&Outgoing::new(b"coil 17"))?;
//!
//! let mut reader = hub.reader("COILS")?;
//! let message = reader.read(&Select::FIRST)?.expect("one was written");
//! assert_eq!(message.body, b"coil 17");
//! reader.acknowledge(message.header.sequence)?;
//! # Ok::<(), iqr::Error>(())
//! ```

mod attachment;
mod browser;
mod config;
mod connection;
mod container;
mod flusher;
mod held;
mod install;
mod leftovers;
mod linger;
mod location;
mod moving;
mod onlooker;
mod read_only;
mod reader;
mod record;
mod region_note;
mod rescue;
#[cfg(test)]
mod storage_tests;
mod transaction;
mod wait;
mod writer;

use std::path::PathBuf;
use std::sync::Arc;

pub use crate::queue::onlooking::{Glimpse, HeldLock, QueueView};
use attachment::Attachment;
pub use browser::Browser;
pub use config::HubConfig;
use connection::{Connection, Purpose};
use container::Container;
pub use location::Location;
pub use moving::{DEAD_LETTERS, Move, Withdrawn};
pub use onlooker::{Onlooker, View};
pub use reader::Reader;
pub use rescue::{
    BackupInfo, Effect, Fate, Finding, RegionCheck, RestoreOptions, Salvaged, Severity, Subject,
    Verified,
};
pub(crate) use transaction::MAX_BYTES as MAX_TRANSACTION_BYTES;
pub use transaction::Transaction;
pub use wait::{Waiter, Watch};
pub use writer::{Reservation, Writer};

pub use crate::message::{
    Header, MAX_BODY_BYTES, MAX_PRIORITY, MAX_REASON_BYTES, Message, Outgoing, Properties,
    Timestamp,
};
use crate::queue::Core;
pub(crate) use crate::queue::commit::MAX_QUEUES_IN_COMMIT;
pub use crate::queue::definition::QueueConfig;
pub use crate::queue::delivery::Delivery;
pub use crate::queue::directory::{Idleness, Obstacle};
pub use crate::queue::info::{ConnectionInfo, QueueInfo, Role};
pub(crate) use crate::queue::lane::{PLAIN_PROPERTIES_BYTES, Plain};
pub use crate::queue::select::{Order, Place, Select};
use crate::region::Arena;
pub use crate::region::MAX_INDEX_BYTES;
use crate::region::layout::BELLS;
use crate::sys::futex;
use crate::{Error, ErrorKind, Result};

/// An attachment to a hub. It ends when the last clone, connection and watch have gone.
/// In a forked child every call gives `Forked`, and dropping touches nothing shared.
///
/// Hub names have 1 to 48 of `A-Za-z0-9_$.-` and do not start with `.` or `-`. Queue names have
/// 1 to 255 bytes and no control characters. Letter case counts; each API folds its own names.
#[derive(Clone)]
pub struct Hub(Arc<Attachment>);

/// What operators can see of a hub.
#[derive(Debug, Clone)]
pub struct HubInfo {
    pub name: String,
    pub config: HubConfig,
    pub container: PathBuf,
    pub region: PathBuf,
    pub installed: Timestamp,
    /// The size of the journal's files, and how much of that live messages need.
    pub container_bytes: u64,
    pub container_live_bytes: u64,
    pub region_used_bytes: u64,
    /// Files in the container that hold unconfirmed bytes cut from the journal after a crash.
    pub torn_tails: Vec<PathBuf>,
}

/// Making and removing hubs.
impl Hub {
    /// Makes the container.
    pub fn create(location: &Location, name: &str, config: &HubConfig) -> Result<()> {
        container::create(location, name, config)
    }

    /// Attaches, building the region if there is none.
    pub fn attach(location: &Location, name: &str) -> Result<Self> {
        let container = Container::open(location, name)?;
        let core = container.attach(&location.regions)?;
        Ok(Self(Arc::new(Attachment::new(
            core,
            name,
            container.group()?,
        ))))
    }

    /// The stored settings, without attaching.
    pub fn config(location: &Location, name: &str) -> Result<HubConfig> {
        let container = Container::open(location, name)?;
        Ok(HubConfig::new(
            container.manifest()?.limits,
            container.group()?,
        ))
    }

    /// Stores other settings. `HubInUse` while the hub has a region, unless nothing changes.
    pub fn configure(location: &Location, name: &str, config: &HubConfig) -> Result<()> {
        let container = Container::open(location, name)?;
        let (manifest, limits) = (container.manifest()?, config.limits()?);
        if config.group != container.group()? {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                "a hub's group is fixed when it is created",
            ));
        }
        if limits == manifest.limits {
            return container.sync();
        }
        container.require_unused()?;
        if container.has_region()? {
            return Err(Error::new(
                ErrorKind::HubInUse,
                format!("hub {name} has a region; remove that before changing its settings"),
            ));
        }
        container.discard_region()?;
        container.store_limits(manifest, limits)
    }

    /// Throws the region away, and with it every message that is not journaled. Tells whether
    /// there was one. `HubInUse` while anyone is attached.
    pub fn remove_region(location: &Location, name: &str) -> Result<bool> {
        let container = Container::open(location, name)?;
        container.require_unused()?;
        let (manifest, existed) = (container.manifest()?, container.has_region()?);
        // Removing is also the cure for a damaged region, so this must not stand in its way.
        if let Ok(Some(core)) = container.join_region(&manifest) {
            let _ = core
                .journal
                .sync()
                .and_then(|()| core.journal.mark_clean())
                .and_then(|()| core.journal.sync_to(core.journal.end()));
        }
        container.discard_region()?;
        Ok(existed)
    }

    /// Removes region and container. `HubInUse` while anyone is attached.
    pub fn destroy(location: &Location, name: &str) -> Result<()> {
        let container = Container::open(location, name)?;
        container.require_unused()?;
        container.delete()
    }
}

impl Hub {
    pub(crate) fn core(&self) -> &Core {
        &self.0.core
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What [`Header::epoch`] is for messages written now.
    pub fn epoch(&self) -> Result<u64> {
        let region = &self.core().region;
        region.owner().map(|_| region.header().epoch.get())
    }

    pub fn info(&self) -> Result<HubInfo> {
        let Core {
            region, journal, ..
        } = self.core();
        region.owner()?;
        Ok(HubInfo {
            name: self.0.name.clone(),
            config: HubConfig::new(journal.limits, self.0.group),
            container: journal.disk().folder().into(),
            region: region.file(Arena::Memory).path().into(),
            installed: Timestamp(region.header().built.get()),
            container_bytes: journal.manifest()?.total_bytes(),
            container_live_bytes: self.core().live_journal_bytes()?,
            region_used_bytes: region.header().pool.memory_in_use(),
            torn_tails: journal.torn_tails(),
        })
    }

    /// Tells whether the queue is new; an existing one is left as it is.
    pub fn add_queue(&self, name: &str, config: &QueueConfig) -> Result<bool> {
        let added = self.core().directory()?.add(name, config)?;
        if !config.temporary {
            self.0.confirm_all()?;
        }
        Ok(added)
    }

    /// Never drops messages. Changing a fixed setting is `InvalidArgument`.
    pub fn modify_queue(&self, name: &str, change: impl FnOnce(&mut QueueConfig)) -> Result<()> {
        self.core().directory()?.modify(name, change)?;
        self.0.confirm_all()
    }

    /// Those connected carry on until the last leaves; new connections get `QueueDeleting`.
    pub fn delete_queue(&self, name: &str) -> Result<()> {
        self.core().directory()?.delete(name)?;
        self.0.confirm_all()
    }

    /// Deletes the queue only if it is as `needs` says, and otherwise tells what is in the way.
    pub fn delete_queue_if(&self, name: &str, needs: Idleness) -> Result<Option<Obstacle>> {
        let obstacle = self.core().directory()?.delete_if(name, needs)?;
        self.0.confirm_all().map(|()| obstacle)
    }

    /// Makes every [`Waiter`] that sleeps on a queue of this hub attempt again, in all processes.
    pub fn wake_waiters(&self) -> Result<()> {
        let region = &self.core().region;
        region.owner()?;
        (0..BELLS).for_each(|bell| region.ring(bell, futex::ANY_TOPIC));
        Ok(())
    }

    pub fn queue_info(&self, name: &str) -> Result<QueueInfo> {
        self.core().queue_info(name)
    }

    /// Whether a write to such a queue is journaled by default, there or on one of its targets.
    pub fn journals(&self, config: &QueueConfig) -> bool {
        let is_journaled =
            |name: &String| self.queue_info(name).is_ok_and(|it| it.config.journaled);
        config.journaled || config.targets.iter().any(is_journaled)
    }

    /// Calls `action` for each queue, passing over those that go meanwhile.
    fn each_queue<T>(&self, action: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
        let names = self.queue_names()?;
        let results = names.iter().map(|name| action(name));
        results
            .filter(|result| {
                !result
                    .as_ref()
                    .is_err_and(|error| error.kind() == ErrorKind::QueueNotFound)
            })
            .collect()
    }

    /// Sorted. It includes queues that have ended and have not been cleared away yet.
    pub fn queue_names(&self) -> Result<Vec<String>> {
        self.core().directory()?.names()
    }

    /// Sorted by name.
    pub fn queues(&self) -> Result<Vec<QueueInfo>> {
        self.each_queue(|name| self.queue_info(name))
    }

    pub fn reset_queue_counters(&self, name: &str) -> Result<()> {
        self.core().directory()?.require(name)?.0.reset_counters()
    }

    pub fn reset_counters(&self) -> Result<()> {
        self.each_queue(|name| self.reset_queue_counters(name))
            .map(drop)
    }

    /// Nanoseconds that hub time is ahead of system time, which every [`Timestamp`] is in.
    #[inline]
    pub fn time_offset(&self) -> i64 {
        let region = &self.0.core.region;
        region
            .owner()
            .map_or(0, |_| region.header().time_offset.get() as i64)
    }

    /// The offset is durable.
    pub fn set_time_offset(&self, nanoseconds: i64) -> Result<()> {
        self.core().set_time_offset(nanoseconds)?;
        self.0.confirm_all()
    }

    pub fn writer(&self, queue: &str) -> Result<Writer> {
        Connection::open(&self.0, queue, Purpose::Write).map(Writer::new)
    }

    pub fn reader(&self, queue: &str) -> Result<Reader> {
        Connection::open(&self.0, queue, Purpose::Read).map(Reader::new)
    }

    /// `TooManyReaders` if the queue has a reader; so it is for others while this one is connected.
    pub fn exclusive_reader(&self, queue: &str) -> Result<Reader> {
        Connection::open(&self.0, queue, Purpose::ReadAlone).map(Reader::new)
    }

    pub fn browser(&self, queue: &str) -> Result<Browser> {
        Connection::open(&self.0, queue, Purpose::Browse).map(Browser::new)
    }

    pub fn transaction(&self) -> Transaction {
        Transaction::new(self.0.clone())
    }

    /// Checks every invariant of the region, and that it agrees with the journal. `RegionDamaged`
    /// names the first that is broken. The hub stands still for one pass over its messages.
    pub fn check(&self) -> Result<()> {
        self.core().check()
    }

    /// Puts every change so far on disk, whatever the hub's loss window.
    pub fn sync(&self) -> Result<()> {
        self.core().region.owner()?;
        self.0.confirm_all()
    }
}
