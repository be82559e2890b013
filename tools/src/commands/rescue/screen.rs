//! The reports of `iqr verify` and `iqr salvage`, for people.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use iqr::hub::{Effect, Fate, Finding, Salvaged, Severity, Subject, Verified};

use super::has_effects;
use crate::commands::BLOCK_BYTES;
use crate::escape::{self, field};
use crate::human::counted;

fn numbers(sequences: &[RangeInclusive<u64>]) -> String {
    let shown = sequences
        .iter()
        .map(|range| match (*range.start(), *range.end()) {
            (first, u64::MAX) => format!("{first} onward"),
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        });
    shown.collect::<Vec<_>>().join(", ")
}

fn fate_of_messages(fate: Fate) -> &'static str {
    match fate {
        Fate::Gone => "gone",
        Fate::PerhapsGone => "gone if written here",
        Fate::GoneIfUnread => "gone if still unread",
        Fate::MayRepeat => "may come again",
        Fate::WrittenAlongside => "same transaction, kept",
        Fate::AcknowledgedAlongside => "same transaction, acknowledged",
    }
}

fn effect(effect: &Effect) -> String {
    let (fate, subject) = match (&effect.subject, effect.fate) {
        (Subject::Messages(queue), fate) => (
            fate_of_messages(fate),
            format!(
                "queue {}, sequence {}",
                field(queue),
                numbers(&effect.sequences)
            ),
        ),
        (Subject::Definition(queue), Fate::MayRepeat) => (
            "out of date",
            format!("the settings of queue {}", field(queue)),
        ),
        (Subject::Definition(queue), _) => (
            "gone",
            format!(
                "the name and settings of the queue now called {}",
                field(queue)
            ),
        ),
        (Subject::Value(key), _) => (
            "gone, unless removed",
            format!("the value of key {}", field(key)),
        ),
        (Subject::Unnamed, Fate::Gone) => ("gone", "a queue's definition, or a value".into()),
        (Subject::Unnamed, Fate::MayRepeat) => (
            "may come again",
            "any queue or value that was deleted here".into(),
        ),
        (Subject::Unnamed, _) => (
            "gone if written here",
            "any queue defined here, with its messages, and any value".into(),
        ),
    };
    format!("  {:24} {subject}\n", format!("{fate}:"))
}

fn findings(findings: &[Finding]) -> String {
    let mut text = String::new();
    for finding in findings {
        let severity = match finding.severity {
            Severity::Damage => "DAMAGE",
            Severity::Torn => "TORN",
            Severity::Note => "NOTE",
        };
        text += &format!("{severity} {}", escape::path(&finding.file));
        if let Some(bytes) = finding.bytes.as_ref().filter(|bytes| !bytes.is_empty()) {
            text += &format!(", bytes {}-{}", bytes.start, bytes.end - 1);
        }
        text += &format!(": {}\n", field(&finding.cause));
        text.extend(finding.effects.iter().map(effect));
    }
    text + &totals(findings)
}

/// By queue and fate, if several findings concern messages.
fn totals(findings: &[Finding]) -> String {
    let concerns_messages = |finding: &&Finding| {
        finding
            .effects
            .iter()
            .any(|effect| !effect.sequences.is_empty())
    };
    if findings.iter().filter(concerns_messages).count() < 2 {
        return String::new();
    }
    let mut totals = BTreeMap::<_, (u64, bool)>::new();
    for effect in findings.iter().flat_map(|finding| &finding.effects) {
        let Subject::Messages(queue) = &effect.subject else {
            continue;
        };
        let (count, is_open) = totals.entry((queue, effect.fate)).or_default();
        for range in &effect.sequences {
            match *range.end() {
                u64::MAX => *is_open = true,
                last => *count = count.saturating_add(last - range.start() + 1),
            }
        }
    }
    let lines = totals.into_iter().map(|((queue, fate), (count, is_open))| {
        let (fate, more) = (
            format!("{}:", fate_of_messages(fate)),
            if is_open { " or more" } else { "" },
        );
        format!(
            "  {fate:24} queue {}, {}{more}\n",
            field(queue),
            counted(count, "message")
        )
    });
    format!("In all:\n{}", String::from_iter(lines))
}

pub fn verified(hub: &str, verified: &Verified) -> String {
    let region = match verified {
        Verified {
            region_checked: true,
            ..
        } => "the region was checked too",
        Verified {
            has_region: true, ..
        } => "the region was not checked",
        Verified { in_use: true, .. } => "the region is out of reach",
        _ => "there is no region",
    };
    let verdict = match verified.worst() {
        Some(Severity::Damage) => "is damaged",
        Some(Severity::Torn) => "has had a torn write",
        _ => "is sound",
    };
    let mut text = findings(&verified.findings);
    text += &format!(
        "Hub {hub} {verdict}: {} in {}; {region}.\n",
        counted(verified.records, "whole record"),
        counted(verified.bytes, "byte")
    );
    match verified.worst() {
        Some(Severity::Damage) if !verified.needs_salvage => {
            text += &format!(
                "The journal is sound. Stop the programs, run iqr backup {hub} FILE, and then: iqu /remove {hub}\n"
            );
            text += "That discards the messages that are not journaled.\n";
        }
        Some(Severity::Damage) => {
            text += &format!(
                "To save the rest, stop its programs and run: iqr salvage --swap {hub} BROKEN\n"
            );
            if verified.has_region {
                text += "Do that before you reboot or remove the region, which may have what the disk has lost.\n";
            }
        }
        Some(Severity::Torn) => {
            text += "A power cut leaves that, and takes only what was not yet confirmed, or was within the hub's loss window. If there was none, suspect the disk.\n"
        }
        _ => {}
    }
    text
}

pub fn raised(limit: u64) -> String {
    format!(
        "To let readers drain it, the container's limit is raised to {} blocks",
        limit / BLOCK_BYTES
    )
}

pub fn salvaged(hub: &str, new: &str, salvaged: &Salvaged) -> String {
    let mut text = findings(&salvaged.findings);
    let source = if salvaged.used_region {
        "region and journal"
    } else {
        "journal"
    };
    let (queues, values) = (
        counted(salvaged.queues.len(), "queue"),
        counted(salvaged.values, "value"),
    );
    text += &format!("Made hub {new} from the {source} of {hub}, with {queues} and {values}.\n");
    for (queue, messages) in &salvaged.queues {
        text += &format!("  {:24} {}\n", field(queue), counted(*messages, "message"));
    }
    if salvaged.default_settings {
        text +=
            "The hub's settings were lost, so it has the defaults. Set them with iqu /install.\n";
    }
    if let Some(limit) = salvaged.raised_limit {
        text += &format!("{}.\n", raised(limit));
    }
    if salvaged.left_in_region != 0 {
        let messages = counted(salvaged.left_in_region, "message");
        text += &format!("Not journaled, and so left in the region of {hub}: {messages}.\n");
    }
    if salvaged.missed_region {
        text += &format!(
            "The region of {hub} could not be used, and may have more: see the NOTE before you remove it.\n"
        );
    }
    if !has_effects(&salvaged.findings) {
        text += "No journaled message is gone.\n";
    }
    text
}
