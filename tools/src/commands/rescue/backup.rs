//! `iqr backup` and `iqr restore`.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;

use clap::Parser;
use iqr::ErrorKind;
use iqr::hub::{BackupInfo, Hub, Location, RestoreOptions};

use crate::accounts::group_id;
use crate::ask::Consent;
use crate::commands::names::existing_hub;
use crate::escape;
use crate::failure::{Failure, Outcome, notice};
use crate::human::{counted, hub_time};
use crate::output::Output;
use crate::progress::Progress;

/// Copies a hub to a file, while its programs go on
#[derive(Parser)]
#[command(after_help = "\
The backup has the hub's settings, queues, values and journaled messages as of one moment.
Messages that are not journaled are not in it. FILE appears whole or not at all, and replaces an
earlier backup of this hub but no other file.

Exit status: 0 done, 1 failed or the hub is damaged, 2 bad command line, 3 no such hub,
5 no room or too busy to copy, 6 no permission.")]
pub struct Backup {
    /// The hub
    hub: String,
    /// The backup to write; - for standard output
    file: PathBuf,
}

/// Makes a hub from a backup
#[derive(Parser)]
#[command(after_help = "\
The hub appears whole or not at all. A backup that is damaged or cut short is refused.

Exit status: 0 done, 1 failed, the backup is damaged or the hub exists, 2 bad command line,
5 in use or no room, 6 no permission.")]
pub struct Restore {
    /// The backup to read; - for standard input
    file: PathBuf,
    /// The hub to make
    hub: String,
    /// Put it in the place of the hub that it was taken from, all of whose messages are lost
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    consent: Consent,
    /// Let the members of a group use the hub [default: the group of the hub that is replaced]
    #[arg(long, value_name = "NAME", value_parser = group_id)]
    group: Option<u32>,
}

fn describe(info: &BackupInfo) -> String {
    let taken = hub_time(0, info.taken);
    format!(
        "hub {} as of {taken}, {}",
        escape::field(&info.hub),
        counted(info.bytes, "byte")
    )
}

pub fn backup(arguments: &Backup) -> Outcome {
    let (location, hub) = (Location::from_env()?, existing_hub(Some(&arguments.hub))?);
    let progress = Progress::of_reading("Copying");
    let info = if arguments.file.as_os_str() == "-" {
        if io::stdout().is_terminal() {
            return Err(Failure::usage(
                "a backup is not text; send it to a file or a pipe",
            ));
        }
        let mut output = Output::standard()?;
        let info = Hub::backup(&location, &hub, output.file()?)?;
        output.sync()?;
        drop(progress);
        info
    } else {
        let info = Hub::backup_to_file(&location, &hub, &arguments.file)?;
        drop(progress);
        // FILE may be another name for standard output.
        notice(format_args!("iqr backup: saved {}", describe(&info)));
        info
    };
    if info.torn_tail {
        notice("iqr backup: the journal has a torn tail, which is left out; see iqr verify");
    }
    Ok(())
}

/// And no further, since the rest of a pipe may be long in coming.
fn read_up_to_name(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    while start.len() < 1 << 10
        && Hub::name_in_backup(&start).is_none()
        && input.take(16).read_to_end(&mut start)? != 0
    {}
    Ok(start)
}

pub fn restore(arguments: &Restore) -> Outcome {
    let location = Location::from_env()?;
    let failed = |cause| Failure::io(format_args!("read {}", arguments.file.display()), &cause);
    let mut input: Box<dyn Read> = match arguments.file.as_os_str() == "-" {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(&arguments.file).map_err(failed)?),
    };
    let start = read_up_to_name(&mut input).map_err(failed)?;
    // A queue manager's name need not follow IQR's rules.
    let own_name = Hub::name_in_backup(&start).filter(|name| *name == arguments.hub);
    let hub = own_name.map_or_else(|| existing_hub(Some(&arguments.hub)), Ok)?;
    let mut input = start.chain(input);
    if arguments.replace && location.hubs()?.contains(&hub) {
        let deed = || {
            Ok(format!(
                "replace hub {hub}, and lose every message that it has now"
            ))
        };
        arguments.consent.obtain(deed)?;
    }
    let progress = Progress::of_reading("Restoring");
    let options = RestoreOptions {
        replace: arguments.replace,
        group: arguments.group,
    };
    let info = Hub::restore(&location, &hub, &mut input, &options).map_err(|error| match error
        .kind()
    {
        ErrorKind::HubExists if !arguments.replace => {
            Failure::from(error).advise("--replace puts the backup in its place")
        }
        _ => error.into(),
    })?;
    drop(progress);
    notice(format_args!(
        "iqr restore: made hub {hub} from {}",
        describe(&info)
    ));
    if let Some(limit) = info.raised_limit {
        notice(super::screen::raised(limit));
    }
    if let (Some(group), Ok(None)) = (
        info.group,
        Hub::config(&location, &hub).map(|config| config.group),
    ) {
        notice(format_args!(
            "iqr restore: the original was shared with group {group}, and this one is private; see --group"
        ));
    }
    Ok(())
}
