//! `iqr top`: the hubs, live, in a terminal.

mod draw;

use std::cmp::Reverse;
use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use clap::Parser;
use iqr::hub::QueueView;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::failure::{Failure, Outcome, Status};
use crate::syntax::times;
use crate::watch::findings::{self, Finding};
use crate::watch::routers::{Polled, Router};
use crate::watch::{Scope, WatchedHub, Watcher, describe};

/// How soon a signal is noticed.
const LONGEST_WAIT: Duration = Duration::from_millis(200);
const PAGE_ROWS: isize = 10;

/// Shows every queue's depth, rates and readers, live
#[derive(Parser)]
#[command(after_help = "\
Keys: up and down choose a queue, s changes the order, / finds by name, q quits.
It takes no lock, so it delays no program.")]
pub struct Top {
    /// How often to look
    #[arg(long, value_name = "TIME", default_value = "1s", value_parser = times::interval)]
    interval: Duration,
    #[command(flatten)]
    scope: Scope,
}

#[derive(Clone, Copy, Default)]
enum Order {
    #[default]
    Name,
    Depth,
    Age,
    Rate,
}

impl Order {
    fn next(self) -> Self {
        match self {
            Self::Name => Self::Depth,
            Self::Depth => Self::Age,
            Self::Age => Self::Rate,
            Self::Rate => Self::Name,
        }
    }
}

/// What the operator has chosen.
#[derive(Default)]
struct Choices {
    order: Order,
    /// By id, so that it stays chosen when the order changes.
    queue: Option<(String, u64)>,
    filter: String,
    is_typing: bool,
    first_row: usize,
}

struct Picture<'a> {
    watcher: &'a Watcher,
    rows: Vec<(&'a WatchedHub, &'a QueueView)>,
    selected: usize,
    findings: &'a [Finding],
    routers: &'a [Router],
    interval: Duration,
}

impl Choices {
    fn rows<'w>(&self, watcher: &'w Watcher) -> Vec<(&'w WatchedHub, &'w QueueView)> {
        let wanted = self.filter.to_lowercase();
        let all = watcher
            .hubs
            .iter()
            .flat_map(|hub| hub.queues().iter().map(move |it| (hub, it)));
        let mut rows =
            Vec::from_iter(all.filter(|(_, it)| it.info.name.to_lowercase().contains(&wanted)));
        rows.sort_by_cached_key(|&(hub, queue)| {
            Reverse(match self.order {
                Order::Name => 0,
                Order::Depth => queue.info.depth,
                Order::Age => describe::waited(queue).map_or(0, |it| it.as_millis() as u64 + 1),
                Order::Rate => (hub.history_of(queue).last().writes * 1e3) as u64,
            })
        });
        rows
    }

    /// False if it means "quit".
    fn press(&mut self, key: KeyEvent, picture: &Picture<'_>) -> bool {
        let step = match key.code {
            KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => return false,
            KeyCode::Up => -1,
            KeyCode::Down => 1,
            KeyCode::PageUp => -PAGE_ROWS,
            KeyCode::PageDown => PAGE_ROWS,
            KeyCode::Home => isize::MIN,
            KeyCode::End => isize::MAX,
            KeyCode::Char('k') if !self.is_typing => -1,
            KeyCode::Char('j') if !self.is_typing => 1,
            KeyCode::Char('q') if !self.is_typing => return false,
            other => {
                self.edit(other);
                return true;
            }
        };
        let row = picture.selected.saturating_add_signed(step);
        let row = picture.rows.get(row).or(picture.rows.last());
        self.queue = row.map(|(hub, queue)| (hub.name.clone(), queue.info.id));
        true
    }

    fn edit(&mut self, key: KeyCode) {
        match (key, self.is_typing) {
            (KeyCode::Esc, _) => (self.filter, self.is_typing) = (String::new(), false),
            (KeyCode::Enter, _) => self.is_typing = false,
            (KeyCode::Backspace, true) => drop(self.filter.pop()),
            (KeyCode::Char(character), true) => self.filter.push(character),
            (KeyCode::Char('/'), false) => self.is_typing = true,
            (KeyCode::Char('s'), false) => self.order = self.order.next(),
            _ => {}
        }
    }
}

pub fn run(top: &Top) -> Outcome {
    if !io::stdout().is_terminal() {
        return Err(Failure::usage(
            "this needs a terminal; for a script, use iqr list --json or dmpque /monitor",
        ));
    }
    let mut watcher = top.scope.watcher()?;
    watcher.look()?;
    let routers = Polled::start(top.scope.routers.find()?, top.interval)?;
    let (failed, is_ended) = (
        |cause| Failure::io("use the terminal", &cause),
        Arc::default(),
    );
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&is_ended)).map_err(failed)?;
    }
    thread::Builder::new()
        .spawn(end_with_terminal)
        .map_err(failed)?;
    let shown = ratatui::try_init()
        .and_then(|mut terminal| show(top, &mut terminal, &mut watcher, &routers, &is_ended));
    let restored = ratatui::try_restore();
    shown.and(restored).map_err(failed)
}

/// SIGHUP may be ignored or never come, and crossterm then spins on the dead terminal.
fn end_with_terminal() {
    while io::stdout().is_terminal() {
        thread::sleep(LONGEST_WAIT);
    }
    std::process::exit(Status::Failed.code().into());
}

fn show(
    top: &Top,
    terminal: &mut DefaultTerminal,
    watcher: &mut Watcher,
    routers: &Polled,
    is_ended: &AtomicBool,
) -> io::Result<()> {
    let mut choices = Choices::default();
    loop {
        let (routers, next_look) = (routers.latest(), Instant::now() + top.interval);
        let findings = findings::all(watcher, &routers, top.scope.overdue);
        loop {
            let rows = choices.rows(watcher);
            let is_chosen = |(hub, queue): &(&WatchedHub, &QueueView)| {
                choices
                    .queue
                    .as_ref()
                    .is_some_and(|it| it.0 == hub.name && it.1 == queue.info.id)
            };
            let picture = Picture {
                watcher,
                selected: rows.iter().position(is_chosen).unwrap_or(0),
                rows,
                findings: &findings,
                routers: &routers,
                interval: top.interval,
            };
            terminal.draw(|frame| draw::everything(frame, &picture, &mut choices))?;
            match next_event(next_look, is_ended)? {
                Some(Event::Key(key)) if !choices.press(key, &picture) => return Ok(()),
                Some(_) if Instant::now() < next_look => {}
                _ => break,
            }
        }
        if is_ended.load(Ordering::Relaxed) {
            return Ok(());
        }
        watcher.look().map_err(io::Error::other)?;
    }
}

fn next_event(deadline: Instant, is_ended: &AtomicBool) -> io::Result<Option<Event>> {
    loop {
        let left = deadline.saturating_duration_since(Instant::now());
        if event::poll(left.min(LONGEST_WAIT))? {
            return event::read().map(Some);
        }
        if left.is_zero() || is_ended.load(Ordering::Relaxed) {
            return Ok(None);
        }
    }
}
