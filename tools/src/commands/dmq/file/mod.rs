//! Reads a group initialization file. `docs/pams-groups.md` describes it.

mod line;
mod profile;
mod tables;

use iqr::dmq::Wanted;

use crate::text_file::{Remark, Remarks, shown};
use line::Line;

/// Sections of the real product that set up its servers, links and buffers.
const MEANINGLESS: [&str; 7] = ["XGROUP", "ROUTE", "CLS", "BUFFER", "SBS", "MRS", "NAM"];

/// To ignore such a line would take its queue out of the group.
const ASTRAY: &str = "a queue outside %QCT; mend the heading or %EOS above, or make it a comment";

struct Section<'a> {
    name: String,
    heading: Line<'a>,
    lines: Vec<Line<'a>>,
}

/// Gives nothing if no section defines anything. The remarks are in the order of the lines.
pub fn read(text: &str, own_group: u16) -> (Option<Wanted>, Vec<Remark>) {
    let mut remarks = Remarks::default();
    let mut found: [Option<Vec<Line<'_>>>; 3] = Default::default();
    for Section {
        name,
        heading,
        mut lines,
    } in sections(text, &mut remarks)
    {
        if name != "QCT" {
            let astray = |line: &mut Line<'_>| tables::is_a_queue(line);
            for line in lines.extract_if(.., astray) {
                remarks.refuse(line.number, ASTRAY);
            }
        }
        match ["PROFILE", "QCT", "GNT"].iter().position(|n| *n == name) {
            Some(which) => found[which].get_or_insert_default().extend(lines),
            None if !MEANINGLESS.contains(&name.as_str()) => {
                remarks.ignore(heading.number, format!("unknown section %{}", shown(&name)));
            }
            None if lines.is_empty() => {}
            None => remarks.ignore(heading.number, format!("section %{name}")),
        }
    }
    let wanted = found.iter().any(Option::is_some).then(|| {
        let [settings, queues, names] = found.map(Option::unwrap_or_default);
        let profile = profile::read(&settings, &mut remarks);
        tables::read(profile, &queues, &names, own_group, &mut remarks)
    });
    (wanted, remarks.by_line())
}

fn sections<'a>(text: &'a str, remarks: &mut Remarks) -> Vec<Section<'a>> {
    let mut sections: Vec<Section<'a>> = Vec::new();
    let mut is_open = false;
    let mut lines = line::all(text);
    while let Some(line) = lines.next() {
        // A heading may run into its comment.
        let marker = line.fields[0].strip_prefix('%');
        let marker = marker.and_then(|marker| marker.split(['#', ';', '*']).next());
        match marker.map(str::to_ascii_uppercase).as_deref() {
            Some("VERSION") => {}
            Some("EOS") => is_open = false,
            Some("END") => {
                is_open = false;
                if let Some(next) = lines.next() {
                    remarks.ignore(next.number, "everything after %END");
                }
                break;
            }
            Some(name) => {
                is_open = true;
                sections.push(Section {
                    name: name.into(),
                    heading: line,
                    lines: Vec::new(),
                });
            }
            None => match sections.last_mut().filter(|_| is_open) {
                Some(section) => section.lines.push(line),
                None if tables::is_a_queue(&line) => remarks.refuse(line.number, ASTRAY),
                None => remarks.ignore(line.number, "text outside any section"),
            },
        }
    }
    // Loading half a file would take the other half's queues out of the group.
    if let Some(last) = sections.last().filter(|_| is_open) {
        let name = shown(&last.name);
        let cause = format!("%{name} has no %EOS, so the file may be cut short");
        remarks.refuse(last.heading.number, cause);
    }
    sections
}
