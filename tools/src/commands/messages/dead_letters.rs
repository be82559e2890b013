//! The dead-letter queue that a command line or a file names.

use iqr::hub::{DEAD_LETTERS, Hub, QueueConfig};
use iqr::vms::{name, queue_type};

use crate::commands::names::existing_queue;
use crate::failure::{Failure, Outcome, Status};

/// Makes it if it is missing: journaled, and for messages of any length.
pub fn dead_letter_queue(
    hub: &Hub,
    owner: &str,
    given: Option<&str>,
    tell: impl Fn(String),
) -> Outcome<String> {
    let given = given.unwrap_or(DEAD_LETTERS);
    let (queue, exists) = match existing_queue(hub, given) {
        Err(missing) if matches!(missing.status, Status::NotFound) => (name::queue(given)?, false),
        found => (found?, true),
    };
    if queue == owner {
        return Err(Failure::usage(format!(
            "{queue} cannot be its own dead-letter queue; name another"
        )));
    }
    let config = QueueConfig {
        description: "Messages that were set aside".into(),
        journaled: true,
        max_message_bytes: 0,
        ..queue_type::default_config()
    };
    if !exists && hub.add_queue(&queue, &config)? {
        tell(format!("Added the dead-letter queue {queue}"));
    }
    let config = hub.queue_info(&queue)?.config;
    if config.volatile || config.timed {
        tell(format!(
            "{queue} is volatile or expiring, so it will drop dead letters in time"
        ));
    }
    Ok(queue)
}
