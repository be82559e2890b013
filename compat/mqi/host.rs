//! A queue manager as one connection knows it.

use super::admin::{Manager, State};
use super::tables::*;
use super::text::{NameField, date_and_time, padded};
use crate::Result;
use crate::hub::{Hub, Timestamp};
use crate::sys::process;

pub type Id = [u8; 24];

pub struct Host {
    pub manager: Manager,
    pub name: NameField,
    /// The hub's, when `settings` and `state` were read.
    pub version: u64,
    pub settings: Settings,
    /// Stopped for good, once the queue manager has been.
    pub state: State,
    stops: u64,
    id_start: [u8; 16],
    id_count: u64,
}

pub struct Settings {
    pub character_set: i32,
    pub max_body_bytes: usize,
    pub max_handles: usize,
    pub max_uncommitted: usize,
    pub dead_letters: String,
}

impl Settings {
    fn of(manager: &Manager) -> Result<Self> {
        let own = manager.own()?;
        Ok(Self {
            character_set: own.number("CCSID"),
            max_body_bytes: own.number("MAXMSGL") as usize,
            max_handles: own.number("MAXHANDS") as usize,
            max_uncommitted: own.number("MAXUMSGS") as usize,
            dead_letters: own.text("DEADQ").into(),
        })
    }
}

impl Host {
    pub fn new(manager: Manager) -> Result<Self> {
        let version = manager.hub().record_version()?;
        let (state, stops) = manager.state_and_stops()?;
        Ok(Self {
            name: padded(manager.name()),
            settings: Settings::of(&manager)?,
            id_start: padded(format!("AMQ {}", manager.name())),
            id_count: process::random()?,
            manager,
            version,
            state,
            stops,
        })
    }

    #[inline(always)]
    pub fn hub(&self) -> &Hub {
        self.manager.hub()
    }

    #[inline(always)]
    pub fn refresh(&mut self) -> Result<()> {
        let version = self.hub().record_version()?;
        if version == self.version {
            Ok(())
        } else {
            self.read_again(version)
        }
    }

    #[cold]
    fn read_again(&mut self, version: u64) -> Result<()> {
        let (state, stops) = self.manager.state_and_stops()?;
        self.settings = Settings::of(&self.manager)?;
        self.state = if stops == self.stops {
            state
        } else {
            State::Stopped
        };
        self.version = version;
        Ok(())
    }

    /// `AMQ `, the start of the queue manager's name, and a count that starts at random.
    #[inline(always)]
    pub fn new_id(&mut self) -> Id {
        self.id_count = self.id_count.wrapping_add(1);
        let mut id = [0; 24];
        id[..16].copy_from_slice(&self.id_start);
        id[16..].copy_from_slice(&self.id_count.to_be_bytes());
        id
    }

    /// Gives a message of the queue manager's own its origin.
    pub fn sign(&self, md: &mut MQMD) {
        md.PutApplType = MQAT_QMGR;
        md.PutApplName = padded(self.name);
        (md.PutDate, md.PutTime) = date_and_time(Timestamp::now());
        md.ApplOriginData = padded("");
    }
}
