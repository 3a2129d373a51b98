//! The kinds of run-time value, as a set, and the kinds that operators give.

use crate::ir::{BinaryOp, Coercing, Constant, TypeName, UnaryOp};
use crate::models::Type;

bitflags::bitflags! {
    /// What a value may be. The empty set belongs to a value that is never produced.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub(crate) struct Kinds: u32 {
        const NIL = 1;
        const BOOL = 1 << 1;
        const INT = 1 << 2;
        const CHAR = 1 << 3;
        const BYTE = 1 << 4;
        const FLOAT = 1 << 5;
        const STRING = 1 << 6;
        const TYPE = 1 << 7;
        const BYTES = 1 << 8;
        const LIST = 1 << 9;
        /// A map, or a library module.
        const MAP = 1 << 10;
        const ORDERED_MAP = 1 << 11;
        const CHANNEL = 1 << 12;
        const FUNCTION = 1 << 13;
        /// An error, or any other value of a type that only the host knows.
        const HOST = 1 << 14;
        const UNDEFINED = 1 << 15;
        const NULL = 1 << 16;
        /// An ECMAScript number.
        const DOUBLE = 1 << 17;
        const BIGINT = 1 << 18;
        const SYMBOL = 1 << 19;
        const ARRAY = 1 << 20;
        /// An object with properties and a prototype, other than an array or a function.
        const OBJECT = 1 << 21;
    }
}

impl Kinds {
    pub const INTEGER: Kinds = Kinds::INT.union(Kinds::CHAR).union(Kinds::BYTE);
    pub const NUMBER: Kinds = Kinds::INTEGER.union(Kinds::FLOAT);
    pub const TEXT: Kinds = Kinds::STRING.union(Kinds::BYTES);
    pub const MAPS: Kinds = Kinds::MAP.union(Kinds::ORDERED_MAP);
    /// Immutable, and without identity, except that a symbol has one.
    pub const SCALAR: Kinds = Kinds::NUMBER
        .union(Kinds::NIL)
        .union(Kinds::BOOL)
        .union(Kinds::STRING)
        .union(Kinds::TYPE)
        .union(Kinds::PRIMITIVE);
    /// What ECMAScript's operators take as it is.
    pub const PRIMITIVE: Kinds = Kinds::NULLISH
        .union(Kinds::BOOL)
        .union(Kinds::DOUBLE)
        .union(Kinds::BIGINT)
        .union(Kinds::STRING)
        .union(Kinds::SYMBOL);
    pub const WITH_PROPERTIES: Kinds = Kinds::OBJECT.union(Kinds::ARRAY).union(Kinds::FUNCTION);
    pub const NULLISH: Kinds = Kinds::UNDEFINED.union(Kinds::NULL);
    /// What can lead to the program's objects and functions.
    pub const REFERENCE: Kinds = Kinds::SCALAR.union(Kinds::BYTES).complement();
    /// What has contents that can change.
    pub const MUTABLE: Kinds = Kinds::SCALAR.union(Kinds::FUNCTION).complement();
    /// Whatever the host or a container can hold. Neither keeps a char apart from an int.
    pub const ANY: Kinds = Kinds::CHAR.complement();

    /// Whether a value exists and is certainly among `allowed`.
    pub fn is_only(self, allowed: Kinds) -> bool {
        !self.is_empty() && allowed.contains(self)
    }

    /// The kinds after being stored, which turns a char into an int.
    pub fn settled(self) -> Kinds {
        (self - Kinds::CHAR) | Kinds::INT.when(self.contains(Kinds::CHAR))
    }

    pub fn when(self, condition: bool) -> Kinds {
        if condition { self } else { Kinds::empty() }
    }

    pub fn of_constant(constant: &Constant) -> Kinds {
        match constant {
            Constant::Nil => Kinds::NIL,
            Constant::Bool(_) => Kinds::BOOL,
            Constant::Int(_) => Kinds::INT,
            Constant::Float(_) => Kinds::FLOAT,
            Constant::Char(_) => Kinds::CHAR,
            Constant::String(_) => Kinds::STRING,
            Constant::Type(_) => Kinds::TYPE,
            Constant::Undefined => Kinds::UNDEFINED,
            Constant::Null => Kinds::NULL,
            Constant::Number(_) => Kinds::DOUBLE,
            Constant::BigInt(_) => Kinds::BIGINT,
        }
    }

    /// A type variable has no kinds of its own.
    pub fn of_type(ty: &Type) -> Kinds {
        match ty {
            Type::Any => Kinds::ANY,
            Type::Nil => Kinds::NIL,
            Type::Bool => Kinds::BOOL,
            Type::Int => Kinds::INT,
            Type::Byte => Kinds::BYTE,
            Type::Float => Kinds::FLOAT,
            Type::String => Kinds::STRING,
            Type::Bytes => Kinds::BYTES,
            Type::Error | Type::Named(_) => Kinds::HOST | Kinds::NIL,
            Type::List(_) => Kinds::LIST,
            Type::Undefined => Kinds::UNDEFINED,
            Type::Null => Kinds::NULL,
            Type::Number => Kinds::DOUBLE,
            Type::BigInt => Kinds::BIGINT,
            Type::Symbol => Kinds::SYMBOL,
            Type::Array(_) => Kinds::ARRAY,
            Type::Object | Type::Instance(_) => Kinds::OBJECT,
            Type::Map(..) => Kinds::MAP,
            Type::OrderedMap => Kinds::ORDERED_MAP,
            Type::Channel(_) => Kinds::CHANNEL,
            Type::Function(_) => Kinds::FUNCTION,
            Type::Variable(_) => Kinds::empty(),
            Type::Union(members) => members.iter().fold(Kinds::empty(), |all, ty| all | Kinds::of_type(ty)),
        }
    }

    /// Whether the value, as a key, may be something other than an index.
    pub fn may_be_name(self) -> bool {
        !(Kinds::DOUBLE | Kinds::BIGINT | Kinds::BOOL | Kinds::NULLISH).contains(self)
    }

    /// The kind that the operator gives whatever its operands are, if there is one.
    pub fn always_of_coercing(op: Coercing) -> Option<Kinds> {
        match op {
            Coercing::ToNumber | Coercing::ShiftRightUnsigned => Some(Kinds::DOUBLE),
            Coercing::ToString | Coercing::TypeOf => Some(Kinds::STRING),
            _ => (op == Coercing::IsNullish || op >= Coercing::LooseEqual).then_some(Kinds::BOOL),
        }
    }

    /// The result of any other, when it does not fail. An object may convert to any primitive.
    pub fn of_coercing(op: Coercing, left: Kinds, right: Kinds) -> Kinds {
        let [left, right] =
            [left, right].map(|kinds| kinds | Kinds::PRIMITIVE.when(!Kinds::PRIMITIVE.contains(kinds)));
        let numeric = Kinds::PRIMITIVE - Kinds::BIGINT - Kinds::STRING.when(op == Coercing::Add);
        let joins = op == Coercing::Add
            && (left | right).contains(Kinds::STRING)
            && !left.is_empty()
            && !right.is_empty();
        Kinds::STRING.when(joins)
            | Kinds::DOUBLE.when(left.intersects(numeric) && right.intersects(numeric))
            | (left & right & Kinds::BIGINT)
    }

    /// The result of a prefix operator, when it does not fail.
    pub fn of_unary(op: UnaryOp, operand: Kinds) -> Kinds {
        let integer = Kinds::INT.when(operand.intersects(Kinds::INTEGER));
        let host = Kinds::ANY.when(operand.contains(Kinds::HOST));
        match op {
            UnaryOp::Not => Kinds::BOOL,
            UnaryOp::Negate => integer | (operand & Kinds::FLOAT) | host,
            UnaryOp::Plus => integer | (operand & Kinds::NUMBER) | host,
            UnaryOp::Complement => integer | host,
        }
    }

    /// The result of an infix operator, when it does not fail. A host's own number types may give any number.
    pub fn of_binary(op: BinaryOp, left: Kinds, right: Kinds) -> Kinds {
        let either = |a: Kinds, b: Kinds| {
            (left.intersects(a) && right.intersects(b)) || (left.intersects(b) && right.intersects(a))
        };
        let integer = Kinds::INT.when(either(Kinds::INTEGER, Kinds::INTEGER))
            | (Kinds::INT | Kinds::FLOAT | Kinds::HOST)
                .when(either(Kinds::HOST, Kinds::NUMBER | Kinds::HOST));
        let number = integer | Kinds::FLOAT.when(either(Kinds::FLOAT, Kinds::NUMBER));
        let text_with = |other: fn(Kinds) -> Kinds| {
            Kinds::TEXT.iter().filter(|&text| either(text, other(text) | Kinds::HOST)).collect::<Kinds>()
        };
        match op {
            BinaryOp::Add => {
                number
                    | text_with(|text| text | Kinds::INTEGER)
                    | Kinds::LIST.when(either(Kinds::LIST, Kinds::all()))
            }
            BinaryOp::Mul => number | text_with(|_| Kinds::INTEGER),
            BinaryOp::Sub | BinaryOp::Div => number,
            BinaryOp::Rem => integer | (left & Kinds::TEXT).when(!right.is_empty()),
            BinaryOp::ShiftLeft
            | BinaryOp::ShiftRight
            | BinaryOp::BitAnd
            | BinaryOp::BitClear
            | BinaryOp::BitOr
            | BinaryOp::BitXor => integer & Kinds::INT,
            BinaryOp::Equal
            | BinaryOp::NotEqual
            | BinaryOp::Less
            | BinaryOp::LessEqual
            | BinaryOp::Greater
            | BinaryOp::GreaterEqual
            | BinaryOp::In => Kinds::BOOL,
        }
    }
}

/// A type that source code names, as the models write it.
pub(crate) fn model_type(name: &TypeName) -> Type {
    let inner = |name: &TypeName| Box::new(model_type(name));
    match name {
        TypeName::Any => Type::Any,
        TypeName::Bool => Type::Bool,
        TypeName::Byte => Type::Byte,
        TypeName::Int => Type::Int,
        TypeName::Float => Type::Float,
        TypeName::String => Type::String,
        TypeName::Bytes => Type::Bytes,
        TypeName::OrderedMap => Type::OrderedMap,
        TypeName::List(element) => Type::List(inner(element)),
        TypeName::Map(key, value) => Type::Map(inner(key), inner(value)),
        TypeName::Channel(element) => Type::Channel(inner(element)),
    }
}
