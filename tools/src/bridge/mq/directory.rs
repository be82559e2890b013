//! The stream in which each member of a cluster keeps one message: a JSON list of what it offers.

use std::collections::BTreeMap;

use iqr::mq::{Family, Kind, Offer};
use serde_json::{Value, json};

use super::subject;
use crate::bridge::lane::Lane;
use crate::bridge::names;
use crate::bridge::nats::{Link, Stream};
use crate::bridge::plan::{LIMITS, Making, MqCluster, StreamPlan};
use crate::bridge::trouble::Attempt;

const KINDS: [(Kind, &str); 4] = [
    (Kind::QueueManager, "manager"),
    (Kind::Local, "local"),
    (Kind::Alias, "alias"),
    (Kind::Remote, "remote"),
];

pub fn plan(cluster: &MqCluster) -> StreamPlan {
    StreamPlan {
        subject: subject(&cluster.name, "member.*"),
        name: names::joined(&["IQR", "MEMBERS", &cluster.name]),
        is_named: false,
        making: Making {
            retention: LIMITS,
            replicas: cluster.making.replicas,
            is_directory: true,
            ..Making::default()
        },
    }
}

fn member_subject(cluster: &str, manager: &str) -> String {
    subject(cluster, &format!("member.{}", names::token(manager)))
}

/// With no offers, the queue manager is a member no more.
pub fn announce(link: &Link, cluster: &str, manager: &str, offers: &[Offer]) -> Attempt {
    let describe = |offer: &Offer| {
        let kind = KINDS
            .iter()
            .find(|(kind, _)| *kind == offer.kind)
            .map(|(_, word)| word);
        json!({
            "name": offer.name,
            "kind": kind,
            "put": offer.takes_puts,
            "persistent": offer.is_persistent,
            "priority": offer.priority,
        })
    };
    let message =
        json!({"manager": manager, "offers": Vec::from_iter(offers.iter().map(describe))});
    let answer = link.request(member_subject(cluster, manager), &message)?;
    answer
        .or_fail(format_args!("tell cluster {cluster} of {manager}"))
        .map(drop)
}

/// Each member's offers.
pub fn read(
    lane: &Lane,
    link: &Link,
    stream: &Stream,
    cluster: &str,
) -> Attempt<BTreeMap<String, Vec<Offer>>> {
    let (filter, mut members, mut next) = (subject(cluster, "member.*"), BTreeMap::new(), 1);
    while let Some(message) = stream.next(link, &filter, next)? {
        let member = member(cluster, &message.body);
        match member.filter(|(manager, _)| member_subject(cluster, manager) == *message.subject) {
            Some((manager, offers)) => drop(members.insert(manager, offers)),
            None => lane.log_once(format!(
                "the message on {} is not a member's",
                message.subject
            )),
        }
        next = message.sequence + 1;
    }
    Ok(members)
}

fn member(cluster: &str, body: &[u8]) -> Option<(String, Vec<Offer>)> {
    let message: Value = serde_json::from_slice(body).ok()?;
    let name = |value: &Value| {
        let name = value
            .as_str()
            .filter(|name| Family::Queue.check_name(name).is_ok());
        name.map(String::from)
    };
    let manager = name(&message["manager"])?;
    let offer = |offer: &Value| {
        Some(Offer {
            name: name(&offer["name"])?,
            cluster: cluster.into(),
            manager: manager.clone(),
            kind: KINDS.iter().find(|(_, word)| offer["kind"] == *word)?.0,
            takes_puts: offer["put"].as_bool()?,
            is_persistent: offer["persistent"].as_bool()?,
            priority: offer["priority"]
                .as_u64()
                .filter(|&priority| priority <= 9)? as u8,
        })
    };
    // A later release may know more kinds.
    let offers = message["offers"]
        .as_array()?
        .iter()
        .filter_map(offer)
        .collect();
    Some((manager, offers))
}
