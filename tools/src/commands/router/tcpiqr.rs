//! `TCPIQR`: runs a router, or gives it the operator's decision.

use std::path::Path;

use clap::Parser;
use iqr::hub::{Hub, Location};

use super::RouterFile;
use crate::commands::{counted, default_hub};
use crate::failure::{Failure, Outcome, Status};
use crate::output::Output;
use crate::router::config::{Config, Route};
use crate::router::outgoing;
use crate::router::server::{self, Settings};
use crate::{escape, text_file};

/// Route queues between hosts. SIGHUP reloads the file, and SIGTERM stops
#[derive(Parser)]
#[command(name = "tcpiqr")]
pub struct Tcpiqr {
    #[command(flatten)]
    file: RouterFile,
    /// Do not run: let a route go on that stopped because a hub was restored or made anew
    #[arg(long, value_name = "ROUTE")]
    resume: Option<String>,
    /// Do not run: send a route's messages in doubt on, though a node may have them already
    #[arg(long, value_name = "ROUTE", conflicts_with = "resume")]
    release: Option<String>,
}

fn load(path: &Path) -> Outcome<Config> {
    super::read(path, &text_file::read(path)?, default_hub().ok())
}

pub fn run(tcpiqr: Tcpiqr) -> Outcome {
    let path = tcpiqr.file.path()?;
    if let Some(name) = &tcpiqr.resume {
        return decide(&load(&path)?, name, "is not stopped", |hub, queue| {
            let nodes = outgoing::resume(hub, queue)?.into_iter();
            Ok(nodes.map(|node| format!("goes on to {node}")).collect())
        });
    }
    if let Some(name) = &tcpiqr.release {
        return decide(
            &load(&path)?,
            name,
            "has no message in doubt",
            |hub, queue| {
                let released = outgoing::release(hub, queue)?.into_iter();
                let line = |(node, count)| {
                    format!(
                        "sends on {} that {node} may have",
                        counted(count, "message")
                    )
                };
                Ok(released.map(line).collect())
            },
        );
    }
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    server::run(&name.to_ascii_uppercase(), || Settings::new(load(&path)?))
}

/// It goes through the hub, so it takes the same rights as the queue, and no running router.
fn decide(
    config: &Config,
    name: &str,
    if_nothing: &str,
    act: impl Fn(&Hub, &str) -> iqr::Result<Vec<String>>,
) -> Outcome {
    let name = name.to_ascii_uppercase();
    let routed = config.routes.iter().filter(|route| route.name() == name);
    let routed = routed.map(|Route { hub, queue, .. }| (hub, queue));
    // A queue that is polled now may have been routed.
    let polled = config.polled.iter().filter(|polled| polled.queue == name);
    let queues = Vec::from_iter(routed.chain(polled.map(|polled| (&polled.hub, &polled.queue))));
    if queues.is_empty() {
        return Err(Failure::new(
            Status::NotFound,
            format!("the file has no route {name}"),
        ));
    }
    let mut text = String::new();
    for (hub, queue) in queues {
        for line in act(&Hub::attach(&Location::from_env()?, hub)?, queue)? {
            text += &format!("Route {name} {}\n", escape::field(line));
        }
    }
    if text.is_empty() {
        return Err(Failure::new(
            Status::NoMessage,
            format!("route {name} {if_nothing}"),
        ));
    }
    Output::standard()?.print(&text)
}
