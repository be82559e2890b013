//! `iqr peek`.

use std::fmt::Write;

use clap::Parser;
use iqr::hub::{Delivery, Message};

use crate::commands::names::{WhichHub, existing_queue};
use crate::failure::{Failure, Outcome, Status, notice};
use crate::human::{self, counted, elapsed, hub_time};
use crate::output::Output;
use crate::{dump, escape};

const SHOWN_BYTES: usize = 1024;

/// Shows a queue's messages, and leaves them there
#[derive(Parser)]
#[command(
    after_help = "It works beside the queue's reader. Exit status 4: there was no such message."
)]
pub struct Peek {
    /// The queue
    queue: String,
    /// Show up to N messages, oldest first; 0 for all
    #[arg(short = 'n', long, value_name = "N", default_value_t = 10)]
    count: u64,
    /// Only the message with this sequence number
    #[arg(long, value_name = "N", conflicts_with = "count")]
    sequence: Option<u64>,
    /// Show whole bodies, not only their first 1,024 bytes
    #[arg(long)]
    full: bool,
    /// Show bodies in hexadecimal
    #[arg(long)]
    hex: bool,
    /// Print each message whole, as a line of JSON
    #[arg(long, conflicts_with = "hex")]
    json: bool,
    #[command(flatten)]
    hub: WhichHub,
}

/// The queue's lock is held meanwhile, so no more is copied than is shown.
fn copy(delivery: &Delivery<'_>, is_whole: bool) -> iqr::Result<(Message, bool)> {
    if is_whole {
        return Ok((delivery.to_message()?, delivery.is_held()));
    }
    let mut body = vec![0; delivery.header().body_bytes.min(SHOWN_BYTES)];
    delivery.read_field(0, &mut body)?;
    let message = Message {
        header: *delivery.header(),
        body,
        properties: delivery.stored_properties().into(),
    };
    Ok((message, delivery.is_held()))
}

pub fn peek(peek: &Peek) -> Outcome {
    let (hub, mut output) = (peek.hub.attach()?, Output::standard()?);
    let queue = existing_queue(&hub, &peek.queue)?;
    let (mut browser, info) = (hub.browser(&queue)?, hub.queue_info(&queue)?);
    browser.seek(peek.sequence.unwrap_or(0));
    let last = peek.sequence.unwrap_or(info.last_sequence);
    let mut shown = 0;
    while shown < peek.count || peek.count == 0 {
        let next = browser.next_with(|delivery| copy(delivery, peek.full || peek.json))?;
        let Some((message, is_held)) = next.filter(|(it, _)| it.header.sequence <= last) else {
            break;
        };
        output.print(&match peek.json {
            true => dump::line(&queue, &message, Some(is_held)),
            false => peek.screen(&message, is_held, hub.time_offset()),
        })?;
        shown += 1;
    }
    match peek.sequence {
        Some(sequence) if shown == 0 => Err(Failure::new(
            Status::NoMessage,
            format!("{queue} has no message {sequence}"),
        )),
        None if shown == 0 => Err(Failure::new(Status::NoMessage, format!("{queue} is empty"))),
        None if shown == peek.count && shown < info.depth => {
            notice(format_args!(
                "{shown} of {} messages; --count 0 shows all",
                info.depth
            ));
            Ok(())
        }
        _ => Ok(()),
    }
}

impl Peek {
    fn screen(&self, message: &Message, is_held: bool, hub_offset: i64) -> String {
        let (header, properties) = (&message.header, message.properties());
        let written = properties.first_written.unwrap_or(header.written);
        let mut facts = vec![
            counted(header.body_bytes, "byte"),
            format!(
                "written {} ({} ago)",
                hub_time(hub_offset, written).trim_start(),
                human::duration(elapsed(written))
            ),
        ];
        let mut note = |holds: bool, fact: String| facts.extend(holds.then_some(fact));
        note(
            header.deliveries > 0,
            format!("read {}", counted(header.deliveries, "time")),
        );
        note(is_held, "held by a reader".into());
        note(header.priority > 0, format!("priority {}", header.priority));
        note(
            properties.message_type > 0,
            format!("type {}", properties.message_type),
        );
        let mut text = format!("Message {}: {}\n", header.sequence, facts.join(", "));
        let expires = properties.expires.map(|at| hub_time(hub_offset, at));
        let fields = [
            ("From node", properties.source_node),
            ("Message id", properties.message_id),
            ("Correlation id", properties.correlation_id),
            ("Reply to", properties.reply_to),
            ("Expires", expires.as_deref().unwrap_or_default().as_bytes()),
            ("Reason", properties.reason),
        ];
        for (label, value) in fields.into_iter().filter(|(_, value)| !value.is_empty()) {
            text += &format!("{label}: {}\n", escape::field(value));
        }
        let body = if self.hex {
            hexadecimal(&message.body)
        } else {
            escape::text(&message.body)
        };
        // Indented, so that a body cannot pass for the heading of another message.
        text.extend(body.lines().map(|line| format!("    {line}\n")));
        if message.body.len() < header.body_bytes {
            text += &format!(
                "... and {} more; see --full\n",
                counted(header.body_bytes - message.body.len(), "byte")
            );
        }
        text + "\n"
    }
}

fn hexadecimal(bytes: &[u8]) -> String {
    let mut text = String::new();
    for (number, row) in bytes.chunks(16).enumerate() {
        let digits = String::from_iter(row.iter().map(|byte| format!("{byte:02x} ")));
        let shown = |&byte: &u8| {
            if (b' '..=b'~').contains(&byte) {
                byte.into()
            } else {
                '.'
            }
        };
        let characters: String = row.iter().map(shown).collect();
        writeln!(text, "{:08x}  {digits:48} {characters}", 16 * number)
            .expect("a String takes any text");
    }
    text
}
