//! A trigger monitor's end of an initiation queue.

use std::time::{Duration, Instant};

use super::admin::{Family, Manager, State};
use super::envelope::{Envelope, Letter};
use super::headers::{self, Address};
use super::host::Host;
use super::reason::{Outcome, Reason, require};
use super::resolution::Path;
use super::session;
use super::tables::*;
use super::text::{padded, text_of};
use super::triggers::{self, Cause};
use super::unit::Unit;
use crate::hub::{Order, Reader, Select, Waiter, Writer};

pub struct Monitor {
    host: Host,
    reader: Reader,
    address: Address,
    queue: String,
    rounds: triggers::Rounds,
    _presence: Option<Writer>,
}

pub struct Trigger {
    /// The queue that has messages.
    pub queue: String,
    pub process: String,
    /// `APPLICID` and `ENVRDATA`.
    pub command: String,
    pub environment: String,
    /// The `MQTMC2`, which the program gets as its first argument.
    pub argument: Vec<u8>,
    /// Why nothing may be started: the message is no trigger, or its queue has no program here.
    pub fault: Option<Reason>,
    letter: Letter,
}

impl Monitor {
    pub fn open(manager: Manager, initiation_queue: &str) -> Outcome<Self> {
        let (mut host, _presence) = session::enter(manager)?;
        let path = Path::to(&host.manager, &Address::local(initiation_queue))?;
        require(
            !path.is_for_output_only() && path.queue_id() != 0,
            MQRC_Q_TYPE_ERROR,
        )?;
        let (queue, address) = (path.end().name.clone(), path.ends(&host.manager).local);
        let reader = host.hub().reader(&queue)?;
        triggers::after_opening(&mut host, path.end());
        Ok(Self {
            host,
            reader,
            address,
            queue,
            rounds: triggers::Rounds::default(),
            _presence,
        })
    }

    /// Takes the next message; `None` after `patience`. It fails once the queue manager ends.
    pub fn next(&mut self, patience: Duration) -> Outcome<Option<Trigger>> {
        let watch = self.reader.watch();
        let attempt = || Ok(self.take().transpose());
        let letter = Waiter::new().wait_for(&[&watch], Some(Instant::now() + patience), attempt)?;
        letter
            .transpose()?
            .map(|letter| self.read(letter))
            .transpose()
    }

    fn take(&mut self) -> Outcome<Option<Letter>> {
        self.host.refresh()?;
        require(self.host.state == State::Running, MQRC_Q_MGR_QUIESCING)?;
        if self.rounds.is_due() {
            triggers::consider_all(&mut self.host, &self.queue, Cause::Round);
        }
        let select = Select {
            order: Order::Priority,
            ..Select::FIRST
        };
        let message =
            self.reader
                .take_with(&select, |it| Ok((it.to_message()?, it.now())), |_| true)?;
        Ok(message.map(|(message, now)| Letter {
            envelope: Envelope::of_queued(&self.host, &message.header, &message.properties(), now),
            body: message.body,
        }))
    }

    fn read(&self, letter: Letter) -> Outcome<Trigger> {
        let found =
            headers::split::<MQTM>(&letter.body).filter(|(tm, _)| tm.StrucId == MQTM_STRUC_ID);
        let (manager, named) = (
            &self.host.manager,
            found.map_or(MQTM::DEFAULT, |(tm, _)| tm),
        );
        // Only the queue's name is taken from the message, which anyone may have put, and long ago.
        let mut current = None;
        if let Some(queue) = manager.find(Family::Queue, &text_of(&named.QName))?
            && queue.is("INITQ", &self.queue)
        {
            current = triggers::process_of(manager, &queue)?
                .map(|process| triggers::message_for(&queue, &process));
        }
        let tm = current.unwrap_or(named);
        let [queue, process, command, environment] =
            [&tm.QName[..], &tm.ProcessName, &tm.ApplId, &tm.EnvData]
                .map(|it| text_of(it).into_owned());
        let fault = match current {
            _ if found.is_none() => Some(MQFB_TM_ERROR),
            Some(_) if tm.ApplType != MQAT_UNIX => Some(MQFB_APPL_TYPE_ERROR),
            Some(_) if !command.is_empty() => None,
            _ => Some(MQFB_APPL_CANNOT_BE_STARTED),
        };
        let mut argument = MQTMC2 {
            QName: tm.QName,
            ProcessName: tm.ProcessName,
            TriggerData: tm.TriggerData,
            ApplType: padded(""),
            ApplId: tm.ApplId,
            EnvData: tm.EnvData,
            UserData: tm.UserData,
            QMgrName: self.host.name,
            ..MQTMC2::DEFAULT
        }
        .bytes()
        .to_vec();
        argument
            .iter_mut()
            .filter(|byte| **byte == 0)
            .for_each(|byte| *byte = b' ');
        Ok(Trigger {
            queue,
            process,
            command,
            environment,
            argument,
            fault: fault.map(Reason),
            letter,
        })
    }

    /// Puts the message on the dead-letter queue, for its fault or else because its program could not be started.
    pub fn set_aside(&mut self, trigger: &Trigger) -> Outcome<()> {
        let (Letter { envelope, body }, mut unit) = (&trigger.letter, Unit::new(&self.host));
        let reason = trigger.fault.unwrap_or(Reason(MQFB_APPL_CANNOT_BE_STARTED));
        unit.outbox
            .set_aside(&self.host, &self.address, reason, envelope, body)?;
        unit.commit(&mut self.host)
    }
}
