//! Finding the hub and the queue that a command line means.

use clap::Args;
use iqr::dmq::GroupId;
use iqr::hub::{Hub, Location, Onlooker, QueueView, View};
use iqr::vms::name;
use iqr::{Error, ErrorKind};

use crate::failure::{Failure, Outcome, notice};
use crate::watch::findings;

#[derive(Args)]
pub struct WhichHub {
    /// The hub [default: $IQRHUB]
    #[arg(long)]
    hub: Option<String>,
}

impl WhichHub {
    pub fn name(&self) -> Outcome<String> {
        existing_hub(self.hub.as_deref())
    }

    pub fn attach(&self) -> Outcome<Hub> {
        Ok(Hub::attach(&Location::from_env()?, &self.name()?)?)
    }
}

pub fn attach(hub: Option<&str>) -> Outcome<Hub> {
    Ok(Hub::attach(&Location::from_env()?, &hub_name(hub)?)?)
}

/// A blank name is refused, not taken for the default: it is most likely an unset variable.
pub fn hub_name(given: Option<&str>) -> Outcome<String> {
    match given {
        None => default_hub(),
        Some(blank) if blank.trim().is_empty() => Err(Failure::usage("the hub's name is blank")),
        Some(given) => Ok(name::hub(given)?),
    }
}

/// `IQRHUB`, or else the hub of the MessageQ group that the environment names.
pub fn default_hub() -> Outcome<String> {
    let group = GroupId::bus_from_env().zip(GroupId::group_from_env());
    match (name::default_hub(), group) {
        (Err(error), Some((bus, group))) if error.kind() == ErrorKind::NoDefaultHub => {
            Ok(GroupId { bus, group }.hub_name())
        }
        (named, _) => Ok(named?),
    }
}

/// Rust programs may give a hub any name. One that is spelled just so comes before IQR's rules.
pub fn existing_hub(given: Option<&str>) -> Outcome<String> {
    let spelled = given
        .map(String::from)
        .or_else(|| Location::default_hub().ok());
    let hubs = Location::from_env()?.hubs().unwrap_or_default();
    match spelled.filter(|it| hubs.contains(it)) {
        Some(exact) => Ok(exact),
        None => hub_name(given),
    }
}

/// The same for a queue, which otherwise has its name in upper case.
pub fn existing_queue(hub: &Hub, given: &str) -> Outcome<String> {
    match hub.queue_info(given) {
        Ok(_) => Ok(given.into()),
        Err(error) if error.kind() == ErrorKind::QueueNotFound => {
            Ok(hub.queue_info(&folded(given))?.name)
        }
        Err(error) => Err(error.into()),
    }
}

fn folded(queue: &str) -> String {
    queue.trim_end().to_ascii_uppercase()
}

pub fn queue_of<'v>(view: &'v View, given: &str) -> Outcome<&'v QueueView> {
    let find = |name: &str| view.queues.iter().find(|queue| queue.info.name == name);
    let folded = folded(given);
    find(given).or_else(|| find(&folded)).ok_or_else(|| {
        let cause = format!("the hub has no queue named {folded}");
        Error::new(ErrorKind::QueueNotFound, cause).into()
    })
}

/// With what has expired dropped first, and the region built if there is none. A hub that is
/// stalled, or that this user may only read, is shown as it is.
pub fn look_at(hub: &str) -> Outcome<View> {
    let location = Location::from_env()?;
    let mut onlooker = Onlooker::new(&location, hub)?;
    let as_it_is = match onlooker.look().unwrap_or_default() {
        Some(view) if findings::stalls(&view).next().is_some() => {
            findings::stalls(&view).for_each(notice);
            return Ok(view);
        }
        view => view,
    };
    let attached = match (Hub::attach(&location, hub), as_it_is) {
        (Err(error), Some(view)) if error.kind() == ErrorKind::PermissionDenied => return Ok(view),
        (attached, _) => attached?,
    };
    attached.queues()?;
    onlooker.look()?.ok_or_else(|| {
        let cause = format!("the region of hub {hub} went while it was being read");
        Error::new(ErrorKind::RegionUnreachable, cause).into()
    })
}
