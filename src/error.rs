//! The one error type: a kind to act on, and a sentence for people.

use std::borrow::Cow;
use std::{fmt, io};

pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong. Unless the kind says otherwise, the failed call changed nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    InvalidArgument,
    BadHubName,
    /// No hub was named and `IQRHUB` is unset.
    NoDefaultHub,
    HubNotFound,
    HubExists,
    /// The operation needs the hub to itself, and a process is attached.
    HubInUse,
    BadQueueName,
    QueueNotFound,
    /// The name belongs to a deleted queue that someone is still connected to.
    QueueDeleting,
    TooManyQueues,
    TooManyReaders,
    TooManyProcesses,
    QueueFull,
    /// The hub's shared memory is at its size limit, or its file system is full.
    RegionFull,
    /// The container is at the size limit that it was created with.
    ContainerFull,
    DiskFull,
    MessageTooLarge,
    BufferTooSmall,
    /// The reader does not hold that message; or one that was to be moved is held, or has gone.
    NotHeld,
    PermissionDenied,
    /// The container or region was made by a newer release.
    NewerFormat,
    ContainerDamaged,
    RegionDamaged,
    /// Live processes use a region that this process cannot open.
    RegionUnreachable,
    /// A live process has held a lock for ten seconds; it is probably stopped.
    Stalled,
    /// The change was made but the disk did not confirm it: it may not survive a power cut.
    OutcomeUnknown,
    /// The handle belongs to the parent of this forked process.
    Forked,
    Io,
}

/// Boxed, so that results on the fast path stay two words wide.
#[derive(thiserror::Error)]
#[error("{}", .0.1)]
pub struct Error(Box<(ErrorKind, Cow<'static, str>)>);

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, detail: impl Into<Cow<'static, str>>) -> Self {
        Self(Box::new((kind, detail.into())))
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    /// Whether freeing part of the journal could help.
    pub(crate) fn is_lack_of_disk(&self) -> bool {
        matches!(self.kind(), ErrorKind::ContainerFull | ErrorKind::DiskFull)
    }

    /// Whether the hub is full, in memory or on disk.
    pub fn is_lack_of_room(&self) -> bool {
        self.is_lack_of_disk() || self.kind() == ErrorKind::RegionFull
    }

    /// Classifies a failed system call; `action` completes "cannot …".
    #[cold]
    pub(crate) fn io(action: impl fmt::Display, cause: &io::Error) -> Self {
        let kind = match cause.raw_os_error() {
            Some(libc::EACCES | libc::EPERM | libc::EROFS) => ErrorKind::PermissionDenied,
            Some(libc::ENOSPC | libc::EDQUOT | libc::EFBIG) => ErrorKind::DiskFull,
            _ => ErrorKind::Io,
        };
        Self::new(kind, format!("cannot {action}: {cause}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}
