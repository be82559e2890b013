//! What becomes of the messages.

use iqr::hub::{Hub, Outgoing, Select, Timestamp};

use super::manager::{Manager, addressed, dead_letter};
use crate::host::numbers;
use crate::relay::{Harm, Relay};
use crate::site::{assert_shows, wait_until};

const DEAD_LETTERS: &str = "DEF QL(DEAD)\nALTER QMGR DEADQ(DEAD)";

pub fn conname(relay: &Relay) -> String {
    format!("{}({})", relay.address.ip(), relay.address.port())
}

#[test]
fn messages_cross_a_middle_queue_manager_in_order_and_keep_what_they_are() {
    let [first, middle, last] = ["First.QM", "MIDDLE", "LAST"].map(Manager::running);
    last.mqsc("DEF QL(JOURNALED) DEFPSIST(YES)");
    // The longest name, in mixed case.
    let channel = "'First.to.Middle.0123'";
    middle.mqsc(&format!(
        "DEF CHL({channel}) CHLTYPE(RCVR)\nDEF QR(LAST) RQMNAME(LAST) XMITQ(XQ)"
    ));
    middle.send_by("IN2", &last.conname());
    last.mqsc("DEF CHL(IN2) CHLTYPE(RQSTR) CONNAME(UNUSED)");
    first.send_by(channel, &middle.conname());
    first.put_numbers("LAST", 0..3000);

    let (body, expires) = (addressed("JOURNALED", "LAST", "brief"), u64::MAX / 4);
    let mut brief = Outgoing::new(&body);
    brief.properties.expires = Some(Timestamp(expires));
    first.hub().writer("XQ").unwrap().write(&brief).unwrap();
    last.receives(&numbers(0..3000));
    assert!(last.messages("Q").iter().all(|it| it.header.durable));
    let brief = &last.await_messages("JOURNALED", 1)[0];
    assert!(!brief.header.durable);
    assert_eq!(brief.properties().expires, Some(Timestamp(expires)));

    first.await_status(&["RQMNAME(MIDDLE)", "MSGS(3001)", "XQMSGSA(0)"]);
    middle.await_status(&["CHANNEL(First.to.Middle.0123)", "RQMNAME(First.QM)"]);
    let screen = middle.ok(&format!("tcpiqrstat {}", middle.address));
    assert_shows(&screen, &["mq:IN2", "mq:First.to.Middle.0123"]);
    assert!(!screen.contains("MISSING"));
}

#[test]
fn deaths_of_either_router_lose_and_repeat_nothing() {
    const STEP: u64 = 1500;
    let [mut alpha, mut beta] = ["ALPHA", "BETA"].map(Manager::running);
    let relay = Relay::to(beta.address);
    alpha.send_by("OUT", &conname(&relay));
    beta.mqsc("DEF CHL(OUT) CHLTYPE(RCVR)");
    for round in 0..4 {
        let start = 3 * round * STEP;
        alpha.put_numbers("BETA", start..start + STEP);
        alpha.await_messages("XQ", 0);
        // These arrive unconfirmed, and the next ones are on their way at the death.
        relay.harm(Harm::LostAnswers);
        alpha.put_numbers("BETA", start + STEP..start + 2 * STEP);
        beta.await_messages("Q", start + 2 * STEP);
        alpha.put_numbers("BETA", start + 2 * STEP..start + 3 * STEP);
        let victim = if round % 2 == 0 {
            &mut alpha
        } else {
            &mut beta
        };
        victim.kill_router();
        if round >= 2 {
            Hub::remove_region(&victim.location(), victim.name).unwrap();
        }
        victim.start_router();
        relay.harm(Harm::Reset);
    }
    alpha.await_messages("XQ", 0);
    beta.receives(&numbers(0..12 * STEP));
    assert!(alpha.count_in_log("the peer already had") >= 4);
}

#[test]
fn what_cannot_be_delivered_waits_until_there_is_a_dead_letter_queue() {
    let [alpha, beta] = ["ALPHA", "BETA"].map(Manager::running);
    beta.mqsc("DEF QL(SMALL) MAXMSGL(3)");
    alpha.send_by("IN", &beta.conname());
    let bodies = [
        addressed("Q", "BETA", "0"),
        addressed("MISSING", "BETA", "lost"),
        addressed("Q", "BETA", "1"),
        addressed("Q", "NOWHERE", "astray"),
        addressed("SMALL", "BETA", "long"),
        b"no header".to_vec(),
        addressed("Q", "BETA", "2"),
    ];
    alpha.put(bodies, true);
    let cause = "not delivered to MISSING at BETA: MQRC_UNKNOWN_OBJECT_NAME (2085)";
    alpha.await_status(&["STATUS(PAUSED)", cause, "no DEADQ"]);
    beta.mqsc(&format!(
        "ALTER CHL(IN) CHLTYPE(RCVR) USEDLQ(NO)\n{DEAD_LETTERS}"
    ));
    beta.await_status(&["STATUS(PAUSED)", cause, "USEDLQ(NO)"]);
    beta.receives(&numbers(0..1));
    assert!(beta.messages("DEAD").is_empty());

    beta.mqsc("ALTER CHL(IN) CHLTYPE(RCVR) USEDLQ(YES)");
    beta.receives(&numbers(0..3));
    assert_eq!(
        Vec::from_iter(beta.messages("DEAD").iter().map(dead_letter)),
        [
            (2085, "MISSING", "lost"),
            (2087, "Q", "astray"),
            (2030, "SMALL", "long"),
            (271, "", "no header"),
        ]
    );
    beta.await_status(&["STATUS(RUNNING)", "DEADMSGS(4)"]);
}

#[test]
fn a_full_or_inhibited_queue_is_tried_again_for_as_long_as_the_receiver_says() {
    let [alpha, beta] = ["ALPHA", "BETA"].map(Manager::running);
    beta.mqsc(DEAD_LETTERS);
    beta.mqsc(
        "ALTER QL(Q) MAXDEPTH(2)\nALTER CHL(IN) CHLTYPE(RCVR) MRRTY(999999999) MRTMR(999999999)",
    );
    alpha.send_by("IN", &beta.conname());
    alpha.put_numbers("BETA", 0..5);
    alpha.await_status(&["STATUS(PAUSED)", "MQRC_Q_FULL"]);
    {
        let mut reader = beta.hub().reader("Q").unwrap();
        let first = reader.read(&Select::FIRST).unwrap().unwrap();
        reader.acknowledge(first.header.sequence).unwrap();
    }
    beta.receives(&numbers(1..3));
    assert!(beta.messages("DEAD").is_empty());

    beta.mqsc("ALTER CHL(IN) CHLTYPE(RCVR) MRRTY(2) MRTMR(20)");
    beta.await_messages("DEAD", 2);
    beta.mqsc("ALTER QL(Q) MAXDEPTH(9) PUT(DISABLED)");
    alpha.put_numbers("BETA", 5..6);
    assert_eq!(
        Vec::from_iter(beta.await_messages("DEAD", 3).iter().map(dead_letter)),
        [(2053, "Q", "3"), (2053, "Q", "4"), (2051, "Q", "5")]
    );
}

#[test]
fn a_message_over_either_maxmsgl_is_a_dead_letter_of_its_sender() {
    let [alpha, beta] = ["ALPHA", "BETA"].map(Manager::running);
    beta.mqsc("ALTER CHL(IN) CHLTYPE(RCVR) MAXMSGL(2)");
    alpha.send_by("IN", &beta.conname());
    alpha.put_numbers("BETA", 98..102);
    alpha.put_numbers("BETA", 7..8);
    alpha.await_status(&[
        "STATUS(RETRYING)",
        "longer than the MAXMSGL",
        "no DEADQ",
        "XQMSGSA(3)",
    ]);
    alpha.mqsc(&format!("{DEAD_LETTERS}\nSTART CHL(IN)"));
    beta.receives(&["98", "99", "7"].map(String::from));

    alpha.mqsc("ALTER CHL(IN) CHLTYPE(SDR) MAXMSGL(1)\nSTART CHL(IN)");
    alpha.put_numbers("BETA", 10..11);
    assert_eq!(
        Vec::from_iter(alpha.await_messages("DEAD", 3).iter().map(dead_letter)),
        [(2218, "Q", "100"), (2218, "Q", "101"), (2218, "Q", "10")]
    );
    wait_until(|| alpha.messages("XQ").is_empty());
}

#[test]
fn a_message_that_is_to_return_to_its_sender_waits_until_it_can() {
    const DISCARD_AND_REPORT_IN_FULL: u32 = 0x0F00_0000;
    let [alpha, beta] = ["ALPHA", "BETA"].map(Manager::running);
    beta.mqsc("ALTER QL(Q) MAXDEPTH(2)");
    alpha.send_by("IN", &beta.conname());
    let returning = |body: &String| {
        let mut message = addressed("MISSING", "BETA", body);
        message[112..116].copy_from_slice(&DISCARD_AND_REPORT_IN_FULL.to_le_bytes());
        // Its ReplyToQ.
        message[204] = b'Q';
        message
    };
    alpha.put(numbers(0..5).iter().map(returning), true);
    alpha.await_status(&["STATUS(PAUSED)"]);
    beta.mqsc("ALTER QL(Q) MAXDEPTH(9)");
    beta.receives(&numbers(0..5));
}
