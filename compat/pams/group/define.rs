//! Brings a group in line with its initialization file.
//!
//! No step drops a message: hub queues are added and changed but never deleted, and the
//! definitions change last, in one transaction. So a load that is cut short can be repeated.

use std::collections::{HashMap, HashSet};
use std::fs::File;

use super::{
    Confirmation, Group, NameDefinition, Profile, QueueDefinition, QueueKind, numbered_name,
};
use crate::hub::{DEAD_LETTERS, QueueConfig, QueueInfo};
use crate::vms::name;
use crate::{Error, ErrorKind, Result};

const DEAD_LETTER_QUEUE: u16 = super::super::tables::symbols::PAMS_DEAD_LETTER_QUEUE as u16;
/// The library's own hub queues start with these.
const RESERVED_PREFIXES: [&str; 2] = ["DMQ_", "SAF_"];

/// A permanent queue, as the file has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WantedQueue {
    pub name: String,
    pub number: u16,
    pub kind: QueueKind,
    pub owner: u16,
    pub confirmation: Confirmation,
    pub permanently_active: bool,
    /// Zero for no quota.
    pub max_messages: u32,
    pub max_bytes: u32,
}

/// All that a file defines. Numbers and names occur once each, and `names` has the queues' too.
#[derive(Debug, Default)]
pub struct Wanted {
    pub profile: Profile,
    pub queues: Vec<WantedQueue>,
    pub names: Vec<NameDefinition>,
}

/// A permanent queue, as the group has it.
#[derive(Debug, Clone)]
pub struct DefinedQueue {
    pub definition: QueueDefinition,
    /// Empty if it has none.
    pub name: String,
}

/// A group as it stands. The default is one that has no hub yet.
#[derive(Debug, Default)]
pub struct Inventory {
    pub profile: Profile,
    pub queues: Vec<DefinedQueue>,
    pub names: Vec<NameDefinition>,
    pub hub_queues: HashMap<String, QueueInfo>,
}

/// What becomes of a queue in the file.
#[derive(Debug)]
pub struct Step<'a> {
    pub wanted: &'a WantedQueue,
    pub hub_queue: String,
    /// The queue whose messages it takes over.
    pub was: Option<DefinedQueue>,
    /// The hub's queue, if that exists already.
    pub found: Option<QueueInfo>,
}

#[derive(Debug)]
pub struct Plan<'a> {
    pub steps: Vec<Step<'a>>,
    /// Queues that the file no longer has, with the messages that stay in the hub.
    pub left: Vec<(DefinedQueue, u64)>,
}

impl WantedQueue {
    fn configure(&self, config: &mut QueueConfig) {
        config.description.clone_from(&self.name);
        config.max_messages = self.max_messages.into();
        config.max_bytes = self.max_bytes.into();
        config.max_readers = (self.kind != QueueKind::Multireader).into();
    }
}

impl Step<'_> {
    fn definition(&self) -> QueueDefinition {
        QueueDefinition {
            number: self.wanted.number,
            hub_queue: self.hub_queue.clone(),
            kind: self.wanted.kind,
            owner: self.wanted.owner,
            confirmation: self.wanted.confirmation,
            permanently_active: self.wanted.permanently_active,
        }
    }

    fn changes_hub_queue(&self) -> bool {
        self.found.as_ref().is_none_or(|found| {
            let mut config = found.config.clone();
            self.wanted.configure(&mut config);
            config != found.config
        })
    }

    pub fn changes_anything(&self) -> bool {
        let is_same = |was: &DefinedQueue| {
            was.name == self.wanted.name && was.definition == self.definition()
        };
        self.changes_hub_queue() || !self.was.as_ref().is_some_and(is_same)
    }
}

/// The process that has attached a queue, or one of them.
fn reader_of(queue: &QueueInfo) -> Option<u32> {
    queue.readers().next().map(|reader| reader.process_id)
}

fn is_numbered(name: &str) -> bool {
    name.strip_prefix('Q')
        .is_some_and(|rest| !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_digit()))
}

fn is_the_librarys(name: &str) -> bool {
    name == DEAD_LETTERS || RESERVED_PREFIXES.iter().any(|p| name.starts_with(p))
}

fn can_serve(queue: &QueueInfo) -> bool {
    !(queue.deleting || queue.config.temporary || queue.config.replicating)
}

impl Inventory {
    pub fn plan<'a>(&self, wanted: &'a Wanted) -> Result<Plan<'a>> {
        let (earlier, left) = self.pair(&wanted.queues);
        // What left the file keeps its hub queue for now, so that its messages reach no stranger.
        let mut taken = HashSet::from_iter(self.hub_names().map(str::to_owned));
        let mut set_aside = self.set_aside(&taken);
        let mut steps = Vec::new();
        let kept = Vec::from_iter(wanted.queues.iter().zip(&earlier).map(|(queue, was)| {
            let name = match was {
                _ if queue.number == DEAD_LETTER_QUEUE => DEAD_LETTERS,
                Some(was) => &was.definition.hub_queue,
                None => set_aside.remove(queue.name.as_str())?,
            };
            taken.insert(name.to_owned());
            Some(name.to_owned())
        }));
        for ((queue, was), kept) in wanted.queues.iter().zip(earlier).zip(kept) {
            let hub_queue = kept.unwrap_or_else(|| self.free_name(queue, &taken));
            taken.insert(hub_queue.clone());
            let step = Step {
                wanted: queue,
                found: self.hub_queues.get(&hub_queue).cloned(),
                was: was.cloned(),
                hub_queue,
            };
            self.check_not_in_use(&step)?;
            steps.push(step);
        }
        // The library keeps the dead letters whether or not the file lists them.
        let left = left.filter(|queue| !queue.name.is_empty()).map(|queue| {
            let found = self.hub_queues.get(&queue.definition.hub_queue);
            (queue.clone(), found.map_or(0, |found| found.depth))
        });
        let left = left.collect();
        Ok(Plan { steps, left })
    }

    fn hub_names(&self) -> impl Iterator<Item = &str> {
        self.queues.iter().map(|q| q.definition.hub_queue.as_str())
    }

    /// Hub queues that left the file at an earlier load, by the MessageQ name that they had.
    fn set_aside(&self, taken: &HashSet<String>) -> HashMap<&str, &str> {
        let is_ours = |queue: &&QueueInfo| {
            queue.name.starts_with('Q')
                && queue.name[1..].split('_').all(|n| n.parse::<u32>().is_ok())
        };
        let mut queues = Vec::from_iter(self.hub_queues.values().filter(is_ours));
        queues.retain(|queue| can_serve(queue) && !taken.contains(&queue.name));
        queues.sort_by_key(|queue| (queue.depth, &queue.name));
        let pairs = queues.into_iter();
        pairs
            .map(|queue| (queue.config.description.as_str(), queue.name.as_str()))
            .collect()
    }

    /// Finds what each wanted queue was before: by name, or failing that by number. Also gives the rest.
    fn pair(
        &self,
        wanted: &[WantedQueue],
    ) -> (
        Vec<Option<&DefinedQueue>>,
        impl Iterator<Item = &DefinedQueue> + use<'_>,
    ) {
        let mut rest: HashMap<u16, &DefinedQueue> =
            HashMap::from_iter(self.queues.iter().map(|q| (q.definition.number, q)));
        let numbers: HashMap<&str, u16> =
            HashMap::from_iter(rest.iter().map(|(&number, q)| (q.name.as_str(), number)));
        let by_name = |queue: &WantedQueue| {
            let number = *numbers.get(queue.name.as_str())?;
            let movable = number != DEAD_LETTER_QUEUE && queue.number != DEAD_LETTER_QUEUE;
            movable.then(|| rest.remove(&number))?
        };
        let mut earlier = Vec::from_iter(wanted.iter().map(by_name));
        for (queue, was) in wanted.iter().zip(&mut earlier) {
            *was = was.or_else(|| rest.remove(&queue.number));
        }
        let queues = self.queues.iter();
        let rest = queues.filter(move |queue| rest.contains_key(&queue.definition.number));
        (earlier, rest)
    }

    fn free_name(&self, queue: &WantedQueue, taken: &HashSet<String>) -> String {
        let numbered = numbered_name(queue.number);
        let own = name::queue(&queue.name)
            .ok()
            .filter(|own| !is_the_librarys(own) && (*own == numbered || !is_numbered(own)))
            .filter(|own| self.hub_queues.get(own).is_none_or(can_serve));
        // A renumbered queue may still have the plain numbered name, or a former one its messages.
        let spares = (2..).map(|count| format!("{numbered}_{count}"));
        let unused = std::iter::once(numbered.clone())
            .chain(spares)
            .filter(|name| {
                self.hub_queues
                    .get(name)
                    .is_none_or(|q| q.depth == 0 && can_serve(q))
            });
        let mut names = own.into_iter().chain(unused);
        let free = names.find(|name| !taken.contains(name));
        free.expect("the spare names have no end")
    }

    /// A program goes on answering to the number that it attached.
    fn check_not_in_use(&self, step: &Step<'_>) -> Result<()> {
        let WantedQueue { name, number, .. } = step.wanted;
        let refuse = |detail| Err(Error::new(ErrorKind::HubInUse, detail));
        let temporary = self.hub_queues.get(&numbered_name(*number));
        if let Some(process) = temporary.filter(|q| q.config.temporary).and_then(reader_of) {
            return refuse(format!(
                "{name} cannot have number {number} while process {process} has that as a temporary queue"
            ));
        }
        let Some(found) = &step.found else {
            return Ok(());
        };
        if !can_serve(found) {
            return refuse(format!(
                "the hub's queue {}, which {name} needs, is deleted, temporary or replicating",
                found.name
            ));
        }
        match (&step.was, reader_of(found)) {
            (Some(was), Some(process)) if was.definition.number != *number => refuse(format!(
                "{name} cannot go from number {} to {number} while process {process} is attached to it",
                was.definition.number
            )),
            _ => Ok(()),
        }
    }
}

impl Group {
    pub fn inventory(&self) -> Result<Inventory> {
        let hub_queues = self.hub.queues()?.into_iter();
        let hub_queues: HashMap<_, _> = hub_queues.map(|q| (q.name.clone(), q)).collect();
        let names = self.names()?;
        let mut names_of: HashMap<i32, Vec<&[u8]>> = HashMap::new();
        for name in &names {
            names_of
                .entry(name.address.all())
                .or_default()
                .push(&name.name);
        }
        let queues = self.queues()?.into_iter().map(|definition| {
            // Of several names, the queue's own is the one that describes the hub's queue.
            let found = hub_queues.get(&definition.hub_queue);
            let description = found.map(|found| found.config.description.as_bytes());
            let address = i32::from(definition.number);
            let names = names_of.get(&address).map_or(&[][..], Vec::as_slice);
            let own = names.iter().find(|&&name| Some(name) == description);
            let name = own.or(names.first()).copied().unwrap_or_default();
            DefinedQueue {
                name: String::from_utf8_lossy(name).into(),
                definition,
            }
        });
        Ok(Inventory {
            profile: self.profile()?,
            queues: queues.collect(),
            names,
            hub_queues,
        })
    }

    /// `HubInUse`, with nothing changed, if a program holds a number that would change hands.
    pub fn define<'a>(&self, wanted: &'a Wanted) -> Result<Plan<'a>> {
        // Two loads at once would each remove only what it had seen.
        let folder = self.hub.info()?.container;
        let _turn = File::open(&folder)
            .and_then(|folder| folder.lock().map(|()| folder))
            .map_err(|cause| Error::io(format_args!("lock {}", folder.display()), &cause))?;
        let before = self.inventory()?;
        let plan = before.plan(wanted)?;
        let (existing, new): (Vec<_>, Vec<_>) = plan.steps.iter().partition(|s| s.found.is_some());
        for step in new {
            let mut config = QueueConfig::default();
            step.wanted.configure(&mut config);
            self.hub.add_queue(&step.hub_queue, &config)?;
        }
        for step in existing.iter().filter(|step| step.changes_hub_queue()) {
            let configure = |config: &mut _| step.wanted.configure(config);
            self.hub.modify_queue(&step.hub_queue, configure)?;
        }

        let mut transaction = self.hub.transaction();
        for queue in &before.queues {
            queue.definition.remove(&mut transaction)?;
        }
        for name in &before.names {
            name.remove(&mut transaction)?;
        }
        wanted.profile.store(&mut transaction)?;
        for step in &plan.steps {
            step.definition().store(&mut transaction)?;
        }
        for name in &wanted.names {
            name.store(&mut transaction)?;
        }
        transaction.commit()?;
        self.hub.sync()?;
        Ok(plan)
    }
}
