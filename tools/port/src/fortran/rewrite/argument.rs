//! The arguments of a routine that has no interface.

use super::expression::{LONGWORD, Value};
use super::{Rewriter, bytes};
use crate::fortran::program::names::{Role, Shape, Type};
use crate::fortran::syntax::expression::{Expression, Kind};
use crate::link::signature::Argument;

/// Its text is written twice, and may hold another such argument.
const LONGEST_DESCRIBED: usize = 1024;
pub const LEFT_OUT: &str = "%VAL(0_8)";

/// How an argument is passed, and what gfortran compares between calls. None if we cannot tell.
pub type Passed = Option<(Argument, Type, bool)>;

impl Rewriter<'_> {
    /// `is_ours` says that the library may have the routine, and wants all of an array of strings.
    pub fn argument(&mut self, argument: &Expression, is_ours: bool) -> Passed {
        let by_value = |argument, ty| Some((argument, ty, false));
        let span = &argument.span;
        if let Some(variable) = self.described(argument) {
            return self.descriptor(argument, variable, is_ours);
        }
        if let Some(value) = self.external_constant(argument) {
            self.replace(span, format!("%VAL(0_8+{value})"));
            return by_value(Argument::Value, Type::Integer(8));
        }
        match &argument.kind {
            Kind::Omitted => {
                self.replace(span, LEFT_OUT);
                by_value(Argument::Value, Type::Integer(8))
            }
            Kind::Builtin("%VAL", inner) => self.immediate(inner),
            Kind::Builtin("%REF", inner) => {
                let value = self.value(inner);
                let (how, ty, is_array) = self.by_reference(inner, value)?;
                let how = match how {
                    Argument::Literal => Argument::Constant,
                    Argument::String => Argument::Characters,
                    how => how,
                };
                Some((how, ty, is_array))
            }
            _ => {
                let (mark, mut value) = (self.edits.mark(), self.value(argument));
                let is_variable = value.symbol.is_some() && !value.is_constant;
                if let (Type::Logical(kind @ 1..), true) = (
                    value.ty,
                    self.settings.from_vms && !value.is_integer && !is_variable,
                ) {
                    self.as_integer(argument, -1, kind);
                    value.is_integer = true;
                }
                let passed = self.by_reference(argument, value)?;
                if is_ours && passed.0 == Argument::String && matches!(value.shape, Shape::Array(_))
                {
                    let text = self.edits.take(self.statement, span, mark);
                    self.pass_with_size(argument, &text);
                    return Some((Argument::Strings, passed.1, true));
                }
                Some(passed)
            }
        }
    }

    /// What `%DESCR` or the includes' `IQR_DESCR` describes.
    pub fn described<'e>(&self, argument: &'e Expression) -> Option<&'e Expression> {
        match &argument.kind {
            Kind::Builtin("%DESCR", variable) => Some(variable),
            Kind::Designator(parts)
                if parts[0].name.text == "IQR_DESCR" && self.names[self.scope].includes_ours =>
            {
                parts[0].lists.first()?.items.first()
            }
            _ => None,
        }
    }

    fn descriptor(&mut self, whole: &Expression, variable: &Expression, is_ours: bool) -> Passed {
        let (text, value) = self.taken(variable, Self::value);
        if value.shape == Shape::AssumedSize {
            let text = "the size of this array is not known here; build the descriptor by hand";
            self.refuse(&variable.span, "descriptor", text);
        }
        let is_array = value.shape != Shape::Scalar;
        let how = match value.ty {
            Type::Unknown => None,
            Type::Character if is_array && is_ours => Some(Argument::Strings),
            Type::Character => Some(Argument::String),
            _ => Some(Argument::Described),
        };
        match how {
            Some(Argument::String) => self.replace(&whole.span, text),
            _ => self.pass_with_size(whole, &text),
        }
        Some((how?, self.compiled_type(&value), is_array))
    }

    fn pass_with_size(&mut self, argument: &Expression, variable: &[u8]) {
        if variable.len() > LONGEST_DESCRIBED {
            return self.refuse(
                &argument.span,
                "limit",
                "this argument is too long to describe; assign it to a variable first",
            );
        }
        self.replace(
            &argument.span,
            bytes!(variable, ", %VAL(SIZEOF(", variable, "))"),
        );
    }

    /// An integer fills its register, as on an Alpha, since it may be an address.
    fn immediate(&mut self, expression: &Expression) -> Passed {
        if let Some(value) = self.external_constant(expression) {
            self.replace(&expression.span, format!("0_8+{value}"));
            return Some((Argument::Value, Type::Integer(8), false));
        }
        let mut value = self.operand(expression);
        self.mark(&value, |marks| marks.holds_bits = true);
        if !value.is_logical() || value.symbol.is_none() && !value.is_integer {
            let one_character = if value.ty == Type::Character {
                Type::Integer(1)
            } else {
                LONGWORD
            };
            value = self.as_number(expression, value, one_character);
        }
        let how = match value.ty {
            Type::Integer(_) | Type::Logical(_) => {
                self.wrap(&expression.span, "0_8+(", ")");
                return Some((Argument::Value, Type::Integer(8), false));
            }
            Type::Real(4) => Argument::Float,
            Type::Real(8) => Argument::Double,
            _ => return None,
        };
        Some((how, value.ty, false))
    }

    fn compiled_type(&self, value: &Value) -> Type {
        match value.ty {
            Type::Logical(kind) if value.is_integer => Type::Integer(kind),
            ty => ty,
        }
    }

    fn by_reference(&mut self, expression: &Expression, value: Value) -> Passed {
        if let Some(name) = self.external_name(expression)
            && self.keep_types_of(name)
        {
            self.mark(&value, |marks| marks.pinned = true);
        }
        let symbol = value.symbol.map(|id| &self.names[id]);
        let is_procedure = symbol
            .is_some_and(|it| matches!(it.role, Role::External | Role::Intrinsic | Role::Checked));
        if matches!(expression.kind, Kind::Hollerith) || is_procedure && expression.name().is_some()
        {
            return Some((Argument::Reference, Type::Unknown, is_procedure));
        }
        let (ty, is_array) = (self.compiled_type(&value), value.shape != Shape::Scalar);
        let elements = value.shape.elements();
        let bytes = symbol.and_then(|it| self.names.element_bytes(it)?.checked_mul(elements?));
        let how = match (ty, is_array, bytes) {
            (Type::Unknown, ..) => return None,
            (Type::Character, ..) if value.is_constant => Argument::Literal,
            (Type::Character, ..) => Argument::String,
            (Type::Integer(1), false, _) => Argument::Byte,
            (Type::Integer(2), false, _) => Argument::Word,
            (Type::Integer(4), false, _) => Argument::Longword,
            (Type::Integer(8), false, _) => Argument::Quadword,
            (Type::Integer(_) | Type::Record(_), _, Some(8)) => Argument::ShortDescriptor,
            (Type::Record(_), _, Some(16 | 24)) => Argument::WideDescriptor,
            _ => Argument::Reference,
        };
        Some((how, ty, is_array))
    }
}
