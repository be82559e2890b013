//! A MessageQ message, to and from the core's. `docs/format.md` gives the bytes.

use std::mem::MaybeUninit;

use super::group::Address;
use super::mode::{Mode, Point};
use super::tables::Status;
use super::tables::symbols::{MSG_CLAS_PAMS, PAMS_NULL};
use crate::codec::Decoder;
use crate::hub::{Delivery, Header, Message, Outgoing, Properties, Transaction, Writer};

/// Marks a tagged area as ours.
const TAG: u16 = 1;
const ENVELOPE_BYTES: usize = 23;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Sent = 0,
    /// Back with its sender.
    Returned = 1,
    /// The outcome of the put that had this sequence number.
    Report = 2,
    /// A copy from a broadcast, or one in the dead-letter queue or a journal. Nothing more is owed for it.
    Copy = 3,
}

/// The two statuses of a status block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verdict {
    pub delivery: Status,
    pub action: Status,
}

impl Verdict {
    pub const NOTHING_TO_SAY: Self = Self {
        delivery: Status::SUCCESS,
        action: Status::UMA_NA,
    };

    pub fn reached(delivery: Status) -> Self {
        Self {
            delivery,
            action: Status::NO_UMA,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Envelope {
    /// The sequence number that programs see.
    pub id: u64,
    pub priority: u8,
    pub class: i16,
    pub kind: i16,
    pub source: Address,
    /// As the sender gave it.
    pub target: Address,
    pub mode: Mode,
    pub form: Form,
    /// Where the outcome goes, in the source's group.
    pub report_queue: u16,
    /// A report's news, or why the message was not delivered.
    pub verdict: Verdict,
    /// What the receiver gave when it confirmed.
    pub confirmation: i32,
}

#[derive(Clone, Copy)]
pub struct Letter<'a> {
    pub envelope: Envelope,
    pub correlation_id: &'a [u8],
    pub body: &'a [u8],
}

impl Envelope {
    /// From one of MessageQ's servers.
    pub fn notice(server: Address, target: Address, kind: i32) -> Self {
        Self {
            id: 0,
            priority: 0,
            class: MSG_CLAS_PAMS as i16,
            kind: kind as i16,
            source: server,
            target,
            mode: Mode::DATAGRAM,
            form: Form::Sent,
            report_queue: 0,
            verdict: Verdict::NOTHING_TO_SAY,
            confirmation: 0,
        }
    }

    /// Of a message on `queue`, whichever API wrote it.
    #[inline(always)]
    pub fn of(header: &Header, properties: &Properties<'_>, queue: Address) -> Self {
        Self::decode(header.priority, properties)
            .unwrap_or_else(|| Self::foreign(header, properties, queue))
    }

    pub fn found(delivery: &Delivery<'_>, queue: Address) -> Self {
        Self::of(delivery.header(), &delivery.properties(), queue)
    }

    /// Nobody is waiting for a reply to it.
    fn foreign(header: &Header, properties: &Properties<'_>, queue: Address) -> Self {
        let nobody = Address {
            queue: PAMS_NULL as u16,
            ..queue
        };
        Self {
            id: (header.epoch ^ u64::from(queue.queue) << 48).wrapping_add(header.sequence),
            priority: header.priority,
            class: 0,
            mode: if header.durable {
                Mode::JOURNALED
            } else {
                Mode::DATAGRAM
            },
            ..Self::notice(nobody, queue, properties.message_type.into())
        }
    }

    #[inline(always)]
    fn decode(priority: u8, properties: &Properties<'_>) -> Option<Self> {
        let stored = properties.tagged.first_chunk::<ENVELOPE_BYTES>();
        let mut fields = Decoder(stored.filter(|_| properties.tag == TAG)?);
        let status = |number: u16| Status((number as i16).into());
        Some(Self {
            id: Decoder(properties.message_id).u64()?,
            priority,
            kind: properties.message_type as i16,
            source: Address::decode(&mut fields)?,
            target: Address::decode(&mut fields)?,
            confirmation: fields.u32()? as i32,
            class: fields.u16()? as i16,
            report_queue: fields.u16()?,
            verdict: Verdict {
                delivery: status(fields.u16()?),
                action: status(fields.u16()?),
            },
            mode: Mode::new(fields.u8()?, fields.u8()?).ok()?,
            form: *[Form::Sent, Form::Returned, Form::Report, Form::Copy]
                .get(usize::from(fields.u8()?))?,
        })
    }

    #[inline(always)]
    fn encode(&self) -> [u8; ENVELOPE_BYTES] {
        let mut bytes = [0; ENVELOPE_BYTES];
        bytes[..4].copy_from_slice(&self.source.all().to_le_bytes());
        bytes[4..8].copy_from_slice(&self.target.all().to_le_bytes());
        bytes[8..12].copy_from_slice(&self.confirmation.to_le_bytes());
        bytes[12..14].copy_from_slice(&self.class.to_le_bytes());
        bytes[14..16].copy_from_slice(&self.report_queue.to_le_bytes());
        bytes[16..18].copy_from_slice(&(self.verdict.delivery.0 as i16).to_le_bytes());
        bytes[18..20].copy_from_slice(&(self.verdict.action.0 as i16).to_le_bytes());
        bytes[20..].copy_from_slice(&[self.mode.code, self.mode.action as u8, self.form as u8]);
        bytes
    }

    /// Whom the receiver is told it came from.
    #[inline]
    pub fn shown_source(&self) -> Address {
        if self.form == Form::Returned {
            self.target
        } else {
            self.source
        }
    }

    #[inline]
    pub fn needs_confirmation(&self) -> bool {
        self.form == Form::Sent
            && (self.mode.is_recoverable() || self.mode.point == Point::Acknowledged)
    }

    /// Whether its sender has yet to hear of it.
    #[inline]
    pub fn is_owed_a_report(&self) -> bool {
        self.form == Form::Sent && self.mode.ends_at_receiver()
    }
}

/// How a message is kept on its queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keeping {
    WithinQuota,
    /// For what the library itself has to say.
    BeyondQuota,
    /// MessageQ's quotas never applied to its journals.
    Journaled,
}

impl<'a> Letter<'a> {
    pub fn new(envelope: Envelope, body: &'a [u8]) -> Self {
        Self {
            envelope,
            correlation_id: &[],
            body,
        }
    }

    pub fn of(message: &'a Message, queue: Address) -> Self {
        let properties = message.properties();
        Self {
            envelope: Envelope::of(&message.header, &properties, queue),
            correlation_id: properties.correlation_id,
            body: &message.body,
        }
    }

    /// From another host. One that another API wrote is addressed to `nobody`.
    pub fn carried(message: &Outgoing<'a>, nobody: Address) -> Self {
        let properties = &message.properties;
        let foreign = || Envelope {
            priority: message.priority,
            class: 0,
            mode: Mode::JOURNALED,
            ..Envelope::notice(nobody, nobody, properties.message_type.into())
        };
        Self {
            envelope: Envelope::decode(message.priority, properties).unwrap_or_else(foreign),
            correlation_id: properties.correlation_id,
            body: message.body,
        }
    }

    /// Whether it answers a put.
    pub fn is_on_its_way_back(&self) -> bool {
        matches!(self.envelope.form, Form::Returned | Form::Report)
    }

    /// The queue that it is to be put on.
    pub fn addressee(&self) -> Address {
        match self.envelope.form {
            Form::Returned => self.envelope.source,
            _ => self.envelope.target,
        }
    }

    pub fn as_form(&self, form: Form, verdict: Verdict) -> Self {
        Self {
            envelope: Envelope {
                form,
                verdict,
                ..self.envelope
            },
            ..*self
        }
    }

    #[inline(always)]
    pub fn write(&self, queue: &Writer, keeping: Keeping) -> crate::Result<()> {
        self.outgoing(keeping, |message| queue.write(message))
            .map(drop)
    }

    /// False if the queue has no reader, or the letter must go the long way.
    #[inline(always)]
    pub fn write_quickly_to_reader(&self, queue: &Writer, keeping: Keeping) -> bool {
        self.outgoing(
            keeping,
            #[inline(always)]
            |message| queue.write_quickly(message, true).is_some(),
        )
    }

    pub fn stage(
        &self,
        transaction: &mut Transaction,
        queue: &Writer,
        keeping: Keeping,
    ) -> crate::Result<()> {
        self.outgoing(keeping, |message| transaction.write(queue, message))
    }

    #[inline(always)]
    pub fn outgoing<T>(&self, keeping: Keeping, write: impl FnOnce(&Outgoing<'_>) -> T) -> T {
        write(&Outgoing {
            priority: self.envelope.priority,
            durable: (keeping == Keeping::Journaled).then_some(true),
            beyond_limits: keeping != Keeping::WithinQuota,
            properties: Properties {
                message_type: self.envelope.kind as u16,
                message_id: &self.envelope.id.to_le_bytes(),
                correlation_id: self.correlation_id,
                tag: TAG,
                tagged: &self.envelope.encode(),
                ..Properties::default()
            },
            ..Outgoing::new(self.body)
        })
    }
}

/// A message's bytes, on a queue or not.
#[derive(Clone, Copy)]
pub enum Body<'a> {
    Queued(&'a Delivery<'a>),
    AtHand(&'a [u8]),
}

impl Body<'_> {
    #[inline]
    pub fn len(self) -> usize {
        match self {
            Self::Queued(delivery) => delivery.header().body_bytes,
            Self::AtHand(bytes) => bytes.len(),
        }
    }

    /// `out` must be as long as the body.
    #[inline(always)]
    pub fn copy_to(self, out: &mut [MaybeUninit<u8>]) -> crate::Result<()> {
        match self {
            Self::Queued(delivery) => delivery.copy_body(0, out).map(drop),
            Self::AtHand(bytes) => {
                out.write_copy_of_slice(bytes);
                Ok(())
            }
        }
    }

    /// Fills `out` from `offset`, if the body reaches that far.
    pub fn field(self, offset: usize, out: &mut [u8]) -> Option<()> {
        match self {
            Self::Queued(delivery) => delivery.read_field(offset, out).ok()?.then_some(()),
            Self::AtHand(bytes) => {
                out.copy_from_slice(bytes.get(offset..offset + out.len())?);
                Some(())
            }
        }
    }
}
