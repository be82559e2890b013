//! Delivery modes and undeliverable-message actions.

use super::failure::{Outcome, refuse};
use super::tables::symbols::*;

/// How the sender learns the outcome.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notice {
    Wait,
    Report,
    None,
}

/// How far a message must get.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Point {
    Queued,
    Read,
    Acknowledged,
    InOwnJournal,
    InTargetJournal,
    Confirmed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Discard = PDEL_UMA_DISC as isize,
    DiscardAndLog = PDEL_UMA_DISCL as isize,
    Return = PDEL_UMA_RTS as isize,
    DeadLetterQueue = PDEL_UMA_DLQ as isize,
    DeadLetterJournal = PDEL_UMA_DLJ as isize,
    StoreAndForward = PDEL_UMA_SAF as isize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mode {
    /// As the sender gave it.
    pub code: u8,
    pub notice: Notice,
    pub point: Point,
    pub action: Action,
}

impl Mode {
    pub const DATAGRAM: Self = Self {
        code: PDEL_MODE_NN_MEM as u8,
        notice: Notice::None,
        point: Point::Queued,
        action: Action::Discard,
    };

    /// For a journaled message from another API.
    pub const JOURNALED: Self = Self {
        code: PDEL_MODE_NN_DQF as u8,
        point: Point::InTargetJournal,
        ..Self::DATAGRAM
    };

    #[inline(always)]
    pub fn new(code: u8, uma: u8) -> Outcome<Self> {
        let old = |notice, action| {
            Ok(Self {
                code,
                notice,
                point: Point::Queued,
                action,
            })
        };
        let (notice, point) = match code.into() {
            PDEL_MODE_NN_MEM => (Notice::None, Point::Queued),
            PDEL_MODE_WF_MEM => (Notice::Wait, Point::Queued),
            PDEL_MODE_AK_MEM => (Notice::Report, Point::Queued),
            PDEL_MODE_WF_DEQ => (Notice::Wait, Point::Read),
            PDEL_MODE_AK_DEQ => (Notice::Report, Point::Read),
            PDEL_MODE_WF_ACK => (Notice::Wait, Point::Acknowledged),
            PDEL_MODE_AK_ACK => (Notice::Report, Point::Acknowledged),
            PDEL_MODE_NN_SAF => (Notice::None, Point::InOwnJournal),
            PDEL_MODE_WF_SAF => (Notice::Wait, Point::InOwnJournal),
            PDEL_MODE_AK_SAF => (Notice::Report, Point::InOwnJournal),
            PDEL_MODE_NN_DQF => (Notice::None, Point::InTargetJournal),
            PDEL_MODE_WF_DQF => (Notice::Wait, Point::InTargetJournal),
            PDEL_MODE_AK_DQF => (Notice::Report, Point::InTargetJournal),
            PDEL_MODE_WF_CONF => (Notice::Wait, Point::Confirmed),
            PDEL_MODE_AK_CONF => (Notice::Report, Point::Confirmed),
            PDEL_MODE_DG_LOG => return old(Notice::None, Action::DiscardAndLog),
            PDEL_MODE_DG => return old(Notice::None, Action::Discard),
            PDEL_MODE_RTS => return old(Notice::None, Action::Return),
            PDEL_MODE_WFQ => return old(Notice::Wait, Action::Discard),
            PDEL_MODE_NN_NET | PDEL_MODE_WF_NET | PDEL_MODE_AK_NET | PDEL_MODE_NN_RCM
            | PDEL_MODE_WF_RCM | PDEL_MODE_AK_RCM | PDEL_MODE_ST_RECOVER => {
                refuse!(NOTSUPPORTED, "delivery mode {code} is obsolete")
            }
            _ => refuse!(BADDELIVERY, "{code} is not a delivery mode"),
        };
        let action = match uma.into() {
            0 | PDEL_UMA_DISC => Action::Discard,
            PDEL_UMA_DISCL => Action::DiscardAndLog,
            PDEL_UMA_RTS => Action::Return,
            PDEL_UMA_DLQ => Action::DeadLetterQueue,
            PDEL_UMA_DLJ => Action::DeadLetterJournal,
            PDEL_UMA_SAF => Action::StoreAndForward,
            _ => refuse!(BADUMA, "{uma} is not an undeliverable-message action"),
        };
        let mode = Self {
            code,
            notice,
            point,
            action,
        };
        if matches!(action, Action::DeadLetterJournal | Action::StoreAndForward)
            && !mode.is_recoverable()
        {
            refuse!(
                NOTSUPPORTED,
                "the actions DLJ and SAF need a recoverable delivery mode"
            );
        }
        Ok(mode)
    }

    #[inline]
    pub fn is_recoverable(self) -> bool {
        matches!(
            self.point,
            Point::InOwnJournal | Point::InTargetJournal | Point::Confirmed
        )
    }

    /// Whether it is enough that the sender's own group has the message on disk.
    #[inline]
    pub fn stores_first(self) -> bool {
        self.point == Point::InOwnJournal
    }

    /// Whether the outcome is the receiver's to report.
    #[inline]
    pub fn ends_at_receiver(self) -> bool {
        matches!(
            self.point,
            Point::Read | Point::Acknowledged | Point::Confirmed
        )
    }
}
