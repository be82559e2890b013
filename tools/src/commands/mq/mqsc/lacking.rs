//! Commands for what IBM's queue manager has and this one has not.

use iqr::mq::Family;

use super::Session;
use super::command::Command;
use super::fault::{Answer, Fault};
use crate::text_file::shown;

const PROTECTIONS: &[&str] = &[
    "AUTHINFO", "AUTHREC", "AUTHSERV", "CHLAUTH", "ENTAUTH", "POLICY",
];

/// Types of object, and why there are none.
const ABSENT: &[(&[&str], &str)] = &[
    (
        &[
            "COMMINFO", "PUBSUB", "SBSTATUS", "SUB", "TCLUSTER", "TOPIC", "TOPICSTR", "TPSTATUS",
        ],
        "there is no publish/subscribe",
    ),
    (&["NAMELIST"], "there are no namelists"),
    (
        &["SERVICE", "SVSTATUS"],
        "there are no services; let systemd start the program",
    ),
    (
        &["CLUSQMGR", "CLUSTER", "QCLUSTER"],
        "iqr bridge serves clusters, and keeps what they know up to date",
    ),
    (
        &["APSTATUS", "CONN"],
        "DISPLAY QSTATUS(*) TYPE(HANDLE) shows who is connected",
    ),
    (&["LSSTATUS"], "the router listens, and tcpiqrstat shows it"),
    (&["CMDSERV"], "there is no command server"),
    (&["LOG"], "the hub's journal looks after itself"),
    (
        &[
            "ARCHIVE", "BSDS", "BUFFPOOL", "CFSTATUS", "CFSTRUCT", "GROUP", "INDOUBT", "MAXSMSGS",
            "PSID", "QSTATS", "SMDS", "SMDSCONN", "STGCLASS", "SYSTEM", "THREAD", "TPIPE", "TRACE",
            "USAGE",
        ],
        "it is a command for z/OS",
    ),
];

/// Types that exist, so that another verb on them is no syntax error.
const PRESENT: &[&str] = &[
    "CHANNEL", "CHINIT", "CHSTATUS", "LISTENER", "PROCESS", "QALIAS", "QLOCAL", "QMGR", "QMODEL",
    "QMSTATUS", "QREMOTE", "QSTATUS", "QUEUE", "SECURITY",
];

/// For a command that no other part has claimed.
pub fn answer(command: &Command) -> Fault {
    let (title, object) = (command.title(), &*command.object.keyword);
    let reason = ABSENT.iter().find(|(types, _)| types.contains(&object));
    if PROTECTIONS.contains(&object) {
        Fault::refused(format!(
            "{title} promises protection that is not given here; the hub's file permissions and \
             the router's rules decide who may do what"
        ))
    } else if let Some((_, reason)) = reason {
        Fault::unsupported(format!("{title} is not supported: {reason}"))
    } else if object == "QUEUE" {
        let types = "QLOCAL, QALIAS, QMODEL or QREMOTE";
        command
            .object
            .error(format!("{title} needs the queue's type: {types}"))
    } else if PRESENT.contains(&object) {
        Fault::unsupported(format!("{title} is not supported"))
    } else {
        let object = shown(object);
        command
            .object
            .error(format!("{object} is not a type of object"))
    }
}

pub fn refresh_security(session: &mut Session, mut command: Command) -> Answer {
    command.take_choice("TYPE", &["AUTHSERV", "CLASSES", "CONNAUTH", "SSL"])?;
    command.finish()?;
    session.manager()?;
    let reply = &mut session.reply;
    reply.say("AMQ8560I: MQ security cache refreshed.");
    reply.note("there is no such cache here, so nothing has changed");
    Ok(())
}

pub fn start_or_stop_listener(session: &mut Session, mut command: Command) -> Answer {
    command.take_choice("IGNSTATE", &["NO", "YES"])?;
    command.finish()?;
    let name = (!command.object.values.is_empty()).then(|| command.name());
    let (name, manager) = (name.transpose()?, session.manager()?);
    if let Some(name) = name {
        let listener = manager.find(Family::Listener, name)?;
        listener.ok_or_else(|| Fault::not_found(name))?;
    }
    session.reply.say(match &*command.verb {
        "START" => "AMQ8021I: Request to start MQ listener accepted.",
        _ => "AMQ8706I: Request to stop MQ listener accepted.",
    });
    let note = "nothing has changed: it is the router that listens, and runmqlsr starts one";
    session.reply.note(note);
    Ok(())
}

pub fn start_initiator(session: &mut Session, mut command: Command) -> Answer {
    command.take("INITQ");
    command.finish()?;
    session.manager()?;
    let reply = &mut session.reply;
    reply.say("AMQ8024I: MQ channel initiator started.");
    reply.note("nothing has changed: the router does a channel initiator's work");
    Ok(())
}
