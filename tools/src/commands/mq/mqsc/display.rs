//! DISPLAY of definitions.

use iqr::mq::{Attribute, Family, Kind, Manager, Object, Shape};

use super::command::Command;
use super::fault::{Answer, Fault};
use super::selection::{Field, Selection, Showing, Value, generic_name, matches};
use super::{Session, kinds};

/// A family's heading, and the keywords of an object's name and type.
fn labels(family: Family) -> (&'static str, &'static str, Option<&'static str>) {
    match family {
        Family::QueueManager => ("AMQ8408I: Display Queue Manager details.", "QMNAME", None),
        Family::Queue => ("AMQ8409I: Display Queue details.", "QUEUE", Some("TYPE")),
        Family::Process => ("AMQ8407I: Display Process details.", "PROCESS", None),
        Family::Channel => (
            "AMQ8414I: Display Channel details.",
            "CHANNEL",
            Some("CHLTYPE"),
        ),
        Family::Listener => (
            "AMQ8630I: Display listener information details.",
            "LISTENER",
            None,
        ),
    }
}

/// The objects that a name stands for, which may be generic.
pub fn matching(manager: &Manager, family: Family, pattern: &str) -> Answer<Vec<Object>> {
    if !pattern.ends_with('*') {
        return Ok(Vec::from_iter(manager.find(family, pattern)?));
    }
    let mut objects = manager.list(family)?;
    objects.retain(|object| matches(pattern, &object.name));
    Ok(objects)
}

fn value(object: &Object, attribute: &Attribute) -> Value {
    let text = object.text(attribute.keyword);
    match (attribute.shape, text.parse()) {
        (Shape::Flag(_), _) => Value::Flag(text == attribute.keyword),
        (Shape::Choice { .. }, Ok(number)) => Value::Number(number),
        _ => Value::Text(text.into()),
    }
}

fn fields(object: &Object, showing: Showing) -> Vec<Field> {
    let (_, name, type_keyword) = labels(object.kind.family());
    let mut attributes = Vec::from_iter(object.kind.attributes());
    attributes.sort_by_key(|attribute| attribute.keyword);
    let attributes = attributes.into_iter().map(|attribute| Field {
        keyword: attribute.keyword,
        value: value(object, attribute),
        showing,
    });
    let kind = type_keyword.map(|it| Field::text(it, kinds::word(object.kind), Showing::Always));
    let name = Field::text(name, &object.name, Showing::Always);
    [name].into_iter().chain(kind).chain(attributes).collect()
}

/// `TYPE(QLOCAL)` and its like, unless it is `ALL` or has no value.
fn take_type(command: &mut Command, family: Family) -> Answer<Option<Kind>> {
    let synonyms: &[&str] = match family {
        Family::Queue => &["TYPE", "QTYPE"],
        Family::Channel => &["TYPE", "CHLTYPE"],
        _ => &[],
    };
    let mut kind = kinds::named(&command.object.keyword);
    for keyword in synonyms {
        let Some(parameter) = command.take_valued(keyword) else {
            continue;
        };
        if parameter.value()? != "ALL" {
            let chosen = kinds::chosen(&parameter, family)?;
            if kind.replace(chosen).is_some_and(|other| other != chosen) {
                return Err(parameter.error("the command names two types"));
            }
        }
    }
    Ok(kind)
}

pub fn objects(session: &mut Session, mut command: Command, family: Family) -> Answer {
    let pattern = match family {
        Family::QueueManager => command.object.without_value().map(|()| "QMGR".into())?,
        _ => generic_name(&command)?,
    };
    let kind = take_type(&mut command, family)?;
    // DISPLAY QCLUSTER has the other members' queues.
    command.take_flag("CLUSINFO")?;
    let cluster = command.take_restriction("CLUSTER")?;
    let is_in_cluster = |object: &Object| {
        let own = object.text("CLUSTER");
        cluster
            .as_ref()
            .is_none_or(|pattern| !own.is_empty() && matches(pattern, own))
    };
    let (heading, name, type_keyword) = labels(family);
    let selection = Selection::take(&mut command, |keyword| {
        let is_label = [Some(name), type_keyword].contains(&Some(keyword));
        is_label || kinds::of(family).any(|kind| kind.attribute(keyword).is_some())
    })?;
    // A list of names, or the whole of one object.
    let showing = if pattern.ends_with('*') {
        Showing::OnRequest
    } else {
        Showing::Usually
    };

    let mut is_found = false;
    for object in matching(&session.manager()?, family, &pattern)? {
        if kind.is_none_or(|kind| kind == object.kind) && is_in_cluster(&object) {
            is_found |= selection.show(&mut session.reply, heading, &fields(&object, showing))?;
        }
    }
    is_found
        .then_some(())
        .ok_or_else(|| Fault::not_found(&pattern))
}
