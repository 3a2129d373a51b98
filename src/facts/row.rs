//! Rows as Rust tuples. Topics read and write the IR's own ids; the numbers of a run stay out of sight.

use crate::ir::{BlockId, FunctionId, ValueId, VariableId};

/// A node of one program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Node {
    Function(FunctionId),
    /// Dead code, and then the pieces of the outline, follow the program's own blocks.
    Block(BlockId),
    Variable(VariableId),
    Value(ValueId),
}

/// One value of a row. A value number is a `Number`, counted within its program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field<'a> {
    Node(Node),
    Number(i64),
    Symbol(&'a str),
}

/// What a field can be read as.
pub(crate) trait FromField<'a>: Sized {
    fn from_field(field: Field<'a>) -> Option<Self>;
}

macro_rules! fields {
    ($($ty:ty: $value:ident => $field:expr, $pattern:pat => $read:expr;)*) => {$(
        impl<'a> From<$ty> for Field<'a> {
            fn from($value: $ty) -> Field<'a> {
                $field
            }
        }

        impl<'a> FromField<'a> for $ty {
            fn from_field(field: Field<'a>) -> Option<$ty> {
                if let $pattern = field { $read } else { None }
            }
        }
    )*};
}

fields! {
    Node: node => Field::Node(node), Field::Node(node) => Some(node);
    FunctionId: id => Field::Node(Node::Function(id)), Field::Node(Node::Function(id)) => Some(id);
    BlockId: id => Field::Node(Node::Block(id)), Field::Node(Node::Block(id)) => Some(id);
    VariableId: id => Field::Node(Node::Variable(id)), Field::Node(Node::Variable(id)) => Some(id);
    ValueId: id => Field::Node(Node::Value(id)), Field::Node(Node::Value(id)) => Some(id);
    i64: number => Field::Number(number), Field::Number(number) => Some(number);
    u32: number => Field::Number(number.into()), Field::Number(number) => number.try_into().ok();
    usize: number => Field::Number(number as i64), Field::Number(number) => number.try_into().ok();
    &'a str: text => Field::Symbol(text), Field::Symbol(text) => Some(text);
}

/// A tuple that can be written as a row.
pub(crate) trait IntoRow<'a> {
    fn fields(self) -> impl AsRef<[Field<'a>]>;
}

/// A tuple that a row, or its first columns, can be read as.
pub(crate) trait FromRow<'a>: Sized {
    fn from_row(column: impl Fn(usize) -> Field<'a>) -> Option<Self>;
}

macro_rules! rows {
    ($(($($ty:ident $index:tt),*))*) => {$(
        impl<'a, $($ty: Into<Field<'a>>),*> IntoRow<'a> for ($($ty,)*) {
            fn fields(self) -> impl AsRef<[Field<'a>]> {
                [$(self.$index.into()),*]
            }
        }

        impl<'a, $($ty: FromField<'a>),*> FromRow<'a> for ($($ty,)*) {
            fn from_row(column: impl Fn(usize) -> Field<'a>) -> Option<Self> {
                Some(($($ty::from_field(column($index))?,)*))
            }
        }
    )*};
}

rows! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11, M 12, N 13, O 14, P 15)
}

/// The columns that a lookup has values for. Its nodes exist, and are of their columns' types.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bound<'a>(pub &'a [Option<Field<'a>>]);

impl<'a> Bound<'a> {
    pub fn get<T: FromField<'a>>(self, column: usize) -> Option<T> {
        T::from_field(self.0[column]?)
    }
}

/// Takes the tuples that answer a lookup.
pub(crate) struct Answers<'a>(pub &'a mut dyn FnMut(&[Field<'_>]));

impl Answers<'_> {
    pub fn push<'r>(&mut self, row: impl IntoRow<'r>) {
        (self.0)(row.fields().as_ref());
    }

    pub fn extend<'r>(&mut self, rows: impl IntoIterator<Item: IntoRow<'r>>) {
        rows.into_iter().for_each(|row| self.push(row));
    }
}
