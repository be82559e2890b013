//! What can be seen in a file only before it is preprocessed.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::lexer::{self, Kind, Lexeme, Piece};
use crate::Machine;
use crate::finding::{Finding, Place, Severity};
use crate::word_list::is_among;

/// Bytes. Offsets and counts below it fit in 32 bits with room to spare.
const LARGEST_SOURCE: usize = 64 << 20;
const VMS_MACROS: &str = "VMS vms __VMS __vms VAXC vaxc __VAXC VAX11C vax11c __DECC __VMS_VER";
const CONTROL_Z: u8 = 0x1a;

/// Without a byte-order mark, or the end-of-file mark and padding that a transfer adds.
pub fn clean(bytes: &[u8]) -> &[u8] {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let is_padding = |byte: &u8| matches!(*byte, 0 | CONTROL_Z);
    let last = bytes
        .iter()
        .rposition(|byte| !is_padding(byte) && !byte.is_ascii_whitespace());
    let tail = last.map_or(0, |at| at + 1);
    let padding = bytes[tail..].iter().position(is_padding);
    &bytes[..padding.map_or(bytes.len(), |at| tail + at)]
}

/// Why the bytes cannot be read as text at all.
pub fn unreadable(file: &Path, text: &[u8]) -> Option<Finding> {
    let cause = if text.len() > LARGEST_SOURCE {
        "the file is larger than 64 MiB; split it"
    } else if text.starts_with(b"\xff\xfe") || text.starts_with(b"\xfe\xff") {
        "the file is in UTF-16 or UTF-32; convert it with iconv"
    } else if has_record_lengths(text) {
        "the file still has its RMS record lengths; copy it from VMS as text, not as binary"
    } else {
        return None;
    };
    Some(Finding {
        place: Place::start_of(file),
        severity: Severity::Refused,
        kind: "unreadable-source",
        text: cause.into(),
    })
}

/// Each record of such a file starts with a 16-bit length, whose top byte is nearly always zero.
fn has_record_lengths(text: &[u8]) -> bool {
    let [length, 0, ..] = *text else { return false };
    text.get(2 + usize::from(length).next_multiple_of(2) + 1) == Some(&0)
}

/// What `--vms-define` and `--vms-exit` would change, and macros that VAX C read otherwise.
pub fn advice(file: &Arc<Path>, text: &[u8], options: &super::Options) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut note = |at: &Lexeme, kind, text: String| {
        findings.push(Finding {
            place: Place {
                file: file.clone(),
                line: at.line,
            },
            severity: Severity::Warning,
            kind,
            text,
        });
    };
    let mut before: [&[u8]; 2] = [b"", b""];
    for piece in lexer::pieces(text) {
        if let Piece::Directive(lexemes) = &piece
            && options.machine == Some(Machine::Vax)
            && let Some((literal, name)) = parameter_in_literal(text, lexemes)
        {
            let text = format!(
                "VAX C replaced the parameter {name} inside these quotes, and gcc does not; write #{name} if that was meant, or rename it"
            );
            note(literal, "macro-in-string", text);
        }
        let (lexemes, is_condition) = match &piece {
            Piece::Code(lexeme) => (std::slice::from_ref(lexeme), false),
            Piece::Directive(lexemes) => {
                let name = lexer::word(text, lexemes, 1);
                (
                    &lexemes[..],
                    matches!(name, b"if" | b"ifdef" | b"ifndef" | b"elif"),
                )
            }
        };
        for lexeme in lexemes {
            let word = &text[lexeme.span.clone()];
            let is_name = lexeme.kind == Kind::Name;
            if is_condition && !options.defines_vms && is_name && is_among(VMS_MACROS, word) {
                let name = String::from_utf8_lossy(word);
                let text = format!("{name} is not defined here; --vms-define takes the VMS branch");
                note(lexeme, "ifdef-vms", text);
                break;
            }
            if !options.vms_exit && before == [&b"exit"[..], b"("] && word == b"SS$_NORMAL" {
                let text = "exit(SS$_NORMAL) is a failure to a shell; use --vms-exit";
                note(lexeme, "exit-status", text.into());
            }
            before = [before[1], word];
        }
    }
    findings
}

/// As in `#define CONTROL(c) ('c' & 037)`, but not the letter of `%s` or `\n`.
fn parameter_in_literal<'a>(text: &[u8], lexemes: &'a [Lexeme]) -> Option<(&'a Lexeme, String)> {
    let word = |at| lexer::word(text, lexemes, at);
    if word(1) != b"define" || word(3) != b"(" || lexemes[2].span.end != lexemes[3].span.start {
        return None;
    }
    let parameters: HashSet<_> = (4..lexemes.len())
        .map(word)
        .take_while(|word| *word != b")")
        .collect();
    let mut literals = lexemes
        .iter()
        .filter(|lexeme| matches!(lexeme.kind, Kind::String | Kind::Character));
    literals.find_map(|literal| {
        let name = text[literal.span.clone()]
            .split(|byte| !byte.is_ascii_alphanumeric() && !b"_$%\\".contains(byte))
            .find(|name| parameters.contains(name))?;
        Some((literal, String::from_utf8_lossy(name).into()))
    })
}
