//! The values of a router's file. An error is the reason to refuse the line.

use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::time::Duration;

use ipnet::IpNet;
use iqr::mq::Family;
use iqr::vms::name;

use super::Peers;
use crate::text_file::{is_blank, shown};

const TIMES: RangeInclusive<f64> = 0.01..=86_400.0;

/// The items of `a, b` or `(a, b)`.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    crate::syntax::list_items(list).filter(|item| !item.is_empty())
}

pub fn queue(text: &str) -> Result<String, String> {
    // These are legal in a name, but here they are far more likely a list or a comment.
    if text.contains(is_blank) || text.contains([',', ';']) {
        let text = shown(text);
        return Err(format!("'{text}' is not one name; a comment starts with !"));
    }
    name::queue(text).map_err(|error| error.to_string())
}

pub fn hub(text: &str) -> Result<String, String> {
    if text.trim().is_empty() {
        return Err("the hub's name is blank".into());
    }
    name::hub(text).map_err(|error| error.to_string())
}

/// It keeps its case.
pub fn queue_manager(text: &str) -> Result<String, String> {
    let checked = Family::QueueManager.check_name(text);
    let wrong = |refusal| format!("'{}' is not one name: {refusal}", shown(text));
    checked.map(|()| text.into()).map_err(wrong)
}

pub fn number(text: &str, range: RangeInclusive<u16>) -> Result<u16, String> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| {
        let (text, least, most) = (shown(text), range.start(), range.end());
        format!("'{text}' is not a number from {least} to {most}")
    })
}

pub fn connections(text: &str) -> Result<usize, String> {
    number(text, 2..=60_000).map(usize::from)
}

pub fn port(text: &str) -> Result<u16, String> {
    number(text, 1..=u16::MAX)
}

pub fn yes_or_no(text: &str) -> Result<bool, String> {
    match &*text.to_ascii_lowercase() {
        "yes" | "y" | "true" | "on" | "1" => Ok(true),
        "no" | "n" | "false" | "off" | "0" => Ok(false),
        _ => Err(format!("'{}' is neither Yes nor No", shown(text))),
    }
}

/// A number with `ms`, `s` or `min`, or else of `unit_seconds`. Zero stands for a second.
pub fn time(text: &str, unit_seconds: f64) -> Result<Duration, String> {
    let lower = text.to_ascii_lowercase();
    let number = lower.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit = match &lower[number.len()..] {
        "" => Some(unit_seconds),
        "ms" => Some(0.001),
        "s" | "sec" => Some(1.0),
        "m" | "min" => Some(60.0),
        _ => None,
    };
    let count = number.trim_end().parse::<f64>().ok();
    match count.zip(unit).map(|(count, unit)| count * unit) {
        Some(0.0) => Ok(Duration::from_secs(1)),
        Some(seconds) if TIMES.contains(&seconds) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(format!(
            "'{}' is not a time from 10 ms to a day, such as 1, 0.5 or 10s",
            shown(text)
        )),
    }
}

/// In lower case.
pub fn host(text: &str) -> Result<String, String> {
    if iqr::service::is_host(text) {
        return Ok(text.to_ascii_lowercase());
    }
    Err(format!("'{}' is not a host's name or address", shown(text)))
}

/// `host`, `host:port`, or `[address]:port`.
pub fn host_and_port(text: &str) -> Result<(String, Option<u16>), String> {
    let (name, number) = match text.rsplit_once(':') {
        Some((name, number)) if name.ends_with(']') || !name.contains(':') => (name, Some(number)),
        _ => (text, None),
    };
    let bare = name.strip_prefix('[').and_then(|n| n.strip_suffix(']'));
    Ok((host(bare.unwrap_or(name))?, number.map(port).transpose()?))
}

pub fn address(text: &str) -> Result<IpAddr, String> {
    text.parse()
        .map_err(|_| format!("'{}' is not an IP address", shown(text)))
}

pub fn network(text: &str) -> Result<IpNet, String> {
    let network = text.parse().or_else(|_| address(text).map(IpNet::from));
    network.map_err(|cause| format!("{cause}, nor a network such as 192.0.2.0/24"))
}

pub fn add_peers(peers: &mut Peers, list: &str) -> Result<(), String> {
    if items(list).next().is_none() {
        return Err("the list is empty, which would let every peer in".into());
    }
    for item in items(list) {
        let is_numeric = item.bytes().all(|b| b.is_ascii_digit() || b == b'.');
        match is_numeric || item.contains([':', '/']) {
            true => peers.networks.push(network(item)?),
            false => peers.names.push(host(item)?),
        }
    }
    Ok(())
}
