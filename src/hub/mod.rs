//! The safe API: hubs, queues, readers, writers and transactions.

mod definition;
mod info;
mod location;
mod outline;

pub use crate::message::{MAX_BODY_BYTES, MAX_PRIORITY, Outgoing, Properties, Timestamp};
pub use definition::QueueConfig;
pub use info::{ConnectionInfo, HubInfo, QueueInfo, Role};
pub use location::{HubConfig, Location};
pub use outline::*;
