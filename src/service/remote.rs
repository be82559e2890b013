//! A queue on a server, over a link that is made again whenever it has failed.

use std::time::{Duration, Instant};

use super::link::Link;
use super::{Disposal, Endpoint, Fault, Rc, Result, Server, Taken, Wait, check_length};
use crate::sys::process;
use crate::wire::mark::Position;
use crate::wire::{
    Carried, Code, Frame, GREETING, OUT_OF_TURN, Open, Purpose, Refusal, VERSION, host_name,
};

const RETRY_PAUSE: Duration = Duration::from_millis(50);

pub struct Remote {
    server: Server,
    open: Open,
    link: Option<Link>,
    max_body_bytes: usize,
    /// The id of a SAS queue, whose handle must never pass to a later one of its name.
    bound_to: Option<u64>,
    /// What was taken last, until it is acknowledged.
    held: Option<Position>,
    held_bytes: usize,
}

fn confirmation(frame: Frame<'_>) -> Option<()> {
    matches!(frame, Frame::Confirm(_)).then_some(())
}

fn is_of_link(fault: &Fault) -> bool {
    matches!(fault.rc, Rc::NoLink | Rc::Unknown)
}

fn refused(Refusal { code, text }: Refusal) -> Fault {
    let rc = match code {
        Code::NotAllowed => Rc::NotAllowed,
        Code::NoQueue => Rc::NoQueue,
        Code::Full => Rc::Full,
        Code::TooLong => Rc::TooLong,
        Code::Busy => Rc::Busy,
        Code::Closing => Rc::NoLink,
        Code::Failed => Rc::Failed,
        Code::Protocol => return Fault::new(Rc::Failed, text + "; is that cmlqueued?"),
    };
    Fault::new(rc, text)
}

impl Remote {
    /// It tries once. The second of the `terms` are for later links.
    pub fn open(
        server: &Server,
        purpose: Purpose,
        queue: &str,
        [terms, later_terms]: [String; 2],
    ) -> Result<Self> {
        let open = Open {
            version: VERSION,
            purpose,
            is_impatient: true,
            // No thread of ours could send any between the program's calls.
            heartbeat: Duration::ZERO,
            node: host_name(),
            queue: queue.into(),
            // By this a new link ends the old one, which the server may still think alive.
            stream: format!("{:016x}", process::random()?),
            terms,
        };
        let mut remote = Self {
            server: server.clone(),
            open,
            link: None,
            max_body_bytes: 0,
            bound_to: None,
            held: None,
            held_bytes: 0,
        };
        remote.bound_to = remote.connect()?.filter(|_| purpose == Purpose::Station);
        remote.open.terms = later_terms;
        Ok(remote)
    }

    fn located(&self, Fault { rc, text }: Fault) -> Fault {
        let Server { host, port, .. } = &self.server;
        Fault::new(rc, format!("{host} port {port}: {text}"))
    }

    /// Gives the queue's id.
    fn connect(&mut self) -> Result<Option<u64>> {
        let unreachable = |cause| Fault::new(Rc::NoLink, format!("cannot connect: {cause}"));
        let link = Link::connect(&self.server).map_err(|it| self.located(unreachable(it)))?;
        self.link = Some(link);
        let request = [&GREETING[..], &Frame::Open(self.open.clone()).encode()].concat();
        let opened = self.ask(&request, Duration::ZERO, Rc::NoLink, |frame| match frame {
            Frame::Opened(opened) => Some(opened),
            _ => None,
        });
        let opened = opened.inspect_err(|_| self.link = None)?;
        self.max_body_bytes = opened.max_body_bytes as usize;
        Ok(opened.mark.last.map(|position| position.queue))
    }

    fn reconnect(&mut self) -> Result<()> {
        let found = match self.connect() {
            Err(fault) if fault.rc == Rc::NoQueue && self.bound_to.is_some() => None,
            found => found?,
        };
        if self.bound_to.is_none() || found == self.bound_to {
            return Ok(());
        }
        self.link = None;
        let text = format!("queue {} has been deleted", self.open.queue);
        Err(self.located(Fault::new(Rc::NoQueue, text)))
    }

    fn is_linked(&mut self) -> bool {
        self.link.take_if(|link| !link.is_sound());
        self.link.is_some()
    }

    /// `if_lost` is what a failure of the link means for this request.
    fn ask<T>(
        &mut self,
        request: &[u8],
        wait: Duration,
        if_lost: Rc,
        read: impl FnOnce(Frame<'_>) -> Option<T>,
    ) -> Result<T> {
        let (fault, goes_on) = match self.link.as_mut().map(|link| link.ask(request, wait)) {
            None => (Fault::new(Rc::NoLink, "the link has failed"), false),
            Some(Err(cause)) => (Fault::new(if_lost, cause.to_string()), false),
            Some(Ok(Frame::Refused(refusal))) => (refused(refusal), false),
            Some(Ok(Frame::Declined(fault))) => (fault, true),
            Some(Ok(frame)) => match read(frame) {
                Some(answer) => return Ok(answer),
                None => (Fault::new(if_lost, OUT_OF_TURN), false),
            },
        };
        self.link.take_if(|_| !goes_on);
        Err(self.located(fault))
    }

    /// Repeats `step` while it gives [`Rc::NoLink`], as long as the patience lasts. It is told whether its link is new.
    fn persist<T>(&mut self, mut step: impl FnMut(&mut Self, bool) -> Result<T>) -> Result<T> {
        let mut first_failure = None;
        loop {
            let done = match self.is_linked() {
                true => step(self, false),
                false => self.reconnect().and_then(|()| step(self, true)),
            };
            if !done.as_ref().is_err_and(|fault| fault.rc == Rc::NoLink)
                || first_failure.get_or_insert_with(Instant::now).elapsed() >= self.server.patience
            {
                return done;
            }
            std::thread::sleep(RETRY_PAUSE);
        }
    }

    fn fetch(&mut self, wait: Duration) -> Result<Option<Taken>> {
        let request = Frame::Fetch { count: 1, wait }.encode();
        self.ask(&request, wait, Rc::NoLink, |frame| {
            let (Frame::Batch(batch), mut messages) = (frame, Vec::new()) else {
                return None;
            };
            batch.unpack(&mut messages).ok()?;
            Some(messages.first().map(|carried| Taken {
                position: carried.position,
                message: carried.to_message(),
            }))
        })
    }

    /// On a new link, a message that was not acknowledged has gone back to the front. Tells whether it is held again.
    fn regain(&mut self) -> Result<bool> {
        let first = match self.fetch(Duration::ZERO) {
            Ok(taken) => taken.map(|taken| taken.position),
            // The one that is too long must be another.
            Err(fault) if fault.rc == Rc::TooLong && self.held_bytes <= self.max_body_bytes => None,
            Err(mut fault) => {
                // The next link asks again.
                self.link = None;
                if fault.rc == Rc::TooLong {
                    fault.rc = Rc::Unknown;
                }
                return Err(fault);
            }
        };
        if first.is_some() && first != self.held {
            // That puts the other one back.
            self.link = None;
        }
        Ok(first == self.held)
    }
}

impl Endpoint for Remote {
    fn put(&mut self, body: &[u8]) -> Result<()> {
        let written = self.persist(|remote, _| {
            check_length(body.len(), remote.max_body_bytes).map_err(|it| remote.located(it))?;
            let request = Carried::of_client(body).to_frame();
            remote.ask(&request, Duration::ZERO, Rc::Unknown, confirmation)
        });
        written.map_err(|fault| match fault.rc {
            Rc::Unknown => Fault::new(fault.rc, fault.text + "; it may or may not be on the queue"),
            _ => fault,
        })
    }

    fn take(&mut self, wait: &Wait<'_>) -> Result<Option<Taken>> {
        let wait = wait.deadline.saturating_duration_since(Instant::now());
        // A new link answers at once, so that the wait which follows has all its patience again.
        let taken = self.persist(|remote, is_new| remote.fetch(wait * u32::from(!is_new)))?;
        self.held = taken.as_ref().map(|taken| taken.position);
        self.held_bytes = taken.as_ref().map_or(0, |taken| taken.message.body.len());
        Ok(taken)
    }

    fn acknowledge(&mut self) -> Result<()> {
        let settled = self.persist(|remote, is_new| {
            if is_new && !remote.regain()? {
                // A lone reader's can only have been acknowledged.
                return match remote.open.purpose {
                    Purpose::Dequeue => Ok(()),
                    _ => Err(remote.located(Fault::new(Rc::Unknown, "the link has failed"))),
                };
            }
            let request = Frame::Confirm(1).encode();
            remote.ask(&request, Duration::ZERO, Rc::NoLink, confirmation)
        });
        settled.map_err(|fault| match is_of_link(&fault) {
            true => Fault::new(
                Rc::Unknown,
                fault.text + "; what was read last may come again",
            ),
            false => fault,
        })
    }

    fn check(&mut self) -> Result<()> {
        Ok(())
    }

    /// Once the server has answered, the next reader can have the queue.
    fn close(mut self: Box<Self>, disposal: Disposal) -> Result<()> {
        let request = Frame::Close(disposal).encode();
        let close =
            |remote: &mut Self, _| remote.ask(&request, Duration::ZERO, Rc::Unknown, confirmation);
        if disposal != Disposal::Usual {
            return self.persist(close);
        }
        // The end of a link does the same.
        let _ = close(&mut self, false);
        Ok(())
    }
}
