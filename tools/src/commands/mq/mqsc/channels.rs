//! START, STOP, PING, RESET and RESOLVE CHANNEL.

use iqr::mq::{Family, Manager, Object, Switch};

use super::command::Command;
use super::fault::{Answer, Fault};
use super::{Session, kinds};
use crate::human::counted;
use crate::router::channels::control::{self, Request};
use crate::router::channels::definition::{self, is_receiver, is_sender};
use crate::router::outgoing::operator;

pub fn no_router(manager: &Manager) -> String {
    let name = manager.name();
    format!("no router serves the channels of {name}; runmqlsr -m {name} runs one")
}

/// The channel that the command names, once its other parameters have been taken.
fn subject(session: &mut Session, command: &mut Command) -> Answer<(Manager, Object)> {
    command.take_choice("CHLDISP", &["DEFAULT", "PRIVATE"])?;
    command.finish()?;
    let (name, manager) = (command.name()?, session.manager()?);
    let channel = manager.find(Family::Channel, name)?;
    let channel = channel.ok_or_else(|| Fault::not_found(name))?;
    if !is_sender(&channel) && !is_receiver(&channel) {
        let kind = kinds::word(channel.kind);
        return Err(Fault::unsupported(format!(
            "{kind} channels do not run here"
        )));
    }
    Ok((manager, channel))
}

fn require_sender(command: &Command, channel: &Object) -> Answer {
    let cause = || format!("{} is for the sending end", command.title());
    is_sender(channel)
        .then_some(())
        .ok_or_else(|| Fault::failed(cause()))
}

/// For a number that means nothing here.
fn take_number(command: &mut Command, keyword: &str) -> Answer {
    match command.take(keyword) {
        Some(given) if given.value()?.parse::<u32>().is_err() => {
            Err(given.error(format!("{keyword} takes a number")))
        }
        _ => Ok(()),
    }
}

/// Refuses a sender that could never run, and enables gets on its queue.
fn prepare_sender(manager: &Manager, sender: &Object) -> Answer {
    let unfit = |cause| Fault::failed(format!("{} cannot run: {cause}", sender.name));
    definition::addresses(sender.text("CONNAME")).map_err(unfit)?;
    let queue = definition::transmission_queue(manager, sender).map_err(unfit)?;
    if queue.is("GET", "DISABLED") {
        let enable = |queue: &mut Object| queue.set("GET", "ENABLED");
        let altered = manager.alter(Family::Queue, &queue.name, false, enable);
        altered.map_err(|refusal| Fault::about(&queue.name, refusal))?;
    }
    Ok(())
}

pub fn start(session: &mut Session, mut command: Command) -> Answer {
    command.take_choice("IGNSTATE", &["NO", "YES"])?;
    let (manager, channel) = subject(session, &mut command)?;
    let name = &channel.name;
    if is_sender(&channel) {
        prepare_sender(&manager, &channel)?;
    }
    manager.set_switch(name, Switch::Started)?;
    let answer = control::ask(manager.hub(), &Request::Hurry(name))?;
    session.reply.say("AMQ8018I: Start MQ channel accepted.");
    let obstacle = match &answer {
        Some(answer) => answer["error"].as_str().map(String::from),
        None => Some(no_router(&manager)),
    };
    if let Some(obstacle) = obstacle {
        let note = format!("it does not run yet: {obstacle}");
        session.reply.note(note);
    }
    Ok(())
}

pub fn stop(session: &mut Session, mut command: Command) -> Answer {
    command.take_choice("IGNSTATE", &["NO", "YES"])?;
    command.take_choice("MODE", &["QUIESCE", "FORCE", "TERMINATE"])?;
    let switch = match command.take_choice("STATUS", &["STOPPED", "INACTIVE"])? {
        Some("INACTIVE") => Switch::Untouched,
        _ => Switch::Stopped,
    };
    if command.take("CONNAME").or(command.take("QMNAME")).is_some() {
        let cause = "a channel can only be stopped for all of its partners";
        return Err(Fault::unsupported(cause));
    }
    let (manager, channel) = subject(session, &mut command)?;
    manager.set_switch(&channel.name, switch)?;
    // The answer comes once a sender has let go of its queue.
    control::ask(manager.hub(), &Request::Hurry(&channel.name))?;
    session.reply.say("AMQ8019I: Stop MQ channel accepted.");
    if switch == Switch::Untouched && is_receiver(&channel) {
        session
            .reply
            .note("an inactive receiver still accepts its senders");
    } else if definition::is_due(&manager, &channel)? {
        session
            .reply
            .note("it goes on, since its transmission queue triggers it");
    }
    Ok(())
}

pub fn ping(session: &mut Session, mut command: Command) -> Answer {
    take_number(&mut command, "DATALEN")?;
    let (manager, channel) = subject(session, &mut command)?;
    require_sender(&command, &channel)?;
    let answer = control::ask(manager.hub(), &Request::Ping(&channel.name))?;
    let answer = answer.ok_or_else(|| Fault::failed(no_router(&manager)))?;
    let text = |field: &str| answer[field].as_str().unwrap_or_default();
    if answer["error"].is_string() {
        return Err(Fault::failed(text("error")));
    }
    session.reply.say("AMQ8020I: Ping MQ channel complete.");
    let note = format!("{} has answered at {}", text("manager"), text("address"));
    session.reply.note(note);
    Ok(())
}

pub fn reset(session: &mut Session, mut command: Command) -> Answer {
    take_number(&mut command, "SEQNUM")?;
    let (manager, channel) = subject(session, &mut command)?;
    let (hub, queue) = (manager.hub(), channel.text("XMITQ"));
    let is_resumed = is_sender(&channel) && !operator::resume(hub, queue)?.is_empty();
    control::ask(hub, &Request::Hurry(&channel.name))?;
    session.reply.say("AMQ8023I: MQ channel reset.");
    if !is_resumed {
        let note =
            "nothing has changed: only a sender that has found its partner out of step is reset";
        session.reply.note(note);
    }
    Ok(())
}

pub fn resolve(session: &mut Session, mut command: Command) -> Answer {
    let Some(action) = command.take_choice("ACTION", &["COMMIT", "BACKOUT"])? else {
        return Err(command.object.error("RESOLVE CHANNEL needs ACTION"));
    };
    let (manager, channel) = subject(session, &mut command)?;
    require_sender(&command, &channel)?;
    let (hub, queue, mut notes) = (manager.hub(), channel.text("XMITQ"), Vec::new());
    if definition::is_due(&manager, &channel)? {
        if operator::doubted_nodes(hub, queue)?.is_empty() && operator::has_unconfirmed(hub, queue)?
        {
            return Err(Fault::failed(
                "its next connection will settle what is in doubt; to decide without one, stop it first",
            ));
        }
    } else if operator::has_unconfirmed(hub, queue)? {
        operator::set_unconfirmed_aside(hub, queue)?;
    }
    for partner in operator::doubted_nodes(hub, queue)? {
        let (count, deed) = match action {
            "COMMIT" => (operator::discard(hub, queue, &partner)?, "discarded"),
            _ => (operator::release(hub, queue, &[], &partner)?, "put back"),
        };
        let messages = counted(count, "message");
        notes.push(format!("{deed} {messages} that {partner} may have"));
    }
    session.reply.say("AMQ8025I: MQ channel resolved.");
    if notes.is_empty() {
        notes.push("nothing has changed: no message is in doubt".into());
    }
    notes.iter().for_each(|note| session.reply.note(note));
    Ok(())
}
