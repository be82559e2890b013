//! `iqr verify`, `salvage`, `backup` and `restore`. They take paths, so their options are never
//! DCL qualifiers.

pub mod backup;
mod json;
mod screen;

use clap::Parser;
use iqr::hub::{Finding, Hub, Location, RegionCheck, Severity};

use super::names::{existing_hub, hub_name};
use crate::failure::{Failure, Outcome, Status};
use crate::output::Output;
use crate::progress::Progress;

/// Names any damage to a hub, without mending it
#[derive(Parser)]
#[command(after_help = "\
Programs may go on using the hub.

Exit status: 0 sound, 7 damaged, 8 only a torn tail; 1 failed, 2 bad command line, 3 no such hub,
5 too busy to read, 6 no permission.")]
pub struct Verify {
    /// The hub [default: $IQRHUB]
    hub: Option<String>,
    /// Check the region even if programs are attached. They wait for one pass over the messages
    #[arg(long)]
    region: bool,
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

/// Saves all that is sound in a hub into a new one, and lists what is gone
#[derive(Parser)]
#[command(after_help = "\
Stop the hub's programs first, but do not remove its region or reboot: the region may have
messages that the disk has lost. The damaged hub's files are left as they are.

Exit status: 0 made with nothing lost, 7 made but something is gone or may come again; 1 failed,
2 bad command line, 3 no such hub, 5 in use or no room, 6 no permission.")]
pub struct Salvage {
    /// The damaged hub
    hub: String,
    /// The hub to make; with --swap, the name that the damaged hub gets
    new: String,
    /// Exchange the two names, before any program can attach to the damaged hub again
    #[arg(long)]
    swap: bool,
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

/// For a command that has said it all already.
fn end_with(status: Option<Status>) -> Outcome {
    status.map_or(Ok(()), |status| Err(Failure::new(status, "")))
}

pub fn verify(arguments: &Verify) -> Outcome {
    let hub = existing_hub(arguments.hub.as_deref())?;
    let check = if arguments.region {
        RegionCheck::Always
    } else {
        RegionCheck::IfIdle
    };
    let progress = Progress::of_reading("Verifying");
    let verified = Hub::verify(&Location::from_env()?, &hub, check)?;
    drop(progress);
    let show = if arguments.json {
        json::verified
    } else {
        screen::verified
    };
    Output::standard()?.print(&show(&hub, &verified))?;
    end_with(match verified.worst() {
        Some(Severity::Damage) => Some(Status::Damaged),
        Some(Severity::Torn) => Some(Status::Torn),
        _ if arguments.region
            && !verified.region_checked
            && (verified.has_region || verified.in_use) =>
        {
            return Err(Failure::new(
                Status::Failed,
                "the region could not be checked",
            ));
        }
        Some(Severity::Note) | None => None,
    })
}

fn has_effects(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| !finding.effects.is_empty())
}

pub fn salvage(arguments: &Salvage) -> Outcome {
    let (hub, new) = (
        existing_hub(Some(&arguments.hub))?,
        hub_name(Some(&arguments.new))?,
    );
    let location = Location::from_env()?;
    let progress = Progress::of_reading("Salvaging");
    let (salvaged, hub, new) = match arguments.swap {
        true => (Hub::salvage_in_place(&location, &hub, &new)?, new, hub),
        false => (Hub::salvage(&location, &hub, &new)?, hub, new),
    };
    drop(progress);
    let show = if arguments.json {
        json::salvaged
    } else {
        screen::salvaged
    };
    Output::standard().and_then(|mut output| output.print(&show(&hub, &new, &salvaged)))
.map_err(|failure| failure.advise(format_args!("hub {new} was made all the same; to see the report, salvage {hub} again under another name")))?;
    let is_whole = !has_effects(&salvaged.findings)
        && !salvaged.default_settings
        && !salvaged.missed_region
        && salvaged.left_in_region == 0;
    end_with((!is_whole).then_some(Status::Damaged))
}
