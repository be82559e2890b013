//! Where a connection's messages go: a queue with its dead-letter queue, a MessageQ group, or an MQ channel.

use iqr::dmq::{Gateway, Profile};
use iqr::hub::{Hub, MAX_REASON_BYTES, Outgoing, Transaction, Writer};
use iqr::{Error, ErrorKind};

use super::channel::ChannelEnd;
use crate::router::config::Entrance;
use crate::router::hubs::{Hubs, has_loss_window, is_gone};

pub struct Inlet {
    pub hub: Hub,
    pub is_journaled: bool,
    pub has_loss_window: bool,
    pub max_body_bytes: usize,
    name: String,
    way: Way,
}

enum Way {
    Queue {
        writer: Writer,
        dead_letters: Option<Writer>,
    },
    Group(Box<Gateway>),
    Channel(Box<ChannelEnd>),
}

impl Inlet {
    pub fn open(hubs: &Hubs, entrance: &Entrance) -> iqr::Result<Self> {
        let (hub, way, is_journaled, max_body_bytes);
        if let Some(id) = entrance.group {
            let group = hubs.group(id)?;
            hub = group.hub.clone();
            way = Way::Group(Box::new(Gateway::new(hubs.location.clone(), group)));
            (is_journaled, max_body_bytes) = (false, Profile::default().max_message_bytes as usize);
        } else {
            hub = hubs.get(&entrance.hub)?;
            let writer = hub.writer(&entrance.queue)?;
            let config = writer.info()?.config;
            is_journaled = hub.journals(&config);
            let dead_letters = entrance
                .dead_letters
                .as_ref()
                .map(|name| hub.writer(name))
                .transpose()?;
            let theirs = dead_letters.as_ref().map(Writer::info).transpose()?;
            max_body_bytes = config
                .body_limit()
                .max(theirs.map_or(0, |it| it.config.body_limit()))
                as usize;
            way = Way::Queue {
                writer,
                dead_letters,
            };
        }
        Ok(Self {
            has_loss_window: has_loss_window(&hub)?,
            name: entrance.queue.clone(),
            hub,
            is_journaled,
            max_body_bytes,
            way,
        })
    }

    pub fn of_channel(end: ChannelEnd) -> iqr::Result<Self> {
        let hub = end.manager.hub().clone();
        Ok(Self {
            has_loss_window: has_loss_window(&hub)?,
            name: end.name.clone(),
            hub,
            is_journaled: false,
            max_body_bytes: end.terms.max_body_bytes,
            way: Way::Channel(Box::new(end)),
        })
    }

    /// A deleted queue would take messages until we let go of it, and then go with them.
    pub fn check(&mut self) -> iqr::Result<()> {
        match &mut self.way {
            Way::Group(gateway) => gateway.tidy(),
            Way::Channel(end) => end.check()?,
            Way::Queue {
                writer,
                dead_letters,
            } => {
                if dead_letters
                    .iter()
                    .chain([&*writer])
                    .any(Writer::is_deleting)
                {
                    let cause = format!(
                        "queue {} or its dead-letter queue has been deleted",
                        self.name
                    );
                    return Err(Error::new(ErrorKind::QueueDeleting, cause));
                }
            }
        }
        Ok(())
    }

    /// Gives the reason if it has become a dead letter.
    #[inline]
    pub fn stage(
        &mut self,
        transaction: &mut Transaction,
        message: &Outgoing<'_>,
    ) -> iqr::Result<Option<String>> {
        let (writer, dead_letters) = match &mut self.way {
            Way::Group(gateway) => return gateway.stage(transaction, message).map(|()| None),
            Way::Channel(end) => return end.stage(transaction, message),
            Way::Queue {
                writer,
                dead_letters,
            } => (writer, dead_letters),
        };
        match (transaction.write(writer, message), dead_letters) {
            (Err(error), Some(dead_letters)) if error.kind() == ErrorKind::MessageTooLarge => {
                let mut reason = format!("not delivered to {}: {error}", self.name);
                reason.truncate(reason.floor_char_boundary(MAX_REASON_BYTES));
                let mut letter = *message;
                letter.properties.reason = reason.as_bytes();
                // It would have been safe on the queue that it was meant for.
                letter.durable = letter.durable.or(self.is_journaled.then_some(true));
                transaction.write(dead_letters, &letter)?;
                Ok(Some(reason))
            }
            (written, _) => written.map(|()| None),
        }
    }

    /// After each transaction.
    pub fn conclude(&mut self, is_committed: bool) {
        if let Way::Channel(end) = &mut self.way {
            end.conclude(is_committed);
        }
    }

    /// Whether the same message may get in later.
    pub fn may_pass(&self, error: &Error) -> bool {
        match error.kind() {
            ErrorKind::QueueFull | ErrorKind::Stalled => true,
            // A temporary queue has just ended, and the next try takes the sender's action.
            _ if is_gone(error) => matches!(self.way, Way::Group(_)),
            _ => error.is_lack_of_room(),
        }
    }
}
