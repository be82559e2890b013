//! A command's words: `VERB OBJECT(name) KEYWORD(value) FLAG`, with the abbreviations spelled out.

use std::collections::HashSet;

use super::fault::{Answer, Fault};
use super::script::Statement;
use super::words::Words;
use crate::text_file::shown;

const VERBS: &[&str] = &[
    "ALTER", "ARCHIVE", "BACKUP", "CLEAR", "DEFINE", "DELETE", "DISPLAY", "END", "MOVE", "PING",
    "PURGE", "RECOVER", "REFRESH", "RESET", "RESOLVE", "RESUME", "RVERIFY", "SET", "START", "STOP",
    "SUSPEND",
];

const SHORT_VERBS: &[(&str, &str)] = &[
    ("ALT", "ALTER"),
    ("DEF", "DEFINE"),
    ("DIS", "DISPLAY"),
    ("EXIT", "END"),
    ("QUIT", "END"),
    ("REF", "REFRESH"),
    ("STA", "START"),
];

const SHORT_OBJECTS: &[(&str, &str)] = &[
    ("CHI", "CHINIT"),
    ("CHL", "CHANNEL"),
    ("CHS", "CHSTATUS"),
    ("CS", "CMDSERV"),
    ("LSTR", "LISTENER"),
    ("NL", "NAMELIST"),
    ("PRO", "PROCESS"),
    ("Q", "QUEUE"),
    ("QA", "QALIAS"),
    ("QC", "QCLUSTER"),
    ("QL", "QLOCAL"),
    ("QM", "QMODEL"),
    ("QR", "QREMOTE"),
    ("QS", "QSTATUS"),
    ("SEC", "SECURITY"),
    ("TPS", "TPSTATUS"),
];

/// Today's name for an attribute.
pub fn modern(keyword: &str) -> &str {
    match keyword {
        "TARGQ" => "TARGET",
        keyword => keyword,
    }
}

pub struct Command {
    pub verb: String,
    /// Its keyword is the type, such as `QLOCAL`, and its value the name.
    pub object: Parameter,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone)]
pub struct Parameter {
    pub keyword: String,
    /// What its parentheses hold: in upper case, unless it was quoted. Empty if there are none.
    pub values: Vec<String>,
    pub line: usize,
    /// In the statement's text.
    pub end: usize,
}

impl Parameter {
    /// A syntax error here.
    pub fn error(&self, cause: impl Into<String>) -> Fault {
        Fault::Syntax {
            line: self.line,
            end: Some(self.end),
            cause: cause.into(),
        }
    }

    /// Its one value, without trailing blanks.
    pub fn value(&self) -> Answer<&str> {
        let keyword = &self.keyword;
        match &self.values[..] {
            [value] => Ok(value.trim_end_matches(' ')),
            [] => Err(self.error(format!("{keyword} needs a value in parentheses"))),
            _ => Err(self.error(format!(
                "{keyword} takes one value; put text that has blanks or commas in single quotes"
            ))),
        }
    }

    /// Its value, which must be among `choices`.
    pub fn choice<'c>(&self, choices: &[&'c str]) -> Answer<&'c str> {
        let value = self.value()?;
        let choice = choices.iter().find(|it| it.eq_ignore_ascii_case(value));
        choice.copied().ok_or_else(|| {
            let (keyword, choices) = (&self.keyword, choices.join(", "));
            self.error(format!("{keyword} must be one of {choices}"))
        })
    }

    pub fn without_value(&self) -> Answer {
        match self.values.is_empty() {
            true => Ok(()),
            false => Err(self.error(format!("{} takes no value here", self.keyword))),
        }
    }
}

impl Command {
    /// `None` for `END`.
    pub fn parse(statement: &Statement) -> Answer<Option<Self>> {
        if let Some(flaw) = &statement.flaw {
            return Err(flaw.clone());
        }
        let mut words = Words::of(statement);
        let no_verb = || Fault::syntax(statement.line_at(0), "the command is empty");
        let verb = words.next()?.ok_or_else(no_verb)?.spelled(SHORT_VERBS);
        if !VERBS.contains(&&*verb.keyword) {
            return Err(verb.error(format!(
                "{} is not a command; those in use here are ALTER, CLEAR, DEFINE, DELETE, DISPLAY, \
                 END, PING, REFRESH, RESET, RESOLVE, START and STOP",
                shown(&verb.keyword)
            )));
        }
        verb.without_value()?;
        let object = match (words.next()?, verb.keyword == "END") {
            (None, true) => return Ok(None),
            (Some(word), true) => return Err(word.error("nothing may follow END")),
            (None, false) => {
                return Err(verb.error(format!("{} needs a type of object", verb.keyword)));
            }
            (Some(word), false) => word.spelled(SHORT_OBJECTS),
        };
        let (mut parameters, mut seen) = (Vec::<Parameter>::new(), HashSet::new());
        while let Some(mut word) = words.next()? {
            word.keyword = modern(&word.keyword).into();
            let line_before = parameters.last().unwrap_or(&object).line;
            if word.line > line_before && word.is_verb() {
                return Err(word.error(format!(
                    "{} is in the middle of a command; line {line_before} has a stray continuation mark",
                    word.keyword
                )));
            }
            let positive = word.keyword.strip_prefix("NO").unwrap_or(&word.keyword);
            if !seen.insert(positive.to_owned()) {
                return Err(word.error(format!("{} is given twice", shown(positive))));
            }
            parameters.push(word);
        }
        Ok(Some(Self {
            verb: verb.keyword,
            object,
            parameters,
        }))
    }

    /// Such as `DEFINE QLOCAL`.
    pub fn title(&self) -> String {
        format!("{} {}", self.verb, self.object.keyword)
    }

    /// The object's name.
    pub fn name(&self) -> Answer<&str> {
        match self.object.value()? {
            "" => Err(self.object.error("the name is blank")),
            name => Ok(name),
        }
    }

    /// Removes a parameter, so that what is left at the end is unknown.
    pub fn take(&mut self, keyword: &str) -> Option<Parameter> {
        let at = self.parameters.iter().position(|it| it.keyword == keyword);
        Some(self.parameters.remove(at?))
    }

    /// The same, unless it stands alone, as an attribute does that DISPLAY asks for.
    pub fn take_valued(&mut self, keyword: &str) -> Option<Parameter> {
        let is_meant = |it: &Parameter| it.keyword == keyword && !it.values.is_empty();
        self.parameters
            .iter()
            .any(is_meant)
            .then(|| self.take(keyword))?
    }

    /// The value of such a parameter, by which DISPLAY narrows its list.
    pub fn take_restriction(&mut self, keyword: &str) -> Answer<Option<String>> {
        let given = self.take_valued(keyword);
        given.map(|it| it.value().map(String::from)).transpose()
    }

    pub fn take_flag(&mut self, keyword: &str) -> Answer<bool> {
        let flag = self.take(keyword);
        flag.map_or(Ok(false), |it| it.without_value().map(|()| true))
    }

    /// A flag that has an opposite, which is the default: `REPLACE` and `NOREPLACE`.
    pub fn take_switch(&mut self, keyword: &str) -> Answer<bool> {
        self.take_flag(&format!("NO{keyword}"))?;
        self.take_flag(keyword)
    }

    pub fn take_choice<'c>(
        &mut self,
        keyword: &str,
        choices: &[&'c str],
    ) -> Answer<Option<&'c str>> {
        self.take(keyword).map(|it| it.choice(choices)).transpose()
    }

    /// Any parameter that has not been taken is an error.
    pub fn finish(&self) -> Answer {
        self.parameters
            .first()
            .map_or(Ok(()), |it| Err(self.unknown(it)))
    }

    pub fn unknown(&self, parameter: &Parameter) -> Fault {
        let keyword = shown(&parameter.keyword);
        parameter.error(format!("{} has no parameter {keyword}", self.title()))
    }
}

impl Parameter {
    fn spelled(mut self, synonyms: &[(&str, &str)]) -> Self {
        if let Some((_, full)) = synonyms.iter().find(|(short, _)| *short == self.keyword) {
            self.keyword = (*full).into();
        }
        self
    }

    /// And never a parameter, as `PURGE` and `SET` may be.
    fn is_verb(&self) -> bool {
        let verb = self.clone().spelled(SHORT_VERBS).keyword;
        self.values.is_empty() && VERBS.contains(&&*verb) && !["PURGE", "SET"].contains(&&*verb)
    }
}
