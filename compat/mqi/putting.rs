//! `MQPUT` and `MQPUT1`.

use std::mem::offset_of;
use std::ops::Range;
use std::sync::Arc;

use super::envelope::{CONTEXT, Envelope};
use super::headers::{self, Address};
use super::host::{Host, Id};
use super::outlet::Outlet;
use super::preparing::{self, PASSING};
use super::reason::{Completion, DONE, Outcome, Reason, require};
use super::session::{Session, check_state};
use super::tables::*;
use super::unit::Unit;
use super::{opening, reports, triggers};
use crate::ffi::arguments::structure::Passed;
use crate::hub::{Outgoing, Timestamp};
use crate::sys::clock;

const IDS: Range<usize> = offset_of!(MQMD, MsgId)..offset_of!(MQMD, BackoutCount);
const GROUP: Range<usize> = CONTEXT.end..offset_of!(MQMD, OriginalLength);
/// `PutTime` counts hundredths.
const TICK_NANOSECONDS: u64 = 10_000_000;
/// A stored property starts with its number and its length, and the two ids come first.
const STORED_ID: usize = 3;
const STORED_CORRELATION: usize = 2 * STORED_ID + size_of::<Id>();
/// With any of these a put takes the long way.
const UNUSUAL: i32 = MQPMO_SYNCPOINT
    | MQPMO_NEW_CORREL_ID
    | PASSING
    | MQPMO_SET_IDENTITY_CONTEXT
    | MQPMO_SET_ALL_CONTEXT
    | MQPMO_RESOLVE_LOCAL_Q;

pub struct Put<'a> {
    pub md: Passed<'a, MQMD>,
    pub pmo: Passed<'a, MQPMO>,
    pub body: &'a [u8],
}

/// What the last put on a handle came to. The next is mostly the same but for its ids.
pub struct Shortcut {
    /// The descriptor as the program gave it. Its ids and its context, which is only output, do not count.
    asked: MQMD,
    options: i32,
    until: u64,
    /// The descriptor as the program got it back.
    told: MQMD,
    properties: Vec<u8>,
    is_correlated: bool,
    priority: u8,
    max_body_bytes: usize,
}

fn resolved(outlet: &Outlet, options: i32) -> &Address {
    outlet.ends.resolved(options & MQPMO_RESOLVE_LOCAL_Q != 0)
}

#[inline(always)]
fn tell_resolved(pmo: &mut Passed<'_, MQPMO>, resolved: &Address, is_remote: bool) {
    let counts = [i32::from(!is_remote), i32::from(is_remote), 0].map(i32::to_ne_bytes);
    pmo.set(offset_of!(MQPMO, KnownDestCount), counts.as_flattened());
    pmo.set(offset_of!(MQPMO, ResolvedQName), &resolved.queue);
    pmo.set(offset_of!(MQPMO, ResolvedQMgrName), &resolved.manager);
}

impl Shortcut {
    /// After `None` nothing has happened.
    #[inline(always)]
    fn put(&mut self, host: &mut Host, outlet: &Outlet, put: &mut Put<'_>) -> Option<()> {
        let (md, asked) = (
            put.md.bytes.first_chunk::<{ CONTEXT.end }>()?,
            self.asked.bytes(),
        );
        let (mut id, correlation): (Id, Id) = (
            *put.md.field(IDS.start)?,
            *put.md.field(offset_of!(MQMD, CorrelId))?,
        );
        let is_same = md[..IDS.start] == asked[..IDS.start]
            && md[IDS.end..CONTEXT.start] == asked[IDS.end..CONTEXT.start]
            && put
                .md
                .field::<40>(CONTEXT.end)
                .is_none_or(|rest| *rest == asked[CONTEXT.end..])
            && put.pmo.long(offset_of!(MQPMO, Options)) == Some(self.options)
            && put.pmo.long(offset_of!(MQPMO, RecsPresent)).unwrap_or(0) == 0
            && put
                .pmo
                .field(offset_of!(MQPMO, OriginalMsgHandle))
                .is_none_or(|handles| *handles == [0; 16])
            && (correlation != MQCI_NONE) == self.is_correlated;
        if !is_same
            || put.body.len() > self.max_body_bytes
            || self.until.wrapping_sub(clock::coarse()) > TICK_NANOSECONDS
        {
            return None;
        }
        if id == MQMI_NONE || self.options & MQPMO_NEW_MSG_ID != 0 {
            id = host.new_id();
        }
        *self.properties.get_mut(STORED_ID..)?.first_chunk_mut()? = id;
        let mut message = Outgoing {
            priority: self.priority,
            durable: Some(false),
            ..Outgoing::new(put.body)
        };
        if self.is_correlated {
            *self
                .properties
                .get_mut(STORED_CORRELATION..)?
                .first_chunk_mut()? = correlation;
            message.properties.correlation_id = &correlation;
        }
        outlet
            .writer
            .write_stored_quickly(&message, &self.properties, false)?;
        put.md.set(IDS.start, &id);
        put.md.set(CONTEXT.start, &self.told.bytes()[CONTEXT]);
        tell_resolved(&mut put.pmo, &outlet.ends.destination, false);
        Some(())
    }
}

impl Session {
    #[inline(always)]
    pub fn put(&mut self, number: i32, put: &mut Put<'_>) -> Completion {
        let handle = self.handles.get(number)?;
        handle.refresh(&self.host)?;
        if let (Some(shortcut), Some(outlet)) = (&mut handle.shortcut, &handle.outlet)
            && shortcut.put(&mut self.host, outlet, put).is_some()
        {
            return Ok(DONE);
        }
        self.put_the_long_way(number, put)
    }

    #[inline(never)]
    fn put_the_long_way(&mut self, number: i32, put: &mut Put<'_>) -> Completion {
        let handle = self.handles.get(number)?;
        let outlet = handle
            .outlet
            .clone()
            .ok_or(Reason(MQRC_NOT_OPEN_FOR_OUTPUT))?;
        let opened_with = Some(handle.options);
        let (warning, shortcut) = self.put_to(&outlet, opened_with, put)?;
        if shortcut.is_some() {
            self.handles.get(number)?.shortcut = shortcut;
        }
        Ok(warning)
    }

    pub fn put_one(&mut self, od: &mut Passed<'_, MQOD>, put: &mut Put<'_>) -> Completion {
        let (address, options) = (opening::address_in(&od.load())?, put.pmo.load().Options);
        require(options & MQPMO_LOGICAL_ORDER == 0, MQRC_OPTIONS_ERROR)?;
        // A unit of work keeps the queue open for its other puts.
        let outlet = match options & MQPMO_SYNCPOINT {
            0 => Arc::new(Outlet::at(&self.host, &address)?),
            _ => self.unit.outbox.outlet(&self.host, &address)?,
        };
        let done = self.put_to(&outlet, None, put);
        if !self.unit.is_open {
            self.unit.outbox.clear();
        }
        let warning = done?.0;
        opening::tell_resolved(od, resolved(&outlet, options), outlet.is_remote);
        Ok(warning)
    }

    fn passed_context(&mut self, pmo: &MQPMO) -> Outcome<Option<MQMD>> {
        if pmo.Options & PASSING == 0 {
            return Ok(None);
        }
        let source = self
            .handles
            .get(pmo.Context)
            .ok()
            .filter(|it| it.options & MQOO_SAVE_ALL_CONTEXT != 0);
        let inlet = source
            .and_then(|it| it.inlet.as_ref())
            .ok_or(Reason(MQRC_CONTEXT_HANDLE_ERROR))?;
        inlet
            .saved_context()
            .ok_or(Reason(MQRC_CONTEXT_NOT_AVAILABLE))
            .map(Some)
    }

    /// `MQPUT1` has no `opened_with`, and so may give any context and has no handle to keep a shortcut.
    fn put_to(
        &mut self,
        outlet: &Arc<Outlet>,
        opened_with: Option<i32>,
        put: &mut Put<'_>,
    ) -> Outcome<(Reason, Option<Box<Shortcut>>)> {
        let (asked, pmo) = (put.md.load(), put.pmo.load());
        let (mut md, options, now) = (asked, pmo.Options, clock::coarse());
        preparing::check_options(&pmo, opened_with.unwrap_or(MQOO_SET_ALL_CONTEXT))?;
        check_state(&self.host, options & MQPMO_FAIL_IF_QUIESCING != 0)?;
        let body = match md.Version {
            MQMD_VERSION_1 => headers::absorb_extension(&mut md, put.body)?,
            _ => put.body,
        };
        let warning = preparing::check_descriptor(&md, options, outlet)?;
        if body.len() > self.host.settings.max_body_bytes {
            // The queue's limit is named if the message is over that one too.
            require(
                body.len() <= outlet.max_body_bytes(),
                MQRC_MSG_TOO_BIG_FOR_Q,
            )?;
            return Err(Reason(MQRC_MSG_TOO_BIG_FOR_Q_MGR));
        }
        let passed = self.passed_context(&pmo)?;
        let host = &mut self.host;
        preparing::set_context(
            &mut md,
            options,
            &self.identity,
            passed.as_ref(),
            Timestamp(now),
        );
        preparing::set_group(&mut md, host);
        if md.MsgId == MQMI_NONE || options & MQPMO_NEW_MSG_ID != 0 {
            md.MsgId = host.new_id();
        }
        if options & MQPMO_NEW_CORREL_ID != 0 {
            md.CorrelId = host.new_id();
        }
        let told = md;
        preparing::settle(&mut md, host, outlet)?;
        let envelope = Envelope::new(md);

        if options & MQPMO_SYNCPOINT != 0 {
            self.unit.put(host, outlet, &envelope, body)?;
        } else {
            put_at_once(host, outlet, &envelope, body)?;
        }
        for part in [IDS, CONTEXT, GROUP] {
            put.md.set(part.start, &told.bytes()[part]);
        }
        tell_resolved(&mut put.pmo, resolved(outlet, options), outlet.is_remote);

        let is_plain = opened_with.is_some()
            && warning == DONE
            && options & UNUSUAL == 0
            && !(outlet.is_remote
                || outlet.is_triggered
                || envelope.is_persistent()
                || envelope.expires.is_some())
            && md.Report & MQRO_COA == 0
            && !headers::needs_extension(&asked)
            && !headers::needs_extension(&md)
            && body.len() == put.body.len();
        let shortcut = is_plain.then(|| {
            let mut properties = Vec::with_capacity(192);
            envelope
                .with_outgoing(&[], |message| message.properties.encode(&mut properties))
                .ok()?;
            Some(Box::new(Shortcut {
                asked,
                options,
                until: now - now % TICK_NANOSECONDS + TICK_NANOSECONDS - 1,
                told,
                properties,
                is_correlated: md.CorrelId != MQCI_NONE,
                priority: envelope.priority(),
                max_body_bytes: outlet.max_body_bytes().min(host.settings.max_body_bytes),
            }))
        });
        Ok((warning, shortcut.flatten()))
    }
}

fn put_at_once(
    host: &mut Host,
    outlet: &Arc<Outlet>,
    envelope: &Envelope,
    body: &[u8],
) -> Outcome<()> {
    if !outlet.is_remote && reports::wanted_bytes(envelope.md.Report, MQFB_COA).is_some() {
        let mut unit = Unit::new(host);
        unit.put(host, outlet, envelope, body)?;
        return unit.commit(host);
    }
    let wrapped = outlet
        .is_remote
        .then(|| headers::wrap(host, &outlet.ends.destination, envelope, body));
    let (envelope, body) = wrapped
        .as_ref()
        .map_or((envelope, body), |it| (&it.envelope, &it.body));
    outlet.check(envelope, body.len())?;
    envelope.with_outgoing(body, |message| outlet.writer.write_unless_deleted(&message))?;
    if outlet.is_triggered {
        triggers::after_put(host, outlet, envelope.priority());
    }
    Ok(())
}
