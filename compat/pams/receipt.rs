//! The variables that a get fills.

use super::area::Area;
use super::failure::Outcome;
use super::group::Address;
use super::letter::{Body, Envelope, Form, Verdict};
use super::numbering::outward;
use super::tables::Status;
use super::tables::layouts::{Layout, PSB2, psb, show_buffer};
use super::tables::symbols::*;
use crate::ffi::arguments::Place;
use crate::vms::descriptor::Span;

const SHOW_VERSION: i32 = 50;

pub struct Receipt {
    pub area: Area,
    pub source: Place<i32>,
    pub class: Place<i16>,
    pub kind: Place<i16>,
    pub length: Place<i16>,
    pub large_size: Option<Place<i32>>,
    pub psb: Option<Place<psb>>,
    /// Cut to the length that the program gave.
    pub show: Option<Span>,
}

/// `outcome` is the status of a call that has returned already.
#[inline]
pub fn write_status_block(place: &Place<psb>, id: u64, verdict: Verdict, outcome: Option<Status>) {
    let block = PSB2 {
        del_psb_status: outward(verdict.delivery),
        seq_number: [id as u32, (id >> 32) as u32],
        uma_psb_status: outward(verdict.action),
        function_status: outcome.map_or(0, outward),
        ..Layout::ZERO
    };
    place.set(psb::from_bytes(block.as_bytes()));
}

/// Another API's may be shorter or longer.
pub fn correlation_id(stored: &[u8]) -> [u8; 32] {
    std::array::from_fn(|at| stored.get(at).copied().unwrap_or(0))
}

impl Receipt {
    /// Gives the get's status. If the area is too small, all but the body and the status block is filled.
    #[inline(always)]
    pub fn fill(
        &mut self,
        envelope: &Envelope,
        queue: Address,
        correlation: &[u8],
        body: Body<'_>,
        was_seen: bool,
    ) -> Outcome<Status> {
        let copy = |room: &mut Span| Ok(body.copy_to(room.room())?);
        self.fill_with(envelope, queue, correlation, (body.len(), copy), was_seen)
    }

    /// The same for a body of so many bytes, wherever it lies.
    #[inline(always)]
    pub fn fill_with(
        &mut self,
        envelope: &Envelope,
        queue: Address,
        correlation: &[u8],
        (bytes, copy): (usize, impl FnOnce(&mut Span) -> Outcome<()>),
        was_seen: bool,
    ) -> Outcome<Status> {
        self.source.set(envelope.shown_source().all());
        self.class.set(envelope.class);
        self.kind.set(envelope.kind);
        self.length
            .set(bytes.try_into().unwrap_or(PSYM_MSG_LARGE as i16));
        if let Some(large_size) = &self.large_size {
            large_size.set(bytes as i32);
        }
        let mut room = self
            .area
            .room(bytes)
            .inspect_err(|&refusal| self.fail(refusal))?;
        copy(&mut room)?;

        let status = if envelope.form == Form::Returned {
            Status::MSGUNDEL
        } else {
            Status::SUCCESS
        };
        if let Some(psb) = &self.psb {
            let asking = |delivery| Verdict {
                delivery,
                ..Verdict::NOTHING_TO_SAY
            };
            let verdict = match (envelope.needs_confirmation(), was_seen) {
                (true, true) => asking(Status::POSSDUPL),
                (true, false) => asking(Status::CONFIRMREQ),
                (false, _) => envelope.verdict,
            };
            write_status_block(psb, envelope.id, verdict, Some(status));
        }
        if let Some(show) = &mut self.show {
            fill_show_buffer(show, envelope, queue, correlation);
        }
        Ok(status)
    }

    /// Leaves nothing in the status block that could be confirmed.
    #[cold]
    pub fn fail(&self, status: Status) {
        if let Some(psb) = &self.psb {
            write_status_block(
                psb,
                0,
                Verdict {
                    delivery: status,
                    ..Verdict::NOTHING_TO_SAY
                },
                Some(status),
            );
        }
    }

    pub fn as_much_as_fits<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        &bytes[..bytes.len().min(self.area.capacity().max(size_of::<i32>()))]
    }
}

#[inline(never)]
fn fill_show_buffer(show: &mut Span, envelope: &Envelope, queue: Address, correlation: &[u8]) {
    let fields = [
        (
            PSYM_SHOW_VERSION | PSYM_SHOW_STATUS | PSYM_SHOW_SIZE | PSYM_SHOW_FLAGS,
            0,
        ),
        (
            PSYM_SHOW_TARGET,
            std::mem::offset_of!(show_buffer, original_target),
        ),
        (
            PSYM_SHOW_ORIGINAL_TARGET,
            std::mem::offset_of!(show_buffer, source),
        ),
        (
            PSYM_SHOW_SOURCE,
            std::mem::offset_of!(show_buffer, original_source),
        ),
        (
            PSYM_SHOW_ORIGINAL_SOURCE,
            std::mem::offset_of!(show_buffer, delivery),
        ),
        (
            PSYM_SHOW_DELIVERY,
            std::mem::offset_of!(show_buffer, priority),
        ),
        (
            PSYM_SHOW_PRIORITY,
            std::mem::offset_of!(show_buffer, endian),
        ),
        (
            PSYM_SHOW_ENDIAN,
            std::mem::offset_of!(show_buffer, correlation_id),
        ),
        (
            if correlation.is_empty() {
                0
            } else {
                PSYM_SHOW_CORRELATION_ID
            },
            size_of::<show_buffer>(),
        ),
    ];
    let size = show.len().min(size_of::<show_buffer>());
    let is_whole = size == size_of::<show_buffer>();
    let buffer = show_buffer {
        version: SHOW_VERSION,
        transfer_status: outward(if is_whole {
            Status::SUCCESS
        } else {
            Status::BUFFEROVF
        }),
        transfer_size: size as i32,
        flags: fields
            .iter()
            .filter(|&&(_, end)| end <= size)
            .map(|(flag, _)| flag)
            .sum(),
        target: queue.all(),
        original_target: envelope.target.all(),
        source: envelope.shown_source().all(),
        original_source: envelope.source.all(),
        delivery: envelope.mode.code.into(),
        priority: envelope.priority.into(),
        endian: PSYM_LITTLE_ENDIAN,
        correlation_id: correlation_id(correlation),
        ..Layout::ZERO
    };
    show.receive(buffer.as_bytes());
}
