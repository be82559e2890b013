//! `iqr dmq statuses`: makes what gives programs the status numbers of a site's old header.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use iqr::catalog::pams::STATUSES;
use iqr_port::pams::Numbering;
use iqr_port::pams::old_header::{self, Header};

use crate::escape;
use crate::failure::{Failure, Outcome, Status};
use crate::human::counted;
use crate::output::Output;
use crate::text_file::report;

/// Keeps a site's status numbers, from its old header
#[derive(Args)]
pub struct Statuses {
    /// P_RETURN.H, or its Fortran twin
    file: PathBuf,
    /// The folder to give to --vms-pams-statuses
    #[arg(long, value_name = "DIR")]
    into: PathBuf,
}

pub fn run(Statuses { file, into }: &Statuses) -> Outcome {
    let text = old_header::contents(file)
        .map_err(|cause| Failure::io(format_args!("read {}", file.display()), &cause))?;
    let header = old_header::read(&text);
    let remarks = header.remarks.iter();
    let refused = report(
        file,
        "noted",
        remarks.map(|it| (it.line, it.is_error, &*it.text)),
    );
    let nothing_done =
        |cause| Err(Failure::new(Status::Failed, cause).advise("nothing was written"));
    let given = header.numbers();
    if refused > 0 {
        return nothing_done(format!("{} refused", counted(refused, "line")));
    } else if given.is_empty() {
        return nothing_done(format!("{} gives no PAMS__ name a number", file.display()));
    }

    let files = Numbering::of_site(given).files();
    if let Some(path) = files
        .iter()
        .map(|(name, _)| into.join(name))
        .find(|path| is_anothers(path))
    {
        return nothing_done(format!(
            "{} is there, and was not made by this command",
            path.display()
        ));
    }
    for (name, text) in files {
        let path = into.join(name);
        let written = fs::create_dir_all(into).and_then(|()| fs::write(&path, text));
        written.map_err(|cause| Failure::io(format_args!("write {}", path.display()), &cause))?;
    }
    Output::standard()?.print(&summary(&header, into))
}

/// Such as the old header itself.
fn is_anothers(path: &Path) -> bool {
    path.exists() && !old_header::contents(path).is_ok_and(|text| text.contains(Numbering::NOTICE))
}

fn summary(header: &Header, folder: &Path) -> String {
    let given = header.numbers();
    let lacking = STATUSES.iter().filter(|row| !given.contains_key(row.0));
    escape::prose(&format!(
        "Read {}; IQR's numbers stay for {} that the header lacks.\nBuild with --vms-pams-statuses={}\n",
        counted(given.len(), "status name"),
        lacking.count(),
        folder.display()
    ))
}
