//! Every value in 32 bits.
//!
//! Arithmetic works on *raw* values: the 64 bits of a number, or the id of a symbol or record. Tuples
//! hold [`Word`]s. A raw value from -2^30 up to 2^31 is its own word, and any other is interned, so two
//! words are equal exactly when their raw values are.

use std::fmt;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::schema::Datum;
use super::types::Kind;

pub(super) type Word = u32;

/// The word of the first interned number.
const BOXED: Word = 1 << 31;
/// The empty record reference.
pub(super) const NIL: Word = 0;

/// One value of a result.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Number(i64),
    Unsigned(u64),
    Float(f64),
    Symbol(String),
    /// A record as Soufflé prints it, such as `[1, nil]`.
    Record(String),
}

/// The value as it stands in an output file: a symbol has no quotes.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Number(number) => number.fmt(f),
            Value::Unsigned(number) => number.fmt(f),
            Value::Float(number) => f.pad(&float_text(*number)),
            Value::Symbol(text) | Value::Record(text) => f.pad(text),
        }
    }
}

/// A float as C's `%.17g` writes it.
pub(super) fn float_text(number: f64) -> String {
    let trimmed = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    let scientific = format!("{number:.16e}");
    let Some((digits, exponent)) = scientific.split_once('e') else { return scientific.to_lowercase() };
    match exponent.parse::<i32>().unwrap_or(0) {
        exponent @ -4..17 => trimmed(&format!("{number:.*}", (16 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trimmed(digits)),
    }
}

/// Reads `12`, `0xff` or `0b101`, with or without a final `u`.
pub(super) fn parse_unsigned(text: &str) -> Option<u64> {
    let digits = text.strip_suffix('u').unwrap_or(text);
    match digits.split_at_checked(2) {
        Some(("0x", digits)) => u64::from_str_radix(digits, 16).ok(),
        Some(("0b", digits)) => u64::from_str_radix(digits, 2).ok(),
        _ => digits.parse().ok(),
    }
}

/// The raw value of a float. There is one zero and one NaN, so that joins and `=` agree.
pub(super) fn from_float(number: f64) -> i64 {
    (if number.is_nan() { f64::NAN } else { number + 0.0 }).to_bits() as i64
}

/// The word of a raw value that needs no interning.
#[inline]
pub(super) fn small(raw: i64) -> Option<Word> {
    (-(1 << 30)..1 << 31).contains(&raw).then_some(raw as Word)
}

pub(super) fn to_float(raw: i64) -> f64 {
    f64::from_bits(raw as u64)
}

/// The interned numbers, symbols and records. A program holds its literals in one, which each
/// evaluation copies and adds to.
#[derive(Clone, Debug, Default)]
pub(super) struct Values {
    numbers: Vec<i64>,
    number_ids: HashTable<u32>,
    text: String,
    /// Where each symbol ends in `text`.
    ends: Vec<usize>,
    symbol_ids: HashTable<u32>,
    /// Each record as its length and its fields. Its id is the place of its first field.
    fields: Vec<Word>,
    record_ids: HashTable<u32>,
}

fn symbol_at<'a>(text: &'a str, ends: &[usize], id: Word) -> &'a str {
    let start = if id == 0 { 0 } else { ends[id as usize - 1] };
    &text[start..ends[id as usize]]
}

fn record_at(fields: &[Word], id: Word) -> &[Word] {
    &fields[id as usize..][..fields[id as usize - 1] as usize]
}

impl Values {
    #[inline]
    pub fn raw(&self, word: Word) -> i64 {
        let small = word as i32;
        if small >= -(1 << 30) { small.into() } else { self.numbers[(word - BOXED) as usize] }
    }

    #[inline]
    pub fn word(&mut self, raw: i64) -> Word {
        small(raw).unwrap_or_else(|| self.boxed(raw))
    }

    fn boxed(&mut self, raw: i64) -> Word {
        let numbers = &mut self.numbers;
        let entry = self.number_ids.entry(
            FxBuildHasher.hash_one(raw),
            |&id| numbers[id as usize] == raw,
            |&id| FxBuildHasher.hash_one(numbers[id as usize]),
        );
        let id = entry.or_insert_with(|| {
            numbers.push(raw);
            numbers.len() as u32 - 1
        });
        BOXED + id.get()
    }

    #[inline]
    pub fn of_datum(&mut self, datum: Datum<'_>) -> Word {
        match datum {
            Datum::Number(number) => self.word(number),
            Datum::Symbol(text) => self.intern(text),
        }
    }

    pub fn intern(&mut self, symbol: &str) -> Word {
        let (text, ends) = (&mut self.text, &mut self.ends);
        let entry = self.symbol_ids.entry(
            FxBuildHasher.hash_one(symbol),
            |&id| symbol_at(text, ends, id) == symbol,
            |&id| FxBuildHasher.hash_one(symbol_at(text, ends, id)),
        );
        let id = entry.or_insert_with(|| {
            text.push_str(symbol);
            ends.push(text.len());
            ends.len() as u32 - 1
        });
        *id.get()
    }

    #[inline]
    pub fn symbol(&self, id: Word) -> &str {
        symbol_at(&self.text, &self.ends, id)
    }

    /// A record's is its number.
    pub fn primitive(&self, raw: i64, kind: Kind) -> Value {
        match kind {
            Kind::Number | Kind::Record(_) => Value::Number(raw),
            Kind::Unsigned => Value::Unsigned(raw as u64),
            Kind::Float => Value::Float(to_float(raw)),
            Kind::Symbol => Value::Symbol(self.symbol(raw as Word).to_owned()),
        }
    }

    pub fn pack(&mut self, record: &[Word]) -> Word {
        let fields = &mut self.fields;
        let entry = self.record_ids.entry(
            FxBuildHasher.hash_one(record),
            |&id| record_at(fields, id) == record,
            |&id| FxBuildHasher.hash_one(record_at(fields, id)),
        );
        let id = entry.or_insert_with(|| {
            fields.push(record.len() as Word);
            fields.extend_from_slice(record);
            (fields.len() - record.len()) as u32
        });
        *id.get()
    }

    /// The fields of a record that is not [`NIL`].
    #[inline]
    pub fn unpack(&self, id: Word) -> &[Word] {
        record_at(&self.fields, id)
    }

    /// The size of all that is interned, in small tuples. While it is below 2^29, every id fits its word.
    pub fn weight(&self) -> u64 {
        (self.numbers.len() + self.ends.len() + self.text.len() / 32 + self.fields.len().div_ceil(3)) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_survive_on_both_sides_of_each_boundary() {
        let mut values = Values::default();
        for edge in [i64::MIN + 1, -(1 << 31), -(1 << 30), 0, 1 << 31, 1 << 32, i64::MAX - 1] {
            for raw in [edge - 1, edge, edge + 1] {
                let word = values.word(raw);
                assert_eq!((values.raw(word), values.word(raw)), (raw, word));
            }
        }
    }

    #[test]
    fn floats_print_as_in_c() {
        let printed = [0.0, 153.0, 0.1, -187.5, 1e17, 0.00001, f64::INFINITY].map(float_text);
        assert_eq!(
            printed,
            ["0", "153", "0.10000000000000001", "-187.5", "1e+17", "1.0000000000000001e-05", "inf"]
        );
    }
}
