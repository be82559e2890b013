//! DEC's pragmas. Those that change what follows them become a state for each token.

use super::edits::Edits;
use super::lexer;
use super::stream::{Directive, Stream};
use crate::finding::{Finding, Severity};
use crate::word_list::is_among;
use crate::{Machine, facility};

pub const NO_DICTIONARY: &str =
    "there is no Common Data Dictionary here; copy the structure from a VMS listing into a header";

/// These steer DEC's optimiser, messages or object file, and change no result.
const WITHOUT_EFFECT: &str = "module builtins standard nostandard inline noinline intrinsic \
    function optimize assert names unroll";

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Packing {
    pub is_packed: bool,
    /// Of a whole packed record, in bytes.
    pub base_alignment: Option<u32>,
}

#[derive(Debug, Default, Clone, Copy)]
pub struct State {
    pub packing: Packing,
    /// `#pragma extern_model globalvalue`.
    pub externals_are_values: bool,
}

#[derive(Default)]
pub struct Pragmas {
    /// From each token on.
    states: Vec<(usize, State)>,
    now: State,
    initial: State,
    saved_packings: Vec<Packing>,
    saved_models: Vec<bool>,
    /// What was in force at each `#pragma pack(push)`.
    pushed: Vec<Packing>,
    uses_gcc_pack: bool,
    pub any_from_dec: bool,
    pub findings: Vec<Finding>,
}

impl Pragmas {
    pub fn read(stream: &Stream, machine: Option<Machine>, edits: &mut Edits) -> Self {
        let mut pragmas = Self::default();
        pragmas.initial.packing.is_packed = machine == Some(Machine::Vax);
        pragmas.now = pragmas.initial;
        for directive in &stream.directives {
            let lexemes = &directive.lexemes;
            if lexer::word(stream.source, lexemes, 1) != b"pragma" {
                continue;
            }
            let words: Vec<String> = (2..lexemes.len())
                .map(|at| String::from_utf8_lossy(lexer::word(stream.source, lexemes, at)))
                .map(|word| word.trim_start_matches("__").to_ascii_lowercase())
                .collect();
            let words: Vec<&str> = words.iter().map(String::as_str).collect();
            if let Some(replacement) = pragmas.obey(&words, directive) {
                pragmas.any_from_dec = true;
                edits.replace_directive(lexer::extent(lexemes), replacement);
            }
            pragmas.states.push((directive.position, pragmas.now));
        }
        pragmas
    }

    pub fn at(&self, token: usize) -> State {
        let passed = self.states.partition_point(|&(start, _)| start <= token);
        passed
            .checked_sub(1)
            .map_or(self.initial, |last| self.states[last].1)
    }

    /// Gives what replaces a pragma that gcc would not understand.
    fn obey(&mut self, words: &[&str], directive: &Directive) -> Option<&'static str> {
        let mut findings = Vec::new();
        let mut say = |severity, kind, text: &str| {
            findings.push(Finding {
                place: directive.place.clone(),
                severity,
                kind,
                text: text.into(),
            });
        };
        let mut replacement = "";
        match *words {
            ["pack", ref rest @ ..] => {
                self.gcc_pack(rest);
                return None;
            }
            ["member_alignment", "save"] => self.saved_packings.push(self.now.packing),
            ["member_alignment", "restore"] => self.restore_packing(),
            ["member_alignment"] | ["nomember_alignment"] => {
                self.pack(words[0] == "nomember_alignment", None);
                replacement = if self.uses_gcc_pack {
                    "#pragma pack()"
                } else {
                    ""
                };
            }
            ["nomember_alignment", base] if alignment(base).is_some() => {
                self.pack(true, alignment(base));
            }
            ["member_alignment" | "nomember_alignment", ..] => {
                let text = "this alignment is not understood; write save, restore, or a size from byte to octaword";
                say(Severity::Refused, "pragma", text);
            }
            ["environment", "save"] => {
                self.saved_packings.push(self.now.packing);
                self.saved_models.push(self.now.externals_are_values);
            }
            ["environment", "restore"] => {
                self.restore_packing();
                self.restore_model();
            }
            ["environment", ..] => self.now = self.initial,
            ["extern_model", "save"] => self.saved_models.push(self.now.externals_are_values),
            ["extern_model", "restore"] => self.restore_model(),
            ["extern_model", model, ..] => self.now.externals_are_values = model == "globalvalue",
            ["extern_prefix", prefix, ..] if prefix.starts_with('"') && prefix != "\"\"" => {
                let text = "#pragma extern_prefix is not supported; write the prefix in the names";
                say(Severity::Refused, "pragma", text);
            }
            ["pointer_size" | "required_pointer_size", "32" | "short"] => {
                let text = "pointers have 64 bits here whatever this pragma says; check the records that hold them";
                say(Severity::Warning, "pointer-in-record", text);
            }
            [
                "extern_prefix" | "pointer_size" | "required_pointer_size",
                ..,
            ] => {}
            ["dictionary", ..] => say(Severity::Refused, "pragma", NO_DICTIONARY),
            [name, ..] if name.starts_with("linkage") || name == "use_linkage" => {
                let text = "a linkage names VMS registers; use an ordinary call";
                say(Severity::Refused, "pragma", text);
            }
            ["include_directory", ..] => {
                let text = "#pragma include_directory is ignored; name the folder with -I";
                say(Severity::Warning, "pragma", text);
            }
            ["vms_header", ref name @ ..] => {
                let name = name.concat();
                let facility = facility::of_header(&name)?.title;
                let text = format!(
                    "{name} is left out, since IQR does not provide it ({facility}); replace any code that needs it"
                );
                say(Severity::Warning, "header-not-provided", &text);
            }
            [name, ..] if is_among(WITHOUT_EFFECT, name) => {}
            _ => return None,
        }
        self.findings.extend(findings);
        Some(replacement)
    }

    fn pack(&mut self, is_packed: bool, base_alignment: Option<u32>) {
        self.now.packing = Packing {
            is_packed,
            base_alignment,
        };
    }

    fn restore_packing(&mut self) {
        self.now.packing = self.saved_packings.pop().unwrap_or(self.initial.packing);
    }

    fn restore_model(&mut self) {
        self.now.externals_are_values = self.saved_models.pop().unwrap_or(false);
    }

    /// gcc obeys this one itself, and we must not pack on top of it.
    fn gcc_pack(&mut self, words: &[&str]) {
        self.uses_gcc_pack = true;
        if words.contains(&"push") {
            self.pushed.push(self.now.packing);
        }
        if words.contains(&"pop") {
            self.now.packing = self.pushed.pop().unwrap_or(self.initial.packing);
        } else if words
            .iter()
            .any(|word| word.parse().is_ok_and(|bytes: u32| bytes > 0))
        {
            self.pack(false, None);
        } else if !words.contains(&"push") {
            self.now.packing = self.initial.packing;
        }
    }
}

/// In bytes. `word` is in lower case.
pub fn alignment(word: &str) -> Option<u32> {
    Some(match word {
        "byte" => 1,
        "word" => 2,
        "longword" => 4,
        "quadword" => 8,
        "octaword" => 16,
        "page" => 512,
        _ => return None,
    })
}
