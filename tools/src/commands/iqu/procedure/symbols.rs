//! DCL's symbols, and as much of its expressions as needs no VMS.

use std::collections::HashMap;

use super::lines::{first_name, is_in_name, take_until};
use crate::text_file::{is_blank, shown};

/// DCL's own limits on a command and a symbol are lower.
const MAX_BYTES: usize = 16 << 10;
const MAX_DEPTH: usize = 32;

/// A value, or why it cannot be known here.
pub type Value = Result<String, String>;

#[derive(Default)]
pub struct Symbols(HashMap<String, Value>);

pub fn is_true(value: &str) -> bool {
    let is_odd = value
        .trim()
        .parse()
        .is_ok_and(|number: i64| number & 1 == 1);
    is_odd || value.starts_with(['T', 't', 'Y', 'y'])
}

fn within_limit(text: String) -> Value {
    match text.len() {
        ..=MAX_BYTES => Ok(text),
        _ => Err(format!("it is longer than {MAX_BYTES} bytes")),
    }
}

impl Symbols {
    pub fn set(&mut self, name: &str, value: Value) {
        self.0.insert(name.into(), value);
    }

    pub fn find(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    fn get(&self, name: &str) -> Value {
        match self.0.get(name) {
            Some(value) => value.clone(),
            None if name.starts_with("F$") || name.starts_with('$') => {
                Err(format!("{} is not known outside VMS", shown(name)))
            }
            None => Err(format!("the symbol {} has no value", shown(name))),
        }
    }

    /// Replaces `'NAME'`, and within quotes `''NAME'`.
    pub fn substitute(&self, mut text: &str) -> Value {
        let (mut result, mut is_quoted) = (String::new(), false);
        while let Some(character) = text.chars().next() {
            let after_mark = text.strip_prefix(if is_quoted { "''" } else { "'" });
            match after_mark.filter(|rest| rest.starts_with(is_in_name)) {
                Some(rest) => {
                    let (name, _) = first_name(rest);
                    result += &self.get(&name)?;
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
            return Ok(u8::from(!is_true(&self.nested(level)?)).to_string());
        }
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|it| self.takes(it)) {
            left = within_limit(apply(operator, &left, &self.binary(level + 1)?)?)?;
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
            return Ok(text);
        }
        let name;
        (name, self.rest) = first_name(self.rest);
        match name.chars().next() {
            None => Err(format!("cannot work out \"{}\"", shown(self.rest))),
            Some('0'..='9') => Ok(name),
            Some(_) => self.symbols.get(&name),
        }
    }
}

fn apply(operator: &str, left: &str, right: &str) -> Value {
    let numbers = left.parse::<i32>().ok().zip(right.parse::<i32>().ok());
    let holds = match (operator, numbers) {
        (".OR.", _) => is_true(left) || is_true(right),
        (".AND.", _) => is_true(left) && is_true(right),
        (".EQS.", _) => left == right,
        (".NES.", _) => left != right,
        ("+", None) => return Ok([left, right].concat()),
        ("-", None) => return Ok(left.replacen(right, "", 1)),
        (_, None) => return Err(format!("{operator} needs two numbers")),
        ("+", Some((a, b))) => return Ok(a.wrapping_add(b).to_string()),
        ("-", Some((a, b))) => return Ok(a.wrapping_sub(b).to_string()),
        ("*", Some((a, b))) => return Ok(a.wrapping_mul(b).to_string()),
        (".EQ.", Some((a, b))) => a == b,
        (".NE.", Some((a, b))) => a != b,
        (".LT.", Some((a, b))) => a < b,
        (".LE.", Some((a, b))) => a <= b,
        (".GT.", Some((a, b))) => a > b,
        (_, Some((a, b))) => a >= b,
    };
    Ok(u8::from(holds).to_string())
}
