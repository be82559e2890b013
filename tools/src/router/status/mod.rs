//! The router's state as JSON, from which the utilities make their screens.

pub mod reading;

use std::collections::BTreeMap;

use iqr::hub::{Hub, Timestamp};
use serde_json::{Value, json};

use super::board::Figures;
use super::config::{Entrance, SERVICE_HUB, channel_title};
use super::incoming::Visitor;
use super::outgoing::{Hop, RunningRoute};
use super::server::Router;
use super::wire::{BATCH_BYTES, Purpose};

/// Seconds since 1970.
fn seconds(time: Option<Timestamp>) -> Value {
    json!(time.map(|time| (time.0 / 1_000_000) as f64 / 1e3))
}

/// Null if there is no such queue.
fn depth(hub: Option<&Hub>, queue: &str) -> Option<u64> {
    Some(hub?.queue_info(queue).ok()?.depth)
}

fn with_figures(mut object: Value, figures: &Figures) -> Value {
    object["state"] = figures.state.name().into();
    object["cause"] = figures.cause.as_str().into();
    object["up_since"] = seconds(figures.up_since);
    object["messages"] = figures.messages.into();
    object["batches"] = figures.batches.into();
    object["last_message"] = seconds(figures.last_message);
    object
}

fn node(hub: Option<&Hub>, hop: &Hop) -> Value {
    let figures = hop.gauge.read();
    let in_doubt = depth(hub, &hop.doubt_queue).unwrap_or(0);
    let address = figures.address.as_ref().unwrap_or(&hop.node);
    let object = json!({
        "host": address.host,
        "port": address.port,
        "node": figures.far_node,
        "retry_at": seconds(figures.retry_at),
        "in_flight": figures.in_flight,
        "in_doubt": in_doubt,
        "in_doubt_queue": (in_doubt > 0).then_some(&hop.doubt_queue),
    });
    with_figures(object, &figures)
}

fn route(router: &Router, running: &RunningRoute) -> Value {
    let (route, hub) = (&running.route, router.hubs.get(&running.route.hub).ok());
    let hub = hub.as_ref();
    let destinations = route.destinations.iter().zip(&running.branches);
    let destinations = destinations.map(|(destination, branch)| {
        let backlog = depth(hub, branch.backlog_queue());
        json!({
            "queue": destination.queue,
            "tls": destination.tls,
            "backlog": backlog.unwrap_or(0),
            "backlog_queue": backlog.map(|_| branch.backlog_queue()),
            "nodes": Vec::from_iter(branch.hops.iter().map(|hop| node(hub, hop))),
        })
    });
    json!({
        "name": route.name(),
        "channel": route.channel.as_ref().map(|channel| &channel.name),
        "manager": route.channel.as_ref().map(|channel| &channel.partner),
        "hub": route.hub,
        "queue": route.queue,
        "depth": depth(hub, &route.queue),
        "min_connected": route.min_connected,
        "destinations": Vec::from_iter(destinations),
    })
}

fn peer(visitor: &Visitor) -> Value {
    let figures = visitor.gauge.read();
    let object = json!({
        "node": visitor.node,
        "manager": Some(&visitor.manager).filter(|name| !name.is_empty()),
        "address": visitor.address.to_string(),
        "tls": visitor.is_certified,
        "dead_letters": figures.dead_letters,
    });
    with_figures(object, &figures)
}

/// The channels that senders have asked for.
fn receivers(router: &Router, hub: &str) -> Vec<Value> {
    let mut visitors = router.sessions.visitors();
    visitors.retain(|visitor| visitor.purpose == Purpose::Channel);
    let receiver = |theirs: &[Visitor]| {
        json!({
            "queue": channel_title(&theirs[0].queue),
            "channel": theirs[0].queue,
            "hub": hub,
            "group": null,
            "depth": null,
            "peers": Vec::from_iter(theirs.iter().map(peer)),
        })
    };
    let by_channel = visitors.chunk_by(|one, other| one.queue == other.queue);
    by_channel.map(receiver).collect()
}

fn entrances(router: &Router, purpose: Purpose, entrances: &[Entrance]) -> Vec<Value> {
    let visitors = router.sessions.visitors();
    let entrance = |entrance: &Entrance| {
        let theirs = visitors
            .iter()
            .filter(|it| it.purpose == purpose && it.queue == entrance.queue);
        json!({
            "queue": entrance.queue,
            "hub": entrance.hub,
            "group": entrance.group.map(|id| id.group),
            "depth": depth(router.hubs.get(&entrance.hub).ok().as_ref(), &entrance.queue),
            "peers": Vec::from_iter(theirs.map(peer)),
        })
    };
    entrances.iter().map(entrance).collect()
}

/// The queue server's queues that clients have opened for one of the `purposes`.
fn served(router: &Router, purposes: &[Purpose]) -> Vec<Value> {
    let mut visitors = router.sessions.visitors();
    visitors.retain(|it| purposes.contains(&it.purpose) && !it.queue.is_empty());
    let queue = |theirs: &[Visitor]| {
        json!({
            "queue": theirs[0].queue,
            "hub": SERVICE_HUB,
            "group": null,
            "depth": depth(router.hubs.get(SERVICE_HUB).ok().as_ref(), &theirs[0].queue),
            "peers": Vec::from_iter(theirs.iter().map(peer)),
        })
    };
    let by_queue = visitors.chunk_by(|one, other| one.queue == other.queue);
    by_queue.map(queue).collect()
}

pub fn of(router: &Router) -> Value {
    let settings = router.settings();
    let config = &settings.config;
    let mut routes = router.routes();
    let mut incoming = entrances(router, Purpose::Write, &config.incoming);
    incoming.extend(served(router, &[Purpose::Enqueue, Purpose::Station]));
    let mut polled = entrances(router, Purpose::Read, &config.polled);
    polled.extend(served(router, &[Purpose::Dequeue]));
    let mut held_back = BTreeMap::new();
    if let Some(initiator) = router.initiator()
        && let Some(manager) = initiator.manager()
    {
        routes.extend(initiator.routes());
        incoming.extend(receivers(router, manager.hub().name()));
        held_back = initiator.held_back();
    }
    json!({
        "router": router.name,
        "node": settings.node,
        "version": env!("CARGO_PKG_VERSION"),
        "port": config.port,
        "tls": settings.tls.is_some(),
        "started": seconds(Some(router.started)),
        "time": seconds(Some(Timestamp::now())),
        "connections": router.sessions.count(),
        "refused": router.refused.load(std::sync::atomic::Ordering::Relaxed),
        "batch_bytes": BATCH_BYTES,
        "routes": Vec::from_iter(routes.iter().map(|running| route(router, running))),
        "incoming": incoming,
        "polled": polled,
        "queue_manager": config.queue_manager,
        "held_back": held_back,
    })
}
