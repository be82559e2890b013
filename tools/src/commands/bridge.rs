//! `iqr bridge`: runs the bridge to NATS, or tells about it.

use std::path::PathBuf;

use clap::{Parser, ValueHint};
use iqr::hub::{Hub, Location, Timestamp};
use iqr::mq::Manager;
use serde_json::{Value, json};

use crate::bridge::mq::{self, directory};
use crate::bridge::nats::Link;
use crate::bridge::plan::{Entry, Plan};
use crate::bridge::{file, lane, service};
use crate::failure::{Failure, Outcome, Status};
use crate::output::Output;
use crate::report::Style;
use crate::serving::log;
use crate::{escape, human, table};

/// Tie queues to NATS JetStream. SIGHUP reloads the file, and SIGTERM stops
#[derive(Parser)]
pub struct Bridge {
    /// The bridge's file
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Do not run: check the file, and show the subjects, streams and consumers that it means
    #[arg(long, group = "instead")]
    check: bool,
    /// Do not run: show how the running bridge's lanes are. Exits with 9 if one is down
    #[arg(long, group = "instead")]
    status: bool,
    /// Do not run: take a queue manager that has gone for good out of the file's MQ clusters
    #[arg(long, value_name = "MANAGER", group = "instead")]
    forget: Option<String>,
    #[command(flatten)]
    style: Style,
}

pub fn run(bridge: &Bridge) -> Outcome {
    let load = || file::read(&bridge.file);
    match &bridge.forget {
        Some(manager) => forget(&load()?, manager),
        None if bridge.check => show_plan(&load()?, &bridge.style),
        None if bridge.status => show_lanes(&load()?, &bridge.style),
        None if bridge.style.json => Err(Failure::usage("--json goes with --check or --status")),
        None => service::run(load).inspect(|()| log::flush()),
    }
}

fn attach(plan: &Plan) -> Outcome<Hub> {
    Ok(Hub::attach(&Location::from_env()?, &plan.hub)?)
}

/// `titles` in lower case are the keys of `rows`.
fn print(style: &Style, titles: &[&str], rows: &[Value]) -> Outcome {
    let cells = |row: &Value| {
        let cell = |title: &&str| escape::field(row[title.to_lowercase()].as_str().unwrap_or(""));
        titles.iter().map(cell).collect()
    };
    style.print(|| rows.into(), || table::of(titles, rows.iter().map(cells)))
}

fn show_plan(plan: &Plan, style: &Style) -> Outcome {
    let row = |entry: &Entry| {
        let (name, way, stream, consumer) = match entry {
            Entry::Outgoing(it) => (&it.queue, "out", it.stream.clone(), None),
            Entry::Incoming(it) if it.share.is_some() => (
                &it.queue,
                "in, shared",
                it.stream.clone(),
                Some(&it.consumer.name),
            ),
            Entry::Incoming(it) => (&it.queue, "in", it.stream.clone(), Some(&it.consumer.name)),
            Entry::ClusterQueue(it) => (
                &it.queue,
                "cluster queue",
                it.stream.clone(),
                Some(&it.consumer.name),
            ),
            Entry::MqCluster(it) => (&it.name, "MQ cluster", mq::work_queue(it), None),
        };
        json!({"name": name, "way": way, "subject": stream.subject, "stream": stream.name, "consumer": consumer})
    };
    let rows = Vec::from_iter(plan.entries.iter().map(row));
    print(
        style,
        &["NAME", "WAY", "SUBJECT", "STREAM", "CONSUMER"],
        &rows,
    )
}

fn show_lanes(plan: &Plan, style: &Style) -> Outcome {
    let hub = attach(plan)?;
    if !service::is_running(&hub)? {
        return Err(Failure::new(
            Status::Unwell,
            format!("no bridge serves hub {}", plan.hub),
        ));
    }
    let row = |(title, lane): (String, Value)| {
        let since = human::exact_time(Timestamp(lane["since"].as_u64().unwrap_or(0)));
        json!({"lane": title, "state": lane["state"], "since": format!("{}Z", &since[..19]), "cause": lane["cause"]})
    };
    let rows = Vec::from_iter(lane::states(&hub)?.into_iter().map(row));
    print(style, &["LANE", "STATE", "SINCE", "CAUSE"], &rows)?;
    match rows
        .iter()
        .all(|row| row["state"] == "up" || row["state"] == "waiting")
    {
        true => Ok(()),
        false => Err(Failure::new(Status::Unwell, "")),
    }
}

fn forget(plan: &Plan, manager: &str) -> Outcome {
    let is_listed = |cluster: &str| {
        plan.entries
            .iter()
            .any(|it| matches!(it, Entry::MqCluster(it) if it.name == cluster))
    };
    let mut members = Manager::of(attach(plan)?).known_offers()?;
    members.retain(|it| it.is_member_itself() && it.manager == manager && is_listed(&it.cluster));
    if members.is_empty() {
        let cause = format!(
            "{manager} is in none of the file's clusters; DISPLAY CLUSQMGR(*) shows who is"
        );
        return Err(Failure::new(Status::NotFound, cause));
    }
    let link = Link::connect(&plan.access, "iqr bridge --forget")?;
    for member in members {
        directory::announce(&link, &member.cluster, manager, &[])?;
        Output::standard()?.print(&format!(
            "Cluster {} has forgotten {manager}\n",
            member.cluster
        ))?;
    }
    Ok(())
}
