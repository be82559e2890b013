//! `IQU`: manages hubs and queues.

mod hub;
mod queue;

pub use hub::group_id;

use std::path::PathBuf;

use clap::{ArgGroup, Parser, ValueHint};
use iqr::hub::{Hub, Location};
use iqr::vms::name;

use super::hub_name;
use crate::failure::Outcome;
use crate::syntax::{not_supported, times};

const ACTIONS: [&str; 9] = [
    "create", "install", "remove", "add", "modify", "delete", "reset", "dtime", "info",
];

/// What a qualifier conflicts with if it belongs to `owners` alone.
fn actions_but(owners: &[&str]) -> impl Iterator<Item = &'static str> {
    ACTIONS
        .into_iter()
        .filter(|action| !owners.contains(action))
}

/// Create and manage hubs and queues
#[derive(Parser)]
#[command(
    name = "iqu",
    override_usage = "iqu <ACTION> [OPTIONS] [HUB]",
    group = ArgGroup::new("action").args(ACTIONS).required(true),
    args = not_supported([
        ("dump", "Write a script that rebuilds the hub's definitions"),
        ("oldh", "Copy definitions from an older container"),
        ("backup", "An option of /ADD"),
    ]),
)]
pub struct Iqu {
    /// The hub [default: $IQRHUB]
    hub: Option<String>,
    /// The folder of containers [default: $IQR_QQQQ]
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    loc: Option<PathBuf>,

    /// Make the hub's container, on disk
    #[arg(long, help_heading = "Actions")]
    create: bool,
    /// Build the hub's region, in memory; the first program to attach does so too
    #[arg(long, help_heading = "Actions")]
    install: bool,
    /// Throw the region away, and with it every message that is not journaled
    #[arg(long, help_heading = "Actions")]
    remove: bool,
    /// Add a queue
    #[arg(long, value_name = "QUEUE", help_heading = "Actions")]
    add: Option<String>,
    /// Change the given settings of a queue
    #[arg(long, value_name = "QUEUE", help_heading = "Actions")]
    modify: Option<String>,
    /// Delete a queue and its messages, once nobody is connected
    #[arg(long, value_name = "QUEUE", help_heading = "Actions")]
    delete: Option<String>,
    /// Zero the counters of one queue, or of all
    #[arg(
        long,
        value_name = "QUEUE",
        require_equals = true,
        help_heading = "Actions"
    )]
    reset: Option<Option<String>>,
    /// Show or set how far hub time is ahead of system time, as in "0 01:00:00.00"
    #[arg(long, value_name = "DELTA", require_equals = true, help_heading = "Actions",
          value_parser = times::clock_offset)]
    dtime: Option<Option<i64>>,
    /// Show the release, the folders, and the settings of one hub or of all
    #[arg(long, help_heading = "Actions")]
    info: bool,

    #[command(flatten, next_help_heading = "Hub options")]
    hub_settings: hub::Settings,
    /// With --remove: delete the container too, with every queue and message
    #[arg(long, requires = "hub", conflicts_with_all = actions_but(&["remove"]),
          help_heading = "Hub options")]
    erase: bool,
    #[command(flatten, next_help_heading = "Queue options, for --add and --modify")]
    queue_settings: queue::Settings,
}

pub fn run(iqu: Iqu) -> Outcome {
    let mut location = Location::from_env()?;
    if let Some(folder) = &iqu.loc {
        location.containers = folder.clone();
    }
    if iqu.info && iqu.hub.is_none() {
        return hub::show(&location, &location.hubs()?);
    }
    let hub = hub_name(iqu.hub.as_deref())?;
    let attach = || Hub::attach(&location, &hub);

    if iqu.create {
        hub::create(&location, &hub, &iqu.hub_settings)
    } else if iqu.install {
        hub::install(&location, &hub, &iqu.hub_settings)
    } else if iqu.remove {
        hub::remove(&location, &hub, iqu.erase)
    } else if let Some(queue) = &iqu.add {
        queue::add(&attach()?, &name::queue(queue)?, &iqu.queue_settings)
    } else if let Some(queue) = &iqu.modify {
        queue::modify(&attach()?, &name::queue(queue)?, &iqu.queue_settings)
    } else if let Some(queue) = &iqu.delete {
        queue::delete(&attach()?, &name::queue(queue)?)
    } else if let Some(queue) = &iqu.reset {
        queue::reset(&attach()?, queue.as_ref().map(name::queue).transpose()?)
    } else if let Some(offset) = iqu.dtime {
        hub::delta_time(&attach()?, offset)
    } else {
        hub::show(&location, &[hub])
    }
}
