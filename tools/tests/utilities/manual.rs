//! `iqr setup`: links, manual pages and completions.

use crate::site::{Site, assert_shows};

fn set_up() -> Site {
    let site = Site::empty();
    site.ok("umask 077; iqr setup .");
    site
}

#[test]
fn every_command_has_a_page_that_formats() {
    let site = set_up();
    let listed = site.ok("iqr --help");
    let commands = listed
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let overview = site.ok("mandoc -T ascii share/man/man1/iqr.1 | sed 's/.\x08//g'");
    for command in commands {
        assert!(
            site.path(format!("share/man/man1/iqr-{command}.1"))
                .exists(),
            "{command}"
        );
        assert!(overview.contains(&format!("iqr-{command}(1)")), "{command}");
    }
    site.ok("mandoc -T lint -W error share/man/man1/*; test -z \"$(find share ! -perm -o=r)\"");
    let page = |name| {
        site.ok(&format!(
            "mandoc -T ascii share/man/man1/{name}.1 | sed 's/.\x08//g'"
        ))
    };
    assert_shows(
        &page("iqr-peek"),
        &["iqr peek [", "--sequence", "Exit status 4"],
    );
    assert_shows(&page("iqu"), &["--cntmax", "iqu @FILE", "DCL qualifier"]);
    assert_shows(&page("iqr-dmq-load"), &["iqr dmq load ["]);
}

#[test]
fn each_shell_completes() {
    let site = set_up();
    let bash = |program: &str, line: &str| {
        site.ok(&format!(
            r#"bash -c '. share/bash-completion/completions/{program}; COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _{program} {program} "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}"'"#
        ))
    };
    assert_eq!(bash("iqr", "iqr set-"), "set-aside\n");
    assert_eq!(bash("iqr", "iqr set-aside q --rea"), "--reason\n");
    assert_eq!(bash("dqit", "dqit --dump"), "--dumpfile\n");
    let fish = "HOME=$PWD fish -c 'source share/fish/vendor_completions.d/iqr.fish; complete -C \"iqr peek --he\"'";
    assert_shows(&site.ok(fish), &["--hex"]);
    site.ok(
        "for file in share/zsh/site-functions/*; do zsh -n $file; done
             iqr completions zsh | cmp - share/zsh/site-functions/_iqr",
    );
}
