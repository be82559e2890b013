//! `DMPQUE`: shows a hub and its queues.

mod screen;

use std::thread;
use std::time::Duration;

use clap::Parser;
use iqr::hub::{Location, Onlooker, QueueInfo, View};
use iqr::vms::time;
pub use screen::reader_name;

use super::{hub_name, look_at};
use crate::failure::{Outcome, notice};
use crate::output::Output;
use crate::report::{self, Style};
use crate::syntax::times::{self, Moment};
use screen::{Screen, last_use};

const CLEAR_SCREEN: &str = "\x1b[H\x1b[J";

/// Show a hub and its queues
#[derive(Parser)]
#[command(name = "dmpque")]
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
    /// Show the screen again every SECONDS, until Ctrl-C [default: 2]
    #[arg(long, value_name = "SECONDS", require_equals = true, num_args = 0..=1,
          default_missing_value = "2", value_parser = times::interval, conflicts_with = "json")]
    monitor: Option<Duration>,
    #[command(flatten)]
    style: Style,
    /// The hub [default: $IQRHUB]
    hub: Option<String>,
}

pub fn run(dmpque: Dmpque) -> Outcome {
    let hub = hub_name(dmpque.hub.as_deref())?;
    if let Some(period) = dmpque.monitor {
        return dmpque.monitor(&hub, period);
    }
    let view = look_at(&hub)?;
    let selected = view
        .queues
        .iter()
        .filter(|it| dmpque.selects(&it.info, view.time_offset));
    let as_json = || report::hub_with_queues(&view.hub, selected);
    dmpque
        .style
        .print_either(as_json, || dmpque.screen(&view))?;
    for file in &view.hub.torn_tails {
        notice(format_args!(
            "dmpque: after a crash, unconfirmed bytes were cut from the journal and kept in {}",
            file.display()
        ));
    }
    Ok(())
}

impl Dmpque {
    fn screen(&self, view: &View) -> String {
        let screen = Screen {
            hub_offset: view.time_offset,
            full: self.full,
        };
        let mut queues = Vec::from_iter(view.queues.iter().map(|queue| &queue.info));
        let summary = screen.summary(&view.hub, &queues);
        queues.retain(|queue| self.selects(queue, view.time_offset));
        summary + &screen.queues(&queues)
    }

    fn monitor(&self, hub: &str, period: Duration) -> Outcome {
        let (mut onlooker, mut output) = (
            Onlooker::new(&Location::from_env()?, hub)?,
            Output::standard()?,
        );
        loop {
            let screen = match onlooker.look()? {
                Some(view) => self.screen(&view),
                None => format!("Hub {hub} is not installed.\n"),
            };
            output.print(&match output.is_terminal() {
                true => format!("{CLEAR_SCREEN}{}", fitted(&screen)),
                false => screen + "\n",
            })?;
            thread::sleep(period);
        }
    }

    fn selects(&self, queue: &QueueInfo, hub_offset: i64) -> bool {
        let used = last_use(queue).map(|used| time::to_quadword(used, hub_offset));
        queue.depth >= self.count.unwrap_or(0)
            && (!self.active || queue.depth > 0 || queue.lost > 0 || used.is_some())
            && used >= self.since.map(|since| since.quadword(hub_offset))
    }
}

/// Keeps the heading from scrolling away. A terminal may not know its height.
fn fitted(screen: &str) -> String {
    let height = ratatui::crossterm::terminal::size().map_or(0, |(_, rows)| rows.into());
    let count = screen.lines().count();
    if count < height || height < 3 {
        return screen.into();
    }
    let shown = String::from_iter(screen.split_inclusive('\n').take(height - 2));
    let more = count - (height - 2);
    format!("{shown}... and {more} more lines; see /ACTIVE and /COUNT\n")
}
