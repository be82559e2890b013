//! Reads a router's status. It may come from any host, so nothing in it is trusted.

use serde_json::Value;

use crate::escape;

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

    /// The messages that its destination has yet to get.
    pub fn waiting(&self) -> u64 {
        number(&self.route["depth"]).saturating_add(number(&self.destination["backlog"]))
    }
}
