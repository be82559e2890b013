//! Works out which `IQU` commands a procedure gives. Nothing in it can depend on how they turn out,
//! so that is done before any of them runs.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use super::Step;
use super::lines::{self, first_name, is_in_name, outside_quotes, take_until};
use super::symbols::{Symbols, Value, is_true};
use crate::commands::iqu::Iqu;
use crate::syntax::Syntax;
use crate::text_file::{Remarks, is_blank, shown};

const PARAMETERS: usize = 8;
/// Verbs that a site's procedure has around its `IQU` lines. Any other may be a typing error.
const OTHER_VERBS: &str = "APPEND ASSIGN CLOSE CONTINUE COPY CREATE DEASSIGN DEFINE DELETE DIRECTORY \
    DMPQLCK DMPQUE DMPRTR DQIT INQUIRE INSTALL LSTRTR MAIL MCR OPEN PURGE QIT READ RENAME REPLY \
    REQUEST RTRDBS RUN SET SHOW SPAWN SUBMIT TCPIQR TYPE WAIT WRITE";

/// Whether lines run, or why that cannot be known.
type Liveness = Result<bool, String>;

struct Block {
    line: usize,
    outer: Liveness,
    condition: Liveness,
}

pub struct Interpreter {
    symbols: Symbols,
    syntax: Syntax,
    blocks: Vec<Block>,
    /// The label that a `GOTO` is looking for, and its line.
    jump: Option<(String, usize)>,
    /// What holds for the rest of the file: `EXIT` or a `GOTO` may have been under an unknown condition.
    rest: Liveness,
    stops_on_error: bool,
    default_hub: Option<String>,
    line: usize,
    steps: Vec<Step>,
    remarks: Remarks,
}

fn both(first: &Liveness, second: &Liveness) -> Liveness {
    match (first, second) {
        (Ok(false), _) | (_, Ok(false)) => Ok(false),
        (Err(why), _) | (_, Err(why)) => Err(why.clone()),
        _ => Ok(true),
    }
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
    (first_name(file).0 == "IQU").then_some(rest)
}

impl Interpreter {
    pub fn run(text: &str, parameters: &[OsString]) -> (Vec<Step>, Remarks) {
        let mut this = Self {
            symbols: Symbols::default(),
            syntax: Syntax::of::<Iqu>(),
            blocks: Vec::new(),
            jump: None,
            rest: Ok(true),
            stops_on_error: true,
            default_hub: None,
            line: 0,
            steps: Vec::new(),
            remarks: Remarks::default(),
        };
        for at in 0..PARAMETERS {
            let given = parameters
                .get(at)
                .map(|it| it.to_string_lossy().to_ascii_uppercase());
            this.symbols
                .set(&format!("P{}", at + 1), Ok(given.unwrap_or_default()));
        }
        for (line, command) in lines::commands(text) {
            this.line = line;
            let done = this.structure(&command);
            this.remarks.check(line, done);
        }
        if let Some((label, line)) = &this.jump {
            let label = shown(label);
            this.remarks.refuse(
                *line,
                format!("no label {label} follows; GOTO only goes forward"),
            );
        }
        for block in &this.blocks {
            this.remarks.refuse(block.line, "this IF has no ENDIF");
        }
        (this.steps, this.remarks)
    }

    fn liveness(&self) -> Liveness {
        let block = self.blocks.last();
        let in_block = block.map_or(Ok(true), |it| both(&it.outer, &it.condition));
        both(&both(&in_block, &self.rest), &Ok(self.jump.is_none()))
    }

    /// Labels and blocks count even among lines that do not run.
    fn structure(&mut self, command: &str) -> Result<(), String> {
        let (mut verb, mut rest) = first_name(command);
        let mut command = command;
        if let Some(labelled) = rest.strip_prefix(':').filter(|it| !it.starts_with('=')) {
            self.jump.take_if(|(label, _)| *label == verb);
            (command, (verb, rest)) = (labelled, first_name(labelled));
        }
        let no_block = || format!("{verb} has no IF");
        match verb.as_str() {
            "IF" => {
                let (test, then) = split_at_then(rest).unwrap_or((rest, ""));
                let condition = self.symbols.evaluate(test).map(|value| is_true(&value));
                let (line, outer) = (self.line, self.liveness());
                if !then.chars().all(is_blank) {
                    return self.command(then, both(&outer, &condition));
                }
                self.blocks.push(Block {
                    line,
                    outer,
                    condition,
                });
                return Ok(());
            }
            "THEN" => drop(self.blocks.last().ok_or_else(no_block)?),
            "ELSE" => {
                let block = self.blocks.last_mut().ok_or_else(no_block)?;
                block.condition = block.condition.clone().map(|holds| !holds);
            }
            "ENDIF" => drop(self.blocks.pop().ok_or_else(no_block)?),
            _ => rest = command,
        }
        self.command(rest, self.liveness())
    }

    fn command(&mut self, text: &str, liveness: Liveness) -> Result<(), String> {
        let text = text.trim_matches(is_blank);
        let text = text.strip_prefix('$').unwrap_or(text);
        if text.is_empty() || liveness == Ok(false) {
            return Ok(());
        }
        let (verb, rest) = first_name(text);
        if let Some(value) = self.assigned_value(rest) {
            self.symbols.set(&verb, liveness.and(value));
            return Ok(());
        }
        let text = match self.symbols.find(&verb) {
            Some(value) => format!("{} {rest}", value.clone()?),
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
                liveness
                    .map_err(|why| format!("cannot tell whether this line would run: {why}"))?;
                substituted.as_ref()?;
                self.iqu(arguments)
            }
            (_, "EXIT") => {
                self.rest = both(&self.rest, &liveness.map(|_| false));
                Ok(())
            }
            (_, "GOTO") => {
                match liveness {
                    Ok(_) => self.jump = Some((first_name(rest).0, self.line)),
                    unknown => self.rest = both(&self.rest, &unknown),
                }
                Ok(())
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
                Ok(if literal.contains('"') {
                    text
                } else {
                    text.to_ascii_uppercase()
                })
            }));
        }
        let expression = text.strip_prefix('=')?.trim_start_matches('=');
        Some(self.symbols.evaluate(expression))
    }

    fn iqu(&mut self, arguments: &str) -> Result<(), String> {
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
            stops_on_error: self.stops_on_error,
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
        let words = Vec::from_iter(words.filter(|word| !word.starts_with('/')));
        let is = |full: &str| verb.len() >= full.len().min(3) && full.starts_with(verb);
        let is_hub = |name: &str| ["IQRHUB", "IQR$HUB"].contains(&name);
        match &Vec::from_iter(words.iter().map(String::as_str))[..] {
            [setting @ ("NOON" | "ON")] if is("SET") => self.stops_on_error = *setting == "ON",
            [.., action] if is("ON") && !words[0].starts_with("CONTROL") => {
                self.stops_on_error = !action.starts_with("CONT");
            }
            _ if is("ON") => {}
            [name, hub] if is("DEFINE") && is_hub(name) => self.name_default_hub(hub, liveness)?,
            [hub, name] if is("ASSIGN") && is_hub(name) => self.name_default_hub(hub, liveness)?,
            _ if text.starts_with(['@', '$']) || OTHER_VERBS.split_whitespace().any(is) => {
                self.remarks.ignore(self.line, shown(text));
            }
            _ => return Err(format!("unknown command: {}", shown(text))),
        }
        Ok(())
    }

    fn name_default_hub(&mut self, hub: &str, liveness: Liveness) -> Result<(), String> {
        liveness.map_err(|why| format!("cannot tell whether this line would run: {why}"))?;
        self.default_hub = Some(hub.into());
        Ok(())
    }
}
