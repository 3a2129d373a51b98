//! Packs data for the page: by columns, then deflated, then as Base64. `unpack.js` is the reader.
//!
//! Each place in a type, such as the third field of a list's records, has one column with all the values that stand
//! there, as in Dremel (Melnik et al., 2010). Neighbours in a column are alike, so they compress far better than rows.
//!
//! A column is its [`Kind`], its `numbers`, what only texts have, and its children, each with its name and its length
//! in bytes. A reader can therefore pass over a field until it needs it.
//!
//! Invariant: the reader gives what JSON would. Maps, enums and fractions cannot be packed.

use std::fmt::Error;
use std::io::Write;

use base64::Engine;
use rustc_hash::FxHashMap;
use serde::ser::{self, Impossible, Serialize};

/// So many numbers are written in one way: as they are, or as differences.
const RUN: usize = 128;
/// The letters that start the id of a value, a block and a function.
const ID_LETTERS: [u8; 3] = *b"vbf";
/// A longer number would not fit the reader's integers.
const ID_DIGITS: usize = 9;

pub(super) fn pack(value: &impl Serialize) -> String {
    let mut column = Column::default();
    value.serialize(&mut column).expect("the page's data has no map, enum or fraction");
    let mut deflater = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    let deflated = deflater.write_all(&column.into_bytes()).and_then(|()| deflater.finish());
    base64::prelude::BASE64_STANDARD.encode(deflated.expect("writing to memory succeeds"))
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Number,
    Flag,
    /// Its numbers are 0 for a new pattern, and else the pattern's place, from 1.
    Text,
    /// Its numbers say which are present.
    Option,
    /// Its numbers are the lengths.
    List,
    Tuple,
    Record,
}

#[derive(Default)]
struct Column {
    kind: Kind,
    numbers: Vec<i64>,
    texts: Texts,
    children: Vec<(&'static str, Column)>,
}

/// Texts such as `add v7, v9` differ mostly in their ids. So each is a pattern, `add v0, v0`, and some numbers.
#[derive(Default)]
struct Texts {
    patterns: FxHashMap<String, i64>,
    /// How far each id is from the one before it with the same letter.
    ids: Vec<i64>,
    latest: [i64; ID_LETTERS.len()],
}

impl Texts {
    /// The text's number in its column.
    fn add(&mut self, text: &str) -> i64 {
        let (mut pattern, mut copied) = (String::new(), 0);
        for (at, pair) in text.as_bytes().windows(2).enumerate() {
            let letter = ID_LETTERS.iter().position(|&it| it == pair[0] && pair[1].is_ascii_digit());
            let Some(letter) = letter else { continue };
            let most = if pair[1] == b'0' { 1 } else { ID_DIGITS };
            let digits = text.as_bytes()[at + 1..].iter().take(most).take_while(|it| it.is_ascii_digit());
            let (length, id) =
                digits.fold((0, 0), |(n, id), digit| (n + 1, 10 * id + i64::from(digit - b'0')));
            self.ids.push(id - std::mem::replace(&mut self.latest[letter], id));
            pattern.extend([&text[copied..=at], "0"]);
            copied = at + 1 + length;
        }
        pattern.push_str(&text[copied..]);
        let next = self.patterns.len() as i64 + 1;
        let place = *self.patterns.entry(pattern).or_insert(next);
        if place == next { 0 } else { place }
    }
}

impl Column {
    fn push(&mut self, kind: Kind, number: i64) {
        self.kind = kind;
        self.numbers.push(number);
    }

    fn child(&mut self, at: usize, name: &'static str) -> &mut Column {
        if at == self.children.len() {
            self.children.push((name, Column::default()));
        }
        &mut self.children[at].1
    }

    fn into_bytes(self) -> Vec<u8> {
        let mut out = vec![self.kind as u8];
        write_numbers(&mut out, &self.numbers);
        if self.kind == Kind::Text {
            let mut patterns = Vec::from_iter(self.texts.patterns);
            patterns.sort_unstable_by_key(|&(_, place)| place);
            let patterns = Vec::from_iter(patterns.into_iter().map(|(pattern, _)| pattern));
            write_bytes(&mut out, &serde_json::to_vec(&patterns).expect("texts can be written as JSON"));
            write_numbers(&mut out, &self.texts.ids);
        }
        write_number(&mut out, self.children.len() as i64);
        for (name, child) in self.children {
            write_bytes(&mut out, name.as_bytes());
            write_bytes(&mut out, &child.into_bytes());
        }
        out
    }
}

/// With the sign in the lowest bit.
fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

/// Seven bits a byte, the lowest first.
fn write_number(out: &mut Vec<u8>, number: i64) {
    let mut rest = zigzag(number);
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    write_number(out, bytes.len() as i64);
    out.extend(bytes);
}

/// Their count, and then each run, after a byte that says whether it has differences.
fn write_numbers(out: &mut Vec<u8>, numbers: &[i64]) {
    write_number(out, numbers.len() as i64);
    let bits = |run: &[i64]| run.iter().map(|&it| u64::BITS - zigzag(it).leading_zeros()).sum::<u32>();
    let mut previous = 0;
    for run in numbers.chunks(RUN) {
        let differences = Vec::from_iter(run.iter().map(|&it| it - std::mem::replace(&mut previous, it)));
        // Differences hide repetitions from the compressor, so they must be much shorter.
        let as_differences = 2 * bits(&differences) < bits(run);
        out.push(u8::from(as_differences));
        for &number in if as_differences { &differences } else { run } {
            write_number(out, number);
        }
    }
}

/// A list, a tuple or a record that is being added to a column.
struct Parts<'a> {
    column: &'a mut Column,
    count: usize,
}

impl<'a> Parts<'a> {
    fn new(column: &'a mut Column, kind: Kind) -> Result<Parts<'a>, Error> {
        column.kind = kind;
        Ok(Parts { column, count: 0 })
    }

    fn add(&mut self, at: usize, name: &'static str, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        self.count += 1;
        value.serialize(self.column.child(at, name))
    }
}

impl ser::SerializeSeq for Parts<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.add(0, "", value)
    }

    fn end(self) -> Result<(), Error> {
        self.column.numbers.push(self.count as i64);
        Ok(())
    }
}

impl ser::SerializeTuple for Parts<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.add(self.count, "", value)
    }

    fn end(self) -> Result<(), Error> {
        Ok(())
    }
}

impl ser::SerializeStruct for Parts<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Error> {
        self.add(self.count, name, value)
    }

    fn end(self) -> Result<(), Error> {
        Ok(())
    }
}

macro_rules! integers {
    ($($method:ident($type:ty))*) => {$(
        fn $method(self, number: $type) -> Result<(), Error> {
            self.push(Kind::Number, i64::try_from(i128::from(number)).map_err(|_| Error)?);
            Ok(())
        }
    )*};
}

macro_rules! refused {
    ($($method:ident $(<$any:ident>)? ($($type:ty),*) -> $result:ty;)*) => {$(
        fn $method $(<$any: Serialize + ?Sized>)? (self, $(_: $type),*) -> Result<$result, Error> {
            Err(Error)
        }
    )*};
}

type Never = Impossible<(), Error>;

impl<'a> ser::Serializer for &'a mut Column {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Parts<'a>;
    type SerializeTuple = Parts<'a>;
    type SerializeStruct = Parts<'a>;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeMap = Never;
    type SerializeStructVariant = Never;

    integers! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
    }

    refused! {
        serialize_f32(f32) -> ();
        serialize_f64(f64) -> ();
        serialize_char(char) -> ();
        serialize_bytes(&[u8]) -> ();
        serialize_unit() -> ();
        serialize_unit_struct(&'static str) -> ();
        serialize_unit_variant(&'static str, u32, &'static str) -> ();
        serialize_newtype_struct<T>(&'static str, &T) -> ();
        serialize_newtype_variant<T>(&'static str, u32, &'static str, &T) -> ();
        serialize_tuple_struct(&'static str, usize) -> Never;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> Never;
        serialize_map(Option<usize>) -> Never;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> Never;
    }

    fn serialize_bool(self, flag: bool) -> Result<(), Error> {
        self.push(Kind::Flag, flag.into());
        Ok(())
    }

    fn serialize_str(self, text: &str) -> Result<(), Error> {
        let number = self.texts.add(text);
        self.push(Kind::Text, number);
        Ok(())
    }

    fn serialize_none(self) -> Result<(), Error> {
        self.push(Kind::Option, 0);
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        self.push(Kind::Option, 1);
        value.serialize(self.child(0, ""))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Parts<'a>, Error> {
        Parts::new(self, Kind::List)
    }

    fn serialize_tuple(self, _: usize) -> Result<Parts<'a>, Error> {
        Parts::new(self, Kind::Tuple)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Parts<'a>, Error> {
        Parts::new(self, Kind::Record)
    }
}
