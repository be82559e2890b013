//! `cmlqueued`: a router with no file, which serves recio and SAS clients from one hub.

use std::fs::OpenOptions;
use std::net::{IpAddr, ToSocketAddrs};
use std::path::PathBuf;

use clap::{ArgAction, CommandFactory, Parser, ValueHint, value_parser};
use iqr::ErrorKind;
use iqr::hub::{Hub, HubConfig, Location, MAX_BODY_BYTES};
use iqr::recio::History;
use iqr::service::USUAL_PORT;

use super::admission::Admission;
use crate::commands::Command;
use crate::failure::{Failure, Outcome, Status};
use crate::output::Output;
use crate::router::config::{Config, SERVICE_HUB, Service, values};
use crate::router::server::{self, Settings};
use crate::serving::log;
use crate::syntax::{self, sizes};

const NAME: &str = "cmlqueued";

pub const COMMAND: Command = Command {
    name: NAME,
    link: NAME,
    table: Cmlqueued::command,
    run: |words| syntax::run_unix_style(NAME, words, run),
};

/// Serve recio queues and SAS collections. SIGINT and SIGTERM stop
#[derive(Parser)]
#[command(name = NAME, version, disable_help_flag = true, args_override_self = true, after_help = "\
The queues are in the hub CMLQUEUE under the root. To look at them: IQR_QQQQ=ROOT IQRHUB=CMLQUEUE iqr list")]
struct Cmlqueued {
    /// The host name or address to listen on
    #[arg(short, long, default_value = "any", value_parser = values::host)]
    host: String,
    /// The port to accept connections on
    #[arg(short, long, default_value_t = USUAL_PORT, value_parser = values::port)]
    port: u16,
    /// The folder for the queues, which must exist
    #[arg(short, long, value_name = "DIRECTORY", default_value = ".", value_hint = ValueHint::DirPath)]
    root: PathBuf,
    /// The log's file, with %d for the process id and %s for the program's name. With none, standard error
    #[arg(short, long, value_name = "MASK", default_value = "none")]
    log_file_mask: String,
    /// The longest record or message, in bytes
    #[arg(short, long, value_name = "SIZE", default_value = "131072", value_parser = buffer_size)]
    buffer_size: usize,
    /// Log each connection, and each request that is declined
    #[arg(short, long)]
    verbose: bool,
    /// The most records that each queue keeps for restart [default: as it is, or 100000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    history_records: Option<u64>,
    /// The most bytes of those [default: as it is, or 64M]
    #[arg(long, value_name = "SIZE", value_parser = history_size)]
    history_bytes: Option<u64>,
    /// Clients make no queue beyond so many. A recio queue takes two
    #[arg(long, value_name = "N", default_value_t = 2000)]
    max_queues: u16,
    #[command(flatten)]
    admission: Admission,
    /// Show this help message
    #[arg(short = '?', long, action = ArgAction::Help)]
    help: Option<bool>,
    /// Show a brief usage message
    #[arg(long)]
    usage: bool,
}

fn buffer_size(text: &str) -> Result<usize, &'static str> {
    let size = Some(sizes::bytes(text)? as usize).filter(|it| (1..=MAX_BODY_BYTES).contains(it));
    size.ok_or("expected a size from 1 to 100M")
}

fn history_size(text: &str) -> Result<u64, &'static str> {
    let size = Some(sizes::bytes(text)?).filter(|&size| size > 0);
    size.ok_or("expected a size of at least 1")
}

fn brief_usage() -> String {
    let mut text = format!("Usage: {NAME}");
    for option in Cmlqueued::command().get_arguments() {
        let short = option.get_short().map(|letter| format!("-{letter}|"));
        let (short, long) = (
            short.unwrap_or_default(),
            option.get_long().unwrap_or_default(),
        );
        let value = option
            .get_value_names()
            .filter(|_| option.get_action().takes_values());
        let value = value.map_or(String::new(), |names| format!("={}", names[0]));
        let item = format!(" [{short}--{long}{value}]");
        if text.lines().last().map_or(0, str::len) + item.len() > 79 {
            text += "\n      ";
        }
        text += &item;
    }
    text + "\n"
}

/// Of a name's addresses, one of IPv4 comes first: clients that go by the name try them all.
fn address_of(host: &str) -> Outcome<Option<IpAddr>> {
    if host == "any" {
        return Ok(None);
    }
    let found = (host, 0).to_socket_addrs();
    let found = found.map_err(|cause| Failure::io(format_args!("find {host}"), &cause))?;
    let address = found.map(|it| it.ip()).min_by_key(IpAddr::is_ipv6);
    let missing = || Failure::new(Status::Failed, format!("{host} has no address"));
    address.map(Some).ok_or_else(missing)
}

fn open_log(mask: &str) -> Outcome {
    let id = std::process::id().to_string();
    let filled = |part: &str| part.replace("%d", &id).replace("%s", NAME);
    let path = Vec::from_iter(mask.split("%%").map(filled)).join("%");
    let file = OpenOptions::new().append(true).create(true).open(&path);
    log::divert(file.map_err(|cause| Failure::io(format_args!("write {path}"), &cause))?);
    Ok(())
}

impl Cmlqueued {
    fn location(&self) -> Outcome<Location> {
        let root = self.root.canonicalize().ok().filter(|root| root.is_dir());
        let missing = || {
            format!(
                "the root {} is not an existing directory",
                self.root.display()
            )
        };
        Ok(Location {
            containers: root.ok_or_else(|| Failure::usage(missing()))?,
            regions: Location::regions_from_env(),
        })
    }
}

/// It attaches too, so that a hub which cannot be used stops the start.
fn provide_hub(location: &Location) -> iqr::Result<()> {
    match Hub::create(location, SERVICE_HUB, &HubConfig::default()) {
        Err(error) if error.kind() != ErrorKind::HubExists => Err(error),
        _ => Hub::attach(location, SERVICE_HUB).map(drop),
    }
}

fn run(command: &Cmlqueued) -> Outcome {
    if command.usage {
        return Output::standard()?.print(&brief_usage());
    }
    let (location, listen) = (command.location()?, address_of(&command.host)?);
    if command.log_file_mask != "none" {
        open_log(&command.log_file_mask)?;
    }
    provide_hub(&location)?;
    let config = Config {
        service: Some(Service {
            location,
            buffer_bytes: command.buffer_size,
            max_queues: command.max_queues.into(),
            history: History {
                records: command.history_records,
                bytes: command.history_bytes,
            },
            is_verbose: command.verbose,
        }),
        ..command.admission.config(listen, command.port)
    };
    server::run("CMLQUEUED", || Settings::new(config.clone()))
}
