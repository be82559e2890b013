//! `DMPQUE`: shows a hub and its queues.

mod screen;

use clap::Parser;
use iqr::hub::QueueInfo;
use iqr::vms::time;

use crate::failure::{Outcome, notice};
use crate::output::Output;
use crate::syntax::not_supported;
use crate::syntax::times::Moment;
use screen::{Screen, last_use};

/// Show a hub and its queues
#[derive(Parser)]
#[command(name = "dmpque", args = not_supported([("monitor", "Keep the screen up to date")]))]
pub struct Dmpque {
    /// Add losses, reads, transit times, readers and descriptions
    #[arg(long, overrides_with = "brief")]
    full: bool,
    /// Fit 80 columns [default]
    #[arg(long)]
    brief: bool,
    /// Only queues that hold messages, or have been used since their counters started
    #[arg(long)]
    active: bool,
    /// Only queues that hold at least N messages
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// Only queues used since TIME, such as "9-AUG-1995 13:32:42"; without TIME, today
    #[arg(long, value_name = "TIME", num_args = 0..=1, default_missing_value = "TODAY")]
    since: Option<Moment>,
    /// The hub [default: $IQRHUB]
    hub: Option<String>,
}

pub fn run(dmpque: Dmpque) -> Outcome {
    let hub = super::attach(dmpque.hub.as_deref())?;
    let (info, mut queues) = (hub.info()?, hub.queues()?);
    let screen = Screen {
        hub: &hub,
        full: dmpque.full,
    };
    let summary = screen.summary(&info, &queues);
    queues.retain(|queue| dmpque.selects(queue, hub.time_offset()));
    Output::standard()?.print(&(summary + &screen.queues(&queues)))?;
    for file in info.torn_tails {
        notice(format_args!(
            "dmpque: after a crash, unconfirmed bytes were cut from the journal and kept in {}",
            file.display()
        ));
    }
    Ok(())
}

impl Dmpque {
    fn selects(&self, queue: &QueueInfo, hub_offset: i64) -> bool {
        let used = last_use(queue).map(|used| time::to_quadword(used, hub_offset));
        queue.depth >= self.count.unwrap_or(0)
            && (!self.active || queue.depth > 0 || queue.lost > 0 || used.is_some())
            && used >= self.since.map(|since| since.quadword(hub_offset))
    }
}
