//! The methods of strings and bytes.

use super::Machine;
use super::value::{Outcome, Value, characters, occurrences, raise};
use crate::ir::TypeName;

/// Splits at no more than `limit` separators. An empty separator stands between any two characters.
fn split(text: &[u8], separator: &[u8], limit: usize) -> Vec<Vec<u8>> {
    let (mut parts, mut rest) = (Vec::new(), text);
    while parts.len() < limit {
        let at = match separator {
            [] => (1..rest.len()).find(|&at| rest[at] & 0xC0 != 0x80),
            _ => occurrences(rest, separator).next(),
        };
        let Some(at) = at else { break };
        parts.push(rest[..at].to_vec());
        rest = &rest[at + separator.len()..];
    }
    parts.extend((!separator.is_empty() || !rest.is_empty()).then(|| rest.to_vec()));
    parts
}

/// The pieces between which a replacement goes.
fn around(text: &[u8], old: &[u8], limit: usize) -> Vec<Vec<u8>> {
    if !old.is_empty() || limit == 0 {
        return split(text, old, limit);
    }
    let mut pieces = [vec![Vec::new()], split(text, old, limit - 1)].concat();
    pieces.extend((pieces.len() <= limit).then(Vec::new));
    pieces
}

fn title(text: &str) -> String {
    let mut titled = String::new();
    let mut starts_word = true;
    for letter in text.chars() {
        if starts_word {
            titled.extend(letter.to_uppercase())
        } else {
            titled.push(letter)
        }
        starts_word = !letter.is_alphanumeric() && letter != '_';
    }
    titled
}

/// The methods that take no arguments and give text.
fn transformed(name: &str, text: &str) -> Option<String> {
    Some(match name {
        "Lower" => text.to_lowercase(),
        "Upper" => text.to_uppercase(),
        "Title" => title(text),
        "Reverse" => text.chars().rev().collect(),
        "Trim" => text.trim().to_owned(),
        "TrimLeft" => text.trim_start().to_owned(),
        "TrimRight" => text.trim_end().to_owned(),
        _ => return None,
    })
}

fn classified(name: &str, text: &str) -> Option<bool> {
    let all = |test: fn(char) -> bool| !text.is_empty() && text.chars().all(test);
    Some(match name {
        "IsLower" => text == text.to_lowercase(),
        "IsUpper" => text == text.to_uppercase(),
        "IsTitle" => text == title(text),
        "IsAlpha" => all(|letter| letter.is_ascii_alphabetic()),
        "IsDigit" => all(|letter| letter.is_ascii_digit()),
        "IsAlnum" => all(|letter| letter.is_ascii_alphanumeric()),
        "IsPrintable" => all(|letter| !letter.is_control()),
        _ => return None,
    })
}

/// The methods that look for one text in another.
fn searched(name: &str, text: &[u8], needle: &[u8]) -> Option<Value> {
    let offset = |at: Option<usize>| Value::Int(at.map_or(-1, |at| at as i64));
    let lower = |text: &[u8]| String::from_utf8_lossy(text).to_lowercase();
    Some(match name {
        "Contains" => Value::Bool(occurrences(text, needle).next().is_some()),
        "IContains" => Value::Bool(lower(text).contains(&lower(needle))),
        "HasPrefix" | "StartsWith" => Value::Bool(text.starts_with(needle)),
        "HasSuffix" | "EndsWith" => Value::Bool(text.ends_with(needle)),
        "Count" => Value::Int(around(text, needle, usize::MAX).len() as i64 - 1),
        "Find" | "IndexOf" => offset(occurrences(text, needle).next()),
        "Rfind" | "LastIndexOf" => offset(occurrences(text, needle).next_back()),
        _ => return None,
    })
}

impl Machine<'_> {
    pub(super) fn text_method(
        &mut self,
        receiver: &Value,
        name: &str,
        arguments: &[Value],
    ) -> Outcome<Option<Value>> {
        if arguments.iter().any(|argument| matches!(argument, Value::Host(_))) {
            return Ok(None);
        }
        let text = self.heap.text(receiver)?;
        let readable = String::from_utf8_lossy(&text);
        let made = match (name, arguments) {
            ("First", []) if text.is_empty() => return raise("the text is empty"),
            ("First", []) => return Ok(Some(Value::Int(text[0].into()))),
            ("Shuffle", []) => {
                let mut letters: Vec<char> = characters(&text).collect();
                self.world.rng.shuffle(&mut letters);
                letters.into_iter().collect::<String>().into_bytes()
            }
            (_, []) => match transformed(name, &readable) {
                Some(made) => made.into_bytes(),
                None => return Ok(classified(name, &readable).map(Value::Bool)),
            },
            ("Trim" | "TrimLeft" | "TrimRight", _) => {
                let cuts =
                    arguments.iter().map(|cut| self.heap.text_argument(cut)).collect::<Outcome<Vec<_>>>()?;
                let cuts: Vec<char> = characters(&cuts.concat()).collect();
                let rest = if name == "TrimRight" {
                    &readable
                } else {
                    readable.trim_start_matches(cuts.as_slice())
                };
                if name == "TrimLeft" { rest } else { rest.trim_end_matches(cuts.as_slice()) }.into()
            }
            ("RemovePrefix", [part]) => {
                text.strip_prefix(&*self.heap.text_argument(part)?).unwrap_or(&text).to_vec()
            }
            ("RemoveSuffix", [part]) => {
                text.strip_suffix(&*self.heap.text_argument(part)?).unwrap_or(&text).to_vec()
            }
            ("Replace" | "ReplaceAll", [old, new]) | ("ReplaceN", [old, new, _]) => {
                let pieces = around(&text, &self.heap.text_argument(old)?, self.limit(arguments.get(2))?);
                let new = self.heap.text_argument(new)?;
                self.joined(&pieces, &new)?
            }
            ("Join", &[Value::List(list)]) => {
                let parts = self.heap.elements(list)?;
                let parts = parts.iter().map(|part| self.heap.display(part)).collect::<Outcome<Vec<_>>>()?;
                self.joined(&parts, &text)?
            }
            ("Zfill" | "Rzfill", [width]) | ("Ljust" | "Rjust", [width] | [width, _]) => {
                let missing =
                    self.heap.int_argument(width)?.saturating_sub(text.len() as i64).max(0) as usize;
                let default = Value::string(if name.ends_with("fill") { "0" } else { " " });
                let fill = self.heap.text_argument(arguments.get(1).unwrap_or(&default))?;
                self.heap.reserve(missing, fill.len())?;
                let fill = fill.repeat(missing);
                if matches!(name, "Zfill" | "Rjust") { [&*fill, &text] } else { [&*text, &fill] }.concat()
            }
            ("Split", [separator]) | ("SplitN", [separator, _]) => {
                let (separator, limit) = (self.heap.text_argument(separator)?, self.limit(arguments.get(1))?);
                let parts =
                    limit.checked_sub(1).map_or_else(Vec::new, |limit| split(&text, &separator, limit));
                let parts = parts.into_iter().map(|part| self.heap.new_text(receiver, part));
                let parts = parts.collect::<Outcome<_>>()?;
                let element = self.heap.type_of(receiver).unwrap_or(TypeName::String);
                return self.heap.new_list(element, parts).map(Some);
            }
            (_, [needle]) if needle.is_text() => return Ok(searched(name, &text, &self.heap.text(needle)?)),
            _ => return Ok(None),
        };
        self.heap.new_text(receiver, made).map(Some)
    }

    /// A count, where none or a negative one means no limit.
    fn limit(&mut self, count: Option<&Value>) -> Outcome<usize> {
        let count = count.map(|count| self.heap.int_argument(count)).transpose()?;
        Ok(count.and_then(|count| usize::try_from(count).ok()).unwrap_or(usize::MAX))
    }

    fn joined(&mut self, parts: &[Vec<u8>], separator: &[u8]) -> Outcome<Vec<u8>> {
        self.heap.reserve(parts.len(), separator.len())?;
        Ok(parts.join(separator))
    }
}
