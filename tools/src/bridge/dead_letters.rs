//! Where messages go that can never reach their stream or queue.

use iqr::hub::{Outgoing, Transaction};

use super::lane::Lane;
use super::trouble::{Attempt, Trouble};
use crate::commands::messages::dead_letter_queue;

/// It is journaled, since nobody will look soon.
pub fn stage(
    lane: &Lane,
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
    let (hub, named) = (lane.hub(), lane.bridge.plan.dead_letters.as_deref());
    let mut write = || {
        let writer = hub.writer(&dead_letter_queue(hub, "", named, |news| {
            lane.log_once(news)
        })?)?;
        let config = writer.info()?.config;
        if config.reader_only || config.temporary {
            return Err(Trouble("the dead-letter queue would not keep it".into()));
        }
        Ok(transaction.write(&writer, &letter)?)
    };
    write().map_err(|cause| Trouble(format!("{reason}; and it cannot be set aside: {cause}")))
}
