//! The C ABI. `build/calls.rs` lists the calls, and `docs/calls.md` describes them.
//!
//! A generated export catches panics, turns its raw arguments into the safe values of
//! [`arguments`], and calls one function here or in `compat/`, which translates to [`crate::hub`].

pub(crate) mod arguments;
mod guard;
pub(crate) mod handles;
pub(crate) mod hubs;
mod mqi;
mod pams;
pub(crate) mod queues;
mod rc;
pub(crate) mod reading;
mod recio;
mod sas;
mod service;
mod texts;
mod trace;
mod transactions;
pub(crate) mod writing;

// Every argument is decoded in an `unsafe` block, though a plain number needs none.
// Some are not used, and MAQ's are converted whether they need it or not.
#[allow(unused_unsafe, unused_variables, unused_mut)]
#[allow(
    clippy::redundant_closure,
    clippy::useless_conversion,
    clippy::unnecessary_cast
)]
mod exports {
    use std::ffi::c_char;

    use super::arguments::strings::{self, Resultant};
    use super::arguments::{ExitBlock, List, Place, Raw, described, item_list, plain};
    use super::{guard, trace};
    use crate::compat::maq::{self, PRIMARY, SECONDARY};
    use crate::vms::condition::Condition;
    use crate::vms::descriptor::LongDescriptor;
    use crate::vms::records::{HBKDEF, HDRDEF, MQDDEF};

    include!(concat!(env!("OUT_DIR"), "/exports.rs"));
}

pub(crate) type Status = crate::vms::failure::Outcome<crate::vms::condition::Condition>;

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::{env, fs};

    #[test]
    fn committed_copies_of_generated_files_are_current() {
        let generated = Path::new(env!("OUT_DIR")).join("committed");
        for folder in ["include", "docs"] {
            for entry in fs::read_dir(generated.join(folder)).unwrap() {
                let entry = entry.unwrap();
                let copy = Path::new(env!("CARGO_MANIFEST_DIR"))
                    .join(folder)
                    .join(entry.file_name());
                let fresh = fs::read(entry.path()).unwrap();
                if env::var_os("IQR_REFRESH_GENERATED").is_some() {
                    fs::write(&copy, &fresh).unwrap();
                }
                let current = fs::read(&copy).is_ok_and(|committed| committed == fresh);
                assert!(current, "{} is stale: run `make includes`", copy.display());
            }
        }
    }
}
