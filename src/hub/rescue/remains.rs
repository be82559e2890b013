//! A private view of the region that a damaged hub has left, which needs no writable file.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::draft::Draft;
use super::read_only::open_to_read;
use super::report::{Finding, Severity};
use super::source::{Source, flaw_of};
use crate::Result;
use crate::hub::install::INDEX_NAME;
use crate::journal::Journal;
use crate::journal::disk::DiskFile;
use crate::journal::manifest::Limits;
use crate::queue::Core;
use crate::region::{Arena, MAX_BLOCK_BYTES, Memory, Region};
use crate::sys::kept::KeptFile;

pub struct Remains {
    pub core: Core,
    /// Why `index` is taken to be empty, which matters only if the region had spilled into it.
    index_fault: Option<io::Error>,
}

fn not_used(region: PathBuf, cause: impl Display) -> Finding {
    Finding::new(
        Severity::Note,
        region,
        format!("this region was not used, and may have messages that the new hub lacks: {cause}"),
    )
}

impl Remains {
    /// Nobody is attached. A region that cannot be joined gives a finding.
    pub fn find(
        source: &Source,
        draft: &Draft,
        limits: Limits,
        findings: &mut Vec<Finding>,
    ) -> Result<Option<Self>> {
        let Some(note) = source.region_note() else {
            let cause = "`slots` does not say that it is this hub's";
            findings.extend(
                source
                    .stray_regions()
                    .into_iter()
                    .map(|path| not_used(path, cause)),
            );
            return Ok(None);
        };
        let Some(region) = note.open().transpose() else {
            return Ok(None);
        };
        let blanks = [draft.blank_file()?, draft.blank_file()?];
        let joined = region
            .map_err(|error| error.to_string())
            .and_then(|region| Self::join(source, region, blanks, limits));
        Ok(joined
            .map_err(|cause| findings.push(not_used(note.path, cause)))
            .ok())
    }

    fn join(
        source: &Source,
        region: KeptFile,
        [slots, empty_index]: [KeptFile; 2],
        limits: Limits,
    ) -> std::result::Result<Self, String> {
        if let Some(flaw) = flaw_of(&region) {
            return Err(flaw.into());
        }
        // Where the index lies depends on the limit, so the settings cannot be guessed.
        let capacity = limits.region_bytes.next_multiple_of(MAX_BLOCK_BYTES);
        if region.size().is_ok_and(|bytes| bytes > capacity) {
            return Err("it is larger than the hub's settings allow, or those are lost".into());
        }
        // Through a mapping, a bad sector would raise SIGBUS.
        let index = open_to_read(source.folder().join(INDEX_NAME)).and_then(|index| {
            index
                .with(|mut file| io::copy(&mut file, &mut io::sink()))
                .map(|_| index)
        });
        let (index, index_fault) = match index {
            Ok(index) => (index, None),
            Err(cause) => (empty_index, Some(cause)),
        };
        let memory = Memory::map_privately(region, capacity, index)
            .map_err(|cause| format!("cannot map it: {cause}"))?;
        let region =
            Arc::new(Region::join(memory, Arc::new(slots)).map_err(|error| error.to_string())?);
        let journal = Journal::new(region.clone(), source.disk.clone(), limits);
        Ok(Self {
            core: Core::new(region, journal),
            index_fault,
        })
    }

    pub fn failed(&self, error: &crate::Error) -> Finding {
        let text = error.to_string();
        // Its advice, to remove the region, is for a hub whose journal is sound.
        let text = text
            .split_once("): ")
            .map_or(text.clone(), |(what, _)| format!("{what})"));
        let cause = match &self.index_fault {
            Some(fault) => format!("{text}, and `index` cannot be read: {fault}"),
            None => text,
        };
        not_used(self.core.region.file(Arena::Memory).path().into(), cause)
    }
}
