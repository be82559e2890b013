//! What is on the disk, what is on its way there, and what a power cut could make of the two.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use fastrand::Rng;

use crate::journal::disk::SECTOR_BYTES;

/// A file as of its last sync, and the changes since.
#[derive(Clone, Default)]
pub struct Stored {
    durable: Arc<Vec<u8>>,
    /// Of `durable`.
    hash: Arc<OnceLock<u64>>,
    writes: Vec<(usize, Arc<[u8]>)>,
    sizes: Vec<usize>,
}

/// How much of the unsynced data gets through.
#[derive(Clone, Copy)]
enum Luck {
    Nothing,
    Everything,
    SomeWrites,
    SomeSectors,
    MostSectors,
    /// Each sector may also be torn at any byte, and keep either end.
    SomeBytes,
}

impl Luck {
    fn draw(rng: &mut Rng) -> Self {
        use Luck::*;
        let all = [
            Nothing,
            Everything,
            SomeWrites,
            SomeSectors,
            MostSectors,
            SomeBytes,
            SomeBytes,
        ];
        all[rng.usize(..all.len())]
    }

    fn part_of(self, sector: Range<usize>, rng: &mut Rng) -> Option<Range<usize>> {
        match self {
            Self::Nothing => None,
            Self::Everything | Self::SomeWrites => Some(sector),
            Self::SomeSectors => rng.bool().then_some(sector),
            Self::MostSectors => (rng.u8(..8) != 0).then_some(sector),
            Self::SomeBytes => Some(match (rng.u8(..3), rng.usize(sector.clone())) {
                (0, tear) => sector.start..tear,
                (1, tear) => tear..sector.end,
                _ => sector,
            }),
        }
    }
}

impl Stored {
    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        self.writes.push((offset, bytes.into()));
    }

    pub fn resize(&mut self, size: usize) {
        self.sizes.push(size);
    }

    pub fn size(&self) -> usize {
        self.sizes.last().copied().unwrap_or(self.durable.len())
    }

    fn with_luck(&self, luck: Luck, size: usize, rng: &mut Rng) -> Arc<Vec<u8>> {
        if self.writes.is_empty() && size == self.durable.len() {
            return self.durable.clone();
        }
        let (mut bytes, sector_bytes) = (self.durable.to_vec(), SECTOR_BYTES as usize);
        bytes.resize(size, 0);
        for (offset, written) in &self.writes {
            if matches!(luck, Luck::SomeWrites) && rng.bool() {
                continue;
            }
            let (mut at, end) = (*offset, size.min(offset + written.len()));
            while at < end {
                let next = end.min((at + 1).next_multiple_of(sector_bytes));
                if let Some(part) = luck.part_of(at..next, rng) {
                    bytes[part.clone()]
                        .copy_from_slice(&written[part.start - offset..part.end - offset]);
                }
                at = next;
            }
        }
        bytes.into()
    }

    /// What a reader finds once the clean pages have left the cache.
    pub fn uncached(&self) -> Arc<Vec<u8>> {
        self.with_luck(Luck::Everything, self.size(), &mut Rng::with_seed(0))
    }

    /// How many writes a sync that starts now is bound to cover.
    pub fn unsynced_writes(&self) -> usize {
        self.writes.len()
    }

    pub fn sync(&mut self, covered_writes: usize) {
        let later = self.writes.split_off(covered_writes);
        *self = Self {
            writes: later,
            ..self.holding(self.uncached())
        };
    }

    /// Some of the data gets through, and the rest is never tried again.
    pub fn fail_sync(&mut self, rng: &mut Rng) {
        let durable = self.with_luck(Luck::draw(rng), self.size(), rng);
        *self = self.holding(durable);
    }

    fn after_power_cut(&self, rng: &mut Rng) -> Self {
        let size = *self
            .sizes
            .get(rng.usize(..=self.sizes.len()))
            .unwrap_or(&self.durable.len());
        self.holding(self.with_luck(Luck::draw(rng), size, rng))
    }

    fn holding(&self, durable: Arc<Vec<u8>>) -> Self {
        let hash = if Arc::ptr_eq(&durable, &self.durable) {
            self.hash.clone()
        } else {
            Arc::default()
        };
        Self {
            durable,
            hash,
            ..Self::default()
        }
    }
}

/// A folder and its files. Cloning one copies none of their bytes.
#[derive(Clone, Default)]
pub struct Platter {
    pub files: BTreeMap<u64, Stored>,
    /// The file that each name led to at the folder's last sync, and after each change since.
    names: BTreeMap<Arc<str>, Vec<Option<u64>>>,
}

impl Platter {
    pub fn find(&self, name: &str) -> Option<u64> {
        *self.names.get(name)?.last()?
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names
            .keys()
            .map(|name| &**name)
            .filter(|name| self.find(name).is_some())
    }

    pub fn point(&mut self, name: &str, file: Option<u64>) {
        self.names
            .entry(name.into())
            .or_insert_with(|| vec![None])
            .push(file);
    }

    pub fn sync_folder(&mut self) {
        self.names.retain(|_, history| {
            history.drain(..history.len() - 1);
            history[0].is_some()
        });
    }

    /// Leaves out the files that no name can lead to any more.
    pub fn snapshot(&self) -> Self {
        let named = self.names.values().flatten().flatten();
        Self {
            files: named
                .map(|file| (*file, self.files[file].clone()))
                .collect(),
            names: self.names.clone(),
        }
    }

    /// Each name, each size and each piece of data has its own luck. So half of a rename may
    /// happen, and leave two names on one file.
    pub fn after_power_cut(&self, rng: &mut Rng) -> Self {
        let mut left = Self::default();
        for (name, history) in &self.names {
            if let Some(file) = history[rng.usize(..history.len())] {
                left.names.insert(name.clone(), vec![Some(file)]);
                left.files
                    .entry(file)
                    .or_insert_with(|| self.files[&file].after_power_cut(rng));
            }
        }
        left
    }

    /// Of the names and the durable bytes. A CRC would not do: it is the same for any two sound
    /// headers, since each ends in its own.
    pub fn fingerprint(&self) -> u64 {
        let hashes = self.names().map(|name| {
            let file = &self.files[&self.find(name).unwrap()];
            (name, *file.hash.get_or_init(|| hash_of(&file.durable)))
        });
        hash_of(hashes.collect::<Vec<_>>())
    }
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
