//! How `DQIT` shows a message.

use iqr::hub::{Message, Timestamp};
use iqr::vms::time;

use crate::escape;
use crate::failure::{Failure, Outcome, Status};
use crate::human::{elapsed, hub_time};

pub const ZERO_BYTE: &str = "a shell variable cannot hold the message's zero byte";

/// The time that `QIT /TIME` puts first.
pub enum Stamp {
    NotAsked,
    Missing,
    Found(Timestamp),
}

/// Bytes that are not a time stay in the body; text never is one.
pub fn split_stamp(hub_offset: i64, body: &[u8], asked: bool) -> (Stamp, &[u8]) {
    if !asked {
        return (Stamp::NotAsked, body);
    }
    let split = body.split_first_chunk().and_then(|(quadword, rest)| {
        let sent = time::from_quadword(i64::from_le_bytes(*quadword), hub_offset)?;
        Some((Stamp::Found(sent), rest))
    });
    split.unwrap_or((Stamp::Missing, body))
}

pub fn message(hub_offset: i64, message: &Message, stamp: Stamp, body: &[u8]) -> String {
    let properties = message.properties();
    let queued = properties.first_written.unwrap_or(message.header.written);
    let age = |since| time::format_delta(elapsed(since)).replace(' ', " days and ");
    let mut fields = vec![
        ("Source node name:", escape::field(properties.source_node)),
        (
            "Destination node name:",
            escape::field(properties.destination_node),
        ),
        ("Message type:", properties.message_type.to_string()),
        ("Sequence number:", message.header.sequence.to_string()),
        ("Message length:", message.body.len().to_string()),
        ("On Queue time:", hub_time(hub_offset, queued)),
        ("Total on queue time:", age(queued)),
    ];
    if !properties.reason.is_empty() {
        fields.push(("Reason:", escape::field(properties.reason)));
    }
    match stamp {
        Stamp::NotAsked => {}
        Stamp::Missing => fields.push(("Time in message:", "none".into())),
        Stamp::Found(sent) => {
            fields.push(("Time in message:", hub_time(hub_offset, sent)));
            fields.push(("Time since then:", age(sent)));
        }
    }

    let mut screen = String::from("Header follows:\n");
    for (label, value) in fields {
        screen += format!("{label:23}{value}").trim_end();
        screen += "\n";
    }
    screen + "------- MESSAGE FOLLOWS ---------\n" + &escape::text(body) + "\n\n"
}

pub fn assignment(name: &str, body: &[u8]) -> Outcome<String> {
    if body.contains(&0) {
        return Err(Failure::new(Status::Failed, ZERO_BYTE));
    }
    Ok(format!("{name}={}\n", escape::shell_word(body)))
}
