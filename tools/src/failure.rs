//! Why a command failed, and the exit status that tells a script.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use iqr::ErrorKind;
use iqr::service::{Fault, Rc};
use iqr::vms::condition::Condition;

use crate::{escape, progress};

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug, Clone, Copy)]
pub enum Status {
    Failed,
    Usage,
    NotFound,
    NoMessage,
    FullOrInUse,
    NoPermission,
    Damaged,
    Torn,
    Unwell,
    /// MQ's commands have IBM's numbers.
    Ibm(u8),
}

impl Status {
    /// Scripts rely on these numbers.
    pub fn code(self) -> u8 {
        match self {
            Self::Failed => 1,
            Self::Usage => 2,
            Self::NotFound => 3,
            Self::NoMessage => 4,
            Self::FullOrInUse => 5,
            Self::NoPermission => 6,
            Self::Damaged => 7,
            Self::Torn => 8,
            Self::Unwell => 9,
            Self::Ibm(code) => code,
        }
    }
}

#[derive(Debug)]
pub struct Failure {
    pub status: Status,
    /// Empty if the command has said it already.
    pub cause: String,
    pub condition: Option<Condition>,
    /// What to do next, if the cause does not say.
    pub hint: Option<&'static str>,
}

impl Failure {
    pub fn new(status: Status, cause: impl Into<String>) -> Self {
        Self {
            status,
            cause: cause.into(),
            condition: None,
            hint: None,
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

    pub fn at(mut self, place: impl Display) -> Self {
        self.cause = format!("{place}: {}", self.cause);
        self
    }

    pub fn report(&self, command: &str) -> ExitCode {
        if !self.cause.is_empty() {
            notice(format_args!("{command}: {}", self.cause));
        }
        if let Some(condition) = self.condition {
            notice(condition);
        }
        if let Some(hint) = self.hint {
            notice(hint);
        }
        ExitCode::from(self.status.code())
    }
}

/// Tells the operator, on standard error. If that fails there is nobody left to tell.
pub fn notice(text: impl Display) {
    let line = format!("{}{}\n", progress::wipe(), escape::prose(&text.to_string()));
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
            hint: hint(error.kind()),
            ..Self::new(status, error.to_string())
        }
    }
}

impl From<Fault> for Failure {
    fn from(Fault { rc, text }: Fault) -> Self {
        let status = match rc {
            Rc::Invalid => Status::Usage,
            Rc::NoQueue => Status::NotFound,
            Rc::Full | Rc::Busy => Status::FullOrInUse,
            Rc::NotAllowed => Status::NoPermission,
            _ => Status::Failed,
        };
        Self::new(status, text)
    }
}

pub fn hint(kind: ErrorKind) -> Option<&'static str> {
    use ErrorKind::*;
    Some(match kind {
        NoDefaultHub => "Name a hub, or set IQRHUB; `iqr hubs` lists them.",
        HubNotFound => "`iqr hubs` lists the hubs in IQR_QQQQ, and `iqr create` makes one.",
        HubInUse => "Stop its programs first; `iqr list` and `dmpqlck /all` show who is connected.",
        QueueNotFound => "`iqr list` shows the queues, and `iqr add` makes one.",
        QueueDeleting => "`iqr list` shows who still uses it.",
        TooManyReaders => {
            "`iqr show` names the reader. `iqr peek`, `move` and `purge` work beside it."
        }
        QueueFull => "Let a reader catch up, or raise the queue's limit with `iqr modify`.",
        MessageTooLarge => "`iqr modify QUEUE --max-length` raises a queue's limit.",
        RegionFull | ContainerFull | DiskFull => {
            "`iqr list` shows which queues take the room, and `iqr doctor` what is short."
        }
        PermissionDenied => "`iqr doctor` checks who may use the hub.",
        Stalled => "`iqr doctor` shows the process, and what it holds up.",
        _ => return None,
    })
}
