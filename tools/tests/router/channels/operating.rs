//! Starting, stopping and asking, and which router is in charge.

use std::fs;

use super::manager::{Manager, SERVING};
use crate::host::{listener, numbers};
use crate::site::{assert_shows, wait_until};

#[test]
fn a_sender_is_started_stopped_and_pinged_with_or_without_a_router() {
    let (mut alpha, beta) = (Manager::new("ALPHA"), Manager::running("BETA"));
    let no_router = "no router serves the channels of ALPHA";
    alpha.fails("DIS CHS(*)", no_router);
    let shown = alpha.send_by("OUT", &beta.conname());
    assert_shows(&shown, &["AMQ8018I", no_router]);
    alpha.fails("PING CHL(OUT)", no_router);
    alpha.await_status(&["STATUS(INACTIVE)"]);
    alpha.put_numbers("BETA", 0..2);

    alpha.start_router();
    let undefined = "queue manager BETA has no channel OUT";
    alpha.fails("PING CHL(OUT)", undefined);
    alpha.await_status(&["STATUS(RETRYING)", undefined, "XQMSGSA(2)"]);
    beta.mqsc("DEF CHL(OUT) CHLTYPE(RCVR)");
    assert_shows(
        &alpha.mqsc("PING CHL(OUT) DATALEN(99)"),
        &["AMQ8020I", "BETA has answered"],
    );
    beta.receives(&numbers(0..2));

    // It has let go of its queue on return, and stays stopped.
    alpha.mqsc("STOP CHL(OUT) MODE(FORCE)\nCLEAR QL(XQ)\nALTER QL(XQ) GET(DISABLED)");
    alpha.put_numbers("BETA", 2..4);
    alpha.kill_router();
    alpha.start_router();
    let shown = alpha.mqsc("DIS CHS(O*) XMITQ(XQ) XQMSGSA WHERE(STATUS NE RUNNING)");
    assert_shows(&shown, &["AMQ8417I", "STATUS(STOPPED)", "XQMSGSA(2)"]);
    alpha.fails("DIS CHS(O*) XMITQ(OTHER)", "AMQ8420I");
    alpha.mqsc("START CHL(OUT)");
    beta.receives(&numbers(0..4));

    // A channel of the same name is another channel.
    alpha.mqsc("DELETE CHL(OUT)\nDEF CHL(OUT) CHLTYPE(SDR) XMITQ(XQ) CONNAME(LOCALHOST)");
    alpha.fails("DIS CHS(OUT)", "AMQ8420I");
}

#[test]
fn a_stopped_receiver_or_an_ended_queue_manager_takes_nothing() {
    let [alpha, beta] = ["ALPHA", "BETA"].map(Manager::running);
    alpha.send_by("IN", &beta.conname());
    beta.await_status(&["STATUS(RUNNING)"]);
    assert_shows(
        &beta.mqsc("STOP CHL(IN)\nDIS CHS(IN)"),
        &["STATUS(STOPPED)"],
    );
    alpha.put_numbers("BETA", 0..3);
    alpha.await_status(&["STATUS(RETRYING)", "channel IN is stopped at BETA"]);
    beta.ok("endmqm -i BETA");
    alpha.fails("PING CHL(IN)", "queue manager BETA has been ended");
    assert!(beta.messages("Q").is_empty());

    alpha.ok("endmqm -i ALPHA");
    alpha.await_log("does not run: queue manager ALPHA has been ended");
    beta.ok("strmqm BETA");
    beta.mqsc("START CHL(IN)");
    alpha.ok("strmqm ALPHA");
    beta.receives(&numbers(0..3));
}

#[test]
fn a_triggered_sender_needs_no_start_and_has_its_queue_alone() {
    let [alpha, beta] = ["ALPHA", "BETA"].map(Manager::running);
    beta.mqsc("DEF CHL(OUT) CHLTYPE(RCVR)");
    let sender = format!("CHLTYPE(SVR) XMITQ(XQ) CONNAME('{}')", beta.conname());
    alpha.mqsc(&format!(
        "DEF QL(XQ) USAGE(XMITQ) TRIGGER INITQ(SYSTEM.CHANNEL.INITQ) TRIGDATA(OUT)
         DEF CHL(ANOTHER) {sender}\nDEF CHL(OUT) {sender}"
    ));
    alpha.put_numbers("BETA", 0..3);
    beta.receives(&numbers(0..3));
    alpha.fails("DIS CHS(ANOTHER)", "AMQ8420I");
    assert_shows(
        &alpha.mqsc("START CHL(ANOTHER)"),
        &["XQ is in use by channel OUT"],
    );
    let shown = alpha.mqsc("STOP CHL(ANOTHER) STATUS(INACTIVE)\nSTOP CHL(OUT)\nDIS QL(XQ) IPPROCS");
    assert_shows(&shown, &["IPPROCS(0)"]);
}

#[test]
fn commands_that_cannot_work_say_why() {
    let alpha = Manager::new("ALPHA");
    alpha.mqsc("DEF QL(XQ) USAGE(XMITQ)\nDEF CHL(CLIENTS) CHLTYPE(SVRCONN)");
    for (attributes, complaint) in [
        (
            "XMITQ(XQ) CONNAME('beta(99999)')",
            "'99999' is not a number from 1 to 65535",
        ),
        ("XMITQ(XQ) CONNAME('beta,')", "is not host(port)"),
        ("XMITQ(XQ)", "it has no CONNAME"),
        (
            "XMITQ(Q) CONNAME(BETA)",
            "Q is not a local queue with USAGE(XMITQ)",
        ),
        ("XMITQ(NONE) CONNAME(BETA)", "its XMITQ NONE is not defined"),
    ] {
        let script = format!("DEF CHL(OUT) CHLTYPE(SVR) {attributes} REPLACE\nSTART CHL(OUT)");
        alpha.fails(&script, complaint);
    }
    for (command, complaint) in [
        ("DIS CHS(OUT)", "AMQ8420I"),
        ("START CHL(NONE)", "AMQ8147E"),
        ("START CHL(CLIENTS)", "SVRCONN channels do not run here"),
        ("PING CHL(IN)", "is for the sending end"),
        ("STOP CHL(IN) CONNAME(BETA)", "for all of its partners"),
        ("RESET CHL(OUT) SEQNUM(ONE)", "SEQNUM takes a number"),
        ("RESOLVE CHL(OUT)", "needs ACTION"),
    ] {
        alpha.fails(command, complaint);
    }
    alpha.refuses(20, "runmqlsr -m NONE", "NONE");
    alpha.refuses(20, "runmqlsr -m ALPHA -t lu62", "tcp");
    fs::write(alpha.path("bad.ini"), "[GLOBAL]\nChannelPeers=beta\n").unwrap();
    alpha.refuses(
        1,
        "rtrdbs bad.ini",
        "ChannelPeers needs a QueueManager line",
    );
    assert_shows(
        &alpha.ok("rtrdbs router.ini"),
        &["Channels of queue manager ALPHA"],
    );
}

#[test]
fn one_router_is_in_charge_and_the_next_takes_over() {
    let (mut alpha, beta) = (Manager::new("ALPHA"), Manager::running("BETA"));
    let address = listener().local_addr().unwrap();
    let (ip, port) = (address.ip(), address.port());
    let command = format!("runmqlsr -m ALPHA -t TCP -i {ip} -p {port}");
    let first = alpha.start(&format!("{command} 2>first.log"));
    alpha.send_by("IN2", &beta.conname());
    beta.mqsc("DEF CHL(IN2) CHLTYPE(RCVR)");
    alpha.await_status(&["STATUS(RUNNING)"]);
    alpha.refuses(20, &command, "another router serves the channels of ALPHA");

    alpha.0.start_router();
    alpha.await_log("not serving the channels of ALPHA: another router does");
    beta.send_by("IN", &alpha.conname());
    beta.fails("PING CHL(IN)", "another router does");
    drop(first);
    wait_until(|| alpha.count_in_log(SERVING) > 0);
    beta.mqsc("PING CHL(IN)");
}
