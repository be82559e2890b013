//! Translates VMS Fortran for gfortran.
//!
//! `source` makes statements of a file, `syntax` parses them, `program` works out what each name
//! means, and `rewrite` edits only what gfortran would refuse or get wrong.

mod program;
mod report;
mod rewrite;
mod settings;
mod source;
mod syntax;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use crate::Machine;
use crate::finding::{Place, Translation};
use crate::pams::{self, Numbering};
use program::Program;
use program::names::{Role, SymbolId};
use report::Report;
use settings::{Form, Settings};

#[derive(Default)]
pub struct Options {
    pub include_folders: Vec<PathBuf>,
    pub library_includes: Option<PathBuf>,
    /// Has a site's own `p_return.inc`, which takes the place of ours.
    pub site_includes: Option<PathBuf>,
    pub numbering: Numbering,
    pub machine: Option<Machine>,
    /// Every `-f`, `-std=` and `--vms-` flag of the command, in order.
    pub flags: Vec<String>,
}

/// None of the optimizations that assume a program keeps the rules, and room for our own names.
const TOLERANCE: [&str; 5] = [
    "-fwrapv",
    "-fno-strict-aliasing",
    "-fno-aggressive-loop-optimizations",
    "-fno-range-check",
    "-fdollar-ok",
];
/// These also change what a few standard programs do.
const EXTENSIONS: [&str; 3] = ["-fdec", "-fno-dec-intrinsic-ints", "-std=legacy"];

/// Whether `--vms-gnu-intrinsics` would supply this routine.
pub(crate) fn is_gnu_routine(name: &str) -> bool {
    let found = rewrite::intrinsics::find(&name.to_ascii_uppercase());
    found.is_some_and(|intrinsic| intrinsic.origin == rewrite::intrinsics::Origin::System)
}

pub fn translate(path: &Path, source: &[u8], options: &Options) -> Translation {
    let (settings, mut report) = (Settings::new(path, options), Report::default());
    let renames = ["-fno-underscoring", "-fsecond-underscore", "-ff2c"];
    if let Some(flag) = options
        .flags
        .iter()
        .find(|flag| renames.contains(&flag.as_str()))
        && !settings.strict
    {
        let text = format!(
            "{flag} changes how routines are named or called; leave it out, since the drivers join Fortran to C as VMS did"
        );
        report.refuse(Place::start_of(path), "compiler-option", text);
    }
    let mut program = program::read(path, source, options, &settings, &mut report);
    let mut flags = flags(&program, &settings, &mut report);
    let mut flags_if_needed = Vec::new();
    match (settings.strict, program.is_vms_dialect) {
        (true, _) => {}
        (_, true) => flags.extend(EXTENSIONS.map(str::to_owned)),
        (_, false) => flags_if_needed.extend(EXTENSIONS.map(str::to_owned)),
    }
    let (text, mut assembly) = rewrite::rewrite(path, &mut program, &settings, &mut report);
    if depends_on_numbering(&program, &report, &options.numbering) {
        assembly += &options.numbering.stamp();
    }
    let definitions = program.definitions.iter();
    Translation {
        text,
        findings: report.findings,
        calls: report.calls,
        definitions: definitions.map(|it| it.name.to_ascii_lowercase()).collect(),
        flags,
        flags_if_needed,
        assembly,
    }
}

/// Whether the object may hold numbers of MessageQ's statuses.
fn depends_on_numbering(program: &Program, report: &Report, numbering: &Numbering) -> bool {
    let names = &program.names;
    let is_status = |(name, &id): (&String, &SymbolId)| {
        names[id].role == Role::External && numbering.number(name).is_some()
    };
    names
        .scopes
        .iter()
        .any(|scope| scope.includes_statuses || scope.symbols.iter().any(is_status))
        || numbering.is_of_site() && report.calls.iter().any(|(name, _)| pams::is_call(name))
}

fn flags(program: &Program, settings: &Settings, report: &mut Report) -> Vec<String> {
    let mut flags = match settings.form {
        Form::Fixed => vec!["-fpreprocessed", "-ffixed-form", "-ffixed-line-length-none"],
        Form::Free => vec!["-fpreprocessed", "-ffree-form", "-ffree-line-length-none"],
    };
    if !settings.strict {
        flags.extend(TOLERANCE);
        flags.extend(settings.from_vms.then_some("-fno-sign-zero"));
        flags.extend(program.packs_commons.then_some("-fno-align-commons"));
        flags.extend(packs(program, report).then_some("-fpack-derived"));
    }
    flags.into_iter().map(str::to_owned).collect()
}

fn packs(program: &Program, report: &mut Report) -> bool {
    let Some(tight) = &program.tight_record else {
        // Packing gives HDRDEF's times their VMS type.
        let includes_ours = program.names.scopes.iter().any(|scope| scope.includes_ours);
        return includes_ours && program.derived_type.is_none() && program.layout.unknown.is_none();
    };
    if let Some(derived) = &program.derived_type {
        let text = format!(
            "this record is packed, and gfortran would also pack the Fortran 90 type at {derived}; \
             put them in separate files, or name the machine with --vms-machine=alpha"
        );
        report.refuse(tight.clone(), "record-layout", text);
    }
    if let Some(unknown) = &program.layout.unknown {
        let text = format!(
            "this record is aligned and the one at {tight} is packed, and a size here is not a \
             plain constant; write it as one"
        );
        report.refuse(unknown.clone(), "record-layout", text);
    }
    true
}
