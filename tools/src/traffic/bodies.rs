//! The bodies that a command line gives: its arguments, its files, or else what standard input has.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Input;
use crate::failure::Outcome;
use crate::input_file::read_body;

pub struct Bodies<'a> {
    pub texts: &'a [OsString],
    pub files: &'a [PathBuf],
    /// Those on standard input end with a zero byte, and are not lines.
    pub end_with_zero: bool,
}

impl Bodies<'_> {
    pub fn are_on_input(&self) -> bool {
        self.texts.is_empty() && self.files.is_empty()
    }

    pub fn are_typed(&self) -> bool {
        self.are_on_input() && io::stdin().is_terminal()
    }

    pub fn are_from_pipe(&self) -> Outcome<bool> {
        Ok(self.are_on_input() && !self.are_typed() && !Input::open(Path::new("-"))?.can_rewind())
    }

    /// Empty lines are passed over. `take` is told whether the next may be long in coming.
    pub fn each(&self, limit: u64, mut take: impl FnMut(&[u8], bool) -> Outcome) -> Outcome {
        for text in self.texts {
            take(text.as_bytes(), false)?;
        }
        for file in self.files {
            take(&read_body(file, limit)?, false)?;
        }
        if !self.are_on_input() {
            return Ok(());
        }
        let (path, mut body) = (Path::new("-"), Vec::new());
        if self.end_with_zero {
            let mut input = Input::open(path)?;
            while input.next_record(&mut body, 0, limit)? {
                take(&body, input.may_wait_for(0))?;
            }
            return Ok(());
        }
        let mut input = Input::of_text(path)?;
        while input.next_line(&mut body, limit, |_| true)? {
            if !body.is_empty() {
                take(&body, input.may_wait_for(b'\n'))?;
            }
        }
        Ok(())
    }
}
