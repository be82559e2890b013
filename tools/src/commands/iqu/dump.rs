//! `IQU /DUMP`: a command procedure that rebuilds a hub's definitions.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use iqr::hub::{Hub, HubConfig, QueueConfig, QueueInfo, Timestamp};
use iqr::mq::Manager;
use iqr::vms::{name, time};

use crate::accounts::group_name;
use crate::commands::BLOCK_BYTES;
use crate::failure::{Failure, Outcome, Status, notice};
use crate::human::hub_time;
use crate::input_file::read_within;
use crate::router::outgoing::is_side_queue;
use crate::{escape, output};

const HEADING: &str = "$! The definitions of hub";
const LINE_WIDTH: usize = 78;

/// A command that is being put together.
#[derive(Default)]
struct Line {
    qualifiers: Vec<String>,
    is_verbatim: bool,
}

impl Line {
    fn switch(&mut self, name: &str, is_on: bool) {
        self.qualifiers.extend(is_on.then(|| format!("/{name}")));
    }

    fn value(&mut self, name: &str, value: impl std::fmt::Display) {
        self.qualifiers.push(format!("/{name}={value}"));
    }

    fn unless_zero(&mut self, name: &str, value: impl Into<u64>) {
        match value.into() {
            0 => {}
            value => self.value(name, value),
        }
    }

    /// `separators` would end it where it stands.
    fn text(&mut self, text: &str, separators: &str) -> String {
        let escaped = escape::field(text).replace("''", "'\\x27");
        let hide = |it: char| match separators.contains(it) {
            true => format!("\\x{:02x}", it as u8),
            false => it.into(),
        };
        let escaped = String::from_iter(escaped.chars().map(hide));
        self.is_verbatim |= escaped != text;
        escaped
    }

    fn names(&mut self, qualifier: &str, queues: &[String]) {
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "_$".contains(it);
        let mut names = Vec::new();
        for queue in queues {
            self.is_verbatim |= name::queue(queue).ok().as_ref() != Some(queue);
            let text = self.text(queue, " ,()\"");
            names.push(match text.chars().all(is_plain) {
                true => text,
                false => format!("\"{text}\""),
            });
        }
        match qualifier {
            "REPLICATE" => self.value(qualifier, format_args!("({})", names.join(","))),
            _ => self.value(qualifier, names.concat()),
        }
    }

    fn finish(mut self, is_verbatim: bool) -> String {
        self.switch("VERBATIM", self.is_verbatim || is_verbatim);
        let (mut text, mut line) = (String::new(), String::from("$   IQU"));
        for word in self.qualifiers.iter().map(String::as_str).chain(["'HUB'"]) {
            if line.len() + word.len() + 3 > LINE_WIDTH && line.contains('/') {
                text += &(line + " -\n");
                line = " ".repeat(7);
            }
            line += &format!(" {word}");
        }
        text + &line + "\n"
    }
}

fn create(config: &HubConfig) -> Line {
    let mut line = Line::default();
    line.switch("CREATE", true);
    line.unless_zero("FSIZE", config.max_container_bytes.div_ceil(BLOCK_BYTES));
    line.value("MSIZE", config.max_region_bytes.div_ceil(BLOCK_BYTES));
    line.value("REGMAXMQD", config.max_queues);
    line.unless_zero("WINDOW", config.loss_window.as_millis() as u64);
    if let Some(group) = config.group {
        line.value("GROUP", format_args!("\"{}\"", group_name(group)));
    }
    line
}

fn add(queue: &QueueInfo, targets: &[String]) -> Line {
    let (mut line, config) = (Line::default(), &queue.config);
    line.names("ADD", std::slice::from_ref(&queue.name));
    line.value("LNGMAX", config.body_limit());
    line.unless_zero("CNTMAX", config.max_messages);
    line.unless_zero("BYTMAX", config.max_bytes);
    line.switch("JRN", config.journaled);
    line.switch("VOL", config.volatile);
    line.switch("NOACK", config.auto_acknowledge);
    line.switch("READER", config.reader_only);
    match config.max_readers {
        readers @ (1 | 2) => line.switch("DUAL", readers == 2),
        readers => line.value("MAXREADERS", readers),
    }
    if config.timed {
        expiry(&mut line, config);
    }
    if config.replicating {
        line.names("REPLICATE", targets);
    }
    if !config.description.is_empty() {
        let text = line.text(&config.description, "").replace('"', "\"\"");
        line.value("DESCRP", format_args!("\"{text}\""));
    }
    line
}

fn expiry(line: &mut Line, config: &QueueConfig) {
    let minutes = u32::try_from(config.stale_after.as_secs() / 60).unwrap_or(0);
    match Duration::from_mins(minutes.into()) == config.stale_after {
        true => line.value("EXPIRE", minutes),
        false => {
            let time = humantime::format_duration(config.stale_after);
            line.value("EXPIRE", format_args!("\"{time}\""));
        }
    }
}

/// Each queue comes after those that it needs.
fn queues(hub: &Hub, is_verbatim: bool) -> Outcome<String> {
    let mut queues = hub.queues()?;
    queues.retain(|it| !it.deleting && !it.config.temporary && !is_side_queue(&it.name));
    let (mut holding, mut replicating, mut limits) = (String::new(), String::new(), String::new());
    for queue in &queues {
        let (config, mut notes) = (&queue.config, String::new());
        let mut is_there = |other: &String| {
            let found = queues.binary_search_by(|it| it.name.cmp(other));
            let is_there = found.is_ok_and(|at| !queues[at].config.replicating);
            if !is_there {
                let (queue, other) = (escape::field(&queue.name), escape::field(other));
                let note = format!("queue {queue} names {other}, which is gone and is left out");
                notice(format_args!("iqu: {note}"));
                notes += &format!("$!  Note: {note}.\n");
            }
            is_there
        };
        let targets = Vec::from_iter(config.targets.iter().filter(|it| is_there(it)).cloned());
        if config.max_deliveries != 0 && is_there(&config.dead_letters) {
            let mut line = Line::default();
            line.names("MODIFY", std::slice::from_ref(&queue.name));
            line.value("TRYMAX", config.max_deliveries);
            line.names("SETASIDE", std::slice::from_ref(&config.dead_letters));
            limits += &line.finish(is_verbatim);
        }
        let section = if config.replicating {
            &mut replicating
        } else {
            &mut holding
        };
        *section += &(notes + &add(queue, &targets).finish(is_verbatim));
    }
    Ok(holding + &replicating + &limits)
}

pub fn procedure(hub: &Hub) -> Outcome<String> {
    let (name, offset) = (hub.name(), hub.time_offset());
    let is_verbatim = name::hub(name).ok().as_deref() != Some(name);
    let mut install = Line::default();
    install.switch("INSTALL", true);
    let mut install = install.finish(is_verbatim);
    if offset != 0 {
        let (mut line, sign) = (Line::default(), if offset < 0 { "-" } else { "" });
        let delta = time::format_delta(Duration::from_nanos(offset.unsigned_abs()));
        line.value("DTIME", format_args!("\"{sign}{}\"", delta.trim_start()));
        install += &line.finish(is_verbatim);
    }
    let mut text = format!(
        "{HEADING} {name}, as of {}. It has no messages.\n\
         $!\n\
         $! Run it with: iqu @FILE [P1 [P2]]\n\
         $!   P1  ALL (the default), CREATE, INSTALL or QUEUES\n\
         $!   P2  another name for the hub\n\
         $!\n",
        hub_time(offset, Timestamp::now()).trim_start(),
    );
    let left_out = [
        (
            name.starts_with(name::GROUP_HUB_PREFIX),
            "a MessageQ group's numbers and names are not in this; `iqr dmq load` rebuilds a group",
        ),
        (
            Manager::of(hub.clone()).has_definitions()?,
            "MQ's objects and attributes are not in this; `iqr backup` keeps them",
        ),
    ];
    for (_, note) in left_out.into_iter().filter(|(applies, _)| *applies) {
        notice(format_args!("iqu: {note}"));
        text += &format!("$! Note: {note}.\n$!\n");
    }
    text += &format!(
        "$ HUB = \"{name}\"\n\
         $ IF P2 .NES. \"\" THEN HUB = P2\n\
         $ IF P1 .EQS. \"\" THEN P1 = \"ALL\"\n"
    );
    let parts = [
        ("CREATE", create(&hub.info()?.config).finish(is_verbatim)),
        ("INSTALL", install),
        ("QUEUES", queues(hub, is_verbatim)?),
    ];
    for (part, lines) in parts {
        text += &format!(
            "$!\n$ IF P1 .EQS. \"ALL\" .OR. P1 .EQS. \"{part}\"\n$ THEN\n{lines}$ ENDIF\n"
        );
    }
    Ok(text + "$ EXIT\n")
}

/// An earlier one is replaced in one step. Any other file may be the only copy of something.
pub fn save(hub: &Hub, path: &Path) -> Outcome {
    let text = procedure(hub)?;
    if path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0)
        && !read_within(path, HEADING.len() as u64)
            .is_ok_and(|it| it.starts_with(HEADING.as_bytes()))
    {
        let cause = format!("{} exists, and IQU /DUMP did not write it", path.display());
        return Err(Failure::new(Status::Failed, cause));
    }
    let write = || -> io::Result<()> {
        if path.symlink_metadata().is_ok_and(|it| !it.is_file()) {
            return fs::write(path, &text);
        }
        let draft = path.with_added_extension(format!("{}.new", std::process::id()));
        let mut file = File::create_new(&draft)?;
        file.write_all(text.as_bytes())
            .and_then(|()| file.sync_all())
            .and_then(|()| fs::rename(&draft, path))
            .inspect_err(|_| drop(fs::remove_file(&draft)))?;
        output::sync_name(path)
    };
    write().map_err(|cause| Failure::io(format_args!("write {}", path.display()), &cause))
}
