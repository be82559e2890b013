//! From the `MQMD` that a program gives to the one that its message carries.

use super::admin::{Family, Kind};
use super::envelope::{BLANK, CONTEXT, HIGHEST_PRIORITY, IDENTITY};
use super::host::Host;
use super::outlet::Outlet;
use super::reason::{
    Completion, DONE, NOT_SUPPORTED, Outcome, Reason, require, require_at_most_one,
};
use super::reports;
use super::tables::*;
use super::text::{LARGEST_NUMBER, date_and_time, filled, padded, text_of, tidy};
use crate::hub::Timestamp;
use crate::sys::processes::{self, Facts};
use crate::vms::name::trim;

pub const PASSING: i32 = MQPMO_PASS_IDENTITY_CONTEXT | MQPMO_PASS_ALL_CONTEXT;
const CONTEXTS: i32 = PASSING
    | MQPMO_SET_IDENTITY_CONTEXT
    | MQPMO_SET_ALL_CONTEXT
    | MQPMO_DEFAULT_CONTEXT
    | MQPMO_NO_CONTEXT;
const SYNCPOINTS: i32 = MQPMO_SYNCPOINT | MQPMO_NO_SYNCPOINT;
const RESPONSES: i32 = MQPMO_SYNC_RESPONSE | MQPMO_ASYNC_RESPONSE;
const KNOWN_OPTIONS: i32 = CONTEXTS
    | SYNCPOINTS
    | RESPONSES
    | MQPMO_NEW_MSG_ID
    | MQPMO_NEW_CORREL_ID
    | MQPMO_ALTERNATE_USER_AUTHORITY
    | MQPMO_FAIL_IF_QUIESCING
    | MQPMO_LOGICAL_ORDER
    | MQPMO_RESOLVE_LOCAL_Q;
pub const IN_GROUP: i32 = MQMF_MSG_IN_GROUP | MQMF_LAST_MSG_IN_GROUP;
pub const IN_SEGMENTS: i32 = MQMF_SEGMENT | MQMF_LAST_SEGMENT;
const KNOWN_FLAGS: i32 = IN_GROUP | IN_SEGMENTS | MQMF_SEGMENTATION_ALLOWED;

/// The context that a put gets by default, but for its date and time.
pub struct Identity(MQMD);

impl Identity {
    pub fn of_program(chosen_name: &[u8]) -> Self {
        let facts = Facts::of(std::process::id());
        let path = facts.as_ref().map(|it| it.link("exe")).unwrap_or_default();
        let program = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let user = processes::credentials().0.to_string();
        let mut token = filled(0, &[&[user.len() as u8], user.as_bytes()].concat());
        token[31] = MQACTT_UNIX_NUMERIC_ID;
        Self(MQMD {
            UserIdentifier: padded(facts.map_or(user.into_bytes(), |facts| facts.user_name())),
            AccountingToken: token,
            PutApplName: padded(
                Some(trim(chosen_name))
                    .filter(|name| !name.is_empty())
                    .unwrap_or(program),
            ),
            ..BLANK
        })
    }
}

/// `opened_with` are the handle's options.
pub fn check_options(pmo: &MQPMO, opened_with: i32) -> Outcome<()> {
    require(pmo.Options & !KNOWN_OPTIONS == 0, MQRC_OPTIONS_ERROR)?;
    [CONTEXTS, SYNCPOINTS, RESPONSES]
        .into_iter()
        .try_for_each(|among| require_at_most_one(pmo.Options, among))?;
    require(
        pmo.OriginalMsgHandle == 0 && pmo.NewMsgHandle == 0,
        MQRC_HMSG_ERROR,
    )?;
    require(pmo.RecsPresent == 0, MQRC_RECS_PRESENT_ERROR)?;
    let (enough, otherwise) = match pmo.Options & CONTEXTS {
        MQPMO_SET_ALL_CONTEXT => (0, MQRC_NOT_OPEN_FOR_SET_ALL),
        MQPMO_SET_IDENTITY_CONTEXT => (MQOO_SET_IDENTITY_CONTEXT, MQRC_NOT_OPEN_FOR_SET_IDENT),
        MQPMO_PASS_ALL_CONTEXT => (MQOO_PASS_ALL_CONTEXT, MQRC_NOT_OPEN_FOR_PASS_ALL),
        MQPMO_PASS_IDENTITY_CONTEXT => (
            MQOO_PASS_IDENTITY_CONTEXT | MQOO_PASS_ALL_CONTEXT | MQOO_SET_IDENTITY_CONTEXT,
            MQRC_NOT_OPEN_FOR_PASS_IDENT,
        ),
        _ => return Ok(()),
    };
    require(
        opened_with & (enough | MQOO_SET_ALL_CONTEXT) != 0,
        otherwise,
    )
}

/// Gives the warning that the put will have, if it has one.
pub fn check_descriptor(md: &MQMD, options: i32, outlet: &Outlet) -> Completion {
    require(
        (1..=LARGEST_NUMBER).contains(&md.MsgType),
        MQRC_MSG_TYPE_ERROR,
    )?;
    require(
        md.Expiry == MQEI_UNLIMITED || (1..=LARGEST_NUMBER).contains(&md.Expiry),
        MQRC_EXPIRY_ERROR,
    )?;
    require(
        (0..=LARGEST_NUMBER).contains(&md.Feedback),
        MQRC_FEEDBACK_ERROR,
    )?;
    require(md.Priority >= MQPRI_PRIORITY_AS_Q_DEF, MQRC_PRIORITY_ERROR)?;
    require(
        (0..=MQPER_PERSISTENCE_AS_Q_DEF).contains(&md.Persistence),
        MQRC_PERSISTENCE_ERROR,
    )?;
    let wants_answer = md.MsgType == MQMT_REQUEST || md.Report & reports::ASKING != 0;
    require(
        !wants_answer || !trim(&md.ReplyToQ).is_empty(),
        MQRC_MISSING_REPLY_TO_Q,
    )?;

    let if_local = |mask: i32| if outlet.is_remote { 0 } else { mask };
    let unknown_reports = md.Report & !reports::KNOWN;
    require(
        unknown_reports & (MQRO_REJECT_UNSUP_MASK | if_local(MQRO_ACCEPT_UNSUP_IF_XMIT_MASK)) == 0,
        MQRC_REPORT_OPTIONS_ERROR,
    )?;
    let rejected_flags = MQMF_REJECT_UNSUP_MASK | if_local(MQMF_ACCEPT_UNSUP_IF_XMIT_MASK);
    require(
        md.MsgFlags & !KNOWN_FLAGS & rejected_flags == 0,
        MQRC_MSG_FLAGS_ERROR,
    )?;
    if options & MQPMO_LOGICAL_ORDER != 0 && md.MsgFlags & (IN_GROUP | IN_SEGMENTS) != 0 {
        return Err(NOT_SUPPORTED);
    }
    require(
        md.MsgFlags & IN_GROUP == 0 || (1..=LARGEST_NUMBER).contains(&md.MsgSeqNumber),
        MQRC_MSG_SEQ_NUMBER_ERROR,
    )?;
    require(
        md.MsgFlags & IN_SEGMENTS == 0 || (0..=LARGEST_NUMBER).contains(&md.Offset),
        MQRC_OFFSET_ERROR,
    )?;
    Ok(match md.Priority {
        priority if priority > HIGHEST_PRIORITY => Reason(MQRC_PRIORITY_EXCEEDS_MAXIMUM),
        _ if unknown_reports != 0 => Reason(MQRC_UNKNOWN_REPORT_OPTION),
        _ => DONE,
    })
}

/// `passed` is the descriptor of the message whose context is passed on.
pub fn set_context(
    md: &mut MQMD,
    options: i32,
    identity: &Identity,
    passed: Option<&MQMD>,
    now: Timestamp,
) {
    let mut default = identity.0;
    (default.PutDate, default.PutTime) = date_and_time(now);
    let (given, none) = (
        *md,
        MQMD {
            PutApplType: MQAT_NO_CONTEXT,
            ..BLANK
        },
    );
    let (source, part) = match (options & CONTEXTS, passed) {
        (MQPMO_NO_CONTEXT, _) => (&none, CONTEXT),
        (MQPMO_SET_ALL_CONTEXT, _) => (&given, CONTEXT),
        (MQPMO_SET_IDENTITY_CONTEXT, _) => (&given, IDENTITY),
        (MQPMO_PASS_ALL_CONTEXT, Some(passed)) => (passed, CONTEXT),
        (MQPMO_PASS_IDENTITY_CONTEXT, Some(passed)) => (passed, IDENTITY),
        _ => (&default, CONTEXT),
    };
    md.bytes_mut()[CONTEXT].copy_from_slice(&default.bytes()[CONTEXT]);
    md.bytes_mut()[part.clone()].copy_from_slice(&source.bytes()[part]);
    tidy(&mut md.UserIdentifier);
    tidy(&mut md.ApplIdentityData);
    tidy(&mut md.PutApplName);
    tidy(&mut md.PutDate);
    tidy(&mut md.PutTime);
    tidy(&mut md.ApplOriginData);
}

pub fn set_group(md: &mut MQMD, host: &mut Host) {
    if md.MsgFlags & MQMF_LAST_MSG_IN_GROUP != 0 {
        md.MsgFlags |= MQMF_MSG_IN_GROUP;
    }
    if md.MsgFlags & MQMF_LAST_SEGMENT != 0 {
        md.MsgFlags |= MQMF_SEGMENT;
    }
    if md.MsgFlags & KNOWN_FLAGS == 0 {
        md.GroupId = MQGI_NONE;
    } else if md.GroupId == MQGI_NONE {
        md.GroupId = host.new_id();
    }
    if md.MsgFlags & IN_GROUP == 0 {
        md.MsgSeqNumber = 1;
    }
    if md.MsgFlags & IN_SEGMENTS == 0 {
        md.Offset = 0;
    }
    if md.MsgFlags & IN_SEGMENTS == 0 && md.MsgType != MQMT_REPORT {
        md.OriginalLength = MQOL_UNDEFINED;
    }
}

/// Settles what the program left to the queue and the queue manager. It is not told of these.
pub fn settle(md: &mut MQMD, host: &Host, outlet: &Outlet) -> Outcome<()> {
    if md.Priority == MQPRI_PRIORITY_AS_Q_DEF {
        md.Priority = outlet.default_priority;
    }
    if md.Persistence == MQPER_PERSISTENCE_AS_Q_DEF {
        md.Persistence = outlet.default_persistence;
    }
    if matches!(md.CodedCharSetId, MQCCSI_Q_MGR | MQCCSI_INHERIT) {
        md.CodedCharSetId = host.settings.character_set;
    }
    md.BackoutCount = 0;
    tidy(&mut md.Format);
    tidy(&mut md.ReplyToQ);
    tidy(&mut md.ReplyToQMgr);
    if md.ReplyToQMgr[0] == b' ' {
        md.ReplyToQMgr = host.name;
        if md.ReplyToQ[0] != b' '
            && let Some(alias) = host.manager.stored(Family::Queue, &text_of(&md.ReplyToQ))?
            && alias.kind == Kind::Remote
            && !alias.is("RNAME", "")
        {
            md.ReplyToQ = padded(alias.text("RNAME"));
            if !alias.is("RQMNAME", "") {
                md.ReplyToQMgr = padded(alias.text("RQMNAME"));
            }
        }
    }
    Ok(())
}
