//! `QIT`: writes a message, or those of a dump file.

mod directives;
mod restore;

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use clap::{Parser, ValueHint};
use iqr::hub::Timestamp;
use iqr::vms::{name, time};
pub use restore::Restore;

use super::attach;
use super::remote::RemoteHost;
use crate::dump::Letter;
use crate::failure::{Failure, Outcome, Status};
use crate::input_file::read_body;
use crate::router::wire::Purpose;
use crate::text_file;
use crate::traffic::Feed;

/// Write a message to a queue
#[derive(Parser)]
#[command(name = "qit")]
pub struct Qit {
    /// The queue; with --dumpfile, by default the one that each message came from
    #[arg(long, value_name = "QUEUE", required_unless_present = "dumpfile")]
    id: Option<String>,
    /// The hub [default: $IQRHUB]
    #[arg(long)]
    hub: Option<String>,
    #[command(flatten)]
    remote: RemoteHost,
    /// Put the hub's time, as an 8-byte VMS time, before the data
    #[arg(long)]
    time: bool,
    /// Write the contents of FILE, or of the file that DATA names; - is standard input
    #[arg(long, value_name = "FILE", require_equals = true, value_hint = ValueHint::FilePath)]
    datafile: Option<Option<OsString>>,
    /// Write the messages of the dump file FILE, or of the one that DATA names; - is standard input
    #[arg(long, value_name = "FILE", require_equals = true, value_hint = ValueHint::FilePath,
          conflicts_with_all = ["time", "datafile", "parse"])]
    dumpfile: Option<Option<OsString>>,
    /// With --dumpfile: pass over its first N messages
    #[arg(long, value_name = "N", requires = "dumpfile")]
    skip: Option<u64>,
    /// Build binary data from directives such as !ZL1234, !XW1F, !F1.5 and !8ASNAME
    #[arg(long)]
    parse: bool,
    /// With --parse: what ends a directive's value [default: a blank]
    #[arg(long, value_name = "TEXT", requires = "parse", value_parser = delimiter)]
    delimiter: Option<String>,
    /// The message, byte for byte
    #[arg(value_hint = ValueHint::Other)]
    data: Option<OsString>,
}

fn delimiter(text: &str) -> Result<String, &'static str> {
    let is_usable = !text.is_empty() && !text.contains('!');
    is_usable
        .then(|| text.into())
        .ok_or("expected some text without a !, which starts a directive")
}

pub fn run(qit: Qit) -> Outcome {
    let queue = qit.id.as_ref().map(name::queue).transpose()?;
    let file = match (qit.datafile.as_ref().or(qit.dumpfile.as_ref()), &qit.data) {
        (None, Some(_)) => None,
        (Some(None), Some(path)) | (Some(Some(path)), None) => Some(Path::new(path)),
        (Some(Some(_)), Some(_)) => {
            return Err(Failure::usage("both a message and a file were given"));
        }
        (Some(None), None) if qit.dumpfile.is_some() => {
            return Err(Failure::usage("/DUMPFILE needs a file"));
        }
        (None | Some(None), None) => {
            return Err(Failure::usage(
                "no message; give its text, or /DATAFILE and a file",
            ));
        }
    };
    if queue.is_none() && qit.remote.node.is_some() {
        return Err(Failure::usage("/NODE needs /ID"));
    }
    let named = queue.as_deref().unwrap_or_default();
    let client = qit.remote.connect(Purpose::Write, named)?;
    if let Some(file) = file.filter(|_| qit.dumpfile.is_some()) {
        let restore = Restore {
            command: "qit",
            skip_option: "/SKIP",
            file,
            skip: qit.skip.unwrap_or(0),
        };
        return match client {
            Some(client) => restore.through(client),
            None => restore.into_hub(attach(qit.hub.as_deref())?, queue.as_deref(), false),
        };
    }
    if let Some(mut client) = client {
        return client.write(&qit.letter(file, client.max_body_bytes, 0)?);
    }
    let hub = attach(qit.hub.as_deref())?;
    let (offset, mut feed) = (hub.time_offset(), Feed::new(hub, false));
    let letter = qit.letter(file, feed.max_length(named)?, offset)?;
    let pushed = feed.push(named, letter);
    feed.finish("qit", pushed).1
}

impl Qit {
    fn letter(&self, file: Option<&Path>, limit: u64, hub_offset: i64) -> Outcome<Letter> {
        let mut body = match file {
            Some(path) if self.parse => {
                let text = text_file::read(path)?;
                let lines = text_file::lines(&text)
                    .map(|(line, _)| line.trim_end_matches(text_file::is_blank));
                Vec::from_iter(lines).join("\n").into_bytes()
            }
            Some(path) => read_body(path, limit)?,
            None => self.data.clone().unwrap_or_default().as_bytes().into(),
        };
        if self.parse {
            let delimiter = self.delimiter.as_deref().unwrap_or(" ");
            let status = file.map_or(Status::Usage, |_| Status::Failed);
            body = directives::parse(&body, delimiter.as_bytes(), limit as usize)
                .map_err(|cause| Failure::new(status, cause))?;
        }
        if self.time {
            let now = time::to_quadword(Timestamp::now(), hub_offset);
            body.splice(..0, now.to_le_bytes());
        }
        Ok(Letter {
            body,
            ..Letter::default()
        })
    }
}
