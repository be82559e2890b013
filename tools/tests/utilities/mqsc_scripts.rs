//! How `runmqsc` reads a script, and what it reports.

use std::fs;

use crate::site::{Site, assert_shows};
use crate::terminal::Terminal;

const QUEUE_TYPES: &str = include_str!("../scripts/queue-types.mqsc");

#[test]
fn a_queue_of_each_type_loads_however_the_file_was_saved() {
    let utf_16 = QUEUE_TYPES.replace('\n', "\r\n");
    let utf_16 = [0xfeff].into_iter().chain(utf_16.encode_utf16());
    let forms: [Vec<u8>; 5] = [
        QUEUE_TYPES.into(),
        format!("\u{feff}{}\x1a", QUEUE_TYPES.replace('\n', " \t\r\n")).into(),
        QUEUE_TYPES.replace('\n', "\r").into(),
        QUEUE_TYPES
            .replace('\n', "\n\n\t")
            .replace("DEFINE ", "define\t")
            .into(),
        utf_16.flat_map(u16::to_le_bytes).collect(),
    ];
    for form in forms {
        let site = Site::with_manager();
        assert_shows(
            &site.mqsc(0, form),
            &[
                "Note: kept, but without effect here: SCOPE DEFBIND.",
                "8 MQSC commands read. No commands have a syntax error. \
                 All valid MQSC commands were processed.",
            ],
        );
        for (queue, keyword, value) in [
            ("ORDERS", "DESCR", "Orders for the mill"),
            ("WAREHOUSE", "USAGE", "XMITQ"),
            ("WAREHOUSE", "TRIGDATA", "MILL.WAREHOUSE"),
            ("PRICES", "CLUSTER", "PLANTS"),
            ("DISPATCH", "RNAME", "DISPATCH.IN"),
            ("DISPATCH", "DEFPSIST", "YES"),
            ("REPLY.MODEL", "MAXDEPTH", "500000"),
            ("REPLY.MODEL", "PROCESS", ""),
            ("NEW.ORDERS", "TARGET", "ORDERS"),
        ] {
            assert_eq!(site.attribute(queue, keyword).unwrap(), value);
        }
    }
}

#[test]
fn continuations_quotes_and_case_follow_ibms_rules() {
    let site = Site::with_manager();
    let report = site.mqsc(
        0,
        "def ql(plus) descr('Fr+
     ed')
def ql(minus) descr('Fr-
  ed') MAXD+
* it's a comment; amid a command +

   EPTH(7)
DEF QL ( 'Mixed' ) ,, DESCR ( 'it''s; (a) + *' ),TRIGGER NOSHARE; def qa(folded) targq(plus) +
;
   * indented
def ql(last) descr(lower)
Exit
def ql(never)",
    );
    assert_shows(&report, &["5 MQSC commands read."]);
    for (queue, keyword, value) in [
        ("PLUS", "DESCR", "Fred"),
        ("MINUS", "DESCR", "Fr  ed"),
        ("MINUS", "MAXDEPTH", "7"),
        ("Mixed", "DESCR", "it's; (a) + *"),
        ("Mixed", "TRIGGER", "TRIGGER"),
        ("Mixed", "SHARE", "NOSHARE"),
        ("FOLDED", "TARGET", "PLUS"),
        ("LAST", "DESCR", "LOWER"),
    ] {
        assert_eq!(site.attribute(queue, keyword).unwrap(), value);
    }
    for absent in ["MIXED", "NEVER"] {
        assert_eq!(site.attribute(absent, "DESCR"), None);
    }
}

#[test]
fn a_syntax_error_names_the_line_of_its_word_and_the_rest_runs() {
    let too_long = format!("def ql(bad) +\ndescr('{}')", "x".repeat(40_000));
    let cases: &[(&[u8], usize, &str)] = &[
        (
            b"def ql(bad) +\n* note\n maxdeep(1) +\n get(enabled)",
            3,
            "type QLOCAL has no attribute MAXDEEP",
        ),
        (
            b"def ql(bad) +\n maxdepth(many)",
            2,
            "MAXDEPTH takes a number from 0 to 999999999",
        ),
        (b"def ql(bad) curdepth(1)", 1, "CURDEPTH cannot be set"),
        (
            b"def ql(bad) descr(a) +\n descr(b)",
            2,
            "DESCR is given twice",
        ),
        (
            b"def ql(bad) replace noreplace",
            1,
            "REPLACE is given twice",
        ),
        (
            b"def qa(bad) target(a) targq(b)",
            1,
            "TARGET is given twice",
        ),
        (
            b"def ql(bad) +\n descr('open) +\n share",
            2,
            "this quote is never closed",
        ),
        (b"def ql(bad", 1, "QL has no closing parenthesis"),
        (b"def ql(bad) descr()", 1, "DESCR has no value"),
        (b"def ql(bad) descr(two words)", 1, "DESCR takes one value"),
        (b"def ql(bad) descr(\"text\")", 1, "text is quoted with '"),
        (b"def ql(bad) trigger(yes)", 1, "TRIGGER takes no value"),
        (
            b"def ql(bad) + share",
            1,
            "a continuation mark must end its line",
        ),
        (
            b"def ql(bad) +\n\ndef ql(worse)",
            3,
            "DEF is in the middle of a command; line 21 has a stray",
        ),
        (b"def ql(bad) descr('caf\xe9')", 1, "the text is not UTF-8"),
        (b"def ql('b d')", 1, "a name has 1 to 48"),
        (b"def chl(bad) descr(a)", 1, "DEFINE CHANNEL needs CHLTYPE"),
        (b"defi ql(bad)", 1, "DEFI is not a command"),
        (b"def queue(bad)", 1, "DEFINE QUEUE needs the queue's type"),
        (b"def qlocl(bad)", 1, "QLOCL is not a type of object"),
        (b"dis ql(a*b)", 1, "a * may only end a name"),
        (
            b"dis ql(*) where(curdepth gt few)",
            1,
            "WHERE: CURDEPTH is compared with a number",
        ),
        (
            too_long.as_bytes(),
            2,
            "the command is longer than 32768 bytes",
        ),
    ];
    let (mut script, mut expected, mut lines) = (Vec::new(), Vec::new(), 0);
    for (command, line, cause) in cases {
        script.extend([command, &b"\r\n"[..]].concat());
        expected.extend(["AMQ8405I".into(), format!("Line {}: {cause}", lines + line)]);
        lines += command.split(|&byte| byte == b'\n').count();
    }
    script.extend(b"def ql(good)\r\ndef ql(bad) +\r\n");
    expected.push(format!("Line {}: the script ends after", lines + 2));
    expected.push(format!(
        "{} commands have a syntax error. All valid",
        cases.len() + 1
    ));

    let site = Site::with_manager();
    let expected = Vec::from_iter(expected.iter().map(String::as_str));
    assert_shows(&site.mqsc(10, script), &expected);
    assert_eq!(site.attribute("BAD", "DESCR"), None);
    assert_eq!(site.attribute("GOOD", "DESCR").unwrap(), "");
}

#[test]
fn the_report_has_ibms_form() {
    let site = Site::with_manager();
    let script = "* first\ndef ql(a) +\n  descr('This description is too wide for a column')\n\
                  dis ql(a) descr get share put\ndef ql(a)\n";
    fs::write(site.path("script"), script).unwrap();
    assert_eq!(
        site.run(10, "runmqsc -f script PLANT").0,
        "Starting MQSC for queue manager PLANT.

       : * first
     1 : def ql(a) +
       :   descr('This description is too wide for a column')
AMQ8006I: MQ queue created.
     2 : dis ql(a) descr get share put
AMQ8409I: Display Queue details.
   QUEUE(A)                                TYPE(QLOCAL)
   DESCR(This description is too wide for a column)
   GET(ENABLED)                            PUT(ENABLED)
   SHARE
     3 : def ql(a)
AMQ8150E: MQ object already exists.
Line 5: A: the object exists already.
3 MQSC commands read.
No commands have a syntax error.
One valid MQSC command could not be processed.
"
    );
    let echoed = site.run(10, r"printf 'def ql(\033[2J)' | runmqsc").0;
    assert!(!echoed.contains('\x1b') && echoed.contains(r"\x1b[2J"));
}

#[test]
fn verifying_needs_no_queue_manager_and_changes_none() {
    let site = Site::in_memory();
    fs::write(site.path("script"), QUEUE_TYPES).unwrap();
    assert_shows(&site.ok("runmqsc -v <script"), &["8 MQSC commands read."]);
    site.ok("crtmqm PLANT; strmqm; runmqsc -v PLANT <script");
    assert_eq!(site.attribute("ORDERS", "DESCR"), None);
    let faulty = "printf 'def ql(a) get(maybe)\nalter qmgr chlauth(enabled)' | runmqsc -v";
    assert_shows(&site.run(10, faulty).0, &["Line 1: GET", "Line 2: CHLAUTH"]);
}

#[test]
fn a_script_that_cannot_be_run_gives_20() {
    let site = Site::with_manager();
    site.refuses(20, "runmqsc OTHER", "AMQ8118E");
    site.refuses(20, "runmqsc -f absent", "cannot read absent");
    site.refuses(20, "runmqsc -k", "'-k'");
    site.refuses(20, "runmqsc </dev/zero", "line 1 is longer than 1 MiB");
    site.refuses(
        20,
        "echo 'def ql(a)' | runmqsc >/dev/full",
        "standard output",
    );
    site.refuses(20, "endmqm -i PLANT; runmqsc", "AMQ8146E");
}

#[test]
fn each_typed_command_is_answered_at_once_until_the_queue_manager_ends() {
    let site = Site::with_manager();
    let mut terminal = Terminal::start(&site, "runmqsc");
    terminal.press("def ql(a) +\nmaxdepth(3)\n");
    terminal.await_text("AMQ8006I");
    site.ok("endmqm -w PLANT");
    terminal.press("def ql(b)\n");
    let (status, screen) = terminal.end();
    assert_eq!(status, Some(20));
    assert_shows(&screen, &["AMQ8145E"]);
    assert_eq!(site.attribute("B", "DESCR"), None);
}
