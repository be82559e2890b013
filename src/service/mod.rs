//! What the recio and SAS layers share: an open queue that is either in a hub or on a queue server.
//!
//! Each layer has one [`Endpoint`] on a hub. The server runs that for its clients, whose own is a [`Remote`].

mod hosted;
mod link;
mod options;
mod rc;
mod remote;

use std::time::{Duration, Instant};

pub(crate) use hosted::Hosted;
pub use hosted::{Host, Wait};
pub use link::{Stream, Wrapper};
pub(crate) use options::{Options, shown, trimmed, words};
pub use options::{Server, USUAL_PORT, is_host};
pub use rc::Rc;
pub(crate) use remote::Remote;

use crate::hub::{Message, Waiter};
pub use crate::sys::socket::Socket;
use crate::wire::mark::Position;
use crate::{Error, ErrorKind};

pub type Result<T> = std::result::Result<T, Fault>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub rc: Rc,
    pub text: String,
}

impl Fault {
    pub fn new(rc: Rc, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { rc, text }
    }

    pub fn invalid(text: impl Into<String>) -> Self {
        Self::new(Rc::Invalid, text)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        use ErrorKind::*;
        let rc = match error.kind() {
            InvalidArgument | BadHubName | BadQueueName | NoDefaultHub => Rc::Invalid,
            HubNotFound | QueueNotFound | QueueDeleting => Rc::NoQueue,
            QueueFull | RegionFull | ContainerFull | DiskFull | TooManyQueues => Rc::Full,
            MessageTooLarge => Rc::TooLong,
            TooManyReaders | TooManyProcesses | Stalled => Rc::Busy,
            PermissionDenied => Rc::NotAllowed,
            OutcomeUnknown => Rc::Unknown,
            _ => Rc::Failed,
        };
        Self::new(rc, error.to_string())
    }
}

/// What becomes of a queue when it is closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Disposal {
    Usual,
    /// A temporary one stays.
    Survive,
    /// A permanent one goes if it is empty.
    Delete,
    DeletePurge,
}

impl Disposal {
    pub const ALL: [Self; 4] = [Self::Usual, Self::Survive, Self::Delete, Self::DeletePurge];
}

pub struct Taken {
    pub position: Position,
    pub message: Message,
}

/// A queue that is open for writing or for taking. Dropping it puts back what it holds.
pub trait Endpoint: Send {
    fn put(&mut self, body: &[u8]) -> Result<()>;

    /// Holds the next message. The one before must have been acknowledged.
    fn take(&mut self, wait: &Wait<'_>) -> Result<Option<Taken>>;

    fn acknowledge(&mut self) -> Result<()>;

    /// [`Rc::NoQueue`] if the queue is known to have been deleted.
    fn check(&mut self) -> Result<()>;

    fn close(self: Box<Self>, disposal: Disposal) -> Result<()>;
}

/// A server answers this often while the queue is empty, which shows that it is alive.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// Gives `None` only if it is not to wait.
pub(crate) fn next_on(endpoint: &mut dyn Endpoint, waits: bool) -> Result<Option<Taken>> {
    let waiter = Waiter::new();
    loop {
        let taken = endpoint.take(&Wait {
            waiter: &waiter,
            deadline: Instant::now() + LONGEST_WAIT * u32::from(waits),
            is_over: &|| false,
        })?;
        if taken.is_some() || !waits {
            return Ok(taken);
        }
    }
}

pub(crate) fn check_length(bytes: usize, limit: usize) -> Result<()> {
    if bytes <= limit {
        return Ok(());
    }
    let text = format!("{bytes} bytes are more than the server's --buffer-size of {limit}");
    Err(Fault::new(Rc::TooLong, text))
}
