//! `LSTRTR`: the queues that a router sends and receives.

use clap::Parser;
use serde_json::Value;

use super::RouterFile;
use super::screen::{self, flags};
use crate::failure::Outcome;
use crate::router::status::reading::{self, is_up, number, text};

/// Show the routed queues of a router on this host
#[derive(Parser)]
#[command(name = "lstrtr")]
pub struct Lstrtr {
    #[command(flatten)]
    file: RouterFile,
    /// Print the router's whole status in JSON
    #[arg(long)]
    json: bool,
}

pub fn run(lstrtr: Lstrtr) -> Outcome {
    screen::show(&lstrtr.file.status()?, lstrtr.json, lines)
}

fn heading(queue: &str, node: &str) -> [String; 2] {
    [
        format!("{:16} {node:27} TIME", "MESSAGE"),
        format!(
            "{queue:16} {:16} {:>10} DD HH:MM:SS STATUS",
            "NODE", "COUNTER"
        ),
    ]
}

fn row(queue: &Value, node: &str, stream: &Value, flags: &str) -> String {
    let (count, last) = (
        number(&stream["messages"]),
        screen::day_and_time(&stream["last_message"]),
    );
    format!("{:16} {node:16} {count:>10} {last:11} {flags}", text(queue))
}

fn peer_row((queue, peer): (&Value, &Value), more: &str) -> String {
    let flags = flags([('A', is_up(peer)), ('F', peer["state"] == "full")]);
    row(&queue["queue"], &text(&peer["node"]), peer, &(flags + more))
}

fn lines(status: &Value) -> Vec<String> {
    let mut lines = Vec::from(heading("SENT", "DESTINATION"));
    lines.extend(reading::legs(status).map(|leg| {
        let state = &leg.node["state"];
        let flags = flags([
            ('A', is_up(leg.node)),
            ('F', state == "full"),
            ('U', state == "down" || state == "connecting"),
            ('Z', state == "standby"),
            ('S', state == "stopped"),
            ('Q', number(&leg.node["in_doubt"]) > 0),
            ('P', state != "standby" && leg.waiting() > 0),
        ]);
        row(&leg.route["name"], &leg.host(), leg.node, &flags)
    }));
    lines.extend(reading::peers(status, "polled").map(|peer| peer_row(peer, "L")));
    lines.push(String::new());
    lines.extend(heading("RECVD", "SENDING"));
    lines.extend(reading::peers(status, "incoming").map(|peer| peer_row(peer, "")));
    lines
}
