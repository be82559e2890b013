//! Runs each program of `c/` against both libraries.

use std::collections::BTreeSet;
use std::time::Duration;

use iqr::hub::QueueConfig;
use iqr::vms::queue_type::default_config;

use crate::installation::{Linking, quietly, source};
use crate::layer_programs::runs;
use crate::sandbox::{STRICT_C, Sandbox};

/// The calls that were made, each with a value that it returned.
pub type Seen = BTreeSet<(String, u32)>;

struct Scenario {
    program: &'static str,
    options: &'static [&'static str],
    environment: &'static [(&'static str, &'static str)],
    prepare: fn(&Sandbox),
}

const fn program(program: &'static str) -> Scenario {
    Scenario {
        program,
        options: &[],
        environment: &[],
        prepare: |_| {},
    }
}

impl Scenario {
    fn run(&self, linking: Linking) -> Seen {
        let sandbox = Sandbox::new();
        (self.prepare)(&sandbox);
        let program = sandbox.build_c(self.program, self.options, linking);
        let printed = quietly(
            sandbox
                .command(program)
                .envs(self.environment.iter().copied()),
        );
        let pairs = printed.lines().map(|line| line.split_once(' ').unwrap());
        pairs
            .map(|(call, value)| (call.to_lowercase(), value.parse().unwrap()))
            .collect()
    }

    fn run_both(&self) -> Seen {
        std::thread::scope(|scope| {
            let runs = Linking::BOTH.map(|linking| scope.spawn(move || self.run(linking)));
            let [shared, archived] = runs.map(|run| run.join().unwrap());
            assert_eq!(shared, archived);
            shared
        })
    }
}

macro_rules! scenarios {
    ($($test:ident: $scenario:expr;)*) => {
        runs! { $($test: $scenario.run_both();)* }
    };
}

scenarios! {
    hubs: program("hubs");
    queues: Scenario { prepare: add_what_no_call_can, ..program("queues") };
    messages: program("messages");
    pieces: program("pieces");
    transactions: program("transactions");
    rollback_races: program("rollback_races");
    bad_arguments: program("bad_arguments");
    descriptors: Scenario { options: &["-fPIE", "-pie"], ..program("descriptors") };
    descriptors_in_low_memory: Scenario { options: &["-fno-PIE", "-no-pie"], ..program("descriptors") };
    flags: program("flags");
    asts: program("asts");
    asts_without_overlap: Scenario { environment: &[("IQR_AST_OVERLAP", "no")], ..program("asts") };
    threads: program("threads");
    crashes: program("crashes");
    allocations: program("allocations");
    own_names: program("own_names");
    exhaustion: Scenario { prepare: create_small_hubs, ..program("exhaustion") };
    faults: Scenario { prepare: create_hubs_to_spoil, ..program("faults") };
    stopped: program("stopped");
    maq: Scenario { prepare: create_second_hub, ..program("maq") };
    mqd: Scenario { options: &["-DMQD"], prepare: create_second_hub, ..program("maq") };
    timers: program("timers");
    timers_without_overlap: Scenario { environment: &[("IQR_AST_OVERLAP", "no")], ..program("timers") };
    processes: Scenario { environment: &[("IQR_AST_OVERLAP", "no")], ..program("processes") };
    times: program("times");
    strings: program("strings");
    items: Scenario { options: &["-fPIE", "-pie"], ..program("items") };
    items_in_low_memory: Scenario { options: &["-fno-PIE", "-no-pie"], ..program("items") };
    endings: Scenario { options: &["-fPIE", "-pie"], ..program("endings") };
    endings_in_low_memory: Scenario { options: &["-fno-PIE", "-no-pie"], ..program("endings") };
}

fn add_what_no_call_can(sandbox: &Sandbox) {
    let hub = sandbox.attach();
    let add = |name, config| assert!(hub.add_queue(name, &config).unwrap());
    let replicating = |targets: &[&str]| QueueConfig {
        replicating: true,
        targets: targets.iter().map(|&name| name.to_owned()).collect(),
        ..default_config()
    };
    add(
        "STALE",
        QueueConfig {
            timed: true,
            stale_after: Duration::from_millis(20),
            ..default_config()
        },
    );
    add("LEFT", default_config());
    add(
        "RIGHT",
        QueueConfig {
            max_messages: 1,
            ..default_config()
        },
    );
    add("GONE", default_config());
    add("FAN", replicating(&["LEFT", "RIGHT"]));
    add("DANGLING", replicating(&["GONE"]));
}

fn create_second_hub(sandbox: &Sandbox) {
    sandbox.create_hub("SECOND", |_| {});
}

fn create_small_hubs(sandbox: &Sandbox) {
    sandbox.create_hub("REGION", |config| config.max_region_bytes = 1 << 20);
    sandbox.create_hub("JOURNAL", |config| config.max_container_bytes = 1 << 20);
    sandbox.create_hub("TWO", |config| config.max_queues = 2);
}

fn create_hubs_to_spoil(sandbox: &Sandbox) {
    for name in ["PRIVATE", "NEWER", "ROTTEN", "SCRIBBLE", "FAILING"] {
        sandbox.create_hub(name, |_| {});
    }
}

#[test]
fn valgrind_finds_nothing() {
    for name in [
        "hubs",
        "messages",
        "pieces",
        "bad_arguments",
        "flags",
        "strings",
        "items",
    ] {
        let sandbox = Sandbox::new();
        let program = sandbox.build_c(name, &[], Linking::Shared);
        // Those fork beside a thread, and a child cannot reach what the thread had.
        let leak_check = if ["flags", "items"].contains(&name) {
            "no"
        } else {
            "full"
        };
        assert!(!sandbox.valgrind(&program, leak_check).is_empty());
    }
}

/// Builds `c/dialects.c`, which writes its arguments to a queue or prints what is there.
pub fn build_old_style(sandbox: &Sandbox, compiler: &str, standard: &str) -> std::path::PathBuf {
    let options = [
        &STRICT_C[..],
        &[standard, "-pedantic", "-O2", "-DIQR=<iqr.h>"],
    ]
    .concat();
    sandbox.build(
        compiler,
        &options,
        &[source("c/dialects.c")],
        Linking::Shared,
    )
}

#[test]
fn the_headers_suit_c89_c17_and_cpp() {
    let sandbox = Sandbox::new();
    for (compiler, standard) in [
        ("cc", "-std=c89"),
        ("cc", "-std=c17"),
        ("c++", "-std=c++98"),
        ("c++", "-std=c++17"),
    ] {
        let program = build_old_style(&sandbox, compiler, standard);
        sandbox.run(&program, &["built with", standard]);
        assert_eq!(
            sandbox.run(&program, &[]),
            format!("built with\n{standard}\n")
        );
    }
}

#[test]
fn a_wrong_number_of_arguments_does_not_compile() {
    let sandbox = Sandbox::new();
    let file = sandbox.path().join("wrong.c");
    for call in [
        "iqr_attach_h(0, 0, 0, 0)",
        "iqr_write_q(0, 0, 0)",
        "IQR_GET_TEXT(0)",
    ] {
        std::fs::write(
            &file,
            format!("#include <iqr.h>\nint main(void) {{ return {call}; }}\n"),
        )
        .unwrap();
        let mut compiler = sandbox.command("cc");
        compiler
            .args(crate::installation::pkg_config(&["--cflags"]))
            .arg("-fsyntax-only")
            .arg(&file);
        let output = compiler.output().unwrap();
        assert!(
            !output.status.success()
                && String::from_utf8_lossy(&output.stderr).contains("arguments"),
            "{call}"
        );
    }
}
