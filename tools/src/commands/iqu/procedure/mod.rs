//! `iqu @FILE`: runs the `IQU` commands of a DCL command procedure.

mod flow;
mod interpreter;
mod lines;
mod symbols;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use interpreter::Interpreter;
use iqr::vms::condition::Condition;
use iqr::vms::logical;

use super::{Attachments, Iqu};
use crate::failure::{Failure, Outcome, Status, notice};
use crate::human::counted;
use crate::progress::Progress;
use crate::text_file;

/// Room for the dump of the largest hub.
const MAX_BYTES: u64 = 128 << 20;

pub struct Step {
    pub line: usize,
    pub iqu: Iqu,
    stops_on_error: bool,
}

/// As given, or as DCL finds it: in any letter case, and with `.COM` left out.
fn find(given: &Path) -> PathBuf {
    if given.as_os_str() == "-" || given.exists() && !given.is_dir() {
        return given.into();
    }
    let (folder, name) = (
        given.parent().unwrap_or(given),
        given.file_name().unwrap_or_default(),
    );
    let names = [&b""[..], b".com"].map(|kind| [name.as_encoded_bytes(), kind].concat());
    let found = names.iter().filter_map(|name| logical::find(folder, name));
    found
        .into_iter()
        .find(|it| it.is_file())
        .unwrap_or(given.into())
}

/// Gives where it was found, and its text.
pub fn read(file: &Path) -> Outcome<(PathBuf, String)> {
    let path = find(file);
    text_file::read_up_to(&path, MAX_BYTES).map(|text| (path, text))
}

/// Fails if any line is refused. `path` only names the text.
pub fn steps(path: &Path, text: &str, parameters: &[OsString]) -> Outcome<Vec<Step>> {
    let (steps, remarks) = Interpreter::run(text, parameters);
    let cause = match text_file::report_remarks(path, &remarks.by_line()) {
        0 if !steps.is_empty() => return Ok(steps),
        0 => format!("{} gives no IQU command to run", path.display()),
        refused => format!(
            "{} of {} refused, and nothing run",
            counted(refused, "line"),
            path.display()
        ),
    };
    Err(Failure::new(Status::Failed, cause))
}

pub fn run_file(file: &Path, parameters: &[OsString]) -> Outcome {
    let (path, text) = read(file)?;
    perform(&path, steps(&path, &text, parameters)?)
}

pub fn perform(path: &Path, steps: Vec<Step>) -> Outcome {
    let (mut attachments, mut first_failure) = (Attachments::default(), None);
    // It would be in the way of what a command prints.
    let progress = match steps.iter().any(|it| it.iqu.prints()) {
        true => Progress::default(),
        false => Progress::counting("Ran", Some(steps.len() as u64), "commands"),
    };
    for (step, done) in steps.into_iter().zip(0..) {
        progress.set(done);
        let place = format!("{}:{}", path.display(), step.line);
        match step.iqu.perform(&mut attachments) {
            Ok(()) => {}
            // A procedure runs at every boot.
            Err(failure) if failure.condition == Some(Condition::HUBEXISTS) => {
                notice(format_args!(
                    "iqu: {place}: the hub exists, and keeps its settings"
                ));
            }
            Err(failure) if step.stops_on_error => {
                return Err(failure.at(place).advise("the lines after it were not run"));
            }
            Err(failure) => {
                let failure = failure.at(place);
                failure.report("iqu");
                first_failure.get_or_insert(failure.status);
            }
        }
    }
    first_failure.map_or(Ok(()), |status| Err(Failure::new(status, "")))
}
