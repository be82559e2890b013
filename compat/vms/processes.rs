//! Naming a process, finding one, and describing it.

use super::symbols::*;
use super::{NORMAL, to_string};
use crate::ffi::Status;
use crate::ffi::arguments::Place;
use crate::ffi::arguments::item_list::Item;
use crate::ffi::arguments::strings::Resultant;
use crate::sys::processes::{Facts, host_name};
use crate::vms::condition::ss;
use crate::vms::events::ast::{self, Ast, Routine};
use crate::vms::events::board::{self, Process};
use crate::vms::events::flags::Flag;
use crate::vms::failure::{Outcome, fail};

const WILDCARD: u32 = u32::MAX;
const USER_NAME_BYTES: usize = 12;

/// The process that a service's `pidadr` and `prcnam` pick.
pub enum Target {
    Own,
    WithId(u32),
    Named(Process),
}

impl Target {
    /// An id of zero lets the name count, and is replaced by the id of the process found.
    pub fn find(id: Option<Place<u32>>, name: Option<Vec<u8>>) -> Outcome<Self> {
        let given = id.as_ref().map_or(0, Place::get);
        let target = match (given, name.filter(|name| !name.is_empty())) {
            (0, Some(name)) => Self::Named(Process::with_name(&name)?),
            (0, None) => Self::Own,
            _ if given == std::process::id() => Self::Own,
            _ => Self::WithId(given),
        };
        if let Some(id) = id.filter(|_| given == 0) {
            id.update(target.id());
        }
        Ok(target)
    }

    fn id(&self) -> u32 {
        match *self {
            Self::Own => std::process::id(),
            Self::WithId(id) => id,
            Self::Named(process) => process.id(),
        }
    }

    pub fn process(self) -> Outcome<Process> {
        match self {
            Self::Own => Ok(Process::own()),
            Self::WithId(id) => Process::with_id(id),
            Self::Named(process) => Ok(process),
        }
    }

    fn facts(self) -> Outcome<Facts> {
        match self.id() {
            WILDCARD => fail!(ss::UNSUPPORTED, "processes cannot be listed"),
            id => match Facts::of(id) {
                Some(facts) => Ok(facts),
                None => fail!(ss::NONEXPR, "there is no process {id}"),
            },
        }
    }
}

pub fn set_name(name: Option<Vec<u8>>) -> Status {
    board::set_name(name.as_deref()).and(NORMAL)
}

enum Value {
    Number(u32),
    /// A number that is shown in hexadecimal.
    Id(u32),
    Text(Vec<u8>),
}

fn value(code: u32, facts: &Facts) -> Outcome<Value> {
    let if_interactive = |yes, no| Value::Number(if facts.has_terminal { yes } else { no });
    Ok(match code {
        JPI_PID | JPI_MASTER_PID => Value::Id(facts.id),
        // No process is a subprocess in VMS's sense.
        JPI_OWNER => Value::Id(0),
        JPI_PRCNAM => Value::Text(facts.name.clone()),
        JPI_USERNAME => {
            let mut name = facts.user_name().to_ascii_uppercase();
            name.resize(USER_NAME_BYTES, b' ');
            Value::Text(name)
        }
        JPI_IMAGNAME => Value::Text(facts.link("exe")),
        JPI_NODENAME => {
            let host = host_name().into_iter().take_while(|&byte| byte != b'.');
            Value::Text(host.map(|byte| byte.to_ascii_uppercase()).collect())
        }
        JPI_TERMINAL => {
            let device = Some(facts.link("fd/0"))
                .filter(|path| path.starts_with(b"/dev/pts/") || path.starts_with(b"/dev/tty"));
            Value::Text(device.unwrap_or_default())
        }
        JPI_MODE => if_interactive(JPI_K_INTERACTIVE, JPI_K_OTHER),
        JPI_JOBTYPE => if_interactive(JPI_K_LOCAL, JPI_K_DETACHED),
        JPI_CPUTIM => Value::Number(facts.processor_time as u32),
        JPI_GRP => Value::Number(facts.group),
        JPI_MEM => Value::Number(facts.user),
        JPI_UIC => Value::Number(facts.group << 16 | facts.user & 0xFFFF),
        _ => fail!(ss::BADPARAM, "item {code} is not provided"),
    })
}

/// It ends before it returns, and then sets the flag and queues the AST.
pub fn describe(
    flag: Option<i32>,
    id: Option<Place<u32>>,
    name: Option<Vec<u8>>,
    items: Vec<Item>,
    status_block: Option<Place<i64>>,
    routine: Option<Routine>,
    parameter: usize,
) -> Status {
    let flag = Flag::or_none(flag.unwrap_or(0))?;
    let filled = Target::find(id, name)
        .and_then(Target::facts)
        .and_then(|facts| {
            items.into_iter().try_for_each(|mut item| {
                match value(item.code, &facts)? {
                    Value::Number(number) | Value::Id(number) => item.fill(&number.to_le_bytes()),
                    Value::Text(text) => item.fill(&text),
                };
                Ok(())
            })
        });
    if let Some(status_block) = status_block {
        status_block.set(
            filled
                .as_ref()
                .map_or_else(|failure| failure.0, |()| ss::NORMAL)
                .0
                .into(),
        );
    }
    if let Some(flag) = flag {
        flag.store(true);
    }
    filled?;
    routine
        .map_or(Ok(()), |routine| ast::declare(Ast { routine, parameter }))
        .and(NORMAL)
}

pub fn describe_one(
    code: u32,
    id: Option<Place<u32>>,
    name: Option<Vec<u8>>,
    number: Option<Place<u32>>,
    string: Option<Resultant>,
    length: Option<Place<u16>>,
) -> Status {
    let value = value(code, &Target::find(id, name)?.facts()?)?;
    match (&value, number, &string) {
        (Value::Number(value) | Value::Id(value), Some(number), _) => number.set(*value),
        (.., None) => fail!(lib::INVARG, "there is no argument to receive item {code}"),
        _ => {}
    }
    let text = match value {
        Value::Number(number) => number.to_string().into(),
        Value::Id(id) => format!("{id:08X}").into(),
        Value::Text(text) => text,
    };
    string.map_or(NORMAL, |string| to_string(&text, string, length))
}
