//! The recio and SAS calls: each `c/services_*.c`, and the manuals' walk-throughs.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use crate::installation::{Linking, checkout, quietly, source};
use crate::layer_programs::{Seen, seen_in};
use crate::sandbox::{STRICT_C, Sandbox};

pub fn build(sandbox: &Sandbox, name: &str, linking: Linking) -> PathBuf {
    let own = format!("c/services_{name}.c");
    let sources = [&own, "c/services_support.c", "c/children.c"].map(source);
    sandbox.build("cc", &STRICT_C, &sources, linking)
}

fn run(name: &str, arguments: &[&str], linking: Linking) -> String {
    let sandbox = Sandbox::new();
    let program = build(&sandbox, name, linking);
    quietly(sandbox.command_with_tools(program).args(arguments))
}

/// The calls that the manual's pages show with their arguments.
pub fn documented() -> BTreeSet<String> {
    let pages = ["docs/recio.md", "docs/sas.md"].map(|it| checkout().join(it));
    let text = String::from_iter(pages.map(|page| fs::read_to_string(page).unwrap()));
    let names = text.split('`').filter_map(|it| Some(it.split_once('(')?.0));
    let calls = names.filter(|name| name.starts_with("iqr_"));
    calls.map(String::from).collect()
}

fn assert_each_has_worked(prefix: &str, seen: &Seen) {
    let calls = Vec::from_iter(documented().into_iter().filter(|it| it.starts_with(prefix)));
    assert!(!calls.is_empty());
    for call in calls {
        assert!(seen.contains(&(call.clone(), 0)), "{call}");
    }
}

#[test]
fn the_recio_calls() {
    assert_each_has_worked("iqr_recio_", &seen_in(&run("recio", &[], Linking::Static)));
}

#[test]
fn the_sas_calls_give_the_same_on_a_hub_and_through_a_server() {
    let [local, served] = ["hub", "server"].map(|it| seen_in(&run("sas", &[it], Linking::Shared)));
    assert_each_has_worked("iqr_sas_", &local);
    assert!(local.is_subset(&served), "{local:?}");
}

#[test]
fn random_kills_lose_nothing() {
    let kills = if std::env::var_os("IQR_SOAK").is_some() {
        "2000"
    } else {
        "50"
    };
    for [domain, layer] in [["server", "recio"], ["server", "sas"], ["hub", "sas"]] {
        let figures = run("faults", &[domain, layer, kills], Linking::Shared);
        print!("soak: {layer} on a {domain}, {kills} kills: {figures}");
    }
}

#[test]
fn the_walk_throughs_run_and_can_be_traced() {
    let sandbox = Sandbox::new();
    for (compiler, example) in [
        ("cc", "examples-c/recio/people.c"),
        ("cc", "examples-c/sas/inventory.c"),
        ("gfortran", "examples-fortran/recio.f90"),
    ] {
        sandbox.build(
            compiler,
            &STRICT_C,
            &[checkout().join(example)],
            Linking::Shared,
        );
    }
    let script = "export IQR_TRACE=trace; at=\"host=$HOST, port=$PORT\"
        ./people $HOST $PORT && ./recio \"$at\" && ./inventory && ./inventory \"$at\"";
    let runner = build(&sandbox, "with_server", Linking::Shared);
    let of_recio = "eof: \"Ada\" \"Grace\" end of file\nzerolength: \"\"\nblock: \"Edsger\"\n\
        restart: \"Ada\" \"Grace\" \"Edsger\" \"Ada\" \"Grace\"\nslab 17\n";
    assert_eq!(
        quietly(sandbox.command_with_tools(runner).arg(script)),
        of_recio.to_owned() + &"Add to inventory. ADD 35 widgets\nno message\n".repeat(2)
    );
    let trace = fs::read_to_string(sandbox.path().join("trace")).unwrap();
    for line in [
        "iqr_recio_write(stream=1, record=3 bytes) = IQR_RC_OK <",
        "buffer=80 bytes) = IQR_RC_EOF (the queue is empty) <",
        "iqr_sas_query(queue=3) ...",
    ] {
        assert!(trace.contains(line), "{line}\n{trace}");
    }
    assert!(!trace.contains("Ada") && !trace.contains("widgets"));
}
