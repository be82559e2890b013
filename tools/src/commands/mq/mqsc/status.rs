//! DISPLAY QSTATUS and QMSTATUS, and PING QMGR.

use iqr::hub::{ConnectionInfo, QueueInfo, Role, Timestamp};
use iqr::mq::{Family, Manager, Object, State};

use super::Session;
use super::command::Command;
use super::display::matching;
use super::fault::{Answer, Fault};
use super::selection::Showing::{self, Always, OnRequest, Usually};
use super::selection::{Field, Selection, generic_name};
use crate::human::{elapsed, exact_time};

const QUEUE_KEYWORDS: &[&str] = &[
    "QUEUE", "TYPE", "CURDEPTH", "IPPROCS", "LGETDATE", "LGETTIME", "LPUTDATE", "LPUTTIME",
    "MEDIALOG", "MONQ", "MSGAGE", "OPPROCS", "QTIME", "UNCOM",
];
const HANDLE_KEYWORDS: &[&str] = &[
    "QUEUE", "TYPE", "APPLTAG", "APPLTYPE", "CHANNEL", "CONNAME", "INPUT", "OUTPUT", "PID",
    "USERID",
];

/// `2026-12-31` and `11.07.33`, in UTC.
pub fn date_and_time(moment: Option<Timestamp>) -> [String; 2] {
    moment
        .map(exact_time)
        .map_or_else(Default::default, |text| {
            [text[..10].into(), text[11..19].replace(':', ".")]
        })
}

/// In seconds.
fn oldest_age(manager: &Manager, queue: &QueueInfo) -> iqr::Result<u64> {
    if queue.depth == 0 {
        return Ok(0);
    }
    let written = manager
        .hub()
        .browser(&queue.name)?
        .next_with(|it| Ok(it.header().written))?;
    Ok(written.map_or(0, |it| elapsed(it).as_secs()))
}

fn queue_fields(object: &Object, queue: &QueueInfo, age: u64, showing: Showing) -> Vec<Field> {
    let count = |keyword, showing| Field::number(keyword, object.number(keyword), showing);
    let [get_date, get_time] = date_and_time(queue.last_read);
    let [put_date, put_time] = date_and_time(queue.last_write);
    let uncommitted = match queue.uncommitted() {
        0 => Field::text("UNCOM", "NO", showing),
        count => Field::text("UNCOM", count.to_string(), showing),
    };
    vec![
        Field::text("QUEUE", &object.name, Always),
        Field::text("TYPE", "QUEUE", Always),
        count("CURDEPTH", Always),
        count("IPPROCS", showing),
        Field::text("LGETDATE", get_date, showing),
        Field::text("LGETTIME", get_time, showing),
        Field::text("LPUTDATE", put_date, showing),
        Field::text("LPUTTIME", put_time, showing),
        Field::text("MEDIALOG", "", showing),
        Field::text("MONQ", "OFF", showing),
        Field::number("MSGAGE", age, showing),
        count("OPPROCS", showing),
        Field::text("QTIME", " , ", showing),
        uncommitted,
    ]
}

fn handle_fields(queue: &str, handle: &ConnectionInfo) -> Vec<Field> {
    let (input, output) = match handle.role {
        Role::Writer => ("NO", "YES"),
        Role::Reader { .. } => ("SHARED", "NO"),
    };
    vec![
        Field::text("QUEUE", queue, Always),
        Field::text("TYPE", "HANDLE", Always),
        Field::text("APPLTAG", &handle.process_name, Usually),
        Field::text("APPLTYPE", "USER", Usually),
        Field::text("CHANNEL", "", OnRequest),
        Field::text("CONNAME", "", OnRequest),
        Field::text("INPUT", input, Usually),
        Field::text("OUTPUT", output, Usually),
        Field::number("PID", handle.process_id, Usually),
        Field::text("USERID", "", OnRequest),
    ]
}

pub fn queues(session: &mut Session, mut command: Command) -> Answer {
    const HEADING: &str = "AMQ8450I: Display queue status details.";
    let pattern = generic_name(&command)?;
    let shows_handles = command.take_choice("TYPE", &["QUEUE", "HANDLE"])? == Some("HANDLE");
    let opened_for = command.take_choice("OPENTYPE", &["ALL", "INPUT", "OUTPUT"])?;
    let shows_all = command.take_flag("MONITOR")?;
    let keywords = if shows_handles {
        HANDLE_KEYWORDS
    } else {
        QUEUE_KEYWORDS
    };
    let selection = Selection::take(&mut command, |it| keywords.contains(&it))?;
    let showing = if shows_all {
        Always
    } else if pattern.ends_with('*') {
        OnRequest
    } else {
        Usually
    };

    let (manager, mut is_found) = (session.manager()?, false);
    for object in matching(&manager, Family::Queue, &pattern)? {
        let Some(queue) = &object.queue else { continue };
        let mut show = |fields: Vec<Field>| selection.show(&mut session.reply, HEADING, &fields);
        if !shows_handles {
            let age = oldest_age(&manager, queue)?;
            is_found |= show(queue_fields(&object, queue, age, showing))?;
            continue;
        }
        for handle in &queue.connections {
            let other_use = if handle.role == Role::Writer {
                "INPUT"
            } else {
                "OUTPUT"
            };
            if opened_for != Some(other_use) {
                is_found |= show(handle_fields(&object.name, handle))?;
            }
        }
    }
    let heading = "AMQ8565E: Queue status not found.";
    let cause = format!(
        "no {} matches {pattern}",
        if shows_handles {
            "open queue"
        } else {
            "local queue"
        }
    );
    is_found
        .then_some(())
        .ok_or_else(|| Fault::new(heading, cause))
}

pub fn manager(session: &mut Session, mut command: Command) -> Answer {
    command.object.without_value()?;
    let selection = Selection::take(&mut command, |it| {
        ["QMNAME", "STATUS", "CONNS"].contains(&it)
    })?;
    let manager = session.manager()?;
    let status = if manager.state()? == State::Running {
        "RUNNING"
    } else {
        "QUIESCING"
    };
    let fields = [
        Field::text("QMNAME", manager.name(), Always),
        Field::text("STATUS", status, Always),
        Field::number("CONNS", manager.programs()?.len() as u64, OnRequest),
    ];
    let heading = "AMQ8705I: Display Queue Manager Status Details.";
    selection
        .show(&mut session.reply, heading, &fields)
        .map(drop)
}

pub fn ping(session: &mut Session, command: Command) -> Answer {
    command.object.without_value()?;
    command.finish()?;
    session.manager()?.own()?;
    session
        .reply
        .say("AMQ8415I: Ping MQ Queue Manager command complete.");
    Ok(())
}
