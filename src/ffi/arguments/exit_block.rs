//! Exit control blocks: a link, the handler's address, a count of arguments, and the arguments,
//! of which the first is where the exit status goes.
//!
//! The layout is the one that finds code where the handler should be, and memory for the status.

use super::Raw;
use crate::vms::descriptor::is_plausible;
use crate::vms::memory::{is_in_segment, is_mapped, peek};

const MOST_ARGUMENTS: usize = 8;

/// The width of an address, and the offsets of the handler, the count and the arguments.
const LAYOUTS: [(usize, [usize; 3]); 4] = [
    // C with pointers or `long`.
    (8, [8, 16, 24]),
    // The same in a packed structure, where the link is a pointer or an `int`.
    (8, [8, 16, 20]),
    (8, [4, 12, 16]),
    // Fortran, and C with `int`.
    (4, [4, 8, 12]),
];

pub struct ExitBlock {
    pub address: usize,
    pub handler: Option<Handler>,
}

pub struct Handler {
    routine: usize,
    arguments: [usize; MOST_ARGUMENTS],
}

impl ExitBlock {
    /// # Safety
    /// `raw` must be null or an exit control block.
    pub unsafe fn new(raw: Raw) -> Self {
        let address = raw as usize;
        // SAFETY: promised by the caller.
        let readings = LAYOUTS
            .iter()
            .filter_map(|&layout| unsafe { Handler::read(address, layout) });
        // The top half of a low address reads as a count of zero.
        let handler = readings.min_by_key(|handler| handler.arguments[0] == 0);
        Self { address, handler }
    }
}

impl Handler {
    unsafe fn read(
        block: usize,
        (width, [routine, count, first]): (usize, [usize; 3]),
    ) -> Option<Self> {
        // SAFETY: only integers are read, and only where there is memory.
        let (address_at, count) = unsafe {
            let address_at = |offset| match width {
                4 => peek::<u32>(block + offset).map(|address| address as usize),
                _ => peek::<usize>(block + offset),
            };
            (address_at, usize::from(peek::<u8>(block + count)?))
        };
        let routine = address_at(routine).filter(|&routine| is_in_segment(routine, libc::PF_X))?;
        let mut arguments = [0; MOST_ARGUMENTS];
        for (number, argument) in arguments.get_mut(..count)?.iter_mut().enumerate() {
            *argument = address_at(first + number * width)?;
        }
        (count == 0 || is_plausible(arguments[0]) && is_mapped(arguments[0]))
            .then_some(Self { routine, arguments })
    }

    /// If `main` may have returned, only a static variable is sure to be there still. Otherwise the
    /// handler gets the address of a copy.
    pub fn run(mut self, mut status: u32, main_is_running: bool) {
        type Routine = unsafe extern "C" fn(usize, usize, usize, usize, usize, usize, usize, usize);
        let variable = &mut self.arguments[0];
        if *variable == 0 || !(main_is_running || is_in_segment(*variable, libc::PF_W)) {
            *variable = &raw mut status as usize;
        }
        let [a, b, c, d, e, f, g, h] = self.arguments;
        // SAFETY: the program gave both addresses for this. A routine ignores surplus arguments.
        unsafe {
            (a as *mut u32).write_unaligned(status);
            std::mem::transmute::<usize, Routine>(self.routine)(a, b, c, d, e, f, g, h);
        }
    }
}
