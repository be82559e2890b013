//! Where messages go that can never reach their stream or queue.

use iqr::hub::{Outgoing, Transaction, Writer};

use super::lane::Lane;
use super::trouble::{Attempt, Trouble};
use crate::commands::messages::dead_letter_queue;

/// One transaction's. They share a writer, since each writer lasts until the commit and slows the next.
pub struct DeadLetters<'l> {
    lane: &'l Lane,
    writer: Option<Writer>,
}

impl<'l> DeadLetters<'l> {
    pub fn of(lane: &'l Lane) -> Self {
        Self { lane, writer: None }
    }

    /// It is journaled, since nobody will look soon.
    pub fn stage(
        &mut self,
        transaction: &mut Transaction,
        message: &Outgoing<'_>,
        reason: &str,
    ) -> Attempt {
        let mut letter = Outgoing {
            durable: Some(true),
            beyond_limits: true,
            ..*message
        };
        letter.properties.set_reason(reason);
        letter.properties.expires = None;
        self.writer()
            .and_then(|writer| Ok(transaction.write(writer, &letter)?))
            .map_err(|cause| Trouble(format!("{reason}; and it cannot be set aside: {cause}")))
    }

    fn writer(&mut self) -> Attempt<&Writer> {
        let writer = self.writer.take().map_or_else(|| self.connect(), Ok)?;
        Ok(self.writer.insert(writer))
    }

    fn connect(&self) -> Attempt<Writer> {
        let (lane, hub) = (self.lane, self.lane.hub());
        let named = lane.bridge.plan.dead_letters.as_deref();
        let queue = dead_letter_queue(hub, "", named, |news| lane.log_once(news))?;
        let writer = hub.writer(&queue)?;
        let config = writer.info()?.config;
        if config.reader_only || config.temporary {
            return Err(Trouble("the dead-letter queue would not keep it".into()));
        }
        Ok(writer)
    }
}
