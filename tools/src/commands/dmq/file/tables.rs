//! The `%QCT` and `%GNT` sections.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use iqr::dmq::{
    Address, Confirmation, MAX_GROUP, NameDefinition, Profile, QueueKind, STREAMS, Wanted,
    WantedQueue,
};

use super::Remarks;
use super::line::Line;
use crate::text_file::shown;

const SERVED_BY_THE_LIBRARY: [u16; 5] = [92, 93, 98, 99, 100];
/// MessageQ has several names for some of these.
const VENDORS_OWN: RangeInclusive<u16> = 90..=100;
const MAX_QUEUE: u32 = i16::MAX as u32;
/// Bytes and messages, if neither a queue's line nor that of queue 0 gives them.
const USUAL_QUOTAS: [u32; 2] = [65_536, 128];
const COLUMNS: [&str; 12] = [
    "name",
    "queue number",
    "byte quota",
    "message quota",
    "quota control",
    "UCB send",
    "type",
    "owner",
    "confirm style",
    "permanently active",
    "scope",
    "security",
];

/// A line of `%QCT`.
struct Row<'a> {
    line: &'a Line<'a>,
    /// Without its quotas, which may depend on a later line.
    queue: WantedQueue,
    quotas: [Option<u32>; 2],
    enforced: [bool; 2],
    global: bool,
    secured: bool,
}

impl<'a> Row<'a> {
    fn read(line: &'a Line<'a>) -> Result<Self, String> {
        use Confirmation::{AnyOrder, Implicit, InOrder};
        use QueueKind::{Multireader, Primary, Secondary};
        let quota = |column: usize| match line.given(column) {
            Some("-1") => Ok(None),
            _ => line.number(column, COLUMNS[column], 0..=u32::MAX),
        };
        let controls = [
            ("ALL", [true, true]),
            ("NONE", [false, false]),
            ("BYTE", [true, false]),
            ("MSG", [false, true]),
        ];
        let kinds = [("P", Primary), ("S", Secondary), ("M", Multireader)];
        let styles = [("EO", AnyOrder), ("EI", InOrder), ("II", Implicit)];
        let name = line.name()?;
        let number = line.number(1, COLUMNS[1], 0..=MAX_QUEUE)?;
        let number = number.ok_or_else(|| format!("{} has no queue number", shown(name)))?;
        Ok(Self {
            line,
            quotas: [quota(2)?, quota(3)?],
            enforced: line.choice(4, COLUMNS[4], &controls)?.unwrap_or([true; 2]),
            queue: WantedQueue {
                name: name.into(),
                number,
                kind: line.choice(6, COLUMNS[6], &kinds)?.unwrap_or(Primary),
                owner: line.number(7, COLUMNS[7], 0..=MAX_QUEUE)?.unwrap_or(0),
                confirmation: line.choice(8, COLUMNS[8], &styles)?.unwrap_or(AnyOrder),
                permanently_active: line.yes(9, COLUMNS[9])? == Some(true),
                max_messages: 0,
                max_bytes: 0,
            },
            global: line.is_global(10)?,
            secured: line.yes(11, COLUMNS[11])? == Some(true),
        })
    }

    fn quotas_or(&self, defaults: [u32; 2]) -> [u32; 2] {
        [0, 1].map(|which| self.quotas[which].unwrap_or(defaults[which]))
    }

    /// Zero stands for none.
    fn limits(&self, defaults: [u32; 2]) -> [u32; 2] {
        let quotas = self.quotas_or(defaults);
        [0, 1].map(|which| quotas[which] * u32::from(self.enforced[which]))
    }

    fn to_queue(&self, defaults: [u32; 2], remarks: &mut Remarks) -> WantedQueue {
        let mut queue = self.queue.clone();
        [queue.max_bytes, queue.max_messages] = self.limits(defaults);
        let mut ignore = |text: &str| remarks.ignore(self.line.number, text);
        if (0..2).any(|which| self.enforced[which] && self.quotas[which] == Some(0)) {
            ignore("a quota of 0, which sets no limit");
        }
        if self
            .line
            .given(5)
            .is_some_and(|f| !f.eq_ignore_ascii_case("N"))
        {
            ignore("UCB send");
        }
        if queue.kind != QueueKind::Secondary && std::mem::take(&mut queue.owner) != 0 {
            ignore("the owner of a queue that is not secondary");
        }
        if self.secured {
            ignore("security: whoever can use the hub can attach this queue");
        }
        if let Some(column) = COLUMNS.get(self.line.fields.len()) {
            ignore(&format!(
                "missing columns from '{column}' on, which take their defaults"
            ));
        }
        queue
    }
}

/// Whether the line has so many of `%QCT`'s columns that it can be nothing else.
pub fn is_a_queue(line: &Line<'_>) -> bool {
    const UP_TO_THE_TYPE: usize = 7;
    line.fields.len() >= UP_TO_THE_TYPE && Row::read(line).is_ok()
}

/// The names so far, each with its line.
struct Names {
    own_group: u16,
    known: HashMap<String, (usize, NameDefinition)>,
}

impl Names {
    fn add(&mut self, line: &Line<'_>, address: Address, global: bool) -> Result<(), String> {
        let name = line.name()?;
        let new = NameDefinition {
            name: name.into(),
            address,
            global,
        };
        let (first, known) = self.known.entry(name.into()).or_insert((line.number, new));
        if known.address.seen_from(self.own_group) != address.seen_from(self.own_group) {
            let (name, address) = (shown(name), known.address);
            return Err(format!("{name} is {address} on line {first}"));
        }
        known.global |= global;
        Ok(())
    }

    /// A line of `%GNT`.
    fn read(&mut self, line: &Line<'_>) -> Result<(), String> {
        let field = line.fields.get(1).copied().unwrap_or_default();
        let (group, queue) = field.split_once('.').unwrap_or(("0", field));
        let address = (group.parse().ok().zip(queue.parse().ok()))
            .map(|(group, queue)| Address { group, queue })
            .filter(|address| address.all() == 0 || address.seen_from(self.own_group).is_valid());
        let address = address.ok_or_else(|| {
            let field = shown(field);
            format!("address '{field}' is not 0.0, or a group to {MAX_GROUP}, a dot and a queue")
        })?;
        self.add(line, address, line.is_global(2)?)
    }
}

pub fn read(
    mut profile: Profile,
    queue_lines: &[Line<'_>],
    name_lines: &[Line<'_>],
    own_group: u16,
    remarks: &mut Remarks,
) -> Wanted {
    let rows = queue_lines.iter();
    let rows = Vec::from_iter(rows.filter_map(|line| remarks.check(line.number, Row::read(line))));
    let template = rows.iter().find(|row| row.queue.number == 0);
    let defaults = template.map_or(USUAL_QUOTAS, |row| row.quotas_or(USUAL_QUOTAS));
    [profile.temporary_bytes, profile.temporary_messages] =
        template.map_or([0; 2], |row| row.limits(USUAL_QUOTAS));

    let mut names = Names {
        own_group,
        known: HashMap::new(),
    };
    let mut first_rows: HashMap<u16, &Row<'_>> = HashMap::new();
    let mut queues = Vec::new();
    for row in &rows {
        let (line, number) = (row.line, row.queue.number);
        let first = *first_rows.entry(number).or_insert(row);
        let earlier = Some(first.line.number).filter(|&earlier| earlier != line.number);
        if number == 0 {
            if let Some(earlier) = earlier {
                remarks.ignore(line.number, format!("queue 0, which line {earlier} has"));
            }
            continue;
        }
        let named = names.add(line, Address::from_all(number.into()), row.global);
        if remarks.check(line.number, named).is_none() {
            continue;
        }
        if SERVED_BY_THE_LIBRARY.contains(&number) || STREAMS.contains(&number) {
            remarks.ignore(
                line.number,
                format!("all but the name: {number} is built in"),
            );
        } else if number >= profile.first_temporary {
            let limit = profile.first_temporary;
            let cause = format!("queue {number} is not below FIRST_TEMP_QUEUE, which is {limit}");
            remarks.refuse(line.number, cause);
        } else if let Some(earlier) = earlier {
            let twice = format!("line {earlier} has queue {number} already");
            match VENDORS_OWN.contains(&number) {
                true => remarks.ignore(line.number, format!("all but the name: {twice}")),
                false => remarks.refuse(
                    line.number,
                    format!("{twice}; a second name belongs in %GNT"),
                ),
            }
        } else {
            queues.push(row.to_queue(defaults, remarks));
        }
    }
    check_owners(&queues, &first_rows, remarks);
    for line in name_lines {
        remarks.check(line.number, names.read(line));
    }
    Wanted {
        profile,
        queues,
        names: names.known.into_values().map(|(_, name)| name).collect(),
    }
}

fn check_owners(queues: &[WantedQueue], rows: &HashMap<u16, &Row<'_>>, remarks: &mut Remarks) {
    let kinds: HashMap<_, _> = queues.iter().map(|q| (q.number, q.kind)).collect();
    for WantedQueue { number, owner, .. } in queues.iter().filter(|queue| queue.owner != 0) {
        if kinds.get(owner) != Some(&QueueKind::Primary) {
            let cause = format!("owner {owner} is not a primary queue of this file");
            remarks.refuse(rows[number].line.number, cause);
        }
    }
}
