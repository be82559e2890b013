//! Runs each `c/pams_*.c`, and holds them to the table of calls in `docs/pams.md`.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::installation::{Linking, checkout, quietly, source};
use crate::layer_programs::{Seen, programs, seen_in};
use crate::sandbox::{STRICT_C, Sandbox};

pub fn build(sandbox: &Sandbox, name: &str, linking: Linking) -> PathBuf {
    let sources = [name, "support"].map(|name| source(&format!("c/pams_{name}.c")));
    let sources = [&sources[..], &["c/support.c", "c/children.c"].map(source)].concat();
    sandbox.build("cc", &STRICT_C, &sources, linking)
}

pub fn command(sandbox: &Sandbox, program: impl AsRef<OsStr>) -> Command {
    let mut command = sandbox.command_with_tools(program);
    command.env("GROUP_FILE", source("c/pams_group.init"));
    command
}

fn run(name: &str, linking: Linking) -> Seen {
    let sandbox = Sandbox::new();
    let printed = quietly(&mut command(&sandbox, build(&sandbox, name, linking)));
    let mut seen = seen_in(&printed);
    seen.retain(|(call, _)| !call.starts_with("iqr_"));
    seen
}

programs! {
    queues: Shared,
    delivery: Shared,
    recovery: Static,
    receiving: Static,
    events: Shared,
    stress: Shared,
    corners: Shared,
    faults: Shared,
    hosts: Shared,
    allocations: Shared,
}

#[test]
fn valgrind_finds_nothing() {
    let sandbox = Sandbox::new();
    let mut valgrind = command(&sandbox, "valgrind");
    valgrind.args(["--quiet", "--error-exitcode=99", "--vgdb=no"]);
    assert!(!quietly(valgrind.arg(build(&sandbox, "receiving", Linking::Shared))).is_empty());
}

/// The words in backquotes.
fn quoted(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('`').skip(1).step_by(2)
}

#[test]
fn every_call_returned_each_of_its_statuses_and_no_other() {
    let header = fs::read_to_string(checkout().join("include/p_return.h")).unwrap();
    let number = |name: &str| -> i32 {
        let (_, rest) = header
            .split_once(&format!("#define PAMS__{name} "))
            .unwrap();
        rest.split_whitespace().next().unwrap().parse().unwrap()
    };
    let manual = fs::read_to_string(checkout().join("docs/pams.md")).unwrap();
    let rows = manual
        .lines()
        .skip_while(|line| !line.starts_with("| Call "));
    let seen = everything_seen();
    let (mut allowed, mut untested) = (Seen::new(), Vec::new());
    for row in rows.skip(2).take_while(|line| line.starts_with('|')) {
        let cells = Vec::from_iter(row.split('|'));
        // What follows a comma is shared with another call, and tested there.
        let (own, shared) = cells[2].split_once(',').unwrap_or((cells[2], ""));
        let lent = allowed
            .iter()
            .filter(|(call, _)| quoted(shared).any(|c| c == call));
        let lent = Vec::from_iter(lent.map(|(_, status)| *status));
        for call in quoted(cells[1]) {
            allowed.extend(lent.iter().map(|&status| (call.to_owned(), status)));
            for name in own.split_whitespace() {
                let pair = (call.to_owned(), number(name));
                if !seen.contains(&pair) {
                    untested.push(format!("{call}: {name}"));
                }
                allowed.insert(pair);
            }
        }
    }
    assert!(untested.is_empty(), "no test provokes {untested:#?}");
    let unlisted = Vec::from_iter(seen.difference(&allowed));
    assert!(unlisted.is_empty(), "the manual lacks {unlisted:?}");
}

#[test]
fn each_unsupported_call_says_so_and_is_in_the_manual() {
    let read = |name| fs::read_to_string(checkout().join(name)).unwrap();
    let (header, manual) = (read("include/p_entry.h"), read("docs/pams.md"));
    let (_, section) = manual.split_once("### Not supported").unwrap();
    let (section, _) = section.split_once("\n## ").unwrap();
    let (_, declarations) = header.split_once("return PAMS__NOTSUPPORTED").unwrap();
    let names = declarations
        .lines()
        .filter_map(|line| Some(line.strip_prefix("int ")?.split_once('(')?.0));
    let (mut declared, mut tested) = (String::new(), String::from("1"));
    for name in names {
        let listed = |entry: &str| name.to_lowercase().starts_with(entry.trim_end_matches('*'));
        assert!(quoted(section).any(listed), "the manual lacks {name}");
        declared += &format!("int {name}();\n");
        tested += &format!("&& {name}(0L, 0L, 0L, 0L, 0L) == PAMS__NOTSUPPORTED\n");
    }
    assert!(declared.contains("pams_encode_int8"));
    let sandbox = Sandbox::new();
    let file = sandbox.path().join("unsupported.c");
    let main =
        format!("#include <p_return.h>\n{declared}int main(void) {{ return !({tested}); }}\n");
    fs::write(&file, main).unwrap();
    sandbox.run(
        &sandbox.build("cc", &["-std=c17"], &[file], Linking::Shared),
        &[],
    );
}
