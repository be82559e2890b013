//! What MQSC's commands do.

use std::collections::BTreeSet;

use iqr::mq::{Effect, Family, Kind};

use crate::site::{Site, assert_shows, wait_until};

/// Each answer's message number.
fn numbers(report: &str) -> String {
    let heads = report
        .lines()
        .filter_map(|line| Some(line.split_once(": ")?.0));
    Vec::from_iter(heads.filter(|it| it.starts_with("AMQ") || it.starts_with("IQR"))).join(" ")
}

/// The values of one keyword, in the order shown.
fn values(report: &str, keyword: &str) -> String {
    let opening = format!(" {keyword}(");
    let each = report
        .split(&opening)
        .skip(1)
        .map(|it| it.split(')').next().unwrap());
    Vec::from_iter(each).join(" ")
}

#[test]
fn define_takes_from_the_default_or_from_like_and_replace_keeps_messages() {
    let site = Site::with_manager();
    site.mqsc(
        0,
        "alter ql(system.default.local.queue) maxdepth(9)
         def ql(a) descr('first') bothresh(3)
         def ql(b) like(a) descr('second')",
    );
    assert_eq!(site.attribute("B", "BOTHRESH").unwrap(), "3");
    assert_eq!(site.hub().queue_info("B").unwrap().config.max_messages, 9);
    site.ok("qit /id=a kept");
    let report = site.mqsc(
        10,
        "def ql(a) noreplace
         def qa(a) replace
         def ql(c) like(absent)
         alter qr(a) descr(x)
         alter ql(absent) descr(x)
         def ql(a) replace maxmsgl(100)
         def chl(c) chltype(sdr) conname('there(1414)')",
    );
    assert_eq!(
        numbers(&report),
        "AMQ8150E AMQ8151E AMQ8147E AMQ8151E AMQ8147E AMQ8006I AMQ8425E"
    );
    assert_eq!(site.attribute("A", "BOTHRESH").unwrap(), "0");
    assert_eq!(site.attribute("A", "MAXMSGL").unwrap(), "100");
    assert_eq!(site.bodies("A"), [b"kept"]);
}

#[test]
fn messages_and_open_queues_go_only_when_the_command_says_so() {
    let site = Site::with_manager();
    site.mqsc(0, "def ql(a); def ql(b); def ql(open)");
    site.ok("qit /id=a one; qit /id=b two");
    let reader = site.hub().reader("OPEN").unwrap();
    let report = site.mqsc(
        10,
        "delete ql(a); delete ql(a) nopurge; delete qa(a); alter ql(a) usage(xmitq)
         delete ql(open) purge; clear ql(open); alter ql(open) usage(xmitq)",
    );
    assert_eq!(
        numbers(&report),
        "AMQ8143E AMQ8143E AMQ8151E AMQ8143E AMQ8148E AMQ8148E AMQ8148E"
    );
    assert_eq!(site.bodies("A"), [b"one"]);
    let report = site.mqsc(
        0,
        "alter ql(open) usage(xmitq) force; delete ql(a) purge; delete ql(a) ignstate(yes); clear ql(b)",
    );
    drop(reader);
    assert_eq!(numbers(&report), "AMQ8008I AMQ8007I AMQ8022I");
    assert_eq!(site.attribute("A", "DESCR"), None);
    assert!(site.bodies("B").is_empty());
}

#[test]
fn channels_processes_listeners_and_the_queue_manager_have_their_commands() {
    let site = Site::with_manager();
    let report = site.mqsc(
        0,
        "def chl(to.b) chltype(sdr) conname(b(1414)) xmitq(b) compmsg(rle, none)
         alter chl(to.b) chltype(sdr) shorttmr(5)
         dis chl(to*) chltype(sdr) conname shorttmr compmsg where(compmsg ct rle)
         delete chl(to.b)
         def pro(p) applicid('/bin/true'); alt pro(p) userdata('u'); dis pro(p) userdata; delete pro(p)
         def listener(l) trptype(tcp) port(1414); alt listener(l) port(1415); dis listener(l) port
         start listener(l); stop listener(l); delete listener(l)
         alter qmgr maxumsgs(7); dis qmgr maxumsgs; ping qmgr; dis qmstatus; refresh security type(ssl)",
    );
    assert_eq!(
        numbers(&report),
        "AMQ8014I AMQ8016I AMQ8414I AMQ8015I AMQ8010I AMQ8012I AMQ8407I AMQ8011I AMQ8626I AMQ8623I \
         AMQ8630I AMQ8021I AMQ8706I AMQ8628I AMQ8005I AMQ8408I AMQ8415I AMQ8705I AMQ8560I"
    );
    assert_shows(
        &report,
        &[
            "CHANNEL(TO.B) CHLTYPE(SDR) COMPMSG(RLE,NONE) CONNAME(B(1414)) SHORTTMR(5)",
            "PROCESS(P) USERDATA(u)",
            "LISTENER(L) PORT(1415)",
            "QMNAME(PLANT) MAXUMSGS(7)",
            "STATUS(RUNNING)",
        ],
    );
    let report = site.mqsc(10, "dis chl(to.b); dis pro(p); start listener(l)");
    assert_eq!(numbers(&report), "AMQ8147E AMQ8147E AMQ8147E");
}

#[test]
fn display_selects_by_name_type_and_filter() {
    let site = Site::with_manager();
    site.mqsc(
        0,
        "def ql(a.ten) maxdepth(10) descr('mill east') trigger; def ql(a.nine) maxdepth(9)
         def qa(a.other) target(a.ten); def ql(b)",
    );
    for (command, names) in [
        ("q(a.*)", "A.NINE A.OTHER A.TEN"),
        ("ql(a.*)", "A.NINE A.TEN"),
        ("q(a*) type(qalias)", "A.OTHER"),
        ("q(a*) where(maxdepth gt 9)", "A.TEN"),
        ("q(a*) where(maxdepth le 9)", "A.NINE"),
        ("q(*) where(descr lk 'mill*')", "A.TEN"),
        ("q(a*) where(descr nl 'mill*')", "A.NINE A.OTHER"),
        ("ql(a*) where(descr eq ' ')", "A.NINE"),
        ("q(*) where(trigger eq yes)", "A.TEN"),
        ("q(*) where(targq eq a.ten)", "A.OTHER"),
    ] {
        assert_eq!(
            values(&site.mqsc(0, format!("dis {command}")), "QUEUE"),
            names
        );
    }
    assert_eq!(values(&site.mqsc(0, "dis ql(a*)"), "MAXDEPTH"), "");
    assert_eq!(
        values(&site.mqsc(0, "dis ql(a*) all; dis q(b)"), "MAXDEPTH"),
        "9 10 5000"
    );
    let report = site.mqsc(10, "dis ql(z*); dis qa(b); dis ql(b) where(curdepth gt 0)");
    assert_eq!(numbers(&report), "AMQ8147E AMQ8147E AMQ8147E");
}

#[test]
fn a_plain_hubs_queues_show_with_their_status_and_looking_changes_nothing() {
    let site = Site::with_queue("/jrn");
    site.ok("qit /id=q one; qit /id=q two; qit /id=q three");
    let holder = site.start("dqit /id=q /noack /wait /noprint");
    wait_until(|| site.hub().queue_info("Q").unwrap().held() == 3);
    let report = site.mqsc(
        0,
        "dis ql(*) defpsist; dis qs(q); dis qs(*) type(handle) opentype(input)",
    );
    assert_shows(
        &report,
        &[
            "QUEUE(Q) TYPE(QLOCAL) DEFPSIST(YES)",
            "QUEUE(Q) TYPE(QUEUE) CURDEPTH(0) IPPROCS(1) LGETDATE(2",
            "OPPROCS(0)",
            "UNCOM(3)",
            "TYPE(HANDLE) APPLTAG(dqit)",
            &format!("PID({})", holder.0.id()),
        ],
    );
    drop(holder);
    assert_shows(
        &site.mqsc(0, "dis qs(*) monitor"),
        &["CURDEPTH(3) IPPROCS(0)", "UNCOM(NO)"],
    );
    assert_eq!(site.hub().queue_names().unwrap(), ["Q"]);
    site.mqsc(0, "def ql(r) like(system.default.local.queue)");
}

#[test]
fn what_promises_protection_is_refused_and_what_is_lacking_says_so() {
    let site = Site::with_manager();
    let report = site.mqsc(
        10,
        "def chl(c) chltype(rcvr) sslpeer('CN=b') mcauser('nobody') hbint(5)
         alter qmgr descr(changed) connauth(users)
         set chlauth('*') type(addressmap) address('*') usersrc(noaccess)
         set authrec profile(a) objtype(queue) group('g') authadd(put, get)
         def authinfo(users) authtype(idpwos)
         def topic(t) topicstr('a/b'); def sub(s); def nl(n) names(a, b); start service(s)
         def chl(a) chltype(amqp) port(5672)",
    );
    let expected = [["IQR0003E"; 5].join(" "), ["IQR0002E"; 5].join(" ")];
    assert_eq!(numbers(&report), expected.join(" "));
    assert_shows(
        &report,
        &[
            "Line 1: SSLPEER promises",
            "MCAUSER promises",
            "Line 2: CONNAUTH",
        ],
    );
    assert!(site.manager().find(Family::Channel, "C").unwrap().is_none());
    assert!(site.manager().own().unwrap().is("DESCR", ""));

    let report = site.mqsc(
        0,
        "alter qmgr chlauth(disabled) connauth(' ')
         def chl(c) chltype(rcvr) sslpeer(' ') mcauser('') monchl(low)
         dis chl(c) monchl",
    );
    assert_shows(&report, &["without effect here: MONCHL.", "MONCHL(LOW)"]);
}

#[test]
fn a_script_that_spells_out_the_defaults_loads() {
    let site = Site::with_manager();
    let report = site.mqsc(0, include_str!("../scripts/dump.mqsc"));
    assert_shows(&report, &["12 MQSC commands read."]);
}

#[test]
fn the_manual_has_the_table_of_attributes() {
    let mut table = String::from("| Object | Effect | Attributes |\n|---|---|---|\n");
    for (family, object) in [
        (Family::Queue, "Queue"),
        (Family::QueueManager, "Queue manager"),
        (Family::Channel, "Channel"),
        (Family::Process, "Process"),
        (Family::Listener, "Listener"),
    ] {
        for (effect, word) in [
            (Effect::Works, "works"),
            (Effect::ReadOnly, "shown"),
            (Effect::Refused, "refused"),
            (Effect::Kept, "kept"),
        ] {
            let kinds = Kind::ALL.into_iter().filter(|it| it.family() == family);
            let attributes = kinds
                .flat_map(Kind::attributes)
                .filter(|it| it.effect == effect);
            let keywords = Vec::from_iter(BTreeSet::from_iter(attributes.map(|it| it.keyword)));
            if !keywords.is_empty() {
                table += &format!("| {object} | {word} | {} |\n", keywords.join(" "));
            }
        }
    }
    let manual = include_str!("../../../docs/mqsc.md");
    assert!(
        manual.contains(&table),
        "docs/mqsc.md should have:\n{table}"
    );
}
