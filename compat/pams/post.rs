//! From an address on the bus to a queue of a hub.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::time::{Duration, SystemTime};

use super::failure::{Outcome, explained, refuse};
use super::group::{
    Address, Confirmation, DEAD_LETTERS, Group, GroupId, QueueDefinition, QueueKind, numbered_name,
};
use super::letter::{Envelope, Keeping, Letter};
use super::links::Link;
use super::staging::Staging;
use super::tables::Status;
use super::tables::symbols::PAMS_DEAD_LETTER_QUEUE;
use crate::hub::{Location, QueueConfig, Writer};

/// Two changes this close together may leave a folder with the same time.
const FILE_TIME_GRAIN: Duration = Duration::from_secs(2);

/// One group's connections to the queues of its bus.
pub struct Post {
    pub location: Location,
    pub home: Group,
    others: BTreeMap<u16, Group>,
    /// The groups of the bus, as of a change to the folder of hubs.
    listing: Option<(SystemTime, Vec<GroupId>)>,
    /// By address.
    routes: Vec<Route>,
    /// To groups on other hosts.
    pub links: BTreeMap<u16, Link>,
    pub staging: Staging,
}

pub struct Route {
    to: Address,
    pub group: Group,
    /// Of the hub's definitions, when these were read.
    version: u64,
    pub writer: Writer,
    /// `None` for a temporary queue.
    definition: Option<QueueDefinition>,
    /// Nothing waits to be forwarded to it, as far as this process knows.
    pub is_caught_up: bool,
}

/// A permanent queue. The dead-letter queue exists whether it was defined or not.
pub fn definition(group: &Group, number: u16) -> Outcome<Option<QueueDefinition>> {
    let defined = group.queue(number)?;
    if defined.is_some() || i32::from(number) != PAMS_DEAD_LETTER_QUEUE {
        return Ok(defined);
    }
    let config = QueueConfig {
        description: "DEAD_LETTER_QUEUE".into(),
        max_messages: 10_000,
        max_bytes: 64 << 20,
        max_readers: 1,
        ..QueueConfig::default()
    };
    group.hub.add_queue(DEAD_LETTERS, &config)?;
    Ok(Some(QueueDefinition {
        number,
        hub_queue: DEAD_LETTERS.into(),
        kind: QueueKind::Primary,
        owner: 0,
        confirmation: Confirmation::AnyOrder,
        permanently_active: true,
    }))
}

impl Route {
    #[inline]
    pub fn is_temporary(&self) -> bool {
        self.definition.is_none()
    }

    /// Whether the address still leads to this queue.
    #[inline(always)]
    fn holds(&mut self) -> bool {
        if self.is_temporary() {
            return !self.writer.is_deleting();
        }
        self.group
            .hub
            .record_version()
            .is_ok_and(|now| now == self.version || self.holds_as_of(now))
    }

    /// Most changes to a hub are temporary queues coming and going.
    #[cold]
    fn holds_as_of(&mut self, version: u64) -> bool {
        (self.version, self.is_caught_up) = (version, false);
        !self.writer.is_deleting()
            && definition(&self.group, self.to.queue).is_ok_and(|now| now == self.definition)
    }

    /// Whether a program has the queue attached; `NOTACTIVE` if it must and does not.
    #[inline(never)]
    pub fn admission(&self) -> Outcome<Status> {
        let is_permanently_active = self
            .definition
            .as_ref()
            .is_some_and(|queue| queue.permanently_active);
        match (self.writer.has_reader()?, is_permanently_active) {
            (true, _) => Ok(Status::SUCCESS),
            (false, true) => Ok(Status::UNATTACHEDQ),
            (false, false) => refuse!(NOTACTIVE, "no program has queue {} attached", self.to),
        }
    }
}

impl Post {
    pub fn new(location: Location, home: Group) -> Self {
        Self {
            location,
            home,
            others: BTreeMap::new(),
            listing: None,
            routes: Vec::new(),
            links: BTreeMap::new(),
            staging: Staging::default(),
        }
    }

    pub fn group(&mut self, number: u16) -> Outcome<Group> {
        if number == self.home.id.group {
            return Ok(self.home.clone());
        }
        if self
            .links
            .get(&number)
            .is_some_and(|link| !link.writer.is_deleting())
        {
            refuse!(NOLINK, "group {number} is on another host");
        }
        let id = GroupId {
            group: number,
            ..self.home.id
        };
        Ok(match self.others.entry(number) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => place.insert(Group::attach(&self.location, id)?).clone(),
        })
    }

    #[inline]
    pub fn is_known_here(&self, group: u16) -> bool {
        group == self.home.id.group || self.others.contains_key(&group)
    }

    pub fn groups_in_use(&self) -> Vec<Group> {
        [&self.home]
            .into_iter()
            .chain(self.others.values())
            .cloned()
            .collect()
    }

    fn list_groups(&mut self) -> Outcome<Vec<GroupId>> {
        let changed = self
            .location
            .containers
            .metadata()
            .and_then(|folder| folder.modified())
            .ok();
        if let Some((_, ids)) = self
            .listing
            .as_ref()
            .filter(|(seen, _)| Some(*seen) == changed)
        {
            return Ok(ids.clone());
        }
        let settled = changed.filter(|time| time.elapsed().is_ok_and(|age| age > FILE_TIME_GRAIN));
        let ids = GroupId::all_on(&self.location, self.home.id.bus)?;
        self.listing = settled.map(|time| (time, ids.clone()));
        Ok(ids)
    }

    /// Every other group of the bus that is on this host and open to us.
    pub fn other_groups(&mut self) -> Outcome<Vec<Group>> {
        let home = self.home.id;
        let ids = self.list_groups()?.into_iter();
        Ok(ids
            .filter(|&id| id != home)
            .filter_map(|id| self.group(id.group).ok())
            .collect())
    }

    #[inline(always)]
    pub fn route(&mut self, to: Address) -> Outcome<&mut Route> {
        let known = self.routes.binary_search_by_key(&to, |route| route.to).ok();
        let at = match known.filter(|&at| self.routes[at].holds()) {
            Some(at) => at,
            None => self.connect(to)?,
        };
        Ok(&mut self.routes[at])
    }

    #[cold]
    fn connect(&mut self, to: Address) -> Outcome<usize> {
        self.disconnect_ended();
        self.routes.retain(|route| route.to != to);
        let group = self.group(to.group)?;
        let version = group.hub.record_version()?;
        let definition = definition(&group, to.queue)?;
        let name = definition
            .as_ref()
            .map_or_else(|| numbered_name(to.queue), |queue| queue.hub_queue.clone());
        let missing = || explained(Status::NOTACTIVE, format_args!("there is no queue {to}"));
        let writer = group
            .hub
            .writer(&name)
            .map_err(|error| match Status::from(error) {
                Status::NOTACTIVE => missing(),
                other => other,
            })?;
        // One that has left the group's file keeps its messages, and loses its number.
        if definition.is_none() && !writer.is_temporary() {
            return Err(missing());
        }
        let at = self.routes.partition_point(|route| route.to < to);
        let route = Route {
            to,
            group,
            version,
            writer,
            definition,
            is_caught_up: false,
        };
        self.routes.insert(at, route);
        Ok(at)
    }

    pub fn disconnect(&mut self, to: Address) {
        self.routes.retain(|route| route.to != to);
        if let Some(link) = self.links.get_mut(&to.group) {
            link.caught_up.remove(&to.queue);
        }
    }

    /// A temporary queue that has ended keeps its number while anyone is connected to it.
    pub fn disconnect_ended(&mut self) {
        self.routes.retain(|route| !route.writer.is_deleting());
    }

    /// Tells an attached queue from any other that has had its number.
    pub fn identity(&mut self, queue: Address) -> Option<u64> {
        let route = self.route(queue).ok()?;
        route
            .writer
            .has_reader()
            .unwrap_or(true)
            .then(|| route.writer.queue_id())
    }

    pub fn is_attached(&mut self, queue: Address) -> bool {
        self.identity(queue).is_some()
    }

    /// Puts a message in a queue's memory. Gives `SUCCESS` or `UNATTACHEDQ`.
    #[inline(always)]
    pub fn deliver(
        &mut self,
        to: Address,
        letter: &Letter<'_>,
        keeping: Keeping,
    ) -> Outcome<Status> {
        let is_direct = self.staging.is_direct();
        if let Ok(route) = self.route(to)
            && is_direct
            && letter.write_quickly_to_reader(&route.writer, keeping)
        {
            return Ok(Status::SUCCESS);
        }
        self.deliver_slowly(to, letter, keeping)
    }

    #[inline(never)]
    fn deliver_slowly(
        &mut self,
        to: Address,
        letter: &Letter<'_>,
        keeping: Keeping,
    ) -> Outcome<Status> {
        let staging = self.staging.clone();
        let route = match self.route(to) {
            Ok(route) => route,
            Err(refusal) => {
                let sent = self.send_afar(to, letter, keeping, refusal);
                return sent.map(|()| Status::SUCCESS);
            }
        };
        match route.admission() {
            Ok(admitted) => Ok(staging
                .write(&route.writer, letter, keeping)
                .map(|()| admitted)?),
            Err(refusal) => {
                if route.is_temporary() {
                    self.disconnect(to);
                }
                Err(refusal)
            }
        }
    }

    /// As one of MessageQ's servers.
    #[inline(never)]
    pub fn notify(&mut self, envelope: Envelope, body: &[u8]) -> Outcome<Status> {
        self.deliver(
            envelope.target,
            &Letter::new(envelope, body),
            Keeping::BeyondQuota,
        )
    }
}
