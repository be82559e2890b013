//! Takes a message as far as its mode asks, or else does what its sender said.

use super::failure::Outcome;
use super::group::Address;
use super::journals::Journal;
use super::letter::{Envelope, Form, Keeping, Letter, Verdict};
use super::mode::Action;
use super::post::Post;
use super::tables::Status;
use super::tables::symbols::{
    MSG_CLAS_MRS, MSG_TYPE_MRS_ACK, PAMS_DEAD_LETTER_QUEUE, PAMS_MRS_SERVER,
};

impl Envelope {
    /// The report of this message's outcome.
    pub fn report(&self, verdict: Verdict) -> Self {
        let in_group = |queue| Address {
            queue,
            ..self.source
        };
        Self {
            id: self.id,
            priority: self.priority,
            class: MSG_CLAS_MRS as i16,
            form: Form::Report,
            verdict,
            ..Self::notice(
                in_group(PAMS_MRS_SERVER as u16),
                in_group(self.report_queue),
                MSG_TYPE_MRS_ACK,
            )
        }
    }
}

impl Verdict {
    /// Whether the message is on its queue, or will be forwarded to it.
    #[inline]
    pub fn is_under_way(self) -> bool {
        self.delivery.is_success() || self.action == Status::SAF_SUCCESS
    }

    /// Whether the message still exists somewhere.
    pub fn is_kept(self) -> bool {
        self.is_under_way()
            || matches!(
                self.action,
                Status::RTS_SUCCESS | Status::DLQ_SUCCESS | Status::DLJ_SUCCESS
            )
    }
}

impl Post {
    /// An error only if the message is queued but the disk did not confirm it.
    #[inline(always)]
    pub fn dispatch(&mut self, letter: &Letter<'_>) -> Outcome<Verdict> {
        let sent = if letter.envelope.mode.is_recoverable() {
            self.send_recoverably(letter)
        } else {
            self.deliver(letter.envelope.target, letter, Keeping::WithinQuota)
                .map(Verdict::reached)
        };
        match sent {
            Err(reason) if reason != Status::JOURNAL_FAIL => Ok(self.give_up(letter, reason)),
            sent => sent,
        }
    }

    #[inline(never)]
    fn send_recoverably(&mut self, letter: &Letter<'_>) -> Outcome<Verdict> {
        let Envelope {
            mode,
            source,
            target,
            ..
        } = letter.envelope;
        let stores_first = mode.stores_first();
        if !self.catch_up(target) && (stores_first || mode.action == Action::StoreAndForward) {
            self.store_for_forwarding(letter)?;
            return Ok(Verdict::reached(if stores_first {
                Status::STORED
            } else {
                Status::SAF_FORCED
            }));
        }
        let reason = match self.journal_at(target, letter) {
            Ok(status) => return Ok(Verdict::reached(status)),
            Err(Status::JOURNAL_FAIL) => return Err(Status::JOURNAL_FAIL),
            Err(Status::NOTACTIVE) => Status::NO_DQF,
            Err(Status::NOLINK) => Status::LINK_DOWN,
            Err(reason) => reason,
        };
        if stores_first && target.group != source.group && self.may_become_permanent(target) {
            self.store_for_forwarding(letter)?;
            return Ok(Verdict::reached(Status::STORED));
        }
        Err(reason)
    }

    /// `ENQUEUED`; `SUCCESS` for a temporary queue, which has no journal; `STORED` for another host.
    fn journal_at(&mut self, to: Address, letter: &Letter<'_>) -> Outcome<Status> {
        let staging = self.staging.clone();
        let route = match self.route(to) {
            Ok(route) => route,
            Err(refusal) => {
                let sent = self.send_afar(to, letter, Keeping::Journaled, refusal);
                return sent.map(|()| Status::STORED);
            }
        };
        if route.is_temporary() {
            return self.deliver(to, letter, Keeping::WithinQuota);
        }
        staging.write(&route.writer, letter, Keeping::Journaled)?;
        Ok(Status::ENQUEUED)
    }

    /// A recoverable message stays journaled on its detour.
    pub fn divert(&mut self, to: Address, letter: &Letter<'_>) -> Outcome<()> {
        match letter.envelope.mode.is_recoverable() {
            true => self.journal_at(to, letter).map(drop),
            false => self.deliver(to, letter, Keeping::WithinQuota).map(drop),
        }
    }

    pub fn make_dead_letter(&mut self, letter: &Letter<'_>, reason: Status) -> Outcome<()> {
        let verdict = Verdict {
            delivery: reason,
            action: Status::DLQ_SUCCESS,
        };
        let queue = self.home.address(PAMS_DEAD_LETTER_QUEUE as u16);
        self.divert(queue, &letter.as_form(Form::Copy, verdict))
    }

    /// Takes the undeliverable-message action.
    #[inline(never)]
    pub fn give_up(&mut self, letter: &Letter<'_>, reason: Status) -> Verdict {
        let Envelope {
            mode,
            source,
            target,
            ..
        } = letter.envelope;
        let (success, failure) = match mode.action {
            Action::Discard => (Status::DISC_SUCCESS, Status::DISC_FAILED),
            Action::DiscardAndLog => (Status::DISCL_SUCCESS, Status::DISCL_FAILED),
            Action::Return => (Status::RTS_SUCCESS, Status::RTS_FAILED),
            Action::DeadLetterQueue => (Status::DLQ_SUCCESS, Status::DLQ_FAILED),
            Action::DeadLetterJournal => (Status::DLJ_SUCCESS, Status::DLJ_FAILED),
            Action::StoreAndForward => (Status::SAF_SUCCESS, Status::SAF_FAILED),
        };
        let verdict = Verdict {
            delivery: reason,
            action: success,
        };
        let done = match mode.action {
            Action::Discard | Action::DiscardAndLog => true,
            Action::Return => self
                .divert(source, &letter.as_form(Form::Returned, verdict))
                .is_ok(),
            Action::DeadLetterQueue => self.make_dead_letter(letter, reason).is_ok(),
            Action::DeadLetterJournal => {
                Journal::DeadLetters
                    .writer(&self.home)
                    .is_ok_and(|journal| {
                        let copy = letter.as_form(Form::Copy, verdict);
                        self.staging
                            .write(&journal, &copy, Keeping::Journaled)
                            .is_ok()
                    })
            }
            Action::StoreAndForward => {
                self.may_become_permanent(target) && self.store_for_forwarding(letter).is_ok()
            }
        };
        if done {
            verdict
        } else {
            Verdict {
                action: failure,
                ..verdict
            }
        }
    }

    /// Tells the sender, if it is still there.
    pub fn report(&mut self, envelope: &Envelope, verdict: Verdict) -> Outcome<()> {
        self.notify(envelope.report(verdict), &[]).map(drop)
    }
}
