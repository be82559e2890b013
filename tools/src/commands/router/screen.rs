//! What the screens of a router's status share.

use std::time::Duration;

use iqr::hub::Timestamp;
use iqr::vms::time::{self, Calendar};
use serde_json::Value;

use crate::failure::Outcome;
use crate::output::Output;
use crate::report;

/// The letters of those that hold.
pub fn flags<const N: usize>(flags: [(char, bool); N]) -> String {
    flags
        .into_iter()
        .filter(|(_, holds)| *holds)
        .map(|(letter, _)| letter)
        .collect()
}

pub fn calendar(seconds: &Value) -> Option<Calendar> {
    let moment = Timestamp((seconds.as_f64()?.clamp(0.0, 9e9) * 1e9) as u64);
    Some(Calendar::from_quadword(time::to_quadword(moment, 0)))
}

/// `30-MAY-1995 15:08:05.71`
pub fn date_and_time(seconds: &Value) -> String {
    calendar(seconds).map_or(String::new(), |at| format!("{} {}", at.date(1), at.clock()))
}

/// `30 09:50:30`
pub fn day_and_time(seconds: &Value) -> String {
    calendar(seconds).map_or(String::new(), |at| {
        format!("{:02} {}", at.day, &at.clock()[..8])
    })
}

/// `0 00:52:30.49`, by the router's clock.
pub fn time_since(status: &Value, seconds: &Value) -> String {
    let (now, then) = (status["time"].as_f64(), seconds.as_f64());
    let length = now
        .zip(then)
        .and_then(|(now, then)| Duration::try_from_secs_f64(now - then).ok());
    time::format_delta(length.unwrap_or_default())
}

pub fn show(status: &Value, as_json: bool, screen: fn(&Value) -> Vec<String>) -> Outcome {
    let text = match as_json {
        true => report::to_text(status),
        false => screen(status)
            .iter()
            .flat_map(|line| [line.trim_end(), "\n"])
            .collect(),
    };
    Output::standard()?.print(&text)
}
