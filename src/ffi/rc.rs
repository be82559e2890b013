//! The exports of `iqr_rc.h`, which is made from this file.

use std::ffi::{c_char, c_int};

use crate::service::Rc;
use crate::vms::failure;

/// The name of a return code, such as "IQR_RC_EOF".
#[unsafe(no_mangle)]
pub extern "C" fn iqr_rc_name(rc: c_int) -> *const c_char {
    Rc::of(rc).map_or(c"unknown", Rc::name).as_ptr()
}

/// Why this thread's last call that did not return IQR_RC_OK did not.
#[unsafe(no_mangle)]
pub extern "C" fn iqr_rc_error() -> *const c_char {
    failure::with_detail(|detail| detail.as_ptr().cast())
}
