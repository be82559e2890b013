//! `cmlqueued` and `iqr recio`.

use std::net::SocketAddr;
use std::ops::Deref;
use std::time::Duration;
use std::{fs, thread};

use iqr::recio::{OpenString, RecordStream};
use iqr::service::Fault;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::host::{Host, INCOMING, listener};
use crate::relay::{Harm, Relay};
use crate::site::{Running, Site, assert_shows, wait_until};
use crate::wire::{self, Peer};

/// For the usual commands.
const HUB: &str = "export IQR_QQQQ=root IQRHUB=CMLQUEUE;";
const DECLINED: u8 = 10;

struct Server {
    /// Before the site, so that it is killed before its folder goes.
    process: Option<Running>,
    site: Site,
    address: SocketAddr,
}

impl Server {
    fn new(options: &str) -> Self {
        let mut server = Self {
            process: None,
            site: Site::in_memory(),
            address: listener().local_addr().unwrap(),
        };
        server.ok("mkdir root");
        server.restart(options);
        server
    }

    /// As after a power cut.
    fn restart(&mut self, options: &str) {
        self.process = None;
        self.ok("rm -f log regions/*");
        let (host, port) = (self.address.ip(), self.address.port());
        let command = format!("cmlqueued -h {host} -p {port} -r root {options} 2>log");
        self.process = Some(self.start(&command));
        wait_until(|| self.log().contains("started as"));
    }

    fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap_or_default()
    }

    /// `call` is an open string's start.
    fn recio(&self, call: &str, rest: &str) -> String {
        let (host, port) = (self.address.ip(), self.address.port());
        format!("iqr recio '{call}, host={host}, port={port})' {rest}")
    }

    fn open(&self, call: &str) -> RecordStream {
        let (host, port) = (self.address.ip(), self.address.port());
        let open = OpenString::parse(&format!("{call}, host={host}, port={port})"));
        RecordStream::open(&open.unwrap()).unwrap()
    }

    #[track_caller]
    fn put(&self, records: &str) {
        self.ok(&self.recio("enqueue (q", records));
    }

    #[track_caller]
    fn take(&self, action: &str, rest: &str) -> String {
        let printed = self.ok(&self.recio(&format!("dequeue (q, empty_queue={action}"), rest));
        printed.replace('\n', " ")
    }
}

impl Deref for Server {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.site
    }
}

#[test]
fn each_flag_of_the_manual_works() {
    let site = Site::in_memory();
    let flags = [
        "-h, --host",
        "-p, --port",
        "60070",
        "-r, --root",
        "-l, --log-file-mask",
        "-b, --buffer-size",
        "131072",
        "-v, --verbose",
        "-?, --help",
        "--usage",
    ];
    assert_shows(&site.ok("cmlqueued '-?'"), &flags);
    assert_shows(&site.ok("iqr cmlqueued --help"), &flags);
    assert_shows(
        &site.ok("cmlqueued --usage"),
        &["[-h|--host=HOST]", "[-v|--verbose]", "[--usage]"],
    );
    site.refuses(2, "cmlqueued --root=absent", "not an existing directory");
    site.refuses(2, "cmlqueued --buffer-size=0", "from 1 to 100M");
    site.refuses(2, "cmlqueued --port=65536", "from 1 to 65535");
    site.refuses(
        1,
        "cmlqueued --log-file-mask=absent/log",
        "cannot write absent/log",
    );

    let address = listener().local_addr().unwrap();
    let (host, port) = (address.ip(), address.port());
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let flags = format!("--host={host} --port={port} --log-file-mask=%s.%d.100%% --verbose");
        let mut server = site.start(&format!("cmlqueued {flags}"));
        let path = site.path(format!("cmlqueued.{}.100%", server.0.id()));
        let log = || fs::read_to_string(&path).unwrap_or_default();
        wait_until(|| log().contains("started as"));
        site.refuses(
            1,
            &format!("cmlqueued -h {host} -p {port}"),
            "cannot listen on port",
        );
        let call = format!("dequeue(q,host={host},port={port},empty_action=block,patience=0)");
        let mut reader = site.start(&format!("iqr recio '{call}' 2>/dev/null"));
        wait_until(|| log().contains("connected"));
        kill(Pid::from_raw(server.0.id() as i32), signal).unwrap();
        assert!(server.0.wait().unwrap().success());
        assert_eq!(reader.0.wait().unwrap().code(), Some(1));
        assert_shows(&log(), &["route=q", "closed", "stopped"]);
    }
    assert!(site.path("CMLQUEUE/manifest").exists());
}

#[test]
fn a_restart_replays_what_every_reader_has_had_and_keeps_its_place() {
    let mut server = Server::new("");
    let waiting = server.recio("dequeue(q, empty_action=restart", "-n 2 >first");
    let mut reader = server.start(&waiting);
    wait_until(|| server.ok(&format!("{HUB} iqr list")).contains("q/history"));
    server.put("a");
    assert!(reader.0.wait().unwrap().success());
    assert_eq!(server.ok("cat first"), "a\na\n");
    server.put("b c");
    assert_eq!(server.take("eof", ""), "b c ");
    server.refuses(4, &server.recio("dequeue(q", ""), "no record");
    assert_eq!(server.take("zerolength", ""), " ");
    assert_eq!(server.take("zerolength", "-n 2"), "  ");
    assert_eq!(server.take("restart", "-n 4"), "a b c a ");
    // It comes behind those that the restart has put back.
    server.put("d");
    server.restart("");
    assert_eq!(server.take("eof", ""), "b c d ");
    server.restart("");
    server.refuses(4, &server.recio("dequeue(q", ""), "no record");
    assert_eq!(server.take("restart", "-n 5"), "a b c d a ");
}

#[test]
fn the_history_has_the_bound_that_the_operator_gives() {
    let mut server = Server::new("--history-records 3");
    server.put("1 2 3 4 5");
    assert_eq!(server.take("restart", "-n 11"), "1 2 3 4 5 3 4 5 3 4 5 ");
    server.restart("--history-bytes 4");
    server.put("too-long 66");
    assert_eq!(server.take("restart", "-n 6"), "too-long 66 4 5 66 4 ");
    server.restart("");
    server.ok(&format!("{HUB} iqr modify q/history --max-messages 1"));
    server.put("7");
    assert_eq!(server.take("restart", "-n 5"), "5 66 7 7 7 ");
    server.ok(&format!("{HUB} iqr delete q/history --yes"));
    server.put("8");
    assert_eq!(server.take("restart", "-n 2"), "8 8 ");
}

#[test]
fn a_queue_that_is_deleted_under_its_clients_is_made_again() {
    let server = Server::new("");
    let [mut writer, _idle] = [(); 2].map(|()| server.open("enqueue(q"));
    writer.write(b"deleted").unwrap();
    server.ok(&format!("{HUB} iqr delete q --yes"));
    writer.write(b"kept").unwrap();
    assert_eq!(server.take("eof", ""), "kept ");
}

#[test]
fn a_record_outlives_a_power_cut_on_a_queue_that_was_made_for_memory() {
    let mut server = Server::new("");
    server.ok(&format!("{HUB} iqr add q --exact-name"));
    server.put("kept");
    server.restart("");
    assert_eq!(server.take("eof", ""), "kept ");
}

fn next(reader: &mut RecordStream) -> Result<Option<String>, Fault> {
    reader.read(|record| Ok(String::from_utf8_lossy(record.unwrap()).into_owned()))
}

#[test]
fn a_smaller_buffer_does_not_make_a_reader_get_its_record_again() {
    let mut server = Server::new("");
    server.put("a too-long b");
    let mut reader = server.open("dequeue(q");
    for record in ["a", "too-long"] {
        assert_eq!(next(&mut reader).unwrap().unwrap(), record);
        server.restart("-b 4");
        for _ in 0..2 {
            assert_shows(
                &next(&mut reader).unwrap_err().text,
                &["--buffer-size of 4"],
            );
        }
        server.restart("");
    }
    assert_eq!(next(&mut reader).unwrap().unwrap(), "b");
}

#[test]
fn a_waiting_reader_has_all_its_patience_for_each_failure() {
    let server = Server::new("");
    let relay = Relay::to(server.address);
    let (host, port) = (relay.address.ip(), relay.address.port());
    let call = format!("dequeue(q, host={host}, port={port}, empty_queue=block, patience=1)");
    server.put("early");
    let mut reader = server.start(&format!("iqr recio '{call}' -n 2 >taken"));
    wait_until(|| server.json(&format!("{HUB} iqr show q --json"))["messages"] == 0);
    relay.harm(Harm::Reset);
    wait_until(|| relay.connections() == 2);
    thread::sleep(Duration::from_millis(1200));
    relay.harm(Harm::Reset);
    server.put("late");
    assert!(reader.0.wait().unwrap().success());
    assert_eq!(server.ok("cat taken"), "early\nlate\n");
}

#[test]
fn a_full_hub_still_drains() {
    let mut server = Server::new("");
    server.process = None;
    server.ok(&format!(
        "{HUB} rm -r root/* regions/*; iqr create --max-disk 256K"
    ));
    server.restart("");
    server.ok("seq -f %01000g 1000 >records");
    server.refuses(5, &server.recio("enqueue(q", "<records"), "--skip=");
    let too_much = server.recio("enqueue(q", "$(head -c 100000 records | tr -d '\\n')");
    server.refuses(5, &too_much, "histories take room too");
    let depth = server.json(&format!("{HUB} iqr show q --json"))["messages"].clone();
    server.ok(&server.recio("dequeue(q", ">taken"));
    server.ok(&format!(
        "test {depth} -gt 50; head -n {depth} records | cmp - taken"
    ));
    server.put("room again");
}

#[test]
fn a_record_over_the_buffer_size_is_refused_and_never_lost() {
    let mut server = Server::new("");
    server.ok("head -c 131072 /dev/urandom >longest; cat longest longest >over");
    let complaint =
        "262144 bytes are more than the server's --buffer-size of 131072; 1 message written";
    server.refuses(1, &server.recio("enqueue(q", "-f longest over"), complaint);
    server.put("short");
    server.restart("-b 10");
    server.refuses(
        1,
        &server.recio("dequeue(q", "--raw"),
        "message 1 stays on q: 131072 bytes",
    );
    let mut peer = Peer::connect(server.address);
    assert_eq!(peer.ask(&request(6, "q", "")).0, wire::OPENED);
    let (kind, answer) = peer.ask(&wire::batch(1, b"", b"eleven byte"));
    assert_eq!((kind, answer[0]), (DECLINED, 3));
    assert_eq!(
        peer.ask(&wire::batch(1, b"", b"ten bytes!")).0,
        wire::CONFIRM
    );
    server.restart("");
    server.refuses(
        1,
        &server.recio("dequeue(q", ""),
        "use --raw; the record stays on q",
    );
    server.ok(&server.recio("dequeue(q", "--raw -n 1 | cmp - longest"));
    server.refuses(
        1,
        &server.recio("dequeue(q", ">/dev/full"),
        "the record stays",
    );
    assert_eq!(server.take("eof", ""), "short ten bytes! ");
}

#[test]
fn many_write_and_the_usual_commands_work_on_the_hub() {
    let server = Server::new("");
    let writer = server.recio("enqueue(q", "");
    server.ok(&format!(
        "for w in a b c d; do seq -f $w%g 50 | {writer} & done; wait"
    ));
    server.ok(&format!(
        "printf 'x\\ny\\0\\0' | {}",
        server.recio("enqueue(Q", "-0")
    ));
    assert_eq!(server.ok(&server.recio("dequeue(Q", "-0")), "x\ny\0\0");
    server.ok(&format!(
        "{HUB} iqr peek q; iqr backup CMLQUEUE saved; iqr send q last; iqr verify"
    ));
    let taken = server.take("eof", "");
    for writer in ["a", "b", "c", "d"] {
        let theirs = taken.split(' ').filter_map(|it| it.strip_prefix(writer));
        assert!(theirs.eq(crate::host::numbers(1..51)), "{taken}");
    }
    assert!(taken.ends_with(" last "));
    let status = server.json(&format!(
        "tcpiqrstat {} {} /json",
        server.address.ip(),
        server.address.port()
    ));
    assert_eq!(status["polled"][1]["peers"][0]["messages"], 201);
    assert!(!server.log().contains("connected"));
}

fn request(purpose: u8, queue: &str, terms: &str) -> Vec<u8> {
    let older = wire::request(1, purpose, queue, "");
    let terms = [&(terms.len() as u16).to_le_bytes(), terms.as_bytes()].concat();
    [
        &older[..4],
        &wire::frame(1, &[&older[13..], &terms].concat()),
    ]
    .concat()
}

#[test]
fn clients_reach_only_their_own_kind_of_queue_and_make_only_so_many() {
    let server = Server::new("--max-queues 5");
    server.put("a");
    for (purpose, queue, terms) in [
        (6, "../escape", ""),
        (6, "q/history", ""),
        (7, "q", "soon"),
        (8, "q", "FETCH"),
        (8, "SAS/a/b/c", "FETCH,DYNPERM"),
    ] {
        let (kind, answer) = Peer::connect(server.address).ask(&request(purpose, queue, terms));
        assert_eq!((kind, answer[0]), (DECLINED, 2), "{queue}");
    }
    server.ok(&server.recio("enqueue(..", "dots"));
    server.refuses(5, &server.recio("enqueue(third", "x"), "--max-queues of 5");
    assert_eq!(server.ok("ls -A root"), "CMLQUEUE\n");
    server.refuses(
        3,
        &format!("qit /node={} /id=q x", server.address),
        "not a router",
    );

    let router = Host::running("ALPHA", "", INCOMING);
    let (host, port) = (router.address.ip(), router.address.port());
    let call = format!("iqr recio 'enqueue(Q, host={host}, port={port})' x");
    router.refuses(1, &call, "not a queue server");
}

#[test]
fn a_crowded_server_does_not_call_itself_a_router() {
    let server = Server::new("--max-connections 2");
    let _first = server.open("enqueue(q");
    let second = server.recio("enqueue(q", "x");
    server.refuses(5, &second, "half of the server's 2 connections");
}

/// In a network of its own, whose client comes from another address than the server's.
#[test]
fn another_host_needs_a_certificate_or_an_allowed_address() {
    let site = Site::in_memory();
    let script = r#"
        ip link set lo up
        ip address add 192.0.2.1/32 dev lo
        ip address add 192.0.2.2/32 dev lo
        ip route replace local 192.0.2.1 dev lo table local src 192.0.2.2
        iqr certificates keys alpha beta,192.0.2.1 >/dev/null
        serve() {
            rm -f log; cmlqueued "$@" 2>log & server=$!
            until grep -qs started log; do kill -0 $server; sleep 0.01; done
        }
        stop() { kill $server; wait $server; cat log; }
        put() { iqr recio 'enqueue(q, host=192.0.2.1)' "$@" 2>&1 || echo "status $?"; }
        serve; put refused; put --certificate keys/alpha.pem refused; stop
        serve --host any --certificate keys/beta.pem; put --certificate keys/alpha.pem certified; stop
        serve --allow 192.0.2.0/24; put allowed; stop
        serve --host localhost; put refused; iqr recio 'dequeue(q, host=localhost)'; stop
    "#;
    fs::write(site.path("script"), script).unwrap();
    assert_shows(
        &site.ok("PATH=$PATH:/usr/sbin:/sbin unshare --map-root-user --net --pid --fork --kill-child sh -e script"),
        &[
            "192.0.2.2 has no certificate",
            "status 6",
            "status 1",
            "on port 60070",
            "start with --allow=192.0.2.2",
            "start with --certificate",
            "cannot connect",
            "status 1 certified allowed",
        ],
    );
}
