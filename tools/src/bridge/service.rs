//! The running bridge: starting, reloading and stopping.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use iqr::ErrorKind;
use iqr::hub::{Hub, Location, QueueConfig};
use tokio::runtime::Builder;

use super::inbound::{self, QueueSink};
use super::lane::{self, Bridge, RunningLane};
use super::mq;
use super::outbound::{Outbound, Source};
use super::plan::{Entry, Incoming, Plan, StreamPlan};
use super::sharing::Surplus;
use crate::failure::{Failure, Outcome};
use crate::serving::{Signals, allow_many_descriptors, log};

/// A temporary queue, which goes with the bridge that has added it. Two would deliver twice.
const PRESENCE_QUEUE: &str = "NATS:BRIDGE";
const STANDBY_TIME: Duration = Duration::from_millis(100);

pub fn is_running(hub: &Hub) -> iqr::Result<bool> {
    match hub.queue_info(PRESENCE_QUEUE) {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::QueueNotFound | ErrorKind::QueueDeleting
            ) =>
        {
            Ok(false)
        }
        found => found.map(|queue| !queue.deleting),
    }
}

/// False while another bridge has the hub.
fn claim(hub: &Hub) -> iqr::Result<bool> {
    let config = QueueConfig {
        description: "Is there while iqr bridge serves the hub".into(),
        temporary: true,
        max_messages: 1,
        ..QueueConfig::default()
    };
    match hub.add_queue(PRESENCE_QUEUE, &config) {
        Err(error) if error.kind() == ErrorKind::QueueDeleting => Ok(false),
        added => added,
    }
}

fn start_sending(
    bridge: &Arc<Bridge>,
    queue: &str,
    source: impl Source,
    stream: &StreamPlan,
    is_in_order: bool,
) -> RunningLane {
    let title = format!("out:{}", queue.to_ascii_uppercase());
    RunningLane::start(
        bridge,
        title,
        Outbound {
            source,
            stream: stream.clone(),
            is_in_order,
        },
    )
}

fn start_receiving(bridge: &Arc<Bridge>, entry: &Incoming) -> RunningLane {
    let Incoming {
        queue,
        stream,
        consumer,
        share,
    } = entry.clone();
    let (sink, queue) = (QueueSink::new(&queue, share), queue.to_ascii_uppercase());
    let title = match consumer.is_named {
        true => format!("in:{queue}:{}", consumer.name),
        false => format!("in:{queue}"),
    };
    let is_shared = share.is_some();
    inbound::start(bridge, title, (sink, queue), stream, consumer, is_shared)
}

fn start_lanes(bridge: &Arc<Bridge>) -> Vec<RunningLane> {
    let mut lanes = Vec::new();
    for entry in &bridge.plan.entries {
        match entry {
            Entry::Outgoing(it) => lanes.push(start_sending(
                bridge,
                &it.queue,
                it.queue.clone(),
                &it.stream,
                it.is_in_order,
            )),
            Entry::Incoming(it) => lanes.push(start_receiving(bridge, it)),
            Entry::ClusterQueue(it) => {
                let surplus = Surplus::new(&it.queue, it.share.expect("a cluster queue is shared"));
                lanes.push(start_sending(bridge, &it.queue, surplus, &it.stream, false));
                lanes.push(start_receiving(bridge, it));
            }
            Entry::MqCluster(it) => lanes.extend(mq::start(bridge, it)),
        }
    }
    lanes
}

/// Returns after SIGTERM or SIGINT. `load` is called again at each SIGHUP.
pub fn run(load: impl Fn() -> Outcome<Plan>) -> Outcome {
    let cannot_start = |cause: io::Error| Failure::io("start the bridge", &cause);
    let runtime = Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(cannot_start)?;
    let mut signals = Signals::catch(runtime.handle()).map_err(cannot_start)?;
    allow_many_descriptors();
    let mut plan = load()?;
    let hub = Hub::attach(&Location::from_env()?, &plan.hub)?;
    let reload = || match load()? {
        new if new.hub == hub.name() => Ok(new),
        _ => Err(Failure::usage("another hub needs a restart")),
    };
    // `Some(None)` for a reload that has failed, and `None` when it is time to stop.
    let mut next_plan = async || {
        let explain = |failure: &Failure| {
            log::general(format_args!(
                "not reloaded, so the old settings hold: {}",
                failure.cause
            ))
        };
        signals
            .asks_for_reload()
            .await
            .then(|| reload().inspect_err(explain).ok())
    };

    let mut is_standby = false;
    while !claim(&hub)? {
        if !std::mem::replace(&mut is_standby, true) {
            log::general(format_args!(
                "standing by, since another bridge serves hub {}",
                plan.hub
            ));
        }
        match runtime.block_on(async { tokio::time::timeout(STANDBY_TIME, next_plan()).await }) {
            Ok(None) => return Ok(()),
            Ok(Some(Some(new))) => plan = new,
            Ok(Some(None)) | Err(_) => {}
        }
    }
    lane::forget_states(&hub)?;

    let (mut next, mut verb) = (Some(plan), "started");
    while let Some(plan) = next {
        log::general(format_args!(
            "{verb} as node {} for hub {}",
            plan.node, plan.hub
        ));
        let lanes = start_lanes(&Arc::new(Bridge {
            plan,
            hub: hub.clone(),
        }));
        next = std::iter::from_fn(|| runtime.block_on(next_plan()))
            .flatten()
            .next();
        lanes.iter().for_each(RunningLane::ask_to_stop);
        verb = "reloaded";
    }
    log::general("stopped");
    Ok(())
}
