//! What a translator makes of one source file.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: Arc<Path>,
    pub line: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// An error: nothing is compiled.
    Refused,
    /// The drivers print it.
    Warning,
    /// Only `iqr port-check` lists it.
    Hazard,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Finding {
    pub place: Place,
    pub severity: Severity,
    /// Groups findings, as in `pointer-in-32-bits`.
    pub kind: &'static str,
    /// The cause, a semicolon, and advice.
    pub text: String,
}

#[derive(Debug, Default)]
pub struct Translation {
    /// With `# 12 "FILE"` markers.
    pub text: Vec<u8>,
    pub findings: Vec<Finding>,
    /// The external routines used, in lower case.
    pub calls: Vec<(String, Place)>,
    /// The routines defined, in lower case.
    pub definitions: Vec<String>,
    /// What the compiler needs with this text. They go before the user's.
    pub flags: Vec<String>,
    /// To add to those if the compiler finds fault with the text.
    pub flags_if_needed: Vec<String>,
    /// Assembled into the same object.
    pub assembly: String,
}

impl Place {
    /// For what concerns the whole file.
    pub(crate) fn start_of(file: &Path) -> Self {
        let file = file.into();
        Self { file, line: 1 }
    }
}

impl Translation {
    pub fn is_refused(&self) -> bool {
        let mut findings = self.findings.iter();
        findings.any(|finding| finding.severity == Severity::Refused)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file.display(), self.line)
    }
}

/// In the compilers' own form, which editors can follow.
impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let severity = match self.severity {
            Severity::Refused => "error",
            Severity::Warning => "warning",
            Severity::Hazard => "note",
        };
        let Self {
            place, text, kind, ..
        } = self;
        write!(out, "{place}: {severity}: {text} [{kind}]")
    }
}
