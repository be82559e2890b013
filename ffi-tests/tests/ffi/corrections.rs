//! Corrects a copy of MAQ's table in each way that `docs/maq.md` offers, and uses the result.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::installation::{checkout, prefix, quietly, source};
use crate::sandbox::{STRICT_C, Sandbox};

const CORRECTIONS: &[(&str, &str)] = &[
    (
        r#""write_qrec" (qb: Hub, id: QueueName, buffer: Bytes, size: NumberAt(Longword), x: Ignored)"#,
        r#""put_rec" (id: QueueName, size: NumberAt(Word), priority: Ignored, qb: Hub, buffer: Bytes)"#,
    ),
    (
        r#""connect_read" (qb: Hub, id: QueueName, efn: NumberAt(Word), [Nullable] x"#,
        r#""connect_read" (qb: Hub, id: QueueName, efn: Number, [Optional] x"#,
    ),
    (
        r#""read_qrec" (qb: Hub, id: QueueName, buffer: Bytes, size: NumberAt(Longword), x: Ignored)"#,
        r#""read_qrec" (qb: Hub, id: QueueName, buffer: Bytes)"#,
    ),
    (
        r#""write_q" (qb: Hub, id: QueueName, buffer: Message"#,
        r#""write_q" (qb: Hub, id: QueueName, buffer: Destination"#,
    ),
    (
        ", stale_time: NumberAt(Longword), queue_type: NumberAt(Longword))",
        ")",
    ),
    ("HDR$W_LEN", "HDR$W_BYTES"),
    ("Q_BLOCK", "HANDLE"),
];

fn correct(file: &Path, corrections: &[(&str, &str)]) {
    let mut text = fs::read_to_string(file).unwrap();
    for (shipped, corrected) in corrections {
        assert!(text.contains(shipped), "{shipped}");
        text = text.replace(shipped, corrected);
    }
    fs::write(file, text).unwrap();
}

/// Gives the library and its generated headers. As another package in the same target folder, it
/// reuses the dependencies that the installation built.
fn build_corrected() -> (PathBuf, PathBuf) {
    prefix();
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let copy = scratch.join("corrected");
    let _ = fs::remove_dir_all(&copy);
    fs::create_dir_all(&copy).unwrap();
    let parts = "Cargo.toml Cargo.lock build.rs build compat src".split(' ');
    let parts = parts.map(|part| checkout().join(part));
    quietly(Command::new("cp").arg("-R").args(parts).arg(&copy));
    correct(&copy.join("compat/maq/interface.rs"), CORRECTIONS);
    let alone = [
        ("name = \"iqr\"", "name = \"corrected\""),
        ("\nmembers = ", "\nexclude = "),
        (", \"staticlib\"", ""),
    ];
    correct(&copy.join("Cargo.toml"), &alone);
    let printed = quietly(
        Command::new(env!("CARGO"))
            .current_dir(&copy)
            .env("CARGO_TARGET_DIR", scratch.parent().unwrap())
            .args(["build", "--release", "--offline", "--quiet"])
            .args(["--config", "profile.release.package.corrected.opt-level=0"])
            .args(["--config", "profile.release.package.corrected.debug=false"])
            .arg("--message-format=json-render-diagnostics"),
    );
    let mut reports = printed.lines().rev().flat_map(serde_json::from_str);
    let out = reports.find_map(|report: serde_json::Value| {
        Some(PathBuf::from(report["out_dir"].as_str()?))
            .filter(|out| out.join("committed").exists())
    });
    (
        scratch.with_file_name("release/libcorrected.so"),
        out.unwrap().join("committed/include"),
    )
}

#[test]
fn a_site_can_correct_the_table_of_maq() {
    let (library, generated) = build_corrected();
    let sandbox = Sandbox::new();
    let include = sandbox.path().join("include");
    let copy = |from: &Path| quietly(Command::new("cp").arg("-RT").arg(from).arg(&include));
    copy(&prefix().join("include/iqr"));
    copy(&generated);
    fs::copy(library, sandbox.path().join("libiqr.so.1")).unwrap();
    let linking = ["-Iinclude", "libiqr.so.1", "-Wl,-rpath,$ORIGIN", "-o"];
    let build_and_run = |compiler, options: &[&str], file| {
        let mut build = sandbox.command(compiler);
        quietly(
            build
                .args(options)
                .arg(source(file))
                .args(linking)
                .arg("site"),
        );
        sandbox.run(&sandbox.path().join("site"), &[])
    };
    assert_eq!(build_and_run("cc", &STRICT_C, "c/corrected.c"), "");
    assert_eq!(
        build_and_run("gfortran", &["-fdec"], "fortran/corrected.f"),
        "from\nfrom C\n"
    );
}
