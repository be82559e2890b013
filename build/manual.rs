//! `docs/conditions.md`.

use crate::call::Returns;
use crate::calls::{CALLS, FAULTS, NEVER_RETURNED, UTILITIES_ONLY};
use crate::condition::{Condition, DEFINITIONS, SYNONYMS};
use crate::{NOTICE, join};

pub fn page() -> String {
    let values = join(DEFINITIONS, "", |row| {
        let synonyms = SYNONYMS.iter().filter(|(_, of)| *of == row.condition);
        format!(
            "| `{}{}`{} | `0x{:08X}` | {} |\n",
            row.prefix,
            row.name,
            join(synonyms, "", |(name, _)| format!(
                ", `{}{name}`",
                row.prefix
            )),
            row.condition.0,
            row.text_with_nul.trim_end_matches('\0'),
        )
    });
    let calls = CALLS
        .iter()
        .filter(|call| call.returns == Returns::Condition);
    let by_call = join(calls, "", |call| {
        let all = call.all_conditions();
        let (own, of_arguments) = all.split_at(call.conditions.len());
        format!(
            "| `{}` | {} | {} |\n",
            call.name,
            list(own),
            list(of_arguments)
        )
    });
    format!(
        "<!-- {NOTICE} -->\n# Condition values\n\n\
         Odd means success. Bits 0 to 2 are the severity, 3 to 15 the message and 16 to 27 the facility.\n\
         `QUE_` is also spelled `QUE$_`. The `QUE_` numbers are this library's own and will not change;\n\
         the others are those of VMS. [calls.md](calls.md#when-a-call-fails) says what to do about a failure.\n\n\
         | Symbol | Value | Text |\n|---|---|---|\n{values}\n\
         These are defined so that old programs compile, and are never returned:\n{}.\n\n\
         Only the utilities report {}.\n\n\
         ## What each call returns\n\n\
         Any call on a hub may also report a fault of the machine:\n{}.\n\n\
         | Call | Outcomes | Bad arguments |\n|---|---|---|\n{by_call}",
        list(NEVER_RETURNED),
        list(UTILITIES_ONLY),
        list(FAULTS),
    )
}

fn list(conditions: &[Condition]) -> String {
    join(conditions, ", ", |&condition| {
        let row = DEFINITIONS.iter().find(|row| row.condition == condition);
        let row = row.expect("every condition is in the table");
        format!("`{}{}`", row.prefix.trim_start_matches("QUE_"), row.name)
    })
}
