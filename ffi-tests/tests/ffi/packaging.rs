//! What the installed libraries offer, and under which names.

use std::collections::BTreeSet;
use std::process::Command;

use iqr::catalog::{Family, MQI_CALLS, ROUTINES};

use crate::calls::CALLS;
use crate::installation::{Linking, prefix, quietly, source, symbols};
use crate::sandbox::Sandbox;

fn documented() -> BTreeSet<String> {
    let of_pams = ROUTINES.iter().filter(|it| it.family == Family::Pams);
    let of_pams = of_pams.flat_map(|it| {
        [
            it.name.into(),
            it.name.to_uppercase(),
            format!("{}_", it.name),
        ]
    });
    CALLS
        .iter()
        .flat_map(|call| {
            call.conventions()
                .iter()
                .flat_map(|&convention| call.symbols(convention))
        })
        .chain(of_pams)
        .chain(crate::services::documented())
        .chain(MQI_CALLS.iter().map(|(name, _)| name.to_string()))
        .collect()
}

fn readelf(option: &str, library: &str) -> String {
    quietly(
        Command::new("readelf")
            .args(["--wide", option])
            .arg(prefix().join("lib").join(library)),
    )
}

#[test]
fn only_the_calls_are_exported() {
    for (library, option) in [
        ("lib/libiqr.so", "--dynamic"),
        ("lib/libiqr.a", "--extern-only"),
    ] {
        let exported = symbols(&prefix().join(library), &[option, "--defined-only"]);
        assert_eq!(BTreeSet::from_iter(exported), documented(), "{library}");
    }
    assert!(readelf("--dynamic", "libiqr.so").contains("[libiqr.so.1]"));
}

#[test]
fn nothing_inside_refers_to_an_exported_name() {
    let documented = documented();
    for library in ["libiqr.so", "libiqr.a"] {
        let relocations = readelf("--relocs", library);
        assert!(relocations.contains("memcpy"));
        assert_eq!(
            relocations
                .split_whitespace()
                .find(|&word| documented.contains(word)),
            None
        );
    }
}

#[test]
fn the_vms_library_names_link() {
    for names in [
        ["-lhub", "-liqrss"],
        ["-l:libhub.a", "-l:libiqrss.a"],
        ["-lpatch_maq", "-l:libiqr_patch_mqd.a"],
        ["-lmqm", "-l:libmqic_r.a"],
        ["-l:libmqm_r.a", "-lmqic"],
        ["-ldmq", "-l:libdmqcl.a"],
        ["-l:libdmq.a", "-ldmqcl"],
        ["-l:libpatch_maq.a", "-liqr_patch_mqd"],
    ] {
        let sandbox = Sandbox::new();
        let mut compiler = sandbox.command("cc");
        compiler
            .arg("-DIQR=<iqr.h>")
            .arg("-I")
            .arg(prefix().join("include/iqr"))
            .arg(source("c/dialects.c"));
        quietly(
            compiler
                .args(
                    Linking::Shared
                        .options()
                        .iter()
                        .filter(|option| *option != "-liqr"),
                )
                .args(names),
        );
        let program = sandbox.path().join("a.out");
        sandbox.run(&program, &["linked"]);
        assert_eq!(sandbox.run(&program, &[]), "linked\n");
    }
}

#[test]
fn a_staged_installation_names_its_real_prefix() {
    let stage = tempfile::tempdir().unwrap();
    crate::make::install(
        "install-library",
        &[
            "PREFIX=/opt/iqr".to_owned(),
            format!("DESTDIR={}", stage.path().display()),
        ],
    );
    let root = stage.path().join("opt/iqr");
    let description = std::fs::read_to_string(root.join("lib/pkgconfig/iqr.pc")).unwrap();
    assert!(description.starts_with("prefix=/opt/iqr\n"));
    assert!(root.join("lib/libiqr.so").exists() && root.join("include/iqr/iqr.mod").exists());
}
