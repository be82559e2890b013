//! An MQ cluster. One work queue carries all its messages, with a subject and a consumer for each
//! name that members answer to. A second stream has what each member offers.

pub mod directory;
mod ends;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use iqr::mq::{Kind, Manager, Offer};

use super::inbound;
use super::lane::{Bridge, Lane, RunningLane, Work};
use super::names;
use super::nats::{Link, Stream};
use super::outbound::Outbound;
use super::plan::{ConsumerPlan, MqCluster, StreamPlan};
use super::trouble::{Attempt, Trouble};
use ends::{Arrivals, Departures};

const BETWEEN_LOOKS: Duration = Duration::from_millis(500);

fn subject(cluster: &str, rest: &str) -> String {
    format!("iqr.mq.{}.{rest}", names::token(cluster))
}

fn subject_of_name(cluster: &str, is_manager: bool, name: &str) -> String {
    let kind = if is_manager { "manager" } else { "queue" };
    subject(cluster, &format!("to.{kind}.{}", names::token(name)))
}

pub fn work_queue(cluster: &MqCluster) -> StreamPlan {
    StreamPlan {
        subject: subject(&cluster.name, "to.>"),
        name: names::joined(&["IQR", "MQ", &cluster.name]),
        is_named: false,
        making: cluster.making.clone(),
    }
}

pub fn start(bridge: &Arc<Bridge>, cluster: &MqCluster) -> [RunningLane; 2] {
    let name = &cluster.name;
    let member = Member {
        cluster: cluster.clone(),
        lanes: BTreeMap::new(),
    };
    let outbound = Outbound {
        source: Departures::new(name),
        stream: work_queue(cluster),
        is_in_order: false,
    };
    [
        RunningLane::start(bridge, format!("mq:{name}"), member),
        RunningLane::start(bridge, format!("mq:{name}:out"), outbound),
    ]
}

/// Keeps the directory and the hub in step, and a lane for each name that this member offers.
struct Member {
    cluster: MqCluster,
    /// By subject.
    lanes: BTreeMap<String, RunningLane>,
}

impl Work for Member {
    fn attempt(&mut self, lane: &Lane, link: &Link) -> Attempt {
        let (cluster, manager) = (self.cluster.name.clone(), Manager::of(lane.hub().clone()));
        let stream = lane.stream(link, &directory::plan(&self.cluster))?.name;
        let (mut members, mut version) = (BTreeMap::new(), String::new());
        let (mut offers, mut definitions) = (Vec::new(), None);
        while !lane.halt.is_asked() {
            let found = Stream::find(link, &stream)?;
            let found = found.ok_or_else(|| Trouble(format!("stream {stream} has gone")))?;
            if found.version() != version {
                members = directory::read(lane, link, &found, &cluster)?;
                manager.learn(&cluster, &members)?;
                version = found.version();
            }
            let now = Some(lane.hub().record_version()?);
            if std::mem::replace(&mut definitions, now) != now {
                offers = manager.own_offers(&cluster)?;
            }
            if members.get(manager.name()) != Some(&offers) {
                directory::announce(link, &cluster, manager.name(), &offers)?;
            }
            self.serve(&lane.bridge, &offers);
            lane.is_working();
            lane.halt.sleep(Some(Instant::now() + BETWEEN_LOOKS), || {
                lane.halt.is_asked()
            });
        }
        Ok(())
    }
}

impl Member {
    fn serve(&mut self, bridge: &Arc<Bridge>, offers: &[Offer]) {
        let subject =
            |it: &Offer| subject_of_name(&it.cluster, it.kind == Kind::QueueManager, &it.name);
        let wanted = BTreeMap::from_iter(offers.iter().map(|offer| (subject(offer), offer)));
        let leaving = self
            .lanes
            .extract_if(.., |subject, _| !wanted.contains_key(subject));
        drop(Vec::from_iter(
            leaving.inspect(|(_, lane)| lane.ask_to_stop()),
        ));
        for (subject, offer) in wanted {
            let lane = self.lanes.entry(subject);
            lane.or_insert_with_key(|subject| {
                start_receiving(bridge, &self.cluster, subject, offer)
            });
        }
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        self.lanes.values().for_each(RunningLane::ask_to_stop);
    }
}

fn start_receiving(
    bridge: &Arc<Bridge>,
    cluster: &MqCluster,
    subject: &str,
    offer: &Offer,
) -> RunningLane {
    let kind = if offer.kind == Kind::QueueManager {
        "MANAGER"
    } else {
        "QUEUE"
    };
    let consumer = ConsumerPlan {
        name: names::joined(&[kind, &offer.name]),
        is_named: true,
        filter: subject.into(),
        ack_wait: cluster.ack_wait,
    };
    let is_shared = !offer.is_member_itself();
    let title = match is_shared {
        true => format!("mq:{}:in:{}", cluster.name, offer.name),
        false => format!("mq:{}:in", cluster.name),
    };
    let end = (Arrivals::new(offer), offer.name.clone());
    inbound::start(bridge, title, end, work_queue(cluster), consumer, is_shared)
}
