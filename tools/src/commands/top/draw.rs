//! The layout of `iqr top`.

use iqr::hub::QueueView;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, Borders, Cell, Paragraph, RenderDirection, Row, Sparkline, Table};

use super::{Choices, Order, Picture};
use crate::escape::{self, field};
use crate::human::{self, counted, hub_time};
use crate::watch::findings::Level;
use crate::watch::{Point, WatchedHub, describe};

const MAX_HUB_LINES: usize = 4;
const MAX_FINDING_LINES: usize = 4;
const MAX_ROUTE_LINES: usize = 6;
const CHART_LINES: u16 = 6;
/// Below this the queues get the room.
const TALL: u16 = 20;

fn colour(level: Level) -> Color {
    match level {
        Level::Problem => Color::Red,
        Level::Warning => Color::Yellow,
    }
}

/// Keeps the first lines, and says how many more there are.
fn at_most(
    limit: usize,
    count: usize,
    lines: impl Iterator<Item = Line<'static>>,
    more: &str,
) -> Vec<Line<'static>> {
    let shown = if count > limit { limit - 1 } else { count };
    let rest = (count > limit).then(|| format!("... and {} more; {more}", count - shown));
    lines.take(shown).chain(rest.map(Line::from)).collect()
}

pub fn everything(frame: &mut Frame<'_>, picture: &Picture<'_>, choices: &mut Choices) {
    let is_tall = frame.area().height >= TALL;
    let (heading, routes) = (
        heading(picture),
        if is_tall { routes(picture) } else { Vec::new() },
    );
    let findings = picture
        .findings
        .iter()
        .map(|it| Line::from(it.headline()).fg(colour(it.level)));
    let findings = at_most(
        MAX_FINDING_LINES,
        picture.findings.len(),
        findings,
        "see iqr doctor",
    );
    let chosen = picture.rows.get(picture.selected).filter(|_| is_tall);
    let [
        heading_area,
        findings_area,
        table_area,
        charts_area,
        routes_area,
        keys_area,
    ] = Layout::vertical([
        Length(heading.len() as u16),
        Length(findings.len() as u16 + 1),
        Fill(1),
        Length(chosen.map_or(0, |_| CHART_LINES)),
        Length(routes.len() as u16),
        Length(1),
    ])
    .areas(frame.area());
    frame.render_widget(Paragraph::new(heading), heading_area);
    frame.render_widget(Paragraph::new(findings), findings_area);
    queues(frame, table_area, picture, choices);
    if let Some((hub, queue)) = chosen {
        charts(frame, charts_area, hub, queue);
    }
    frame.render_widget(Paragraph::new(routes), routes_area);
    frame.render_widget(keys(choices), keys_area);
}

fn heading(picture: &Picture<'_>) -> Vec<Line<'static>> {
    let watcher = picture.watcher;
    let time = hub_time(0, watcher.looked_at);
    let title = format!(
        "IQR  {}  every {}  {}",
        time[..time.len() - 3].trim_start(),
        humantime::format_duration(picture.interval),
        escape::path(&watcher.location.containers),
    );
    let line = |hub: &WatchedHub| {
        let Some(view) = hub.view() else {
            return format!("{}: {}", hub.name, hub.state.describe()).into();
        };
        let now = hub.history.last();
        Line::from(format!(
            "{}: {}, {}, {} in/s, {} out/s, disk {}, memory {}",
            hub.name,
            counted(view.queues.len(), "queue"),
            counted(hub.depth(), "message"),
            human::number(now.writes.into()),
            human::number(now.reads.into()),
            human::bytes(view.hub.container_bytes),
            human::bytes(view.hub.region_used_bytes),
        ))
    };
    let mut lines = vec![Line::from(title).bold()];
    lines.extend(at_most(
        MAX_HUB_LINES,
        watcher.hubs.len(),
        watcher.hubs.iter().map(line),
        "see iqr hubs",
    ));
    lines.extend(
        watcher
            .hubs
            .is_empty()
            .then(|| "There is no hub here; `iqr create` makes one.".into()),
    );
    lines
}

fn queues(frame: &mut Frame<'_>, area: Rect, picture: &Picture<'_>, choices: &mut Choices) {
    const TITLES: [(&str, u16); 6] = [
        ("Messages", 9),
        ("Held", 5),
        ("In/s", 6),
        ("Out/s", 6),
        ("Oldest", 7),
        ("Lost", 6),
    ];
    let height = usize::from(area.height.saturating_sub(1)).max(1);
    let lowest = (picture.selected + 1).saturating_sub(height);
    let last_page = picture.rows.len().saturating_sub(height);
    choices.first_row = choices
        .first_row
        .min(last_page)
        .clamp(lowest, picture.selected);
    let shown = || {
        picture
            .rows
            .iter()
            .enumerate()
            .skip(choices.first_row)
            .take(height)
    };

    let right = |text: String| Cell::from(Line::from(text).right_aligned());
    let name = |hub: &WatchedHub, queue: &QueueView| match picture.watcher.hubs.len() {
        1 => field(&queue.info.name),
        _ => format!("{}/{}", hub.name, field(&queue.info.name)),
    };
    let rows = shown().map(|(at, &(hub, queue))| {
        let (info, now) = (&queue.info, hub.history_of(queue).last());
        let figures = [
            info.depth.to_string(),
            human::number(info.held() as f64),
            human::number(now.writes.into()),
            human::number(now.reads.into()),
            describe::age(queue),
            human::number(info.lost as f64),
        ];
        let cells = [name(hub, queue).into()]
            .into_iter()
            .chain(figures.map(right));
        let mut theirs = picture.findings.iter();
        let worst = theirs
            .find(|it| it.hub.as_ref() == Some(&hub.name) && it.queue.as_ref() == Some(&info.name));
        let style = worst.map_or(Style::new(), |it| Style::new().fg(colour(it.level)));
        let style = if at == picture.selected {
            style.reversed()
        } else {
            style
        };
        Row::new(cells.chain([describe::readers(info).into()])).style(style)
    });
    let longest = shown()
        .map(|(_, &(hub, queue))| Line::from(name(hub, queue)).width())
        .max();
    let name_width =
        (longest.unwrap_or(0).max(16) as u16).min(area.width.saturating_sub(54).max(16));
    let widths = [Length(name_width)]
        .into_iter()
        .chain(TITLES.map(|it| Length(it.1)))
        .chain([Fill(1)]);
    let titles = ["Queue".into()]
        .into_iter()
        .chain(TITLES.map(|it| right(it.0.into())))
        .chain(["Readers".into()]);
    frame.render_widget(
        Table::new(rows, widths).header(Row::new(titles).bold().underlined()),
        area,
    );
}

fn charts(frame: &mut Frame<'_>, area: Rect, hub: &WatchedHub, queue: &QueueView) {
    type Figure = fn(&Point) -> f32;
    let title = format!(
        "{} ({}) {}",
        field(&queue.info.name),
        describe::kind(&queue.info),
        field(&queue.info.config.description)
    );
    let block = Block::new().borders(Borders::TOP).title(title);
    let parts: [Rect; 3] = Layout::horizontal([Fill(1); 3])
        .spacing(2)
        .areas(block.inner(area));
    frame.render_widget(block, area);
    let points = hub.history_of(queue).points();
    let figures: [(&str, Figure, Color); 3] = [
        ("Messages", |it| it.depth, Color::Blue),
        ("In/s", |it| it.writes, Color::Green),
        ("Out/s", |it| it.reads, Color::Magenta),
    ];
    for (part, (label, figure, colour)) in parts.into_iter().zip(figures) {
        let values = Vec::from_iter(points.iter().rev().take(part.width.into()).map(figure));
        let peak = values.iter().copied().fold(0.0, f32::max);
        // In thousandths of the peak, so that a rate below one shows too.
        let bars = values
            .iter()
            .map(|it| (it / peak.max(f32::MIN_POSITIVE) * 1e3) as u64);
        let chart = Sparkline::default()
            .block(Block::new().title(format!("{label}, up to {}", human::number(peak.into()))))
            .direction(RenderDirection::RightToLeft)
            .data(Vec::from_iter(bars))
            .fg(colour);
        frame.render_widget(chart, part);
    }
}

fn routes(picture: &Picture<'_>) -> Vec<Line<'static>> {
    let links = Vec::from_iter(picture.routers.iter().flat_map(|router| router.links()));
    let lines = links.iter().map(|link| {
        let (arrow, waiting) = match link.is_outgoing {
            true => ("to", format!(", {} waiting", link.waiting)),
            false => ("from", String::new()),
        };
        let (name, peer, state) = (&link.name, &link.peer, &link.state);
        Line::from(format!(
            "Route {name} {arrow} {peer}: {state}, {} carried{waiting}",
            link.messages
        ))
    });
    at_most(MAX_ROUTE_LINES, links.len(), lines, "see tcpiqrstat")
}

fn keys(choices: &Choices) -> Line<'static> {
    let order = match choices.order {
        Order::Name => "name",
        Order::Depth => "depth",
        Order::Age => "age",
        Order::Rate => "rate",
    };
    let filter = field(&choices.filter);
    Line::from(match (choices.is_typing, filter.is_empty()) {
        (true, _) => format!("Find: {filter}_   Enter keeps it, Esc clears it"),
        (false, true) => format!("q quit   up/down choose   s sort (by {order})   / find"),
        (false, false) => format!(
            "q quit   up/down choose   s sort (by {order})   Esc show more than \"{filter}\""
        ),
    })
    .dim()
}
