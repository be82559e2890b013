//! The hub and the backup of each format still open, with every field as it was.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use iqr::hub::{Hub, Message, QueueInfo};

use crate::installation::{Linking, quietly, source};
use crate::sandbox::Sandbox;
use crate::{mqi, pams, services};

/// MessageQ's bus 1, group 1.
pub const HUB: &str = "DMQ_1_1";
pub const SERVER_HUB: &str = "CMLQUEUE";

pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for file in fs::read_dir(from).unwrap().map(Result::unwrap) {
        fs::write(to.join(file.file_name()), fs::read(file.path()).unwrap()).unwrap();
    }
}

/// Each field is named, so that a new one in the library changes nothing here.
macro_rules! fields {
    ($of:expr; $($field:ident)*) => {
        [$(format!("{}={:?}", stringify!($field), $of.$field)),*].join(" ")
    };
}

fn describe_queue(queue: &QueueInfo) -> String {
    let settings = fields!(queue.config; description max_messages max_bytes max_message_bytes max_readers journaled
        volatile timed stale_after reader_only auto_acknowledge temporary replicating targets);
    format!(
        "queue {}\n  {settings}\n",
        fields!(queue; name id depth bytes last_sequence)
    )
}

fn describe_message(message: &Message) -> String {
    let (header, properties) = (message.header, message.properties());
    let times = [
        Some(header.written),
        properties.first_written,
        properties.expires,
    ]
    .map(|time| time.map(|time| time.0));
    format!(
        "  message {} times={times:?}\n    {}\n    body \"{}\"\n",
        fields!(header; sequence epoch priority durable pinned recovered deliveries),
        fields!(properties; source_node destination_node message_type message_id correlation_id reply_to tag tagged reason origin),
        message.body.escape_ascii()
    )
}

pub fn listing(hub: &Hub) -> String {
    let settings = fields!(hub.info().unwrap().config; max_container_bytes max_region_bytes max_queues loss_window);
    let mut text = format!("hub {settings} time_offset={}\n", hub.time_offset());
    for (key, value) in hub.entries(b"").unwrap() {
        text += &format!(
            "value \"{}\" \"{}\"\n",
            key.escape_ascii(),
            value.escape_ascii()
        );
    }
    for queue in hub.queues().unwrap() {
        text += &describe_queue(&queue);
        if !queue.config.replicating {
            let mut browser = hub.browser(&queue.name).unwrap();
            text.extend(std::iter::from_fn(|| {
                Some(describe_message(&browser.next_message().unwrap()?))
            }));
        }
    }
    text
}

fn formats() -> Vec<PathBuf> {
    let folders = (1..).map(|version| source(&format!("release/format-{version}")));
    folders.take_while(|folder| folder.exists()).collect()
}

fn restore(sandbox: &Sandbox, backup: &Path, hub: &str) {
    let mut iqr = sandbox.command_with_tools("iqr");
    let restored = iqr.arg("restore").arg(backup).arg(hub).output().unwrap();
    assert!(restored.status.success(), "{restored:?}");
}

fn assert_as_released(sandbox: &Sandbox, format: &Path) {
    quietly(pams::command(sandbox, "iqr").args(["verify", HUB]));
    let (found, released) = (
        listing(&Hub::attach(sandbox.location(), HUB).unwrap()),
        fs::read_to_string(format.join("contents.txt")).unwrap(),
    );
    for (found, released) in found.lines().zip(released.lines()) {
        assert_eq!(found, released);
    }
    assert_eq!(found.lines().count(), released.lines().count());
    quietly(&mut pams::command(
        sandbox,
        pams::build(sandbox, "release", Linking::Shared),
    ));
}

#[test]
fn each_released_container_and_backup_opens() {
    for format in formats() {
        let sandbox = Sandbox::new();
        copy_folder(
            &format.join("container"),
            &sandbox.location().containers.join(HUB),
        );
        assert_as_released(&sandbox, &format);

        let sandbox = Sandbox::new();
        restore(&sandbox, &format.join("backup"), HUB);
        assert_as_released(&sandbox, &format);
    }
}

#[test]
fn each_released_queue_manager_opens() {
    for format in formats() {
        let sandbox = Sandbox::new();
        restore(&sandbox, &format.join("mq-backup"), "STORED");
        quietly(&mut sandbox.command_with_tools(mqi::build(&sandbox, "release", Linking::Shared)));
    }
}

#[test]
fn each_released_hub_of_a_queue_server_opens() {
    for format in formats() {
        let sandbox = Sandbox::new();
        restore(&sandbox, &format.join("server-backup"), SERVER_HUB);
        let program = services::build(&sandbox, "release", Linking::Shared);
        quietly(&mut sandbox.command_with_tools(program));
    }
}

#[test]
fn the_formats_that_this_build_writes_have_been_recorded() {
    let (sandbox, mut backup) = (Sandbox::new(), Vec::new());
    Hub::backup(sandbox.location(), "TEST", &mut backup).unwrap();
    let manifest = fs::read(sandbox.location().containers.join("TEST/manifest")).unwrap();
    for (written, file) in [(manifest, "container/manifest"), (backup, "backup")] {
        assert_eq!(
            written[..12],
            fs::read(formats().last().unwrap().join(file)).unwrap()[..12]
        );
    }
}

/// Read by the tables of `docs/format.md`, so that the test above is known to cover them.
#[test]
fn the_first_container_has_every_feature() {
    let number = |bytes: &[u8], at: usize, size| {
        bytes[at..at + size]
            .iter()
            .rev()
            .fold(0, |sum, &byte| sum << 8 | usize::from(byte))
    };
    let mut seen = BTreeSet::new();
    for file in fs::read_dir(formats()[0].join("container")).unwrap() {
        let bytes = fs::read(file.unwrap().path()).unwrap();
        let mut rest = bytes
            .strip_prefix(b"IQRLOG")
            .map_or(&[][..], |_| &bytes[32..]);
        seen.extend((bytes.len() > 16 << 10).then_some(("enlarged", 0)));
        while rest.starts_with(b"IQRr") {
            let length = number(rest, 4, 4);
            let mut contents = &rest[24..24 + length];
            seen.insert(("operation", contents.first().map_or(0, |&kind| kind.into())));
            while let Some(&kind) = contents.first() {
                let size = [44, 44, 24, 24, 8][usize::from(kind) - 1];
                let (properties_bytes, body_bytes) = if kind <= 2 {
                    (number(contents, 2, 2), number(contents, 4, 4))
                } else {
                    (0, 0)
                };
                let (mut properties, body) =
                    contents[size..][..properties_bytes + body_bytes].split_at(properties_bytes);
                let mut space = (kind <= 2 && number(contents, 8, 8) == 1).then_some(0);
                while let Some(&code) = properties.first() {
                    seen.insert(("property", code.into()));
                    space = space.map(|space| {
                        if code == 3 {
                            number(properties, 3, 2)
                        } else {
                            space
                        }
                    });
                    properties = &properties[3 + number(properties, 1, 2)..];
                }
                seen.extend(space.map(|space| ("space", space)));
                seen.extend(
                    (0..7)
                        .filter(|bit| space == Some(1) && body[12] >> bit & 1 == 1)
                        .map(|bit| ("flag", 1 << bit)),
                );
                seen.insert(("operation", kind.into()));
                contents = &contents[size + properties_bytes + body_bytes..];
            }
            rest = &rest[(24 + length).next_multiple_of(8)..];
        }
    }
    let mut wanted = BTreeSet::from([("enlarged", 0)]);
    wanted.extend((0..=5).map(|kind| ("operation", kind)));
    wanted.extend((1..=12).map(|code| ("property", code)));
    wanted.extend((0..=2).map(|space| ("space", space)));
    wanted.extend([1, 2, 4, 8, 16, 64].map(|flag| ("flag", flag)));
    assert_eq!(seen, wanted);
    let contents = fs::read_to_string(formats()[0].join("contents.txt")).unwrap();
    for key in ["profile", "queue/", "name/", "stored/", "forwarded/"] {
        assert!(contents.contains(&format!("value \"dmq/{key}")), "{key}");
    }
}
