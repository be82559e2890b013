//! Lets a client read and acknowledge a polled queue. What it has not acknowledged goes back.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use iqr::hub::{Hub, Reader};

use super::session::{End, Never, Visit};
use crate::router::config::Entrance;
use crate::router::hubs::check_not_ended;
use crate::router::mark::{Mark, Position};
use crate::router::net::Fault;
use crate::router::outgoing;
use crate::router::wire::{BatchWriter, Frame, OUT_OF_TURN};

const MAX_HELD: usize = 1 << 20;

struct Poller {
    hub: Hub,
    reader: Reader,
    queue_id: u64,
    /// Sequence numbers in the order of sending, and whether each is journaled.
    held: VecDeque<(u64, bool)>,
}

pub fn serve(visit: &mut Visit<'_>, entrance: &Entrance) -> Result<Never, End> {
    let hub = visit.router.hubs.get(&entrance.hub)?;
    outgoing::prepare_for_polling(&hub, &entrance.queue)?;
    let reader = hub.reader(&entrance.queue)?;
    let info = reader.info()?;
    visit.accept(info.config.journaled, 0, Mark::default());
    let mut poller = Poller {
        hub,
        reader,
        queue_id: info.id,
        held: VecDeque::new(),
    };
    loop {
        let received = visit.next_frame(|| Ok(check_not_ended(&poller.reader)?))?;
        match received.frame()? {
            Frame::Fetch { count, wait } => poller.fetch(visit, count as usize, wait)?,
            Frame::Confirm(count) => {
                poller.acknowledge(count as usize)?;
                visit.link.send(&Frame::Confirm(count));
                visit.gauge.count(count as usize);
            }
            _ => return Err(Fault::offence(OUT_OF_TURN).into()),
        }
    }
}

impl Poller {
    fn fetch(&mut self, visit: &Visit<'_>, count: usize, wait: Duration) -> Result<(), End> {
        if self.held.len() >= MAX_HELD {
            let cause = format!("the client holds {MAX_HELD} messages, and must acknowledge some");
            return Err(Fault::offence(cause).into());
        }
        let (deadline, before) = (Instant::now() + wait, self.held.len());
        let (mut batch, queue) = (BatchWriter::default(), self.queue_id);
        loop {
            while self.held.len() - before < count
                && let Some(taken) = batch.take(&mut self.reader, |found| {
                    let header = found.header();
                    Ok((
                        Position::of(queue, header),
                        (header.sequence, header.durable),
                    ))
                })?
            {
                self.held.push_back(taken);
            }
            if !batch.is_empty() || count == 0 || Instant::now() >= deadline {
                break;
            }
            let next_look = deadline.min(Instant::now() + Duration::from_secs(1));
            let is_over = || visit.check_alive().is_err();
            visit
                .session
                .halt
                .watch(Some(&self.reader.watch()), Some(next_look), is_over)?;
            visit.check_alive()?;
            check_not_ended(&self.reader)?;
        }
        // In a hub with a loss window, a position could otherwise be used again after a power cut.
        if self.held.range(before..).any(|&(_, is_durable)| is_durable) {
            self.hub.sync()?;
        }
        visit.link.send_bytes(batch.finish());
        Ok(())
    }

    fn acknowledge(&mut self, count: usize) -> Result<(), End> {
        if count > self.held.len() {
            return Err(Fault::offence("the client acknowledges more than it holds").into());
        }
        let (mut transaction, mut any_durable) = (self.hub.transaction(), false);
        for (sequence, is_durable) in self.held.drain(..count) {
            transaction.acknowledge(&mut self.reader, sequence)?;
            any_durable |= is_durable;
        }
        transaction.commit()?;
        if any_durable {
            self.hub.sync()?;
        }
        Ok(())
    }
}
