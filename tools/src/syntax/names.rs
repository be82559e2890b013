//! Finds the qualifier that a shortened or negated name stands for.

use clap::{Arg, Command};

/// Qualifiers that VMS did not have, and that start as one of its own does.
const OURS: [&str; 4] = ["bytmax", "json", "maxreaders", "verbatim"];

/// What a name turned out to mean.
#[derive(Clone, Copy)]
pub struct Meaning<'t> {
    pub qualifier: &'t Arg,
    /// The name was the switch's opposite, which only cancels it.
    pub cancels: bool,
}

impl<'t> Meaning<'t> {
    pub fn name(&self) -> &'t str {
        self.qualifier.get_long().unwrap_or_default()
    }

    pub fn takes_value(&self) -> bool {
        self.qualifier.get_action().takes_values()
    }

    /// Whether, in Unix style and without `=`, the next word is the value.
    pub fn takes_next_word(&self) -> bool {
        self.takes_value() && !self.qualifier.is_require_equals_set()
    }
}

/// `nowait` for `wait`, and `ack` for `noack`.
pub fn opposite(name: &str) -> String {
    name.strip_prefix("no")
        .map_or_else(|| format!("no{name}"), str::to_owned)
}

/// Every qualifier that `typed` may stand for: one if it is unique.
///
/// A whole name wins, then a shortened one from the table. Opposites, `help`, `version` and
/// [`OURS`] come last, so that they never spoil an abbreviation such as `/H` for `/HUB`.
pub fn meanings<'t>(table: &'t Command, typed: &str) -> Vec<Meaning<'t>> {
    let typed = typed.to_ascii_lowercase().replacen("no-", "no", 1);
    let mut ranked = Vec::new();
    for qualifier in table.get_arguments() {
        let Some(long) = qualifier.get_long() else {
            continue;
        };
        let built_in = matches!(long, "help" | "version");
        let is_switch = !built_in && !qualifier.get_action().takes_values();
        for name in qualifier
            .get_all_aliases()
            .into_iter()
            .flatten()
            .chain([long])
        {
            let opposite = is_switch.then(|| (opposite(name), true));
            for (name, cancels) in opposite.into_iter().chain([(name.to_owned(), false)]) {
                if !typed.is_empty() && name.starts_with(&typed) {
                    let rank = (name != typed, cancels || built_in || OURS.contains(&long));
                    ranked.push((rank, Meaning { qualifier, cancels }));
                }
            }
        }
    }
    let best = ranked.iter().map(|(rank, _)| *rank).min();
    ranked.retain(|(rank, _)| Some(*rank) == best);
    ranked.dedup_by_key(|(_, meaning)| meaning.name());
    ranked.into_iter().map(|(_, meaning)| meaning).collect()
}
