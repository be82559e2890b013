//! Command lines in DCL syntax or Unix style.
//!
//! A command's table of qualifiers is its clap definition. Every word is matched against that
//! table and rewritten in clap's own spelling, so both styles share one set of checks and one help.

mod names;
#[cfg(test)]
mod tests;
pub mod times;
mod words;

use std::ffi::OsString;

use clap::{Arg, ArgAction, Parser};

use crate::failure::{Failure, Outcome};
use crate::output::Output;

const NOT_SUPPORTED: &str = "In the VMS manual, but not supported";

const STYLES: &str = "\
Every option is a DCL qualifier too: --name=value is /NAME=value, in any letter case, and can be
shortened while it is unique. /NOname turns a switch off. Words after -- are never qualifiers.

Exit status: 0 done, 1 failed, 2 bad command line, 3 no such hub or queue, 4 no message,
5 full or in use, 6 no permission.";

/// Table entries for qualifiers that are known only to be refused.
pub fn not_supported<const N: usize>(qualifiers: [(&'static str, &'static str); N]) -> [Arg; N] {
    qualifiers.map(|(name, purpose)| {
        Arg::new(name)
            .long(name)
            .help(purpose)
            .action(ArgAction::SetTrue)
            .help_heading(NOT_SUPPORTED)
    })
}

/// Parses `words` and runs `command` on the result, or shows the help that they ask for.
pub fn run<T: Parser>(words: &[OsString], command: fn(T) -> Outcome) -> Outcome {
    let mut table = T::command()
        .version(env!("CARGO_PKG_VERSION"))
        .no_binary_name(true)
        .after_help(STYLES);
    table.build();
    let words = words::translate(&table, words)?;
    match table
        .try_get_matches_from(words)
        .and_then(|matches| T::from_arg_matches(&matches))
    {
        Ok(arguments) => command(arguments),
        Err(error) => refuse_or_help(&error),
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
pub fn refuse_or_help(error: &clap::Error) -> Outcome {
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
