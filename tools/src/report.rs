//! Hubs and queues as JSON, the same for every command. `docs/commands.md` lists the fields.

use clap::Args;
use iqr::hub::{
    ConnectionInfo, Glimpse, HubConfig, HubInfo, QueueInfo, QueueView, Role, Timestamp,
};
use serde_json::{Value, json};

use crate::failure::Outcome;
use crate::human::{elapsed, exact_time};
use crate::output::Output;

#[derive(Args)]
pub struct Style {
    /// Report in JSON
    #[arg(long)]
    pub json: bool,
}

impl Style {
    pub fn print(&self, json: impl FnOnce() -> Value, text: impl FnOnce() -> String) -> Outcome {
        self.print_either(|| to_text(&json()), text)
    }

    pub fn print_either(
        &self,
        json: impl FnOnce() -> String,
        text: impl FnOnce() -> String,
    ) -> Outcome {
        let report = if self.json { json() } else { text() };
        Output::standard()?.print(&report)
    }
}

pub fn to_text(value: &Value) -> String {
    crate::escape::json(&format!("{value:#}")) + "\n"
}

pub fn line(value: &Value) -> String {
    crate::escape::json(&value.to_string())
}

/// Null for none.
fn limit(value: impl Into<u64>) -> Option<u64> {
    Some(value.into()).filter(|&value| value != 0)
}

pub fn hub_settings(config: &HubConfig) -> Value {
    json!({
        "max_container_bytes": limit(config.max_container_bytes),
        "max_region_bytes": config.max_region_bytes,
        "max_queues": config.max_queues,
        "loss_window_seconds": config.loss_window.as_secs_f64(),
        "group": config.group,
    })
}

pub fn hub(info: &HubInfo) -> Value {
    json!({
        "name": info.name,
        "state": "installed",
        "installed": exact_time(info.installed),
        "container": info.container.to_string_lossy(),
        "region": info.region.to_string_lossy(),
        "container_bytes": info.container_bytes,
        "container_live_bytes": info.container_live_bytes,
        "region_used_bytes": info.region_used_bytes,
        "settings": hub_settings(&info.config),
    })
}

fn connection(connection: &ConnectionInfo) -> Value {
    let mut object = json!({"pid": connection.process_id, "process": connection.process_name});
    if connection.role != Role::Writer {
        object["held"] = connection.held.into();
    }
    object
}

pub fn queue(info: &QueueInfo, oldest: Option<&Glimpse>) -> Value {
    let (config, time) = (&info.config, |time: Option<Timestamp>| time.map(exact_time));
    let oldest = oldest.map(|oldest| {
        let header = &oldest.message.header;
        json!({
            "sequence": header.sequence,
            "age_seconds": elapsed(header.written).as_millis() as f64 / 1e3,
            "deliveries": header.deliveries,
            "held": oldest.is_held,
        })
    });
    let expires = config.timed && !config.stale_after.is_zero();
    json!({
        "name": info.name,
        "messages": info.depth,
        "bytes": info.bytes,
        "held": info.held(),
        "oldest": oldest,
        "written": info.written,
        "read": info.read,
        "lost": info.lost,
        "last_write": time(info.last_write),
        "last_read": time(info.last_read),
        "last_acknowledge": time(info.last_acknowledge),
        "readers": Vec::from_iter(info.readers().map(connection)),
        "writers": Vec::from_iter(info.writers().map(connection)),
        "deleting": info.deleting,
        "settings": {
            "description": config.description,
            "journaled": config.journaled,
            "volatile": config.volatile,
            "reader_only": config.reader_only,
            "auto_acknowledge": config.auto_acknowledge,
            "temporary": config.temporary,
            "max_messages": limit(config.max_messages),
            "max_bytes": limit(config.max_bytes),
            "max_length": limit(config.max_message_bytes),
            "max_readers": limit(config.max_readers),
            "max_deliveries": limit(config.max_deliveries),
            "dead_letters": (config.max_deliveries != 0).then_some(&config.dead_letters),
            "expire_seconds": expires.then_some(config.stale_after.as_secs_f64()),
            "replicate_to": config.replicating.then_some(&config.targets),
        },
    })
}

/// As text, with a queue on each line: as one value, a large hub would take hundreds of megabytes.
pub fn hub_with_queues<'q>(
    info: &HubInfo,
    queues: impl IntoIterator<Item = &'q QueueView>,
) -> String {
    let mut text = line(&hub(info));
    text.pop();
    text += ",\"queues\":[";
    for (at, each) in queues.into_iter().enumerate() {
        text += if at == 0 { "\n" } else { ",\n" };
        text += &line(&queue(&each.info, each.oldest.as_ref()));
    }
    text + "\n]}\n"
}
