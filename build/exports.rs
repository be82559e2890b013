//! The exported functions: each decodes its arguments and makes one safe call.

use crate::call::{Argument, Call, Convention, Data, Kind, Need, Returns};
use crate::calls::CALLS;
use crate::join;

pub fn source() -> String {
    let entries = CALLS.iter().flat_map(|call| {
        call.conventions()
            .iter()
            .map(move |&convention| (call, convention))
    });
    join(entries, "\n", |(call, convention)| entry(call, convention))
}

/// One private body, and a jump to it for each spelling: a program may replace any exported
/// name without changing what the others do.
fn entry(call: &Call, convention: Convention) -> String {
    let mut names: Vec<String> = call.arguments.iter().map(|a| a.name.to_owned()).collect();
    let with_length = call
        .arguments
        .iter()
        .filter(|a| has_hidden_length(a, convention));
    names.extend(with_length.map(|argument| format!("{}_length", argument.name)));
    let parameters = join(&names, ", ", |name| format!("{name}: Raw"));
    let names = names.join(", ");

    let (result, guard) = match call.returns {
        Returns::Condition if call.is_service() => ("Condition", "guard::service"),
        Returns::Condition => ("Condition", "guard::condition"),
        Returns::Text => ("*const c_char", "guard::text"),
        Returns::Descriptor => ("LongDescriptor", "guard::descriptor"),
    };
    let decoding = join(call.arguments, "", |argument| {
        format!(
            "        // SAFETY: the caller passes what the manual asks for.\n        \
             let {} = unsafe {{ {} }};\n",
            argument.name,
            decode(argument, convention)
        )
    });
    let decoded = join(call.arguments, ", ", |argument| argument.name.to_owned());

    let symbols = call.symbols(convention);
    let body = symbols[0].replace('$', "_");
    let exports = join(symbols.iter().enumerate(), "", |(number, symbol)| {
        format!(
            "#[unsafe(export_name = \"{symbol}\")]\n\
             unsafe extern \"C\" fn export_{number}_{body}({parameters}) -> {result} {{\n    \
                 // SAFETY: the same contract.\n    \
                 unsafe {{ {body}({names}) }}\n\
             }}\n"
        )
    });
    format!(
        "#[inline(never)]\n\
         unsafe extern \"C\" fn {body}({parameters}) -> {result} {{\n    \
             {guard}(|| {{\n{decoding}        super::{}({decoded})\n    }})\n\
         }}\n{exports}",
        call.target
    )
}

fn has_hidden_length(argument: &Argument, convention: Convention) -> bool {
    convention == Convention::Implicit
        && matches!(
            argument.kind,
            Kind::QueueName | Kind::Source | Kind::Destination
        )
}

fn decode(argument: &Argument, convention: Convention) -> String {
    let name = argument.name;
    let module = match convention {
        Convention::C | Convention::Implicit => "plain",
        Convention::Interface => "described",
    };
    let value = match argument.kind {
        _ if has_hidden_length(argument, convention) => {
            format!("plain::character({name}, {name}_length)?")
        }
        Kind::QueueName | Kind::Source | Kind::Destination => format!("{module}::bytes({name})?"),
        Kind::Piece => match convention {
            Convention::C => format!("plain::bytes({name})?"),
            Convention::Implicit => format!("plain::bare({name})?"),
            Convention::Interface => format!("described::piece({name})?"),
        },
        Kind::Number => format!("{module}::number({name})?"),
        Kind::Index => format!("{module}::queue_index({name})?"),
        Kind::Variable => format!("described::variable({name})?"),
        Kind::Hub => format!("Place::<HBKDEF>::new({name}, \"{name}\")?.get()"),
        Kind::In(data) => format!(
            "Place::<{}>::new({name}, \"{name}\")?.get()",
            rust_type(data)
        ),
        Kind::Out(data) => format!("Place::<{}>::new({name}, \"{name}\")?", rust_type(data)),
        Kind::Ast => format!("Routine::new({name})"),
        Kind::AstParameter => format!("{name} as usize"),
    };
    match argument.need {
        Need::Required => value,
        _ => format!("if {name}.is_null() {{ None }} else {{ Some({value}) }}"),
    }
}

fn rust_type(data: Data) -> &'static str {
    match data {
        Data::Word => "u16",
        Data::Longword => "u32",
        Data::Quadword => "i64",
        Data::Record(name) => name,
    }
}
