//! The values in rows, and the Rust types that they are read as.

use crate::datalog;

/// A function, block, variable or value. It has a meaning only in the [`Facts`](super::Facts) that gave it.
///
/// It prints as its number, which can stand for it in a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(pub(super) i64);

impl std::fmt::Display for Node {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// One value of a row, whatever its type.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A `Node`, or one of its kinds.
    Node(Node),
    /// A `number` or a `ValueNumber`.
    Number(i64),
    /// An `unsigned`.
    Unsigned(u64),
    /// A `float`.
    Float(f64),
    /// A `symbol`.
    Symbol(String),
    /// A record as Soufflé prints it, such as `[1, nil]`.
    Record(String),
}

impl Value {
    pub(super) fn plain(self) -> datalog::Value {
        match self {
            Value::Node(Node(number)) | Value::Number(number) => datalog::Value::Number(number),
            Value::Unsigned(number) => datalog::Value::Unsigned(number),
            Value::Float(number) => datalog::Value::Float(number),
            Value::Symbol(text) => datalog::Value::Symbol(text),
            Value::Record(text) => datalog::Value::Record(text),
        }
    }

    pub(super) fn new(value: datalog::Value, is_node: bool) -> Value {
        match value {
            datalog::Value::Number(number) if is_node => Value::Node(Node(number)),
            datalog::Value::Number(number) => Value::Number(number),
            datalog::Value::Unsigned(number) => Value::Unsigned(number),
            datalog::Value::Float(number) => Value::Float(number),
            datalog::Value::Symbol(text) => Value::Symbol(text),
            datalog::Value::Record(text) => Value::Record(text),
        }
    }
}

/// A type that a column can be read as: [`Node`], `i64`, `u64`, `f64`, `String` or [`Value`].
pub trait FromValue: Sized {
    /// `None` if the value has another type.
    fn from_value(value: Value) -> Option<Self>;
}

impl FromValue for Value {
    fn from_value(value: Value) -> Option<Value> {
        Some(value)
    }
}

/// A type that a [functor](super::Functors) can give: [`Node`], `i64`, `u64`, `f64` or `String`.
pub trait IntoValue {
    /// The value of that type.
    fn into_value(self) -> Value;
}

macro_rules! columns {
    ($($variant:ident: $ty:ty),*) => {$(
        impl IntoValue for $ty {
            fn into_value(self) -> Value {
                Value::$variant(self)
            }
        }

        impl FromValue for $ty {
            fn from_value(value: Value) -> Option<$ty> {
                if let Value::$variant(inner) = value { Some(inner) } else { None }
            }
        }
    )*};
}

columns!(Node: Node, Number: i64, Unsigned: u64, Float: f64, Symbol: String);

/// A type that a row can be read as: a tuple of up to eight [`FromValue`] types, or `Vec<Value>`.
pub trait FromRow: Sized {
    /// `None` if the row has another length, or a value of another type.
    fn from_row(row: Vec<Value>) -> Option<Self>;
}

impl FromRow for Vec<Value> {
    fn from_row(row: Vec<Value>) -> Option<Vec<Value>> {
        Some(row)
    }
}

macro_rules! rows {
    ($(($($ty:ident)*))*) => {$(
        impl<$($ty: FromValue),*> FromRow for ($($ty,)*) {
            fn from_row(row: Vec<Value>) -> Option<Self> {
                let mut values = row.into_iter();
                let tuple = ($($ty::from_value(values.next()?)?,)*);
                values.next().is_none().then_some(tuple)
            }
        }
    )*};
}

rows!(() (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H));
