//! How a sleeping reader is woken.
//!
//! A sleeper picks one of the hub's bells and sets that bell's bit on each queue that it waits
//! for. It registers nothing else, so its death needs no cleaning up.

use super::atomic::{AtomicU32, Ordering, fence};

use super::layout::BELLS;

use super::lock::Guard;
use super::{Region, Word, fence_after_swap, mortal_point, shared};
use crate::sys::{futex, process};

shared! {
    pub struct Sleepers {
        bells: Word,
        /// Where the last waker ran. A reader there would spin in its writer's way.
        pub waker_processor: Word,
    }
}

/// Of a queue or a round. Lets the kernel pass over most sleepers that share a word but wait for others.
pub fn topic(number: u32) -> u32 {
    1 << (number % u32::BITS)
}

impl Sleepers {
    /// Gives the bell's count from before this queue could ring it. The caller must look at the
    /// queue once more, and may then sleep while the count stays.
    pub fn join(&self, region: &Region, bell: usize) -> u32 {
        let rings = region.bell(bell).load(Ordering::Acquire);
        self.bells.0.fetch_or(1 << bell, Ordering::Release);
        // Pairs with the fence in `wake`: either we see the message or the writer sees our bit.
        fence(Ordering::SeqCst);
        rings
    }

    #[inline]
    pub fn wake(&self, region: &Region, queue_number: u32) {
        mortal_point();
        fence(Ordering::SeqCst);
        self.ring_if_wanted(region, queue_number);
    }

    /// The same after a change under `guard`, whose release serves as the fence where it can.
    #[inline(always)]
    pub fn release_and_wake(&self, guard: Guard<'_>, region: &Region, queue_number: u32) {
        guard.release();
        mortal_point();
        fence_after_swap(Ordering::SeqCst);
        self.ring_if_wanted(region, queue_number);
    }

    #[inline(always)]
    fn ring_if_wanted(&self, region: &Region, queue_number: u32) {
        if self.bells.0.load(Ordering::Relaxed) != 0 {
            self.ring_all(region, queue_number);
        }
    }

    #[cold]
    fn ring_all(&self, region: &Region, queue_number: u32) {
        self.waker_processor.set(process::processor());
        let bells = self.bells.0.swap(0, Ordering::AcqRel);
        for bell in (0..BELLS).filter(|bell| bells & 1 << bell != 0) {
            mortal_point();
            region.ring(bell, topic(queue_number));
        }
    }
}

impl Region {
    pub fn bell(&self, bell: usize) -> &AtomicU32 {
        &self.header().bells[bell].rings
    }

    pub fn ring(&self, bell: usize, topics: u32) {
        self.bell(bell).fetch_add(1, Ordering::Release);
        futex::wake(self.bell(bell), futex::EVERYONE, topics);
    }
}
