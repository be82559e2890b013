//! Making, changing and deleting objects.

use super::catalog::{INITIATION_PREFIX, TEMPORARY_PREFIX, key};
use super::{
    CHANNEL_INITIATION_QUEUE, DEFAULT_INITIATION_QUEUE, Family, Kind, Manager, Object, Refusal,
    Switch,
};
use crate::ErrorKind;
use crate::compat::mqi::tables::MQ_CHANNEL_NAME_LENGTH;
use crate::compat::mqi::text::{NAME_BYTES, is_object_name};
use crate::compat::mqi::triggers;
use crate::hub::{Idleness, Obstacle, QueueConfig, Timestamp};

type Done = Result<(), Refusal>;

const OTHER_SYSTEM_OBJECTS: [(Kind, &str); 5] = [
    (Kind::Local, "SYSTEM.DEAD.LETTER.QUEUE"),
    (Kind::Local, DEFAULT_INITIATION_QUEUE),
    (Kind::Local, CHANNEL_INITIATION_QUEUE),
    (Kind::Receiver, "SYSTEM.AUTO.RECEIVER"),
    (Kind::ServerConnection, "SYSTEM.AUTO.SVRCONN"),
];

fn record_key(object: &Object) -> Vec<u8> {
    match object.is_temporary() {
        true => key(TEMPORARY_PREFIX, &object.name),
        false => object.kind.family().key(&object.name),
    }
}

impl Family {
    pub fn check_name(self, name: &str) -> Done {
        let longest = match self {
            Self::Channel => MQ_CHANNEL_NAME_LENGTH as usize,
            _ => NAME_BYTES,
        };
        match is_object_name(name) && name.len() <= longest {
            true => Ok(()),
            false => Err(Refusal::BadName(longest)),
        }
    }
}

impl Manager {
    /// Makes the `SYSTEM.` objects, unless that has been done before.
    pub fn set_up(&self) -> Done {
        if self.is_set_up()? {
            return Ok(());
        }
        let defaults = Kind::ALL
            .iter()
            .filter_map(|&kind| Some(Object::new(kind, kind.default_object()?)));
        for object in
            defaults.chain(OTHER_SYSTEM_OBJECTS.map(|(kind, name)| Object::new(kind, name)))
        {
            match self.add(object) {
                Err(Refusal::Exists) => {}
                added => added?,
            }
        }
        self.alter(Family::QueueManager, self.name(), false, |own| {
            own.stamp("CR");
            let name = &self.name()[..self.name().len().min(28)];
            own.show(
                "QMID",
                format!("{name}_{}_{}", own.text("CRDATE"), own.text("CRTIME")),
            );
            Ok(())
        })
    }

    /// An object yet to be defined, like the named one or else like the default one of its kind.
    pub fn new_object(
        &self,
        kind: Kind,
        name: &str,
        like: Option<&str>,
    ) -> Result<Object, Refusal> {
        match self.find(
            kind.family(),
            like.or(kind.default_object()).unwrap_or_default(),
        )? {
            Some(other) if other.kind == kind => Ok(Object::like(kind, name, &other)),
            _ if like.is_none() => Ok(Object::new(kind, name)),
            Some(other) => Err(Refusal::WrongType(other.kind)),
            None => Err(Refusal::NotFound),
        }
    }

    /// A local queue that is replaced keeps its messages.
    pub fn define(&self, object: Object, replace: bool) -> Done {
        let family = object.kind.family();
        family.check_name(&object.name)?;
        match self.find(family, &object.name)? {
            None => self.add(object),
            Some(other) if other.kind != object.kind => Err(Refusal::WrongType(other.kind)),
            Some(_) if !replace => Err(Refusal::Exists),
            Some(_) => self.alter(family, &object.name, false, |old| {
                let mut new = object.clone();
                let lasting = ["CRDATE", "CRTIME"]
                    .into_iter()
                    .chain((old.kind == Kind::Local).then_some("DEFTYPE"));
                lasting.for_each(|keyword| new.show(keyword, old.text(keyword)));
                old.queue.iter().for_each(|queue| new.bind(queue));
                *old = new;
                Ok(())
            }),
        }
    }

    fn add(&self, mut object: Object) -> Done {
        object.stamp("CR");
        object.stamp("ALT");
        self.note_initiation_queue(&object)?;
        if object.kind.family() == Family::Channel {
            // A deleted channel of this name may have been started.
            self.set_switch(&object.name, Switch::Untouched)?;
        }
        let is_local = object.kind == Kind::Local;
        if is_local && self.hub.queue_info(&object.name).is_ok() {
            return Err(Refusal::Exists);
        }
        if !object.is_temporary() {
            // It comes first, so that a crash cannot leave a queue without its attributes.
            self.change_record(&object, |stored| match stored.as_deref() {
                // A local queue's record counts only once the queue is there.
                Some([kind, ..]) if *kind != Kind::Local as u8 => Err(Refusal::Exists),
                _ => Ok(stored.replace(object.encode())),
            })??;
        }
        if is_local {
            self.add_queue(&object)?;
            object.bind(&self.hub.queue_info(&object.name)?);
            self.change_record(&object, |stored| *stored = Some(object.encode()))?;
        }
        Ok(())
    }

    fn change_record<T>(
        &self,
        object: &Object,
        change: impl FnOnce(&mut Option<Vec<u8>>) -> T,
    ) -> crate::Result<T> {
        match object.is_temporary() {
            true => self.hub.update_transient(&record_key(object), change),
            false => self.hub.update(&record_key(object), change),
        }
    }

    fn add_queue(&self, object: &Object) -> Done {
        let temporary = object.is_temporary();
        let journaled = object.is("DEFPSIST", "YES") && !temporary;
        let mut config = QueueConfig {
            temporary,
            journaled,
            ..QueueConfig::default()
        };
        object.configure(&mut config, None);
        match self.hub.add_queue(&object.name, &config) {
            Ok(true) => Ok(()),
            Err(error) if error.kind() != ErrorKind::QueueDeleting => Err(error.into()),
            _ => Err(Refusal::Exists),
        }
    }

    fn note_initiation_queue(&self, object: &Object) -> crate::Result<()> {
        match object.text("INITQ") {
            name if name.is_empty() || self.is_initiation_queue(name)? => Ok(()),
            name => self.hub.update(&key(INITIATION_PREFIX, name), |stored| {
                *stored = Some(vec![1])
            }),
        }
    }

    /// Without `force`, a local queue's usage and sharing stay as they are while programs depend on them.
    /// `change` is called again if someone else has changed the object meanwhile.
    pub fn alter(
        &self,
        family: Family,
        name: &str,
        force: bool,
        mut change: impl FnMut(&mut Object) -> Done,
    ) -> Done {
        loop {
            let key = record_key(&self.find(family, name)?.ok_or(Refusal::NotFound)?);
            let seen = self.hub.peek(&key)?;
            let before = self.find(family, name)?.ok_or(Refusal::NotFound)?;
            let mut after = before.clone();
            change(&mut after)?;
            if !force {
                check_undisturbed(&before, &after)?;
            }
            after.stamp("ALT");
            self.note_initiation_queue(&after)?;
            if before.kind == Kind::Local {
                self.hub
                    .modify_queue(name, |config| after.configure(config, Some(&before)))?;
            }
            let swap = |stored: &mut Option<Vec<u8>>| {
                (*stored == seen).then(|| *stored = Some(after.encode()))
            };
            if self.change_record(&before, swap)?.is_some() {
                triggers::after_change(self, &before, &after);
                // A get that waits may be inhibited now.
                return Ok(self.hub.wake_waiters()?);
            }
        }
    }

    /// A local queue goes only if nobody has it open, and with messages only if `purge`.
    pub fn delete(&self, family: Family, name: &str, purge: bool) -> Done {
        let object = self.find(family, name)?.ok_or(Refusal::NotFound)?;
        self.remove(
            &object,
            Idleness {
                no_connections: true,
                no_messages: !purge,
            },
        )
    }

    pub(crate) fn remove(&self, object: &Object, needs: Idleness) -> Done {
        if object.kind == Kind::Local {
            match self.hub.delete_queue_if(&object.name, needs)? {
                Some(Obstacle::Connections) => return Err(Refusal::InUse),
                Some(Obstacle::Messages) => return Err(Refusal::NotEmpty),
                None => triggers::forget(self, &object.name)?,
            }
        }
        // Someone may have made another queue of the name already.
        let is_anothers = |stored: &[u8]| {
            let defined = Object::decode(&object.name, stored)
                .ok()
                .zip(object.queue.as_ref());
            defined.is_some_and(|(defined, queue)| !defined.belongs_to(queue))
        };
        self.change_record(object, |stored| {
            stored.take_if(|stored| !is_anothers(stored)).is_some()
        })?;
        // A local queue that has gone at once had nobody waiting on it.
        if object.kind != Kind::Local || self.hub.queue_info(&object.name).is_ok() {
            self.hub.wake_waiters()?;
        }
        Ok(())
    }

    /// Removes every message of a local queue that nobody has open, and tells how many went.
    pub fn clear(&self, name: &str) -> Result<u64, Refusal> {
        let object = self.find(Family::Queue, name)?.ok_or(Refusal::NotFound)?;
        let queue = object.queue.ok_or(Refusal::WrongType(object.kind))?;
        if queue.uncommitted() != 0 {
            return Err(Refusal::Uncommitted);
        }
        if !queue.connections.is_empty() {
            return Err(Refusal::InUse);
        }
        Ok(self.hub.purge(name, 0..=u64::MAX, drop)?.messages)
    }

    /// Clears away the records of temporary queues whose programs died, unless that has just been done.
    pub(crate) fn forget_ended_queues(&self) -> crate::Result<()> {
        const PERIOD_NANOSECONDS: u64 = 10_000_000_000;
        let period = (Timestamp::now().0 / PERIOD_NANOSECONDS).to_le_bytes();
        let last = self
            .hub
            .update_transient(b"mq/swept", |last| last.replace(period.into()))?;
        if last.is_some_and(|last| last == period) {
            return Ok(());
        }
        for (key, seen) in self.hub.entries(TEMPORARY_PREFIX.as_bytes())? {
            let name = String::from_utf8_lossy(&key[TEMPORARY_PREFIX.len()..]);
            if self
                .hub
                .queue_info(&name)
                .is_err_and(|error| error.kind() == ErrorKind::QueueNotFound)
            {
                self.hub
                    .update_transient(&key, |stored| stored.take_if(|stored| *stored == seen))?;
                triggers::forget(self, &name)?;
            }
        }
        Ok(())
    }
}

fn check_undisturbed(before: &Object, after: &Object) -> Done {
    let Some(queue) = &before.queue else {
        return Ok(());
    };
    let changes = |keyword| before.text(keyword) != after.text(keyword);
    if changes("USAGE") && !queue.connections.is_empty()
        || changes("SHARE") && after.is("SHARE", "NOSHARE") && queue.readers().count() > 1
    {
        return Err(Refusal::InUse);
    }
    if changes("USAGE") && queue.depth != 0 {
        return Err(Refusal::NotEmpty);
    }
    Ok(())
}
