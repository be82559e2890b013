//! What every DISPLAY shares: generic names, the attributes that are asked for, and WHERE.

use super::command::{Command, Parameter};
use super::fault::Answer;
use super::reply::Reply;
use crate::text_file::shown;

/// One attribute of one object.
pub struct Field {
    pub keyword: &'static str,
    pub value: Value,
    /// Whether it is shown when nobody asks for it.
    pub showing: Showing,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Showing {
    Always,
    /// If the command asks for no attribute.
    Usually,
    OnRequest,
}

pub enum Value {
    Text(String),
    Number(i64),
    /// Shown as `SHARE` or `NOSHARE`.
    Flag(bool),
}

impl Field {
    pub fn text(keyword: &'static str, value: impl Into<String>, showing: Showing) -> Self {
        let value = Value::Text(value.into());
        Self {
            keyword,
            value,
            showing,
        }
    }

    pub fn number(keyword: &'static str, value: impl TryInto<i64>, showing: Showing) -> Self {
        let value = Value::Number(value.try_into().unwrap_or(i64::MAX));
        Self {
            keyword,
            value,
            showing,
        }
    }

    fn written(&self) -> String {
        let keyword = self.keyword;
        match &self.value {
            Value::Text(text) if text.is_empty() => format!("{keyword}( )"),
            Value::Text(text) => format!("{keyword}({text})"),
            Value::Number(number) => format!("{keyword}({number})"),
            Value::Flag(true) => keyword.into(),
            Value::Flag(false) => format!("NO{keyword}"),
        }
    }
}

/// A final `*` stands for any ending.
pub fn matches(pattern: &str, name: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == pattern,
    }
}

/// The name that a command gives, which may be generic.
pub fn generic_name(command: &Command) -> Answer<String> {
    let name = command.name()?;
    match name.strip_suffix('*').unwrap_or(name).contains('*') {
        true => Err(command.object.error("a * may only end a name")),
        false => Ok(name.into()),
    }
}

pub struct Selection {
    all: bool,
    wanted: Vec<String>,
    filter: Option<Filter>,
}

impl Selection {
    /// Takes every parameter that is left: `ALL`, `WHERE` and the keywords that `is_known`.
    pub fn take(command: &mut Command, is_known: impl Fn(&str) -> bool) -> Answer<Self> {
        let all = command.take_flag("ALL")?;
        let filter = command.take("WHERE");
        let filter = filter.map(|it| Filter::parse(it, &is_known)).transpose()?;
        let mut wanted = Vec::new();
        for parameter in std::mem::take(&mut command.parameters) {
            if !is_known(&parameter.keyword) {
                return Err(command.unknown(&parameter));
            }
            parameter.without_value()?;
            wanted.push(parameter.keyword);
        }
        Ok(Self {
            all,
            wanted,
            filter,
        })
    }

    /// Shows one object under `heading`, and tells whether it has passed the filter.
    pub fn show(&self, reply: &mut Reply, heading: &str, fields: &[Field]) -> Answer<bool> {
        let filter = self.filter.as_ref();
        if let Some(filter) = filter
            && !filter.admits(fields)?
        {
            return Ok(false);
        }
        let is_shown = |field: &&Field| {
            self.all
                || field.showing == Showing::Always
                || field.showing == Showing::Usually && self.wanted.is_empty()
                || self.wanted.iter().any(|it| it == field.keyword)
                || filter.is_some_and(|it| it.keyword == field.keyword)
        };
        reply.say(heading);
        reply.columns(fields.iter().filter(is_shown).map(Field::written));
        Ok(true)
    }
}

const OPERATORS: &[&str] = &[
    "EQ", "NE", "LT", "LE", "GT", "GE", "LK", "NL", "CT", "EX", "CTG", "EXG",
];

struct Filter {
    keyword: String,
    operator: String,
    value: String,
    source: Parameter,
}

impl Filter {
    fn parse(source: Parameter, is_known: impl Fn(&str) -> bool) -> Answer<Self> {
        let [keyword, operator, value] = &source.values[..] else {
            return Err(source.error("WHERE takes a keyword, an operator and a value"));
        };
        let keyword = super::command::modern(keyword);
        if !is_known(keyword) {
            return Err(source.error(format!("WHERE: there is no attribute {}", shown(keyword))));
        } else if !OPERATORS.contains(&&**operator) {
            let operators = OPERATORS.join(", ");
            return Err(source.error(format!("WHERE: the operator must be one of {operators}")));
        }
        Ok(Self {
            keyword: keyword.into(),
            operator: operator.clone(),
            value: value.trim_end_matches(' ').into(),
            source,
        })
    }

    /// An object that lacks the attribute does not pass.
    fn admits(&self, fields: &[Field]) -> Answer<bool> {
        let Some(field) = fields.iter().find(|it| it.keyword == self.keyword) else {
            return Ok(false);
        };
        let (operator, value) = (&*self.operator, &*self.value);
        let unfit = |what| {
            let cause = format!("WHERE: {} is compared with {what}", self.keyword);
            self.source.error(cause)
        };
        let order = match &field.value {
            Value::Number(number) => number.cmp(&value.parse().map_err(|_| unfit("a number"))?),
            Value::Flag(is_set) if ["YES", "NO"].contains(&value) => is_set.cmp(&(value == "YES")),
            Value::Flag(_) => return Err(unfit("YES or NO")),
            Value::Text(text) => {
                let mut items = text.split(',');
                match operator {
                    "LK" | "NL" => return Ok(matches(value, text) == (operator == "LK")),
                    "CT" | "EX" => return Ok(items.any(|it| it == value) == (operator == "CT")),
                    "CTG" | "EXG" => {
                        return Ok(items.any(|it| matches(value, it)) == (operator == "CTG"));
                    }
                    _ => text.as_str().cmp(value),
                }
            }
        };
        Ok(match operator {
            "EQ" => order.is_eq(),
            "NE" => order.is_ne(),
            "LT" => order.is_lt(),
            "LE" => order.is_le(),
            "GT" => order.is_gt(),
            "GE" => order.is_ge(),
            _ => return Err(unfit("EQ, NE, LT, LE, GT or GE")),
        })
    }
}
