//! The reports that a message may ask for: of its arrival, delivery, expiry or failure.

use super::envelope::{Envelope, Letter};
use super::headers::{self, Address};
use super::host::Host;
use super::tables::*;
use super::text::padded;
use crate::vms::name::trim;

const EXCERPT_BYTES: usize = 100;
/// The options that send something back, and so need a queue for it.
pub const ASKING: i32 =
    MQRO_COA | MQRO_COD | MQRO_EXPIRATION | MQRO_EXCEPTION | MQRO_PAN | MQRO_NAN | MQRO_ACTIVITY;
pub const KNOWN: i32 = ASKING
    | MQRO_COA_WITH_FULL_DATA
    | MQRO_COD_WITH_FULL_DATA
    | MQRO_EXPIRATION_WITH_FULL_DATA
    | MQRO_EXCEPTION_WITH_FULL_DATA
    | MQRO_PASS_MSG_ID
    | MQRO_PASS_CORREL_ID
    | MQRO_DISCARD_MSG
    | MQRO_PASS_DISCARD_AND_EXPIRY;

/// How much of the body the report carries; `None` if none is wanted. An exception's feedback is its reason.
pub fn wanted_bytes(options: i32, feedback: i32) -> Option<usize> {
    let forms = match feedback {
        MQFB_COA => [MQRO_COA_WITH_FULL_DATA, MQRO_COA_WITH_DATA, MQRO_COA],
        MQFB_COD => [MQRO_COD_WITH_FULL_DATA, MQRO_COD_WITH_DATA, MQRO_COD],
        MQFB_EXPIRATION => [
            MQRO_EXPIRATION_WITH_FULL_DATA,
            MQRO_EXPIRATION_WITH_DATA,
            MQRO_EXPIRATION,
        ],
        _ => [
            MQRO_EXCEPTION_WITH_FULL_DATA,
            MQRO_EXCEPTION_WITH_DATA,
            MQRO_EXCEPTION,
        ],
    };
    let form = forms.iter().position(|form| options & form == *form)?;
    Some([usize::MAX, EXCERPT_BYTES, 0][form])
}

pub fn compose(
    host: &mut Host,
    feedback: i32,
    original: &MQMD,
    body: &[u8],
) -> Option<(Address, Letter)> {
    let bytes = wanted_bytes(original.Report, feedback)?;
    if trim(&original.ReplyToQ).is_empty() {
        return None;
    }
    let asks = |option: i32| original.Report & option != 0;
    let passes_on = asks(MQRO_PASS_DISCARD_AND_EXPIRY);
    let mut md = MQMD {
        Report: if passes_on {
            original.Report & MQRO_DISCARD_MSG
        } else {
            MQRO_NONE
        },
        MsgType: MQMT_REPORT,
        Expiry: match feedback {
            _ if !passes_on => MQEI_UNLIMITED,
            // Nothing is left to pass on, so it gets a minute.
            MQFB_EXPIRATION => 600,
            _ => original.Expiry,
        },
        Feedback: feedback,
        MsgId: if asks(MQRO_PASS_MSG_ID) {
            original.MsgId
        } else {
            host.new_id()
        },
        CorrelId: if asks(MQRO_PASS_CORREL_ID) {
            original.CorrelId
        } else {
            original.MsgId
        },
        BackoutCount: 0,
        ReplyToQ: padded(""),
        ReplyToQMgr: host.name,
        ..*original
    };
    if headers::needs_extension(original) && md.OriginalLength == MQOL_UNDEFINED {
        md.OriginalLength = body.len() as i32;
    }
    host.sign(&mut md);
    let to = Address {
        queue: original.ReplyToQ,
        manager: original.ReplyToQMgr,
    };
    Some((
        to,
        Letter {
            envelope: Envelope::new(md),
            body: body[..body.len().min(bytes)].to_vec(),
        },
    ))
}
