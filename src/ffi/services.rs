//! The VMS routines that a program needs to use event flags and ASTs.

use super::Status;
use super::arguments::Place;
use crate::vms::condition::Condition;
use crate::vms::descriptor::Span;
use crate::vms::events::flags::{self, Flag};
use crate::vms::events::{self, ast};
use crate::vms::failure::fail;

fn was(set: bool) -> Status {
    Ok(if set {
        Condition::WASSET
    } else {
        Condition::WASCLR
    })
}

pub fn set_flag(number: i32) -> Status {
    was(Flag::new(number)?.store(true))
}

pub fn clear_flag(number: i32) -> Status {
    was(Flag::new(number)?.store(false))
}

pub fn read_flags(number: i32, cluster: Place<u32>) -> Status {
    let (set, all) = Flag::new(number)?.read();
    cluster.set(all);
    was(set)
}

pub fn wait_for_flag(number: i32) -> Status {
    Flag::new(number)?.wait().and(Ok(Condition::NORMAL))
}

pub fn wait_for_any(number: i32, mask: i32) -> Status {
    Flag::new(number)?
        .wait_for_any(mask as u32)
        .and(Ok(Condition::NORMAL))
}

pub fn wait_for_all(number: i32, mask: i32) -> Status {
    Flag::new(number)?
        .wait_for_all(mask as u32)
        .and(Ok(Condition::NORMAL))
}

pub fn allocate_flag(number: Place<u32>) -> Status {
    let allocated = flags::allocate();
    number.set(*allocated.as_ref().unwrap_or(&u32::MAX));
    allocated.and(Ok(Condition::NORMAL))
}

pub fn free_flag(number: u32) -> Status {
    flags::free(number).and(Ok(Condition::NORMAL))
}

pub fn hibernate() -> Status {
    events::hibernate().and(Ok(Condition::NORMAL))
}

/// A process id of zero is replaced by the caller's, and lets the name count.
pub fn wake(process_id: Option<Place<u32>>, name: Option<Span>) -> Status {
    let own_id = std::process::id();
    let is_own = match process_id.as_ref().map_or(0, Place::get) {
        0 => name.is_none_or(|name| name.len() == 0),
        given => given == own_id,
    };
    if !is_own {
        fail!(NONEXPR, "a process can wake only itself");
    }
    if let Some(process_id) = process_id.filter(|given| given.get() == 0) {
        process_id.set(own_id);
    }
    events::wake();
    Ok(Condition::NORMAL)
}

/// VMS looks at the low bit only.
pub fn allow_asts(allowed: i32) -> Status {
    was(ast::allow(allowed & 1 == 1))
}
