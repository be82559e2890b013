//! Which function answers which command.

use super::command::Command;
use super::fault::Answer;
use super::{Session, channel_status, channels, cluster, define, display, kinds, lacking, status};

pub fn run(session: &mut Session, mut command: Command) -> Answer {
    // Scripts that also serve z/OS have these.
    command.take_choice("CMDSCOPE", &[""])?;
    command.take_choice("QSGDISP", &["QMGR"])?;
    let (verb, object) = (command.verb.clone(), command.object.keyword.clone());
    match (&*verb, &*object, kinds::family_named(&object)) {
        ("DISPLAY", "QUEUE", _) if cluster::take_type(&mut command) => {
            cluster::queues(session, command)
        }
        ("DISPLAY", _, Some(family)) => display::objects(session, command, family),
        ("DISPLAY", "QSTATUS", _) => status::queues(session, command),
        ("DISPLAY", "QMSTATUS", _) => status::manager(session, command),
        ("DISPLAY", "CHSTATUS", _) => channel_status::display(session, command),
        ("DISPLAY", "QCLUSTER", _) => cluster::queues(session, command),
        ("DISPLAY", "CLUSQMGR", _) => cluster::members(session, command),
        ("START", "CHANNEL", _) => channels::start(session, command),
        ("STOP", "CHANNEL", _) => channels::stop(session, command),
        ("PING", "CHANNEL", _) => channels::ping(session, command),
        ("RESET", "CHANNEL", _) => channels::reset(session, command),
        ("RESOLVE", "CHANNEL", _) => channels::resolve(session, command),
        ("PING", "QMGR", _) => status::ping(session, command),
        ("DEFINE" | "DELETE", "QMGR", _) | (_, "QUEUE", _) => Err(lacking::answer(&command)),
        ("DEFINE", _, Some(family)) => define::define(session, command, family),
        ("ALTER", _, Some(family)) => define::alter(session, command, family),
        ("DELETE", _, Some(family)) => define::delete(session, command, family),
        ("CLEAR", "QLOCAL", _) => define::clear(session, command),
        ("START" | "STOP", "LISTENER", _) => lacking::start_or_stop_listener(session, command),
        ("START", "CHINIT", _) => lacking::start_initiator(session, command),
        ("REFRESH", "SECURITY", _) => lacking::refresh_security(session, command),
        _ => Err(lacking::answer(&command)),
    }
}
