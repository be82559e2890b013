//! `iqr port-check`.

use serde_json::{Value, json};

use crate::site::{Site, assert_has, checkout};

const READER: &str = r#"#include "absent.h"
#include rms
struct order { char grade; int weight; LONGWORD number; };
#define NAP() sys$hiber()
/* sys$crembx(); */
main() {
    long when[2]; int address = when;
#ifdef VMS
    if (Iqr_Attach_H(hub)) {
#else
    if (0) {
#endif
        sys$qiow(0); SYS$QIOW(1); puts("lib$spawn()");
    }
#if 0
    sys$enq(it's gone);
#endif
    iqr_time(hub, when); pams_exit(); pams_wake(); MQPUT(); lib$own(); plant$log(); smg$put_line();
    exit(SS$_NORMAL);
}
lib$own() {}
"#;

fn site() -> Site {
    let site = Site::new();
    site.write("T/READER.C;10", READER)
        .write("T/READER.C;9", "main() { sys$creprc(); }\n");
    site.write(
        "T/INC/TYPES.H",
        "typedef unsigned long LONGWORD;\r\nextern int order_count;\r\n\x1a",
    );
    site.write("T/LOG.MAR", "\t.ENTRY\tPLANT$LOG,^M<>\n")
        .write("T/NOTES.TXT", "sys$enq()");
    site.write(
        "T/BUILD.COM",
        "$! CC/G_FLOAT\n$ CC -\n /G_FLOAT READER\n$ CC/FLOAT=IEEE X\n",
    );
    site.write(
        "T/SHARE.OPT",
        "PSECT_ATTR=PRIVATE,NOSHR\npsect_attr = coils, shr, gbl\n",
    );
    site
}

fn survey(site: &Site) -> Value {
    serde_json::from_str(&site.ok("IQR_CC=absent iqr port-check --json T")).unwrap()
}

/// The named fields of each item of a list, as lines.
fn rows(list: &Value, fields: &[&str]) -> Vec<String> {
    let row = |item: &Value| {
        let fields = fields
            .iter()
            .map(|field| item.pointer(field).unwrap().to_string());
        fields.collect::<Vec<_>>().join(" ").replace('"', "")
    };
    list.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn routines_and_hazards_are_found_without_a_compiler_or_headers() {
    let survey = survey(&site());
    assert_eq!(
        rows(
            &survey["routines"],
            &["/name", "/group", "/status", "/uses", "/first/line"]
        ),
        [
            "iqr_attach_h IQR provided 1 9",
            "iqr_time IQR provided 1 18",
            "lib$own other defined-in-tree 1 18",
            "mqput IBM MQ provided 1 18",
            "pams_exit MessageQ provided 1 18",
            "pams_wake MessageQ not-provided 1 18",
            "smg$put_line smg not-provided 1 18",
            "sys$hiber vms provided 1 4",
            "sys$qiow qio not-provided 2 13",
        ]
    );
    assert_eq!(
        rows(&survey["hazards"], &["/place/file", "/place/line", "/kind"]),
        [
            "T/BUILD.COM 2 vax-floating-point",
            "T/READER.C;10 2 header-not-provided",
            "T/READER.C;10 3 long-in-record",
            "T/READER.C;10 3 padded-record",
            "T/READER.C;10 7 pointer-in-32-bits",
            "T/READER.C;10 8 ifdef-vms",
            "T/READER.C;10 18 long-as-time",
            "T/READER.C;10 19 exit-status",
            "T/SHARE.OPT 2 global-sections",
        ]
    );
    assert_eq!(survey["older_versions"], 1);
    assert_eq!(survey["unknown_types"], json!({"TXT": 1}));
    assert_eq!(
        survey["switches"],
        json!([
            "--vms-machine=vax",
            "--vms-long=32",
            "--vms-define",
            "--vms-exit"
        ])
    );
}

#[test]
fn fortran_is_read_with_its_includes() {
    let site = Site::new();
    let program = "      INCLUDE 'WAIT.INC'\n      INCLUDE 'ABSENT.INC'\nC     CALL SYS$ENQ\n      CALL SYS$CRMPSC(A,,B)\n      END\n";
    site.write("T/A.FOR", program).write("T/B.SRC", program);
    site.write("T/INC/wait.inc", "      CALL SYS$HIBER\n");
    let survey: Value =
        serde_json::from_str(&site.ok("iqr port-check --json --fortran=src T")).unwrap();
    assert_eq!(
        rows(
            &survey["routines"],
            &["/name", "/group", "/uses", "/first/file", "/first/line"]
        ),
        [
            "sys$crmpsc global-sections 2 T/A.FOR 4",
            "sys$hiber vms 1 T/INC/wait.inc 1"
        ]
    );
    assert_has(
        &rows(&survey["hazards"], &["/kind", "/place/line"]).concat(),
        &["missing-include 2"],
    );
}

#[test]
fn the_screen_ends_in_a_summary() {
    let screen = site().ok("iqr port-check \"$PWD/T\"");
    let (details, summary) = screen.split_once("\nSummary\n").unwrap();
    assert_has(
        details,
        &[
            "NOT PROVIDED: mailboxes and other QIO",
            "MessageQ, NOT YET",
            "T/READER.C;10:3",
        ],
    );
    assert_has(
        summary,
        &["Queue calls: 4 provided, 0 defined in the tree, 1 not provided."],
    );
    assert_has(
        summary,
        &[
            "shared COMMON; VAX floating point; SMG screens; MACRO",
            "--vms-long=32",
        ],
    );
}

#[test]
fn several_folders_are_one_tree() {
    let site = Site::new();
    site.write(
        "C/A.C",
        "f() { long n; sys$readef(1, &n); iqr_ack_read(0, &n); lib$own(); }\n",
    )
    .write("F/B.FOR", "      SUBROUTINE LIB$OWN\n      END\n")
    .write("F/Makefile", "");
    let screen = site.ok("iqr port-check C F ./F C/A.C");
    assert_has(
        &screen,
        &[
            "3 lines of C and Fortran",
            "1 provided, 1 defined in the tree, 0 not",
            "1 with no type",
        ],
    );
    assert_has(
        &site.fails("iqr port-check C absent"),
        &["cannot read absent"],
    );
}

#[test]
fn a_kind_of_hazard_is_listed_once() {
    let site = Site::new();
    site.write("A.C", "f() { exit(SS$_NORMAL); }\ng() { exit(1); }\n");
    assert_has(&site.ok("iqr port-check A.C"), &["exit-status (2)"]);
}

#[test]
fn the_plant_is_told_the_switches_of_its_makefile() {
    let folders = format!("'{}'/examples-{{c,fortran}}/plant", checkout().display());
    let site = Site::new();
    let survey: Value =
        serde_json::from_str(&site.ok(&format!("iqr port-check --json {folders}"))).unwrap();
    let used = site.ok(&format!(
        "grep -h ^CFLAGS '{}/examples-fortran/plant/Makefile' | grep -o -e '--vms[^ ]*'",
        checkout().display()
    ));
    assert_eq!(survey["switches"], json!(Vec::from_iter(used.lines())));
}

#[test]
fn a_big_tree_gives_a_short_screen() {
    let site = Site::new();
    for number in 0..300 {
        site.write(
            &format!("T/{number}.C"),
            format!("struct s {{ long n; }}; f() {{ smg$r{number}(); }}"),
        );
    }
    let screen = site.ok("ln -s . T/loop; mkfifo T/PIPE.C; iqr port-check T");
    assert!(screen.lines().count() < 40, "{screen}");
    assert_has(&screen, &["long-in-record (300)", "and 295 more"]);
    assert!(site.ok("iqr port-check --all T").lines().count() > 600);
}

#[test]
fn names_and_text_cannot_steer_the_terminal() {
    let site = Site::new();
    site.write(
        "T/\x1b[2J\n\u{9b}.C",
        "struct s { long a\u{9b}\u{202e}; }; f() { x$\u{9b}(); }",
    );
    site.write("T/A.OPT", "PSECT=\x1b[2J,SHR")
        .write("T/A.\x07", "");
    for command in ["iqr port-check T", "iqr port-check --json T"] {
        let screen = site.ok(command);
        assert!(
            screen
                .bytes()
                .all(|byte| byte == b'\n' || (b' '..=b'~').contains(&byte)),
            "{screen:?}"
        );
    }
    assert_eq!(
        survey(&site)["routines"][0]["first"]["file"],
        "T/\x1b[2J\n\u{9b}.C"
    );
    assert_has(
        &site.fails("iqr port-check absent"),
        &["cannot read absent"],
    );
}

#[test]
fn the_calls_of_recio_and_sas_are_provided() {
    let site = Site::new();
    let calls = "iqr_recio_open(); iqr_sas_recv(); iqr_rc_error(); iqr_sas_nonsense();";
    site.write("new.c", format!("main() {{ {calls} }}"));
    let survey = site.ok("iqr port-check --json . || true");
    let survey: Value = serde_json::from_str(&survey).unwrap();
    assert_eq!(
        rows(&survey["routines"], &["/name", "/status"]),
        [
            "iqr_rc_error provided",
            "iqr_recio_open provided",
            "iqr_sas_nonsense not-provided",
            "iqr_sas_recv provided"
        ]
    );
}
