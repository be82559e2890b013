//! Verifying, salvaging, backing up and restoring. None of them changes the hub that it reads.

mod archive;
mod backup;
mod draft;
mod haul;
mod ledger;
mod overwrite;
mod remains;
mod report;
mod salvage;
mod source;
mod values;
mod verdict;
mod verify;

use super::read_only;
pub use backup::RestoreOptions;
pub use report::{BackupInfo, Effect, Fate, Finding, Salvaged, Severity, Subject, Verified};
pub use verify::RegionCheck;
