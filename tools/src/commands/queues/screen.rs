//! Queues, for people.

use iqr::hub::{ConnectionInfo, QueueView, Timestamp, View};

use crate::escape::field;
use crate::human::{self, counted, elapsed, hub_time};
use crate::table;
use crate::watch::describe;

pub fn list(queues: &[QueueView]) -> String {
    let row = |queue: &QueueView| {
        let info = &queue.info;
        vec![
            field(&info.name),
            info.depth.to_string(),
            describe::limit(info.config.max_messages),
            info.held().to_string(),
            human::bytes(info.bytes),
            describe::age(queue),
            info.lost.to_string(),
            info.writers().count().to_string(),
            describe::readers(info),
            describe::kind(info),
        ]
    };
    let titles = [
        "Queue",
        ">Messages",
        ">Limit",
        ">Held",
        ">Size",
        ">Oldest",
        ">Lost",
        ">Writers",
        "Readers",
        "Kind",
    ];
    table::of(&titles, queues.iter().map(row))
}

pub fn details(view: &View, queue: &QueueView) -> String {
    table::of_fields(&fields(view, queue))
}

pub fn fields(view: &View, queue: &QueueView) -> Vec<(&'static str, String)> {
    let (info, config) = (&queue.info, &queue.info.config);
    let last = |moment: Option<Timestamp>| match moment {
        Some(at) => format!(
            ", last at {} ({} ago)",
            hub_time(view.time_offset, at).trim_start(),
            human::duration(elapsed(at))
        ),
        None => String::new(),
    };
    let limit = |limit: u64| describe::limit(limit).replace('-', "no limit");
    let oldest = queue.oldest.as_ref().map_or("-".into(), |oldest| {
        let header = &oldest.message.header;
        let (sequence, reads) = (header.sequence, counted(header.deliveries, "time"));
        let held = if oldest.is_held { ", and held now" } else { "" };
        format!(
            "message {sequence}, {} old, read {reads}{held}",
            describe::age(queue)
        )
    });
    let mut fields = vec![
        (
            "Queue",
            format!("{} on hub {}", field(&info.name), view.hub.name),
        ),
        ("Description", field(&config.description)),
        ("Kind", describe::kind(info)),
        (
            "Messages",
            format!("{}, in {}", info.depth, human::bytes(info.bytes)),
        ),
        ("Oldest", oldest),
        (
            "Written",
            format!("{}{}", info.written, last(info.last_write)),
        ),
        ("Read", format!("{}{}", info.read, last(info.last_read))),
        ("Lost", info.lost.to_string()),
        ("Max messages", limit(config.max_messages)),
        ("Max bytes", limit(config.max_bytes)),
        ("Max length", limit(config.max_message_bytes)),
        ("Max readers", limit(config.max_readers.into())),
        ("Max deliveries", limit(config.max_deliveries.into())),
        ("Dead letters", field(&config.dead_letters)),
    ];
    let holding = |it: &ConnectionInfo| format!("{}, holding {}", describe::process(it), it.held);
    fields.extend(info.readers().map(|reader| ("Reader", holding(reader))));
    fields.extend(
        info.writers()
            .map(|writer| ("Writer", describe::process(writer))),
    );
    fields.retain(|(_, value)| !value.is_empty());
    fields
}
