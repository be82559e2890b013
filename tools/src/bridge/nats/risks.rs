//! The settings by which a stream would lose messages that it has confirmed.

use serde_json::Value;

use super::limit;
use super::link::Link;
use crate::bridge::plan::{INTEREST, LIMITS};

fn is_bounded(config: &Value) -> bool {
    limit(config, "max_msgs")
        .or(limit(config, "max_bytes"))
        .is_some()
}

/// What forbids sending to it.
pub fn obstacle(config: &Value, link: &Link) -> Option<String> {
    if config["sealed"] == true {
        return Some("is sealed".into());
    }
    if config["no_ack"] == true {
        return Some("has no_ack, so it would confirm nothing".into());
    }
    // Until these releases each replica decides for itself whether it is full. If room is made at
    // different moments, they store different messages under one sequence number.
    let (minor, patch) = match config["retention"] == LIMITS {
        false => (10, 14),
        true => limit(config, "max_age").map(|_| (12, 0))?,
    };
    let can_refuse = config["discard"] == "new" && is_bounded(config);
    let is_replicated = limit(config, "num_replicas") > Some(1);
    (can_refuse && is_replicated && !link.has_release(2, minor, patch)).then(|| {
        format!("has replicas and a limit at which it refuses messages, and before nats-server 2.{minor}.{patch} it would lose some when full")
    })
}

/// What its maker may have meant.
pub fn warnings(config: &Value, link: &Link) -> impl Iterator<Item = &'static str> {
    let is_directory = config["description"] == super::stream::DIRECTORY;
    let drops_by_subject = limit(config, "max_msgs_per_subject").is_some()
        && config["discard_new_per_subject"] != true;
    let warnings = [
        (
            config["storage"] == "memory",
            "is in memory, and goes with its servers",
        ),
        (
            config["num_replicas"] == 1 && link.is_to_cluster(),
            "is on one server of the cluster alone",
        ),
        (
            is_bounded(config) && config["discard"] != "new",
            "drops its oldest messages when it is full, read or not",
        ),
        (
            drops_by_subject && !is_directory,
            "drops a subject's oldest messages at its max_msgs_per_subject, read or not",
        ),
        (
            limit(config, "max_age").is_some(),
            "drops messages at its max_age, read or not",
        ),
        (
            config["retention"] == INTEREST,
            "drops each message for which it has no consumer",
        ),
    ];
    warnings
        .into_iter()
        .filter_map(|(applies, warning)| applies.then_some(warning))
}
