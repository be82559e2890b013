//! `TCPIQRSTAT`: everything about a router, on any host.

use clap::Parser;
use serde_json::Value;

use super::screen;
use crate::commands::remote::Certificate;
use crate::escape;
use crate::failure::{Failure, Outcome};
use crate::human::counted;
use crate::router::client::Client;
use crate::router::config::{Node, USUAL_PORT};
use crate::router::status::reading::{self, Leg, number, text};
use crate::router::wire::Purpose;

/// Show a router's routes and peers
#[derive(Parser)]
#[command(name = "tcpiqrstat")]
pub struct Tcpiqrstat {
    /// The router's host [default: this one]
    host: Option<String>,
    /// Its port [default: 3000]
    port: Option<u16>,
    #[command(flatten)]
    certificate: Certificate,
    /// Print the status in JSON
    #[arg(long)]
    json: bool,
}

pub fn run(command: Tcpiqrstat) -> Outcome {
    let lone_port = command
        .host
        .as_ref()
        .and_then(|word| word.parse().ok())
        .filter(|_| command.port.is_none());
    let port = command.port.or(lone_port).unwrap_or(USUAL_PORT);
    // No certificate names this address, and this host needs none.
    let (host, tls) = match command.host.as_ref().filter(|_| lone_port.is_none()) {
        Some(host) => (host.as_str(), command.certificate.load()?),
        None => ("127.0.0.1", None),
    };
    let node = Node::parse(host, port).map_err(Failure::usage)?;
    let status = Client::connect(&node, tls, Purpose::Status, String::new())?.status()?;
    screen::show(&status, command.json, lines)
}

fn row([queue, peer, other, state]: [&str; 4], [count, waiting]: [&str; 2], last: &str) -> String {
    format!("{queue:16} {peer:22} {other:16} {state:10} {count:>10} {waiting:>8} {last}")
}

fn stream_row(names: [&str; 3], stream: &Value, waiting: u64) -> String {
    let ([queue, peer, other], state) = (names, text(&stream["state"]));
    let counts = [number(&stream["messages"]), waiting].map(|count| count.to_string());
    let last = screen::day_and_time(&stream["last_message"]);
    row(
        [queue, peer, other, &state],
        [&counts[0], &counts[1]],
        &last,
    )
}

fn notes(stream: &Value) -> Vec<String> {
    let (cause, retry) = (
        text(&stream["cause"]),
        screen::date_and_time(&stream["retry_at"]),
    );
    let (in_doubt, dead) = (number(&stream["in_doubt"]), number(&stream["dead_letters"]));
    let notes = [
        (!cause.is_empty()).then_some(cause),
        (!retry.is_empty()).then(|| format!("next try at {retry}")),
        (in_doubt > 0).then(|| {
            let (messages, queue) = (
                counted(in_doubt, "message"),
                text(&stream["in_doubt_queue"]),
            );
            format!("IN DOUBT: {messages}, kept on {queue} until this node answers")
        }),
        (dead > 0).then(|| counted(dead, "dead letter")),
    ];
    notes
        .into_iter()
        .flatten()
        .map(|note| format!("    {note}"))
        .collect()
}

fn leg_lines(leg: Leg<'_>) -> Vec<String> {
    let node = format!("{}:{}", text(&leg.node["host"]), number(&leg.node["port"]));
    let name = if leg.is_backup {
        "  (backup)".into()
    } else {
        text(&leg.route["name"])
    };
    let row = stream_row(
        [&name, &node, &text(&leg.destination["queue"])],
        leg.node,
        leg.waiting(),
    );
    [vec![row], notes(leg.node)].concat()
}

fn lines(status: &Value) -> Vec<String> {
    let mut lines = vec![
        format!(
            "TCPIQR {} on {}::, port {}{}",
            text(&status["router"]),
            text(&status["node"]),
            number(&status["port"]),
            if status["tls"] == true {
                ", with TLS"
            } else {
                ""
            },
        ),
        format!(
            "Operational since {}   Up for {}   Connections: {}   Refused: {}",
            screen::date_and_time(&status["started"]),
            screen::time_since(status, &status["started"]),
            number(&status["connections"]),
            number(&status["refused"]),
        ),
    ];
    let mut section = |titles: [&str; 4], count: &str, rows: Vec<String>| {
        if !rows.is_empty() {
            lines.extend([String::new(), row(titles, [count, "Waiting"], "Last")]);
            lines.extend(rows);
        }
    };
    let legs = reading::legs(status).flat_map(leg_lines);
    section(
        ["Outgoing", "Remote node", "Remote queue", "State"],
        "Sent",
        legs.collect(),
    );
    for (kind, title, count) in [
        ("polled", "Polled", "Taken"),
        ("incoming", "Incoming", "Received"),
    ] {
        let rows = reading::peers(status, kind).flat_map(|(queue, peer)| {
            let names = [&queue["queue"], &peer["address"], &peer["node"]].map(text);
            let row = stream_row(
                [&names[0], &names[1], &names[2]],
                peer,
                number(&queue["depth"]),
            );
            let is_missing = ["depth", "group", "channel"]
                .iter()
                .all(|it| queue[it].is_null());
            let missing = is_missing
                .then(|| format!("    MISSING: hub {} has no such queue", text(&queue["hub"])));
            [vec![row], Vec::from_iter(missing), notes(peer)].concat()
        });
        section([title, "Address", "Node", "State"], count, rows.collect());
    }
    for (channel, cause) in status["held_back"].as_object().into_iter().flatten() {
        let (channel, cause) = (escape::field(channel), text(cause));
        lines.push(format!("Channel {channel} does not run: {cause}"));
    }
    lines
}
