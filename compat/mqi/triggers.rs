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
use crate::hub::{Delivery, Outgoing, Select, Timestamp};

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
    if queue.is("IPPROCS", "0")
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
    let process = match manager.find(Family::Process, queue.text("PROCESS"))? {
        Some(process) => process,
        None if queue.is_transmission_queue() => Object::new(Kind::Process, ""),
        None => return Ok(None),
    };
    let is_due = match queue.number("TRIGTYPE") {
        MQTT_DEPTH => is_deep(&manager, &queue, least)? && disarm(&manager, name),
        // Noted all the same, so that the monitor's round does not repeat it.
        _ => claim(&manager, name, least, is_each || cause == Cause::Change)? || is_each,
    };
    is_due
        .then(|| fire(host, &queue, &initiation, &process))
        .transpose()
}

/// Whether the oldest message that counts is another than at the last trigger, or `TRIGINT` has
/// passed, or it `insists`. Of those who ask at one time, only one is told so.
fn claim(manager: &Manager, name: &str, least: u8, insists: bool) -> Result<bool> {
    let counts = |message: &Delivery<'_>| message.header().priority >= least;
    let select = Select {
        filter: (least > 0).then_some(&counts),
        ..Select::FIRST
    };
    let oldest = manager
        .hub()
        .browser(name)?
        .peek_with(&select, |message| Ok(*message.header()))?;
    let Some(oldest) = oldest else {
        return Ok(false);
    };
    let mut state = token(&oldest).to_vec();
    state.u32(oldest.deliveries);
    let (now, interval) = (
        Timestamp::now().0,
        manager.own()?.number("TRIGINT") as u64 * 1_000_000,
    );
    manager.hub().update_transient(&fired_key(name), |fired| {
        let last = fired
            .as_deref()
            .and_then(|fired| Decoder(fired.strip_prefix(&state[..])?).u64());
        let is_new = last.is_none_or(|last| now.saturating_sub(last) >= interval);
        if is_new {
            fired.insert(state).u64(now);
        }
        is_new || insists
    })
}

fn is_deep(manager: &Manager, queue: &Object, least: u8) -> Result<bool> {
    let mut missing = queue.number("TRIGDPTH") as u64;
    if queue.queue.as_ref().is_none_or(|it| it.depth < missing) {
        return Ok(false);
    }
    let mut browser = manager.hub().browser(&queue.name)?;
    while missing > 0
        && let Some(priority) = browser.next_with(|message| Ok(message.header().priority))?
    {
        missing -= u64::from(priority >= least);
    }
    Ok(missing == 0)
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

fn message_for(queue: &Object, process: &Object) -> MQTM {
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
