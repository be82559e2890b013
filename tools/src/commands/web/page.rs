//! The pages. `maud` escapes every value, and `escape` has made control characters visible.
//! Links are relative, so that a proxy may put the pages under any path.

use std::collections::HashMap;

use iqr::hub::{Glimpse, QueueView};
use iqr::wire::host_name;
use maud::{DOCTYPE, Markup, html};

use super::{Snapshot, charts};
use crate::commands::queues::screen;
use crate::escape::{self, field};
use crate::human::{self, bytes, counted, hub_time};
use crate::router::status::reading;
use crate::watch::findings::{Finding, Level};
use crate::watch::routers::Router;
use crate::watch::{WatchedHub, describe};

const MAX_ROWS: usize = 200;
const MAX_FINDINGS: usize = 12;
const MESSAGES_SHOWN: usize = 10;
const BODY_BYTES_SHOWN: usize = 512;

fn document(snapshot: &Snapshot<'_>, title: &str, find: &str, content: &Markup) -> String {
    let looked_at = hub_time(0, snapshot.watcher.looked_at);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="icon" href="icon.svg";
                link rel="stylesheet" href="page.css";
                script src="page.js" defer {}
            }
            body data-interval=(snapshot.site.interval.as_millis()) {
                header {
                    h1 { a href="./" { "IQR" } " " span { (host_name()) } }
                    form action="./" role="search" {
                        input type="search" name="find" value=(find) placeholder="Find a queue" aria-label="Find a queue";
                    }
                    nav { a href="metrics" { "Metrics" } a href="status.json" { "JSON" } }
                }
                p #offline role="alert" hidden { "The server does not answer. These figures are old." }
                main {
                    (content)
                    footer { "As of " (looked_at[..looked_at.len() - 3].trim_start()) }
                }
            }
        }
    };
    page.into_string()
}

fn address(hub: &str, queue: &str) -> String {
    let mut query = form_urlencoded::Serializer::new(String::new());
    format!(
        "queue?{}",
        query.extend_pairs([("hub", hub), ("name", queue)]).finish()
    )
}

fn with_code(text: &str) -> Markup {
    html! {
        @for (at, piece) in text.split('`').enumerate() {
            @if at % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}

fn findings(findings: &[&Finding]) -> Markup {
    html! {
        @if !findings.is_empty() {
            ul.findings {
                @for finding in findings.iter().take(MAX_FINDINGS) {
                    li class=(finding.level.name()) {
                        span.badge { (finding.level.name()) }
                        div { (finding.headline()) small { (with_code(&finding.advice)) } }
                    }
                }
                @if findings.len() > MAX_FINDINGS {
                    li { "… and " (findings.len() - MAX_FINDINGS) " more, which iqr doctor lists" }
                }
            }
        }
    }
}

pub fn overview(snapshot: &Snapshot<'_>, find: &str) -> String {
    let (all, watcher) = (snapshot.findings(), &snapshot.watcher);
    let content = html! {
        (findings(&Vec::from_iter(&all)))
        @for watched in &watcher.hubs { (hub(snapshot, watched, &all, find)) }
        @if watcher.hubs.is_empty() {
            section { p { "There is no hub in " (escape::path(&watcher.location.containers)) "." } }
        }
        @for each in &snapshot.routers { (router(each)) }
    };
    document(snapshot, &format!("IQR on {}", host_name()), find, &content)
}

fn hub(snapshot: &Snapshot<'_>, hub: &WatchedHub, findings: &[Finding], find: &str) -> Markup {
    let Some(view) = hub.view() else {
        return html! { section { h2 { (hub.name) } p.quiet { (hub.state.describe()) } } };
    };
    let theirs = findings
        .iter()
        .filter(|it| it.hub.as_ref() == Some(&hub.name));
    // The worst comes last, and stays.
    let levels = theirs
        .rev()
        .filter_map(|it| Some((it.queue.as_deref()?, it.level)));
    let (levels, wanted) = (HashMap::<_, _>::from_iter(levels), find.to_lowercase());
    let mut queues = Vec::from_iter(
        view.queues
            .iter()
            .filter(|it| it.info.name.to_lowercase().contains(&wanted)),
    );
    let matching = queues.len();
    if matching > MAX_ROWS {
        queues.sort_by_key(|it| std::cmp::Reverse(it.info.depth));
        queues.truncate(MAX_ROWS);
    }
    html! {
        section {
            h2 {
                (hub.name)
                span { (counted(view.queues.len(), "queue")) }
                span { "journal " (bytes(view.hub.container_bytes)) @if let Some(disk) = hub.disk { ", " (bytes(disk.free)) " free on disk" } }
                span { "memory " (bytes(view.hub.region_used_bytes)) " of " (bytes(view.hub.config.max_region_bytes)) }
            }
            (charts::depth_and_rates(&hub.history, snapshot.site.interval))
            div.wide { table {
                thead { tr {
                    th { "Queue" } th.n { "Messages" } th { "Trend" } th.n { "In/s" } th.n { "Out/s" }
                    th.n { "Oldest" } th.n { "Held" } th.n { "Lost" } th { "Readers" } th { "Kind" }
                } }
                tbody { @for queue in &queues { (row(hub, queue, levels.get(&*queue.info.name).copied())) } }
            } }
            @if matching > MAX_ROWS {
                p.quiet { "The " (MAX_ROWS) " deepest of " (matching) " queues. Find the others by name." }
            } @else if matching == 0 && !find.is_empty() {
                p.quiet { "No queue has that in its name." }
            }
        }
    }
}

fn row(hub: &WatchedHub, queue: &QueueView, level: Option<Level>) -> Markup {
    let (info, history) = (&queue.info, hub.history_of(queue));
    html! {
        tr class=[level.map(Level::name)] {
            td.name { a href=(address(&hub.name, &info.name)) title=(field(&info.config.description)) { (field(&info.name)) } }
            td.n { (info.depth) @if info.config.max_messages != 0 { small { " / " (info.config.max_messages) } } }
            td.spark { (charts::spark(history)) }
            td.n { (human::number(history.last().writes.into())) }
            td.n { (human::number(history.last().reads.into())) }
            td.n { (describe::age(queue)) }
            td.n { (info.held()) }
            td.n { (info.lost) }
            td { (describe::readers(info)) }
            td.quiet { (describe::kind(info)) }
        }
    }
}

fn router(router: &Router) -> Markup {
    let name = router.status().map(|it| reading::text(&it["router"]));
    html! {
        section {
            h2 { "Router " (name.unwrap_or_default()) span { (router.node) } }
            @match &router.answer {
                None => p.quiet { "It has not answered yet." },
                Some(Err(cause)) => p.quiet { (cause) },
                Some(Ok(_)) => div.wide { table {
                    thead { tr {
                        th { "Route" } th { "Peer" } th { "State" } th.n { "Carried" }
                        th.n { "Waiting" } th.n { "In doubt" } th { "Cause" }
                    } }
                    tbody { @for link in router.links() {
                        @let is_failing = link.is_outgoing && matches!(&*link.state, "down" | "stopped" | "full");
                        tr.problem[is_failing] {
                            td.name { (link.hub) "/" (link.name) }
                            td { @if link.is_outgoing { "to " } @else { "from " } (link.peer) }
                            td { (link.state) }
                            td.n { (link.messages) }
                            td.n { (link.waiting) }
                            td.n { (link.in_doubt) }
                            td.quiet { (link.cause) }
                        }
                    } }
                } },
            }
        }
    }
}

/// The error is a page too.
pub fn queue(snapshot: &Snapshot<'_>, hub: &str, name: &str) -> Result<String, String> {
    let title = format!("{}/{}", field(hub), field(name));
    let watched = snapshot.watcher.hubs.iter().find(|it| it.name == hub);
    let found = watched.and_then(|hub| {
        let queue = hub.queues().iter().find(|it| it.info.name == name)?;
        Some((hub, hub.view()?, queue))
    });
    let Some((watched, view, queue)) = found else {
        let content = html! { section { h2 { (title) } p { "There is no such queue now." } } };
        return Err(document(snapshot, &title, "", &content));
    };
    let all = snapshot.findings();
    let is_its =
        |it: &&Finding| it.hub.as_deref() == Some(hub) && it.queue.as_deref() == Some(name);
    let shows_bodies = snapshot.site.shows_bodies;
    let body_bytes = if shows_bodies { BODY_BYTES_SHOWN } else { 0 };
    let messages = watched
        .onlooker
        .first_messages(queue, MESSAGES_SHOWN, body_bytes)
        .unwrap_or_default();
    let content = html! {
        (findings(&Vec::from_iter(all.iter().filter(is_its))))
        section {
            h2 { (title) }
            (charts::depth_and_rates(watched.history_of(queue), snapshot.site.interval))
            dl { @for (label, value) in screen::fields(view, queue).into_iter().skip(1) { dt { (label) } dd { (value) } } }
        }
        @if !messages.is_empty() {
            section {
                h2 { "The oldest messages" @if !shows_bodies { span { "iqr peek shows their bodies, as does iqr web --bodies" } } }
                div.wide { table {
                    thead { tr {
                        th.n { "Sequence" } th.n { "Age" } th.n { "Size" } th.n { "Reads" } th { "Note" }
                        @if shows_bodies { th { "Body" } }
                    } }
                    tbody { @for each in &messages { (message(each, shows_bodies)) } }
                } }
            }
        }
    };
    Ok(document(snapshot, &title, "", &content))
}

fn message(Glimpse { message, is_held }: &Glimpse, shows_body: bool) -> Markup {
    let header = &message.header;
    html! {
        tr {
            td.n { (header.sequence) }
            td.n { (human::duration(human::elapsed(header.written))) }
            td.n { (bytes(header.body_bytes as u64)) }
            td.n { (header.deliveries) }
            td.quiet { @if *is_held { "held by a reader " } (field(message.properties().reason)) }
            @if shows_body {
                td.body { (escape::text(&message.body)) @if message.body.len() < header.body_bytes { "…" } }
            }
        }
    }
}
