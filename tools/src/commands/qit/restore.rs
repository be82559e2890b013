//! Writing the messages of a dump file.

use std::path::Path;

use iqr::hub::Hub;
use iqr::{Error, ErrorKind};

use crate::dump::{DumpReader, Letter};
use crate::failure::{Failure, Outcome};
use crate::human::counted;
use crate::progress::Progress;
use crate::router::client::Client;
use crate::traffic::{Feed, account_for};

pub struct Restore<'a> {
    pub command: &'a str,
    /// How that command spells the option that sets `skip`.
    pub skip_option: &'a str,
    pub file: &'a Path,
    pub skip: u64,
}

impl Restore<'_> {
    /// With no `queue`, each goes to the one that it came from.
    pub fn into_hub(self, hub: Hub, queue: Option<&str>, waits_for_room: bool) -> Outcome {
        let (mut dump, mut feed) = (DumpReader::open(self.file)?, Feed::new(hub, waits_for_room));
        feed.is_only_copy = true;
        let destination = |letter: &Letter, feed: &mut Feed| {
            let queue = queue.or(letter.queue.as_deref());
            let queue = queue.ok_or(Failure::usage("it names no queue; give one with /ID"))?;
            let queue = feed.name_of(queue)?;
            check_length(letter, feed.max_length(&queue)?).map(|()| queue)
        };
        let total = self.check(&mut dump, |letter| destination(letter, &mut feed).map(drop))?;
        feed.progress = Progress::of_messages("Written", total);
        let filling = self.each(&mut dump, |letter, may_wait| {
            let queue = destination(&letter, &mut feed)?;
            feed.push(&queue, letter)?;
            if may_wait { feed.flush() } else { Ok(()) }
        });
        let (written, outcome) = feed.finish(self.command, filling);
        self.conclude(&dump, written, outcome)
    }

    pub fn through(self, mut client: Client) -> Outcome {
        let mut dump = DumpReader::open(self.file)?;
        let total = self.check(&mut dump, |letter| {
            check_length(letter, client.max_body_bytes)
        })?;
        let progress = Progress::of_messages("Written", total);
        let outcome = self.each(&mut dump, |letter, _| {
            client.write(&letter)?;
            progress.set(progress.done() + 1);
            Ok(())
        });
        self.conclude(&dump, progress.done(), outcome)
    }

    /// A file is read twice, so that a mistake in it writes nothing. Gives its number of messages.
    fn check(
        &self,
        dump: &mut DumpReader,
        mut check: impl FnMut(&Letter) -> Outcome,
    ) -> Outcome<Option<u64>> {
        if !dump.input.can_rewind() {
            return Ok(None);
        }
        let (progress, mut seen) = (Progress::of_messages("Checked", None), 0);
        let mut check_all = || {
            while let Some(letter) = dump.next_letter()? {
                seen += 1;
                progress.set(seen);
                if seen > self.skip {
                    check(&letter).map_err(|failure| failure.at(dump.input.place()))?;
                }
            }
            Outcome::Ok(())
        };
        check_all().map_err(|failure| failure.advise("nothing was written"))?;
        dump.input.rewind()?;
        Ok(Some(seen.saturating_sub(self.skip)))
    }

    /// `write` is told whether the next may be long in coming.
    fn each(
        &self,
        dump: &mut DumpReader,
        mut write: impl FnMut(Letter, bool) -> Outcome,
    ) -> Outcome {
        let mut seen = 0;
        while let Some(letter) = dump.next_letter()? {
            seen += 1;
            if seen > self.skip {
                write(letter, dump.input.may_wait_for(b'\n'))?;
            }
        }
        if seen < self.skip {
            let (count, option) = (counted(seen, "message"), self.skip_option);
            return Err(Failure::usage(format!(
                "{option} is more than the dump's {count}"
            )));
        }
        Ok(())
    }

    fn conclude(&self, dump: &DumpReader, written: u64, outcome: Outcome) -> Outcome {
        let (skip, is_from_pipe) = ((self.skip_option, self.skip), !dump.input.can_rewind());
        outcome.map_err(|failure| account_for(failure, written, skip, is_from_pipe))
    }
}

fn check_length(letter: &Letter, limit: u64) -> Outcome {
    match letter.body.len() {
        bytes if bytes as u64 > limit => {
            let cause = format!("the message has {bytes} bytes; its queue's limit is {limit}");
            Err(Error::new(ErrorKind::MessageTooLarge, cause).into())
        }
        _ => Ok(()),
    }
}
