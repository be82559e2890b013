//! The marks that a hub keeps for those who write to it.

use std::collections::{BTreeMap, BTreeSet};

use iqr::hub::Hub;

const PREFIX: &str = "rtr/in ";
/// In one hub. Peers choose the names, and a mark stays until the operator removes it.
pub const MAX_STREAMS: usize = 10_000;

pub fn key(queue: &str, node: &str, stream: &str) -> String {
    format!("{PREFIX}{queue} {node} {stream}")
}

/// Each key, with its node and a text that names its stream. A stream may have two keys.
fn keys(hub: &Hub) -> iqr::Result<Vec<(Vec<u8>, String, String)>> {
    let describe = |key: Vec<u8>| {
        let text = String::from_utf8_lossy(&key[PREFIX.len()..]).into_owned();
        let parts = Vec::from_iter(text.split(' ').take(3));
        (
            key,
            parts.get(1).copied().unwrap_or_default().to_owned(),
            parts.join(" "),
        )
    };
    Ok(hub
        .keys(PREFIX.as_bytes())?
        .into_iter()
        .map(describe)
        .collect())
}

/// How many streams each node has.
pub fn counts(hub: &Hub) -> iqr::Result<BTreeMap<String, usize>> {
    let streams = BTreeSet::from_iter(
        keys(hub)?
            .into_iter()
            .map(|(_, node, stream)| (node, stream)),
    );
    let mut counts = BTreeMap::new();
    for (node, _) in streams {
        *counts.entry(node).or_default() += 1;
    }
    Ok(counts)
}

pub fn forget(hub: &Hub, node: &str) -> iqr::Result<()> {
    let mut transaction = hub.transaction();
    for (key, ..) in keys(hub)?.into_iter().filter(|(_, owner, _)| owner == node) {
        transaction.remove(&key)?;
    }
    transaction.commit()
}
