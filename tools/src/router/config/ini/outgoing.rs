//! The `[OUTGOING]` section: routes, links to MessageQ groups, and polled queues.

use std::collections::HashMap;

use iqr::dmq::{GroupId, link_queue};

use super::Reader;
use crate::ini::Block;
use crate::router::config::{
    Config, Destination, MAX_DESTINATIONS, MAX_NODES, Node, Route, USUAL_PORT, USUAL_RETRY, values,
};

/// Each takes a thread and a connection for each of its nodes.
const MAX_ROUTES: usize = 4096;

impl Reader {
    pub(super) fn read_outgoing(&mut self, blocks: &[Block<'_>], config: &mut Config) {
        let has_nodes = |block: &&Block<'_>| {
            let mut lines = block.all("RemoteNode");
            block.head().key == "Group" || lines.any(|line| !line.value.is_empty())
        };
        let (routed, polled): (Vec<_>, Vec<_>) = blocks.iter().partition(has_nodes);
        for block in &polled {
            let for_routes = ["RemotePort", "RemoteQName", "RetryTimer", "MinCon", "Tls"];
            for setting in block
                .0
                .iter()
                .filter(|setting| for_routes.contains(&setting.key))
            {
                let cause = format!(
                    "{}, since a queue with no RemoteNode is polled: clients may read it",
                    setting.key
                );
                self.remarks.add(setting.line, false, cause);
            }
        }
        config.polled = self.entrances(polled.into_iter());
        let homes = Vec::from_iter(config.incoming.iter().filter_map(|entrance| entrance.group));

        let mut places = HashMap::new();
        for polled in &config.polled {
            places.insert((polled.hub.clone(), polled.queue.clone()), None);
        }
        let mut lines = Vec::new();
        for block in routed {
            let line = block.head().line;
            let routes = self.routes(block, config, &homes);
            let is_of_groups = block.head().key == "Group";
            for route in routes {
                let key = (route.hub.clone(), route.queue.clone());
                let next = config.routes.len();
                let joined = match *places.entry(key).or_insert(Some(next)) {
                    None => Err(format!(
                        "{} is polled too; a queue has one reader",
                        route.queue
                    )),
                    Some(known) => {
                        if known == next {
                            lines.push(line);
                            let destinations = Vec::new();
                            config.routes.push(Route {
                                destinations,
                                ..route.clone()
                            });
                        }
                        join(&mut config.routes[known], route)
                    }
                };
                if config.routes.len() > MAX_ROUTES {
                    return self
                        .remarks
                        .refuse(line, format!("a router has at most {MAX_ROUTES} routes"));
                }
                // Each of its other routes, and each repetition, would say the same.
                if self.remarks.check(line, joined).is_none() && is_of_groups {
                    return;
                }
            }
        }
        for (route, line) in config.routes.iter().zip(lines) {
            let (wanted, count) = (route.min_connected, route.destinations.len());
            if wanted > count && count > 0 {
                let cause =
                    format!("MinCon is {wanted}, but the route's destinations are only {count}");
                self.remarks.refuse(line, cause);
            }
        }
    }

    /// A far group has a route from each group of this host.
    fn routes(&mut self, block: &Block<'_>, config: &Config, homes: &[GroupId]) -> Vec<Route> {
        let remarks = &mut self.remarks;
        block.refuse_any("Peers", remarks, "is for incoming and polled queues");
        let least = block.get("MinCon", remarks, |n| values::number(n, 0..=u16::MAX));
        let min_connected = least.unwrap_or(1).into();
        if block.head().key != "Group" {
            let route = self.queue(block).map(|(hub, queue)| Route {
                destinations: self.destinations(block, &queue, config),
                hub,
                queue,
                groups: None,
                channel: None,
                min_connected,
            });
            return route.into_iter().collect();
        }
        let Some(far) = self.group(block) else {
            return Vec::new();
        };
        let destinations = self.destinations(block, &far.hub_name(), config);
        let problem = match block
            .all("RemoteNode")
            .filter(|line| !line.value.is_empty())
            .count()
        {
            _ if homes.is_empty() => "list this host's groups under [INCOMING] too",
            _ if homes.contains(&far) => "the group is under [INCOMING], so it is on this host",
            1 => "",
            _ => "a group needs one RemoteNode line",
        };
        if !problem.is_empty() {
            self.remarks.refuse(block.head().line, problem);
            return Vec::new();
        }
        let route = |home: &GroupId| Route {
            hub: home.hub_name(),
            queue: link_queue(far.group),
            groups: Some((*home, far.group)),
            channel: None,
            destinations: destinations.clone(),
            min_connected,
        };
        homes.iter().map(route).collect()
    }

    fn destinations(
        &mut self,
        block: &Block<'_>,
        queue: &str,
        config: &Config,
    ) -> Vec<Destination> {
        let remarks = &mut self.remarks;
        let advice = "; to give a destination its own, repeat the QueueName line above it";
        let port = block.get_or_advise("RemotePort", advice, remarks, values::port);
        let remote_queue = block.get_or_advise("RemoteQName", advice, remarks, values::queue);
        let retry = block.get_or_advise("RetryTimer", advice, remarks, |time| {
            values::time(time, 60.0)
        });
        let tls = block.get("Tls", remarks, |choice| match values::yes_or_no(choice)? {
            true if config.tls.is_none() => Err("[GLOBAL] has no Certificate line".into()),
            choice => Ok(choice),
        });
        let lines = block
            .all("RemoteNode")
            .filter(|line| !line.value.is_empty());
        lines
            .filter_map(|line| {
                Some(Destination {
                    nodes: remarks.check(line.line, nodes(line.value, port))?,
                    queue: remote_queue.clone().unwrap_or_else(|| queue.into()),
                    retry: retry.unwrap_or(USUAL_RETRY),
                    tls: tls.unwrap_or(config.tls.is_some()),
                })
            })
            .collect()
    }
}

fn nodes(list: &str, port: Option<u16>) -> Result<Vec<Node>, String> {
    if !(1..=MAX_NODES).contains(&values::items(list).count()) {
        return Err(format!(
            "RemoteNode takes 1 to {MAX_NODES} nodes: a primary, then its backups"
        ));
    }
    let nodes = values::items(list).map(|node| Node::parse(node, port.unwrap_or(USUAL_PORT)));
    nodes.collect()
}

/// A queue that is listed again gains destinations.
fn join(route: &mut Route, more: Route) -> Result<(), String> {
    route.min_connected = route.min_connected.max(more.min_connected);
    for mut destination in more.destinations {
        if route.destinations.len() == MAX_DESTINATIONS {
            return Err(format!(
                "a route has at most {MAX_DESTINATIONS} destinations"
            ));
        }
        if route.groups.is_some() && !route.destinations.is_empty() {
            return Err("the group is listed twice".into());
        }
        let nodes = std::mem::take(&mut destination.nodes);
        for node in nodes {
            if !destination.nodes.contains(&node) {
                destination.nodes.push(node);
            }
        }
        let alike = route
            .destinations
            .iter()
            .filter(|it| it.queue == destination.queue);
        let mut known = alike.flat_map(|it| &it.nodes);
        if let Some(node) = known.find(|node| destination.nodes.contains(node)) {
            return Err(format!(
                "{node} is in two destinations of {}, so its queue would get messages twice",
                route.queue
            ));
        }
        route.destinations.push(destination);
    }
    Ok(())
}
