//! Where hubs live.

use std::path::PathBuf;
use std::time::Duration;

use crate::Result;

/// The folders that hold containers and regions.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    pub containers: PathBuf,
    pub regions: PathBuf,
}

impl Location {
    /// From `IQR_QQQQ` and `IQR_REGION_DIR`, or their `$` spellings.
    pub fn from_env() -> Result<Self> {
        todo!()
    }

    /// The value of `IQRHUB`, or `NoDefaultHub`.
    pub fn default_hub() -> Result<String> {
        todo!()
    }

    /// The hubs here, sorted.
    pub fn hubs(&self) -> Result<Vec<String>> {
        todo!()
    }
}

/// A hub's settings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HubConfig {
    /// The limit on the journal's files; zero for none. Raised to 128 KiB if below.
    pub max_container_bytes: u64,
    /// The limit on shared memory, which is taken as needed. Raised to 1 MiB if below.
    pub max_region_bytes: u64,
    pub max_queues: u32,
    /// How much confirmed work a power cut may undo; zero for none.
    pub loss_window: Duration,
    /// The id of a group whose members may use the hub too. Fixed when the hub is created.
    pub group: Option<u32>,
}

impl Default for HubConfig {
    fn default() -> Self {
        Self {
            max_container_bytes: 0,
            max_region_bytes: 1 << 30,
            max_queues: 65_535,
            loss_window: Duration::ZERO,
            group: None,
        }
    }
}
