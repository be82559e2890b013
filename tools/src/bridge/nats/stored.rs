//! A message of a stream.

use std::str::FromStr;

use async_nats::{HeaderMap, HeaderName, StatusCode, Subject};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use iqr::hub::Timestamp;
use serde_json::Value;

use crate::bridge::headers;

pub struct Stored {
    pub subject: Subject,
    pub sequence: u64,
    /// When the stream took it. With the sequence number, which a new stream uses again, it names the message.
    pub time: Timestamp,
    pub headers: Option<HeaderMap>,
    /// Servers take any bytes for headers, and our client hangs up on these whenever they are delivered.
    pub is_garbled: bool,
    pub body: Bytes,
}

impl Stored {
    /// From the answer to `STREAM.MSG.GET`.
    pub(super) fn of(message: &Value) -> Option<Self> {
        let bytes = |key: &str| {
            BASE64_STANDARD
                .decode(message[key].as_str().unwrap_or(""))
                .ok()
        };
        let (block, mut fields) = (bytes("hdrs")?, HeaderMap::new());
        let text = String::from_utf8_lossy(&block);
        let mut lines = text.lines();
        let mut is_sound = str::from_utf8(&block).is_ok() && lines.next().is_none_or(is_first_line);
        for line in lines.filter(|line| !line.is_empty()) {
            let field = line
                .split_once(':')
                .map(|(name, value)| (HeaderName::from_str(name), value));
            match field {
                Some((Ok(name), value)) => fields.append(name, value.trim()),
                _ => is_sound &= line.starts_with(char::is_whitespace) && !fields.is_empty(),
            }
        }
        Some(Self {
            subject: message["subject"].as_str()?.into(),
            sequence: message["seq"].as_u64()?,
            time: headers::moment(message["time"].as_str()?)?,
            headers: Some(fields),
            is_garbled: !is_sound,
            body: bytes("data")?.into(),
        })
    }
}

fn is_first_line(line: &str) -> bool {
    let status = line
        .strip_prefix("NATS/1.0")
        .map(|rest| rest.split_whitespace().next());
    status.is_some_and(|status| status.is_none_or(|code| StatusCode::from_str(code).is_ok()))
}
