//! Runs a layer's C programs, each of which prints its calls and how they ended.

use std::collections::BTreeSet;

/// Calls, each with a status or reason that it gave.
pub type Seen = BTreeSet<(String, i32)>;

pub fn seen_in(printed: &str) -> Seen {
    let pairs = printed.lines().map(|line| line.split_once(' ').unwrap());
    pairs
        .map(|(call, status)| (call.to_owned(), status.parse().unwrap()))
        .collect()
}

/// A test of each run, and `everything_seen`, which makes none of them twice.
macro_rules! runs {
    ($($name:ident: $run:expr;)*) => {
        $(mod $name {
            use std::sync::LazyLock;

            use super::*;

            pub static SEEN: LazyLock<Seen> = LazyLock::new(|| $run);

            #[test]
            fn passes() {
                assert!(!SEEN.is_empty());
            }
        })*

        pub fn everything_seen() -> Seen {
            [$(&$name::SEEN),*].into_iter().flat_map(|seen| seen.iter().cloned()).collect()
        }
    };
}

/// Those, by the caller's `run`.
macro_rules! programs {
    ($($name:ident: $linking:ident,)*) => {
        crate::layer_programs::runs! { $($name: run(stringify!($name), Linking::$linking);)* }
    };
}

pub(crate) use {programs, runs};
