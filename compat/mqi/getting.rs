//! `MQGET`.

use std::time::{Duration, Instant};

use super::handle::Handle;
use super::opening::INPUT;
use super::reason::{Completion, DONE, Reason, require};
use super::receipt::Get;
use super::selection::{BROWSING, Selection, UNDER_CURSOR};
use super::session::{Session, check_state};
use super::tables::*;

impl Session {
    #[inline(always)]
    pub fn get(&mut self, number: i32, get: &mut Get<'_>) -> Completion {
        let handle = self.handles.get(number)?;
        handle.refresh(&self.host)?;
        if let Some(inlet) = &mut handle.inlet
            && inlet.take_quickly(&self.host, get).is_some()
        {
            return Ok(DONE);
        }
        self.get_the_long_way(number, get)
    }

    #[inline(never)]
    fn get_the_long_way(&mut self, number: i32, get: &mut Get<'_>) -> Completion {
        let Self {
            host,
            handles,
            unit,
            waiter,
            ..
        } = self;
        let (handle, gmo) = (handles.get(number)?, get.gmo.load());
        let selection = Selection::new(get.md.load(), &gmo)?;
        require(
            !selection.has(BROWSING | UNDER_CURSOR) || handle.options & MQOO_BROWSE != 0,
            MQRC_NOT_OPEN_FOR_BROWSE,
        )?;
        require(
            selection.has(BROWSING) || handle.options & INPUT != 0,
            MQRC_NOT_OPEN_FOR_INPUT,
        )?;
        let mut attempt = |handle: &mut Handle| {
            host.refresh()?;
            check_state(host, selection.has(MQGMO_FAIL_IF_QUIESCING))?;
            handle.refresh(host)?;
            let inlet = handle
                .inlet
                .as_mut()
                .ok_or(Reason(MQRC_NOT_OPEN_FOR_INPUT))?;
            match inlet.take_quickly(host, get) {
                Some(()) => Ok(Some(DONE)),
                None => inlet.attempt(host, unit, &selection, get),
            }
        };
        let mut found = attempt(handle)?;
        if found.is_none()
            && selection.has(MQGMO_WAIT)
            && gmo.WaitInterval != 0
            && let Some(inlet) = &handle.inlet
        {
            let patience = u64::try_from(gmo.WaitInterval)
                .ok()
                .map(Duration::from_millis);
            let (watch, deadline) = (inlet.watch.clone(), patience.map(|it| Instant::now() + it));
            found = waiter
                .wait_for(&[&watch], deadline, || Ok(attempt(handle).transpose()))?
                .transpose()?;
        }
        found.ok_or(Reason(MQRC_NO_MSG_AVAILABLE))
    }
}
