//! Runs real routers and bridges, as separate processes, on loopback or in network namespaces of their own.

mod bridge;
mod c_client;
mod channels;
mod clients;
mod failover;
mod faults;
mod files;
mod host;
#[allow(dead_code, reason = "the utilities' tests use the rest")]
#[path = "../utilities/http.rs"]
mod http;
mod lost_hubs;
mod queue_server;
mod quick_start;
mod relay;
mod routing;
mod screens;
mod security;
mod signals;
#[allow(dead_code, reason = "the utilities' tests use the rest")]
#[path = "../utilities/site.rs"]
mod site;
#[allow(dead_code, reason = "the utilities' tests use the rest")]
#[path = "../utilities/terminal.rs"]
mod terminal;
#[path = "../../../src/trials.rs"]
mod trials;
mod watching;
mod wire;
