//! `DMPRTR`: a router's links, node by node.

use std::collections::BTreeMap;

use clap::Parser;
use serde_json::Value;

use super::RouterFile;
use super::screen::{self, flags};
use crate::failure::Outcome;
use crate::router::status::reading::{self, is_up, list, number, text};

/// Show the links of a router on this host
#[derive(Parser)]
#[command(name = "dmprtr")]
pub struct Dmprtr {
    #[command(flatten)]
    file: RouterFile,
    /// Print the router's whole status in JSON
    #[arg(long)]
    json: bool,
}

pub fn run(dmprtr: Dmprtr) -> Outcome {
    screen::show(&dmprtr.file.status()?, dmprtr.json, lines)
}

/// All the streams to and from one node.
#[derive(Default)]
struct Link<'a> {
    far_name: String,
    port: String,
    outgoing: Vec<&'a Value>,
    incoming: Vec<&'a Value>,
    is_backup: bool,
}

fn links(status: &Value) -> BTreeMap<(String, String), Link<'_>> {
    let mut links = BTreeMap::<_, Link<'_>>::new();
    for leg in reading::legs(status) {
        let port = number(&leg.node["port"]).to_string();
        let link = links.entry((leg.host(), port.clone())).or_default();
        link.far_name = text(&leg.node["node"]).max(std::mem::take(&mut link.far_name));
        (link.port, link.is_backup) = (port, link.is_backup || leg.is_backup);
        link.outgoing.push(leg.node);
    }
    let peers = reading::peers(status, "incoming").chain(reading::peers(status, "polled"));
    for (_, peer) in peers.filter(|(_, peer)| !peer.is_null()) {
        let name = text(&peer["node"]);
        let known = links.iter().find(|(_, link)| link.far_name == name);
        let key = known.map_or((name.clone(), String::new()), |(key, _)| key.clone());
        let link = links.entry(key).or_default();
        link.far_name = name;
        link.incoming.push(peer);
    }
    links
}

fn total(streams: &[&Value], field: &str) -> u64 {
    streams
        .iter()
        .map(|stream| number(&stream[field]))
        .fold(0, u64::saturating_add)
}

impl Link<'_> {
    fn streams(&self) -> impl Iterator<Item = &Value> {
        self.outgoing.iter().chain(&self.incoming).copied()
    }

    /// The earliest.
    fn time(&self, field: &str) -> Option<&Value> {
        let times = self.streams().map(|stream| &stream[field]);
        times
            .filter(|time| time.is_number())
            .min_by_key(|time| time.as_f64().unwrap_or(0.0) as u64)
    }

    fn line(&self, status: &Value, name: &str) -> String {
        let any = |state: &str| self.outgoing.iter().any(|stream| stream["state"] == state);
        let is_active = self.streams().any(is_up);
        let flags = flags([
            ('A', is_active),
            ('D', any("down") || !is_active && self.outgoing.is_empty()),
            ('C', any("connecting")),
            ('X', any("stopped")),
            ('T', self.time("retry_at").is_some()),
            ('M', !self.outgoing.is_empty()),
            ('B', self.is_backup),
            ('Q', total(&self.outgoing, "in_doubt") > 0),
        ]);
        let rest = match (self.time("up_since"), self.time("retry_at")) {
            (Some(since), _) => format!(
                "{:9} {:15} {:>14} {:>8} {:>9}",
                self.far_name,
                self.port,
                screen::time_since(status, since),
                total(&self.incoming, "messages"),
                total(&self.outgoing, "messages"),
            ),
            (None, Some(retry)) => {
                format!("** No link, retry at: {} **", screen::date_and_time(retry))
            }
            (None, None) => "** No link **".into(),
        };
        format!("{name:9} {flags:6} {rest}")
    }
}

fn lines(status: &Value) -> Vec<String> {
    let links = links(status);
    let mut lines =
        vec!["Log Node  Flags  DEC Node  DECnet Obj Rem.    Link Uptime  In Seq#  Out Seq#".into()];
    lines.extend(
        links
            .iter()
            .map(|((name, _), link)| link.line(status, name)),
    );

    let streams = Vec::from_iter(links.values().flat_map(Link::streams));
    let outgoing = Vec::from_iter(
        links
            .values()
            .flat_map(|link| link.outgoing.iter().copied()),
    );
    let clock =
        screen::calendar(&status["time"]).map_or(String::new(), |now| now.clock()[..8].into());
    lines.extend([
        String::new(),
        "                  RTR    Mids   [     Buffers     ]".into(),
        "Object Name     Links  In Out    Inp    Out   Resp   RTR Time  RTR Cntr".into(),
        format!(
            "{:15} {:>5} {:03} {:03}   {:04}  {:05}  {:05}   {clock:8} {:>9}",
            text(&status["router"]),
            links.len(),
            list(&status["incoming"]).len(),
            list(&status["routes"]).len() + list(&status["polled"]).len(),
            number(&status["connections"]),
            outgoing.iter().filter(|stream| is_up(stream)).count(),
            total(&outgoing, "in_flight"),
            total(&streams, "messages"),
        ),
        format!("Size of output buffers: {}", number(&status["batch_bytes"])),
    ]);
    lines
}
