//! Edits each statement, in two passes: the first only learns how each `LOGICAL` is used.
//!
//! Our own names have a `$`. Any intrinsic's name may be one of the program's variables, so the
//! common ones have a second spelling, made of `-fdec`'s operators.

mod action;
mod additions;
mod argument;
mod call;
mod common;
mod counted_read;
mod data;
mod declaration;
mod designator;
mod expression;
mod files;
mod intrinsic;
pub mod intrinsics;
mod linkage;
mod literal;
mod parts;
mod rebuild;
mod transfer;
mod transfer_format;
mod truth;
mod unions;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::program::layout::{Layout, Position};
use super::program::names::{Names, ScopeId, SymbolId};
use super::program::{Node, Program};
use super::report::Report;
use super::settings::Settings;
use super::source::edits::Edits;
use super::source::printer::{Line, Printer};
use super::source::statement::{Span, Statement};
use super::syntax::expression::Expression;
use super::syntax::{Syntax, names_in};
use crate::finding::Place;
use additions::Additions;
use linkage::Linkage;

/// The longest keyword that can run into a name.
const LONGEST_KEYWORD: usize = 12;

/// The routines of a file, each with its arguments and result.
type Defined = HashMap<String, Vec<SymbolId>>;

enum Output {
    Edited(Edits),
    Replaced(Vec<Line>),
}

/// What the first pass leaves for the second, apart from its marks on names.
#[derive(Default)]
struct Shared {
    opens_terminal: bool,
    kept_routines: HashSet<String>,
    /// The last label of our own.
    lowest: HashMap<ScopeId, u32>,
    loop_ends: HashSet<(ScopeId, u32)>,
    /// A loop whose last statement became several ends at a new label.
    moved_ends: HashMap<(ScopeId, u32), u32>,
}

struct Rewriter<'a> {
    nodes: &'a [Node],
    names: &'a mut Names,
    layout: &'a Layout,
    repeats: &'a HashSet<Position>,
    settings: &'a Settings,
    shared: &'a mut Shared,

    defined: &'a Defined,
    /// The file is for VMS by its name or by what it holds.
    is_vms_dialect: bool,

    here: usize,
    statement: &'a Statement,
    scope: ScopeId,
    edits: Edits,
    /// The names given to a statement function's arguments.
    stand_ins: HashMap<SymbolId, String>,
    /// Of each statement function.
    dummies: HashMap<SymbolId, Vec<SymbolId>>,

    report: Report,
    additions: Additions,
    linkage: Linkage,
    commons: common::Commons,
    volatile_blocks: HashSet<(ScopeId, String)>,
    /// The variables that have been used so far.
    used: HashSet<SymbolId>,
    unread: Vec<(usize, Span)>,
    formats: HashMap<usize, transfer_format::Known>,
}

/// Gives the text for gfortran, and the assembly that names its calls.
pub fn rewrite(
    path: &Path,
    program: &mut Program,
    settings: &Settings,
    report: &mut Report,
) -> (Vec<u8>, String) {
    let start = Place::start_of(path);
    let mut printer = Printer::new(settings.form, &start);
    if settings.strict || program.nodes.is_empty() {
        let unchanged = |node| print(&mut printer, node, Output::Edited(Edits::default()));
        program.nodes.iter().for_each(unchanged);
        return (printer.finish(), String::new());
    }
    let defined = program
        .definitions
        .iter()
        .map(|it| {
            (
                it.name.clone(),
                it.dummies.iter().chain(&it.result).copied().collect(),
            )
        })
        .collect();
    let mut shared = Shared::default();

    let mut learner = Rewriter::new(program, settings, &mut shared, &defined);
    (0..learner.nodes.len()).for_each(|node| drop(learner.node(node)));
    learner.pin_unread();
    learner.join_equivalents();

    let mut rewriter = Rewriter::new(program, settings, &mut shared, &defined);
    let outputs: Vec<Output> = (0..rewriter.nodes.len())
        .map(|node| rewriter.node(node))
        .collect();
    rewriter.print(&mut printer, outputs);
    let Rewriter {
        linkage,
        report: found,
        ..
    } = rewriter;
    report.findings.extend(found.findings);
    report.calls = found.calls;
    (printer.finish(), linkage.assembly(program, settings))
}

fn print(printer: &mut Printer, node: &Node, output: Output) {
    let statement = &node.statement;
    match (&node.syntax, output) {
        (Syntax::Verbatim(line), _) => printer.verbatim(&statement.place, line),
        (_, Output::Edited(edits)) => printer.statement(statement, &edits.lines(statement)),
        (_, Output::Replaced(lines)) => lines
            .iter()
            .for_each(|line| printer.line(&statement.place, line)),
    }
}

impl<'a> Rewriter<'a> {
    fn new(
        program: &'a mut Program,
        settings: &'a Settings,
        shared: &'a mut Shared,
        defined: &'a Defined,
    ) -> Self {
        let first = &program.nodes[0];
        Self {
            nodes: &program.nodes,
            names: &mut program.names,
            layout: &program.layout,
            repeats: &program.repeats,
            settings,
            shared,
            defined,
            is_vms_dialect: program.is_vms_dialect,
            here: 0,
            statement: &first.statement,
            scope: first.scope,
            edits: Edits::default(),
            stand_ins: HashMap::new(),
            dummies: HashMap::new(),
            report: Report::default(),
            additions: Additions::default(),
            linkage: Linkage::default(),
            commons: common::Commons::default(),
            volatile_blocks: HashSet::new(),
            used: HashSet::new(),
            unread: Vec::new(),
            formats: HashMap::new(),
        }
    }

    fn node(&mut self, here: usize) -> Output {
        let node = &self.nodes[here];
        (self.here, self.statement, self.scope) = (here, &node.statement, node.scope);
        let mut replacement = None;
        match &node.syntax {
            Syntax::Action(action) => replacement = self.statement_action(action),
            Syntax::Program | Syntax::End => self.program_name(),
            Syntax::Implicit(_) => self.implicit(),
            Syntax::Format => replacement = self.format_statement(),
            Syntax::Header(header) | Syntax::Entry(header) => self.header(header),
            Syntax::Declarations(declarations) => self.declarations(declarations, &node.declared),
            Syntax::Attribute(attribute)
                if attribute.word == "SAVE" && self.saves_all(self.scope) =>
            {
                replacement = Some(Vec::new())
            }
            Syntax::Attribute(attribute) => self.attribute(attribute),
            Syntax::Common(blocks) => blocks.iter().for_each(|(name, members)| {
                self.common(name.as_ref(), members, node.alignment.commons)
            }),
            Syntax::Equivalence(sets) => sets.iter().for_each(|set| self.equivalence(set)),
            Syntax::Parameter {
                has_brackets,
                items,
            } => self.parameters(*has_brackets, items),
            Syntax::Data(sets) => sets
                .iter()
                .for_each(|(targets, values)| self.data(targets, values)),
            Syntax::Structure(..) | Syntax::Union | Syntax::EndGroup => self.pad_group(),
            Syntax::Construct | Syntax::Specification => self.leave_unread(&self.statement.whole()),
            Syntax::Dictionary => {
                let text =
                    "there is no CDD here; extract the record as a STRUCTURE, and INCLUDE that";
                self.refuse(&self.statement.whole(), "cdd", text);
            }
            _ => {}
        }
        let edits = std::mem::take(&mut self.edits);
        replacement.map_or(Output::Edited(edits), Output::Replaced)
    }

    fn print(&mut self, printer: &mut Printer, outputs: Vec<Output>) {
        let mut outputs: Vec<Option<Output>> = outputs.into_iter().map(Some).collect();
        for (here, node) in self.nodes.iter().enumerate() {
            // An inner unit's header may be the first thing after its host's own.
            let scopes = [self.nodes[here.saturating_sub(1)].scope, node.scope];
            let due = |(at, scope): &(usize, ScopeId)| {
                self.names[*scope].prologue == here && (*at == 0 || scopes[0] != scopes[1])
            };
            let due: Vec<_> = scopes.into_iter().enumerate().filter(due).collect();
            for (_, scope) in due {
                for &late in &self.names[scope].late_implicits {
                    outputs[late]
                        .take()
                        .into_iter()
                        .for_each(|output| print(printer, &self.nodes[late], output));
                }
                for line in self.prologue(scope) {
                    printer.line(&node.statement.place, &Line::new(line));
                }
            }
            outputs[here]
                .take()
                .into_iter()
                .for_each(|output| print(printer, node, output));
        }
    }

    fn replace(&mut self, span: &Span, text: impl Into<Vec<u8>>) {
        self.edits.replace(self.statement, span, text);
    }

    fn wrap(&mut self, span: &Span, open: &str, close: impl Into<Vec<u8>>) {
        self.edits.wrap(self.statement, span, open, close);
    }

    /// The text of `expression` once `edit` has been at it, for use elsewhere.
    fn taken<T>(
        &mut self,
        expression: &Expression,
        edit: impl FnOnce(&mut Self, &Expression) -> T,
    ) -> (Vec<u8>, T) {
        let mark = self.edits.mark();
        let result = edit(self, expression);
        (
            self.edits.take(self.statement, &expression.span, mark),
            result,
        )
    }

    fn refuse(&mut self, span: &Span, kind: &'static str, text: impl Into<String>) {
        self.report
            .refuse(self.statement.place_of(span.start), kind, text);
    }

    fn leave_unread(&mut self, span: &Span) {
        self.unread.push((self.here, span.clone()));
    }

    /// A `LOGICAL` that stands in text we did not read must stay one.
    fn pin_unread(&mut self) {
        for (here, span) in std::mem::take(&mut self.unread) {
            let node = &self.nodes[here];
            for name in names_in(&node.statement, span) {
                for keyword in 0..name.text.len().min(LONGEST_KEYWORD + 1) {
                    let starts_name =
                        keyword == 0 || node.statement.has_blank_before(name.span.start + keyword);
                    if let Some(id) = self
                        .names
                        .find(node.scope, &name.text[keyword..])
                        .filter(|_| starts_name)
                    {
                        self.names[id].marks.pinned = true;
                    }
                }
            }
        }
    }
}

/// Joins text that may hold a string in any encoding.
macro_rules! bytes {
    ($($piece:expr),* $(,)?) => {
        [$(AsRef::<[u8]>::as_ref(&$piece)),*].concat()
    };
}
use bytes;
