//! Queue managers and their objects, for the MQI's calls and for the utilities.
//!
//! A queue manager is a hub, and a local queue is that hub's queue of the same name. All else is
//! in the hub's key-value record, under `mq/`.

mod attribute;
mod catalog;
pub(super) mod cluster;
mod defining;
mod object;
mod refusal;
mod switch;

use std::path::PathBuf;
use std::{fs, io};

pub use super::gateway::{Gateway, SetAside};
pub use super::monitor::{Monitor, Trigger};
pub use super::reason::Reason;
pub use attribute::{Attribute, Effect, Family, Kind, Shape};
pub use cluster::Offer;
pub use object::Object;
pub use refusal::Refusal;
pub use switch::Switch;

use crate::codec::{Decoder, Encoder};
use crate::hub::{ConnectionInfo, Hub, HubConfig, Location, QueueConfig, Writer};
use crate::{Error, ErrorKind, Result};

const STATE_KEY: &[u8] = b"mq/state";
/// No name of MQ's has a colon.
const PRESENCE_QUEUE: &str = "MQ:PROGRAMS";
pub const DEFAULT_INITIATION_QUEUE: &str = "SYSTEM.DEFAULT.INITIATION.QUEUE";
/// A transmission queue that names it is served by the router, with no trigger message.
pub const CHANNEL_INITIATION_QUEUE: &str = "SYSTEM.CHANNEL.INITQ";

/// It binds MQ's programs and channels, and no other user of the hub.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Running,
    /// No program may connect, and those that asked to be told are told. It ends with the last of them.
    Quiescing,
    Stopped,
}

#[derive(Clone)]
pub struct Manager {
    hub: Hub,
}

fn default_note(location: &Location) -> PathBuf {
    location.containers.join(".default-queue-manager")
}

fn decode_state(stored: Option<&[u8]>) -> (State, u64) {
    let mut fields = Decoder(stored.unwrap_or_default());
    let state = match fields.u8() {
        None | Some(0) => State::Running,
        Some(1) => State::Quiescing,
        Some(_) => State::Stopped,
    };
    (state, fields.u64().unwrap_or(0))
}

impl Manager {
    /// Makes a hub that has the default objects. It is running.
    pub fn create(
        location: &Location,
        name: &str,
        config: &HubConfig,
    ) -> std::result::Result<Self, Refusal> {
        Hub::create(location, name, config)?;
        let manager = Self::attach(location, name)?;
        manager.set_up().map(|()| manager)
    }

    /// Any hub will do.
    pub fn attach(location: &Location, name: &str) -> Result<Self> {
        Hub::attach(location, name).map(Self::of)
    }

    pub fn of(hub: Hub) -> Self {
        Self { hub }
    }

    /// What a blank name means: `IQRHUB`, or else the one that was made the default.
    pub fn default_name(location: &Location) -> Result<String> {
        // IQR's utilities make hubs in upper case, however `IQRHUB` is spelled.
        let as_made = |name: String| {
            let (hubs, folded) = (
                location.hubs().unwrap_or_default(),
                name.to_ascii_uppercase(),
            );
            if !hubs.contains(&name) && hubs.contains(&folded) {
                folded
            } else {
                name
            }
        };
        Location::default_hub().map(as_made).or_else(|_| {
            let detail = "no queue manager was named, none is the default, and IQRHUB is not set";
            Self::noted_default(location).ok_or_else(|| Error::new(ErrorKind::NoDefaultHub, detail))
        })
    }

    pub fn noted_default(location: &Location) -> Option<String> {
        Some(
            fs::read_to_string(default_note(location))
                .ok()?
                .trim()
                .to_owned(),
        )
    }

    pub fn note_default(location: &Location, name: Option<&str>) -> Result<()> {
        let path = default_note(location);
        match name.map_or_else(
            || fs::remove_file(&path),
            |name| fs::write(&path, format!("{name}\n")),
        ) {
            Err(cause) if name.is_none() && cause.kind() == io::ErrorKind::NotFound => Ok(()),
            done => {
                done.map_err(|cause| Error::io(format_args!("change {}", path.display()), &cause))
            }
        }
    }

    #[inline]
    pub fn hub(&self) -> &Hub {
        &self.hub
    }

    /// Whether MQ has defined a queue in the hub.
    pub fn has_definitions(&self) -> Result<bool> {
        Ok(!self.hub.keys(&Family::Queue.key(""))?.is_empty())
    }

    pub fn name(&self) -> &str {
        self.hub.name()
    }

    pub fn state(&self) -> Result<State> {
        Ok(match self.state_and_stops()?.0 {
            State::Quiescing if self.programs()?.is_empty() => State::Stopped,
            state => state,
        })
    }

    /// One for each connection that a program or a trigger monitor has.
    pub fn programs(&self) -> Result<Vec<ConnectionInfo>> {
        match self.hub.queue_info(PRESENCE_QUEUE) {
            Err(error) if error.kind() == ErrorKind::QueueNotFound => Ok(Vec::new()),
            queue => queue.map(|queue| queue.connections),
        }
    }

    /// The caller is among the programs while this lives. A hub with no room for the queue has none.
    pub(crate) fn enter(&self) -> Option<Writer> {
        let description = "Has a writer for each connection of an IBM MQ program".into();
        let add = |_| {
            self.hub.add_queue(
                PRESENCE_QUEUE,
                &QueueConfig {
                    description,
                    max_messages: 1,
                    ..QueueConfig::default()
                },
            )?;
            self.hub.writer(PRESENCE_QUEUE)
        };
        self.hub.writer(PRESENCE_QUEUE).or_else(add).ok()
    }

    /// The count of stops tells a connection of one that it slept through.
    pub(crate) fn state_and_stops(&self) -> Result<(State, u64)> {
        Ok(decode_state(self.hub.peek(STATE_KEY)?.as_deref()))
    }

    /// `Stopped` breaks every connection of MQ's.
    pub fn set_state(&self, state: State) -> Result<()> {
        self.hub.update(STATE_KEY, |stored| {
            let stops = decode_state(stored.as_deref()).1 + u64::from(state == State::Stopped);
            stored.insert(vec![state as u8]).u64(stops);
        })?;
        self.hub.wake_waiters()
    }
}
