//! `MQOPEN` and `MQCLOSE`, and with them dynamic queues.

use std::mem::offset_of;
use std::sync::Arc;

use super::admin::{Family, Kind, Object, Refusal};
use super::handle::{Binding, Handle};
use super::headers::Address;
use super::inlet::Inlet;
use super::outlet::Outlet;
use super::reason::{
    Completion, DONE, NOT_SUPPORTED, Outcome, Reason, require, require_at_most_one,
};
use super::resolution::{Path, is_local};
use super::session::{Session, check_state};
use super::tables::*;
use super::text::{padded, text_of, tidy};
use super::triggers::{self, Cause};
use crate::ffi::arguments::structure::Passed;
use crate::hub::Idleness;

pub const INPUT: i32 = MQOO_INPUT_AS_Q_DEF | MQOO_INPUT_SHARED | MQOO_INPUT_EXCLUSIVE;
const MESSAGES: i32 = INPUT | MQOO_BROWSE | MQOO_OUTPUT;
const ACCESS: i32 = MESSAGES | MQOO_INQUIRE | MQOO_SET;
const GIVING_CONTEXT: i32 = MQOO_PASS_IDENTITY_CONTEXT
    | MQOO_PASS_ALL_CONTEXT
    | MQOO_SET_IDENTITY_CONTEXT
    | MQOO_SET_ALL_CONTEXT;
const BINDS: i32 = MQOO_BIND_ON_OPEN | MQOO_BIND_NOT_FIXED | MQOO_BIND_ON_GROUP;
const READ_AHEAD: i32 = MQOO_READ_AHEAD | MQOO_NO_READ_AHEAD;
const FOR_ANY_OBJECT: i32 = MQOO_INQUIRE | MQOO_ALTERNATE_USER_AUTHORITY | MQOO_FAIL_IF_QUIESCING;
const KNOWN: i32 = ACCESS
    | GIVING_CONTEXT
    | BINDS
    | READ_AHEAD
    | FOR_ANY_OBJECT
    | MQOO_SAVE_ALL_CONTEXT
    | MQOO_CO_OP
    | MQOO_RESOLVE_LOCAL_Q
    | MQOO_RESOLVE_NAMES;
const LONGEST_DYNAMIC_PREFIX: usize = 32;

fn check_options(options: i32) -> Outcome<()> {
    let needs = |dependent: i32, needed: i32| options & dependent == 0 || options & needed != 0;
    let is_sound = needs(GIVING_CONTEXT, MQOO_OUTPUT)
        && needs(MQOO_SAVE_ALL_CONTEXT, INPUT)
        && needs(MQOO_CO_OP, MQOO_BROWSE);
    require(
        options & !KNOWN == 0 && options & ACCESS != 0 && is_sound,
        MQRC_OPTIONS_ERROR,
    )?;
    [INPUT, BINDS, READ_AHEAD]
        .into_iter()
        .try_for_each(|among| require_at_most_one(options, among))
}

/// The queue that it names.
pub fn address_in(od: &MQOD) -> Outcome<Address> {
    require(od.RecsPresent >= 0, MQRC_RECS_PRESENT_ERROR)?;
    if od.ObjectType == MQOT_TOPIC || od.RecsPresent > 0 || od.SelectionString.VSLength != 0 {
        return Err(NOT_SUPPORTED);
    }
    require(od.ObjectType == MQOT_Q, MQRC_OBJECT_TYPE_ERROR)?;
    let mut address = Address {
        queue: od.ObjectName,
        manager: od.ObjectQMgrName,
    };
    tidy(&mut address.queue);
    tidy(&mut address.manager);
    Ok(address)
}

pub fn tell_resolved(od: &mut Passed<'_, MQOD>, resolved: &Address, is_remote: bool) {
    od.set(
        offset_of!(MQOD, KnownDestCount),
        &i32::from(!is_remote).to_ne_bytes(),
    );
    od.set(
        offset_of!(MQOD, UnknownDestCount),
        &i32::from(is_remote).to_ne_bytes(),
    );
    od.set(offset_of!(MQOD, InvalidDestCount), &0i32.to_ne_bytes());
    od.set(offset_of!(MQOD, ResolvedQName), &resolved.queue);
    od.set(offset_of!(MQOD, ResolvedQMgrName), &resolved.manager);
    od.set(offset_of!(MQOD, ResolvedType), &MQOT_Q.to_ne_bytes());
}

impl From<Refusal> for Reason {
    fn from(refusal: Refusal) -> Self {
        Self(match refusal {
            Refusal::Hub(error) => return error.into(),
            Refusal::Exists | Refusal::WrongType(_) => MQRC_OBJECT_ALREADY_EXISTS,
            Refusal::NotFound => MQRC_Q_DELETED,
            Refusal::InUse => MQRC_OBJECT_IN_USE,
            Refusal::NotEmpty | Refusal::Uncommitted => MQRC_Q_NOT_EMPTY,
            Refusal::BadName(_) => MQRC_DYNAMIC_Q_NAME_ERROR,
            _ => MQRC_SELECTOR_ERROR,
        })
    }
}

impl Session {
    pub fn open(&mut self, passed: &mut Passed<'_, MQOD>, options: i32) -> Outcome<i32> {
        let od = passed.load();
        check_options(options)?;
        check_state(&self.host, options & MQOO_FAIL_IF_QUIESCING != 0)?;
        self.handles.check_room(&self.host)?;
        let mut handle = Handle {
            options,
            family: Family::Queue,
            name: text_of(&od.ObjectName).into(),
            binding: None,
            outlet: None,
            shortcut: None,
            inlet: None,
            is_creator: false,
            version: self.host.version,
            fault: None,
        };
        match od.ObjectType {
            MQOT_Q_MGR => self.open_other(&mut handle, Family::QueueManager, &od)?,
            MQOT_PROCESS => self.open_other(&mut handle, Family::Process, &od)?,
            MQOT_NAMELIST => return Err(Reason(MQRC_UNKNOWN_OBJECT_NAME)),
            _ => self.open_queue(&mut handle, &od, passed)?,
        }
        Ok(self.handles.insert(handle))
    }

    fn open_other(&self, handle: &mut Handle, family: Family, od: &MQOD) -> Outcome<()> {
        let manager = &self.host.manager;
        require(
            handle.options & !FOR_ANY_OBJECT == 0,
            MQRC_OPTION_NOT_VALID_FOR_TYPE,
        )?;
        require(
            is_local(manager, &text_of(&od.ObjectQMgrName)),
            MQRC_UNKNOWN_OBJECT_Q_MGR,
        )?;
        let exists = match family {
            Family::QueueManager => is_local(manager, &handle.name),
            _ => manager.find(family, &handle.name)?.is_some(),
        };
        handle.family = family;
        require(exists, MQRC_UNKNOWN_OBJECT_NAME)
    }

    fn open_queue(
        &mut self,
        handle: &mut Handle,
        od: &MQOD,
        passed: &mut Passed<'_, MQOD>,
    ) -> Outcome<()> {
        let (mut address, options) = (address_in(od)?, handle.options);
        let is_named_here = is_local(&self.host.manager, &text_of(&address.manager));
        require(
            is_named_here || options & ACCESS == MQOO_OUTPUT,
            MQRC_OPTION_NOT_VALID_FOR_TYPE,
        )?;
        if options & MESSAGES == 0 {
            // A definition can be asked about though it leads nowhere.
            let object = self.host.manager.find(Family::Queue, &handle.name)?;
            if matches!(
                object.ok_or(Reason(MQRC_UNKNOWN_OBJECT_NAME))?.kind,
                Kind::Alias | Kind::Remote
            ) {
                return Ok(());
            }
        }
        let mut path = Path::to(&self.host.manager, &address)?;
        let is_dynamic = path.end().kind == Kind::Model;
        if is_dynamic {
            handle.name = self.make_dynamic_queue(path.end(), &text_of(&od.DynamicQName))?;
            address = Address {
                queue: padded(&handle.name),
                manager: self.host.name,
            };
            path = Path::to(&self.host.manager, &address)?;
            handle.is_creator = path.end().is_temporary();
        }
        if let Err(reason) = self.connect(handle, &path) {
            if is_dynamic {
                let _ = self.host.manager.remove(
                    path.end(),
                    Idleness {
                        no_connections: false,
                        no_messages: true,
                    },
                );
            }
            return Err(reason);
        }
        if is_dynamic {
            passed.set(offset_of!(MQOD, ObjectName), &address.queue);
            passed.set(offset_of!(MQOD, ObjectQMgrName), &address.manager);
        }
        let binding = handle
            .binding
            .insert(Binding::new(&self.host, address, &path));
        let resolved = binding.ends.resolved(options & MQOO_RESOLVE_LOCAL_Q != 0);
        tell_resolved(passed, resolved, path.remote.is_some());
        Ok(())
    }

    fn connect(&mut self, handle: &mut Handle, path: &Path) -> Outcome<()> {
        if handle.options & MQOO_OUTPUT != 0 {
            handle.outlet = Some(Arc::new(Outlet::open(&self.host, path)?));
        }
        if handle.options & (INPUT | MQOO_BROWSE) != 0 {
            let is_alias = path.first().kind == Kind::Alias;
            require(
                !path.is_by_cluster() || !is_alias,
                MQRC_UNKNOWN_ALIAS_BASE_Q,
            )?;
            require(!path.is_by_cluster(), MQRC_UNKNOWN_OBJECT_NAME)?;
            require(!path.is_for_output_only(), MQRC_OPTION_NOT_VALID_FOR_TYPE)?;
            handle.inlet = Some(Inlet::open(&self.host, path, handle.options)?);
        }
        if handle.options & INPUT != 0 {
            triggers::after_opening(&mut self.host, path.end());
        }
        Ok(())
    }

    fn make_dynamic_queue(&mut self, model: &Object, pattern: &str) -> Outcome<String> {
        let name = match pattern.strip_suffix('*') {
            Some(prefix) => {
                require(
                    prefix.len() <= LONGEST_DYNAMIC_PREFIX,
                    MQRC_DYNAMIC_Q_NAME_ERROR,
                )?;
                format!("{prefix}{:016X}", crate::sys::process::random()?)
            }
            None => pattern.into(),
        };

        self.host.manager.forget_ended_queues()?;
        let mut queue = Object::like(Kind::Local, &name, model);
        queue.show("DEFTYPE", model.text("DEFTYPE"));
        self.host.manager.define(queue, false)?;
        Ok(name)
    }

    pub fn close(&mut self, number: i32, options: i32) -> Completion {
        const DELETING: i32 = MQCO_DELETE | MQCO_DELETE_PURGE;
        let handle = self.handles.get(number)?;
        require(
            options & !(DELETING | MQCO_QUIESCE | MQCO_KEEP_SUB | MQCO_REMOVE_SUB) == 0,
            MQRC_OPTIONS_ERROR,
        )?;
        require_at_most_one(options, DELETING)?;
        require(
            options & (MQCO_KEEP_SUB | MQCO_REMOVE_SUB) == 0,
            MQRC_OPTION_NOT_VALID_FOR_TYPE,
        )?;
        if options & DELETING != 0 && !handle.is_creator {
            require(
                handle.family == Family::Queue,
                MQRC_OPTION_NOT_VALID_FOR_TYPE,
            )?;
            match handle
                .refresh(&self.host)
                .and_then(|()| handle.object(&self.host))
            {
                Err(Reason(MQRC_Q_DELETED)) => {}
                queue => {
                    let queue = queue?;
                    require(
                        queue.kind == Kind::Local && queue.is("DEFTYPE", "PERMDYN"),
                        MQRC_OPTION_NOT_VALID_FOR_TYPE,
                    )?;
                    require(
                        queue.queue.as_ref().is_some_and(|it| it.uncommitted() == 0),
                        MQRC_Q_NOT_EMPTY,
                    )?;
                    self.host.manager.remove(
                        &queue,
                        Idleness {
                            no_connections: false,
                            no_messages: options & MQCO_DELETE != 0,
                        },
                    )?;
                }
            }
        }
        if let Some(handle) = self.handles.remove(number) {
            self.release(handle);
        }
        Ok(DONE)
    }

    pub(super) fn release(&mut self, mut handle: Handle) {
        handle.outlet = None;
        let served = handle
            .inlet
            .take()
            .and_then(|inlet| inlet.close(&self.unit));
        if handle.is_creator
            && let Ok(queue) = handle.object(&self.host)
            && queue.is_temporary()
        {
            // If this fails, the queue goes with the connection.
            let _ = self.host.manager.remove(
                &queue,
                Idleness {
                    no_connections: false,
                    no_messages: false,
                },
            );
        }
        if let Some(queue) = served {
            triggers::consider(&mut self.host, &queue, Cause::Change);
        }
    }
}
