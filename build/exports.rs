//! The exported functions: each decodes its arguments and makes one safe call.

use crate::call::{Argument, Call, Convention, Data, Family, Kind, Need, Returns};
use crate::calls::CALLS;
use crate::join;
use crate::trace::{Exports, Shown};

pub fn source() -> String {
    let entries = CALLS.iter().flat_map(|call| {
        call.conventions()
            .iter()
            .map(move |&convention| (call, convention))
    });
    join(entries, "\n", |(call, convention)| entry(call, convention))
}

fn entry(call: &Call, convention: Convention) -> String {
    let mut names: Vec<String> = call.arguments.iter().flat_map(slots).collect();
    let strings = call
        .arguments
        .iter()
        .filter(|a| has_hidden_length(a, convention));
    let lengths = Vec::from_iter((0..strings.count()).map(|number| format!("hidden_{number}")));
    names.extend_from_slice(&lengths);
    let parameters = join(&names, ", ", |name| format!("{name}: Raw"));

    let (result, guard) = match call.returns {
        Returns::Text => ("*const c_char", "guard::text"),
        Returns::Descriptor => ("LongDescriptor", "guard::descriptor"),
        _ if call.is_service() => ("Condition", "guard::service"),
        _ => ("Condition", "guard::condition"),
    };
    // A string that is left out as %VAL(0) has no length, so each string takes the next one.
    let mut decoding = match lengths.join(", ") {
        none if none.is_empty() => none,
        all => format!("        let mut lengths = [{all}].into_iter();\n"),
    };
    let used = Vec::from_iter(
        call.arguments
            .iter()
            .filter(|a| is_used(call, a, convention)),
    );
    decoding += &join(&used, "", |argument| {
        format!(
            "        // SAFETY: the caller passes what the manual asks for.\n        \
             let {} = unsafe {{ {} }};\n",
            argument.name,
            decode(argument, convention)
        )
    });
    let work = invocation(call, &used);

    let symbols = call.symbols(convention);
    let body = symbols[0].replace('$', "_");
    let exports = Exports {
        call: call.name,
        body: &body,
        symbols: &symbols,
        slots: &names,
        hidden_lengths: lengths.len(),
        shown: Vec::from_iter(used.iter().filter_map(|it| shown(it, convention))),
        result_type: result,
        returns: match call.returns {
            Returns::Condition => "Condition",
            Returns::Number => "Number",
            Returns::Nothing | Returns::Text | Returns::Descriptor => "Nothing",
        },
    };
    let exports = exports.source();
    format!(
        "#[inline(never)]\n\
         unsafe extern \"C\" fn {body}({parameters}) -> {result} {{\n    \
             {guard}(|| {{\n{decoding}        {work}\n    }})\n\
         }}\n{exports}"
    )
}

/// Names, numbers and lengths. Every string with a hidden length is among them, to keep those in step.
fn shown(argument: &Argument, convention: Convention) -> Option<Shown> {
    let is_described = convention == Convention::Interface;
    let passing = match argument.kind {
        _ if has_hidden_length(argument, convention) => "Character",
        Kind::Text => "Text",
        _ if is_described => "Described",
        _ => "Descriptor",
    };
    let is_name = argument.kind == Kind::QueueName || argument.name.contains("nam");
    let described = if is_described { "Described" } else { "" };
    let form = match argument.kind {
        Kind::QueueName | Kind::Source | Kind::Text if is_name => {
            format!("Name(trace::Passing::{passing})")
        }
        Kind::Resultant if passing != "Character" => return None,
        Kind::Source | Kind::Destination | Kind::Text | Kind::Resultant => {
            format!("Length(trace::Passing::{passing})")
        }
        Kind::Number => format!("{described}Number"),
        Kind::Index => format!("{described}Index"),
        Kind::Out(Data::Longword) => "LongwordAt".into(),
        _ => return None,
    };
    Some(Shown {
        name: argument.name,
        form,
        is_result: matches!(argument.kind, Kind::Out(_)),
    })
}

fn slots(argument: &Argument) -> Vec<String> {
    match argument.kind {
        Kind::List(count) => (0..count)
            .map(|at| format!("{}_{at}", argument.name))
            .collect(),
        _ => vec![argument.name.to_owned()],
    }
}

/// MAQ programs declare the calls themselves and leave optional arguments off, and with no
/// interface those are junk.
fn is_used(call: &Call, argument: &Argument, convention: Convention) -> bool {
    let may_be_junk = matches!(call.family, Family::Maq | Family::Mqd)
        && convention == Convention::Implicit
        && argument.need == Need::Optional;
    argument.kind != Kind::Ignored && !may_be_junk
}

/// MAQ's arguments go by name, so that a site can put them in any order.
fn invocation(call: &Call, used: &[&Argument]) -> String {
    let in_order = join(used, ", ", |argument| argument.name.to_owned());
    let by_name = join(used, "", |Argument { name, .. }| {
        format!("{name}: {name}.into(), ")
    });
    let target = call.target;
    match call.family {
        Family::Iqr => format!("super::{target}({in_order})"),
        Family::Vms => format!("crate::compat::vms::{target}({in_order})"),
        Family::Maq | Family::Mqd => {
            format!("maq::{target}(maq::Arguments {{ {by_name}..Default::default() }})")
        }
    }
}

fn has_hidden_length(argument: &Argument, convention: Convention) -> bool {
    convention == Convention::Implicit
        && matches!(
            argument.kind,
            Kind::QueueName | Kind::Source | Kind::Destination | Kind::Text | Kind::Resultant
        )
}

fn decode(argument: &Argument, convention: Convention) -> String {
    let name = argument.name;
    let module = match convention {
        Convention::C | Convention::Implicit => "plain",
        Convention::Interface => "described",
    };
    let character = format!("plain::character({name}, lengths.next().unwrap_or_default())?");
    let value = match (argument.kind, convention) {
        (Kind::Text, Convention::Implicit) => format!("{character}.bytes().to_vec()"),
        (Kind::Resultant, Convention::Implicit) => format!("Resultant::Fixed({character})"),
        _ if has_hidden_length(argument, convention) => character,
        (Kind::Text, _) => format!("strings::text({name})?"),
        (Kind::Resultant, _) => format!("Resultant::new({name})?"),
        (Kind::QueueName | Kind::Source | Kind::Destination, _) => {
            format!("{module}::bytes({name})?")
        }
        (Kind::Piece | Kind::Message, Convention::C) => format!("plain::bytes({name})?"),
        (Kind::Piece, Convention::Interface) => format!("described::piece({name})?"),
        (Kind::Message, Convention::Interface) => format!("described::message({name})?"),
        (Kind::Piece | Kind::Message | Kind::Bytes, _) => format!("plain::bare({name})?"),
        (Kind::Number, _) | (Kind::NumberAt(_), Convention::Interface) => {
            format!("{module}::number({name})?")
        }
        (Kind::NumberAt(data), _) => format!(
            "plain::number_at({name}, |number: {}| number as i32)",
            rust_type(data)
        ),
        (Kind::Index, _) => format!("{module}::queue_index({name})?"),
        (Kind::Variable, _) => format!("described::variable({name})?"),
        (Kind::Hub, _) => format!("Place::<HBKDEF>::new({name}, \"{name}\")?.get()"),
        (Kind::In(data), _) => format!(
            "Place::<{}>::new({name}, \"{name}\")?.get()",
            rust_type(data)
        ),
        (Kind::Out(data), _) => format!("Place::<{}>::new({name}, \"{name}\")?", rust_type(data)),
        (Kind::Ast, _) => format!("plain::routine({name})?"),
        (Kind::AstParameter | Kind::Ignored, _) => format!("{name} as usize"),
        (Kind::ItemList, _) => format!("item_list::read({name})?"),
        (Kind::ExitBlock, _) => format!("ExitBlock::new({name})"),
        (Kind::List(_), _) => {
            let is_unpadded = convention == Convention::Implicit;
            return format!("List::new([{}], {is_unpadded})", slots(argument).join(", "));
        }
    };
    match (argument.need, argument.kind) {
        (Need::Required, _) | (_, Kind::AstParameter) => value,
        _ => format!("if {name}.is_null() {{ None }} else {{ Some({value}) }}"),
    }
}

fn rust_type(data: Data) -> String {
    match data {
        Data::Byte => "u8".into(),
        Data::Word => "u16".into(),
        Data::Longword => "u32".into(),
        Data::Quadword => "i64".into(),
        Data::Float => "f32".into(),
        Data::Words(count) => format!("[u16; {count}]"),
        Data::Record(name) => name.into(),
    }
}
