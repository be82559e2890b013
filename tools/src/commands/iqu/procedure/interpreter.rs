//! Works out which `IQU` commands a procedure gives. Nothing in it can depend on how they turn out,
//! so that is done before any of them runs.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use super::Step;
use super::flow::{Flow, Liveness, both};
use super::lines::{self, Line, first_name, is_in_name, outside_quotes, take_until};
use super::symbols::{Datum, Symbols, Value};
use crate::commands::iqu::Iqu;
use crate::syntax::Syntax;
use crate::text_file::{Remarks, is_blank, shown};

/// A dump has two for some queues.
const MAX_COMMANDS: usize = 200_000;
const PARAMETERS: usize = 8;
const MAX_SYMBOL_BYTES: usize = 255;
/// Verbs that a site's procedure has around its `IQU` lines. Any other may be a typing error.
const OTHER_VERBS: &str = "ALLOCATE ANALYZE APPEND ASSIGN BACKUP CLOSE CONTINUE CONVERT COPY CREATE \
    DEALLOCATE DEASSIGN DEFINE DELETE DIFFERENCES DIRECTORY DISMOUNT DMPQLCK DMPQUE DMPRTR DQIT DUMP \
    EDIT INITIALIZE INQUIRE INSTALL LIBRARY LINK LSTRTR MAIL MCR MOUNT OPEN PIPE PRINT PURGE QIT READ \
    RENAME REPLY REQUEST RTRDBS RUN SEARCH SET SHOW SORT SPAWN START STOP SUBMIT SYNCHRONIZE TCPIQR \
    TYPE WAIT WRITE";

/// These go to a label on an error, or at a file's end.
const FILE_VERBS: [&str; 4] = ["OPEN", "READ", "WRITE", "CLOSE"];

/// What a line without a `$` is.
#[derive(Clone, Copy, PartialEq)]
enum Data {
    Unexpected,
    /// The input of a command that is not ours.
    OfAnother,
    /// The same, and so is every line up to `EOD`.
    InDeck,
}

pub struct Interpreter {
    symbols: Symbols,
    syntax: Syntax,
    flow: Flow,
    data: Data,
    /// `SET ON`
    checks_errors: bool,
    /// `ON ERROR THEN CONTINUE`
    passes_errors: bool,
    default_hub: Option<String>,
    line: usize,
    steps: Vec<Step>,
    remarks: Remarks,
}

fn certainly(liveness: Liveness) -> Result<(), String> {
    let known = liveness.map_err(|why| format!("cannot tell whether this line would run: {why}"));
    known.map(drop)
}

/// What stands before the word `THEN`, and after it.
fn split_at_then(text: &str) -> Option<(&str, &str)> {
    outside_quotes(text).find_map(|(at, _)| {
        let (before, rest) = text.split_at(at);
        let (word, after) = rest.split_at_checked(4)?;
        let stands_alone = !before.ends_with(is_in_name) && !after.starts_with(is_in_name);
        (word.eq_ignore_ascii_case("THEN") && stands_alone).then_some((before, after))
    })
}

/// If `text` starts with the file specification of the utility: what follows that.
fn after_iqu_image(text: &str) -> Option<&str> {
    let (spec, rest) = take_until(text, |it| it == '/' || is_blank(it)).ok()?;
    let file = spec.rsplit([':', ']', '>']).next()?;
    first_name(file).0.starts_with("IQU").then_some(rest)
}

impl Interpreter {
    pub fn run(text: &str, parameters: &[OsString]) -> (Vec<Step>, Remarks) {
        let mut this = Self {
            symbols: Symbols::default(),
            syntax: Syntax::of::<Iqu>(),
            flow: Flow::default(),
            data: Data::Unexpected,
            checks_errors: true,
            passes_errors: false,
            default_hub: None,
            line: 0,
            steps: Vec::new(),
            remarks: Remarks::default(),
        };
        for at in 0..PARAMETERS {
            let given = parameters
                .get(at)
                .map(|it| it.to_string_lossy().to_ascii_uppercase());
            this.symbols.set(
                &format!("P{}", at + 1),
                Ok(Datum::Text(given.unwrap_or_default())),
            );
        }
        for line in lines::lines(text) {
            this.line = line.number;
            let done = this.take(&line);
            this.remarks.check(line.number, done);
        }
        if this.data == Data::InDeck {
            this.remarks.refuse(this.line, "a DECK has no EOD");
        }
        this.flow.finish(&mut this.remarks);
        (this.steps, this.remarks)
    }

    fn take(&mut self, line: &Line) -> Result<(), String> {
        let verb = if line.is_data {
            String::new()
        } else {
            first_name(&line.text).0
        };
        self.data = match (self.data, verb.as_str()) {
            (_, "EOD") => Data::Unexpected,
            (Data::Unexpected | Data::OfAnother, "DECK") if line.text.contains('/') => {
                return Err("a DECK must end with EOD".into());
            }
            (Data::InDeck, _) | (_, "DECK") => Data::InDeck,
            (Data::Unexpected, _) if line.is_data && self.flow.liveness() != Ok(false) => {
                return Err("it has no $, so DCL would not run it".into());
            }
            (data, _) if line.is_data => data,
            _ => {
                self.data = Data::Unexpected;
                return self.structure(&line.text);
            }
        };
        Ok(())
    }

    /// Labels and blocks count even among lines that do not run.
    fn structure(&mut self, mut command: &str) -> Result<(), String> {
        let (mut verb, mut rest) = first_name(command);
        if let Some(labelled) = rest.strip_prefix(':').filter(|it| !it.starts_with('=')) {
            self.flow.label(verb, self.steps.len());
            (command, (verb, rest)) = (labelled, first_name(labelled));
        }
        match verb.as_str() {
            "IF" => {
                let (test, then) = split_at_then(rest).unwrap_or((rest, ""));
                let condition = self.symbols.evaluate(test).map(|value| value.is_true());
                if !then.chars().all(is_blank) {
                    return self.command(then, both(&self.flow.liveness(), &condition));
                }
                self.flow.open_block(self.line, condition);
                return Ok(());
            }
            "THEN" | "ELSE" | "ENDIF" => self.flow.continue_block(&verb)?,
            _ => rest = command,
        }
        self.command(rest, self.flow.liveness())
    }

    fn command(&mut self, text: &str, liveness: Liveness) -> Result<(), String> {
        let text = text.trim_matches(is_blank);
        let text = text.strip_prefix('$').unwrap_or(text);
        if text.is_empty() || liveness == Ok(false) {
            return Ok(());
        }
        let (verb, rest) = first_name(text);
        // What follows the star in a symbol's name may be left off.
        let (optional, after_name) = rest
            .strip_prefix('*')
            .map_or((String::new(), rest), first_name);
        if let Some(value) = self.assigned_value(after_name) {
            let (name, value) = (verb.clone() + &optional, liveness.and(value));
            for length in verb.len()..=name.len().min(MAX_SYMBOL_BYTES) {
                match after_name.trim_start_matches(':').starts_with("==") {
                    true => self.symbols.set_global(&name[..length], value.clone()),
                    false => self.symbols.set(&name[..length], value.clone()),
                }
            }
            return Ok(());
        }
        let text = match self.symbols.find(&verb) {
            Some(value) => format!("{} {rest}", value.clone()?.text()),
            None => text.into(),
        };
        // Another command may well use what cannot be worked out here.
        let substituted = self.symbols.substitute(&text);
        let text = substituted
            .as_deref()
            .unwrap_or(&text)
            .trim_start_matches(is_blank);
        let (verb, rest) = first_name(text);
        let arguments = match verb.as_str() {
            "IQU" => Some(rest),
            "MCR" | "MC" => after_iqu_image(rest),
            _ => text.strip_prefix('$').and_then(after_iqu_image),
        };
        match (arguments, verb.as_str()) {
            (Some(arguments), _) => {
                certainly(liveness)?;
                substituted.as_ref()?;
                self.iqu(arguments)
            }
            (_, "EXIT" | "LOGOUT" | "STOP") if verb != "STOP" || rest.is_empty() => {
                self.flow.exit(liveness);
                Ok(())
            }
            (_, "GOTO") => {
                self.flow
                    .go_to(first_name(rest).0, self.line, self.steps.len(), liveness)
            }
            _ => self.other(text, &verb, rest, liveness),
        }
    }

    /// If `text` starts with an operator of assignment.
    fn assigned_value(&self, text: &str) -> Option<Value> {
        if let Some(literal) = text.strip_prefix(":=") {
            let literal = self.symbols.substitute(literal.trim_start_matches('='));
            return Some(literal.and_then(|literal| {
                let literal = literal.trim_matches(is_blank);
                let text = take_until(literal, |_| false)?.0;
                Ok(Datum::Text(if literal.contains('"') {
                    text
                } else {
                    text.to_ascii_uppercase()
                }))
            }));
        }
        let expression = text.strip_prefix('=')?.trim_start_matches('=');
        Some(self.symbols.evaluate(expression))
    }

    fn iqu(&mut self, arguments: &str) -> Result<(), String> {
        if self.steps.len() == MAX_COMMANDS {
            return Err(format!(
                "a procedure has at most {MAX_COMMANDS} IQU commands"
            ));
        }
        let words = lines::words(arguments)?;
        let parsed = self.syntax.parse::<Iqu>(&words).map_err(|it| it.cause);
        let parsed = parsed.and_then(|it| it.map_err(|error| error.to_string()));
        let mut iqu = parsed.map_err(|cause| {
            let lines = cause.trim_start_matches("error: ").lines();
            let sentence = lines.take_while(|it| !it.is_empty() && !it.starts_with("If it"));
            Vec::from_iter(sentence.map(str::trim)).join(" ")
        })?;
        let is_of_vms =
            |folder: &[u8]| !folder.contains(&b'/') && folder.iter().any(|it| b":[<$".contains(it));
        if let Some(folder) = iqu.loc.take_if(|it| is_of_vms(it.as_os_str().as_bytes())) {
            let folder = shown(&folder.to_string_lossy());
            self.remarks
                .ignore(self.line, format!("/LOC={folder}; the hub is in IQR_QQQQ"));
        }
        iqu.hub = iqu
            .hub
            .or_else(|| self.default_hub.clone().filter(|_| !iqu.erase));
        iqu.check().map_err(|failure| failure.cause)?;
        self.steps.push(Step {
            line: self.line,
            iqu,
            stops_on_error: self.checks_errors && !self.passes_errors,
        });
        Ok(())
    }

    fn other(
        &mut self,
        text: &str,
        verb: &str,
        rest: &str,
        liveness: Liveness,
    ) -> Result<(), String> {
        let words = lines::words(rest).unwrap_or_default();
        let words = words
            .iter()
            .map(|word| word.to_string_lossy().to_ascii_uppercase());
        let (qualifiers, words): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with('/'));
        let has = |start: &str| qualifiers.iter().any(|it| it.starts_with(start));
        let is = |full: &str| verb.len() >= full.len().min(3) && full.starts_with(verb);
        let is_hub = |name: &str| ["IQRHUB", "IQR$HUB"].contains(&name);
        let words = Vec::from_iter(words.iter().map(String::as_str));
        // Where it is not known whether errors are to be passed over, they are not.
        let is_certain = liveness.is_ok();
        match words[..] {
            [setting @ ("NOON" | "ON")] if is("SET") => {
                self.checks_errors = setting == "ON" || self.checks_errors && !is_certain;
            }
            [event, "THEN", action, ..] if is("ON") && !event.starts_with("CONTROL") => {
                let passes = action.starts_with("CONT") || event.starts_with("SEV");
                self.passes_errors = passes && (is_certain || self.passes_errors);
            }
            _ if is("ON") => {}
            [first, second] if has("/U") && (is_hub(first) || is_hub(second)) => {
                return Err(
                    "a name for one image only is not supported; name the hub on the line".into(),
                );
            }
            [] if is("DEASSIGN") && has("/A") => self.name_default_hub(None, liveness)?,
            [] if is("DELETE") && has("/SY") => self.symbols = Symbols::default(),
            [symbol] if is("DELETE") && has("/SY") => {
                let why = format!("{} is deleted on line {}", shown(symbol), self.line);
                self.symbols.set(symbol, Err(why));
            }
            [name, hub] if is("DEFINE") && is_hub(name) => {
                self.name_default_hub(Some(hub), liveness)?
            }
            [hub, name] if is("ASSIGN") && is_hub(name) => {
                self.name_default_hub(Some(hub), liveness)?
            }
            [name] if is("DEASSIGN") && is_hub(name) => self.name_default_hub(None, liveness)?,
            _ if text.starts_with(['@', '$']) || OTHER_VERBS.split_whitespace().any(is) => {
                let answer = [("INQUIRE", 0), ("READ", 1)]
                    .into_iter()
                    .find(|(verb, _)| is(verb));
                if let Some(symbol) = answer.and_then(|(_, at)| words.get(at)) {
                    let why = format!("{} is read on line {}", shown(symbol), self.line);
                    self.symbols.set(symbol, Err(why));
                }
                let jumps = qualifiers.iter().filter_map(|it| it.split_once('='));
                let is_jump = |name: &str| {
                    ["/ER", "/EN", "/TIME"]
                        .iter()
                        .any(|it| name.starts_with(it))
                };
                for (_, label) in
                    jumps.filter(|(name, _)| is_jump(name) && FILE_VERBS.into_iter().any(is))
                {
                    let (label, why) = (
                        label.trim_matches('"'),
                        format!("line {} may jump", self.line),
                    );
                    self.flow
                        .go_to(label.into(), self.line, self.steps.len(), Err(why))?;
                }
                self.remarks.ignore(self.line, shown(text));
                self.data = Data::OfAnother;
            }
            _ => return Err(format!("unknown command: {}", shown(text))),
        }
        Ok(())
    }

    fn name_default_hub(&mut self, hub: Option<&str>, liveness: Liveness) -> Result<(), String> {
        certainly(liveness)?;
        self.default_hub = hub.map(String::from);
        Ok(())
    }
}
