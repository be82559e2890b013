//! Ends a process after each store that a change of several steps makes, one run for each.

use super::group::{
    Address, Confirmation, Gateway, Group, GroupId, QueueKind, Wanted, WantedQueue, forward_stored,
};
use super::inbox::Inbox;
use super::letter::{Envelope, Keeping, Letter, Verdict};
use super::mode::Mode;
use super::post::Post;
use super::tables::Status;
use super::tables::symbols::{PDEL_MODE_AK_CONF, PDEL_MODE_WF_SAF};
use crate::hub::{Hub, Location, Outgoing, Select};
use crate::region::death;

const BUS: u16 = 1;
const THREADS: u64 = 8;
const REPLIES: Address = Address { group: 1, queue: 1 };

fn post(location: &Location, group: u16) -> Post {
    let home = Group::attach_or_create(location, GroupId { bus: BUS, group }).unwrap();
    Post::new(location.clone(), home)
}

/// Queues 1 and 2, which the hub calls A and B.
fn define(group: &Group) {
    let queue = |(name, number): (&str, u16)| WantedQueue {
        name: name.into(),
        number,
        kind: QueueKind::Primary,
        owner: 0,
        confirmation: Confirmation::Implicit,
        permanently_active: true,
        max_messages: 0,
        max_bytes: 0,
    };
    let queues = [("A", 1), ("B", 2)].map(queue).into();
    group
        .define(&Wanted {
            queues,
            ..Wanted::default()
        })
        .unwrap();
}

fn send(post: &mut Post, id: u64, target: Address, mode: i32) -> Verdict {
    let envelope = Envelope {
        id,
        mode: Mode::new(mode as u8, 0).unwrap(),
        report_queue: REPLIES.queue,
        ..Envelope::notice(REPLIES, target, 0)
    };
    post.dispatch(&Letter::new(envelope, b"coil")).unwrap()
}

fn ids_on(hub: &Hub, queue: &str) -> Vec<u64> {
    let mut browser = hub.browser(queue).unwrap();
    let messages = std::iter::from_fn(|| browser.next_message().unwrap());
    messages
        .map(|message| Letter::of(&message, REPLIES).envelope.id)
        .collect()
}

/// `trial` gets a number of stores, and tells whether its child died of it.
fn at_every_store(trial: fn(&Location, u64) -> bool) {
    let sweep = |first: u64| {
        let survives = |&stores: &u64| {
            let (_folder, location) = Location::scratch();
            let died = std::panic::catch_unwind(|| trial(&location, stores));
            !died.unwrap_or_else(|_| panic!("after a death at store {stores}"))
        };
        let needed = (first..).step_by(THREADS as usize).find(survives);
        assert!(needed >= Some(THREADS), "the change made hardly any stores");
    };
    std::thread::scope(|scope| {
        for first in 0..THREADS {
            scope.spawn(move || sweep(first));
        }
    });
}

#[test]
fn stored_messages_are_forwarded_once_and_in_order() {
    at_every_store(|location, stores| {
        let (mut sender, target) = (post(location, 1), Address { group: 2, queue: 2 });
        for id in [7, 3] {
            assert_eq!(
                send(&mut sender, id, target, PDEL_MODE_WF_SAF).delivery,
                Status::STORED
            );
        }
        let receiver = post(location, 2).home;
        define(&receiver);
        let died = death::strikes_in_child(|| {
            let mut post = post(location, 1);
            post.route(target).unwrap();
            death::after(stores);
            assert_eq!(post.forward_all().unwrap().messages, 2);
        });
        if stores % 2 == 0 {
            assert_eq!(
                send(&mut sender, 5, target, PDEL_MODE_WF_SAF).delivery,
                Status::ENQUEUED
            );
        } else {
            // The next batch is longer than the one that may have arrived.
            let envelope = Envelope {
                id: 5,
                ..Envelope::notice(REPLIES, target, 0)
            };
            let store = sender.home.hub.writer("SAF_2_2").unwrap();
            Letter::new(envelope, b"late")
                .write(&store, Keeping::Journaled)
                .unwrap();
            forward_stored(location, BUS).unwrap();
        }
        assert_eq!(ids_on(&receiver.hub, "B"), [7, 3, 5]);
        assert_eq!(ids_on(&sender.home.hub, "SAF_2_2"), []);
        died
    });
}

#[test]
fn a_confirmation_is_reported_exactly_if_it_removed_its_message() {
    at_every_store(|location, stores| {
        let mut sender = post(location, 1);
        define(&sender.home);
        let target = sender.home.address(2);
        assert_eq!(
            send(&mut sender, 7, target, PDEL_MODE_AK_CONF).delivery,
            Status::ENQUEUED
        );
        let died = death::strikes_in_child(|| {
            let mut post = post(location, 1);
            let mut inbox =
                Inbox::permanent(&post.home, &post.home.queue(2).unwrap().unwrap()).unwrap();
            let message = inbox.reader.read(&Select::FIRST).unwrap().unwrap();
            inbox.unconfirmed.add(
                Letter::of(&message, target).envelope,
                message.header.sequence,
            );
            post.route(REPLIES).unwrap();
            death::after(stores);
            inbox.confirm_implicitly(&mut post).unwrap();
        });
        // Looking at B first settles the dead reader's commit, one way or the other.
        let [messages, reports] = ["B", "A"].map(|queue| ids_on(&sender.home.hub, queue));
        assert_eq!([&reports[..], &messages].concat(), [7]);
        assert!(died || messages.is_empty());
        died
    });
}

#[test]
fn a_queue_that_is_defined_in_the_middle_of_an_arriving_batch_gets_it_in_order() {
    let (_folder, location) = Location::scratch();
    let receiver = post(&location, 2).home;
    let mut gateway = Gateway::new(location.clone(), receiver.clone());
    let mut transaction = receiver.hub.transaction();
    for id in [1, 2] {
        let envelope = Envelope {
            id,
            mode: Mode::new(PDEL_MODE_WF_SAF as u8, 0).unwrap(),
            ..Envelope::notice(REPLIES, receiver.address(2), 0)
        };
        let stage = |message: &Outgoing<'_>| gateway.stage(&mut transaction, message);
        Letter::new(envelope, b"coil")
            .outgoing(Keeping::Journaled, stage)
            .unwrap();
        define(&receiver);
    }
    transaction.commit().unwrap();
    gateway.tidy();
    assert_eq!(ids_on(&receiver.hub, "B"), [1, 2]);
}
