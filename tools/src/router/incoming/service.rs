//! Runs a recio or SAS endpoint for a client of the queue server. Each request has one answer.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use iqr::service::{self, Endpoint, Host, Rc, Wait};
use iqr::{recio, sas};

use super::session::{End, Never, Visit};
use crate::router::config::{SERVICE_HUB, Service};
use crate::router::mark::{Mark, Position};
use crate::router::net::Fault;
use crate::router::server::short_name;
use crate::router::wire::{
    Batch, BatchWriter, Carried, Code, Frame, OUT_OF_TURN, Open, Purpose, Refusal, frame_bytes_for,
};
use crate::serving::{lock, log};

/// A reader that has just died may still have its session.
const HANDOVER_TIME: Duration = Duration::from_millis(500);
/// Idle sessions look every second whether their queue has been deleted, and then free its name.
const RELEASE_TIME: Duration = Duration::from_secs(2);

pub fn serve(visit: &mut Visit<'_>, service: &Service) -> Result<Never, End> {
    let session = visit.session;
    let host = Host {
        hub: visit.router.hubs.get(SERVICE_HUB)?,
        origin: short_name(&session.node).into(),
        max_body_bytes: service.buffer_bytes,
        max_queues: service.max_queues,
    };
    if session.open.purpose == Purpose::Station && session.open.queue.is_empty() {
        visit.accept(false, host.max_body_bytes, Mark::default());
        return Err(End::Closed);
    }
    let mut endpoint = open_soon(&host, &session.open, service).map_err(|fault| {
        let cause = format_args!("refused: {}", fault.text);
        log::sparingly(&session.open.queue, &session.peer.name(), cause);
        visit.link.send(&Frame::Declined(fault));
        End::Closed
    })?;
    visit
        .link
        .accept_frames_of(frame_bytes_for(host.max_body_bytes));
    let identity = identity_of(&host, &session.open.queue)?;
    visit.accept(false, host.max_body_bytes, identity);
    // Ending the connection frees a deleted queue's name. The client's next link finds out the rest.
    let gone = |fault: service::Fault| End::Refusing(Refusal::new(Code::Closing, fault.text));
    loop {
        let received = visit.next_frame(|| endpoint.check().map_err(gone))?;
        let (done, may_go_on) = match received.frame()? {
            Frame::Batch(batch) => {
                let written = endpoint.put(only_body(batch)?);
                (written.map(|()| confirm(visit)), true)
            }
            Frame::Fetch { wait, .. } => (take(visit, &mut *endpoint, wait), true),
            // What is held after a failure is for the next link to find out.
            Frame::Confirm(1) => (endpoint.acknowledge().map(|()| confirm(visit)), false),
            Frame::Close(disposal) => {
                let closed = endpoint.close(disposal);
                visit
                    .link
                    .send(&closed.map_or_else(Frame::Declined, |()| Frame::Confirm(0)));
                return Err(End::Closed);
            }
            _ => return Err(Fault::offence(OUT_OF_TURN).into()),
        };
        match done {
            Ok(()) => {}
            Err(fault) if fault.rc == Rc::NoQueue => return Err(gone(fault)),
            Err(fault) => {
                if session.is_verbose() {
                    session.log(format_args!("declined: {}", fault.text));
                }
                visit.link.send(&Frame::Declined(fault.clone()));
                if !may_go_on {
                    return Err(End::Abruptly(fault.text));
                }
            }
        }
    }
}

fn open(host: &Host, open: &Open, service: &Service) -> service::Result<Box<dyn Endpoint>> {
    /// One at a time, so that together they stay within the limit on queues.
    static OPENING: Mutex<()> = Mutex::new(());
    let (_turn, queue) = (lock(&OPENING), &open.queue);
    match open.purpose {
        Purpose::Enqueue => recio::serve_enqueue(host, queue, service.history),
        Purpose::Dequeue => recio::serve_dequeue(host, queue, &open.terms, service.history),
        _ => sas::serve(host, queue, &open.terms),
    }
}

fn open_soon(host: &Host, request: &Open, service: &Service) -> service::Result<Box<dyn Endpoint>> {
    let start = Instant::now();
    loop {
        let is_deleting = host
            .hub
            .queue_info(&request.queue)
            .is_ok_and(|it| it.deleting);
        let opened = open(host, request, service);
        let patience = match opened.as_ref().err().map(|fault| fault.rc) {
            Some(Rc::Busy | Rc::NoQueue) if is_deleting => RELEASE_TIME,
            Some(Rc::Busy) => HANDOVER_TIME,
            _ => return opened,
        };
        if start.elapsed() >= patience {
            return opened;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// By this a client tells its queue from a later one of the same name.
fn identity_of(host: &Host, queue: &str) -> iqr::Result<Mark> {
    let last = Some(Position {
        queue: host.hub.queue_info(queue)?.id,
        epoch: 0,
        sequence: 1,
    });
    Ok(Mark {
        last,
        durable: None,
    })
}

fn only_body(batch: Batch<'_>) -> Result<&[u8], Fault> {
    let mut messages = Vec::new();
    batch.unpack(&mut messages).map_err(Fault::offence)?;
    match messages[..] {
        [message] => Ok(message.body),
        _ => Err(Fault::offence(
            "a batch for the queue server has one message",
        )),
    }
}

fn confirm(visit: &Visit<'_>) {
    visit.link.send(&Frame::Confirm(1));
    visit.gauge.count(1);
}

fn take(visit: &Visit<'_>, endpoint: &mut dyn Endpoint, wait: Duration) -> service::Result<()> {
    let taken = endpoint.take(&Wait {
        waiter: &visit.session.halt.waiter,
        deadline: Instant::now() + wait,
        is_over: &|| visit.check_alive().is_err(),
    })?;
    let frame = match &taken {
        Some(service::Taken { position, message }) => Carried {
            properties: &message.properties,
            body: &message.body,
            ..Carried::of(*position, &message.header)
        }
        .to_frame(),
        // The queue may not be empty at all. The session is about to end, and will say why.
        None if visit.check_alive().is_err() => return Ok(()),
        None => BatchWriter::default().finish(),
    };
    visit.link.send_bytes(frame);
    Ok(())
}
