//! `iqr dmq load`: defines a group from its initialization file.

use std::path::PathBuf;

use clap::Args;
use iqr::ErrorKind;
use iqr::dmq::{Group, Inventory, Plan, Step, forward_stored};
use iqr::hub::Location;

use super::{WhichGroup, file};
use crate::escape;
use crate::failure::{Failure, Outcome, Status, notice};
use crate::human::counted;
use crate::output::Output;
use crate::text_file;

/// Defines a group's queues and names from its initialization file
#[derive(Args)]
pub struct Load {
    /// Say what would change, and change nothing
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    which: WhichGroup,
    /// group.init or DMQ$INIT.TXT; - is standard input
    file: PathBuf,
}

pub fn run(load: &Load) -> Outcome {
    let id = load.which.id()?;
    let (wanted, remarks) = file::read(&text_file::read(&load.file)?, id.group);
    let refused = text_file::report_remarks(&load.file, &remarks);
    let nothing_done = |cause| Failure::new(Status::Failed, cause).advise("nothing was changed");
    if refused > 0 {
        return Err(nothing_done(format!(
            "{} refused",
            counted(refused, "line")
        )));
    }
    let wanted = wanted.ok_or_else(|| {
        let file = load.file.display();
        nothing_done(format!("{file} has no %PROFILE, %QCT or %GNT section"))
    })?;

    let location = Location::from_env()?;
    let plan = if load.check {
        match Group::attach(&location, id) {
            Err(error) if error.kind() == ErrorKind::HubNotFound => Inventory::default(),
            group => group?.inventory()?,
        }
        .plan(&wanted)?
    } else {
        Group::attach_or_create(&location, id)?.define(&wanted)?
    };
    Output::standard()?.print(&format!(
        "{}{} bus {} group {}, hub {}: {}, {}\n",
        changes(&plan),
        if load.check { "Would load" } else { "Loaded" },
        id.bus,
        id.group,
        id.hub_name(),
        counted(wanted.queues.len(), "queue"),
        counted(wanted.names.len(), "name"),
    ))?;
    if load.check {
        return Ok(());
    }
    let forwarded = forward_stored(&location, id.bus).map_err(|error| {
        Failure::from(error).advise("the group is loaded, but stored messages may still wait")
    })?;
    for refusal in &forwarded.refusals {
        notice(format_args!("iqr dmq: {refusal}"));
    }
    if forwarded.messages > 0 {
        let messages = counted(forwarded.messages, "stored message");
        Output::standard()?.print(&format!("Forwarded {messages}\n"))?;
    }
    Ok(())
}

fn changes(plan: &Plan<'_>) -> String {
    let changed = plan.steps.iter().filter(|step| step.changes_anything());
    let left = plan.left.iter().map(|(queue, messages)| {
        format!(
            "{} {}: not in the file; hub queue {} stays, with {}\n",
            queue.definition.number,
            queue.name,
            queue.definition.hub_queue,
            counted(*messages, "message")
        )
    });
    escape::prose(&changed.map(change).chain(left).collect::<String>())
}

fn change(step: &Step<'_>) -> String {
    let (number, name) = (step.wanted.number, &step.wanted.name);
    let mut what = match &step.was {
        Some(was) if was.definition.number != number => {
            format!("renumbered from {}", was.definition.number)
        }
        Some(was) if was.name != *name && !was.name.is_empty() => {
            format!("renamed from {}", was.name)
        }
        Some(_) => "changed".into(),
        None => "added".into(),
    };
    if step.hub_queue != *name {
        what += &format!("; hub queue {}", step.hub_queue);
    }
    if let Some(found) = step.found.as_ref().filter(|found| found.depth > 0) {
        what += &format!("; keeps {}", counted(found.depth, "message"));
    }
    format!("{number} {name}: {what}\n")
}
