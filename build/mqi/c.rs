//! The MQI's C headers.

use std::collections::HashMap;

use super::table::{Call, Constant, Field, Layout, Tables, Value};
use crate::{NOTICE, join};

const HEADERS: [(&str, &str); 4] = [
    ("cmqc", "The MQI"),
    ("cmqxc", "The MQI's channel definition"),
    ("cmqcfc", "The MQI's programmable command formats"),
    ("cmqbc", "The MQI's bags"),
];
const SCALARS: [(&str, &str); 19] = [
    ("unsigned char", "MQBYTE"),
    ("char", "MQCHAR"),
    ("int", "MQLONG"),
    ("unsigned int", "MQULONG"),
    ("signed char", "MQINT8"),
    ("unsigned char", "MQUINT8"),
    ("short", "MQINT16"),
    ("unsigned short", "MQUINT16"),
    ("int", "MQINT32"),
    ("unsigned int", "MQUINT32"),
    ("__INT64_TYPE__", "MQINT64"),
    ("__UINT64_TYPE__", "MQUINT64"),
    ("float", "MQFLOAT32"),
    ("double", "MQFLOAT64"),
    ("MQLONG", "MQHCONN"),
    ("MQLONG", "MQHOBJ"),
    ("MQINT64", "MQHMSG"),
    ("MQLONG", "MQBOOL"),
    ("void *", "MQPTR"),
];
const BYTE_WIDTHS: [usize; 8] = [4, 8, 16, 24, 32, 40, 48, 128];
const CHARACTER_WIDTHS: [usize; 12] = [4, 8, 12, 16, 20, 28, 32, 48, 64, 128, 256, 264];
/// Those for which `cmqstrc.h` has a function.
const NAMED_FAMILIES: &str = "MQAT MQBACF MQCA MQCACF MQCACH MQCC MQCFT MQCHS MQCHT MQCMD MQFB MQIA MQIACF MQIACH \
    MQMT MQOT MQPER MQPL MQPRI MQQDT MQQT MQRC MQRCCF MQTT MQUS";

pub fn headers(tables: &Tables) -> Vec<(String, String)> {
    let bodies = HEADERS.map(|(name, title)| (name, title, body(tables, name)));
    let names = ("cmqstrc", "The names of the MQI's values", names(tables));
    let file = |(name, title, body): (&str, &str, String)| {
        let guard = format!("{}_INCLUDED", name.trim_start_matches('c').to_uppercase());
        let text = format!(
            "/* {title}, as IQR provides it. {NOTICE} */\n#ifndef {guard}\n#define {guard}\n\n{body}\n#endif\n"
        );
        (format!("{name}.h"), text)
    };
    bodies.into_iter().chain([names]).map(file).collect()
}

fn body(tables: &Tables, header: &str) -> String {
    let start = match header {
        "cmqc" => types(),
        "cmqbc" => format!("#include \"cmqc.h\"\n\n{}", alias("MQLONG", "MQHBAG", "")),
        _ => "#include \"cmqc.h\"\n".into(),
    };
    let constants = join(
        tables.constants.iter().filter(|it| it.header == header),
        "",
        constant,
    );
    let layouts = tables.layouts.iter().filter(|it| it.header == header);
    let layouts = join(layouts, "", |it| layout(it, tables));
    let calls = join(
        tables.calls.iter().filter(|it| it.header == header),
        "",
        prototype,
    );
    let extras = match header {
        "cmqc" => {
            "typedef void MQCB_FUNCTION(MQHCONN Hconn, PMQVOID pMsgDesc, PMQVOID pGetMsgOpts, PMQVOID pBuffer, PMQCBC pContext);\n\
                   typedef MQCB_FUNCTION *PMQCB_FUNCTION;\n\n\
                   /* Initial values for an MQCHARV. */\n\
                   #define MQPROP_INQUIRE_ALL (MQPTR)\"%\", 0, 0, 1, MQCCSI_APPL\n\
                   #define MQPROP_INQUIRE_ALL_USR (MQPTR)\"usr.%\", 0, 0, 5, MQCCSI_APPL\n\n"
        }
        _ => "",
    };
    format!(
        "{start}\n{constants}\n\
         /* The library's layouts hold whatever packing the program has asked for. */\n#pragma pack(push, 8)\n{layouts}\n#pragma pack(pop)\n\n\
         #ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n{extras}{calls}\n#ifdef __cplusplus\n}}\n#endif\n"
    )
}

fn alias(of: &str, name: &str, extent: &str) -> String {
    format!("typedef {of} {name}{extent};\ntypedef {name} *P{name}, **PP{name};\n")
}

fn types() -> String {
    let scalars =
        SCALARS
            .into_iter()
            .chain([("MQLONG", "MQPID"), ("MQLONG", "MQTID"), ("void", "MQVOID")]);
    let arrays = |of: &str, widths: &[usize]| {
        join(widths, "", |width| {
            alias(of, &format!("{of}{width}"), &format!("[{width}]"))
        })
    };
    format!(
        "#include <stddef.h>\n\n#define MQ_64_BIT\n#define MQENTRY\n#define MQPOINTER *\n\n{}{}{}",
        join(scalars, "", |(of, name)| alias(of, name, "")),
        arrays("MQBYTE", &BYTE_WIDTHS),
        arrays("MQCHAR", &CHARACTER_WIDTHS),
    )
}

fn escaped(byte: u8) -> String {
    match byte {
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:o}"),
    }
}

fn characters(bytes: &[u8]) -> String {
    join(bytes, ",", |&byte| format!("'{}'", escaped(byte)))
}

fn constant(Constant { name, value, .. }: &Constant) -> String {
    match value {
        Value::Number(number) if number.starts_with('-') => format!("#define {name} ({number})\n"),
        Value::Number(number) => format!("#define {name} {number}\n"),
        Value::Character(byte) => format!("#define {name} {}\n", characters(&[*byte])),
        Value::Bytes(bytes) => format!(
            "#define {name} \"{}\"\n#define {name}_ARRAY {}\n",
            join(bytes, "", |&byte| escaped(byte)),
            characters(bytes)
        ),
        Value::List(_) | Value::Name(_) => panic!("{name} has no value of its own"),
    }
}

fn initial(field: &Field, value: Option<&Value>, tables: &Tables) -> String {
    let is_array = field.width().is_some() || field.count.is_some();
    match value {
        Some(Value::Number(number)) => number.clone(),
        Some(Value::List(numbers)) => format!("{{{numbers}}}"),
        Some(Value::Name(name)) if is_array => format!("{{{name}_ARRAY}}"),
        Some(Value::Name(name)) => (*name).into(),
        Some(Value::Character(byte)) => characters(&[*byte]),
        Some(Value::Bytes(bytes)) => format!("{{{}}}", characters(bytes)),
        None if is_array => "{0}".into(),
        None if field.is_pointer() => "NULL".into(),
        None if tables.layouts.iter().any(|it| it.name == field.kind) => {
            format!("{{{}_DEFAULT}}", field.kind)
        }
        None => "0".into(),
    }
}

fn layout(layout: &Layout, tables: &Tables) -> String {
    let name = layout.name;
    let fields = join(
        &layout.fields,
        "",
        |Field {
             name,
             kind,
             count,
             since,
             ..
         }| {
            let extent = count.map_or(String::new(), |count| format!("[{count}]"));
            let version = if *since > 1 {
                format!(" /* from version {since} */")
            } else {
                String::new()
            };
            format!("    {kind} {name}{extent};{version}\n")
        },
    );
    let defaults = |name: &str, changes: &HashMap<&str, Value>| {
        let values = join(&layout.fields, ", ", |field| {
            initial(
                field,
                changes.get(field.name).or(field.initial.as_ref()),
                tables,
            )
        });
        format!("#define {name}_DEFAULT {values}\n")
    };
    let variants = join(&layout.variants, "", |(variant, changes)| {
        defaults(&format!("{name}_{variant}"), changes)
    });
    format!(
        "\n{}struct tag{name} {{\n{fields}}};\n{}{variants}",
        alias(&format!("struct tag{name}"), name, ""),
        defaults(name, &HashMap::new()),
    )
}

fn prototype(call: &Call) -> String {
    let arguments = join(&call.arguments, ", ", |(kind, name)| {
        format!("{kind} {name}")
    });
    let remark = if call.function.is_none() {
        " /* not supported */"
    } else {
        ""
    };
    format!("void {}({arguments});{remark}\n", call.name)
}

fn names(tables: &Tables) -> String {
    let function = |prefix: &str| {
        let names = Vec::from_iter(tables.family(prefix));
        let rows = join(names.chunks(3), "", |row| {
            format!(
                "        {}\n",
                join(row, " ", |name| format!("MQ_NAME_({name}),"))
            )
        });
        format!(
            "\nstatic __inline__ char *{prefix}_STR(MQLONG value)\n{{\n    \
             static const struct mq_name_ names[] = {{\n{rows}    }};\n    \
             return mq_find_name_(names, sizeof names / sizeof *names, value);\n}}\n"
        )
    };
    format!(
        "#include \"cmqcfc.h\"\n#include \"cmqxc.h\"\n\n\
         #define MQ_NAME_(name) {{name, #name}}\n\
         struct mq_name_ {{\n    MQLONG value;\n    const char *name;\n}};\n\n\
         /* An empty string for a value that has no name. */\n\
         static __inline__ char *mq_find_name_(const struct mq_name_ *names, size_t count, MQLONG value)\n{{\n    \
             for (; count > 0; names++, count--)\n        if (names->value == value)\n            return (char *)names->name;\n    \
             return (char *)\"\";\n}}\n{}",
        join(NAMED_FAMILIES.split_whitespace(), "", function)
    )
}
