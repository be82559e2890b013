//! The last look, in Prometheus's text format. `docs/watching.md` lists the metrics.

use std::collections::BTreeMap;
use std::fmt::Write;

use iqr::hub::{QueueView, View};

use super::Snapshot;
use crate::watch::findings::{self, dead_letter_queues};
use crate::watch::routers::Link;
use crate::watch::{State, WatchedHub, describe};

pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

/// A name without `iqr_`, its help, and its value if it has one. A counter's name ends in `_total`.
type Metric<T> = (&'static str, &'static str, fn(&T) -> Option<f64>);

fn count(value: impl TryInto<u64>) -> Option<f64> {
    value.try_into().ok().map(|value| value as f64)
}

fn limit(value: u64) -> Option<f64> {
    count(value).filter(|_| value != 0)
}

fn of_view(hub: &WatchedHub, figure: fn(&View) -> Option<f64>) -> Option<f64> {
    hub.view().and_then(figure)
}

#[rustfmt::skip]
const OF_HUB: &[Metric<WatchedHub>] = &[
    ("hub_up", "Whether the hub could be read.", |it| count(!matches!(it.state, State::Unreadable(_)))),
    ("hub_installed", "Whether the hub has its region.", |it| count(it.view().is_some())),
    ("hub_stalled", "Whether a stopped process holds a lock of the hub.", |it| of_view(it, |it| count(findings::stalls(it).next().is_some()))),
    ("hub_queues", "Queues in the hub.", |it| of_view(it, |it| count(it.queues.len()))),
    ("hub_container_bytes", "The size of the journal's files.", |it| of_view(it, |it| count(it.hub.container_bytes))),
    ("hub_container_live_bytes", "What live messages take in the journal.", |it| of_view(it, |it| count(it.hub.container_live_bytes))),
    ("hub_container_limit_bytes", "The limit on the journal, if it has one.", |it| of_view(it, |it| limit(it.hub.config.max_container_bytes))),
    ("hub_region_used_bytes", "Shared memory in use.", |it| of_view(it, |it| count(it.hub.region_used_bytes))),
    ("hub_region_limit_bytes", "The limit on shared memory.", |it| of_view(it, |it| limit(it.hub.config.max_region_bytes))),
    ("hub_disk_free_bytes", "Free space on the container's file system.", |it| count(it.disk?.free)),
    ("hub_disk_size_bytes", "The size of the container's file system.", |it| count(it.disk?.size)),
    ("hub_memory_free_bytes", "Free space on the region's file system.", |it| count(it.memory?.free)),
    ("hub_memory_size_bytes", "The size of the region's file system.", |it| count(it.memory?.size)),
];

#[rustfmt::skip]
const OF_QUEUE: &[Metric<QueueView>] = &[
    ("queue_messages", "Messages on the queue, held ones included.", |it| count(it.info.depth)),
    ("queue_bytes", "The sum of their bodies.", |it| count(it.info.bytes)),
    ("queue_held_messages", "Messages that were read and not yet acknowledged.", |it| count(it.info.held())),
    ("queue_limit_messages", "The limit on messages, if there is one.", |it| limit(it.info.config.max_messages)),
    ("queue_limit_bytes", "The limit on bytes, if there is one.", |it| limit(it.info.config.max_bytes)),
    ("queue_oldest_age_seconds", "How long the oldest message has been on the queue.", |it| Some(describe::waited(it).unwrap_or_default().as_millis() as f64 / 1e3)),
    ("queue_oldest_deliveries", "How often the oldest message has been read.", |it| count(it.oldest.as_ref().map_or(0, |it| it.message.header.deliveries))),
    ("queue_readers", "Connected readers.", |it| count(it.info.readers().count())),
    ("queue_writers", "Connected writers.", |it| count(it.info.writers().count())),
    ("queue_written_total", "Messages written.", |it| count(it.info.written)),
    ("queue_read_total", "Reads, repeated ones included.", |it| count(it.info.read)),
    ("queue_lost_total", "Messages that expired, made room for others or found no reader.", |it| count(it.info.lost)),
];

#[rustfmt::skip]
const OF_LINK: &[Metric<Link>] = &[
    ("route_up", "Whether the link works, or is a backup that is not needed.", |it| count(matches!(&*it.state, "up" | "full" | "standby")).filter(|_| it.is_outgoing)),
    ("route_stopped", "Whether the route waits for an operator.", |it| count(it.state == "stopped").filter(|_| it.is_outgoing)),
    ("route_waiting_messages", "Messages that wait for the destination.", |it| count(it.waiting).filter(|_| it.is_outgoing)),
    ("route_in_doubt_messages", "Messages that the node may or may not have.", |it| count(it.in_doubt).filter(|_| it.is_outgoing)),
    ("route_sent_total", "Messages that the peer has confirmed.", |it| count(it.messages).filter(|_| it.is_outgoing)),
    ("route_received_total", "Messages from the peer.", |it| count(it.messages).filter(|_| !it.is_outgoing)),
];

fn labels(pairs: &[(&str, &str)]) -> String {
    let pair = |(name, value): &(&str, &str)| {
        let value = value
            .replace('\\', r"\\")
            .replace('"', "\\\"")
            .replace('\n', r"\n");
        format!("{name}=\"{value}\"")
    };
    format!("{{{}}}", Vec::from_iter(pairs.iter().map(pair)).join(","))
}

#[derive(Default)]
struct Exposition(String);

impl Exposition {
    fn family<'s>(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (&'s str, f64)>,
    ) {
        let kind = if name.ends_with("_total") {
            "counter"
        } else {
            "gauge"
        };
        // Two peers may call themselves the same, and a series must be there once.
        let mut series = BTreeMap::new();
        for (labels, value) in samples {
            *series.entry(labels).or_insert(0.0) += value;
        }
        if !series.is_empty() {
            self.0 += &format!("# HELP iqr_{name} {help}\n# TYPE iqr_{name} {kind}\n");
        }
        for (labels, value) in series {
            writeln!(self.0, "iqr_{name}{labels} {value}").expect("a String takes any text");
        }
    }

    fn families<T>(&mut self, metrics: &[Metric<T>], subjects: &[(String, &T)]) {
        for (name, help, value) in metrics {
            let samples = subjects
                .iter()
                .filter_map(|(labels, it)| Some((&**labels, value(it)?)));
            self.family(name, help, samples);
        }
    }
}

/// What alert rules tell queues apart by.
fn queue_kinds(view: &View) -> impl Iterator<Item = String> {
    let dead_letters = dead_letter_queues(view);
    view.queues.iter().map(move |QueueView { info, .. }| {
        let (config, word) = (&info.config, |holds| if holds { "true" } else { "false" });
        labels(&[
            ("hub", &view.hub.name),
            ("queue", &info.name),
            ("journaled", word(config.journaled)),
            ("volatile", word(config.volatile)),
            ("expiring", word(config.timed)),
            (
                "dead_letters",
                word(dead_letters.contains(info.name.as_str())),
            ),
        ])
    })
}

pub fn text(snapshot: &Snapshot<'_>) -> String {
    let (watcher, mut out) = (&snapshot.watcher, Exposition::default());
    let version = labels(&[("version", env!("CARGO_PKG_VERSION"))]);
    out.family("build_info", "The release.", [(&*version, 1.0)]);
    let looked_at = (watcher.looked_at.0 / 1_000_000) as f64 / 1e3;
    out.family(
        "last_look_timestamp_seconds",
        "When the hubs were last read.",
        [("", looked_at)],
    );

    let hubs = Vec::from_iter(
        watcher
            .hubs
            .iter()
            .map(|hub| (labels(&[("hub", &hub.name)]), hub)),
    );
    out.families(OF_HUB, &hubs);
    let kinds = Vec::from_iter(
        watcher
            .hubs
            .iter()
            .filter_map(WatchedHub::view)
            .flat_map(queue_kinds),
    );
    out.family(
        "queue_info",
        "What kind of queue it is.",
        kinds.iter().map(|it| (&**it, 1.0)),
    );
    let queues = watcher.hubs.iter().flat_map(|hub| {
        let named = |it: &QueueView| labels(&[("hub", &hub.name), ("queue", &it.info.name)]);
        hub.queues().iter().map(move |queue| (named(queue), queue))
    });
    out.families(OF_QUEUE, &Vec::from_iter(queues));

    let (mut routers, mut links) = (Vec::new(), Vec::new());
    for router in snapshot.routers.iter().filter(|it| it.answer.is_some()) {
        let address = router.node.to_string();
        routers.push((
            labels(&[("router", &address)]),
            f64::from(router.status().is_some()),
        ));
        links.extend(router.links().into_iter().map(|link| {
            let pairs = [
                ("router", &*address),
                ("hub", &link.hub),
                ("route", &link.name),
                ("peer", &link.peer),
            ];
            (labels(&pairs), link)
        }));
    }
    out.family(
        "router_up",
        "Whether the router gave its status.",
        routers.iter().map(|(labels, up)| (&**labels, *up)),
    );
    out.families(
        OF_LINK,
        &Vec::from_iter(links.iter().map(|(labels, link)| (labels.clone(), link))),
    );
    out.0
}
