//! The reports of `iqr verify` and `iqr salvage`, for scripts. Names are escaped as on the screen.

use iqr::hub::{Effect, Fate, Finding, Salvaged, Severity, Subject, Verified};
use serde_json::{Value, json};

use crate::escape::{self, field};

fn effect(effect: &Effect) -> Value {
    let (subject, name) = match &effect.subject {
        Subject::Messages(queue) => ("messages", Some(field(queue))),
        Subject::Definition(queue) => ("definition", Some(field(queue))),
        Subject::Value(key) => ("value", Some(field(key))),
        Subject::Unnamed => ("unnamed", None),
    };
    let fate = match effect.fate {
        Fate::Gone => "gone",
        Fate::PerhapsGone => "perhaps-gone",
        Fate::GoneIfUnread => "gone-if-unread",
        Fate::MayRepeat => "may-repeat",
        Fate::WrittenAlongside => "written-alongside",
        Fate::AcknowledgedAlongside => "acknowledged-alongside",
    };
    let ranges = effect.sequences.iter().map(|range| {
        json!([
            range.start(),
            Some(*range.end()).filter(|&last| last != u64::MAX)
        ])
    });
    json!({"subject": subject, "name": name, "fate": fate, "sequences": Value::from_iter(ranges)})
}

fn finding(finding: &Finding) -> Value {
    json!({
        "severity": match finding.severity {
            Severity::Damage => "damage",
            Severity::Torn => "torn",
            Severity::Note => "note",
        },
        "file": escape::path(&finding.file),
        "offset": finding.bytes.as_ref().map(|bytes| bytes.start),
        "length": finding.bytes.as_ref().map(|bytes| bytes.end - bytes.start),
        "cause": field(&finding.cause),
        "effects": Value::from_iter(finding.effects.iter().map(effect)),
    })
}

pub fn verified(hub: &str, verified: &Verified) -> String {
    let report = json!({
        "hub": hub,
        "findings": Value::from_iter(verified.findings.iter().map(finding)),
        "records": verified.records,
        "bytes": verified.bytes,
        "in_use": verified.in_use,
        "has_region": verified.has_region,
        "region_checked": verified.region_checked,
        "needs_salvage": verified.needs_salvage,
    });
    format!("{report:#}\n")
}

pub fn salvaged(hub: &str, new: &str, salvaged: &Salvaged) -> String {
    let queues = salvaged
        .queues
        .iter()
        .map(|(name, messages)| json!({"name": field(name), "messages": messages}));
    let report = json!({
        "hub": hub,
        "new": new,
        "findings": Value::from_iter(salvaged.findings.iter().map(finding)),
        "queues": Value::from_iter(queues),
        "values": salvaged.values,
        "used_region": salvaged.used_region,
        "missed_region": salvaged.missed_region,
        "left_in_region": salvaged.left_in_region,
        "default_settings": salvaged.default_settings,
        "raised_limit": salvaged.raised_limit,
    });
    format!("{report:#}\n")
}
