//! A file or a pipe, a line at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::os::fd::AsFd;
use std::path::Path;

use crate::failure::{Failure, Outcome, Status};

const MARK: &[u8] = b"\xef\xbb\xbf";
const MAX_UTF16_BYTES: u64 = 1 << 30;

trait Stream: Read + Seek {}

impl<T: Read + Seek> Stream for T {}

pub struct Input {
    name: String,
    stream: BufReader<Box<dyn Stream>>,
    /// Of a regular file: where to read it again from.
    start: Option<u64>,
    number: u64,
}

impl Input {
    /// `-` is standard input.
    pub fn open(path: &Path) -> Outcome<Self> {
        let (name, file) = match path.as_os_str() == "-" {
            true => {
                let descriptor = io::stdin().as_fd().try_clone_to_owned();
                ("standard input".into(), descriptor.map(File::from))
            }
            false => (path.display().to_string(), File::open(path)),
        };
        let mut file = file.map_err(|cause| Failure::io(format_args!("read {name}"), &cause))?;
        let is_regular = file.metadata().is_ok_and(|it| it.is_file());
        Ok(Self {
            name,
            start: file.stream_position().ok().filter(|_| is_regular),
            stream: BufReader::with_capacity(64 << 10, Box::new(file)),
            number: 0,
        })
    }

    /// Also takes UTF-16, which Windows writes.
    pub fn of_text(path: &Path) -> Outcome<Self> {
        let mut input = Self::open(path)?;
        if matches!(input.peek()?, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            let mut bytes = Vec::new();
            let mut limited = input.stream.by_ref().take(MAX_UTF16_BYTES + 1);
            limited
                .read_to_end(&mut bytes)
                .map_err(|it| input.failed(&it))?;
            if bytes.len() as u64 > MAX_UTF16_BYTES {
                let cause = format!("{} has over 1 GiB of UTF-16; save it as UTF-8", input.name);
                return Err(Failure::new(Status::Failed, cause));
            }
            let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
            input.stream = BufReader::new(Box::new(Cursor::new(text)));
            input.start = Some(0);
        }
        Ok(input)
    }

    fn failed(&self, cause: &io::Error) -> Failure {
        Failure::io(format_args!("read {}", self.name), cause)
    }

    fn peek(&mut self) -> Outcome<&[u8]> {
        if let Err(cause) = self.stream.fill_buf() {
            return Err(self.failed(&cause));
        }
        Ok(self.stream.buffer())
    }

    /// Names the last line that was read.
    pub fn place(&self) -> String {
        format!("line {} of {}", self.number, self.name)
    }

    pub fn can_rewind(&self) -> bool {
        self.start.is_some()
    }

    pub fn rewind(&mut self) -> Outcome {
        self.number = 0;
        let sought = self
            .stream
            .seek(io::SeekFrom::Start(self.start.unwrap_or(0)));
        sought.map(drop).map_err(|cause| self.failed(&cause))
    }

    /// Whether reading up to the next `end`, past any blank lines, may have to wait for a writer.
    pub fn may_wait_for(&self, end: u8) -> bool {
        let is_blank =
            |byte: &&u8| byte.is_ascii_whitespace() || **byte == 0x1a || MARK.contains(byte);
        let mut waiting = self.stream.buffer().iter().skip_while(is_blank);
        !self.can_rewind() && !waiting.any(|&byte| byte == end)
    }

    /// Up to `end`, which is left out. False when there is no more.
    pub fn next_record(&mut self, record: &mut Vec<u8>, end: u8, limit: u64) -> Outcome<bool> {
        let is_there = self.read_until(record, end, limit)?;
        self.check_length(record, limit).map(|()| is_there)
    }

    /// At most one byte more than `limit`.
    fn read_until(&mut self, record: &mut Vec<u8>, end: u8, limit: u64) -> Outcome<bool> {
        record.clear();
        self.number += 1;
        let read = self.stream.by_ref().take(limit + 1).read_until(end, record);
        let count = read.map_err(|cause| self.failed(&cause))?;
        record.pop_if(|last| *last == end);
        Ok(count > 0)
    }

    fn check_length(&self, record: &[u8], limit: u64) -> Outcome {
        if record.len() as u64 > limit {
            let cause = format!("{} is longer than {limit} bytes", self.place());
            return Err(Failure::new(Status::Failed, cause));
        }
        Ok(())
    }

    /// Without a byte order mark, a carriage return at the end, or DOS's mark of the file's end.
    /// If `may_go_on` says no to the line's start, no more is read than that.
    pub fn next_line(
        &mut self,
        line: &mut Vec<u8>,
        limit: u64,
        may_go_on: impl Fn(&[u8]) -> bool,
    ) -> Outcome<bool> {
        // Files that were joined keep their marks.
        if self.peek()?.starts_with(MARK) {
            self.stream.consume(MARK.len());
        }
        let start = self.peek()?;
        if !may_go_on(start) && !start.contains(&b'\n') {
            *line = start.to_vec();
            self.stream.consume(line.len());
            self.number += 1;
        } else if !self.read_until(line, b'\n', limit + 1)? {
            return Ok(false);
        }
        line.pop_if(|last| *last == b'\r');
        self.check_length(line, limit)?;
        if line == b"\x1a" {
            line.clear();
        }
        Ok(true)
    }
}
