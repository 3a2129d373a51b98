//! Values as text: `println`, and the verbs, flags and complaints of Go's `fmt`.

use super::heap::{Class, Heap, deeper};
use super::value::{Outcome, Value, character, characters};

/// Go refuses a wider field, or a greater precision.
const MAX_WIDTH: usize = 1_000_000;

/// One `%...` of a pattern.
#[derive(Clone, Copy, Default)]
struct Directive {
    verb: char,
    width: usize,
    precision: Option<usize>,
    left: bool,
    zeros: bool,
    plus: bool,
    space: bool,
    sharp: bool,
}

const PLAIN: Directive = Directive {
    verb: 'v',
    width: 0,
    precision: None,
    left: false,
    zeros: false,
    plus: false,
    space: false,
    sharp: false,
};

impl Directive {
    /// Parses what follows a `%`, and moves past it.
    fn parse(rest: &mut &[u8]) -> Option<Directive> {
        let mut directive = Directive::default();
        while let Some(flag) = match rest.first()? {
            b'-' => Some(&mut directive.left),
            b'0' => Some(&mut directive.zeros),
            b'+' => Some(&mut directive.plus),
            b' ' => Some(&mut directive.space),
            b'#' => Some(&mut directive.sharp),
            _ => None,
        } {
            *flag = true;
            *rest = &rest[1..];
        }
        directive.width = take_number(rest);
        if let Some(after) = rest.strip_prefix(b".") {
            *rest = after;
            directive.precision = Some(take_number(rest));
        }
        let chunk = rest[..rest.len().min(4)].utf8_chunks().next()?;
        let verb = chunk.valid().chars().next();
        *rest = &rest[verb.map_or(1, char::len_utf8)..];
        Some(Directive { verb: verb.unwrap_or(char::REPLACEMENT_CHARACTER), ..directive })
    }

    fn pad(self, out: &mut Vec<u8>, text: &[u8]) {
        let missing = if self.width == 0 { 0 } else { self.width.saturating_sub(characters(text).count()) };
        let fill = std::iter::repeat_n(if self.zeros && !self.left { b'0' } else { b' ' }, missing);
        if self.left {
            out.extend(text.iter().copied().chain(fill));
        } else {
            out.extend(fill.chain(text.iter().copied()));
        }
    }

    /// Zeros go between the sign and the digits.
    fn pad_number(self, out: &mut Vec<u8>, negative: bool, digits: &str) {
        let sign = [(negative, "-"), (self.plus && self.verb != 'v', "+"), (self.space, " ")];
        let sign = sign.iter().find(|(applies, _)| *applies).map_or("", |(_, sign)| sign);
        if self.zeros && !self.left {
            out.extend(sign.bytes());
            Directive { width: self.width.saturating_sub(sign.len()), ..self }.pad(out, digits.as_bytes());
        } else {
            self.pad(out, format!("{sign}{digits}").as_bytes());
        }
    }

    /// Each of these returns `None` if the verb does not suit the value.
    fn integer(self, out: &mut Vec<u8>, value: i64) -> Option<()> {
        let size = value.unsigned_abs();
        let (prefix, digits) = match self.verb {
            'v' | 'd' => ("", size.to_string()),
            'b' => ("0b", format!("{size:b}")),
            'o' => ("0", format!("{size:o}")),
            'x' => ("0x", format!("{size:x}")),
            'X' => ("0X", format!("{size:X}")),
            'c' | 'q' | 'U' => {
                let text = match self.verb {
                    'c' => character(value).to_string(),
                    'q' => quote(character(value).to_string().as_bytes(), '\''),
                    _ => format!("U+{value:04X}"),
                };
                self.pad(out, text.as_bytes());
                return Some(());
            }
            _ => return None,
        };
        let zeros = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len()));
        self.pad_number(out, value < 0, &format!("{}{zeros}{digits}", if self.sharp { prefix } else { "" }));
        Some(())
    }

    fn float(self, out: &mut Vec<u8>, value: f64) -> Option<()> {
        // A double has no digits beyond these, and Rust limits the precision of a format.
        let (size, precision) = (value.abs(), self.precision.map(|precision| precision.min(1100)));
        let digits = match self.verb {
            _ if !"vfFeEgG".contains(self.verb) => return None,
            _ if value.is_nan() => "NaN".to_owned(),
            _ if value.is_infinite() => if value > 0.0 { "+Inf" } else { "Inf" }.to_owned(),
            'f' | 'F' => format!("{size:.*}", precision.unwrap_or(6)),
            'e' | 'E' => with_exponent(&format!("{size:.*e}", precision.unwrap_or(6))),
            _ => general(size, precision, if self.verb == 'v' { 21 } else { 6 }),
        };
        let digits = if "EG".contains(self.verb) { digits.replace('e', "E") } else { digits };
        self.pad_number(out, value.is_sign_negative() && !value.is_nan(), &digits);
        Some(())
    }

    fn text(self, out: &mut Vec<u8>, text: &[u8]) -> Option<()> {
        let cut: Option<String> = self.precision.map(|count| characters(text).take(count).collect());
        let text = cut.as_ref().map_or(text, |cut| cut.as_bytes());
        let hex = || text.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>();
        let gap = if self.space { " " } else { "" };
        match (self.verb, self.sharp) {
            ('q', _) | ('v', true) => self.pad(out, quote(text, '"').as_bytes()),
            ('s' | 'v', _) => self.pad(out, text),
            ('x', _) => self.pad(out, hex().join(gap).as_bytes()),
            ('X', _) => self.pad(out, hex().join(gap).to_uppercase().as_bytes()),
            _ => return None,
        }
        Some(())
    }
}

fn take_number(rest: &mut &[u8]) -> usize {
    let (digits, after) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    *rest = after;
    digits.iter().fold(0, |number, digit| (number * 10 + usize::from(digit - b'0')).min(MAX_WIDTH))
}

fn split_exponent(scientific: &str) -> (&str, i32) {
    let (digits, power) = scientific.split_once('e').expect("Rust's scientific form has an exponent");
    (digits, power.parse().expect("an exponent is a small integer"))
}

/// Rust's `1.5e3` as Go's `1.5e+03`.
fn with_exponent(scientific: &str) -> String {
    let (digits, power) = split_exponent(scientific);
    format!("{digits}e{}{:02}", if power < 0 { '-' } else { '+' }, power.abs())
}

/// `%g`: no trailing zeros, and an exponent if it is below -4 or reaches the precision or the `limit`.
fn general(size: f64, precision: Option<usize>, limit: i32) -> String {
    let digits = precision.map(|precision| precision.max(1));
    let rounded = digits.and_then(|digits| format!("{size:.*e}", digits - 1).parse().ok()).unwrap_or(size);
    let scientific = format!("{rounded:e}");
    let limit = digits.map_or(limit, |digits| digits as i32);
    if (-4..limit).contains(&split_exponent(&scientific).1) {
        rounded.to_string()
    } else {
        with_exponent(&scientific)
    }
}

fn quote(text: &[u8], mark: char) -> String {
    let mut quoted = String::from(mark);
    for chunk in text.utf8_chunks() {
        for letter in chunk.valid().chars() {
            match "\x07\x08\x0c\n\r\t\x0b\\".find(letter) {
                Some(at) => quoted.extend(['\\', char::from(b"abfnrtv\\"[at])]),
                None if letter == mark => quoted.extend(['\\', mark]),
                None if letter.is_ascii_control() => quoted += &format!("\\x{:02x}", u32::from(letter)),
                None if letter.is_control() => quoted += &format!("\\u{:04x}", u32::from(letter)),
                None => quoted.push(letter),
            }
        }
        chunk.invalid().iter().for_each(|byte| quoted += &format!("\\x{byte:02x}"));
    }
    quoted.push(mark);
    quoted
}

impl Heap {
    /// The value as `println` shows it.
    pub(super) fn display(&mut self, value: &Value) -> Outcome<Vec<u8>> {
        if value.is_text() {
            return Ok(self.text(value)?.to_vec());
        }
        let mut out = Vec::new();
        self.write(&mut out, value, PLAIN, 0)?;
        Ok(out)
    }

    /// `println`'s line.
    pub(super) fn sprintln(&mut self, values: &[Value]) -> Outcome<Vec<u8>> {
        let parts = values.iter().map(|value| self.display(value)).collect::<Outcome<Vec<_>>>()?;
        Ok([parts.join(&b' '), vec![b'\n']].concat())
    }

    /// A space separates two values if neither is a string.
    pub(super) fn sprint(&mut self, values: &[Value]) -> Outcome<Vec<u8>> {
        let mut out = Vec::new();
        for (index, value) in values.iter().enumerate() {
            if index > 0 && !values[index - 1..=index].iter().any(|value| matches!(value, Value::String(_))) {
                out.push(b' ');
            }
            self.write(&mut out, value, PLAIN, 0)?;
        }
        Ok(out)
    }

    pub(super) fn sprintf(&mut self, pattern: &[u8], values: &[Value]) -> Outcome<Vec<u8>> {
        let (mut out, mut rest, mut values) = (Vec::new(), pattern, values.iter());
        while let Some(at) = rest.iter().position(|&byte| byte == b'%') {
            out.extend_from_slice(&rest[..at]);
            rest = &rest[at + 1..];
            match Directive::parse(&mut rest) {
                None => out.extend(b"%!(NOVERB)"),
                Some(Directive { verb: '%', .. }) => out.push(b'%'),
                Some(directive) => match values.next() {
                    Some(value) => self.write(&mut out, value, directive, 0)?,
                    None => out.extend(format!("%!{}(MISSING)", directive.verb).bytes()),
                },
            }
        }
        out.extend_from_slice(rest);
        let extra = values.as_slice();
        for (index, value) in extra.iter().enumerate() {
            out.extend(if index == 0 { "%!(EXTRA " } else { ", " }.bytes());
            self.write_typed(&mut out, value, 0)?;
        }
        out.extend((!extra.is_empty()).then_some(b')'));
        Ok(out)
    }

    /// The name that Go gives the value's type.
    fn go_type(&self, value: &Value) -> String {
        let name = self.type_of(value).map_or_else(|| value.kind().to_owned(), |ty| ty.to_string());
        let renamed =
            [("bytes", "[]uint8"), ("byte", "uint8"), ("float", "float64"), ("any", "interface {}")];
        renamed.iter().fold(name, |name, (ours, theirs)| name.replace(ours, theirs))
    }

    fn write_typed(&mut self, out: &mut Vec<u8>, value: &Value, depth: usize) -> Outcome<()> {
        if !value.is_nil() {
            out.extend(format!("{}=", self.go_type(value)).bytes());
        }
        self.write(out, value, PLAIN, depth)
    }

    fn write(&mut self, out: &mut Vec<u8>, value: &Value, directive: Directive, depth: usize) -> Outcome<()> {
        self.work(1 + (directive.width + directive.precision.unwrap_or(0)) / 64)?;
        let verb = directive.verb;
        let suits = match *value {
            _ if verb == 'T' => {
                Directive { verb: 's', ..directive }.text(out, self.go_type(value).as_bytes())
            }
            Value::Nil | Value::Unassigned => (verb == 'v').then(|| directive.pad(out, b"<nil>")),
            Value::Bool(flag) => "vt".contains(verb).then(|| directive.pad(out, flag.to_string().as_bytes())),
            Value::Int(integer) => directive.integer(out, integer),
            Value::Char(code) => directive.integer(out, code.into()),
            Value::Byte(byte) => directive.integer(out, byte.into()),
            Value::Float(float) => directive.float(out, float),
            Value::Bytes(_) if "vd".contains(verb) => return self.write_list(out, value, directive, depth),
            Value::String(_) | Value::Bytes(_) => directive.text(out, &self.text(value)?),
            Value::List(_) => return self.write_list(out, value, directive, depth),
            Value::Map(_) | Value::OrderedMap(_) => return self.write_map(out, value, directive, depth),
            Value::Type(ref name) | Value::Module(ref name) => directive.text(out, name.as_bytes()),
            Value::Host(id) => match self.host(id).class.clone() {
                Class::Error(message) => directive.text(out, &message),
                Class::Type(name) => directive.text(out, name.as_bytes()),
                _ => directive.text(out, format!("host{}", self.host_seed(id) % 1000).as_bytes()),
            },
            _ => directive.text(out, value.kind().as_bytes()),
        };
        if suits.is_none() {
            out.extend(format!("%!{verb}(").bytes());
            self.write_typed(out, value, depth)?;
            out.push(b')');
        }
        Ok(())
    }

    fn write_list(
        &mut self,
        out: &mut Vec<u8>,
        list: &Value,
        directive: Directive,
        depth: usize,
    ) -> Outcome<()> {
        out.push(b'[');
        for (index, element) in self.spread(list)?.iter().enumerate() {
            out.extend((index > 0).then_some(b' '));
            self.write(out, element, directive, deeper(depth)?)?;
        }
        out.push(b']');
        Ok(())
    }

    fn write_map(
        &mut self,
        out: &mut Vec<u8>,
        map: &Value,
        directive: Directive,
        depth: usize,
    ) -> Outcome<()> {
        let mut pairs = self.pairs_at(map, deeper(depth)?)?;
        // A loop takes numeric keys in the order of their text, but printing takes them by value.
        if pairs.iter().all(|(key, _)| key.number().is_some()) {
            let number = |key: &Value| key.number().unwrap_or(0.0);
            pairs.sort_by(|(a, _), (b, _)| number(a).total_cmp(&number(b)));
        }
        out.extend(b"map[");
        for (index, (key, value)) in pairs.iter().enumerate() {
            out.extend((index > 0).then_some(b' '));
            self.write(out, key, directive, deeper(depth)?)?;
            out.push(b':');
            self.write(out, value, directive, deeper(depth)?)?;
        }
        out.push(b']');
        Ok(())
    }

    /// Sorts values by their text, keeping the order of those with the same.
    pub(super) fn sort_by_text(&mut self, values: Vec<Value>, depth: usize) -> Outcome<Vec<Value>> {
        let mut labelled = Vec::new();
        for value in values {
            let mut text = Vec::new();
            self.write(&mut text, &value, PLAIN, depth)?;
            labelled.push((text, value));
        }
        labelled.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(labelled.into_iter().map(|(_, value)| value).collect())
    }
}
