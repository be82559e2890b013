//! `IQU`: manages hubs and queues.

mod copy;
mod dump;
mod hub;
mod procedure;
mod queue;

pub use queue::replace;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use clap::{ArgGroup, Parser, ValueHint};
use iqr::hub::{Hub, Location};
use iqr::vms::name;

use super::hub_name;
use crate::escape;
use crate::failure::{Failure, Outcome};
use crate::output::Output;
use crate::syntax::{self, times};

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
    override_usage = "iqu <ACTION> [OPTIONS] [HUB]\n       iqu @FILE [P1 ...]",
    after_help = "iqu @FILE runs the IQU commands of a DCL command procedure, such as --dump writes.",
    group = ArgGroup::new("action").args(ACTIONS),
)]
pub struct Iqu {
    /// The hub [default: $IQRHUB]
    hub: Option<String>,
    /// The folder of containers [default: $IQR_QQQQ]
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    loc: Option<PathBuf>,
    /// Names keep their letter case and may be long; \xNN in them and in the description is that byte
    #[arg(long)]
    verbatim: bool,
    /// With --add, --modify or --delete: then dump the definitions to HUB.COM, beside the container
    #[arg(long, conflicts_with = "dump", conflicts_with_all = actions_but(&["add", "modify", "delete"]))]
    backup: bool,
    /// With --info: report in JSON
    #[arg(long, conflicts_with = "dump", conflicts_with_all = actions_but(&["info"]))]
    json: bool,
    #[arg(skip)]
    is_hub_exact: bool,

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
    /// Write a procedure that rebuilds the definitions. With --create: take them from that FILE
    #[arg(long, value_name = "FILE", require_equals = true, help_heading = "Actions",
          value_hint = ValueHint::FilePath, conflicts_with_all = actions_but(&["create"]))]
    dump: Option<Option<PathBuf>>,

    #[command(flatten, next_help_heading = "Hub options")]
    hub_settings: hub::Settings,
    /// With --remove: delete the container too, with every queue and message
    #[arg(long, requires = "hub", conflicts_with_all = actions_but(&["remove"]),
          help_heading = "Hub options")]
    erase: bool,
    /// With --create: copy the definitions of this hub, or of the container at this path
    #[arg(long, value_name = "HUB", requires = "create", conflicts_with = "dump",
          value_hint = ValueHint::DirPath, help_heading = "Hub options")]
    oldh: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Queue options, for --add and --modify")]
    queue_settings: queue::Settings,
}

pub fn run(words: &[OsString]) -> Outcome {
    let Some(file) = words
        .first()
        .and_then(|it| it.as_bytes().strip_prefix(b"@"))
    else {
        return syntax::run(words, |iqu: Iqu| {
            iqu.check()?;
            iqu.perform(&mut Attachments::default())
        });
    };
    match (file, &words[1..]) {
        ([], []) => Err(Failure::usage("@ needs a file")),
        ([], [file, parameters @ ..]) => procedure::run_file(file.as_ref(), parameters),
        (file, parameters) => procedure::run_file(OsStr::from_bytes(file).as_ref(), parameters),
    }
}

/// Keeps the last hub attached from one line of a procedure to the next.
#[derive(Default)]
struct Attachments(Option<(Location, Hub)>);

impl Attachments {
    fn get(&mut self, location: &Location, name: &str) -> Outcome<&Hub> {
        let last = self.0.take();
        let kept = match last.filter(|(at, hub)| at == location && hub.name() == name) {
            Some(kept) => kept,
            None => (location.clone(), Hub::attach(location, name)?),
        };
        Ok(&self.0.insert(kept).1)
    }
}

/// How the names and texts of one command are read.
#[derive(Clone, Copy)]
struct Spelling {
    is_verbatim: bool,
}

impl Spelling {
    fn text(self, given: &str) -> Outcome<String> {
        match self.is_verbatim {
            true => escape::restore(given).ok_or(Failure::usage(
                "with /VERBATIM a backslash starts \\\\ or \\xNN, and the result must be UTF-8",
            )),
            false => Ok(given.into()),
        }
    }

    fn queue(self, given: &str) -> Outcome<String> {
        match self.is_verbatim {
            true => self.text(given),
            false => Ok(name::queue(given)?),
        }
    }
}

impl Iqu {
    fn spelling(&self) -> Spelling {
        Spelling {
            is_verbatim: self.verbatim,
        }
    }

    fn queue(&self) -> Option<&String> {
        let defined = [&self.add, &self.modify, &self.delete]
            .into_iter()
            .flatten();
        defined.chain(self.reset.iter().flatten()).next()
    }

    fn changes_definitions(&self) -> bool {
        matches!(self.dtime, Some(Some(_))) || self.queue().is_some() && self.reset.is_none()
    }

    fn prints(&self) -> bool {
        self.info || self.dump.is_some() || self.dtime == Some(None)
    }

    fn hub(&self) -> Outcome<String> {
        match &self.hub {
            Some(exact) if self.verbatim || self.is_hub_exact => Ok(exact.clone()),
            given => hub_name(given.as_deref()),
        }
    }

    /// What the table of qualifiers cannot say, and needs no hub.
    fn check(&self) -> Outcome {
        let switches = [self.create, self.install, self.remove, self.info];
        let has_action = switches.contains(&true)
            || self.queue().is_some()
            || self.reset.is_some()
            || self.dtime.is_some();
        let has_settings = self.erase
            || self.hub_settings != Default::default()
            || self.queue_settings != Default::default();
        let mistake = match &self.dump {
            None if !has_action => {
                "an action is required, such as --create or --add=QUEUE; see --help"
            }
            Some(None) if self.create => "with /CREATE, /DUMP needs the file to read",
            Some(_) if !self.create && has_settings => "/DUMP takes no settings",
            _ if self.modify.is_some() && !has_settings => {
                "nothing to change; see --help for a queue's settings"
            }
            _ => {
                self.hub.as_ref().map(|_| self.hub()).transpose()?;
                self.queue()
                    .map(|it| self.spelling().queue(it))
                    .transpose()?;
                return self.queue_settings.texts(self.spelling()).map(drop);
            }
        };
        Err(Failure::usage(mistake))
    }

    fn perform(&self, attachments: &mut Attachments) -> Outcome {
        let mut location = Location::from_env()?;
        if let Some(folder) = &self.loc {
            location.containers = folder.clone();
        }
        if self.info && self.hub.is_none() {
            return hub::show(&location, &location.hubs()?, self.json);
        }
        let hub = self.hub()?;
        if self.create || self.install || self.remove || self.info {
            *attachments = Attachments::default();
            return self.manage(&location, hub);
        }
        let (attached, spelling) = (attachments.get(&location, &hub)?, self.spelling());
        let queue = self.queue().map(|it| spelling.queue(it)).transpose()?;
        match (queue, &self.dump, self.dtime) {
            (_, Some(Some(file)), _) if file.as_os_str() != "-" => dump::save(attached, file),
            (_, Some(_), _) => Output::standard()?.print(&dump::procedure(attached)?),
            (.., Some(offset)) => hub::delta_time(attached, offset),
            (Some(queue), ..) if self.add.is_some() => {
                queue::add(attached, &queue, &self.queue_settings, spelling)
            }
            (Some(queue), ..) if self.modify.is_some() => {
                queue::modify(attached, &queue, &self.queue_settings, spelling)
            }
            (Some(queue), ..) if self.delete.is_some() => queue::delete(attached, &queue),
            (queue, ..) => queue::reset(attached, queue),
        }?;
        if self.backup {
            let saved = dump::save(attached, &location.containers.join(hub + ".COM"));
            saved.map_err(|failure| failure.advise("the change was made"))?;
        }
        Ok(())
    }

    fn manage(&self, location: &Location, hub: String) -> Outcome {
        match (&self.oldh, &self.dump) {
            (Some(old), _) => {
                copy::create(self, location, &hub, copy::definitions_of(location, old)?)
            }
            (_, Some(Some(file))) => copy::create(self, location, &hub, procedure::read(file)?),
            _ if self.create => hub::create(location, &hub, &self.hub_settings),
            _ if self.install => hub::install(location, &hub, &self.hub_settings),
            _ if self.remove => hub::remove(location, &hub, self.erase),
            _ => hub::show(location, &[hub], self.json),
        }
    }
}
