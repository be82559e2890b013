//! The bytes of a backup. `docs/format.md` has the tables.

use std::io::{self, Read, Write};

use crate::codec::{Decoder, Encoder};
use crate::hub::Timestamp;
use crate::journal::manifest::{Limits, MAX_SEGMENT_BYTES};
use crate::{Error, ErrorKind, Result};

pub const MAGIC: &[u8; 8] = b"IQRBAK\0\0";
const VERSION: u32 = 1;
const START: u32 = 1;
const RECORD: u32 = 2;
const END: u32 = 3;
const NO_GROUP: u32 = u32::MAX;
/// Read before anything is written, so that a slow destination is no matter to most hubs.
const HELD_BACK_BYTES: usize = 32 << 20;

pub struct Start {
    pub limits: Limits,
    pub group: Option<u32>,
    pub taken: Timestamp,
    pub hub: String,
}

pub enum Frame<'a> {
    /// Whatever came before it is void.
    Start(Start),
    /// The contents of one of the journal's records.
    Record(&'a [u8]),
    End,
}

pub struct Writer<'w> {
    out: &'w mut dyn Write,
    held: Vec<u8>,
    /// Of every byte so far but the checksums, so that no frame can be dropped or moved.
    checksum: crc32fast::Hasher,
    pub bytes_written: u64,
}

impl<'w> Writer<'w> {
    pub fn new(out: &'w mut dyn Write) -> Self {
        Self {
            out,
            held: Vec::new(),
            checksum: crc32fast::Hasher::new(),
            bytes_written: 0,
        }
    }

    fn push_checked(&mut self, parts: &[&[u8]]) {
        for part in parts {
            self.checksum.update(part);
            self.held.bytes(part);
        }
        self.held.u32(self.checksum.clone().finalize());
    }

    pub fn push(&mut self, frame: &Frame<'_>) -> Result<()> {
        let mut fields = Vec::new();
        let (kind, contents) = match frame {
            Frame::Start(start) => {
                if self.bytes_written == 0 {
                    (self.held, self.checksum) = Default::default();
                    self.push_checked(&[MAGIC, &VERSION.to_le_bytes()]);
                }
                start.limits.encode(&mut fields);
                fields
                    .u32(start.group.unwrap_or(NO_GROUP))
                    .u64(start.taken.0)
                    .counted(start.hub.as_bytes());
                (START, &fields[..])
            }
            Frame::Record(contents) => (RECORD, *contents),
            Frame::End => (END, &[][..]),
        };
        self.push_checked(&[
            &kind.to_le_bytes(),
            &(contents.len() as u32).to_le_bytes(),
            contents,
        ]);
        if kind == END || self.held.len() >= HELD_BACK_BYTES {
            let written = self
                .out
                .write_all(&self.held)
                .and_then(|()| self.out.flush());
            written.map_err(|cause| Error::io("write the backup", &cause))?;
            self.bytes_written += self.held.len() as u64;
            self.held.clear();
        }
        Ok(())
    }
}

pub struct Reader<'r> {
    input: io::BufReader<&'r mut dyn Read>,
    buffer: Vec<u8>,
    checksum: crc32fast::Hasher,
    pub bytes_read: u64,
    frame_start: u64,
}

fn refusal(detail: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::ContainerDamaged,
        format!("{detail}; nothing was restored"),
    )
}

impl<'r> Reader<'r> {
    pub fn open(input: &'r mut dyn Read) -> Result<Self> {
        let input = io::BufReader::with_capacity(64 << 10, input);
        let mut reader = Self {
            input,
            buffer: Vec::new(),
            checksum: crc32fast::Hasher::new(),
            bytes_read: 0,
            frame_start: 0,
        };
        reader.read_up_to(MAGIC.len() as u64)?;
        if reader.buffer != MAGIC {
            return Err(refusal(if reader.buffer.is_empty() {
                "the backup is empty"
            } else {
                "this is not a backup of a hub"
            }));
        }
        reader.read_checked(4)?;
        match Decoder(&reader.buffer[MAGIC.len()..]).u32().unwrap_or(0) {
            VERSION => Ok(reader),
            version => {
                let detail = format!(
                    "the backup has format {version}, from another release; this one reads format {VERSION}"
                );
                Err(Error::new(ErrorKind::NewerFormat, detail))
            }
        }
    }

    pub fn damaged(&self, what: &str) -> Error {
        refusal(format_args!(
            "the backup is damaged at byte {}: {what}",
            self.frame_start
        ))
    }

    /// Memory follows the bytes that arrive, and not the length that is claimed.
    fn read_up_to(&mut self, bytes: u64) -> Result<u64> {
        let count = (&mut self.input).take(bytes).read_to_end(&mut self.buffer);
        let count = count.map_err(|cause| Error::io("read the backup", &cause))? as u64;
        self.bytes_read += count;
        Ok(count)
    }

    fn read(&mut self, bytes: u64) -> Result<()> {
        if self.read_up_to(bytes)? < bytes {
            let (end, start) = (self.bytes_read, self.frame_start);
            return Err(refusal(format_args!(
                "the backup is cut short at byte {end}, or damaged at byte {start}"
            )));
        }
        Ok(())
    }

    /// Reads `bytes` more, and then the checksum of all that the buffer has.
    fn read_checked(&mut self, bytes: u64) -> Result<()> {
        self.read(bytes + 4)?;
        let covered = self.buffer.len() - 4;
        self.checksum.update(&self.buffer[..covered]);
        if self.buffer[covered..] != self.checksum.clone().finalize().to_le_bytes() {
            return Err(self.damaged("a checksum is wrong"));
        }
        self.buffer.truncate(covered);
        Ok(())
    }

    pub fn next(&mut self) -> Result<Frame<'_>> {
        self.buffer.clear();
        self.frame_start = self.bytes_read;
        self.read(8)?;
        let mut fields = Decoder(&self.buffer);
        let (kind, length) = (
            fields.u32().unwrap_or(0),
            u64::from(fields.u32().unwrap_or(0)),
        );
        if !(START..=END).contains(&kind) || length > MAX_SEGMENT_BYTES {
            return Err(self.damaged("no frame starts there"));
        }
        self.read_checked(length)?;
        if kind == END {
            self.frame_start = self.bytes_read;
            return match self.read_up_to(1)? {
                0 => Ok(Frame::End),
                _ => Err(self.damaged("bytes follow its end")),
            };
        }
        let mut fields = Decoder(&self.buffer[8..]);
        if kind == RECORD {
            return Ok(Frame::Record(fields.0));
        }
        let mut start = || {
            Some(Start {
                limits: Limits::decode(&mut fields)?,
                group: Some(fields.u32()?).filter(|&group| group != NO_GROUP),
                taken: Timestamp(fields.u64()?),
                hub: String::from_utf8_lossy(fields.counted()?).into_owned(),
            })
        };
        start()
            .map(Frame::Start)
            .ok_or_else(|| self.damaged("its settings make no sense"))
    }
}
