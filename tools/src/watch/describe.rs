//! The cells that every list of queues has. They are safe for a terminal.

use std::time::Duration;

use iqr::hub::{ConnectionInfo, QueueInfo, QueueView};

use crate::escape::field;
use crate::human::{self, elapsed};

const READERS_NAMED: usize = 2;

pub fn limit(limit: u64) -> String {
    match limit {
        0 => "-".into(),
        limit => limit.to_string(),
    }
}

/// How long the oldest message has been on this queue.
pub fn waited(queue: &QueueView) -> Option<Duration> {
    let oldest = queue.oldest.as_ref()?;
    Some(elapsed(oldest.message.header.written))
}

pub fn age(queue: &QueueView) -> String {
    waited(queue).map_or("-".into(), human::duration)
}

/// `tracker (4711)`
pub fn process(connection: &ConnectionInfo) -> String {
    format!(
        "{} ({})",
        field(&connection.process_name),
        connection.process_id
    )
}

pub fn readers(queue: &QueueInfo) -> String {
    let named = Vec::from_iter(queue.readers().take(READERS_NAMED).map(process)).join(", ");
    match queue.readers().count() {
        0 => "-".into(),
        1..=READERS_NAMED => named,
        count => format!("{named} and {} more", count - READERS_NAMED),
    }
}

pub fn kind(queue: &QueueInfo) -> String {
    let config = &queue.config;
    let mut words = vec![match config.journaled {
        _ if config.replicating => format!("replicates to {}", field(config.targets.join(" "))),
        true => "journaled".into(),
        false => "memory".into(),
    }];
    let switches = [
        (config.volatile, "volatile"),
        (config.reader_only, "reader-only"),
        (config.auto_acknowledge, "auto-acknowledge"),
        (config.temporary, "temporary"),
        (queue.deleting, "deleted"),
    ];
    words.extend(
        switches
            .iter()
            .filter(|(is_on, _)| *is_on)
            .map(|(_, word)| (*word).into()),
    );
    if config.timed && !config.stale_after.is_zero() {
        words.push(format!(
            "expires in {}",
            humantime::format_duration(config.stale_after)
        ));
    }
    words.join(", ")
}
