//! Times on a command line.

use std::str::FromStr;
use std::time::Duration;

use iqr::hub::Timestamp;
use iqr::vms::time::{self, Calendar, TICKS_PER_DAY, TICKS_PER_SECOND};

/// A moment on a hub's clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Quadword(i64),
    TicksAfterMidnight(i64),
}

impl Moment {
    pub fn quadword(self, hub_offset: i64) -> i64 {
        match self {
            Self::Quadword(quadword) => quadword,
            Self::TicksAfterMidnight(ticks) => {
                let now = time::to_quadword(Timestamp::now(), hub_offset);
                now - now % TICKS_PER_DAY + ticks
            }
        }
    }
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_ascii_uppercase();
        let moment = match text.as_str() {
            "TODAY" => Some(Self::TicksAfterMidnight(0)),
            "YESTERDAY" => Some(Self::TicksAfterMidnight(-TICKS_PER_DAY)),
            dated if dated.contains('-') => {
                let (date, clock) = dated.split_once([' ', ':']).unwrap_or((dated, "0"));
                let parts = date_quadword(date).zip(clock_ticks(clock));
                parts.map(|(date, clock)| Self::Quadword(date + clock))
            }
            clock => clock_ticks(clock).map(Self::TicksAfterMidnight),
        };
        moment.ok_or("expected a time such as 9-AUG-1995 13:32:42, 13:32, TODAY or YESTERDAY")
    }
}

/// Nanoseconds, from `[-][days ]hh:mm:ss.cc`.
pub fn clock_offset(text: &str) -> Result<i64, &'static str> {
    let text = text.trim();
    let (sign, length) = match text.strip_prefix('-') {
        Some(length) => (-1, length),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    };
    let (days, clock) = length.split_once([' ', '-']).unwrap_or(("0", length));
    let parts = number(days, 10_000).zip(clock_ticks(clock));
    parts
        .and_then(|(days, clock)| time::delta_to_offset(-sign * (days * TICKS_PER_DAY + clock)))
        .ok_or("expected up to 9999 days and a time, such as \"0 01:00:00.00\"")
}

/// Seconds, or a time with its unit.
pub fn length(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse().ok();
    let length = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    length
        .or_else(|| humantime::parse_duration(text).ok())
        .ok_or("expected seconds, or a time such as 500ms, 10m or 2h")
}

/// Between two looks at a hub.
pub fn interval(text: &str) -> Result<Duration, &'static str> {
    let allowed = Duration::from_millis(50)..=Duration::from_secs(3600);
    let interval = Some(length(text)?).filter(|it| allowed.contains(it));
    interval.ok_or("expected from 50ms to an hour")
}

fn date_quadword(date: &str) -> Option<i64> {
    let [day, month, year] = date.split('-').collect::<Vec<_>>()[..] else {
        return None;
    };
    let midnight = Calendar {
        year: number(year, 10_000)?,
        month: time::month_number(month)?,
        day: number(day, 32)?,
        ..Calendar::from_quadword(0)
    };
    midnight.to_quadword()
}

/// From `hh[:mm[:ss[.cc]]]`.
fn clock_ticks(clock: &str) -> Option<i64> {
    let mut fields = clock.trim_start().splitn(3, ':');
    let [hour, minute, second] = [(); 3].map(|()| fields.next().unwrap_or("0"));
    let (second, fraction) = second.split_once('.').unwrap_or((second, "0"));
    let seconds = (number(hour, 24)? * 60 + number(minute, 60)?) * 60 + number(second, 60)?;
    let hundredths = number(&format!("{fraction:0<2}"), 100).filter(|_| fraction.len() <= 2)?;
    Some(seconds * TICKS_PER_SECOND + hundredths * (TICKS_PER_SECOND / 100))
}

fn number(digits: &str, limit: i64) -> Option<i64> {
    digits.parse().ok().filter(|n| (0..limit).contains(n))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_read_in_dcl_forms() {
        for (text, expected) in [
            ("9-aug-1995", "9-AUG-1995 00:00:00.00"),
            (" 09-Aug-1995:13:32", "9-AUG-1995 13:32:00.00"),
            ("29-FEB-2000  23:59:59.5", "29-FEB-2000 23:59:59.50"),
        ] {
            let moment: Moment = text.parse().unwrap();
            assert_eq!(time::format(moment.quadword(0)), expected);
        }
        let noon = Moment::TicksAfterMidnight(TICKS_PER_DAY / 2);
        assert_eq!("12:00".parse(), Ok(noon));
    }

    #[test]
    fn doubtful_times_are_refused() {
        for text in [
            "",
            "9-AUG-95",
            "1995-08-09",
            "29-FEB-1900",
            "24:00",
            "1:2:3:4",
            "1:2:3.045",
        ] {
            assert!(text.parse::<Moment>().is_err(), "{text}");
        }
    }

    #[test]
    fn offsets_have_a_sign_and_optional_days() {
        assert_eq!(clock_offset("00:01"), Ok(60_000_000_000));
        assert_eq!(clock_offset("-1-00:00:00.01"), Ok(-86_400_010_000_000));
        assert!(clock_offset("10000 00:00").is_err());
    }
}
