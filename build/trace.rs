//! What every export has in common: a jump to its body, or with `IQR_TRACE` a call of it between two notes.

use crate::join;

/// These may wait for long, or never return.
const LINGERING: [&str; 16] = [
    "MQGET",
    "iqr_read_qw",
    "iqr_read_qt",
    "pams_get_msgw",
    "pams_rcv_msgw",
    "sys$waitfr",
    "sys$wflor",
    "sys$wfland",
    "sys$synch",
    "sys$hiber",
    "sys$exit",
    "lib$wait",
    "lib$signal",
    "lib$stop",
    "lib$get_input",
    "lib$get_foreign",
];

/// An argument that the trace shows. `form` is the source of a `trace::Form`.
pub struct Shown {
    pub name: &'static str,
    pub form: String,
    pub is_result: bool,
}

pub struct Exports<'a> {
    pub call: &'a str,
    /// The private function that does the work.
    pub body: &'a str,
    pub symbols: &'a [String],
    pub slots: &'a [String],
    pub hidden_lengths: usize,
    pub shown: Vec<Shown>,
    pub result_type: &'a str,
    /// A variant of `trace::Returns`.
    pub returns: &'a str,
}

impl Exports<'_> {
    /// A function for each spelling: a program may replace any exported name without changing what
    /// the others do.
    pub fn source(&self) -> String {
        let Self {
            call,
            body,
            result_type,
            returns,
            ..
        } = self;
        let parameters = join(self.slots, ", ", |name| format!("{name}: Raw"));
        let names = self.slots.join(", ");
        let arguments = join(
            &self.shown,
            "",
            |Shown {
                 name,
                 form,
                 is_result,
             }| {
                let slot = self.slots.iter().position(|slot| slot == name);
                let slot = slot.expect("an argument has a slot");
                format!(
                    "trace::Argument {{ name: {name:?}, slot: {slot}, form: trace::Form::{form}, is_result: {is_result} }}, "
                )
            },
        );
        let first_length = self.slots.len() - self.hidden_lengths;
        let may_linger = LINGERING.contains(call);
        let value = match (*returns, *result_type) {
            ("Nothing", _) => "0",
            ("MqReason", _) => "unsafe { trace::completion_at(&raw) }",
            (_, "Condition") => "(result.0 as i32).into()",
            _ => "result",
        };
        let exports = join(self.symbols.iter().enumerate(), "", |(number, symbol)| {
            format!(
                "#[unsafe(export_name = \"{symbol}\")]\n\
                 unsafe extern \"C\" fn export_{number}_{body}({parameters}) -> {result_type} {{\n    \
                     // SAFETY: the same contract.\n    \
                     unsafe {{ if trace::is_off() {{ {body}({names}) }} else {{ traced_{body}({names}) }} }}\n\
                 }}\n"
            )
        });
        format!(
            "#[cold]\n#[inline(never)]\n\
             unsafe extern \"C\" fn traced_{body}({parameters}) -> {result_type} {{\n    \
                 static CALL: trace::Call = trace::Call {{ name: {call:?}, arguments: &[{arguments}], \
                 first_length: {first_length}, returns: trace::Returns::{returns}, may_linger: {may_linger} }};\n    \
                 let raw = [{names}];\n    \
                 // SAFETY: the same contract.\n    \
                 let (begun, result) = unsafe {{ (trace::begin(&CALL, &raw), {body}({names})) }};\n    \
                 // SAFETY: the same contract.\n    \
                 trace::end(begun, {value});\n    \
                 result\n\
             }}\n{exports}"
        )
    }
}
