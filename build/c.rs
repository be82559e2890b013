//! The C headers.

use crate::call::{Argument, Call, Convention, Kind, Need, Returns};
use crate::calls::CALLS;
use crate::symbols::{self, CHARACTER, Records, vms_spelling};
use crate::{NOTICE, RECORDS, join};

/// `IQR_NINTH_` in `iqr_macros.h` counts this far.
const MOST_ARGUMENTS: usize = 8;

pub fn headers(records: &Records) -> Vec<(String, String)> {
    let iqr = format!(
        "#include \"descrip.h\"\n#include \"iqrdef.h\"\n{}",
        routines("iqr_")
    );
    [
        ("iqr.h", "The IQR calls.", iqr),
        (
            "iqrdef.h",
            "IQR's records, flags and condition values.",
            definitions(records),
        ),
        (
            "starlet.h",
            "The VMS system services that IQR provides.",
            routines("sys$"),
        ),
        (
            "lib$routines.h",
            "The VMS library routines that IQR provides.",
            routines("lib$"),
        ),
        (
            "ssdef.h",
            "The system services' condition values.",
            conditions("SS$_"),
        ),
        (
            "libdef.h",
            "The library routines' condition values.",
            conditions("LIB$_"),
        ),
    ]
    .map(|(name, purpose, body)| (name.to_owned(), header(name, purpose, &body)))
    .into()
}

fn header(name: &str, purpose: &str, body: &str) -> String {
    let guard = format!("IQR_{}_", name.to_uppercase().replace(['.', '$'], "_"));
    format!(
        "/* {purpose} {NOTICE} */\n#ifndef {guard}\n#define {guard}\n\n\
         /* Keeps strict C89 quiet about $ in names and about variadic macros. */\n\
         #pragma GCC system_header\n\n{body}\n#endif\n"
    )
}

fn definitions(records: &Records) -> String {
    let mut config = cbindgen::Config {
        language: cbindgen::Language::C,
        documentation_style: cbindgen::DocumentationStyle::C,
        no_includes: true,
        sys_includes: vec!["stdint.h".to_owned()],
        ..Default::default()
    };
    config.layout.packed = Some("__attribute__((packed))".to_owned());
    config.export.exclude = vec![CHARACTER.to_owned()];
    config
        .export
        .rename
        .insert(CHARACTER.to_owned(), "char".to_owned());
    let synonyms = records.synonyms.iter().map(|(name, _)| name.clone());
    config.export.include = records
        .records
        .iter()
        .map(|r| r.name.clone())
        .chain(synonyms)
        .collect();
    let mut types = Vec::new();
    let bindings = cbindgen::Builder::new()
        .with_config(config)
        .with_src(RECORDS)
        .generate();
    bindings
        .expect("cbindgen reads the records")
        .write(&mut types);

    let constants = records.constants.iter().map(|constant| &constant.name);
    let fields = records
        .records
        .iter()
        .flat_map(|r| &r.fields)
        .map(|field| &field.name);
    format!(
        "{}\n/* VMS spellings. */\n{}\n/* Condition values: odd means success. */\n{}",
        String::from_utf8(types).expect("cbindgen writes UTF-8"),
        join(constants.chain(fields), "", |name| other_spellings(name)),
        conditions("QUE_"),
    )
}

fn other_spellings(name: &str) -> String {
    let mut spellings = Vec::from_iter(vms_spelling(name));
    spellings.extend(vms_spelling(&name.to_uppercase()));
    spellings.dedup();
    join(spellings, "", |spelling| {
        format!("#define {spelling} {name}\n")
    })
}

fn conditions(prefix: &str) -> String {
    join(symbols::conditions(prefix), "", |constant| {
        let name = &constant.name;
        format!(
            "#define {name} 0x{:08X}\n{}",
            constant.value,
            other_spellings(name)
        )
    })
}

fn routines(prefix: &str) -> String {
    let calls = CALLS.iter().filter(|call| {
        call.name.starts_with(prefix) && call.conventions().contains(&Convention::C)
    });
    format!(
        "#include \"iqr_macros.h\"\n\nIQR_BEGIN_DECLARATIONS_\n\n{}\nIQR_END_DECLARATIONS_\n{}",
        join(calls.clone(), "\n", prototypes),
        join(calls.filter(|call| needs_macro(call)), "", macros),
    )
}

fn prototypes(call: &Call) -> String {
    let result = if call.returns == Returns::Text {
        "const char *"
    } else {
        "int "
    };
    let list = |with_names: bool| match call.arguments {
        [] => "void".to_owned(),
        arguments => join(arguments, ", ", |argument| match with_names {
            true => format!("{}{}", c_type(argument), argument.name),
            false => c_type(argument).trim_end().to_owned(),
        }),
    };
    format!(
        "/* {} */\n{result}{}({});\n{result}{}({});\n",
        call.summary,
        call.name,
        list(true),
        call.name.to_uppercase(),
        list(false)
    )
}

/// Addresses are untyped because old programs pass their own structures, and `long` for `int`.
fn c_type(argument: &Argument) -> &'static str {
    match argument.kind {
        Kind::Number => "int ",
        Kind::Index | Kind::AstParameter => "iqr_word ",
        Kind::Ast => "iqr_ast ",
        Kind::Out(_) => "void *",
        _ => "const void *",
    }
}

fn needs_cast(argument: &Argument) -> bool {
    matches!(argument.kind, Kind::Index | Kind::Ast | Kind::AstParameter)
}

fn needs_macro(call: &Call) -> bool {
    call.arguments
        .iter()
        .any(|a| a.need == Need::Optional || needs_cast(a))
}

/// A macro for each allowed number of arguments, and one for each spelling that picks among them.
fn macros(call: &Call) -> String {
    let all = call.arguments.len();
    let required = call
        .arguments
        .iter()
        .filter(|a| a.need != Need::Optional)
        .count();
    let upper = call.name.to_uppercase();
    let forms = join(required..=all, "", |count| {
        let passed = join(
            call.arguments.iter().enumerate(),
            ", ",
            |(at, argument)| match argument {
                _ if at >= count => "0".to_owned(),
                _ if needs_cast(argument) => {
                    format!("({})({})", c_type(argument).trim_end(), argument.name)
                }
                _ if argument.kind == Kind::Piece => format!("IQR_PIECE_({})", argument.name),
                _ => argument.name.to_owned(),
            },
        );
        let given = join(&call.arguments[..count], "", |argument| {
            format!(", {}", argument.name)
        });
        format!("#define {upper}_{count}_(f{given}) f({passed})\n")
    });
    // A wrong number goes to the nearest form, where the preprocessor reports it.
    let picker = if required == all {
        format!("{upper}_{all}_")
    } else {
        let choices = join((1..=MOST_ARGUMENTS).rev(), ", ", |count| {
            format!("{upper}_{}_", count.clamp(required, all))
        });
        format!("IQR_NINTH_(__VA_ARGS__, {choices}, ~)")
    };
    let spellings = join(call.symbols(Convention::C), "", |symbol| {
        format!("#define {symbol}(...) IQR_CALL_({symbol}, {picker}, __VA_ARGS__)\n")
    });
    format!("\n{forms}{spellings}")
}
