//! The survey for a reader who has a minute.

use std::collections::BTreeMap;

use iqr_port::facility::FACILITIES;
use iqr_port::finding::{Finding, Place, Severity};
use iqr_port::survey::{Group, Routine, Supplier, Survey};

use crate::escape;
use crate::human::counted;

/// Lines of each list, without `--all`.
const MOST_ROUTINES: usize = 8;
const MOST_PLACES: usize = 5;

struct Screen {
    text: String,
    shows_all: bool,
}

pub fn report(survey: &Survey, shows_all: bool) -> String {
    let mut screen = Screen {
        text: String::new(),
        shows_all,
    };
    screen.files(survey);
    screen.routines(survey);
    screen.hazards(survey);
    screen.summary(survey);
    screen.text
}

fn place(place: &Place) -> String {
    format!("{}:{}", escape::path(&place.file), place.line)
}

fn is_queue_call(routine: &Routine) -> bool {
    matches!(routine.group, Group::Queue(_))
}

impl Screen {
    fn line(&mut self, text: impl AsRef<str>) {
        self.text += text.as_ref().trim_end();
        self.text.push('\n');
    }

    fn list(&mut self, lines: Vec<String>, most: usize) {
        let shown = if self.shows_all || lines.len() <= most + 1 {
            lines.len()
        } else {
            most
        };
        for line in &lines[..shown] {
            self.line(format!("    {line}"));
        }
        if shown < lines.len() {
            self.line(format!(
                "    and {} more (--all lists them)",
                lines.len() - shown
            ));
        }
    }

    fn files(&mut self, survey: &Survey) {
        self.line("Files");
        for files in &survey.files {
            let first = escape::path(&files.first);
            let note = if files.is_supported {
                String::new()
            } else {
                format!("not built by the drivers: {first}")
            };
            self.line(format!("  {:6} {:22} {note}", files.count, files.kind));
        }
        let mut unknown: Vec<_> = survey.unknown_types.iter().collect();
        unknown.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let total: usize = survey.unknown_types.values().sum();
        if total > 0 {
            let commonest =
                unknown
                    .iter()
                    .take(MOST_PLACES)
                    .map(|(name, count)| match name.is_empty() {
                        true => format!("{count} with no type"),
                        false => format!("{count} .{}", escape::field(name)),
                    });
            self.line(format!(
                "  {total:6} {:22} not read: {}",
                "other",
                commonest.collect::<Vec<_>>().join(", ")
            ));
        }
        if survey.older_versions > 0 {
            self.line(format!(
                "  {:6} {:22} not read",
                survey.older_versions, "older versions"
            ));
        }
    }

    fn routines(&mut self, survey: &Survey) {
        let suppliers = [
            (Supplier::Iqr, "provided"),
            (Supplier::Tree, "defined in the tree"),
            (Supplier::Nobody, "NOT PROVIDED"),
        ];
        let (queue_calls, services): (Vec<_>, Vec<_>) =
            survey.routines.iter().partition(|r| is_queue_call(r));

        self.line(if queue_calls.is_empty() {
            "\nQueue calls: none"
        } else {
            "\nQueue calls (uses, first place)"
        });
        let mut interfaces: BTreeMap<&str, Vec<&Routine>> = BTreeMap::new();
        for routine in queue_calls {
            if let Group::Queue(interface) = routine.group {
                interfaces.entry(interface).or_default().push(routine);
            }
        }
        for (interface, routines) in interfaces {
            for (supplier, title) in suppliers {
                let title = if supplier == Supplier::Nobody {
                    "NOT YET PROVIDED"
                } else {
                    title
                };
                self.table(
                    &format!("{interface}, {title}"),
                    &routines,
                    usize::MAX - 1,
                    |r| r.supplier == supplier,
                );
            }
        }

        self.line(if services.is_empty() {
            "\nVMS services: none"
        } else {
            "\nVMS services (uses, first place)"
        });
        self.table("Provided", &services, 4 * MOST_ROUTINES, |r| {
            r.supplier == Supplier::Iqr
        });
        self.table("Defined in the tree", &services, MOST_ROUTINES, |r| {
            r.supplier == Supplier::Tree
        });
        for facility in FACILITIES {
            let is_wanted =
                |r: &Routine| r.supplier == Supplier::Nobody && r.group == Group::Outside(facility);
            self.table(
                &format!("NOT PROVIDED: {}", facility.title),
                &services,
                MOST_ROUTINES,
                is_wanted,
            );
        }
    }

    /// The most used come first.
    fn table(
        &mut self,
        title: &str,
        routines: &[&Routine],
        most: usize,
        is_wanted: impl Fn(&Routine) -> bool,
    ) {
        let mut routines: Vec<_> = routines
            .iter()
            .filter(|routine| is_wanted(routine))
            .collect();
        routines.sort_by_key(|routine| std::cmp::Reverse(routine.uses));
        let row = |r: &&&Routine| {
            format!(
                "{:28}{:5}  {}",
                escape::field(&r.name),
                r.uses,
                place(&r.first)
            )
        };
        if !routines.is_empty() {
            self.line(format!("  {title}"));
            self.list(routines.iter().map(row).collect(), most);
        }
    }

    /// The gravest kinds come first. What the findings of a kind share is said once.
    fn hazards(&mut self, survey: &Survey) {
        self.line(if survey.findings.is_empty() {
            "\nHazards: none"
        } else {
            "\nHazards"
        });
        let mut kinds: BTreeMap<(bool, &str), Vec<&Finding>> = BTreeMap::new();
        for finding in &survey.findings {
            let is_refused = finding.severity == Severity::Refused;
            kinds
                .entry((is_refused, finding.kind))
                .or_default()
                .push(finding);
        }
        let mut kinds = Vec::from_iter(kinds);
        for (_, findings) in &mut kinds {
            findings.sort_by_key(|finding| finding.severity);
        }
        kinds.sort_by_key(|(_, findings)| findings[0].severity);
        for ((is_refused, kind), findings) in kinds {
            let refused = if is_refused {
                ", REFUSED by the drivers"
            } else {
                ""
            };
            let parts: Vec<_> = findings
                .iter()
                .map(|f| f.text.split_once("; ").unwrap_or((&f.text, "")))
                .collect();
            let (cause, advice) = parts[0];
            let one_cause = parts.iter().all(|part| part.0 == cause);
            let one_advice = parts.iter().all(|part| part.1 == advice);
            let join = |texts: [(bool, &str); 2]| {
                let texts = texts
                    .iter()
                    .filter(|(is_wanted, text)| *is_wanted && !text.is_empty());
                escape::field(texts.map(|(_, text)| *text).collect::<Vec<_>>().join("; "))
            };
            let shared = join([(one_cause, cause), (one_advice, advice)]);
            let colon = if shared.is_empty() { "" } else { ": " };
            self.line(format!(
                "  {kind} ({}{refused}){colon}{shared}",
                findings.len()
            ));
            let rows = findings
                .iter()
                .zip(&parts)
                .map(|(finding, (cause, advice))| {
                    format!(
                        "{}  {}",
                        place(&finding.place),
                        join([(!one_cause, cause), (!one_advice, advice)])
                    )
                });
            self.list(rows.collect(), MOST_PLACES);
        }
    }

    fn summary(&mut self, survey: &Survey) {
        self.line("\nSummary");
        self.line(format!(
            "  {} of C and Fortran.",
            counted(survey.lines, "line")
        ));
        for (title, queues) in [("Queue calls", true), ("VMS services", false)] {
            let count = |supplier| {
                survey
                    .routines
                    .iter()
                    .filter(|r| is_queue_call(r) == queues && r.supplier == supplier)
                    .count()
            };
            let [ours, own, missing] = [Supplier::Iqr, Supplier::Tree, Supplier::Nobody].map(count);
            self.line(format!(
                "  {title}: {ours} provided, {own} defined in the tree, {missing} not provided."
            ));
        }
        let refused = survey
            .findings
            .iter()
            .filter(|f| f.severity == Severity::Refused)
            .count();
        self.line(format!(
            "  {}, of which the drivers refuse {refused}.",
            counted(survey.findings.len(), "hazard")
        ));

        let needed = FACILITIES.iter().filter(|facility| {
            let is_called =
                |r: &Routine| r.supplier == Supplier::Nobody && r.group == Group::Outside(facility);
            survey.routines.iter().any(is_called)
                || survey.findings.iter().any(|f| f.kind == facility.key)
        });
        let unsupported = survey
            .files
            .iter()
            .filter(|files| !files.is_supported)
            .map(|files| files.kind);
        let outside: Vec<_> = needed
            .map(|facility| facility.title)
            .chain(unsupported)
            .collect();
        if !outside.is_empty() {
            self.line(format!("  To replace by hand: {}.", outside.join("; ")));
        }
        self.line(if survey.switches.is_empty() {
            "  The drivers need no switches."
        } else {
            "  Switches for the drivers:"
        });
        for (switch, reason) in &survey.switches {
            self.line(format!("    {switch:25}{reason}"));
        }
    }
}
