//! `RTRDBS`: checks a router's file of either kind, and converts a DECnet one.

use clap::Parser;

use super::{RouterFile, check, judge};
use crate::failure::{Failure, Outcome, Status, notice};
use crate::human::counted;
use crate::output::Output;
use crate::router::config::{Config, Entrance, Peers, decnet};
use crate::router::server::Settings;
use crate::{escape, text_file};

/// Check a TCP router's file or a DECnet router's database
#[derive(Parser)]
#[command(name = "rtrdbs")]
pub struct Rtrdbs {
    #[command(flatten)]
    file: RouterFile,
    /// Print the file that tcpiqr needs in place of a DECnet database
    #[arg(long)]
    convert: bool,
}

pub fn run(rtrdbs: Rtrdbs) -> Outcome {
    let path = rtrdbs.file.path()?;
    let mut text = text_file::read(&path)?;
    if decnet::is_database(&text) {
        let remarks;
        (text, remarks) = decnet::convert(&text);
        judge(&path, &remarks)?;
        if rtrdbs.convert {
            return Output::standard()?.print(&text);
        }
    } else if rtrdbs.convert {
        return Err(Failure::usage(format!(
            "{} is not a DECnet router's database",
            path.display()
        )));
    }
    let settings = Settings::new(check(&path, &text)?)?;
    if let Some(tls) = &settings.tls
        && let Some(warning) = tls.warning()
    {
        if tls.flaw.is_some() {
            return Err(Failure::new(Status::Failed, warning));
        }
        notice(format_args!("rtrdbs: {warning}"));
    }
    Output::standard()?.print(&escape::prose(&summary(&settings.config)))
}

fn restriction(peers: &Peers) -> String {
    let networks = peers.networks.iter().map(ToString::to_string);
    match &Vec::from_iter(networks.chain(peers.names.iter().cloned()))[..] {
        [] => String::new(),
        peers => format!(", only for {}", peers.join(" ")),
    }
}

fn entrance(kind: &str, entrance: &Entrance) -> String {
    let mut line = match entrance.group {
        Some(id) => format!("{kind:9}group {} of bus {}", id.group, id.bus),
        None => format!("{kind:9}{} in {}", entrance.queue, entrance.hub),
    };
    line += &restriction(&entrance.peers);
    if let Some(queue) = &entrance.dead_letters {
        line += &format!(", dead letters to {queue}");
    }
    line + "\n"
}

/// What the router will make of the file.
fn summary(config: &Config) -> String {
    let mut open_to = vec!["this host".to_owned()];
    open_to.extend(config.allow.iter().map(ToString::to_string));
    open_to.extend(
        config
            .tls
            .as_ref()
            .map(|_| "holders of a certificate".into()),
    );
    let at = config
        .listen
        .map_or(String::new(), |address| format!(" of {address}"));
    let mut text = format!(
        "Port     {}{at}, open to {}\n",
        config.port,
        open_to.join(", ")
    );
    text.extend(config.incoming.iter().map(|it| entrance("Incoming", it)));
    text.extend(config.polled.iter().map(|it| entrance("Polled", it)));
    if let Some(manager) = &config.queue_manager {
        let restriction = restriction(&config.channel_peers);
        text += &format!("Channels of queue manager {manager}{restriction}\n");
    }
    for route in &config.routes {
        let (name, count) = (
            route.name(),
            counted(route.destinations.len(), "destination"),
        );
        text += &format!(
            "Route    {name} in {}: {count}, MinCon {}\n",
            route.hub, route.min_connected
        );
        for destination in &route.destinations {
            let nodes = Vec::from_iter(destination.nodes.iter().map(ToString::to_string));
            text += &format!(
                "           to {} at {}, retry {} s{}\n",
                destination.queue,
                nodes.join(" or else "),
                destination.retry.as_secs_f32(),
                if destination.tls { ", TLS" } else { "" },
            );
        }
    }
    text + "No errors\n"
}
