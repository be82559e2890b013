//! What hub blocks and queue indexes stand for.
//!
//! A hub block holds the process's random mark and a serial number. A queue index holds a set
//! low bit, a slot and that slot's generation. A call on a connection locks only its own slot.

mod named;

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub use named::Named;

use super::arguments::Place;
use super::reading::Reading;
use super::transactions::Staging;
use super::writing::Writing;
use crate::hub::Hub;
use crate::sys::local_lock::LocalLock;
use crate::sys::process::lock;
use crate::vms::descriptor::Span;
use crate::vms::failure::{Outcome, fail};
use crate::vms::name;
use crate::vms::process::PerProcess;
use crate::vms::records::HBKDEF;

const SLOT_BITS: u32 = 16;
/// Leaves the sign bit clear, and no index below 65,536.
const GENERATIONS: u32 = (1 << (30 - SLOT_BITS)) - 1;
const SLOTS: usize = 1 << SLOT_BITS;
const SLOTS_PER_GROUP: usize = 64;

static HANDLES: PerProcess<Handles> = PerProcess::new(Handles::new);

struct Handles {
    mark: u32,
    parent: Option<&'static Handles>,
    /// Groups are made as needed and never move, so that finding a slot takes no lock.
    groups: [OnceLock<Box<[Slot; SLOTS_PER_GROUP]>>; SLOTS / SLOTS_PER_GROUP],
    registry: Mutex<Registry>,
}

/// On cache lines of its own, since each may serve a different thread.
#[derive(Default)]
#[repr(align(128))]
struct Slot(LocalLock<Option<Connection>>);

#[derive(Default)]
struct Registry {
    attachments: HashMap<HBKDEF, Attachment>,
    last_serial: u32,
    slots_used: usize,
    /// Indexes of ended connections. The oldest is reused, so a stale one is long refused.
    retired: VecDeque<u32>,
}

struct Attachment {
    hub: Hub,
    staging: Arc<Staging>,
    /// Where the program keeps the hub block.
    address: usize,
    links: Vec<Link>,
}

/// A connection, for the calls that find one by its queue's name.
struct Link {
    queue: String,
    role: Role,
    index: u32,
}

/// What the program connected as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Reader,
    SecondaryReader,
    Writer,
}

pub struct Connection {
    index: u32,
    block: HBKDEF,
    pub hub: Hub,
    pub queue: String,
    /// The name as the connect gave it. Later calls usually repeat it, which is quick to check.
    spelling: Box<[u8]>,
    pub end: End,
}

#[allow(
    clippy::large_enum_variant,
    reason = "a box would cost each read a load"
)]
pub enum End {
    /// The mutex only makes the connection shareable: reads hold the slot exclusively.
    Reader(Mutex<Reading>),
    Writer(Writing),
}

impl End {
    #[inline(always)]
    pub fn reading(&mut self) -> Option<&mut Reading> {
        match self {
            Self::Reader(reading) => {
                Some(reading.get_mut().unwrap_or_else(PoisonError::into_inner))
            }
            Self::Writer(_) => None,
        }
    }
}

fn slot_number(index: u32) -> usize {
    (index >> 1) as usize % SLOTS
}

fn make_index(slot: usize, generation: u32) -> u32 {
    ((generation % GENERATIONS + 1) << SLOT_BITS | slot as u32) << 1 | 1
}

impl Handles {
    fn new(parent: Option<&'static Self>) -> Self {
        Self {
            mark: RandomState::new().hash_one(std::process::id()) as u32 | 1,
            parent,
            groups: [const { OnceLock::new() }; _],
            registry: Mutex::default(),
        }
    }

    #[inline(always)]
    fn slot(&self, index: u32) -> Option<&Slot> {
        let number = slot_number(index);
        Some(&self.groups[number / SLOTS_PER_GROUP].get()?[number % SLOTS_PER_GROUP])
    }

    fn attachment<'a>(
        &self,
        registry: &'a mut Registry,
        block: HBKDEF,
    ) -> Outcome<&'a mut Attachment> {
        let mut ancestors = std::iter::successors(self.parent, |handles| handles.parent);
        match registry.attachments.get_mut(&block) {
            Some(attachment) => Ok(attachment),
            None if ancestors.any(|handles| handles.mark == block.hbk_l_handle[0]) => {
                fail!(
                    FORKED,
                    "the hub block was attached before a fork: attach it again"
                )
            }
            None => fail!(INVALIDPEX, "the hub block is not attached in this process"),
        }
    }

    fn unused_index(&self, registry: &mut Registry) -> Outcome<u32> {
        if let Some(old) = registry.retired.pop_front() {
            return Ok(make_index(slot_number(old), old >> (SLOT_BITS + 1)));
        }
        let slot = registry.slots_used;
        let Some(group) = self.groups.get(slot / SLOTS_PER_GROUP) else {
            fail!(MAXMSGQUEUES, "this process has {SLOTS} connections");
        };
        group.get_or_init(|| Box::new(std::array::from_fn(|_| Slot::default())));
        registry.slots_used += 1;
        // Starting from the mark makes another process's index unlikely to fit.
        Ok(make_index(slot, self.mark))
    }

    /// Tells whether this thread was the one to end it.
    fn end_connection(&self, index: u32) -> bool {
        let slot = self.slot(index);
        let Some(connection) =
            slot.and_then(|slot| slot.0.exclusive().take_if(|c| c.index == index))
        else {
            return false;
        };
        let mut registry = lock(&self.registry);
        if let Some(attachment) = registry.attachments.get_mut(&connection.block) {
            attachment.links.retain(|link| link.index != index);
        }
        registry.retired.push_back(index);
        true
    }
}

/// Whether this very block is attached. Reads it only then, as a new block may be uninitialised.
pub fn is_attached(block: &Place<HBKDEF>) -> bool {
    let registry = lock(&HANDLES.get().registry);
    let mut here = registry
        .attachments
        .iter()
        .filter(|(_, a)| a.address == block.address());
    here.any(|(&contents, _)| contents == block.get())
}

pub fn attach(block: &Place<HBKDEF>, hub: Hub) {
    let handles = HANDLES.get();
    let mut registry = lock(&handles.registry);
    registry.last_serial = registry.last_serial.wrapping_add(1);
    let contents = HBKDEF {
        hbk_l_handle: [handles.mark, registry.last_serial],
    };
    registry.attachments.insert(
        contents,
        Attachment {
            hub,
            staging: Arc::default(),
            address: block.address(),
            links: Vec::new(),
        },
    );
    block.set(contents);
}

pub fn detach(block: HBKDEF) -> Outcome<()> {
    let handles = HANDLES.get();
    let mut registry = lock(&handles.registry);
    let links = std::mem::take(&mut handles.attachment(&mut registry, block)?.links);
    let attachment = registry.attachments.remove(&block);
    drop(registry);
    // First, since its messages came before any that the connections hold.
    attachment.iter().for_each(|ended| ended.staging.abandon());
    for link in links {
        handles.end_connection(link.index);
    }
    drop(attachment);
    Ok(())
}

pub fn hub(block: HBKDEF) -> Outcome<Hub> {
    Ok(hub_with_staging(block)?.0)
}

pub fn hub_with_staging(block: HBKDEF) -> Outcome<(Hub, Arc<Staging>)> {
    let handles = HANDLES.get();
    let mut registry = lock(&handles.registry);
    let attachment = handles.attachment(&mut registry, block)?;
    Ok((attachment.hub.clone(), attachment.staging.clone()))
}

/// Gives the new connection's index.
pub fn connect(
    block: HBKDEF,
    queue: &Span,
    role: Role,
    open: impl FnOnce(&Hub, &str, Arc<Staging>) -> Outcome<End>,
) -> Outcome<u32> {
    let ((hub, staging), spelling) = (hub_with_staging(block)?, queue.bytes());
    let queue = name::queue(spelling)?;
    let end = open(&hub, &queue, staging)?;
    let handles = HANDLES.get();
    let mut registry = lock(&handles.registry);
    // Another thread may have detached the block meanwhile.
    handles.attachment(&mut registry, block)?;
    let index = handles.unused_index(&mut registry)?;
    handles.attachment(&mut registry, block)?.links.push(Link {
        queue: queue.clone(),
        role,
        index,
    });
    let slot = handles.slot(index).expect("an unused index has a slot");
    *slot.0.exclusive() = Some(Connection {
        index,
        block,
        hub,
        queue,
        spelling: spelling.into(),
        end,
    });
    Ok(index)
}

/// No other thread uses the block's connections for reading meanwhile.
pub fn with_readers<T>(
    block: HBKDEF,
    work: impl FnOnce(Vec<&mut Reading>) -> Outcome<T>,
) -> Outcome<T> {
    let handles = HANDLES.get();
    let mut registry = lock(&handles.registry);
    let links = handles.attachment(&mut registry, block)?.links.iter();
    let readers = links.filter(|link| link.role != Role::Writer);
    let mut indexes: Vec<u32> = readers.map(|link| link.index).collect();
    drop(registry);
    // Two threads that do this must lock in the same order.
    indexes.sort_unstable_by_key(|&index| slot_number(index));
    let slots = indexes.iter().filter_map(|&index| handles.slot(index));
    let mut locked: Vec<_> = slots.map(|slot| slot.0.exclusive()).collect();
    let connections = locked.iter_mut().filter_map(|slot| slot.as_mut());
    let own = connections.filter(|connection| connection.block == block);
    work(own.filter_map(|own| own.end.reading()).collect())
}

/// The index of the block's connection to `queue`, in the first of `roles` that it has.
pub fn find(block: HBKDEF, queue: &Span, roles: &[Role]) -> Outcome<Option<u32>> {
    let handles = HANDLES.get();
    let mut registry = lock(&handles.registry);
    let links = &handles.attachment(&mut registry, block)?.links;
    let as_role = |&role| {
        links
            .iter()
            .find(|link| link.role == role && name::matches(queue.bytes(), &link.queue))
    };
    Ok(roles.iter().find_map(as_role).map(|link| link.index))
}
