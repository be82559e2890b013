//! `runmqsc`: runs a script of MQSC commands, and counts how they end.

mod channel_status;
mod channels;
mod cluster;
mod command;
mod define;
mod dispatch;
mod display;
mod fault;
mod kinds;
mod lacking;
mod lines;
mod reply;
mod script;
mod selection;
mod settings;
mod status;
mod words;

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::path::PathBuf;

use clap::Parser;
use iqr::mq::{Manager, State};

use super::{NOT_RUN, PARTLY_FAILED, attach_running, exit};
use crate::failure::{Failure, Outcome};
use crate::output::Output;
use command::Command;
use fault::{Answer, Fault};
use lines::Lines;
use reply::Reply;
use script::{Script, Statement};

/// Runs MQSC commands, which define and show a queue manager's objects
#[derive(Parser)]
#[command(
    name = "runmqsc",
    after_help = "It reads standard input up to END. mqsc.md, in share/doc/iqr, has the commands.

Exit status: 0 done, 10 a command failed, 20 the script could not be run."
)]
pub struct Runmqsc {
    /// Do not repeat the script's lines in the report
    #[arg(short = 'e')]
    is_terse: bool,
    /// Check the commands, and run none; no queue manager is needed
    #[arg(short = 'v')]
    only_verifies: bool,
    /// The script, in place of standard input
    #[arg(short)]
    file: Option<PathBuf>,
    /// The queue manager [default: $IQRHUB, or the default one]
    #[arg(value_name = "QMNAME")]
    manager: Option<String>,
}

/// What a command works with.
pub struct Session {
    manager: Option<Manager>,
    pub reply: Reply,
}

impl Session {
    /// Call it once the command's syntax has been checked, since `-v` ends a command here.
    pub fn manager(&self) -> Answer<Manager> {
        self.manager.clone().ok_or(Fault::OnlyVerified)
    }
}

#[derive(Default)]
struct Tally {
    read: usize,
    misspelled: usize,
    failed: usize,
}

impl Tally {
    fn summary(&self) -> String {
        let counted = |count: usize, one: &str, others: &str| match count {
            0 => format!("No {others}"),
            1 => format!("One {one}"),
            count => format!("{count} {others}"),
        };
        let read = counted(self.read, "MQSC command", "MQSC commands");
        let misspelled = counted(self.misspelled, "command has", "commands have");
        let failed = match self.failed {
            0 => "All valid MQSC commands were".into(),
            count => counted(count, "valid MQSC command", "valid MQSC commands") + " could not be",
        };
        format!("{read} read.\n{misspelled} a syntax error.\n{failed} processed.\n")
    }
}

struct Run {
    session: Session,
    tally: Tally,
    echoes: bool,
    output: Output,
}

pub fn runmqsc(options: &Runmqsc) -> Outcome {
    let source = options
        .file
        .as_ref()
        .map_or("standard input".into(), |it| it.to_string_lossy());
    let unreadable = |cause| Failure::io(format_args!("read {source}"), &cause);
    let input: Box<dyn BufRead> = match &options.file {
        Some(path) => Box::new(BufReader::new(File::open(path).map_err(unreadable)?)),
        None => Box::new(io::stdin().lock()),
    };
    let is_typed = options.file.is_none() && io::stdin().is_terminal();
    let manager = (!options.only_verifies).then(|| attach_running(options.manager.as_deref()));
    let mut run = Run {
        session: Session {
            manager: manager.transpose()?,
            reply: Reply::default(),
        },
        tally: Tally::default(),
        echoes: !options.is_terse && !is_typed,
        output: Output::standard()?,
    };
    run.greet(is_typed)?;
    let mut lines = Lines::new(input);
    let ending = run.script(|| lines.next().map_err(unreadable));
    run.output.print(&run.tally.summary())?;
    ending?;
    match run.tally.misspelled + run.tally.failed {
        0 => Ok(()),
        _ => Err(exit(PARTLY_FAILED, "")),
    }
}

impl Run {
    fn greet(&mut self, is_typed: bool) -> Outcome {
        let reply = &mut self.session.reply;
        reply.say(match &self.session.manager {
            Some(manager) => format!("Starting MQSC for queue manager {}.", manager.name()),
            None => "Starting MQSC, to check the commands without running them.".into(),
        });
        reply.say(if is_typed { "Type END to leave." } else { "" });
        self.flush()
    }

    fn flush(&mut self) -> Outcome {
        self.output.print(&self.session.reply.take())
    }

    fn script(
        &mut self,
        mut next_line: impl FnMut() -> Outcome<Option<(String, usize)>>,
    ) -> Outcome {
        let mut script = Script::default();
        while let Some((line, number)) = next_line()? {
            let mut rest = &*line;
            loop {
                let piece = script.take(&mut rest, number);
                if self.echoes {
                    let count = piece
                        .starts_command
                        .then(|| (self.tally.read + 1).to_string());
                    let echo = format!("{:>6} : {}", count.unwrap_or_default(), piece.text);
                    self.session.reply.say(echo.trim_end());
                    self.flush()?;
                }
                if let Some(statement) = piece.completes
                    && !self.statement(&statement)?
                {
                    return Ok(());
                }
                if rest.is_empty() {
                    break;
                }
            }
        }
        script
            .end()
            .map_or(Ok(()), |it| self.statement(&it).map(drop))
    }

    /// Tells whether the script goes on.
    fn statement(&mut self, statement: &Statement) -> Outcome<bool> {
        let Some(command) = Command::parse(statement).transpose() else {
            return Ok(false);
        };
        self.tally.read += 1;
        if let Some(manager) = &self.session.manager
            && manager.state()? == State::Stopped
        {
            self.tally.failed += 1;
            let line = statement.line_at(0);
            let cause =
                format!("AMQ8145E: Connection broken: the queue manager ended before line {line}");
            return Err(exit(NOT_RUN, cause));
        }
        let answer = command.and_then(|command| dispatch::run(&mut self.session, command));
        let reply = &mut self.session.reply;
        match answer {
            Ok(()) | Err(Fault::OnlyVerified) => {}
            Err(Fault::Syntax { line, end, cause }) => {
                self.tally.misspelled += 1;
                reply.say(
                    "AMQ8405I: Syntax error detected at or near end of command segment below:-",
                );
                reply.say(statement.excerpt(end));
                reply.say(format!("Line {line}: {cause}."));
            }
            Err(Fault::Failed { heading, cause }) => {
                self.tally.failed += 1;
                reply.say(heading);
                reply.say(format!("Line {}: {cause}.", statement.line_at(0)));
            }
        }
        self.flush().map(|()| true)
    }
}
