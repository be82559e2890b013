//! The numbers that a program's statuses have: ours, or a site's.

use std::collections::BTreeMap;
use std::path::Path;

use iqr::catalog::pams::{BESIDE_STATUSES, STATUSES, SYNONYMS, status_files};

use super::{first_name, old_header};

const HEADER_FILE: &str = "p_return.h";
/// Linked into a program, it tells the library the site's numbers.
pub const BINDER_FILE: &str = "statuses.c";

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Numbering {
    /// By name, without `PAMS__`. Empty for our own numbering.
    site: BTreeMap<String, i32>,
}

fn our_number(name: &str) -> Option<i32> {
    let row = STATUSES.iter().find(|row| row.0 == name);
    row.map(|row| row.1)
}

impl Numbering {
    /// In each of [`Self::files`].
    pub const NOTICE: &str = "Made by iqr dmq statuses: do not edit.";

    /// `given` has the site's names. The others get our numbers, or that of the site's synonym.
    pub fn of_site(mut given: BTreeMap<String, i32>) -> Self {
        for &(second, first) in SYNONYMS {
            let known = given.get(first).or(given.get(second)).copied();
            for name in [first, second] {
                let number = known
                    .or(our_number(first))
                    .expect("a synonym is of a status");
                given.entry(name.into()).or_insert(number);
            }
        }
        for &(name, number) in STATUSES {
            given.entry(name.into()).or_insert(number);
        }
        Self { site: given }
    }

    /// From a folder that holds [`Self::files`], all unchanged.
    pub fn load(folder: &Path) -> Result<Self, String> {
        let advice = "make the folder with iqr dmq statuses";
        let read = |name: &str| {
            let path = folder.join(name);
            old_header::contents(&path)
                .map_err(|cause| format!("cannot read {}: {cause}; {advice}", path.display()))
        };
        let numbering = Self::of_site(old_header::read(&read(HEADER_FILE)?).numbers());
        for (name, text) in numbering.files() {
            if read(name)?.replace('\r', "") != text {
                let path = folder.join(name);
                return Err(format!(
                    "{} has been changed, or is from another release; {advice}",
                    path.display()
                ));
            }
        }
        Ok(numbering)
    }

    pub fn is_of_site(&self) -> bool {
        !self.site.is_empty()
    }

    /// For a whole name, such as `PAMS__SUCCESS`, in any letter case.
    pub fn number(&self, name: &str) -> Option<i32> {
        let name = name.to_ascii_uppercase();
        let name = name.strip_prefix("PAMS__")?;
        self.site
            .get(name)
            .copied()
            .or_else(|| our_number(first_name(name)))
    }

    fn digest(&self) -> Option<u32> {
        let text = String::from_iter(
            self.site
                .iter()
                .map(|(name, number)| format!("{name}={number} ")),
        );
        self.is_of_site().then(|| crc32fast::hash(text.as_bytes()))
    }

    /// What binds an object to this numbering, as C.
    pub fn c_stamp(&self) -> String {
        status_files::c_stamp(self.digest())
    }

    /// The same, as assembly.
    pub fn stamp(&self) -> String {
        status_files::stamp(self.digest()).join("\n") + "\n"
    }

    /// The header, the include and the binder, each with its name.
    pub fn files(&self) -> [(&'static str, String); 3] {
        let statuses = self
            .site
            .iter()
            .map(|(name, &number)| (format!("PAMS__{name}"), number));
        let others = BESIDE_STATUSES
            .iter()
            .map(|&(name, number)| (name.to_owned(), number));
        let names = Vec::from_iter(statuses.chain(others));
        [
            (
                HEADER_FILE,
                status_files::c_header(Self::NOTICE, &names, self.digest()),
            ),
            (
                "p_return.inc",
                status_files::fortran_include(Self::NOTICE, &names),
            ),
            (BINDER_FILE, self.binder()),
        ]
    }

    fn binder(&self) -> String {
        let pairs = STATUSES
            .iter()
            .map(|(name, ours)| format!("    {ours}, {}, /* {name} */\n", self.site[*name]));
        let name = status_files::binder(self.digest().unwrap_or_default());
        format!(
            "/* Link this into each program, so that the library uses the site's status numbers. {} */\n\n\
             /* Each pair is IQR's number, then the site's. */\n\
             static const int pairs[] = {{\n{}}};\n\
             static const int count = sizeof pairs / sizeof *pairs / 2;\n\n\
             int iqr_pams_numbering(const int *, const int *);\n\
             void {name}(void) __attribute__((weak, used));\n\n\
             /* Called before main. It fails only if a library of the program has set other numbers. */\n\
             void {name}(void)\n{{\n    \
                 if (!(iqr_pams_numbering(pairs, &count) & 1)) {{\n        \
                     __builtin_printf(\"The parts of this program number MessageQ's statuses differently.\\n\");\n        \
                     __builtin_exit(1);\n    \
                 }}\n}}\n\n{}",
            Self::NOTICE,
            String::from_iter(pairs),
            self.c_stamp()
        )
    }
}
