//! A hub's settings.

use std::time::Duration;

use crate::journal::manifest::Limits;
use crate::queue::MAX_QUEUES;
use crate::region::MAX_BLOCK_BYTES;
use crate::{Error, ErrorKind, Result};

const MIN_CONTAINER_BYTES: u64 = 128 << 10;
pub(super) const REGION_BYTES: std::ops::RangeInclusive<u64> = 1 << 20..=1 << 40;
const MAX_LOSS_WINDOW: Duration = Duration::from_secs(3600);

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
            max_queues: MAX_QUEUES,
            loss_window: Duration::ZERO,
            group: None,
        }
    }
}

impl HubConfig {
    pub(super) fn new(limits: Limits, group: Option<u32>) -> Self {
        Self {
            max_container_bytes: limits.container_bytes,
            max_region_bytes: limits.region_bytes,
            max_queues: limits.queues,
            loss_window: limits.loss_window,
            group,
        }
    }

    pub(super) fn limits(&self) -> Result<Limits> {
        let refuse = |detail| Err(Error::new(ErrorKind::InvalidArgument, detail));
        if self.max_region_bytes > *REGION_BYTES.end() {
            return refuse("a region has at most 1 TiB");
        }
        if !(1..=MAX_QUEUES).contains(&self.max_queues) {
            return refuse("a hub's limit on queues runs from 1 to 65,535");
        }
        if self.loss_window > MAX_LOSS_WINDOW {
            return refuse("a loss window is at most an hour");
        }
        Ok(Limits {
            container_bytes: if self.max_container_bytes == 0 {
                0
            } else {
                self.max_container_bytes.max(MIN_CONTAINER_BYTES)
            },
            region_bytes: self
                .max_region_bytes
                .max(*REGION_BYTES.start())
                .next_multiple_of(MAX_BLOCK_BYTES),
            queues: self.max_queues,
            loss_window: self.loss_window,
        })
    }
}
