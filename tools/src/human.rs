//! Figures, short enough to take in at a glance.

use std::time::{Duration, UNIX_EPOCH};

use iqr::hub::Timestamp;
use iqr::vms::time;

/// `900 B`, `1.5 MiB`
pub fn bytes(count: u64) -> String {
    const UNITS: [&str; 6] = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    match count.checked_ilog(1024).unwrap_or(0) {
        0 => format!("{count} B"),
        power => format!(
            "{:.1} {}",
            count as f64 / 1024_f64.powi(power as i32),
            UNITS[power as usize - 1]
        ),
    }
}

/// `42s`, `5m 07s`, `3h 20m`, `2d 05h`
pub fn duration(length: Duration) -> String {
    let seconds = length.as_secs();
    let (minutes, hours) = (seconds / 60, seconds / 3600);
    match seconds {
        ..60 => format!("{seconds}s"),
        60..3600 => format!("{minutes}m {:02}s", seconds % 60),
        3600..86_400 => format!("{hours}h {:02}m", minutes % 60),
        _ => format!("{}d {:02}h", hours / 24, hours % 24),
    }
}

/// `0`, `0.5`, `120`, `12.3k`, `1.7M`
pub fn number(value: f64) -> String {
    match value {
        999_950.0.. => format!("{:.1}M", value / 1e6),
        10_000.0.. => format!("{:.1}k", value / 1e3),
        0.05..9.95 if (value - value.round()).abs() >= 0.05 => format!("{value:.1}"),
        _ => format!("{value:.0}"),
    }
}

/// `1 queue`, `2 queues`
pub fn counted(count: impl TryInto<u64>, thing: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {thing}"),
        count => format!("{count} {thing}s"),
    }
}

/// `9-AUG-1995 13:32:43.74`, on a clock that is `hub_offset` ahead.
pub fn hub_time(hub_offset: i64, moment: Timestamp) -> String {
    time::format(time::to_quadword(moment, hub_offset))
}

/// `2026-12-30T09:00:01.000000000Z`, for programs.
pub fn exact_time(moment: Timestamp) -> String {
    humantime::format_rfc3339_nanos(UNIX_EPOCH + Duration::from_nanos(moment.0)).to_string()
}

/// Zero if the clock has been set back.
pub fn elapsed(since: Timestamp) -> Duration {
    Duration::from_nanos(Timestamp::now().0.saturating_sub(since.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_figure_changes_its_unit_at_the_right_place() {
        assert_eq!([0, 1023, 1536].map(bytes), ["0 B", "1023 B", "1.5 KiB"]);
        assert_eq!(bytes(u64::MAX), "16.0 EiB");
        let lengths = [59, 307, 12_000, 190_800].map(Duration::from_secs);
        assert_eq!(lengths.map(duration), ["59s", "5m 07s", "3h 20m", "2d 05h"]);
        let numbers = [0.0, 0.5, 3.01, 9999.0, 12_340.0, 1.7e6].map(number);
        assert_eq!(numbers, ["0", "0.5", "3", "9999", "12.3k", "1.7M"]);
    }
}
