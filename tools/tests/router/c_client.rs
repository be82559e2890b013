//! The one-file client, built as strict C89 with nothing of IQR's linked in.

use std::fs;

use crate::host::{Host, INCOMING, POLLED, listener, numbers};
use crate::relay::{Harm, Relay};
use crate::site::{Site, wait_until};

fn machine_with(program: &str, silence: u32) -> Site {
    let (site, top) = (Site::empty(), concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    let options = format!(
        "-std=c89 -pedantic -Wall -Wextra -Werror -g -DIQR_REMOTE_SILENCE={silence} -fsanitize=undefined -fno-sanitize-recover"
    );
    site.ok(&format!(
        "cc {options} -I'{top}/client' '{top}/{program}' '{top}/client/iqr_remote.c' -o bin/client"
    ));
    site
}

#[test]
fn a_feed_and_a_drain_get_each_line_across_once_through_faults() {
    let vax = machine_with("examples-c/cutover/ferry.c", 60);
    let mut beta = Host::running("beta", "/jrn", &format!("{INCOMING}{POLLED}"));
    let (relay, lines) = (Relay::to(beta.address), numbers(0..600));
    let place = format!(
        "{} {} q vax1 orders",
        relay.address.ip(),
        relay.address.port()
    );
    fs::write(vax.path("in"), lines.join("\n") + "\n").unwrap();

    for (command, is_feed) in [
        (format!("client feed {place} in"), true),
        (format!("client drain {place} out"), false),
    ] {
        let mut client = vax.start(&command);
        for step in 1..12 {
            let moved = |beta: &Host| {
                if is_feed {
                    beta.depth("Q")
                } else {
                    600 - beta.depth("Q")
                }
            };
            wait_until(|| moved(&beta) >= step * 40);
            match step % 4 {
                0 => beta.reboot(),
                1 => relay.harm(Harm::FlippedBit),
                2 if is_feed => {
                    drop(client);
                    client = vax.start(&command);
                }
                _ => {
                    relay.harm(Harm::LostAnswers);
                    std::thread::sleep(std::time::Duration::from_millis(20));
                    relay.harm(Harm::Reset);
                }
            }
        }
        assert!(client.0.wait().unwrap().success());
        assert_eq!(beta.texts("Q"), if is_feed { &lines[..] } else { &[] });
    }
    assert_eq!(
        fs::read(vax.path("out")).unwrap(),
        fs::read(vax.path("in")).unwrap()
    );

    // Another file on the same stream is sent whole, and the same one is not sent again.
    let script = format!("seq 1 5 >in; client feed {place} in; client feed {place} in");
    assert!(
        vax.run(0, &script)
            .1
            .contains("the first 5 lines have crossed already")
    );
    assert_eq!(beta.texts("Q"), numbers(1..6));
}

#[test]
fn each_call_gives_its_statuses() {
    let vax = machine_with("tools/tests/router/files/statuses.c", 60);
    let beta = Host::running(
        "beta",
        "/cntmax=2 /lngmax=100000",
        &format!("{INCOMING}{POLLED}"),
    );
    let gone = Host::new("gone", "");
    let [there, nowhere] =
        [&beta, &gone].map(|host| format!("{} {}", host.address.ip(), host.address.port()));
    assert_eq!(vax.ok(&format!("client {there} {nowhere}")), "done\n");
}

#[test]
fn a_silent_router_is_given_up_even_under_a_timer() {
    let vax = machine_with("tools/tests/router/files/silence.c", 2);
    // One takes connections and says nothing. The other's backlog is full, so it drops them.
    let (mute, deaf) = (listener(), listener());
    socket2::SockRef::from(&deaf).listen(0).unwrap();
    let _first = std::net::TcpStream::connect(deaf.local_addr().unwrap()).unwrap();
    for address in [&mute, &deaf].map(|listener| listener.local_addr().unwrap()) {
        let said = vax.ok(&format!(
            "timeout 50 client {} {}",
            address.ip(),
            address.port()
        ));
        assert_eq!(said, "10 cannot reach the router: Connection timed out\n");
    }
}
