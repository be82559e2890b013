//! `TCPIQR`: runs a router, or gives it the operator's decision.

use std::collections::BTreeSet;
use std::path::Path;

use clap::Parser;
use iqr::hub::{Hub, Location};

use super::RouterFile;
use crate::commands::{attach, default_hub};
use crate::failure::{Failure, Outcome, Status};
use crate::human::counted;
use crate::output::Output;
use crate::router::config::{Config, Destination};
use crate::router::incoming::streams;
use crate::router::outgoing::operator;
use crate::router::server::{self, Settings};
use crate::{escape, text_file};

/// Route queues between hosts. SIGHUP reloads the file, and SIGTERM stops
#[derive(Parser)]
#[command(name = "tcpiqr")]
pub struct Tcpiqr {
    #[command(flatten)]
    file: RouterFile,
    /// Do not run: let a route go on that stopped because a hub was restored or made anew
    #[arg(long, value_name = "ROUTE", group = "decision")]
    resume: Option<String>,
    /// Do not run: send a route's messages in doubt on, though their node may have them already
    #[arg(long, value_name = "ROUTE", group = "decision")]
    release: Option<String>,
    /// Whose to release, if several nodes have some
    #[arg(long, value_name = "HOST[:PORT]", requires = "release")]
    node: Option<String>,
    /// Do not run: remove the positions of a sender that has gone for good
    #[arg(long, value_name = "NODE", group = "decision")]
    forget: Option<String>,
}

fn load(path: &Path) -> Outcome<Config> {
    super::read(path, &text_file::read(path)?, default_hub().ok())
}

pub fn run(tcpiqr: Tcpiqr) -> Outcome {
    let path = tcpiqr.file.path()?;
    let lines = match (&tcpiqr.resume, &tcpiqr.release, &tcpiqr.forget) {
        (Some(route), ..) => resume(&load(&path)?, &route.to_ascii_uppercase())?,
        (_, Some(route), _) => release(
            &load(&path)?,
            &route.to_ascii_uppercase(),
            tcpiqr.node.as_deref(),
        )?,
        (.., Some(node)) => forget(&load(&path)?, &node.to_ascii_uppercase())?,
        _ => return server::run(&super::router_name(&path), || Settings::new(load(&path)?)),
    };
    let text = String::from_iter(lines.iter().map(|line| escape::field(line) + "\n"));
    Output::standard()?.print(&text)
}

fn nothing_to_do<T>(cause: String) -> Outcome<T> {
    Err(Failure::new(Status::NoMessage, cause))
}

/// Each hub and queue that goes by the name. A queue that is polled now may have been routed.
fn routes<'a>(config: &'a Config, name: &str) -> Outcome<Vec<(Hub, &'a str, &'a [Destination])>> {
    let routed = config.routes.iter().filter(|route| route.name() == name);
    let routed = routed.map(|route| {
        Ok((
            attach(Some(&route.hub))?,
            &*route.queue,
            &route.destinations[..],
        ))
    });
    let polled = config.polled.iter().filter(|polled| polled.queue == name);
    let polled = polled.map(|polled| Ok((attach(Some(&polled.hub))?, &*polled.queue, &[][..])));
    match routed.chain(polled).collect::<Outcome<Vec<_>>>()? {
        none if none.is_empty() => Err(Failure::new(
            Status::NotFound,
            format!("the file has no route {name}"),
        )),
        routes => Ok(routes),
    }
}

fn resume(config: &Config, name: &str) -> Outcome<Vec<String>> {
    let mut lines = Vec::new();
    for (hub, queue, _) in routes(config, name)? {
        let nodes = operator::resume(&hub, queue)?.into_iter();
        lines.extend(nodes.map(|node| format!("Route {name} goes on to {node}")));
    }
    if lines.is_empty() {
        return nothing_to_do(format!("route {name} is not stopped"));
    }
    Ok(lines)
}

fn release(config: &Config, name: &str, wanted: Option<&str>) -> Outcome<Vec<String>> {
    let wanted = wanted.map(str::to_ascii_lowercase);
    let is_wanted = |label: &String| {
        let rest = |wanted: &String| {
            label
                .to_ascii_lowercase()
                .strip_prefix(wanted)
                .map(str::to_owned)
        };
        wanted.as_ref().is_none_or(|wanted| {
            rest(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '/']))
        })
    };
    let (routes, mut doubted) = (routes(config, name)?, Vec::new());
    for route @ (hub, queue, _) in &routes {
        let labels = operator::doubted_nodes(hub, queue)?
            .into_iter()
            .filter(is_wanted);
        doubted.extend(labels.map(|label| (route, label)));
    }
    let labels = BTreeSet::from_iter(doubted.iter().map(|(_, label)| label.as_str()));
    match labels.len() {
        0 => return nothing_to_do(format!("route {name} has no message in doubt there")),
        1 => {}
        _ => {
            let labels = Vec::from_iter(labels).join(" and ");
            return Err(Failure::usage(format!(
                "messages are in doubt at {labels}; choose with /NODE"
            )));
        }
    }
    let release = |((hub, queue, destinations), label): (&(Hub, &str, &[Destination]), String)| {
        let messages = counted(
            operator::release(hub, queue, destinations, &label)?,
            "message",
        );
        Ok(format!(
            "Route {name} sends on {messages} that {label} may have"
        ))
    };
    doubted.into_iter().map(release).collect()
}

fn forget(config: &Config, node: &str) -> Outcome<Vec<String>> {
    let (mut lines, mut known) = (Vec::new(), BTreeSet::new());
    let names = BTreeSet::from_iter(config.incoming.iter().map(|entrance| &entrance.hub));
    let hubs = names.into_iter().map(|name| attach(Some(name)));
    let of_channels = config
        .queue_manager
        .iter()
        .map(|name| Ok(Hub::attach(&Location::from_env()?, name)?));
    for hub in hubs.chain(of_channels) {
        let hub = hub?;
        let name = hub.name();
        let counts = streams::counts(&hub)?;
        if let Some(&count) = counts.get(node) {
            streams::forget(&hub, node)?;
            lines.push(format!(
                "Hub {name} has forgotten {} of {node}",
                counted(count, "stream")
            ));
        }
        known.extend(counts.into_keys());
    }
    if lines.is_empty() {
        let known = Vec::from_iter(known.into_iter().take(100)).join(" ");
        return nothing_to_do(format!(
            "no stream is from {node}; the senders are: {known}"
        ));
    }
    Ok(lines)
}
