//! The router's attachments, each made when it is first needed.

use std::collections::HashMap;
use std::sync::Mutex;

use iqr::dmq::{Group, GroupId};
use iqr::hub::{Hub, Location, Reader};
use iqr::{Error, ErrorKind};

use crate::serving::lock;

pub struct Hubs {
    pub location: Location,
    attached: Mutex<HashMap<String, Hub>>,
}

impl Hubs {
    pub fn new(location: Location) -> Self {
        let attached = Mutex::default();
        Self { location, attached }
    }

    pub fn get(&self, name: &str) -> iqr::Result<Hub> {
        self.attach_with(name, || Hub::attach(&self.location, name))
    }

    /// A group needs no setup, so its hub may not be there yet.
    pub fn group(&self, id: GroupId) -> iqr::Result<Group> {
        let attach = || Ok(Group::attach_or_create(&self.location, id)?.hub);
        let hub = self.attach_with(&id.hub_name(), attach)?;
        Ok(Group { id, hub })
    }

    /// Attaching may take as long as a recovery, which must not hold up other hubs' routes.
    fn attach_with(
        &self,
        name: &str,
        attach: impl FnOnce() -> iqr::Result<Hub>,
    ) -> iqr::Result<Hub> {
        if let Some(hub) = lock(&self.attached).get(name) {
            return Ok(hub.clone());
        }
        let hub = attach()?;
        Ok(lock(&self.attached)
            .entry(name.into())
            .or_insert(hub)
            .clone())
    }
}

/// A deleted queue's name is not free until its reader lets go.
pub fn check_not_ended(reader: &Reader) -> iqr::Result<()> {
    let info = reader.info()?;
    if info.deleting && info.depth == 0 {
        let cause = format!("queue {} has been deleted", info.name);
        return Err(Error::new(ErrorKind::QueueDeleting, cause));
    }
    Ok(())
}

/// The queue is not there, or soon will not be.
pub fn is_gone(error: &Error) -> bool {
    [ErrorKind::QueueNotFound, ErrorKind::QueueDeleting].contains(&error.kind())
}

/// Then a commit is on disk only after a sync.
pub fn has_loss_window(hub: &Hub) -> iqr::Result<bool> {
    Ok(!hub.info()?.config.loss_window.is_zero())
}
