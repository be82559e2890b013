//! For tests: ends the process between two stores to shared memory.

use std::cell::Cell;

thread_local! {
    static STORES_LEFT: Cell<u64> = const { Cell::new(u64::MAX) };
}

pub fn after(stores: u64) {
    STORES_LEFT.set(stores);
}

pub(super) fn before_store() {
    match STORES_LEFT.get().checked_sub(1) {
        Some(left) => STORES_LEFT.set(left),
        // SAFETY: takes no pointers. Like a kill, it runs no cleanup.
        None => unsafe { libc::_exit(0) },
    }
}
