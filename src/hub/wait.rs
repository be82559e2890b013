//! Waiting for messages.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::connection::Connection;
use super::linger::Linger;
use crate::Result;
use crate::queue::{Core, Queue};
use crate::region::bell::topic;
use crate::region::layout::BELLS;
use crate::sys::{clock, futex, kept, process, reentry};

/// A writer may die between publishing and waking, and a reader while it holds a message.
const LOOK_AGAIN: Duration = Duration::from_secs(1);

/// A queue to wait on. It is harmless after its reader has gone, but keeps the hub attached.
#[derive(Clone)]
pub struct Watch {
    core: Arc<Core>,
    number: u32,
    queue_id: u64,
    /// Where the queue ended, for a watch that cares only for later messages.
    end: Option<(u64, u64)>,
}

impl Watch {
    pub(super) fn of(connection: &Connection) -> Self {
        Self {
            core: connection.attachment.core.clone(),
            number: connection.number,
            queue_id: connection.queue_id,
            end: None,
        }
    }

    fn queue(&self) -> Result<Queue<'_>> {
        self.core.queue(self.number)
    }

    /// Whether a message that nobody holds can be read now.
    pub fn is_ready(&self) -> Result<bool> {
        let queue = self.queue()?;
        match self.end {
            Some(end) => Ok(queue.end() != end),
            None => queue.is_ready(self.queue_id),
        }
    }

    /// The same for a thread of the library's, beside which the program may be closing descriptors.
    pub(crate) fn is_ready_beside_program(&self) -> Result<bool> {
        if self.end.is_some() {
            return self.is_ready();
        }
        let glance = self.queue()?.glance(self.queue_id);
        glance.map_or_else(|| kept::with_own_descriptors(|| self.is_ready()), Ok)
    }

    /// A watch that is ready once another message has been written, for a reader that does not
    /// want those that are there. Make it before looking at them.
    pub fn for_arrivals(&self) -> Result<Self> {
        Ok(Self {
            end: Some(self.queue()?.end()),
            ..self.clone()
        })
    }
}

/// Puts one thread at a time to sleep on queues of any hubs, or on none.
#[derive(Default)]
pub struct Waiter {
    wakes: AtomicU32,
    /// A hub whose bell the thread is sleeping on.
    sleeping_on: Mutex<Option<(Arc<Core>, usize)>>,
    linger: Linger,
}

/// Spreads a hub's sleepers over its bells.
fn own_bell(core: &Core) -> Result<usize> {
    static THREADS: AtomicU32 = AtomicU32::new(0);
    thread_local! {
        static THREAD: u32 = THREADS.fetch_add(1, Ordering::Relaxed);
    }
    Ok((core.region.owner()?.slot() + 7 * THREAD.with(|number| *number as usize)) % BELLS)
}

impl Waiter {
    pub const fn new() -> Self {
        Self {
            wakes: AtomicU32::new(0),
            sleeping_on: Mutex::new(None),
            linger: Linger::new(),
        }
    }

    /// Calls `attempt` until it gives something or `deadline` passes: at once, whenever a watched
    /// queue may have a new message, after `wake`, and at least every second.
    #[inline]
    pub fn wait_for<T>(
        &self,
        watches: &[&Watch],
        deadline: Option<Instant>,
        mut attempt: impl FnMut() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let mut found = attempt()?;
        if found.is_none() {
            self.wait_until(watches, deadline, &mut || {
                found = attempt()?;
                Ok(found.is_some())
            })?;
        }
        Ok(found)
    }

    /// From another thread: makes the waiting one attempt again.
    pub fn wake(&self) {
        self.wakes.fetch_add(1, Ordering::SeqCst);
        match &*process::lock(&self.sleeping_on) {
            Some((core, bell)) => core.region.ring(*bell, futex::ANY_TOPIC),
            None => futex::wake(&self.wakes, futex::EVERYONE, futex::ANY_TOPIC),
        }
    }

    fn wait_until(
        &self,
        watches: &[&Watch],
        deadline: Option<Instant>,
        done: &mut dyn FnMut() -> Result<bool>,
    ) -> Result<()> {
        let time_left = || {
            deadline.map_or(LOOK_AGAIN, |deadline| {
                deadline
                    .saturating_duration_since(Instant::now())
                    .min(LOOK_AGAIN)
            })
        };
        if time_left().is_zero() {
            return Ok(());
        }
        let (start, mut length) = (clock::monotonic(), 0);
        if !self.linger(start, watches, done)? {
            self.sleep_until(watches, &time_left, done)?;
            length = clock::monotonic() - start;
        }
        self.linger.note_wait(length);
        Ok(())
    }

    fn sleep_until(
        &self,
        watches: &[&Watch],
        time_left: &dyn Fn() -> Duration,
        done: &mut dyn FnMut() -> Result<bool>,
    ) -> Result<()> {
        loop {
            let wakes = self.wakes.load(Ordering::SeqCst);
            // Each hub's bell, with its count from before any of the hub's queues could ring it.
            let (mut bells, mut topics) = (Vec::<(&Arc<Core>, usize, u32)>::new(), 0);
            for watch in watches {
                let bell = own_bell(&watch.core)?;
                let rings = watch
                    .queue()?
                    .published()
                    .sleepers
                    .join(&watch.core.region, bell);
                if !bells
                    .iter()
                    .any(|(core, ..)| Arc::ptr_eq(core, &watch.core))
                {
                    bells.push((&watch.core, bell, rings));
                }

                topics |= topic(watch.number);
            }
            if done()? || time_left().is_zero() {
                return Ok(());
            }
            self.sleep(&bells, topics, wakes, time_left());
            if done()? {
                return Ok(());
            }
        }
    }

    fn sleep(
        &self,
        bells: &[(&Arc<Core>, usize, u32)],
        topics: u32,
        wakes: u32,
        timeout: Duration,
    ) {
        *process::lock(&self.sleeping_on) =
            bells.first().map(|&(core, bell, _)| (core.clone(), bell));
        if self.wakes.load(Ordering::SeqCst) == wakes {
            let words: Vec<_> = bells
                .iter()
                .map(|&(core, bell, rings)| (core.region.bell(bell), rings))
                .collect();
            reentry::allowing(|| match words[..] {
                [] => drop(futex::wait(&self.wakes, wakes, futex::ANY_TOPIC, timeout)),
                [(word, rings)] => drop(futex::wait(word, rings, topics, timeout)),
                _ => futex::wait_any(&words, timeout),
            });
        }
        *process::lock(&self.sleeping_on) = None;
    }

    /// Watches the queues' tails for a moment, or lets their writers have this processor.
    fn linger(
        &self,
        start: u64,
        watches: &[&Watch],
        done: &mut dyn FnMut() -> Result<bool>,
    ) -> Result<bool> {
        let here = process::processor();
        let writes_elsewhere = |watch: &&Watch| {
            watch
                .queue()
                .is_ok_and(|queue| queue.published().sleepers.waker_processor.get() != here)
        };
        let any_arrived = || {
            watches
                .iter()
                .any(|watch| watch.queue().is_ok_and(|queue| queue.has_unseen_messages()))
        };
        let found = || Ok(any_arrived() && done()?);
        match watches {
            [] => Ok(false),
            _ if watches.iter().any(writes_elsewhere) => self.linger.spin(start, found),
            _ => self.linger.give_way(start, found),
        }
    }
}
