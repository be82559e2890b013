//! The commands. Each has a table of qualifiers, and a function that acts on it.

pub mod dmpque;
mod dmq;
pub mod dqit;
mod drivers;
pub mod iqu;
mod port_check;
pub mod qit;
mod remote;
mod rescue;
mod router;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use clap::{Args, CommandFactory};
use iqr::ErrorKind;
use iqr::dmq::GroupId;
use iqr::hub::{Hub, Location, Timestamp};
use iqr::vms::{name, time};

use crate::failure::{Failure, Outcome};
use crate::syntax;
use router::{dmprtr, lstrtr, rtrdbs, tcpiqr, tcpiqrstat};

/// The manual gives the sizes of hubs in these.
const BLOCK_BYTES: u64 = 512;

pub struct Command {
    pub name: &'static str,
    /// What it is installed as, and calls itself in messages.
    pub link: &'static str,
    pub purpose: fn() -> String,
    pub run: fn(&[OsString]) -> Outcome,
}

macro_rules! command {
    ($module:ident :: $table:ident) => {
        Command {
            name: stringify!($module),
            link: stringify!($module),
            purpose: purpose::<$module::$table>,
            run: |words| syntax::run(words, $module::run),
        }
    };
}

pub const COMMANDS: &[Command] = &[
    command!(iqu::Iqu),
    command!(qit::Qit),
    command!(dqit::Dqit),
    command!(dmpque::Dmpque),
    command!(tcpiqr::Tcpiqr),
    command!(rtrdbs::Rtrdbs),
    command!(tcpiqrstat::Tcpiqrstat),
    command!(dmprtr::Dmprtr),
    command!(lstrtr::Lstrtr),
    router::certificates::COMMAND,
    rescue::VERIFY,
    rescue::SALVAGE,
    rescue::BACKUP,
    rescue::RESTORE,
    dmq::COMMAND,
    drivers::CC,
    drivers::FC,
    port_check::COMMAND,
];

pub fn find(name: &[u8]) -> Option<&'static Command> {
    let is = |known: &str| name.eq_ignore_ascii_case(known.as_bytes());
    COMMANDS
        .iter()
        .find(|command| is(command.name) || is(command.link))
}

fn purpose<T: CommandFactory>() -> String {
    T::command().get_about().unwrap_or_default().to_string()
}

#[derive(Args)]
struct QueueAddress {
    /// The queue
    #[arg(long, value_name = "QUEUE")]
    id: String,
    /// The hub [default: $IQRHUB]
    #[arg(long)]
    hub: Option<String>,
}

impl QueueAddress {
    /// Gives the hub, and the core's name for the queue.
    fn attach(&self) -> Outcome<(Hub, String)> {
        let queue = name::queue(&self.id)?;
        Ok((attach(self.hub.as_deref())?, queue))
    }
}

fn attach(hub: Option<&str>) -> Outcome<Hub> {
    Ok(Hub::attach(&Location::from_env()?, &hub_name(hub)?)?)
}

/// A blank name is refused, not taken for the default: it is most likely an unset variable.
fn hub_name(given: Option<&str>) -> Outcome<String> {
    match given {
        None => default_hub(),
        Some(blank) if blank.trim().is_empty() => Err(Failure::usage("the hub's name is blank")),
        Some(given) => Ok(name::hub(given)?),
    }
}

/// `IQRHUB`, or else the hub of the MessageQ group that the environment names.
fn default_hub() -> Outcome<String> {
    let group = GroupId::bus_from_env().zip(GroupId::group_from_env());
    match (name::default_hub(), group) {
        (Err(error), Some((bus, group))) if error.kind() == ErrorKind::NoDefaultHub => {
            Ok(GroupId { bus, group }.hub_name())
        }
        (named, _) => Ok(named?),
    }
}

/// `9-AUG-1995 13:32:43.74`, on a clock that is `hub_offset` ahead.
pub fn hub_time(hub_offset: i64, moment: Timestamp) -> String {
    time::format(time::to_quadword(moment, hub_offset))
}

/// `1 queue`, `2 queues`
pub fn counted(count: impl TryInto<u64>, thing: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {thing}"),
        count => format!("{count} {thing}s"),
    }
}

/// Reads at most one byte more than `limit`, since the file may be endless. `-` is standard input.
pub fn read_within(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match path.as_os_str() == "-" {
        true => io::stdin().take(limit + 1).read_to_end(&mut bytes)?,
        false => File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?,
    };
    Ok(bytes)
}

/// Zero if the clock has been set back.
fn elapsed(since: Timestamp) -> Duration {
    Duration::from_nanos(Timestamp::now().0.saturating_sub(since.0))
}
