//! A program's stations and open queues. They work alike on a hub and through a server.

use std::io::Write;
use std::path::Path;

use super::letter::{Letter, Value};
use super::store::{self, wrong_mode};
use super::terms::{Mode, Terms, hub_queue, spelled};
use crate::hub::{Hub, Location, MAX_BODY_BYTES, Timestamp};
use crate::service::{
    Disposal, Endpoint, Fault, Host, Options, Rc, Remote, Result, Server, Taken, next_on,
};
use crate::sys::{file, publish::Unpublished};
use crate::vms::name;
use crate::wire::mark::Position;
use crate::wire::{Purpose, host_name};

#[derive(Clone)]
enum Domain {
    Hub(Host),
    Server(Server),
}

#[derive(Clone)]
pub struct Station {
    collection: String,
    domain: Domain,
}

impl Station {
    /// `domain` is `hub=NAME`, `host=NAME,port=N`, or empty for the default hub.
    pub fn open(collection: &[u8], domain: &str) -> Result<Self> {
        let (collection, mut options) =
            (spelled("collection", collection)?, Options::parse(domain)?);
        let known = "a station takes either hub, or host with port and patience";
        let domain = if let Some(server) = options.take_server()? {
            options.finish(known)?;
            Remote::open(&server, Purpose::Station, "", Default::default())?;
            Domain::Server(server)
        } else {
            let hub = options.take(&["hub"])?;
            options.finish(known)?;
            Domain::Hub(Host {
                hub: Hub::attach(&Location::from_env()?, &name::hub(hub.unwrap_or_default())?)?,
                origin: host_name(),
                max_body_bytes: MAX_BODY_BYTES,
                max_queues: usize::MAX,
            })
        };
        Ok(Self { collection, domain })
    }

    pub fn open_queue(&self, name: &[u8], mode: &str, attributes: &str) -> Result<Queue> {
        let name = hub_queue(&self.collection, &spelled("queue", name)?);
        let terms = Terms::parse(mode, attributes)?;
        let endpoint = match &self.domain {
            Domain::Hub(host) => store::open(host, &name, &terms)?,
            Domain::Server(server) => {
                // A later link must not hide that the queue has gone, by making an empty one.
                let later = Terms {
                    makes: None,
                    ..terms
                };
                let both = [terms, later].map(|terms| terms.for_server());
                Box::new(Remote::open(server, Purpose::Station, &name, both)?)
            }
        };
        Ok(Queue {
            endpoint: Ok(endpoint),
            terms,
            current: None,
            browsed: None,
        })
    }
}

/// A message that a query has brought.
pub struct Arrival {
    pub letter: Letter,
    pub origin: Vec<u8>,
    pub queued: Timestamp,
    pub dequeued: Timestamp,
    pub may_be_repeat: bool,
    is_received: bool,
}

/// Dropping it puts back a message that has not been completed.
pub struct Queue {
    /// A deleted queue is let go of, which frees its name.
    endpoint: Result<Box<dyn Endpoint>>,
    terms: Terms,
    current: Option<Arrival>,
    /// A new link to a server browses from the start again.
    browsed: Option<Position>,
}

fn no_message() -> Fault {
    Fault::new(
        Rc::NoMessage,
        "no query has brought a message that is still to be dealt with",
    )
}

impl Queue {
    fn using<T>(&mut self, work: impl FnOnce(&mut dyn Endpoint) -> Result<T>) -> Result<T> {
        let endpoint = self.endpoint.as_mut().map_err(|fault| fault.clone())?;
        work(&mut **endpoint).inspect_err(|fault| {
            if fault.rc == Rc::NoQueue {
                self.endpoint = Err(fault.clone());
            }
        })
    }

    pub fn send(&mut self, letter: &Letter) -> Result<()> {
        if self.terms.mode != Mode::Delivery {
            return wrong_mode("DELIVERY");
        }
        let body = letter.encode()?;
        self.using(|endpoint| endpoint.put(&body))
    }

    /// A fetcher gets the same message until it has received or completed it.
    pub fn query(&mut self) -> Result<Option<&Arrival>> {
        match self.terms.mode {
            Mode::Delivery => return wrong_mode("FETCH, FETCHX or BROWSE"),
            Mode::Browse => self.current = None,
            _ => self.complete_if_received()?,
        }
        if self.current.is_none() {
            self.current = self.next()?.map(|Taken { message, .. }| Arrival {
                letter: Letter::of(&message),
                origin: message.properties().source_node.into(),
                queued: message
                    .properties()
                    .first_written
                    .unwrap_or(message.header.written),
                dequeued: Timestamp::now(),
                may_be_repeat: message.header.deliveries > 1 || message.header.recovered,
                is_received: false,
            });
        }
        Ok(self.current.as_ref())
    }

    fn next(&mut self) -> Result<Option<Taken>> {
        let waits = !self.terms.polls;
        loop {
            let taken = self.using(|endpoint| next_on(endpoint, waits))?;
            let (Mode::Browse, Some(Taken { position, .. })) = (self.terms.mode, &taken) else {
                return Ok(taken);
            };
            let is_past =
                |it: Position| it.queue == position.queue && it.sequence >= position.sequence;
            if !self.browsed.is_some_and(is_past) {
                self.browsed = Some(*position);
                return Ok(taken);
            }
        }
    }

    /// If `deliver` refuses the values, the message stays as it is.
    pub fn receive(&mut self, deliver: impl FnOnce(&[Value]) -> Result<()>) -> Result<()> {
        let unread = self.current.as_mut().filter(|it| !it.is_received);
        let arrival = unread.ok_or_else(no_message)?;
        deliver(&arrival.letter.values)?;
        arrival.is_received = true;
        if self.terms.holds || !arrival.letter.attachments.is_empty() {
            return Ok(());
        }
        let completed = self.complete();
        // The program is told that the receive failed, so no later call may remove the message unasked.
        if let Some(kept) = &mut self.current {
            kept.is_received = false;
        }
        completed
    }

    /// The file appears whole or not at all, and is on disk on return.
    pub fn accept(&self, index: usize, destination: &Path) -> Result<()> {
        let attachments = &self
            .current
            .as_ref()
            .ok_or_else(no_message)?
            .letter
            .attachments;
        let attachment = attachments.get(index).ok_or_else(|| {
            let count = attachments.len();
            Fault::invalid(format!(
                "the message has {count} attachments, and none at index {index}"
            ))
        })?;
        let shown = destination.display();
        if destination.metadata().is_ok_and(|it| !it.is_file()) {
            return Err(Fault::invalid(format!(
                "{shown} is there, and is not a plain file"
            )));
        }
        let save = || {
            file::check_size_limit(attachment.contents.len() as u64)?;
            let mut draft = Unpublished::create(destination)?;
            draft.file.write_all(&attachment.contents)?;
            draft.publish()
        };
        Ok(save().map_err(|cause| crate::Error::io(format_args!("write {shown}"), &cause))?)
    }

    /// Is done with the message, whether it has been received or not.
    pub fn complete(&mut self) -> Result<()> {
        let arrival = self.current.take().ok_or_else(no_message)?;
        if self.terms.mode == Mode::Browse {
            return Ok(());
        }
        self.using(|endpoint| endpoint.acknowledge())
            .inspect_err(|fault| {
                // It is still on the queue, and can be completed later.
                if !matches!(fault.rc, Rc::Unknown | Rc::NoQueue) {
                    self.current = Some(arrival);
                }
            })
    }

    fn complete_if_received(&mut self) -> Result<()> {
        match &self.current {
            Some(arrival) if arrival.is_received => self.complete(),
            _ => Ok(()),
        }
    }

    pub fn close(mut self, disposal: Disposal) -> Result<()> {
        let completed = self.complete_if_received();
        match self.endpoint.and_then(|endpoint| endpoint.close(disposal)) {
            Err(fault) if fault.rc == Rc::NoQueue && disposal != Disposal::Survive => completed,
            closed => completed.and(closed),
        }
    }
}
