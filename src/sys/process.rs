//! This process: its forks, threads, name and machine.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::{fs, io, ptr};

static FORKS: AtomicU32 = AtomicU32::new(0);
static FORKS_HELD: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// How many times over this thread holds the gate.
    static HOLDS: Cell<u32> = const { Cell::new(0) };
}

extern "C" fn take_fork_gate() {
    if HOLDS.replace(HOLDS.get() + 1) == 0 {
        while FORKS_HELD.swap(true, Ordering::Acquire) {
            thread::yield_now();
        }
    }
}

extern "C" fn open_fork_gate() {
    if HOLDS.get() == 1 {
        FORKS_HELD.store(false, Ordering::Release);
    }
    HOLDS.set(HOLDS.get() - 1);
}

extern "C" fn start_child() {
    FORKS.fetch_add(1, Ordering::Relaxed);
    super::keeper::disown_all();
    super::socket::disown_all();
    open_fork_gate();
}

/// A fork that is under way skips handlers that are added meanwhile, so add them at loading.
#[used]
// SAFETY: the loader calls this section's entries as C functions, and this one ignores its arguments.
#[unsafe(link_section = ".init_array")]
static AT_LOADING: extern "C" fn() = watch_forks;

extern "C" fn watch_forks() {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| {
        // SAFETY: the handlers touch only atomics, their own thread's counter, and what the gate guards.
        unsafe {
            libc::pthread_atfork(
                Some(take_fork_gate),
                Some(open_fork_gate),
                Some(start_child),
            )
        };
    });
}

/// A value made on first use. A child that was forked in the middle of making a plain `OnceLock`
/// would wait for it for ever.
pub struct FirstUse<T = ()>(OnceLock<T>);

impl<T> FirstUse<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.0.get().unwrap_or_else(|| self.init(make))
    }

    #[cold]
    fn init(&self, make: impl FnOnce() -> T) -> &T {
        let _no_fork = hold_forks();
        self.0.get_or_init(make)
    }
}

/// While this lives, `fork` in another thread waits.
pub struct ForksHeld(());

pub fn hold_forks() -> ForksHeld {
    watch_forks();
    take_fork_gate();
    ForksHeld(())
}

impl Drop for ForksHeld {
    fn drop(&mut self) {
        open_fork_gate();
    }
}

/// Tells a process from its forked children without a system call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Incarnation(u32);

impl Incarnation {
    pub fn current() -> Self {
        watch_forks();
        Self(FORKS.load(Ordering::Relaxed))
    }

    #[inline]
    pub fn is_current(self) -> bool {
        self.0 == FORKS.load(Ordering::Relaxed)
    }
}

/// Locks even after a panic, which its own caller has been told of.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts a thread that takes none of the program's signals, other than for its own faults.
pub fn spawn_without_signals(
    thread: thread::Builder,
    work: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    without_signals(|| thread.spawn(work))
}

pub(super) fn without_signals<T>(spawn: impl FnOnce() -> T) -> T {
    // SAFETY: zero is a valid signal set, and both sets outlive the calls.
    unsafe {
        let (mut blocked, mut before): (libc::sigset_t, libc::sigset_t) = std::mem::zeroed();
        libc::sigfillset(&mut blocked);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL] {
            libc::sigdelset(&mut blocked, fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        let thread = spawn();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        thread
    }
}

pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is ours, and libc runs it before it unloads the library.
    unsafe { libc::atexit(handler) };
}

/// Runs `handler` when the calling thread ends, but not when the process exits. Rust's own
/// thread-locals end before the program's exit handlers, which may still need them.
pub struct AtThreadExit(Option<libc::pthread_key_t>);

impl AtThreadExit {
    pub fn new(handler: extern "C" fn(*mut libc::c_void)) -> Self {
        let mut key = 0;
        // SAFETY: `key` is writable, and the library is never unloaded.
        let failure = unsafe { libc::pthread_key_create(&mut key, Some(handler)) };
        Self((failure == 0).then_some(key))
    }

    pub fn arm(&self) {
        if let Some(key) = self.0 {
            // SAFETY: the key is ours, and its value is only ever compared with null.
            unsafe { libc::pthread_setspecific(key, ptr::dangling()) };
        }
    }
}

pub fn name() -> [u8; 16] {
    let mut name = [0; 16];
    let text = fs::read("/proc/self/comm").unwrap_or_default();
    name.iter_mut()
        .zip(text.trim_ascii_end())
        .for_each(|(to, from)| *to = *from);
    name
}

/// Changes at each boot. Empty without `/proc`.
pub fn boot_id() -> Vec<u8> {
    fs::read("/proc/sys/kernel/random/boot_id")
        .unwrap_or_default()
        .trim_ascii_end()
        .to_vec()
}

/// The processor that this thread is on, counted from 1; 0 if unknown.
pub fn processor() -> u64 {
    // SAFETY: takes no arguments.
    (unsafe { libc::sched_getcpu() } + 1) as u64
}

/// A random number other than zero.
pub fn random() -> crate::Result<u64> {
    let mut bytes = [0u8; 8];
    // SAFETY: the buffer is as long as stated. A request this small is never cut short.
    super::retry(|| unsafe {
        libc::getrandom(bytes.as_mut_ptr().cast(), bytes.len(), 0) as libc::c_int
    })
    .map_err(|error| crate::Error::io("draw a random number", &error))?;
    Ok(u64::from_le_bytes(bytes).max(1))
}
