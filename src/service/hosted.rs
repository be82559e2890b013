//! What every endpoint on a hub needs.

use std::time::{Duration, Instant};

use super::{Fault, Rc, Result, Taken, check_length};
use crate::hub::{Delivery, Hub, Outgoing, Properties, Waiter, Watch, Writer};
use crate::wire::mark::Position;
use crate::{Error, ErrorKind};

/// The death of a temporary queue's maker changes nothing in the hub until someone looks.
const MAKER_CHECK_PERIOD: Duration = Duration::from_millis(10);

/// A hub, and the terms on which one caller uses it.
#[derive(Clone)]
pub struct Host {
    pub hub: Hub,
    /// The caller's node.
    pub origin: String,
    pub max_body_bytes: usize,
    /// No queue is made in a hub that would then have more.
    pub max_queues: usize,
}

pub struct Wait<'a> {
    pub waiter: &'a Waiter,
    pub deadline: Instant,
    /// Ends it early. It is asked whenever the waiter wakes.
    pub is_over: &'a dyn Fn() -> bool,
}

impl Wait<'_> {
    pub(crate) fn on(
        &self,
        watch: &Watch,
        mut attempt: impl FnMut() -> crate::Result<Option<Taken>>,
    ) -> Result<Option<Taken>> {
        let attempt = || match (self.is_over)() {
            true => Ok(Some(None)),
            false => Ok(attempt()?.map(Some)),
        };
        let ended = self.waiter.wait_for(&[watch], Some(self.deadline), attempt);
        Ok(ended?.flatten())
    }
}

impl Host {
    pub(crate) fn has_queue(&self, name: &str) -> Result<bool> {
        match self.hub.queue_info(name) {
            Err(error) if error.kind() == ErrorKind::QueueNotFound => Ok(false),
            found => Ok(found.map(|_| true)?),
        }
    }

    pub(crate) fn check_room_for(&self, count: usize) -> Result<()> {
        let limit = self.max_queues;
        if limit == usize::MAX || self.hub.queue_names()?.len() + count <= limit {
            return Ok(());
        }
        let text = format!("no queue is made beyond the server's --max-queues of {limit}");
        Err(Fault::new(Rc::Full, text))
    }
}

/// One queue of a host, and not a later one of its name.
pub struct Hosted {
    pub host: Host,
    pub name: String,
    pub id: u64,
    /// Of the hub's definitions, when the queue was last seen.
    version: Option<u64>,
    /// When that was, for a temporary queue.
    seen: Option<Instant>,
}

impl Hosted {
    pub fn find(host: &Host, name: &str) -> Result<Self> {
        Ok(Self {
            id: host.hub.queue_info(name)?.id,
            host: host.clone(),
            name: name.into(),
            version: None,
            seen: None,
        })
    }

    /// A deleted queue would go on working for those who are connected, and then take their messages with it.
    pub fn check(&mut self) -> crate::Result<()> {
        let version = Some(self.host.hub.record_version()?);
        let is_due = |seen: Instant| seen.elapsed() >= MAKER_CHECK_PERIOD;
        if version != self.version || self.seen.is_some_and(is_due) {
            let info = self.host.hub.queue_info(&self.name)?;
            if info.deleting || info.id != self.id {
                let text = format!("queue {} has been deleted", self.name);
                return Err(Error::new(ErrorKind::QueueDeleting, text));
            }
            self.version = version;
            self.seen = info.config.temporary.then(Instant::now);
        }
        Ok(())
    }

    /// It is journaled unless the queue is temporary, even if an operator has made that a memory queue.
    pub fn write(&mut self, writer: &Writer, tag: u16, body: &[u8]) -> crate::Result<()> {
        self.check()?;
        check_length(body.len(), self.host.max_body_bytes)
            .map_err(|fault| Error::new(ErrorKind::MessageTooLarge, fault.text))?;
        let properties = Properties {
            source_node: self.host.origin.as_bytes(),
            tag,
            ..Properties::default()
        };
        writer.write_unless_deleted(&Outgoing {
            properties,
            durable: Some(true),
            ..Outgoing::new(body)
        })?;
        Ok(())
    }

    /// One that is too long is left as it is.
    pub fn copy(&self, found: &Delivery<'_>) -> crate::Result<Taken> {
        let header = found.header();
        if let Err(fault) = check_length(header.body_bytes, self.host.max_body_bytes) {
            let (sequence, name) = (header.sequence, &self.name);
            let text = format!("message {sequence} stays on {name}: {}", fault.text);
            return Err(Error::new(ErrorKind::MessageTooLarge, text));
        }
        Ok(Taken {
            position: Position::of(self.id, header),
            message: found.to_message()?,
        })
    }
}
