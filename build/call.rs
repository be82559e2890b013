//! The shape of a row in the table of calls.

use super::condition::Condition;

/// What an argument is, which fixes its form in every language.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// An attached hub block.
    Hub,
    /// A descriptor of a queue's name.
    QueueName,
    /// A descriptor of bytes that the call reads.
    Source,
    /// A descriptor of bytes that the call fills.
    Destination,
    /// A `Source`, or the address of the bytes themselves: its declared type says which.
    Piece,
    /// A longword, by value.
    Number,
    /// A queue index, by value or by reference.
    Index,
    /// The address of something that the call reads.
    In(Data),
    /// The address of something that the call fills.
    Out(Data),
    Ast,
    /// Handed to the AST as it came.
    AstParameter,
    /// Any Fortran variable.
    Variable,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Data {
    Word,
    Longword,
    Quadword,
    /// A record of `src/vms/records.rs`.
    Record(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Required,
    /// Must be passed, but may be zero.
    Nullable,
    /// May also be left off the end.
    Optional,
}

#[derive(Clone, Copy)]
pub struct Argument {
    pub name: &'static str,
    pub kind: Kind,
    pub need: Need,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Returns {
    Condition,
    /// A C string, so the call is for C alone.
    Text,
    /// A descriptor, for Fortran alone.
    Descriptor,
}

/// A way of passing arguments. Each has its own entry point.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Convention {
    C,
    /// Fortran with no interface in sight: addresses, then the strings' lengths.
    Implicit,
    /// Fortran through our interfaces, which describe each string and number.
    Interface,
}

pub struct Call {
    pub name: &'static str,
    /// The function that does the work, under `crate::ffi`.
    pub target: &'static str,
    pub summary: &'static str,
    pub arguments: &'static [Argument],
    pub returns: Returns,
    /// What it returns beyond what [`Argument::conditions`] and `FAULTS` give.
    pub conditions: &'static [Condition],
}

impl Argument {
    /// What any call returns when this argument is wrong.
    pub fn conditions(&self) -> &'static [Condition] {
        use Condition as C;
        match (self.kind, self.need) {
            (Kind::Hub, _) => &[C::NULLARG, C::INVALIDPEX, C::FORKED],
            (Kind::QueueName, _) => &[C::NULLARG, C::INVDESC, C::INVALQNAME],
            (Kind::Source | Kind::Destination | Kind::Piece, Need::Required) => {
                &[C::NULLARG, C::INVDESC]
            }
            (Kind::Source, _) => &[C::INVDESC],
            (Kind::Index, _) => &[C::INVQIDX, C::WRONGHUB],
            (Kind::In(_) | Kind::Out(_) | Kind::Ast, Need::Required) => &[C::NULLARG],
            _ => &[],
        }
    }
}

impl Call {
    /// One of VMS's own routines, rather than IQR's.
    pub fn is_service(&self) -> bool {
        self.name.contains('$')
    }

    pub fn takes(&self, kind: Kind) -> bool {
        self.arguments.iter().any(|argument| argument.kind == kind)
    }

    pub fn conventions(&self) -> &'static [Convention] {
        match self.returns {
            Returns::Text => &[Convention::C],
            Returns::Descriptor => &[Convention::Interface],
            Returns::Condition if self.is_service() => &[Convention::C, Convention::Implicit],
            Returns::Condition => &[Convention::C, Convention::Implicit, Convention::Interface],
        }
    }

    /// The exported names.
    pub fn symbols(&self, convention: Convention) -> Vec<String> {
        match convention {
            Convention::C => vec![self.name.to_owned(), self.name.to_uppercase()],
            Convention::Implicit => vec![format!("{}_", self.name)],
            Convention::Interface => vec![format!("{}_f", self.name)],
        }
    }

    /// Its own conditions, then those of its arguments.
    pub fn all_conditions(&self) -> Vec<Condition> {
        let mut all = self.conditions.to_vec();
        if !self.is_service() {
            let of_arguments = self.arguments.iter().flat_map(Argument::conditions);
            let mismatch = self.takes(Kind::QueueName) && self.takes(Kind::Index);
            for condition in of_arguments.chain(mismatch.then_some(&Condition::WRONGQUEUE)) {
                if !all.contains(condition) {
                    all.push(*condition);
                }
            }
        }
        all
    }
}
