//! The commands. Each has a table of qualifiers, and a function that acts on it.

mod bridge;
mod dmpqlck;
pub mod dmpque;
mod dmq;
mod doctor;
pub mod dqit;
mod drivers;
mod iqr_test;
pub mod iqu;
mod manual;
pub mod messages;
mod mq;
pub mod names;
mod port_check;
pub mod qit;
mod queues;
mod recio;
pub mod remote;
mod rescue;
pub mod router;
mod top;
mod web;

use std::ffi::OsString;

use clap::CommandFactory;
use names::{attach, default_hub, hub_name, look_at, queue_of};

use crate::failure::Outcome;
use crate::syntax;
use router::{dmprtr, lstrtr, rtrdbs, runmqlsr, tcpiqr, tcpiqrstat};

/// The manual gives the sizes of hubs in these.
const BLOCK_BYTES: u64 = 512;

pub struct Command {
    pub name: &'static str,
    /// What it is installed as, and calls itself in messages.
    pub link: &'static str,
    /// For the help, the completions and the manual page.
    pub table: fn() -> clap::Command,
    pub run: fn(&[OsString]) -> Outcome,
}

impl Command {
    pub fn purpose(&self) -> String {
        (self.table)().get_about().unwrap_or_default().to_string()
    }

    pub fn has_own_link(&self) -> bool {
        !self.link.contains(' ')
    }
}

/// One of the VMS manual's, which takes DCL qualifiers and has a link of its own.
macro_rules! utility {
    ($module:ident :: $table:ident) => {
        utility!($module::$table, |words| syntax::run(words, $module::run))
    };
    ($module:ident :: $table:ident, $run:expr) => {
        Command {
            name: stringify!($module),
            link: stringify!($module),
            table: syntax::dcl_table::<$module::$table>,
            run: $run,
        }
    };
}

/// One that takes paths or messages, so that its options are never DCL qualifiers.
macro_rules! plain {
    ($name:literal, $table:ty, $run:path) => {
        Command {
            name: $name,
            link: concat!("iqr ", $name),
            table: <$table>::command,
            run: |words| syntax::run_unix_style(concat!("iqr ", $name), words, $run),
        }
    };
}

/// One of IBM MQ's, which has a link of its own and IBM's exit statuses.
macro_rules! control {
    ($name:literal, $table:ty, $run:path) => {
        Command {
            name: $name,
            link: $name,
            table: <$table>::command,
            run: |words| mq::run($name, words, $run),
        }
    };
}

/// Under the headings of `iqr --help`.
pub const SECTIONS: &[(&str, &[Command])] = &[
    (
        "Looking",
        &[
            plain!("hubs", queues::Hubs, queues::hubs),
            plain!("list", queues::List, queues::list),
            plain!("show", queues::Show, queues::show),
            plain!("peek", messages::Peek, messages::peek),
            plain!("top", top::Top, top::run),
            plain!("web", web::Web, web::run),
            plain!("doctor", doctor::Doctor, doctor::run),
        ],
    ),
    (
        "Messages",
        &[
            plain!("send", messages::Send, messages::send),
            plain!("receive", messages::Receive, messages::receive),
            plain!("move", messages::MoveMessages, messages::move_messages),
            plain!("set-aside", messages::SetAside, messages::set_aside),
            plain!("purge", messages::Purge, messages::purge),
        ],
    ),
    (
        "Hubs and queues",
        &[
            plain!("create", queues::Create, queues::create),
            plain!("add", queues::Add, queues::add),
            plain!("modify", queues::Modify, queues::modify),
            plain!("delete", queues::Delete, queues::delete),
            plain!("destroy", queues::Destroy, queues::destroy),
            plain!("dmq", dmq::Dmq, dmq::run),
        ],
    ),
    (
        "Repair and backups",
        &[
            plain!("verify", rescue::Verify, rescue::verify),
            plain!("salvage", rescue::Salvage, rescue::salvage),
            plain!("backup", rescue::backup::Backup, rescue::backup::backup),
            plain!("restore", rescue::backup::Restore, rescue::backup::restore),
        ],
    ),
    (
        "The VMS utilities",
        &[
            utility!(iqu::Iqu, iqu::run),
            utility!(qit::Qit),
            utility!(dqit::Dqit),
            utility!(dmpque::Dmpque),
            utility!(dmpqlck::Dmpqlck),
            utility!(iqr_test::IqrTest),
        ],
    ),
    (
        "Between hosts",
        &[
            utility!(tcpiqr::Tcpiqr),
            utility!(rtrdbs::Rtrdbs),
            utility!(tcpiqrstat::Tcpiqrstat),
            utility!(dmprtr::Dmprtr),
            utility!(lstrtr::Lstrtr),
            plain!(
                "certificates",
                router::certificates::Certificates,
                router::certificates::run
            ),
            plain!("bridge", bridge::Bridge, bridge::run),
        ],
    ),
    (
        "The queue server, for recio and SAS",
        &[
            router::cmlqueued::COMMAND,
            plain!("recio", recio::Recio, recio::run),
        ],
    ),
    (
        "IBM MQ's commands",
        &[
            control!("crtmqm", mq::crtmqm::Crtmqm, mq::crtmqm::run),
            control!("strmqm", mq::lifecycle::Strmqm, mq::lifecycle::start),
            control!("endmqm", mq::lifecycle::Endmqm, mq::lifecycle::end),
            control!("dltmqm", mq::lifecycle::Dltmqm, mq::lifecycle::delete),
            control!("dspmq", mq::dspmq::Dspmq, mq::dspmq::run),
            control!("runmqsc", mq::Runmqsc, mq::runmqsc),
            control!("runmqlsr", runmqlsr::Runmqlsr, runmqlsr::run),
            control!("runmqtrm", mq::runmqtrm::Runmqtrm, mq::runmqtrm::run),
        ],
    ),
    (
        "Porting",
        &[
            plain!("port-check", port_check::PortCheck, port_check::run),
            drivers::CC,
            drivers::FC,
        ],
    ),
    (
        "Installing",
        &[
            plain!("completions", manual::Completions, manual::completions),
            plain!("setup", manual::Setup, manual::setup),
        ],
    ),
];

pub fn all() -> impl Iterator<Item = &'static Command> {
    SECTIONS.iter().flat_map(|(_, commands)| *commands)
}

pub fn find(name: &[u8]) -> Option<&'static Command> {
    let is = |known: &str| name.eq_ignore_ascii_case(known.as_bytes());
    all().find(|command| is(command.name) || is(command.link))
}

/// `iqr` with every subcommand.
pub fn whole_table() -> clap::Command {
    clap::Command::new("iqr")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Look after IQR's hubs, queues and messages")
        .disable_help_subcommand(true)
        .subcommands(all().map(|it| (it.table)().name(it.name)))
}
