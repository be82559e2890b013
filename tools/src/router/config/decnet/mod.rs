//! Turns a DECnet router's database into a TCP router's file.

mod statements;

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use super::ini::{self, Surroundings};
use super::{MAX_NODES, Remarks, values};
use crate::text_file::{self, Remark, is_blank, shown};
use statements::{NODE, RECEIVE, ROUTE, Statement};

/// What the TCP router has a use for. The rest set up DECnet's objects and the old router's buffers.
const CARRIED_OVER: [&str; 8] = [
    "NAME",
    "MEMBERS",
    "RETRY_TIMER",
    "QUEUE_NAME",
    "FROM_HUB",
    "TO_NODE",
    "AS_QUEUE",
    "TO_HUB",
];

const HEADING: &str = "\
! Converted from a DECnet router's database. Its nodes must be known to DNS or /etc/hosts.
[GLOBAL]
! Other hosts are refused until there is an Allow or a Certificate line here.";

struct LogicalNode {
    members: Vec<String>,
    retry: Option<Duration>,
}

/// The new file's lines, each with the line of the old one that it comes from.
type Lines = Vec<(usize, String)>;

/// It has a statement, and no section.
pub fn is_database(text: &str) -> bool {
    let starts = || {
        text_file::lines(text).map(|(line, _)| statements::pieces(line)[0].trim_matches(is_blank))
    };
    !starts().any(|start| start.starts_with('['))
        && starts().any(|start| statements::verb(start.trim_end_matches('-')).is_ok())
}

/// The result counts only if no remark refuses its line.
pub fn convert(text: &str) -> (String, Vec<Remark>) {
    let mut remarks = Remarks::default();
    let statements = statements::split(text, &mut remarks);
    for qualifier in statements
        .iter()
        .flat_map(|statement| &statement.qualifiers)
    {
        if !CARRIED_OVER.contains(&qualifier.name) {
            let text = format!("/{} means nothing to the TCP router", qualifier.name);
            remarks.add(qualifier.line, false, text);
        }
    }
    let of_kind = |verb| statements.iter().filter(move |it| it.verb == verb);
    let mut nodes = HashMap::new();
    for statement in of_kind(NODE) {
        if let Some((name, node)) = logical_node(statement, &mut remarks)
            && nodes.insert(name.clone(), node).is_some()
        {
            remarks.refuse(statement.line, format!("node {name} is defined twice"));
        }
    }
    let mut lines = Lines::from_iter(HEADING.lines().map(|line| (1, line.into())));
    lines.extend([(1, String::new()), (1, "[INCOMING]".into())]);
    for statement in of_kind(RECEIVE) {
        lines.extend(queue_lines(statement, "TO_HUB", &mut remarks));
    }
    lines.extend([(1, String::new()), (1, "[OUTGOING]".into())]);
    for statement in of_kind(ROUTE) {
        lines.extend(route_lines(statement, &nodes, &mut remarks).unwrap_or_default());
    }
    let converted = String::from_iter(lines.iter().flat_map(|(_, line)| [line, "\n"]));

    let surroundings = Surroundings {
        folder: Path::new(""),
        hub: Some("IQRHUB".into()),
        bus: None,
    };
    for remark in ini::read(&converted, surroundings).1 {
        // A line's number in the new file would mislead.
        let text = match remark.text.split_once(" is on line ") {
            Some((queue, _)) => format!("{queue} is received twice"),
            None => remark.text,
        };
        remarks.add(lines[remark.line - 1].0, remark.refuses, text);
    }
    (converted, remarks.by_line())
}

impl Statement {
    /// As in DCL, the last one counts.
    fn get<T>(
        &self,
        name: &str,
        remarks: &mut Remarks,
        read: impl FnOnce(&str) -> Result<T, String>,
    ) -> Option<T> {
        let found = self.qualifiers.iter().rfind(|it| it.name == name)?;
        let value = read(&found.value).map_err(|cause| format!("/{name}: {cause}"));
        remarks.check(found.line, value)
    }

    fn require<T>(
        &self,
        name: &str,
        remarks: &mut Remarks,
        read: impl FnOnce(&str) -> Result<T, String>,
    ) -> Option<T> {
        if !self.qualifiers.iter().any(|it| it.name == name) {
            remarks.refuse(self.line, format!("{} needs /{name}", self.verb));
        }
        self.get(name, remarks, read)
    }
}

fn node_name(text: &str) -> Result<String, String> {
    values::host(text.trim_end_matches("::")).map(|name| name.to_ascii_uppercase())
}

/// Seconds, or a VMS delta time.
fn retry_time(text: &str) -> Result<Duration, String> {
    if !text.contains(':') {
        return values::time(text, 1.0);
    }
    let nanoseconds = crate::syntax::times::clock_offset(text)?;
    values::time(&format!("{}ms", nanoseconds / 1_000_000), 1.0)
}

fn logical_node(statement: &Statement, remarks: &mut Remarks) -> Option<(String, LogicalNode)> {
    let members = statement.get("MEMBERS", remarks, |list| {
        let members: Vec<_> = values::items(list)
            .map(node_name)
            .collect::<Result<_, _>>()?;
        let fits = (1..=MAX_NODES).contains(&members.len());
        fits.then_some(members)
            .ok_or(format!("it takes 1 to {MAX_NODES} nodes"))
    });
    let retry = statement.get("RETRY_TIMER", remarks, retry_time);
    let name = statement.require("NAME", remarks, node_name)?;
    let members = members.unwrap_or_else(|| vec![name.clone()]);
    Some((name, LogicalNode { members, retry }))
}

/// A name that the new file would read as something else cannot be carried over.
fn queue_name(text: &str) -> Result<String, String> {
    match text.contains(['!', '"']) {
        true => Err(format!(
            "a router's file cannot hold the name '{}'",
            shown(text)
        )),
        false => values::queue(text),
    }
}

fn queue_lines(statement: &Statement, hub_qualifier: &str, remarks: &mut Remarks) -> Lines {
    let hub = statement.get(hub_qualifier, remarks, values::hub);
    let Some(queue) = statement.require("QUEUE_NAME", remarks, queue_name) else {
        return Lines::new();
    };
    let lines = [
        Some(format!("QueueName={queue}")),
        hub.map(|hub| format!("Hub={hub}")),
    ];
    Lines::from_iter(
        lines
            .into_iter()
            .flatten()
            .map(|line| (statement.line, line)),
    )
}

fn route_lines(
    statement: &Statement,
    nodes: &HashMap<String, LogicalNode>,
    remarks: &mut Remarks,
) -> Option<Lines> {
    let mut lines = queue_lines(statement, "FROM_HUB", remarks);
    let remote_queue = statement.get("AS_QUEUE", remarks, queue_name);
    let node = statement.require("TO_NODE", remarks, |name| {
        let name = node_name(name)?;
        nodes
            .get(&name)
            .ok_or(format!("no NODE statement defines {name}"))
    })?;
    lines.first()?;
    let more = [
        Some(format!("RemoteNode={}", node.members.join(","))),
        remote_queue.map(|queue| format!("RemoteQName={queue}")),
        node.retry
            .map(|time| format!("RetryTimer={}s", time.as_secs_f64())),
        Some(String::new()),
    ];
    lines.extend(
        more.into_iter()
            .flatten()
            .map(|line| (statement.line, line)),
    );
    Some(lines)
}
