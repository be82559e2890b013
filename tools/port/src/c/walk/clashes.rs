//! Names that the program and a system header both declare, though they did not on VMS.

use std::collections::HashSet;

use super::{Declared, Walker};
use crate::c::lexer::Kind;
use crate::c::stream::Origin;
use crate::c::types::{Base, Meaning};
use crate::word_list::is_among;

/// Routines that glibc declares in standard headers, and that VMS programs named for themselves.
const NOT_ON_VMS: &str = "getline getdelim index rindex round trunc remainder strnlen stpcpy strsep \
    random srandom dprintf y0 y1 yn j0 j1 jn gamma log2 exp2 nan link select";

/// Those of the C library's routines that libiqr and libgfortran call, and that a program may well
/// have as names of its own.
const USED_BY_LIBRARIES: &str = "abort access alarm chdir chmod clock close dup fcntl fstat fsync getcwd \
    getpid isatty kill link log lseek mkdir open pause poll raise read recv remove rename round send signal \
    sleep stat system time umask unlink write";

impl Walker<'_> {
    /// A shareable image kept calling the C library's `stat`, even if the program had an `int stat`.
    pub(super) fn keep_from_libraries(&mut self, at: usize) {
        let name = self.stream.shown(at);
        if self.is_from_vms && !self.options.is_shareable && is_among(USED_BY_LIBRARIES, &name) {
            self.edits
                .epilogue
                .extend(format!("__asm__(\".hidden {name}\");\n").bytes());
        }
    }

    pub(super) fn settle_clashes(&mut self) {
        let stream = self.stream;
        let mut typedefs = HashSet::new();
        for (name, all) in std::mem::take(&mut self.declared) {
            let (system, own): (Vec<_>, Vec<_>) = all
                .iter()
                .partition(|declared| stream.origin(declared.at).is_header());
            let Some(theirs) = system.first() else {
                continue;
            };
            let is_new = is_among(NOT_ON_VMS, name);
            let is_ours = iqr::catalog::routine(&stream.shown(theirs.at)).is_some();
            let count =
                |declared: &Declared| declared.prototype.map(|open| self.count_parameters(open));
            let their_count = count(theirs).filter(|_| self.is_from_vms && !is_ours);
            let is_replaced = own.iter().any(|ours| {
                let is_another = their_count.zip(count(ours)).is_some_and(|(a, b)| a != b);
                ours.is_definition
                    || ours.is_static
                    || ours.meaning != Meaning::Function
                    || is_new
                    || is_another
            });
            if theirs.meaning == Meaning::Typedef {
                let differs = |ours: &&Declared| {
                    let has_members = ours.specifiers.clone().any(|at| stream.text(at) == b"{");
                    ours.meaning != Meaning::Typedef
                        || ours.of_type != theirs.of_type
                        || has_members
                };
                if own.iter().any(differs) && self.is_from_vms {
                    typedefs.insert(name);
                }
            } else if theirs.meaning != Meaning::Function {
                // A variable of the system's, which the program may well declare again, even with
                // a long that now has 32 bits.
                let is_reference = |ours: &&Declared| {
                    let mut words = ours.specifiers.clone().map(|at| stream.text(at));
                    words.any(|word| word == b"extern")
                };
                if self.options.long_is_32_bits() && theirs.of_type.base == Base::Integer(8) {
                    own.into_iter()
                        .filter(is_reference)
                        .for_each(|ours| self.hide(ours));
                }
            } else if is_replaced {
                system.iter().for_each(|declared| self.hide(declared));
            } else {
                for ours in own {
                    if self.is_from_vms
                        || ours.prototype.is_none() && ours.of_type != theirs.of_type
                    {
                        self.hide(ours);
                    }
                }
            }
        }

        for at in (0..stream.tokens.len()).filter(|_| !typedefs.is_empty()) {
            let is_tag = matches!(stream.previous(at), b"struct" | b"union" | b"enum");
            if stream.origin(at).is_header() && !is_tag && typedefs.contains(stream.text(at)) {
                self.edits
                    .replace(at, format!("iqr_system_{}_", stream.shown(at)));
            }
        }
    }

    /// These became keywords after VAX C. One that ends a declarator is a name of the program's.
    pub(super) fn rename_new_keywords(&mut self) {
        let stream = self.stream;
        for keyword in ["inline", "restrict", "asm", "typeof"] {
            let is_keyword = |&at: &usize| {
                stream.text(at) == keyword.as_bytes() && stream.origin(at) == Origin::Own
            };
            let places = || (0..stream.tokens.len()).filter(is_keyword);
            let ends_declarator = |at| match stream.text(at + 1) {
                b";" | b"=" | b"[" => true,
                b")" | b"," => keyword != "restrict",
                _ => false,
            };
            if places().any(ends_declarator) {
                for at in places().filter(|at| !stream.is(at + 1, Kind::Name)) {
                    self.edits.replace(at, format!("{keyword}_"));
                }
            }
        }
    }

    fn hide(&mut self, declared: &Declared) {
        let at = declared.at;
        self.edits.replace(at, format!("iqr_unused_{at}_"));
    }
}
