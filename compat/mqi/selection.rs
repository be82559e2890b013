//! What an `MQGET` asks for: its options, and which messages match.

use super::envelope::{self, Envelope, stored_id};
use super::host::{Host, Id};
use super::preparing::{IN_GROUP, IN_SEGMENTS};
use super::reason::{NOT_SUPPORTED, Outcome, require, require_at_most_one};
use super::tables::*;
use crate::hub::{Delivery, Order, Place, Select};

pub const BROWSING: i32 = MQGMO_BROWSE_FIRST | MQGMO_BROWSE_NEXT | MQGMO_BROWSE_MSG_UNDER_CURSOR;
pub const UNDER_CURSOR: i32 = MQGMO_MSG_UNDER_CURSOR | MQGMO_BROWSE_MSG_UNDER_CURSOR;
pub const IN_UNIT: i32 = MQGMO_SYNCPOINT | MQGMO_SYNCPOINT_IF_PERSISTENT;
/// These change nothing for a message that is in no group and is no segment.
const LOGICAL: i32 = MQGMO_LOGICAL_ORDER
    | MQGMO_COMPLETE_MSG
    | MQGMO_ALL_MSGS_AVAILABLE
    | MQGMO_ALL_SEGMENTS_AVAILABLE;
/// No message has properties, so these change nothing.
const PROPERTIES: i32 =
    MQGMO_PROPERTIES_FORCE_MQRFH2 | MQGMO_NO_PROPERTIES | MQGMO_PROPERTIES_COMPATIBILITY;
const UNSUPPORTED: i32 = MQGMO_SET_SIGNAL
    | MQGMO_MARK_SKIP_BACKOUT
    | MQGMO_LOCK
    | MQGMO_UNLOCK
    | MQGMO_MARK_BROWSE_HANDLE
    | MQGMO_MARK_BROWSE_CO_OP
    | MQGMO_UNMARK_BROWSE_CO_OP
    | MQGMO_UNMARK_BROWSE_HANDLE
    | MQGMO_UNMARKED_BROWSE_MSG
    | MQGMO_PROPERTIES_IN_HANDLE;
/// Any mixture of these is valid, and none needs the long way.
pub const SIMPLE: i32 = MQGMO_WAIT
    | MQGMO_NO_SYNCPOINT
    | MQGMO_FAIL_IF_QUIESCING
    | MQGMO_ACCEPT_TRUNCATED_MSG
    | MQGMO_CONVERT
    | MQGMO_NO_PROPERTIES;
const KNOWN: i32 = SIMPLE | BROWSING | UNDER_CURSOR | IN_UNIT | LOGICAL | PROPERTIES | UNSUPPORTED;
pub const BY_IDS: i32 = MQMO_MATCH_MSG_ID | MQMO_MATCH_CORREL_ID;
const BY_GROUP: i32 = MQMO_MATCH_GROUP_ID | MQMO_MATCH_MSG_SEQ_NUMBER | MQMO_MATCH_OFFSET;

pub struct Selection {
    pub options: i32,
    /// As the program gave it.
    pub md: MQMD,
    matching: i32,
    token: [u8; 16],
}

impl Selection {
    pub fn new(md: MQMD, gmo: &MQGMO) -> Outcome<Self> {
        let options = gmo.Options;
        require(options & !KNOWN == 0, MQRC_OPTIONS_ERROR)?;
        if options & UNSUPPORTED != 0 {
            return Err(NOT_SUPPORTED);
        }
        let exclusive = [
            IN_UNIT | MQGMO_NO_SYNCPOINT,
            BROWSING | UNDER_CURSOR,
            PROPERTIES,
        ];
        exclusive
            .into_iter()
            .try_for_each(|among| require_at_most_one(options, among))?;
        require(
            options & BROWSING == 0 || options & IN_UNIT == 0,
            MQRC_OPTIONS_ERROR,
        )?;
        require(
            options & MQGMO_WAIT == 0 || gmo.WaitInterval >= MQWI_UNLIMITED,
            MQRC_WAIT_INTERVAL_ERROR,
        )?;
        require(
            gmo.MatchOptions & !(BY_IDS | BY_GROUP | MQMO_MATCH_MSG_TOKEN) == 0,
            MQRC_MATCH_OPTIONS_ERROR,
        )?;
        require(gmo.MsgHandle == 0, MQRC_HMSG_ERROR)?;
        let is_none = [
            (MQMO_MATCH_MSG_ID, md.MsgId),
            (MQMO_MATCH_CORREL_ID, md.CorrelId),
            (MQMO_MATCH_GROUP_ID, md.GroupId),
        ];
        let void = is_none
            .iter()
            .filter(|(_, id)| *id == [0; 24])
            .fold(0, |void, (option, _)| void | option);
        let matching = if options & UNDER_CURSOR == 0 {
            gmo.MatchOptions & !void
        } else {
            0
        };
        Ok(Self {
            options,
            md,
            matching,
            token: gmo.MsgToken,
        })
    }

    pub fn has(&self, options: i32) -> bool {
        self.options & options != 0
    }

    pub fn takes_into_unit(&self, envelope: &Envelope) -> bool {
        self.has(MQGMO_SYNCPOINT)
            || self.has(MQGMO_SYNCPOINT_IF_PERSISTENT) && envelope.is_persistent()
    }

    /// Groups are not put in order, nor segments joined.
    pub fn check_supported(&self, md: &MQMD) -> Outcome<()> {
        let is_reordered =
            self.has(MQGMO_LOGICAL_ORDER | MQGMO_ALL_MSGS_AVAILABLE) && md.MsgFlags & IN_GROUP != 0;
        if is_reordered || self.has(LOGICAL) && md.MsgFlags & IN_SEGMENTS != 0 {
            Err(NOT_SUPPORTED)
        } else {
            Ok(())
        }
    }

    fn id<'a>(&self, option: i32, id: &'a Id) -> &'a [u8] {
        if self.matching & option != 0 {
            stored_id(id)
        } else {
            &[]
        }
    }

    fn matches_group(&self, md: &MQMD) -> bool {
        let holds = |option: i32, is_equal: bool| self.matching & option == 0 || is_equal;
        holds(MQMO_MATCH_GROUP_ID, md.GroupId == self.md.GroupId)
            && holds(
                MQMO_MATCH_MSG_SEQ_NUMBER,
                md.MsgSeqNumber == self.md.MsgSeqNumber,
            )
            && holds(MQMO_MATCH_OFFSET, md.Offset == self.md.Offset)
    }

    /// For a message that is on no queue yet, and so has no token.
    pub fn matches(&self, md: &MQMD) -> bool {
        self.matching & MQMO_MATCH_MSG_TOKEN == 0
            && (self.matching & MQMO_MATCH_MSG_ID == 0 || md.MsgId == self.md.MsgId)
            && (self.matching & MQMO_MATCH_CORREL_ID == 0 || md.CorrelId == self.md.CorrelId)
            && self.matches_group(md)
    }

    /// Runs `find` with the core's form of the selection. `sequence` is that of the message under the cursor.
    pub fn search<T>(
        &self,
        host: &Host,
        order: Order,
        after: Option<Place>,
        sequence: Option<u64>,
        mut find: impl FnMut(&Select<'_>) -> crate::Result<Option<T>>,
    ) -> crate::Result<Option<T>> {
        let message_id = self.id(MQMO_MATCH_MSG_ID, &self.md.MsgId);
        let by_token = (self.matching & MQMO_MATCH_MSG_TOKEN != 0).then_some(self.token);
        let mut find_with = |message_id: &[u8], token: Option<[u8; 16]>| {
            let filter = |message: &Delivery<'_>| {
                let (header, properties) = (message.header(), message.properties());
                token.is_none_or(|token| token == envelope::token(header))
                    && !(self.has(BROWSING) && envelope::is_overdue(&properties, message.now()))
                    && (self.matching & BY_GROUP == 0
                        || self.matches_group(
                            &Envelope::of_queued(host, header, &properties, message.now()).md,
                        ))
            };
            let is_filtered =
                token.is_some() || self.has(BROWSING) || self.matching & BY_GROUP != 0;
            find(&Select {
                order,
                after,
                priority: None,
                sequence: sequence.or(token.as_ref().map(envelope::sequence_in)),
                message_id,
                correlation_id: self.id(MQMO_MATCH_CORREL_ID, &self.md.CorrelId),
                filter: is_filtered.then_some(&filter),
            })
        };
        match (
            find_with(message_id, by_token)?,
            envelope::token_in(&self.md.MsgId),
        ) {
            (None, Some(token)) if !message_id.is_empty() && by_token.is_none() => {
                find_with(&[], Some(token))
            }
            (found, _) => Ok(found),
        }
    }
}
