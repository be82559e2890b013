//! The queue manager's side of a cluster's lanes.

use std::time::{Duration, Instant};

use iqr::hub::{Message, Outgoing, Transaction};
use iqr::mq::{Family, Gateway, Kind, Manager, Offer, SetAside, State};

use super::subject_of_name;
use crate::bridge::dead_letters::DeadLetters;
use crate::bridge::inbound::{Sink, Staged};
use crate::bridge::lane::Lane;
use crate::bridge::outbound::Source;
use crate::bridge::sharing;
use crate::bridge::trouble::{Attempt, Trouble};

/// As a receiver channel has by default.
const PATIENCE: Duration = Duration::from_secs(10);

/// The cluster's transmission queue.
pub struct Departures {
    cluster: String,
    gateway: Option<Gateway>,
}

impl Departures {
    pub fn new(cluster: &str) -> Self {
        Self {
            cluster: cluster.into(),
            gateway: None,
        }
    }
}

impl Source for Departures {
    fn open(&mut self, lane: &Lane) -> Attempt<String> {
        self.gateway = None;
        let joined = Manager::of(lane.hub().clone()).join_cluster(&self.cluster);
        joined
            .map_err(|refusal| Trouble(format!("cannot define the transmission queue: {refusal}")))
    }

    fn subject(&self, message: &Message) -> Result<Option<String>, String> {
        let [queue, manager] = Gateway::address(&message.body).ok_or("it has no MQXQH")?;
        let is_name = |name: &str| Family::Queue.check_name(name).is_ok();
        match (&*queue, &*manager) {
            (queue, "") if is_name(queue) => Ok(Some(subject_of_name(&self.cluster, false, queue))),
            (_, manager) if is_name(manager) => {
                Ok(Some(subject_of_name(&self.cluster, true, manager)))
            }
            _ => Err("its MQXQH names no target".into()),
        }
    }

    fn set_aside(
        &mut self,
        lane: &Lane,
        transaction: &mut Transaction,
        message: &Message,
        reason: &str,
    ) -> Attempt {
        let (is_too_long, message) = (self.subject(message).is_ok(), message.to_outgoing());
        let gateway = self
            .gateway
            .insert(Gateway::new(Manager::of(lane.hub().clone()))?);
        let why = if is_too_long {
            Gateway::TOO_BIG_FOR_CHANNEL
        } else {
            Gateway::NOT_FOR_TRANSMISSION
        };
        match gateway.set_aside(transaction, &message, why)? {
            SetAside::Stuck(_) => DeadLetters::of(lane).stage(transaction, &message, reason),
            SetAside::DeadLetter | SetAside::Discarded => Ok(()),
        }
    }

    fn has_set_aside(&mut self) {
        self.gateway.take().iter_mut().for_each(Gateway::committed);
    }
}

/// The messages for one name that this member offers.
pub struct Arrivals {
    name: String,
    is_manager: bool,
    /// Then no other member could take what does not get in here.
    is_member_itself: bool,
    gateway: Option<Gateway>,
    /// The first failure since the last commit.
    blocked_since: Option<Instant>,
}

impl Arrivals {
    pub fn new(offer: &Offer) -> Self {
        Self {
            name: offer.name.clone(),
            is_manager: offer.kind == Kind::QueueManager,
            is_member_itself: offer.is_member_itself(),
            gateway: None,
            blocked_since: None,
        }
    }
}

fn why_not_running(lane: &Lane) -> Attempt<Option<String>> {
    let is_running = Manager::of(lane.hub().clone()).state()? == State::Running;
    Ok((!is_running).then(|| "the queue manager is not running".into()))
}

impl Sink for Arrivals {
    fn open(&mut self, lane: &Lane) -> Attempt {
        self.gateway = Some(Gateway::new(Manager::of(lane.hub().clone()))?);
        Ok(())
    }

    fn close(&mut self) {
        self.gateway = None;
    }

    /// As in MQ, a queue gets its share whether it is read or not.
    fn appetite(&mut self, lane: &Lane) -> Attempt<Result<usize, String>> {
        let (name, manager) = (&self.name, Manager::of(lane.hub().clone()));
        if let Some(cause) = why_not_running(lane)? {
            return Ok(Err(cause));
        }
        Ok(match manager.find(Family::Queue, name)? {
            None => Err(format!("{name} has been deleted")),
            Some(object) if object.is("PUT", "DISABLED") => {
                Err(format!("{name} has PUT(DISABLED)"))
            }
            Some(object) => match object.queue.as_ref().map_or(usize::MAX, sharing::room) {
                0 => Err(format!("{name} is full")),
                room => Ok(room),
            },
        })
    }

    fn stage(
        &mut self,
        lane: &Lane,
        transaction: &mut Transaction,
        mut message: Outgoing<'_>,
    ) -> Attempt<Staged> {
        let is_for_name = |[queue, manager]: [String; 2]| match self.is_manager {
            true => manager == self.name,
            false => queue == self.name && manager.is_empty(),
        };
        // Whoever may publish to one subject must not reach every queue.
        if !Gateway::address(message.body).is_some_and(is_for_name) {
            return Ok(Staged::Unfit(format!("it has no MQXQH for {}", self.name)));
        }
        if let Some(cause) = why_not_running(lane)? {
            return Ok(Staged::Blocked(cause));
        }
        // Persistence is the message's own, and never the queue's.
        message.durable.get_or_insert(false);
        let gateway = self.gateway.as_mut().expect("the sink is open");
        let Err(reason) = gateway.stage(transaction, &message)? else {
            return Ok(Staged::Delivered);
        };
        let cause = format!("not delivered to {}: {reason}", Gateway::target(&message));
        let since = self.blocked_since.get_or_insert_with(Instant::now);
        if reason.may_pass() && (!self.is_member_itself || since.elapsed() < PATIENCE) {
            return Ok(Staged::Blocked(cause));
        }
        Ok(match gateway.set_aside(transaction, &message, reason)? {
            SetAside::Stuck(_) if reason.may_pass() => Staged::Blocked(cause),
            SetAside::Stuck(_) => {
                Staged::Unfit(format!("{reason}, for {}", Gateway::target(&message)))
            }
            SetAside::DeadLetter | SetAside::Discarded => Staged::SetAside(cause),
        })
    }

    fn conclude(&mut self, is_committed: bool) {
        let gateway = self.gateway.as_mut().expect("the sink is open");
        if is_committed {
            self.blocked_since = None;
            gateway.committed();
        } else {
            gateway.rolled_back();
        }
    }
}
