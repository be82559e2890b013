//! Reads the MQI's tables.
//!
//! A value is a number, a list of numbers, a constant's name, `'c'` (`''` for a blank), `zeros/N`,
//! or `"text"`. A text with `/N` after it is filled up with blanks, and `~` stands for a blank.

use std::collections::HashMap;

const CONSTANTS: [(&str, &str); 4] = [
    ("cmqc", include_str!("../../compat/mqi/tables/cmqc.txt")),
    ("cmqxc", include_str!("../../compat/mqi/tables/cmqxc.txt")),
    ("cmqcfc", include_str!("../../compat/mqi/tables/cmqcfc.txt")),
    ("cmqbc", include_str!("../../compat/mqi/tables/cmqbc.txt")),
];
const LAYOUTS: &str = include_str!("../../compat/mqi/tables/layouts.txt");
const CALLS: &str = include_str!("../../compat/mqi/tables/calls.txt");

type Text = &'static str;

#[derive(Clone)]
pub enum Value {
    /// In decimal or hexadecimal.
    Number(String),
    List(Text),
    Name(Text),
    Character(u8),
    Bytes(Vec<u8>),
}

pub struct Constant {
    pub header: Text,
    pub name: String,
    pub value: Value,
}

pub struct Field {
    pub name: Text,
    pub kind: Text,
    /// For an array that has no type of its own.
    pub count: Option<usize>,
    pub initial: Option<Value>,
    pub since: usize,
}

#[derive(Default)]
pub struct Layout {
    pub header: Text,
    pub name: Text,
    pub fields: Vec<Field>,
    /// Of each version, from the first.
    pub lengths: Vec<usize>,
    /// Other sets of initial values: a name, and the fields that differ.
    pub variants: Vec<(Text, HashMap<Text, Value>)>,
    is_versioned: bool,
}

pub struct Call {
    pub header: Text,
    pub name: Text,
    /// `None` if it is not supported.
    pub function: Option<Text>,
    /// Types and names.
    pub arguments: Vec<(Text, Text)>,
}

pub struct Tables {
    pub constants: Vec<Constant>,
    pub layouts: Vec<Layout>,
    pub calls: Vec<Call>,
}

pub fn rows(table: Text) -> impl Iterator<Item = Text> {
    table
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn value(text: Text) -> Value {
    let (given, width) = text.split_once('/').unwrap_or((text, "0"));
    let width = width.parse().expect("a width is a number");
    match given.as_bytes() {
        b"zeros" => Value::Bytes(vec![0; width]),
        b"''" => Value::Character(b' '),
        [b'\'', letter, b'\''] => Value::Character(*letter),
        [b'\'', ..] => Value::Character(u8::from_str_radix(&given[3..5], 16).expect("an escape")),
        [b'"', ..] => {
            let text = given.trim_matches('"').replace('~', " ");
            Value::Bytes(format!("{text:width$}").into())
        }
        [b'M', ..] => Value::Name(given),
        _ if given.contains(',') => Value::List(given),
        _ => Value::Number(given.into()),
    }
}

fn constants(header: Text, table: Text) -> impl Iterator<Item = Constant> {
    let mut prefix = "";
    rows(table)
        .flat_map(str::split_whitespace)
        .filter_map(move |word| {
            let Some((name, given)) = word.split_once('=') else {
                prefix = word;
                return None;
            };
            Some(Constant {
                header,
                name: format!("{prefix}{name}"),
                value: value(given),
            })
        })
}

fn layouts() -> Vec<Layout> {
    let (mut layouts, mut since) = (Vec::<Layout>::new(), 1);
    for row in rows(LAYOUTS) {
        let words = Vec::from_iter(row.split_whitespace());
        if let Some(header) = words[0].strip_suffix(':') {
            let (name, is_versioned) = (words[1], words.len() > 2);
            layouts.push(Layout {
                header,
                name,
                is_versioned,
                ..Layout::default()
            });
            since = 1;
            continue;
        }
        let layout = layouts.last_mut().expect("a field belongs to a structure");
        match words[0] {
            "since" => since = words[1].parse().expect("a version is a number"),
            "also" => {
                let pairs = words[2..].iter().filter_map(|pair| pair.split_once('='));
                layout.variants.push((
                    words[1],
                    pairs.map(|(name, given)| (name, value(given))).collect(),
                ));
            }
            name => {
                let (kind, count) = words[1].split_once('[').unwrap_or((words[1], ""));
                let (count, initial) = (
                    count.trim_end_matches(']').parse().ok(),
                    words.get(3).map(|given| value(given)),
                );
                layout.fields.push(Field {
                    name,
                    kind,
                    count,
                    initial,
                    since,
                });
            }
        }
    }
    measure(&mut layouts);
    layouts
}

impl Field {
    /// For `MQCHAR48` and the like.
    pub fn width(&self) -> Option<usize> {
        let digits = self
            .kind
            .strip_prefix("MQCHAR")
            .or(self.kind.strip_prefix("MQBYTE"));
        digits?.parse().ok()
    }

    pub fn is_pointer(&self) -> bool {
        self.kind == "MQPTR" || self.kind.starts_with('P')
    }
}

fn measure(layouts: &mut [Layout]) {
    let scalars = [
        ("MQCHAR", 1),
        ("MQBYTE", 1),
        ("MQLONG", 4),
        ("MQHOBJ", 4),
        ("MQHMSG", 8),
        ("MQINT64", 8),
    ];
    let mut shapes = HashMap::from(scalars.map(|(name, bytes)| (name, (bytes, bytes))));
    for layout in layouts {
        let (mut end, mut widest) = (0usize, 1);
        for field in &layout.fields {
            let (bytes, alignment) = match field.width() {
                Some(width) => (width, 1),
                None if field.is_pointer() => (8, 8),
                None => shapes[field.kind],
            };
            end = end.next_multiple_of(alignment) + bytes * field.count.unwrap_or(1);
            widest = widest.max(alignment);
            layout.lengths.resize(field.since, 0);
            layout.lengths[field.since - 1] = end.next_multiple_of(widest);
        }
        shapes.insert(layout.name, (end.next_multiple_of(widest), widest));
    }
}

impl Layout {
    fn constants(&self) -> impl Iterator<Item = Constant> {
        let each = self.lengths.iter().zip(1..).flat_map(|(&length, version)| {
            [
                (format!("VERSION_{version}"), version),
                (format!("LENGTH_{version}"), length),
            ]
        });
        let last = self.lengths.len();
        let current = [
            ("CURRENT_VERSION".into(), last),
            ("CURRENT_LENGTH".into(), self.lengths[last - 1]),
        ];
        each.chain(current).map(|(name, number)| Constant {
            header: self.header,
            name: format!("{}_{name}", self.name),
            value: Value::Number(number.to_string()),
        })
    }
}

fn call(row: Text) -> Call {
    let [header, name, function, arguments] = row.splitn(4, ' ').collect::<Vec<_>>()[..] else {
        panic!("a call has a header, a name, a function and arguments");
    };
    let own = arguments
        .split(", ")
        .filter_map(|argument| argument.split_once(' '));
    Call {
        header,
        name,
        function: (function != "-").then_some(function),
        arguments: own
            .chain([("PMQLONG", "pCompCode"), ("PMQLONG", "pReason")])
            .collect(),
    }
}

impl Tables {
    pub fn read() -> Self {
        let layouts = layouts();
        let listed = CONSTANTS
            .into_iter()
            .flat_map(|(header, table)| constants(header, table));
        let derived = layouts
            .iter()
            .filter(|it| it.is_versioned)
            .flat_map(Layout::constants);
        let mut constants = Vec::from_iter(listed.chain(derived));
        constants.sort_by_key(|it| it.name.split('_').next().map(str::to_owned));
        Self {
            constants,
            layouts,
            calls: rows(CALLS).map(call).collect(),
        }
    }

    /// The constants with this prefix that name a value, and not the limit of a range or a mask.
    pub fn family(&self, prefix: &str) -> impl Iterator<Item = &str> {
        let names = self.constants.iter().map(|it| it.name.as_str());
        names.filter(move |name| {
            let is_limit = ["_FIRST", "_LAST", "_LAST_USED", "_MASK"]
                .iter()
                .any(|end| name.ends_with(end));
            !is_limit
                && name
                    .strip_prefix(prefix)
                    .is_some_and(|rest| rest.starts_with('_'))
        })
    }
}
