//! MAQ and MQD, on the hub blocks and connections of the IQR calls. `interface.rs` lists the calls.

use std::os::unix::ffi::OsStringExt;

use crate::ffi::arguments::{Place, count};
use crate::ffi::handles::{self, Named, Role};
use crate::ffi::{Status, hubs, queues, reading, writing};
use crate::hub::{Location, Properties};
use crate::vms::condition::Condition;
use crate::vms::descriptor::Span;
use crate::vms::events::ast::{Ast, Routine};
use crate::vms::failure::{Failure, Outcome, fail};
use crate::vms::queue_type::{self, HEADER_BYTES};
use crate::vms::records::{
    EFN_C_ENF, HBKDEF, HDRDEF, MQD_M_JOURNALED, MQD_M_NOCHANGE, MQD_M_REPLICATING,
};
use crate::vms::{logical, name};

pub const PRIMARY: bool = false;
pub const SECONDARY: bool = true;

const ANY_ROLE: &[Role] = &[Role::Reader, Role::SecondaryReader, Role::Writer];

/// Every argument of any call, under the names that `interface.rs` uses. Those that a call does
/// not have are absent.
#[derive(Default)]
pub struct Arguments {
    pub qb: Block,
    pub q_name: Option<Span>,
    pub id: Option<Span>,
    pub efn: Option<i32>,
    pub buffer: Option<Span>,
    pub size: Option<i32>,
    pub x: Option<Place<u32>>,
    pub max_messages: Option<i32>,
    pub stale_time: Option<i32>,
    pub queue_type: Option<i32>,
    pub ast: Option<Routine>,
    pub astprm: usize,
}

/// A queue block's contents, or where they are to go.
#[derive(Default)]
pub struct Block(HBKDEF, Option<Place<HBKDEF>>);

impl From<HBKDEF> for Block {
    fn from(contents: HBKDEF) -> Self {
        Self(contents, None)
    }
}

impl From<Place<HBKDEF>> for Block {
    fn from(place: Place<HBKDEF>) -> Self {
        Self(HBKDEF::default(), Some(place))
    }
}

fn given<T>(argument: Option<T>, name: &str) -> Outcome<T> {
    match argument {
        Some(argument) => Ok(argument),
        None => fail!(NULLARG, "argument {name} is missing"),
    }
}

/// A process that is only one of the two readers may use either set of calls.
fn readers(secondary: bool) -> &'static [Role] {
    match secondary {
        false => &[Role::Reader, Role::SecondaryReader],
        true => &[Role::SecondaryReader, Role::Reader],
    }
}

impl Arguments {
    fn find(&self, roles: &[Role]) -> Outcome<Option<u32>> {
        handles::find(self.qb.0, given(self.id.as_ref(), "id")?, roles)
    }

    /// The connection in the first of `roles` that the block has, or `otherwise`.
    fn connection(&self, roles: &[Role], otherwise: Condition) -> Outcome<Named<'static>> {
        let Some(index) = self.find(roles)? else {
            let id = name::queue(given(self.id.as_ref(), "id")?.bytes())?;
            return Err(Failure::new(
                otherwise,
                format_args!("the queue block has no such connection to {id}"),
            ));
        };
        Ok(Named {
            block: self.qb.0,
            queue: None,
            index,
        })
    }

    fn connect(&self, role: Role, open: impl FnOnce(HBKDEF, &Span) -> Outcome<u32>) -> Status {
        let existing = self.find(&[role])?;
        let index = match existing {
            Some(index) => index,
            None => open(self.qb.0, given(self.id.as_ref(), "id")?)?,
        };
        if let Some(x) = &self.x {
            x.set(index);
        }
        if existing.is_some() {
            fail!(
                MIDATTACH,
                "the message id is connected already, and stays so"
            );
        }
        Ok(Condition::SUCCESS)
    }

    /// The buffer, cut to its size if the call has one.
    fn sized_buffer(&mut self) -> Outcome<Span> {
        let buffer = given(self.buffer.take(), "buffer")?;
        let Some(size) = self.size else {
            return Ok(buffer);
        };
        match buffer.first(count(size, "size")? as usize) {
            Some(buffer) => Ok(buffer),
            None => fail!(INVUSERBUF, "the buffer holds fewer than {size} bytes"),
        }
    }
}

/// The patch libraries used the hub that `IQRHUB` names. A section whose name is a hub's, or a
/// logical name for one, gets that hub, so that two sections need not share their message ids.
fn hub_for(section: Option<Span>) -> Vec<u8> {
    let translate = |name: &[u8]| logical::translate(name).map(OsStringExt::into_vec);
    let named = section
        .map(|span| name::trim(span.bytes()).to_vec())
        .filter(|name| !name.is_empty());
    let Some(section) = named.or_else(|| translate(b"GBL$MA_Q_NAME")) else {
        return Vec::new();
    };
    let hubs = Location::from_env()
        .and_then(|location| location.hubs())
        .unwrap_or_default();
    let mut candidates = translate(&section).into_iter().chain([section]);
    let is_hub = |name: &Vec<u8>| hubs.iter().any(|hub| name::matches(name, hub));
    candidates.find(is_hub).unwrap_or_default()
}

pub fn attach(call: Arguments) -> Status {
    match hubs::attach_to(&given(call.qb.1, "qb")?, &hub_for(call.q_name)) {
        Err(Failure(Condition::PREATT)) => Err(Failure(Condition::ALRATT)),
        other => other,
    }
}

pub fn detach(call: Arguments) -> Status {
    hubs::detach(call.qb.0)
}

pub fn connect_reader<const SECOND: bool>(call: Arguments) -> Status {
    let (role, flag) = (readers(SECOND)[0], call.efn.unwrap_or(EFN_C_ENF as i32));
    call.connect(role, |block, id| reading::connect_as(role, block, id, flag))
}

pub fn connect_writer(call: Arguments) -> Status {
    call.connect(Role::Writer, writing::open)
}

pub fn disconnect(call: Arguments) -> Status {
    loop {
        call.connection(ANY_ROLE, Condition::INVQIDX)?
            .disconnect()?;
        if call.find(ANY_ROLE)?.is_none() {
            return Ok(Condition::SUCCESS);
        }
    }
}

pub fn index(call: Arguments) -> Status {
    let connection = call.connection(ANY_ROLE, Condition::INVQIDX)?;
    given(call.x, "x")?.set(connection.index);
    Ok(Condition::SUCCESS)
}

pub fn read<const SECOND: bool>(mut call: Arguments) -> Status {
    let Named { block, index, .. } = call.connection(readers(SECOND), Condition::NOTCONREAD)?;
    let buffer = call.sized_buffer()?;
    reading::read(block, given(call.id, "id")?, buffer, index)
}

pub fn acknowledge<const SECOND: bool>(call: Arguments) -> Status {
    reading::let_go(
        call.connection(readers(SECOND), Condition::NOTCONREAD)?,
        reading::Release::Acknowledge,
    )
}

/// There is one call for both readers, and the primary comes first.
pub fn put_back(call: Arguments) -> Status {
    let as_reader = |second| {
        reading::let_go(
            call.connection(readers(second), Condition::NOTCONREAD)?,
            reading::Release::PutBack,
        )
    };
    match as_reader(PRIMARY) {
        Err(Failure(Condition::NOMESS)) => as_reader(SECONDARY),
        other => other,
    }
}

pub fn notify(call: Arguments) -> Status {
    let connection = call.connection(readers(PRIMARY), Condition::NOTCONREAD)?;
    reading::notify(
        connection,
        Ast {
            routine: given(call.ast, "ast")?,
            parameter: call.astprm,
        },
    )
}

/// A bare address is a record, whose header gives the length and type of the body behind it.
pub fn write(mut call: Arguments) -> Status {
    let connection = call.connection(&[Role::Writer], Condition::NOTCONWRITE)?;
    let buffer = call.sized_buffer()?;
    let mut properties = Properties::default();
    let mut body = buffer.bytes();
    if let Some(&header) = body.first_chunk().filter(|_| buffer.is_open_ended()) {
        let header = HDRDEF::from_bytes(header);
        properties.message_type = header.hdr_w_type;
        body = &body[HEADER_BYTES..][..header.hdr_w_len.into()];
    }
    writing::write_message(connection, &queue_type::outgoing(body, properties))
}

pub fn add(call: Arguments) -> Status {
    let flags = call.queue_type.unwrap_or(0) | MQD_M_JOURNALED as i32;
    if flags & MQD_M_REPLICATING as i32 != 0 {
        fail!(
            INVARG,
            "type {flags} would make a replicating queue, which holds nothing"
        );
    }
    let (messages, stale) = (call.max_messages.unwrap_or(0), call.stale_time.unwrap_or(0));
    queues::add(call.qb.0, given(call.id, "id")?, messages, stale, flags, 0)
}

pub fn change(call: Arguments) -> Status {
    let flags = call.queue_type.unwrap_or(MQD_M_NOCHANGE as i32);
    let (messages, stale) = (call.max_messages.unwrap_or(0), call.stale_time.unwrap_or(0));
    queues::modify(call.qb.0, given(call.id, "id")?, messages, stale, flags, 0)
}

pub fn delete(call: Arguments) -> Status {
    queues::delete(call.qb.0, given(call.id, "id")?)
}
