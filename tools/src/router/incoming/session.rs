//! The thread of one connection that has been let in.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use iqr::ErrorKind;

use super::access::{Denial, Grant, Peer};
use super::door::turn_away;
use super::{channel, polling, receiving, service};
use crate::router::board::{Gauge, State};
use crate::router::mark::Mark;
use crate::router::net::{Fault, Link, Received, Socket};
use crate::router::server::{Router, node_name};
use crate::router::status;
use crate::router::wire::{Code, Frame, Open, Opened, Purpose, Refusal, VERSION};
use crate::serving::halt::Halt;
use crate::serving::log;

/// A shorter one would keep the router busy for nothing.
const LEAST_HEARTBEAT: Duration = Duration::from_millis(10);
const STATUS_TIME: Duration = Duration::from_secs(30);

pub type VisitorKey = ([String; 3], u8);

pub struct Session {
    pub peer: Peer,
    /// A certificate's name counts, and otherwise what the peer calls itself.
    pub node: String,
    pub open: Open,
    pub grant: Grant,
    pub halt: Halt,
}

/// How a session ends.
pub enum End {
    /// The peer is told, and can rely on what was confirmed being all that was done.
    Refusing(Refusal),
    /// As at the door, though it took a look at the hub to tell.
    TurningAway(Refusal),
    Abruptly(String),
    Closed,
}

/// What a session's work needs.
pub struct Visit<'a> {
    pub router: &'a Router,
    pub session: &'a Session,
    pub link: Link,
    pub gauge: Arc<Gauge>,
}

impl From<Fault> for End {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Closed => Self::Closed,
            Fault::Broken(cause) => Self::Abruptly(cause),
            Fault::Offence(refusal) => Self::Refusing(refusal),
        }
    }
}

impl From<iqr::Error> for End {
    fn from(error: iqr::Error) -> Self {
        match error.kind() {
            ErrorKind::OutcomeUnknown => Self::Abruptly(error.to_string()),
            _ => Self::Refusing(Refusal::from(&error)),
        }
    }
}

impl Session {
    /// Whether both are connections of one stream.
    pub fn replaces(&self, other: &Self) -> bool {
        !self.open.stream.is_empty()
            && self.open.stream == other.open.stream
            && self.open.queue == other.open.queue
            && self.sender() == other.sender()
            && self.open.purpose == other.open.purpose
    }

    /// Whose stream it is. A channel's is its queue manager's, whatever that one's router is called now.
    pub fn sender(&self) -> String {
        match self.far_manager() {
            "" => self.node.clone(),
            manager => manager.to_ascii_uppercase(),
        }
    }

    pub fn visitor_key(&self) -> VisitorKey {
        let names = [&self.open.queue, &self.node, self.far_manager()].map(str::to_owned);
        (names, self.open.purpose as u8)
    }

    /// Empty unless it is a channel's sender.
    pub fn far_manager(&self) -> &str {
        match (self.open.purpose, self.open.stream.rsplit_once('/')) {
            (Purpose::Channel, Some((manager, _))) => manager,
            _ => "",
        }
    }

    /// Whether its coming and going is news.
    fn is_lasting(&self) -> bool {
        !self.open.stream.is_empty() && !self.open.purpose.is_service()
    }

    pub fn is_verbose(&self) -> bool {
        matches!(&self.grant, Grant::Service(service) if service.is_verbose)
    }

    pub fn log(&self, cause: impl std::fmt::Display) {
        log::of_guest(&self.open.title(), (&self.node, self.peer.address), cause);
    }
}

pub fn start(router: &Arc<Router>, peer: Peer, open: Open, grant: Grant) -> Result<Socket, Denial> {
    let denial = |code, text: String, advice: &str| Denial {
        refusal: Refusal::new(code, text),
        advice: advice.into(),
    };
    if !open.heartbeat.is_zero() && open.heartbeat < LEAST_HEARTBEAT {
        let text = "the heartbeat is shorter than 10 ms".into();
        return Err(denial(
            Code::Protocol,
            text,
            "the peer must ask for a longer one",
        ));
    }
    let certified = peer.names.iter().flatten().next();
    let session = Arc::new(Session {
        node: node_name(certified.unwrap_or(&open.node)),
        peer,
        open,
        grant,
        halt: Halt::default(),
    });
    router.sessions.add(&session, &router.settings().config)?;
    let (link, socket) = Link::new(session.halt.waiter.clone());
    let (own_router, own_session) = (router.clone(), session.clone());
    let thread = thread::Builder::new().name(format!("in {}", session.open.queue));
    match thread.spawn(move || run(&own_router, &own_session, link)) {
        Ok(_) => Ok(socket),
        Err(error) => {
            router.sessions.remove(&session);
            let text = format!("cannot start a thread: {error}");
            Err(denial(Code::Busy, text, "raise the limit on processes"))
        }
    }
}

fn run(router: &Router, session: &Arc<Session>, link: Link) {
    router.sessions.take_over(session);
    let gauge = match session.open.purpose {
        Purpose::Status | Purpose::Ping => Arc::default(),
        _ => router.sessions.gauge_for(session),
    };
    let mut visit = Visit {
        router,
        session,
        link,
        gauge,
    };
    let work = AssertUnwindSafe(|| match &session.grant {
        Grant::Write(entrance) => receiving::serve(&mut visit, entrance),
        Grant::Read(entrance) => polling::serve(&mut visit, entrance),
        Grant::Service(service) => service::serve(&mut visit, service),
        Grant::Status => visit.show_status(),
        Grant::Channels(manager) => channel::serve(&mut visit, manager),
    });
    let fault_of_ours = |_| {
        let title = router.settings().config.title();
        Err(End::Abruptly(format!("{title} met an internal fault")))
    };
    let Err(end) = panic::catch_unwind(work).unwrap_or_else(fault_of_ours);
    let is_routine = matches!(end, End::Closed) && !session.is_lasting();
    let is_turned_away = matches!(end, End::TurningAway(_));
    let cause = match end {
        End::Refusing(refusal) | End::TurningAway(refusal) => {
            visit.link.send(&Frame::Refused(refusal.clone()));
            refusal.text
        }
        End::Abruptly(cause) => cause,
        End::Closed => Fault::Closed.text().into(),
    };
    if is_turned_away {
        turn_away(router, &session.open.title(), &session.peer.name(), &cause);
    } else if !is_routine || session.is_verbose() {
        session.log(format_args!("closed: {cause}"));
    }
    // Before a successor can say that it is up.
    visit
        .gauge
        .set(State::Down, if is_routine { "" } else { &cause }, None);
    drop(visit.link);
    if router.sessions.remove(session) && !session.is_lasting() {
        visit.gauge.set(State::Up, "", None);
    }
}

pub type Never = std::convert::Infallible;

impl Visit<'_> {
    pub fn accept(&self, is_journaled: bool, max_body_bytes: usize, mark: Mark) {
        self.link.send(&Frame::Opened(Opened {
            version: VERSION,
            is_journaled,
            max_body_bytes: max_body_bytes as u32,
            node: self.router.settings().node.clone(),
            mark,
            manager: match &self.session.grant {
                Grant::Channels(manager) => manager.clone(),
                _ => String::new(),
            },
        }));
        self.gauge.set(State::Up, "", None);
        if self.session.is_lasting() || self.session.is_verbose() {
            self.session.log("connected");
        }
    }

    pub fn check_halt(&self) -> Result<(), End> {
        let refuse = |cause| Err(End::Refusing(Refusal::new(Code::Closing, cause)));
        self.session.halt.cause().map_or(Ok(()), refuse)
    }

    /// For one who waits for something else than a frame.
    pub fn check_alive(&self) -> Result<(), End> {
        self.check_halt()?;
        self.link
            .fault()
            .map_or(Ok(()), |fault| Err(fault.clone().into()))
    }

    /// A peer that does not read our answers gets no more. `meanwhile` runs at least every second.
    pub fn next_frame(
        &mut self,
        mut meanwhile: impl FnMut() -> Result<(), End>,
    ) -> Result<Received, End> {
        loop {
            self.check_halt()?;
            if self.link.is_congested() {
                self.check_alive()?;
            } else if let Some(received) = self.link.receive()? {
                return Ok(received);
            }
            let (halt, link) = (&self.session.halt, &self.link);
            let has_news = || link.fault().is_some() || !link.is_congested() && link.has_news();
            let deadline = Instant::now() + Duration::from_secs(1);
            halt.sleep(Some(deadline), || halt.is_asked() || has_news());
            if !has_news() {
                meanwhile()?;
            }
        }
    }

    fn show_status(&mut self) -> Result<Never, End> {
        self.accept(false, 0, Mark::default());
        let json = status::of(self.router).to_string();
        self.link.send(&Frame::Status(json.as_bytes()));
        let (halt, deadline) = (&self.session.halt, Instant::now() + STATUS_TIME);
        halt.sleep(Some(deadline), || halt.is_asked() || self.link.has_news());
        Err(End::Closed)
    }
}
