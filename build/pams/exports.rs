//! The exported PAMS functions.
//!
//! Each returns a whole `long`, since programs declare them so. gfortran's hidden lengths follow
//! the arguments, and are not looked at.

use super::call::{self, Access, Call, Data, Form, Need};
use super::rust::scalar;
use crate::join;
use crate::trace::{Exports, Shown};

pub fn source() -> String {
    join(call::all(), "\n", |call| match call.target {
        Some(target) => supported(call, target),
        None => format!(
            "#[inline(never)]\nunsafe extern \"C\" fn {}() -> c_long {{\n    unsupported()\n}}\n{}",
            call.name,
            exports(call, &[])
        ),
    })
}

fn exports(call: &Call, used: &[&(&'static str, Form)]) -> String {
    let exports = Exports {
        call: call.name,
        body: call.name,
        symbols: &symbols(call),
        slots: &Vec::from_iter(used.iter().map(|(name, _)| (*name).to_owned())),
        hidden_lengths: 0,
        shown: Vec::from_iter(used.iter().filter_map(|(name, form)| shown(name, form))),
        result_type: "c_long",
        returns: "PamsStatus",
    };
    exports.source()
}

/// Only the numbers that every program passes: the others may be junk.
fn shown(name: &'static str, form: &Form) -> Option<Shown> {
    let shape = match form.data {
        _ if form.need != Need::Required => return None,
        Data::Int32 if form.c_type.starts_with("q_address") => "AddressAt",
        Data::Int32 => "LongwordAt",
        Data::Int16 => "WordAt",
        Data::Char => "ByteAt",
        _ => return None,
    };
    Some(Shown {
        name,
        form: shape.into(),
        is_result: form.access == Access::Written,
    })
}

fn symbols(call: &Call) -> [String; 3] {
    let name = call.name;
    [name.to_owned(), name.to_uppercase(), format!("{name}_")]
}

fn supported(call: &Call, target: &str) -> String {
    let body = call.name;
    // What is reserved comes last, so nothing need receive it.
    let parameters = join(call.used(), ", ", |(name, _)| format!("{name}: Raw"));
    let fields = join(call.used(), "", |(name, form)| {
        format!("            {name}: {},\n", decode(name, form))
    });
    let exports = exports(call, &Vec::from_iter(call.used()));
    format!(
        "#[inline(never)]\n\
         unsafe extern \"C\" fn {body}({parameters}) -> c_long {{\n    \
             guard::pams(|| {{\n        \
                 // SAFETY: the caller passes what the manual asks for.\n        \
                 entry::{}(unsafe {{ arguments::{target} {{\n{fields}        }} }})\n    \
             }})\n\
         }}\n{exports}",
        snake_case(target)
    )
}

fn decode(name: &str, form: &Form) -> String {
    let value = match (scalar(form.data), form.data, form.access) {
        (Some(scalar), _, Access::Lazy) => return format!("place_if_any::<{scalar}>({name})"),
        (Some(scalar), _, Access::Read) => format!("place::<{scalar}>({name})?.get()"),
        (Some(scalar), _, Access::Written) => format!("place::<{scalar}>({name})?"),
        (_, Data::Action, _) => format!("plain::routine({name}).map_err(refuse)?"),
        (_, Data::Given | Data::Buffer, _) => format!("{name} as usize"),
        _ => format!("plain::bare({name}).map_err(refuse)?"),
    };
    match form.need {
        Need::Required => value,
        _ => format!("if {name}.is_null() {{ None }} else {{ Some({value}) }}"),
    }
}

fn snake_case(name: &str) -> String {
    join(name.char_indices(), "", |(at, letter)| {
        let gap = if at > 0 && letter.is_uppercase() {
            "_"
        } else {
            ""
        };
        format!("{gap}{}", letter.to_ascii_lowercase())
    })
}
