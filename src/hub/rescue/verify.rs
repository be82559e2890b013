//! Naming all that is wrong with a hub.

use std::fs::File;

use super::ledger::Ledger;
use super::report::{Finding, Severity, Verified};
use super::source::Source;
use crate::hub::container::{Container, SLOTS_NAME};
use crate::hub::{Hub, HubConfig, Location};
use crate::journal::disk::Disk;
use crate::journal::manifest::{self, Limits};
use crate::journal::recovery::TORN_PREFIX;
use crate::journal::witness;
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
                "it is missing; it holds no messages",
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
        let mut names = self.disk.names().unwrap_or_default();
        names.sort();
        for name in names.iter().filter(|name| name.starts_with(TORN_PREFIX)) {
            let cause = "these bytes were cut from the journal's end after a crash; delete the file once you have looked";
            findings.push(finding(Severity::Torn, name, cause));
        }
        findings
    }

    /// Joins the region as a program would, but never builds one. Tells whether it was checked.
    fn examine_region(&self, location: &Location, check: bool) -> Result<bool> {
        let container = Container::open_quietly(location, &self.name)?;
        let core = container.join_region(&container.manifest()?)?;
        drop(container);
        core.filter(|_| check)
            .map_or(Ok(false), |core| core.check().map(|()| true))
    }
}

impl Hub {
    /// Reads the whole journal and changes nothing. Programs may go on using the hub, and none
    /// waits for this unless `check` says so. Damage is a finding, and not an error.
    pub fn verify(location: &Location, name: &str, check: RegionCheck) -> Result<Verified> {
        let source = Source::open(location, name)?;
        let mut ledger = Ledger::new(source.folder().into());
        let limits = source.scan(&mut ledger)?;
        ledger.judge();
        ledger.findings.extend(source.other_findings(limits));
        let region = source.region();
        let mut verified = Verified {
            findings: ledger.findings,
            records: ledger.records,
            bytes: ledger.bytes,
            in_use: source.in_use(),
            has_region: region.is_some(),
            region_checked: false,
        };
        // The region would only be found to disagree with a damaged journal.
        if verified.worst() == Some(Severity::Damage) {
            return Ok(verified);
        }
        let file = region.map_or(source.folder().join(SLOTS_NAME), |region| {
            region.path().into()
        });
        match source.examine_region(location, check == RegionCheck::Always || !verified.in_use) {
            Ok(checked) => verified.region_checked = checked,
            Err(error) => {
                let (severity, cause) = match error.kind() {
                    ErrorKind::ContainerDamaged | ErrorKind::RegionDamaged => {
                        (Severity::Damage, error.to_string())
                    }
                    _ => (
                        Severity::Note,
                        format!("the region was not examined: {error}"),
                    ),
                };
                verified.findings.push(Finding::new(severity, file, cause));
            }
        }
        Ok(verified)
    }
}
