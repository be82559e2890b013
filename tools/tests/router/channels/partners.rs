//! Who may be at the other end, and what happens when that changes.

use super::delivery::conname;
use super::manager::{Manager, dead_letter};
use crate::host::{Host, INCOMING, listener, numbers};
use crate::relay::{Harm, Relay};
use crate::site::{Site, assert_shows};

#[test]
fn sslciph_means_tls_and_channel_peers_narrows_who_may_send() {
    let [alpha, beta] = ["ALPHA", "BETA"].map(Manager::running);
    let office = Site::empty();
    office.ok(&format!(
        "iqr certificates keys alpha beta,{}",
        beta.address.ip()
    ));
    let certificate = |host| format!("Certificate={}/{host}.pem\n", office.path("keys").display());
    beta.mqsc("ALTER CHL(IN) CHLTYPE(RCVR) SSLCIPH(ANY_TLS13)");
    alpha.send_by("IN", &beta.conname());
    alpha.put_numbers("BETA", 0..3);
    alpha.fails("PING CHL(IN)", "its sender does not use TLS");
    alpha.mqsc("ALTER CHL(IN) CHLTYPE(SDR) SSLCIPH(ANY)");
    alpha.await_status(&["STATUS(RETRYING)", "the router has no certificate"]);

    beta.reload(&beta.file(&(certificate("beta") + "ChannelPeers=gamma\n")));
    alpha.reload(&alpha.file(&certificate("alpha")));
    alpha.await_status(&["alpha is not among the peers of this router's channels"]);
    beta.await_log("add the line ChannelPeers=alpha");
    assert!(beta.messages("Q").is_empty());
    beta.reload(&beta.file(&(certificate("beta") + "ChannelPeers=alpha\n")));
    beta.receives(&numbers(0..3));
    beta.await_status(&["SECPROT(TLSV13)"]);

    // Rights end at once.
    beta.reload(&format!("{}{INCOMING}", certificate("beta")));
    alpha.put_numbers("BETA", 3..4);
    alpha.await_status(&["this router serves no queue manager"]);
    beta.receives(&numbers(0..3));
}

/// Leaves messages 3 and 4 at `beta` unconfirmed, and 5 and 6 unsent. The relay is closed.
fn leave_in_doubt(alpha: &Manager, beta: &Manager) -> Relay {
    let relay = Relay::to(beta.address);
    alpha.send_by("IN", &conname(&relay));
    alpha.put_numbers("BETA", 0..3);
    alpha.await_messages("XQ", 0);
    relay.harm(Harm::LostAnswers);
    alpha.put_numbers("BETA", 3..5);
    beta.receives(&numbers(0..5));
    relay.close(true);
    relay.harm(Harm::Reset);
    alpha.await_status(&["STATUS(RETRYING)"]);
    alpha.put_numbers("BETA", 5..7);
    relay
}

fn lead_to(alpha: &Manager, conname: &str) {
    alpha.mqsc(&format!("ALTER CHL(IN) CHLTYPE(SDR) CONNAME('{conname}')"));
}

#[test]
fn a_partner_at_a_new_address_settles_the_doubt_itself() {
    let [alpha, beta] = ["ALPHA", "BETA"].map(Manager::running);
    let _relay = leave_in_doubt(&alpha, &beta);
    let (nobody, plain) = (
        listener().local_addr().unwrap(),
        Host::running("plain", "", INCOMING),
    );
    let others = [nobody, plain.address].map(|it| format!("{} ({})", it.ip(), it.port()));
    lead_to(&alpha, &format!("{}, {}", others.join(","), beta.conname()));
    alpha.await_messages("XQ", 0);
    beta.receives(&numbers(0..7));
    alpha.await_status(&[&format!("CONNAME({})", beta.conname()), "INDOUBT(NO)"]);
}

#[test]
fn another_partner_gets_messages_in_doubt_only_from_the_operator() {
    for (action, wanted) in [("BACKOUT", &[5, 6, 3, 4, 7][..]), ("COMMIT", &[5, 6, 7])] {
        let [alpha, beta, gamma] = ["ALPHA", "BETA", "GAMMA"].map(Manager::running);
        gamma.mqsc("DEF QR(BETA) RQMNAME(GAMMA)");
        let _relay = leave_in_doubt(&alpha, &beta);
        lead_to(&alpha, &gamma.conname());
        gamma.receives(&numbers(5..7));
        alpha.await_status(&["RQMNAME(GAMMA)", "INDOUBT(YES)", "DOUBTQ(RTR_D_"]);
        let shown = alpha.mqsc(&format!(
            "RESOLVE CHL(IN) ACTION({action})\nDIS CHS(IN) INDOUBT"
        ));
        assert_shows(&shown, &["2 messages that BETA/IN may have", "INDOUBT(NO)"]);
        alpha.put_numbers("BETA", 7..8);
        gamma.receives(&Vec::from_iter(wanted.iter().map(i32::to_string)));
    }
}

#[test]
fn a_former_partner_that_is_back_gets_only_what_it_lacks() {
    let [alpha, beta, gamma] = ["ALPHA", "BETA", "GAMMA"].map(Manager::running);
    gamma.mqsc("DEF QR(BETA) RQMNAME(GAMMA)");
    let _relay = leave_in_doubt(&alpha, &beta);
    lead_to(&alpha, &gamma.conname());
    gamma.receives(&numbers(5..7));
    lead_to(&alpha, &beta.conname());
    alpha.await_status(&["RQMNAME(BETA)", "STATUS(RUNNING)", "INDOUBT(NO)"]);
    alpha.put_numbers("BETA", 7..8);
    beta.receives(&[numbers(0..5), numbers(7..8)].concat());
}

#[test]
fn a_partner_that_was_made_anew_gets_nothing_until_a_reset() {
    let [alpha, mut beta] = ["ALPHA", "BETA"].map(Manager::running);
    alpha.send_by("IN", &beta.conname());
    alpha.put_numbers("BETA", 0..3);
    alpha.await_messages("XQ", 0);
    assert_shows(&alpha.mqsc("RESET CHL(IN)"), &["nothing has changed"]);
    beta.stop_router();
    beta.ok("endmqm -i BETA; dltmqm BETA");
    beta.create();
    beta.start_router();
    alpha.put_numbers("BETA", 3..5);
    alpha.await_status(&["STATUS(RETRYING)", "RESET CHANNEL('IN') goes on"]);
    assert!(beta.messages("Q").is_empty());
    alpha.mqsc("RESET CHL(IN) SEQNUM(1)");
    beta.receives(&numbers(3..5));
}

#[test]
fn a_sender_whose_router_has_a_new_name_repeats_nothing() {
    let [mut alpha, beta] = ["ALPHA", "BETA"].map(Manager::running);
    let _relay = leave_in_doubt(&alpha, &beta);
    alpha.stop_router();
    alpha.ok("sed -i s/^Node=.*/Node=renamed/ router.ini");
    lead_to(&alpha, &beta.conname());
    alpha.start_router();
    alpha.await_messages("XQ", 0);
    beta.receives(&numbers(0..7));
}

#[test]
fn a_stopped_sender_shows_its_doubt_and_can_be_resolved() {
    let [alpha, beta] = ["ALPHA", "BETA"].map(Manager::running);
    let _relay = leave_in_doubt(&alpha, &beta);
    alpha.await_status(&["STATUS(RETRYING)", "INDOUBT(YES)"]);
    alpha.fails("RESOLVE CHL(IN) ACTION(COMMIT)", "stop it first");
    let shown = alpha.mqsc("STOP CHL(IN)\nRESOLVE CHL(IN) ACTION(COMMIT)\nDIS CHS(IN) INDOUBT");
    assert_shows(&shown, &["discarded 2 messages", "INDOUBT(NO)"]);
    lead_to(&alpha, &beta.conname());
    alpha.mqsc("START CHL(IN)");
    beta.receives(&numbers(0..7));
}

#[test]
fn a_message_in_doubt_that_has_become_too_long_is_a_dead_letter() {
    let [alpha, beta, gamma] = ["ALPHA", "BETA", "GAMMA"].map(Manager::running);
    gamma.mqsc("DEF QR(BETA) RQMNAME(GAMMA)");
    alpha.mqsc("ALTER QMGR DEADQ(Q)");
    beta.mqsc("ALTER QL(Q) PUT(DISABLED)\nALTER CHL(IN) CHLTYPE(RCVR) MRRTY(999999999)");
    let relay = Relay::to(beta.address);
    alpha.send_by("IN", &conname(&relay));
    alpha.put_numbers("BETA", 10..11);
    alpha.await_status(&["STATUS(PAUSED)"]);
    relay.close(true);
    relay.harm(Harm::Reset);
    alpha.await_status(&["STATUS(RETRYING)"]);
    lead_to(&alpha, &gamma.conname());
    alpha.await_status(&["RQMNAME(GAMMA)", "DOUBTQ(RTR_D_"]);
    beta.mqsc("ALTER CHL(IN) CHLTYPE(RCVR) MAXMSGL(1)\nALTER QL(Q) PUT(ENABLED)");
    lead_to(&alpha, &beta.conname());
    assert_eq!(
        dead_letter(&alpha.await_messages("Q", 1)[0]),
        (2218, "Q", "10")
    );
    alpha.put_numbers("BETA", 0..1);
    beta.receives(&numbers(0..1));
}
