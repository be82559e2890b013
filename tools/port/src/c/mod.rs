//! Translates VAX C and DEC C for gcc.
//!
//! [`prepare`] makes the files fit for the real preprocessor, and [`translate`] works on its
//! output, where conditions and macros are settled. [`survey`] reads one file without it.

mod directives;
mod edits;
mod lexer;
mod long;
mod pragmas;
mod prepare;
mod search;
mod source;
mod stream;
#[cfg(test)]
mod tests;
mod types;
mod walk;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::finding::{Finding, Severity, Translation};
use crate::pams::Numbering;
use crate::{Machine, facility, marker};
use lexer::Kind;
pub use prepare::{Prepared, prepare};
pub use search::Search;
use stream::Stream;
use walk::Walker;

/// Findings that would be noise in a program that never ran on VMS.
const ONLY_FOR_VMS: [&str; 3] = ["ifdef-vms", "exit-status", "long-in-record"];

#[derive(Debug, Default, Clone)]
pub struct Options {
    pub machine: Option<Machine>,
    /// None if the user has not chosen.
    pub long_bits: Option<u8>,
    pub defines_vms: bool,
    pub vms_exit: bool,
    /// The object may go into a shared library.
    pub is_shareable: bool,
    /// Its directives or its bytes have shown where the source comes from.
    pub is_from_vms: bool,
    pub library_includes: Option<PathBuf>,
    pub numbering: Numbering,
}

impl Options {
    fn long_is_32_bits(&self) -> bool {
        self.long_bits == Some(32)
    }
}

pub struct Translated {
    /// Its text is empty if nothing had to change.
    pub translation: Translation,
    /// Whether anything in the source, its name or the options says that it comes from VMS.
    pub is_from_vms: bool,
}

/// The typedefs of the files surveyed so far, in place of their headers.
#[derive(Default)]
pub struct Typedefs(HashMap<Vec<u8>, types::Type>);

/// `earlier` is what [`prepare`] found.
pub fn translate(
    path: &Path,
    preprocessed: &[u8],
    options: &Options,
    earlier: Vec<Finding>,
) -> Translated {
    let mut translation = Translation::default();
    if let Some(finding) = source::unreadable(path, preprocessed) {
        translation.findings.push(finding);
        return Translated {
            translation,
            is_from_vms: false,
        };
    }
    let stream = Stream::preprocessed(path, preprocessed, options.library_includes.as_deref());
    let is_named =
        search::looks_like_vms(path) || options.machine.is_some() || options.long_is_32_bits();
    let none = &mut Typedefs::default();
    let walked = Walker::new(&stream, options, none, false)
        .walk(is_named || options.is_from_vms || options.defines_vms || options.vms_exit);
    translation = walked.translation;
    if !walked.edits.is_empty() {
        let marker = [b"# 1 ", &marker::quoted(path)[..], b"\n"].concat();
        translation.text = walked.edits.apply(&stream, &marker);
    }
    translation.findings.splice(..0, earlier);
    if !walked.is_from_vms {
        translation
            .findings
            .retain(|finding| !ONLY_FOR_VMS.contains(&finding.kind));
    }
    Translated {
        translation,
        is_from_vms: walked.is_from_vms,
    }
}

/// Gives no text. Headers should come before the sources that use them.
pub fn survey(path: &Path, bytes: &[u8], typedefs: &mut Typedefs) -> Translation {
    let (file, options) = (path.into(), Options::default());
    if let Some(finding) = source::unreadable(path, bytes) {
        return Translation {
            findings: vec![finding],
            ..Translation::default()
        };
    }
    let text = source::clean(bytes);
    let stream = Stream::unprocessed(path, text);
    let mut translation = Walker::new(&stream, &options, typedefs, true)
        .walk(true)
        .translation;
    translation
        .findings
        .extend(source::advice(&file, text, &options));
    for directive in &stream.directives {
        survey_directive(text, directive, &mut translation);
    }
    translation
}

fn survey_directive(text: &[u8], directive: &stream::Directive, translation: &mut Translation) {
    let lexemes = &directive.lexemes;
    let word = |at| String::from_utf8_lossy(lexer::word(text, lexemes, at)).to_ascii_lowercase();
    let mut say = |severity, kind, text| {
        let place = directive.place.clone();
        translation.findings.push(Finding {
            place,
            severity,
            kind,
            text,
        });
    };
    match &*word(1) {
        "define" => {
            // A macro that only respells a routine's name does not define the routine.
            if word(2) != word(3) {
                translation.definitions.push(word(2));
            }
            for (at, lexeme) in lexemes.iter().enumerate().skip(3) {
                if lexeme.kind == Kind::Name && word(at + 1) == "(" {
                    translation.calls.push((word(at), directive.place.clone()));
                }
            }
        }
        "include" => {
            let header = directives::header_name(text, &lexemes[2..]);
            let name = header.map_or(word(2), |h| {
                String::from_utf8_lossy(&h.name).to_ascii_lowercase()
            });
            let name = name.rsplit([':', ']']).next().unwrap_or_default();
            if let Some(facility) = facility::of_header(name) {
                let text = format!(
                    "IQR does not provide {name} ({}); replace any code that needs it",
                    facility.title
                );
                say(Severity::Warning, "header-not-provided", text);
            }
        }
        "dictionary" => say(Severity::Refused, "pragma", pragmas::NO_DICTIONARY.into()),
        _ => {}
    }
}
