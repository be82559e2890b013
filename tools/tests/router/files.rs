//! `rtrdbs`, on both kinds of file.

use std::fs;

use crate::site::{Site, assert_shows};

const INI: &str = include_str!("files/mill.ini");
const DATABASE: &str = include_str!("files/MILL_RTR.DAT");

fn check(status: i32, file: impl AsRef<[u8]>) -> (String, String) {
    let site = Site::empty();
    fs::write(site.path("file"), file).unwrap();
    site.run(status, "rtrdbs file")
}

#[test]
fn the_manuals_parameters_mean_what_it_says() {
    let wanted = [
        "Port 3001, open to this host",
        "Incoming SCHEDULE in TEST_HUB Incoming LAB_RESULTS in TEST_HUB Polled TICKETS in TEST_HUB",
        "Route COILS in TEST_HUB: 1 destination, MinCon 1 to COILS at store_1:3000 or else store_2:3000, retry 60 s",
        "Route ALARMS in TEST_HUB: 2 destinations, MinCon 2",
        "to MILL_ALARMS at pulpit_1:2999 or else pulpit_2:2999, retry 120 s",
        "to MILL_ALARMS at 192.0.2.40:2999 or else office:2999, retry 120 s No errors",
    ];
    let (shown, remarks) = check(0, INI);
    assert_shows(&shown, &wanted);
    assert_eq!(remarks, "");
}

#[test]
fn files_read_alike_however_they_were_saved() {
    for clean in [INI, DATABASE] {
        let wide = format!("\u{feff}{clean}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let texts = [
            format!("\u{feff}{}\x1a", clean.replace('\n', "\r\n")),
            clean.replace('\n', "\r"),
            clean
                .to_lowercase()
                .replace('=', "\t= ")
                .replace('\n', " \n\n\t"),
            clean.trim_end().into(),
        ];
        for saved in texts.map(String::into_bytes).into_iter().chain([wide]) {
            assert_eq!(check(0, saved).0, check(0, clean).0);
        }
    }
}

#[test]
fn other_programs_comments_and_quotes_are_understood() {
    for (from, to) in [
        (" ! ", " ; "),
        (" ! ", "\t#"),
        ("=TEST_HUB", "=\"TEST_HUB\""),
    ] {
        assert_eq!(check(0, INI.replace(from, to)).0, check(0, INI).0);
    }
    let unclosed = INI.replace("=SCHEDULE", "=\"SCHEDULE");
    assert_shows(
        &check(1, unclosed).1,
        &["8: refused: QueueName has a stray quote"],
    );
}

#[test]
fn each_mistake_is_named_with_its_line() {
    for (from, to, complaint) in [
        (
            "HUB=TEST_HUB",
            "HUB=FAR_TOO_LONG",
            "3: refused: Hub: hub name",
        ),
        (
            "Port = 3001",
            "Port=70000",
            "4: refused: Port: '70000' is not a number from 1 to 65535",
        ),
        (
            "BufferSize=8192",
            "Allow=store_1",
            "5: refused: 'store_1' is not an IP address",
        ),
        (
            "BufferSize=8192",
            "Key=k.pem",
            "5: refused: Key needs a Certificate line",
        ),
        (
            "[GLOBAL]",
            "",
            "3: refused: 'HUB=TEST_HUB' comes before any section",
        ),
        (
            "[INCOMING]",
            "[INCOMMING]",
            "7: refused: [INCOMMING] is not",
        ),
        (
            "[INCOMING]",
            "[INCOMING]\nPeers=store",
            "8: refused: Peers belongs after a QueueName",
        ),
        (
            "LAB_RESULTS",
            "LAB_RESULTS\nPeers=",
            "10: refused: the list is empty",
        ),
        (
            "! from planning",
            "I in",
            "8: refused: QueueName: 'SCHEDULE I in' is not one name",
        ),
        (
            "RetryTimer=1",
            "RetryTimer=soon",
            "14: refused: RetryTimer: 'soon' is not a time",
        ),
        (
            "RetryTimer=1",
            "RetryTimer",
            "14: refused: 'RetryTimer' is not PARAMETER=VALUE",
        ),
        (
            "RetryTimer=1",
            "Tls=Yes",
            "14: refused: Tls: [GLOBAL] has no Certificate line",
        ),
        (
            "STORE_2",
            "1.23",
            "13: refused: '1.23' is not a host's name or address",
        ),
        (
            "=TICKETS",
            "=A,B",
            "25: refused: QueueName: 'A,B' is not one name",
        ),
        (
            "STORE_2",
            "a,b,c,d",
            "13: refused: RemoteNode takes 1 to 4 nodes",
        ),
        ("MinCon=2", "MinCon=3", "17: refused: MinCon is 3"),
        (
            "OFFICE",
            "pulpit_1",
            "17: refused: pulpit_1:2999 is in two destinations",
        ),
        (
            "RetryTimer=2",
            "RemotePort=1",
            "22: refused: RemotePort has another value on line 20",
        ),
        ("=TICKETS", "=COILS", "12: refused: COILS is polled too"),
        (
            "QueueName=TICKETS",
            "Group=7\nRemoteNode=x",
            "25: refused: no bus is named",
        ),
        (
            "Port = 3001",
            "\x1b[2J=1",
            "4: refused: [GLOBAL] has no parameter '\\x1b[2J'",
        ),
    ] {
        assert_shows(
            &check(1, INI.replace(from, to)).1,
            &[&format!("file:{complaint}")],
        );
    }
    for (from, to, complaint) in [
        (
            "/TO_NODE=STORE",
            "/TO_NODE=SHOP",
            "16: refused: /TO_NODE: no NODE statement defines SHOP",
        ),
        (
            "/FROM_HUB=MILL-",
            "/FROM_HUB=MILL",
            "13: refused: ROUTE_QUEUE_OUT needs /TO_NODE",
        ),
        (
            "/FROM_HUB=MILL-",
            "/F=MILL-",
            "15: refused: 'F' is not one qualifier",
        ),
        (
            "/NAME=LAB",
            "/NAME=STORE",
            "11: refused: node STORE is defined twice",
        ),
        (
            "route_q /",
            "rout /",
            "17: refused: 'ROUT' is not one statement",
        ),
        (
            "to=lab/as_queue=samples",
            "to=store",
            "17: refused: store1:3000 is in two destinations",
        ),
        (
            "ROUTER-",
            "RUOTER-",
            "2: refused: 'RUOTER' is not one statement",
        ),
        (
            "/TO_HUB=PLAN",
            "-",
            "18: refused: the statement is continued",
        ),
    ] {
        assert_shows(
            &check(1, DATABASE.replace(from, to)).1,
            &[&format!("file:{complaint}")],
        );
    }
    assert_shows(&check(1, "").1, &["lists no queue"]);
    Site::empty().refuses(1, "rtrdbs /dev/zero", "longer than 4 MiB");
}

#[test]
fn a_decnet_database_is_found_by_name_and_converted() {
    let site = Site::empty();
    fs::create_dir(site.path("rtr")).unwrap();
    fs::write(site.path("rtr/MILL_RTR.DAT;3"), DATABASE).unwrap();
    let named = "export IQR_RTR=rtr RTRDEF=mill_rtr;";
    site.refuses(1, &format!("{named} tcpiqr"), "rtrdbs /CONVERT");
    let (shown, remarks) = site.run(
        0,
        &format!("{named} iqr rtrdbs/convert >mill.ini; rtrdbs mill"),
    );
    assert_shows(
        &remarks,
        &[":3: ignored: /OUTBUF_SIZE", ":4: ignored: /PROCESS_NAME"],
    );
    let wanted = [
        "Incoming SCHEDULE in PLAN Route COILS in MILL: 2 destinations",
        "to COILS at store1:3000 or else store2:3000 or else store3:3000, retry 30 s",
        "to SAMPLES at lab:3000, retry 120 s",
    ];
    assert_shows(&shown, &wanted);
    site.refuses(2, "rtrdbs /convert mill.ini", "not a DECnet");
    site.refuses(2, "rtrdbs", "set RTRDEF");
}

#[test]
fn lines_that_will_do_nothing_get_a_remark() {
    let remarks = check(
        0,
        format!("{INI}RemotePort=1\nPeers=store\nPeers=192.0.2.1\n"),
    )
    .1;
    assert_shows(
        &remarks,
        &[
            "26: ignored: RemotePort, since a queue with no RemoteNode is polled",
            "27: ignored: peer store",
            "28: ignored: peer 192.0.2.1/32",
        ],
    );
    let procedure = DATABASE
        .replacen('!', "$!", 1)
        .replace("\nNODE", "\n$ NODE");
    assert_eq!(check(0, procedure).0, check(0, DATABASE).0);
}

#[test]
fn groups_count_toward_the_limit_on_routes() {
    let homes = String::from_iter((1..4000).map(|group| format!("Group={group}\n")));
    let file =
        |outgoing: &str| format!("[GLOBAL]\nBus=1\n[INCOMING]\n{homes}[OUTGOING]\n{outgoing}");
    let far = "Group=5000\nRemoteNode=far\n";
    assert_shows(
        &check(1, file(&format!("{far}Group=5001\nRemoteNode=far\n"))).1,
        &["at most 4096 routes"],
    );
    assert_shows(
        &check(1, file(&far.repeat(20_000))).1,
        &["listed twice", "1 line of file refused"],
    );
}
