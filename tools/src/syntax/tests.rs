use std::ffi::OsString;

use clap::CommandFactory;

use super::list_items;
use super::words::translate;
use crate::commands::{dmpque::Dmpque, dqit::Dqit, iqu::Iqu, qit::Qit};

/// The rewritten words, or the complaint. `|` parts the words of both.
fn rewrite<T: CommandFactory>(line: &str) -> String {
    let mut table = T::command();
    table.build();
    let words: Vec<OsString> = line.split('|').map(OsString::from).collect();
    match translate(&table, &words) {
        Ok(words) => words.join("|".as_ref()).into_string().unwrap(),
        Err(failure) => failure.cause,
    }
}

#[track_caller]
fn check<T: CommandFactory>(cases: &[(&str, &str)]) {
    for (line, expected) in cases {
        let rewritten = rewrite::<T>(line);
        assert_eq!(rewritten.lines().next(), Some(*expected), "from {line}");
    }
}

#[test]
fn names_ignore_case_and_may_be_shortened() {
    check::<Dqit>(&[
        ("/Id=q|/COU=2|/w", "--id=q|--count=2|--wait|--"),
        ("/h=plant|/id:q", "--hub=plant|--id=q|--"),
        ("/hel", "--help|--"),
        ("/al", "--all|--"),
        ("/a", "/A is ambiguous: /ALL, /ADD"),
        ("/waiting", "unknown qualifier /WAITING; see --help"),
        ("/dump=x.dmp/ADD/all", "--dumpfile=x.dmp|--add|--all|--"),
        ("/dump=/dev/all", "--dumpfile=/dev/all|--"),
    ]);
    check::<Iqu>(&[("/v|/j|/description=x", "--vol|--jrn|--descrp=x|--")]);
}

#[test]
fn the_last_of_a_switch_and_its_opposite_counts() {
    check::<Dqit>(&[
        ("/wait/nowait", "--"),
        ("/nowait/wait/wait", "--wait|--"),
        ("/noa", "--noack|--"),
        ("/noack/ack/noprint", "--noprint|--"),
        ("/nocount", "unknown qualifier /NOCOUNT; see --help"),
    ]);
    check::<Iqu>(&[("/vol/novol/noack/ack", "--novol|--ack|--")]);
}

#[test]
fn unix_values_are_taken_whole() {
    check::<Iqu>(&[
        (
            "--descrp|/jrn|--add=a/vol|h",
            "--descrp=/jrn|--add=a/vol|--|h",
        ),
        ("--no-ack|--reset|h", "--noack|--reset|--|h"),
        ("--descrp=\"x\"", "--descrp=\"x\"|--"),
    ]);
}

#[test]
fn a_slash_ends_a_value_where_a_qualifier_may_start() {
    check::<Iqu>(&[
        ("/add=q/jrn/cntmax=5|h", "--add=q|--jrn|--cntmax=5|--|h"),
        (
            "/descrp=In/out tray 1/2/jrn",
            "--descrp=In/out tray 1/2|--jrn|--",
        ),
        ("/descrp=tray/jrnn", "unknown qualifier /JRNN; see --help"),
        (
            "/descrp=\"a/vol \"\"b\"\"\"/jrn",
            "--descrp=a/vol \"b\"|--jrn|--",
        ),
        (
            "/descrp=\"open",
            "the value of /descrp has no closing quote",
        ),
        ("/descrp=\"a\"b", "'b' is not a qualifier"),
        ("/loc=/var/vol/add|h", "--loc=/var/vol/add|--|h"),
        ("/loc=/var/hubs/fsize=9", "--loc=/var/hubs|--fsize=9|--"),
    ]);
    check::<Dmpque>(&[("plant/full", "--full|--|plant")]);
}

#[test]
fn a_message_or_path_may_hold_slashes() {
    check::<Qit>(&[
        ("/ti/id=q|either/time", "--time|--id=q|--|either/time"),
        ("/datafile|/data/in.txt", "--datafile|--|/data/in.txt"),
        ("/datafile|/tmp/in", "--datafile|--|/tmp/in"),
        ("/datafile=/tmp/time", "--datafile=/tmp/time|--"),
        ("/hello there", "--|/hello there"),
        ("/|-|-5|", "--|/|-|-5|"),
        ("--|/time|--id", "--|/time|--id"),
        ("/tiem", "unknown qualifier /TIEM; see --help"),
        ("/time/dta", "unknown qualifier /DTA; see --help"),
    ]);
}

#[test]
fn lists_need_no_parentheses() {
    for list in ["(a,b)", "a,b", "( a , \"b\" )"] {
        assert_eq!(list_items(list).collect::<Vec<_>>(), ["a", "b"]);
    }
}
