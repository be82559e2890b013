//! Journaled messages through every fault, while a writer writes.

use std::thread;
use std::time::Duration;

use fastrand::Rng;
use iqr::hub::{Outgoing, Select};

use crate::host::{Host, INCOMING, route};
use crate::relay::{Harm, Relay};
use crate::site::wait_until;
use crate::trials;

const HEARTBEAT: &str = "Heartbeat=60ms\n";

#[derive(Debug, Clone, Copy)]
enum Fault {
    Network(Harm),
    Kill { sender: bool },
    Reboot { sender: bool },
}

const FAULTS: [Fault; 11] = [
    Fault::Network(Harm::Reset),
    Fault::Network(Harm::BlackHole),
    Fault::Network(Harm::HalfOpenAtCallee),
    Fault::Network(Harm::HalfOpenAtCaller),
    Fault::Network(Harm::LostAnswers),
    Fault::Network(Harm::LateBytes),
    Fault::Network(Harm::FlippedBit),
    Fault::Kill { sender: true },
    Fault::Kill { sender: false },
    Fault::Reboot { sender: true },
    Fault::Reboot { sender: false },
];

fn body(number: u64) -> Vec<u8> {
    number.to_le_bytes().repeat(1 + (number % 23) as usize)
}

struct Receiver {
    host: Host,
    relay: Relay,
    numbers: Vec<u64>,
}

impl Receiver {
    fn new(name: &'static str) -> Self {
        let host = Host::running(name, "/jrn", INCOMING);
        Self {
            relay: Relay::to(host.address),
            host,
            numbers: Vec::new(),
        }
    }

    fn drain(&mut self) -> usize {
        let hub = self.host.hub();
        let (mut reader, mut transaction) = (hub.reader("Q").unwrap(), hub.transaction());
        while let Some(message) = reader.read(&Select::FIRST).unwrap() {
            let number = u64::from_le_bytes(*message.body.first_chunk().unwrap());
            assert_eq!(message.body, body(number));
            assert!(
                self.numbers.last() < Some(&number),
                "{number} came after {:?}",
                self.numbers.last()
            );
            self.numbers.push(number);
            transaction
                .acknowledge(&mut reader, message.header.sequence)
                .unwrap();
        }
        transaction.commit().unwrap();
        self.numbers.len()
    }
}

struct Trial {
    sender: Host,
    receivers: Vec<Receiver>,
    /// How many of the receivers get each message.
    copies: usize,
    random: Rng,
    written: u64,
}

impl Trial {
    /// Strikes at a random moment of the writing.
    fn write_through(&mut self, fault: Fault, count: u64) {
        let (hub, range) = (self.sender.hub(), self.written..self.written + count);
        let (mut random, moment) = (self.random.fork(), self.random.u64(range.clone()));
        self.written = range.end;
        // A receiver that waits for room has batches that it must not have confirmed.
        for receiver in &self.receivers {
            let limit = self.random.u64(count / 10..2 * count);
            receiver
                .host
                .hub()
                .modify_queue("Q", |config| config.max_messages = limit)
                .unwrap();
        }
        let (reached, has_reached) = std::sync::mpsc::channel::<()>();
        let writing = thread::spawn(move || {
            let (writer, mut transaction) = (hub.writer("Q").unwrap(), hub.transaction());
            for number in range {
                transaction
                    .write(&writer, &Outgoing::new(&body(number)))
                    .unwrap();
                if number == moment {
                    reached.send(()).unwrap();
                }
                if random.u8(..40) == 0 {
                    transaction.commit().unwrap();
                }
            }
            transaction.commit().unwrap();
        });
        has_reached.recv().unwrap();
        thread::sleep(Duration::from_micros(self.random.u64(..2000)));
        let chosen = self
            .random
            .usize(..self.receivers.len() + 1)
            .saturating_sub(1);
        let Receiver { host, relay, .. } = &mut self.receivers[chosen];
        let mut host = match fault {
            Fault::Network(harm) => {
                // For a while there is no new connection either, so a backup takes over.
                relay.close(self.random.bool());
                relay.harm(harm);
                None
            }
            Fault::Kill { sender } | Fault::Reboot { sender } => {
                Some(if sender { &mut self.sender } else { host })
            }
        };
        if let Some(host) = &mut host {
            host.kill_router();
        }
        writing.join().unwrap();
        match (fault, host) {
            (Fault::Reboot { .. }, Some(host)) => host.reboot(),
            (_, Some(host)) => host.start_router(),
            _ => thread::sleep(Duration::from_millis(self.random.u64(..60))),
        }
        relay.close(false);
    }

    fn await_arrival_of(&mut self, count: u64) {
        wait_until(|| {
            self.receivers
                .iter_mut()
                .map(Receiver::drain)
                .sum::<usize>()
                >= count as usize * self.copies
        });
    }

    /// Gives how often a new connection found that unconfirmed messages had arrived.
    fn run(mut self, rounds: usize, count: u64) -> usize {
        for _ in 0..rounds {
            let mut faults = FAULTS;
            self.random.shuffle(&mut faults);
            for fault in faults {
                self.write_through(fault, count);
                // Mostly the next fault meets a link at work, and sometimes one that is recovering.
                if self.random.u8(..4) > 0 {
                    self.await_arrival_of(self.written);
                }
            }
        }
        self.await_arrival_of(self.written);
        wait_until(|| {
            self.sender
                .hub()
                .queues()
                .unwrap()
                .iter()
                .all(|queue| queue.depth == 0)
        });
        let mut arrived = Vec::<u64>::new();
        for receiver in &mut self.receivers {
            receiver.drain();
            receiver.host.hub().check().unwrap();
            arrived.extend(&receiver.numbers);
        }
        arrived.sort_unstable();
        let wanted = (0..self.written).flat_map(|number| std::iter::repeat_n(number, self.copies));
        assert!(
            wanted.eq(arrived),
            "a message is missing, or came too often"
        );
        assert_eq!(self.sender.count_in_log("stopped:"), 0);
        self.sender.hub().check().unwrap();
        let [caught_up, doubts] =
            ["already had", "no longer in doubt"].map(|text| self.sender.count_in_log(text));
        println!(
            "soak: {} messages to {} nodes, {} each, through {} faults; {caught_up} connections found unconfirmed \
             messages delivered, and {doubts} settled a doubt",
            self.written,
            self.receivers.len(),
            self.copies,
            rounds * FAULTS.len(),
        );
        caught_up + doubts
    }
}

/// `separator` joins the nodes in the sender's file.
fn run(nodes: usize, separator: &str, copies: usize) {
    for seed in trials::chosen_seeds().unwrap_or(0..1) {
        println!("seed {seed}");
        let receivers =
            Vec::from_iter(["beta", "gamma"].into_iter().take(nodes).map(Receiver::new));
        let relays = Vec::from_iter(receivers.iter().map(|receiver| receiver.relay.to_string()));
        let sender = Host::running(
            "alpha",
            "/jrn",
            &format!("{HEARTBEAT}{}", route(relays.join(separator))),
        );
        let trial = Trial {
            sender,
            receivers,
            copies,
            random: Rng::with_seed(seed),
            written: 0,
        };
        let close_calls = trial.run(if trials::is_soak() { 91 } else { 4 }, 1000);
        assert!(
            close_calls > 0,
            "no fault struck between a delivery and its confirmation"
        );
    }
}

#[test]
fn one_node_gets_each_message_once_and_in_order() {
    run(1, "", 1);
}

#[test]
fn a_primary_and_its_backup_get_each_message_once_between_them() {
    run(2, ",", 1);
}

#[test]
fn two_destinations_each_get_each_message_once() {
    run(2, "\nRemoteNode=", 2);
}
