//! Reads a bridge's file.

mod access;
mod entries;

use std::path::Path;

use super::plan::Plan;
use crate::commands::names::existing_hub;
use crate::failure::Outcome;
use crate::ini::{self, Section};
use crate::router::config::values;
use crate::router::server::{host_name, node_name};
use crate::text_file::{self, Remarks};

const SECTIONS: [Section; 4] = [
    Section {
        name: "GLOBAL",
        heads: &[],
        keys: &[
            "Hub",
            "Node",
            "Servers",
            "Domain",
            "Timeout",
            "Tls",
            "Authority",
            "Certificate",
            "Key",
            "Credentials",
            "User",
            "PasswordFile",
            "TokenFile",
            "DeadLetterQueue",
        ],
    },
    Section {
        name: "OUTGOING",
        heads: &["QueueName"],
        keys: &[
            "Subject",
            "Stream",
            "InOrder",
            "Retention",
            "Replicas",
            "MaxAge",
            "MaxBytes",
            "DuplicateWindow",
        ],
    },
    Section {
        name: "INCOMING",
        heads: &["QueueName"],
        keys: &[
            "Subject",
            "Stream",
            "Consumer",
            "AckWait",
            "Shared",
            "Prefetch",
            "NeedsReader",
            "Retention",
            "Replicas",
            "MaxAge",
            "MaxBytes",
            "DuplicateWindow",
        ],
    },
    Section {
        name: "CLUSTER",
        heads: &["QueueName", "MqCluster"],
        keys: &[
            "Subject",
            "Stream",
            "AckWait",
            "Prefetch",
            "NeedsReader",
            "Replicas",
            "MaxBytes",
            "DuplicateWindow",
        ],
    },
];

/// Shows each mistake with its line.
pub fn read(path: &Path) -> Outcome<Plan> {
    let (text, mut remarks) = (text_file::read(path)?, Remarks::default());
    let [global, outgoing, incoming, cluster] = ini::split(&text, &SECTIONS, &mut remarks);
    let (global, folder) = (&global[0], path.parent().unwrap_or(Path::new("")));
    let find_hub = |name: Option<&str>| existing_hub(name).map_err(|failure| failure.cause);
    let hub = match global.has("Hub") {
        true => global.get("Hub", &mut remarks, |name| find_hub(Some(name))),
        false => {
            let advice = "no hub is named; put Hub=NAME under [GLOBAL], or set IQRHUB";
            remarks.check(1, find_hub(None).map_err(|_| advice.into()))
        }
    };
    let node = global.get("Node", &mut remarks, values::host);
    let mut plan = Plan {
        hub: hub.unwrap_or_default(),
        node: node.map_or_else(host_name, |node| node_name(&node)),
        access: access::read(global, folder, &mut remarks),
        dead_letters: global.get("DeadLetterQueue", &mut remarks, entries::queue),
        entries: Vec::new(),
    };
    plan.entries = entries::read(&plan, [&outgoing, &incoming, &cluster], &mut remarks);
    if plan.entries.is_empty() && remarks.is_empty() {
        let cause = "the file lists nothing under [OUTGOING], [INCOMING] or [CLUSTER]";
        remarks.refuse(1, cause);
    }
    text_file::judge(path, &remarks.by_line()).map(|()| plan)
}
