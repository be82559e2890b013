//! A MessageQ group: a hub, and what its initialization file said.

mod define;
mod stored;

use std::fmt;

pub use super::forwarding::{Forwarded, forward_stored};
pub use super::gateway::Gateway;
pub use super::links::link_queue;
pub use crate::hub::DEAD_LETTERS;
pub use define::{DefinedQueue, Inventory, Plan, Step, Wanted, WantedQueue};
pub(super) use stored::name_key;
pub use stored::{Confirmation, NameDefinition, Profile, QueueDefinition, QueueKind};

use crate::codec::Decoder;
use crate::hub::{Hub, HubConfig, Location};
use crate::vms::logical;
use crate::vms::name::GROUP_HUB_PREFIX;
use crate::{ErrorKind, Result};

pub const MAX_BUS: u16 = 9999;
pub const MAX_GROUP: u16 = 32_000;
pub const MAX_NAME_BYTES: usize = 255;
/// Queue numbers in this range are broadcast streams.
pub const STREAMS: std::ops::RangeInclusive<u16> = 4000..=6000;

/// A queue on the bus.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    pub group: u16,
    pub queue: u16,
}

impl Address {
    /// From `q_address.all`.
    #[inline]
    pub fn from_all(all: i32) -> Self {
        Self {
            group: (all >> 16) as u16,
            queue: all as u16,
        }
    }

    #[inline(always)]
    pub(super) fn decode(fields: &mut Decoder<'_>) -> Option<Self> {
        fields.u32().map(|all| Self::from_all(all as i32))
    }

    #[inline]
    pub fn all(self) -> i32 {
        i32::from(self.group as i16) << 16 | i32::from(self.queue)
    }

    /// Group 0 stands for the caller's own.
    #[inline]
    pub fn seen_from(self, own_group: u16) -> Self {
        Self {
            group: if self.group == 0 {
                own_group
            } else {
                self.group
            },
            ..self
        }
    }

    /// Whether a queue or stream could have it.
    #[inline]
    pub fn is_valid(self) -> bool {
        (1..=MAX_GROUP).contains(&self.group) && self.queue as i16 > 0
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.group as i16, self.queue as i16)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct GroupId {
    pub bus: u16,
    pub group: u16,
}

fn number_in(variable: &str, range: std::ops::RangeInclusive<u16>) -> Option<u16> {
    let number = logical::translate(variable.as_bytes())?
        .to_str()?
        .trim()
        .parse()
        .ok()?;
    range.contains(&number).then_some(number)
}

impl GroupId {
    /// `DMQ_BUS_ID`, if it holds a bus's number.
    pub fn bus_from_env() -> Option<u16> {
        number_in("DMQ$BUS_ID", 0..=MAX_BUS)
    }

    /// `DMQ_GROUP_ID`, if it holds a group's number.
    pub fn group_from_env() -> Option<u16> {
        number_in("DMQ$GROUP_ID", 1..=MAX_GROUP)
    }

    pub fn hub_name(self) -> String {
        format!("{GROUP_HUB_PREFIX}{}_{}", self.bus, self.group)
    }

    pub fn of_hub(name: &str) -> Option<Self> {
        let (bus, group) = name.strip_prefix(GROUP_HUB_PREFIX)?.split_once('_')?;
        let id = Self {
            bus: bus.parse().ok()?,
            group: group.parse().ok()?,
        };
        (id.hub_name() == name).then_some(id)
    }

    /// The groups of a bus that have a hub here, by number.
    pub fn all_on(location: &Location, bus: u16) -> Result<Vec<Self>> {
        let hubs = location.hubs()?;
        let mut ids = Vec::from_iter(hubs.iter().filter_map(|hub| Self::of_hub(hub)));
        ids.retain(|id| id.bus == bus);
        ids.sort_by_key(|id| id.group);
        Ok(ids)
    }
}

#[derive(Clone)]
pub struct Group {
    pub id: GroupId,
    pub hub: Hub,
}

impl Group {
    /// `HubNotFound` if the group is not on this host.
    pub fn attach(location: &Location, id: GroupId) -> Result<Self> {
        Hub::attach(location, &id.hub_name()).map(|hub| Self { id, hub })
    }

    /// Makes the hub, with the usual settings, if there is none.
    pub fn attach_or_create(location: &Location, id: GroupId) -> Result<Self> {
        match Self::attach(location, id) {
            Err(error) if error.kind() == ErrorKind::HubNotFound => {}
            attached => return attached,
        }
        match Hub::create(location, &id.hub_name(), &HubConfig::default()) {
            Err(error) if error.kind() != ErrorKind::HubExists => Err(error),
            _ => Self::attach(location, id),
        }
    }

    pub fn address(&self, queue: u16) -> Address {
        Address {
            group: self.id.group,
            queue,
        }
    }
}

/// The hub's name for a temporary queue, and for a permanent one whose own name will not do.
pub fn numbered_name(queue: u16) -> String {
    format!("Q{queue}")
}

/// The reverse of [`numbered_name`].
pub fn number_in_name(hub_queue: &str) -> Option<u16> {
    hub_queue.strip_prefix('Q')?.parse().ok()
}
