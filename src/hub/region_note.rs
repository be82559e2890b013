//! The note in `slots` that names the current region.
//!
//! It is never synced, since a region does not outlive its boot.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use super::container::{Container, PULSE_BYTES, SLOTS_FILE_BYTES};
use crate::codec::{Decoder, Encoder};
use crate::sys::file::{self, Identity};
use crate::sys::kept::KeptFile;
use crate::sys::process;
use crate::{Error, ErrorKind, Result};

const NOTE_BYTES: usize = SLOTS_FILE_BYTES - PULSE_BYTES;

/// What `slots` says of the current region.
pub struct RegionNote {
    /// Of `slots` itself, so that a copied container does not take its original's region.
    pub container: Identity,
    pub region: Identity,
    boot_id: Vec<u8>,
    pub path: PathBuf,
}

impl RegionNote {
    fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        for part in self.container.0.into_iter().chain(self.region.0) {
            out.u64(part);
        }
        out.counted(&self.boot_id)
            .counted(self.path.as_os_str().as_bytes());
        // Twice, so that damage to one does not make this look like the note of an earlier boot.
        out.counted(&self.boot_id);
        let checksum = crc32fast::hash(&out);
        out.u32(checksum);
        out
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let mut fields = Decoder(bytes);
        let mut identity = || Some(Identity([fields.u64()?, fields.u64()?, fields.u64()?]));
        let (container, region) = (identity()?, identity()?);
        let (boot_id, path) = (
            fields.counted()?.to_vec(),
            OsStr::from_bytes(fields.counted()?).into(),
        );
        fields.counted()?;
        let covered = &bytes[..bytes.len() - fields.0.len()];
        (fields.u32()? == crc32fast::hash(covered)).then_some(Self {
            container,
            region,
            boot_id,
            path,
        })
    }

    /// Without the gate, so a note that is being written reads as none.
    pub fn current(slots: &KeptFile) -> io::Result<Option<Self>> {
        let mut bytes = [0; NOTE_BYTES];
        slots.with(|file| file.read_at(&mut bytes, PULSE_BYTES as u64))?;
        let note = Self::decode(&bytes);
        Ok(note.filter(|note| note.container == slots.identity() && note.is_from_this_boot()))
    }

    pub fn is_from_this_boot(&self) -> bool {
        let now = process::boot_id();
        now == self.boot_id || now.is_empty() || self.boot_id.is_empty()
    }

    /// `None` if the file is gone, or something else has taken its name.
    pub fn open(&self) -> Result<Option<KeptFile>> {
        match KeptFile::open(self.path.clone()) {
            Ok(file) => Ok(Some(file).filter(|file| file.identity() == self.region)),
            Err(cause)
                if matches!(
                    cause.raw_os_error(),
                    Some(libc::ENOENT | libc::ENOTDIR | libc::ELOOP | libc::EISDIR)
                ) =>
            {
                Ok(None)
            }
            Err(_)
                if file::identify_path(&self.path)
                    .is_ok_and(|identity| identity != self.region) =>
            {
                Ok(None)
            }
            Err(cause) => Err(Error::io(
                format_args!("open {}", self.path.display()),
                &cause,
            )),
        }
    }
}

impl Container {
    pub fn region_note(&self) -> Result<Option<RegionNote>> {
        let mut bytes = [0; NOTE_BYTES];
        let count = self
            .slots
            .with(|file| file.read_at(&mut bytes, PULSE_BYTES as u64))
            .map_err(|cause| self.failed("read", &cause))?;
        let note = RegionNote::decode(&bytes);
        // One that a power cut tore is from an earlier boot. Any other may name a region with messages.
        let is_recent = || {
            let boot_id = process::boot_id();
            !boot_id.is_empty() && bytes.windows(boot_id.len()).any(|part| part == boot_id)
        };
        if count < NOTE_BYTES || note.is_none() && bytes != [0; NOTE_BYTES] && is_recent() {
            return Err(self.lost_track_of_region("its file `slots` is damaged"));
        }
        Ok(note.filter(|note| note.container == self.slots.identity()))
    }

    pub fn lost_track_of_region(&self, why: &str) -> Error {
        let detail = format!(
            "hub {} cannot use its region: {why}; `iqu /remove` discards the region, with the messages that are not journaled",
            self.name
        );
        Error::new(ErrorKind::ContainerDamaged, detail)
    }

    pub fn note_region(&self, region: Option<&KeptFile>) -> Result<()> {
        let note = region.map(|region| RegionNote {
            container: self.slots.identity(),
            region: region.identity(),
            boot_id: process::boot_id(),
            path: region.path().into(),
        });
        let mut bytes = note.map(|note| note.encode()).unwrap_or_default();
        bytes.resize(NOTE_BYTES, 0);
        self.write_slots(PULSE_BYTES, &bytes)
            .map_err(|cause| self.failed("write to", &cause))
    }
}
