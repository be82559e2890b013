//! `dspmq`: every hub, as a queue manager.

use clap::{Parser, ValueEnum};
use iqr::hub::Location;
use iqr::mq::{Manager, State};

use super::{BAD_NAME, exit};
use crate::failure::Outcome;
use crate::output::Output;

/// Lists the MQ queue managers and their states
#[derive(Parser)]
#[command(
    name = "dspmq",
    after_help = "Exit status: 0 done, 36 bad command line, 71 failed, 72 no such queue manager."
)]
pub struct Dspmq {
    /// Only this queue manager
    #[arg(short = 'm', value_name = "QMNAME")]
    name: Option<String>,
    /// Only those that are running
    #[arg(short = 'a')]
    only_running: bool,
    /// What to show [default: status]
    #[arg(short = 'o', value_name = "WHAT", ignore_case = true)]
    columns: Vec<Column>,
    /// The same as -o status
    #[arg(short = 's')]
    shows_status: bool,
    /// States in upper case, as for scripts
    #[arg(short = 'n')]
    is_untranslated: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Column {
    All,
    Default,
    Status,
}

pub fn run(options: &Dspmq) -> Outcome {
    let location = Location::from_env()?;
    let mut names = location.hubs()?;
    if let Some(wanted) = &options.name {
        names.retain(|name| name == wanted);
        if names.is_empty() {
            return Err(exit(
                BAD_NAME,
                format!("AMQ7048E: there is no queue manager named {wanted}"),
            ));
        }
    }
    let shows = |column| {
        options
            .columns
            .iter()
            .any(|it| [Column::All, column].contains(it))
    };
    let default = Manager::default_name(&location).ok();
    let mut output = Output::standard()?;
    for name in names {
        let state = Manager::attach(&location, &name).and_then(|it| it.state());
        let status = match state {
            Ok(State::Running) => "Running",
            _ if options.only_running => continue,
            Ok(State::Quiescing) => "Quiescing",
            Ok(State::Stopped) => "Ended normally",
            Err(_) => "Status not available",
        };
        let mut line = format!("{:57}", format!("QMNAME({name})"));
        if options.columns.is_empty() || options.shows_status || shows(Column::Status) {
            line += &match options.is_untranslated {
                true => format!(" STATUS({})", status.to_uppercase()),
                false => format!(" STATUS({status})"),
            };
        }
        if shows(Column::Default) {
            let is_default = default.as_ref() == Some(&name);
            line += if is_default {
                " DEFAULT(yes)"
            } else {
                " DEFAULT(no)"
            };
        }
        output.print(&(line + "\n"))?;
    }
    Ok(())
}
