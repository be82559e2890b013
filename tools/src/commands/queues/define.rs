//! `iqr add`, `modify` and `delete`.

use std::time::Duration;

use clap::{Args, Parser};
use iqr::hub::{Hub, QueueConfig};
use iqr::vms::{name, queue_type};

use crate::ask::Consent;
use crate::commands::iqu::replace;
use crate::commands::messages::dead_letter_queue;
use crate::commands::names::{WhichHub, existing_queue};
use crate::failure::{Failure, Outcome, notice};
use crate::human::counted;
use crate::syntax::{sizes, times};

#[derive(Args, Default, PartialEq)]
#[group(skip)]
#[command(next_help_heading = "Settings; a limit of 0 is none")]
struct Settings {
    /// A note for operators
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// The most messages [default: 0]
    #[arg(long, value_name = "N")]
    max_messages: Option<u64>,
    /// The most bytes in all its messages [default: 0]
    #[arg(long, value_name = "SIZE", value_parser = sizes::bytes)]
    max_bytes: Option<u64>,
    /// The longest message, up to 100M [default: 8K]
    #[arg(long, value_name = "SIZE", value_parser = sizes::bytes)]
    max_length: Option<u64>,
    /// The most readers [default: 1]
    #[arg(long, value_name = "N")]
    max_readers: Option<u32>,
    /// Set a message aside that was read N times and never acknowledged [default: 0]
    #[arg(long, value_name = "N")]
    max_deliveries: Option<u16>,
    /// Where it then goes; made if it is missing [default: DEAD_LETTERS]
    #[arg(long, value_name = "QUEUE")]
    dead_letters: Option<String>,
    /// Drop messages at this age, such as 90s or 2h [default: 0]
    #[arg(long, value_name = "TIME", value_parser = times::length)]
    expire: Option<Duration>,
    /// When it is full, the oldest message makes room
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    volatile: Option<bool>,
    /// Discard new messages while no reader is connected
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    reader_only: Option<bool>,
    /// A read acknowledges by itself
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    auto_acknowledge: Option<bool>,
    /// Hold nothing, and write to each of these queues instead
    #[arg(long, value_name = "QUEUE,...", value_delimiter = ',')]
    replicate_to: Option<Vec<String>>,
}

/// Adds a queue to a hub
#[derive(Parser)]
pub struct Add {
    /// Up to 16 characters. It is stored in upper case, which is how VMS programs look for it
    queue: String,
    /// Its messages survive a crash of the machine. This cannot be changed later
    #[arg(long)]
    journaled: bool,
    /// Keep the name as it is spelled, up to 255 bytes, for Rust programs
    #[arg(long)]
    exact_name: bool,
    #[command(flatten)]
    hub: WhichHub,
    #[command(flatten)]
    settings: Settings,
}

/// Changes the given settings of a queue, while it is in use
#[derive(Parser)]
pub struct Modify {
    /// The queue
    queue: String,
    #[command(flatten)]
    hub: WhichHub,
    #[command(flatten)]
    settings: Settings,
}

/// Deletes a queue and its messages, once nobody is connected
#[derive(Parser)]
pub struct Delete {
    /// The queue
    queue: String,
    #[command(flatten)]
    hub: WhichHub,
    #[command(flatten)]
    consent: Consent,
}

impl Settings {
    /// Finds the other queues that it names, and gives the change to make.
    fn resolve(
        &self,
        hub: &Hub,
        queue: &str,
        before: &QueueConfig,
    ) -> Outcome<impl FnOnce(&mut QueueConfig) + use<'_>> {
        let find = |names: &Vec<String>| -> Outcome<Vec<String>> {
            names.iter().map(|it| existing_queue(hub, it)).collect()
        };
        let targets = self.replicate_to.as_ref().map(find).transpose()?;
        let dead_letters = match (
            self.max_deliveries.unwrap_or(before.max_deliveries),
            &self.dead_letters,
        ) {
            (0, Some(_)) => return Err(Failure::usage("--dead-letters needs --max-deliveries")),
            (0, None) => Some(String::new()),
            (_, None) if before.max_deliveries != 0 => None,
            (_, given) => Some(dead_letter_queue(hub, queue, given.as_deref(), notice)?),
        };
        Ok(move |config: &mut QueueConfig| {
            replace(&mut config.description, self.description.clone());
            replace(&mut config.max_messages, self.max_messages);
            replace(&mut config.max_bytes, self.max_bytes);
            replace(&mut config.max_message_bytes, self.max_length);
            replace(&mut config.max_readers, self.max_readers);
            replace(&mut config.max_deliveries, self.max_deliveries);
            replace(&mut config.dead_letters, dead_letters);
            replace(&mut config.stale_after, self.expire);
            replace(&mut config.timed, self.expire.map(|age| !age.is_zero()));
            replace(&mut config.volatile, self.volatile);
            replace(&mut config.reader_only, self.reader_only);
            replace(&mut config.auto_acknowledge, self.auto_acknowledge);
            config.replicating |= targets.is_some();
            replace(&mut config.targets, targets);
        })
    }
}

pub fn add(add: &Add) -> Outcome {
    let queue = match add.exact_name {
        true => add.queue.clone(),
        false => name::queue(&add.queue).map_err(|error| {
            Failure::from(error).advise("VMS programs know no other; see --exact-name")
        })?,
    };
    let (hub, mut config) = (add.hub.attach()?, queue_type::default_config());
    config.journaled = add.journaled;
    let is_there = hub.queue_info(&queue).is_ok_and(|it| !it.deleting);
    let is_new = !is_there && {
        add.settings.resolve(&hub, &queue, &config)?(&mut config);
        hub.add_queue(&queue, &config)?
    };
    notice(match (is_new, add.journaled) {
        (false, _) => {
            format!("Queue {queue} exists, and keeps its settings; `iqr modify` changes them")
        }
        (true, true) => format!("Added queue {queue}, journaled"),
        (true, false) => {
            format!("Added queue {queue}, in memory: a reboot empties it; see --journaled")
        }
    });
    Ok(())
}

pub fn modify(modify: &Modify) -> Outcome {
    if modify.settings == Settings::default() {
        return Err(Failure::usage("nothing to change; see iqr modify --help"));
    }
    let hub = modify.hub.attach()?;
    let queue = existing_queue(&hub, &modify.queue)?;
    let change = modify
        .settings
        .resolve(&hub, &queue, &hub.queue_info(&queue)?.config)?;
    Ok(hub.modify_queue(&queue, change)?)
}

pub fn delete(delete: &Delete) -> Outcome {
    let hub = delete.hub.attach()?;
    let queue = existing_queue(&hub, &delete.queue)?;
    delete.consent.obtain(|| {
        let messages = counted(hub.queue_info(&queue)?.depth, "message");
        Ok(format!(
            "delete queue {queue} of hub {}, with {messages}",
            hub.name()
        ))
    })?;
    hub.delete_queue(&queue)?;
    if hub.queue_info(&queue).is_ok() {
        notice(format_args!(
            "Queue {queue} will go when its last user disconnects"
        ));
    }
    Ok(())
}
