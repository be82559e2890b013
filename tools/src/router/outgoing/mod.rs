//! Routes: from a queue of ours to the nodes of each destination.

mod attempt;
mod backlog;
mod doubt;
mod feed;
mod hop;
mod ledger;
mod progress;
mod reconcile;
mod route;
mod sending;
mod turn;

pub use doubt::{release, set_aside_for_former_nodes};
pub use hop::Hop;
pub use ledger::resume;
pub use route::RunningRoute;
