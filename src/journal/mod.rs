//! The write-ahead log that every process of a hub appends to.
//!
//! Its positions and locks live in the region; its bytes reach the disk through [`disk::Disk`].

mod append;
pub mod compose;
pub mod disk;
mod files;
pub mod manifest;
mod operation;
mod read_ahead;
pub mod record;
pub mod recovery;
mod room;
pub mod scan;
mod segments;
#[cfg(test)]
pub mod simulated_disk;
mod sync;
pub mod witness;

use std::io;
use std::sync::{Arc, Mutex, OnceLock};

pub use append::{NOTED_TALLIES, Tally};
use disk::{Disk, DiskFile};
use manifest::{Limits, Manifest, segment_name};
pub use read_ahead::ReadAhead;
use record::Position;
pub use room::Need;
pub use segments::{create, standard_segment_bytes};

use crate::region::Region;
use crate::region::layout::JournalState;
use crate::sys::{kept, process};
use crate::{Error, ErrorKind, Result};

const OPEN_SEGMENTS: usize = 4;

pub struct Journal {
    region: Arc<Region>,
    disk: Arc<dyn Disk>,
    pub limits: Limits,
    open_segments: Mutex<Vec<(u32, Arc<dyn DiskFile>)>>,
    witness: OnceLock<Arc<dyn DiskFile>>,
}

pub fn damaged(disk: &dyn Disk, name: &str, what: impl std::fmt::Display) -> Error {
    let detail = format!(
        "{} is damaged: {what}; nothing was changed: `iqr verify` names all the damage, and `iqr salvage` saves the rest",
        disk.folder().join(name).display()
    );
    Error::new(ErrorKind::ContainerDamaged, detail)
}

fn io_error(disk: &dyn Disk, verb: &str, name: &str, cause: &io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::NotFound => damaged(disk, name, "it is missing"),
        io::ErrorKind::UnexpectedEof => damaged(disk, name, "it is cut short"),
        _ => Error::io(
            format_args!("{verb} {}", disk.folder().join(name).display()),
            cause,
        ),
    }
}

impl Journal {
    pub fn new(region: Arc<Region>, disk: Arc<dyn Disk>, limits: Limits) -> Self {
        Self {
            region,
            disk,
            limits,
            open_segments: Mutex::default(),
            witness: OnceLock::new(),
        }
    }

    #[inline]
    pub fn state(&self) -> &JournalState {
        &self.region.header().journal
    }

    pub fn disk(&self) -> &dyn Disk {
        &*self.disk
    }

    pub fn manifest(&self) -> Result<Manifest> {
        Manifest::load(self.disk())
    }

    pub fn end(&self) -> Position {
        Position(self.state().append.end.get())
    }

    pub fn durable(&self) -> Position {
        Position(self.state().sync.durable.get())
    }

    fn open_segment(&self, number: u32) -> io::Result<Arc<dyn DiskFile>> {
        if kept::has_own_descriptors() {
            return self.disk.open(&segment_name(number));
        }
        let mut open = process::lock(&self.open_segments);
        if let Some((_, file)) = open.iter().find(|(known, _)| *known == number) {
            return Ok(file.clone());
        }
        let file = self.disk.open(&segment_name(number))?;
        open.truncate(OPEN_SEGMENTS - 1);
        open.insert(0, (number, file.clone()));
        Ok(file)
    }

    fn with_segment<T>(
        &self,
        number: u32,
        verb: &str,
        action: impl FnOnce(&(dyn DiskFile + 'static)) -> io::Result<T>,
    ) -> Result<T> {
        let result = self.open_segment(number).and_then(|file| action(&*file));
        result.map_err(|cause| io_error(self.disk(), verb, &segment_name(number), &cause))
    }

    pub fn read(&self, position: Position, bytes: usize) -> Result<Vec<u8>> {
        self.with_segment(position.segment(), "read", |file| {
            file.read_vec(position.offset(), bytes)
        })
    }

    pub fn damaged_at(&self, position: Position, what: &str) -> Error {
        damaged(
            self.disk(),
            &segment_name(position.segment()),
            format_args!("{what} at byte {}", position.offset()),
        )
    }
}
