//! Runs real routers, as separate processes, on loopback or in network namespaces of their own.

mod c_client;
mod clients;
mod failover;
mod faults;
mod files;
mod host;
mod lost_hubs;
mod quick_start;
mod relay;
mod routing;
mod screens;
mod security;
mod signals;
#[allow(dead_code, reason = "the utilities' tests use the rest")]
#[path = "../utilities/site.rs"]
mod site;
#[path = "../../../src/trials.rs"]
mod trials;
mod wire;
