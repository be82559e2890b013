//! Reads a file, and follows its `INCLUDE` and `OPTIONS` statements.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::Program;
use super::include::{Found, Search};
use super::outline::Outline;
use crate::finding::{Finding, Place};
use crate::fortran::Options;
use crate::fortran::report::Report;
use crate::fortran::settings::{EXTENDED_WIDTH, STANDARD_WIDTH, Settings};
use crate::fortran::source::reader::{Item, Reader};
use crate::fortran::source::statement::Statement;
use crate::fortran::syntax::cursor::{DEEPEST_NESTING, is_too_deep};
use crate::fortran::syntax::{self, Syntax};

const DEEPEST_INCLUDE: usize = 30;
/// Of a source with all that it includes, each time that it does.
const MOST_BYTES: usize = 64 << 20;
/// Opening a file costs about as much as reading this many bytes.
const BYTES_PER_INCLUDE: usize = 256;

pub fn read(
    path: &Path,
    source: &[u8],
    options: &Options,
    settings: &Settings,
    report: &mut Report,
) -> Program {
    let mut loader = Loader {
        source: path,
        options,
        settings,
        outline: Outline::new(settings),
        found: HashMap::new(),
        bytes: 0,
        width: settings.width,
        report,
    };
    let start = Place::start_of(path);
    if loader.admit(&start, source.len()) {
        loader.read(start.file, source, 0, false);
    }
    loader.outline.finish()
}

/// The first number outside a comment that is a MessageQ status of VMS.
fn hard_coded_status(file: &Arc<Path>, source: &[u8]) -> Option<Finding> {
    let lines = (1..).zip(source.split(|&byte| byte == b'\n'));
    let mut lines = lines.filter(|(_, text)| !matches!(text.first(), Some(b'C' | b'c' | b'*')));
    lines.find_map(|(line, text)| {
        let code = text.split(|&byte| byte == b'!').next()?;
        let mut numbers = code
            .split(|byte| !byte.is_ascii_digit())
            .filter(|digits| !digits.is_empty());
        numbers.find_map(|number| {
            crate::pams::hard_coded(number, || Place {
                file: file.clone(),
                line,
            })
        })
    })
}

struct Loader<'a> {
    source: &'a Path,
    options: &'a Options,
    settings: &'a Settings,
    outline: Outline<'a>,
    found: HashMap<(Arc<Path>, Vec<u8>), Result<Found, String>>,
    bytes: usize,
    /// `OPTIONS` changes it for one program unit.
    width: Option<usize>,
    report: &'a mut Report,
}

impl Loader<'_> {
    fn admit(&mut self, place: &Place, bytes: usize) -> bool {
        self.bytes += bytes;
        if self.bytes > MOST_BYTES {
            let text = format!(
                "the source and its includes pass {} MiB; split it",
                MOST_BYTES >> 20
            );
            self.report.refuse(place.clone(), "limit", text);
        }
        self.bytes <= MOST_BYTES
    }

    fn read(&mut self, file: Arc<Path>, source: &[u8], depth: usize, is_ours: bool) {
        if self.settings.from_vms && !is_ours && !self.options.numbering.is_of_site() {
            self.report
                .findings
                .extend(hard_coded_status(&file, source));
        }
        let mut reader = Reader::new(file, source, self.settings);
        // Our interfaces serve plain gfortran. Here every call is made in the VMS way.
        let mut our_interfaces = 0;
        while self.bytes <= MOST_BYTES {
            reader.width = self.width;
            match reader.next(self.report) {
                None => return,
                Some(Item::DecDirective(place, text)) => {
                    self.outline
                        .directives
                        .obey(place, &text, self.settings, self.report);
                }
                Some(Item::Verbatim(..)) if our_interfaces > 0 => {}
                Some(Item::Verbatim(place, line)) => {
                    self.outline
                        .add(Statement::new(place, None), Syntax::Verbatim(line), is_ours);
                }
                Some(Item::Statement(statement)) if is_too_deep(&statement) => {
                    let text =
                        format!("brackets nest deeper than {DEEPEST_NESTING}; split the statement");
                    self.report.refuse(statement.place, "limit", text);
                }
                Some(Item::Statement(statement)) => {
                    match syntax::parse(&statement, self.outline.context()) {
                        Syntax::Interface(_) if is_ours && !self.settings.strict => {
                            our_interfaces += 1
                        }
                        Syntax::EndInterface if our_interfaces > 0 => our_interfaces -= 1,
                        _ if our_interfaces > 0 => {}
                        Syntax::Include(spec) => self.include(statement.place, spec, depth),
                        Syntax::Options(qualifiers) => {
                            self.set_options(&statement.place, &qualifiers)
                        }
                        syntax => self.add(statement, syntax, is_ours),
                    }
                }
            }
        }
    }

    fn add(&mut self, statement: Statement, syntax: Syntax, is_ours: bool) {
        if self.outline.depth() > DEEPEST_NESTING {
            self.bytes = usize::MAX;
            let text =
                format!("program units nest deeper than {DEEPEST_NESTING}; look for a missing END");
            return self.report.refuse(statement.place, "limit", text);
        }
        let is_end = matches!(syntax, Syntax::End);
        self.outline.add(statement, syntax, is_ours);
        if is_end && self.outline.depth() == 0 {
            self.width = self.settings.width;
        }
    }

    fn set_options(&mut self, place: &Place, qualifiers: &[String]) {
        for qualifier in qualifiers {
            let name = qualifier.split('=').next().unwrap_or_default();
            let is = |word: &str| name.len() > 2 && word.starts_with(name);
            if is("EXTEND_SOURCE") {
                self.width = self.width.map(|width| width.max(EXTENDED_WIDTH));
            } else if is("NOEXTEND_SOURCE") {
                self.width = Some(STANDARD_WIDTH);
            } else if is("RECURSIVE") {
                self.outline.next_is_recursive = true;
            } else if matches!(name, "NOI4" | "NOF77") {
                let text = format!(
                    "/{name} is not supported; declare INTEGER*2 or test the loop's bounds instead"
                );
                self.report.refuse(place.clone(), "compiler-option", text);
            }
        }
    }

    fn include(&mut self, place: Place, spec: Vec<u8>, depth: usize) {
        let shown = spec.escape_ascii().to_string();
        if depth == DEEPEST_INCLUDE {
            self.bytes = usize::MAX;
            let text = format!(
                "includes nest deeper than {DEEPEST_INCLUDE}; does '{shown}' include itself?"
            );
            return self.report.refuse(place, "limit", text);
        }
        let mut is_new = false;
        let found = self
            .found
            .entry((place.file.clone(), spec))
            .or_insert_with_key(|(includer, spec)| {
                is_new = true;
                Search::new(self.source, includer, self.options).find(spec)
            });
        let read = |found: Found| {
            Ok((
                contents(&found.path).map_err(|cause| cause.to_string())?,
                found,
            ))
        };
        let (source, found) = match found.clone().and_then(read) {
            Ok(both) => both,
            Err(cause) => {
                self.outline.miss_include();
                return self.report.refuse(
                    place,
                    "missing-include",
                    format!("cannot include '{shown}': {cause}"),
                );
            }
        };
        if let (Some(doubt), true) = (&found.doubt, is_new) {
            let text = format!("using {} for '{shown}'; {doubt}", found.path.display());
            self.report.warn(place.clone(), "logical-name", text);
        }
        if found.is_ours {
            self.outline.scope().includes_ours = true;
            self.outline.scope().includes_statuses |= found.path.ends_with("p_return.inc");
        }
        if !self.outline.has_declared_from(&found.path)
            && self.admit(&place, source.len() + BYTES_PER_INCLUDE)
        {
            self.read(
                found.path.as_path().into(),
                &source,
                depth + 1,
                found.is_ours,
            );
            self.outline.note_include(found.path);
        }
    }
}

fn contents(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(MOST_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}
