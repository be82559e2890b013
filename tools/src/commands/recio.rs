//! `iqr recio`: an open string on the command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use iqr::recio::{Method, OpenString, RecordStream};
use iqr::service::Rc;

use super::remote::Certificate;
use crate::escape;
use crate::failure::{Failure, Outcome, Status, notice};
use crate::output::Output;
use crate::traffic::{Bodies, account_for, check_count, terminator};

/// The server's own limit is applied later, so that --skip can pass over a record that is too long.
const LIMIT: u64 = iqr::hub::MAX_BODY_BYTES as u64;

/// Writes or reads the records of a queue server, by an open string
#[derive(Parser)]
#[command(after_help = "\
  iqr recio 'enqueue(people, host=beta)' Ada Grace
  iqr recio 'dequeue(people, host=beta, port=60070, empty_queue=block)' --count 2

With no record or file, enqueue writes each line of standard input that is not empty. Dequeue prints each record on a
line, and acknowledges it once it is on disk or a pipe has accepted it. So use --count, not `| head`. When the queue is
empty, eof ends, block waits, zerolength prints an empty record and without --count ends, and restart starts again.

Exit status: 4 no record, or fewer than --count; 5 full, or another reader; 6 not allowed.")]
pub struct Recio {
    /// enqueue(NAME, host=HOST) or dequeue(NAME, host=HOST, empty_queue=ACTION)
    open_string: String,
    /// To enqueue: each is one record
    #[arg(group = "form")]
    record: Vec<OsString>,
    /// To enqueue: each file is one record, byte for byte; - is standard input
    #[arg(short, long, value_name = "FILE", num_args = 1.., group = "form")]
    file: Vec<PathBuf>,
    /// Records on standard input or output end with a zero byte
    #[arg(short = '0', long, group = "form")]
    null: bool,
    /// To dequeue: print the records with nothing between them
    #[arg(long, group = "form")]
    raw: bool,
    /// To dequeue: stop after N records
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// To enqueue: pass over the first N records, to go on after a failure
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    skip: u64,
    #[command(flatten)]
    certificate: Certificate,
}

pub fn run(recio: &Recio) -> Outcome {
    let mut open = OpenString::parse(&recio.open_string)?;
    let has_records = !recio.bodies().are_on_input();
    match open.method {
        Method::Enqueue if recio.raw || recio.count.is_some() => {
            return Err(Failure::usage("--raw and --count are for dequeue"));
        }
        Method::Dequeue(_) if has_records || recio.skip > 0 => {
            return Err(Failure::usage("records, --file and --skip are for enqueue"));
        }
        _ => {}
    }
    let tls = recio.certificate.load()?;
    open.server.wrapper = tls.map(|tls| tls.wrapper(&open.server.host));
    let mut stream = RecordStream::open(&open)?;
    let done = match open.method {
        Method::Enqueue => recio.enqueue(&mut stream),
        Method::Dequeue(_) => recio.dequeue(&mut stream, &open.queue),
    };
    done.and(Ok(stream.abandon()?))
}

impl Recio {
    fn bodies(&self) -> Bodies<'_> {
        Bodies {
            texts: &self.record,
            files: &self.file,
            end_with_zero: self.null,
        }
    }

    fn enqueue(&self, stream: &mut RecordStream) -> Outcome {
        let (mut seen, mut written, mut is_in_doubt) = (0, 0, false);
        let records = self.bodies();
        if records.are_typed() {
            notice("Type a record on each line, and Ctrl-D at the end.");
        }
        let done = records.each(LIMIT, |record, _| {
            seen += 1;
            if seen > self.skip {
                let sent = stream.write(record);
                sent.inspect_err(|fault| is_in_doubt = fault.rc == Rc::Unknown)?;
                written += 1;
            }
            Ok(())
        });
        if is_in_doubt {
            let place = |it: Failure| it.at(format_args!("record {seen}"));
            return done.map_err(|it| place(it).advise("those before it were written"));
        }
        let is_from_pipe = records.are_from_pipe()?;
        done.map_err(|failure| account_for(failure, written, ("--skip", self.skip), is_from_pipe))
    }

    fn dequeue(&self, stream: &mut RecordStream, queue: &str) -> Outcome {
        let (mut output, mut count) = (Output::standard()?, 0);
        while Some(count) != self.count {
            let printed = stream.read(|record| {
                let printed = self.print(record.unwrap_or_default(), &mut output);
                let stays = |it: Failure| it.advise(format_args!("the record stays on {queue}"));
                printed.map(|()| record.is_some()).map_err(stays)
            })?;
            let Some(is_real) = printed else { break };
            stream.acknowledge()?;
            count += 1;
            if !is_real && self.count.is_none() {
                break;
            }
        }
        check_count(queue, "record", count, self.count)
    }

    fn print(&self, record: &[u8], output: &mut Output) -> Outcome {
        if output.is_terminal() {
            return output.print(&(escape::text(record) + "\n"));
        }
        let (end, what) = terminator(self.null);
        if !self.raw && record.contains(&end) {
            // Whoever reads the output would take it for two.
            let cause = format!("a record has {what} in it, so use --raw");
            return Err(Failure::new(Status::Failed, cause));
        }
        let end = (!self.raw).then_some(end);
        output.write(&[record, end.as_slice()].concat())?;
        output.sync()
    }
}
