//! What a file's reader has to say of its lines.

use std::path::Path;

use crate::failure::{Failure, Outcome, Status, notice};
use crate::human::counted;

/// Any file of the wrong kind has a remark for every line.
const MAX_REMARKS_OF_A_KIND: usize = 100;

/// What was ignored or refused.
#[derive(Debug)]
pub struct Remark {
    pub line: usize,
    pub refuses: bool,
    pub text: String,
}

#[derive(Default)]
pub struct Remarks(Vec<Remark>);

impl Remarks {
    pub fn add(&mut self, line: usize, refuses: bool, text: impl Into<String>) {
        let text = text.into();
        self.0.push(Remark {
            line,
            refuses,
            text,
        });
    }

    pub fn ignore(&mut self, line: usize, text: impl Into<String>) {
        self.add(line, false, text);
    }

    pub fn refuse(&mut self, line: usize, text: impl Into<String>) {
        self.add(line, true, text);
    }

    /// Refuses the line if reading it failed.
    pub fn check<T>(&mut self, line: usize, read: Result<T, String>) -> Option<T> {
        read.map_err(|cause| self.refuse(line, cause)).ok()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn by_line(mut self) -> Vec<Remark> {
        self.0.sort_by_key(|remark| remark.line);
        self.0
    }
}

/// Shows each remark: its line, whether it refuses that line, and its text. The others are headed
/// `mild`. Gives the number of refused lines.
pub fn report<'a>(
    path: &Path,
    mild: &str,
    remarks: impl Iterator<Item = (usize, bool, &'a str)>,
) -> usize {
    let (mut refused, mut others) = (0, 0);
    let path = path.display();
    for (line, refuses, text) in remarks {
        let (count, verdict) = match refuses {
            true => (&mut refused, "refused"),
            false => (&mut others, mild),
        };
        *count += 1;
        if *count <= MAX_REMARKS_OF_A_KIND {
            notice(format_args!("{path}:{line}: {verdict}: {text}"));
        } else if *count == MAX_REMARKS_OF_A_KIND + 1 {
            notice(format_args!(
                "{path}:{line}: more is {verdict} from here on"
            ));
        }
    }
    refused
}

/// The same for those that a [`Remarks`] has gathered.
pub fn report_remarks(path: &Path, remarks: &[Remark]) -> usize {
    let remarks = remarks.iter().map(|it| (it.line, it.refuses, &*it.text));
    report(path, "ignored", remarks)
}

/// Shows the remarks, and fails if any refuses its line.
pub fn judge(path: &Path, remarks: &[Remark]) -> Outcome {
    match report_remarks(path, remarks) {
        0 => Ok(()),
        refused => {
            let cause = format!("{} of {} refused", counted(refused, "line"), path.display());
            Err(Failure::new(Status::Failed, cause))
        }
    }
}
