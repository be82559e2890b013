//! Trigger messages, which ask a monitor to start the program that serves a queue.
//!
//! Whether a queue needs one is told from its state and not from its history. So a monitor can ask
//! again every second, and makes up for a putter that died or that used another API.

use std::time::{Duration, Instant};

use super::admin::{CHANNEL_INITIATION_QUEUE, Family, Kind, Manager, Object};
use super::envelope::{BLANK, Envelope, token};
use super::host::Host;
use super::outlet::Outlet;
use super::tables::*;
use super::text::padded;
use crate::Result;
use crate::codec::{Decoder, Encoder};
use crate::hub::{MAX_PRIORITY, Order, Outgoing, Select, Timestamp};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// Of a message with this priority.
    Put(u8),
    /// The last server has left, the monitor has come, or a definition has changed.
    Change,
    /// A monitor looks around.
    Round,
}

/// Tells a monitor when to look around.
#[derive(Default)]
pub struct Rounds(Option<Instant>);

impl Rounds {
    pub fn is_due(&mut self) -> bool {
        // A little under the second after which a waiter attempts again.
        const INTERVAL: Duration = Duration::from_millis(900);
        let is_due = self.0.is_none_or(|last| last.elapsed() >= INTERVAL);
        if is_due {
            self.0 = Some(Instant::now());
        }
        is_due
    }
}

fn fired_key(queue: &str) -> Vec<u8> {
    format!("mq/fired/{queue}").into_bytes()
}

pub fn is_armed(queue: &Object) -> bool {
    queue.kind == Kind::Local
        && queue.is("TRIGGER", "TRIGGER")
        && !queue.is("TRIGTYPE", "NONE")
        && !matches!(queue.text("INITQ"), "" | CHANNEL_INITIATION_QUEUE)
}

/// A trigger that cannot be made never fails the call that caused it.
pub fn consider(host: &mut Host, queue: &str, cause: Cause) {
    let _ = fire_if_due(host, queue, cause);
}

pub fn after_put(host: &mut Host, outlet: &Outlet, priority: u8) {
    if !(outlet.triggers_only_if_unserved && outlet.writer.has_reader().unwrap_or(false)) {
        consider(host, &outlet.name, Cause::Put(priority));
    }
}

/// For each queue that has this initiation queue.
pub fn consider_all(host: &mut Host, initiation_queue: &str, cause: Cause) {
    for queue in host
        .manager
        .initiated_by(initiation_queue)
        .unwrap_or_default()
    {
        consider(host, &queue, cause);
    }
}

/// `queue` is as it was just before it was opened for input.
pub fn after_opening(host: &mut Host, queue: &Object) {
    if !queue.is("INITQ", "") {
        // The trigger has been answered, so whatever this server leaves needs another, however it ends.
        let _ = forget(&host.manager, &queue.name);
    }
    let is_first = queue.is("IPPROCS", "0");
    if is_first
        && host
            .manager
            .is_initiation_queue(&queue.name)
            .unwrap_or(false)
    {
        consider_all(host, &queue.name, Cause::Change);
    }
}

pub fn after_change(manager: &Manager, before: &Object, after: &Object) {
    let changes = |keywords: &[&str]| keywords.iter().any(|it| before.text(it) != after.text(it));
    let is_rearmed = is_armed(after)
        && changes(&[
            "TRIGGER", "TRIGTYPE", "TRIGDPTH", "TRIGMPRI", "INITQ", "GET",
        ]);
    let is_reopened = after.kind == Kind::Local && changes(&["PUT"]);
    if (is_rearmed || is_reopened)
        && let Ok(mut host) = Host::new(manager.clone())
    {
        if is_rearmed {
            consider(&mut host, &after.name, Cause::Change);
        }
        if is_reopened {
            consider_all(&mut host, &after.name, Cause::Change);
        }
    }
}

pub fn forget(manager: &Manager, queue: &str) -> Result<()> {
    manager
        .hub()
        .update_transient(&fired_key(queue), |fired| *fired = None)
}

/// A transmission queue needs none.
pub fn process_of(manager: &Manager, queue: &Object) -> Result<Option<Object>> {
    let blank = || {
        queue
            .is_transmission_queue()
            .then(|| Object::new(Kind::Process, ""))
    };
    Ok(manager
        .find(Family::Process, queue.text("PROCESS"))?
        .or_else(blank))
}

fn fire_if_due(host: &mut Host, name: &str, cause: Cause) -> Result<Option<()>> {
    let manager = host.manager.clone();
    let Some(queue) = manager.find(Family::Queue, name)?.filter(is_armed) else {
        return Ok(None);
    };
    let least = queue.number("TRIGMPRI") as u8;
    let is_each = queue.is("TRIGTYPE", "EVERY") && matches!(cause, Cause::Put(_));
    let is_too_low = matches!(cause, Cause::Put(priority) if priority < least);
    if is_too_low || queue.is("GET", "DISABLED") || !is_each && !queue.is("IPPROCS", "0") {
        return Ok(None);
    }
    let is_watched = |it: &Object| {
        it.kind == Kind::Local
            && !it.is("IPPROCS", "0")
            && it.is("PUT", "ENABLED")
            && it.is("GET", "ENABLED")
    };
    let Some(initiation) = manager
        .find(Family::Queue, queue.text("INITQ"))?
        .filter(is_watched)
    else {
        return Ok(None);
    };
    let Some(process) = process_of(&manager, &queue)? else {
        return Ok(None);
    };
    if queue.is("TRIGTYPE", "DEPTH") {
        let is_due = is_deep(&manager, &queue, least)? && disarm(&manager, name);
        return is_due
            .then(|| fire(host, &queue, &initiation, &process))
            .transpose();
    }
    let Some(oldest) = oldest(&manager, name, least)? else {
        // A server that is running has taken the message already.
        return is_each
            .then(|| fire(host, &queue, &initiation, &process))
            .transpose();
    };
    let is_claimed = claim(&manager, name, &oldest, cause)?;
    if is_claimed || is_each || cause == Cause::Change {
        fire(host, &queue, &initiation, &process)?;
    }
    is_claimed.then(|| confirm(&manager, name)).transpose()
}

/// Stands for the oldest message of at least this priority, and for how often it has been read.
fn oldest(manager: &Manager, name: &str, least: u8) -> Result<Option<Vec<u8>>> {
    let browser = manager.hub().browser(name)?;
    let first = |priority| {
        browser.peek_with(
            &Select {
                priority,
                ..Select::FIRST
            },
            |it| Ok(*it.header()),
        )
    };
    let headers = match least {
        0 => vec![first(None)?],
        _ => Result::<Vec<_>>::from_iter((least..=MAX_PRIORITY).map(Some).map(first))?,
    };
    let oldest = headers
        .into_iter()
        .flatten()
        .min_by_key(|header| header.sequence);
    Ok(oldest.map(|header| [&token(&header)[..], &header.deliveries.to_le_bytes()].concat()))
}

/// Whether `oldest` has had no trigger yet, or `TRIGINT` has passed. Of those who ask at one time, only one
/// is told so. The note is `oldest`, the time, and a last byte that says whether the trigger was then made.
fn claim(manager: &Manager, name: &str, oldest: &[u8], cause: Cause) -> Result<bool> {
    /// After which the one who claimed is taken for dead.
    const PATIENCE_NANOSECONDS: u64 = 2_000_000_000;
    let interval = match manager.own()?.number("TRIGINT") as u64 {
        0 if cause == Cause::Round => u64::MAX,
        milliseconds => milliseconds * 1_000_000,
    };
    let now = Timestamp::now().0;
    manager.hub().update_transient(&fired_key(name), |fired| {
        let due = fired.as_deref().and_then(|fired| {
            let mut rest = Decoder(fired.strip_prefix(oldest)?);
            let (claimed, is_made) = (rest.u64()?, rest.u8()? != 0);
            Some(claimed.saturating_add(if is_made {
                interval
            } else {
                PATIENCE_NANOSECONDS
            }))
        });
        let is_due = due.is_none_or(|due| now >= due);
        if is_due {
            fired.insert(oldest.to_vec()).u64(now).u8(0);
        }
        is_due
    })
}

fn confirm(manager: &Manager, name: &str) -> Result<()> {
    manager.hub().update_transient(&fired_key(name), |fired| {
        if let Some([.., is_made]) = fired.as_deref_mut() {
            *is_made = 1;
        }
    })
}

fn is_deep(manager: &Manager, queue: &Object, least: u8) -> Result<bool> {
    let wanted = queue.number("TRIGDPTH") as u64;
    if queue.queue.as_ref().is_none_or(|it| it.depth < wanted) {
        return Ok(false);
    }
    let browser = manager.hub().browser(&queue.name)?;
    let mut select = Select {
        order: Order::Priority,
        ..Select::FIRST
    };
    for _ in 0..wanted {
        select.after = browser.peek_with(&select, |message| Ok(message.header().place()))?;
        if select.after.is_none_or(|place| place.priority < least) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Tells whether it was this call that did it.
fn disarm(manager: &Manager, name: &str) -> bool {
    let mut was_armed = false;
    let altered = manager.alter(Family::Queue, name, true, |queue| {
        was_armed = is_armed(queue);
        queue.set("TRIGGER", "NOTRIGGER")
    });
    altered.is_ok() && was_armed
}

pub fn message_for(queue: &Object, process: &Object) -> MQTM {
    MQTM {
        QName: padded(&queue.name),
        ProcessName: padded(&process.name),
        TriggerData: padded(queue.text("TRIGDATA")),
        ApplType: process.number("APPLTYPE"),
        ApplId: padded(process.text("APPLICID")),
        EnvData: padded(process.text("ENVRDATA")),
        UserData: padded(process.text("USERDATA")),
        ..MQTM::DEFAULT
    }
}

fn fire(host: &mut Host, queue: &Object, initiation: &Object, process: &Object) -> Result<()> {
    let mut md = MQMD {
        Format: MQFMT_TRIGGER,
        CodedCharSetId: host.settings.character_set,
        Priority: initiation.number("DEFPRTY"),
        MsgId: host.new_id(),
        ReplyToQMgr: host.name,
        ..BLANK
    };
    host.sign(&mut md);
    let writer = host.hub().writer(&initiation.name)?;
    let write = |message: Outgoing<'_>| {
        writer.write(&Outgoing {
            beyond_limits: true,
            ..message
        })
    };
    Envelope::new(md)
        .with_outgoing(message_for(queue, process).bytes(), write)
        .map(drop)
}
