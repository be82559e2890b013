//! For tests: ends the process at a point where shared or durable state changes.
//!
//! Every store to shared memory, and every taking and freeing of a lock, is a point, named by its
//! place in the source. So is every system call that changes a file, named by the call.

use std::cell::{Cell, RefCell};
use std::panic::{self, Location, UnwindSafe};
use std::ptr;

pub type Point = &'static Location<'static>;

#[derive(Debug, Clone, Copy)]
pub enum Death {
    Never,
    AfterPoints(u64),
    /// On coming to the point after passing it so many times.
    At(Point, u64),
    /// After one more than so many system calls that change a file or its locks.
    AfterCalls(u64),
}

thread_local! {
    static PLANNED: Cell<Death> = const { Cell::new(Death::Never) };
    static COMING: Cell<Death> = const { Cell::new(Death::Never) };
    static PASSED: RefCell<Option<Vec<Point>>> = const { RefCell::new(None) };
    /// How many shared structures this thread has looked at: a measure of work that needs no clock.
pub static LOOKS: Cell<u64> = const { Cell::new(0) };
static RECORDING: Cell<bool> = const { Cell::new(false) };
}

const SURVIVED: i32 = 3;

pub fn after(points: u64) {
    COMING.set(Death::AfterPoints(points));
}

/// Marks the end of a child's preparations, or of those of `points_passed_by`.
pub fn may_come() {
    COMING.set(PLANNED.get());
    RECORDING.set(PASSED.with_borrow(Option::is_some));
    if matches!(PLANNED.get(), Death::AfterCalls(_)) {
        // SAFETY: takes no pointers. The parent is waiting for this stop.
        unsafe {
            assert_eq!(libc::ptrace(libc::PTRACE_TRACEME, 0, 0usize, 0usize), 0);
            libc::raise(libc::SIGSTOP);
        }
    }
}

#[track_caller]
pub fn point() {
    point_with(|| ());
}

/// A death here first does `part` of the change.
#[track_caller]
pub fn point_with(part: impl FnOnce()) {
    let here = Location::caller();
    if RECORDING.get() {
        PASSED.with_borrow_mut(|passed| passed.get_or_insert_default().push(here));
    }
    match COMING.get() {
        Death::Never | Death::AfterCalls(_) => {}
        Death::At(point, _) if point != here => {}
        Death::AfterPoints(0) | Death::At(_, 0) => {
            part();
            // SAFETY: takes no pointers. Like a kill, it runs no cleanup.
            unsafe { libc::_exit(0) }
        }
        Death::AfterPoints(left) => COMING.set(Death::AfterPoints(left - 1)),
        Death::At(point, left) => COMING.set(Death::At(point, left - 1)),
    }
}

pub fn points_passed_by(work: impl FnOnce()) -> Vec<Point> {
    PASSED.set(Some(Vec::new()));
    work();
    RECORDING.set(false);
    PASSED.take().unwrap()
}

/// Does `work` in a forked child, and tells whether that died before it had finished.
pub fn strikes_in_child(work: impl FnOnce() + UnwindSafe) -> bool {
    strike(Death::Never, work).is_some()
}

/// The same with a death planned. Gives the name of the point at which it came.
pub fn strike(death: Death, work: impl FnOnce() + UnwindSafe) -> Option<String> {
    // SAFETY: the child only runs the library, which is safe after a fork, and never returns.
    let child = unsafe { libc::fork() };
    if child == 0 {
        PLANNED.set(death);
        let status = panic::catch_unwind(work).map_or(1, |()| SURVIVED);
        // SAFETY: takes no pointers.
        unsafe { libc::_exit(status) };
    }
    let mut status = wait_for(child);
    if let Death::AfterCalls(calls) = death {
        match kill_after_calls(child, calls) {
            Ok(call) => return Some(call.into()),
            Err(ended) => status = ended,
        }
    }
    assert!(libc::WIFEXITED(status) && matches!(libc::WEXITSTATUS(status), 0 | SURVIVED));
    (libc::WEXITSTATUS(status) == 0).then(|| match death {
        Death::At(point, _) => name_of(point),
        _ => format!("{death:?}"),
    })
}

pub fn name_of(point: Point) -> String {
    format!("{}:{}", point.file(), point.line())
}

fn wait_for(child: libc::pid_t) -> i32 {
    let mut status = 0;
    // SAFETY: `status` is writable.
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    status
}

/// `None` for a call that changes no file. Those that are not known here count as changing one.
fn name_of_call(number: i64, arguments: [u64; 6]) -> Option<&'static str> {
    match number {
        libc::SYS_pwrite64 => Some("pwrite"),
        libc::SYS_fsync | libc::SYS_fdatasync => Some("sync"),
        libc::SYS_fallocate => Some("allocate"),
        libc::SYS_ftruncate => Some("truncate"),
        libc::SYS_openat => (arguments[2] as i32 & libc::O_CREAT != 0).then_some("create"),
        libc::SYS_fcntl => (arguments[1] as i32 == libc::F_OFD_SETLK).then_some("lock"),
        libc::SYS_statx
        | libc::SYS_close
        | libc::SYS_read
        | libc::SYS_pread64
        | libc::SYS_prlimit64
        | libc::SYS_mmap
        | libc::SYS_mprotect
        | libc::SYS_madvise
        | libc::SYS_getdents64
        | libc::SYS_newfstatat
        | libc::SYS_getrandom
        | libc::SYS_rt_sigprocmask
        | libc::SYS_getpid => None,
        _ => Some("rename, remove or other"),
    }
}

/// `child` is stopped and traced. Gives its status if it ends by itself.
fn kill_after_calls(child: libc::pid_t, mut calls: u64) -> Result<&'static str, i32> {
    let mut last = None;
    // SAFETY: the requests name our own child, and `info` is as long as stated.
    unsafe {
        let options = (libc::PTRACE_O_TRACESYSGOOD | libc::PTRACE_O_EXITKILL) as usize;
        libc::ptrace(libc::PTRACE_SETOPTIONS, child, 0usize, options);
        loop {
            libc::ptrace(libc::PTRACE_SYSCALL, child, 0usize, 0usize);
            let status = wait_for(child);
            if !libc::WIFSTOPPED(status) {
                return Err(status);
            }
            if let Some(call) = last {
                libc::kill(child, libc::SIGKILL);
                wait_for(child);
                return Ok(call);
            }
            let mut info: libc::ptrace_syscall_info = std::mem::zeroed();
            libc::ptrace(
                libc::PTRACE_GET_SYSCALL_INFO,
                child,
                size_of_val(&info),
                ptr::from_mut(&mut info),
            );
            if info.op == libc::PTRACE_SYSCALL_INFO_ENTRY
                && let Some(call) = name_of_call(info.u.entry.nr as i64, info.u.entry.args)
            {
                last = (calls == 0).then_some(call);
                calls = calls.saturating_sub(1);
            }
        }
    }
}
