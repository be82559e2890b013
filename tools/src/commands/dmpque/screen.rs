//! The layout of `DMPQUE`'s screen.

use std::time::Duration;

use iqr::hub::{HubInfo, QueueInfo, Timestamp};
use iqr::vms::queue_type;
use iqr::vms::records::*;
use iqr::vms::time::{self, Calendar};
use iqr::wire::host_name;

use crate::commands::BLOCK_BYTES;
use crate::escape;
use crate::human::{elapsed, hub_time};

const FLAG_LETTERS: [(u32, char); 8] = [
    (MQD_M_DELETING, 'X'),
    (MQD_M_JOURNALED, 'J'),
    (MQD_M_REPLICATING, 'R'),
    (MQD_M_TIMED, 'T'),
    (MQD_M_READER, 'W'),
    (MQD_M_ACKREAD, 'A'),
    (MQD_M_DUALREAD, '2'),
    (MQD_M_VOLATILE, 'V'),
];

enum Width {
    Left(usize),
    Right(usize),
}
use Width::{Left, Right};

/// A title, a width, and whether the brief screen has it too.
type Column = (&'static str, Width, bool);

const HUB_COLUMNS: [Column; 7] = [
    ("Location", Left(10), true),
    ("Size", Right(10), true),
    ("Free Blk", Right(10), true),
    ("Write Cntr", Right(12), true),
    ("Read Cntr", Right(12), true),
    ("Act Queues", Right(11), true),
    ("Last Update", Right(24), false),
];

const QUEUE_COLUMNS: [Column; 12] = [
    ("Queue Name", Left(16), true),
    ("Flags", Left(8), true),
    ("CurMsg", Right(7), true),
    ("MaxMsg", Right(7), true),
    ("LostCnt", Right(7), false),
    ("Last Wrt", Right(8), true),
    ("Last Rd", Right(8), false),
    ("Last Ack", Right(8), true),
    ("Last Trans", Right(10), false),
    ("CumTran", Right(9), true),
    ("Primary Reader", Left(15), false),
    ("Secondary Reader", Left(16), false),
];

pub struct Screen {
    pub hub_offset: i64,
    pub full: bool,
}

impl Screen {
    pub fn summary(&self, info: &HubInfo, queues: &[&QueueInfo]) -> String {
        let mut text = format!(
            "HUB information for{}: {} on {}::\nHUB Operational since {}   Up for {}\n\n",
            if self.full { " hub name" } else { "" },
            info.name,
            host_name(),
            hub_time(self.hub_offset, info.installed),
            time::format_delta(elapsed(info.installed)),
        );
        text += &self.line(&HUB_COLUMNS, &HUB_COLUMNS.map(|column| column.0));

        let container_bytes = match info.config.max_container_bytes {
            0 => info.container_bytes,
            limit => limit,
        };
        for (place, journaled, bytes, used_bytes) in [
            (
                "Container",
                true,
                container_bytes,
                info.container_live_bytes,
            ),
            (
                "Region",
                false,
                info.config.max_region_bytes,
                info.region_used_bytes,
            ),
        ] {
            let here = || {
                queues
                    .iter()
                    .copied()
                    .filter(|q| q.config.journaled == journaled)
            };
            let updated = here().filter_map(last_use).max().unwrap_or(info.installed);
            let cells = [
                place.to_owned(),
                (bytes / BLOCK_BYTES).to_string(),
                (bytes.saturating_sub(used_bytes) / BLOCK_BYTES).to_string(),
                here().map(|queue| queue.written).sum::<u64>().to_string(),
                here().map(|queue| queue.read).sum::<u64>().to_string(),
                here().filter(|queue| !queue.deleting).count().to_string(),
                hub_time(self.hub_offset, updated),
            ];
            text += &self.line(&HUB_COLUMNS, &cells);
        }
        text + "\n"
    }

    pub fn queues(&self, queues: &[&QueueInfo]) -> String {
        let mut text = self.line(&QUEUE_COLUMNS, &QUEUE_COLUMNS.map(|column| column.0));
        for queue in queues {
            text += &self.line(&QUEUE_COLUMNS, &self.cells(queue));
            if self.full && !queue.config.description.is_empty() {
                text += &format!("    {}\n", escape::field(&queue.config.description));
            }
        }
        text
    }

    fn cells(&self, queue: &QueueInfo) -> Vec<String> {
        let mut cells = vec![escape::field(&queue.name), flag_letters(queue)];
        if queue.config.replicating {
            let targets = escape::field(queue.config.targets.join(", "));
            cells.push(format!("Replicate to: {targets}"));
            return cells;
        }
        cells.extend([
            queue.depth.to_string(),
            queue.config.max_messages.to_string(),
            queue.lost.to_string(),
            self.time_of_day(queue.last_write),
            self.time_of_day(queue.last_read),
            self.time_of_day(queue.last_acknowledge),
            minutes_and_seconds(queue.last_transit),
            hours_to_seconds(queue.total_transit),
            reader_name(queue, 0),
            reader_name(queue, 1),
        ]);
        cells
    }

    /// A cell that is too wide pushes the rest along; it is never cut.
    fn line(&self, columns: &[Column], cells: &[impl AsRef<str>]) -> String {
        let mut line = String::new();
        for ((_, width, in_brief), cell) in columns.iter().zip(cells) {
            line += &match (width, cell.as_ref()) {
                _ if !self.full && !in_brief => continue,
                (Left(width), cell) => format!("{cell:<width$} "),
                (Right(width), cell) => format!("{cell:>width$} "),
            };
        }
        line.trim_end().to_owned() + "\n"
    }

    fn time_of_day(&self, moment: Option<Timestamp>) -> String {
        let quadword = moment.map_or(0, |at| time::to_quadword(at, self.hub_offset));
        let at = Calendar::from_quadword(quadword);
        format!("{:02}:{:02}:{:02}", at.hour, at.minute, at.second)
    }
}

/// The last write, read or acknowledgement.
pub fn last_use(queue: &QueueInfo) -> Option<Timestamp> {
    queue
        .last_write
        .max(queue.last_read)
        .max(queue.last_acknowledge)
}

fn flag_letters(queue: &QueueInfo) -> String {
    let flags = queue_type::present_flags(queue);
    let letter = |&(mask, letter)| if flags & mask != 0 { letter } else { '.' };
    FLAG_LETTERS.iter().map(letter).collect()
}

pub fn reader_name(queue: &QueueInfo, seat: u32) -> String {
    let reader = queue.reader_in(seat);
    reader.map_or_else(String::new, |reader| escape::field(&reader.process_name))
}

/// `1:11.48`
fn minutes_and_seconds(length: Duration) -> String {
    let (seconds, hundredths) = (length.as_secs(), length.subsec_millis() / 10);
    format!("{}:{:02}.{hundredths:02}", seconds / 60, seconds % 60)
}

/// `0:08:05`
fn hours_to_seconds(length: Duration) -> String {
    let minutes = length.as_secs() / 60;
    format!(
        "{}:{:02}:{:02}",
        minutes / 60,
        minutes % 60,
        length.as_secs() % 60
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transit_times_look_as_in_the_manual() {
        assert_eq!(
            minutes_and_seconds(Duration::from_millis(71_480)),
            "1:11.48"
        );
        assert_eq!(hours_to_seconds(Duration::from_secs(90_485)), "25:08:05");
    }
}
