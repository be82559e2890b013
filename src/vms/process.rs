//! State that a fork must not inherit.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::sys::process::Incarnation;

/// A value made on first use, and made again in a forked child, where the parent's may be
/// locked by threads that no longer exist. Values are never dropped.
pub struct PerProcess<T: 'static> {
    latest: AtomicPtr<Instance<T>>,
    /// Receives the parent's value, if there is one.
    make: fn(Option<&'static T>) -> T,
}

struct Instance<T: 'static> {
    /// Keeps the parent's value in reach, so that a child's leak checker does not report it.
    _inherited: Option<&'static Instance<T>>,
    made_in: Incarnation,
    value: T,
}

impl<T: Sync + 'static> PerProcess<T> {
    pub const fn new(make: fn(Option<&'static T>) -> T) -> Self {
        Self {
            latest: AtomicPtr::new(ptr::null_mut()),
            make,
        }
    }

    #[inline]
    pub fn get(&self) -> &'static T {
        loop {
            // SAFETY: the pointer is null or a published instance, which is never freed.
            match unsafe { self.latest.load(Ordering::Acquire).as_ref() } {
                Some(instance) if instance.made_in.is_current() => {
                    return &instance.value;
                }
                inherited => self.replace(inherited),
            }
        }
    }

    #[cold]
    fn replace(&self, inherited: Option<&'static Instance<T>>) {
        let fresh = Box::into_raw(Box::new(Instance {
            _inherited: inherited,
            made_in: Incarnation::current(),
            value: (self.make)(inherited.map(|instance| &instance.value)),
        }));
        let old = inherited.map_or(ptr::null(), ptr::from_ref).cast_mut();
        if self
            .latest
            .compare_exchange(old, fresh, Ordering::AcqRel, Ordering::Acquire)
            .is_err()
        {
            // SAFETY: another thread was first, so nobody else has seen this box.
            drop(unsafe { Box::from_raw(fresh) });
        }
    }
}
