//! The standard units of gfortran's library, if the program uses it. Only routines of version
//! `GFORTRAN_8` are found, and what compiled programs pass to those cannot change.

use std::ffi::{CStr, c_int, c_void};
use std::sync::mpsc;
use std::time::Duration;
use std::{io, mem, thread};

use super::process::spawn_without_signals;

use super::process::FirstUse;

const INPUT_UNIT: c_int = 5;
const OUTPUT_UNITS: [c_int; 2] = [6, 0];

struct Library {
    flush: unsafe extern "C" fn(*const c_int),
    descriptor_of: unsafe extern "C" fn(*const c_int) -> c_int,
    argument_count: unsafe extern "C" fn() -> c_int,
    start_read: unsafe extern "C" fn(*mut Statement),
    transfer_text: unsafe extern "C" fn(*mut Statement, *mut u8, usize),
    end_read: unsafe extern "C" fn(*mut Statement),
}

/// # Safety
/// `T` must be the type of the routine's address.
unsafe fn routine<T>(name: &CStr) -> Option<T> {
    // SAFETY: both names are C strings, and the caller promises the type.
    unsafe {
        let address: *mut c_void =
            libc::dlvsym(libc::RTLD_DEFAULT, name.as_ptr(), c"GFORTRAN_8".as_ptr());
        (!address.is_null()).then(|| mem::transmute_copy(&address))
    }
}

fn library() -> Option<&'static Library> {
    static FOUND: FirstUse<Option<Library>> = FirstUse::new();
    // SAFETY: the routines have the fields' types.
    let find = || unsafe {
        Some(Library {
            flush: routine(c"_gfortran_flush_i4")?,
            descriptor_of: routine(c"_gfortran_fnum_i4")?,
            argument_count: routine(c"_gfortran_iargc")?,
            start_read: routine(c"_gfortran_st_read")?,
            transfer_text: routine(c"_gfortran_transfer_character")?,
            end_read: routine(c"_gfortran_st_read_done")?,
        })
    };
    FOUND.get_or_init(find).as_ref()
}

pub fn is_loaded() -> bool {
    library().is_some()
}

/// A unit is locked for a whole statement, and we may have been called from within one, so the
/// flush is left to a thread that can be abandoned.
pub fn flush() {
    const PATIENCE: Duration = Duration::from_secs(1);
    let Some(library) = library() else {
        return;
    };
    let (sender, done) = mpsc::channel::<()>();
    let work = move || {
        for unit in &OUTPUT_UNITS {
            // SAFETY: it takes the address of a unit number.
            unsafe { (library.flush)(unit) };
        }
        drop(sender);
    };
    if spawn_without_signals(thread::Builder::new(), work).is_ok() {
        let _ = done.recv_timeout(PATIENCE);
    }
}

/// What the compiler passes for a `READ`: its `st_parameter_dt`.
#[repr(C)]
struct Statement {
    specifiers: c_int,
    unit: c_int,
    source_and_message: [usize; 4],
    iostat: *mut c_int,
    record: i64,
    size: *mut i64,
    length_and_internal_unit: [usize; 2],
    format: *const u8,
    format_length: usize,
    advance_length: usize,
    advance: *const u8,
    rest: [usize; 128],
}

/// Unit 5, which keeps for itself whatever it has read ahead.
pub struct StandardInput(&'static Library);

impl StandardInput {
    /// If the main program is Fortran's, and has not put the unit to another use.
    pub fn get() -> Option<Self> {
        // SAFETY: one takes nothing, and the other the address of a unit number.
        let is_usable = |library: &&Library| unsafe {
            (library.argument_count)() >= 0 && (library.descriptor_of)(&INPUT_UNIT) == 0
        };
        library().filter(is_usable).map(Self)
    }

    /// `READ (5, '(A)', ADVANCE='NO', SIZE=size, IOSTAT=status) room`
    fn read(&self, room: &mut [u8]) -> (usize, c_int) {
        const IOSTAT_SIZE_FORMAT_ADVANCE: c_int = 1 << 5 | 1 << 10 | 1 << 12 | 1 << 13;
        let (mut size, mut status, format, advance) = (0, 0, "(A)", "NO");
        // SAFETY: zero is valid for every field, and all that the statement points at outlives it.
        unsafe {
            let mut statement = Statement {
                specifiers: IOSTAT_SIZE_FORMAT_ADVANCE,
                unit: INPUT_UNIT,
                iostat: &raw mut status,
                size: &raw mut size,
                format: format.as_ptr(),
                format_length: format.len(),
                advance: advance.as_ptr(),
                advance_length: advance.len(),
                ..mem::zeroed()
            };
            let statement = &raw mut statement;
            (self.0.start_read)(statement);
            (self.0.transfer_text)(statement, room.as_mut_ptr(), room.len());
            (self.0.end_read)(statement);
        }
        (size as usize, status)
    }

    /// The first `most` bytes of the next line, or `None` at the end.
    pub fn read_line(&self, most: usize) -> io::Result<Option<Vec<u8>>> {
        const END_OF_RECORD: c_int = -2;
        const END_OF_FILE: c_int = -1;
        const PAST_END_OF_FILE: c_int = 5001;
        let (mut line, mut room) = (Vec::new(), [0; 256]);
        // The unit frees the lines before only when a read stops short of a line's end.
        self.read(&mut []);
        loop {
            let (size, status) = self.read(&mut room);
            line.extend(room.iter().take(size.min(most - line.len())));
            match status {
                0 => {}
                END_OF_FILE | PAST_END_OF_FILE if line.is_empty() => return Ok(None),
                END_OF_RECORD | END_OF_FILE => return Ok(Some(line)),
                _ => return Err(io::Error::other(format!("Fortran's IOSTAT is {status}"))),
            }
        }
    }
}
