//! The plain commands that show, make and remove hubs and queues.

mod define;
mod hubs;
pub mod screen;

use clap::Parser;
pub use define::{Add, Delete, Modify, add, delete, modify};
pub use hubs::{Create, Destroy, Hubs, create, destroy, hubs};

use super::names::{WhichHub, look_at, queue_of};
use crate::failure::Outcome;
use crate::report::{self, Style};

/// Lists a hub's queues, with their depths and readers
#[derive(Parser)]
pub struct List {
    /// Only queues with this in their names, in any letter case
    text: Option<String>,
    #[command(flatten)]
    hub: WhichHub,
    #[command(flatten)]
    style: Style,
}

/// Shows one queue's settings, counters, readers and writers
#[derive(Parser)]
pub struct Show {
    /// The queue
    queue: String,
    #[command(flatten)]
    hub: WhichHub,
    #[command(flatten)]
    style: Style,
}

pub fn list(list: &List) -> Outcome {
    let mut view = look_at(&list.hub.name()?)?;
    let (all, wanted) = (view.queues.len(), list.text.as_deref().unwrap_or_default());
    view.queues
        .retain(|it| it.info.name.to_lowercase().contains(&wanted.to_lowercase()));
    let hub = &view.hub.name;
    list.style.print_either(
        || report::hub_with_queues(&view.hub, &view.queues),
        || match (all, view.queues.len()) {
            (0, _) => format!("Hub {hub} has no queues; `iqr add` makes one.\n"),
            (_, 0) => format!("No queue of hub {hub} has that in its name.\n"),
            _ => screen::list(&view.queues),
        },
    )
}

pub fn show(show: &Show) -> Outcome {
    let view = look_at(&show.hub.name()?)?;
    let queue = queue_of(&view, &show.queue)?;
    show.style.print(
        || report::queue(&queue.info, queue.oldest.as_ref()),
        || screen::details(&view, queue),
    )
}
