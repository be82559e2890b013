//! All that a process has between its first attach and its exit.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::asynchronous::Requests;
use super::availability::Watchlist;
use super::broadcast::Streams;
use super::failure::{Outcome, refuse};
use super::group::{Group, GroupId, MAX_BUS, MAX_GROUP, Profile};
use super::inbox::Inbox;
use super::journals::OpenJournals;
use super::post::Post;
use super::selection::Masks;
use super::tables::Status;
use super::timers::Timers;
use crate::hub::Location;
use crate::sys::local_lock::{Exclusive, LocalLock};
use crate::sys::{process, reentry};
use crate::vms::events;
use crate::vms::process::PerProcess;

static SHARED: PerProcess<Shared> = PerProcess::new(|_| Shared::default());

#[derive(Default)]
struct Shared {
    session: LocalLock<Option<Session>>,
    /// A signal handler called `pams_exit` at a moment when it could not be done.
    exit_is_wanted: AtomicBool,
}

pub struct Session {
    pub post: Post,
    pub profile: Profile,
    /// The primary queue comes first.
    pub inboxes: Vec<Inbox>,
    /// Receives the reports that puts wait for, out of the program's sight.
    pub report_box: Option<super::waiting::ReportBox>,
    pub masks: Masks,
    pub timers: Timers,
    pub requests: Requests,
    pub streams: Streams,
    pub watchlist: Watchlist,
    pub journals: OpenJournals,
    /// Starts at random, so that no two senders' sequence numbers meet.
    last_id: u64,
    /// Changes when a waiting get must look again at what it waits for.
    pub version: u64,
}

impl Session {
    pub fn open() -> Outcome<Self> {
        let Some(bus) = GroupId::bus_from_env() else {
            refuse!(BUSNOTSET, "set DMQ_BUS_ID to a number from 0 to {MAX_BUS}");
        };
        let Some(group) = GroupId::group_from_env() else {
            refuse!(
                GROUPNOTSET,
                "set DMQ_GROUP_ID to a number from 1 to {MAX_GROUP}"
            );
        };
        let join = || {
            let location = Location::from_env()?;
            let home = Group::attach_or_create(&location, GroupId { bus, group })?;
            Ok((home.profile()?, Post::new(location, home)))
        };
        let (profile, mut post) = join().map_err(|error: crate::Error| match error.into() {
            refusal @ (Status::NOPRIV | Status::RESRCFAIL) => refusal,
            _ => Status::PAMSDOWN,
        })?;
        post.forward_all()?;
        let last_id = process::random()?;
        Ok(Self {
            post,
            profile,
            inboxes: Vec::new(),
            report_box: None,
            masks: Masks::default(),
            timers: Timers::default(),
            requests: Requests::default(),
            streams: Streams::default(),
            watchlist: Watchlist::default(),
            journals: OpenJournals::default(),
            last_id,
            version: last_id,
        })
    }

    #[inline]
    pub fn next_id(&mut self) -> u64 {
        self.last_id = self.last_id.wrapping_add(1);
        self.last_id
    }

    /// When a waiting get has something to do, though no message comes.
    pub fn next_due(&self) -> Option<Instant> {
        self.timers
            .next_due()
            .into_iter()
            .chain(self.watchlist.next_patrol())
            .min()
    }

    /// After a change to the queues, masks or watchlist.
    pub fn changed(&mut self) {
        self.version = self.version.wrapping_add(1);
        self.requests.review(Some(Instant::now()));
        events::stir();
    }

    pub fn set_timer(&mut self, id: i32, delay: Duration) {
        let due_before = self.next_due();
        self.timers.set(id, delay);
        if self.next_due() != due_before {
            self.requests.review(self.next_due());
            events::stir();
        }
    }
}

/// Every call goes through here, so that a signal handler cannot wait for its own thread's locks.
#[inline(always)]
pub fn call<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    let done = reentry::exclusively(|| {
        let outcome = work();
        if SHARED.get().exit_is_wanted.load(Ordering::Relaxed) {
            drop(lock());
        }
        outcome
    });
    match done {
        Some(outcome) => outcome,
        None => refuse!(PREVCALLBUSY, "a signal handler interrupted another call"),
    }
}

/// No thread waits for a message, and no AST runs, while this is held.
#[inline(always)]
pub fn lock() -> Exclusive<'static, Option<Session>> {
    let shared = SHARED.get();
    let mut session = shared.session.exclusive();
    if shared.exit_is_wanted.load(Ordering::Relaxed) {
        shared.exit_is_wanted.store(false, Ordering::Relaxed);
        close(&mut session, true);
    }
    session
}

/// Tells how many messages were flushed.
#[cold]
pub fn close(session: &mut Option<Session>, flushes: bool) -> u64 {
    session.take().map_or(0, |session| session.close(flushes))
}

#[inline(always)]
pub fn with<T>(work: impl FnOnce(&mut Session) -> Outcome<T>) -> Outcome<T> {
    match &mut *lock() {
        Some(session) => work(session),
        None => not_attached(),
    }
}

/// For a call that is all one piece of work.
pub fn call_with<T>(work: impl FnOnce(&mut Session) -> Outcome<T>) -> Outcome<T> {
    call(|| with(work))
}

#[cold]
pub fn not_attached<T>() -> Outcome<T> {
    refuse!(NOTDCL, "this process has not attached a queue")
}

/// A handler that has interrupted the library at work leaves it to the interrupted or the next call.
pub fn exit() -> Outcome<Status> {
    let done = reentry::exclusively(|| {
        (!events::seems_stuck()).then(|| {
            let mut session = lock();
            if session.is_none() {
                return not_attached();
            }
            close(&mut session, true);
            Ok(Status::SUCCESS)
        })
    });
    done.flatten().unwrap_or_else(|| {
        SHARED.get().exit_is_wanted.store(true, Ordering::Relaxed);
        Ok(Status::SUCCESS)
    })
}
