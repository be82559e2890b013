//! `DQIT`: reads, prints and acknowledges, in that order.

mod screen;

use std::path::PathBuf;

use clap::{Parser, ValueHint};
use iqr::hub::Message;
use iqr::vms::condition::Condition;
use iqr::vms::name;

use super::attach;
use super::remote::RemoteHost;
use crate::dump::DumpWriter;
use crate::failure::{Failure, Outcome, Status, notice};
use crate::output::Output;
use crate::progress::Progress;
use crate::router::wire::Purpose;
use crate::traffic::{Source, Wait};

/// Read, print and acknowledge a queue's messages
#[derive(Parser)]
#[command(name = "dqit")]
pub struct Dqit {
    /// The queue
    #[arg(long, value_name = "QUEUE")]
    id: String,
    /// The hub [default: $IQRHUB]
    #[arg(long)]
    hub: Option<String>,
    #[command(flatten)]
    remote: RemoteHost,
    /// Stop after N messages; 0 for no limit [default: 0]
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// Wait for messages when the queue is empty
    #[arg(long)]
    wait: bool,
    /// Show the time that QIT /TIME put in the first 8 bytes
    #[arg(long)]
    time: bool,
    /// Do not print the messages
    #[arg(long)]
    noprint: bool,
    /// Do not acknowledge: the messages go back on the queue at the end
    #[arg(long)]
    noack: bool,
    /// Show the messages without reading them, even while the queue has its reader
    #[arg(long, conflicts_with = "node")]
    all: bool,
    /// Print one message as an assignment to the shell variable NAME, for eval
    #[arg(long, value_name = "NAME", value_parser = variable_name)]
    symbol: Option<String>,
    /// Save the messages in FILE, for QIT /DUMPFILE; - is standard output
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    dumpfile: Option<PathBuf>,
    /// Append to the dump file
    #[arg(long, requires = "dumpfile")]
    add: bool,
}

fn variable_name(name: &str) -> Result<String, &'static str> {
    let starts_well = name.starts_with(|first: char| !first.is_ascii_digit());
    (starts_well && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
        .then(|| name.to_owned())
        .ok_or("not a name for a shell variable")
}

pub fn run(dqit: Dqit) -> Outcome {
    let wanted = match (&dqit.symbol, dqit.count) {
        (Some(_), None | Some(1)) => Some(1),
        (Some(_), Some(_)) => return Err(Failure::usage("/SYMBOL holds only one message")),
        (None, count) => count.filter(|&count| count > 0),
    };
    let (mut output, queue) = (Output::standard()?, name::queue(&dqit.id)?);
    let mut source = dqit.source(&queue)?;
    let open = |path: &PathBuf| DumpWriter::open(path, dqit.add);
    let mut dump = dqit.dumpfile.as_ref().map(open).transpose()?;
    let dumps_to_output = dump.as_ref().is_some_and(|dump| dump.is_standard_output);
    if dumps_to_output && dqit.symbol.is_some() {
        return Err(Failure::usage("/SYMBOL needs standard output for itself"));
    }
    let prints = dqit.symbol.is_some() || !dqit.noprint && !dumps_to_output;
    if prints && dump.is_none() {
        source.one_at_a_time();
    }
    let progress = match dqit.wait || (prints || dumps_to_output) && output.is_terminal() {
        true => Progress::default(),
        false => Progress::of_messages("Read", wanted.or(source.depth)),
    };

    let (wait, hub_offset) = (
        if dqit.wait { Wait::Forever } else { Wait::No },
        source.hub_offset(),
    );
    let count = source.drain(wanted, wait, &progress, |messages| {
        if prints {
            for message in messages {
                dqit.print(hub_offset, message, &mut output)?;
            }
        }
        if let Some(dump) = &mut dump {
            dump.save(&queue, messages)?;
        }
        Ok(())
    })?;
    drop(progress);
    if Some(count) == wanted {
        return Ok(());
    }
    let end = format!("End of message queue reached.\n{}", Condition::NOMESS);
    match dqit.symbol.is_some() || dumps_to_output {
        // Standard output is for a program.
        true => notice(end),
        false => output.print(&(end + "\n"))?,
    }
    match (count, wanted) {
        (1.., None) => Ok(()),
        _ => Err(Failure::new(Status::NoMessage, "")),
    }
}

impl Dqit {
    fn source(&self, queue: &str) -> Outcome<Source> {
        let mut source = match self.remote.connect(Purpose::Read, queue)? {
            Some(client) => Source::through(client, queue),
            None if self.all => Source::browsing(attach(self.hub.as_deref())?, queue)?,
            None => Source::reading(attach(self.hub.as_deref())?, queue)?,
        };
        if self.symbol.is_some() && !self.time {
            source.stop_at(0, screen::ZERO_BYTE);
        }
        if self.noack {
            source.never_acknowledge();
        }
        Ok(source)
    }

    fn print(&self, hub_offset: i64, message: &Message, output: &mut Output) -> Outcome {
        let (stamp, body) = screen::split_stamp(hub_offset, &message.body, self.time);
        match &self.symbol {
            Some(name) => output.print(&screen::assignment(name, body)?)?,
            None => output.print(&screen::message(hub_offset, message, stamp, body))?,
        }
        // The output is about to be the only copy, so it must be as safe as the journal was.
        if message.header.durable && !self.noack && !self.all && self.dumpfile.is_none() {
            output.sync()?;
        }
        Ok(())
    }
}
