//! A lock between the threads of one process, which costs no atomic instruction while there is only one.
//!
//! Few VMS programs have threads, and the standard locks took a quarter of a message's time.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering, compiler_fence};
use std::time::Duration;

use super::futex;
use super::process::FirstUse;

const SHARED: u32 = 1;
const EXCLUSIVE: u32 = 1 << 30;
/// Keeps newcomers out too, so that sharers cannot starve a thread that wants the lock to itself.
const AWAITED: u32 = 1 << 31;

/// glibc's flag, which `pthread_create` clears before the thread starts. Before 2.32 there is none.
fn single_threaded() -> &'static AtomicU8 {
    static UNKNOWN: AtomicU8 = AtomicU8::new(0);
    static FLAG: FirstUse<&'static AtomicU8> = FirstUse::new();
    FLAG.get_or_init(|| {
        // SAFETY: the name is terminated, and names a byte that lives as long as the process.
        let flag = unsafe {
            libc::dlsym(libc::RTLD_DEFAULT, c"__libc_single_threaded".as_ptr())
                .cast::<AtomicU8>()
                .as_ref()
        };
        flag.unwrap_or(&UNKNOWN)
    })
}

/// The word has one meaning with threads and without, so a holder may start the first of them.
struct State {
    word: AtomicU32,
    single_threaded: &'static AtomicU8,
}

impl State {
    #[inline(always)]
    fn is_alone(&self) -> bool {
        self.single_threaded.load(Ordering::Relaxed) != 0
    }

    #[inline(always)]
    fn try_enter(&self, how: u32) -> bool {
        let seen = self.word.load(Ordering::Relaxed);
        if keeps_out(seen, how) {
            return false;
        }
        if !self.is_alone() {
            return self.replace(seen, seen + how);
        }
        self.word.store(seen + how, Ordering::Relaxed);
        // A signal handler must find the lock taken.
        compiler_fence(Ordering::SeqCst);
        true
    }

    #[inline(always)]
    fn replace(&self, from: u32, to: u32) -> bool {
        self.word
            .compare_exchange(from, to, Ordering::Acquire, Ordering::Relaxed)
            .is_ok()
    }

    #[inline(always)]
    fn enter(&self, how: u32) -> Turn<'_> {
        if !self.try_enter(how) {
            self.wait_to_enter(how);
        }
        Turn { state: self, how }
    }

    #[cold]
    fn wait_to_enter(&self, how: u32) {
        const SPINS: u32 = 100;
        for _ in 0..SPINS {
            std::hint::spin_loop();
            if self.try_enter(how) {
                return;
            }
        }
        while !self.try_enter(how) {
            let seen = self.word.load(Ordering::Relaxed);
            if keeps_out(seen, how) && self.replace(seen, seen | AWAITED) {
                let any_time = Duration::from_secs(3600);
                futex::wait(&self.word, seen | AWAITED, futex::ANY_TOPIC, any_time);
            }
        }
    }

    #[cold]
    fn admit_waiters(&self) {
        self.word.fetch_and(!AWAITED, Ordering::Release);
        futex::wake(&self.word, futex::EVERYONE, futex::ANY_TOPIC);
    }
}

#[inline(always)]
fn keeps_out(word: u32, how: u32) -> bool {
    word >= if how == SHARED { EXCLUSIVE } else { 1 }
}

struct Turn<'a> {
    state: &'a State,
    how: u32,
}

impl Drop for Turn<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        let word = &self.state.word;
        if self.state.is_alone() {
            let left = word.load(Ordering::Relaxed) - self.how;
            word.store(left & !AWAITED, Ordering::Release);
        } else if word.fetch_sub(self.how, Ordering::Release) == AWAITED + self.how {
            self.state.admit_waiters();
        }
    }
}

pub struct LocalLock<T> {
    state: State,
    value: UnsafeCell<T>,
}

// SAFETY: one thread at a time has the value, but for `shared`, which asks for `Sync` itself.
unsafe impl<T: Send> Sync for LocalLock<T> {}

/// A reference to the value itself would outlast the turn, while this is being dropped.
pub struct Holding<'a, T, const HOW: u32> {
    value: &'a UnsafeCell<T>,
    _turn: Turn<'a>,
}

pub type Exclusive<'a, T> = Holding<'a, T, EXCLUSIVE>;

impl<T: Default> Default for LocalLock<T> {
    fn default() -> Self {
        Self {
            state: State {
                word: AtomicU32::new(0),
                single_threaded: single_threaded(),
            },
            value: UnsafeCell::default(),
        }
    }
}

impl<T> LocalLock<T> {
    #[inline(always)]
    fn hold<const HOW: u32>(&self) -> Holding<'_, T, HOW> {
        Holding {
            value: &self.value,
            _turn: self.state.enter(HOW),
        }
    }

    #[inline(always)]
    pub fn exclusive(&self) -> Exclusive<'_, T> {
        self.hold()
    }

    #[inline(always)]
    pub fn shared(&self) -> Holding<'_, T, SHARED>
    where
        T: Sync,
    {
        self.hold()
    }
}

impl<T, const HOW: u32> Deref for Holding<'_, T, HOW> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: nobody else has an exclusive turn.
        unsafe { &*self.value.get() }
    }
}

impl<T> DerefMut for Exclusive<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: nobody else has a turn.
        unsafe { &mut *self.value.get() }
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    fn contend(lock: &LocalLock<[u64; 2]>) {
        for round in 0..20_000 {
            let mut pair = lock.exclusive();
            pair[0] += 1;
            if round % 500 == 0 {
                thread::sleep(Duration::from_micros(200));
            }
            pair[1] += 1;
            drop(pair);
            let pair = lock.shared();
            assert_eq!(pair[0], pair[1]);
        }
    }

    #[test]
    fn a_turn_taken_alone_keeps_out_the_threads_that_its_holder_starts() {
        static ALONE: AtomicU8 = AtomicU8::new(1);
        let mut lock = LocalLock::<[u64; 2]>::default();
        lock.state.single_threaded = &ALONE;
        let mut first = lock.exclusive();
        first[0] += 1;
        ALONE.store(0, Ordering::Relaxed);
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| contend(&lock));
            }
            while lock.state.word.load(Ordering::Relaxed) & AWAITED == 0 {
                thread::yield_now();
            }
            first[1] += 1;
            drop(first);
        });
        assert_eq!(*lock.shared(), [80_001; 2]);
    }
}
