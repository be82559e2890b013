//! DEFINE, ALTER, DELETE and CLEAR.

use iqr::mq::{Family, Kind, Manager, Object, Refusal};

use super::command::Command;
use super::fault::{Answer, Fault};
use super::settings::Settings;
use super::{Session, kinds};

#[derive(Clone, Copy)]
enum Deed {
    Created,
    Changed,
    Deleted,
}

fn confirmation(family: Family, deed: Deed) -> String {
    let (noun, numbers) = match family {
        Family::QueueManager => ("queue manager", [8001, 8005, 8002]),
        Family::Queue => ("queue", [8006, 8008, 8007]),
        Family::Process => ("process", [8010, 8012, 8011]),
        Family::Channel => ("channel", [8014, 8016, 8015]),
        Family::Listener => ("listener", [8626, 8623, 8628]),
    };
    let done = ["created", "changed", "deleted"][deed as usize];
    format!("AMQ{}I: MQ {noun} {done}.", numbers[deed as usize])
}

/// A channel of these kinds could never run without them.
fn check_complete(object: &Object) -> Result<(), Refusal> {
    let needed: &[&str] = match object.kind {
        Kind::Sender => &["CONNAME", "XMITQ"],
        Kind::Server => &["XMITQ"],
        Kind::Requester | Kind::ClientConnection | Kind::ClusterSender => &["CONNAME"],
        _ => &[],
    };
    let is_template = object.kind.default_object() == Some(&object.name);
    match needed.iter().find(|it| object.is(it, "") && !is_template) {
        Some(keyword) => Err(Refusal::BadValue {
            keyword,
            wanted: format!("a value in a channel of type {}", kinds::word(object.kind)),
        }),
        None => Ok(()),
    }
}

pub fn define(session: &mut Session, mut command: Command, family: Family) -> Answer {
    let name = command.name()?.to_owned();
    let kind = kinds::take(&mut command)?;
    let replace = command.take_switch("REPLACE")?;
    let like = command.take("LIKE");
    let like = like.as_ref().map(|it| it.value()).transpose()?;
    let settings = Settings::take(&mut command, kind)?;
    let about = |refusal| Fault::about(&name, refusal);
    family
        .check_name(&name)
        .map_err(|it| command.object.error(it.to_string()))?;

    let manager = session.manager()?;
    manager.set_up().map_err(about)?;
    let object = manager.new_object(kind, &name, like);
    let mut object = object.map_err(|it| Fault::about(like.unwrap_or(&name), it))?;
    settings.apply(&mut object).map_err(about)?;
    check_complete(&object).map_err(about)?;
    manager.define(object, replace).map_err(about)?;
    session.reply.say(confirmation(family, Deed::Created));
    settings.report(&mut session.reply);
    Ok(())
}

pub fn alter(session: &mut Session, mut command: Command, family: Family) -> Answer {
    let name = match family {
        Family::QueueManager => command.object.without_value().map(|()| "QMGR")?,
        _ => command.name()?,
    };
    let name = name.to_owned();
    let kind = kinds::take(&mut command)?;
    let force = command.take_flag("FORCE")?;
    let settings = Settings::take(&mut command, kind)?;

    let change = |object: &mut Object| match object.kind == kind {
        true => settings.apply(object).and_then(|()| check_complete(object)),
        false => Err(Refusal::WrongType(object.kind)),
    };
    let manager = session.manager()?;
    let altered = manager
        .set_up()
        .and_then(|()| manager.alter(family, &name, force, change));
    altered.map_err(|refusal| Fault::about(&name, refusal))?;
    session.reply.say(confirmation(family, Deed::Changed));
    settings.report(&mut session.reply);
    Ok(())
}

pub fn delete(session: &mut Session, mut command: Command, family: Family) -> Answer {
    let kind = kinds::named(&command.object.keyword);
    let purge = kind == Some(Kind::Local) && command.take_switch("PURGE")?;
    let may_be_absent = command.take_choice("IGNSTATE", &["NO", "YES"])? == Some("YES");
    // There are no authority records to delete, and every channel is in one table.
    command.take_choice("AUTHREC", &["NO", "YES"])?;
    if family == Family::Channel {
        command.take_choice("CHLTABLE", &["QMGR", "CLNTTBL"])?;
    }
    command.finish()?;
    let name = command.name()?;

    let remove = |manager: Manager| match manager.find(family, name)? {
        Some(other) if kind.is_some_and(|it| it != other.kind) => {
            Err(Refusal::WrongType(other.kind))
        }
        _ => manager.delete(family, name, purge),
    };
    match remove(session.manager()?) {
        Ok(()) => session.reply.say(confirmation(family, Deed::Deleted)),
        Err(Refusal::NotFound) if may_be_absent => session.reply.note("there was no such object"),
        Err(refusal) => return Err(Fault::about(name, refusal)),
    }
    Ok(())
}

pub fn clear(session: &mut Session, command: Command) -> Answer {
    command.finish()?;
    let name = command.name()?;
    let cleared = session.manager()?.clear(name);
    cleared.map_err(|refusal| Fault::about(name, refusal))?;
    session.reply.say("AMQ8022I: MQ queue cleared.");
    Ok(())
}
