//! `tcpiqrstat`, `dmprtr`, `lstrtr` and the log.

use serde_json::Value;

use crate::host::{Host, INCOMING, route};
use crate::site::{assert_shows, wait_until};

#[test]
fn the_screens_show_links_that_are_up_and_down() {
    let (mut alpha, gone) = (Host::new("alpha", ""), Host::new("gone", ""));
    let beta = Host::running(
        "beta",
        "",
        &format!("{INCOMING}{}", route(&alpha).replace("=Q", "=BACK")),
    );
    beta.ok("iqu /add=back");
    alpha.ok("iqu /add=back; iqu /add=stuck; qit /id=stuck x; iqu /add=tickets");
    let stuck = format!("QueueName=STUCK\nRemoteNode={gone}\nQueueName=TICKETS\n");
    alpha.configure(&format!(
        "[INCOMING]\nQueueName=BACK\n{}{stuck}",
        route(&beta)
    ));
    alpha.refuses(1, "dmprtr router", "is the router running?");
    alpha.start_router();
    alpha.write("Q", 0..47);
    beta.write("BACK", 0..2);
    wait_until(|| {
        alpha.node(0, 0)["messages"] == 47
            && alpha.status()["incoming"][0]["peers"][0]["messages"] == 2
    });
    alpha.await_log("retry=60s");
    let [up, down] = [&beta, &gone].map(|host| host.address.ip().to_string());

    let links = alpha.ok("dmprtr router");
    assert_shows(
        &links,
        &[
            "Log Node Flags DEC Node DECnet Obj Rem. Link Uptime In Seq# Out Seq#",
            &format!("{up} AM BETA {} 0 00:0", beta.address.port()),
            " 2 47",
        ],
    );
    assert_shows(
        &links,
        &[
            &format!("{down} DTM ** No link, retry at:"),
            "RTR Mids [ Buffers ]",
            "ROUTER 2 001 003 0001 00001 00000",
            " 49 Size of output buffers: 262144",
        ],
    );

    assert_shows(
        &alpha.ok("RTRDEF=router lstrtr"),
        &[
            "MESSAGE DESTINATION TIME SENT NODE COUNTER DD HH:MM:SS STATUS",
            &format!("Q {up} 47"),
            &format!("A STUCK {down} 0 UP TICKETS 0 L"),
            "MESSAGE SENDING TIME RECVD NODE COUNTER DD HH:MM:SS STATUS BACK BETA 2",
        ],
    );

    let command = format!("tcpiqrstat {} {}", alpha.address.ip(), alpha.address.port());
    assert_shows(
        &beta.ok(&command),
        &[
            "TCPIQR ROUTER on ALPHA::",
            &format!("Q {beta} Q up 47 0"),
            &format!("STUCK {gone} STUCK down 0 1 cannot connect: Connection refused"),
            "next try at",
            "Polled",
            "TICKETS",
            "Incoming",
            "BETA up 2 2",
        ],
    );
    let json: Value = serde_json::from_str(&beta.ok(&format!("{command} /json"))).unwrap();
    let node = &json["routes"][1]["destinations"][0]["nodes"][0];
    assert!(node["retry_at"].as_f64() > json["time"].as_f64());
    assert_eq!(
        (&json["routes"][1]["depth"], &node["state"]),
        (&1.into(), &"down".into())
    );

    for line in alpha.log().lines().chain(beta.log().lines()) {
        assert_shows(line, &["route=", " peer=", " retry=", " cause=\""]);
    }
}

#[test]
fn what_a_peer_says_stays_text() {
    let impostor = crate::host::listener();
    let alpha = Host::running(
        "alpha",
        "",
        &route(impostor.local_addr().unwrap()).replace("30ms", "1"),
    );
    let text = "\x1b[2J\u{9b}\"\nforged";
    let refusal = [&[1, text.len() as u8, 0], text.as_bytes()].concat();
    let mut socket = impostor.accept().unwrap().0;
    std::io::Write::write_all(
        &mut socket,
        &crate::wire::frame(crate::wire::REFUSED, &refusal),
    )
    .unwrap();
    alpha.await_log("cause=\"refused: \\x1b[2J\\xc2\\x9b'\\x0aforged\"\n");
    let (ip, port) = (alpha.address.ip(), alpha.address.port());
    let shown = alpha.ok(&format!("tcpiqrstat {ip} {port}; lstrtr router /json"));
    assert!(
        shown.contains("forged")
            && !shown.contains(['\x1b', '\u{9b}'])
            && !shown.contains("\nforged")
    );
}
