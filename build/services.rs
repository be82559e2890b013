//! The headers of the recio and SAS calls, which cbindgen reads from their exports.

#[allow(unused, reason = "the library uses the rest")]
#[path = "../src/service/rc.rs"]
mod rc;

use crate::c::header;
use crate::join;

pub fn headers() -> [(String, String); 3] {
    let codes = join(rc::Rc::ALL, "", |rc| {
        let (name, number) = (rc.name().to_string_lossy(), *rc as u8);
        format!("#define {name} {number} /* {} */\n", rc.meaning())
    });
    let common = "#include <stddef.h>\n#include \"iqr_rc.h\"\n";
    [
        ("rc", "What the recio and SAS calls return.", &*codes),
        ("recio", "Record queues on a queue server.", common),
        ("sas", "Indirect messaging, as SAS has it.", common),
    ]
    .map(|(module, purpose, start)| {
        let (name, body) = (format!("iqr_{module}.h"), declarations(module));
        let text = header(&name, purpose, &format!("{start}\n{}\n", body.trim()));
        (name, text)
    })
}

/// Their names, for `src/catalog.rs`.
pub fn catalog(headers: &[(String, String)]) -> String {
    let words = headers.iter().flat_map(|(_, text)| {
        let declarations = text
            .lines()
            .filter(|line| line.starts_with(char::is_alphabetic));
        declarations.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next())
    });
    let names = Vec::from_iter(words.filter(|word| word.starts_with("iqr_")));
    format!("/// The calls of recio and SAS.\npub const SERVICE_CALLS: &[&str] = &{names:?};\n")
}

fn declarations(module: &str) -> String {
    let source = format!("src/ffi/{module}.rs");
    println!("cargo::rerun-if-changed={source}");
    let config = cbindgen::Config {
        language: cbindgen::Language::C,
        documentation_style: cbindgen::DocumentationStyle::C,
        no_includes: true,
        cpp_compat: true,
        usize_is_size_t: true,
        ..Default::default()
    };
    let (builder, mut text) = (cbindgen::Builder::new().with_config(config), Vec::new());
    let bindings = builder.with_src(source).generate();
    bindings.expect("cbindgen reads the calls").write(&mut text);
    let text = String::from_utf8(text).expect("cbindgen writes UTF-8");
    // C89 has no such comments.
    text.replace("  // extern \"C\"", "")
        .replace("  // __cplusplus", "")
        .replace(" // __cplusplus", "")
}
