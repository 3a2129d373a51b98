//! Taint summaries: where a library call moves data.
//!
//! ```text
//! step  = (place | "nothing") ("->" | "=>") place
//! place = ("receiver" | "result" | "arguments" | N | N "..." | N ".parameter " M | N ".result") part?
//! part  = "[]" | "[" N "]" | "[key]" | "[error]" | "{}"
//! ```
//!
//! Printing a step and parsing the text gives the same step.

use std::fmt;
use std::ops::Range;

use super::syntax::Mistake;
use crate::source::did_you_mean;

/// One way in which data moves during a call. Steps chain through the callbacks that they name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TaintStep {
    pub from: TaintPlace,
    pub to: TaintPlace,
    pub kind: TaintKind,
}

/// What arrives at the target of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TaintKind {
    /// `=>`: the very value, fields and all.
    Same,
    /// `->`: something made from anything in the source.
    Derived,
}

/// One end of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TaintPlace {
    pub base: TaintBase,
    pub part: TaintPart,
}

/// A value that takes part in a call. Arguments and parameters count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TaintBase {
    /// `nothing`: the target, which is every element or one entry, loses what it held.
    Nothing,
    /// `receiver`
    Receiver,
    /// `result`. It is never a source.
    Result,
    /// `1`
    Argument(u32),
    /// `1...`: that argument and each later one. `arguments` is `0...`.
    ArgumentsFrom(u32),
    /// `0.parameter 1`, of the function passed as an argument. As a source it is a function that the
    /// library hands over, such as a promise's `resolve`, and stands for what that function is called with.
    CallbackParameter { argument: u32, parameter: u32 },
    /// `0.result`, of the function passed as that argument. It is never a target.
    CallbackResult(u32),
}

/// The part of a value that a step reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TaintPart {
    Whole,
    /// `[]`: an element or entry, under any key. A promise's value is its element.
    Element,
    /// `[1]`: the entry whose key is that argument.
    Entry(u32),
    /// `[key]`: the keys, as opposed to what they lead to.
    Keys,
    /// `[error]`: what a promise is rejected with.
    Error,
    /// `{}`: each field, under its own key. It stands at both ends of a [`TaintKind::Same`] step.
    Fields,
}

const NAMED_PLACES: [(&str, TaintBase); 4] = [
    ("nothing", TaintBase::Nothing),
    ("receiver", TaintBase::Receiver),
    ("result", TaintBase::Result),
    ("arguments", TaintBase::ArgumentsFrom(0)),
];

const NAMED_PARTS: [(&str, TaintPart); 4] = [
    ("[]", TaintPart::Element),
    ("[key]", TaintPart::Keys),
    ("[error]", TaintPart::Error),
    ("{}", TaintPart::Fields),
];

fn number(digits: &str) -> Option<u32> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

fn mistake(range: Range<usize>, message: impl Into<String>, help: impl Into<String>) -> Mistake {
    Mistake { range, message: message.into(), help: Some(help.into()) }
}

pub(super) fn parse_step(text: &str) -> Result<TaintStep, Mistake> {
    let arrows = [("->", TaintKind::Derived), ("=>", TaintKind::Same)];
    let found = arrows.into_iter().filter_map(|(arrow, kind)| Some((text.find(arrow)?, kind)));
    let Some((arrow, kind)) = found.min_by_key(|(at, _)| *at) else {
        return Err(mistake(0..text.len(), "this step has no `->` or `=>`", "write it as `0 -> result`"));
    };
    let (from, source) = parse_place(text, 0..arrow)?;
    let (to, target) = parse_place(text, arrow + 2..text.len())?;
    if from.base == TaintBase::Result {
        let help = "data comes from the receiver, an argument or a callback";
        return Err(mistake(source, "this place cannot be a source", help));
    }
    if matches!(to.base, TaintBase::CallbackResult(_)) {
        let help = "data enters a callback through a parameter, as in `0.parameter 0`";
        return Err(mistake(target, "this place cannot be a target", help));
    }
    let is_emptied = matches!(to.part, TaintPart::Element | TaintPart::Entry(_));
    if to.base == TaintBase::Nothing || (from.base == TaintBase::Nothing && !is_emptied) {
        let help = "write `nothing => receiver[]`, or `nothing => receiver[0]` for one entry";
        return Err(mistake(target, "`nothing` is a source, and replaces elements or an entry", help));
    }
    let copies = [from, to].map(|place| place.part == TaintPart::Fields);
    if copies.contains(&true) && (copies.contains(&false) || kind != TaintKind::Same) {
        let help = "write a shallow copy as `0{} => result{}`";
        return Err(mistake(0..text.len(), "`{}` stands on both sides of `=>`, or on neither", help));
    }
    Ok(TaintStep { from, to, kind })
}

/// The place within `range`, and where it stands without the spaces around it.
fn parse_place(text: &str, range: Range<usize>) -> Result<(TaintPlace, Range<usize>), Mistake> {
    let start = range.end - text[range.clone()].trim_start().len();
    let written = text[range].trim();
    let range = start..start + written.len();
    let keyed = || {
        let (word, argument) = written.strip_suffix(']')?.split_once('[')?;
        Some((word, TaintPart::Entry(number(argument)?)))
    };
    let (word, part) = (NAMED_PARTS.into_iter())
        .find_map(|(suffix, part)| Some((written.strip_suffix(suffix)?, part)))
        .or_else(keyed)
        .unwrap_or((written, TaintPart::Whole));
    let Some(base) = parse_base(word) else {
        let help = did_you_mean(word, NAMED_PLACES.map(|(name, _)| name)).unwrap_or(
            "write `receiver`, `result`, `arguments`, `0`, `1...`, `0.parameter 1` or `0.result`".into(),
        );
        return Err(mistake(range, "expected a place", help));
    };
    Ok((TaintPlace { base, part }, range))
}

fn parse_base(word: &str) -> Option<TaintBase> {
    if let Some((_, base)) = NAMED_PLACES.into_iter().find(|(name, _)| *name == word) {
        return Some(base);
    }
    let Some((index, rest)) = word.split_once('.') else { return number(word).map(TaintBase::Argument) };
    let argument = number(index)?;
    Some(match rest {
        ".." => TaintBase::ArgumentsFrom(argument),
        "result" => TaintBase::CallbackResult(argument),
        _ => TaintBase::CallbackParameter { argument, parameter: number(rest.strip_prefix("parameter ")?)? },
    })
}

impl fmt::Display for TaintPlace {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.base {
            TaintBase::Nothing => out.write_str("nothing"),
            TaintBase::Receiver => out.write_str("receiver"),
            TaintBase::Result => out.write_str("result"),
            TaintBase::Argument(index) => write!(out, "{index}"),
            TaintBase::ArgumentsFrom(0) => out.write_str("arguments"),
            TaintBase::ArgumentsFrom(index) => write!(out, "{index}..."),
            TaintBase::CallbackParameter { argument, parameter } => {
                write!(out, "{argument}.parameter {parameter}")
            }
            TaintBase::CallbackResult(argument) => write!(out, "{argument}.result"),
        }?;
        match self.part {
            TaintPart::Entry(argument) => write!(out, "[{argument}]"),
            part => {
                out.write_str(NAMED_PARTS.iter().find(|named| named.1 == part).map_or("", |named| named.0))
            }
        }
    }
}

impl fmt::Display for TaintStep {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arrow = if self.kind == TaintKind::Same { "=>" } else { "->" };
        write!(out, "{} {arrow} {}", self.from, self.to)
    }
}
