//! Command lines in DCL syntax or Unix style.
//!
//! A command's table of qualifiers is its clap definition. Every word is matched against that
//! table and rewritten in clap's own spelling, so both styles share one set of checks and one help.

mod names;
pub mod sizes;
#[cfg(test)]
mod tests;
pub mod times;
mod words;

use std::ffi::OsString;

use clap::{Command, CommandFactory, Parser};

use crate::failure::{Failure, Outcome};
use crate::output::Output;

const STYLES: &str = "\
Every option is a DCL qualifier too: --name=value is /NAME=value, in any letter case, and can be
shortened while it is unique. /NOname turns a switch off. Words after -- are never qualifiers.

Exit status: 0 done, 1 failed, 2 bad command line, 3 no such hub or queue, 4 no message,
5 full or in use, 6 no permission.";

pub fn dcl_table<T: CommandFactory>() -> Command {
    let table = T::command().version(env!("CARGO_PKG_VERSION"));
    let own = table.get_after_help().map(|own| format!("{own}\n\n"));
    table.after_help(own.unwrap_or_default() + STYLES)
}

/// Parses `words` and runs `command` on the result, or shows the help that they ask for.
pub fn run<T: Parser>(words: &[OsString], command: fn(T) -> Outcome) -> Outcome {
    match Syntax::of::<T>().parse(words)? {
        Ok(arguments) => command(arguments),
        Err(error) => refuse_or_help(&error),
    }
}

pub struct Syntax(Command);

impl Syntax {
    pub fn of<T: CommandFactory>() -> Self {
        let mut table = dcl_table::<T>().no_binary_name(true);
        table.build();
        Self(table)
    }

    pub fn parse<T: Parser>(&mut self, words: &[OsString]) -> Outcome<Result<T, clap::Error>> {
        let words = words::translate(&self.0, words)?;
        let matches = self.0.try_get_matches_from_mut(words);
        Ok(matches.and_then(|matches| T::from_arg_matches(&matches)))
    }
}

/// For a command that takes paths, and so has no DCL qualifiers.
pub fn run_unix_style<T: Parser>(
    name: &str,
    words: &[OsString],
    run: fn(&T) -> Outcome,
) -> Outcome {
    match T::try_parse_from([name.into()].iter().chain(words)) {
        Ok(arguments) => run(&arguments),
        Err(error) => refuse_or_help(&error),
    }
}

/// clap reports a request for help as an error too.
fn refuse_or_help(error: &clap::Error) -> Outcome {
    let text = error.to_string();
    match error.use_stderr() {
        true => Err(Failure::usage(
            text.trim_start_matches("error: ").trim_end(),
        )),
        false => Output::standard()?.print(&text),
    }
}

/// The items of `(a, b)`, `a,b` or `a`.
pub fn list_items(list: &str) -> impl Iterator<Item = &str> {
    let inner = list.strip_prefix('(').and_then(|l| l.strip_suffix(')'));
    inner.unwrap_or(list).split(',').map(|item| {
        let item = item.trim();
        let unquoted = item.strip_prefix('"').and_then(|i| i.strip_suffix('"'));
        unquoted.unwrap_or(item)
    })
}
