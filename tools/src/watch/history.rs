//! Depths and rates over the last few minutes.

use std::collections::VecDeque;
use std::time::Duration;

use iqr::hub::QueueInfo;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Point {
    pub depth: f32,
    /// A second.
    pub writes: f32,
    pub reads: f32,
}

impl Point {
    pub fn plus(self, other: Self) -> Self {
        Self {
            depth: self.depth + other.depth,
            writes: self.writes + other.writes,
            reads: self.reads + other.reads,
        }
    }
}

#[derive(Default)]
pub struct History {
    /// Each point with the number of looks that it lasted, so that a quiet queue takes no room.
    runs: VecDeque<(Point, u32)>,
    length: usize,
    /// The counts of writes and reads at the last look.
    counts: Option<[u64; 2]>,
}

impl History {
    pub(super) fn observe(&mut self, queue: &QueueInfo, since: Duration, kept: usize) -> Point {
        let now = [queue.written, queue.read];
        let before = self.counts.replace(now).unwrap_or(now);
        // A count that has gone down was started again.
        let rate = |at: usize| {
            let gain = now[at].checked_sub(before[at]).unwrap_or(now[at]);
            gain as f32 / since.as_secs_f32().max(1e-3)
        };
        let point = Point {
            depth: queue.depth as f32,
            writes: rate(0),
            reads: rate(1),
        };
        self.push(point, kept);
        point
    }

    pub(super) fn push(&mut self, point: Point, kept: usize) {
        match self.runs.back_mut() {
            Some((last, looks)) if *last == point => *looks += 1,
            _ => self.runs.push_back((point, 1)),
        }
        self.length += 1;
        while self.length > kept.max(1) {
            self.length -= 1;
            self.runs[0].1 -= 1;
            self.runs.pop_front_if(|(_, looks)| *looks == 0);
        }
    }

    /// One for each look, oldest first.
    pub fn points(&self) -> Vec<Point> {
        let each = self.runs.iter();
        each.flat_map(|&(point, looks)| std::iter::repeat_n(point, looks as usize))
            .collect()
    }

    pub fn last(&self) -> Point {
        self.runs
            .back()
            .map_or(Point::default(), |(point, _)| *point)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_the_newest_points_and_a_run_once() {
        let mut history = History::default();
        for depth in [1.0, 2.0, 2.0, 3.0, 3.0, 3.0] {
            let point = Point {
                depth,
                ..Point::default()
            };
            history.push(point, 4);
        }
        let depths = Vec::from_iter(history.points().iter().map(|it| it.depth));
        assert_eq!((depths, history.runs.len()), (vec![2.0, 3.0, 3.0, 3.0], 2));
    }
}
