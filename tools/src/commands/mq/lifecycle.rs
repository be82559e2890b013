//! `strmqm`, `endmqm` and `dltmqm`. There is no process to start or stop: only a state, which MQ's programs obey.

use std::thread;
use std::time::Duration;

use clap::Parser;
use iqr::ErrorKind;
use iqr::hub::{Hub, Location};
use iqr::mq::{Manager, State};

use super::{Quiet, attach, exit, not_available, refused};
use crate::failure::{Failure, Outcome};

const RUNNING: u8 = 5;
const STILL_IN_USE: u8 = 24;
const STOPPING: u8 = 49;
const PAUSE: Duration = Duration::from_millis(50);

/// Lets programs connect to an MQ queue manager
#[derive(Parser)]
#[command(
    name = "strmqm",
    after_help = "Exit status: 0 done, 5 it is running, 16 no such queue manager, 36 bad command line,
49 it is ending, 71 failed, 72 bad name, 119 no permission."
)]
pub struct Strmqm {
    /// Ignored: there are no standby instances
    #[arg(short = 'x')]
    _permits_standby: bool,
    #[command(flatten)]
    quiet: Quiet,
    /// The queue manager [default: $IQRHUB, or the default one]
    #[arg(value_name = "QMNAME")]
    name: Option<String>,
}

/// Ends an MQ queue manager
#[derive(Parser)]
#[command(
    name = "endmqm",
    after_help = "Exit status: 0 done, 16 no such queue manager, 36 bad command line, 40 it has ended already,
71 failed, 72 bad name, 119 no permission."
)]
pub struct Endmqm {
    /// Admit no more programs, and end once the last has left; do not wait for that [default]
    #[arg(short = 'c', group = "manner")]
    _is_controlled: bool,
    /// The same, and wait
    #[arg(short = 'w', group = "manner")]
    waits: bool,
    /// Break every connection at once
    #[arg(short = 'i', visible_short_alias = 'p', group = "manner")]
    is_immediate: bool,
    /// Ignored: no client reconnects, and there are no standby instances
    #[arg(short = 'r', visible_short_alias = 's')]
    _hands_over: bool,
    #[command(flatten)]
    quiet: Quiet,
    /// The queue manager
    #[arg(value_name = "QMNAME")]
    name: String,
}

/// Deletes an MQ queue manager that has ended, with every queue and message
#[derive(Parser)]
#[command(
    name = "dltmqm",
    after_help = "Exit status: 0 done, 5 it is running, 16 no such queue manager, 24 a program is still attached,
36 bad command line, 49 it is ending, 71 failed, 72 bad name, 119 no permission."
)]
pub struct Dltmqm {
    #[command(flatten)]
    quiet: Quiet,
    /// The queue manager
    #[arg(value_name = "QMNAME")]
    name: String,
}

fn require_stopped(manager: &Manager) -> Outcome {
    let name = manager.name();
    match manager.state()? {
        State::Stopped => Ok(()),
        State::Running => Err(exit(RUNNING, format!("MQ queue manager {name} is running"))),
        State::Quiescing => Err(exit(
            STOPPING,
            format!(
                "MQ queue manager {name} is ending, and waits for {}; endmqm -i ends it at once",
                programs(manager)?
            ),
        )),
    }
}

fn programs(manager: &Manager) -> Outcome<String> {
    let programs = manager.programs()?;
    let each = programs
        .iter()
        .map(|it| format!("{} (process {})", it.process_name, it.process_id));
    Ok(Vec::from_iter(each).join(", "))
}

pub fn start(options: &Strmqm) -> Outcome {
    let manager = attach(options.name.as_deref())?;
    require_stopped(&manager)?;
    manager.set_up().map_err(refused)?;
    manager.set_state(State::Running)?;
    options
        .quiet
        .say(format!("MQ queue manager '{}' started.", manager.name()))
}

pub fn end(options: &Endmqm) -> Outcome {
    let (manager, name) = (attach(Some(&options.name))?, &options.name);
    if manager.state()? == State::Stopped {
        return Err(not_available(name));
    }
    manager.set_state(if options.is_immediate {
        State::Stopped
    } else {
        State::Quiescing
    })?;
    if manager.state()? == State::Quiescing {
        let programs = programs(&manager)?;
        if !options.waits {
            let line = format!(
                "Quiesce request accepted. The queue manager will stop when these have left: {programs}."
            );
            return options.quiet.say(line);
        }
        options.quiet.say(format!(
            "Waiting for queue manager '{name}' to end. Connected: {programs}."
        ))?;
        while manager.state()? == State::Quiescing {
            thread::sleep(PAUSE);
        }
    }
    options
        .quiet
        .say(format!("MQ queue manager '{name}' ended."))
}

pub fn delete(options: &Dltmqm) -> Outcome {
    let (location, name) = (Location::from_env()?, &options.name);
    require_stopped(&attach(Some(name))?)?;
    Hub::destroy(&location, name).map_err(|error| match error.kind() {
        ErrorKind::HubInUse => super::with_code(STILL_IN_USE, error.into()),
        _ => Failure::from(error),
    })?;
    if Manager::noted_default(&location).as_ref() == Some(name) {
        Manager::note_default(&location, None)?;
    }
    options
        .quiet
        .say(format!("MQ queue manager '{name}' deleted."))
}
