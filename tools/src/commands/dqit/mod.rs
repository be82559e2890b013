//! `DQIT`: reads, prints and acknowledges, in that order.

mod screen;
mod source;

use clap::Parser;
use iqr::hub::Message;
use iqr::vms::condition::Condition;

use super::QueueAddress;
use super::remote::RemoteHost;
use crate::failure::{Failure, Outcome, Status, notice};
use crate::output::Output;
use crate::syntax::not_supported;
use source::Source;

/// Read, print and acknowledge a queue's messages
#[derive(Parser)]
#[command(name = "dqit", args = not_supported([
    ("dumpfile", "Save the messages in a dump file"),
    ("add", "Append to the dump file"),
]))]
pub struct Dqit {
    #[command(flatten)]
    address: QueueAddress,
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
    let mut output = Output::standard()?;
    let (mut source, queue) = (
        Source::open(&dqit)?,
        iqr::vms::name::queue(&dqit.address.id)?,
    );

    let mut shown = 0;
    while Some(shown) != wanted {
        let Some(message) = source.next(dqit.wait)? else {
            dqit.announce_end(&mut output)?;
            return match (shown, wanted) {
                (1.., None) => Ok(()),
                _ => Err(Failure::new(Status::NoMessage, "")),
            };
        };
        let sequence = message.header.sequence;
        let printed = dqit.print(source.hub_offset(), &message, &mut output);
        printed.map_err(|f| f.advise(format_args!("message {sequence} stays on {queue}")))?;
        if !dqit.noack {
            source.acknowledge(sequence)?;
        }
        shown += 1;
    }
    Ok(())
}

impl Dqit {
    fn print(&self, hub_offset: i64, message: &Message, output: &mut Output) -> Outcome {
        let (stamp, body) = screen::split_stamp(hub_offset, &message.body, self.time);
        match &self.symbol {
            Some(name) => output.print(&screen::assignment(name, body)?)?,
            None if self.noprint => return Ok(()),
            None => output.print(&screen::message(hub_offset, message, stamp, body))?,
        }
        // The output is about to be the only copy, so it must be as safe as the journal was.
        if message.header.durable && !self.noack && !self.all {
            output.sync()?;
        }
        Ok(())
    }

    fn announce_end(&self, output: &mut Output) -> Outcome {
        let text = format!("End of message queue reached.\n{}", Condition::NOMESS);
        if self.symbol.is_some() {
            // Standard output is for the shell to run.
            notice(text);
            return Ok(());
        }
        output.print(&(text + "\n"))
    }
}
