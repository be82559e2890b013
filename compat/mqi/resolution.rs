//! From the name that a program opens to the local queue that takes its messages.

use super::admin::{Family, Kind, Manager, Object, Offer, cluster};
use super::headers::Address;
use super::reason::{Outcome, Reason, require};
use super::tables::*;
use super::text::{is_object_name, padded, text_of};

pub struct Path {
    /// The definitions that were passed. The first gives the defaults, and the last is `end`.
    steps: Vec<Object>,
    /// Where messages go from `end`, if that is a transmission queue on their way.
    pub remote: Option<Address>,
}

/// The queue here that takes a path's messages, and the one that they are for.
pub struct Ends {
    pub local: Address,
    pub destination: Address,
}

/// The reasons for a transmission queue that is missing, is no local queue, or has another usage.
type Faults = [i32; 3];
const NAMED: Faults = [
    MQRC_UNKNOWN_XMIT_Q,
    MQRC_XMIT_Q_TYPE_ERROR,
    MQRC_XMIT_Q_USAGE_ERROR,
];
const DEFAULT: Faults = [
    MQRC_UNKNOWN_DEF_XMIT_Q,
    MQRC_DEF_XMIT_Q_TYPE_ERROR,
    MQRC_DEF_XMIT_Q_USAGE_ERROR,
];

struct Walk<'a> {
    manager: &'a Manager,
    steps: Vec<Object>,
}

pub fn is_local(manager: &Manager, name: &str) -> bool {
    name.is_empty() || name == manager.name()
}

impl Path {
    /// It ends at a local queue, or at a model that was named directly.
    pub fn to(manager: &Manager, address: &Address) -> Outcome<Self> {
        let mut walk = Walk {
            manager,
            steps: Vec::new(),
        };
        let remote = walk.start(&text_of(&address.manager), &text_of(&address.queue))?;
        Ok(Self {
            steps: walk.steps,
            remote,
        })
    }

    pub fn first(&self) -> &Object {
        &self.steps[0]
    }

    pub fn end(&self) -> &Object {
        &self.steps[self.steps.len() - 1]
    }

    /// Zero for a model.
    pub fn queue_id(&self) -> u64 {
        self.end().queue.as_ref().map_or(0, |queue| queue.id)
    }

    /// Whether the name is another member's queue, which the cluster alone knows.
    pub fn is_by_cluster(&self) -> bool {
        self.remote
            .is_some_and(|to| text_of(&to.manager).is_empty())
    }

    /// Whether a remote queue's definition is on the way, even one that leads back here.
    pub fn is_for_output_only(&self) -> bool {
        self.remote.is_some() || self.steps.iter().any(|step| step.kind == Kind::Remote)
    }

    /// `operation` is `PUT` or `GET`.
    pub fn inhibits(&self, operation: &str) -> bool {
        self.steps.iter().any(|step| step.is(operation, "DISABLED"))
    }

    pub fn ends(&self, manager: &Manager) -> Ends {
        let local = Address {
            queue: padded(&self.end().name),
            manager: padded(manager.name()),
        };
        Ends {
            local,
            destination: self.remote.unwrap_or(local),
        }
    }
}

impl Ends {
    /// The one that a program is told of. `asks_for_local` is its `RESOLVE_LOCAL_Q` option.
    pub fn resolved(&self, asks_for_local: bool) -> &Address {
        if asks_for_local {
            &self.local
        } else {
            &self.destination
        }
    }
}

impl Walk<'_> {
    fn find(&self, name: &str) -> Outcome<Option<Object>> {
        Ok(self.manager.find(Family::Queue, name)?)
    }

    fn start(&mut self, at: &str, queue: &str) -> Outcome<Option<Address>> {
        if is_local(self.manager, at) {
            return self.local_name(at, queue);
        }
        require(!queue.is_empty(), MQRC_REMOTE_Q_NAME_ERROR)?;
        match self.find(at)? {
            Some(alias) if alias.kind == Kind::Remote && alias.is("RNAME", "") => {
                let (at, way) = (
                    alias.text("RQMNAME").to_owned(),
                    alias.text("XMITQ").to_owned(),
                );
                self.steps.push(alias);
                match is_local(self.manager, &at) && way.is_empty() {
                    true => self.local_name(&at, queue),
                    false => self.leave(&at, queue, &way),
                }
            }
            _ => self.leave(at, queue, ""),
        }
    }

    /// `at` is this queue manager, or blank for any of its clusters too.
    fn local_name(&mut self, at: &str, name: &str) -> Outcome<Option<Address>> {
        let Some(mut object) = self.find(name)? else {
            require(at.is_empty(), MQRC_UNKNOWN_OBJECT_NAME)?;
            return self.cluster_queue(name, MQRC_UNKNOWN_OBJECT_NAME);
        };
        if object.kind == Kind::Alias {
            let target = object.text("TARGET").to_owned();
            let Some(base) = self.find(&target)? else {
                self.steps.push(object);
                return self.cluster_queue(&target, MQRC_UNKNOWN_ALIAS_BASE_Q);
            };
            require(
                matches!(base.kind, Kind::Local | Kind::Remote),
                MQRC_ALIAS_BASE_Q_TYPE_ERROR,
            )?;
            self.steps.push(std::mem::replace(&mut object, base));
        }
        let has_passed_remote = self
            .steps
            .iter()
            .any(|step| step.kind == Kind::Remote && !step.is("RNAME", ""));
        require(
            object.kind != Kind::Model || self.steps.is_empty(),
            MQRC_Q_TYPE_ERROR,
        )?;
        let [queue, at, way] =
            ["RNAME", "RQMNAME", "XMITQ"].map(|keyword| object.text(keyword).to_owned());
        let is_remote = object.kind == Kind::Remote;
        self.steps.push(object);
        if !is_remote {
            return Ok(None);
        }
        require(!queue.is_empty(), MQRC_REMOTE_Q_NAME_ERROR)?;
        require(!at.is_empty(), MQRC_UNKNOWN_REMOTE_Q_MGR)?;
        if at == self.manager.name() && way.is_empty() {
            // Definitions that lead back here could lead round for ever.
            require(!has_passed_remote, MQRC_UNKNOWN_REMOTE_Q_MGR)?;
            return self.local_name(&at, &queue);
        }
        self.leave(&at, &queue, &way)
    }

    /// Another member's offer, with the transmission queue that leads to it.
    fn offer(&self, name: &str, is_manager: bool) -> Outcome<Option<(Offer, Object)>> {
        let mut offers = self.manager.offers_named(name)?;
        offers.retain(|offer| {
            offer.manager != self.manager.name() && (offer.kind == Kind::QueueManager) == is_manager
        });
        offers.sort_by_key(|offer| !offer.takes_puts);
        for offer in offers {
            if let Some(way) = self.find(&cluster::transmission_queue(&offer.cluster))? {
                return Ok(Some((offer, way)));
            }
        }
        Ok(None)
    }

    /// The address names no queue manager, so any that has the queue may take the message.
    fn cluster_queue(&mut self, name: &str, if_unknown: i32) -> Outcome<Option<Address>> {
        require(is_object_name(name), if_unknown)?;
        let (offer, way) = self.offer(name, false)?.ok_or(Reason(if_unknown))?;
        self.steps.push(offer.to_object());
        self.transmission_queue(Some(way), NAMED)?;
        Ok(Some(Address::local(name)))
    }

    /// By the transmission queue `way`, or else one named like the queue manager, or else that of
    /// its cluster, or else the default.
    fn leave(&mut self, at: &str, queue: &str, way: &str) -> Outcome<Option<Address>> {
        if !way.is_empty() {
            self.transmission_queue(self.find(way)?, NAMED)?;
        } else if let named @ Some(_) = self.find(at)? {
            self.transmission_queue(named, NAMED)?;
        } else if let Some((_, way)) = self.offer(at, true)? {
            self.transmission_queue(Some(way), NAMED)?;
        } else {
            let own = self.manager.own()?;
            require(!own.is("DEFXMITQ", ""), MQRC_UNKNOWN_REMOTE_Q_MGR)?;
            self.transmission_queue(self.find(own.text("DEFXMITQ"))?, DEFAULT)?;
        }
        Ok(Some(Address {
            queue: padded(queue),
            manager: padded(at),
        }))
    }

    fn transmission_queue(
        &mut self,
        found: Option<Object>,
        [missing, wrong_type, wrong_usage]: Faults,
    ) -> Outcome<()> {
        let object = found.ok_or(Reason(missing))?;
        require(object.kind == Kind::Local, wrong_type)?;
        require(object.is_transmission_queue(), wrong_usage)?;
        self.steps.push(object);
        Ok(())
    }
}
