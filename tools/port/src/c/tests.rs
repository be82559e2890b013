//! Damaged sources. What sound ones compile to is tested by running them, in ffi-tests.

use std::fs;
use std::path::Path;

use super::*;
use crate::trials::chosen_seeds;

const WORDS: &str = "( ) [ ] { } ; , = & * \" ' \\ \n \r /* */ // # #include #define #if #else #endif < > \
    struct enum typedef long int main main_program return globalvalue globaldef globalref readonly _align \
    variant_union fopen open time exit iqr_fill_msgblks read_q sys$hiber 42 1.5 sizeof \u{1a} \0 é \
    \n#pragma\tnomember_alignment\n \n#\t1\t\"x\"\t1\t3\n";

fn samples() -> Vec<Vec<u8>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../ffi-tests/vms-c");
    let mut paths: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

fn damaged(sample: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let words: Vec<&str> = WORDS.split(' ').collect();
    let mut text = sample.to_vec();
    for _ in 0..random.usize(1..40) {
        let start = random.usize(..=text.len());
        let end = text.len().min(start + random.usize(..12));
        let some = random.usize(..5);
        let new: Vec<u8> = match random.u8(..30) {
            0 => {
                text.truncate(start);
                continue;
            }
            1..4 => (0..some).map(|_| random.u8(..)).collect(),
            _ => (0..some)
                .flat_map(|_| {
                    format!(" {}", words[random.usize(..words.len())])
                        .replace('\t', " ")
                        .into_bytes()
                })
                .collect(),
        };
        text.splice(start..end, new);
    }
    text
}

#[test]
fn damaged_sources_cause_no_panic_and_keep_their_lines() {
    let (samples, folder) = (samples(), tempfile::tempdir().unwrap());
    let path = folder.path().join("A.C");
    for seed in chosen_seeds().unwrap_or(0..2000) {
        let mut random = fastrand::Rng::with_seed(seed);
        let text = damaged(&samples[random.usize(..samples.len())], &mut random);
        let options = Options {
            machine: random.bool().then_some(Machine::Vax),
            long_bits: random.bool().then_some(32),
            vms_exit: random.bool(),
            ..Options::default()
        };
        let prepared = std::panic::catch_unwind(|| {
            survey(&path, &text, &mut Typedefs::default());
            translate(&path, &text, &options, Vec::new());
            prepare(&path, &text, &Search::default(), &options, folder.path())
        });
        let prepared = prepared.unwrap_or_else(|_| panic!("seed {seed}"));
        if let copy @ [_, ..] = &prepared.files[0].text[..] {
            assert_eq!(
                lexer::count_lines(copy),
                lexer::count_lines(source::clean(&text)) + 1,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_dropped_directive_keeps_its_line_between_cr_and_lf() {
    let (text, path) = (b"a\r#module X\nb\n", Path::new("A.C"));
    let prepared = prepare(path, text, &Search::default(), &Options::default(), path);
    assert_eq!(lexer::count_lines(&prepared.files[0].text), 4);
}

#[test]
fn nesting_works_up_to_its_limit_and_is_refused_past_it() {
    for (start, open, close) in [
        ("f()", "{", "}"),
        ("", "struct{", "}a;"),
        ("int ", "(*", ")"),
        ("int f", "(int g", ")"),
        ("int a=", "({", ";})"),
        ("int a$=", "{", "}"),
        ("int a=", "sizeof(int[", "])"),
    ] {
        for (depth, is_refused) in [(stream::DEEPEST_NESTING / 2, false), (100_000, true)] {
            let text = [start, &open.repeat(depth), &close.repeat(depth)].concat();
            let translated = translate(
                Path::new("a.c"),
                text.as_bytes(),
                &Options::default(),
                Vec::new(),
            );
            assert_eq!(translated.translation.is_refused(), is_refused, "{open}");
        }
    }
}

#[test]
fn a_header_is_prepared_once_however_often_it_is_included() {
    let folder = tempfile::tempdir().unwrap();
    let includes = |number: usize| format!("#include \"{number}.h\"\n").repeat(2);
    for number in 0..100 {
        fs::write(
            folder.path().join(format!("{number}.H")),
            includes(number + 1),
        )
        .unwrap();
    }
    let path = folder.path().join("A.C");
    let prepared = prepare(
        &path,
        includes(0).as_bytes(),
        &Search::default(),
        &Options::default(),
        folder.path(),
    );
    assert_eq!(prepared.files.len(), 101);
}
