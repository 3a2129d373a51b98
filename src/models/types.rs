//! The types of the model language. Printing a type and parsing the text gives the same type.

use std::fmt;

use itertools::Itertools;

use crate::source::Language;

/// What a model promises about a value, in every run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Any,
    Nil,
    Bool,
    Int,
    Byte,
    Float,
    String,
    Bytes,
    /// An error, or nil for none.
    Error,
    List(Box<Type>),
    Map(Box<Type>, Box<Type>),
    /// `omap`. As a receiver it binds `K` to `string` and `V` to what it holds.
    OrderedMap,
    Channel(Box<Type>),
    /// `func`, or `(A, B) -> R`.
    Function(Option<Box<Signature>>),
    /// A host type, such as `http.Response`. It may be a null pointer.
    Named(Box<str>),
    /// One capital letter. It also says where values flow: from every place that binds it.
    Variable(char),
    /// Two or more distinct types, none of them a union.
    Union(Vec<Type>),
    Undefined,
    Null,
    Number,
    BigInt,
    Symbol,
    /// Any object that is neither an array nor a function.
    Object,
    /// `[]T`, in a language whose lists are arrays.
    Array(Box<Type>),
    /// A named type, in a language where that is an object and never null: `RegExp`.
    Instance(Box<str>),
}

/// What a function takes and gives.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub parameters: Vec<Type>,
    /// The last parameter is the type of each remaining argument.
    pub variadic: bool,
    pub results: Vec<Type>,
}

impl Signature {
    /// The parameter that takes the argument at `index`.
    pub fn parameter(&self, index: usize) -> Option<&Type> {
        self.parameters.get(index).or(self.parameters.last().filter(|_| self.variadic))
    }

    /// With `any` in place of each type variable, for a function that is not being called.
    pub fn erased(&self) -> Signature {
        let erase = |types: &[Type]| types.iter().map(Type::erased).collect();
        Signature {
            parameters: erase(&self.parameters),
            variadic: self.variadic,
            results: erase(&self.results),
        }
    }
}

impl Type {
    /// The Yak type that the text names, if it is one.
    pub fn parse(text: &str) -> Option<Type> {
        super::syntax::parse_type(text, Language::Yak).ok()
    }

    /// Likewise for JavaScript.
    pub fn parse_javascript(text: &str) -> Option<Type> {
        super::syntax::parse_type(text, Language::JavaScript).ok()
    }

    /// Whether a Yak library may accept a value of this type for a parameter of the type `wanted`. Nil becomes
    /// a zero value, and a host type may stand for a number, a text, a container or a function.
    pub fn may_convert_to(&self, wanted: &Type) -> bool {
        match (self, wanted) {
            (Type::Any | Type::Nil | Type::Variable(_) | Type::Named(_), _)
            | (_, Type::Any | Type::Variable(_) | Type::Named(_)) => true,
            (Type::Union(members), _) => members.iter().any(|member| member.may_convert_to(wanted)),
            (_, Type::Union(members)) => members.iter().any(|member| self.may_convert_to(member)),
            (Type::Int | Type::Byte, Type::Int | Type::Byte | Type::Float)
            | (Type::String | Type::Bytes, Type::String | Type::Bytes)
            | (Type::Map(..), Type::OrderedMap)
            | (Type::OrderedMap, Type::Map(..))
            | (Type::Channel(_), Type::Channel(_))
            | (Type::Function(_), Type::Function(_)) => true,
            (Type::List(given), Type::List(element)) => given.may_convert_to(element),
            (Type::List(given), Type::Bytes) => given.may_convert_to(&Type::Byte),
            (Type::List(given), Type::String) => **given == Type::Byte,
            (Type::Bytes, Type::List(element)) => Type::Byte.may_convert_to(element),
            (Type::Map(key, value), Type::Map(wanted_key, wanted_value)) => {
                key.may_convert_to(wanted_key) && value.may_convert_to(wanted_value)
            }
            _ => self == wanted,
        }
    }

    /// Whether `test` holds for this type or one inside it.
    pub fn contains(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self)
            || match self {
                Type::List(element) | Type::Array(element) | Type::Channel(element) => element.contains(test),
                Type::Map(key, value) => key.contains(test) || value.contains(test),
                Type::Function(Some(signature)) => {
                    signature.parameters.iter().chain(&signature.results).any(|part| part.contains(test))
                }
                Type::Union(members) => members.iter().any(|member| member.contains(test)),
                _ => false,
            }
    }

    pub fn has_variable(&self) -> bool {
        self.contains(&|part| matches!(part, Type::Variable(_)))
    }

    fn erased(&self) -> Type {
        let inner = |part: &Type| Box::new(part.erased());
        match self {
            Type::Variable(_) => Type::Any,
            Type::List(element) => Type::List(inner(element)),
            Type::Array(element) => Type::Array(inner(element)),
            Type::Channel(element) => Type::Channel(inner(element)),
            Type::Map(key, value) => Type::Map(inner(key), inner(value)),
            Type::Function(Some(signature)) => Type::Function(Some(Box::new(signature.erased()))),
            Type::Union(members) if self.has_variable() => {
                let mut distinct: Vec<Type> = members.iter().map(Type::erased).unique().collect();
                match distinct.len() {
                    _ if distinct.contains(&Type::Any) => Type::Any,
                    1 => distinct.remove(0),
                    _ => Type::Union(distinct),
                }
            }
            _ => self.clone(),
        }
    }

    /// Whether the type needs parentheses inside a container or a union.
    pub(super) fn is_loose(&self) -> bool {
        matches!(self, Type::Union(_) | Type::Function(Some(_)))
    }
}

/// Prints a type so that what follows cannot be read as part of it.
struct Tight<'a>(&'a Type);

impl fmt::Display for Tight<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_loose() { write!(out, "({})", self.0) } else { write!(out, "{}", self.0) }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::List(element) | Type::Array(element) => write!(out, "[]{}", Tight(element)),
            Type::Map(key, value) => write!(out, "map[{key}]{}", Tight(value)),
            Type::Channel(element) => write!(out, "chan {}", Tight(element)),
            Type::Function(Some(signature)) => write!(out, "{signature}"),
            Type::Named(name) | Type::Instance(name) => out.write_str(name),
            Type::Variable(letter) => write!(out, "{letter}"),
            Type::Union(members) => write!(out, "{}", members.iter().map(Tight).format(" | ")),
            simple => {
                let mut words = Language::ALL.into_iter().flat_map(Language::words);
                let (word, _) = words.find(|(_, ty)| ty == simple).expect("the rest are words");
                out.write_str(word)
            }
        }
    }
}

fn write_list(out: &mut fmt::Formatter<'_>, types: &[Type], variadic: bool) -> fmt::Result {
    out.write_str("(")?;
    for (index, ty) in types.iter().enumerate() {
        let comma = if index == 0 { "" } else { ", " };
        let dots = if variadic && index + 1 == types.len() { "..." } else { "" };
        write!(out, "{comma}{dots}{ty}")?;
    }
    out.write_str(")")
}

impl fmt::Display for Signature {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_list(out, &self.parameters, self.variadic)?;
        out.write_str(" -> ")?;
        match self.results.as_slice() {
            [only] => write!(out, "{only}"),
            results => write_list(out, results, false),
        }
    }
}
