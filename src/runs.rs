//! Sets of sequence numbers, which mostly come in runs.

use std::collections::BTreeMap;
use std::ops::Range;

/// Each run's first number, and one past its last. No two touch.
#[derive(Default, Clone)]
pub struct Runs(BTreeMap<u64, u64>);

impl Runs {
    pub fn insert(&mut self, Range { mut start, mut end }: Range<u64>) {
        if start >= end {
            return;
        }
        // Messages mostly leave in order, and a rebuild comes here for each.
        if let Some(mut last) = self.0.last_entry().filter(|last| *last.get() == start) {
            last.insert(end);
            return;
        }
        while let Some((&first, &past)) = self
            .0
            .range(..=end)
            .next_back()
            .filter(|(_, past)| **past >= start)
        {
            self.0.remove(&first);
            (start, end) = (start.min(first), end.max(past));
        }
        self.0.insert(start, end);
    }

    pub fn add(&mut self, number: u64) {
        self.insert(number..number.saturating_add(1));
    }

    pub fn contains(&self, number: u64) -> bool {
        self.0
            .range(..=number)
            .next_back()
            .is_some_and(|(_, &end)| number < end)
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().map(|(&start, &end)| start..end)
    }

    /// The parts of `range` that are not in the set.
    pub fn outside(&self, range: Range<u64>) -> Vec<Range<u64>> {
        let mut start = self
            .0
            .range(..=range.start)
            .next_back()
            .map_or(range.start, |(_, &end)| end.max(range.start));
        let mut parts = Vec::new();
        if start < range.end {
            for (&first, &end) in self.0.range(start..range.end) {
                parts.push(start..first);
                start = end;
            }
            parts.extend((start < range.end).then_some(start..range.end));
        }
        parts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_agree_with_a_plain_set() {
        for seed in 0..300 {
            let (mut rng, mut runs, mut plain) =
                (fastrand::Rng::with_seed(seed), Runs::default(), [false; 64]);
            for _ in 0..12 {
                let start = rng.u64(..56);
                let range = start..start + rng.u64(..8);
                runs.insert(range.clone());
                range.for_each(|number| plain[number as usize] = true);
                let asked = rng.u64(..64)..rng.u64(..64);
                let outside = runs.outside(asked.clone());
                assert!(outside.iter().all(|part| !part.is_empty()), "seed {seed}");
                assert!(
                    outside
                        .into_iter()
                        .flatten()
                        .eq(asked.filter(|&number| !plain[number as usize])),
                    "seed {seed}"
                );
                assert!(
                    (0..64).all(|number| runs.contains(number) == plain[number as usize]),
                    "seed {seed}"
                );
            }
        }
    }
}
