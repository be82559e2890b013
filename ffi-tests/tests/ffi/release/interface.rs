//! The installed symbols, signatures, constants and layouts, as the compilers see them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use crate::installation::{prefix, quietly, source, symbols};
use crate::sandbox::Sandbox;

/// Facts, under the file that they are of.
#[derive(Default)]
struct Interface(BTreeMap<String, BTreeSet<String>>);

impl Interface {
    fn add(&mut self, section: &str, fact: &str) {
        let fact = fact.split_whitespace().collect::<Vec<_>>().join(" ");
        self.0.entry(section.into()).or_default().insert(fact);
    }

    fn add_text(&mut self, text: &str) {
        let mut section = "";
        for line in text.lines().filter(|line| !line.is_empty()) {
            match line.strip_prefix("== ") {
                Some(name) => section = name,
                None => self.add(section, line),
            }
        }
    }

    fn text(&self) -> String {
        let lines = |facts: &BTreeSet<String>| {
            facts
                .iter()
                .map(|fact| format!("{fact}\n"))
                .collect::<String>()
        };
        self.0
            .iter()
            .map(|(section, facts)| format!("== {section}\n{}", lines(facts)))
            .collect()
    }
}

struct Survey {
    sandbox: Sandbox,
    found: Interface,
}

fn is_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_$".contains(character)
}

fn first_name(text: &str) -> &str {
    text.split(|character| !is_name(character))
        .find(|word| !word.is_empty())
        .unwrap_or_default()
}

impl Survey {
    fn compile(&self, compiler: &str, file: &str, text: &str, options: &[&str]) -> String {
        fs::write(self.sandbox.path().join(file), text).unwrap();
        let mut command = self.sandbox.command(compiler);
        quietly(
            command
                .arg("-w")
                .arg("-I")
                .arg(prefix().join("include/iqr"))
                .args(options)
                .arg(file),
        )
    }

    fn add_printed(&mut self, section: &str) {
        let printed = self.sandbox.run(&self.sandbox.path().join("a.out"), &[]);
        printed
            .lines()
            .for_each(|line| self.found.add(section, line));
    }

    /// A macro that is a number is known by its value, and any other by what it expands to.
    fn add_macros(&mut self, header: &str, include: &str) {
        let (mut is_own, mut names) = (false, BTreeSet::new());
        let preprocessed = self.compile("cc", "macros.c", include, &["-E", "-dD", "-dI"]);
        for line in preprocessed.lines() {
            if let Some(marker) = line.strip_prefix("# ") {
                is_own = marker.contains(&format!("/iqr/{header}\""));
            } else if is_own && line.starts_with("#include \"") {
                self.found.add(header, line);
            } else if let Some(name) = line
                .strip_prefix("#define ")
                .filter(|_| is_own)
                .map(first_name)
            {
                // The headers' own helpers end so.
                names.extend((!name.ends_with('_')).then_some(name));
            } else if let Some(name) = line.strip_prefix("#undef ") {
                names.remove(name);
            }
        }
        let asked: String = names
            .iter()
            .map(|name| format!("@ \"{name}\" {name}\n"))
            .collect();
        let expanded = self.compile(
            "cc",
            "macros.c",
            &format!("{include}{asked}"),
            &["-E", "-P"],
        );
        let mut prints = String::new();
        for (name, value) in names.iter().zip(expanded.split("@ \"").skip(1)) {
            let value = value.split_once('"').unwrap().1.trim();
            let mut words = value
                .split(|character| !is_name(character))
                .filter(|word| !word.is_empty())
                .peekable();
            if words.peek().is_some()
                && words.all(|word| word.as_bytes()[0].is_ascii_digit())
                && !value.contains(['"', '{', ','])
            {
                prints +=
                    &format!("__builtin_printf(\"{name} = %lld\\n\", (long long)({name}));\n");
            } else {
                self.found.add(
                    header,
                    &format!(
                        "#define {name} {}",
                        if value == *name { "(...)" } else { value }
                    ),
                );
            }
        }
        if !prints.is_empty() {
            self.compile(
                "cc",
                "values.c",
                &format!("{include}int main(void) {{\n{prints}}}\n"),
                &[],
            );
            self.add_printed(header);
        }
    }

    fn add_header(&mut self, header: &str) {
        let include = format!("#include <{header}>\n");
        self.add_macros(header, &include);
        let options = [
            "-g",
            "-fno-eliminate-unused-debug-types",
            "-aux-info",
            "prototypes",
            "-o",
            &format!("{header}.types"),
        ];
        self.compile(
            "cc",
            "types.c",
            &format!("{include}int anchor;\nint main(void) {{}}\n"),
            &options,
        );
        for line in fs::read_to_string(self.sandbox.path().join("prototypes"))
            .unwrap()
            .lines()
        {
            if let Some((_, prototype)) = line
                .split_once("*/")
                .filter(|(place, _)| place.contains(&format!("/iqr/{header}:")))
            {
                self.found.add(header, prototype.split(';').next().unwrap());
            }
        }
    }

    fn add_fortran(&mut self, file: &str, text: &str) {
        let (start, declare) = match file {
            "iqr.f90" => ("use iqr".into(), ["type(", ")"]),
            "p_msg.inc" => (
                format!("include 'p_entry.inc'\ninclude '{file}'"),
                ["record /", "/"],
            ),
            _ => (format!("include '{file}'"), ["record /", "/"]),
        };
        let (mut prints, mut records, mut interface) = (String::new(), String::new(), None);
        let (text, mut uses) = (text.to_lowercase(), String::new());
        for line in text
            .lines()
            .map(str::trim)
            .filter(|line| !line.starts_with('!') || line.starts_with("!gcc$"))
        {
            let after = |start: &str| line.split_once(start).map(|(_, rest)| first_name(rest));
            if let Some(name) = after(", parameter ::") {
                prints += &format!("print '(a, g0)', '{name} = ', {name}\n");
            } else if let Some(name) = after("structure /")
                .or(after("type, bind(c) ::"))
                .filter(|_| interface.is_none())
            {
                records += &format!("{}{name}{} one_{name}\n", declare[0], declare[1]);
                uses += &format!("print *, loc(one_{name})\n");
            } else if line.starts_with("function ") {
                interface = Some(line.to_owned());
            } else if line.starts_with("end function") {
                self.found
                    .add(file, &interface.take().unwrap().replace("&; ", ""));
            } else if let Some(interface) = &mut interface {
                *interface += &format!("; {line}");
            } else if ["include ", "external ", "interface ", "procedure "]
                .iter()
                .any(|start| line.starts_with(start))
            {
                self.found.add(file, line);
            }
        }
        let dialect = ["-fdec", "-fdollar-ok", "-ffree-line-length-none"];
        if !prints.is_empty() {
            self.compile(
                "gfortran",
                "values.f90",
                &format!("{start}\n{prints}end\n"),
                &dialect,
            );
            self.add_printed(file);
        }
        for packing in ["", " -fpack-derived"]
            .iter()
            .filter(|_| !records.is_empty())
        {
            let object = format!("{file}{packing}.types");
            let options = [
                &dialect[..],
                &["-g", "-o", &object],
                &Vec::from_iter(packing.split_whitespace()),
            ]
            .concat();
            self.compile(
                "gfortran",
                "types.f90",
                &format!("subroutine anchor\n{start}\n{records}{uses}end\nend\n"),
                &options,
            );
        }
    }

    fn run() -> Interface {
        let mut survey = Self {
            sandbox: Sandbox::new(),
            found: Interface::default(),
        };
        for (library, option) in [
            ("libiqr.so.1", "--dynamic"),
            ("libiqrvms.a", "--extern-only"),
        ] {
            let exported = symbols(
                &prefix().join("lib").join(library),
                &[option, "--defined-only"],
            );
            exported
                .iter()
                .for_each(|symbol| survey.found.add(library, symbol));
        }
        for folder in [
            "bin",
            "lib",
            "lib/mqm/inc",
            "lib/mqm/lib64",
            "include/iqr",
            "include/iqr/vaxc",
        ] {
            for file in fs::read_dir(prefix().join(folder))
                .unwrap()
                .map(Result::unwrap)
            {
                let name = file.file_name().into_string().unwrap();
                let target = fs::read_link(file.path())
                    .ok()
                    .map(|target| format!(" -> {}", target.display()));
                survey.found.add(
                    folder,
                    &format!("{name}{}", target.as_deref().unwrap_or("")),
                );
                match name
                    .rsplit('.')
                    .next()
                    .filter(|_| folder == "include/iqr" && target.is_none())
                {
                    Some("h") => survey.add_header(&name),
                    Some("inc" | "f90") => {
                        survey.add_fortran(&name, &fs::read_to_string(file.path()).unwrap())
                    }
                    _ => {}
                }
            }
        }
        let mut gdb = Command::new("gdb");
        gdb.current_dir(survey.sandbox.path())
            .args(["-batch", "-nx", "-x"])
            .arg(source("release/layouts.py"));
        for line in quietly(&mut gdb).lines() {
            let (section, fact) = line.split_once('\t').unwrap();
            survey.found.add(section, fact);
        }
        survey.found
    }
}

#[test]
fn nothing_released_has_changed_or_gone() {
    let (found, mut released) = (Survey::run(), Interface::default());
    released.add_text(&fs::read_to_string(source("release/interface.txt")).unwrap());
    let facts = released
        .0
        .iter()
        .flat_map(|(section, facts)| facts.iter().map(move |fact| (section, fact)));
    let broken: Vec<_> = facts
        .clone()
        .filter(|(section, fact)| {
            !found
                .0
                .get(*section)
                .is_some_and(|facts| facts.contains(*fact))
        })
        .collect();
    assert!(broken.is_empty(), "programs rely on {broken:#?}");
    for (kind, least) in [
        (" = ", 3000),
        (" has ", 1000),
        ("extern ", 100),
        ("function ", 50),
        ("_f", 50),
    ] {
        assert!(
            facts
                .clone()
                .filter(|(_, fact)| fact.contains(kind))
                .count()
                > least,
            "the list has been cut"
        );
    }
}

#[test]
#[ignore = "writes into the checkout"]
fn extend() {
    let (mut interface, list) = (Survey::run(), source("release/interface.txt"));
    interface.add_text(&fs::read_to_string(&list).unwrap());
    fs::write(list, interface.text()).unwrap();
}
