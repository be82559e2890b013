//! `iqr hubs`, `create` and `destroy`.

use std::time::Duration;

use clap::Parser;
use iqr::ErrorKind;
use iqr::hub::{Hub, HubConfig, Location, Onlooker};
use serde_json::Value;

use crate::accounts::group_id;
use crate::ask::Consent;
use crate::commands::names::{existing_hub, hub_name};
use crate::failure::{Outcome, notice};
use crate::human::{self, counted};
use crate::report::Style;
use crate::syntax::{sizes, times};
use crate::watch::{State, WatchedHub, Watcher};
use crate::{escape, table};

/// Lists the hubs in the folder $IQR_QQQQ
#[derive(Parser)]
pub struct Hubs {
    #[command(flatten)]
    style: Style,
}

/// Makes a hub
#[derive(Parser)]
pub struct Create {
    /// Up to 8 characters [default: $IQRHUB]
    hub: Option<String>,
    /// The limit on its journal, such as 10G [default: none]
    #[arg(long, value_name = "SIZE", value_parser = sizes::bytes)]
    max_disk: Option<u64>,
    /// The limit on its shared memory [default: 1G]
    #[arg(long, value_name = "SIZE", value_parser = sizes::bytes)]
    max_memory: Option<u64>,
    /// How much journaled work a power cut may undo, in exchange for speed, such as 50ms [default: none]
    #[arg(long, value_name = "TIME", value_parser = times::length)]
    loss_window: Option<Duration>,
    /// Let the members of a group use it
    #[arg(long, value_name = "NAME", value_parser = group_id)]
    group: Option<u32>,
}

/// Deletes a hub, with every queue and message
#[derive(Parser)]
pub struct Destroy {
    /// The hub, which must be named here
    hub: String,
    #[command(flatten)]
    consent: Consent,
}

pub fn hubs(hubs: &Hubs) -> Outcome {
    let mut watcher = Watcher::new(Vec::new())?;
    watcher.look()?;
    let row = |hub: &WatchedHub| {
        let figures = match &hub.state {
            State::Installed(view) => vec![
                view.queues.len().to_string(),
                hub.depth().to_string(),
                human::bytes(view.hub.container_bytes),
                human::bytes(view.hub.region_used_bytes),
            ],
            _ => vec!["-".into(); 4],
        };
        [vec![hub.name.clone()], figures, vec![hub.state.describe()]].concat()
    };
    hubs.style.print(
        || Value::from_iter(watcher.hubs.iter().map(WatchedHub::to_json)),
        || match watcher.hubs.is_empty() {
            true => format!(
                "There is no hub in {}; `iqr create` makes one.\n",
                escape::path(&watcher.location.containers)
            ),
            false => table::of(
                &["Hub", ">Queues", ">Messages", ">Disk", ">Memory", "State"],
                watcher.hubs.iter().map(row),
            ),
        },
    )
}

pub fn create(create: &Create) -> Outcome {
    let (location, hub) = (Location::from_env()?, hub_name(create.hub.as_deref())?);
    let usual = HubConfig::default();
    let config = HubConfig {
        max_container_bytes: create.max_disk.unwrap_or(usual.max_container_bytes),
        max_region_bytes: create.max_memory.unwrap_or(usual.max_region_bytes),
        loss_window: create.loss_window.unwrap_or(usual.loss_window),
        group: create.group,
        ..usual
    };
    Hub::create(&location, &hub, &config)?;
    let folder = location.containers.display();
    notice(format_args!("Made hub {hub} in {folder}"));
    Ok(())
}

pub fn destroy(destroy: &Destroy) -> Outcome {
    let (location, hub) = (Location::from_env()?, existing_hub(Some(&destroy.hub))?);
    destroy.consent.obtain(|| {
        let contents = match Onlooker::new(&location, &hub)?.look() {
            Ok(Some(view)) => {
                let depth = view.queues.iter().map(|it| it.info.depth);
                let messages = counted(depth.fold(0, u64::saturating_add), "message");
                format!("{} and {messages}", counted(view.queues.len(), "queue"))
            }
            Err(error) if error.kind() == ErrorKind::HubNotFound => return Err(error.into()),
            _ => "every queue and message".into(),
        };
        Ok(format!("delete hub {hub}, with {contents}"))
    })?;
    Ok(Hub::destroy(&location, &hub)?)
}
