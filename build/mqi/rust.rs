//! The MQI's constants, structures and exports, for the library.

use super::table::{Call, Constant, Field, Layout, Tables, Value};
use crate::join;
use crate::trace::{Exports, Shown};

/// Those that the library reads or writes.
const USED_LAYOUTS: &str =
    "MQCHARV MQBO MQCNO MQDLH MQGMO MQMD MQMD1 MQMDE MQOD MQPMO MQTM MQTMC2 MQXQH";

/// Those of them that have only longwords and text, and so no padding.
const UNPADDED_LAYOUTS: &str = "MQDLH MQMD MQMD1 MQMDE MQTM MQTMC2 MQXQH";

pub fn tables(tables: &Tables) -> String {
    let constants = tables
        .constants
        .iter()
        .filter(|it| matches!(it.header, "cmqc" | "cmqxc"));
    let is_used = |layout: &&Layout| USED_LAYOUTS.split(' ').any(|name| name == layout.name);
    format!(
        "{}{}{}pub const REASON_NAMES: &[(i32, &str)] = &[{}];\n",
        join(constants, "", constant),
        join(tables.layouts.iter().filter(is_used), "", layout),
        join(UNPADDED_LAYOUTS.split(' '), "", |name| format!(
            "// SAFETY: each field's size is a multiple of 4, which is its alignment.\nunsafe impl Unpadded for {name} {{}}\n"
        )),
        join(tables.family("MQRC"), ", ", |name| format!(
            "({name}, {name:?})"
        )),
    )
}

fn constant(Constant { name, value, .. }: &Constant) -> String {
    let (kind, value) = match value {
        Value::Number(number) if number.starts_with("0x") => {
            ("i32".into(), format!("{number}_u64 as i32"))
        }
        Value::Number(number) => ("i32".into(), number.clone()),
        Value::Character(byte) => ("u8".into(), byte.to_string()),
        Value::Bytes(bytes) => (format!("[u8; {}]", bytes.len()), format!("{bytes:?}")),
        Value::List(_) | Value::Name(_) => panic!("{name} has no value of its own"),
    };
    format!("pub const {name}: {kind} = {value};\n")
}

/// Its type and its initial value.
fn field(field: &Field) -> (String, String) {
    let (kind, zero) = match (field.width(), field.kind) {
        (Some(width), _) => (format!("[u8; {width}]"), format!("[0; {width}]")),
        _ if field.is_pointer() => ("usize".into(), "0".into()),
        (_, "MQCHAR") => ("u8".into(), "0".into()),
        (_, "MQLONG" | "MQHOBJ") => ("i32".into(), "0".into()),
        (_, "MQHMSG") => ("i64".into(), "0".into()),
        (_, nested) => (nested.into(), format!("{nested}::DEFAULT")),
    };
    let initial = match &field.initial {
        None => zero,
        Some(Value::Number(number)) => number.clone(),
        Some(Value::Name(name)) => (*name).into(),
        Some(Value::Character(byte)) => byte.to_string(),
        Some(Value::Bytes(bytes)) => {
            let mut bytes = bytes.clone();
            bytes.resize(field.width().expect("text has a width"), 0);
            format!("{bytes:?}")
        }
        Some(Value::List(_)) => panic!("the library uses no list"),
    };
    (kind, initial)
}

fn layout(
    Layout {
        name,
        fields,
        lengths,
        ..
    }: &Layout,
) -> String {
    format!(
        "#[repr(C)]\n#[derive(Clone, Copy)]\npub struct {name} {{ {} }}\n\
         // SAFETY: it is made of integers, and the assertion shows that it has C's size.\n\
         unsafe impl Structure for {name} {{\n    const DEFAULT: Self = Self {{ {} }};\n    const LENGTHS: &[usize] = &{lengths:?};\n}}\n\
         const _: () = assert!(size_of::<{name}>() == {});\n",
        join(fields, ", ", |it| format!(
            "pub {}: {}",
            it.name,
            field(it).0
        )),
        join(fields, ", ", |it| format!("{}: {}", it.name, field(it).1)),
        lengths[lengths.len() - 1],
    )
}

fn shown(&(kind, name): &(&'static str, &'static str)) -> Option<Shown> {
    let (form, is_result) = match (kind, name) {
        ("MQLONG" | "MQHCONN" | "MQHOBJ", _) => ("Number", false),
        ("PMQHCONN" | "PMQHOBJ", _) | (_, "pDataLength") => ("LongwordAt", true),
        (_, "pQMgrName") => ("MqNameAt(0)", false),
        (_, "pObjDesc") => ("MqNameAt(std::mem::offset_of!(MQOD, ObjectName))", false),
        _ => return None,
    };
    Some(Shown {
        name,
        form: form.into(),
        is_result,
    })
}

fn export(call: &Call) -> String {
    let slots = Vec::from_iter(call.arguments.iter().map(|(_, name)| (*name).to_owned()));
    let own = &call.arguments[..slots.len() - 2];
    let work = match call.function {
        Some(function) => {
            let values = join(own, ", ", |(kind, name)| match kind.starts_with('P') {
                true => (*name).into(),
                false => format!("{name} as usize as i32"),
            });
            format!("{function}({values})")
        }
        None => "Err(Reason(MQRC_FUNCTION_NOT_SUPPORTED))".into(),
    };
    let body = format!("call_{}", call.name);
    let exports = Exports {
        call: call.name,
        body: &body,
        symbols: &[call.name.to_owned()],
        slots: &slots,
        hidden_lengths: 0,
        shown: own.iter().filter_map(shown).collect(),
        result_type: "()",
        returns: "MqReason",
    };
    format!(
        "#[inline(never)]\nunsafe extern \"C\" fn {body}({}) {{\n    \
             // SAFETY: the caller passes what the MQI asks for.\n    \
             unsafe {{ complete(pCompCode, pReason, || {work}) }}\n\
         }}\n{}",
        join(&slots, ", ", |name| format!("{name}: Raw")),
        exports.source()
    )
}

pub fn exports(tables: &Tables) -> String {
    join(&tables.calls, "\n", export)
}

pub fn catalog(tables: &Tables) -> String {
    let calls = Vec::from_iter(
        tables
            .calls
            .iter()
            .map(|it| (it.name, it.function.is_some())),
    );
    format!(
        "/// Each call of IBM's MQI, and whether it is supported.\npub const MQI_CALLS: &[(&str, bool)] = &{calls:?};\n"
    )
}
