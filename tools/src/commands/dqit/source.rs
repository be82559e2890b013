//! Where `DQIT` gets its messages.

use iqr::hub::{Browser, Hub, Message, Reader, Select, Waiter, Watch};

use super::Dqit;
use crate::commands::remote::Client;
use crate::failure::Outcome;
use crate::router::wire::Purpose;

pub enum Source {
    Reader(Hub, Reader),
    Browser(Hub, Browser),
    Router(Client),
}

fn next_on(
    watch: Watch,
    waits: bool,
    mut attempt: impl FnMut() -> iqr::Result<Option<Message>>,
) -> Outcome<Option<Message>> {
    Ok(match waits {
        true => Waiter::new().wait_for(&[&watch], None, attempt)?,
        false => attempt()?,
    })
}

impl Source {
    pub fn open(dqit: &Dqit) -> Outcome<Self> {
        if let Some(client) = dqit.remote.connect(Purpose::Read, &dqit.address.id)? {
            return Ok(Self::Router(client));
        }
        let (hub, queue) = dqit.address.attach()?;
        Ok(match dqit.all {
            true => Self::Browser(hub.clone(), hub.browser(&queue)?),
            false => Self::Reader(hub.clone(), hub.reader(&queue)?),
        })
    }

    /// A remote hub's times are shown on this host's clock.
    pub fn hub_offset(&self) -> i64 {
        match self {
            Self::Reader(hub, _) | Self::Browser(hub, _) => hub.time_offset(),
            Self::Router(_) => 0,
        }
    }

    pub fn next(&mut self, waits: bool) -> Outcome<Option<Message>> {
        match self {
            // Held even on an auto-acknowledge queue, since printing may fail.
            Self::Reader(_, reader) => next_on(reader.watch(), waits, || {
                reader.hold_with(&Select::FIRST, |found| found.to_message())
            }),
            Self::Browser(_, browser) => next_on(browser.watch(), waits, || browser.next_message()),
            Self::Router(client) => client.fetch(waits),
        }
    }

    pub fn acknowledge(&mut self, sequence: u64) -> Outcome {
        match self {
            Self::Reader(_, reader) => Ok(reader.acknowledge(sequence)?),
            Self::Browser(..) => Ok(()),
            Self::Router(client) => client.acknowledge(),
        }
    }
}
