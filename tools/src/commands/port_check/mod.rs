//! `iqr port-check`. It takes paths, so its options are never DCL qualifiers.

mod json;
mod screen;

use std::env;
use std::path::PathBuf;

use clap::Parser;
use iqr_port::survey;

use crate::failure::{Failure, Outcome};
use crate::output::Output;

/// Reports what a tree of VMS sources needs on Linux
#[derive(Parser)]
pub struct PortCheck {
    /// Folders or files, surveyed as one tree
    #[arg(value_name = "DIR", required = true)]
    roots: Vec<PathBuf>,
    /// List every routine and hazard, not the first few of each kind
    #[arg(long)]
    all: bool,
    /// Print everything as JSON
    #[arg(long)]
    json: bool,
    /// Read more file types as Fortran
    #[arg(long, value_name = "TYPE,...", value_delimiter = ',')]
    fortran: Vec<String>,
    /// Look here first for Fortran includes
    #[arg(short = 'I', value_name = "FOLDER")]
    include: Vec<PathBuf>,
}

pub fn run(arguments: &PortCheck) -> Outcome {
    let program = env::current_exe().unwrap_or_default();
    let options = survey::Options {
        fortran_types: arguments.fortran.clone(),
        include_folders: arguments.include.clone(),
        library_includes: program
            .ancestors()
            .nth(2)
            .map(|prefix| prefix.join("include/iqr")),
    };
    let survey = survey::survey(&arguments.roots, &options)
        .map_err(|(root, cause)| Failure::io(format_args!("read {}", root.display()), &cause))?;
    Output::standard()?.print(&match arguments.json {
        true => json::report(&survey),
        false => screen::report(&survey, arguments.all),
    })
}
