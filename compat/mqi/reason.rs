//! How a call ends.

use std::fmt;

use super::tables::*;
use crate::{Error, ErrorKind};

/// One of the `MQRC_` codes, or of the `MQFB_` codes that a dead letter may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reason(pub i32);

pub type Outcome<T> = Result<T, Reason>;
/// A success has a reason too: `DONE`, or a warning's.
pub type Completion = Outcome<Reason>;

pub const DONE: Reason = Reason(MQRC_NONE);
pub const NOT_SUPPORTED: Reason = Reason(MQRC_FUNCTION_NOT_SUPPORTED);

#[inline(always)]
pub fn require(holds: bool, otherwise: i32) -> Outcome<()> {
    if holds {
        Ok(())
    } else {
        Err(Reason(otherwise))
    }
}

/// Of options that exclude each other, at most one may be given.
#[inline(always)]
pub fn require_at_most_one(options: i32, among: i32) -> Outcome<()> {
    let given = options & among;
    require(given & given.wrapping_sub(1) == 0, MQRC_OPTIONS_ERROR)
}

impl Reason {
    /// Whether it says that the queue manager is ending, or has ended.
    pub fn is_ending(self) -> bool {
        matches!(self.0, MQRC_Q_MGR_QUIESCING | MQRC_CONNECTION_BROKEN)
    }

    /// Whether the same put may succeed later, with no definition changed but an inhibition.
    pub fn may_pass(self) -> bool {
        matches!(
            self.0,
            MQRC_Q_FULL | MQRC_PUT_INHIBITED | MQRC_Q_SPACE_NOT_AVAILABLE | MQRC_RESOURCE_PROBLEM
        )
    }
}

impl From<Error> for Reason {
    #[cold]
    fn from(error: Error) -> Self {
        use ErrorKind::*;
        Self(match error.kind() {
            BadHubName | NoDefaultHub | HubNotFound => MQRC_Q_MGR_NAME_ERROR,
            HubInUse | NewerFormat | RegionUnreachable => MQRC_Q_MGR_NOT_AVAILABLE,
            BadQueueName => MQRC_UNKNOWN_OBJECT_NAME,
            QueueNotFound | QueueDeleting => MQRC_Q_DELETED,
            TooManyReaders => MQRC_OBJECT_IN_USE,
            TooManyProcesses => MQRC_MAX_CONNS_LIMIT_REACHED,
            QueueFull => MQRC_Q_FULL,
            RegionFull | ContainerFull | DiskFull => MQRC_Q_SPACE_NOT_AVAILABLE,
            MessageTooLarge => MQRC_MSG_TOO_BIG_FOR_Q,
            PermissionDenied => MQRC_NOT_AUTHORIZED,
            ContainerDamaged | RegionDamaged => MQRC_OBJECT_DAMAGED,
            TooManyQueues | Stalled | Io => MQRC_RESOURCE_PROBLEM,
            // Programs take this one to mean that the call may or may not have had its effect.
            OutcomeUnknown => MQRC_CONNECTION_BROKEN,
            Forked => MQRC_HCONN_ERROR,
            InvalidArgument => MQRC_OPTION_NOT_VALID_FOR_TYPE,
            HubExists | BufferTooSmall | NotHeld => MQRC_UNEXPECTED_ERROR,
        })
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match REASON_NAMES.iter().find(|(code, _)| *code == self.0) {
            Some((_, name)) => write!(f, "{name} ({})", self.0),
            None => write!(f, "reason {}", self.0),
        }
    }
}
