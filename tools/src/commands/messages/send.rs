//! `iqr send`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Parser, value_parser};
use iqr::hub::{MAX_PRIORITY, Outgoing, Properties, Timestamp};
use iqr::vms::queue_type;

use crate::commands::names::{WhichHub, existing_queue};
use crate::commands::qit::Restore;
use crate::dump::Letter;
use crate::failure::{Outcome, notice};
use crate::progress::Progress;
use crate::syntax::times;
use crate::traffic::{Bodies, Feed, account_for};

/// Writes messages: its arguments, files, or each line of standard input
#[derive(Parser)]
#[command(after_help = "\
Lines lose their ends, and empty ones are passed over. If it fails, it says how many were written.")]
pub struct Send {
    /// The queue
    queue: String,
    /// Each is one message
    #[arg(group = "source")]
    text: Vec<OsString>,
    /// Each file is one message, byte for byte; - is standard input
    #[arg(short, long, value_name = "FILE", num_args = 1.., group = "source")]
    file: Vec<PathBuf>,
    /// Messages on standard input end with a zero byte, and are taken as they are
    #[arg(short = '0', long, group = "source")]
    null: bool,
    /// Standard input has whole messages, as `iqr receive --json` writes them
    #[arg(long, group = "source", conflicts_with_all = ["priority", "message_type", "correlation_id", "expire"])]
    json: bool,
    /// Pass over the first N messages, to go on after a failure
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    skip: u64,
    /// Wait for room when the queue is full
    #[arg(short, long)]
    wait: bool,
    /// From 0 to 99; readers that go by priority get the highest first
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(..=i64::from(MAX_PRIORITY)))]
    priority: Option<u8>,
    /// The type in the message's header
    #[arg(long = "type", value_name = "N")]
    message_type: Option<u16>,
    /// For a reader that waits for a reply
    #[arg(long, value_name = "TEXT")]
    correlation_id: Option<String>,
    /// Drop each message if it is still unread after this time, such as 30s
    #[arg(long, value_name = "TIME", value_parser = times::length)]
    expire: Option<Duration>,
    #[command(flatten)]
    hub: WhichHub,
}

pub fn send(send: &Send) -> Outcome {
    let hub = send.hub.attach()?;
    let queue = existing_queue(&hub, &send.queue)?;
    let is_typed = send.bodies().are_typed();
    if is_typed {
        notice("Type a message on each line, and Ctrl-D at the end.");
    }
    if send.json {
        let restore = Restore {
            command: "iqr send",
            skip_option: "--skip",
            file: Path::new("-"),
            skip: send.skip,
        };
        return restore.into_hub(hub, Some(&queue), send.wait);
    }
    let mut feed = Feed::new(hub, send.wait);
    if !is_typed {
        feed.progress = Progress::of_messages("Written", None);
    }
    let filling = send.fill(&mut feed, &queue);
    let (written, outcome) = feed.finish("iqr send", filling);
    let Err(failure) = outcome else {
        return Ok(());
    };
    let is_from_pipe = send.bodies().are_from_pipe()?;
    Err(account_for(
        failure,
        written,
        ("--skip", send.skip),
        is_from_pipe,
    ))
}

impl Send {
    fn bodies(&self) -> Bodies<'_> {
        Bodies {
            texts: &self.text,
            files: &self.file,
            end_with_zero: self.null,
        }
    }

    fn fill(&self, feed: &mut Feed, queue: &str) -> Outcome {
        let (limit, mut seen) = (feed.max_length(queue)?, 0);
        self.bodies().each(limit, |body, may_wait| {
            seen += 1;
            if seen > self.skip {
                feed.push(queue, self.letter(body)?)?;
            }
            if may_wait { feed.flush() } else { Ok(()) }
        })
    }

    fn letter(&self, body: &[u8]) -> iqr::Result<Letter> {
        let after = |time: Duration| {
            let nanoseconds = time.as_nanos().try_into().unwrap_or(u64::MAX);
            Timestamp(Timestamp::now().0.saturating_add(nanoseconds))
        };
        let properties = Properties {
            message_type: self.message_type.unwrap_or(0),
            correlation_id: self
                .correlation_id
                .as_deref()
                .unwrap_or_default()
                .as_bytes(),
            expires: self.expire.filter(|time| !time.is_zero()).map(after),
            ..Properties::default()
        };
        Letter::of(&Outgoing {
            priority: self.priority.unwrap_or(0),
            ..queue_type::outgoing(body, properties)
        })
    }
}
