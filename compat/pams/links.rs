//! The way to groups on other hosts: a queue in the sender's hub, which the router drains.

use std::collections::BTreeSet;
use std::collections::btree_map::Entry;

use super::failure::{Outcome, refuse};
use super::group::{Address, Group};
use super::letter::{Form, Keeping, Letter};
use super::post::Post;
use super::tables::Status;
use crate::hub::{QueueConfig, Writer};

const MAX_MESSAGES: u64 = 100_000;
const MAX_BYTES: u64 = 64 << 20;

pub struct Link {
    pub writer: Writer,
    /// Queues of the far group for which nothing is stored elsewhere, as far as this process knows.
    pub caught_up: BTreeSet<u16>,
}

/// The hub's name for the queue that leads to a group on another host.
pub fn link_queue(far_group: u16) -> String {
    format!("DMQ_TO_{far_group}")
}

impl Group {
    /// From now on, puts to `far_group` go to its [`link_queue`], unless it is on this host.
    pub fn add_link(&self, far_group: u16) -> crate::Result<()> {
        let config = QueueConfig {
            description: format!("Waiting for the router to group {far_group}"),
            max_messages: MAX_MESSAGES,
            max_bytes: MAX_BYTES,
            max_readers: 1,
            ..QueueConfig::default()
        };
        self.hub
            .add_queue(&link_queue(far_group), &config)
            .map(drop)
    }
}

impl Post {
    /// `None` for a group that is on this host, or that no router leads to.
    #[inline(never)]
    pub fn link(&mut self, group: u16) -> Option<&mut Link> {
        if self.is_known_here(group) {
            return None;
        }
        self.links.retain(|_, link| !link.writer.is_deleting());
        if !self.links.contains_key(&group) && self.group(group).err() != Some(Status::NOLINK) {
            return None;
        }
        Some(match self.links.entry(group) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Link {
                writer: self.home.hub.writer(&link_queue(group)).ok()?,
                caught_up: BTreeSet::new(),
            }),
        })
    }

    /// Hands a letter to the router, after `refusal` for a queue on this host.
    #[inline(never)]
    pub fn send_afar(
        &mut self,
        to: Address,
        letter: &Letter<'_>,
        keeping: Keeping,
        refusal: Status,
    ) -> Outcome<()> {
        let staging = self.staging.clone();
        let link = (refusal == Status::NOLINK).then(|| self.link(to.group));
        let link = link.flatten().ok_or(refusal)?;
        // The router reads the queue only while its link is up. Reports and returned messages wait.
        let envelope = &letter.envelope;
        let needs_router = envelope.form == Form::Sent && !envelope.mode.stores_first();
        if needs_router && !link.writer.has_reader()? {
            refuse!(NOLINK, "the link to group {} is down", to.group);
        }
        Ok(staging.write(&link.writer, letter, keeping)?)
    }
}
