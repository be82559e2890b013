//! `IQU`'s actions on a whole hub.

use std::time::Duration;

use clap::{Args, value_parser};
use iqr::ErrorKind;
use iqr::hub::{Hub, HubConfig, Location, Timestamp};
use iqr::vms::time;
use serde_json::{Value, json};

use super::actions_but;
use crate::accounts::{group_id, group_name};
use crate::commands::BLOCK_BYTES;
use crate::failure::{Failure, Outcome, notice};
use crate::human::hub_time;
use crate::output::Output;
use crate::{escape, report};

#[derive(Args, Default, PartialEq)]
#[group(skip)]
pub struct Settings {
    /// The limit on the container, in 512-byte blocks; 0 for none [default: 0]
    #[arg(long, value_name = "BLOCKS", conflicts_with_all = configuring())]
    fsize: Option<u32>,
    /// The limit on the region, in 512-byte blocks [default: 2097152]
    #[arg(long, value_name = "BLOCKS", conflicts_with_all = configuring())]
    msize: Option<u32>,
    /// The most queues [default: 65535]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..),
          conflicts_with_all = configuring())]
    regmaxmqd: Option<u32>,
    /// Has no effect: the container needs no cache of queues
    #[arg(long, value_name = "N", conflicts_with_all = configuring())]
    cchmaxmqd: Option<u32>,
    /// How much journaled work a power cut may undo, in exchange for speed [default: 0]
    #[arg(long, value_name = "MILLISECONDS", conflicts_with_all = configuring())]
    window: Option<u32>,
    /// With --create: let the members of a group use the hub
    #[arg(long, value_name = "NAME", value_parser = group_id,
          conflicts_with_all = actions_but(&["create"]))]
    group: Option<u32>,
}

fn configuring() -> impl Iterator<Item = &'static str> {
    actions_but(&["create", "install"])
}

impl Settings {
    pub fn applied_to(&self, old: &HubConfig) -> HubConfig {
        if self.cchmaxmqd.is_some() {
            notice("iqu: /CCHMAXMQD has no effect: the container needs no cache of queues");
        }
        let bytes = |blocks| u64::from(blocks) * BLOCK_BYTES;
        let milliseconds = |count: u32| Duration::from_millis(count.into());
        HubConfig {
            max_container_bytes: self.fsize.map_or(old.max_container_bytes, bytes),
            max_region_bytes: self.msize.map_or(old.max_region_bytes, bytes),
            max_queues: self.regmaxmqd.unwrap_or(old.max_queues),
            loss_window: self.window.map_or(old.loss_window, milliseconds),
            group: self.group.or(old.group),
        }
    }
}

pub fn create(location: &Location, hub: &str, settings: &Settings) -> Outcome {
    Ok(Hub::create(
        location,
        hub,
        &settings.applied_to(&HubConfig::default()),
    )?)
}

pub fn install(location: &Location, hub: &str, settings: &Settings) -> Outcome {
    let config = settings.applied_to(&Hub::config(location, hub)?);
    Hub::configure(location, hub, &config).map_err(|error| match error.kind() {
        ErrorKind::HubInUse => Failure::from(error).advise("see IQU /REMOVE"),
        _ => error.into(),
    })?;
    Hub::attach(location, hub)?;
    Ok(())
}

pub fn remove(location: &Location, hub: &str, erase: bool) -> Outcome {
    if erase {
        Hub::destroy(location, hub)?;
    } else if !Hub::remove_region(location, hub)? {
        notice(format_args!("iqu: hub {hub} had no region"));
    }
    Ok(())
}

pub fn delta_time(hub: &Hub, new_offset: Option<i64>) -> Outcome {
    if let Some(offset) = new_offset {
        return Ok(hub.set_time_offset(offset)?);
    }
    let offset = hub.time_offset();
    Output::standard()?.print(&format!(
        "Delta time: {}{}\nHub time:   {}\n",
        if offset < 0 { "-" } else { "" },
        time::format_delta(Duration::from_nanos(offset.unsigned_abs())),
        hub_time(hub.time_offset(), Timestamp::now()),
    ))
}

pub fn show(location: &Location, hubs: &[String], as_json: bool) -> Outcome {
    let mut output = Output::standard()?;
    if as_json {
        return output.print(&report::to_text(&to_json(location, hubs)?));
    }
    output.print(&format!(
        "IQR -- message queues for Linux\nVersion:    {}\nContainers: {}\nRegions:    {}\n",
        env!("CARGO_PKG_VERSION"),
        escape::path(&location.containers),
        escape::path(&location.regions),
    ))?;
    for hub in hubs {
        let settings = match Hub::config(location, hub) {
            Ok(config) => describe(&config),
            // Another user's hub must not hide the rest.
            Err(error) if hubs.len() > 1 => format!("  {}\n", escape::field(error.to_string())),
            Err(error) => return Err(error.into()),
        };
        output.print(&format!("\nHub {}\n{settings}", escape::field(hub)))?;
    }
    Ok(())
}

fn to_json(location: &Location, hubs: &[String]) -> Outcome<Value> {
    let hub = |hub: &String| match Hub::config(location, hub) {
        Ok(config) => Ok(json!({"name": hub, "settings": report::hub_settings(&config)})),
        Err(error) if hubs.len() > 1 => Ok(json!({"name": hub, "error": error.to_string()})),
        Err(error) => Err(error),
    };
    Ok(json!({
        "version": env!("CARGO_PKG_VERSION"),
        "containers": location.containers.to_string_lossy(),
        "regions": location.regions.to_string_lossy(),
        "hubs": hubs.iter().map(hub).collect::<iqr::Result<Value>>()?,
    }))
}

fn describe(config: &HubConfig) -> String {
    let or_none = |count: u64, unit| match count {
        0 => "none".to_owned(),
        _ => format!("{count} {unit}"),
    };
    let group = config.group.map_or("none".into(), group_name);
    let rows = [
        (
            "Container limit:",
            or_none(config.max_container_bytes / BLOCK_BYTES, "blocks"),
        ),
        (
            "Region limit:",
            or_none(config.max_region_bytes / BLOCK_BYTES, "blocks"),
        ),
        ("Queue limit:", config.max_queues.to_string()),
        (
            "Loss window:",
            or_none(config.loss_window.as_millis() as u64, "ms"),
        ),
        ("Group:", group),
    ];
    rows.map(|(label, value)| format!("  {label:17}{value}\n"))
        .concat()
}
