//! Writes messages in order, many to a sync, and knows exactly how many are written.

use std::collections::BTreeMap;
use std::thread;
use std::time::Duration;

use iqr::ErrorKind;
use iqr::hub::{Hub, QueueInfo, Writer};

use super::{BATCH_BYTES, BATCH_MESSAGES};
use crate::commands::names::existing_queue;
use crate::dump::Letter;
use crate::failure::{Failure, Outcome, Status, notice};
use crate::human::counted;
use crate::progress::Progress;

const RETRY_PAUSE: Duration = Duration::from_millis(10);

struct Target {
    writer: Writer,
    before: QueueInfo,
}

pub struct Feed {
    hub: Hub,
    names: BTreeMap<String, String>,
    targets: BTreeMap<String, Target>,
    staged: Vec<(String, Letter)>,
    staged_bytes: usize,
    waits_for_room: bool,
    /// The input may be deleted on success, so a queue that discards is a failure.
    pub is_only_copy: bool,
    /// Counts those that are written.
    pub progress: Progress,
}

impl Feed {
    pub fn new(hub: Hub, waits_for_room: bool) -> Self {
        Self {
            hub,
            names: BTreeMap::new(),
            targets: BTreeMap::new(),
            staged: Vec::new(),
            staged_bytes: 0,
            waits_for_room,
            is_only_copy: false,
            progress: Progress::default(),
        }
    }

    /// As the plain commands find a queue.
    pub fn name_of(&mut self, given: &str) -> Outcome<String> {
        if !self.names.contains_key(given) {
            self.names
                .insert(given.into(), existing_queue(&self.hub, given)?);
        }
        Ok(self.names[given].clone())
    }

    /// Connects to the queue, and gives the longest body that it takes.
    pub fn max_length(&mut self, queue: &str) -> Outcome<u64> {
        if !self.targets.contains_key(queue) {
            let writer = self.hub.writer(queue)?;
            let before = writer.info()?;
            if self.is_only_copy && before.config.reader_only && !writer.has_reader()? {
                let cause = format!("{queue} would discard the messages; start its reader first");
                return Err(Failure::new(Status::FullOrInUse, cause));
            }
            self.targets.insert(queue.into(), Target { writer, before });
        }
        Ok(self.targets[queue].before.config.body_limit())
    }

    pub fn push(&mut self, queue: &str, letter: Letter) -> Outcome {
        self.max_length(queue)?;
        self.staged_bytes += letter.body.len();
        self.staged.push((queue.into(), letter));
        if self.staged.len() >= BATCH_MESSAGES || self.staged_bytes >= BATCH_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    /// After a failure the rest are forgotten.
    pub fn flush(&mut self) -> Outcome {
        let staged = std::mem::take(&mut self.staged);
        self.staged_bytes = 0;
        // One at a time, everything before the obstacle gets through.
        if staged.len() < 2 || !self.has_written(self.write_together(&staged), staged.len())? {
            for (queue, letter) in &staged {
                self.write_alone(&self.targets[queue].writer, letter)?;
            }
        }
        Ok(())
    }

    fn write_together(&self, letters: &[(String, Letter)]) -> iqr::Result<()> {
        let mut transaction = self.hub.transaction();
        for (queue, letter) in letters {
            transaction.write(&self.targets[queue].writer, &letter.to_outgoing())?;
        }
        transaction.commit()
    }

    /// Counts what was written. Only a write that the disk did not confirm is a failure here.
    fn has_written(&self, result: iqr::Result<()>, count: usize) -> Outcome<bool> {
        if result
            .as_ref()
            .is_err_and(|it| it.kind() != ErrorKind::OutcomeUnknown)
        {
            return Ok(false);
        }
        self.progress.set(self.progress.done() + count as u64);
        Ok(result.map(|()| true)?)
    }

    fn write_alone(&self, writer: &Writer, letter: &Letter) -> Outcome {
        loop {
            match writer.write(&letter.to_outgoing()) {
                Err(error) if error.kind() == ErrorKind::OutcomeUnknown => {
                    return self.has_written(Err(error), 1).map(drop);
                }
                Err(error) => {
                    let is_full = error.kind() == ErrorKind::QueueFull || error.is_lack_of_room();
                    if !is_full || !self.waits_for_room {
                        return Err(error.into());
                    }
                    thread::sleep(RETRY_PAUSE);
                }
                Ok(_) => return self.has_written(Ok(()), 1).map(drop),
            }
        }
    }

    /// Writes what came before any failure of `filling`. Gives the number written, with the outcome.
    pub fn finish(mut self, command: &str, filling: Outcome) -> (u64, Outcome) {
        let mut outcome = self.flush().and(filling);
        let written = std::mem::take(&mut self.progress).done();
        for (queue, Target { writer, before }) in &self.targets {
            let lost = writer
                .info()
                .map_or(0, |now| now.lost.saturating_sub(before.lost));
            let why = match &before.config {
                config if config.reader_only => "it keeps messages only while it has a reader",
                config if config.volatile => "it is volatile, and was full",
                _ => "they had expired",
            };
            let is_policy = before.config.reader_only || before.config.volatile;
            let cause = format!("{queue} discarded {}: {why}", counted(lost, "message"));
            if lost > 0 && self.is_only_copy && is_policy && outcome.is_ok() {
                outcome = Err(Failure::new(Status::FullOrInUse, cause));
            // To drop one old message for one new one is what a volatile queue is for.
            } else if lost > 0 && (written > 1 || before.config.reader_only) {
                notice(format_args!("{command}: {cause}"));
            }
        }
        (written, outcome)
    }
}

/// Says how far a command got, and how to go on. `skip` is the option, with what it was given.
pub fn account_for(
    failure: Failure,
    written: u64,
    skip: (&str, u64),
    is_from_pipe: bool,
) -> Failure {
    let (option, next) = (skip.0, skip.1 + written);
    let failure = match written {
        0 => failure.advise("nothing was written"),
        _ => failure.advise(format_args!(
            "{} written, and {option}={next} goes on from there",
            counted(written, "message")
        )),
    };
    match is_from_pipe {
        true => {
            failure.advise("the rest of the pipe was dropped, so its source must give it all again")
        }
        false => failure,
    }
}
