//! `iqr receive`.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Parser, ValueHint};
use iqr::hub::Message;

use crate::commands::names::{WhichHub, existing_queue};
use crate::failure::{Failure, Outcome};
use crate::output::{self, Output};
use crate::progress::Progress;
use crate::syntax::times;
use crate::traffic::{Source, Wait, check_count, terminator};
use crate::{dump, escape};

/// Takes messages off a queue, and prints each on a line
#[derive(Parser)]
#[command(after_help = "\
A message is acknowledged once it is on disk, or a pipe has accepted it. So use --count, not `| head`.
On a terminal, control characters are shown as \\x1b.

Exit status 4: there was no message, or fewer than --count.")]
pub struct Receive {
    /// The queue
    queue: String,
    /// Stop after N messages [default: when the queue is empty]
    #[arg(short = 'n', long, value_name = "N")]
    count: Option<u64>,
    /// Wait for more when the queue is empty
    #[arg(short, long)]
    wait: bool,
    /// Wait, but no longer than this for each message, such as 10s
    #[arg(long, value_name = "TIME", value_parser = times::length)]
    timeout: Option<Duration>,
    /// End each message with a zero byte
    #[arg(short = '0', long, group = "form")]
    null: bool,
    /// Print the bodies with nothing between them
    #[arg(long, group = "form")]
    raw: bool,
    /// Print each message with all its fields, as a line of JSON
    #[arg(long, group = "form")]
    json: bool,
    /// Save each body as a file in this folder, and print its path
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath, group = "form")]
    to: Option<PathBuf>,
    #[command(flatten)]
    hub: WhichHub,
}

pub fn receive(receive: &Receive) -> Outcome {
    let (hub, mut output) = (receive.hub.attach()?, Output::standard()?);
    let queue = existing_queue(&hub, &receive.queue)?;
    let mut source = Source::reading(hub, &queue)?;
    if receive.to.is_some() {
        source.one_at_a_time();
    } else if !(receive.json || receive.raw || output.is_terminal()) {
        // Whoever reads the output would take it for two.
        let (end, what) = terminator(receive.null);
        let cause = format!("a message has {what} in it, so use --json, --raw or --to");
        source.stop_at(end, cause);
    }
    let wait = match (receive.timeout, receive.wait) {
        (Some(time), _) => Wait::UpTo(time),
        (None, true) => Wait::Forever,
        (None, false) => Wait::No,
    };
    let wanted = receive.count.filter(|&count| count > 0);
    let progress = match wait == Wait::No && !output.is_terminal() {
        true => Progress::of_messages("Received", wanted.or(source.depth)),
        false => Progress::default(),
    };
    let count = source.drain(wanted, wait, &progress, |messages| match &receive.to {
        Some(folder) => {
            let path = save_in(folder, &messages[0]).map_err(|cause| {
                Failure::io(format_args!("write in {}", folder.display()), &cause)
            })?;
            // Its copy is safe, but one that the pipeline never hears of would be as good as lost.
            let printed = output.print(&(escape::path(&path) + "\n"));
            printed.inspect_err(|_| drop(fs::remove_file(path)))
        }
        None => receive.print(&queue, messages, &mut output),
    })?;
    check_count(&queue, "message", count, wanted)
}

impl Receive {
    fn print(&self, queue: &str, messages: &[Message], output: &mut Output) -> Outcome {
        let (mut bytes, is_terminal) = (Vec::new(), output.is_terminal());
        let (end, _) = terminator(self.null);
        for message in messages {
            match &message.body {
                _ if self.json => bytes.extend(dump::line(queue, message, None).bytes()),
                body if is_terminal => bytes.extend((escape::text(body) + "\n").bytes()),
                body if self.raw => bytes.extend(body),
                body => bytes.extend(body.iter().chain([&end])),
            }
        }
        output.write(&bytes)?;
        output.sync()
    }
}

/// The names sort in the order of writing. A file appears whole or not at all, and replaces none.
fn save_in(folder: &Path, message: &Message) -> io::Result<PathBuf> {
    if !folder.exists() {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)?;
        output::sync_name(folder)?;
    }
    let name = format!(
        "{:019}-{:012}",
        message.header.written.0, message.header.sequence
    );
    let draft = folder.join(format!(".{name}.{}", std::process::id()));
    let mut options = OpenOptions::new();
    let mut file = options
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(&draft)?;
    let mut saved = file
        .write_all(&message.body)
        .and_then(|()| file.sync_data());
    let mut path = folder.join(&name);
    // Another queue may have had a message with the same time and number.
    for repeat in 2.. {
        match saved.as_ref().map(|()| fs::hard_link(&draft, &path)) {
            Ok(Err(cause)) if cause.kind() == io::ErrorKind::AlreadyExists => {
                path = folder.join(format!("{name}-{repeat}"));
            }
            // Not every file system has links.
            Ok(Err(_)) => {
                saved = fs::rename(&draft, &path);
                break;
            }
            _ => break,
        }
    }
    let _ = fs::remove_file(&draft);
    saved?;
    // The message stays on its queue, and would otherwise be saved twice.
    output::sync_name(&path).inspect_err(|_| drop(fs::remove_file(&path)))?;
    Ok(path)
}
