//! Connection handles, which belong to one thread unless they were asked to be shared.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::panic;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};

use super::admin::Manager;
use super::preparing::Identity;
use super::reason::{Completion, DONE, Outcome, Reason, require, require_at_most_one};
use super::session::Session;
use super::tables::*;
use super::text::text_of;
use crate::hub::Location;
use crate::sys::process::{AtThreadExit, FirstUse, Incarnation, lock};
use crate::vms::process::PerProcess;

const SHARING: i32 = MQCNO_HANDLE_SHARE_BLOCK | MQCNO_HANDLE_SHARE_NO_BLOCK;
const UNKNOWN_OPTIONS: i32 = !0x1F3D_FFFF;

struct Own {
    number: i32,
    made_in: Incarnation,
    session: Box<Session>,
}

struct Shared {
    blocks: bool,
    /// `None` once it has been disconnected.
    session: Mutex<Option<Session>>,
}

thread_local! {
    /// Borrowed for the length of every call, which tells one that a signal handler makes.
    /// Never dropped, since an exit handler may still disconnect.
    static OWN: ManuallyDrop<RefCell<Vec<Own>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

static SHARED: PerProcess<Mutex<BTreeMap<i32, Arc<Shared>>>> =
    PerProcess::new(|_| Mutex::default());

#[inline(always)]
fn with_own<T>(call: impl FnOnce(&mut Vec<Own>) -> Outcome<T>) -> Outcome<T> {
    OWN.with(|own| {
        call(
            &mut *own
                .try_borrow_mut()
                .map_err(|_| Reason(MQRC_CALL_IN_PROGRESS))?,
        )
    })
}

#[inline(always)]
fn position(own: &[Own], number: i32) -> Option<usize> {
    own.iter()
        .position(|it| it.number == number && it.made_in.is_current())
}

extern "C" fn end_thread(_: *mut c_void) {
    let _ = panic::catch_unwind(|| {
        with_own(|own| {
            let ended = std::mem::take(own)
                .into_iter()
                .filter(|it| it.made_in.is_current());
            ended.for_each(|mut it| it.session.abandon());
            Ok(())
        })
    });
}

impl Shared {
    fn find(number: i32) -> Outcome<Arc<Self>> {
        lock(SHARED.get())
            .get(&number)
            .cloned()
            .ok_or(Reason(MQRC_HCONN_ERROR))
    }

    fn enter(&self) -> Outcome<MutexGuard<'_, Option<Session>>> {
        match self.session.try_lock() {
            Ok(session) => Ok(session),
            Err(TryLockError::WouldBlock) if !self.blocks => Err(Reason(MQRC_CALL_IN_PROGRESS)),
            Err(_) => Ok(lock(&self.session)),
        }
    }
}

/// `call` has one call site, so that it is compiled once and inline.
#[inline(always)]
pub fn serve(number: i32, call: impl FnOnce(&mut Session) -> Completion) -> Completion {
    with_own(|own| {
        let (shared, mut entered);
        let session = match position(own, number) {
            Some(index) => &mut *own[index].session,
            None => {
                shared = Shared::find(number)?;
                entered = shared.enter()?;
                entered.as_mut().ok_or(Reason(MQRC_HCONN_ERROR))?
            }
        };
        session.serve(call)
    })
}

/// Gives the handle, and a warning if the thread had it already.
pub fn connect(name: &[u8], cno: &MQCNO) -> Outcome<(i32, Reason)> {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    static THREAD_EXIT: FirstUse<AtThreadExit> = FirstUse::new();
    require(cno.Options & UNKNOWN_OPTIONS == 0, MQRC_OPTIONS_ERROR)?;
    require_at_most_one(cno.Options, SHARING | MQCNO_HANDLE_SHARE_NONE)?;
    let (location, is_shared) = (Location::from_env()?, cno.Options & SHARING != 0);
    // A client's `*` asks for any of a group of queue managers.
    let name = match text_of(name).trim_start_matches('*') {
        "" => Manager::default_name(&location)?,
        name => name.to_owned(),
    };
    with_own(|own| {
        own.retain(|it| it.made_in.is_current());
        if !is_shared
            && let Some(index) = own
                .iter()
                .position(|it| it.session.host.manager.name() == name)
        {
            match own[index].session.serve(|_| Ok(DONE)) {
                Err(Reason(MQRC_CONNECTION_BROKEN)) => drop(own.remove(index)),
                alive => return alive.map(|_| (own[index].number, Reason(MQRC_ALREADY_CONNECTED))),
            }
        }
        let session = Session::new(
            Manager::attach(&location, &name)?,
            Identity::of_program(&cno.ApplName),
            is_shared,
        )?;
        let number = (COUNT.fetch_add(1, Ordering::Relaxed) % i32::MAX as u32) as i32 + 1;
        if is_shared {
            let blocks = cno.Options & MQCNO_HANDLE_SHARE_BLOCK != 0;
            lock(SHARED.get()).insert(
                number,
                Arc::new(Shared {
                    blocks,
                    session: Mutex::new(Some(session)),
                }),
            );
        } else {
            THREAD_EXIT
                .get_or_init(|| AtThreadExit::new(end_thread))
                .arm();
            own.push(Own {
                number,
                made_in: Incarnation::current(),
                session: Box::new(session),
            });
        }
        Ok((number, DONE))
    })
}

/// The outer error means that there was no such connection to end.
pub fn disconnect(number: i32) -> Outcome<Completion> {
    with_own(|own| {
        if let Some(index) = position(own, number) {
            return Ok(own.remove(index).session.disconnect());
        }
        let session = Shared::find(number)?
            .enter()?
            .take()
            .ok_or(Reason(MQRC_HCONN_ERROR))?;
        lock(SHARED.get()).remove(&number);
        Ok(session.disconnect())
    })
}
