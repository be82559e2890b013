//! What each name means in each program unit.

use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct ScopeId(pub usize);
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct SymbolId(pub usize);
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct RecordId(pub usize);

/// Kinds are in bytes, and this is one that we could not work out.
pub const UNKNOWN_KIND: u8 = 0;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Type {
    Integer(u8),
    Logical(u8),
    Real(u8),
    /// With the kind of its parts.
    Complex(u8),
    Character,
    Record(RecordId),
    #[default]
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Role {
    /// Or a function that nothing but its use shows to be one.
    #[default]
    Variable,
    Parameter,
    External,
    Intrinsic,
    StatementFunction,
    /// A procedure whose arguments gfortran checks.
    Checked,
    /// It comes from a module, or from a statement that we do not read.
    Foreign,
}

/// How a `LOGICAL` is used. On VMS it was an integer whose low bit was its truth, and gfortran
/// may lose its other bits, so it becomes an `INTEGER` wherever it can.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    /// It is used as a number, so true is -1 in it, as on VMS.
    pub numeric: bool,
    /// All its bits matter.
    pub holds_bits: bool,
    /// It stands where only a `LOGICAL` will do.
    pub pinned: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Shape {
    #[default]
    Scalar,
    /// With the number of elements, if that is a constant.
    Array(Option<u64>),
    AssumedSize,
}

impl Shape {
    pub fn elements(self) -> Option<u64> {
        match self {
            Self::Scalar => Some(1),
            Self::Array(count) => count,
            Self::AssumedSize => None,
        }
    }
}

#[derive(Clone, Default)]
pub struct Symbol {
    pub name: String,
    pub ty: Type,
    /// Its type was declared, not implied.
    pub is_typed: bool,
    /// Its value gave it its type.
    pub is_inferred: bool,
    /// Of a `CHARACTER`, if it is a constant.
    pub length: Option<u64>,
    pub shape: Shape,
    pub role: Role,
    pub is_dummy: bool,
    pub is_pointer: bool,
    pub is_initialized: bool,
    /// It stands for variables in `EQUIVALENCE`, which gfortran leaves out of a bare `SAVE`.
    pub needs_own_save: bool,
    /// It holds what its function gives.
    pub is_result: bool,
    /// Of a `PARAMETER` that is an integer or a plain truth.
    pub value: Option<i64>,
    pub marks: Marks,
}

impl Symbol {
    pub fn becomes_integer(&self) -> bool {
        let Marks {
            numeric,
            holds_bits,
            pinned,
        } = self.marks;
        matches!(self.ty, Type::Logical(1..)) && (numeric || holds_bits || !pinned)
    }
}

#[derive(Default)]
pub struct Record {
    pub fields: HashMap<String, SymbolId>,
    pub bytes: Option<u64>,
    /// What it needs inside another record, and what gfortran would give it.
    pub alignment: u64,
    pub natural_alignment: u64,
    /// A Fortran 90 type, not a `STRUCTURE`.
    pub is_derived: bool,
    /// Here or in a field.
    pub has_union: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Unit {
    #[default]
    Program,
    /// A module or `BLOCK DATA`.
    Container,
    External,
    /// After `CONTAINS`.
    Inner,
    InterfaceBody,
}

#[derive(Default)]
pub struct Scope {
    pub unit: Unit,
    pub host: Option<ScopeId>,
    pub symbols: HashMap<String, SymbolId>,
    pub structures: HashMap<String, RecordId>,
    /// The type and length for each first letter.
    pub implicit: [(Type, Option<u64>); 26],
    /// A name that is not declared here may still have a meaning that we cannot see.
    pub is_open: bool,
    /// `SAVE` would change what it does, or clash with its own.
    pub cannot_save: bool,
    /// It may have operators or assignments of its own.
    pub may_overload: bool,
    pub includes_ours: bool,
    /// MessageQ's, from our file or the one that `iqr dmq statuses` made.
    pub includes_statuses: bool,
    /// The statement before which our own declarations go.
    pub prologue: usize,
    /// `IMPLICIT` statements that came too late for gfortran.
    pub late_implicits: Vec<usize>,
    pub labels: HashSet<u32>,
    /// Each `FORMAT`'s statement.
    pub formats: HashMap<u32, usize>,
    pub commons: HashMap<String, Vec<String>>,
}

#[derive(Default)]
pub struct Names {
    pub scopes: Vec<Scope>,
    pub symbols: Vec<Symbol>,
    pub records: Vec<Record>,
    /// Every `COMMON` block of the file.
    pub blocks: HashSet<String>,
    /// The file gives `.NOT.` or its kin a meaning of its own.
    pub overloads_logic: bool,
}

macro_rules! indexed {
    ($($id:ty => $field:ident: $item:ty),*) => {$(
        impl std::ops::Index<$id> for Names {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0]
            }
        }
        impl std::ops::IndexMut<$id> for Names {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0]
            }
        }
    )*};
}
indexed!(ScopeId => scopes: Scope, SymbolId => symbols: Symbol, RecordId => records: Record);

impl Names {
    fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = &Scope> {
        std::iter::successors(Some(&self[scope]), |scope| {
            scope.host.map(|host| &self[host])
        })
    }

    pub fn is_open(&self, scope: ScopeId) -> bool {
        self.outwards(scope).any(|scope| scope.is_open)
    }

    pub fn may_overload(&self, scope: ScopeId) -> bool {
        self.outwards(scope).any(|scope| scope.may_overload)
    }

    pub fn find(&self, scope: ScopeId, name: &str) -> Option<SymbolId> {
        self.outwards(scope)
            .find_map(|scope| scope.symbols.get(name).copied())
    }

    pub fn structure(&self, scope: ScopeId, name: &str) -> Option<RecordId> {
        self.outwards(scope)
            .find_map(|scope| scope.structures.get(name).copied())
    }

    pub fn new_symbol(&mut self, name: &str) -> SymbolId {
        self.symbols.push(Symbol {
            name: name.to_owned(),
            ..Symbol::default()
        });
        SymbolId(self.symbols.len() - 1)
    }

    /// The unit's own symbol of this name, which is made if it is new.
    pub fn local(&mut self, scope: ScopeId, name: &str) -> SymbolId {
        if let Some(&id) = self[scope].symbols.get(name) {
            return id;
        }
        let id = self.new_symbol(name);
        self[scope].symbols.insert(name.to_owned(), id);
        id
    }

    pub fn apply_implicit(&mut self, scope: ScopeId, id: SymbolId) {
        let letter = self[id].name.bytes().next().filter(u8::is_ascii_uppercase);
        if let (Some(letter), false) = (letter, self[id].is_typed) {
            (self[id].ty, self[id].length) = self[scope].implicit[usize::from(letter - b'A')];
        }
    }

    /// What a name means where it is used.
    pub fn meaning(&mut self, scope: ScopeId, name: &str) -> SymbolId {
        if let Some(id) = self.find(scope, name) {
            return id;
        }
        let id = self.local(scope, name);
        match self.is_open(scope) {
            true => self[id].role = Role::Foreign,
            false => self.apply_implicit(scope, id),
        }
        id
    }

    pub fn element_bytes(&self, symbol: &Symbol) -> Option<u64> {
        match symbol.ty {
            Type::Integer(kind @ 1..) | Type::Logical(kind @ 1..) | Type::Real(kind @ 1..) => {
                Some(kind.into())
            }
            Type::Complex(kind @ 1..) => Some(2 * u64::from(kind)),
            Type::Character => symbol.length,
            Type::Record(record) => self[record].bytes,
            _ => None,
        }
    }

    pub fn bytes(&self, symbol: &Symbol) -> Option<u64> {
        self.element_bytes(symbol)?
            .checked_mul(symbol.shape.elements()?)
    }

    /// Under natural alignment on VMS, and in gfortran.
    pub fn alignments(&self, ty: Type) -> (u64, u64) {
        match ty {
            Type::Integer(kind) | Type::Logical(kind) | Type::Real(kind) | Type::Complex(kind) => {
                (kind.max(1).into(), kind.max(1).into())
            }
            Type::Record(record) => (
                self[record].alignment.max(1),
                self[record].natural_alignment.max(1),
            ),
            Type::Character | Type::Unknown => (1, 1),
        }
    }
}
