//! The page's charts, as SVG that stretches to its box.

use std::time::Duration;

use maud::{Markup, html};

use crate::human;
use crate::watch::{History, Point};

/// A young history is not stretched beyond this.
const LEAST_LOOKS: usize = 30;
const SPARK_LOOKS: usize = 60;
const HEIGHT: f32 = 100.0;

/// Its class in the style sheet, its name, and its figure.
type Series = (&'static str, &'static str, fn(&Point) -> f32);

const DEPTH: [Series; 1] = [("depth", "waiting", |it| it.depth)];
const RATES: [Series; 2] = [
    ("writes", "written", |it| it.writes),
    ("reads", "read", |it| it.reads),
];

/// The next round number.
fn scale_for(peak: f32) -> f32 {
    let power = 10_f32.powf(peak.max(1.0).log10().floor());
    let mut steps = [1.0, 2.0, 3.0, 4.0, 6.0, 8.0]
        .map(|step| step * power)
        .into_iter();
    steps.find(|&step| step >= peak).unwrap_or(10.0 * power)
}

/// The newest point is at the right edge.
fn plot(points: &[Point], looks: usize, series: &[Series], label: &str) -> (Markup, f32) {
    let values = series
        .iter()
        .flat_map(|(_, _, figure)| points.iter().map(figure));
    let (scale, start) = (scale_for(values.fold(0.0, f32::max)), looks - points.len());
    let line = |figure: fn(&Point) -> f32| {
        let place = |(at, point)| {
            format!(
                "{},{:.1} ",
                start + at,
                HEIGHT * (1.0 - figure(point) / scale)
            )
        };
        String::from_iter(points.iter().enumerate().map(place))
    };
    let markup = html! {
        svg viewBox={ "0 -2 " (looks - 1) " 104" } preserveAspectRatio="none" role="img" aria-label=(label) {
            @for &(class, _, figure) in series {
                @let line = line(figure);
                @if series.len() == 1 {
                    polygon class=(class) points={ (start) ",100 " (line) (looks - 1) ",100" } {}
                }
                polyline class=(class) points=(line) {}
            }
        }
    };
    (markup, scale)
}

fn chart(title: &str, points: &[Point], series: &[Series], interval: Duration) -> Markup {
    let looks = points.len().max(LEAST_LOOKS);
    let (plot, scale) = plot(points, looks, series, title);
    let now = points.last().copied().unwrap_or_default();
    html! {
        figure.chart {
            figcaption {
                b { (title) }
                @for (class, name, figure) in series {
                    span class={ "key " (class) } { (human::number(figure(&now).into())) " " (name) }
                }
            }
            div.scale { span { (human::number(scale.into())) } span { "0" } }
            (plot)
            div.times { span { (human::duration(interval * looks as u32)) " ago" } span { "now" } }
        }
    }
}

pub fn depth_and_rates(history: &History, interval: Duration) -> Markup {
    let points = history.points();
    html! {
        div.charts {
            (chart("Messages", &points, &DEPTH, interval))
            (chart("Each second", &points, &RATES, interval))
        }
    }
}

pub fn spark(history: &History) -> Markup {
    let points = history.points();
    let recent = &points[points.len().saturating_sub(SPARK_LOOKS)..];
    plot(
        recent,
        recent.len().max(LEAST_LOOKS),
        &DEPTH,
        "Recent depth",
    )
    .0
}
