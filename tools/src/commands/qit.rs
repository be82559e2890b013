//! `QIT`: writes one message.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use clap::{Parser, ValueHint};
use iqr::hub::{MAX_BODY_BYTES, Outgoing, Timestamp};
use iqr::vms::time;
use iqr::{Error, ErrorKind};

use super::remote::RemoteHost;
use super::{QueueAddress, read_within};
use crate::failure::{Failure, Outcome, notice};
use crate::router::wire::Purpose;
use crate::syntax::not_supported;

/// Write a message to a queue
#[derive(Parser)]
#[command(name = "qit", args = not_supported([
    ("dumpfile", "Write the messages of a dump file"),
    ("parse", "Build binary data from directives"),
    ("delimiter", "End the directives of /PARSE"),
]))]
pub struct Qit {
    #[command(flatten)]
    address: QueueAddress,
    #[command(flatten)]
    remote: RemoteHost,
    /// Put the hub's time, as an 8-byte VMS time, before the data
    #[arg(long)]
    time: bool,
    /// Write the contents of FILE, or of the file that DATA names; - is standard input
    #[arg(long, value_name = "FILE", require_equals = true, value_hint = ValueHint::FilePath)]
    datafile: Option<Option<OsString>>,
    /// The message, byte for byte
    #[arg(value_hint = ValueHint::Other)]
    data: Option<OsString>,
}

enum Source<'a> {
    Text(&'a OsStr),
    File(&'a OsStr),
}

pub fn run(qit: Qit) -> Outcome {
    let source = match (&qit.datafile, &qit.data) {
        (None, Some(text)) => Source::Text(text),
        (Some(None), Some(path)) | (Some(Some(path)), None) => Source::File(path),
        (Some(Some(_)), Some(_)) => {
            return Err(Failure::usage("both a message and a file were given"));
        }
        (None | Some(None), None) => {
            return Err(Failure::usage(
                "no message; give its text, or /DATAFILE and a file",
            ));
        }
    };
    let body = |limit: u64, hub_offset: i64| {
        let mut body = match source {
            Source::Text(text) => text.as_bytes().to_vec(),
            Source::File(path) => read_file(path, limit)?,
        };
        if qit.time {
            let now = time::to_quadword(Timestamp::now(), hub_offset);
            body.splice(..0, now.to_le_bytes());
        }
        Outcome::Ok(body)
    };
    if let Some(mut client) = qit.remote.connect(Purpose::Write, &qit.address.id)? {
        return client.write(&body(client.max_body_bytes, 0)?);
    }
    let (hub, queue) = qit.address.attach()?;
    let writer = hub.writer(&queue)?;
    let config = writer.info()?.config;
    let body = body(config.max_message_bytes, hub.time_offset())?;
    if writer.write(&Outgoing::new(&body))?.is_none() && !config.replicating {
        notice(format_args!(
            "qit: the message was discarded: {queue} keeps messages only while it has a reader"
        ));
    }
    Ok(())
}

fn read_file(path: &OsStr, queue_limit: u64) -> Outcome<Vec<u8>> {
    let limit = match queue_limit {
        0 => MAX_BODY_BYTES as u64,
        limit => limit.min(MAX_BODY_BYTES as u64),
    };
    let name = if path == "-" {
        "standard input".into()
    } else {
        path.to_string_lossy()
    };
    let body = read_within(path.as_ref(), limit)
        .map_err(|cause| Failure::io(format_args!("read {name}"), &cause))?;
    if body.len() as u64 > limit {
        let cause = format!("{name} is longer than the queue's limit of {limit} bytes");
        return Err(Error::new(ErrorKind::MessageTooLarge, cause).into());
    }
    Ok(body)
}
