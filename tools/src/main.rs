//! The one program: `iqr <command>`, or the command whose link it was started by.

#![deny(unsafe_code)]

mod accounts;
mod allocator;
mod ask;
mod bridge;
mod commands;
mod dump;
mod escape;
mod failure;
mod human;
mod ini;
mod input_file;
mod output;
mod progress;
mod report;
mod router;
mod serving;
mod start;
mod syntax;
mod table;
mod text_file;
mod traffic;
mod watch;

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};
use failure::{Failure, Outcome};
use output::Output;

fn main() -> ExitCode {
    let mut words = env::args_os();
    let program = words.next().unwrap_or_default();
    let link = Path::new(&program).file_name().unwrap_or_default();
    let mut words: Vec<OsString> = words.collect();

    let linked = commands::find(link.as_bytes()).filter(|it| it.has_own_link());
    let command = linked.or_else(|| take_verb(&mut words));
    let (name, outcome) = match command {
        Some(command) => (command.link, (command.run)(&words)),
        None => ("iqr", without_command(&words)),
    };
    outcome.map_or_else(|failure| failure.report(name), |()| ExitCode::SUCCESS)
}

/// Takes the command's name from the front of `words`, leaving any qualifiers stuck to it.
fn take_verb(words: &mut Vec<OsString>) -> Option<&'static commands::Command> {
    if words.len() == 2 && words[0] == "help" {
        *words = vec![words[1].clone(), "--help".into()];
    }
    let first = words.first()?.as_bytes();
    let verb = first.split(|&byte| byte == b'/').next()?;
    let command = commands::find(verb)?;
    match &first[verb.len()..] {
        [] => drop(words.remove(0)),
        qualifiers => words[0] = OsStr::from_bytes(qualifiers).into(),
    }
    Some(command)
}

fn without_command(words: &[OsString]) -> Outcome {
    let Some(word) = words.first() else {
        return Err(Failure::usage(format!("no command\n{}", overview())));
    };
    let text = match &*word.to_string_lossy().to_ascii_lowercase() {
        "help" | "--help" | "-h" | "/help" => overview(),
        "--version" | "-v" | "/version" => format!("iqr {}", env!("CARGO_PKG_VERSION")),
        _ => {
            let (shown, likely) = (word.display(), likely_command(word));
            let likely = likely.map_or(String::new(), |it| format!("did you mean {it}? Or "));
            return Err(Failure::usage(format!(
                "unknown command '{shown}'; {likely}see iqr --help"
            )));
        }
    };
    Output::standard()?.print(&(text + "\n"))
}

fn likely_command(word: &OsStr) -> Option<String> {
    let matches = commands::whole_table().try_get_matches_from(["iqr".as_ref(), word]);
    match matches.err()?.get(ContextKind::SuggestedSubcommand)? {
        ContextValue::Strings(names) => names.last().cloned(),
        _ => None,
    }
}

fn overview() -> String {
    let mut text = String::from("Usage: iqr <command> [options] [arguments]\n");
    for (heading, commands) in commands::SECTIONS {
        text += &format!("\n{heading}:\n");
        for command in *commands {
            text += &format!("  {:14}{}\n", command.name, command.purpose());
        }
    }
    text + "\nThe utilities and MQ's commands are also installed under their own names, and the drivers as\n\
            iqr-cc and iqr-fc.\n\
            For a command's options: iqr <command> --help. If something is wrong: iqr doctor"
}
