//! Why a command failed, and the exit status that tells a script.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use iqr::ErrorKind;
use iqr::vms::condition::Condition;

use crate::escape;

pub type Outcome<T = ()> = Result<T, Failure>;

/// Scripts rely on these numbers.
#[derive(Debug, Clone, Copy)]
pub enum Status {
    Failed = 1,
    Usage = 2,
    NotFound = 3,
    NoMessage = 4,
    FullOrInUse = 5,
    NoPermission = 6,
    Damaged = 7,
    Torn = 8,
}

#[derive(Debug)]
pub struct Failure {
    pub status: Status,
    /// Empty if the command has said it already.
    pub cause: String,
    pub condition: Option<Condition>,
}

impl Failure {
    pub fn new(status: Status, cause: impl Into<String>) -> Self {
        Self {
            status,
            cause: cause.into(),
            condition: None,
        }
    }

    pub fn usage(cause: impl Into<String>) -> Self {
        Self::new(Status::Usage, cause)
    }

    /// `action` completes "cannot …".
    pub fn io(action: impl Display, cause: &io::Error) -> Self {
        let status = match cause.kind() {
            io::ErrorKind::PermissionDenied => Status::NoPermission,
            _ => Status::Failed,
        };
        Self::new(status, format!("cannot {action}: {cause}"))
    }

    pub fn advise(mut self, advice: impl Display) -> Self {
        self.cause += &format!("; {advice}");
        self
    }

    pub fn report(&self, command: &str) -> ExitCode {
        if !self.cause.is_empty() {
            notice(format_args!("{command}: {}", self.cause));
        }
        if let Some(condition) = self.condition {
            notice(condition);
        }
        ExitCode::from(self.status as u8)
    }
}

/// Tells the operator, on standard error. If that fails there is nobody left to tell.
pub fn notice(text: impl Display) {
    let line = escape::prose(&text.to_string()) + "\n";
    let _ = io::stderr().write_all(line.as_bytes());
}

impl From<iqr::Error> for Failure {
    fn from(error: iqr::Error) -> Self {
        use ErrorKind::*;
        let status = match error.kind() {
            InvalidArgument | BadHubName | BadQueueName | NoDefaultHub => Status::Usage,
            HubNotFound | QueueNotFound | QueueDeleting => Status::NotFound,
            QueueFull | RegionFull | ContainerFull | DiskFull | HubInUse | TooManyQueues
            | TooManyReaders | TooManyProcesses | Stalled => Status::FullOrInUse,
            PermissionDenied => Status::NoPermission,
            _ => Status::Failed,
        };
        Self {
            condition: Some(Condition::from(&error)),
            ..Self::new(status, error.to_string())
        }
    }
}
