//! Statements that read and write.

use super::parts::{Control, controls};
use super::transfer_format::Known;
use super::{Rewriter, bytes};
use crate::fortran::program::names::{Shape, Type};
use crate::fortran::source::printer::Line;
use crate::fortran::source::statement::Span;
use crate::fortran::syntax::action::Transfer;
use crate::fortran::syntax::expression::{Expression, Kind};

impl Rewriter<'_> {
    pub fn transfer(&mut self, transfer: &Transfer) -> Option<Vec<Line>> {
        let controls = controls(transfer);
        let verb = transfer.verb;
        match verb {
            "OPEN" | "CLOSE" | "INQUIRE" if transfer.items.is_empty() => {
                return self.file_statement(transfer, &controls);
            }
            "REWRITE" | "DELETE" | "UNLOCK" | "FIND" | "DEFINEFILE" => {
                self.refuse_rms(&transfer.verb_span, verb)
            }
            _ => {}
        }
        if let Some(key) = controls
            .iter()
            .find(|control| control.keyword.starts_with("KEY"))
        {
            self.refuse_rms(&key.value.span, key.keyword);
        }
        let is_input = matches!(verb, "READ" | "ACCEPT" | "DECODE");
        let format = controls.iter().find(|control| control.keyword == "FMT");
        let format = self.format(format.map(|control| control.value));
        let reads_truth = is_input
            && matches!(format, Known::ListDirected)
            && transfer.items.iter().any(|item| self.is_one_truth(item));
        let reads_union = is_input
            && matches!(format, Known::Unformatted)
            && transfer.items.iter().any(|item| self.is_union(item));
        if matches!(verb, "ENCODE" | "DECODE")
            || format.replacement().is_some()
            || reads_union
            || reads_truth
        {
            return Some(self.rebuild(transfer, &controls, &format, is_input));
        }
        if let Some(error) = controls.iter().find(|it| it.keyword == "ERR")
            && is_input
            && self.takes_end_for_error(&controls)
        {
            self.wrap(
                &error.value.span,
                "",
                bytes!(",END=", self.statement.written(&error.value.span)),
            );
        }
        if verb == "ACCEPT" {
            self.replace(&transfer.verb_span, "READ");
        }
        if let Some(mark) = transfer.record_mark {
            self.replace(&(mark..mark + 1), ",REC=");
            if let Some(format) = transfer
                .controls
                .get(2)
                .filter(|it| !matches!(it.kind, Kind::Keyword(..)))
            {
                self.replace(&(format.span.start - 1..format.span.start), ",FMT=");
            }
        }
        controls
            .iter()
            .for_each(|control| _ = self.control(control.keyword, control.value, is_input));
        let mut position = Some(0);
        transfer
            .items
            .iter()
            .for_each(|item| self.item(item, &format, &mut position, is_input));
        None
    }

    pub fn refuse_rms(&mut self, span: &Span, what: &str) {
        let text =
            format!("{what} needs RMS, which is not provided; use a sequential or direct file");
        self.refuse(span, "rms", text);
    }

    pub fn control(&mut self, keyword: &str, value: &Expression, is_input: bool) -> Type {
        match keyword {
            "UNIT" | "REC" | "COUNT" | "IOSTAT" => {
                let known = self.value(value);
                let number = if known.is_logical() {
                    self.as_number(value, known, known.ty)
                } else {
                    known
                };
                if let Type::Real(_) = number.ty {
                    self.wrap(&value.span, "INT(", ",4)");
                }
                if keyword == "UNIT" && number.is_number() {
                    self.map_unit(value, is_input);
                }
                number.ty
            }
            // An array of bytes may hold a format.
            "FMT" => self.value(value).ty,
            _ => self.native(value).ty,
        }
    }

    /// `position` counts the items before this one, for as long as they can be counted.
    pub fn item(
        &mut self,
        item: &Expression,
        format: &Known,
        position: &mut Option<usize>,
        is_input: bool,
    ) {
        if let Kind::List(items) = &item.kind
            && let Some(body) = items
                .iter()
                .position(|item| matches!(item.kind, Kind::Keyword(..)))
        {
            *position = None;
            if is_input && let Some(union) = items[..body].iter().find(|item| self.is_union(item)) {
                self.refuse_union(union);
            }
            items[..body]
                .iter()
                .for_each(|item| self.item(item, format, position, is_input));
            for limit in &items[body..] {
                match &limit.kind {
                    Kind::Keyword(_, first) => self.number(first),
                    _ => self.number(limit),
                };
            }
            return;
        }
        let value = self.value(item);
        let elements = match value.ty {
            Type::Record(_) | Type::Unknown => None,
            _ => value
                .shape
                .elements()
                .and_then(|it| usize::try_from(it).ok()),
        };
        let fields = elements.and_then(|elements| {
            elements.checked_mul(if let Type::Complex(_) = value.ty {
                2
            } else {
                1
            })
        });
        if !is_input && matches!(format, Known::Unformatted) && self.has_union(value.ty) {
            self.wrap(&item.span, "TRANSFER(", ",(/0_1/))");
        }
        let marks = self.marks(&value);
        let is_byte = value.ty == Type::Logical(1);
        let may_be_number = marks.numeric
            || marks.holds_bits
            || self.is_vms_dialect && (is_byte || matches!(format, Known::Hidden));
        if value.is_logical() && format.needs_truth(*position, may_be_number) {
            if !self.is_vms_dialect {
                self.pin_arrays(&[value]);
            }
            match is_input {
                // L reads into an integer too, and `rebuild` sees to a single one in a list.
                true if self.is_vms_dialect
                    && (format.text().is_some()
                        || position.is_some() && self.is_one_truth(item)) => {}
                true => self.mark(&value, |marks| marks.pinned = true),
                false => self.as_truth(item, value.is_integer),
            }
        }
        *position = position
            .zip(fields)
            .and_then(|(position, fields)| position.checked_add(fields));
    }

    /// On VMS the end of a file was an error like any other.
    pub fn takes_end_for_error(&self, controls: &[Control]) -> bool {
        self.settings.from_vms
            && controls
                .iter()
                .all(|control| !matches!(control.keyword, "END" | "REC"))
    }

    /// A `LOGICAL` variable that VMS code keeps as an integer.
    pub fn is_one_truth(&self, item: &Expression) -> bool {
        let symbol = item
            .name()
            .and_then(|name| self.names.find(self.scope, &name.text))
            .map(|id| &self.names[id]);
        self.is_vms_dialect
            && symbol.is_some_and(|it| it.becomes_integer() && it.shape == Shape::Scalar)
    }
}
