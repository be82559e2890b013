//! `IQU`'s actions on queues.

use std::time::Duration;

use clap::{Args, value_parser};
use iqr::hub::{Hub, MAX_BODY_BYTES, QueueConfig};
use iqr::vms::queue_type;
use iqr::vms::records::*;

use super::{Spelling, actions_but};
use crate::failure::{Outcome, notice};
use crate::syntax::list_items;

#[derive(Args, Default, PartialEq)]
#[group(skip)]
pub struct Settings {
    /// The longest message, up to 100 MiB [default: 8192]
    #[arg(long, value_name = "BYTES", value_parser = value_parser!(u64).range(1..=MAX_BODY_BYTES as u64),
          conflicts_with_all = defining())]
    lngmax: Option<u64>,
    /// The most messages; 0 for no limit [default: 0]
    #[arg(long, value_name = "N", conflicts_with_all = defining())]
    cntmax: Option<u64>,
    /// A note for operators
    #[arg(long, alias = "description", value_name = "TEXT", conflicts_with_all = defining())]
    descrp: Option<String>,
    /// Journaled: messages survive a crash. Fixed when the queue is added
    #[arg(long, alias = "journaled", conflicts_with_all = defining())]
    jrn: bool,
    /// Volatile: when the queue is full, the oldest message makes room
    #[arg(long, alias = "volatile", conflicts_with_all = defining())]
    vol: bool,
    /// A read acknowledges by itself
    #[arg(long, conflicts_with_all = defining())]
    noack: bool,
    /// A second reader may connect
    #[arg(long, conflicts_with_all = defining())]
    dual: bool,
    /// New messages are discarded while no reader is connected
    #[arg(long, conflicts_with_all = defining())]
    reader: bool,
    /// Messages are dropped at this age, in minutes or such as 30s; 0 for never
    #[arg(long, value_name = "MINUTES", value_parser = age, conflicts_with_all = defining())]
    expire: Option<Duration>,
    /// Hold nothing, and write to each of these queues instead
    #[arg(long, value_name = "QUEUE,...", conflicts_with_all = defining())]
    replicate: Option<String>,
    /// The most bytes in all its messages; 0 for no limit [default: 0]
    #[arg(long, value_name = "BYTES", conflicts_with_all = defining())]
    bytmax: Option<u64>,
    /// The most readers; 0 for no limit [default: 1]
    #[arg(long, value_name = "N", conflicts_with_all = ["dual", "nodual"], conflicts_with_all = defining())]
    maxreaders: Option<u32>,
    /// A message that was read N times and never acknowledged is set aside; 0 for no limit
    #[arg(long, value_name = "N", conflicts_with_all = defining())]
    trymax: Option<u16>,
    /// The dead-letter queue for --trymax, which must exist
    #[arg(long, value_name = "QUEUE", conflicts_with_all = defining())]
    setaside: Option<String>,

    // The opposites have rows of their own, since /MODIFY must tell "off" from "as it is".
    #[arg(long, alias = "nojournaled", hide = true, conflicts_with_all = defining())]
    nojrn: bool,
    #[arg(long, alias = "novolatile", hide = true, conflicts_with_all = defining())]
    novol: bool,
    #[arg(long, hide = true, conflicts_with_all = defining())]
    ack: bool,
    #[arg(long, hide = true, conflicts_with_all = defining())]
    nodual: bool,
    #[arg(long, hide = true, conflicts_with_all = defining())]
    noreader: bool,
    #[arg(long, hide = true, conflicts_with = "expire", conflicts_with_all = defining())]
    noexpire: bool,
}

fn defining() -> impl Iterator<Item = &'static str> {
    actions_but(&["add", "modify"])
}

fn age(text: &str) -> Result<Duration, &'static str> {
    let in_minutes = text.trim().parse().map(queue_type::stale_after);
    let age = in_minutes.or_else(|_| humantime::parse_duration(text));
    age.map_err(|_| "expected minutes, or a time such as 30s")
}

/// The settings that have a spelling.
pub struct Texts {
    description: Option<String>,
    targets: Option<Vec<String>>,
    dead_letters: Option<String>,
}

impl Settings {
    pub(super) fn texts(&self, spelling: Spelling) -> Outcome<Texts> {
        let names = |list: &str| match list {
            "()" => Ok(Vec::new()),
            list => list_items(list).map(|it| spelling.queue(it)).collect(),
        };
        Ok(Texts {
            description: self
                .descrp
                .as_deref()
                .map(|it| spelling.text(it))
                .transpose()?,
            targets: self.replicate.as_deref().map(names).transpose()?,
            dead_letters: self
                .setaside
                .as_deref()
                .map(|it| spelling.queue(it))
                .transpose()?,
        })
    }

    fn apply(&self, texts: Texts, config: &mut QueueConfig) {
        let mut flags = queue_type::flags(config);
        for (mask, on, off) in [
            (MQD_M_JOURNALED, self.jrn, self.nojrn),
            (MQD_M_VOLATILE, self.vol, self.novol),
            (MQD_M_ACKREAD, self.noack, self.ack),
            (MQD_M_DUALREAD, self.dual, self.nodual),
            (MQD_M_READER, self.reader, self.noreader),
            (
                MQD_M_TIMED,
                self.expire > Some(Duration::ZERO),
                self.noexpire || self.expire == Some(Duration::ZERO),
            ),
            (MQD_M_REPLICATING, texts.targets.is_some(), false),
        ] {
            if on {
                flags |= mask;
            } else if off {
                flags &= !mask;
            }
        }
        queue_type::set_flags(config, flags);
        replace(&mut config.max_message_bytes, self.lngmax);
        replace(&mut config.max_messages, self.cntmax);
        replace(&mut config.max_bytes, self.bytmax);
        replace(&mut config.max_readers, self.maxreaders);
        replace(&mut config.stale_after, self.expire);
        replace(&mut config.description, texts.description);
        replace(&mut config.targets, texts.targets);
        replace(&mut config.max_deliveries, self.trymax);
        let ended = (self.trymax == Some(0)).then(String::new);
        replace(&mut config.dead_letters, texts.dead_letters.or(ended));
    }
}

pub fn replace<T>(setting: &mut T, given: Option<T>) {
    if let Some(value) = given {
        *setting = value;
    }
}

pub(super) fn add(hub: &Hub, queue: &str, settings: &Settings, spelling: Spelling) -> Outcome {
    let mut config = queue_type::default_config();
    settings.apply(settings.texts(spelling)?, &mut config);
    // Start-up scripts add their queues at every boot, so an existing one is no failure.
    if !hub.add_queue(queue, &config)? {
        notice(format_args!(
            "iqu: queue {queue} exists, and keeps its settings"
        ));
    }
    Ok(())
}

pub(super) fn modify(hub: &Hub, queue: &str, settings: &Settings, spelling: Spelling) -> Outcome {
    let texts = settings.texts(spelling)?;
    Ok(hub.modify_queue(queue, |config| settings.apply(texts, config))?)
}

pub fn delete(hub: &Hub, queue: &str) -> Outcome {
    hub.delete_queue(queue)?;
    if hub.queue_info(queue).is_ok_and(|info| info.deleting) {
        notice(format_args!(
            "iqu: queue {queue} will go when its last user disconnects"
        ));
    }
    Ok(())
}

pub fn reset(hub: &Hub, queue: Option<String>) -> Outcome {
    match queue {
        Some(queue) => Ok(hub.reset_queue_counters(&queue)?),
        None => Ok(hub.reset_counters()?),
    }
}
