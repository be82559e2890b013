//! Reading a backlog's bodies many to a system call.

use super::Journal;
use super::record::Position;

const BYTES: u64 = 64 << 10;

/// A stretch of the journal that was on disk when it was read, and so cannot have changed.
#[derive(Default)]
pub struct ReadAhead {
    start: Position,
    bytes: Vec<u8>,
    last_asked: Position,
}

impl ReadAhead {
    /// `None` if reading ahead would not pay or has failed. The caller then reads just what it needs.
    pub fn get(&mut self, journal: &Journal, position: Position, bytes: usize) -> Option<&[u8]> {
        let step = position.0.wrapping_sub(self.last_asked.0);
        self.last_asked = position;
        if self.held(position, bytes).is_none()
            && (1..BYTES / 4).contains(&step)
            && position.plus(bytes) <= journal.durable()
        {
            self.fill(journal, position);
        }
        self.held(position, bytes)
    }

    fn held(&self, position: Position, bytes: usize) -> Option<&[u8]> {
        let offset = position.0.checked_sub(self.start.0)?;
        self.bytes.get(offset as usize..)?.get(..bytes)
    }

    fn fill(&mut self, journal: &Journal, start: Position) {
        let on_disk = journal.durable().0.saturating_sub(start.0);
        self.start = start;
        let read = journal.with_segment(start.segment(), "read", |file| {
            let in_file = file.size()?.saturating_sub(start.offset());
            self.bytes
                .resize(BYTES.min(on_disk).min(in_file) as usize, 0);
            file.read(start.offset(), &mut self.bytes)
        });
        if read.is_err() {
            self.bytes.clear();
        }
    }
}
