//! `IQU /CREATE` with the definitions of another hub, or of a dump.

use std::path::{Path, PathBuf};

use iqr::hub::{Hub, HubConfig, Location};
use iqr::vms::name;

use super::{Iqu, dump, procedure};
use crate::failure::{Failure, Outcome, Status};

/// `old` is a hub's name, or the path of its container.
pub fn definitions_of(location: &Location, old: &Path) -> Outcome<(PathBuf, String)> {
    let file = old.file_name().unwrap_or_default().to_string_lossy();
    let hub = match old.parent().filter(|folder| !folder.as_os_str().is_empty()) {
        Some(folder) => {
            let location = Location {
                containers: folder.into(),
                ..location.clone()
            };
            Hub::attach(&location, &file)?
        }
        None => {
            // On VMS it was a file, such as IQR$QQQQ:MILL.DAT.
            let mut parts = file.rsplit([':', ']']).flat_map(|it| it.split(['.', ';']));
            let stem = parts.next().filter(|it| !it.trim().is_empty());
            let stem = stem.ok_or(Failure::usage("/OLDH names no hub"))?;
            Hub::attach(location, &name::hub(stem)?)?
        }
    };
    Ok((old.into(), dump::procedure(&hub)?))
}

/// The settings on the command line come before those of the procedure.
pub fn create(
    iqu: &Iqu,
    location: &Location,
    hub: &str,
    (path, text): (PathBuf, String),
) -> Outcome {
    let mut steps = procedure::steps(&path, &text, &["ALL".into()])?;
    let named = |step: &procedure::Step| step.iqu.hub.as_deref().map(str::to_ascii_uppercase);
    if let Some(other) = steps.iter().find(|step| named(step) != named(&steps[0])) {
        let cause = format!("{}:{} is about a second hub", path.display(), other.line);
        return Err(Failure::new(Status::Failed, cause).advise("run the file with iqu @FILE"));
    }
    let configuring = steps.iter().map(|step| &step.iqu);
    let config = configuring
        .chain([iqu])
        .fold(HubConfig::default(), |config, iqu| {
            iqu.hub_settings.applied_to(&config)
        });
    Hub::create(location, hub, &config)?;
    steps.retain(|step| step.iqu.changes_definitions());
    for step in &mut steps {
        (step.iqu.hub, step.iqu.loc) = (Some(hub.into()), iqu.loc.clone());
        step.iqu.is_hub_exact = true;
    }
    procedure::perform(&path, steps)
        .map_err(|it| it.advise(format_args!("hub {hub} has been made")))
}
