//! Reads a router's status for a screen. It may come from any host, so nothing in it is trusted.

use std::time::Duration;

use iqr::hub::Timestamp;
use iqr::vms::time::{self, Calendar};
use serde_json::Value;

use crate::failure::Outcome;
use crate::output::Output;
use crate::{escape, report};

/// A node of a route, and what it belongs to.
pub struct Leg<'a> {
    pub route: &'a Value,
    pub destination: &'a Value,
    pub node: &'a Value,
    pub is_backup: bool,
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> String {
    escape::field(value.as_str().unwrap_or_default())
}

pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

pub fn legs(status: &Value) -> impl Iterator<Item = Leg<'_>> {
    list(&status["routes"]).iter().flat_map(|route| {
        list(&route["destinations"])
            .iter()
            .flat_map(move |destination| {
                let nodes = list(&destination["nodes"]).iter().enumerate();
                nodes.map(move |(rank, node)| Leg {
                    route,
                    destination,
                    node,
                    is_backup: rank > 0,
                })
            })
    })
}

/// Each peer of the `incoming` or the `polled` queues, with its queue. A queue that has had none comes with null.
pub fn peers<'a>(
    status: &'a Value,
    kind: &str,
) -> impl Iterator<Item = (&'a Value, &'a Value)> + use<'a> {
    list(&status[kind]).iter().flat_map(|queue| {
        let peers = list(&queue["peers"]);
        let nobody = peers.is_empty().then_some(&Value::Null);
        peers.iter().chain(nobody).map(move |peer| (queue, peer))
    })
}

pub fn is_up(stream: &Value) -> bool {
    stream["state"] == "up" || stream["state"] == "full"
}

impl Leg<'_> {
    pub fn host(&self) -> String {
        text(&self.node["host"]).to_ascii_uppercase()
    }

    pub fn has_messages_waiting(&self) -> bool {
        number(&self.route["depth"]) > 0 || number(&self.destination["backlog"]) > 0
    }
}

/// The letters of those that hold.
pub fn flags<const N: usize>(flags: [(char, bool); N]) -> String {
    flags
        .into_iter()
        .filter(|(_, holds)| *holds)
        .map(|(letter, _)| letter)
        .collect()
}

pub fn calendar(seconds: &Value) -> Option<Calendar> {
    let moment = Timestamp((seconds.as_f64()?.clamp(0.0, 9e9) * 1e9) as u64);
    Some(Calendar::from_quadword(time::to_quadword(moment, 0)))
}

/// `30-MAY-1995 15:08:05.71`
pub fn date_and_time(seconds: &Value) -> String {
    calendar(seconds).map_or(String::new(), |at| format!("{} {}", at.date(1), at.clock()))
}

/// `30 09:50:30`
pub fn day_and_time(seconds: &Value) -> String {
    calendar(seconds).map_or(String::new(), |at| {
        format!("{:02} {}", at.day, &at.clock()[..8])
    })
}

/// `0 00:52:30.49`, by the router's clock.
pub fn time_since(status: &Value, seconds: &Value) -> String {
    let (now, then) = (status["time"].as_f64(), seconds.as_f64());
    let length = now
        .zip(then)
        .and_then(|(now, then)| Duration::try_from_secs_f64(now - then).ok());
    time::format_delta(length.unwrap_or_default())
}

pub fn show(status: &Value, as_json: bool, screen: fn(&Value) -> Vec<String>) -> Outcome {
    let text = match as_json {
        true => report::to_text(status),
        false => screen(status)
            .iter()
            .flat_map(|line| [line.trim_end(), "\n"])
            .collect(),
    };
    Output::standard()?.print(&text)
}
