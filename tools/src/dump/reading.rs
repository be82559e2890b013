//! Reading a dump file.

use std::path::Path;

use super::Letter;
use crate::failure::{Failure, Outcome, Status};
use crate::traffic::Input;

/// The longest body, with every byte escaped as two, and its other fields.
const MAX_LINE_BYTES: u64 = 256 << 20;

pub struct DumpReader {
    pub input: Input,
    line: Vec<u8>,
}

impl DumpReader {
    pub fn open(path: &Path) -> Outcome<Self> {
        Ok(Self {
            input: Input::of_text(path)?,
            line: Vec::new(),
        })
    }

    pub fn next_letter(&mut self) -> Outcome<Option<Letter>> {
        // What a wrong kind of file shows at once must not cost a read to its first line end.
        let is_object = |start: &[u8]| start.trim_ascii_start().first().is_none_or(|&b| b == b'{');
        while self
            .input
            .next_line(&mut self.line, MAX_LINE_BYTES, is_object)?
        {
            if self.line.trim_ascii().is_empty() {
                continue;
            }
            return super::parse(&self.line).map(Some).map_err(|cause| {
                Failure::new(Status::Failed, format!("{}: {cause}", self.input.place()))
            });
        }
        Ok(None)
    }
}
