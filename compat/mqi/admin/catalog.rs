//! Where definitions are stored, and looking them up.

use super::{Family, Kind, Manager, Object};
use crate::compat::mqi::text::is_object_name;
use crate::hub::QueueInfo;
use crate::{ErrorKind, Result};

/// Temporary dynamic queues have theirs apart, since they are never stored.
pub(super) const TEMPORARY_PREFIX: &str = "mq/tmp/";
/// Such a key says that some queue has named this one as its initiation queue.
pub(super) const INITIATION_PREFIX: &str = "mq/initq/";

impl Family {
    fn prefix(self) -> &'static str {
        match self {
            Self::QueueManager => "mq/qmgr",
            Self::Queue => "mq/q/",
            Self::Process => "mq/prc/",
            Self::Listener => "mq/lsr/",
            Self::Channel => "mq/chl/",
        }
    }

    pub(super) fn key(self, name: &str) -> Vec<u8> {
        key(
            self.prefix(),
            if self == Self::QueueManager { "" } else { name },
        )
    }
}

pub(super) fn key(prefix: &str, name: &str) -> Vec<u8> {
    [prefix, name].concat().into_bytes()
}

impl Manager {
    /// The queue manager's own attributes.
    pub fn own(&self) -> Result<Object> {
        let stored = self.stored(Family::QueueManager, self.name())?;
        Ok(stored.unwrap_or_else(|| Object::new(Kind::QueueManager, self.name())))
    }

    /// Any of the hub's queues is a local queue.
    pub fn find(&self, family: Family, name: &str) -> Result<Option<Object>> {
        match family {
            Family::QueueManager => self.own().map(Some),
            _ if !is_object_name(name) => Ok(None),
            Family::Queue => self.find_queue(name),
            _ => self.stored(family, name),
        }
    }

    /// Sorted by name.
    pub fn list(&self, family: Family) -> Result<Vec<Object>> {
        let mut names = self.names_under(family.prefix())?;
        if family == Family::Queue {
            names.extend(self.hub.queue_names()?);
            names.sort_unstable();
            names.dedup();
        }
        names
            .iter()
            .filter_map(|name| self.find(family, name).transpose())
            .collect()
    }

    fn names_under(&self, prefix: &str) -> Result<Vec<String>> {
        let keys = self.hub.keys(prefix.as_bytes())?;
        Ok(keys
            .iter()
            .map(|key| String::from_utf8_lossy(&key[prefix.len()..]).into())
            .collect())
    }

    /// The record alone. A local queue's may have outlived the queue.
    pub(crate) fn stored(&self, family: Family, name: &str) -> Result<Option<Object>> {
        self.stored_at(&family.key(name), name)
    }

    fn stored_at(&self, key: &[u8], name: &str) -> Result<Option<Object>> {
        self.hub
            .peek(key)?
            .map(|stored| Object::decode(name, &stored))
            .transpose()
    }

    fn find_queue(&self, name: &str) -> Result<Option<Object>> {
        let mut stored = self.stored(Family::Queue, name)?;
        if stored
            .as_ref()
            .is_some_and(|object| object.kind != Kind::Local)
        {
            return Ok(stored);
        }
        let queue = match self.hub.queue_info(name) {
            Ok(queue) if !queue.deleting => queue,
            Err(error)
                if !matches!(
                    error.kind(),
                    ErrorKind::QueueNotFound | ErrorKind::QueueDeleting
                ) =>
            {
                return Err(error);
            }
            _ => return self.built_in_model(name),
        };
        if queue.config.temporary {
            stored = self.stored_at(&key(TEMPORARY_PREFIX, name), name)?;
        }
        let mut object = match stored.filter(|object| object.belongs_to(&queue)) {
            Some(object) => object,
            None => self.plain(&queue),
        };
        object.join(queue);
        Ok(Some(object))
    }

    /// For a queue that MQ never defined. Puts are as safe by default as other interfaces' writes.
    fn plain(&self, queue: &QueueInfo) -> Object {
        let mut object = Object::new(Kind::Local, &queue.name);
        if self.hub.journals(&queue.config) {
            object.show("DEFPSIST", "YES");
        }
        object
    }

    /// Programs count on the default model even in a hub that was never set up for MQ.
    fn built_in_model(&self, name: &str) -> Result<Option<Object>> {
        let is_wanted = Kind::Model.default_object() == Some(name) && !self.is_set_up()?;
        Ok(is_wanted.then(|| Object::new(Kind::Model, name)))
    }

    pub(super) fn is_set_up(&self) -> Result<bool> {
        Ok(!self.own()?.is("QMID", ""))
    }

    pub(crate) fn is_initiation_queue(&self, name: &str) -> Result<bool> {
        Ok(self.hub.peek(&key(INITIATION_PREFIX, name))?.is_some())
    }

    /// The names of the local queues that have this initiation queue.
    pub(crate) fn initiated_by(&self, initiation_queue: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for prefix in [Family::Queue.prefix(), TEMPORARY_PREFIX] {
            for (key, stored) in self.hub.entries(prefix.as_bytes())? {
                let object =
                    Object::decode(&String::from_utf8_lossy(&key[prefix.len()..]), &stored)?;
                if object.kind == Kind::Local && object.is("INITQ", initiation_queue) {
                    names.push(object.name);
                }
            }
        }
        Ok(names)
    }
}
