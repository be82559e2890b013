//! The translator on text that no programmer wrote. What real programs mean is tested in `ffi-tests`.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Options, translate};
use crate::finding::Translation;
use crate::trials::chosen_seeds;

const PIECES: &[&str] = &[
    "(",
    ")",
    ",",
    "'",
    "\"",
    "/",
    "*",
    "=",
    ":",
    ";",
    "&",
    "!",
    ".",
    "%",
    "<",
    ">",
    "$",
    "\n",
    "\n\t",
    "\n\t1",
    "\t",
    " ",
    "\r",
    "\x0c",
    "\0",
    "é",
    "9H",
    "1H",
    "'F'X",
    "Z'1'",
    "0",
    "99999",
    "99999999999999999999",
    "-",
    "**",
    "Q",
    "()",
    ",,",
    ".NOT.",
    ".EQ.",
    ".AND.",
    ".TRUE.",
    "%VAL(",
    "%LOC(",
    "%DESCR(",
    "%FILL",
    "::",
    "END",
    "\n\tEND\n",
    "\n\tUNION\n",
    "\n\tEND MAP\n",
    "\n\tCONTAINS\n",
    "\n\tINTERFACE\n",
    "\n\tSTRUCTURE X\n",
    "LOGICAL",
    "PARAMETER ",
    "CALL ",
    "ZEXT(",
    "MVBITS",
    "\n# 4294967295 \"x\"\n",
    "\nCDEC$ OPTIONS/ALIGN\n",
    "\nCDEC$ PACK:0\n",
    "\n!$OMP\n",
];

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn translated(name: &str, source: &[u8]) -> Translation {
    let options = Options {
        library_includes: Some(checkout().join("include")),
        flags: vec!["-ffixed-line-length-none".into()],
        ..Options::default()
    };
    translate(Path::new(name), source, &options)
}

fn samples() -> Vec<Vec<u8>> {
    let folders =
        ["vms-fortran", "standard-fortran"].map(|name| checkout().join("ffi-tests").join(name));
    let files = folders
        .iter()
        .flat_map(|folder| fs::read_dir(folder).unwrap());
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

#[test]
fn damaged_programs_never_panic() {
    let samples = samples();
    for seed in chosen_seeds().unwrap_or(0..2000) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut source = random.choice(&samples).unwrap().clone();
        for _ in 0..random.usize(1..60) {
            let start = random.usize(..=source.len());
            let end = source
                .len()
                .min(start + random.usize(..12) * random.usize(..2));
            let other = random.choice(&samples).unwrap();
            let from = random.usize(..other.len());
            let piece = match random.u8(..4) {
                0 => &other[from..other.len().min(from + random.usize(..60))],
                1 => &[][..],
                _ => random.choice(PIECES).unwrap().as_bytes(),
            };
            source.splice(start..end, piece.iter().copied());
        }
        let name = random.choice(["A.FOR", "a.f", "a.f90"]).unwrap();
        let outcome = std::panic::catch_unwind(|| translated(name, &source));
        assert!(
            outcome.is_ok_and(|it| it.text.starts_with(b"# 1")),
            "seed {seed}"
        );
    }
}

#[test]
fn what_would_take_too_long_is_refused() {
    let nested = |open: &str, depth| {
        format!(
            "\tX = {}I{}\n",
            open.repeat(depth),
            ")".repeat(depth * open.matches('(').count())
        )
    };
    for (source, cause) in [
        (nested("(", 100_000), "brackets nest deeper"),
        (nested("F(%DESCR(", 45), "too long to describe"),
        (
            "\tSUBROUTINE A\n\tCONTAINS\n".repeat(1000),
            "units nest deeper",
        ),
    ] {
        let findings = translated("A.FOR", source.as_bytes()).findings;
        assert!(
            findings.iter().any(|finding| finding.text.contains(cause)),
            "{cause}"
        );
    }
    assert!(!translated("A.FOR", nested(".NOT.F(-", 99).as_bytes()).is_refused());
}
