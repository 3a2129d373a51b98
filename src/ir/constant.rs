//! Immutable literal values, the types that source code can name, and their text.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::sync::Arc;

/// Two constants are equal if they have the same type and the same bits.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Constant {
    Nil,
    Bool(bool),
    Int(i64),
    /// The bits of an `f64`.
    Float(u64),
    /// An int that `+` treats as text.
    Char(u32),
    /// Usually UTF-8. A lone surrogate is three bytes, as in WTF-8.
    String(Arc<[u8]>),
    Type(TypeName),
    Undefined,
    Null,
    /// The bits of an ECMAScript number, which unlike a float is falsy when it is NaN.
    Number(u64),
    /// Its decimal digits.
    BigInt(Arc<str>),
}

/// A type as a cast, `make` or a typed literal names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum TypeName {
    Any,
    Bool,
    Byte,
    Int,
    Float,
    String,
    Bytes,
    OrderedMap,
    List(Box<TypeName>),
    Map(Box<TypeName>, Box<TypeName>),
    Channel(Box<TypeName>),
}

impl Constant {
    pub fn float(value: f64) -> Constant {
        Constant::Float(value.to_bits())
    }

    /// Every NaN is the same number.
    pub fn number(value: f64) -> Constant {
        Constant::Number(if value.is_nan() { f64::NAN } else { value }.to_bits())
    }

    /// The value as the language prints it, without quotes.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Constant::Nil => "<nil>".into(),
            Constant::Bool(value) => value.to_string().into(),
            Constant::Int(value) => value.to_string().into(),
            Constant::Float(bits) => format_float(f64::from_bits(*bits)).into(),
            Constant::Char(code) => code.to_string().into(),
            Constant::String(bytes) => escape_bytes(bytes),
            Constant::Type(name) => name.to_string().into(),
            Constant::Undefined => "undefined".into(),
            Constant::Null => "null".into(),
            Constant::Number(bits) => format_number(f64::from_bits(*bits)).into(),
            Constant::BigInt(digits) => (**digits).into(),
        }
    }
}

/// The bytes as text, with `\xHH` for each that is not part of a UTF-8 character.
pub(crate) fn escape_bytes(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = std::str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            write!(text, "\\x{byte:02x}").expect("writing to memory succeeds");
        }
    }
    text.into()
}

/// A float as Go's `%v` prints it: the fewest digits, with an exponent below 1e-4 and from 1e21.
fn format_float(value: f64) -> String {
    if value.is_infinite() {
        return if value > 0.0 { "+Inf" } else { "-Inf" }.to_owned();
    }
    let scientific = format!("{value:e}");
    match scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((digits, power)) if !(-4..21).contains(&power) => format!("{digits}e{power:+03}"),
        _ => value.to_string(),
    }
}

/// A number as `console.log` prints it: with an exponent below 1e-6 and from 1e21.
fn format_number(value: f64) -> String {
    match value.abs() {
        f64::INFINITY => if value > 0.0 { "Infinity" } else { "-Infinity" }.to_owned(),
        size if size >= 1e21 => format!("{value:e}").replace('e', "e+"),
        size if size < 1e-6 && size > 0.0 => format!("{value:e}"),
        _ => value.to_string(),
    }
}

impl fmt::Display for TypeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TypeName::Any => f.write_str("any"),
            TypeName::Bool => f.write_str("bool"),
            TypeName::Byte => f.write_str("byte"),
            TypeName::Int => f.write_str("int"),
            TypeName::Float => f.write_str("float"),
            TypeName::String => f.write_str("string"),
            TypeName::Bytes => f.write_str("bytes"),
            TypeName::OrderedMap => f.write_str("omap"),
            TypeName::List(element) => write!(f, "[]{element}"),
            TypeName::Map(key, value) => write!(f, "map[{key}]{value}"),
            TypeName::Channel(element) => write!(f, "chan {element}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_print_as_in_go() {
        let printed = [2.0, -0.0, 0.1 + 0.2, 1e20, 1e21, 0.0001, 0.00001234, f64::NAN, f64::NEG_INFINITY];
        let expected = "2 -0 0.30000000000000004 100000000000000000000 1e+21 0.0001 1.234e-05 NaN -Inf";
        assert_eq!(printed.map(format_float).join(" "), expected);
    }

    #[test]
    fn stray_bytes_are_escaped() {
        assert_eq!(escape_bytes(b"a\xff\xe4\xb8\xad"), "a\\xff中");
    }
}
