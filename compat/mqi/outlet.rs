//! A queue that is open for putting, with what its definitions say of puts.

use std::sync::Arc;

use super::admin::Kind;
use super::envelope::Envelope;
use super::headers::Address;
use super::host::Host;
use super::reason::{Outcome, Reason, require};
use super::resolution::{Ends, Path};
use super::tables::*;
use super::triggers;
use crate::hub::Writer;

pub struct Outlet {
    pub writer: Arc<Writer>,
    /// The local queue.
    pub name: String,
    pub ends: Ends,
    pub is_remote: bool,
    pub default_priority: i32,
    pub default_persistence: i32,
    pub is_triggered: bool,
    pub triggers_only_if_unserved: bool,
    pub is_volatile: bool,
    /// Why every put fails, if it does.
    obstacle: Option<Reason>,
    is_temporary: bool,
    max_body_bytes: usize,
}

impl Outlet {
    pub fn at(host: &Host, address: &Address) -> Outcome<Self> {
        Self::open(host, &Path::to(&host.manager, address)?)
    }

    pub fn open(host: &Host, path: &Path) -> Outcome<Self> {
        require(path.end().kind == Kind::Local, MQRC_Q_TYPE_ERROR)?;
        let writer = host.hub().writer(&path.end().name)?;
        Ok(Self::with(Arc::new(writer), host, path))
    }

    pub fn with(writer: Arc<Writer>, host: &Host, path: &Path) -> Self {
        let queue = path.end();
        let no_room = queue.is("MAXDEPTH", "0").then_some(MQRC_Q_FULL);
        Self {
            writer,
            name: queue.name.clone(),
            ends: path.ends(&host.manager),
            is_remote: path.remote.is_some(),
            default_priority: path.first().number("DEFPRTY"),
            default_persistence: path.first().number("DEFPSIST"),
            is_triggered: triggers::is_armed(queue),
            triggers_only_if_unserved: !queue.is("TRIGTYPE", "EVERY"),
            is_volatile: queue.queue.as_ref().is_some_and(|it| it.config.volatile),
            obstacle: path
                .inhibits("PUT")
                .then_some(MQRC_PUT_INHIBITED)
                .or(no_room)
                .map(Reason),
            is_temporary: queue.is_temporary(),
            max_body_bytes: queue.number("MAXMSGL") as usize,
        }
    }

    /// Of the message as the local queue is to hold it.
    pub fn check(&self, envelope: &Envelope, body_bytes: usize) -> Outcome<()> {
        self.obstacle.map_or(Ok(()), Err)?;
        require(
            !(self.is_temporary && envelope.is_persistent()),
            MQRC_PERSISTENT_NOT_ALLOWED,
        )?;
        require(body_bytes <= self.max_body_bytes, MQRC_MSG_TOO_BIG_FOR_Q)
    }

    pub fn max_body_bytes(&self) -> usize {
        self.max_body_bytes
    }
}
