//! Reads a source tree with the translators, and says what a port of it will meet.

mod procedures;
mod routines;
mod tree;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::file_name::{FileName, Language};
use crate::finding::{Finding, Place, Severity, Translation};
use crate::{c, fortran};
pub use routines::{Group, Routine, Supplier};
use tree::Tree;

const LARGEST_FILE: u64 = 64 << 20;
/// Each is searched for every INCLUDE.
const MOST_INCLUDE_FOLDERS: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reader {
    CHeader,
    C,
    Fortran,
    /// Read with the sources that include it.
    FortranInclude,
    Procedure,
    /// The rest need work that the drivers cannot do.
    Macro,
    Nobody,
}

/// What a kind of file is called, and its types.
const KINDS: [(Reader, &str, &[&str]); 16] = [
    (Reader::CHeader, "C header", &["h"]),
    (
        Reader::FortranInclude,
        "include file",
        &["inc", "def", "cmn", "fi", "ins", "fin"],
    ),
    (Reader::Procedure, "DCL or MMS", &["com", "mms"]),
    (Reader::Procedure, "linker options", &["opt"]),
    (Reader::Macro, "MACRO", &["mar", "m64"]),
    (Reader::Nobody, "message definitions", &["msg"]),
    (Reader::Nobody, "command definitions", &["cld"]),
    (Reader::Nobody, "Pascal", &["pas"]),
    (Reader::Nobody, "BASIC", &["bas"]),
    (Reader::Nobody, "COBOL", &["cob"]),
    (Reader::Nobody, "BLISS", &["bli", "b32", "r32", "req"]),
    (Reader::Nobody, "Ada", &["ada"]),
    (Reader::Nobody, "PL/I", &["pli"]),
    (Reader::Nobody, "C++", &["cxx", "cpp", "cc"]),
    (
        Reader::Nobody,
        "embedded SQL",
        &["sc", "sfo", "sqlmod", "rfo"],
    ),
    (
        Reader::Nobody,
        "VMS library or object",
        &["tlb", "olb", "mlb", "obj"],
    ),
];

/// Each is recommended if the advice of some finding names it.
const SWITCHES: [(&str, &str, &str); 6] = [
    (
        "-ffixed-line-length-132",
        "-ffixed-line-length-132",
        "for Fortran that was built with /EXTEND_SOURCE",
    ),
    (
        "--vms-machine",
        "--vms-machine=vax",
        "if the sources were built on a VAX; otherwise alpha or itanium",
    ),
    (
        "--vms-long=32",
        "--vms-long=32",
        "keeps long at 32 bits in C",
    ),
    (
        "--vms-define",
        "--vms-define",
        "takes the #ifdef VMS branches, unless the others suit Linux better",
    ),
    ("--vms-exit", "--vms-exit", "if exit(1) means success in C"),
    (
        "--vms-pams-statuses",
        "--vms-pams-statuses=DIR",
        "keeps the numbers that MessageQ's statuses had on VMS",
    ),
];

#[derive(Default)]
pub struct Options {
    /// More file types to read as Fortran.
    pub fortran_types: Vec<String>,
    pub include_folders: Vec<PathBuf>,
    pub library_includes: Option<PathBuf>,
}

pub struct Files {
    pub kind: &'static str,
    /// Whether the drivers, or a Makefile, can take their place in a build.
    pub is_supported: bool,
    pub count: usize,
    pub first: PathBuf,
}

#[derive(Default)]
pub struct Survey {
    pub files: Vec<Files>,
    /// Of C and Fortran.
    pub lines: usize,
    pub older_versions: usize,
    /// How many files of each type in upper case were passed over.
    pub unknown_types: BTreeMap<Vec<u8>, usize>,
    /// By name.
    pub routines: Vec<Routine>,
    /// By place.
    pub findings: Vec<Finding>,
    /// Each with its reason.
    pub switches: Vec<(&'static str, &'static str)>,
}

#[derive(Default)]
struct Gathered {
    /// How often each routine is used on each line. An include file is met many times.
    uses: BTreeMap<String, BTreeMap<Place, usize>>,
    definitions: HashSet<String>,
    findings: HashSet<Finding>,
}

/// Fails with the first root that cannot be read.
pub fn survey<'a>(
    roots: &'a [PathBuf],
    options: &Options,
) -> Result<Survey, (&'a Path, io::Error)> {
    let tree = Tree::read(roots)?;
    let mut survey = Survey {
        older_versions: tree.older_versions,
        ..Survey::default()
    };
    let mut sources = Vec::new();
    for path in &tree.files {
        match kind_of(path, options) {
            Some((reader, kind)) => {
                survey.count(reader, kind, path);
                sources.push((reader, path.as_path()));
            }
            None => {
                *survey
                    .unknown_types
                    .entry(FileName::of(path).file_type.to_ascii_uppercase())
                    .or_default() += 1
            }
        }
    }
    // Headers come first, for their typedefs.
    sources.sort();

    let fortran_options = fortran::Options {
        include_folders: [options.include_folders.clone(), include_folders(&sources)].concat(),
        library_includes: options.library_includes.clone(),
        ..fortran::Options::default()
    };
    let mut gathered = Gathered::default();
    let mut typedefs = c::Typedefs::default();
    let mut unreadable = tree.unreadable;
    for (reader, path) in sources
        .into_iter()
        .filter(|(reader, _)| *reader != Reader::Nobody)
    {
        let bytes = match read(path) {
            Ok(bytes) => bytes,
            Err(cause) => {
                unreadable.push((path.into(), cause));
                continue;
            }
        };
        if reader <= Reader::FortranInclude {
            survey.lines += bytes.split_inclusive(|&byte| byte == b'\n').count();
        }
        gathered.add(match reader {
            Reader::CHeader | Reader::C => c::survey(path, &bytes, &mut typedefs),
            Reader::Fortran => fortran::translate(path, &bytes, &fortran_options),
            Reader::Procedure => procedures::survey(path, &bytes),
            Reader::Macro => procedures::survey_macro(&bytes),
            Reader::FortranInclude | Reader::Nobody => continue,
        });
    }
    gathered
        .findings
        .extend(unreadable.into_iter().map(|(path, cause)| Finding {
            place: Place::start_of(&path),
            severity: Severity::Refused,
            kind: "unreadable-source",
            text: format!("{cause}; it is left out of this survey"),
        }));
    survey.conclude(gathered);
    Ok(survey)
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    if file.metadata()?.len() > LARGEST_FILE {
        return Err(io::Error::other("the file is larger than 64 MiB"));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map(|_| bytes)
}

fn kind_of(path: &Path, options: &Options) -> Option<(Reader, &'static str)> {
    let name = FileName::of(path);
    let mut more = options.fortran_types.iter();
    let is_named = more.any(|file_type| name.has_type(&[file_type.trim_start_matches('.')]));
    match name.language() {
        Some(Language::C) => Some((Reader::C, "C")),
        language if language.is_some() || is_named => Some((Reader::Fortran, "Fortran")),
        _ => KINDS
            .iter()
            .find(|(_, _, types)| name.has_type(types))
            .map(|&(reader, kind, _)| (reader, kind)),
    }
}

/// Those with the most Fortran includes, since a build names them in ways that we cannot follow.
fn include_folders(sources: &[(Reader, &Path)]) -> Vec<PathBuf> {
    let mut counts: BTreeMap<&Path, usize> = BTreeMap::new();
    for (_, path) in sources
        .iter()
        .filter(|(reader, _)| *reader == Reader::FortranInclude)
    {
        *counts.entry(path.parent().unwrap_or(path)).or_default() += 1;
    }
    let mut folders: Vec<_> = counts.into_iter().collect();
    folders.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    folders
        .iter()
        .take(MOST_INCLUDE_FOLDERS)
        .map(|&(folder, _)| folder.into())
        .collect()
}

impl Gathered {
    fn add(&mut self, translation: Translation) {
        let mut counts: HashMap<(String, Place), usize> = HashMap::new();
        for call in translation.calls {
            *counts.entry(call).or_default() += 1;
        }
        for ((name, place), count) in counts {
            if routines::classify(&name, false).is_some() {
                self.uses
                    .entry(name)
                    .or_default()
                    .entry(place)
                    .or_insert(count);
            }
        }
        self.definitions.extend(translation.definitions);
        self.findings.extend(translation.findings);
    }
}

impl Survey {
    fn count(&mut self, reader: Reader, kind: &'static str, path: &Path) {
        match self.files.iter_mut().find(|files| files.kind == kind) {
            Some(files) => files.count += 1,
            None => self.files.push(Files {
                kind,
                is_supported: reader < Reader::Macro,
                count: 1,
                first: path.into(),
            }),
        }
    }

    fn conclude(&mut self, gathered: Gathered) {
        self.files
            .sort_by_key(|files| std::cmp::Reverse(files.count));
        for (name, places) in gathered.uses {
            let uses = places.values().sum();
            let class = routines::classify(&name, gathered.definitions.contains(&name));
            if let Some(((group, supplier), first)) = class.zip(places.into_keys().next()) {
                self.routines.push(Routine {
                    name,
                    group,
                    supplier,
                    uses,
                    first,
                });
            }
        }
        self.findings = gathered.findings.into_iter().collect();
        self.findings
            .sort_by(|a, b| (&a.place, a.kind, &a.text).cmp(&(&b.place, b.kind, &b.text)));
        for (mention, switch, reason) in SWITCHES {
            if self
                .findings
                .iter()
                .any(|finding| finding.text.contains(mention))
            {
                self.switches.push((switch, reason));
            }
        }
    }
}
