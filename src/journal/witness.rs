//! The file `synced`, which says how far the journal is on disk.
//!
//! Nothing in the journal vouches for its last sync, so damage there would pass for a torn write,
//! and zeros for a clean end. This is written after each sync and is itself never synced: it may
//! be behind, torn or missing, but it is never ahead.

use super::Journal;
use super::disk::Disk;
use super::record::Position;
use crate::codec::{Decoder, Encoder, ShortBytes};

pub const NAME: &str = "synced";
pub const BYTES: usize = 12;

pub fn encode(position: Position) -> ShortBytes {
    let mut bytes = ShortBytes::new();
    bytes
        .u64(position.0)
        .u32(crc32fast::hash(&position.0.to_le_bytes()));
    bytes
}

pub fn load(disk: &dyn Disk) -> Option<Position> {
    let bytes = disk.open(NAME).ok()?.read_vec(0, BYTES).ok()?;
    let position = Position(Decoder(&bytes).u64()?);
    (*encode(position) == *bytes).then_some(position)
}

impl Journal {
    /// Makes the file if there is none. The hub works without one.
    pub(super) fn begin_witness(&self, durable: Position) {
        if self.disk.open(NAME).is_err() {
            let _ = self.disk.create(NAME);
        }
        self.witness(durable);
    }

    /// Only after a sync that succeeded, and under its lock.
    pub(super) fn witness(&self, durable: Position) {
        let file = self.witness.get().or_else(|| {
            let opened = self.disk.open(NAME).ok()?;
            Some(self.witness.get_or_init(|| opened))
        });
        if let Some(file) = file {
            let _ = file.write(0, &encode(durable));
        }
    }
}
