//! `IQU`'s actions on queues.

use clap::{Args, value_parser};
use iqr::hub::{Hub, MAX_BODY_BYTES, QueueConfig};
use iqr::vms::records::*;
use iqr::vms::{name, queue_type};

use super::actions_but;
use crate::failure::{Failure, Outcome, notice};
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
    /// Messages are dropped at this age; 0 for never
    #[arg(long, value_name = "MINUTES", conflicts_with_all = defining())]
    expire: Option<u32>,
    /// Hold nothing, and write to each of these queues instead
    #[arg(long, value_name = "QUEUE,...", conflicts_with_all = defining())]
    replicate: Option<String>,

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

impl Settings {
    fn targets(&self) -> iqr::Result<Option<Vec<String>>> {
        let names = |list| list_items(list).map(name::queue).collect();
        self.replicate.as_deref().map(names).transpose()
    }

    fn apply(&self, targets: Option<Vec<String>>, config: &mut QueueConfig) {
        let mut flags = queue_type::flags(config);
        for (mask, on, off) in [
            (MQD_M_JOURNALED, self.jrn, self.nojrn),
            (MQD_M_VOLATILE, self.vol, self.novol),
            (MQD_M_ACKREAD, self.noack, self.ack),
            (MQD_M_DUALREAD, self.dual, self.nodual),
            (MQD_M_READER, self.reader, self.noreader),
            (
                MQD_M_TIMED,
                self.expire > Some(0),
                self.noexpire || self.expire == Some(0),
            ),
            (MQD_M_REPLICATING, targets.is_some(), false),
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
        replace(&mut config.description, self.descrp.clone());
        replace(
            &mut config.stale_after,
            self.expire.map(queue_type::stale_after),
        );
        replace(&mut config.targets, targets);
    }
}

fn replace<T>(setting: &mut T, given: Option<T>) {
    if let Some(value) = given {
        *setting = value;
    }
}

pub fn add(hub: &Hub, queue: &str, settings: &Settings) -> Outcome {
    let mut config = queue_type::default_config();
    settings.apply(settings.targets()?, &mut config);
    // Start-up scripts add their queues at every boot, so an existing one is no failure.
    if !hub.add_queue(queue, &config)? {
        notice(format_args!(
            "iqu: queue {queue} exists, and keeps its settings"
        ));
    }
    Ok(())
}

pub fn modify(hub: &Hub, queue: &str, settings: &Settings) -> Outcome {
    if *settings == Settings::default() {
        return Err(Failure::usage(
            "nothing to change; see --help for a queue's settings",
        ));
    }
    let targets = settings.targets()?;
    Ok(hub.modify_queue(queue, |config| settings.apply(targets, config))?)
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
