//! What a stream's answer to a message means.

use async_nats::{Message, StatusCode};

use crate::bridge::nats::Answer;
use crate::bridge::trouble::{Attempt, Trouble};

/// The stream, the account or the server is at a limit, or has too much to do.
const FULL: [u64; 5] = [10002, 10023, 10047, 10077, 10167];
/// Later servers' word for what 2.10 calls a duplicate with no sequence number.
const ID_IN_FLIGHT: u64 = 10158;

pub enum Verdict {
    Stored,
    NotNow(String),
}

pub fn of(answer: &Message, stream: &str) -> Attempt<Verdict> {
    if answer.status == Some(StatusCode::NO_RESPONDERS) {
        return Err(Trouble(format!(
            "stream {stream} has no leader, or has gone"
        )));
    }
    if is_plain_confirmation(&answer.payload, stream) {
        return Ok(Verdict::Stored);
    }
    // A leader notes an id before it stores the message, and keeps it even if that fails.
    let only_noted = || {
        Verdict::NotNow(format!(
            "stream {stream} has noted the next message's id and not stored it; if it was full, that lasts for its duplicate window"
        ))
    };
    match Answer::of(&answer.payload) {
        Answer::Refused {
            code: ID_IN_FLIGHT, ..
        } => Ok(only_noted()),
        Answer::Refused { code, text } if FULL.contains(&code) => Ok(Verdict::NotNow(format!(
            "stream {stream} takes no more: {text}"
        ))),
        answer => match answer.or_fail(format_args!("write to stream {stream}"))? {
            other if other["stream"] != stream => Err(Trouble(format!(
                "{} has answered for stream {stream}",
                other["stream"]
            ))),
            answer if answer["seq"].as_u64() > Some(0) => Ok(Verdict::Stored),
            _ => Ok(only_noted()),
        },
    }
}

/// Spares parsing `{"stream":"NAME", "seq":17}`, which is nearly every answer.
fn is_plain_confirmation(payload: &[u8], stream: &str) -> bool {
    let sequence = || {
        let rest = payload
            .strip_prefix(br#"{"stream":""#)?
            .strip_prefix(stream.as_bytes())?;
        let rest = rest.strip_prefix(br#"","#)?.trim_ascii_start();
        rest.strip_prefix(br#""seq":"#)?.strip_suffix(b"}")
    };
    sequence().is_some_and(|digits| {
        matches!(digits, [b'1'..=b'9', ..]) && digits.iter().all(u8::is_ascii_digit)
    })
}
