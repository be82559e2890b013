//! What the real C compiler must be told, and what it says of itself.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::steps::cannot_run;
use super::{Build, Step, Stop};
use crate::Machine;
use crate::c::Search;
use crate::file_name::Language;
use crate::word_list::is_among;

/// What old programs take for granted. No standard program can tell the difference.
const TOLERANCE: [&str; 4] = [
    "-fcommon",
    "-fno-strict-aliasing",
    "-fwrapv",
    "-fdollars-in-identifiers",
];
/// One command may compile both languages. A last `*` stands for anything.
const ONLY_FOR_FORTRAN: &str = "-J -cpp -nocpp -std=legacy -std=gnu -std=f* -ffixed-form -ffixed-line* \
    -ffree-form -ffree-line* -fdec* -fno-automatic -fdollar-ok -fd-lines* -fcheck=* -fbacktrace \
    -fimplicit-none -fdefault-* -finit-* -fpack-derived -fno-align-commons -fallow-* -fconvert=* \
    -fbackslash -fno-range-check -frecursive -ffpe-*";

pub struct CCompiler {
    pub search: Search,
    /// Flags that go before the user's.
    pub dialect: Vec<&'static str>,
    /// And those for a VMS source.
    pub for_vms: Vec<&'static str>,
}

/// Among all that `-v` prints.
fn is_complaint(line: &[u8]) -> bool {
    line.starts_with(b"iqr-") || line.windows(6).any(|word| word == b"error:")
}

impl Build<'_> {
    /// Asked once for each command.
    pub(super) fn c_compiler(&self) -> Step<&CCompiler> {
        if let Some(known) = self.c_compiler.get() {
            return Ok(known);
        }
        let mut command = self.toolchain.command(Language::C);
        command.args(
            self.c_flags(|name| {
                !matches!(name, "-include" | "-imacros") && !name.starts_with("-W")
            }),
        );
        command
            .args(["-E", "-v", "-x", "c", "/dev/null"])
            .env("LC_ALL", "C");
        let output = command
            .output()
            .map_err(|cause| cannot_run(&command, &cause))?;
        let mut lines = output.stderr.split(|&byte| byte == b'\n');
        if !output.status.success() {
            for line in lines.filter(|line| is_complaint(line)) {
                let _ = io::stderr().write_all(&[line, b"\n"].concat());
            }
            return Err(Stop::Reported);
        }

        let version = lines
            .clone()
            .find_map(|line| line.strip_prefix(b"gcc version "));
        let version = String::from_utf8_lossy(version.unwrap_or_default());
        let major: u32 = version
            .split('.')
            .next()
            .and_then(|major| major.parse().ok())
            .unwrap_or(0);
        let mut dialect = TOLERANCE.to_vec();
        // These made errors of implicit int, and then of old-style definitions.
        dialect.extend((major >= 14).then_some("-fpermissive"));
        dialect.extend((major >= 15).then_some("-std=gnu17"));

        // The library tells the layout of an item list from its bytes, and a stale address in the
        // padding would be taken for the buffer.
        let for_vms = Vec::from_iter((major >= 12).then_some("-ftrivial-auto-var-init=zero"));

        lines.find(|line| line.starts_with(b"#include <...>"));
        let folders = lines.map_while(|line| line.strip_prefix(b" "));
        let search = self.search(
            folders
                .map(|folder| OsStr::from_bytes(folder).into())
                .collect(),
        );
        Ok(self.c_compiler.get_or_init(|| CCompiler {
            search,
            dialect,
            for_vms,
        }))
    }

    /// `folders` is the compiler's whole list for `#include <...>`.
    fn search(&self, folders: Vec<PathBuf>) -> Search {
        let request = self.request;
        let real = |folder: &OsStr| fs::canonicalize(folder).ok();
        let mut named: Vec<_> = request
            .values("-I")
            .filter_map(|folder| real(folder))
            .collect();
        // An -I for one of the system's folders, or for ours, does not make it the program's.
        let ours = real(self.toolchain.includes().as_os_str());
        named
            .retain(|folder| Some(folder) != ours.as_ref() && folder.as_os_str() != "/usr/include");
        let is_own = |folder: &PathBuf| {
            real(folder.as_os_str()).is_some_and(|folder| named.contains(&folder))
        };
        let (own, system) = folders.into_iter().partition(is_own);
        let macros = request.values("-D").map(|definition| {
            let mut parts = definition.as_bytes().splitn(2, |&byte| byte == b'=');
            let mut part = || parts.next().unwrap_or_default().to_vec();
            (part(), part())
        });
        Search {
            quoted: request.values("-iquote").map(PathBuf::from).collect(),
            own,
            system,
            macros: macros.collect(),
        }
    }

    /// Our macros, those of the user's flags that `keep` accepts, and our folders.
    pub(super) fn c_flags(&self, keep: impl Fn(&str) -> bool) -> Vec<OsString> {
        let switches = self.request.switches;
        let mut macros = String::new();
        if switches.define {
            macros += "-DVMS -Dvms -D__VMS -D__vms -D__VMS_VER=70320022 -Uunix -U__unix -U__unix__ -Ulinux ";
            macros += match switches.machine {
                Some(Machine::Vax) => {
                    "-DVAX -Dvax -D__VAX -D__vax -DVAXC -Dvaxc -D__VAXC -DVAX11C -Dvax11c "
                }
                Some(Machine::Alpha) => "-D__DECC -D__DECC_VER=60590001 -D__ALPHA -D__alpha ",
                Some(Machine::Itanium) => "-D__DECC -D__DECC_VER=70390020 -D__ia64 ",
                None => "",
            };
        }
        macros += if switches.exit {
            "-DIQR_VMS_EXIT_ "
        } else {
            ""
        };
        macros += if switches.long_is_32_bits() {
            "-DIQR_LONG_32_"
        } else {
            ""
        };
        let mut flags: Vec<OsString> = macros.split_whitespace().map(OsString::from).collect();

        let is_for_fortran = |name: &str| is_among(ONLY_FOR_FORTRAN, name);
        flags.extend(
            self.request
                .flags(|name| keep(name) && !is_for_fortran(name)),
        );
        let includes = self.toolchain.includes();
        if switches.exit || switches.long_is_32_bits() {
            flags.extend(["-isystem".into(), includes.join("vaxc/switches").into()]);
        }
        flags.extend(self.include_flags());
        flags.extend(["-idirafter".into(), includes.join("vaxc").into()]);
        flags
    }
}
