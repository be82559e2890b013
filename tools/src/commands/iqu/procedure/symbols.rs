//! DCL's symbols, and as much of its expressions as needs no VMS.

use std::collections::HashMap;

use super::lines::{first_name, is_in_name, take_until};
use crate::text_file::{is_blank, shown};

/// DCL's own limits on a command and a symbol are lower.
const MAX_BYTES: usize = 64 << 10;
const MAX_DEPTH: usize = 32;

#[derive(Clone)]
pub enum Datum {
    Text(String),
    Number(i32),
}

/// Or why it cannot be known here.
pub type Value = Result<Datum, String>;

#[derive(Default)]
pub struct Symbols {
    /// These hide the global ones.
    local: HashMap<String, Value>,
    global: HashMap<String, Value>,
}

impl Datum {
    pub fn text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Number(number) => number.to_string(),
        }
    }

    /// DCL takes other text for 1 if it starts like "true" or "yes", and otherwise for 0.
    fn number(&self) -> i32 {
        match self {
            Self::Number(number) => *number,
            Self::Text(text) => {
                number(text.trim()).unwrap_or(text.starts_with(['T', 't', 'Y', 'y']).into())
            }
        }
    }

    pub fn is_true(&self) -> bool {
        self.number() & 1 == 1
    }
}

/// Decimal, or after `%X`, `%O` or `%D`.
pub fn number(text: &str) -> Option<i32> {
    let (radix, digits) = match text.to_ascii_uppercase().as_bytes() {
        [b'%', b'X', ..] => (16, &text[2..]),
        [b'%', b'O', ..] => (8, &text[2..]),
        [b'%', b'D', ..] => (10, &text[2..]),
        _ => (10, text),
    };
    i32::from_str_radix(digits, radix).ok()
}

fn within_limit(text: String) -> Result<String, String> {
    match text.len() {
        ..=MAX_BYTES => Ok(text),
        _ => Err(format!("it is longer than {MAX_BYTES} bytes")),
    }
}

impl Symbols {
    pub fn set(&mut self, name: &str, value: Value) {
        self.local.insert(name.into(), value);
    }

    pub fn set_global(&mut self, name: &str, value: Value) {
        self.global.insert(name.into(), value);
    }

    pub fn find(&self, name: &str) -> Option<&Value> {
        self.local.get(name).or_else(|| self.global.get(name))
    }

    fn get(&self, name: &str) -> Value {
        match self.find(name) {
            Some(value) => value.clone(),
            None if name.starts_with("F$") || name.starts_with('$') => {
                Err(format!("{} is not known outside VMS", shown(name)))
            }
            None => Err(format!("the symbol {} has no value", shown(name))),
        }
    }

    /// Replaces `'NAME'`, and within quotes `''NAME'`.
    pub fn substitute(&self, mut text: &str) -> Result<String, String> {
        let (mut result, mut is_quoted) = (String::new(), false);
        while let Some(character) = text.chars().next() {
            let after_mark = text.strip_prefix(if is_quoted { "''" } else { "'" });
            match after_mark.filter(|rest| rest.starts_with(is_in_name)) {
                Some(rest) => {
                    let (name, _) = first_name(rest);
                    result += &self.get(&name)?.text();
                    text = &rest[name.len()..];
                    text = text.strip_prefix('\'').unwrap_or(text);
                }
                None => {
                    is_quoted ^= character == '"';
                    result.push(character);
                    text = &text[character.len_utf8()..];
                }
            }
            result = within_limit(result)?;
        }
        Ok(result)
    }

    pub fn evaluate(&self, text: &str) -> Value {
        let mut parser = Expression {
            symbols: self,
            rest: &self.substitute(text)?,
            depth: 0,
        };
        let value = parser.binary(0)?;
        match parser.rest.trim_matches(is_blank) {
            "" => Ok(value),
            rest => Err(format!("cannot work out {}", shown(rest))),
        }
    }
}

struct Expression<'a> {
    symbols: &'a Symbols,
    rest: &'a str,
    depth: usize,
}

/// From the one that binds least.
const OPERATORS: [&[&str]; 5] = [
    &[".OR."],
    &[".AND."],
    &[
        ".EQS.", ".NES.", ".EQ.", ".NE.", ".LT.", ".LE.", ".GT.", ".GE.",
    ],
    &["+", "-"],
    &["*"],
];
const COMPARISONS: usize = 2;

impl Expression<'_> {
    fn takes(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start_matches(is_blank);
        let start = self.rest.split_at_checked(token.len());
        let rest = start.filter(|(start, _)| start.eq_ignore_ascii_case(token));
        rest.map(|(_, rest)| self.rest = rest).is_some()
    }

    fn nested(&mut self, level: usize) -> Value {
        self.depth += 1;
        let value = match self.depth {
            ..=MAX_DEPTH => self.binary(level),
            _ => Err("it is nested too deeply".into()),
        };
        self.depth -= 1;
        value
    }

    fn binary(&mut self, level: usize) -> Value {
        let Some(operators) = OPERATORS.get(level) else {
            return self.operand();
        };
        if level == COMPARISONS && self.takes(".NOT.") {
            return Ok(Datum::Number(!self.nested(level)?.number()));
        }
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|it| self.takes(it)) {
            left = apply(operator, &left, &self.binary(level + 1)?)?;
        }
        Ok(left)
    }

    fn operand(&mut self) -> Value {
        if self.takes("(") {
            let value = self.nested(0)?;
            let is_closed = self.takes(")");
            return is_closed
                .then_some(value)
                .ok_or("a parenthesis is not closed".into());
        }
        if self.rest.starts_with('"') {
            let text;
            (text, self.rest) = take_until(self.rest, |_| true)?;
            return Ok(Datum::Text(text));
        }
        let name;
        let radix_mark = if self.takes("%") { "%" } else { "" };
        (name, self.rest) = first_name(self.rest);
        match name.chars().next() {
            None => Err(format!("cannot work out \"{}\"", shown(self.rest))),
            Some(first) if first.is_ascii_digit() || !radix_mark.is_empty() => {
                let number = number(&format!("{radix_mark}{name}")).map(Datum::Number);
                number.ok_or(format!("{} is not a number", shown(&name)))
            }
            Some(_) => self.symbols.get(&name),
        }
    }
}

fn apply(operator: &str, left: &Datum, right: &Datum) -> Value {
    let (a, b) = (left.number(), right.number());
    Ok(Datum::Number(match (operator, left, right) {
        ("+", Datum::Text(a), Datum::Text(b)) => {
            return within_limit(a.clone() + b).map(Datum::Text);
        }
        ("-", Datum::Text(a), Datum::Text(b)) => return Ok(Datum::Text(a.replacen(b, "", 1))),
        ("+", ..) => a.wrapping_add(b),
        ("-", ..) => a.wrapping_sub(b),
        ("*", ..) => a.wrapping_mul(b),
        (".OR.", ..) => a | b,
        (".AND.", ..) => a & b,
        (".EQS.", ..) => (left.text() == right.text()).into(),
        (".NES.", ..) => (left.text() != right.text()).into(),
        (".EQ.", ..) => (a == b).into(),
        (".NE.", ..) => (a != b).into(),
        (".LT.", ..) => (a < b).into(),
        (".LE.", ..) => (a <= b).into(),
        (".GT.", ..) => (a > b).into(),
        _ => (a >= b).into(),
    }))
}
