//! An open object, and the table of a connection's handles.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::admin::{Family, Kind, Object};
use super::headers::Address;
use super::host::Host;
use super::inlet::Inlet;
use super::outlet::Outlet;
use super::putting::Shortcut;
use super::reason::{Outcome, Reason, require};
use super::resolution::{Ends, Path};
use super::tables::*;

const SLOT_BITS: u32 = 16;

pub struct Handle {
    pub options: i32,
    pub family: Family,
    /// The definition that inquiries go to.
    pub name: String,
    /// What was resolved, for input, browsing or output.
    pub binding: Option<Binding>,
    pub outlet: Option<Arc<Outlet>>,
    pub shortcut: Option<Box<Shortcut>>,
    pub inlet: Option<Inlet>,
    /// It made the temporary queue, which goes when it closes.
    pub is_creator: bool,
    /// Of the definitions, when they were last looked at.
    pub version: u64,
    /// Why it is good for nothing but closing.
    pub fault: Option<Reason>,
}

pub struct Binding {
    pub address: Address,
    pub queue_id: u64,
    pub ends: Ends,
}

#[derive(Default)]
pub struct Handles {
    slots: Vec<Option<(i32, Box<Handle>)>>,
    count: usize,
}

impl Binding {
    pub fn new(host: &Host, address: Address, path: &Path) -> Self {
        Self {
            address,
            queue_id: path.queue_id(),
            ends: path.ends(&host.manager),
        }
    }
}

impl Handle {
    #[inline(always)]
    pub fn refresh(&mut self, host: &Host) -> Outcome<()> {
        if self.version == host.version {
            Ok(())
        } else {
            self.resolve_again(host)
        }
    }

    #[cold]
    fn resolve_again(&mut self, host: &Host) -> Outcome<()> {
        self.fault.map_or(Ok(()), Err)?;
        self.shortcut = None;
        if let Some(binding) = &self.binding {
            let path = match Path::to(&host.manager, &binding.address) {
                Err(passing @ Reason(MQRC_RESOURCE_PROBLEM | MQRC_OBJECT_DAMAGED)) => {
                    return Err(passing);
                }
                path => path.ok(),
            };
            let is_same = |path: &Path| {
                path.queue_id() == binding.queue_id
                    && path.ends(&host.manager).destination == binding.ends.destination
            };
            let Some(path) = path.filter(is_same) else {
                let queue = host
                    .hub()
                    .queue_info(&super::text::text_of(&binding.ends.local.queue));
                let is_there =
                    queue.is_ok_and(|queue| queue.id == binding.queue_id && !queue.deleting);
                return Err(*self.fault.insert(Reason(if is_there {
                    MQRC_OBJECT_CHANGED
                } else {
                    MQRC_Q_DELETED
                })));
            };
            if let Some(outlet) = &mut self.outlet {
                *outlet = Arc::new(Outlet::with(outlet.writer.clone(), host, &path));
            }
            if let Some(inlet) = &mut self.inlet {
                inlet.follow(host, &path)?;
            }
        }
        self.version = host.version;
        Ok(())
    }

    /// As it is now.
    pub fn object(&self, host: &Host) -> Outcome<Object> {
        let gone = if self.family == Family::Queue {
            MQRC_Q_DELETED
        } else {
            MQRC_OBJECT_CHANGED
        };
        let object = host
            .manager
            .find(self.family, &self.name)?
            .ok_or(Reason(gone))?;
        require(object.kind != Kind::Model, MQRC_OBJECT_CHANGED).map(|()| object)
    }
}

impl Handles {
    pub fn check_room(&self, host: &Host) -> Outcome<()> {
        require(
            self.count < host.settings.max_handles.min(1 << SLOT_BITS),
            MQRC_HANDLE_NOT_AVAILABLE,
        )
    }

    /// The number is unlike those of recent handles, of this connection or another.
    pub fn insert(&mut self, handle: Handle) -> i32 {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let slot = self
            .slots
            .iter()
            .position(Option::is_none)
            .unwrap_or_else(|| {
                self.slots.push(None);
                self.slots.len() - 1
            });
        let serial = COUNT.fetch_add(1, Ordering::Relaxed) % (i32::MAX as u32 >> SLOT_BITS) + 1;
        let number = (serial << SLOT_BITS | slot as u32) as i32;
        self.slots[slot] = Some((number, Box::new(handle)));
        self.count += 1;
        number
    }

    #[inline(always)]
    pub fn get(&mut self, number: i32) -> Outcome<&mut Handle> {
        match self.slots.get_mut(number as u16 as usize) {
            Some(Some((known, handle))) if *known == number => Ok(handle),
            _ => Err(Reason(MQRC_HOBJ_ERROR)),
        }
    }

    pub fn remove(&mut self, number: i32) -> Option<Handle> {
        let (_, handle) = self
            .slots
            .get_mut(number as u16 as usize)?
            .take_if(|(known, _)| *known == number)?;
        self.count -= 1;
        Some(*handle)
    }

    pub fn take_all(&mut self) -> Vec<Handle> {
        let slots = std::mem::take(self).slots;
        slots
            .into_iter()
            .flatten()
            .map(|(_, handle)| *handle)
            .collect()
    }
}
