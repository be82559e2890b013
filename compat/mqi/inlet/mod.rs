//! A queue that is open for input or browsing, and one attempt to get a message from it.

mod taking;

use std::mem::offset_of;

use super::envelope::Envelope;
use super::host::Host;
use super::opening::INPUT;
use super::reason::{Outcome, Reason, require};
use super::receipt::{Copied, Get, Memo};
use super::resolution::Path;
use super::selection::{BROWSING, Selection, UNDER_CURSOR};
use super::tables::*;
use super::text::{NameField, padded};
use super::triggers::{self, Cause, Rounds};
use super::unit::Unit;
use crate::hub::{Browser, Order, Place, Reader, Watch};

pub struct Inlet {
    reader: Option<Reader>,
    browser: Option<Browser>,
    pub watch: Watch,
    name: String,
    padded_name: NameField,
    queue_id: u64,
    order: Order,
    is_inhibited: bool,
    /// For an initiation queue that is open for input.
    rounds: Option<Rounds>,
    cursor: Option<Place>,
    /// Of the last message taken, if the handle saves that.
    context: Option<Box<Option<MQMD>>>,
    memo: Memo,
}

impl Inlet {
    pub fn open(host: &Host, path: &Path, options: i32) -> Outcome<Self> {
        let (queue, hub) = (path.end(), host.hub());
        let mode = match options & INPUT {
            MQOO_INPUT_AS_Q_DEF => queue.number("DEFSOPT"),
            mode => mode,
        };
        let reader = match mode {
            0 => None,
            MQOO_INPUT_SHARED if queue.is("SHARE", "SHARE") => Some(hub.reader(&queue.name)?),
            _ => Some(hub.exclusive_reader(&queue.name)?),
        };
        let browser = (options & MQOO_BROWSE != 0)
            .then(|| hub.browser(&queue.name))
            .transpose()?;
        let watch = reader
            .as_ref()
            .map(Reader::watch)
            .or(browser.as_ref().map(Browser::watch));
        let mut inlet = Self {
            watch: watch.ok_or(Reason(MQRC_OPTIONS_ERROR))?,
            reader,
            browser,
            name: queue.name.clone(),
            padded_name: padded(&queue.name),
            queue_id: path.queue_id(),
            order: Order::Priority,
            is_inhibited: false,
            rounds: None,
            cursor: None,
            context: (options & MQOO_SAVE_ALL_CONTEXT != 0).then(Box::default),
            memo: Memo::default(),
        };
        inlet.follow(host, path).map(|()| inlet)
    }

    /// Takes up what the definitions say now.
    pub fn follow(&mut self, host: &Host, path: &Path) -> Outcome<()> {
        self.order = if path.end().is("MSGDLVSQ", "FIFO") {
            Order::Arrival
        } else {
            Order::Priority
        };
        self.is_inhibited = path.inhibits("GET");
        if self.reader.is_some()
            && self.rounds.is_none()
            && host.manager.is_initiation_queue(&self.name)?
        {
            self.rounds = Some(Rounds::default());
        }
        Ok(())
    }

    pub fn saved_context(&self) -> Option<MQMD> {
        **self.context.as_ref()?
    }

    /// Gives the queue's name if it was open for input.
    pub fn close(self, unit: &Unit) -> Option<String> {
        let reader = self.reader?;
        if unit.touches(self.queue_id) {
            // If this fails, an exclusive reader is kept out until the unit ends.
            let _ = reader.retire();
        }
        Some(self.name)
    }

    /// After `None` nothing has happened.
    #[inline(always)]
    pub fn take_quickly(&mut self, host: &Host, get: &mut Get<'_>) -> Option<()> {
        if self.is_inhibited || self.context.is_some() {
            return None;
        }
        let wanted = get.simple_wish(host)?;
        self.reader
            .as_ref()?
            .remove_quickly(self.order, |message| self.memo.copy(message, wanted, get))?;
        get.gmo
            .set(offset_of!(MQGMO, ResolvedQName), &self.padded_name);
        Some(())
    }

    pub fn attempt(
        &mut self,
        host: &mut Host,
        unit: &mut Unit,
        selection: &Selection,
        get: &mut Get<'_>,
    ) -> Outcome<Option<Reason>> {
        require(!self.is_inhibited, MQRC_GET_INHIBITED)?;
        if self.rounds.as_mut().is_some_and(Rounds::is_due) {
            triggers::consider_all(host, &self.name, Cause::Round);
        }
        let under_cursor = match self.cursor {
            _ if !selection.has(UNDER_CURSOR) => None,
            cursor => Some(cursor.ok_or(Reason(MQRC_NO_MSG_UNDER_CURSOR))?.sequence),
        };
        let copied = match selection.has(BROWSING) {
            true => self.browse(host, selection, under_cursor, get)?,
            false => self.take(host, unit, selection, under_cursor, get)?,
        };
        require(
            copied.is_some() || under_cursor.is_none(),
            MQRC_NO_MSG_UNDER_CURSOR,
        )?;
        Ok(copied.map(|copied| {
            if let Some(context) = &mut self.context {
                **context = (copied.is_delivered() && !selection.has(BROWSING))
                    .then_some(copied.envelope.md);
            }
            get.gmo
                .set(offset_of!(MQGMO, ResolvedQName), &self.padded_name);
            get.finish(host, selection, copied)
        }))
    }

    fn browse(
        &mut self,
        host: &Host,
        selection: &Selection,
        under_cursor: Option<u64>,
        get: &mut Get<'_>,
    ) -> Outcome<Option<Copied>> {
        let browser = self
            .browser
            .as_ref()
            .ok_or(Reason(MQRC_NOT_OPEN_FOR_BROWSE))?;
        if selection.has(MQGMO_BROWSE_FIRST) {
            self.cursor = None;
        }
        let after = self.cursor.filter(|_| under_cursor.is_none());
        let found = selection.search(host, self.order, after, under_cursor, |select| {
            browser.peek_with(select, |message| {
                let mut envelope = Envelope::of_queued(
                    host,
                    message.header(),
                    &message.properties(),
                    message.now(),
                );
                envelope.md.BackoutCount = message.header().deliveries.min(i32::MAX as u32) as i32;
                Ok((
                    get.copy(host, selection, envelope, message)?,
                    message.header().place(),
                ))
            })
        })?;
        let Some((copied, place)) = found else {
            return Ok(None);
        };
        selection.check_supported(&copied.envelope.md)?;
        if copied.is_delivered() {
            self.cursor = Some(place);
        }
        Ok(Some(copied))
    }
}
