//! An open queue of a collection, in a hub: the program's own, or a server's.

use super::letter::TAG;
use super::terms::{Lifetime, Mode, Terms, check_hub_queue};
use crate::ErrorKind;
use crate::hub::{Browser, Idleness, QueueConfig, Reader, Select, Writer};
use crate::service::{Disposal, Endpoint, Fault, Host, Hosted, Rc, Result, Taken, Wait};

enum Way {
    Delivering(Writer),
    Fetching(Reader),
    Browsing(Browser),
}

struct Instance {
    way: Way,
    queue: Tenure,
}

/// Deletes a temporary queue when the instance that made it ends.
struct Tenure {
    hosted: Hosted,
    ends_queue: bool,
}

impl Tenure {
    /// Tells whether it is gone.
    fn delete(&mut self, no_messages: bool) -> Result<bool> {
        self.hosted.check()?;
        let (hub, name) = (&self.hosted.host.hub, &self.hosted.name);
        let needs = Idleness {
            no_connections: false,
            no_messages,
        };
        let obstacle = hub.delete_queue_if(name, needs)?;
        hub.wake_waiters()?;
        Ok(obstacle.is_none())
    }
}

impl Drop for Tenure {
    fn drop(&mut self) {
        if self.ends_queue {
            // If this fails, it goes with the attachment.
            let _ = self.delete(false);
        }
    }
}

/// For a client, which has sent the hub's name for the queue.
pub fn serve(host: &Host, name: &str, terms: &str) -> Result<Box<dyn Endpoint>> {
    check_hub_queue(name)?;
    open(host, name, &Terms::from_client(terms)?)
}

/// Tells whether it has made a temporary one.
fn provide(host: &Host, name: &str, terms: &Terms) -> Result<bool> {
    if host.has_queue(name)? {
        return Ok(false);
    }
    let Some(lifetime) = terms.makes else {
        let text = format!("there is no queue {name}; DYNTEMP or DYNPERM makes one");
        return Err(Fault::new(Rc::NoQueue, text));
    };
    host.check_room_for(1)?;
    let config = QueueConfig {
        description: "SAS indirect messaging".into(),
        temporary: lifetime == Lifetime::Temporary,
        journaled: lifetime == Lifetime::Permanent,
        max_messages: terms.max_messages,
        max_message_bytes: terms.max_message_bytes,
        ..QueueConfig::default()
    };
    Ok(host.hub.add_queue(name, &config)? && config.temporary)
}

pub fn open(host: &Host, name: &str, terms: &Terms) -> Result<Box<dyn Endpoint>> {
    let queue = Tenure {
        ends_queue: provide(host, name, terms)?,
        hosted: Hosted::find(host, name)?,
    };
    let way = match terms.mode {
        Mode::Delivery => host.hub.writer(name).map(Way::Delivering),
        Mode::Fetch => host.hub.reader(name).map(Way::Fetching),
        Mode::FetchAlone => host.hub.exclusive_reader(name).map(Way::Fetching),
        Mode::Browse => host.hub.browser(name).map(Way::Browsing),
    };
    let way = way.map_err(|error| match error.kind() {
        ErrorKind::TooManyReaders => {
            let text = format!("queue {name} has a fetcher, and FETCHX admits no second one");
            Fault::new(Rc::Busy, text)
        }
        ErrorKind::QueueDeleting if terms.makes.is_some() => {
            let text = format!("queue {name} has been deleted, and another still has it open");
            Fault::new(Rc::Busy, text)
        }
        _ => error.into(),
    })?;
    Ok(Box::new(Instance { way, queue }))
}

pub fn wrong_mode<T>(needed: &str) -> Result<T> {
    Err(Fault::invalid(format!(
        "the queue is not open for {needed}"
    )))
}

impl Endpoint for Instance {
    fn put(&mut self, body: &[u8]) -> Result<()> {
        match &self.way {
            Way::Delivering(writer) => Ok(self.queue.hosted.write(writer, TAG, body)?),
            _ => wrong_mode("DELIVERY"),
        }
    }

    fn take(&mut self, wait: &Wait<'_>) -> Result<Option<Taken>> {
        let queue = &mut self.queue.hosted;
        match &mut self.way {
            Way::Fetching(reader) if reader.oldest_held().is_some() => {
                Err(Fault::invalid("the last message has not been acknowledged"))
            }
            Way::Fetching(reader) => wait.on(&reader.watch(), || {
                queue.check()?;
                reader.hold_with(&Select::FIRST, |found| queue.copy(found))
            }),
            Way::Browsing(browser) => wait.on(&browser.watch(), || {
                queue.check()?;
                browser.next_with(|found| queue.copy(found))
            }),
            Way::Delivering(_) => wrong_mode("FETCH, FETCHX or BROWSE"),
        }
    }

    fn acknowledge(&mut self) -> Result<()> {
        let Way::Fetching(reader) = &mut self.way else {
            return wrong_mode("FETCH or FETCHX");
        };
        let held = reader.oldest_held();
        Ok(reader.acknowledge(held.ok_or(Fault::invalid("no message is held"))?)?)
    }

    fn check(&mut self) -> Result<()> {
        Ok(self.queue.hosted.check()?)
    }

    fn close(self: Box<Self>, disposal: Disposal) -> Result<()> {
        let Self { way, mut queue } = *self;
        drop(way);
        match disposal {
            Disposal::Usual => return Ok(()),
            Disposal::Survive => {
                queue.ends_queue = false;
                return Ok(queue.hosted.check()?);
            }
            Disposal::Delete | Disposal::DeletePurge => {}
        }
        let Hosted { host, name, .. } = &queue.hosted;
        let text = format!("queue {name} is closed, and not deleted since it has messages");
        if host.hub.queue_info(name)?.config.temporary
            || queue.delete(disposal == Disposal::Delete)?
        {
            return Ok(());
        }
        Err(Fault::new(Rc::NotDeleted, text))
    }
}
