//! Writing a dump file, which may be about to hold the only copy of its messages.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use iqr::hub::Message;

use crate::failure::{Failure, Outcome, Status, notice};
use crate::output::{self, Output};

pub struct DumpWriter {
    file: File,
    path: PathBuf,
    /// Of a regular file: where its last whole line ends.
    length: Option<u64>,
    pub is_standard_output: bool,
}

impl DumpWriter {
    /// `-` is standard output. A file that has anything in it is never overwritten.
    pub fn open(path: &Path, appends: bool) -> Outcome<Self> {
        let failed = |cause| Failure::io(format_args!("write {}", path.display()), &cause);
        let (mut standard, existing) = (Output::standard()?, path.metadata().ok());
        let identity = |file: &std::fs::Metadata| (file.dev(), file.ino());
        let of_output = standard.file().ok().and_then(|file| file.metadata().ok());
        let is_standard_output = path.as_os_str() == "-"
            || existing.is_some()
                && existing.as_ref().map(identity) == of_output.as_ref().map(identity);
        // Opening a pipe for reading too would hide that nobody reads it.
        let is_regular = !is_standard_output && existing.is_none_or(|it| it.is_file());
        let file = match is_standard_output {
            true => standard.file()?.try_clone(),
            false => OpenOptions::new()
                .read(is_regular)
                .append(true)
                .create(true)
                .mode(0o600)
                .open(path),
        };
        let mut writer = Self {
            file: file.map_err(failed)?,
            path: path.into(),
            length: None,
            is_standard_output,
        };
        if is_regular {
            writer.length = Some(writer.take_over(appends)?);
            output::sync_name(path).map_err(failed)?;
        }
        Ok(writer)
    }

    fn failed(&self, cause: &io::Error) -> Failure {
        match self.is_standard_output {
            true => Failure::io("write to standard output", cause),
            false => Failure::io(format_args!("write {}", self.path.display()), cause),
        }
    }

    /// Gives the file's length.
    fn take_over(&mut self, appends: bool) -> Outcome<u64> {
        let path = self.path.display().to_string();
        if matches!(self.file.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
            let cause = format!("another dqit is writing {path}");
            return Err(Failure::new(Status::FullOrInUse, cause));
        }
        let length = self.file.metadata().map_err(|it| self.failed(&it))?.len();
        let refuse = |cause| Err(Failure::new(Status::Failed, cause));
        match length {
            0 => Ok(0),
            _ if !appends => refuse(format!(
                "{path} exists; give /ADD to append to it, or another name"
            )),
            _ if !self.is_dump().map_err(|it| self.failed(&it))? => {
                refuse(format!("{path} is not a dump file; give another name"))
            }
            _ => self.end_last_line(length).map_err(|it| self.failed(&it)),
        }
    }

    fn is_dump(&self) -> io::Result<bool> {
        let mut start = [0; 64];
        let count = self.file.read_at(&mut start, 0)?;
        let start = &start[..count];
        let start = start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(start);
        Ok(start
            .trim_ascii_start()
            .first()
            .is_none_or(|&it| it == b'{'))
    }

    /// A writer that was killed leaves a part of a line, whose message it never acknowledged.
    fn end_last_line(&mut self, length: u64) -> io::Result<u64> {
        let (mut start, mut piece) = (length, vec![0; 64 << 10]);
        while start > 0 {
            let count = start.min(piece.len() as u64);
            let piece = &mut piece[..count as usize];
            self.file.read_exact_at(piece, start - count)?;
            let after_end = piece.iter().rposition(|&it| it == b'\n').map(|at| at + 1);
            start = start - count + after_end.unwrap_or(0) as u64;
            if after_end.is_some() {
                break;
            }
        }
        let mut last = vec![0; (length - start) as usize];
        self.file.read_exact_at(&mut last, start)?;
        let last = last.trim_ascii();
        let parsed = serde_json::from_slice::<serde_json::Value>(last);
        let is_torn = last.starts_with(b"{") && parsed.is_err_and(|cause| cause.is_eof());
        if is_torn {
            self.file.set_len(start)?;
            let path = self.path.display();
            notice(format_args!("dqit: cut an unfinished line off {path}"));
            return Ok(start);
        }
        if start < length {
            self.file.write_all(b"\n")?;
        }
        Ok(length + u64::from(start < length))
    }

    /// In a file they are on disk on return.
    pub fn save(&mut self, queue: &str, messages: &[Message]) -> Outcome {
        let lines = String::from_iter(messages.iter().map(|it| super::line(queue, it, None)));
        let saved = self
            .file
            .write_all(lines.as_bytes())
            .and_then(|()| output::sync_if_file(&self.file));
        match (&saved, &mut self.length) {
            (Ok(()), Some(length)) => *length += lines.len() as u64,
            // Their messages stay on the queue, and would otherwise be there twice.
            (Err(_), Some(length)) => drop(self.file.set_len(*length)),
            (_, None) => {}
        }
        saved.map_err(|cause| self.failed(&cause))
    }
}
