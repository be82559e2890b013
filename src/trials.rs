//! How the environment widens or replays the seeded tests.

use std::ops::Range;

/// `IQR_SOAK` asks for the full figures.
pub fn is_soak() -> bool {
    std::env::var_os("IQR_SOAK").is_some()
}

/// `IQR_TEST_SEEDS=first..end` replays or widens a test.
pub fn chosen_seeds() -> Option<Range<u64>> {
    let range = std::env::var("IQR_TEST_SEEDS").ok()?;
    let (first, end) = range
        .split_once("..")
        .expect("IQR_TEST_SEEDS is first..end");
    Some(first.parse().unwrap()..end.parse().unwrap())
}
