//! DISPLAY CHSTATUS, from the router's status and what the hub knows without it.

use iqr::hub::Timestamp;
use iqr::mq::{Family, Manager, Object, Switch};
use serde_json::Value;

use super::channels::no_router;
use super::command::Command;
use super::display::matching;
use super::fault::{Answer, Fault};
use super::selection::Showing::{Always, OnRequest, Usually};
use super::selection::{Field, Selection, generic_name};
use super::status::date_and_time;
use super::{Session, kinds};
use crate::router::channels::control::{self, Request};
use crate::router::channels::definition::{is_due, is_receiver, is_sender};
use crate::router::outgoing::{self, NO_PARTNER, operator};
use crate::router::status::reading::{is_up, list, number};

const KEYWORDS: &[&str] = &[
    "BATCHES", "CHANNEL", "CHLTYPE", "CHSTADA", "CHSTATI", "CONNAME", "CURMSGS", "DEADMSGS",
    "DOUBTQ", "ERROR", "INDOUBT", "LSTMSGDA", "LSTMSGTI", "MSGS", "RQMNAME", "SECPROT", "STATUS",
    "XMITQ", "XQMSGSA",
];

/// Scripts ask for these too. Nothing here stands for them, so they are left out.
const ABSENT: &[&str] = &[
    "BATCHSZ", "BUFSRCVD", "BUFSSENT", "BYTSRCVD", "BYTSSENT", "COMPHDR", "COMPMSG", "COMPRATE",
    "COMPTIME", "CURLUWID", "CURSEQNO", "CURSHCNV", "EXITTIME", "HBINT", "JOBNAME", "KAINT",
    "LOCLADDR", "LONGRTS", "LSTLUWID", "LSTSEQNO", "MAXSHCNV", "MCASTAT", "MCAUSER", "MONCHL",
    "MONITOR", "NETTIME", "NPMSPEED", "RAPPLTAG", "RPRODUCT", "RVERSION", "SHORTRTS", "SSLCERTI",
    "SSLCIPH", "SSLKEYDA", "SSLKEYTI", "SSLPEER", "SSLRKEYS", "STATCHL", "STOPREQ", "SUBSTATE",
    "XBATCHSZ", "XQTIME",
];

/// A sender, or one connection to a receiver.
struct Instance<'a> {
    status: &'static str,
    error: String,
    address: String,
    partner: String,
    has_tls: bool,
    /// The router's figures, or null.
    link: &'a Value,
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

impl<'a> Instance<'a> {
    fn idle(channel: &Object, status: &'static str, error: String) -> Self {
        Self {
            status,
            error,
            address: channel.text("CONNAME").into(),
            partner: String::new(),
            has_tls: false,
            link: &Value::Null,
        }
    }

    fn of_link(link: &'a Value, address: String, partner: &Value, tls: &Value) -> Self {
        let status = match link["state"].as_str() {
            Some("up") => "RUNNING",
            Some("full") => "PAUSED",
            Some("down" | "stopped") => "RETRYING",
            _ => "BINDING",
        };
        Self {
            status,
            error: text(&link["cause"]),
            address,
            partner: Some(text(partner))
                .filter(|it| it != NO_PARTNER)
                .unwrap_or_default(),
            has_tls: *tls == true && is_up(link),
            link,
        }
    }

    fn of_sender(channel: &Object, router: &'a Value) -> Self {
        let name = &channel.name;
        let mut routes = list(&router["routes"]).iter();
        let Some(route) = routes.find(|route| route["channel"] == **name) else {
            return Self::idle(channel, "RETRYING", text(&router["held_back"][name]));
        };
        let destination = &route["destinations"][0];
        let node = &destination["nodes"][0];
        let address = match is_up(node) {
            true => format!("{}({})", text(&node["host"]), node["port"]),
            false => channel.text("CONNAME").into(),
        };
        Self::of_link(node, address, &route["manager"], &destination["tls"])
    }

    fn of_receiver(channel: &Object, router: &'a Value) -> Vec<Self> {
        let entries = list(&router["incoming"]).iter();
        let theirs = entries.filter(|entry| entry["channel"] == *channel.name);
        let peers = theirs.flat_map(|entry| list(&entry["peers"]));
        let instance = |peer: &'a Value| {
            Self::of_link(peer, text(&peer["address"]), &peer["manager"], &peer["tls"])
        };
        peers.filter(|peer| is_up(peer)).map(instance).collect()
    }

    fn fields(&self, channel: &Object) -> Vec<Field> {
        let moment = |field: &str| {
            let seconds = self.link[field].as_f64();
            date_and_time(seconds.map(|seconds| Timestamp((seconds * 1e9) as u64)))
        };
        let ([start_date, start_time], [last_date, last_time]) =
            (moment("up_since"), moment("last_message"));
        let count =
            |keyword, field: &str| Field::number(keyword, number(&self.link[field]), OnRequest);
        let protocol = if self.has_tls { "TLSV13" } else { "NONE" };
        let error_showing = if self.error.is_empty() {
            OnRequest
        } else {
            Usually
        };
        vec![
            Field::text("CHANNEL", &channel.name, Always),
            Field::text("CHLTYPE", kinds::word(channel.kind), Always),
            count("BATCHES", "batches"),
            Field::text("CHSTADA", start_date, OnRequest),
            Field::text("CHSTATI", start_time, OnRequest),
            Field::text("CONNAME", &self.address, Always),
            match is_sender(channel) {
                true => count("CURMSGS", "in_flight"),
                false => count("DEADMSGS", "dead_letters"),
            },
            Field::text("LSTMSGDA", last_date, OnRequest),
            Field::text("LSTMSGTI", last_time, OnRequest),
            count("MSGS", "messages"),
            Field::text("RQMNAME", &self.partner, Always),
            Field::text("SECPROT", protocol, OnRequest),
            Field::text("STATUS", self.status, Always),
            Field::text("ERROR", &self.error, error_showing),
        ]
    }
}

fn instances<'a>(
    manager: &Manager,
    channel: &Object,
    router: Option<&'a Value>,
) -> iqr::Result<Vec<Instance<'a>>> {
    if manager.switch(&channel.name)? == Switch::Stopped {
        return Ok(vec![Instance::idle(channel, "STOPPED", String::new())]);
    }
    Ok(match (router, is_due(manager, channel)?) {
        (Some(router), true) => vec![Instance::of_sender(channel, router)],
        (None, true) => vec![Instance::idle(channel, "INACTIVE", no_router(manager))],
        (Some(router), _) if is_receiver(channel) => Instance::of_receiver(channel, router),
        _ => Vec::new(),
    })
}

fn queue_fields(manager: &Manager, sender: &Object, is_connected: bool) -> iqr::Result<Vec<Field>> {
    let name = sender.text("XMITQ");
    let waiting = manager.find(Family::Queue, name)?;
    let waiting = waiting.map_or(0, |queue| queue.number("CURDEPTH"));
    let partners = operator::doubted_nodes(manager.hub(), name)?;
    let queues = Vec::from_iter(partners.iter().map(|it| outgoing::doubt_queue(name, it)));
    let is_settled = is_connected || !operator::has_unconfirmed(manager.hub(), name)?;
    let (answer, showing) = match queues.is_empty() && is_settled {
        true => ("NO", OnRequest),
        false => ("YES", Usually),
    };
    Ok(vec![
        Field::text("INDOUBT", answer, showing),
        Field::text("DOUBTQ", queues.join(","), showing),
        Field::text("XMITQ", name, Always),
        Field::number("XQMSGSA", waiting, OnRequest),
    ])
}

pub fn display(session: &mut Session, mut command: Command) -> Answer {
    const HEADING: &str = "AMQ8417I: Display Channel Status details.";
    let pattern = generic_name(&command)?;
    for kind_of_status in ["CURRENT", "SAVED", "SHORT"] {
        command.take_flag(kind_of_status)?;
    }
    command.take_choice("CHLDISP", &["ALL", "PRIVATE"])?;
    let queue = command.take_restriction("XMITQ")?;
    let address = command.take_restriction("CONNAME")?;
    let is_known = |keyword: &str| KEYWORDS.contains(&keyword) || ABSENT.contains(&keyword);
    let selection = Selection::take(&mut command, is_known)?;

    let (manager, mut is_found) = (session.manager()?, false);
    let router = control::ask(manager.hub(), &Request::Status)?;
    for channel in matching(&manager, Family::Channel, &pattern)? {
        for instance in instances(&manager, &channel, router.as_ref())? {
            let is_elsewhere = |address: &String| !address.eq_ignore_ascii_case(&instance.address);
            if queue
                .as_ref()
                .is_some_and(|queue| !channel.is("XMITQ", queue))
                || address.as_ref().is_some_and(is_elsewhere)
            {
                continue;
            }
            let mut fields = instance.fields(&channel);
            if is_sender(&channel) {
                fields.extend(queue_fields(&manager, &channel, is_up(instance.link))?);
            }
            is_found |= selection.show(&mut session.reply, HEADING, &fields)?;
        }
    }
    let cause = match router {
        Some(_) => format!("no channel that is started, stopped or connected matches {pattern}"),
        None => no_router(&manager),
    };
    is_found
        .then_some(())
        .ok_or_else(|| Fault::new("AMQ8420I: Channel Status not found.", cause))
}
