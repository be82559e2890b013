//! One connection to a queue manager: its handles and its unit of work.

use super::admin::{Manager, State};
use super::handle::Handles;
use super::host::Host;
use super::preparing::Identity;
use super::reason::{Completion, DONE, Outcome, Reason, require};
use super::tables::*;
use super::unit::Unit;
use crate::hub::{Waiter, Writer};

pub struct Session {
    pub(super) host: Host,
    pub(super) handles: Handles,
    pub(super) unit: Unit,
    pub(super) identity: Identity,
    pub(super) waiter: Waiter,

    presence: Option<Writer>,
    is_shared: bool,
    is_broken: bool,
}

/// `asks` is whether the call has its `FAIL_IF_QUIESCING` option.
#[inline(always)]
pub fn check_state(host: &Host, asks: bool) -> Outcome<()> {
    match host.state {
        State::Running => Ok(()),
        State::Quiescing => require(!asks, MQRC_Q_MGR_QUIESCING),
        State::Stopped => Err(Reason(MQRC_CONNECTION_BROKEN)),
    }
}

/// The presence comes first, so that whoever ends the queue manager sees either it or a refusal.
pub fn enter(manager: Manager) -> Outcome<(Host, Option<Writer>)> {
    let presence = manager.enter();
    let host = Host::new(manager)?;
    if host.state == State::Running {
        return Ok((host, presence));
    }
    drop(presence);
    let is_quiescing = host.manager.state()? == State::Quiescing;
    Err(Reason(if is_quiescing {
        MQRC_Q_MGR_QUIESCING
    } else {
        MQRC_Q_MGR_NOT_AVAILABLE
    }))
}

impl Session {
    pub(super) fn new(manager: Manager, identity: Identity, is_shared: bool) -> Outcome<Self> {
        let (host, presence) = enter(manager)?;
        Ok(Self {
            unit: Unit::new(&host),
            host,
            handles: Handles::default(),
            identity,
            waiter: Waiter::new(),

            presence,
            is_shared,
            is_broken: false,
        })
    }

    /// Every call goes through here, so that a broken connection stays broken and holds nothing.
    #[inline(always)]
    pub(super) fn serve(&mut self, call: impl FnOnce(&mut Self) -> Completion) -> Completion {
        require(!self.is_broken, MQRC_CONNECTION_BROKEN)?;
        self.host.refresh()?;
        let completion = check_state(&self.host, false).and_then(|()| call(self));
        if completion == Err(Reason(MQRC_CONNECTION_BROKEN)) {
            self.abandon();
        }
        completion
    }

    /// Backs out and closes everything.
    #[cold]
    pub(super) fn abandon(&mut self) {
        self.is_broken = true;
        // If this fails, the messages go back with the handles.
        let _ = self.unit.back_out();
        for handle in self.handles.take_all() {
            self.release(handle);
        }
        self.presence = None;
    }

    pub(super) fn disconnect(mut self) -> Completion {
        let committed = self.serve(Self::commit);
        self.abandon();
        match committed {
            Err(Reason(MQRC_BACKED_OUT)) => Ok(Reason(MQRC_BACKED_OUT)),
            other => other,
        }
    }

    /// No other resource manager takes part, which is a warning. The unit of work begins all the same.
    pub fn begin(&mut self) -> Completion {
        require(!self.is_shared, MQRC_HCONN_ERROR)?;
        require(!self.unit.is_open, MQRC_UOW_IN_PROGRESS)?;
        self.unit.is_open = true;
        Ok(Reason(MQRC_NO_EXTERNAL_PARTICIPANTS))
    }

    pub fn commit(&mut self) -> Completion {
        match self.unit.commit(&mut self.host) {
            Ok(()) => Ok(DONE),
            Err(broken @ Reason(MQRC_CONNECTION_BROKEN)) => Err(broken),
            Err(_) => Err(Reason(MQRC_BACKED_OUT)),
        }
    }

    pub fn back_out(&mut self) -> Completion {
        self.unit.back_out().map(|()| DONE)
    }
}
