//! Makes a source and its own headers fit for the preprocessor, line for line.
//!
//! Each file is read once and gets one copy, whose `#include` lines name the other copies.
//! Conditions are left to the preprocessor, so what is wrong in one branch becomes an `#error` there.

use std::collections::HashMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::directives::{self, error, header_name};
use super::lexer::{self, Kind, Lexeme, Lexer, Piece};
use super::search::{Found, Header, Search, folder_of, looks_like_vms};
use super::{Options, source};
use crate::finding::{Finding, Place, Severity};
use crate::word_list::is_among;
use crate::{Machine, facility, marker};

/// gcc's own limit.
const DEEPEST_INCLUDE: usize = 200;
const MESSAGE_ACTIONS: &str =
    "disable enable save restore error fatal informational warning emit_once emit_always";

pub struct PreparedFile {
    pub original: PathBuf,
    /// Where to write `text`.
    pub copy: PathBuf,
    pub text: Vec<u8>,
}

#[derive(Default)]
pub struct Prepared {
    /// The source comes first.
    pub files: Vec<PreparedFile>,
    /// Without this, the preprocessor can read the originals.
    pub is_needed: bool,
    pub findings: Vec<Finding>,
}

pub fn prepare(
    path: &Path,
    bytes: &[u8],
    search: &Search,
    options: &Options,
    folder: &Path,
) -> Prepared {
    let mut preparer = Preparer {
        search,
        options,
        folder,
        main: path,
        prepared: Prepared::default(),
        numbers: HashMap::new(),
        found: HashMap::new(),
        macros: HashMap::new(),
        open: Vec::new(),
        has_stdio: false,
    };
    for (name, value) in &search.macros {
        preparer.define(name, value, &Lexer::new(value).collect::<Vec<_>>());
    }
    preparer.file(path, bytes);
    preparer.prepared
}

struct Preparer<'a> {
    search: &'a Search,
    options: &'a Options,
    folder: &'a Path,
    main: &'a Path,
    prepared: Prepared,
    /// By real path.
    numbers: HashMap<PathBuf, usize>,
    found: HashMap<(PathBuf, Header), Found>,
    /// Every macro seen, with the header that it names if all its definitions agree on one.
    macros: HashMap<Vec<u8>, Option<Header>>,
    open: Vec<OpenFile>,
    has_stdio: bool,
}

struct OpenFile {
    number: usize,
    /// How many conditions enclose the present line. `#pragma once` counts as one.
    conditions: usize,
}

impl Preparer<'_> {
    fn file(&mut self, path: &Path, bytes: &[u8]) -> usize {
        let number = self.prepared.files.len();
        self.numbers.insert(real_path(path), number);
        self.prepared.files.push(PreparedFile {
            original: path.into(),
            copy: self.folder.join(format!("{number}.c")),
            text: Vec::new(),
        });
        let file: Arc<Path> = path.into();
        if let Some(finding) = source::unreadable(&file, bytes) {
            self.prepared.findings.push(finding);
            return number;
        }
        let text = source::clean(bytes);
        self.prepared.is_needed |= text.last() != bytes.last() || text.len() + 3 < bytes.len();
        let advice = source::advice(&file, text, self.options);
        self.prepared.findings.extend(advice);

        self.open.push(OpenFile {
            number,
            conditions: 0,
        });
        let mut copy = [b"#line 1 ", &marker::quoted(path)[..], b"\n"].concat();
        let mut copied = 0;
        for piece in lexer::pieces(text) {
            let Piece::Directive(lexemes) = piece else {
                continue;
            };
            let place = Place {
                file: file.clone(),
                line: lexemes[0].line,
            };
            if let Some(replacement) = self.directive(text, &lexemes, &place) {
                let span = lexer::extent(&lexemes);
                let lost =
                    lexer::count_lines(&text[span.clone()]) - lexer::count_lines(&replacement);
                copy.extend(&text[copied..span.start]);
                // With nothing between them, a CR before and an LF after would be one line end.
                copy.extend(replacement);
                copy.push(b' ');
                copy.extend(b" \\\n".repeat(lost));
                copied = span.end;
            }
        }
        copy.extend(&text[copied..]);
        self.open.pop();
        self.prepared.files[number].text = copy;
        number
    }

    /// Gives what replaces it.
    fn directive(&mut self, text: &[u8], lexemes: &[Lexeme], place: &Place) -> Option<Vec<u8>> {
        let word = |at| lexer::word(text, lexemes, at);
        let conditions = &mut self.open.last_mut()?.conditions;
        let replacement = match (word(1), word(2)) {
            (b"if" | b"ifdef" | b"ifndef", _) | (b"pragma", b"once") => {
                *conditions += 1;
                self.respell(text, lexemes).filter(|_| word(1) == b"if")?
            }
            (b"elif", _) => self.respell(text, lexemes)?,
            (b"endif", _) => {
                *conditions = conditions.saturating_sub(1);
                return None;
            }
            (b"include", _) => return self.include(text, &lexemes[2..], place),
            (b"define", name) if !name.is_empty() => {
                self.define(name, text, &lexemes[3..]);
                self.respell(text, lexemes)?
            }
            (b"module", _) => Vec::new(),
            (b"dictionary", _) => b"#pragma dictionary".to_vec(),
            // gcc has a pragma of this name, and would complain.
            (b"pragma", b"message") if is_among(MESSAGE_ACTIONS, word(3).to_ascii_lowercase()) => {
                Vec::new()
            }
            _ => return None,
        };
        self.prepared.is_needed = true;
        Some(replacement)
    }

    fn define(&mut self, name: &[u8], text: &[u8], value: &[Lexeme]) {
        let header = header_name(text, value);
        let known = self.macros.entry(name.to_vec()).or_insert(header.clone());
        if *known != header {
            *known = None;
        }
    }

    fn respell(&self, text: &[u8], lexemes: &[Lexeme]) -> Option<Vec<u8>> {
        let machine = self.options.machine;
        let is_from_vms = self.prepared.is_needed || machine.is_some() || looks_like_vms(self.main);
        let has_truth = self.has_stdio && is_from_vms && !self.macros.contains_key(&b"TRUE"[..]);
        directives::respell(text, lexemes, has_truth, machine == Some(Machine::Vax))
    }

    fn include(&mut self, text: &[u8], operand: &[Lexeme], place: &Place) -> Option<Vec<u8>> {
        let written = header_name(text, operand);
        let is_module =
            written.is_none() && !self.macros.contains_key(lexer::word(text, operand, 0));
        let header = match written {
            Some(header) => header,
            None if is_module && operand.first()?.kind == Kind::Name => Header {
                name: text[lexer::extent(operand)].to_vec(),
                is_quoted: true,
            },
            None => self.macros.get(lexer::word(text, operand, 0))?.clone()?,
        };
        if header.name.iter().any(u8::is_ascii_control) {
            return None;
        }
        let key = (folder_of(&place.file).to_owned(), header.clone());
        let found = self.found.entry(key).or_insert_with(|| match is_module {
            true => self
                .search
                .find_module(&header.name, &place.file, self.main),
            false => self.search.find(&header, &place.file, self.main),
        });

        let shown = String::from_utf8_lossy(&header.name).replace(['"', '\\'], "");
        self.has_stdio |= matches!(found, Found::System(name) if name == b"stdio.h");
        let replacement = match found.clone() {
            Found::Own { path, as_written } => {
                self.prepared.is_needed |= is_module || !as_written;
                return Some(match self.own_header(&path, place) {
                    Ok(copy) => [b"#include \"", copy.as_os_str().as_bytes(), b"\""].concat(),
                    Err(cause) => error(&shown, &cause),
                });
            }
            Found::System(name) if name == b"varargs.h" => b"#include <vaxc/varargs.h>".to_vec(),
            Found::System(name) if name == header.name && !is_module => return None,
            Found::System(name) => [b"#include <", &name[..], b">"].concat(),
            Found::Missing(name) => match facility::of_header(&String::from_utf8_lossy(&name)) {
                Some(_) => [b"#pragma vms_header ", &name[..]].concat(),
                // The compiler's message will do. A name like FT_FREETYPE_H is a library's macro.
                None if is_module && !header.name.ends_with(b"_H") && operand.len() == 1 => {
                    [b"#include \"", &name[..], b"\""].concat()
                }
                None => return None,
            },
            Found::Bad(cause) => error(&shown, &cause),
        };
        self.prepared.is_needed = true;
        Some(replacement)
    }

    /// Gives the copy's path.
    fn own_header(&mut self, path: &Path, place: &Place) -> Result<PathBuf, String> {
        let number = match self.numbers.get(&real_path(path)) {
            Some(&number) => {
                self.check_cycle(number, place);
                number
            }
            None if self.open.len() >= DEEPEST_INCLUDE => {
                self.prepared.is_needed = true;
                return Err(format!(
                    "includes are nested more than {DEEPEST_INCLUDE} deep"
                ));
            }
            None => self.file(path, &fs::read(path).map_err(|cause| cause.to_string())?),
        };
        Ok(self.prepared.files[number].copy.clone())
    }

    /// The preprocessor would go round, and with two such lines it would never end.
    fn check_cycle(&mut self, number: usize, place: &Place) {
        let mut unguarded = self
            .open
            .iter()
            .rev()
            .take_while(|file| file.conditions == 0);
        if unguarded.any(|file| file.number == number) {
            let name = self.prepared.files[number].original.display();
            self.prepared.findings.push(Finding {
                place: place.clone(),
                severity: Severity::Refused,
                kind: "include-cycle",
                text: format!("{name} includes itself without end; guard it with #ifndef"),
            });
        }
    }
}

fn real_path(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}
