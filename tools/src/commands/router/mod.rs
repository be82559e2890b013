//! The router's commands, and how they find and read its file.

mod admission;
pub mod certificates;
pub mod cmlqueued;
pub mod dmprtr;
pub mod lstrtr;
pub mod rtrdbs;
pub mod runmqlsr;
mod screen;
pub mod tcpiqr;
pub mod tcpiqrstat;

use std::net::Ipv4Addr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use iqr::dmq::GroupId;
use iqr::vms::logical;
use serde_json::Value;

use super::default_hub;
use crate::failure::{Failure, Outcome, Status, notice};
use crate::router::client::Client;
use crate::router::config::ini::{self, Surroundings};
use crate::router::config::{Config, Node, decnet};
use crate::router::status::reading;
use crate::router::wire::Purpose;
use crate::text_file::{self, judge};

/// Where the services have their files.
const SYSTEM_FOLDER: &str = "/etc/iqr";
const FILE_TYPES: [&str; 3] = ["", ".ini", ".dat"];

#[derive(Args)]
struct RouterFile {
    /// The router's file, or its name in $IQR_RTR or /etc/iqr [default: $RTRDEF]
    #[arg(value_hint = ValueHint::Other)]
    file: Option<PathBuf>,
}

impl RouterFile {
    fn path(&self) -> Outcome<PathBuf> {
        let given = self
            .file
            .clone()
            .or_else(|| logical::translate(b"RTRDEF").map(PathBuf::from));
        let given = given.ok_or(Failure::usage(
            "no router is named; give its file, or set RTRDEF",
        ))?;
        let name = given.as_os_str().as_bytes();
        if name.contains(&b'/') || name == b"-" || given.is_file() {
            return Ok(given);
        }
        let own = logical::translate(b"IQR$RTR").map(PathBuf::from);
        let mut folders = own
            .into_iter()
            .chain(["", SYSTEM_FOLDER].map(PathBuf::from));
        let found = folders.find_map(|folder| {
            let find = |kind: &&str| logical::find(&folder, &[name, kind.as_bytes()].concat());
            FILE_TYPES
                .iter()
                .filter_map(find)
                .find(|path| path.is_file())
        });
        found.ok_or_else(|| {
            let name = given.display();
            let cause = format!(
                "cannot read {name}: it is not in $IQR_RTR, this folder or {SYSTEM_FOLDER}"
            );
            Failure::new(Status::Failed, cause)
        })
    }

    /// The file, and where the router that runs on this host with it listens.
    fn local_router(&self) -> Outcome<(PathBuf, Node, Config)> {
        let path = self.path()?;
        let config = check(&path, &text_file::read(&path)?)?;
        let address = config.listen.filter(|address| !address.is_unspecified());
        let node = Node {
            host: address.unwrap_or(Ipv4Addr::LOCALHOST.into()).to_string(),
            port: config.port,
        };
        Ok((path, node, config))
    }

    fn status(&self) -> Outcome<Value> {
        let (path, node, _) = self.local_router()?;
        let advise = |failure: Failure| match failure.status {
            Status::Failed => failure.advise("is the router running?"),
            _ => failure,
        };
        let status = Client::connect(&node, None, Purpose::Status, String::new())
            .map_err(advise)?
            .status()?;
        if status["router"] != router_name(&path) {
            notice(format_args!(
                "Port {} belongs to the router {}",
                node.port,
                reading::text(&status["router"])
            ));
        }
        Ok(status)
    }
}

/// As `dmprtr` finds it: with no `file`, by `RTRDEF`. Gives the hub and queue of each route too.
pub fn local_router(file: Option<PathBuf>) -> Outcome<(Node, Vec<(String, String)>)> {
    let (_, node, config) = RouterFile { file }.local_router()?;
    let routes = config
        .routes
        .into_iter()
        .map(|route| (route.hub, route.queue));
    Ok((node, routes.collect()))
}

fn router_name(file: &Path) -> String {
    file.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_uppercase()
}

/// For those who do not run it, and so need not have its environment.
fn check(path: &Path, text: &str) -> Outcome<Config> {
    read(path, text, Some(default_hub().unwrap_or("$IQRHUB".into())))
}

fn read(path: &Path, text: &str, hub: Option<String>) -> Outcome<Config> {
    if decnet::is_database(text) {
        let cause = format!(
            "{} is a DECnet router's database; rtrdbs /CONVERT turns it into a file for tcpiqr",
            path.display()
        );
        return Err(Failure::new(Status::Failed, cause));
    }
    let surroundings = Surroundings {
        folder: path.parent().unwrap_or(Path::new("")),
        hub,
        bus: GroupId::bus_from_env(),
    };
    let (config, remarks) = ini::read(text, surroundings);
    judge(path, &remarks).map(|()| config)
}
