use std::os::unix::process::CommandExt;

use crate::site::{Site, assert_shows};

#[test]
fn a_command_is_named_by_its_link_or_by_the_first_word() {
    let site = Site::with_queue("");
    site.ok("iqr qit --id q one; iqr QIT/ID=Q two; qit --id=q three");
    assert_eq!(site.bodies("Q"), [&b"one"[..], b"two", b"three"]);
    assert_shows(&site.ok("iqr dmpque/full"), &["LostCnt", "Q ........ 3"]);
}

#[test]
fn help_needs_no_hub() {
    let site = Site::empty();
    assert_shows(&site.ok("iqr --help"), &["iqu", "qit", "dqit", "dmpque"]);
    assert_shows(&site.ok("iqr --version"), &[env!("CARGO_PKG_VERSION")]);
    for (command, qualifier) in [
        ("iqu --help", "--cntmax"),
        ("qit /help", "--datafile"),
        ("iqr help dqit", "--noack"),
        ("dmpque -h", "--since"),
    ] {
        assert_shows(&site.ok(command), &[qualifier, "Exit status"]);
    }
}

#[test]
fn a_bad_command_line_is_named_and_does_nothing() {
    let site = Site::with_queue("");
    site.ok("qit /id=q kept");
    for (command, complaint) in [
        ("iqr", "Usage"),
        ("iqr frob", "unknown command 'frob'"),
        ("dqit", "--id"),
        ("dqit /id", "a value is required"),
        ("dqit /id=q /count=two", "'two'"),
        ("dqit /id=q /count=-1", "'-1'"),
        ("dqit /id=q /count=99999999999999999999", "too large"),
        ("dqit /id=q /id=r", "multiple times"),
        ("dqit /id=q /wait=1", "unexpected value"),
        ("dqit /id=q /noprnt", "unknown qualifier /NOPRNT"),
        ("dqit /id=q extra", "'extra'"),
        ("qit /id=q two words", "'words'"),
        ("qit /id=q", "no message"),
        ("iqu plant", "--create"),
        ("iqu /delete=q /remove", "cannot be used with"),
        ("iqu /delete=q /jrn", "cannot be used with"),
        ("iqu /delete=q /erase", "cannot be used with"),
    ] {
        site.refuses(2, command, complaint);
    }
    assert_eq!(site.bodies("Q"), [b"kept"]);
}

#[test]
fn failures_show_their_condition() {
    let site = Site::with_queue("");
    site.refuses(3, "dmpque other", "OTHER");
    site.refuses(3, "dmpque other", "-BADHNAME, ");
    site.refuses(3, "dqit /id=other", "OTHER");
    site.refuses(2, "unset IQRHUB; dmpque", "-DEFHNAME, ");
    site.refuses(2, "iqu /create ninechars", "-INVHNAME, ");
    site.refuses(2, "iqu /create -- ../out", "-INVHNAME, ");
    site.refuses(2, "iqu /add=seventeen_letters", "-INVALQNAME, ");
}

#[test]
fn a_hub_that_is_closed_to_the_user_has_its_own_status() {
    const NOBODY: u32 = 65_534;
    let site = Site::with_queue("");
    // Another user may be unable to reach the build folder.
    site.ok("cp bin/iqr copy; chmod 755 . copy hubs; chmod 0 hubs/PLANT");
    let mut shell = site.shell("./copy qit /id=q one");
    if nix::unistd::geteuid().is_root() {
        shell.uid(NOBODY).gid(NOBODY);
    }
    let output = shell.output().unwrap();
    site.ok("chmod 700 hubs/PLANT");
    assert_eq!(output.status.code(), Some(6));
    assert_shows(
        &String::from_utf8_lossy(&output.stderr),
        &["PLANT", "-NOPRIV, "],
    );
}

#[test]
fn errors_hold_no_control_sequences() {
    let site = Site::with_queue("");
    for (status, command) in [
        (2, "iqr \x1b[2J"),
        (2, "dqit --\x1b[2J"),
        (2, "dqit /id=\x1b[2J"),
        (1, "qit /id=q /datafile \x1b[2J"),
    ] {
        assert!(
            !site
                .run(status, &command.replace('[', "\\["))
                .1
                .contains('\x1b')
        );
    }
}
