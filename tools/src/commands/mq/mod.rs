//! IBM MQ's control commands, with their flags and exit statuses.

pub mod crtmqm;
pub mod dspmq;
pub mod lifecycle;
mod mqsc;
pub mod runmqtrm;

use std::ffi::OsString;

use clap::{Args, Parser};
use iqr::ErrorKind;
use iqr::hub::Location;
use iqr::mq::{Manager, Refusal, State};

pub use mqsc::{Runmqsc, runmqsc};

use crate::escape;
use crate::failure::{Failure, Outcome, Status};
use crate::output::Output;

const NO_SUCH_MANAGER: u8 = 16;
const BAD_ARGUMENTS: u8 = 36;
const NOT_AVAILABLE: u8 = 40;
const UNEXPECTED: u8 = 71;
const BAD_NAME: u8 = 72;
const NO_PERMISSION: u8 = 119;

/// runmqsc and runmqtrm have only these two.
const PARTLY_FAILED: u8 = 10;
const NOT_RUN: u8 = 20;

fn exit(code: u8, cause: impl Into<String>) -> Failure {
    Failure::new(Status::Ibm(code), cause)
}

fn with_code(code: u8, failure: Failure) -> Failure {
    Failure {
        status: Status::Ibm(code),
        ..failure
    }
}

/// IBM's long options have one hyphen, as `-lc` has.
pub fn run<T: Parser>(name: &str, words: &[OsString], command: fn(&T) -> Outcome) -> Outcome {
    let table = T::command();
    let longs = table
        .get_arguments()
        .filter_map(|it| it.get_long_and_visible_aliases());
    let longs = Vec::from_iter(longs.flatten());
    let respell = |word: &OsString| match word.to_str().and_then(|it| it.strip_prefix('-')) {
        Some("?") => "--help".into(),
        Some(long) if longs.contains(&long) => format!("--{long}").into(),
        _ => word.clone(),
    };
    let words = Vec::from_iter(words.iter().map(respell));
    crate::syntax::run_unix_style(name, &words, command).map_err(|failure| {
        let code = match failure.status {
            Status::Ibm(PARTLY_FAILED) => PARTLY_FAILED,
            _ if name.starts_with("runmq") => NOT_RUN,
            Status::Ibm(code) => code,
            Status::Usage if failure.condition.is_none() => BAD_ARGUMENTS,
            Status::Usage => BAD_NAME,
            Status::NoPermission => NO_PERMISSION,
            _ => UNEXPECTED,
        };
        with_code(code, failure)
    })
}

/// The one that is named, or else the default.
fn attach(name: Option<&str>) -> Outcome<Manager> {
    let location = Location::from_env()?;
    let name = name.map_or_else(|| Manager::default_name(&location), |it| Ok(it.into()))?;
    Manager::attach(&location, &name).map_err(|error| match error.kind() {
        ErrorKind::HubNotFound => exit(
            NO_SUCH_MANAGER,
            format!("AMQ8118E: MQ queue manager {name} does not exist; dspmq lists those that do"),
        ),
        _ => error.into(),
    })
}

fn not_available(name: &str) -> Failure {
    let cause = format!("AMQ8146E: MQ queue manager {name} is not available; strmqm starts it");
    exit(NOT_AVAILABLE, cause)
}

fn attach_running(name: Option<&str>) -> Outcome<Manager> {
    let manager = attach(name)?;
    let name = manager.name();
    match manager.state()? {
        State::Running => Ok(manager),
        State::Stopped => Err(not_available(name)),
        State::Quiescing => Err(exit(
            NOT_AVAILABLE,
            format!("AMQ8156E: MQ queue manager {name} is quiescing"),
        )),
    }
}

fn refused(refusal: Refusal) -> Failure {
    match refusal {
        Refusal::Hub(error) => error.into(),
        other => Failure::new(Status::Failed, other.to_string()),
    }
}

#[derive(Args)]
struct Quiet {
    /// Report only errors
    #[arg(short = 'z')]
    is_quiet: bool,
}

impl Quiet {
    fn say(&self, line: String) -> Outcome {
        match self.is_quiet {
            true => Ok(()),
            false => Output::standard()?.print(&(escape::prose(&line) + "\n")),
        }
    }
}
