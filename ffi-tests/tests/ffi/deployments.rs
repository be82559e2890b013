//! Runs the programs of `c/site`, which do to the library what real sites do.

use std::path::PathBuf;
use std::time::Duration;

use crate::installation::{Linking, prefix, quietly, source};
use crate::sandbox::{STRICT_C, Sandbox};

/// Some faults need a lucky moment.
const SOAK_ROUNDS: usize = 2;

/// Runs the program, under `unshare` if there are options for that.
fn run(name: &str, unshare: &[&str], arguments: &[PathBuf]) {
    let is_soak = std::env::var_os("IQR_SOAK").is_some();
    let linkings = match is_soak {
        true => Linking::BOTH.repeat(SOAK_ROUNDS),
        false => vec![Linking::Shared],
    };
    for &linking in &linkings {
        let sandbox = Sandbox::new();
        for (hub, milliseconds) in [("WINDOW", 3_600_000), ("BRIEF", 2)] {
            sandbox.create_hub(hub, |config| {
                config.loss_window = Duration::from_millis(milliseconds)
            });
        }
        let sources = [
            &format!("c/site/{name}.c"),
            "c/site/site.c",
            "c/support.c",
            "c/children.c",
        ]
        .map(source);
        let options = [&STRICT_C[..], &["-pthread", "-rdynamic"]].concat();
        let program = sandbox.build("cc", &options, &sources, linking);
        let mut command = sandbox.command(if unshare.is_empty() { "env" } else { "unshare" });
        assert!(!quietly(command.args(unshare).arg(program).args(arguments)).is_empty());
    }
    if is_soak {
        println!(
            "\nsoak: deployments: {name}.c passed {} runs, shared and static",
            linkings.len()
        );
    }
}

/// The options that give a program the rights of root over namespaces of its own.
fn as_root(options: &'static [&'static str], need: &str) -> &'static [&'static str] {
    // SAFETY: takes no arguments.
    let options = if unsafe { libc::geteuid() } == 0 {
        &["--mount"]
    } else {
        options
    };
    let tried = std::process::Command::new("unshare")
        .args(options)
        .arg("true")
        .output()
        .expect("this test needs unshare");
    assert!(
        tried.status.success(),
        "this test needs {need}: {}",
        String::from_utf8_lossy(&tried.stderr)
    );
    options
}

fn in_own_namespaces() -> &'static [&'static str] {
    as_root(
        &["--map-root-user", "--mount"],
        "root, or the right to make user namespaces",
    )
}

#[test]
fn fifty_attach_at_once() {
    run("crowd", &[], &[]);
}

#[test]
fn forks_beside_threads() {
    run("forks", &[], &[]);
}

#[test]
fn a_fork_during_a_first_use() {
    run("first_use", &[], &[]);
}

#[test]
fn every_descriptor_is_closed_and_reused() {
    run("closed_descriptors", &[], &[]);
}

/// A container's own file system, with the hubs in its image.
#[test]
fn the_same_on_overlayfs() {
    let mount = r#"mkdir layer; mount -t tmpfs none layer; mkdir layer/upper layer/work
        mount -t overlay none -o lowerdir=containers,upperdir=layer/upper,workdir=layer/work containers
        exec "$0""#;
    let unshare = [in_own_namespaces(), &["sh", "-ec", mount]].concat();
    for name in ["closed_descriptors", "forks", "crowd"] {
        run(name, &unshare, &[]);
    }
}

#[test]
fn the_region_is_deleted_and_names_are_planted() {
    run("region_folder", &[], &[]);
}

#[test]
fn the_clock_steps_back() {
    run("clock", &[], &[]);
}

#[test]
fn separate_pid_namespaces() {
    run("namespaces", in_own_namespaces(), &[]);
}

#[test]
fn shared_memory_is_really_full() {
    run("full_memory", in_own_namespaces(), &[]);
}

#[test]
fn two_users_share_and_a_third_stays_out() {
    let need = "root, or newuidmap and a range of ids in /etc/subuid and /etc/subgid";
    let unshare = as_root(&["--map-root-user", "--map-auto", "--mount"], need);
    run("users", unshare, &[prefix().join("bin/iqu")]);
}
