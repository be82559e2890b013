//! Runs each `c/mqi_*.c`, and holds them to `docs/mqi.md`.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use iqr::catalog::MQI_CALLS;
use iqr::hub::QueueConfig;

use crate::installation::{Linking, checkout, prefix, quietly, source};
use crate::layer_programs::{Seen, programs, seen_in};
use crate::sandbox::{STRICT_C, Sandbox};

pub fn build(sandbox: &Sandbox, name: &str, linking: Linking) -> PathBuf {
    let sources = [
        &format!("c/mqi_{name}.c"),
        "c/mqi_support.c",
        "c/children.c",
    ]
    .map(source);
    sandbox.build("cc", &STRICT_C, &sources, linking)
}

fn run(name: &str, linking: Linking) -> Seen {
    let sandbox = Sandbox::new();
    sandbox.create_hub("SMALL", |config| config.max_container_bytes = 512 << 10);
    let printed = quietly(&mut sandbox.command_with_tools(build(&sandbox, name, linking)));
    seen_in(&printed)
}

programs! {
    messages: Shared,
    units: Static,
    objects: Shared,
    connections: Shared,
    notices: Shared,
    hosts: Shared,
    cluster: Shared,
}

#[test]
fn the_manual_has_each_call_and_each_reason_that_the_tests_saw() {
    let manual = fs::read_to_string(checkout().join("docs/mqi.md")).unwrap();
    let words = BTreeSet::from_iter(manual.split(|letter: char| !letter.is_ascii_alphanumeric()));
    let seen = everything_seen();
    for (call, is_supported) in MQI_CALLS {
        assert!(words.contains(call) || call.starts_with("mq"), "{call}");
        let has_worked = [0, 2121]
            .iter()
            .any(|&reason| seen.contains(&(call.to_string(), reason)));
        assert_eq!(has_worked, *is_supported, "{call}");
    }
    let reasons = seen.iter().map(|(_, reason)| reason.to_string());
    let missing =
        BTreeSet::from_iter(reasons.filter(|it| it != "0" && !words.contains(it.as_str())));
    assert_eq!(missing, BTreeSet::new());
}

#[test]
fn every_other_call_says_that_it_is_not_supported() {
    let sandbox = Sandbox::new();
    let headers = ["cmqc.h", "cmqxc.h", "cmqbc.h"];
    let declared = headers
        .map(|name| fs::read_to_string(checkout().join("include").join(name)).unwrap())
        .concat();
    let mut text = headers.map(|name| format!("#include <{name}>\n")).concat()
        + "int main(void) {\nMQLONG code, reason;\n";
    for (call, _) in MQI_CALLS.iter().filter(|(_, is_supported)| !is_supported) {
        let (_, rest) = declared.split_once(&format!(" {call}(")).unwrap();
        let nothing = "0, ".repeat(rest.split(')').next().unwrap().matches(',').count() - 1);
        text += &format!(
            "code = reason = 0; {call}({nothing}&code, &reason); if (code != 2 || reason != 2298) return 1;\n"
        );
    }
    let file = sandbox.path().join("others.c");
    fs::write(&file, text + "return 0;\n}\n").unwrap();
    // The headers suit old programs and C++ as well.
    for (compiler, dialect) in [("cc", "-std=c89"), ("g++", "-std=c++17")] {
        let options = [
            &STRICT_C[..],
            &[
                dialect,
                "-pedantic",
                "-Wno-long-long",
                "-include",
                "cmqcfc.h",
                "-include",
                "cmqstrc.h",
            ],
        ]
        .concat();
        sandbox.run(
            &sandbox.build(
                compiler,
                &options,
                std::slice::from_ref(&file),
                Linking::Shared,
            ),
            &[],
        );
    }
}

/// Builds the client from its source, as its own manual says to for a copy of MQ in another place.
fn python_client(module: &str, version: &str) {
    let (sandbox, tree) = (Sandbox::new(), prefix().join("lib/mqm"));
    let mut pip = Command::new("python3");
    pip.args([
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-cache-dir",
        "--no-binary",
        module,
        "--target",
    ]);
    pip.arg(sandbox.path()).arg(format!("{module}=={version}"));
    let built = pip
        .env("MQ_FILE_PATH", &tree)
        .env("CFLAGS", "-O0")
        .output()
        .unwrap();
    assert!(
        built.status.success(),
        "{}",
        String::from_utf8_lossy(&built.stderr)
    );
    sandbox
        .attach()
        .add_queue("ORDERS", &QueueConfig::default())
        .unwrap();
    let python = quietly(Command::new("python3").args(["-c", "import sys; print(sys.executable)"]));
    let mut client = sandbox.command(python.trim_end());
    client
        .env("PYTHONPATH", sandbox.path())
        .env("LD_LIBRARY_PATH", tree.join("lib64"));
    assert_eq!(
        quietly(client.arg(source("python/mq_client.py")).arg(module)),
        "done\n"
    );
}

#[test]
fn ibmmq_builds_and_works() {
    python_client("ibmmq", "2.1.2");
}

#[test]
fn pymqi_builds_and_works() {
    python_client("pymqi", "1.12.13");
}
