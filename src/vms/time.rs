//! VMS times: 100 ns ticks since 17 November 1858, in local time. Deltas are negative.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::hub::Timestamp;

pub const TICKS_PER_SECOND: i64 = 10_000_000;
const NANOSECONDS_PER_TICK: i64 = 100;
pub const TICKS_PER_DAY: i64 = 86_400 * TICKS_PER_SECOND;
const UNIX_EPOCH: i64 = 40_587 * TICKS_PER_DAY;
/// A VMS delta is shorter than 10,000 days.
pub const DELTA_LIMIT: u64 = 10_000 * TICKS_PER_DAY as u64;

pub const MONTHS: [&str; 12] = [
    "JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC",
];

/// The quadword for `time` on a clock that is `hub_offset` nanoseconds ahead.
#[inline]
pub fn to_quadword(time: Timestamp, hub_offset: i64) -> i64 {
    let ticks = (time.0 / NANOSECONDS_PER_TICK as u64) as i64 + hub_offset / NANOSECONDS_PER_TICK;
    UNIX_EPOCH + ticks + zone_offset(ticks)
}

pub(crate) fn in_utc(time: Timestamp) -> Calendar {
    Calendar::from_quadword(UNIX_EPOCH + (time.0 / NANOSECONDS_PER_TICK as u64) as i64)
}

/// Remembers one [`to_quadword`], since the coarse clock gives many messages one time.
pub(crate) struct LastQuadword {
    time: Timestamp,
    hub_offset: i64,
    quadword: i64,
}

impl Default for LastQuadword {
    fn default() -> Self {
        Self::new(Timestamp::now(), 0)
    }
}

impl LastQuadword {
    #[cold]
    fn new(time: Timestamp, hub_offset: i64) -> Self {
        Self {
            time,
            hub_offset,
            quadword: to_quadword(time, hub_offset),
        }
    }

    #[inline(always)]
    pub fn of(&mut self, time: Timestamp, hub_offset: i64) -> i64 {
        if (time, hub_offset) != (self.time, self.hub_offset) {
            *self = Self::new(time, hub_offset);
        }
        self.quadword
    }
}

/// The reverse of [`to_quadword`]; `None` for a delta, or a time outside 1970 to 2554.
pub fn from_quadword(quadword: i64, hub_offset: i64) -> Option<Timestamp> {
    let local = quadword
        .checked_sub(UNIX_EPOCH)
        .filter(|&ticks| ticks >= 0)?;
    // The offset depends on the answer, so guess once and correct.
    let ticks = local - zone_offset(local - zone_offset(local)) - hub_offset / NANOSECONDS_PER_TICK;
    let nanoseconds = u64::try_from(ticks)
        .ok()?
        .checked_mul(NANOSECONDS_PER_TICK as u64);
    nanoseconds.map(Timestamp)
}

/// The nanoseconds that a delta adds to a clock. A positive quadword sets the clock back.
pub fn delta_to_offset(delta: i64) -> Option<i64> {
    (delta.unsigned_abs() < DELTA_LIMIT).then(|| -delta * NANOSECONDS_PER_TICK)
}

/// Ticks that local time is ahead of UTC, at `ticks` after 1970.
#[inline]
fn zone_offset(ticks: i64) -> i64 {
    // Zones change on whole minutes. Each entry is a minute, then its offset in seconds.
    static RECENT: [AtomicU64; 8] = [const { AtomicU64::new(u64::MAX) }; 8];
    let minute = (ticks.max(0) / (60 * TICKS_PER_SECOND)).min(i32::MAX.into()) as u64;
    let entry = &RECENT[minute as usize % RECENT.len()];
    let mut known = entry.load(Relaxed);
    if known >> 32 != minute {
        known = minute << 32 | u64::from(ask_zone_offset(minute as i64 * 60) as u32);
        entry.store(known, Relaxed);
    }
    i64::from(known as i32) * TICKS_PER_SECOND
}

#[cold]
fn ask_zone_offset(seconds: libc::time_t) -> i32 {
    // libc takes a lock for this, which a child would find taken.
    let _no_fork = crate::sys::process::hold_forks();
    // SAFETY: zeros are a valid `tm`, which a failed call leaves as UTC; both pointers are live.
    unsafe {
        let mut fields: libc::tm = std::mem::zeroed();
        libc::localtime_r(&seconds, &mut fields);
        fields.tm_gmtoff as i32
    }
}

/// An absolute time's fields, as `SYS$NUMTIM` gives them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Calendar {
    pub year: i64,
    /// From 1.
    pub month: i64,
    pub day: i64,
    pub hour: i64,
    pub minute: i64,
    pub second: i64,
    pub hundredth: i64,
}

// Years are counted from 1 March of year 0, which puts the leap day last.
const DAYS_BEFORE_VMS_EPOCH: i64 = 678_881;

fn days_before_year(year: i64) -> i64 {
    year * 365 + year / 4 - year / 100 + year / 400
}

fn days_before_month(months_after_march: i64) -> i64 {
    (153 * months_after_march + 2) / 5
}

impl Calendar {
    /// `9-AUG-1995`, with blanks before the day to make up `day_width`.
    pub fn date(&self, day_width: usize) -> String {
        let month = MONTHS[self.month as usize - 1];
        format!("{:day_width$}-{month}-{}", self.day, self.year)
    }

    /// `13:32:43.74`
    pub fn clock(&self) -> String {
        format!(
            "{:02}:{:02}:{:02}.{:02}",
            self.hour, self.minute, self.second, self.hundredth
        )
    }

    pub fn from_quadword(quadword: i64) -> Self {
        let days = quadword.div_euclid(TICKS_PER_DAY) + DAYS_BEFORE_VMS_EPOCH;
        let hundredths = quadword.rem_euclid(TICKS_PER_DAY) / (TICKS_PER_SECOND / 100);
        let mut year = days * 400 / days_before_year(400) + 1;
        while days_before_year(year) > days {
            year -= 1;
        }
        let day_of_year = days - days_before_year(year);
        let month = (5 * day_of_year + 2) / 153;
        Self {
            year: year + (month + 2) / 12,
            month: (month + 2) % 12 + 1,
            day: day_of_year - days_before_month(month) + 1,
            hour: hundredths / 360_000,
            minute: hundredths / 6_000 % 60,
            second: hundredths / 100 % 60,
            hundredth: hundredths % 100,
        }
    }

    /// `None` if there is no such date or time.
    pub fn to_quadword(self) -> Option<i64> {
        let small = [
            self.month,
            self.day,
            self.hour,
            self.minute,
            self.second,
            self.hundredth,
        ];
        if !(1858..=9999).contains(&self.year) || small.iter().any(|n| !(0..100).contains(n)) {
            return None;
        }
        let months = self.year * 12 + self.month - 3;
        let days = days_before_year(months / 12) + days_before_month(months % 12) + self.day - 1;
        let seconds = (self.hour * 60 + self.minute) * 60 + self.second;
        let quadword = (days - DAYS_BEFORE_VMS_EPOCH) * TICKS_PER_DAY
            + (seconds * 100 + self.hundredth) * (TICKS_PER_SECOND / 100);
        (quadword >= 0 && Self::from_quadword(quadword) == self).then_some(quadword)
    }
}

/// From 1, for a name such as `AUG` in any letter case.
pub fn month_number(name: &str) -> Option<i64> {
    let index = MONTHS
        .iter()
        .position(|month| month.eq_ignore_ascii_case(name))?;
    Some(index as i64 + 1)
}

/// `9-AUG-1995 13:32:43.74`
pub fn format(quadword: i64) -> String {
    let calendar = Calendar::from_quadword(quadword.max(0));
    format!("{} {}", calendar.date(1), calendar.clock())
}

/// `3 07:00:36.49`
pub fn format_delta(length: Duration) -> String {
    let (seconds, hundredth) = (length.as_secs(), length.subsec_millis() / 10);
    let (days, hour) = (seconds / 86_400, seconds / 3_600 % 24);
    let (minute, second) = (seconds / 60 % 60, seconds % 60);
    format!("{days} {hour:02}:{minute:02}:{second:02}.{hundredth:02}")
}

pub(crate) fn length_of(ticks: u64) -> Duration {
    let per_second = TICKS_PER_SECOND as u64;
    Duration::new(ticks / per_second, (ticks % per_second * 100) as u32)
}

/// How long it is until a time or a delta, or else how long ago that time was.
pub(crate) fn until(quadword: i64) -> Result<Duration, Duration> {
    if quadword < 0 {
        return Ok(length_of(quadword.unsigned_abs()));
    }
    let now = Timestamp::now().0;
    // Counted in UTC where that is possible, so that summer time does not shift it.
    let ticks = match from_quadword(quadword, 0) {
        Some(Timestamp(then)) => (then / 100) as i64 - (now / 100) as i64,
        None => quadword - to_quadword(Timestamp(now), 0),
    };
    let length = length_of(ticks.unsigned_abs());
    if ticks >= 0 { Ok(length) } else { Err(length) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_moments_format_as_on_vms() {
        assert_eq!(format(0), "17-NOV-1858 00:00:00.00");
        assert_eq!(format(0x007C_9567_4BEB_4000), "1-JAN-1970 00:00:00.00");
        let leap_day = UNIX_EPOCH + 951_831_163 * TICKS_PER_SECOND + 7_400_000;
        assert_eq!(format(leap_day), "29-FEB-2000 13:32:43.74");
        assert_eq!(
            format_delta(Duration::from_millis(284_436_490)),
            "3 07:00:36.49"
        );
    }

    #[test]
    fn every_day_converts_both_ways() {
        for quadword in (0..150_000).map(|day| day * TICKS_PER_DAY) {
            assert_eq!(
                Calendar::from_quadword(quadword).to_quadword(),
                Some(quadword)
            );
        }
        let mut no_such_day = Calendar::from_quadword(0);
        (no_such_day.year, no_such_day.month, no_such_day.day) = (1900, 2, 29);
        assert_eq!(no_such_day.to_quadword(), None);
    }

    #[test]
    fn timestamps_convert_both_ways() {
        let time = Timestamp(807_975_163_740_000_000);
        let hour = delta_to_offset(-3_600 * TICKS_PER_SECOND).unwrap();
        assert_eq!(from_quadword(to_quadword(time, hour), hour), Some(time));
        assert_eq!(
            to_quadword(time, hour) - to_quadword(time, 0),
            3_600 * TICKS_PER_SECOND
        );
        for outside in [i64::MIN, -1, 0, i64::MAX] {
            assert_eq!(from_quadword(outside, 0), None);
        }
    }
}
