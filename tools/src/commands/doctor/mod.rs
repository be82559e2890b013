//! `iqr doctor`: one look at everything that keeps messages from getting through.

mod machine;
mod permissions;

use std::thread;
use std::time::Duration;

use clap::Parser;
use iqr::hub::{HeldLock, Hub, Location, RegionCheck, Severity, View};
use serde_json::{Value, json};

use crate::escape::{self, field};
use crate::failure::{Failure, Outcome, Status};
use crate::human::counted;
use crate::progress::Progress;
use crate::report::Style;
use crate::watch::findings::{self, Finding, Level, lock_name};
use crate::watch::routers::Router;
use crate::watch::{Scope, State, WatchedHub, Watcher};

/// A lock that one process has at every one of so many looks, with nothing moving, is stuck.
const LOCK_LOOKS: u32 = 20;
const LOCK_PAUSE: Duration = Duration::from_millis(100);

/// Checks permissions, space, stuck readers and routes, and says what to do
#[derive(Parser)]
#[command(after_help = "\
It changes nothing, and works on a hub that hangs.

Exit status: 0 no problem, though there may be warnings; 9 a problem; 1 or 2 it could not look.")]
pub struct Doctor {
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    style: Style,
}

pub fn run(doctor: &Doctor) -> Outcome {
    let (mut watcher, mut routers) = (doctor.scope.watcher()?, doctor.scope.routers.find()?);
    thread::scope(|scope| {
        for router in &mut routers {
            scope.spawn(|| router.ask());
        }
    });
    let mut found = Vec::new();
    if let Err(error) = watcher.look() {
        let advice = "Set IQR_QQQQ to the folder of hubs, and run this as a user who may list it.";
        found.push(Finding::new(
            Level::Problem,
            "folder",
            field(error.to_string()),
            advice,
        ));
    }
    found.extend(findings::all(&watcher, &routers, doctor.scope.overdue));
    found.extend(machine::check(&watcher, !doctor.scope.names_hubs()));
    for hub in &mut watcher.hubs {
        let more = [
            permissions::check(&watcher.location, hub),
            stuck_locks(hub),
            journal(&watcher.location, hub),
        ];
        let is_closed = more[0].iter().any(|it| it.check == "no-access");
        found.retain(|it| {
            !(is_closed && it.check == "unreadable" && it.hub.as_ref() == Some(&hub.name))
        });
        found.extend(more.into_iter().flatten().map(|it| it.of_hub(&hub.name)));
    }
    found.sort_by_key(|finding| finding.level);
    let problems = found.iter().filter(|it| it.level == Level::Problem).count();
    doctor.style.print(
        || {
            json!({
                "healthy": problems == 0,
                "hubs": Value::from_iter(watcher.hubs.iter().map(WatchedHub::to_json)),
                "findings": Value::from_iter(found.iter().map(Finding::to_json)),
            })
        },
        || screen(&watcher, &routers, &found, problems),
    )?;
    match problems {
        0 => Ok(()),
        _ => Err(Failure::new(Status::Unwell, "")),
    }
}

fn screen(watcher: &Watcher, routers: &[Router], found: &[Finding], problems: usize) -> String {
    let mut text = String::from_iter(found.iter().map(|finding| format!("{finding}\n\n")));
    let queues: usize = watcher.hubs.iter().map(|hub| hub.queues().len()).sum();
    text += &format!(
        "Checked {} in {}, with {}, and {}: {}, {}.\n",
        counted(watcher.hubs.len(), "hub"),
        escape::path(&watcher.location.containers),
        counted(queues, "queue"),
        counted(routers.len(), "router"),
        counted(problems, "problem"),
        counted(found.len() - problems, "warning"),
    );
    for hub in watcher
        .hubs
        .iter()
        .filter(|it| matches!(it.state, State::NotInstalled))
    {
        let name = &hub.name;
        text += &format!(
            "Hub {name} is not installed, so its queues were not seen; `iqr list --hub {name}` installs it.\n"
        );
    }
    text
}

/// Damage may be why a hub is not installed, and then reading its journal slows nobody.
fn journal(location: &Location, hub: &WatchedHub) -> Vec<Finding> {
    if !matches!(hub.state, State::NotInstalled) {
        return Vec::new();
    }
    let _progress = Progress::of_reading("Checking a journal");
    let verified = Hub::verify(location, &hub.name, RegionCheck::IfIdle);
    let is_damaged = verified.is_ok_and(|it| it.worst() == Some(Severity::Damage));
    let advice = format!(
        "`iqr verify {}` says what is gone, and `iqr salvage` saves the rest.",
        hub.name
    );
    let text = "its journal is damaged, so no program can attach".into();
    Vec::from_iter(is_damaged.then(|| Finding::new(Level::Problem, "damaged", text, advice)))
}

/// Those of a process that is not seen to be stopped: one in another container, or hung on the disk.
fn stuck_locks(hub: &mut WatchedHub) -> Vec<Finding> {
    let traffic = |view: &View, lock: &HeldLock| {
        let theirs = view.queues.iter().map(|queue| &queue.info);
        let theirs = theirs.filter(|it| lock.queue.as_ref().is_none_or(|name| *name == it.name));
        theirs.fold(0, |sum: u64, it| match lock.guards {
            "readers" => sum.wrapping_add(it.read),
            "writers" => sum.wrapping_add(it.written),
            _ if it.config.journaled => sum.wrapping_add(it.written).wrapping_add(it.read),
            _ => sum,
        })
    };
    let Some(view) = hub
        .view()
        .filter(|it| findings::stalls(it).next().is_none())
    else {
        return Vec::new();
    };
    let mut held = Vec::from_iter(view.locks.iter().map(|it| (it.clone(), traffic(view, it))));
    for _ in 0..LOCK_LOOKS {
        if held.is_empty() {
            break;
        }
        thread::sleep(LOCK_PAUSE);
        let Ok(Some(view)) = hub.onlooker.look() else {
            return Vec::new();
        };
        held.retain(|(lock, before)| view.locks.contains(lock) && traffic(&view, lock) == *before);
    }
    held.dedup_by_key(|(lock, _)| lock.process_id);
    let finding = |(lock, _): (HeldLock, u64)| {
        let (id, name) = (lock.process_id, field(&lock.process_name));
        let text = format!(
            "{name} ({id}) has held {} for two seconds",
            lock_name(&lock)
        );
        let advice = "It may be frozen, or waiting for a slow or failing disk; see dmesg. Ending it loses no message.";
        Finding::new(Level::Problem, "stalled", text, advice)
    };
    held.into_iter().map(finding).collect()
}
