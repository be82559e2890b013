//! Naming all that is wrong with a hub.

use std::fs::{self, File};

use super::ledger::Ledger;
use super::report::{Finding, Severity, Verified};
use super::source::{Source, flaw_of, sealed_end};
use crate::hub::container::{Container, SLOTS_NAME};
use crate::hub::install::INDEX_NAME;
use crate::hub::region_note::RegionNote;
use crate::hub::{Hub, HubConfig, Location};
use crate::journal::disk::Disk;
use crate::journal::manifest::{self, Limits};
use crate::journal::recovery::torn_tails;
use crate::journal::witness;
use crate::sys::file::identify_path;
use crate::{ErrorKind, Result};

/// When to check the region's structures, for which the hub must stand still.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RegionCheck {
    IfIdle,
    Always,
}

/// Whether `Hub::create` could have stored these.
pub fn are_possible(limits: Limits) -> bool {
    HubConfig::new(limits, None)
        .limits()
        .is_ok_and(|checked| checked == limits)
}

impl Source {
    /// What is wrong outside the journal's records.
    pub fn other_findings(&self, limits: Option<Limits>) -> Vec<Finding> {
        let finding = |severity, name: &str, cause: &str| {
            Finding::new(severity, self.folder().join(name), cause)
        };
        let mut findings = Vec::new();
        if limits.is_some_and(|limits| !are_possible(limits)) {
            findings.push(finding(
                Severity::Damage,
                manifest::NAME,
                "its settings are impossible",
            ));
        }
        if !self.slots.as_ref().is_some_and(|slots| {
            slots
                .with(File::metadata)
                .is_ok_and(|slots| slots.is_file())
        }) {
            findings.push(finding(
                Severity::Damage,
                SLOTS_NAME,
                "it is missing; it holds no messages, but without it the region cannot be found, nor other users' programs seen",
            ));
        }
        let has_witness = self
            .disk
            .open(witness::NAME)
            .is_ok_and(|file| file.size().is_ok_and(|size| size != 0));
        // A read can catch a write half done.
        if has_witness && (0..3).all(|_| witness::load(&*self.disk).is_none()) {
            let cause = "it cannot be read, so until the next sync, damage to the last records would pass for a torn write";
            findings.push(finding(Severity::Note, witness::NAME, cause));
        }
        for file in torn_tails(&*self.disk) {
            let cause = "these bytes were cut from the journal's end after a crash; delete the file once you have looked";
            findings.push(Finding::new(Severity::Torn, file, cause));
        }
        findings
    }

    /// Joins the region as a program would, but never builds one.
    fn examine_region(
        &self,
        location: &Location,
        check: bool,
        verified: &mut Verified,
    ) -> Result<()> {
        let container = Container::open_quietly(location, &self.name)?;
        let Some(core) = container.join_region(&container.manifest()?)? else {
            verified.findings.extend(self.why_not_joined(&container)?);
            return Ok(());
        };
        drop(container);
        if self
            .region()
            .is_some_and(|region| sealed_end(&region).is_none())
        {
            core.journal.sound_end()?;
        }
        if check {
            core.check()?;
            verified.region_checked = true;
        }
        Ok(())
    }

    /// Under the gate, so that no region is being built.
    fn why_not_joined(&self, container: &Container) -> Result<Option<Finding>> {
        let note = self.region_note();
        let finding = |severity, cause: String| {
            let file = note
                .as_ref()
                .map_or(self.folder().join(SLOTS_NAME), |note| note.path.clone());
            Some(Finding::new(severity, file, cause))
        };
        if container.anyone_attached()? && note.as_ref().is_some_and(lies_elsewhere) {
            let cause = "programs are using a region that this process cannot reach: it lies in another container's memory";
            return Ok(finding(Severity::Note, cause.into()));
        }
        if container.anyone_stays_attached()? {
            let cause =
                "programs are using a region that was deleted or damaged, so no other can attach";
            return Ok(finding(Severity::Damage, cause.into()));
        }
        let region = note.as_ref().map_or(Ok(None), RegionNote::open)?;
        Ok(region.as_ref().and_then(flaw_of).and_then(|flaw| {
            finding(Severity::Note, format!("{flaw}; the next attach builds another, without the messages that are not journaled"))
        }))
    }
}

/// Whether the region's folder, as this process sees it, is another file system than the region's.
fn lies_elsewhere(note: &RegionNote) -> bool {
    let folder = fs::canonicalize(note.path.parent().unwrap_or(&note.path))
        .and_then(|folder| identify_path(&folder));
    !folder.is_ok_and(|folder| folder.0[0] == note.region.0[0])
}

impl Hub {
    /// Reads the whole journal, and changes no record. Programs may go on using the hub, and none
    /// waits for this unless `check` says so. Damage is a finding, and not an error.
    pub fn verify(location: &Location, name: &str, check: RegionCheck) -> Result<Verified> {
        let source = Source::open(location, name)?;
        let mut ledger = Ledger::new(source.folder().into());
        let limits = source.scan(&mut ledger)?;
        ledger.judge();
        ledger.findings.extend(source.other_findings(limits));
        let region = source
            .region_note()
            .filter(|note| !matches!(note.open(), Ok(None)))
            .map(|note| note.path);
        let mut verified = Verified {
            findings: ledger.findings,
            records: ledger.records,
            bytes: ledger.bytes,
            in_use: source.in_use(),
            has_region: region.is_some() || !source.stray_regions().is_empty(),
            ..Verified::default()
        };
        verified.needs_salvage = verified.worst() == Some(Severity::Damage);
        // The region would only be found to disagree with a damaged journal.
        if verified.needs_salvage {
            return Ok(verified);
        }
        let check = check == RegionCheck::Always || !verified.in_use;
        if let Err(error) = source.examine_region(location, check, &mut verified) {
            let index = source.folder().join(INDEX_NAME);
            let file = match region {
                None => source.folder().join(SLOTS_NAME),
                Some(_) if matches!(index.try_exists(), Ok(false)) => index,
                Some(region) => region,
            };
            let (severity, cause) = match error.kind() {
                ErrorKind::ContainerDamaged | ErrorKind::RegionDamaged | ErrorKind::NewerFormat => {
                    verified.region_checked = true;
                    (Severity::Damage, error.to_string())
                }
                _ => (
                    Severity::Note,
                    format!("the region was not examined: {error}"),
                ),
            };
            verified.findings.push(Finding::new(severity, file, cause));
        }
        Ok(verified)
    }
}
