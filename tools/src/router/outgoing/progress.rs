//! Our mark for a node, which changes together with the acknowledgements.

use iqr::hub::{Hub, Transaction};

use super::ledger::if_there_is_room;
use crate::router::hubs::has_loss_window;
use crate::router::mark::Mark;

pub struct Progress {
    key: String,
    pub mark: Mark,
    /// The hub was too full for it, and has an older one.
    is_unstored: bool,
    has_loss_window: bool,
}

impl Progress {
    pub fn load(hub: &Hub, key: String, known: Option<Self>) -> iqr::Result<Self> {
        if let Some(known) = known.filter(|known| known.is_unstored) {
            return Ok(known);
        }
        Ok(Self {
            mark: Mark::load(hub, &key)?,
            key,
            is_unstored: false,
            has_loss_window: has_loss_window(hub)?,
        })
    }

    /// Commits acknowledgements together with the mark. A full hub must still drain, so it may go without.
    pub fn commit(
        &mut self,
        hub: &Hub,
        mut transaction: Transaction,
        mark: Mark,
        durably: bool,
    ) -> iqr::Result<()> {
        let durably = durably || self.is_unstored;
        mark.stage(&mut transaction, &self.key, durably)?;
        let is_stored = if_there_is_room(transaction.commit())?;
        if !is_stored {
            transaction.forget_values();
            transaction.commit()?;
        }
        (self.mark, self.is_unstored) = (mark, !is_stored);
        self.sync_if(hub, durably)
    }

    pub fn sync_if(&self, hub: &Hub, is_durable: bool) -> iqr::Result<()> {
        match is_durable && self.has_loss_window {
            true => hub.sync(),
            false => Ok(()),
        }
    }
}
