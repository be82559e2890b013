//! Routes: from a queue of ours to the nodes of each destination.

mod attempt;
mod backlog;
mod caller;
mod channel;
mod doubt;
mod feed;
mod hop;
mod ledger;
pub mod operator;
mod progress;
mod reconcile;
mod route;
mod sending;
mod turn;

pub use channel::{NO_PARTNER, partner, ping};
pub use doubt::prepare_for_polling;
pub use hop::Hop;
pub use ledger::{doubt_queue, is_side_queue};
pub use route::{RunningRoute, point_out_leftovers};
