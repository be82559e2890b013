//! Every routine and constant that the library gives a program, for the drivers and the survey.
//!
//! `build.rs` makes the lists from the tables that also make the exports and the headers.

/// How VMS Fortran hands an argument to the routine's C entry point.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Value,
    Reference,
    Descriptor,
    /// A descriptor or bare bytes, by declared type.
    Piece,
    /// A descriptor, or a record that starts with `HDRDEF`, by declared type.
    Message,
    /// A queue index: by value, or by reference at an even address.
    Index,
    /// The routine takes whatever the program passes.
    AsGiven,
    /// Bytes that a zero ends.
    Text,
    /// The address of a variable that holds an address, in however many bits.
    Pointer,
}

/// What an argument holds in 32 bits, where a C program may have a 64-bit `long`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Longwords {
    /// None, or one that is only read.
    AsTheyAre,
    Written,
    /// After the call has returned, and never with a negative number.
    WrittenLater,
    Pair {
        is_written: bool,
    },
    /// As many as the argument at `count` says.
    List {
        count: usize,
        is_written: bool,
    },
    /// The fields of a structure.
    Record,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Iqr,
    Maq,
    Mqd,
    Pams,
    Vms,
}

#[derive(Debug)]
pub struct Routine {
    /// The lower-case C symbol. Each alias has a row.
    pub name: &'static str,
    pub family: Family,
    pub arguments: &'static [Passing],
    /// How many of the arguments cannot be left off the end.
    pub required: usize,
    /// Declares the routine and its macros.
    pub header: &'static str,
    /// If not, it links, and returns its interface's status for that.
    pub is_supported: bool,
    /// One for each argument of a PAMS call, and none for other routines.
    pub longwords: &'static [Longwords],
}

/// MessageQ's statuses. They are not among the constants, since a site may renumber them.
pub mod pams {
    pub use crate::compat::pams::tables::status_files;

    include!(concat!(env!("OUT_DIR"), "/pams_catalog.rs"));
}

// `MQI_CALLS`, which the drivers leave as they are.
include!(concat!(env!("OUT_DIR"), "/mqi_catalog.rs"));

// `SERVICE_CALLS`, likewise.
include!(concat!(env!("OUT_DIR"), "/service_catalog.rs"));

// `ROUTINES` and `CONSTANTS`, each sorted by its lower-case names.
include!(concat!(env!("OUT_DIR"), "/catalog.rs"));

/// In any letter case.
pub fn routine(name: &str) -> Option<&'static Routine> {
    let name = name.to_ascii_lowercase();
    let at = ROUTINES.binary_search_by(|routine| routine.name.cmp(&name));
    at.ok().map(|at| &ROUTINES[at])
}

/// A condition value or other constant, in any letter case.
pub fn constant(name: &str) -> Option<u32> {
    let name = name.to_ascii_lowercase();
    let at = CONSTANTS.binary_search_by(|(known, _)| (*known).cmp(&name));
    at.ok().map(|at| CONSTANTS[at].1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_found_in_any_case() {
        let attach = routine("Iqr_Attach_H").unwrap();
        let expected = [Passing::Reference, Passing::Descriptor, Passing::Value];
        assert_eq!((attach.arguments, attach.required), (&expected[..], 1));
        assert_eq!(routine("SYS$HIBER").unwrap().header, "starlet.h");
        assert!(routine("sys$qio").is_none());
        assert_eq!(constant("que$_nomess"), constant("QUE_NOMESS"));
        assert_eq!(constant("SS$_WASSET"), Some(9));
        assert_eq!(constant("HDR$K_SIZ"), Some(34));
        assert_eq!(constant("SS$_"), None);
    }
}
