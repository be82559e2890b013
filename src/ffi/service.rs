//! What the recio and SAS exports share: their handles, and the checks on their arguments.
//!
//! Each `unsafe fn` here needs its address to be null, or what the header says of it.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, Mutex, TryLockError};

use super::{guard, trace};
use crate::service::{Fault, Rc, Result};
use crate::sys::process::lock;
use crate::vms::descriptor::is_plausible;
use crate::vms::process::PerProcess;

/// `None` once it has been closed.
type Slot<T> = Arc<Mutex<Option<T>>>;

/// No number is given twice or to two kinds of thing, and a forked child starts with none.
pub struct Handles<T: 'static>(PerProcess<Mutex<BTreeMap<c_int, Slot<T>>>>, &'static str);

impl<T: Send> Handles<T> {
    pub const fn new(what: &'static str) -> Self {
        Self(PerProcess::new(|_| Mutex::default()), what)
    }

    pub fn add(&self, value: T) -> Result<c_int> {
        static NEXT: AtomicI32 = AtomicI32::new(1);
        let next = NEXT.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |it| it.checked_add(1));
        let handle =
            next.map_err(|_| Fault::new(Rc::Failed, "the process has used every handle"))?;
        lock(self.0.get()).insert(handle, Arc::new(Mutex::new(Some(value))));
        Ok(handle)
    }

    fn unknown(&self, handle: c_int) -> Fault {
        Fault::invalid(format!(
            "{handle} is not a {} that this process has open",
            self.1
        ))
    }

    fn slot(&self, handle: c_int) -> Result<Slot<T>> {
        let slot = lock(self.0.get()).get(&handle).cloned();
        slot.ok_or_else(|| self.unknown(handle))
    }

    pub fn has(&self, handle: c_int) -> bool {
        self.slot(handle).is_ok()
    }

    /// Threads take turns.
    pub fn with<R>(&self, handle: c_int, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let slot = self.slot(handle)?;
        work(lock(&slot).as_mut().ok_or_else(|| self.unknown(handle))?)
    }

    /// It does not wait for another thread's call, which may never end.
    pub fn remove(&self, handle: c_int) -> Result<T> {
        let value = self.remove_all(&[handle])?.pop();
        value.ok_or_else(|| self.unknown(handle))
    }

    /// Those that are still open; or none, if another thread is in a call on one.
    pub fn remove_all(&self, handles: &[c_int]) -> Result<Vec<T>> {
        let open = |&handle| Some((handle, self.slot(handle).ok()?));
        let (slots, mut locked) = (Vec::from_iter(handles.iter().filter_map(open)), Vec::new());
        for (handle, slot) in &slots {
            locked.push(match slot.try_lock() {
                Ok(value) => value,
                Err(TryLockError::Poisoned(value)) => value.into_inner(),
                Err(TryLockError::WouldBlock) => {
                    let text = format!("another thread is in a call on {} {handle}", self.1);
                    return Err(Fault::new(Rc::Busy, text));
                }
            });
        }
        for handle in handles {
            lock(self.0.get()).remove(handle);
        }
        Ok(locked.iter_mut().filter_map(|value| value.take()).collect())
    }
}

/// The body of an export. `shown` gives its arguments for a trace.
pub fn call(
    name: &'static str,
    shown: impl FnOnce() -> String,
    work: impl FnOnce() -> Result<()>,
) -> c_int {
    let may_linger = matches!(name, "iqr_recio_read" | "iqr_sas_query");
    trace::around(name, may_linger, shown, || {
        guard::rc(|| work().map(|()| Rc::Ok))
    }) as c_int
}

pub fn require<T>(address: *const T, what: &str) -> Result<()> {
    match is_plausible(address as usize) && address.is_aligned() {
        true => Ok(()),
        false => Err(Fault::invalid(format!("{what} is null, or no address"))),
    }
}

/// Null is empty.
pub unsafe fn bytes<'a>(string: *const c_char, what: &str) -> Result<&'a [u8]> {
    if string.is_null() {
        return Ok(&[]);
    }
    // SAFETY: the same promise.
    require(string, what).map(|()| unsafe { CStr::from_ptr(string) }.to_bytes())
}

pub unsafe fn text<'a>(string: *const c_char, what: &str) -> Result<&'a str> {
    // SAFETY: the same promise.
    let text = str::from_utf8(unsafe { bytes(string, what) }?);
    text.map_err(|_| Fault::invalid(format!("{what} is not ASCII or UTF-8")))
}

/// For a trace.
pub unsafe fn quoted(string: *const c_char) -> String {
    // SAFETY: the same promise.
    let bytes = unsafe { bytes(string, "") }.unwrap_or(b"?");
    format!("\"{}\"", bytes[..bytes.len().min(200)].escape_ascii())
}

pub unsafe fn items<'a, T>(start: *const T, count: usize, what: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    if count > isize::MAX as usize / size_of::<T>() {
        return Err(Fault::invalid(format!("the length of {what} is negative")));
    }
    // SAFETY: the same promise.
    require(start, what).map(|()| unsafe { std::slice::from_raw_parts(start, count) })
}

/// Stores 0, which is no handle, unless `open` succeeds.
pub unsafe fn open_into(handle: *mut c_int, open: impl FnOnce() -> Result<c_int>) -> Result<()> {
    require(handle, "the place for the handle")?;
    let opened = open();
    // SAFETY: the same promise.
    unsafe { handle.write(*opened.as_ref().unwrap_or(&0)) };
    opened.map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_handle_is_removed_while_one_of_them_is_in_use() {
        let handles = Handles::new("thing");
        let all = ["closed", "idle", "used"].map(|it| handles.add(it).unwrap());
        handles.remove(all[0]).unwrap();
        let refused = handles.with(all[2], |_| handles.remove_all(&all));
        assert_eq!(refused.unwrap_err().rc, Rc::Busy);
        assert_eq!(handles.remove_all(&all).unwrap(), ["idle", "used"]);
        assert!(!all.iter().any(|&handle| handles.has(handle)));
    }
}
