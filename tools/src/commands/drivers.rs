//! `iqr cc` and `iqr fc`. Their command lines are the compilers', not DCL's.

use std::ffi::OsString;

use iqr_port::driver::{self, Stop};
use iqr_port::file_name::Language;

use super::Command;
use crate::failure::{Failure, Outcome, Status, notice};

pub const CC: Command = Command {
    name: "cc",
    link: "iqr-cc",
    table: || table("iqr-cc", "Compiles and links VMS C, in place of cc"),
    run: |words| run(Language::C, words),
};

pub const FC: Command = Command {
    name: "fc",
    link: "iqr-fc",
    table: || {
        table(
            "iqr-fc",
            "Compiles and links VMS Fortran, in place of gfortran",
        )
    },
    run: |words| run(Language::Fortran, words),
};

/// Only for the manual page and the completions.
fn table(name: &'static str, purpose: &'static str) -> clap::Command {
    let words = clap::Arg::new("ARGUMENTS")
        .num_args(0..)
        .value_hint(clap::ValueHint::FilePath)
        .help("The compiler's options and files; the driver's own are in iqr-cc.md and iqr-fc.md, in share/doc/iqr");
    clap::Command::new(name).about(purpose).arg(words)
}

fn run(language: Language, words: &[OsString]) -> Outcome {
    crate::allocator::allow_huge_pages();
    driver::run(language, words, |line| notice(line)).map_err(|stop| match stop {
        Stop::Reported => Failure::new(Status::Failed, ""),
        Stop::Because(cause) => Failure::new(Status::Failed, cause),
    })
}
