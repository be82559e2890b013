//! `iqr dmq show`: a group's queues and names.

use clap::Args;
use iqr::dmq::{
    Confirmation, DefinedQueue, Group, GroupId, Inventory, NameDefinition, QueueKind,
    number_in_name,
};
use iqr::hub::{Location, QueueInfo};
use serde_json::{Value, json};

use super::WhichGroup;
use crate::failure::Outcome;
use crate::report::{self, Style};
use crate::{escape, table};

/// Shows a group's queues and names
#[derive(Args)]
pub struct Show {
    #[command(flatten)]
    which: WhichGroup,
    #[command(flatten)]
    style: Style,
}

const QUEUE_TITLES: [&str; 10] = [
    "Number",
    "Name",
    "Hub queue",
    "Type",
    "Confirm",
    "Active",
    "MaxMsg",
    "MaxBytes",
    "Pending",
    "Attached",
];

pub fn run(show: &Show) -> Outcome {
    let id = show.which.id()?;
    let group = Group::attach(&Location::from_env()?, id)?.inventory()?;
    let permanent = group.queues.iter().map(|queue| permanent(queue, &group));
    let mut temporary = Vec::from_iter(group.hub_queues.values().filter_map(|queue| {
        let number = number_in_name(&queue.name)?;
        queue.config.temporary.then_some((number, queue))
    }));
    temporary.sort_by_key(|(number, _)| *number);
    let as_json = || to_json(id, &group, &temporary);
    let temporary = temporary.iter().map(|(number, queue)| {
        let cells = [&number.to_string(), "-", &queue.name, "temporary", "-", "-"];
        [cells.map(String::from).to_vec(), figures(queue)].concat()
    });
    show.style.print(as_json, || {
        format!(
            "Bus {} group {}, hub {}\nTemporary queues from {}, messages up to {} bytes\n\n{}\n{}",
            id.bus,
            id.group,
            id.hub_name(),
            group.profile.first_temporary,
            group.profile.max_message_bytes,
            table::of(&QUEUE_TITLES, permanent.chain(temporary)),
            table::of(&["Name", "Address", "Scope"], group.names.iter().map(name)),
        )
    })
}

fn to_json(id: GroupId, group: &Inventory, temporary: &[(u16, &QueueInfo)]) -> Value {
    let permanent = group.queues.iter().map(|queue| {
        let found = group.hub_queues.get(&queue.definition.hub_queue);
        json!({
            "number": queue.definition.number,
            "name": queue.name,
            "kind": kind(queue),
            "queue": found.map(|it| report::queue(it, None)),
        })
    });
    let temporary = temporary.iter().map(|(number, queue)| {
        json!({"number": number, "name": null, "kind": "temporary", "queue": report::queue(queue, None)})
    });
    let names = group
        .names
        .iter()
        .map(|it| json!({"name": it.name, "address": it.address.to_string(), "global": it.global}));
    json!({
        "bus": id.bus,
        "group": id.group,
        "hub": id.hub_name(),
        "queues": Value::from_iter(permanent.chain(temporary)),
        "names": Value::from_iter(names),
    })
}

fn kind(queue: &DefinedQueue) -> String {
    match (queue.definition.kind, queue.definition.owner) {
        (QueueKind::Primary, _) => "primary".into(),
        (QueueKind::Secondary, 0) => "secondary".into(),
        (QueueKind::Secondary, owner) => format!("secondary of {owner}"),
        (QueueKind::Multireader, _) => "multireader".into(),
    }
}

fn permanent(queue: &DefinedQueue, group: &Inventory) -> Vec<String> {
    let definition = &queue.definition;
    let confirmation = match definition.confirmation {
        Confirmation::AnyOrder => "EO",
        Confirmation::InOrder => "EI",
        Confirmation::Implicit => "II",
    };
    let active = match definition.permanently_active {
        true => "always",
        false => "attached",
    };
    let cells = vec![
        definition.number.to_string(),
        escape::field(&queue.name),
        escape::field(&definition.hub_queue),
        kind(queue),
        confirmation.into(),
        active.into(),
    ];
    let found = group.hub_queues.get(&definition.hub_queue);
    [cells, found.map_or_else(|| vec!["missing".into()], figures)].concat()
}

fn figures(queue: &QueueInfo) -> Vec<String> {
    let or_dash = |text: String| match text.as_str() {
        "" | "0" => "-".into(),
        _ => text,
    };
    let readers = queue
        .readers()
        .map(|c| format!("{}({})", escape::field(&c.process_name), c.process_id));
    vec![
        or_dash(queue.config.max_messages.to_string()),
        or_dash(queue.config.max_bytes.to_string()),
        queue.depth.to_string(),
        or_dash(Vec::from_iter(readers).join(" ")),
    ]
}

fn name(name: &NameDefinition) -> Vec<String> {
    let scope = if name.global { "bus" } else { "group" };
    let address = name.address.to_string();
    vec![escape::field(&name.name), address, scope.into()]
}
