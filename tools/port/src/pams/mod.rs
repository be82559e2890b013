//! What the drivers know of MessageQ: the numbers of its statuses, and the names of its includes.

mod numbering;
pub mod old_header;

use std::ops::Range;

use iqr::catalog::pams::SYNONYMS;
use iqr::catalog::{self, Family};

pub use numbering::{BINDER_FILE, Numbering};

use crate::finding::{Finding, Place, Severity};

/// Facility 2132, with the bit that marks a message as the facility's own.
const VMS_STATUSES: Range<u64> = 0x0854_8000..0x0854_A000;

/// How each module of `DMQ.TLB` ends, after `PAMS_` and a language, and the file that it is.
const MODULES: [(&str, &str); 8] = [
    ("entry_point", "p_entry"),
    ("group", "p_group"),
    ("process", "p_proces"),
    ("return_status", "p_return"),
    ("return_status_def", "p_return"),
    ("symbol_def", "p_symbol"),
    ("type_class", "p_typecl"),
    ("msg", "p_msg"),
];

pub fn is_call(name: &str) -> bool {
    catalog::routine(name).is_some_and(|routine| routine.family == Family::Pams)
}

/// Of a status that may have a second one. Neither has `PAMS__`.
fn first_name(name: &str) -> &str {
    let synonym = SYNONYMS.iter().find(|row| row.0 == name);
    synonym.map_or(name, |row| row.1)
}

/// The include that stands for a file or module of MessageQ's, given without folder or type.
pub fn fortran_include(name: &str) -> Option<String> {
    let name = name.to_ascii_lowercase();
    let module = ["pams_fortran_", "pams_for_", "pams_"]
        .iter()
        .find_map(|start| name.strip_prefix(start));
    let found = MODULES
        .iter()
        .find(|(ending, file)| module == Some(ending) || name == *file);
    found.map(|(_, file)| format!("{file}.inc"))
}

/// A warning if `number` is a status as VMS numbered it, which the library will not return.
pub fn hard_coded(number: &[u8], place: impl FnOnce() -> Place) -> Option<Finding> {
    let number = str::from_utf8(number)
        .ok()?
        .trim_end_matches(['l', 'L', 'u', 'U']);
    let value = match number.get(..2) {
        Some("0x" | "0X") => u64::from_str_radix(&number[2..], 16),
        _ => number.parse(),
    };
    VMS_STATUSES.contains(&value.ok()?).then(|| Finding {
        place: place(),
        severity: Severity::Warning,
        kind: "pams-status-number",
        text: format!(
            "{number} is a MessageQ status as VMS numbered it; run iqr dmq statuses on your old header, and use --vms-pams-statuses=DIR"
        ),
    })
}
