//! The key-value record as a damaged journal has it: which values and definitions still count.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use crate::journal::record::Put;
use crate::message::Properties;
use crate::queue::definition::{Definition, check_queue_name};
use crate::queue::records::{MAX_VALUE_BYTES, QUEUE_ID, Space};

/// A space, and a key in it.
pub type Key = (u16, Vec<u8>);

/// The latest definition that the journal has for a queue id.
pub struct Defined {
    pub sequence: u64,
    pub name: String,
    pub definition: Definition,
    /// It was replaced, by one that this finding says is damaged.
    pub outdated: Option<usize>,
}

#[derive(Default)]
pub struct Values {
    /// Those that no sound record has removed, by sequence number.
    live: BTreeMap<u64, (Key, Option<u64>)>,
    /// By queue id, deleted queues included.
    pub defined: HashMap<u64, Defined>,
    /// Keys that were removed together with the setting of a damaged value, and that finding.
    pub replaced: Vec<(Key, usize)>,
}

fn definition_in(put: &Put<'_>, key: &[u8]) -> Option<(String, Definition)> {
    let name = String::from_utf8(key.to_vec())
        .ok()
        .filter(|name| check_queue_name(name).is_ok())?;
    let definition = Definition::decode(put.body)?;
    let is_possible = definition.id > QUEUE_ID
        && !definition.config.temporary
        && definition.config.check().is_ok();
    is_possible.then_some((name, definition))
}

impl Values {
    pub fn can_hold(put: &Put<'_>) -> bool {
        Properties::decode(put.properties).is_some_and(|properties| {
            (1..=255).contains(&properties.message_id.len())
                && put.body.len() <= MAX_VALUE_BYTES
                && properties.expires.is_none()
                && (properties.message_type != Space::Queues as u16
                    || definition_in(put, properties.message_id).is_some())
        })
    }

    pub fn put(&mut self, put: &Put<'_>) {
        let properties = Properties::decode(put.properties).unwrap_or_default();
        let (sequence, mut id) = (put.header.sequence, None);
        if properties.message_type == Space::Queues as u16
            && let Some((name, definition)) = definition_in(put, properties.message_id)
        {
            id = Some(definition.id);
            if self
                .defined
                .get(&definition.id)
                .is_none_or(|known| known.sequence < sequence)
            {
                self.defined.insert(
                    definition.id,
                    Defined {
                        sequence,
                        name,
                        definition,
                        outdated: None,
                    },
                );
            }
        }
        self.live.insert(
            sequence,
            (
                (properties.message_type, properties.message_id.to_vec()),
                id,
            ),
        );
    }

    /// `damaged` is the finding, if the same record sets a value that cannot be read.
    pub fn remove(&mut self, sequences: Range<u64>, damaged: Option<usize>) {
        while let Some((&sequence, _)) = self.live.range(sequences.clone()).next() {
            let (Some((key, id)), Some(finding)) = (self.live.remove(&sequence), damaged) else {
                continue;
            };
            match id.and_then(|id| self.defined.get_mut(&id)) {
                Some(defined) if defined.sequence == sequence => defined.outdated = Some(finding),
                Some(_) => {}
                None => self.replaced.push((key, finding)),
            }
        }
    }

    /// The latest of each key that is not a queue's name, by sequence number.
    pub fn plain(&self) -> HashMap<&Key, u64> {
        let plain = self.live.iter().filter(|(_, (_, id))| id.is_none());
        plain.map(|(&sequence, (key, _))| (key, sequence)).collect()
    }

    /// The queues that exist, by id, and whether any had to give way to another. A name or number
    /// is used again only after a deletion, so the older of two is a deleted one.
    pub fn queues(&self, lost_any: bool) -> (HashMap<u64, &Defined>, bool) {
        let is_current = |defined: &&Defined| {
            self.live.contains_key(&defined.sequence) || lost_any && defined.outdated.is_some()
        };
        let mut current: Vec<_> = self.defined.values().filter(is_current).collect();
        current.sort_by_key(|defined| (std::cmp::Reverse(defined.sequence), defined.definition.id));
        let (mut names, mut numbers) = (HashSet::new(), HashSet::new());
        current.retain(|defined| {
            names.insert(&defined.name) && numbers.insert(defined.definition.number)
        });
        let clashed = self.live.values().filter(|(_, id)| id.is_some()).count()
            > current
                .iter()
                .filter(|defined| self.live.contains_key(&defined.sequence))
                .count();
        (
            current
                .into_iter()
                .map(|defined| (defined.definition.id, defined))
                .collect(),
            clashed,
        )
    }
}
