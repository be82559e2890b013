//! Takes batches in. Messages and the mark of their stream are committed together.

use std::time::{Duration, Instant};

use iqr::dmq::{GroupId, link_queue};
use iqr::{Error, ErrorKind};

use super::inlet::Inlet;
use super::session::{End, Never, Visit};
use super::streams::{self, MAX_STREAMS};
use crate::human::counted;
use crate::router::board::State;
use crate::router::config::Entrance;
use crate::router::mark::Mark;
use crate::router::net::Fault;
use crate::router::server::short_name;
use crate::router::wire::{Carried, Code, Frame, OUT_OF_TURN, Refusal, frame_bytes_for};
use crate::serving::log::Throttle;

const MOST_IN_COMMIT: usize = 8192;
const PAUSES: (Duration, Duration) = (Duration::from_micros(50), Duration::from_millis(20));
/// A queue that is full for less than this is only busy.
const FULL_TIME: Duration = Duration::from_millis(500);
/// Saying it again also finds a peer that has gone, while nothing is read from it.
const REMINDER_TIME: Duration = Duration::from_secs(2);
const WAY_BACK_TIME: Duration = Duration::from_secs(3);

struct Receiver {
    inlet: Inlet,
    key: Option<String>,
    mark: Mark,
    own_node: String,
    /// How many messages to try at once. A queue's limit may be below a batch.
    stride: usize,
    full_lines: Throttle,
    dead_letter_lines: Throttle,
}

pub fn serve(visit: &mut Visit<'_>, entrance: &Entrance) -> Result<Never, End> {
    let inlet = Inlet::open(&visit.router.hubs, entrance)?;
    receive(visit, inlet, entrance.group)
}

pub fn receive(visit: &mut Visit<'_>, inlet: Inlet, group: Option<GroupId>) -> Result<Never, End> {
    let mut receiver = Receiver::open(visit, inlet)?;
    let inlet = &receiver.inlet;
    visit
        .link
        .accept_frames_of(frame_bytes_for(inlet.max_body_bytes));
    visit.accept(inlet.is_journaled, inlet.max_body_bytes, receiver.mark);
    if let Some(home) = group {
        await_way_back(visit, home);
    }
    loop {
        let mut frames = vec![visit.next_frame(|| Ok(receiver.inlet.check()?))?];
        // All that has come shares one sync. A fault comes again.
        frames.extend(std::iter::from_fn(|| visit.link.receive().ok().flatten()));
        let mut messages = Vec::new();
        for received in &frames {
            match received.frame()? {
                Frame::Batch(batch) => batch.unpack(&mut messages).map_err(Fault::offence)?,
                _ => return Err(Fault::offence(OUT_OF_TURN).into()),
            }
        }
        receiver.deliver(visit, &messages)?;
    }
}

/// The first message may be a request, and its reply needs our link to the sender's group.
fn await_way_back(visit: &Visit<'_>, home: GroupId) {
    let (hub_name, _) = visit
        .session
        .open
        .stream
        .split_once('/')
        .unwrap_or_default();
    let Some(far) = GroupId::of_hub(hub_name) else {
        return;
    };
    let mut routes = visit.router.routes().into_iter();
    let Some(route) = routes.find(|it| it.route.groups == Some((home, far.group))) else {
        return;
    };
    route.hurry();
    let is_up = || {
        visit
            .router
            .hubs
            .group(home)?
            .hub
            .writer(&link_queue(far.group))?
            .has_reader()
    };
    let start = Instant::now();
    while !is_up().unwrap_or(false)
        && start.elapsed() < WAY_BACK_TIME
        && visit.check_alive().is_ok()
    {
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn check_room_for_stream(inlet: &Inlet) -> Result<(), End> {
    let counts = streams::counts(&inlet.hub)?;
    match counts.iter().max_by_key(|(_, count)| **count) {
        Some((node, count)) if counts.values().sum::<usize>() >= MAX_STREAMS => {
            let cause = format!(
                "the hub knows {MAX_STREAMS} streams, and takes no new one; tcpiqr /FORGET={node} there would remove {count}"
            );
            Err(End::Refusing(Refusal::new(Code::Busy, cause)))
        }
        _ => Ok(()),
    }
}

impl Receiver {
    fn open(visit: &Visit<'_>, inlet: Inlet) -> Result<Self, End> {
        let session = visit.session;
        let stream = Some(&session.open.stream).filter(|stream| !stream.is_empty());
        let key =
            stream.map(|stream| streams::key(&session.open.title(), &session.sender(), stream));
        let mark = key
            .as_ref()
            .map(|key| Mark::load(&inlet.hub, key))
            .transpose()?;
        if mark == Some(Mark::default()) {
            check_room_for_stream(&inlet)?;
        }
        Ok(Self {
            inlet,
            key,
            mark: mark.unwrap_or_default(),
            own_node: short_name(&visit.router.settings().node).into(),
            stride: MOST_IN_COMMIT,
            full_lines: Throttle::default(),
            dead_letter_lines: Throttle::default(),
        })
    }

    fn deliver(&mut self, visit: &Visit<'_>, mut messages: &[Carried<'_>]) -> Result<(), End> {
        let mut full: Option<Full> = None;
        while !messages.is_empty() {
            visit.check_halt()?;
            let count = messages.len().min(self.stride);
            let committed = self.commit(visit, &messages[..count]);
            self.inlet.conclude(committed.is_ok());
            match committed {
                Ok(()) => {
                    visit.link.send(&Frame::Confirm(count as u32));
                    visit.gauge.count(count);
                    (messages, full) = (&messages[count..], None);
                    self.stride = self.stride.max(2 * count).min(MOST_IN_COMMIT);
                }
                Err(error) if error.kind() == ErrorKind::OutcomeUnknown => return Err(error.into()),
                // Those before the one that is in the way must still get in.
                Err(_) if count > 1 => self.stride = count / 2,
                Err(error) if visit.session.open.is_impatient || !self.inlet.may_pass(&error) => {
                    return Err(error.into());
                }
                Err(error) => {
                    visit.check_alive()?;
                    let full = full.get_or_insert_with(Full::new);
                    if full.is_time_to_tell() {
                        self.announce(visit, &error);
                    }
                    full.pause();
                }
            }
        }
        Ok(())
    }

    fn announce(&mut self, visit: &Visit<'_>, error: &Error) {
        let cause = error.to_string();
        visit.gauge.set(State::Full, &cause, None);
        if self.full_lines.allows() {
            visit.session.log(format_args!("waiting for room: {cause}"));
        }
        if !visit.link.is_congested() {
            visit.link.send(&Frame::Waiting(cause));
        }
    }

    fn commit(&mut self, visit: &Visit<'_>, messages: &[Carried<'_>]) -> iqr::Result<()> {
        self.inlet.check()?;
        let (mut transaction, mut mark) = (self.inlet.hub.transaction(), self.mark);
        let (mut is_durable, mut reasons) = (self.inlet.is_journaled, Vec::new());
        let sender = short_name(&visit.session.node).as_bytes();
        for carried in messages {
            let malformed = || {
                Error::new(
                    ErrorKind::InvalidArgument,
                    "a message's fields are malformed",
                )
            };
            let mut message = carried.to_outgoing().ok_or_else(malformed)?;
            let properties = &mut message.properties;
            if properties.source_node.is_empty() {
                properties.source_node = sender;
            }
            properties.destination_node = self.own_node.as_bytes();
            reasons.extend(self.inlet.stage(&mut transaction, &message)?);
            mark.advance(carried.position, carried.is_durable);
            is_durable |= carried.is_durable;
        }
        is_durable |= !reasons.is_empty();
        if let Some(key) = &self.key {
            mark.stage(&mut transaction, key, is_durable)?;
        }
        transaction.commit()?;
        if is_durable && self.inlet.has_loss_window {
            self.inlet.hub.sync()?;
        }
        self.mark = mark;
        if let Some(reason) = reasons.first() {
            let count = reasons.len();
            visit
                .gauge
                .change(|figures| figures.dead_letters += count as u64);
            if self.dead_letter_lines.allows() {
                visit
                    .session
                    .log(format_args!("{}: {reason}", counted(count, "dead letter")));
            }
        }
        Ok(())
    }
}

/// A wait for room. Readers do not say when they have made some, so it polls.
struct Full {
    next_word: Instant,
    pause: Duration,
}

impl Full {
    fn new() -> Self {
        Self {
            next_word: Instant::now() + FULL_TIME,
            pause: PAUSES.0,
        }
    }

    fn is_time_to_tell(&mut self) -> bool {
        let is_time = Instant::now() >= self.next_word;
        if is_time {
            self.next_word = Instant::now() + REMINDER_TIME;
        }
        is_time
    }

    fn pause(&mut self) {
        std::thread::sleep(self.pause);
        self.pause = PAUSES.1.min(2 * self.pause);
    }
}
