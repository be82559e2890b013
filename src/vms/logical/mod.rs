//! Logical names, which are environment variables here.

mod files;

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

pub use files::{BadFile, file_path, find};

/// The environment's value for `name` in any letter case. A shell cannot spell `$` in a
/// variable's name, so `_` stands for it too. An empty value is no definition, as on VMS.
pub fn translate(name: &[u8]) -> Option<OsString> {
    let spells = |(&given, &wanted): (&u8, &u8)| {
        given.eq_ignore_ascii_case(&wanted) || (given, wanted) == (b'_', b'$')
    };
    let candidates = env::vars_os().filter(|(variable, value)| {
        let variable = variable.as_bytes();
        !value.is_empty() && variable.len() == name.len() && variable.iter().zip(name).all(spells)
    });
    let closest =
        candidates.min_by_key(|(variable, _)| (variable.as_bytes() != name, variable.clone()));
    closest.map(|(_, value)| value)
}

/// A setting that is on unless it spells "no".
pub(crate) fn switch(name: &str) -> Option<bool> {
    let value = translate(name.as_bytes())?;
    Some(
        !["NO", "N", "FALSE", "OFF", "0"]
            .iter()
            .any(|no| value.eq_ignore_ascii_case(no)),
    )
}

/// As [`translate`], with the names that VMS defined for every process.
pub fn translate_or_standard(name: &[u8]) -> Option<OsString> {
    translate(name).or_else(|| {
        Some(match &*name.to_ascii_uppercase() {
            b"SYS$INPUT" | b"SYS$COMMAND" => "/dev/stdin".into(),
            b"SYS$OUTPUT" | b"TT" => "/dev/stdout".into(),
            b"SYS$ERROR" => "/dev/stderr".into(),
            b"SYS$LOGIN" => env::home_dir()?.into(),
            b"SYS$SCRATCH" => env::temp_dir().into(),
            b"SYS$DISK" => ".".into(),
            _ => return None,
        })
    })
}
